//! What one roll of a table is called.

use std::fmt::{self, Display};

use super::Table;
use crate::support::text::grouped;

/// What one roll of a table is called, such as a kill or a pull. It displays in the singular.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Unit(String);

impl Unit {
    /// Creates a unit from an English noun. A regular plural is changed to its singular.
    pub fn new(noun: &str) -> Self {
        let noun = noun.trim();
        let ends_with = |endings: &[&str]| endings.iter().any(|ending| noun.ends_with(ending));
        Self(if ends_with(&["sses", "xes", "shes", "tches", "rches"]) {
            noun[..noun.len() - 2].to_owned()
        } else if ends_with(&["tries", "eries", "ories", "nties"]) {
            format!("{}y", &noun[..noun.len() - 3])
        } else if noun.len() > 1 && noun.ends_with('s') && !ends_with(&["ss", "us", "is"]) {
            noun[..noun.len() - 1].to_owned()
        } else {
            noun.to_owned()
        })
    }

    /// The plural, by the regular rules of English. A word in another script does not change.
    pub fn plural(&self) -> String {
        let noun = &self.0;
        let ends_with = |endings: &[&str]| endings.iter().any(|ending| noun.ends_with(ending));
        if !noun.ends_with(|c: char| c.is_ascii_alphabetic()) {
            noun.clone()
        } else if ends_with(&["s", "x", "z", "ch", "sh"]) {
            format!("{noun}es")
        } else if noun.ends_with('y') && !ends_with(&["ay", "ey", "oy", "uy"]) {
            format!("{}ies", &noun[..noun.len() - 1])
        } else {
            format!("{noun}s")
        }
    }

    /// One of them, as in `a pull` or `an opening`.
    pub fn each(&self) -> String {
        let has_vowel = self.0.starts_with(['a', 'e', 'i', 'o']) || self.0.starts_with("un");
        let is_spoken_with_y = self.0.starts_with("uni");
        let article = if has_vowel && !is_spoken_with_y {
            "an"
        } else {
            "a"
        };
        format!("{article} {self}")
    }

    /// A count of them, as in `1 pull` or `2,000 pulls`.
    pub fn counted(&self, count: u64) -> String {
        self.after(&grouped(count))
    }

    /// The same for a number that is text already, as in `~2.5 pulls`.
    pub(crate) fn after(&self, number: &str) -> String {
        if number == "1" {
            format!("1 {self}")
        } else {
            format!("{number} {}", self.plural())
        }
    }
}

impl Default for Unit {
    fn default() -> Self {
        Self::new("kill")
    }
}

impl Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl Table {
    /// What one roll of it is called: its file's `unit`, or else a kill.
    ///
    /// If the file has `drops`, its `unit` is for those. Its named tables then count rolls, since a
    /// ten-pull is not one pull.
    pub fn unit(&self) -> Unit {
        let document = self.file().document();
        match document
            .unit
            .as_deref()
            .filter(|unit| !unit.trim().is_empty())
        {
            None => Unit::default(),
            Some(_) if self.path().name.is_some() && document.drops.is_some() => Unit::new("roll"),
            Some(unit) => Unit::new(unit),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Unit;

    #[test]
    fn either_form_of_a_noun_gives_both() {
        for (one, many) in [
            ("pull", "pulls"),
            ("box", "boxes"),
            ("boss", "bosses"),
            ("catch", "catches"),
            ("try", "tries"),
            ("day", "days"),
            ("wave", "waves"),
            ("抽", "抽"),
        ] {
            for written in [one, many] {
                let unit = Unit::new(written);
                assert_eq!([unit.to_string(), unit.plural()], [one, many]);
            }
        }
        assert_eq!(Unit::new("opening").each(), "an opening");
    }
}
