//! Seeded properties of the tree, on text that is whole, cut or damaged.

use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
    test_runner::{Config, RngSeed},
};

use super::SyntaxTree;
use crate::{
    diagnostic::SpanTree,
    format::{Syntax, spans, syntax_hints},
};

const RON: &str = r##"#![enable(implicit_some)]
/* ( /* ] */ " */ Document(
    note: r#"a " ) // "#, name: "a:"// [
    ,
    items: {"剑\u{41}": (data: [((1, 2), (3, 4))]), 7 /* c */ : ()},
    drops: Some([(item: ')'), My_Rule
        (item: "b", chance: Some("20%"))]),
)"##;

const JSON: &str = r##"{"tables": {"a\"b": [{"item": "剑", "amount": [1, 2.5e3]}, {}]},
  "drops": [{"table": "#a", "hidden": true, "note": null}]}"##;

const TOML: &str = r##"#:schema loot.json
note = """a\""" b"""" # [
name = '''c
'''''
pity.pet . "ha\u0072d" = 5
[tables.a.b]
times = [07:32:00, 1979-05-27 07:32:00.5+01:00, 1979-05-27]
[tables]
[[drops]] # c
amount = {min = 1, a.b = "x="#}
  , a.c = [[], {}]}
[[ drops.pick ]]
item = '剑\'
[[drops]]
[[drops.pick]]
"##;

const SAMPLES: [(Syntax, &str); 3] = [
    (Syntax::Ron, RON),
    (Syntax::Json, JSON),
    (Syntax::Toml, TOML),
];

const PIECES: &str =
    "\"|'|\"\"\"|\\|,|\n| |(|)|[|]|[[|{|}|:|=|.|#|//|/*|r#|Some(|12:|a|“|剑|\u{3000}";

fn check(text: &str, syntax: Syntax) {
    for tree in [
        SyntaxTree::new(text, syntax),
        SyntaxTree::half_typed(text, syntax),
    ] {
        let mut written = String::new();
        for token in &tree.tokens {
            let gap = &text[written.len()..token.start];
            assert!(gap.trim_ascii().is_empty() && !token.text.is_empty());
            written.extend([gap, token.text]);
        }
        assert_eq!(written.trim_ascii_end(), text.trim_ascii_end());

        let mut children = 0;
        for (index, node) in tree.nodes.iter().enumerate() {
            for token in node.key.iter().chain(&node.value) {
                assert!(text[node.bytes.clone()].contains(token.text));
                assert!(token.unquoted(syntax).len() <= token.text.len());
            }
            for child in tree.children(index) {
                assert!(child > index && tree.nodes[child].parent == index);
                children += 1;
            }
        }
        assert_eq!(children, tree.nodes.len() - 1);
        spans::of(&tree);
    }
    if let Some(hint) = syntax_hints::find(text, syntax, text.len()) {
        assert!(text.get(hint.bytes).is_some());
    }
}

/// The `toml` crate is the only parser that records places.
fn assert_same_places(spans: &SpanTree, value: &toml::Spanned<toml::de::DeValue>) {
    assert_eq!(spans.value, value.span());
    let fields: Vec<_> = value.get_ref().as_table().into_iter().flatten().collect();
    let entries: Vec<_> = value.get_ref().as_array().into_iter().flatten().collect();
    assert_eq!(
        (spans.fields.len(), spans.entries.len()),
        (fields.len(), entries.len())
    );
    for (key, value) in fields {
        let field = &spans.fields[key.get_ref().as_ref()];
        assert_eq!(field.key, Some(key.span()));
        assert_same_places(field, value);
    }
    for (entry, value) in spans.entries.iter().zip(entries) {
        assert_same_places(entry, value);
    }
}

/// Returns whether the text is TOML.
fn check_toml(text: &str) -> bool {
    let Ok(table) = toml::de::DeTable::parse(text) else {
        return false;
    };
    let root = toml::Spanned::new(0..0, toml::de::DeValue::Table(table.into_inner()));
    assert_same_places(&spans::of(&SyntaxTree::new(text, Syntax::Toml)), &root);
    true
}

proptest! {
    #![proptest_config(Config {
        cases: 3000,
        rng_seed: RngSeed::Fixed(26),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn damaged_text_loses_nothing(
        (syntax, text) in select(&SAMPLES[..]),
        edits in vec((any::<Index>(), 0..4usize, select(PIECES.split('|').collect::<Vec<_>>())), 1..5),
    ) {
        let mut text = text.to_owned();
        for (place, removed, added) in edits {
            let start = text.floor_char_boundary(place.index(text.len()));
            text.replace_range(start..text.floor_char_boundary(start + removed), added);
        }
        check(&text, syntax);
        check_toml(&text);
    }
}

#[test]
fn cut_text_loses_nothing() {
    for (syntax, text) in SAMPLES {
        for (at, _) in text.char_indices() {
            check(&text[..at], syntax);
            check(&text[at..], syntax);
        }
    }
}

#[test]
fn places_in_toml_are_those_of_its_parser() {
    assert!(check_toml(TOML));
}

#[test]
fn places_in_ron_skip_type_names_and_comments() {
    let root = spans::of(&SyntaxTree::new(RON, Syntax::Ron));
    let written = |spans: &SpanTree| &RON[spans.value.clone()];
    let items = &root.fields["items"].fields;
    assert_eq!(written(&root.fields["name"]), "\"a:\"");
    assert_eq!(written(&items["7"]), "()");
    assert_eq!(
        written(&items["剑A"].fields["data"].entries[0].entries[1]),
        "(3, 4)"
    );
    assert_eq!(
        written(&root.fields["drops"].entries[1].fields["chance"]),
        "\"20%\""
    );
}

#[test]
fn no_depth_overflows_the_stack() {
    for (syntax, start, piece) in [
        (Syntax::Ron, "", "Some("),
        (Syntax::Ron, "", "(a:["),
        (Syntax::Json, "", "["),
        (Syntax::Toml, "[", "a."),
        (Syntax::Toml, "", "a={"),
    ] {
        check(&(start.to_owned() + &piece.repeat(30_000)), syntax);
    }
}
