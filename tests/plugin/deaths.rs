//! The contract of `Slain`: each death drops exactly once.

use bevy::{ecs::reflect::ReflectCommandExt, prelude::*};
use bevy_loot::prelude::*;

use crate::support::{COIN, Game, seeded};

const LIMITED: &str = r#"(
    pity: {"key": (hard: 100)},
    stock: {"chest": (total: 5)},
    drops: [(item: "gem", stock: "chest"), (item: "key", chance: 0, pity: "key")],
)"#;

#[test]
fn three_lethal_hits_make_one_roll_for_the_first_killer() {
    let (mut game, table) = Game::with_table(LIMITED, seeded());
    let [first, second] = [(); 2].map(|()| game.spawn(Pity::default()).id());
    let monster = game
        .spawn(table.clone())
        .insert(Slain::by(first))
        .insert(Slain::by(second))
        .id();
    game.update();
    game.entity_mut(monster).insert(Slain::by(second));

    let drops = game.drops();
    assert_eq!(
        drops.iter().map(|drop| drop.killer).collect::<Vec<_>>(),
        [Some(first)]
    );
    assert_eq!(
        [game.misses(first, "key"), game.misses(second, "key")],
        [1, 0]
    );
    assert_eq!(
        game.loot(|loot| loot.stock(&table, "chest")).unwrap().left,
        4
    );
    assert_eq!(game.get::<Slain>(monster).unwrap().killer(), Some(first));
}

#[test]
fn slain_may_come_before_the_table_and_a_new_table_changes_nothing() {
    let (mut game, table) = Game::with_table(COIN, seeded());
    let monster = game.spawn(Slain::default()).id();
    assert!(game.items().is_empty());
    game.entity_mut(monster).insert(table.clone());
    assert_eq!(game.items(), ["coin"]);
    game.entity_mut(monster)
        .insert(table.clone())
        .insert((table.clone(), Slain::default()));
    game.entity_mut(monster)
        .remove::<LootTable>()
        .insert(Slain::default())
        .insert(table);
    assert!(game.items().is_empty());
}

#[test]
fn a_death_in_the_frame_of_the_despawn_drops_where_it_stood() {
    let (mut game, table) = Game::with_table(COIN, seeded());
    game.0.add_systems(
        Update,
        |monsters: Query<Entity, With<LootTable>>, mut commands: Commands| {
            for monster in &monsters {
                commands
                    .entity(monster)
                    .try_insert(Slain::default())
                    .despawn();
                commands.entity(monster).try_insert(Slain::default());
            }
        },
    );
    let ship = game
        .spawn(Transform::from_xyz(10.0, 0.0, 0.0).with_scale(Vec3::splat(2.0)))
        .id();
    let monster = game
        .spawn((table, Transform::from_xyz(1.0, 2.0, 3.0), ChildOf(ship)))
        .id();
    game.update();
    let drops = game.take::<DropEvent>();
    assert_eq!(
        drops
            .iter()
            .map(|drop| (drop.source, drop.position))
            .collect::<Vec<_>>(),
        [(monster, Vec3::new(12.0, 4.0, 6.0))]
    );
}

#[test]
fn a_cloned_corpse_does_not_drop_again() {
    let (mut game, table) = Game::with_table(COIN, seeded());
    let corpse = game
        .spawn((table, Slain::default()))
        .insert(Slain::default())
        .id();
    let clone = game.entity_mut(corpse).clone_and_spawn();
    assert!(game.entity(clone).contains::<Slain>() && game.entity(clone).contains::<LootTable>());
    assert_eq!(game.items(), ["coin"]);
}

#[test]
fn a_corpse_that_is_rebuilt_by_reflection_does_not_drop_again() {
    let (mut game, table) = Game::with_table(COIN, seeded());
    let corpse = game.spawn((table.clone(), Slain::default())).id();
    assert_eq!(game.items(), ["coin"]);
    // As a scene does it: one dynamic component at a time, in any order.
    let stored = game.get::<Slain>(corpse).unwrap().clone();
    #[cfg(not(feature = "bevy_0_20"))]
    let from_scene = || stored.to_dynamic();
    #[cfg(feature = "bevy_0_20")]
    let from_scene = || stored.to_dynamic().unwrap();
    game.commands()
        .spawn(table.clone())
        .insert_reflect(from_scene());
    game.commands()
        .spawn_empty()
        .insert_reflect(from_scene())
        .insert(table);
    game.flush();
    assert_eq!(game.query::<(&Slain, &LootTable)>().iter(&game).count(), 3);
    assert!(game.items().is_empty());
}

#[test]
fn removing_slain_revives_and_a_despawn_is_no_death() {
    let (mut game, table) = Game::with_table(COIN, seeded());
    let monster = game.spawn(table).id();
    for _ in 0..3 {
        game.entity_mut(monster)
            .insert(Slain::default())
            .remove::<Slain>();
    }
    game.despawn(monster);
    assert_eq!(game.items(), ["coin"; 3]);
}

#[test]
fn a_drop_stands_alone_and_reaches_each_observer_once() {
    #[derive(Resource, Default)]
    struct Order(Vec<&'static str>);
    let ron = r#"(id: "imp", pity: {"p": (hard: 1)}, drops: [
        (item: "horn", amount: 2, rarity: "rare", props: {"cursed": true}, chance: "1%", pity: "p"),
        (item: "ash"),
    ])"#;
    let (mut game, table) = Game::with_table(ron, seeded());
    game.init_resource::<Order>();
    game.add_observer(|drop: On<DropEvent>, mut order: ResMut<Order>| {
        order.0.push(drop.item.as_str())
    });
    game.add_observer(|_: On<LootRolled>, mut order: ResMut<Order>| order.0.push("rolled"));
    let hero = game.spawn(Pity::default()).id();
    let parent = game
        .spawn_empty()
        .observe(|_: On<DropEvent>| panic!("drops do not propagate"))
        .id();
    let despawn_at_once =
        |drop: On<DropEvent>, mut order: ResMut<Order>, mut commands: Commands| {
            order.0.push("own");
            commands.entity(drop.source).try_despawn();
        };
    let imp = game
        .spawn((table, ChildOf(parent)))
        .observe(despawn_at_once)
        .insert(Slain::by(hero))
        .id();

    let horn = game.drops().remove(0);
    assert_eq!(
        (horn.source, horn.killer, horn.recipient),
        (imp, Some(hero), Some(hero))
    );
    assert_eq!(
        (
            horn.table.to_string().as_str(),
            horn.table_id.as_str(),
            horn.roll
        ),
        ("t.loot.ron", "imp", 0)
    );
    assert_eq!(
        (horn.amount, horn.rarity, horn.props.is("cursed")),
        (2, Some("rare".into()), true)
    );
    assert_eq!(
        horn.pity.map(|hit| (hit.counter.as_str(), hit.draw)),
        Some(("p", 1))
    );
    let order = &game.resource::<Order>().0;
    assert_eq!(
        order
            .iter()
            .copied()
            .filter(|received| *received != "own")
            .collect::<Vec<_>>(),
        ["horn", "ash", "rolled"]
    );
    assert_eq!(order.len(), 5);
}

#[test]
fn a_death_that_drops_nothing_is_still_announced() {
    let (mut game, table) = Game::with_table("(drops: [])", seeded());
    let monster = game.kill(&table, Slain::default());
    assert!(game.items().is_empty());
    let rolled = game.take::<LootRolled>();
    assert_eq!(
        rolled
            .iter()
            .map(|rolled| (rolled.source, rolled.stacks, rolled.error.is_none()))
            .collect::<Vec<_>>(),
        [(monster, 0, true)]
    );
}

#[test]
fn pity_is_the_recipients_else_the_sources() {
    let ron = r#"(pity: {"key": (hard: 2)}, drops: [(item: "key", chance: 0, pity: "key")])"#;
    let (mut game, table) = Game::with_table(ron, seeded());
    let [plain, pitied] = [game.spawn_empty().id(), game.spawn(Pity::default()).id()];

    let boss = game.spawn((table, Pity::default())).id();
    game.entity_mut(boss)
        .insert(Slain::by(pitied))
        .remove::<Slain>();
    game.drain();
    assert_eq!(
        [game.misses(pitied, "key"), game.misses(boss, "key")],
        [1, 0]
    );
    game.entity_mut(boss)
        .insert(Slain::by(plain))
        .remove::<Slain>();
    game.drain();
    // Its counter was captured with the death, so it still counts once the boss is gone.
    game.entity_mut(boss).insert(Slain::by(plain));
    game.despawn(boss);
    assert_eq!(game.items(), ["key"]);
}

#[test]
fn components_are_harmless_without_the_plugin() {
    let mut world = World::new();
    let monster = world
        .spawn((LootTable::default(), Slain::default()))
        .insert(Slain::default())
        .id();
    world.open_loot(Opening::entity(monster));
    assert!(world.roll_offers(Opening::entity(monster)).is_err());
    assert!(world.despawn(monster));
}
