//! The keys and values of a file, in one form for text and for sheets.

use std::ops::Range;

use bevy_loot_core::{
    format::{Syntax, TableFile},
    internal::{Node, SyntaxTree, TableFileExt, Token, TokenKind},
};

/// A key, or a value that is not a list or a map.
#[derive(Clone, Debug)]
pub(crate) struct Scalar {
    /// With its quotes.
    pub(crate) bytes: Range<usize>,
    /// Without them.
    pub(crate) inside: Range<usize>,
    /// What it stands for, with escapes resolved.
    pub(crate) text: String,
}

/// What a [`Node`] says.
#[derive(Debug, Default)]
pub(crate) struct Entry {
    pub(crate) parent: usize,
    pub(crate) key: Option<Scalar>,
    pub(crate) value: Option<Scalar>,
    pub(crate) is_in_header: bool,
}

impl Entry {
    pub(crate) fn scalars(&self) -> impl Iterator<Item = &Scalar> {
        self.key.iter().chain(&self.value)
    }
}

pub(crate) fn of_tree(tree: &SyntaxTree) -> Vec<Entry> {
    let scalar = |token: Token| {
        (!matches!(token.kind, TokenKind::Punctuation(_))).then(|| Scalar {
            bytes: token.bytes(),
            inside: token.inside(),
            text: token.unquoted(tree.syntax),
        })
    };
    let entry = |node: &Node| Entry {
        parent: node.parent,
        key: node.key.and_then(scalar),
        value: node.value.and_then(scalar),
        is_in_header: node.is_in_header,
    };
    tree.nodes.iter().map(entry).collect()
}

/// The entries of a sheet, as if its document were written out. Each points at its cell.
pub(crate) fn of_sheet(file: &TableFile) -> Vec<Entry> {
    let json = serde_json::to_string(file.document()).unwrap_or_default();
    let tree = SyntaxTree::new(&json, Syntax::Json);
    let mut entries = of_tree(&tree);
    let mut open = vec![(0, file.root().clone())];
    while let Some((node, site)) = open.pop() {
        for (index, child) in tree.children(node).enumerate() {
            let key = entries[child].key.as_ref();
            open.push((
                child,
                key.map_or_else(|| site.index(index), |key| site.name(&key.text)),
            ));
        }
        let (value, key) = site.bytes().unwrap_or_default();
        let entry = &mut entries[node];
        // A number, `true` or `null` names nothing.
        entry.value.take_if(|value| value.bytes == value.inside);
        for (scalar, bytes) in [
            (&mut entry.key, key.unwrap_or(value.clone())),
            (&mut entry.value, value),
        ] {
            if let Some(scalar) = scalar {
                (scalar.bytes, scalar.inside) = (bytes.clone(), bytes);
            }
        }
    }
    entries
}
