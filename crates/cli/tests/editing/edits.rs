//! `editing` on files as people write them.

use bevy_loot_cli::{
    editing,
    editing::{Edit, KeyPath, OutlineNode},
};
use bevy_loot_core::{
    Encounter, Table,
    format::{Syntax, TableFile},
};
use serde_json::{Value, json};

const CAMP: &str = include_str!("../../../../assets/loot/elite_camp.loot.json");
const LOOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../assets/loot");

pub fn try_edit(format: &str, old: &str, edit: Value) -> Result<String, String> {
    let edit: Edit = serde_json::from_value(edit).unwrap();
    match editing::apply(&*format!("t.loot.{format}"), old.as_bytes(), &edit) {
        Ok(new) => Ok(String::from_utf8(new).unwrap()),
        Err(errors) => Err(errors.to_string()),
    }
}

#[track_caller]
pub fn check(format: &str, old: &str, edit: Value, new: &str) {
    assert_eq!(try_edit(format, old, edit).as_deref(), Ok(new));
}

/// The edit replaces `from` with `to`, and nothing else.
#[track_caller]
pub fn replaces(format: &str, old: &str, edit: Value, from: &str, to: &str) {
    assert_eq!(old.matches(from).count(), 1, "{from}");
    check(format, old, edit, &old.replace(from, to));
}

#[track_caller]
pub fn refuses(format: &str, old: &str, edit: Value, cause: &str) {
    let error = try_edit(format, old, edit).unwrap_err();
    assert!(error.contains(cause), "{error}");
}

pub fn set(path: Value, key: &str, text: &str) -> Value {
    json!({"op": "set", "path": path, "key": key, "text": text})
}

fn number(path: Value, key: &str, number: f64) -> Value {
    json!({"op": "set_number", "path": path, "key": key, "number": number})
}

pub fn unset(path: Value, key: &str) -> Value {
    json!({"op": "remove_key", "path": path, "key": key})
}

pub fn insert(list: Value, index: usize, keys: Value) -> Value {
    json!({"op": "insert", "list": list, "index": index, "value": keys})
}

pub fn remove(path: Value) -> Value {
    json!({"op": "remove", "path": path})
}

fn shift(path: Value, to: usize) -> Value {
    let mut list = path.as_array().unwrap().clone();
    list.pop();
    json!({"op": "move", "path": path, "list": list, "to": to})
}

pub fn first() -> Value {
    json!(["drops", 0])
}

fn at(node: &OutlineNode, path: Value) -> &OutlineNode {
    node.get(&serde_json::from_value(path).unwrap()).unwrap()
}

fn keys(node: &OutlineNode) -> String {
    let keys = node.children.iter();
    let keys = keys.filter_map(|own| {
        Some(format!(
            "{}={}",
            json!(own.key).as_str()?,
            own.text.as_ref()?
        ))
    });
    keys.collect::<Vec<_>>().join(" ")
}

#[test]
fn an_outline_has_paths_and_written_text() {
    let text = r#"(
        pity: {"a.b": (step: "6%", hard: 50)},
        tables: {"gems": [(rolls: "1-2", pick: [(weight: 0.50, item: "ruby", props: {"cut": 1})])]},
        drops: [(item: "hat", chance: "1/50", pity: "a.b", on_success: [(nothing: true)])],
        goals: [(item: "hat", chance_min: "2%")],
    )"#;
    let root = editing::outline(&TableFile::parse("t.loot.ron", text).unwrap()).root;
    let hat = at(&root, first());
    assert_eq!(keys(hat), "item=hat chance=1/50 pity=a.b");
    assert_eq!((hat.children[1].number, hat.line), (Some(0.02), Some(4)));
    assert_eq!(keys(at(hat, json!(["on_success", 0]))), "nothing=true");
    let ruby = at(&root, json!(["tables", "gems", 0, "pick", 0]));
    assert_eq!(ruby.place.as_deref(), Some("tables.gems[0].pick[0]"));
    assert_eq!(keys(ruby), "weight=0.50 item=ruby");
    assert_eq!(keys(at(ruby, json!(["props"]))), "cut=1");
    assert_eq!(keys(at(&root, json!(["pity", "a.b"]))), "step=6% hard=50");
    assert_eq!(
        keys(at(&root, json!(["goals", 0]))),
        "item=hat chance_min=2%"
    );
}

#[test]
fn every_number_of_every_shipped_table_can_be_set() {
    fn visit<'a>(path: KeyPath, node: &'a OutlineNode, all: &mut Vec<(KeyPath, &'a OutlineNode)>) {
        for child in &node.children {
            all.push((path.clone(), child));
            let inner = [&path.0[..], std::slice::from_ref(&child.key)].concat();
            visit(KeyPath(inner), child, all);
        }
    }
    let mut count = 0;
    for file in glob::glob(&format!("{LOOT}/**/*.loot.*")).unwrap() {
        let file = file.unwrap().display().to_string();
        let old = std::fs::read(&file).unwrap();
        let outline = editing::outline(&TableFile::parse(&*file, &old).unwrap());
        assert_eq!(outline.read_only.is_some(), file.ends_with(".xlsx"));
        let mut all = Vec::new();
        visit(KeyPath::default(), &outline.root, &mut all);
        for (path, node) in all {
            let Some(number) = node.number else { continue };
            let edit = Edit::SetNumber {
                path,
                key: json!(node.key).to_string().replace('"', ""),
                number: number.abs() * 2.0 % 1000.0,
            };
            let result = editing::apply(&*file, &old, &edit);
            assert_eq!(
                result.is_ok(),
                node.is_editable,
                "{file} {edit:?} {result:?}"
            );
            count += 1;
        }
    }
    assert!(count > 100);
}

#[test]
fn a_number_takes_the_spelling_of_the_old_value() {
    for (old, value, new) in [
        (r#""1/50""#, 0.04, r#""1/25""#),
        (r#""1/50""#, 0.03, r#""3/100""#),
        (r#""1/50""#, 1.0 / 3.0, r#""1/3""#),
        (r#""1/50""#, 0.0, r#""0/50""#),
        (r#""3/128""#, 0.0625, r#""8/128""#),
        (r#""1 in 50""#, 0.001, r#""1 in 1000""#),
        (r#""1/103.2""#, 1.0 / 80.5, r#""1/80.5""#),
        (r#""1/32,768""#, 1.0 / 16384.0, r#""1/16384""#),
        (r#""6%""#, 0.07, r#""7%""#),
        (r#""2.5 %""#, 0.00125, r#""0.125 %""#),
        (r#""5‰""#, 0.012, r#""12‰""#),
        ("0.25", 0.1 + 0.2, "0.3"),
        (r#""0.25""#, 0.5, r#""0.5""#),
        (r#""luck / 10""#, 0.5, r#""50%""#),
        (r#""2/100""#, 0.02, r#""2/100""#),
    ] {
        let file = |chance| format!(r#"(drops: [(item: "a", chance: {chance})])"#);
        check(
            "ron",
            &file(old),
            number(first(), "chance", value),
            &file(new),
        );
    }
}

#[test]
fn a_cell_gets_no_text_that_a_spreadsheet_turns_into_a_date() {
    for (key, old, typed, new) in [
        ("amount", "1", "2-5", "2~5"),
        ("rolls", "1", "1 - 3", "1~3"),
        ("chance", "5%", "1/50", "1 in 50"),
        ("weight", "2", "1/2", "1 in 2"),
        ("amount", "'1-2", "2-5", "'2-5"),
        ("chance", "5%", "luck/50", "luck/50"),
    ] {
        let file = |cell| format!("item,{key}\na,{cell}\n");
        let rule = if key == "weight" {
            json!(["drops", 0, "pick", 0])
        } else {
            first()
        };
        check("csv", &file(old), set(rule, key, typed), &file(new));
    }
    replaces(
        "csv",
        "item,chance\na,1/40\n",
        number(first(), "chance", 0.05),
        "1/40",
        "1 in 20",
    );
}

#[test]
fn a_number_follows_a_sheets_decimal_mark_and_units() {
    for (header, old, value, new) in [
        ("chance", "12,5%", 0.075, "7,5%"),
        ("chance", "12.5%", 0.075, "7.5%"),
        ("Chance (%)", "25", 0.005, "0,5"),
        ("Chance (per 10000)", "25", 0.01, "100"),
        ("Chance (1 in X)", "40", 0.0125, "80"),
        ("Chance (1 in X)", "40", 0.03, "3 in 100"),
        ("chance", "'1/40", 0.05, "'1/20"),
        ("chance", " \"0,5\" ", 0.25, " \"0,25\" "),
    ] {
        let file = |cell| format!("item;{header}\r\na;{cell}\r\n");
        check(
            "csv",
            &file(old),
            number(first(), "chance", value),
            &file(new),
        );
    }
    // `1,125` would be a thousand and more.
    let entry = json!(["drops", 0, "pick", 0]);
    let old = "item;weight\na;2\nb;1\n";
    replaces(
        "csv",
        old,
        number(entry.clone(), "weight", 1.125),
        "2",
        "1,1250",
    );
    let old = "item,weight\na,2\nb,\"0,5\"\n";
    replaces("csv", old, number(entry, "weight", 1.5), "2", "\"1,5\"");
}

#[test]
fn the_flat_shape_keeps_its_own_keys() {
    let root = editing::outline(&TableFile::parse("t.loot.json", CAMP).unwrap()).root;
    let wood = json!(["drops", 0, "pick", 0]);
    let entry = at(&root, wood.clone());
    assert_eq!(
        keys(entry),
        "item=wood rarity=common weight=500 amount=200-400"
    );
    assert_eq!(entry.place.as_deref(), Some("dropTable.entries[0]"));
    assert!(!at(&root, json!(["drops"])).is_editable);

    let pity = json!(["pity", at(&root, json!(["pity"])).children[0].key]);
    let entries = json!(["drops", 0, "pick"]);
    for (edit, from, to) in [
        (
            set(wood.clone(), "amount", "5~9"),
            r#"200, "amountMax": 400"#,
            r#"5, "amountMax": 9"#,
        ),
        (
            unset(wood.clone(), "amount"),
            r#", "amountMin": 200, "amountMax": 400"#,
            "",
        ),
        (set(wood.clone(), "item", "7"), r#""wood""#, r#""7""#),
        (
            number(pity.clone(), "step", 0.07),
            r#"StepPct": 6"#,
            r#"StepPct": 7"#,
        ),
        (
            set(pity.clone(), "base", "1/40"),
            r#"basePct": 3"#,
            r#"basePct": 2.5"#,
        ),
        (set(first(), "rolls", "4"), r#"Kill": 3"#, r#"Kill": 4"#),
        (set(json!(["goals", 0]), "p90_max", "50"), "55", "50"),
        (
            insert(entries, 5, json!({"item": "gem", "weight": "2"})),
            "}\n    ]",
            "},\n      { \"id\": \"gem\", \"weight\": 2 }\n    ]",
        ),
    ] {
        replaces("json", CAMP, edit, from, to);
    }
    refuses("json", CAMP, set(wood, "chance", "5%"), "flat shape");
    refuses("json", CAMP, remove(first()), "one `pick`");
}

#[test]
fn rules_on_one_line_keep_their_spacing_and_comments() {
    let old = r#"(drops: [/* a */ (item: "a"), (item: "b") /* b */, Rule(item: "c")])"#;
    replaces("ron", old, remove(first()), r#"/* a */ (item: "a"), "#, "");
    replaces(
        "ron",
        old,
        remove(json!(["drops", 1])),
        r#"(item: "b") /* b */, "#,
        "",
    );
    replaces(
        "ron",
        old,
        remove(json!(["drops", 2])),
        r#", Rule(item: "c")"#,
        "",
    );
    let moved = r#"(drops: [(item: "b") /* b */, Rule(item: "c"), /* a */ (item: "a")])"#;
    check("ron", old, shift(first(), 2), moved);
    check("ron", moved, shift(json!(["drops", 2]), 0), old);
    let chain = insert(json!(["drops", 0, "on_success"]), 0, json!({"item": "d"}));
    replaces(
        "ron",
        old,
        chain,
        r#""a""#,
        r#""a", on_success: [(item: "d")]"#,
    );

    let old = r#"{"drops":[{"item":"a"}]}"#;
    let new = insert(json!(["drops"]), 1, json!({"item": "b", "amount": "2"}));
    replaces("json", old, new, "}]", r#"},{"amount":2,"item":"b"}]"#);
}

#[test]
fn toml_is_edited_in_each_of_its_styles() {
    let old = "pity.a.hard = 9 # soon\npity.b = { hard = 5 }\n\n\
               [[drops]]\nitem = 'x'\n\n[pity2]\n\n[drops.props]\ncut = 1\n\n[[drops]]\nitem = 'y'\n"
        .replace("pity2", "facts");
    let counter = |name| json!(["pity", name]);
    replaces(
        "toml",
        &old,
        set(counter("a"), "step", "6%"),
        "soon\n",
        "soon\npity.a.step = \"6%\"\n",
    );
    replaces(
        "toml",
        &old,
        set(counter("b"), "soft_start", "2"),
        "5 }",
        "5, soft_start = 2 }",
    );
    replaces("toml", &old, set(first(), "item", "z"), "'x'", "'z'");
    replaces(
        "toml",
        &old,
        set(first(), "item", "it's"),
        "'x'",
        "\"it's\"",
    );
    // Another table stands between the rule and its props.
    let (head, _) = old.split_once("[[").unwrap();
    let moved =
        "[facts]\n\n[[drops]]\nitem = 'y'\n\n[[drops]]\nitem = 'x'\n[drops.props]\ncut = 1\n";
    check("toml", &old, shift(first(), 1), &format!("{head}{moved}"));

    check(
        "toml",
        "[[drops]]\nitem = 'x'\n",
        remove(first()),
        "drops = []\n",
    );
    let old = "[[drops]]\nrolls = 2\n[[drops.pick]]\nitem = 'x'\n";
    let entry = json!(["drops", 0, "pick", 0]);
    check(
        "toml",
        old,
        remove(entry),
        "[[drops]]\nrolls = 2\npick = []\n",
    );
    let old = "version = 1\n[[tables.\"a b\"]]\nitem = 'x'\n";
    let new = "version = 1\n\n[tables]\n\"a b\" = []\n";
    check("toml", old, remove(json!(["tables", "a b", 0])), new);
}

#[test]
fn a_sheet_gets_columns_and_directives_as_it_needs_them() {
    let old = "# pity: camp, items=a, b, hard=60\n\"# goal: pity=camp, p90_max=55\",,\ngroup,item,weight\nbag,a,3\nbag,b,1";
    let (camp, entry) = (json!(["pity", "camp"]), json!(["drops", 0, "pick", 1]));
    replaces("csv", old, number(camp.clone(), "hard", 70.0), "60", "70");
    replaces("csv", old, set(camp.clone(), "items", "b"), "a, b", "b");
    replaces("csv", old, unset(camp.clone(), "items"), ", items=a, b", "");
    replaces(
        "csv",
        old,
        set(camp.clone(), "step", "2%"),
        "60",
        "60, step=2%",
    );
    replaces(
        "csv",
        old,
        set(json!(["goals", 0]), "p50_max", "9"),
        "55",
        "55, p50_max=9",
    );
    refuses("csv", old, set(camp, "step", "2%, base=1"), "one value");
    replaces(
        "csv",
        old,
        set(entry.clone(), "amount", "=players"),
        "weight\nbag,a,3\nbag,b,1",
        "weight,amount\nbag,a,3,\nbag,b,1,\" =players\"",
    );
    refuses(
        "csv",
        old,
        set(entry.clone(), "limit", "2"),
        "no place for `limit`",
    );
    // Without its weight, the row would leave the pick.
    refuses("csv", old, unset(entry, "weight"), "more than it should");

    let rolled = old.replace("group,", "# group: bag, rolls=3\ngroup,");
    check("csv", old, set(first(), "rolls", "3"), &rolled);
    check("csv", &rolled, unset(first(), "rolls"), old);

    let old = "item,min,max\na,1,2\n";
    replaces("csv", old, set(first(), "amount", "10-20"), "1,2", "10,20");
    refuses("csv", old, remove(first()), "at least one row");
}

#[test]
fn a_monster_keeps_its_rows_in_every_layout() {
    let once = "monster,item,chance\nwolf,pelt,50%\n,fang,10%\nbear,claw,80%\n";
    let pelt = json!(["tables", "wolf", 0]);
    let rows = "wolf,pelt,50%\n,fang,10%";
    replaces(
        "csv",
        once,
        shift(pelt.clone(), 1),
        rows,
        "wolf,fang,10%\n,pelt,50%",
    );
    replaces("csv", once, remove(pelt.clone()), rows, "wolf,fang,10%");
    let paw = |monster, index| insert(json!(["tables", monster]), index, json!({"item": "paw"}));
    replaces("csv", once, paw("wolf", 0), "wolf,", "wolf,paw,always\n,");
    replaces("csv", once, paw("bear", 1), "80%\n", "80%\n,paw,always\n");
    let always = once.replace("\n,", "\nwolf,");
    replaces(
        "csv",
        &always,
        paw("bear", 0),
        "bear,",
        "bear,paw,always\nbear,",
    );

    // With one monster, its table is the file's own too.
    let only = "monster,item,chance\nwolf,pelt,50%\nwolf,fang,10%\n";
    replaces("csv", only, number(pelt.clone(), "chance", 0.4), "50", "40");
    replaces("csv", only, remove(first()), "wolf,pelt,50%\n", "");

    let wide = "monster,item1,chance1,item2,chance2\nwolf,pelt,50%,fang,10%\nbear,claw,80%,,\n";
    replaces(
        "csv",
        wide,
        number(json!(["tables", "wolf", 1]), "chance", 0.2),
        "10",
        "20",
    );
    refuses("csv", wide, remove(pelt), "each row holds several");

    let dice = TableFile::parse("t.loot.csv", "d6,item\n1-4,a\n5-6,b\n").unwrap();
    let root = editing::outline(&dice).root;
    let list = at(&root, json!(["drops", 0, "pick"]));
    assert!(!list.is_editable && !at(list, json!([0, "weight"])).is_editable);
}

#[test]
fn a_bad_edit_is_an_error() {
    let old = r#"(pity: {"p": (hard: 5)}, drops: [(item: "a")])"#;
    refuses(
        "ron",
        old,
        set(json!(["drops", 1]), "item", "b"),
        "nothing at this place",
    );
    refuses("ron", old, shift(first(), 1), "nothing at this place");
    refuses(
        "ron",
        old,
        insert(json!(["drops"]), 9, json!({"item": "b"})),
        "nothing at this place",
    );
    refuses("ron", old, set(first(), "chanse", "5%"), "chance");
    refuses(
        "ron",
        old,
        set(first(), "hidden: true, note", "x"),
        "not a key",
    );
    refuses("ron", old, set(first(), "item", " "), "needs a value");
    refuses(
        "ron",
        old,
        set(json!(["pity", "p"]), "hard", "soon"),
        "whole number",
    );
    refuses("ron", old, number(first(), "chance", -1.0), "0 or more");
    refuses("ron", "(drops: [", remove(first()), "t.loot.ron:1");
    let workbook = std::fs::read(format!("{LOOT}/forest.loot.xlsx")).unwrap();
    let edit = serde_json::from_value(remove(first())).unwrap();
    let error = editing::apply("t.loot.xlsx", &workbook, &edit).unwrap_err();
    assert!(error.to_string().contains("spreadsheet program"));
}

#[test]
fn a_new_table_drops_nothing_and_takes_a_rule() {
    for &syntax in Syntax::ALL {
        let Some(text) = editing::new_table(syntax) else {
            continue;
        };
        let path = format!("t.{}", syntax.extension());
        let odds = |text: &str| Table::parse(&path, text).unwrap().odds(&Encounter::solo());
        assert!(odds(text).items.is_empty());
        let rule = insert(json!(["drops"]), 0, json!({"item": "a", "chance": "1/4"}));
        let new = try_edit(&path["t.loot.".len()..], text, rule).unwrap();
        assert_eq!(odds(&new).chance("a"), 0.25);
    }
}

#[test]
fn text_returns_to_the_files_own_encoding_and_line_endings() {
    let old = "\u{FEFF}a\r\nb\nc\r\nd\u{1A}".as_bytes();
    assert_eq!(editing::to_text("t.loot.ron", old).unwrap(), "a\nb\nc\nd");
    for (text, new) in [
        ("a\nb\nc\nd", "a\r\nb\nc\r\nd"),
        ("a\nB\nc\nd", "a\r\nB\nc\r\nd"),
        ("b\na\r\nc\ne\nd", "b\na\r\nc\r\ne\r\nd"),
    ] {
        let bytes = editing::from_text("t.loot.ron", old, text).unwrap();
        assert_eq!(
            String::from_utf8(bytes).unwrap(),
            format!("\u{FEFF}{new}\u{1A}")
        );
    }
    assert_eq!(editing::to_text("t.loot.ron", b"").unwrap(), "");
    let gbk = editing::to_text("t.loot.csv", b"item\n\xBD\xF0\xB1\xD2\n").unwrap_err();
    assert!(gbk.to_string().contains("another encoding"));
}
