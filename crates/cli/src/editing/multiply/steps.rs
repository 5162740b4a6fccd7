//! The edits of a multiplication, and what to tell the user about them.

use std::collections::BTreeMap;

use bevy_loot_core::{
    ItemId,
    format::{FilePath, Location, Patch, Rule, Syntax, TableFile, Value, parse_number},
    internal::{LocationExt, SyntaxExt},
};

use crate::editing::{change::Edit, key_path::KeyPath};

/// Something to tell the user about a place in a file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Remark {
    /// The file.
    pub file: FilePath,
    /// The line, or in a workbook the cell.
    pub place: String,
    /// What to tell.
    pub text: String,
}

impl Remark {
    pub(super) fn at(location: &Location, text: impl Into<String>) -> Self {
        let line = || location.line().unwrap_or(1).to_string();
        Self {
            file: location.file(),
            place: location.cell().unwrap_or_else(line),
            text: text.into(),
        }
    }
}

/// A value of a file, as an edit names it and as a message does.
pub(super) struct Place {
    path: KeyPath,
    location: Location,
}

impl Place {
    pub(super) fn of(file: &TableFile) -> Self {
        Self {
            path: KeyPath::default(),
            location: file.location(),
        }
    }

    pub(super) fn key(&self, key: &str) -> Self {
        Self {
            path: self.path.key(key),
            location: self.location.key(key),
        }
    }

    pub(super) fn index(&self, index: usize) -> Self {
        Self {
            path: self.path.index(index),
            location: self.location.index(index),
        }
    }

    pub(super) fn set(&self, key: &str, text: impl Into<String>) -> Edit {
        Edit::Set {
            path: self.path.clone(),
            key: key.to_owned(),
            text: text.into(),
        }
    }

    pub(super) fn set_number(&self, key: &str, number: f64) -> Edit {
        Edit::SetNumber {
            path: self.path.clone(),
            key: key.to_owned(),
            number,
        }
    }

    /// Multiplies a number or a formula. A key that is not there counts as 1.
    pub(super) fn multiply(&self, key: &str, old: Option<&Value>, factor: f64) -> Edit {
        match (constant(old), old) {
            (None, Some(formula)) => {
                let written = formula.to_string();
                let body = written.trim_start().trim_start_matches(['=', '＝']);
                let start = &written[..written.len() - body.len()];
                self.set(key, format!("{start}({}) * {factor}", body.trim()))
            }
            (number, _) => self.set_number(key, number.unwrap_or(1.0) * factor),
        }
    }
}

/// A chance, weight or scale, unless it is a formula. One that is not there is 1.
pub(super) fn constant(value: Option<&Value>) -> Option<f64> {
    value.map_or(Some(1.0), |value| parse_number(&value.to_string()).ok())
}

/// The keys that a patch sets, if its rules then drop the item.
pub(super) fn set_on(patch: &Patch, item: ItemId, selects_item: bool) -> Option<&Rule> {
    let drops_it = |set: &&Rule| {
        set.item
            .as_deref()
            .map_or(selects_item, |own| own == &*item)
    };
    patch.set.as_deref().filter(drops_it)
}

pub(super) fn is_whole(number: f64) -> bool {
    (number - number.round()).abs() <= 1e-9 * number
}

/// Edits that are made together, or not at all.
pub(super) struct Step {
    pub(super) location: Location,
    pub(super) edits: Vec<Edit>,
}

#[derive(Default)]
pub(super) struct Steps {
    pub(super) by_file: BTreeMap<FilePath, Vec<Step>>,
    pub(super) notes: Vec<Remark>,
    pub(super) refusals: Vec<Remark>,
}

impl Steps {
    pub(super) fn add(&mut self, place: &Place, edits: impl Into<Vec<Edit>>) {
        let file = place.location.file();
        if file != place.location.site().file() {
            return self.refuse(
                place,
                "a mapped sheet belongs to other tools too, and is never written",
            );
        }
        if Syntax::of(file).is_some_and(SyntaxExt::is_workbook) {
            return self.refuse(
                place,
                "a workbook can be changed only in a spreadsheet program",
            );
        }
        let step = Step {
            location: place.location.clone(),
            edits: edits.into(),
        };
        self.by_file
            .entry(place.location.file())
            .or_default()
            .push(step);
    }

    pub(super) fn note(&mut self, place: &Place, text: impl Into<String>) {
        self.notes.push(Remark::at(&place.location, text));
    }

    pub(super) fn refuse(&mut self, place: &Place, text: impl Into<String>) {
        self.refusals.push(Remark::at(&place.location, text));
    }
}
