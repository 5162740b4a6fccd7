//! A reload that is slow to compile runs on its own thread.

use std::sync::{Arc, Mutex};

use bevy_loot::prelude::*;

use crate::support::*;

/// A table that is too large to compile in a frame.
fn large(item: &str) -> String {
    let entries = format!(r#"(item: "{item}"),"#).repeat(500);
    format!("(drops: [(pick: [{entries}])])")
}

fn replace(game: &mut Game, path: &str, text: &str) {
    game.resource_mut::<LootLibrary>().replace_text(path, text);
}

fn is_settled(game: &Game) -> bool {
    game.resource::<LootLibrary>().is_settled()
}

/// A game with a large table of `old`. Compiling waits while the returned lock is held.
fn game_with_a_gate() -> (Game, LootTable, Arc<Mutex<()>>) {
    let gate = Arc::new(Mutex::new(()));
    let shared = gate.clone();
    let plugin = seeded().with_item_check(move |_| {
        drop(shared.lock().unwrap());
        Ok(())
    });
    let (mut game, table) = Game::with_table(&large("old"), plugin);
    game.take::<TableLoaded>();
    (game, table, gate)
}

#[test]
fn frames_and_rolls_go_on_until_the_new_table_is_ready() {
    let (mut game, table, gate) = game_with_a_gate();
    let hero = game.spawn_empty().id();
    let closed = gate.lock().unwrap();
    replace(&mut game, "t.loot.ron", &large("new"));
    for _ in 0..3 {
        assert_eq!(game.farm(&table, hero, 1), ["old"]);
        assert!(!is_settled(&game));
    }
    assert!(game.take::<TableLoaded>().is_empty());

    drop(closed);
    game.until("the link", |game| is_settled(game));
    assert_eq!(game.farm(&table, hero, 1), ["new"]);
    assert_eq!(game.take::<TableLoaded>().len(), 1);
}

#[test]
fn a_second_save_during_the_link_replaces_the_first() {
    let (mut game, table, gate) = game_with_a_gate();
    let hero = game.spawn_empty().id();
    let closed = gate.lock().unwrap();
    replace(&mut game, "t.loot.ron", &large("first"));
    game.update();
    replace(&mut game, "t.loot.ron", &large("second"));
    game.update();

    drop(closed);
    game.until("the link", |game| is_settled(game));
    assert_eq!(game.farm(&table, hero, 1), ["second"]);
    assert_eq!(game.take::<TableLoaded>().len(), 1);
}

#[test]
fn errors_of_a_slow_link_are_reported_and_the_old_table_stays() {
    let (mut game, table, _) = game_with_a_gate();
    let hero = game.spawn_empty().id();
    let broken = large("new").replacen("(item", r#"(when: "levle > 1", item"#, 1);
    replace(&mut game, "t.loot.ron", &broken);
    game.until("the link", |game| is_settled(game));
    let errors = game.take::<TableDiagnostic>();
    assert!(errors[0].0.to_string().contains("levle"), "{errors:?}");
    assert_eq!(game.farm(&table, hero, 1), ["old"]);
}

#[test]
fn a_new_table_can_be_rolled_at_once_during_a_link() {
    let (mut game, _, gate) = game_with_a_gate();
    let hero = game.spawn_empty().id();
    let closed = gate.lock().unwrap();
    replace(&mut game, "t.loot.ron", &large("new"));
    game.update();
    drop(closed);

    replace(&mut game, "coin.loot.ron", COIN);
    let offers = game.roll_offers(Opening::table("coin.loot.ron").by(hero));
    assert!(offers.is_ok());
    assert!(is_settled(&game));
}
