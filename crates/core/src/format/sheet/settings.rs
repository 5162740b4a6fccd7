//! Converts directives to the tree that a RON file would give, so that they get the same checks.

use std::ops::Range;

use super::{
    directive::{Directive, DirectiveEntry, DirectiveKind},
    report::SheetReport,
};
use crate::{
    diagnostic::{Problem, SpanTree, characters::trim},
    format::{numeral, tree::Tree},
    support::collections::IndexMap,
};

/// A value, and the cells that it came from.
pub(super) struct Setting {
    pub(super) tree: Tree,
    pub(super) spans: SpanTree,
}

impl Setting {
    fn new(tree: Tree, bytes: &Range<usize>) -> Self {
        Self {
            tree,
            spans: SpanTree::new(bytes.clone()),
        }
    }

    fn map(fields: Vec<(String, Self)>, bytes: &Range<usize>) -> Self {
        let mut spans = SpanTree::new(bytes.clone());
        let mut trees = Vec::new();
        for (key, field) in fields {
            spans.fields.insert(key.clone(), field.spans);
            trees.push((key, field.tree));
        }
        Self {
            tree: Tree::Map(trees),
            spans,
        }
    }

    fn list(entries: Vec<Self>, bytes: &Range<usize>) -> Self {
        let mut spans = SpanTree::new(bytes.clone());
        let mut trees = Vec::new();
        for entry in entries {
            spans.entries.push(entry.spans);
            trees.push(entry.tree);
        }
        Self {
            tree: Tree::List(trees),
            spans,
        }
    }

    /// The keys of a directive, such as those of a rule after `# group:`.
    pub(super) fn of(directive: &Directive) -> Self {
        Self::map(fields(directive), &directive.bytes)
    }

    /// The document without its tables. Each directive comes with the table that its goal is
    /// about, unless it names one.
    pub(super) fn of_document<'d>(
        directives: impl Iterator<Item = (&'d Directive, Option<&'d str>)>,
        report: &mut SheetReport<'_>,
    ) -> Self {
        let mut top = Vec::new();
        let mut maps: IndexMap<&str, Vec<(String, Self)>> = IndexMap::default();
        let mut includes = Vec::new();
        let mut goals = Vec::new();
        for (directive, table) in directives {
            check(directive, report);
            let entries = directive.entries.iter();
            let section = match directive.kind {
                DirectiveKind::Pity => "pity",
                DirectiveKind::Stock => "stock",
                DirectiveKind::Variable => "variables",
                DirectiveKind::Deck => "decks",
                DirectiveKind::Columns | DirectiveKind::Group => continue,
                DirectiveKind::Include => {
                    includes.extend(entries.map(|path| text(&path.value, &path.bytes)));
                    continue;
                }
                DirectiveKind::File => {
                    top.extend(fields(directive));
                    continue;
                }
                DirectiveKind::Facts => {
                    let facts = entries.map(|fact| (fact.key.clone(), scalar(fact)));
                    maps.entry("facts").or_default().extend(facts);
                    continue;
                }
                DirectiveKind::Goal => {
                    goals.push(goal(directive, table));
                    continue;
                }
            };
            let definition = (directive.name.clone(), Self::of(directive));
            maps.entry(section).or_default().push(definition);
        }
        let start = 0..0;
        for (key, fields) in maps {
            top.push((key.to_owned(), Self::map(fields, &start)));
        }
        top.push(("include".to_owned(), Self::list(includes, &start)));
        top.push(("goals".to_owned(), Self::list(goals, &start)));
        Self::map(top, &start)
    }
}

/// Reports the mistakes that the document's own checks would not explain.
fn check(directive: &Directive, report: &mut SheetReport<'_>) {
    use DirectiveKind::{Deck, Facts, File, Goal, Pity, Stock, Variable};
    let name = &directive.name;
    let problem = match directive.kind {
        Pity | Stock | Variable | Deck if name.is_empty() => {
            Problem::new("this definition has no name")
                .help("write its name first, as in `# pity: camp, hard=60`")
        }
        File | Facts | Goal if !name.is_empty() => {
            Problem::new(format!("`{name}` is not a `key=value`"))
        }
        _ if name.contains([',', '=']) => Problem::new(format!("`{name}` is not one name"))
            .help("after the name, put a comma before each `key=value`"),
        File => {
            let is_unknown = |entry: &&DirectiveEntry| {
                !["id", "name", "note", "rarities"].contains(&entry.key.as_str())
            };
            let Some(entry) = directive.entries.iter().find(is_unknown) else {
                return;
            };
            Problem::new(format!("`# file:` has no key `{}`", entry.key))
                .help("its keys are `id`, `name`, `note` and `rarities`")
        }
        _ => return,
    };
    report.error(&directive.bytes, problem);
}

fn goal(directive: &Directive, default_table: Option<&str>) -> Setting {
    let mut keys = fields(directive);
    keys.retain(|(key, _)| key != "table");
    let written = directive.entries.iter().find(|entry| entry.key == "table");
    if let Some(name) = written.map(|entry| entry.value.as_str()).or(default_table) {
        let reference = format!("#{}", name.trim_start_matches('#'));
        let bytes = written.map_or(&directive.bytes, |entry| &entry.bytes);
        keys.push(("table".to_owned(), text(&reference, bytes)));
    }
    Setting::map(keys, &directive.bytes)
}

/// A key with a dot, such as `at_least.count`, is a key inside another.
fn fields(directive: &Directive) -> Vec<(String, Setting)> {
    let mut fields = Vec::new();
    let mut inner: IndexMap<&str, Vec<(String, Setting)>> = IndexMap::default();
    for entry in &directive.entries {
        match entry.key.split_once('.') {
            Some((outer, key)) => {
                let field = (key.to_owned(), value(key, entry));
                inner.entry(outer).or_default().push(field);
            }
            None => fields.push((entry.key.clone(), value(&entry.key, entry))),
        }
    }
    for (key, inner) in inner {
        fields.push((key.to_owned(), Setting::map(inner, &directive.bytes)));
    }
    fields
}

fn value(key: &str, entry: &DirectiveEntry) -> Setting {
    let is_list = matches!(key, "rarities" | "items" | "reset_by" | "refill_on")
        || (key == "pity" && entry.value.contains(','));
    if is_list {
        let names = entry.value.split(',');
        let names = names.map(|name| text(trim(name), &entry.bytes));
        Setting::list(names.collect(), &entry.bytes)
    } else if matches!(
        key,
        "id" | "name" | "note" | "label" | "item" | "rarity" | "pity" | "deck" | "exclusive"
    ) {
        text(
            without_quotes(&entry.value).unwrap_or(&entry.value),
            &entry.bytes,
        )
    } else {
        scalar(entry)
    }
}

fn text(text: &str, bytes: &Range<usize>) -> Setting {
    Setting::new(Tree::Text(text.to_owned()), bytes)
}

fn scalar(entry: &DirectiveEntry) -> Setting {
    if let Some(quoted) = without_quotes(&entry.value) {
        return text(quoted, &entry.bytes);
    }
    let written = with_decimal_point(&entry.value);
    let tree = if let Ok(whole) = written.parse::<i64>() {
        Tree::Integer(whole.into())
    } else if let Some(number) = written.parse().ok().filter(|n: &f64| n.is_finite()) {
        Tree::Float(number)
    } else if let Ok(switch) = written.to_lowercase().parse() {
        Tree::Bool(switch)
    } else {
        Tree::Text(written)
    };
    Setting::new(tree, &entry.bytes)
}

fn without_quotes(text: &str) -> Option<&str> {
    let quotes = ['"', '\'', '“', '”'];
    let inside = text.strip_prefix(quotes)?.strip_suffix(quotes)?;
    (!inside.contains(quotes)).then_some(inside)
}

/// Reads `0,5%` as `0.5%`. A comma that may separate thousands stays, and is reported later.
fn with_decimal_point(text: &str) -> String {
    let digits = text.trim_end_matches(['%', '‰', ' ']);
    let is_decimal = digits.replacen(',', ".", 1).parse::<f64>().is_ok();
    if is_decimal && !numeral::has_ambiguous_comma(digits) {
        text.replacen(',', ".", 1)
    } else {
        text.to_owned()
    }
}
