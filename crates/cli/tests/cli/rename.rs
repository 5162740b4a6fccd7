use std::fs;

use crate::support::{ASSETS, Folder, has};

/// `X` is the item. Each `gold` is something else of that name.
const FILES: [(&str, &str); 6] = [
    (
        "assets/items.loot.toml",
        "# gold\r\n[items.X]\r\nname = 'gold'\r\n[items.bag]\r\n[pity.pet]\r\nitems = ['X']\r\nhard = 5\r\n",
    ),
    (
        "assets/cave/wolf.loot.ron",
        r#"(
    include: ["../items.loot.toml"], // gold
    facts: {"gold": 1}, variables: {"v": (max: 9)},
    decks: {"box": (refill_on: ["X"])},
    drops: [
        (pity: "pet", pick: [(item: "X"), (item: "bag")]),
        (deck: "box", pick: [(item: "X"), (item: "bag")]),
        (rolls: 2, at_least: (items: ["X"]), pick: [(item: "X"), (item: "bag", weight: "1 + owned('X')")]),
        (item: "bag", when: "owned('X') > gold || owned( 'X' ) < owned('bag')", label: "owned('gold')",
         with: {"gold": "=owned('X')"}, amount: (min: 1, max: "owned('X')"), update: {"v": "owned('X')"},
         props: {"p": (formula: "owned('X')"), "q": "owned('gold')"}),
    ],
    goals: [(item: "X", chance_min: "1%")],
)"#,
    ),
    (
        "assets/bat.loot.json",
        "\u{FEFF}{\"drops\": [{\"item\": \"X\", \"when\": \"owned(\\\"X\\\") < 3\"}]}",
    ),
    (
        "assets/camp.loot.json",
        r#"{"dropTable": {"id": "camp", "rollsPerKill": 1, "entries": [{"id": "X", "weight": 1}]}}"#,
    ),
    (
        "assets/bear.loot.csv",
        "item,chance,when,note\r\nX,5%,,gold\r\nfur,1%,\"min(owned('X'), owned('X')) > 1\",\r\n",
    ),
    (
        "assets/mod.loot.ron",
        r#"(patches: [(table: "bat.loot.json", item: "X", set: (chance: "1/2"))])"#,
    ),
];

fn project() -> Folder {
    let folder = Folder::with(&[]);
    for (name, text) in FILES {
        folder.write(name, text.replace('X', "gold"));
    }
    folder
}

#[track_caller]
fn assert_named(folder: &Folder, item: &str) {
    for (name, text) in FILES {
        assert_eq!(folder.read(name), text.replace('X', item), "{name}");
    }
}

#[test]
fn the_change_is_shown_and_then_written_with_the_rest_of_each_file_kept() {
    let folder = project();
    let text = folder.text("rename gold coin assets");
    has(
        &text,
        "assets/items.loot.toml\n 2 - [items.gold]\n 2 + [items.coin]\n",
    );
    has(&text, "Old saves will still have `gold`");
    has(&text, "Add --write to change 6 files.");
    assert_named(&folder, "gold");

    // One folder stands for its whole asset root.
    let text = folder.text("rename gold coin assets/cave --write");
    has(&text, "2 + [items.coin]");
    has(&text, "Changed 6 files.");
    assert_named(&folder, "coin");
}

#[test]
fn a_renamed_item_drops_as_before_for_a_seed() {
    let upgrades = fs::read_to_string(format!("{ASSETS}/survivors/upgrades.loot.ron")).unwrap();
    let folder = Folder::of(&upgrades);
    let before = folder.text("roll t.loot.ron --kills 30");
    has(&before, "fire_whip");
    folder.text("rename whip lash t.loot.ron --write");
    assert_eq!(
        folder
            .text("roll t.loot.ron --kills 30")
            .replace("lash", "whip"),
        before
    );
}

#[test]
fn a_name_with_quotes_is_written_as_each_place_needs() {
    let folder = project();
    folder.text("rename gold king's,金 assets --write");
    has(
        &folder.read("assets/cave/wolf.loot.ron"),
        r#""1 + owned(\"king's,金\")""#,
    );
    has(&folder.read("assets/bear.loot.csv"), "\"king's,金\",5%");
    folder.text("rename king's,金 coin assets --write");
    folder
        .run("rename coin a'b\"c assets")
        .complains(2, "both kinds of quotes");
}

#[test]
fn an_error_in_any_file_leaves_all_unchanged() {
    let folder = project();
    folder
        .run("rename glod coin assets --write")
        .complains(2, "did you mean `gold`");
    folder
        .run("rename gold fur assets --write")
        .complains(2, "already used, at bear.loot.csv:3");
    folder
        .run("rename gold nothing assets --write")
        .complains(1, "bear.loot.csv:2: this cell cannot be changed");

    folder.write("assets/zombie.loot.ron", "(drops: [");
    folder
        .run("rename gold coin assets/cave --write")
        .complains(1, "zombie.loot.ron");

    folder.write("assets/zombie.loot.ron", r#"(drops: [(item: "gold")])"#);
    let path = folder.path("assets/zombie.loot.ron");
    let mut permissions = fs::metadata(&path).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&path, permissions).unwrap();
    folder
        .run("rename gold coin assets --write")
        .complains(1, "zombie.loot.ron` is read-only");
    assert_named(&folder, "gold");
}

#[test]
fn a_name_that_the_game_does_not_take_is_refused() {
    let table = r#"(drops: [(item: "gold")])"#;
    let folder = Folder::with(&[
        ("assets/t.loot.ron", table),
        ("assets/loot-types.json", &crate::support::item_types()),
    ]);
    folder
        .run("rename gold coin assets --write")
        .complains(1, "the new text would have errors");
    assert_eq!(folder.read("assets/t.loot.ron"), table);
}

#[test]
fn a_workbook_stops_it_unless_its_cells_are_left_to_the_user() {
    let table = r#"(drops: [(item: "fang")])"#;
    let folder = Folder::of(table);
    folder.write(
        "w.loot.xlsx",
        include_bytes!("../../../../tests/fixtures/workbooks/values.loot.xlsx"),
    );
    folder
        .run("rename fang tooth . --write")
        .complains(1, "w.loot.xlsx:Wolf!B7");
    assert_eq!(folder.read("t.loot.ron"), table);
    has(
        &folder.text("rename fang tooth . --write --partial"),
        "Change by hand: w.loot.xlsx:Wolf!B7",
    );
    assert_eq!(folder.read("t.loot.ron"), table.replace("fang", "tooth"));
}

#[cfg(unix)]
#[test]
fn a_linked_file_stays_a_link() {
    let folder = Folder::with(&[
        ("shared/t.loot.ron", r#"(drops: [(item: "a")])"#),
        ("assets/readme", ""),
    ]);
    std::os::unix::fs::symlink("../shared/t.loot.ron", folder.path("assets/t.loot.ron")).unwrap();
    folder.text("rename a b assets --write");
    assert!(folder.path("assets/t.loot.ron").is_symlink());
    assert_eq!(
        folder.read("shared/t.loot.ron"),
        r#"(drops: [(item: "b")])"#
    );
}

#[test]
fn a_mapping_file_reads_the_new_id_from_a_sheet_that_stays_as_it_is() {
    for (sheet, old, new) in [
        (
            "Drop,N\ngold,1\nore,3\n",
            "columns: {'Drop': 'item', 'N': 'weight'}",
            "values: {'item': {'gold': 'coin'}}, columns: {'Drop': 'item', 'N': 'weight'}",
        ),
        (
            "Drop,N\n7,1\nore,3\n",
            "columns: {'Drop': 'item', 'N': 'weight'}, values: {'item': {'7': 'gold'}}",
            "columns: {'Drop': 'item', 'N': 'weight'}, values: {'item': {'7': 'coin'}}",
        ),
        (
            "G,O\n1,3\n",
            "columns: {'G': 'weight of gold', 'O': 'weight of ore'}",
            "columns: {'G': 'weight of coin', 'O': 'weight of ore'}",
        ),
    ] {
        let mapping = |keys: &str, id: &str| {
            format!("(sheet: (path: 'd.csv', {keys}), items: {{'{id}': (), 'ore': ()}})")
                .replace('\'', "\"")
        };
        let folder = Folder::with(&[("d.csv", sheet), ("t.loot.ron", &mapping(old, "gold"))]);
        folder.text("rename gold coin . --write");
        assert_eq!(
            [folder.read("d.csv"), folder.read("t.loot.ron")],
            [sheet, &mapping(new, "coin")]
        );
        has(&folder.text("odds t.loot.ron"), "coin 25%");
    }

    let mapping = "[sheet]\npath = 'd.csv'\n[sheet.columns]\nDrop = 'item'\nN = 'weight'\n";
    let folder = Folder::with(&[
        ("d.csv", "Drop,N\n1001,1\n1002,3\n"),
        ("t.loot.toml", mapping),
    ]);
    folder.text("rename 1001 pelt . --write");
    has(&folder.text("odds t.loot.toml"), "pelt 25%");

    // No mapping can change what a formula in a cell reads.
    let mapping =
        r#"(sheet: (path: "d.csv", columns: {"Drop": "item", "If": "when", "N": "chance"}))"#;
    let folder = Folder::with(&[
        ("d.csv", "Drop,N,If\ngold,5%,owned('gold') < 3\n"),
        ("t.loot.ron", mapping),
    ]);
    folder
        .run("rename gold coin . --write")
        .complains(1, "d.csv:2");
    assert_eq!(folder.read("t.loot.ron"), mapping);
}

#[test]
fn plans_are_renamed_too() {
    let files = [
        (
            "t.loot.ron",
            r#"(facts: {"gold": 0}, drops: [(item: "X"), (item: "ore", chance: "1/2")])"#,
        ),
        (
            "a.plan.ron",
            r#"(name: "gold", start: {"X": 3, "energy": 9}, facts: {"gold": "=owned('X')"}, buy: ["X"],
                trades: [(give: {"ore": 2}, get: {"X": 1})],
                stages: [(sources: [(table: "t.loot.ron", cost: {"X": 1}, take: ["ore", "X"], with: {"gold": 1})], until: "owned('X') >= 5")],
                until: "owned('X') >= 5")"#,
        ),
        (
            "b.plan.toml",
            "[[trades]]\r\ngive.X = 2\r\n[trades.get]\r\nbar = 1\r\n[[stages]]\r\nuntil = \"owned('bar') >= 1\"\r\n[[stages.sources]]\r\ntable = 't.loot.ron'\r\n",
        ),
    ];
    let folder = Folder::with(&[]);
    for (name, text) in files {
        folder.write(name, text.replace('X', "gold"));
    }
    folder
        .run("rename gold energy .")
        .complains(2, "already used, at a.plan.ron:1");
    folder.text("rename gold coin . --write");
    for (name, text) in files {
        assert_eq!(folder.read(name), text.replace('X', "coin"));
    }
    // Only a plan has this item.
    folder.text("rename bar ingot b.plan.toml --write");
    has(&folder.text("plan b.plan.toml"), "ingot");

    folder.write("c.plan.ron", "(stages: [(sources: [");
    folder
        .run("rename coin gold . --write")
        .complains(1, "c.plan.ron");
    has(&folder.read("t.loot.ron"), "coin");
}
