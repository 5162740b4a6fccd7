//! Makes one edit in the bytes of a file.

use std::{cell::RefCell, mem, ops::Range};

use bevy_loot_core::{
    Diagnostic, Diagnostics,
    format::{FilePath, Severity, Syntax, TableFile},
    internal::{DiagnosticExt, Problem, TableFileExt},
};
use serde_json::Value as Json;

use super::{
    change::{Edit, Typed},
    flat, guard,
    key_path::{KeyPath, not_found, to_json},
    literal::Literal,
    outline::{OutlineNode, Outliner, read_only},
    respell::respell,
    sheet::{NumberStyle, SheetEditor},
    sheet_values,
    structured::StructuredText,
    text::{changed_part, from_text},
};

/// Returns the bytes of a file after one edit. Only the edited text differs.
///
/// It is an error if the file does not parse before or after the edit, if it is read-only, or if
/// the edit would change the meaning of anything else. The result is not compiled: give it to a
/// [`Library`](bevy_loot_core::Library) to find a mistake such as a chance of 200%.
pub fn apply(path: impl Into<FilePath>, bytes: &[u8], edit: &Edit) -> Result<Vec<u8>, Diagnostics> {
    apply_all(path.into(), bytes, &[edit])
}

/// Makes several edits, and reads the file only a few times. No edit may depend on another, so they
/// should each set another key.
pub(super) fn apply_all(
    path: FilePath,
    bytes: &[u8],
    edits: &[&Edit],
) -> Result<Vec<u8>, Diagnostics> {
    let refuse =
        |problem| Diagnostics::from(Diagnostic::from_problem(Severity::Error, path, problem));
    let mut file = TableFile::parse(path, bytes)?;
    if let Some(reason) = read_only(&file) {
        return Err(refuse(Problem::new(reason)));
    }
    let expected = guard::Expected::new(&file, edits).map_err(refuse)?;
    let mut new_bytes = bytes.to_vec();
    let mut waiting = edits.to_vec();
    while !waiting.is_empty() {
        let text = SheetEditor::with(file.root().source(), |sheet| {
            let json = RefCell::new(to_json(&file));
            Editor {
                file: &file,
                sheet,
                json,
            }
            .text_with_some(&mut waiting)
        })
        .map_err(refuse)?;
        if text != file.root().source().text {
            new_bytes = from_text(path, &new_bytes, &text)?;
            file = TableFile::parse(path, &new_bytes)?;
        }
    }
    if new_bytes != bytes {
        expected.check(&file).map_err(refuse)?;
    }
    Ok(new_bytes)
}

struct Editor<'a> {
    file: &'a TableFile,
    sheet: Option<&'a SheetEditor<'a>>,
    /// The document.
    json: RefCell<Json>,
}

impl Editor<'_> {
    /// The text with those of the edits whose changes do not touch. The others keep waiting.
    fn text_with_some(&self, waiting: &mut Vec<&Edit>) -> Result<String, Problem> {
        let old = &self.file.root().source().text;
        let mut parts: Vec<(Range<usize>, String)> = Vec::new();
        for edit in mem::take(waiting) {
            let new = self.edited_text(edit)?;
            let (bytes, text) = changed_part(old, &new);
            if parts
                .iter()
                .any(|(other, _)| other.start <= bytes.end && bytes.start <= other.end)
            {
                waiting.push(edit);
            } else if new != *old {
                parts.push((bytes, text.to_owned()));
            }
        }
        parts.sort_by_key(|(bytes, _)| bytes.start);
        let mut text = old.clone();
        for (bytes, new) in parts.into_iter().rev() {
            text.replace_range(bytes, &new);
        }
        Ok(text)
    }

    fn edited_text(&self, edit: &Edit) -> Result<String, Problem> {
        let unchanged = || Ok(self.file.root().source().text.clone());
        match edit {
            Edit::Set { path, key, text } => match self.current(path, key) {
                Some(old) if old.text.as_ref() == Some(text) => unchanged(),
                _ => self.set(path, key, &Typed::Text(text.clone())),
            },
            Edit::SetNumber { path, key, number } => {
                let old = self.current(path, key);
                if old.as_ref().and_then(|old| old.number) == Some(*number) {
                    return unchanged();
                }
                let style = self.sheet.map_or_else(NumberStyle::default, |sheet| {
                    sheet.number_style(&path.0, key)
                });
                let old_text = old.and_then(|old| old.text).unwrap_or_default();
                let text = respell(key, &old_text, *number, style)?;
                self.set(path, key, &Typed::Text(text))
            }
            Edit::SetValue { path, key, value } => self.set(path, key, value),
            Edit::RemoveKey { path, key } if self.current(path, key).is_none() => unchanged(),
            Edit::RemoveKey { path, key } => self.remove_key(path, key),
            Edit::Insert { list, index, value } => self.insert(list, *index, value),
            Edit::Remove { path } => self.move_or_remove(path, None),
            Edit::Move { path, list, to } if *path == list.index(*to) => unchanged(),
            Edit::Move { path, list, to } if path.is_in(list) => {
                self.move_or_remove(path, Some(*to))
            }
            Edit::Move { path, list, to } => self.move_to(path, list, *to),
        }
    }

    fn is_flat(&self) -> bool {
        self.file.sim_defaults().is_some()
    }

    fn structured(&self) -> StructuredText {
        StructuredText {
            text: self.file.root().source().text.clone(),
            syntax: Syntax::of(self.file.path()).unwrap_or(Syntax::Ron),
        }
    }

    fn current(&self, path: &KeyPath, key: &str) -> Option<OutlineNode> {
        let outliner = Outliner {
            file: self.file,
            sheet: self.sheet,
            read_only: None,
        };
        let path = path.key(key);
        Some(outliner.node(
            &path,
            path.role(),
            path.in_json(&mut self.json.borrow_mut())?,
        ))
    }

    fn set(&self, path: &KeyPath, key: &str, value: &Typed) -> Result<String, Problem> {
        let literal = Literal::of_key(path.role(), key, value)?;
        match self.sheet {
            Some(sheet) => sheet_values::set(self.file, sheet, path, key, Some(value)),
            None if self.is_flat() => flat::set(self.structured(), path, key, value),
            None => self.structured().set(path, key, &literal),
        }
    }

    fn remove_key(&self, path: &KeyPath, key: &str) -> Result<String, Problem> {
        if let Some(sheet) = self.sheet {
            return sheet_values::set(self.file, sheet, path, key, None);
        }
        if self.is_flat() {
            return flat::remove_key(self.structured(), path, key);
        }
        // An empty `items` would forbid every item, so a map goes with its last name.
        match path.split_key() {
            Some((outer, name))
                if path.role().has_names()
                    && (self.current(&outer, name)).is_some_and(|map| map.children.len() == 1) =>
            {
                self.structured().remove_key(&outer, name)
            }
            _ => self.structured().remove_key(path, key),
        }
    }

    fn insert(&self, list: &KeyPath, index: usize, value: &Typed) -> Result<String, Problem> {
        if matches!(value, Typed::Map(keys) if keys.is_empty()) {
            return Err(Problem::new("a new entry needs a key, such as `item`"));
        }
        let literal = Literal::of_entry(list.role(), value)?;
        match self.sheet {
            Some(sheet) => sheet_values::insert(self.file, sheet, list, index, value),
            None if self.is_flat() => flat::insert(self.structured(), list, index, value),
            None => self.structured().insert(list, index, &literal),
        }
    }

    fn move_or_remove(&self, path: &KeyPath, to: Option<usize>) -> Result<String, Problem> {
        let (mut list, index) = path.split_index().ok_or_else(not_found)?;
        match self.sheet {
            Some(sheet) if list.is_goals() && to.is_none() => return sheet.remove_setting(&path.0),
            Some(sheet) => return sheet.move_or_remove(&list.0, index, to),
            None if self.is_flat() => list = flat::entries(&list)?,
            None => {}
        }
        self.structured().move_or_remove(&list, index, to)
    }

    fn move_to(&self, path: &KeyPath, list: &KeyPath, to: usize) -> Result<String, Problem> {
        if let Some(sheet) = self.sheet {
            return sheet.move_to(path, list, to);
        }
        let mut file = self.structured();
        if self.is_flat() {
            return Err(flat::has_one_list());
        }
        if !list.is_pick() {
            file.text = file.remove_key(path, "weight")?;
        }
        file.move_to(path, list, to)
    }
}
