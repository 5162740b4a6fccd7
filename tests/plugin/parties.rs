//! Parties, arrows and pets.

use bevy::prelude::*;
use bevy_loot::prelude::*;

use crate::support::{COIN, Game, seeded};

#[test]
fn each_player_rolls_with_their_own_facts_and_pity_and_copies_are_alike() {
    let ron = r#"(facts: {"level": 1}, pity: {"p": (hard: 50)}, drops: [
        (item: "trophy", amount: "=players"),
        (item: "xp", amount: "=level", each_player: "roll"),
        (item: "gold", amount: "1-1000000", each_player: "copy"),
        (item: "key", chance: 0, pity: "p", each_player: "roll"),
    ])"#;
    let (mut game, table) = Game::with_table(ron, seeded());
    let [ann, bo] = [3, 8].map(|level| {
        game.spawn((Pity::default(), LootFacts::default().with("level", level)))
            .id()
    });
    let wolf = game.spawn(LootOwner(bo)).id();
    game.kill(&table, Slain::by(ann).with_party([bo, ann, wolf]));

    let drops: Vec<_> = game
        .drops()
        .iter()
        .map(|drop| (drop.item.as_str(), drop.recipient.unwrap(), drop.amount))
        .collect();
    let gold = drops[3].2;
    assert_eq!(
        drops,
        [
            ("trophy", ann, 2),
            ("xp", ann, 3),
            ("xp", bo, 8),
            ("gold", ann, gold),
            ("gold", bo, gold)
        ]
    );
    assert_eq!([game.misses(ann, "p"), game.misses(bo, "p")], [1, 1]);
    assert_eq!(game.take::<LootRolled>()[0].party, [bo]);
}

#[test]
fn an_arrow_from_a_pet_is_the_players_kill_even_once_it_is_gone() {
    let (mut game, table) = Game::with_table(COIN, seeded());
    let hero = game.spawn_empty().id();
    let pet = game.spawn(LootOwner(hero)).id();
    let arrow = game.spawn(LootOwner(pet)).id();
    game.kill(&table, Slain::by(arrow));
    game.despawn(arrow);
    assert_eq!(game.drops()[0].killer, Some(hero));

    game.entity_mut(hero).insert(LootOwner(pet));
    assert_eq!(
        game.farm(&table, pet, 1),
        ["coin"],
        "a cycle of owners ends"
    );
}

#[test]
fn first_kill_is_counted_by_id_and_shared_without_one() {
    let (mut game, table) = Game::with_table(
        r#"(drops: [(item: "sword", when: "first_kill", each_player: "roll")])"#,
        seeded(),
    );
    let [ann, bo] = ["ann", "bo"].map(|id| game.spawn(LootId::new(id)).id());
    let [cy, di] = [(); 2].map(|()| game.spawn_empty().id());
    for slain in [
        Slain::by(ann),
        Slain::by(ann).with_party([bo]),
        Slain::by(cy),
        Slain::by(di),
    ] {
        game.kill(&table, slain);
    }
    assert_eq!(
        game.drops()
            .iter()
            .map(|drop| drop.recipient.unwrap())
            .collect::<Vec<_>>(),
        [ann, bo, cy]
    );
}
