//! Converts typed text to a value in RON, JSON or TOML.

use bevy_loot_core::{
    format::Syntax,
    internal::{Problem, trim},
};
use serde_json::Value as Json;

/// The keys of a rule that hold rules: bodies first, then chains.
pub(super) const RULE_LISTS: [&str; 8] = [
    "all",
    "pick",
    "round_table",
    "first",
    "rules",
    "on_success",
    "on_failed_roll",
    "on_failed_condition",
];

const NAME_LISTS: [&str; 5] = ["items", "reset_by", "refill_on", "rarities", "include"];

/// Whether the value is text even if it looks like a number, as the item `1001` does.
pub(super) fn holds_text(key: &str) -> bool {
    const KEYS: &str = "id name note unit item table custom label rarity stream pity stock deck \
                        exclusive opens each_player luck round";
    KEYS.split(' ').any(|known| known == key) || NAME_LISTS.contains(&key)
}

/// The text that a person would type for `value`. There is none for a map.
pub(super) fn typed_text(value: &Json) -> Option<String> {
    match value {
        Json::String(text) => Some(text.clone()),
        Json::Number(_) | Json::Bool(_) => Some(value.to_string()),
        Json::Array(names) => {
            let names: Option<Vec<_>> = names.iter().map(Json::as_str).collect();
            Some(names?.join(", "))
        }
        Json::Null | Json::Object(_) => None,
    }
}

pub(super) enum Literal {
    /// A number, `true` or `false`.
    Bare(String),
    Text(String),
    List(Vec<String>),
}

impl Literal {
    pub(super) fn typed(key: &str, text: &str) -> Result<Self, Problem> {
        if key.is_empty() || !key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            return Err(Problem::new(format!("`{key}` is not a key")));
        }
        if RULE_LISTS.contains(&key) {
            return Ok(Self::List(Vec::new()));
        }
        if text.is_empty() {
            let problem = Problem::new(format!("`{key}` needs a value"));
            return Err(problem.help("type one, or remove the key"));
        }
        // What JSON takes as a number, RON and TOML take too.
        let is_bare = matches!(
            serde_json::from_str(text),
            Ok(Json::Number(_) | Json::Bool(_))
        );
        Ok(
            if NAME_LISTS.contains(&key) || (key == "pity" && text.contains(',')) {
                Self::List(text.split(',').map(|name| trim(name).to_owned()).collect())
            } else if is_bare && !holds_text(key) {
                Self::Bare(text.to_owned())
            } else {
                Self::Text(text.to_owned())
            },
        )
    }

    /// `old` is the text that it replaces, whose kind of quotes it keeps.
    pub(super) fn written(&self, syntax: Syntax, old: &str) -> String {
        let is_quoted_number =
            old.starts_with(['"', '\'']) && old.trim_matches(['"', '\'']).parse::<f64>().is_ok();
        match self {
            Self::Bare(text) if !is_quoted_number => text.clone(),
            Self::Bare(text) | Self::Text(text) => quoted(text, syntax, old),
            Self::List(names) => {
                let names: Vec<_> = names.iter().map(|name| quoted(name, syntax, "")).collect();
                format!("[{}]", names.join(", "))
            }
        }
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
