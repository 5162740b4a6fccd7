//! Serde's errors in a designer's words, each with the path to its value.

use std::fmt;

use serde::de::{self, Unexpected};

use crate::{
    diagnostic::{Problem, did_you_mean, site::Step},
    format::tree::Tree,
};

#[derive(Debug)]
pub(super) struct Misfit {
    pub(super) problem: Box<Problem>,
    /// Innermost first.
    pub(super) path: Vec<Step>,
    pub(super) culprit: Option<*const Tree>,
    pub(super) about_key: bool,
    pub(super) is_hole: bool,
}

impl Misfit {
    pub(super) fn new(problem: Problem) -> Self {
        Self {
            problem: Box::new(problem),
            path: Vec::new(),
            culprit: None,
            about_key: false,
            is_hole: false,
        }
    }

    pub(super) fn under(mut self, step: Step, value: &Tree) -> Self {
        self.culprit.get_or_insert(value);
        self.path.push(step);
        self
    }

    pub(super) fn under_key(self, key: &str, value: &Tree) -> Self {
        self.under(Step::Key(key.to_owned().into()), value)
    }
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.problem.message)
    }
}

impl std::error::Error for Misfit {}

pub(super) fn one_of(names: &[&str]) -> String {
    names
        .iter()
        .map(|name| format!("`{name}`"))
        .collect::<Vec<_>>()
        .join(", ")
}

impl de::Error for Misfit {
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
            is_hole: true,
            ..Self::custom(format!("expected {expected}"))
        }
    }

    fn missing_field(key: &'static str) -> Self {
        Self {
            is_hole: true,
            ..Self::custom(format!("`{key}` is missing"))
        }
    }

    fn unknown_field(key: &str, known: &'static [&'static str]) -> Self {
        let problem = Problem::new(format!("unknown key `{key}`"))
            .help(format!("the keys here are {}", one_of(known)));
        const OF_A_FILE: [&str; 5] = ["facts", "goals", "include", "patches", "rarities"];
        let is_at_top = known.contains(&"$schema");
        Self::new(match OF_A_FILE.contains(&key) && !is_at_top {
            true => problem
                .help("it belongs to the file itself; in TOML, put it above the first `[section]`"),
            false => problem.suggest(did_you_mean(key, known)),
        })
    }

    fn unknown_variant(value: &str, known: &'static [&'static str]) -> Self {
        Self::new(
            Problem::new(format!("`{value}` is not one of {}", one_of(known)))
                .suggest(did_you_mean(value, known)),
        )
    }
}
