//! Kills whose killer is gone, has no components, or does not exist.

use std::time::Duration;

use bevy::{prelude::*, time::TimeUpdateStrategy};
use bevy_loot::prelude::*;

use crate::support::{COIN, Game, seeded};

const THIRD_KILL: &str =
    r#"(pity: {"gem": (hard: 3)}, drops: [(item: "gem", chance: 0, pity: "gem")])"#;
const QUEST: &str = r#"(
    pity: {"gem": (hard: 10)},
    variables: {"pelts": (max: 20)},
    decks: {"box": (refill: false)},
    drops: [
        (item: "pelt", when: "pelts < 5", update: {"pelts": "pelts + 1"}),
        (item: "key", skip_owned: true),
        (item: "gem", chance: 0, pity: "gem"),
        (deck: "box", pick: [(item: "toy", weight: 3)]),
    ],
)"#;

#[derive(Component)]
struct KilledBy(Entity);

fn game_with_adapter(ron: &str) -> (Game, LootTable) {
    let (mut game, table) = Game::with_table(ron, seeded());
    game.0
        .add_loot_death(|killer: &KilledBy| Some(Slain::by(killer.0)));
    (game, table)
}

/// The pelts, keys, gems and toys of kills by `slain`, whose corpses stay.
fn quest(game: &mut Game, table: &LootTable, slain: Slain, kills: usize) -> [usize; 4] {
    for _ in 0..kills {
        game.spawn((table.clone(), slain.clone()));
    }
    let items = game.items();
    ["pelt", "key", "gem", "toy"].map(|wanted| items.iter().filter(|item| **item == wanted).count())
}

#[test]
fn an_arrow_that_is_despawned_on_the_hit_kills_for_its_archer() {
    let (mut game, table) = game_with_adapter(THIRD_KILL);
    let hero = game.spawn(Pity::default()).id();
    for kill in 0..3 {
        let pet = game.spawn(LootOwner(hero)).id();
        let arrow = game.spawn(LootOwner(pet)).id();
        game.despawn(arrow);
        game.despawn(pet);
        match kill {
            0 => game.spawn((table.clone(), Slain::by(arrow))),
            // A hit is often applied in the frame after the collision.
            1 => {
                game.update();
                game.spawn((table.clone(), KilledBy(arrow)))
            }
            _ => game.spawn((table.clone(), KilledBy(arrow))),
        };
        game.update();
    }
    let drops = game.drops();
    assert_eq!(drops.len(), 1);
    assert_eq!([drops[0].killer, drops[0].recipient], [Some(hero); 2]);
}

#[test]
fn a_killer_who_is_despawned_before_the_death_is_seen_keeps_their_facts_and_pity() {
    let ron = r#"(facts: {"level": 1}, pity: {"gem": (hard: 3)}, drops: [
        (item: "gem", chance: 0, pity: "gem"), (item: "crown", when: "level == 9"),
    ])"#;
    let (mut game, table) = game_with_adapter(ron);
    let mut pity = Pity::default();
    pity.set_misses("gem", 2);
    let facts = LootFacts::default().with("level", 9);
    let hero = game.spawn((pity, facts)).id();
    game.despawn(hero);
    game.update();
    game.spawn((table, KilledBy(hero)));
    assert_eq!(game.items(), ["gem", "crown"]);
}

#[test]
fn a_player_who_is_despawned_in_the_frame_of_the_kill_keeps_the_drop_and_the_pity() {
    for is_adapted in [false, true] {
        let (mut game, table) = game_with_adapter(THIRD_KILL);
        let hero = game.spawn(LootId::new("ann")).id();
        for _ in 0..4 {
            if is_adapted {
                game.spawn((table.clone(), KilledBy(hero)));
            } else {
                game.spawn((table.clone(), Slain::by(hero)));
            }
        }
        game.despawn(hero);
        let ids: Vec<_> = game
            .drops()
            .into_iter()
            .map(|drop| drop.recipient_id)
            .collect();
        assert_eq!(ids, [Some("ann".into())]);

        let hero = game.spawn((LootId::new("ann"), Pity::default())).id();
        assert_eq!(game.misses(hero, "gem"), 1);
    }
}

#[test]
fn no_pity_turns_pity_off_and_keeps_the_counters() {
    let (mut game, table) = Game::with_table(THIRD_KILL, seeded());
    let hero = game.spawn_empty().id();
    game.farm(&table, hero, 2);
    game.entity_mut(hero).insert(NoPity);
    assert_eq!(game.farm(&table, hero, 9), [""; 0]);
    assert_eq!(
        game.loot(|loot| loot.odds(&table, hero))
            .unwrap()
            .chance("gem"),
        0.0
    );

    game.entity_mut(hero).remove::<NoPity>();
    for slain in [Slain::by(hero), Slain::default()] {
        for _ in 0..9 {
            game.spawn((table.clone(), NoPity, slain.clone()));
        }
    }
    assert_eq!(game.farm(&table, hero, 1), ["gem"]);
}

#[test]
fn a_player_with_the_games_own_disabling_component_keeps_their_state() {
    #[derive(Component)]
    struct Offline;
    let mut app = App::new();
    app.world_mut().register_disabling_component::<Offline>();
    let mut game = Game::of(app, Game::shipped_assets(), seeded());
    game.resource_mut::<LootLibrary>()
        .replace_text("t.loot.ron", THIRD_KILL);
    let hero = game
        .spawn((LootId::new("ann"), Pity::default(), Offline))
        .id();
    game.open_loot(Opening::table("t.loot.ron").by(hero));
    game.drain();
    game.despawn(hero);
    let hero = game.spawn((LootId::new("ann"), Pity::default())).id();
    assert_eq!(game.misses(hero, "gem"), 1);
}

#[test]
fn a_killer_gets_pity_at_first_need() {
    let (mut game, table) = Game::with_table(THIRD_KILL, seeded());
    let hero = game.spawn(LootId::new("ann")).id();
    game.update();
    let meter = game.loot(|loot| loot.meter(&table, hero, "gem"));
    assert_eq!(meter.unwrap().draws_left(), Some(3));
    let odds = game.loot(|loot| loot.odds(&table, hero)).unwrap();
    assert!((odds.items[0].chance - 1.0 / 3.0).abs() < 1e-12);

    assert_eq!(game.farm(&table, hero, 7), ["gem"; 2]);
    assert_eq!(game.misses(hero, "gem"), 1);
}

#[test]
fn kills_without_a_killer_share_one_state() {
    let (mut game, table) = Game::with_table(QUEST, seeded());
    let nobody = Slain::default;
    assert_eq!(quest(&mut game, &table, nobody(), 95), [5, 1, 9, 3]);
    assert_eq!(
        game.loot(|loot| loot.variable(&table, None, "pelts")),
        Some(5)
    );
    let next = game.loot(|loot| loot.look_ahead(&table, None, 5)).unwrap();
    let stacks: Vec<_> = next.iter().map(|rolled| rolled.stacks.len()).collect();
    assert_eq!(stacks, [0, 0, 0, 0, 1]);

    let save = LootSave::from_json(game.save_loot().to_json()).unwrap();
    let (mut game, table) = Game::with_table(QUEST, seeded());
    game.load_loot(save);
    assert_eq!(quest(&mut game, &table, nobody(), 5), [0, 0, 1, 0]);

    game.set_loot_variable(None, "pelts", 3);
    game.refill_loot_deck(None, "box");
    assert_eq!(quest(&mut game, &table, nobody(), 9), [2, 0, 0, 3]);

    let hero = game.spawn_empty().id();
    assert_eq!(quest(&mut game, &table, Slain::by(hero), 9), [5, 1, 0, 3]);
    game.restart_loot(2);
    assert_eq!(quest(&mut game, &table, nobody(), 9), [5, 1, 0, 3]);
}

#[test]
fn a_killer_who_is_long_gone_counts_as_nobody() {
    let (mut game, table) = Game::with_table(QUEST, seeded());
    let mut total = [0; 4];
    for _ in 0..10 {
        let trap = game.spawn_empty().id();
        game.despawn(trap);
        let counts = quest(&mut game, &table, Slain::by(trap), 1);
        total = std::array::from_fn(|index| total[index] + counts[index]);
    }
    assert_eq!(total, [5, 1, 1, 3]);
}

#[test]
fn a_source_uses_the_state_that_it_has_and_shares_the_rest() {
    let (mut game, table) = Game::with_table(QUEST, seeded());
    assert_eq!(quest(&mut game, &table, Slain::default(), 9), [5, 1, 0, 3]);
    let open_twice = |game: &mut Game, chest| {
        game.open_loot(Opening::entity(chest));
        game.open_loot(Opening::entity(chest));
        game.items()
    };

    let own = (Pity::default(), OwnedItems::default());
    let chest = game.spawn((table.clone(), own)).id();
    assert_eq!(open_twice(&mut game, chest), ["key"]);
    assert_eq!(game.misses(chest, "gem"), 2);

    let chest = game.spawn((table.clone(), LootMemory::default())).id();
    let items = open_twice(&mut game, chest);
    assert_eq!(items, ["pelt", "gem", "toy", "pelt", "toy"]);
    let memory = game.get::<LootMemory>(chest).unwrap();
    assert_eq!(memory.variable("pelts"), Some(2));
    assert_eq!(quest(&mut game, &table, Slain::default(), 1), [0; 4]);
}

#[test]
fn several_players_without_ids_are_saved_with_their_pending_deaths() {
    let ron = THIRD_KILL.replace("hard: 3", "hard: 5");
    let (mut game, table) = Game::with_table(&ron, seeded());
    // A trap gets its counters from the plugin, so it comes after the players.
    let trap = game.spawn_empty().id();
    game.farm(&table, trap, 3);
    let [ann, bo] = [(); 2].map(|()| game.spawn(Pity::default()).id());
    game.farm(&table, ann, 2);
    game.farm(&table, bo, 4);
    game.kill(&table, Slain::by(bo));
    game.kill(&table, Slain::by(bo));
    let json = game.save_loot().to_json();

    for spawned_before in 0..=2 {
        let (mut game, _) = Game::with_table(&ron, seeded());
        let spawn = |game: &mut Game| game.spawn(Pity::default()).id();
        let mut players: Vec<_> = (0..spawned_before).map(|_| spawn(&mut game)).collect();
        game.load_loot(LootSave::from_json(&json).unwrap());
        if spawned_before < 2 {
            game.update();
            let again = LootSave::from_json(game.save_loot().to_json()).unwrap();
            game.load_loot(again);
        }
        players.extend((spawned_before..2).map(|_| spawn(&mut game)));

        let drops = game.drops();
        assert_eq!(drops.len(), 1);
        assert_eq!([drops[0].killer, drops[0].recipient], [Some(players[1]); 2]);
        assert_eq!([&drops[0].killer_id, &drops[0].recipient_id], [&None; 2]);
        assert_eq!(game.misses(players[0], "gem"), 2);
        assert_eq!(game.misses(players[1], "gem"), 1);
    }
}

#[test]
fn an_arrow_is_remembered_through_a_frame_with_many_fixed_steps() {
    let (mut game, table) = Game::with_table(COIN, LootPlugin::new(FixedUpdate));
    let frame = Duration::from_millis(100);
    game.insert_resource(TimeUpdateStrategy::ManualDuration(frame));
    let hero = game.spawn(Pity::default()).id();
    let arrow = game.spawn(LootOwner(hero)).id();
    game.despawn(arrow);
    game.update();
    game.kill(&table, Slain::by(arrow));
    assert_eq!(game.drops()[0].recipient, Some(hero));
}

#[test]
fn the_saved_state_of_a_hero_without_an_id_waits_for_the_hero() {
    let (mut game, table) = Game::with_table(QUEST, seeded());
    let hero = game.spawn_empty().id();
    assert_eq!(quest(&mut game, &table, Slain::by(hero), 9), [5, 1, 0, 3]);
    let save = game.save_loot();

    for starts_again in [false, true] {
        let (mut game, table) = Game::with_table(QUEST, seeded());
        game.load_loot(save.clone());
        let (ogre, hero) = (game.spawn(table.clone()).id(), game.spawn_empty().id());
        assert_eq!(quest(&mut game, &table, Slain::by(ogre), 1), [1, 1, 0, 1]);
        if starts_again {
            game.set_loot_variable(hero, "pelts", 0);
        }
        let pelts = usize::from(starts_again);
        assert_eq!(
            quest(&mut game, &table, Slain::by(hero), 1),
            [pelts, 0, 1, 0]
        );
    }
}
