//! Finds the place of each key and value of a document in its syntax tree.

#![allow(missing_docs, reason = "only `internal` exports these")]

use super::{syntax::Syntax, syntax_tree::SyntaxTree, tree::Tree};
use crate::diagnostic::SpanTree;

pub fn of(tree: &SyntaxTree) -> SpanTree {
    let mut root = SpanTree::default();
    fill(tree, 0, &mut root, 0);
    root
}

/// Adds what the node at `index` says about `spans`. In TOML, several nodes may add to one table.
fn fill(tree: &SyntaxTree, mut index: usize, spans: &mut SpanTree, depth: usize) {
    // No document is deeper, and a `SpanTree` is searched and dropped by recursion.
    if depth > Tree::MAX_DEPTH {
        return;
    }
    while tree.nodes[index].is_some
        && let Some(inner) = tree.children(index).next()
    {
        index = inner;
    }
    if let Some(value) = tree.nodes[index].value {
        *spans = SpanTree {
            key: spans.key.take(),
            ..SpanTree::new(value.start..tree.nodes[index].bytes.end)
        };
    }
    for child in tree.children(index) {
        fill(tree, child, place_of(tree, child, spans), depth + 1);
    }
}

/// Finds or adds the place of a node inside `outer`.
fn place_of<'s>(tree: &SyntaxTree, index: usize, outer: &'s mut SpanTree) -> &'s mut SpanTree {
    let node = &tree.nodes[index];
    let Some(key) = node.key else {
        return outer.entries.push_mut(SpanTree::default());
    };
    let field = outer.fields.entry(key.unquoted(tree.syntax));
    let field = field.or_insert_with(|| SpanTree::new(key.bytes()));
    let leads_on = |child: usize| tree.nodes[child].is_in_header == node.is_in_header;
    if node.value.is_none() && tree.children(index).next().is_some_and(leads_on) {
        // It is not the last part of its path. In an array of tables, it means the latest one.
        field.key.get_or_insert(key.bytes());
        return match field.entries.len() {
            0 => field,
            length => &mut field.entries[length - 1],
        };
    }
    if tree.syntax != Syntax::Toml || field.entries.is_empty() {
        field.key = Some(key.bytes());
    }
    if node.is_in_header {
        // A table under a header is at that header, and an array of tables at its first one.
        let mut first = node;
        while first.parent != 0 {
            first = &tree.nodes[first.parent];
        }
        let header = &first.bytes;
        if field.entries.is_empty() {
            field.value = header.clone();
        }
        if tree.text[header.clone()].starts_with("[[") {
            return field.entries.push_mut(SpanTree::new(header.clone()));
        }
    }
    field
}
