//! Disabled entities, and entities that are despawned with their parent.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use bevy_loot::prelude::*;

use crate::support::{COIN, Game, seeded};

#[derive(Component)]
struct HitPoints(i32);

fn game_with_hit_points() -> (Game, LootTable) {
    let (mut game, table) = Game::with_table(COIN, seeded());
    game.0
        .add_loot_death(|points: &HitPoints| (points.0 <= 0).then(Slain::default));
    (game, table)
}

#[test]
fn a_pooled_monster_drops_once_in_each_life() {
    fn set_points(monster: &mut EntityWorldMut, points: i32) {
        monster.get_mut::<HitPoints>().unwrap().0 = points;
    }
    let ways_to_die: [fn(&mut EntityWorldMut); 3] = [
        |monster| {
            set_points(monster, 0);
            monster.insert(Disabled);
        },
        |monster| {
            monster.insert(Disabled);
            set_points(monster, 0);
        },
        |monster| {
            set_points(monster, 0);
            monster.insert(Disabled);
            set_points(monster, 10);
        },
    ];
    for die in ways_to_die {
        let (mut game, table) = game_with_hit_points();
        let monster = game.spawn((table, HitPoints(0), Disabled)).id();
        for _ in 0..3 {
            assert!(game.items().is_empty());
            set_points(&mut game.entity_mut(monster), 10);
            game.update();
            game.entity_mut(monster).remove::<Disabled>();
            assert!(game.items().is_empty());
            die(&mut game.entity_mut(monster));
            assert_eq!(game.items(), ["coin"]);
        }
    }
}

#[test]
fn a_disabled_player_without_an_id_is_saved_loaded_and_restarted() {
    let ron = r#"(pity: {"key": (hard: 10)}, drops: [(item: "key", chance: 0, pity: "key")])"#;
    let (mut game, table) = Game::with_table(ron, seeded());
    let hero = game.spawn(Pity::default()).id();
    game.farm(&table, hero, 6);
    game.entity_mut(hero).insert(Disabled);
    let save = game.save_loot();
    game.restart_loot(2);
    assert_eq!(game.misses(hero, "key"), 0);
    game.load_loot(save);
    assert_eq!(game.misses(hero, "key"), 6);
    assert_eq!(game.loot(|loot| loot.players().count()), 0);

    // A disabled spare does not hide the real player.
    game.entity_mut(hero).remove::<Disabled>();
    game.spawn((Pity::default(), Disabled));
    assert_eq!(game.save_loot().actors.len(), 1);
}

#[test]
fn a_child_that_dies_as_its_ancestor_is_despawned_drops_at_its_world_position() {
    let (mut game, table) = game_with_hit_points();
    let scaled = Transform::from_xyz(100.0, 0.0, 0.0).with_scale(Vec3::splat(2.0));
    let ship = game.spawn(scaled).id();
    let deck = (Transform::from_xyz(0.0, 10.0, 0.0), ChildOf(ship));
    let deck = game.spawn(deck).id();
    let sailor = (Transform::from_xyz(1.0, 0.0, 0.0), ChildOf(deck));
    let sailor = game.spawn((sailor, table, HitPoints(5))).id();
    game.update();
    game.get_mut::<HitPoints>(sailor).unwrap().0 = 0;
    game.despawn(ship);
    assert_eq!(game.drops()[0].position, Vec3::new(102.0, 20.0, 0.0));
}

#[test]
fn a_monster_that_dies_as_it_gets_the_games_own_disabling_component_drops_once() {
    #[derive(Component)]
    struct Pooled;
    #[derive(Component)]
    struct Life(i32);
    let mut game = Game::shipped(seeded());
    game.0
        .add_loot_death(|life: &Life| (life.0 <= 0).then(Slain::default));
    game.register_disabling_component::<Pooled>();
    let coin = DropTable::from_text("t.loot.ron", COIN);
    let table = LootTable(game.resource_mut::<Assets<DropTable>>().add(coin));
    game.update();
    game.spawn((table.clone(), Life(0), Pooled));
    let monster = game.spawn((table, Life(5))).id();
    for _ in 0..2 {
        game.entity_mut(monster)
            .insert(Life(0))
            .insert(Pooled)
            .insert(Life(5));
        assert_eq!(game.items(), ["coin"]);
        game.entity_mut(monster).remove::<Pooled>();
        assert_eq!(game.items(), [""; 0]);
    }
}
