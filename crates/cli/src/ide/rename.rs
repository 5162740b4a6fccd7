//! Renames an item or a named table in every file.

mod mapping;

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use bevy_loot_core::{
    Symbol,
    format::{FilePath, Syntax, TableFile, TextPosition, TextRange},
    internal::{
        FilePathExt, HashMap, SyntaxExt, TableFileExt, all_rules, kept_text, normalize_name,
        printable, table_id, text::some_of,
    },
};

use super::search::Occurrence;
use crate::{
    editing::changed_part,
    names::{
        self, Mention, NameKind,
        entries::{self, Entry, Scalar},
    },
    project::{
        Workspace,
        texts::{File, Texts},
    },
};

/// New text for a range of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TextEdit {
    /// The file.
    pub file: FilePath,
    /// The text to replace.
    pub range: TextRange,
    /// The text to write there.
    pub text: String,
}

/// What a rename changes, and what it cannot.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Rename {
    /// The edits, which do not overlap.
    pub edits: Vec<TextEdit>,
    /// What the user must know: where saves use the old name, and where it is left as it was.
    pub warnings: Vec<String>,
    /// Those of the warnings that are about saves.
    pub save_warnings: Vec<String>,
    /// The cells of sheets that keep the old name.
    pub left: Vec<Occurrence>,
}

/// Why something cannot be renamed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RenameError {
    /// There is no item or named table at the position.
    #[error("only an item or a named table can be renamed")]
    NoName,
    /// The new name is not allowed.
    #[error(
        "a name cannot be empty, be `note`, or have a line break, and a table's name cannot have `#`"
    )]
    BadName,
    /// The new name cannot be written in a formula. It holds the place of one that needs it.
    #[error("the formula at {0} cannot hold a name with both kinds of quotes")]
    BadInFormula(String),
    /// The new name is in use. It holds one place of it.
    #[error("this name is already used, at {0}")]
    Taken(String),
    /// The table is a part of a sheet. It holds its place.
    #[error("this table is in a sheet, which a rename cannot change: rename it at {0}")]
    InSheet(String),
}

/// The mention at a position, if it can be renamed, and the name in it.
fn target(
    files: &Texts,
    file: FilePath,
    position: TextPosition,
) -> Result<(&Mention, &str), RenameError> {
    let mention = files.get(file).and_then(|file| file.mention_at(position));
    let mention = mention.ok_or(RenameError::NoName)?;
    match (mention.kind, mention.name.rsplit_once('#')) {
        (NameKind::Item, _) => Ok((mention, &mention.name)),
        (NameKind::Table, Some((_, name))) => {
            let mut all = files.every_mention(NameKind::Table, &mention.name);
            match all.find(|(_, other)| other.is_definition) {
                Some((file, definition)) if file.text_syntax().is_none() => {
                    Err(RenameError::InSheet(place(file, definition)))
                }
                Some(_) => Ok((mention, name)),
                None => Err(RenameError::NoName),
            }
        }
        _ => Err(RenameError::NoName),
    }
}

impl Workspace {
    /// The name that [`rename`](Self::rename) would change at a position, with its range.
    pub fn name_to_rename(
        &self,
        file: FilePath,
        position: TextPosition,
    ) -> Result<(TextRange, String), RenameError> {
        let files = &self.texts;
        let (mention, name) = target(files, file, position)?;
        let source = files.get(file).ok_or(RenameError::NoName)?.source();
        let mut bytes = mention.written.inside.clone();
        if mention.kind == NameKind::Table {
            bytes.start += source.text[bytes.clone()].rfind('#').map_or(0, |at| at + 1);
        }
        Ok((source.range(bytes), name.to_owned()))
    }

    /// The edits that rename the item or the named table at a position. It changes nothing itself.
    pub fn rename(
        &self,
        file: FilePath,
        position: TextPosition,
        new: &str,
    ) -> Result<Rename, RenameError> {
        let (target, old) = target(&self.texts, file, position)?;
        self.rename_mention(target, old, new)
    }

    /// The edits that rename an item, by its id.
    pub(crate) fn rename_item(&self, old: &str, new: &str) -> Result<Rename, RenameError> {
        let first = self.texts.every_mention(NameKind::Item, old).next();
        self.rename_mention(first.ok_or(RenameError::NoName)?.1, old, new)
    }

    /// The [`text`](Self::text) of each file after these edits, which must not overlap.
    pub(crate) fn edited_texts(&self, edits: &[TextEdit]) -> BTreeMap<FilePath, String> {
        let mut edits = Vec::from_iter(edits);
        edits.sort_by_key(|edit| Reverse(edit.range.start));
        let mut texts = BTreeMap::new();
        for edit in edits {
            let Some(source) = self.texts.get(edit.file).map(File::source) else {
                continue;
            };
            let text = texts
                .entry(edit.file)
                .or_insert_with(|| source.text.clone());
            text.replace_range(
                source.byte(edit.range.start)..source.byte(edit.range.end),
                &edit.text,
            );
        }
        texts
    }

    fn rename_mention(
        &self,
        target: &Mention,
        old: &str,
        new: &str,
    ) -> Result<Rename, RenameError> {
        let files = &self.texts;
        let new = &*normalize_name(new);
        let is_table = target.kind == NameKind::Table;
        if matches!(new, "" | "note")
            || new.contains(char::is_control)
            || (is_table && new.contains('#'))
        {
            return Err(RenameError::BadName);
        }
        if new == old {
            return Ok(Rename::default());
        }
        let renaming = Renaming {
            workspace: self,
            files,
            target,
            old,
            new,
        };
        if let Some((file, other)) = files
            .every_mention(target.kind, &renaming.respell(&target.name))
            .next()
        {
            return Err(RenameError::Taken(place(file, other)));
        }
        let mut mentions = files.every_mention(target.kind, &target.name);
        if new.contains('"')
            && new.contains('\'')
            && let Some((file, mention)) = mentions.find(|(_, own)| own.formula.is_some())
        {
            return Err(RenameError::BadInFormula(place(file, mention)));
        }
        Ok(renaming.run())
    }
}

struct Renaming<'a> {
    workspace: &'a Workspace,
    files: &'a Texts,
    target: &'a Mention,
    old: &'a str,
    new: &'a str,
}

impl Renaming<'_> {
    fn run(&self) -> Rename {
        let cards = self.cards();
        let mut mentions: Vec<_> = self
            .files
            .every_mention(self.target.kind, &self.target.name)
            .collect();
        for card in cards.iter().map(|(_, card)| card) {
            mentions.extend(self.files.every_mention(NameKind::Card, card));
        }
        let mut edits = Vec::new();
        let mut sheets: BTreeMap<FilePath, (&File, Vec<&Mention>)> = BTreeMap::new();
        for (file, mention) in mentions {
            if file.text_syntax().is_none() {
                sheets
                    .entry(file.mapping.unwrap_or(file.path()))
                    .or_insert((file, Vec::new()))
                    .1
                    .push(mention);
                continue;
            }
            let bytes = whole(mention).bytes.clone();
            let written = &file.source().text[bytes.clone()];
            edits.push(TextEdit {
                file: file.path(),
                text: requote(written, &self.new_text(mention)),
                range: file.source().range(bytes),
            });
        }
        // A formula may have the name several times.
        edits.dedup();
        let mut left = Vec::new();
        for (file, mentions) in sheets.into_values() {
            let is_done = match file.mapping {
                Some(mapping) => self
                    .translate(mapping, file, &mentions, &mut edits)
                    .is_some(),
                None => self
                    .cell_edits(file, &mentions)
                    .map(|own| edits.extend(own))
                    .is_some(),
            };
            if !is_done {
                left.extend(mentions.iter().map(|mention| file.occurrence(mention)));
            }
        }
        // One cell may both list an item and drop it.
        let mut in_sheets = BTreeSet::new();
        left.retain(|cell| in_sheets.insert(format!("{}:{}", cell.file, cell.place())));

        let old = self.old;
        let listing = |start: String, list: BTreeSet<String>| {
            let text = format!("{start}: {}.", some_of(&Vec::from_iter(&list), 10));
            (!list.is_empty()).then(|| printable(&text).into_owned())
        };
        let mut save_warnings = vec![printable(&self.save_warning()).into_owned()];
        save_warnings.extend(listing(
            format!("Saves count a deck's drawn copies by name, so those of `{old}` return to these decks"),
            cards.into_iter().map(|(deck, _)| format!("`{deck}`")).collect(),
        ));
        let mut warnings = save_warnings.clone();
        let mut warn = |start, list| warnings.extend(listing(start, list));
        warn(
            format!("A rename cannot change these cells. Change `{old}` by hand at"),
            in_sheets,
        );
        warn(
            format!("A pattern may also match other files, so `#{old}` is left at"),
            self.patterns(),
        );
        let broken = self.files.iter().filter(|file| file.parsed().is_none());
        warn(
            format!("These files have errors, so `{old}` may be left in them"),
            broken.map(|file| file.path().to_string()).collect(),
        );
        Rename {
            edits,
            warnings,
            save_warnings,
            left,
        }
    }

    /// The edits of a CSV file. `None` for a workbook, and unless the edited sheet would differ in
    /// just this name.
    fn cell_edits(&self, file: &File, mentions: &[&Mention]) -> Option<Vec<TextEdit>> {
        Syntax::of(file.path()).filter(|syntax| !syntax.is_workbook())?;
        // A spreadsheet would run such a name as a formula.
        if self.new.starts_with(['=', '+', '-', '@']) {
            return None;
        }
        let source = file.source();
        // From the last cell to the first, so that an edit moves none that is still to come.
        let mut cells = mentions.to_vec();
        cells.sort_by_key(|mention| Reverse(whole(mention).bytes.start));
        cells.dedup_by_key(|mention| whole(mention).bytes.start);
        let mut text = source.text.to_string();
        let mut edits = Vec::new();
        for mention in cells {
            let cell = &whole(mention).bytes;
            let written = text.get(cell.clone())?;
            let (old, new) = match &mention.formula {
                Some(formula) => (&*formula.text, self.new_text(mention)),
                None => (self.old, self.new.to_owned()),
            };
            // A whole cell may need an apostrophe, or have one.
            let kept = kept_text(old);
            let is_whole = [old, &kept].contains(&written.trim_matches('"'));
            let (old, new) = match is_whole {
                true => (written.trim_matches('"'), kept_text(&new)),
                false => (old, new),
            };
            let old = match written.starts_with('"') {
                true => &old.replace('"', "\"\""),
                false => old,
            };
            // In a directive, the name is one word of its cell.
            let at = written.rfind(old)?;
            let mut bytes = cell.start + at..cell.start + at + old.len();
            let mut new = new.replace('"', "\"\"");
            if !written.starts_with('"')
                && (new.contains('"') || self.new.contains([',', ';', '|']))
            {
                let (before, after) = (&written[..at], &written[at + old.len()..]);
                (bytes, new) = (
                    cell.clone(),
                    format!("\"{}{new}{}\"", before.trim_start(), after.trim_end()),
                );
            }
            text.replace_range(bytes.clone(), &new);
            edits.push(TextEdit {
                file: file.path(),
                range: source.range(bytes),
                text: new,
            });
        }

        let edited = TableFile::parse(file.path(), text).ok()?;
        self.is_renamed(file, mentions, &edited).then_some(edits)
    }

    /// Changes a mapping file so that it reads its sheet with the new id, since that sheet belongs to
    /// other tools too. `None` unless the tables would differ in just this name.
    fn translate(
        &self,
        path: FilePath,
        sheet: &File,
        mentions: &[&Mention],
        edits: &mut Vec<TextEdit>,
    ) -> Option<()> {
        let source = self
            .files
            .get(path)
            .filter(|_| self.target.kind == NameKind::Item)?
            .source();
        let own = Vec::from_iter(edits.iter().filter(|edit| edit.file == path).cloned());
        let renamed = self.workspace.edited_texts(&own).remove(&path);
        let mut library = self.workspace.library.clone();
        let mut texts = mapping::translations(
            path,
            renamed.unwrap_or(source.text.clone()),
            self.old,
            self.new,
        );
        let text = texts.find(|text| {
            library.insert_bytes(path, text);
            let edited = library.file(path).and_then(TableFile::sheet);
            edited.is_some_and(|edited| self.is_renamed(sheet, mentions, edited))
        })?;
        let (bytes, text) = changed_part(&source.text, &text);
        edits.retain(|edit| edit.file != path);
        edits.push(TextEdit {
            file: path,
            range: source.range(bytes),
            text: text.to_owned(),
        });
        Some(())
    }

    /// Whether the `edited` sheet differs from `file` in just the name of these mentions.
    fn is_renamed(&self, file: &File, mentions: &[&Mention], edited: &TableFile) -> bool {
        let renamed: HashMap<_, _> = mentions
            .iter()
            .map(|mention| {
                (
                    (&whole(mention).bytes, &whole(mention).text),
                    self.new_text(mention),
                )
            })
            .collect();
        let (before, after) = (file.entries(), entries::of_sheet(edited));
        let agrees = |(old, new): (&Entry, &Entry)| {
            let expected = old
                .scalars()
                .map(|one| renamed.get(&(&one.bytes, &one.text)).unwrap_or(&one.text));
            expected.eq(new.scalars().map(|one| &one.text))
        };
        before.len() == after.len() && before.iter().zip(&after).all(agrees)
    }

    /// The new text of the [`whole`] value.
    fn new_text(&self, mention: &Mention) -> String {
        let Some(formula) = &mention.formula else {
            return self.respell(&mention.written.text);
        };
        let mut text = formula.text.clone();
        let ids = Vec::from_iter(names::ids_in(&formula.text).filter(|(id, _)| id == self.old));
        for (_, bytes) in ids.into_iter().rev() {
            let had_double = text[bytes.clone()].starts_with('"') && !self.new.contains('"');
            let quote = if had_double || self.new.contains('\'') {
                '"'
            } else {
                '\''
            };
            text.replace_range(bytes, &format!("{quote}{}{quote}", self.new));
        }
        text
    }

    /// `written` with the new name. The path before a table's name stays.
    fn respell(&self, written: &str) -> String {
        match written.rsplit_once('#') {
            Some((path, _)) if self.target.kind == NameKind::Table => {
                format!("{path}#{}", self.new)
            }
            _ => self.new.to_owned(),
        }
    }

    fn save_warning(&self) -> String {
        let old = self.old;
        if self.target.kind == NameKind::Item {
            return format!(
                "Saves keep owned items and forced drops by id, and the game's code may too. \
                 Old saves will still have `{old}`."
            );
        }
        let mut all = self.files.every_mention(NameKind::Table, &self.target.name);
        let file = all
            .find(|(_, mention)| mention.is_definition)
            .and_then(|(file, _)| file.parsed());
        let id = file.map_or(self.target.name.clone(), |file| {
            table_id(file, Some(Symbol::new(old))).to_string()
        });
        format!(
            "Saves keep kill counts and random streams under `{id}`. If the game rolls or opens \
             this table by itself, they start again, and its code needs the new name."
        )
    }

    /// The entries of decks that are known by the old name: each deck, with the [`Mention::name`].
    fn cards(&self) -> BTreeSet<(String, String)> {
        let mut cards = BTreeSet::new();
        for file in self.files.iter().filter_map(File::parsed) {
            for rule in all_rules(file.document()) {
                let Some(deck) = &rule.deck else { continue };
                for entry in rule
                    .pick
                    .iter()
                    .flatten()
                    .filter(|entry| entry.id.is_none())
                {
                    let written = match self.target.kind {
                        NameKind::Item => entry.item.as_ref().filter(|item| *item == self.old),
                        _ => entry.table.as_ref().filter(|table| {
                            let path = file.path().resolve(table);
                            path.is_ok_and(|path| path.to_string() == self.target.name)
                        }),
                    };
                    if let Some(written) = written {
                        cards.insert((deck.clone(), format!("{deck}#{written}")));
                    }
                }
            }
        }
        cards
    }

    /// The places of the patches whose pattern, such as `*.loot.ron#gems`, ends in the table's name.
    fn patterns(&self) -> BTreeSet<String> {
        let mut places = BTreeSet::new();
        for file in self.files.iter() {
            for mention in file.mentions() {
                if self.target.kind == NameKind::Table
                    && mention.kind == NameKind::Table
                    && mention.name != self.target.name
                    && let Some((path, name)) = mention.written.text.rsplit_once('#')
                    && name == self.old
                    && path.contains(['*', '?', '['])
                {
                    places.insert(place(file, mention));
                }
            }
        }
        places
    }
}

/// As `path:line`, or `path:Wolf!C7` in a workbook.
fn place(file: &File, mention: &Mention) -> String {
    let found = file.occurrence(mention);
    format!("{}:{}", found.file, found.place())
}

/// The key or value that has the name: the name itself, or a formula.
fn whole(mention: &Mention) -> &Scalar {
    mention.formula.as_ref().unwrap_or(&mention.written)
}

/// `text` with the same kind of quotes as `written`, if it allows them.
fn requote(written: &str, text: &str) -> String {
    let is_bare = |text: &str| {
        text.chars()
            .all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'))
    };
    if is_bare(written) && is_bare(text) {
        text.to_owned()
    } else if written.starts_with('\'') && !text.contains('\'') {
        format!("'{text}'")
    } else {
        serde_json::Value::from(text).to_string()
    }
}
