//! Global rules and patches.

use bevy_loot_core::{
    Encounter, Library, Roller, TableStatus,
    format::{Document, Patch, Rule, TableFile},
    odds::OddsOptions,
};

use crate::support::{assert_odds, kills, library, names, stacks};

const BAT: &str = r##"(drops: [(item: "wing"), (id: "group", all: [(item: "rod"), (table: "#inner")])],
    tables: {"inner": [(item: "rod"), (item: "fang")]})"##;

fn modded(overlay: &str) -> Library {
    library(&[
        ("cave/bat.loot.ron", BAT),
        ("rat.loot.ron", r#"(drops: [(item: "rod")])"#),
        ("mod.loot.ron", overlay),
    ])
}

fn drops(library: &Library, table: &str) -> String {
    let table = library
        .table(table)
        .unwrap_or_else(|| panic!("{}", library.diagnostics()));
    names(&stacks(table, &Encounter::solo())).join(" ")
}

#[test]
fn patches_add_remove_and_set() {
    for (table, patch, expected) in [
        (
            "cave/bat.loot.ron",
            r#"add: [(item: "new")]"#,
            "wing rod rod fang new",
        ),
        (
            "cave/bat.loot.ron#inner",
            r#"add: [(item: "new")]"#,
            "wing rod rod fang new",
        ),
        (
            "cave/bat.loot.ron",
            r#"rule: "group", add: [(item: "new")]"#,
            "wing rod rod fang new",
        ),
        (
            "cave/bat.loot.ron",
            r#"item: "rod", add: [(item: "new")]"#,
            "wing rod rod fang new new",
        ),
        (
            "cave/bat.loot.ron",
            r#"item: "rod", remove: true"#,
            "wing fang",
        ),
        (
            "cave/bat.loot.ron#inner",
            r#"item: "rod", remove: true"#,
            "wing rod fang",
        ),
        (
            "cave/bat.loot.ron",
            r#"rule: "group", remove: true"#,
            "wing",
        ),
        (
            "cave/bat.loot.ron",
            r#"item: "wing", set: (rolls: 2, item: "claw")"#,
            "claw claw rod rod fang",
        ),
        (
            "cave/*.loot.ron#in*",
            r#"item: "fang", set: (chance: 0)"#,
            "wing rod rod",
        ),
    ] {
        let library = modded(&format!(r#"(patches: [(table: "{table}", {patch})])"#));
        assert_eq!(
            [
                drops(&library, "cave/bat.loot.ron"),
                drops(&library, "rat.loot.ron")
            ],
            [expected, "rod"],
            "{patch}"
        );
        assert!(library.lint().is_empty());
    }
}

#[test]
fn one_star_stays_in_a_folder_and_two_cross_them() {
    for (glob, bat) in [
        ("*.loot.ron", "wing rod rod fang"),
        ("**/*.loot.ron", "wing fang"),
    ] {
        let library = modded(&format!(
            r#"(patches: [(table: "{glob}", item: "rod", remove: true)])"#
        ));
        assert_eq!(
            [
                drops(&library, "cave/bat.loot.ron"),
                drops(&library, "rat.loot.ron")
            ],
            [bat, ""]
        );
    }
}

#[test]
fn overlays_apply_in_order_and_can_be_edited_and_removed() {
    let swap = |from: &str, to: &str| {
        format!(r#"(patches: [(table: "rat.loot.ron", item: "{from}", set: (item: "{to}"))])"#)
    };
    let mut library = modded(&swap("rod", "staff"));
    library.insert_bytes("second.loot.ron", swap("staff", "wand"));
    library.add_overlay("second.loot.ron");
    library.link();
    assert_eq!(drops(&library, "rat.loot.ron"), "wand");
    library.insert_bytes("mod.loot.ron", swap("rod", "club"));
    library.link();
    assert_eq!(drops(&library, "rat.loot.ron"), "club");
    assert!(
        library
            .lint()
            .to_string()
            .starts_with("second.loot.ron:1:12: this patch matches nothing")
    );
    library.remove_overlay("mod.loot.ron");
    library.link();
    assert_eq!(drops(&library, "rat.loot.ron"), "rod");
}

#[test]
fn a_patchs_rules_use_the_overlays_own_names_and_tables() {
    let library = modded(
        r##"(facts: {"on": true}, tables: {"extra": [(item: "new")]},
            patches: [(table: "**/*.loot.ron", add: [(table: "#extra", when: "on")])])"##,
    );
    assert_eq!(drops(&library, "rat.loot.ron"), "rod new");
}

#[test]
fn global_rules_run_first_and_once_and_only_for_deaths() {
    let library = modded(r#"(global: [(item: "soul")])"#);
    assert_eq!(
        drops(&library, "cave/bat.loot.ron"),
        "soul wing rod rod fang"
    );
    let rat = library.table("rat.loot.ron").unwrap();
    assert_eq!(names(&stacks(rat, &Encounter::solo().opening())), ["rod"]);
    let listed = [
        OddsOptions::default(),
        OddsOptions::bestiary(),
        OddsOptions::bestiary().with_globals(true),
    ];
    assert_eq!(
        listed.map(|options| rat.odds_with(&Encounter::solo(), options).chance("soul")),
        [1.0, 0.0, 1.0]
    );
}

#[test]
fn global_rules_leave_a_tables_own_rolls_as_they_were() {
    let coin = (
        "coin.loot.ron",
        r#"(drops: [(pick: [(item: "heads"), (item: "tails")])])"#,
    );
    let [plain, modded] = ["()", r#"(global: [(item: "soul", chance: "1/2")])"#].map(|overlay| {
        let library = library(&[coin, ("mod.loot.ron", overlay)]);
        let drops = kills(
            &mut Roller::new(1),
            library.table(coin.0).unwrap(),
            &mut Encounter::solo(),
            30,
        );
        drops
            .iter()
            .map(|kill| kill[kill.len() - 1])
            .collect::<Vec<_>>()
    });
    assert_eq!(plain, modded);
}

#[test]
fn a_patchs_fault_is_shown_in_the_overlay_and_keeps_the_last_good_table() {
    let mut library = modded("()");
    library.insert_bytes(
        "mod.loot.ron",
        "(patches: [(table: \"rat.loot.ron\", item: \"rod\",\nset: (chance: 4))])",
    );
    let report = library.link();
    assert!(
        report
            .diagnostics
            .to_string()
            .starts_with("mod.loot.ron:2:"),
        "{}",
        report.diagnostics
    );
    assert_eq!(drops(&library, "rat.loot.ron"), "rod");
}

#[test]
fn a_broken_overlay_holds_back_every_table_until_it_is_mended() {
    let mut library = modded("(global: [");
    let TableStatus::Failed(errors) = library.status("rat.loot.ron") else {
        panic!()
    };
    assert_eq!(errors[0].file.as_str(), "mod.loot.ron");
    library.insert_bytes("mod.loot.ron", "(global: [])");
    library.link();
    assert_eq!(drops(&library, "rat.loot.ron"), "rod");
}

#[test]
fn a_patch_that_empties_a_pick_only_warns() {
    let library = library(&[
        (
            "t.loot.ron",
            r#"(drops: [(pick: [(item: "a")], on_failed_condition: [(item: "b")])])"#,
        ),
        (
            "mod.loot.ron",
            r#"(patches: [(table: "t.loot.ron", item: "a", remove: true)])"#,
        ),
    ]);
    assert_eq!(
        (
            drops(&library, "t.loot.ron").as_str(),
            library.diagnostics().len()
        ),
        ("b", 1)
    );
}

#[test]
fn an_overlay_can_be_built_in_code() {
    let mut library = modded("()");
    let patch = Patch::new("rat.loot.ron").adding([Rule::item("new")]);
    library.insert(TableFile::from_document(
        "code",
        Document::default()
            .with_global(Rule::item("soul"))
            .with_patch(patch),
    ));
    library.add_overlay("code");
    library.link();
    assert_eq!(drops(&library, "rat.loot.ron"), "soul rod new");
}

#[test]
fn an_entry_added_to_a_round_table_goes_before_the_rest_and_a_fault_names_the_overlay() {
    let patched = |patch: &str| {
        let bat = r#"(drops: [(round_table: [(item: "x", chance: "10%"), (item: "y")])])"#;
        let overlay = format!(r#"(patches: [(table: "bat.loot.ron", item: "x", {patch})])"#);
        let mut library = library(&[("bat.loot.ron", bat), ("mod.loot.ron", &overlay)]);
        library.add_overlay("mod.loot.ron");
        library.link();
        library
    };
    let library = patched(r#"add: [(item: "z", chance: "5%")]"#);
    let expected = [("x", 0.1, 0.1), ("z", 0.05, 0.05), ("y", 0.85, 0.85)];
    assert_odds(
        library.table("bat.loot.ron").unwrap(),
        &Encounter::solo(),
        &expected,
    );
    let errors = patched("set: (nothing: true)").diagnostics().to_string();
    assert!(errors.contains("mod.loot.ron"), "{errors}");
}
