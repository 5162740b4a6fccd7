//! Databases that release 0.1.1 wrote open whole, and go on to the same drops.
//!
//! In `release/`, that release made the first 24 [`kill`]s, a chest, a kill by nobody, a roll with a
//! player's own seed, offers and an edit. `players.jsonl` is what it then read back. `rolls.jsonl`
//! has the drops of those kills, and of the rolls that it went on to. Never write these files again.

use bevy_loot::{
    PlayerLoot, Table,
    store::{Request, StoredRoll},
};
use serde_json::{Value, json};

use crate::support::{Database, request};

on_both_databases!(a_released_database_goes_on_to_the_same_drops);

pub fn restore(database: &Database) {
    match database.file() {
        Some(file) => std::fs::write(file, include_bytes!("release/loot.db")).unwrap(),
        None => drop(database.sql(include_str!("release/postgres.sql"))),
    }
}

fn kill(vault: &Table, index: usize) -> Request {
    let parties: [&[&str]; 4] = [&["ann"], &["bob"], &["ann", "bob"], &["bob", "ann"]];
    request(format!("kill-{index}"), vault, parties[index % 4]).with_clock(5.0 * index as f64)
}

fn summary(roll: &StoredRoll) -> Value {
    let drops = roll.stacks.iter().map(|stack| {
        json!({
            "item": stack.item, "amount": stack.amount, "rarity": stack.rarity,
            "player": stack.player, "props": stack.props, "pity": stack.pity,
        })
    });
    json!({"request": roll.request, "drops": drops.collect::<Vec<_>>()})
}

fn a_released_database_goes_on_to_the_same_drops(database: &Database) {
    restore(database);
    let vault = Table::parse("vault.loot.ron", include_str!("release/vault.loot.ron")).unwrap();
    let rolls = include_str!("release/rolls.jsonl").lines();
    let rolls: Vec<Value> = rolls.map(|line| line.parse().unwrap()).collect();
    let mut store = database.open("east");

    for line in include_str!("release/players.jsonl").lines() {
        let expected = PlayerLoot::from_json(line).unwrap();
        assert_eq!(store.player(&expected.id).unwrap(), expected);
    }
    let pending: Vec<_> = store.pending("east").unwrap().iter().map(summary).collect();
    assert_eq!(pending, rolls[21..24]);
    // Three of each four kills, and the offers.
    assert_eq!(store.history(&"ann".into(), 99).unwrap().len(), 19);
    let again = store.edit_player("ticket", &"ann".into(), |state| {
        state.forced = [].into_iter().collect()
    });
    again.unwrap();

    for (index, expected) in rolls[..60].iter().enumerate() {
        let roll = store.roll(&kill(&vault, index)).unwrap();
        assert_eq!((&summary(&roll), roll.is_repeat), (expected, index < 24));
    }
    let daily = request("daily-2", &vault, &["cy"]).with_clock(300.0);
    assert_eq!(summary(&store.roll(&daily).unwrap()), rolls[60]);
}
