//! Mistakes in a game that would otherwise pass in silence.

use std::{cell::RefCell, fmt::Debug, sync::Once};

use bevy::{
    log::{
        Level,
        tracing::{Event, Subscriber, field::Field, subscriber::set_global_default},
        tracing_subscriber::{Layer, Registry, layer::Context, prelude::*},
    },
    prelude::*,
};
use bevy_loot::prelude::*;

use crate::support::{Files, Game, seeded};

const RULES: &str = r#"(
    facts: {"level": 1},
    pity: {"gem": (hard: 3)},
    stock: {"lanterns": (total: 9)},
    variables: {"pelts": (max: 9)},
    decks: {"box": ()},
    drops: [
        (item: "gem", chance: 0, pity: "gem", when: "level + pelts > 0"),
        (item: "lantern", stock: "lanterns"),
        (deck: "box", pick: [(item: "toy")]),
    ],
)"#;

thread_local! {
    /// The plugin warns on the thread that runs the app, which is the test's own.
    static WARNINGS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

struct KeepWarnings;

impl<S: Subscriber> Layer<S> for KeepWarnings {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        if *event.metadata().level() == Level::WARN {
            event.record(&mut |_: &Field, text: &dyn Debug| {
                WARNINGS.with_borrow_mut(|warnings| warnings.push(format!("{text:?}")));
            });
        }
    }
}

fn start() -> (Game, [LootTable; 2]) {
    static SUBSCRIBE: Once = Once::new();
    SUBSCRIBE.call_once(|| set_global_default(Registry::default().with(KeepWarnings)).unwrap());
    let paths = ["a.loot.ron", "b.loot.ron"];
    let mut game = Game::with_files(&Files::new(&paths.map(|path| (path, RULES))), seeded());
    let tables = paths.map(|path| game.ready(path));
    WARNINGS.take();
    (game, tables)
}

/// Each new warning, in order, must have all the words of its entry.
#[track_caller]
fn assert_warned(expected: &[&[&str]]) {
    let found = WARNINGS.take();
    assert_eq!(found.len(), expected.len(), "{found:#?}");
    for (found, words) in found.iter().zip(expected) {
        assert!(words.iter().all(|word| found.contains(word)), "{found}");
    }
}

#[test]
fn a_fact_with_the_wrong_case_or_type_is_reported_once_for_each_table() {
    let (mut game, [a, b]) = start();
    let facts = LootFacts::default().with("Level", 9).with("biome", "bog");
    let hero = game.spawn(facts).id();
    game.farm(&a, hero, 3);
    game.resource_mut::<WorldFacts>().set("LUCK", 1);
    game.farm(&b, hero, 3);
    assert_warned(&[
        &["a.loot.ron", "`Level`", "`level`"],
        &["b.loot.ron", "`LUCK`", "`luck`"],
        &["b.loot.ron", "`Level`", "`level`"],
    ]);

    game.resource_mut::<WorldFacts>().remove("LUCK");
    let hero = game.spawn(LootFacts::default().with("level", "high")).id();
    game.farm(&a, hero, 3);
    game.farm(&b, hero, 3);
    assert_warned(&[&["a.loot.ron", "type"], &["b.loot.ron", "type"]]);
}

#[test]
fn slain_without_a_table_is_reported_once_for_each_name() {
    let (mut game, [table, _]) = start();
    for name in ["wolf", "bear", "wolf"] {
        let corpse = game.spawn((Name::new(name), Slain::default())).id();
        game.despawn(corpse);
    }
    game.spawn((Name::new("rat"), Slain::default()));
    game.spawn((Name::new("late"), Slain::default()))
        .insert(table);
    game.drain();
    assert_warned(&[&["wolf", "`LootTable`"], &["bear"], &["rat"]]);
}

#[test]
fn an_unknown_counter_pool_variable_or_deck_is_reported_once_for_each_table_and_name() {
    let (mut game, [a, b]) = start();
    let hero = game.spawn(Pity::default()).id();
    game.update();
    let mut use_names = |[counter, pool, variable, deck]: [&str; 4]| {
        game.loot(|loot| {
            loot.meter(&a, hero, counter);
            loot.meter(&b, hero, counter);
            loot.stock(&a, pool);
            loot.variable(&a, hero, variable);
            loot.deck(&a, hero, deck);
        });
        game.reset_loot_pool(pool);
        game.set_loot_variable(hero, variable, 1);
        game.refill_loot_deck(hero, deck);
    };
    use_names(["gem", "lanterns", "pelts", "box"]);
    assert_warned(&[]);
    for _ in 0..2 {
        use_names(["gems", "lantern", "pelt", "boxes"]);
    }
    assert_warned(&[
        &["a.loot.ron", "`gems`"],
        &["b.loot.ron", "`gems`"],
        &["a.loot.ron", "`lantern`"],
        &["a.loot.ron", "`pelt`"],
        &["a.loot.ron", "`boxes`"],
        &["no loaded table", "`lantern`"],
        &["no loaded table", "`pelt`"],
        &["no loaded table", "`boxes`"],
    ]);
}
