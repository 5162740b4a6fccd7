//! Whose counters a death moves, as players come and go.

use bevy::prelude::*;
use bevy_loot::prelude::*;

use crate::support::{COIN, Game, seeded};

const COUNTING: &str =
    r#"(pity: {"key": (hard: 10)}, drops: [(item: "key", chance: 0, pity: "key")])"#;
const ONCE: &str = r#"(drops: [(item: "crown", skip_owned: true)])"#;

#[test]
fn deaths_follow_on_when_their_nameless_killer_dies_with_them() {
    let ron = r#"(pity: {"key": (hard: 10)}, drops: [
        (item: "key", chance: 0, pity: "key"), (item: "crown", skip_owned: true), (item: "ring", skip_owned: true),
    ])"#;
    let (mut game, table) = Game::with_table(ron, seeded());
    let mut pity = Pity::default();
    pity.set_misses("key", 9);
    let hero = game
        .spawn((
            pity,
            OwnedItems::from_iter(["ring"]),
            ForcedDrops::from(ForcedDrop::new("sword")),
        ))
        .id();
    for _ in 0..3 {
        game.kill(&table, Slain::by(hero));
    }
    game.despawn(hero);
    assert_eq!(game.items(), ["sword", "key", "crown"]);
}

#[test]
fn saved_deaths_move_the_counters_of_a_nameless_player_who_comes_later() {
    let (mut game, table) = Game::with_table(COUNTING, seeded());
    let hero = game.spawn(Pity::default()).id();
    game.farm(&table, hero, 9);
    for _ in 0..3 {
        game.kill(&table, Slain::by(hero));
    }
    let save = game.save_loot();
    game.despawn(hero);
    game.load_loot(save);
    assert!(game.items().is_empty());
    let hero = game.spawn(Pity::default()).id();
    assert_eq!(game.items(), ["key"]);
    assert_eq!(game.misses(hero, "key"), 2);
}

#[test]
fn a_nameless_player_without_pity_gets_back_what_they_owned() {
    let (mut game, table) = Game::with_table(ONCE, seeded());
    let hero = game.spawn_empty().id();
    assert_eq!(game.farm(&table, hero, 2), ["crown"]);
    let save = game.save_loot();
    game.despawn(hero);

    game.load_loot(save.clone());
    let hero = game.spawn(OwnedItems::default()).id();
    assert!(game.get::<OwnedItems>(hero).unwrap().contains("crown"));
    game.despawn(hero);

    game.load_loot(save);
    let hero = game.spawn_empty().id();
    assert!(game.farm(&table, hero, 1).is_empty());
}

#[test]
fn state_follows_an_id_that_two_entities_share_for_a_while() {
    let (mut game, table) = Game::with_table(COUNTING, seeded());
    let spawn = |game: &mut Game| game.spawn((LootId::new("ann"), Pity::default())).id();
    let first = spawn(&mut game);
    game.farm(&table, first, 3);
    let second = spawn(&mut game);
    game.despawn(first);
    assert_eq!(game.misses(second, "key"), 3);

    let ghost = game.entity_mut(second).clone_and_spawn();
    game.farm(&table, second, 2);
    game.despawn(ghost);
    game.farm(&table, second, 1);
    game.despawn(second);
    let third = spawn(&mut game);
    assert_eq!(game.misses(third, "key"), 6);
}

#[test]
fn a_first_owned_item_does_not_let_commands_overtake_the_events() {
    #[derive(Resource, Default)]
    struct Seen(usize);

    let (mut game, table) = Game::with_table(ONCE, seeded());
    game.init_resource::<Seen>();
    game.add_observer(|before: On<BeforeDrops>, mut commands: Commands| {
        commands.entity(before.source).despawn()
    });
    let hero = game.spawn_empty().id();
    game.spawn((table, Slain::by(hero)))
        .observe(|_: On<DropEvent>, mut seen: ResMut<Seen>| seen.0 += 1);
    game.drain();
    assert_eq!(game.resource::<Seen>().0, 1);
}

#[test]
fn offers_leave_a_forced_drop_that_does_not_name_their_table() {
    let (mut game, table) = Game::with_table(COIN, seeded());
    let forced = [
        ForcedDrop::new("sword").instead(),
        ForcedDrop::new("coupon").only_from("t.loot.ron"),
    ];
    let hero = game.spawn(ForcedDrops::from_iter(forced)).id();
    let offers = game.roll_offers(Opening::table(&table).by(hero)).unwrap();
    assert_eq!(
        offers
            .iter()
            .map(|stack| stack.item.as_str())
            .collect::<Vec<_>>(),
        ["coupon", "coin"]
    );
    assert_eq!(game.farm(&table, hero, 2), ["sword", "coin"]);
}

#[test]
fn a_monster_that_is_asked_about_is_no_player() {
    let (mut game, table) = Game::with_table(COIN, seeded());
    let [hero, retired] = [(); 2].map(|()| game.spawn(Pity::default()).id());
    let monster = game.spawn(table.clone()).id();
    game.update();
    game.loot(|loot| loot.odds(&table, monster));
    game.entity_mut(retired).remove::<Pity>();
    game.update();
    assert_eq!(game.loot(|loot| loot.players().collect::<Vec<_>>()), [hero]);
}

#[test]
fn progress_stays_when_the_newer_of_two_entities_with_one_id_is_despawned() {
    let (mut game, table) = Game::with_table(COUNTING, seeded());
    let older = game.spawn((LootId::new("ann"), Pity::default())).id();
    game.farm(&table, older, 3);
    let newer = game.spawn((LootId::new("ann"), Pity::default())).id();
    game.farm(&table, newer, 4);
    game.despawn(newer);
    assert_eq!(game.misses(older, "key"), 7);

    // A counter that was reset by a hit must not return to its older value.
    let newer = game.spawn((LootId::new("ann"), Pity::default())).id();
    assert_eq!(game.farm(&table, newer, 3), ["key"]);
    game.despawn(newer);
    assert_eq!(game.misses(older, "key"), 0);
}

#[test]
fn two_entities_with_one_id_get_each_forced_drop_once() {
    let (mut game, table) = Game::with_table("(drops: [])", seeded());
    let forced = |item| ForcedDrops::from(ForcedDrop::new(item));
    let hero = game.spawn((LootId::new("ann"), forced("sword"))).id();
    let clone = game.entity_mut(hero).clone_and_spawn();
    assert_eq!(game.farm(&table, clone, 1), ["sword"]);
    assert!(game.farm(&table, hero, 1).is_empty());

    // The game edits the entity that does not own the state.
    game.entity_mut(clone).insert(forced("shield"));
    assert_eq!(game.farm(&table, clone, 2), ["shield"]);
}

#[test]
fn loot_follows_changes_to_which_entities_are_players() {
    let (mut game, table) = Game::with_table(COIN, seeded());
    let players = |game: &mut Game| {
        game.update();
        game.loot(|loot| loot.players().collect::<Vec<_>>())
    };
    let entity = game.spawn(LootId::new("ann")).id();
    assert_eq!(players(&mut game), [entity]);
    game.entity_mut(entity).insert(table);
    assert_eq!(players(&mut game), []);
    game.entity_mut(entity).remove::<LootTable>();
    assert_eq!(players(&mut game), [entity]);
    game.despawn(entity);
    assert_eq!(players(&mut game), []);
}
