//! Makes one edit in the bytes of a file.

use bevy_loot_core::{
    Diagnostic, Diagnostics,
    format::{FilePath, Severity, Syntax, TableFile},
    internal::{DiagnosticExt, Problem, TableFileExt, trim},
};

use super::{
    change::Edit,
    flat, guard,
    key_path::{KeyPath, not_found},
    literal::{Literal, RULE_LISTS},
    outline::{OutlineKey, Outliner, read_only, to_json},
    respell::respell,
    sheet::{NumberStyle, SheetEditor},
    structured::StructuredText,
    text::from_text,
};

/// Returns the bytes of a file after one edit. Only the edited text differs.
///
/// It is an error if the file does not parse before or after the edit, if it is read-only, or if
/// the edit would change the meaning of anything else. The result is not compiled: give it to a
/// [`Library`](bevy_loot_core::Library) to find a mistake such as a chance of 200%.
pub fn apply(path: impl Into<FilePath>, bytes: &[u8], edit: &Edit) -> Result<Vec<u8>, Diagnostics> {
    let path = path.into();
    let refuse =
        |problem| Diagnostics::from(Diagnostic::from_problem(Severity::Error, path, problem));
    let old = TableFile::parse(path, bytes)?;
    if let Some(reason) = read_only(&old) {
        return Err(refuse(Problem::new(reason)));
    }
    let expected = guard::Expected::new(&old, edit).map_err(refuse)?;
    let text = SheetEditor::with(old.root().source(), |sheet| {
        Editor { file: &old, sheet }.edited_text(edit)
    })
    .map_err(refuse)?;
    if text == old.root().source().text {
        return Ok(bytes.to_vec());
    }
    let new_bytes = from_text(path, bytes, &text)?;
    let new = TableFile::parse(path, &new_bytes)?;
    expected.check(&new).map_err(refuse)?;
    Ok(new_bytes)
}

struct Editor<'a> {
    file: &'a TableFile,
    sheet: Option<&'a SheetEditor<'a>>,
}

impl Editor<'_> {
    fn edited_text(&self, edit: &Edit) -> Result<String, Problem> {
        let unchanged = || Ok(self.file.root().source().text.clone());
        match edit {
            Edit::Set { path, key, text } => match self.current(path, key) {
                Some(old) if old.text == *text => unchanged(),
                _ => self.set(path, key, text),
            },
            Edit::SetNumber { path, key, number } => {
                let old = self.current(path, key);
                if old.as_ref().and_then(|old| old.number) == Some(*number) {
                    return unchanged();
                }
                let style = self.sheet.map_or_else(NumberStyle::default, |sheet| {
                    sheet.number_style(&path.0, key)
                });
                let old_text = old.as_ref().map_or("", |old| &old.text);
                self.set(path, key, &respell(key, old_text, *number, style)?)
            }
            Edit::RemoveKey { path, key } if self.current(path, key).is_none() => unchanged(),
            Edit::RemoveKey { path, key } => match self.sheet {
                Some(sheet) => sheet.set(&path.0, key, ""),
                None if self.is_flat() => flat::remove_key(self.structured(), path, key),
                None => self.structured().remove_key(path, key),
            },
            Edit::InsertRule { list, index, keys } => {
                let keys: Vec<_> = (keys.iter())
                    .map(|(key, text)| (key.as_str(), trim(text)))
                    .collect();
                self.insert(list, *index, &keys)
            }
            Edit::RemoveRule { path } => self.move_or_remove(path, None),
            Edit::MoveRule { path, to } if path.split_index().is_some_and(|at| at.1 == *to) => {
                unchanged()
            }
            Edit::MoveRule { path, to } => self.move_or_remove(path, Some(*to)),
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

    fn current(&self, path: &KeyPath, key: &str) -> Option<OutlineKey> {
        let outliner = Outliner {
            file: self.file,
            sheet: self.sheet,
            read_only: None,
        };
        let mut json = to_json(self.file);
        Some(outliner.key(path, key, path.key(key).in_json(&mut json)?))
    }

    fn set(&self, path: &KeyPath, key: &str, text: &str) -> Result<String, Problem> {
        let text = trim(text);
        if RULE_LISTS.contains(&key) {
            return Err(Problem::new(format!("`{key}` holds rules, and not text")));
        }
        let value = Literal::typed(key, text)?;
        match self.sheet {
            Some(sheet) => sheet.set(&path.0, key, text),
            None if self.is_flat() => flat::set(self.structured(), path, key, text),
            None => self.structured().set(path, key, &value),
        }
    }

    fn insert(
        &self,
        list: &KeyPath,
        index: usize,
        keys: &[(&str, &str)],
    ) -> Result<String, Problem> {
        if keys.is_empty() {
            return Err(Problem::new("a rule needs a key, such as `item`"));
        }
        let mut fields = Vec::new();
        for (key, text) in keys {
            fields.push(((*key).to_owned(), Literal::typed(key, text)?));
        }
        match self.sheet {
            Some(sheet) => sheet.insert(&list.0, index, keys),
            None if self.is_flat() => flat::insert(self.structured(), list, index, keys),
            None => self.structured().insert(list, index, &fields),
        }
    }

    fn move_or_remove(&self, path: &KeyPath, to: Option<usize>) -> Result<String, Problem> {
        let (mut list, index) = path.split_index().ok_or_else(not_found)?;
        if let Some(sheet) = self.sheet {
            return sheet.move_or_remove(&list.0, index, to);
        }
        if self.is_flat() {
            list = flat::entries(&list)?;
        }
        self.structured().move_or_remove(&list, index, to)
    }
}
