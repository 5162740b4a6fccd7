//! Edits the text of a RON, JSON or TOML file. New text copies the layout of what is beside it.

use std::mem;

use bevy_loot_core::{
    format::Syntax,
    internal::{PathSegment, Problem, SpanTree, SyntaxTree, spans},
};

use super::{
    brackets::{
        Brackets, LooseEntry, comments, indent, indent_step, line_start, replaced, starts_line,
    },
    key_path::{KeyPath, not_found},
    literal::{Literal, written_key},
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
            let Some(spans) = map.in_spans(root) else {
                let (outer, name) = map.split_key().ok_or_else(not_found)?;
                let text = self.set(&outer, name, &Literal::map(map.role(), Vec::new()))?;
                return self.with_text(text).set(map, key, value);
            };
            let Some(old) = map.key(key).in_spans(root) else {
                let added = file.add_key(map, spans, key, value);
                let added = added.or_else(|| file.add_header(map, key, value));
                return added.ok_or_else(unknown_layout);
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
        value: &Literal,
    ) -> Result<String, Problem> {
        let Some(fields) = value.fields() else {
            let entry = LooseEntry::new(value.written(self.syntax, ""));
            return self.insert_text(list, index, &entry, false);
        };
        // The rules inside it are added one by one, so that each gets a line.
        let mut fields = fields.to_vec();
        let mut inner = Vec::new();
        for (key, value) in &mut fields {
            if let Literal::List(rules) = value
                && rules.iter().all(|rule| rule.fields().is_some())
            {
                inner.push((list.index(index).key(key), mem::take(rules)));
            }
        }
        let mut text = self.edit(|file, root| {
            let entries = list.in_spans(root).map_or(&[][..], |list| &list.entries);
            let neighbour = entries.get(index.saturating_sub(1));
            if let Some(neighbour) = neighbour.filter(|entry| file.is_block(entry)) {
                let block = file.new_block(neighbour, &fields);
                return Ok(Statements::new(&file.tree).insert(neighbour, index > 0, &block));
            }
            let rule = LooseEntry::new(file.new_rule(neighbour, &fields));
            self.insert_text(list, index, &rule, true)
        })?;
        for (list, rules) in inner {
            for (index, rule) in rules.iter().enumerate() {
                text = self.with_text(text).insert(&list, index, rule)?;
            }
        }
        Ok(text)
    }

    /// Adds an entry between the brackets of a list, and adds that list if it is missing.
    fn insert_text(
        &self,
        list: &KeyPath,
        index: usize,
        entry: &LooseEntry,
        wants_line: bool,
    ) -> Result<String, Problem> {
        self.edit(|file, root| {
            let Some(spans) = list.in_spans(root) else {
                let file = self.with_text(self.add_empty_list(list)?);
                return file.insert_text(list, index, entry, wants_line);
            };
            let brackets = file.brackets(spans).ok_or_else(unknown_layout)?;
            Ok(brackets.insert(index, entry, wants_line && file.has_lines()))
        })
    }

    /// Moves a rule to another list.
    pub(super) fn move_to(
        &self,
        path: &KeyPath,
        list: &KeyPath,
        to: usize,
    ) -> Result<String, Problem> {
        let (source, index) = path.split_index().ok_or_else(not_found)?;
        let target = list.without(path);
        self.edit(|file, root| {
            let entry = path.in_spans(root).ok_or_else(not_found)?;
            let neighbour = list.index(0).in_spans(root);
            if file.is_block(entry) || neighbour.is_some_and(|own| file.is_block(own)) {
                // A header has its list's path in it, so the rule is written anew, below its comments.
                let rest = self.with_text(self.move_or_remove(&source, index, None)?);
                let moved = rest.insert(&target, to, &Literal::of_toml(file.text, entry))?;
                let lost = file.comments_missing_in(&rest.text);
                return self
                    .with_text(moved)
                    .add_lines_above(&target.index(to), &lost);
            }
            let brackets = source.in_spans(root).and_then(|own| file.brackets(own));
            let (rest, mut rule) = brackets.ok_or_else(unknown_layout)?.remove(index);
            let rest = self.with_text(rest);
            // A first try shows how deep the rule stands in its new place.
            let stand_in = LooseEntry::new("0".to_owned());
            let tried = self.with_text(rest.insert_text(&target, to, &stand_in, true)?);
            let new_indent = tried.indent_at(&target.index(to))?;
            let old_indent = indent(file.text, entry.value.start);
            rule.head = (rule.head).replace(&format!("\n{old_indent}"), &format!("\n{new_indent}"));
            rest.insert_text(&target, to, &rule, true)
        })
    }

    fn indent_at(&self, path: &KeyPath) -> Result<String, Problem> {
        self.edit(|file, root| {
            let spans = path.in_spans(root).ok_or_else(not_found)?;
            Ok(indent(file.text, spans.value.start).to_owned())
        })
    }

    fn add_lines_above(&self, path: &KeyPath, lines: &[&str]) -> Result<String, Problem> {
        self.edit(|file, root| {
            let start = path.in_spans(root).ok_or_else(not_found)?.value.start;
            let at = line_start(file.text, start);
            let indent = indent(file.text, start);
            let lines = String::from_iter(lines.iter().flat_map(|line| [indent, line, "\n"]));
            Ok(replaced(file.text, at..at, &lines))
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

    /// An array of tables ends with its last entry, and is then written again in this way.
    fn add_empty_list(&self, list: &KeyPath) -> Result<String, Problem> {
        let (map, key) = list.split_key().ok_or_else(not_found)?;
        self.set(&map, key, &Literal::List(Vec::new()))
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

    /// Whether new entries get lines of their own.
    fn has_lines(&self) -> bool {
        self.syntax == Syntax::Toml || self.text.trim().contains('\n')
    }

    /// Its comments that the shorter text `rest` does not have.
    fn comments_missing_in(&self, rest: &str) -> Vec<&str> {
        let kept = comments(&SyntaxTree::new(rest, self.syntax), 0..rest.len());
        let mut kept = kept.into_iter().map(|bytes| &rest[bytes]).peekable();
        let all = comments(&self.tree, 0..self.text.len()).into_iter();
        let all = all.map(|bytes| &self.text[bytes]);
        all.filter(|comment| kept.next_if_eq(comment).is_none())
            .collect()
    }

    /// The last key that is not a TOML header or the start of a dotted key, and that `accepts`.
    fn last_key(map: &SpanTree, accepts: impl Fn(&SpanTree) -> bool) -> Option<&SpanTree> {
        let is_inline =
            |field: &SpanTree| (field.key.as_ref()).is_some_and(|key| key.end <= field.value.start);
        let fields = map
            .fields
            .values()
            .filter(|field| is_inline(field) && accepts(field));
        fields.max_by_key(|field| field.value.start)
    }

    /// The key that a new one follows: the last that holds no list or map.
    fn last_simple_key<'s>(&self, map: &'s SpanTree) -> Option<&'s SpanTree> {
        Self::last_key(map, |field| {
            !self.text[field.value.clone()].starts_with(['(', '[', '{'])
        })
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

    fn field(&self, open: &str, key: &str, assignment: &str, value: &Literal) -> String {
        let key = written_key(key, self.syntax, open);
        format!("{key}{assignment}{}", value.written(self.syntax, ""))
    }

    /// A map at the top of a RON or JSON file, if it has any names.
    fn one_to_a_line(&self, names: &[(String, Literal)]) -> Option<Literal> {
        let step = indent_step(self.text);
        let line = |(key, value): &(String, Literal)| {
            format!("{step}{step}{}", self.field("{", key, ": ", value))
        };
        let lines = Vec::from_iter(names.iter().map(line)).join(",\n");
        let comma = if self.syntax == Syntax::Json { "" } else { "," };
        (!names.is_empty()).then(|| Literal::Bare(format!("{{\n{lines}{comma}\n{step}}}")))
    }

    /// Adds a key at the end of a TOML file, under a new header.
    fn add_header(&self, map: &KeyPath, key: &str, value: &Literal) -> Option<String> {
        let (path, fields) = match value.fields() {
            Some(fields) => (map.key(key), fields.to_vec()),
            None => (map.clone(), vec![(key.to_owned(), value.clone())]),
        };
        let names = path.0.iter().map(|step| match step {
            PathSegment::Key(key) if self.syntax == Syntax::Toml => {
                Some(written_key(key, self.syntax, ""))
            }
            _ => None,
        });
        let header = names.collect::<Option<Vec<_>>>()?.join(".");
        let lines = fields
            .iter()
            .map(|(key, value)| self.field("", key, " = ", value) + "\n");
        Some(format!(
            "{}\n[{header}]\n{}",
            self.text,
            String::from_iter(lines)
        ))
    }

    fn add_key(
        &self,
        path: &KeyPath,
        map: &SpanTree,
        key: &str,
        value: &Literal,
    ) -> Option<String> {
        let text = self.text;
        let is_section = path.0.is_empty() && value.fields().is_some();
        if self.syntax == Syntax::Toml && is_section {
            return None;
        }
        let spread = match value {
            Literal::Names(names) if is_section && self.has_lines() => self.one_to_a_line(names),
            _ => None,
        };
        let value = spread.as_ref().unwrap_or(value);
        let model = if path.role().has_names() {
            Self::last_key(map, |_| true)
        } else {
            self.last_simple_key(map)
        };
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
        // Each name of a file's `pity` or of a mapping's `columns` gets a line.
        let is_outer = path.0.len() < 2 + usize::from(path.role().has_names());
        let expand = is_outer && self.syntax != Syntax::Toml && self.has_lines();
        Some(brackets.insert(0, &LooseEntry::new(field), expand))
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
            block.extend([
                inner,
                &self.field("", key, self.assignment(model), value),
                "\n",
            ]);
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
        let field = |(key, value): &(String, Literal)| self.field(open, key, assignment, value);
        let fields: Vec<_> = fields.iter().map(field).collect();
        format!("{open}{}{close}", fields.join(&format!(",{gap}")))
    }
}
