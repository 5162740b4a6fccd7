//! What tools ask about a table, besides its odds.

use bevy_loot_core::{
    Actor, Encounter, Pity,
    format::Value,
    odds::OddsOptions,
    state::{ForcedDrop, Occasion},
};

use crate::support::{assert_near, library, rules};

#[test]
fn dependencies_cover_nested_tables_and_global_rules_but_not_props() {
    let library = library(&[
        (
            "a.loot.ron",
            r##"(facts: {"deep": 1, "shine": 1, "unused": 1}, pity: {"p": (hard: 3)},
                tables: {"inner": [(item: "b", chance: "1/2", pity: "p", amount: "=deep")]},
                drops: [(table: "#inner", props: {"glow": (formula: "shine + kills")})])"##,
        ),
        (
            "mod.loot.ron",
            r#"(global: [(item: "c", chance: "1/9", luck: "linear", skip_owned: true)])"#,
        ),
    ]);
    let found = library.table("a.loot.ron").unwrap().dependencies();
    let facts: Vec<_> = found.facts.iter().map(|fact| fact.as_str()).collect();
    assert_eq!(facts, ["deep", "luck"]);
    assert!(found.pity && found.owned);
    assert!(!found.kills && !found.stock && !found.custom_code);
}

#[test]
fn encounters_that_differ_in_nothing_that_is_read_reduce_to_one() {
    let table = rules(
        r#"facts: {"level": 1}, pity: {"p": (hard: 9)},"#,
        r#"(item: "a", chance: "level / 10", when: "kills > 2"), (item: "b", chance: 0, pity: "p")"#,
    );
    let player = |id: &str, level: u32, misses: u64| {
        let mut pity = Pity::default();
        pity.set_misses("p", misses);
        pity.set_misses(id, 5);
        let mut actor = Actor::default()
            .with_id(id)
            .with_fact("level", level)
            .with_fact("name", id)
            .with_pity(pity)
            .with_owned([id].into_iter().collect());
        actor.forced.push(ForcedDrop::new(id));
        Encounter::by(actor)
    };
    let key = player("ada", 4, 2).reduced(&table, 50);
    assert_eq!(key, player("bo", 4, 2).reduced(&table, 900));
    assert_ne!(key, player("ada", 5, 2).reduced(&table, 50));
    assert_ne!(key, player("ada", 4, 3).reduced(&table, 50));
    assert_ne!(key, player("ada", 4, 2).reduced(&table, 2));

    let odds = table.odds_with(&key.0, OddsOptions::default().after_kills(key.1));
    assert_near(odds.chance("a"), 0.4, 1e-12);
    assert_eq!(odds.wait("b").worst, Some(7));
}

#[test]
fn a_table_is_an_opening_while_an_item_opens_it() {
    let file = |item: &str| {
        format!(r#"(items: {{"bag": ({item})}}, tables: {{"bag": []}}, drops: [(item: "bag")])"#)
    };
    let mut library = library(&[("a.loot.ron", &file(r##"opens: "#bag""##))]);
    assert_eq!(library.occasion("a.loot.ron#bag"), Occasion::Opening);
    assert_eq!(library.occasion("a.loot.ron"), Occasion::Death);

    library.insert_bytes("a.loot.ron", file(""));
    library.link();
    assert_eq!(library.occasion("a.loot.ron#bag"), Occasion::Death);
}

#[test]
fn each_table_gives_its_own_definition_of_a_counter() {
    let library = library(&[
        (
            "shared.loot.ron",
            r#"(pity: {"p": (hard: 10, step: "5%")})"#,
        ),
        ("a.loot.ron", r#"(include: ["shared.loot.ron"], drops: [])"#),
        ("b.loot.ron", r#"(pity: {"p": (hard: 90)}, drops: [])"#),
    ]);
    let counter = |path, name| library.table(path).unwrap().counter_definition(name);
    let shared = counter("a.loot.ron", "p").unwrap();
    assert_eq!(shared.hard, Some(10));
    assert_eq!(shared.step, Some(Value::Number(0.05)));
    assert_eq!(counter("b.loot.ron", "p").unwrap().hard, Some(90));
    assert!(counter("b.loot.ron", "q").is_none());
}
