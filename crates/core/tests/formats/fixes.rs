//! The range of a diagnostic, and its fixes.

use bevy_loot_core::{
    Table,
    format::{Fix, TextPosition},
};
use serde_json::json;

fn apply(text: &str, fix: &Fix) -> String {
    let byte = |position: TextPosition| {
        let lines = text.split_inclusive('\n').take(position.line as usize - 1);
        let start: usize = lines.map(str::len).sum();
        let before = text[start..].chars().take(position.column as usize - 1);
        start + before.map(char::len_utf8).sum::<usize>()
    };
    let mut fixed = text.to_owned();
    fixed.replace_range(byte(fix.range.start)..byte(fix.range.end), &fix.text);
    fixed
}

#[test]
fn the_first_fix_gives_the_text_that_was_meant() {
    // `<wrong|right>` marks the mistake.
    for (format, case) in [
        (
            "ron",
            r#"(name: "狼🐺", drops: [(item: "a", <chanse|chance>: "1/2")])"#,
        ),
        ("ron", "(\r\n drops: [\r\n(item: <gold|\"gold\">)])"),
        ("ron", r#"(drops: [(item: "a", chance: <1/50|"1/50">)])"#),
        ("ron", r#"(drops: [(item: <'gold'|"gold">)])"#),
        ("ron", r#"(drops: [(<"item"|item>: "gold")])"#),
        ("ron", r#"(drops: [(item<：|:> "gold")])"#),
        ("ron", r#"(drops: [(nothing: <True|true>)])"#),
        (
            "ron",
            r#"(items: {"gold": (name: "G")}, drops: [(item: "<glod|gold>")])"#,
        ),
        (
            "ron",
            r#"(rarities: ["epic"], drops: [(item: "a", rarity: "<epik|epic>")])"#,
        ),
        (
            "ron",
            r#"(drops: [(item: "a", chance: "1/2", luck: "<liner|linear>")])"#,
        ),
        (
            "ron",
            r#"(pity: {"pet": (hard: 2)}, drops: [(item: "a", chance: "1/2", pity: "<pets|pet>")])"#,
        ),
        (
            "ron",
            r#"(tables: {"gems": []}, drops: [(table: "gem.loot.ron#<gem|gems>")])"#,
        ),
        (
            "ron",
            r#"(facts: {"level": 1}, drops: [(item: "a", when: "level != 3 && source.<leve|level> != level")])"#,
        ),
        (
            "ron",
            r#"(facts: {"level": 1}, drops: [(item: "a", when: "level<=|==>3")])"#,
        ),
        (
            "ron",
            r#"(drops: [(item: "a", amount: "=<flor|floor>(2.5)")])"#,
        ),
        (
            "json",
            r#"{"drops": [{"item": "a", "<chanse|chance>": 0.5}]}"#,
        ),
        ("json", r#"{"drops": [{<item|"item">: "a"}]}"#),
        ("json", r#"{"drops": [{"item": <gold|"gold">}]}"#),
        ("toml", "[[drops]]\nitem = <gold|\"gold\">\n"),
        ("toml", "[[drops]]\nitem = 'a'\n<chanse|chance> = 0.5\n"),
    ] {
        let (before, rest) = case.split_once('<').unwrap();
        let (wrong, rest) = rest.split_once('|').unwrap();
        let (right, after) = rest.split_once('>').unwrap();
        let path = format!("gem.loot.{format}");
        let text = [before, wrong, after].concat();
        let errors = Table::parse(&path, &text).unwrap_err();
        let fixed = apply(&text, errors[0].fixes().first().expect(case));
        assert_eq!(fixed, [before, right, after].concat());
        Table::parse(&path, fixed).unwrap();
    }
}

#[test]
fn the_range_counts_characters_and_is_in_the_json() {
    let text = "\u{FEFF}(\r\n  name: \"狼🐺\", nme: 1)";
    let errors = Table::parse("a.loot.ron", text).unwrap_err();
    let range = json!({"start": {"line": 2, "column": 15}, "end": {"line": 2, "column": 18}});
    let found = json!(errors[0]);
    assert_eq!(json!(errors[0].range()), range);
    assert_eq!((&found["range"], &found["column"]), (&range, &json!(15)));
    assert_eq!(found["fixes"], json!([{"range": range, "text": "name"}]));
}

#[test]
fn a_name_that_needs_an_escape_gets_advice_but_no_fix() {
    let text = r#"(items: {"go\"ld": (name: "G")}, drops: [(item: "gold")])"#;
    let errors = Table::parse("a.loot.ron", text).unwrap_err();
    assert_eq!(errors[0].help.as_deref(), Some("did you mean `go\"ld`?"));
    assert_eq!(errors[0].fixes(), []);
}
