//! Common mistakes in RON, JSON and TOML.

use bevy_loot_core::{Encounter, Library, Roller, format::TableFile};

use crate::support::*;

fn ron(keys: &str) -> String {
    format!("(drops: [\n  ({keys}),\n])\n")
}

fn json(keys: &str) -> String {
    format!("{{\"drops\": [\n  {{{keys}}}\n]}}\n")
}

fn toml(keys: &str) -> String {
    format!("[[drops]]\n{keys}\n")
}

#[test]
fn a_value_without_quotes_is_shown_with_them() {
    for value in [
        "1/50",
        "10-20",
        "25%",
        "2.5 %",
        "1 in 50",
        "1/32,768",
        "2~5",
        "level > 3",
        "!expert",
        "gold",
        "gold coin",
        "金币",
        "１／５０",
    ] {
        let hint = format!("write \"{value}\"");
        assert_refusals(
            "ron",
            &[(
                &ron(&format!("when: {value}, item: \"a\"")),
                &[":2:10:", &hint],
            )],
        );
        assert_refusals(
            "json",
            &[(
                &json(&format!("\"when\": {value}, \"item\": \"a\"")),
                &[":2:12:", &hint],
            )],
        );
        assert_refusals(
            "toml",
            &[(&toml(&format!("when = {value} # why")), &[":2:8:", &hint])],
        );
    }
}

#[test]
fn mistakes_in_ron_are_named() {
    assert_refusals(
        "ron",
        &[
            (&ron("item: “gold”"), &[":2:10:", "curly quote"]),
            (
                &ron("item: \"gold”, chance: \"1/2\""),
                &[":2:15:", "curly quote"],
            ),
            (
                &ron("item: \"gold, chance: \"1/2\""),
                &[":2:10:", "no closing quote"],
            ),
            (
                &ron("item: \"gold),\n  (item: \"gem\""),
                &[":2:10:", "no closing quote"],
            ),
            (&ron("item: 'gold'"), &["write \"gold\""]),
            (&ron("item：\"gold\""), &[":2:8:", "write `:`"]),
            (&ron("item: \"a\"，amount: 2"), &["write `,`"]),
            (&ron("amount: 2，item: \"a\""), &["write `,`"]),
            (&ron("item:\u{3000}\"a\""), &["special space", "U+3000"]),
            (&ron("item = \"a\""), &["write `:`"]),
            (&ron("\"item\": \"a\""), &["write item:"]),
            (&ron("item: \"a\" amount: 2"), &["comma is missing"]),
            (&ron("amount: 2 item: \"a\""), &["comma is missing"]),
            (&ron("item: \"a\", scale: 1,5"), &["write 1.5"]),
            (&ron("nothing: True"), &["write true"]),
            (
                &ron("item: \"a\", chance: \"1/2\", luck: linear"),
                &["write \"linear\""],
            ),
            (
                &ron("item: \"a\", chance: \"1/2\", luck: \"Linear\""),
                &["did you mean `linear`?"],
            ),
            (
                &ron("custom: \"c\", args: {\"mode\": [hard]}"),
                &["write \"hard\""],
            ),
            (
                &ron("custom: \"c\", args: {\"most\": inf}"),
                &["expected a number"],
            ),
            (&ron("Item: \"a\""), &[":2:4:", "did you mean `item`?"]),
            (&ron("item: \"a\", item: \"b\""), &[":2:15:", "given twice"]),
            (
                &ron("table: \"loot\\gems.loot.ron\""),
                &["\"loot/gems.loot.ron\""],
            ),
            (
                &ron("table: \"loot\\rare.loot.ron\""),
                &["\"loot/rare.loot.ron\""],
            ),
            (
                &ron("all: [(item: \"a\")"),
                &["does not match the `[` of line 2"],
            ),
            ("(items: {\"gold\": rare})", &["write \"rare\""]),
            ("# gems\n(drops: [])", &[":1:1:", "write `//`"]),
            ("(drops: [\n<<<<<<< HEAD\n])", &[":2:1:", "merge conflict"]),
            (
                "(drops: [\n  (item: \"a\"),\n",
                &[":2:14:", "the `[` of line 1", "cut off"],
            ),
            ("(drops: []))", &["closes nothing"]),
            ("(drops: []) ()", &["more text after the table"]),
        ],
    );
}

#[test]
fn mistakes_in_json_and_toml_are_named() {
    assert_refusals(
        "json",
        &[
            (&json("“item”: “a”"), &[":2:4:", "curly quote"]),
            (&json("item: \"a\""), &["needs double quotes"]),
            (&json("\"item\": \"a\","), &["no comma after the last"]),
            (&json("\"item\": \"a\" // gold\n"), &["no comments", "note"]),
            (
                &json("\"item\": \"a\", \"item\": \"b\""),
                &[":2:17:", "given twice"],
            ),
            (
                &json("\"table\": \"loot\\unique.loot.ron\""),
                &["\"loot/unique.loot.ron\""],
            ),
            (
                &json("\"table\": \"loot\\boss.loot.ron\""),
                &["\"loot/boss.loot.ron\""],
            ),
            (
                "{\"droptable\": {\"id\": \"a\", \"entries\": []}}",
                &["did you mean `dropTable`?"],
            ),
            ("{\"version\": \"1\"}", &["without quotes"]),
            ("{} {}", &["more text after the table"]),
            ("{\"id\": \"a\" \"name\": \"b\"}", &["comma is missing"]),
            ("{\"drops\": [{} {}]}", &["comma is missing"]),
            ("{\"version\": NaN}", &["not a finite number"]),
            ("```json\n{}\n```", &[":1:1:", "Markdown fence"]),
            ("{\"rarities\": [common, rare]}", &["write \"common\""]),
            ("{\"drops\": [{\"nothing\": tr", &["cut off"]),
        ],
    );
    assert_refusals(
        "toml",
        &[
            (&toml("item = “a”"), &[":2:8:", "curly quote"]),
            (&toml("item: \"a\""), &["write `=`"]),
            (
                &toml("item = \"a\"\nitem = \"b\""),
                &[":3:1:", "`item` is given twice"],
            ),
            (&toml("ITEM = \"a\""), &["did you mean `item`?"]),
            (
                &toml("table = \"loot\\gems.loot.ron\""),
                &["\"loot/gems.loot.ron\""],
            ),
            (
                &toml("item = \"a\"\nscale = 2025-05-02"),
                &[":3:9:", "is a date"],
            ),
            (&toml("// gold"), &["write `#`"]),
            (&toml("item = \"go"), &["no closing quote", "cut off"]),
        ],
    );
}

#[test]
fn brackets_in_comments_and_text_do_not_move_an_error() {
    let text = r##"#![enable(implicit_some)]
/* ( /* ] */ " */ Document(
    note: r#"a " ) // "#, // [
    name: "\" ]",
    drops: Some([(item: ')'), Rule(item: "b", chance: Some("200%"))]),
)"##;
    assert_says(&error("ron", text), &[":5:60:", "more than 100%"]);
}

#[test]
fn an_error_in_the_flat_shape_points_at_the_flat_key() {
    let file = |weight: i32, hard: i32| {
        format!(
            r#"{{"dropTable": {{"id": "t", "entries": [{{"id": "b"}}, {{"id": "a", "rarity": "rare",
"weight": {weight}}}]}}, "pity": {{"targetRarity": "rare",
"hardPity": {hard}}}}}"#
        )
    };
    assert_says(&error("json", file(-1, 5)), &[":2:11:"]);
    assert_says(&error("json", file(1, 2_000_000)), &[":3:13:"]);
}

#[test]
fn a_snippet_is_cut_from_a_long_line_and_keeps_its_column() {
    let short = error("ron", ron("item: \"a\", chance: 1/50")).render(false);
    let expected = [
        "error: `1/50` needs quotes",
        " --> test.loot.ron:2:23",
        "  |",
        "2 |   (item: \"a\", chance: 1/50),",
        "  |                       ^^^^",
        "  |",
        "  = help: write \"1/50\"",
    ];
    assert_eq!(short, expected.join("\n"));
    let long = error("ron", format!("({}dorps: [])", " ".repeat(1000)));
    for rendered in [long.render(false), long.render(true)] {
        assert!(
            rendered.contains("test.loot.ron:1:1002\n") && rendered.len() < 600,
            "{rendered}"
        );
    }
}

#[test]
fn harmless_mistakes_work() {
    let gold = [("gold", 1.0, 1.0)];
    assert_figures(
        &figures(
            "ron",
            "(facts: (), items: {\"gold \": ( )}, drops: [(item: \" gold\u{200B}\")])",
        ),
        &gold,
        "",
    );
    assert_figures(
        &figures("toml", "note = 2025-05-02\n[[drops]]\nitem = 'gold'"),
        &gold,
        "",
    );
    assert_figures(
        &figures("json", json("\"item\": \"e\u{301}pe\u{301}e\"")),
        &[("épée", 1.0, 1.0)],
        "",
    );
    let files: [(&str, &[u8]); 2] = [
        ("a.loot.ron", br#"(drops: [(table: "sub\\b.loot.csv")])"#),
        ("sub/b.loot.csv", b"item\ngold"),
    ];
    assert_figures(&figures_of(&load_all(&files).0.unwrap()), &gold, "");

    let file = TableFile::parse(
        "a.loot.json",
        json(r#""custom": "c", "args": {"item": " a "}"#),
    )
    .unwrap();
    assert_eq!(
        file.document().drops.as_ref().unwrap()[0]
            .args
            .as_ref()
            .unwrap()["item"],
        " a "
    );
}

#[test]
fn the_wrong_letter_case_in_a_path_gets_a_hint() {
    let refers = ron("table: \"Gems.loot.ron\"");
    assert_says(&error("ron", &refers), &[":2:11:", "letter case"]);
    let mut library = Library::default();
    library.insert_bytes("gems.loot.ron", "(drops: [])");
    library.insert_bytes("a.loot.ron", refers);
    let errors = library
        .load("a.loot.ron", |_| Err(std::io::ErrorKind::NotFound.into()))
        .unwrap_err();
    assert_says(&errors[0], &["letter case", "`gems.loot.ron`"]);
}

#[test]
fn an_empty_or_cut_off_file_never_replaces_a_good_table() {
    let files = [
        ("ron", ron("item: \"剑\", chance: \"1/4\""), "// later\n"),
        (
            "json",
            json("\"item\": \"剑\", \"chance\": \"1/4\""),
            "null",
        ),
        (
            "toml",
            "drops = [\n  {item = \"剑\", chance = \"1/4\"},\n]\n".to_owned(),
            "# later\n",
        ),
        (
            "csv",
            "item,chance,note\n剑,1/4,\"rare\"".to_owned(),
            "# later\nitem,chance\n,\n",
        ),
    ];
    for (format, text, blank) in files {
        let path = format!("a.loot.{format}");
        let mut library = Library::default();
        let good = library
            .load(path.as_str(), |_| Ok(text.clone().into()))
            .unwrap();
        let whole = text.trim_end().as_bytes();
        // A sheet cut just after a separator is a whole sheet.
        let cuts = (0..whole.len())
            .map(|length| &whole[..length])
            .filter(|cut| !cut.ends_with(b"1/4,"));
        for bytes in cuts.chain([
            blank.as_bytes(),
            b" \r\n",
            b"\xEF\xBB\xBF",
            b"\xFF\xFE",
            &[0; 64],
        ]) {
            library.insert_bytes(path.as_str(), bytes);
            library.link();
            let cut = String::from_utf8_lossy(bytes);
            assert!(
                library.table(path.as_str()).unwrap().is_same(&good),
                "{cut:?} went live"
            );
            assert!(!library.errors(path.as_str()).is_empty(), "{cut:?}");
        }
    }
}

#[test]
fn two_spellings_of_a_name_warn_unless_both_are_listed() {
    for spelling in ["Rare", "rare.", "ｒａｒｅ"] {
        let (table, warnings) = load(
            "csv",
            format!("item,weight,rarity\ngem,1,rare\nore,1,{spelling}\n{spelling},1,\nrare,1,\n"),
        );
        assert_eq!(
            (figures_of(&table.unwrap()).len(), warnings.len()),
            (4, 2),
            "{warnings}"
        );
        assert_says(
            &warnings[0],
            &[
                ":3:7",
                &format!("`{spelling}` and `rare` count as two rarities"),
            ],
        );
        assert_says(
            &warnings[1],
            &[
                ":5:1",
                &format!("`rare` and `{spelling}` count as two items"),
            ],
        );
    }
    let listed = r#"(items: {"q": (), "Q": ()}, rarities: ["s", "S"], drops: [(item: "q", rarity: "s"), (item: "Q", rarity: "S")])"#;
    assert_eq!(figures("ron", listed).len(), 2);
    assert_eq!(
        figures(
            "ron",
            r#"(drops: [(item: "axe+1"), (item: "axe-1"), (item: "axe+1")])"#
        )
        .len(),
        2
    );
}

#[test]
fn a_range_is_not_read_as_a_subtraction() {
    for range in ["1-5%", "0.5 – 1%", "1%-5%", "1/10-1/20", "1~5%", "1 to 5%"] {
        assert_says(
            &error("ron", ron(&format!(r#"item: "a", chance: "{range}""#))),
            &[":2:", "is a range"],
        );
    }
    assert_says(
        &error("csv", "item,chance\na,1-5%\n"),
        &[":2:3", "is a range"],
    );
    assert_says(
        &error("ron", ron(r#"pick: [(item: "a", weight: "10-5")]"#)),
        &["is a range"],
    );
    assert_figures(
        &figures("ron", ron(r#"item: "a", chance: "=1-5%""#)),
        &[("a", 0.95, 0.95)],
        "a formula",
    );
}

#[test]
fn a_key_of_the_file_inside_a_rule_is_sent_to_the_top() {
    assert_says(
        &error("toml", "[[drops]]\nitem = \"a\"\n\ngoals = []\n"),
        &[":4:1", "above the first"],
    );
}

#[test]
fn a_misspelled_rarity_of_a_counter_gets_a_suggestion() {
    let file = r#"(pity: {"p": (rarity: "legendry", hard: 5)},
        drops: [(pity: "p", pick: [(item: "a", rarity: "legendary"), (item: "b")])])"#;
    assert_says(&error("ron", file), &["did you mean `legendary`"]);
}

#[test]
fn a_plain_prop_that_looks_like_a_formula_gets_a_warning() {
    let (_, warnings) = load("ron", ron(r#"item: "axe", props: {"edge": "=real(0, 1)"}"#));
    assert_says(&warnings[0], &[":2:", "plain text", "`formula`"]);
    let (_, warnings) = load("ron", ron(r#"item: "axe", props: {"face": (value: "=)")}"#));
    assert!(warnings.is_empty());
}

#[test]
fn a_note_that_may_be_meant_as_a_value_gets_a_warning() {
    let (_, warnings) = load("ron", ron(r#"item: "letter", props: {"note": "signed"}"#));
    assert_says(&warnings[0], &[":2:28:", "is a comment", "`value`"]);
    let (_, warnings) = load(
        "ron",
        r#"(facts: {"note": 1}, drops: [(item: "a", with: {"note": "=2"})])"#,
    );
    assert_says(&warnings[0], &["is a comment", "rename"]);
    let text_fact = r#"(facts: {"note": "x"}, drops: [(item: "a", when: "note == 'x'")])"#;
    assert_says(&error("ron", text_fact), &["is a comment", "rename"]);

    let (table, warnings) = load(
        "ron",
        ron(r#"item: "letter", props: {"note": (value: "signed")}"#),
    );
    let mut roller = Roller::new(1);
    let rolled = roller.roll(&table.unwrap(), &mut Encounter::default());
    assert_eq!(rolled.stacks[0].props.text("note"), Some("signed"));
    assert!(warnings.is_empty(), "{warnings}");
    let comments = r#"(facts: {"note": "none yet"}, items: {"note": "one", "props": (note: "two")},
        drops: [(item: "props", with: {"note": "three"})])"#;
    assert_figures(&figures("ron", comments), &[("props", 1.0, 1.0)], "");
}

#[test]
fn a_name_that_equals_a_key_is_like_any_other_name() {
    for name in ["data", "args", "item", "id", "rarity", "other"] {
        let text = format!(
            r##"(facts: {{"{name}": " x "}}, items: {{"gold": (), "{name}": (rarity: "rare ")}},
            tables: {{"{name}": [(item: "gold ", when: "{name} == ' x '")]}}, drops: [(table: "#{name}")])"##
        );
        assert_figures(&figures("ron", &text), &[("gold", 1.0, 1.0)], name);
        let file = TableFile::parse("a.loot.ron", text).unwrap();
        let items = file.document().items.as_ref().unwrap();
        assert_eq!(items[name].rarity.as_deref(), Some("rare"));
    }
}

#[test]
fn a_key_with_extra_words_suggests_the_key_inside_it() {
    for (written, key) in [
        ("hardPity", "hard"),
        ("hard_pity", "hard"),
        ("softPityStart", "soft_start"),
        ("softPityStepPct", "step"),
        ("basePct", "base"),
        ("targetRarity", "rarity"),
    ] {
        let error = error("ron", format!(r#"(pity: {{"p": ({written}: 1)}})"#));
        assert_says(&error, &[&format!("did you mean `{key}`?")]);
    }
    for (written, key) in [("DROP_CHANCE", "chance"), ("unique_item", "unique_items")] {
        let error = error("ron", ron(&format!("{written}: 1")));
        assert_says(&error, &[&format!("did you mean `{key}`?")]);
    }
}
