//! Edits the text of a RON, JSON or TOML file. New text copies the layout of what is beside it.

use bevy_loot_core::{
    format::Syntax,
    internal::{Problem, SpanTree, SyntaxTree, spans},
};

use super::{
    brackets::{Brackets, LooseEntry, indent, replaced, starts_line},
    key_path::{KeyPath, not_found},
    literal::Literal,
    toml_blocks::Statements,
};

/// Each method returns the whole new text.
pub(super) struct StructuredText {
    pub(super) text: String,
    pub(super) syntax: Syntax,
}

fn unknown_layout() -> Problem {
    Problem::new("this part of the file is laid out in a way that has no safe edit")
        .help("make the change in the file's text")
}

impl StructuredText {
    pub(super) fn set(&self, map: &KeyPath, key: &str, value: &Literal) -> Result<String, Problem> {
        self.edit(|file, root| {
            let spans = map.in_spans(root).ok_or_else(not_found)?;
            let Some(old) = spans.fields.get(key) else {
                let value = value.written(file.syntax, "");
                return file
                    .add_key(map, spans, key, &value)
                    .ok_or_else(unknown_layout);
            };
            let value = value.written(file.syntax, &file.text[old.value.clone()]);
            Ok(replaced(file.text, old.value.clone(), &value))
        })
    }

    pub(super) fn remove_key(&self, map: &KeyPath, key: &str) -> Result<String, Problem> {
        self.edit(|file, root| {
            let mut text = file.text.to_owned();
            let Some(field) = map.key(key).in_spans(root) else {
                return Ok(text);
            };
            let at = field.key.as_ref().ok_or_else(not_found)?.start;
            if let Some((brackets, index)) = Brackets::around(&file.tree, at) {
                return Ok(brackets.remove(index).0);
            }
            for block in Statements::new(&file.tree).blocks(field).into_iter().rev() {
                text.replace_range(block, "");
            }
            Ok(text)
        })
    }

    pub(super) fn insert(
        &self,
        list: &KeyPath,
        index: usize,
        fields: &[(String, Literal)],
    ) -> Result<String, Problem> {
        self.edit(|file, root| {
            let Some(spans) = list.in_spans(root) else {
                let (map, key) = list.split_key().ok_or_else(not_found)?;
                let text = self.set(&map, key, &Literal::List(Vec::new()))?;
                return self.with_text(text).insert(list, index, fields);
            };
            let neighbour = spans.entries.get(index.saturating_sub(1));
            if let Some(neighbour) = neighbour.filter(|entry| file.is_block(entry)) {
                let block = file.new_block(neighbour, fields);
                return Ok(Statements::new(&file.tree).insert(neighbour, index > 0, &block));
            }
            let brackets = file.brackets(spans).ok_or_else(unknown_layout)?;
            let rule = file.new_rule(neighbour, fields);
            Ok(match index {
                _ if neighbour.is_none() => {
                    let expand = file.syntax == Syntax::Toml || file.text.trim().contains('\n');
                    brackets.insert_only(&rule, expand)
                }
                0 => brackets.insert_before(0, &LooseEntry::new(rule)),
                _ => brackets.insert_after(index - 1, &LooseEntry::new(rule)),
            })
        })
    }

    /// Moves a rule to the index `to`, or removes it if there is none.
    pub(super) fn move_or_remove(
        &self,
        list: &KeyPath,
        index: usize,
        to: Option<usize>,
    ) -> Result<String, Problem> {
        // It goes just past the last rule that it passes, so a heading further on stays ahead of it.
        let target = to.map(|to| (to - usize::from(to > index), to > index));
        self.edit(|file, root| {
            let spans = list.in_spans(root).ok_or_else(not_found)?;
            let entry = spans.entries.get(index).ok_or_else(not_found)?;
            if !file.is_block(entry) {
                let brackets = file.brackets(spans).ok_or_else(unknown_layout)?;
                let (rest, rule) = brackets.remove(index);
                let Some((neighbour, is_after)) = target else {
                    return Ok(rest);
                };
                let brackets = Brackets::at(&SyntaxTree::new(&rest, file.syntax), brackets.open)
                    .filter(|brackets| neighbour < brackets.entries.len())
                    .ok_or_else(unknown_layout)?;
                return Ok(if is_after {
                    brackets.insert_after(neighbour, &rule)
                } else {
                    brackets.insert_before(neighbour, &rule)
                });
            }
            let (rest, block) = Statements::new(&file.tree).remove(entry);
            match target {
                None if spans.entries.len() == 1 => self.with_text(rest).add_empty_list(list),
                None => Ok(rest),
                Some((neighbour, is_after)) => self.with_text(rest).edit(|rest, root| {
                    let neighbour = list.index(neighbour).in_spans(root).ok_or_else(not_found)?;
                    Ok(Statements::new(&rest.tree).insert(neighbour, is_after, &block))
                }),
            }
        })
    }

    /// Calls `change` with a text whose last line has an ending, and with its spans.
    fn edit(
        &self,
        change: impl FnOnce(&Layout, &SpanTree) -> Result<String, Problem>,
    ) -> Result<String, Problem> {
        let lacks_ending = !self.text.is_empty() && !self.text.ends_with('\n');
        let old = self.text.clone() + if lacks_ending { "\n" } else { "" };
        let file = Layout {
            text: &old,
            syntax: self.syntax,
            tree: SyntaxTree::new(&old, self.syntax),
        };
        let mut text = change(&file, &spans::of(&file.tree))?;
        if lacks_ending && text.ends_with('\n') {
            text.pop();
        }
        Ok(text)
    }

    fn with_text(&self, text: String) -> Self {
        Self {
            text,
            syntax: self.syntax,
        }
    }

    /// An array of tables ends with its last entry, so it is written again as `[]`.
    fn add_empty_list(&self, list: &KeyPath) -> Result<String, Problem> {
        let (parent, key) = list.split_key().ok_or_else(not_found)?;
        let is_bare = key
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
        let key = if is_bare {
            key.to_owned()
        } else {
            Literal::Text(key.to_owned()).written(self.syntax, "")
        };
        self.edit(|file, root| {
            let map = parent.in_spans(root);
            match map.and_then(|map| file.add_key(&parent, map, &key, "[]")) {
                Some(text) => Ok(text),
                None if parent == KeyPath::default().key("tables") => {
                    Ok(format!("{}\n[tables]\n{key} = []\n", file.text))
                }
                None => Err(unknown_layout()),
            }
        })
    }
}

/// A text with its tree, for questions about how it is laid out.
struct Layout<'a> {
    text: &'a str,
    syntax: Syntax,
    tree: SyntaxTree<'a>,
}

impl Layout<'_> {
    /// Whether it is a TOML table under a header, or made of dotted keys.
    fn is_block(&self, table: &SpanTree) -> bool {
        self.syntax == Syntax::Toml && !self.text[table.value.clone()].starts_with('{')
    }

    fn brackets(&self, value: &SpanTree) -> Option<Brackets<'_>> {
        Brackets::at(&self.tree, value.value.start)
    }

    /// The key that a new one follows: the last that holds no list or map.
    fn last_simple_key<'s>(&self, map: &'s SpanTree) -> Option<&'s SpanTree> {
        let is_simple = |field: &&SpanTree| {
            field
                .key
                .as_ref()
                .is_some_and(|key| key.end <= field.value.start)
                && !self.text[field.value.clone()].starts_with(['(', '[', '{'])
        };
        let fields = map.fields.values().filter(is_simple);
        fields.max_by_key(|field| field.value.start)
    }

    /// What stands between a key and its value, as it does in `model`.
    fn assignment(&self, model: Option<&SpanTree>) -> &'static str {
        let is_tight = model.is_some_and(|field| {
            (field.key.as_ref()).is_some_and(|key| key.end + 1 == field.value.start)
        });
        match (self.syntax, is_tight) {
            (Syntax::Toml, true) => "=",
            (Syntax::Toml, false) => " = ",
            (_, true) => ":",
            (_, false) => ": ",
        }
    }

    fn field(&self, open: &str, key: &str, assignment: &str, value: &str) -> String {
        if self.syntax != Syntax::Toml && open.starts_with('{') {
            format!("\"{key}\"{assignment}{value}")
        } else {
            format!("{key}{assignment}{value}")
        }
    }

    fn add_key(&self, path: &KeyPath, map: &SpanTree, key: &str, value: &str) -> Option<String> {
        let text = self.text;
        let model = self.last_simple_key(map);
        let field = self.field(&text[map.value.clone()], key, self.assignment(model), value);
        // In TOML, the keys of one table may all start with the same dotted path.
        if let Some(at) = model.and_then(|model| Some(model.key.as_ref()?.start)) {
            if let Some((brackets, index)) = Brackets::around(&self.tree, at) {
                let dotted = &text[brackets.entries[index].bytes.start..at];
                return Some(
                    brackets.insert_after(index, &LooseEntry::new(format!("{dotted}{field}"))),
                );
            }
            let statements = Statements::new(&self.tree);
            let line = statements.at(at)?;
            let new = format!(
                "{}{}{field}\n",
                indent(text, at),
                &text[line.bytes.start..at]
            );
            return Some(replaced(text, line.lines.end..line.lines.end, &new));
        }
        if self.is_block(map) || (self.syntax == Syntax::Toml && path.0.is_empty()) {
            let statements = Statements::new(&self.tree);
            let at = match statements.header(map) {
                Some(header) => header.lines.end,
                None if path.0.is_empty() => {
                    statements.at(0).map_or(text.len(), |it| it.lines.start)
                }
                None => return None,
            };
            let new = format!("{}{field}\n", indent(text, map.value.start));
            return Some(replaced(text, at..at, &new));
        }
        let brackets = self.brackets(map)?;
        Some(if brackets.entries.is_empty() {
            brackets.insert_only(&field, false)
        } else {
            brackets.insert_before(0, &LooseEntry::new(field))
        })
    }

    fn new_block(&self, neighbour: &SpanTree, fields: &[(String, Literal)]) -> String {
        // A group may have no key of its own, and then its first entry is the model.
        let inner_rules = neighbour
            .fields
            .values()
            .filter_map(|list| list.entries.first());
        let inner_keys = inner_rules.filter_map(|rule| self.last_simple_key(rule));
        let model =
            (self.last_simple_key(neighbour)).or(inner_keys.min_by_key(|key| key.value.start));
        let header = &neighbour.value;
        let inner = indent(self.text, model.map_or(header.start, |key| key.value.start));
        let mut block = [
            indent(self.text, header.start),
            &self.text[header.clone()],
            "\n",
        ]
        .concat();
        for (key, value) in fields {
            let value = value.written(self.syntax, "");
            block.extend([inner, key, self.assignment(model), &value, "\n"]);
        }
        block
    }

    fn new_rule(&self, neighbour: Option<&SpanTree>, fields: &[(String, Literal)]) -> String {
        let text = self.text;
        let (mut open, mut gap, mut close) = match self.syntax {
            Syntax::Ron => ("(", " ", ")"),
            _ => ("{ ", " ", " }"),
        };
        if let Some(model) = neighbour.and_then(|rule| self.brackets(rule))
            && let (Some(first), Some(last)) = (model.entries.first(), model.entries.last())
        {
            let before = &text[model.open..first.bytes.start];
            let after = &text[last.bytes.end..=model.close];
            // Its comments are its own.
            if !before.contains(['/', '#']) && !after.contains(['/', '#']) {
                (open, close) = (before, after);
                gap = if starts_line(text, first.bytes.start) {
                    &before[1..]
                } else {
                    model.gap()
                };
            }
        }
        let assignment = self.assignment(neighbour.and_then(|rule| self.last_simple_key(rule)));
        let field = |(key, value): &(String, Literal)| {
            self.field(open, key, assignment, &value.written(self.syntax, ""))
        };
        let fields: Vec<_> = fields.iter().map(field).collect();
        format!("{open}{}{close}", fields.join(&format!(",{gap}")))
    }
}
