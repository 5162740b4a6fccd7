//! Rolling at once, and taking an offer.

use std::collections::BTreeSet;

use bevy::{ecs::system::RunSystemOnce, prelude::*};
use bevy_loot::prelude::*;
use bevy_loot::{format::Document, plugin::NotRolled, rng::Keyed, state::Occasion};
use bevy_rand::prelude::{GlobalRng, WyRand};

use crate::{
    field::{Field, with_roller},
    support::{COIN, Files, Game, seeded},
};

const CARDS: &str = r#"(drops: [(rolls: 3, unique: true, skip_owned: 2, pick: [
    (item: "a"), (item: "b"), (item: "c"), (item: "d"), (item: "e"), (item: "f"),
    (item: "evolved", when: "owned('a') >= 2", skip_owned: true),
])])"#;

fn table() -> Opening {
    Opening::table("t.loot.ron")
}

fn pick(game: &mut Game, opening: Opening) -> Result<Vec<String>, NotRolled> {
    with_roller(game, move |roller| roller.pick(opening.clone()))
}

#[test]
fn it_rolls_what_an_opening_would_and_sends_nothing() {
    let ron = r#"(facts: {"level": 1, "night": false}, pity: {"gem": (hard: 4)}, drops: [
        (item: "gold", amount: "1-9", scale: "level"), (item: "gem", chance: "5%", pity: "gem"),
        (item: "moth", when: "night", chance: "50%"), (item: "bag", each_player: "roll", chance: "50%"),
    ])"#;
    let start = || {
        let (mut game, table) = Game::with_table(ron, seeded());
        game.resource_mut::<WorldFacts>().set("night", true);
        let [ann, bo] = ["ann", "bo"].map(|id| game.spawn(LootId::new(id)).id());
        let pet = game.spawn(LootOwner(ann)).id();
        let chest = game
            .spawn((
                table,
                LootId::new("chest"),
                LootFacts::default().with("level", 3),
            ))
            .id();
        (game, ann, Opening::entity(chest).by(pet).with_party([bo]))
    };
    let (mut queued, ann, opening) = start();
    (0..30).for_each(|_| queued.open_loot(opening.clone()));
    let expected: Vec<_> = queued
        .drops()
        .iter()
        .map(|drop| (drop.roll, drop.item, drop.amount))
        .collect();
    let misses = queued.misses(ann, "gem");

    let (mut game, ann, opening) = start();
    game.resource_mut::<Time<Virtual>>().pause();
    let offers = with_roller(&mut game, move |roller| {
        (0..30)
            .flat_map(|_| roller.offers(opening.clone()).unwrap())
            .collect::<Vec<_>>()
    });
    let seen: Vec<_> = offers
        .iter()
        .map(|offer| (offer.roll, offer.item, offer.amount))
        .collect();
    assert_eq!(seen, expected);
    assert_eq!(game.misses(ann, "gem"), misses);
    assert_eq!(game.drops(), []);
}

#[test]
fn a_reroll_shows_other_cards_and_a_banished_one_never_comes() {
    let (mut game, _table) = Game::with_table(CARDS, seeded());
    for _ in 0..50 {
        let (first, second) = with_roller(&mut game, |roller| {
            let cards = table().excluding(["f", "unknown"]);
            let first = roller.offers(cards.clone()).unwrap();
            let second = roller.offers(cards.excluding(&first).reroll()).unwrap();
            (first, second)
        });
        assert_eq!((first.len(), second.len()), (3, 2));
        let all: BTreeSet<_> = first
            .iter()
            .chain(&second)
            .map(|offer| offer.item.as_str())
            .collect();
        assert_eq!(all, ["a", "b", "c", "d", "e"].into());
    }
}

#[test]
fn taken_offers_count_at_once_until_the_list_is_used_up() {
    let mut field = Field::new(CARDS, default());
    let hero = field.spawn(Transform::from_xyz(4.0, 0.0, 0.0)).id();
    let counts = with_roller(&mut field, move |roller| {
        while let Some(offer) = roller.offers(table().by(hero)).unwrap().pop() {
            roller.take(offer, hero);
        }
        ["a", "f", "evolved"].map(|item| roller.owned(hero, item))
    });
    assert_eq!(counts, [2, 2, 1]);
    assert_eq!(field.owned(hero, "f"), 2);
    let drops = field.drops();
    assert_eq!(
        (drops.len(), field.taken(), field.amounts()),
        (13, vec![(hero, 1); 13], vec![])
    );
    let drop = &drops[0];
    assert_eq!(
        (drop.recipient, drop.occasion, drop.position.x),
        (Some(hero), Occasion::Offer, 4.0)
    );

    let save = field.save_loot().to_json();
    let (mut game, _table) = Game::with_table(CARDS, seeded());
    game.load_loot(LootSave::from_json(save).unwrap());
    let hero = game.spawn_empty().id();
    assert_eq!(pick(&mut game, table().by(hero)), Ok(vec![]));
}

#[test]
fn an_excluded_item_stays_out_of_an_opening_that_waits_in_a_save() {
    let (mut game, _table) = Game::with_table(CARDS, seeded());
    game.open_loot(table().excluding(["a", "b", "c", "d", "e"]));
    let save = game.save_loot().to_json();
    game.load_loot(LootSave::from_json(save).unwrap());
    assert_eq!(game.items(), ["f"]);
}

#[derive(Component)]
struct Level(u32);

#[derive(Resource)]
struct Wave(u32);

#[test]
fn it_works_beside_mutable_access_to_the_types_that_give_facts() {
    let ron =
        r#"(facts: {"level": 0, "wave": 0}, drops: [(item: "bat", amount: "=level * 10 + wave")])"#;
    let (mut game, _table) = Game::with_table(ron, seeded());
    game.0.insert_resource(Wave(1));
    game.0
        .add_loot_fact("level", |level: &Level| level.0)
        .add_world_fact("wave", |wave: &Wave| wave.0);
    let hero = game.spawn((Level(2), Pity::default())).id();
    let error = pick(&mut game, table().by(hero)).unwrap_err().to_string();
    assert!(
        error.contains("`level`") && error.contains("with_opener_fact"),
        "{error}"
    );

    game.update();
    let system =
        move |mut roller: LootRoller, mut level: Single<&mut Level>, mut wave: ResMut<Wave>| {
            let before = roller.offers(table().by(hero)).unwrap()[0].amount;
            (level.0, wave.0) = (3, 4);
            let newer = table()
                .by(hero)
                .with_opener_fact("level", level.0)
                .with_fact("wave", wave.0);
            [before, roller.offers(newer).unwrap()[0].amount]
        };
    assert_eq!(game.run_system_once(system).unwrap(), [21, 34]);
}

#[test]
fn it_says_why_it_cannot_roll() {
    let files = Files::new(&[("t.loot.ron", COIN), ("bad.loot.ron", "(drops: [")]);
    let mut game = Game::with_files(&files, seeded());
    assert_eq!(pick(&mut game, table()), Err(NotRolled::Loading));
    game.until("the table", |game| {
        pick(game, table()) == Ok(vec!["coin".into()])
    });
    let bad = game.load("bad.loot.ron");
    game.settled(&bad);
    let gone = game.spawn_empty().id();
    game.despawn(gone);
    for (opening, words) in [
        (Opening::table(&bad), "bad.loot.ron:1:"),
        (Opening::bag("sack"), "what `sack` opens"),
        (Opening::entity(gone), "has no `LootTable`"),
        (table().by(gone), "despawned"),
    ] {
        let error = pick(&mut game, opening).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
    #[derive(serde::Deserialize, Debug)]
    enum Enemy {
        Bat,
    }
    let error = with_roller(&mut game, |roller| roller.pick::<Enemy>(table())).unwrap_err();
    assert!(
        error.to_string().contains("no variant is spelt `coin`"),
        "{error}"
    );
}

#[test]
fn a_game_with_its_own_generator_lends_it() {
    let (mut game, _table) =
        Game::with_table(CARDS, seeded().with_rng::<WyRand, With<GlobalRng>>());
    assert!(
        pick(&mut game, table())
            .unwrap_err()
            .to_string()
            .contains("pick_with")
    );
    let mut cards = |seed: u64| {
        with_roller(&mut game, move |roller| {
            roller
                .pick_with::<String>(table(), &mut Keyed::new(seed, "", 0))
                .unwrap()
        })
    };
    assert_eq!(cards(1), cards(1));
    assert!((2..9).any(|seed| cards(seed) != cards(1)));
}

#[test]
fn tables_from_code_need_no_path_and_have_the_same_ids_in_any_order() {
    let ids = |items: [&'static str; 2]| {
        let (mut game, _table) = Game::with_table(COIN, seeded());
        let handles = items.map(|item| {
            let json = format!(r#"{{"drops": [{{"item": "{item}"}}]}}"#);
            let document: Document = serde_json::from_str(&json).unwrap();
            game.resource_mut::<Assets<DropTable>>().add(document)
        });
        handles
            .iter()
            .for_each(|table| game.open_loot(Opening::table(table)));
        let drops = game.drops();
        assert_eq!(
            drops
                .iter()
                .map(|drop| drop.item.as_str())
                .collect::<Vec<_>>(),
            items
        );
        [drops[0].table_id, drops[1].table_id]
    };
    let [bat, rat] = ids(["bat", "rat"]);
    assert_ne!(bat, rat);
    assert_eq!(ids(["rat", "bat"]), [rat, bat]);
}

#[test]
fn a_take_in_the_frame_of_a_login_or_a_logout_counts_for_the_id() {
    let (mut game, _table) = Game::with_table(CARDS, seeded());
    let card = |item| Offer::new("t.loot.ron", bevy_loot::Stack::new(item, 1));
    let ann = game.spawn(LootId::new("ann")).id();
    with_roller(&mut game, move |roller| roller.take(card("a"), ann));
    game.despawn(ann);
    with_roller(&mut game, move |roller| roller.take(card("b"), ann));
    game.update();
    let log_in = move |mut commands: Commands, mut roller: LootRoller| {
        let ann = commands.spawn(LootId::new("ann")).id();
        roller.take(card("a"), ann);
        ann
    };
    let ann = game.run_system_once(log_in).unwrap();
    let ids: Vec<_> = game
        .drops()
        .into_iter()
        .map(|drop| drop.recipient_id)
        .collect();
    assert_eq!(ids, vec![Some("ann".into()); 3]);
    let owned = game.get::<OwnedItems>(ann).unwrap();
    assert_eq!([owned.count("a"), owned.count("b")], [2, 1]);
}

#[test]
fn a_prop_that_is_outside_its_field_loses_no_pick() {
    #[derive(Debug, PartialEq, serde::Deserialize)]
    struct Ghoul {
        level: u8,
    }
    let ron = r#"(facts: {"n": 300}, drops: [(item: "ghoul", props: {"level": (formula: "n")})])"#;
    let (mut game, _table) = Game::with_table(ron, seeded());
    let wave = with_roller(&mut game, |roller| roller.pick(table()));
    assert_eq!(wave, Ok(vec![Ghoul { level: 255 }]));
}
