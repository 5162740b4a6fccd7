//! The `Loot` system parameter.

use bevy::prelude::*;
use bevy_loot::{odds::OddsOptions, prelude::*};

use crate::support::{ELITE_CAMP, Game, seeded};

#[derive(Component)]
struct Luck(f32);

#[test]
fn a_bestiary_shows_this_players_odds_beside_any_query() {
    #[derive(Resource, Default)]
    struct Shown(Vec<f64>);
    let ron = r#"(drops: [(item: "ring", chance: "10%", luck: "linear"), (item: "sword", when: "first_kill"), (item: "egg", hidden: true)])"#;
    let (mut game, table) = Game::with_table(ron, seeded());
    let bestiary = |loot: Loot,
                    hero: Single<(Entity, &mut Pity, &mut Luck, Option<&mut LootFacts>)>,
                    mut shown: ResMut<Shown>| {
        let odds = loot.odds("t.loot.ron", hero.0).unwrap();
        shown.0 = ["ring", "sword", "egg"]
            .map(|item| odds.chance(item))
            .into();
    };
    game.0
        .init_resource::<Shown>()
        .add_loot_fact("luck", |luck: &Luck| luck.0)
        .add_systems(Update, bestiary);
    let hero = game.spawn((Pity::default(), Luck(1.0))).id();
    game.update();
    assert_eq!(game.resource::<Shown>().0, [0.2, 1.0, 0.0]);

    game.farm(&table, hero, 1);
    game.get_mut::<Luck>(hero).unwrap().0 = 3.0;
    game.update();
    assert_eq!(game.resource::<Shown>().0, [0.4, 0.0, 0.0]);
    let all = game
        .loot(|loot| loot.odds_with(&table, &loot.encounter(hero), OddsOptions::default()))
        .unwrap();
    assert_eq!(
        (all.chance("egg"), all.conditions("sword")),
        (1.0, Some("first kill"))
    );
}

#[test]
fn the_meter_follows_the_counter_and_goes_with_it() {
    let mut game = Game::shipped(seeded());
    let (camp, hero) = (game.ready(ELITE_CAMP), game.spawn(Pity::default()).id());
    game.get_mut::<Pity>(hero)
        .unwrap()
        .set_misses("elite-camp.legendary", 40);
    game.update();
    let meter = game.loot(|loot| loot.pity(&camp, hero)).remove(0);
    assert_eq!((meter.misses, meter.remaining.worst), (40, Some(16)));
    assert!((meter.next_chance() - 0.15).abs() < 1e-12);

    game.entity_mut(hero).insert(NoPity);
    game.update();
    let odds = game.loot(|loot| loot.odds(&camp, hero)).unwrap();
    assert!(odds.pity.is_empty());
    assert!((odds.chance("heroShard") - (1.0 - 0.995f64.powi(3))).abs() < 1e-12);
}

#[test]
fn a_look_ahead_comes_true_and_changes_nothing() {
    let mut game = Game::shipped(seeded());
    let (camp, hero) = (
        game.ready(ELITE_CAMP),
        game.spawn((Pity::default(), LootId::new("hero"))).id(),
    );
    game.farm(&camp, hero, 5);
    let before = game.save_loot();
    let foreseen = game.loot(|loot| loot.look_ahead(&camp, hero, 30)).unwrap();
    assert_eq!(game.save_loot(), before);

    for _ in 0..30 {
        game.kill(&camp, Slain::by(hero));
    }
    let foreseen: Vec<_> = foreseen
        .iter()
        .flat_map(|kill| &kill.stacks)
        .map(|stack| (stack.item, stack.amount))
        .collect();
    assert_eq!(
        game.drops()
            .iter()
            .map(|drop| (drop.item, drop.amount))
            .collect::<Vec<_>>(),
        foreseen
    );
}

#[test]
fn receipts_come_on_request() {
    let (mut game, table) = Game::with_table(
        "(drops: [\n(item: \"coin\", when: \"players == 1\"),\n])",
        seeded(),
    );
    let receipts = [false, true].map(|receipts| {
        game.resource_mut::<LootSettings>().receipts = receipts;
        game.kill(&table, Slain::default());
        game.drain();
        game.take::<LootRolled>()[0]
            .receipt
            .as_ref()
            .map(ToString::to_string)
    });
    assert_eq!(
        receipts,
        [
            None,
            Some(
                "item coin (t.loot.ron:2)\n  when players == 1: true\n  dropped coin x1\n"
                    .to_owned()
            )
        ]
    );
}

#[test]
fn a_default_handle_has_failed_so_that_no_loading_screen_waits_for_it() {
    let mut game = Game::shipped(seeded());
    assert!(matches!(
        game.loot(|loot| loot.status(&LootTable::default())),
        TableStatus::Failed(_)
    ));
}
