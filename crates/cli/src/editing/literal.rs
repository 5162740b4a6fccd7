//! Converts typed text to a value in RON, JSON or TOML.

use bevy_loot_core::{
    format::Syntax,
    internal::{Problem, SpanTree, trim},
};
use serde_json::Value as Json;

use super::change::Typed;
use crate::names::keys::Role;

/// The text that a person would type for `value`. There is none for a value that has parts.
pub(super) fn typed_text(role: Role, value: &Json) -> Option<String> {
    match value {
        Json::String(text) => Some(text.clone()),
        Json::Number(_) | Json::Bool(_) => Some(value.to_string()),
        Json::Array(names) if role.key().is_some_and(|key| key.is_name_list) => {
            let names: Option<Vec<_>> = names.iter().map(Json::as_str).collect();
            Some(names?.join(", "))
        }
        Json::Null | Json::Array(_) | Json::Object(_) => None,
    }
}

#[derive(Clone)]
pub(super) enum Literal {
    /// Text that is written as it is, such as a number.
    Bare(String),
    Text(String),
    List(Vec<Self>),
    Pair(Vec<Self>),
    /// Keys of the format.
    Keys(Vec<(String, Self)>),
    /// Names that the designer chose.
    Names(Vec<(String, Self)>),
}

impl Literal {
    /// The value of `key` in something that has the role `outer`.
    pub(super) fn of_key(outer: Role, key: &str, value: &Typed) -> Result<Self, Problem> {
        let role = outer.child(key);
        let is_word = !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        // In a mapping's `values`, the empty name stands for an empty cell.
        let is_missing = trim(key).is_empty() && outer.key().is_some_and(|_| role.key().is_some());
        if is_missing || (role.key().is_none() && !outer.has_names() && !is_word) {
            return Err(Problem::new(format!("`{key}` is not a key")));
        }
        match value {
            Typed::Text(text) => Self::of_text(role, key, trim(text)),
            Typed::List(entries) => {
                let entries = entries.iter().map(|entry| Self::of_entry(role, entry));
                Ok(Self::List(entries.collect::<Result<_, _>>()?))
            }
            Typed::Map(_) => Self::of_entry(role, value),
        }
    }

    /// An entry of a list that has this role.
    pub(super) fn of_entry(role: Role, value: &Typed) -> Result<Self, Problem> {
        match value {
            Typed::Text(text) if role.holds_text() => Ok(Self::Text(text.clone())),
            Typed::Text(text) => Self::of_text(Role::Unknown, "it", trim(text)),
            Typed::List(parts) => {
                let parts = parts.iter().map(|part| Self::of_entry(Role::Unknown, part));
                Ok(Self::Pair(parts.collect::<Result<_, _>>()?))
            }
            Typed::Map(keys) => {
                let mut fields = Vec::new();
                for (key, value) in keys {
                    fields.push((key.clone(), Self::of_key(role, key, value)?));
                }
                Ok(Self::map(role, fields))
            }
        }
    }

    fn of_text(role: Role, name: &str, text: &str) -> Result<Self, Problem> {
        let key = role.key();
        if key.is_some_and(|key| key.is_list && !key.is_name_list) {
            let message = format!("`{name}` holds a list, and not text");
            return Err(Problem::new(message));
        }
        if text.is_empty() {
            let problem = Problem::new(format!("`{name}` needs a value"));
            return Err(problem.help("type one, or remove the key"));
        }
        // What JSON takes as a number, RON and TOML take too.
        let is_bare = matches!(
            serde_json::from_str(text),
            Ok(Json::Number(_) | Json::Bool(_))
        );
        let is_list =
            key.is_some_and(|key| key.is_name_list && (!key.takes_text || text.contains(',')));
        Ok(if is_list {
            // A comma at the end is on its way to the next name.
            let names = text.split(',').map(trim).filter(|name| !name.is_empty());
            Self::List(names.map(|name| Self::Text(name.to_owned())).collect())
        } else if is_bare && !role.holds_text() {
            Self::Bare(text.to_owned())
        } else {
            Self::Text(text.to_owned())
        })
    }

    pub(super) fn map(role: Role, fields: Vec<(String, Self)>) -> Self {
        if role.has_names() {
            Self::Names(fields)
        } else {
            Self::Keys(fields)
        }
    }

    /// What a TOML text has at `spans`, with every spelling kept, so that it can be laid out anew.
    pub(super) fn of_toml(text: &str, spans: &SpanTree) -> Self {
        let mut fields = Vec::from_iter(&spans.fields);
        fields.sort_by_key(|(_, field)| field.value.start);
        let field = |(key, field): (&String, _)| (key.clone(), Self::of_toml(text, field));
        if !fields.is_empty() {
            Self::Keys(fields.into_iter().map(field).collect())
        } else if !spans.entries.is_empty() {
            let entries = spans.entries.iter();
            Self::List(entries.map(|entry| Self::of_toml(text, entry)).collect())
        } else {
            Self::Bare(text[spans.value.clone()].to_owned())
        }
    }

    pub(super) fn fields(&self) -> Option<&[(String, Self)]> {
        match self {
            Self::Keys(fields) | Self::Names(fields) => Some(fields),
            _ => None,
        }
    }

    /// On one line. `old` is the text that it replaces, whose kind of quotes it keeps.
    pub(super) fn written(&self, syntax: Syntax, old: &str) -> String {
        let is_quoted_number =
            old.starts_with(['"', '\'']) && old.trim_matches(['"', '\'']).parse::<f64>().is_ok();
        let joined = |parts: &[Self]| {
            Vec::from_iter(parts.iter().map(|part| part.written(syntax, ""))).join(", ")
        };
        match self {
            Self::Bare(text) if !is_quoted_number => text.clone(),
            Self::Bare(text) | Self::Text(text) => quoted(text, syntax, old),
            Self::Pair(parts) if syntax == Syntax::Ron => format!("({})", joined(parts)),
            Self::List(parts) | Self::Pair(parts) => format!("[{}]", joined(parts)),
            Self::Keys(fields) | Self::Names(fields) => {
                let (open, assignment, close) = match (syntax, self) {
                    (Syntax::Ron, Self::Keys(_)) => ("(", ": ", ")"),
                    _ if fields.is_empty() || syntax == Syntax::Ron => ("{", ": ", "}"),
                    (Syntax::Toml, _) => ("{ ", " = ", " }"),
                    _ => ("{ ", ": ", " }"),
                };
                let fields = fields.iter().map(|(key, value)| {
                    let key = written_key(key, syntax, open);
                    format!("{key}{assignment}{}", value.written(syntax, ""))
                });
                format!("{open}{}{close}", Vec::from_iter(fields).join(", "))
            }
        }
    }
}

/// A key of the map whose text starts with `open`.
pub(super) fn written_key(key: &str, syntax: Syntax, open: &str) -> String {
    let is_bare = match syntax {
        Syntax::Toml => (key.chars()).all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)),
        _ => !open.starts_with('{'),
    };
    if is_bare {
        key.to_owned()
    } else {
        quoted(key, syntax, "")
    }
}

fn quoted(text: &str, syntax: Syntax, old: &str) -> String {
    let needs_escapes = text.contains(|c: char| c == '\'' || c.is_control());
    if syntax == Syntax::Toml && old.starts_with('\'') && !needs_escapes {
        return format!("'{text}'");
    }
    let mut written = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => written.extend(['\\', c]),
            '\n' => written += "\\n",
            '\t' => written += "\\t",
            _ if !c.is_control() => written.push(c),
            _ if syntax == Syntax::Ron => written.extend(c.escape_unicode()),
            _ => written += &format!("\\u{:04x}", u32::from(c)),
        }
    }
    written + "\""
}
