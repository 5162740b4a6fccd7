//! What may be typed at a position.
//!
//! A marker is put at the cursor, and the text is read. The key or value that has the marker
//! says what belongs there, even where nothing is typed yet.

use std::ops::Range;

use bevy_loot_core::{
    ItemId,
    format::{FilePath, Syntax, TextPosition, TextRange},
    internal::{BuiltIn, HashSet, IndexMap, LibraryExt, SyntaxTree, continues_name},
};

use crate::{
    names::{
        NameKind,
        entries::{self, Entry, Scalar},
        keys::{self, Key, Role},
    },
    project::{
        Workspace,
        texts::{File, Texts},
    },
};

/// A private-use character, which the tokenizer reads as a letter.
const MARKER: char = '\u{E000}';

/// What a formula can name besides facts, variables and the usual mathematics.
const OTHER_NAMES: [(&str, &str); 8] = [
    ("clock", "the loot clock, in whole seconds"),
    ("amount", "the total amount that the rule dropped"),
    ("owned", "owned('item'): how many the recipient has"),
    (
        "uniform",
        "uniform(low, high): a whole number, both ends included",
    ),
    ("binomial", "binomial(n, p): the hits in n tries"),
    ("best", "best(n, formula): the highest of n rolls"),
    ("worst", "worst(n, formula): the lowest of n rolls"),
    ("real", "real(low, high): a fraction"),
];

/// What a [`Completion`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CompletionKind {
    /// A key of the format.
    Key,
    /// One of the few values that a key allows.
    Choice,
    /// The name of an item, a rarity, a tag, a counter, a deck or a pool.
    Name,
    /// A name in a formula: a fact, a variable or a function.
    Fact,
    /// The path of a table or a file.
    Path,
}

/// Something that may be typed at a position.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Completion {
    /// The name to show, and to compare with what is typed.
    pub label: String,
    /// What it is.
    pub kind: CompletionKind,
    /// A key's meaning, or an item's name for players. It may be empty.
    pub detail: String,
    /// The text to replace.
    pub range: TextRange,
    /// The text to write there, with any quotes and punctuation that are missing.
    pub text: String,
}

/// A completion before it is spelled for its place.
struct Candidate {
    label: String,
    kind: CompletionKind,
    detail: String,
}

impl Candidate {
    fn new(label: &str, kind: CompletionKind, detail: &str) -> Self {
        Self {
            label: label.to_owned(),
            kind,
            detail: detail.to_owned(),
        }
    }
}

impl Workspace {
    /// What may be typed at a position. The caller filters it by what is typed already.
    pub fn completions(&self, file: FilePath, position: TextPosition) -> Vec<Completion> {
        let game_items = self.library.game_items(file);
        find(&self.texts, &game_items, file, position).unwrap_or_default()
    }
}

fn find(
    files: &Texts,
    game_items: &[ItemId],
    file: FilePath,
    position: TextPosition,
) -> Option<Vec<Completion>> {
    let file = files.get(file)?;
    let syntax = file.text_syntax()?;
    let at = file.source().byte(position);
    let mut marked = file.source().text.clone();
    marked.insert(at, MARKER);
    let entries = entries::of_tree(&SyntaxTree::half_typed(&marked, syntax));
    let roles = keys::roles(&entries);
    let cursor = |scalar: &Option<Scalar>| {
        let scalar = scalar
            .as_ref()
            .filter(|scalar| scalar.inside.contains(&at))?;
        let follows_quote = marked[..scalar.bytes.start].ends_with(['"', '\'']);
        (!follows_quote).then(|| Cursor {
            game_items,
            ..Cursor::new(files, file, syntax, at, scalar)
        })
    };
    for (entry, role) in entries.iter().zip(&roles) {
        if let Some(cursor) = cursor(&entry.key) {
            return Some(cursor.keys(entry, roles[entry.parent], &entries));
        }
        if let Some(cursor) = cursor(&entry.value) {
            return Some(cursor.values(*role));
        }
    }
    None
}

/// The key or value that is being typed. Its bytes are those of the text without the marker.
struct Cursor<'a> {
    files: &'a Texts,
    /// The ids that the game's item types have for this file.
    game_items: &'a [ItemId],
    file: &'a File,
    syntax: Syntax,
    at: usize,
    inside: Range<usize>,
    /// The byte after its closing quote.
    end: usize,
    is_quoted: bool,
    lacks_closing_quote: bool,
}

impl<'a> Cursor<'a> {
    fn new(files: &'a Texts, file: &'a File, syntax: Syntax, at: usize, scalar: &Scalar) -> Self {
        let is_quoted = scalar.bytes.start < scalar.inside.start;
        let lacks_closing_quote = is_quoted && scalar.bytes.end == scalar.inside.end;
        let unmarked = |byte: usize| {
            if lacks_closing_quote {
                at
            } else {
                byte - MARKER.len_utf8()
            }
        };
        Self {
            files,
            game_items: &[],
            file,
            syntax,
            at,
            inside: scalar.inside.start..unmarked(scalar.inside.end),
            end: unmarked(scalar.bytes.end),
            is_quoted,
            lacks_closing_quote,
        }
    }

    fn text(&self) -> &'a str {
        &self.file.source().text
    }

    fn typed(&self) -> &'a str {
        &self.text()[self.inside.start..self.at]
    }

    fn keys(&self, entry: &Entry, outer: Role, entries: &[Entry]) -> Vec<Completion> {
        let (mut candidates, needs_quotes) = match (outer.keys(), outer) {
            (Some(keys), _) => {
                let candidate =
                    |key: &Key| Candidate::new(&key.name, CompletionKind::Key, &key.description);
                (
                    keys.values().map(candidate).collect(),
                    self.syntax == Syntax::Json,
                )
            }
            (None, Role::Key(key)) => match NameKind::of_map(key) {
                Some((kind, false)) => (self.names(kind), true),
                _ => return Vec::new(),
            },
            _ => return Vec::new(),
        };
        let after = self.text()[self.end..].trim_start_matches([' ', '\t']);
        let suffix = match self.syntax {
            _ if entry.is_in_header || after.starts_with([':', '=']) => "",
            Syntax::Toml => " = ",
            _ => ": ",
        };
        if !entry.is_in_header {
            let siblings = entries.iter().filter(|other| other.parent == entry.parent);
            let given: HashSet<_> = siblings
                .filter_map(|other| Some(&other.key.as_ref()?.text))
                .collect();
            candidates.retain(|candidate| !given.contains(&candidate.label));
        }
        self.spell(candidates, needs_quotes, suffix)
    }

    fn values(&self, role: Role) -> Vec<Completion> {
        let (Role::Key(key) | Role::Named(key)) = role else {
            return Vec::new();
        };
        // Many items have the same tag, so the known ones help where one is defined too.
        if let (Role::Key(_), Some((kind, false) | (kind @ NameKind::Tag, true))) =
            (role, NameKind::of_value(key))
        {
            return self.spell(self.names(kind), true, "");
        }
        let typed = self.typed();
        let is_in_formula = key.takes_formula
            || (key.name == "with" && typed.starts_with('='))
            || (key.name == "stream" && typed.rfind('{') > typed.rfind('}'));
        if is_in_formula {
            return self.facts(key);
        }
        let choice =
            |label: &str, detail: &str| Candidate::new(label, CompletionKind::Choice, detail);
        if key.is_switch && !self.is_quoted {
            return self.spell(vec![choice("true", ""), choice("false", "")], false, "");
        }
        let choices = key.choices.iter();
        self.spell(
            choices
                .map(|(text, meaning)| choice(text, meaning))
                .collect(),
            true,
            "",
        )
    }

    /// The facts and variables, in place of one word of a formula.
    fn facts(&self, key: &Key) -> Vec<Completion> {
        let start = self.inside.start + self.typed().trim_end_matches(continues_name).len();
        let rest = self.text()[self.at..self.inside.end].trim_start_matches(continues_name);
        let word = start..self.inside.end - rest.len();
        let is_number = self.text()[word.clone()].starts_with(|c: char| c.is_ascii_digit());
        let is_in_text = self.typed().matches('\'').count() % 2 == 1;
        if !self.is_quoted || is_number || is_in_text {
            return Vec::new();
        }
        let mut candidates = self.names(NameKind::Fact);
        candidates.extend(self.names(NameKind::Variable));
        let is_prop = key.owner == "RolledProp";
        let may_be_random = matches!(&*key.name, "amount" | "rolls" | "with" | "min" | "max")
            || (is_prop && matches!(&*key.name, "formula" | "range"));
        for (name, detail) in OTHER_NAMES {
            let is_allowed = match name {
                "clock" | "owned" => true,
                "amount" => key.name == "update",
                "real" => key.name == "formula",
                _ => may_be_random,
            };
            if is_allowed && candidates.iter().all(|own| own.label != name) {
                candidates.push(Candidate::new(name, CompletionKind::Fact, detail));
            }
        }
        let range = self.file.source().range(word);
        let complete = |candidate: Candidate| Completion {
            text: candidate.label.clone(),
            label: candidate.label,
            kind: candidate.kind,
            detail: candidate.detail,
            range,
        };
        candidates.into_iter().map(complete).collect()
    }

    fn names(&self, kind: NameKind) -> Vec<Candidate> {
        let completion_kind = match kind {
            NameKind::Table | NameKind::File => return self.paths(kind),
            NameKind::Fact | NameKind::Variable => CompletionKind::Fact,
            _ => CompletionKind::Name,
        };
        let mut names: IndexMap<&str, &str> = IndexMap::default();
        for file in self.files.scope(self.file.path()) {
            let items = file
                .parsed()
                .and_then(|file| file.document().items.as_ref());
            for mention in file.recent_mentions() {
                if mention.kind == kind && mention.is_definition {
                    let item = items
                        .filter(|_| kind == NameKind::Item)
                        .and_then(|items| items.get(&mention.name));
                    let detail = item.and_then(|item| item.name.as_deref());
                    names
                        .entry(&mention.name)
                        .or_insert(detail.unwrap_or_default());
                }
            }
        }
        if names.is_empty() && kind == NameKind::Item {
            names.extend(self.game_items.iter().map(|id| (id.as_str(), "")));
        }
        // Without a list any name is allowed, so the useful ones are those in use.
        if names.is_empty() && matches!(kind, NameKind::Item | NameKind::Rarity) {
            for file in self.files.iter() {
                let is_own = file.path() == self.file.path();
                for mention in file
                    .mentions()
                    .iter()
                    .filter(|mention| mention.kind == kind)
                {
                    if !(is_own && mention.written.inside.start == self.inside.start) {
                        names.insert(&mention.name, "");
                    }
                }
            }
        }
        if kind == NameKind::Fact {
            names.extend(BuiltIn::ALL.map(|fact| (fact.name(), "built in")));
        }
        names.shift_remove("");
        let candidate = |(name, detail)| Candidate::new(name, completion_kind, detail);
        names.into_iter().map(candidate).collect()
    }

    /// The tables or files. They start from the asset root if what is typed does.
    fn paths(&self, kind: NameKind) -> Vec<Candidate> {
        let own = self.file.path();
        let root = ["/", "assets://"]
            .into_iter()
            .find(|root| self.typed().starts_with(root));
        let mut paths = IndexMap::default();
        for file in self.files.iter() {
            let written = match root {
                _ if file.path() == own => String::new(),
                Some(root) => format!("{root}{}", file.path()),
                None => relative_path(own, file.path()),
            };
            let title = file
                .parsed()
                .and_then(|file| file.document().name.as_deref());
            if kind == NameKind::File {
                paths.insert(written, title);
                continue;
            }
            for mention in file.recent_mentions() {
                if mention.kind == NameKind::Table && mention.is_definition {
                    let name = &mention.name[file.path().as_str().len()..];
                    paths.insert(
                        format!("{written}{name}"),
                        title.filter(|_| name.is_empty()),
                    );
                }
            }
        }
        paths.shift_remove("");
        let candidate = |(path, title): (String, Option<&str>)| {
            Candidate::new(&path, CompletionKind::Path, title.unwrap_or_default())
        };
        paths.into_iter().map(candidate).collect()
    }

    /// Adds what each candidate lacks: its quotes, and `suffix` if that can follow it.
    fn spell(
        &self,
        candidates: Vec<Candidate>,
        needs_quotes: bool,
        suffix: &str,
    ) -> Vec<Completion> {
        let range = self.file.source().range(self.inside.clone());
        let opening = self.text()[..self.inside.start].chars().next_back();
        let complete = |candidate: Candidate| {
            let quoted = serde_json::Value::from(candidate.label.as_str()).to_string();
            let escaped = &quoted[1..quoted.len() - 1];
            let text = match opening {
                Some(quote) if self.lacks_closing_quote => format!("{escaped}{quote}{suffix}"),
                _ if self.is_quoted => escaped.to_owned(),
                _ if needs_quotes => format!("{quoted}{suffix}"),
                _ => format!("{}{suffix}", candidate.label),
            };
            Completion {
                label: candidate.label,
                kind: candidate.kind,
                detail: candidate.detail,
                range,
                text,
            }
        };
        candidates.into_iter().map(complete).collect()
    }
}

/// The path to `to` from the folder of `from`.
fn relative_path(from: FilePath, to: FilePath) -> String {
    let mut folder = from.as_str();
    let mut path = String::new();
    while let Some((outer, _)) = folder.rsplit_once('/') {
        if let Some(rest) = to.as_str().strip_prefix(&folder[..=outer.len()]) {
            return path + rest;
        }
        path += "../";
        folder = outer;
    }
    path + to.as_str()
}
