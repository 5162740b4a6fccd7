//! Serde's errors, worded for a designer, each with the path to its value.

use std::fmt;

use serde::de::{self, Unexpected};

use super::tree::Tree;
use crate::diagnostic::{PathSegment, Problem, closest_key};

#[derive(Debug)]
pub(super) struct DeserializeError {
    pub(super) problem: Box<Problem>,
    /// Innermost first.
    pub(super) path: Vec<PathSegment>,
    /// The address of the value, which the next pass skips. It is only compared.
    pub(super) bad_value: Option<*const Tree>,
    pub(super) is_about_key: bool,
    pub(super) is_missing_value: bool,
}

impl DeserializeError {
    #[cold]
    #[inline(never)]
    pub(super) fn new(problem: Problem) -> Self {
        Self {
            problem: Box::new(problem),
            path: Vec::new(),
            bad_value: None,
            is_about_key: false,
            is_missing_value: false,
        }
    }

    #[cold]
    #[inline(never)]
    pub(super) fn inside(mut self, segment: PathSegment, value: &Tree) -> Self {
        self.bad_value.get_or_insert(value);
        self.path.push(segment);
        self
    }

    #[cold]
    #[inline(never)]
    pub(super) fn inside_key(self, key: &str, value: &Tree) -> Self {
        self.inside(PathSegment::Key(key.to_owned().into()), value)
    }
}

impl fmt::Display for DeserializeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.problem.message)
    }
}

impl std::error::Error for DeserializeError {}

pub(super) fn quoted_list(names: &[&str]) -> String {
    names
        .iter()
        .map(|name| format!("`{name}`"))
        .collect::<Vec<_>>()
        .join(", ")
}

impl de::Error for DeserializeError {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(Problem::new(message.to_string()))
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn de::Expected) -> Self {
        let problem = |found: &str| Problem::new(format!("expected {expected}, found {found}"));
        Self::new(match found {
            Unexpected::Str(text)
                if text.parse::<f64>().is_ok() || text.parse::<bool>().is_ok() =>
            {
                problem(&format!("the text \"{text}\""))
                    .help("if it is not text, write it without quotes")
            }
            Unexpected::Str(text) => problem(&format!("the text \"{text}\"")),
            Unexpected::Unsigned(number) => problem(&number.to_string()),
            Unexpected::Signed(number) => problem(&number.to_string()),
            Unexpected::Float(number) => problem(&number.to_string()),
            Unexpected::Bool(value) => problem(&format!("`{value}`")),
            Unexpected::Seq => problem("a list"),
            Unexpected::Map => problem("keys and values"),
            Unexpected::Unit => problem("no value").help("give it one, or leave the key out"),
            other => problem(&other.to_string()),
        })
    }

    fn invalid_length(_: usize, expected: &dyn de::Expected) -> Self {
        Self {
            is_missing_value: true,
            ..Self::custom(format!("expected {expected}"))
        }
    }

    #[cold]
    #[inline(never)]
    fn missing_field(key: &'static str) -> Self {
        Self {
            is_missing_value: true,
            ..Self::custom(format!("`{key}` is missing"))
        }
    }

    fn unknown_field(key: &str, known: &'static [&'static str]) -> Self {
        let problem = Problem::new(format!("unknown key `{key}`"))
            .help(format!("the keys here are {}", quoted_list(known)));
        const TOP_LEVEL_KEYS: [&str; 5] = ["facts", "goals", "include", "patches", "rarities"];
        let is_at_top = known.contains(&"$schema");
        Self::new(if TOP_LEVEL_KEYS.contains(&key) && !is_at_top {
            problem
                .help("it belongs to the file itself; in TOML, put it above the first `[section]`")
        } else if let Some(closest) = closest_key(key, known) {
            problem.did_you_mean(key, closest)
        } else {
            problem
        })
    }

    fn unknown_variant(value: &str, known: &'static [&'static str]) -> Self {
        Self::new(
            Problem::new(format!("`{value}` is not one of {}", quoted_list(known)))
                .suggest_name(value, known),
        )
    }
}
