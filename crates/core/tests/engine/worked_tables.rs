//! The tables under `assets/loot/`, against independent arithmetic.

use std::collections::{BTreeMap, BTreeSet};

use bevy_loot_core::{
    Actor, Encounter, Generator, Library, LootState, Roller, Table, odds::OddsOptions,
};
use serde_json::Value;

use crate::support::{assert_near, assert_odds, kills, read_asset, sample, shipped};

const FILES: [&str; 7] = [
    "balatro_shop.loot.ron",
    "banner.loot.ron",
    "boss.loot.ron",
    "elite_camp.loot.json",
    "festival.loot.ron",
    "gear.loot.ron",
    "mmo_monster.loot.ron",
];

fn folder(overlay: Option<&str>) -> Library {
    let mut library = Library::default();
    FILES
        .iter()
        .for_each(|file| library.expect(format!("loot/{file}").as_str()));
    overlay
        .into_iter()
        .for_each(|overlay| library.add_overlay(overlay));
    library.fetch(read_asset);
    library.link();
    library
}

#[test]
fn the_folder_is_clean_and_meets_its_goals() {
    let library = folder(Some("loot/mods/harvest.loot.ron"));
    let complaints = library.diagnostics().into_iter().chain(library.lint());
    // The elite camp's own figures are not ours to change.
    assert_eq!(
        complaints
            .filter(|found| !found.file.as_str().contains("elite_camp"))
            .collect::<Vec<_>>(),
        []
    );
    for goal in folder(None).tables().flat_map(Table::goals) {
        assert!(goal.is_met && goal.exact, "{goal}");
    }
}

#[test]
fn the_boss_drops_gear_in_normal_mode_and_bags_in_expert_mode() {
    let boss = shipped("boss.loot.ron");
    let always = [
        ("twin_trophy", 0.1, 0.1),
        ("potion", 1.0, 10.0),
        ("ember_fragment", 1.0, 32.0),
        ("flame_lance", 1.0, 1.0),
    ];
    let gear = [
        ("cinder_bow", 0.5, 0.5),
        ("ash_staff", 0.5, 0.5),
        ("twin_mask", 1.0 / 7.0, 1.0 / 7.0),
    ];
    assert_odds(
        &boss,
        &Encounter::solo(),
        &[&always[..], &gear, &[("coin", 1.0, 500.0)]].concat(),
    );

    // Of the 201 amounts from 400 to 600, the 100 odd ones lose half a coin to rounding.
    let expert = [
        ("coin", 1.0, 1250.0 - 50.0 / 201.0),
        ("treasure_bag", 1.0, 1.0),
    ];
    let mut party = Encounter::solo()
        .with_player(Actor::player())
        .with_fact("expert", true);
    assert_odds(&boss, &party, &[&always[..], &expert].concat());
    let stacks = Roller::new(1).roll(&boss, &mut party).stacks.clone();
    assert_eq!(
        stacks
            .iter()
            .filter(|stack| stack.item == "treasure_bag")
            .map(|bag| bag.player)
            .collect::<Vec<_>>(),
        [0, 1]
    );
    assert!(
        (12..=20).contains(
            &stacks
                .iter()
                .filter(|stack| stack.item == "ember_fragment")
                .count()
        )
    );

    let opens = boss.item("treasure_bag").unwrap().opens.unwrap();
    let extras = [("ember_heart", 1.0, 1.0), ("ember_fragment", 1.0, 15.0)];
    assert_odds(
        folder(None).table(opens).unwrap(),
        &Encounter::solo().opening(),
        &[&gear[..], &extras].concat(),
    );
}

#[test]
fn the_first_twin_drops_only_trophies_and_the_first_victory_a_sure_lance() {
    let boss = shipped("boss.loot.ron");
    let mut first_twin =
        Encounter::solo().with_source(Actor::default().with_fact("twin_alive", true));
    assert_odds(&boss, &first_twin, &[("twin_trophy", 0.1, 0.1)]);
    for seed in 0..20 {
        let mut roller = Roller::new(seed);
        roller.roll(&boss, &mut first_twin);
        assert!(kills(&mut roller, &boss, &mut Encounter::solo(), 1)[0].contains(&"flame_lance"));
    }
    let later = boss.odds_with(&Encounter::solo(), OddsOptions::default().after_kills(3));
    assert_near(later.chance("flame_lance"), 0.05, 1e-12);
}

#[test]
fn the_mmo_monster_bursts() {
    let (card, charm) = (0.001, 0.999 * 0.01);
    let club = (1.0 - card - charm) * 0.05;
    let herb = (1.0 - card - charm - club) * 0.3;
    let hide = 1.0 - card - charm - club - herb;
    let sizes = [
        (0.9, 1..=1),
        (0.08, 2..=5),
        (0.015, 6..=9),
        (0.005, 10..=15),
    ];
    let over_sizes = |of: &dyn Fn(i32) -> f64| -> f64 {
        sizes
            .iter()
            .map(|(share, size)| {
                share * size.clone().map(of).sum::<f64>() / size.clone().count() as f64
            })
            .sum()
    };
    let pieces = [
        ("troll_card", card),
        ("moss_charm", charm),
        ("iron_club", club),
        ("healing_herb", herb),
        ("troll_hide", hide),
    ];
    let pieces = pieces.map(|(item, each): (&str, f64)| {
        (
            item,
            over_sizes(&|count| 1.0 - (1.0 - each).powi(count)),
            over_sizes(&|count| each * f64::from(count)),
        )
    });
    let in_a_burst = f64::from((50..=100).map(|silver| silver * 16 / 10).sum::<i32>()) / 51.0;
    let silver = ("silver", 0.7, 0.7 * (0.9 * 75.0 + 0.1 * in_a_burst));
    let encounter = Encounter::solo().with_source(Actor::default().with_fact("level", 5));
    assert_odds(
        &shipped("mmo_monster.loot.ron"),
        &encounter,
        &[&pieces[..], &[silver]].concat(),
    );
}

#[test]
fn gear_gets_the_affixes_of_its_rarity() {
    let (gear, mut encounter) = (
        shipped("gear.loot.ron"),
        Encounter::solo().with_fact("level", 3),
    );
    assert_odds(
        &gear,
        &encounter,
        &[
            ("sword", 0.5, 0.5),
            ("shield", 0.3, 0.3),
            ("ring", 0.2, 0.2),
        ],
    );
    assert_near(
        gear.odds(&encounter).rarity("epic").unwrap().chance,
        0.05,
        1e-12,
    );

    let (mut roller, mut damages, mut foxes) = (Roller::new(1), BTreeSet::new(), 0.0);
    for _ in 0..8000 {
        let stack = &roller.roll(&gear, &mut encounter).stacks[0];
        let (prefixes, quality) = (
            stack.props.list("prefixes"),
            stack.props.number("quality").unwrap(),
        );
        let (count, least_quality) = match stack.rarity.unwrap().as_str() {
            "common" => (0..=0, 1.0),
            "rare" => (1..=1, 1.0),
            _ => (2..=3, 15.0),
        };
        assert!(
            count.contains(&prefixes.len()) && (least_quality..=20.0).contains(&quality),
            "{stack:?}"
        );
        assert_eq!(
            prefixes.iter().collect::<BTreeSet<_>>().len(),
            prefixes.len()
        );
        assert!(!prefixes.contains(&"vampiric".into()));
        assert_eq!(stack.props.number("item_level"), Some(3.0));
        damages.extend(stack.props.number("damage").map(|damage| damage as u32));
        foxes += f64::from(stack.props.text("suffix") == Some("of the fox"));
    }
    assert_eq!(damages, (7..=14).collect());
    assert_near(foxes / 8000.0, 0.25 * 0.5 * 0.75, 0.015);
}

fn shop_slots(vector: &Value, count: usize) -> Vec<&'static str> {
    let mut roller = Roller::from(LootState::new(
        vector["seed"].as_str().unwrap(),
        Generator::Balatro,
    ));
    kills(
        &mut roller,
        &shipped("balatro_shop.loot.ron"),
        &mut Encounter::solo(),
        count,
    )
    .concat()
}

#[test]
fn the_shop_matches_luajit() {
    let vectors: Value = serde_json::from_str(include_str!("../fixtures/generators.json")).unwrap();
    for shop in vectors["shops"].as_array().unwrap() {
        assert_eq!(Value::from(shop_slots(shop, 30)), shop["slots"]);
    }
    for counts in vectors["shop_kinds_in_200000_slots"].as_array().unwrap() {
        let slots = shop_slots(counts, 200_000);
        for kind in ["Joker", "Tarot", "Planet"] {
            assert_eq!(
                slots.iter().filter(|card| card.starts_with(kind)).count(),
                counts[kind]
            );
        }
    }
    let odds = shipped("balatro_shop.loot.ron").odds(&Encounter::solo());
    assert_near(odds.chance("Joker3_20"), 20.0 / 28.0 * 0.05 / 20.0, 1e-15);
}

#[test]
fn the_banner_has_the_known_rates_in_single_pulls_and_in_tens() {
    let one = shipped("banner.loot.ron").odds(&Encounter::solo());
    let wait = one.wait("moon_empress");
    assert_near(wait.mean, 93.446, 5e-4);
    assert_eq!(wait.worst, Some(180));
    assert_near(one.rarity("epic").unwrap().chance, 0.13057, 5e-6);

    let ten_pull = shipped("banner.loot.ron#ten_pull");
    let ten = ten_pull.odds(&Encounter::solo());
    assert!(ten.is_exact());
    assert_near(ten.item("moon_empress").unwrap().mean, 10.0 / 93.446, 1e-6);
    assert_near(ten.rarity("epic").unwrap().stacks, 1.3057, 5e-5);
    assert_eq!(ten.wait("moon_empress").worst, Some(18));
    assert_eq!(
        sample(&ten_pull, &Encounter::solo(), 4000, 1).disagreement(&ten),
        None
    );
}

#[test]
fn the_festival_gives_out_its_stock_and_no_more() {
    let festival = shipped("festival.loot.ron");
    let in_stock = [
        ("confetti", 1.0, 5.5),
        ("lantern", 0.25, 0.25),
        ("festival_crown", 0.01, 0.01),
        ("firework", 0.19, 0.19),
        ("sweet", 0.8, 1.6),
    ];
    assert_odds(&festival, &Encounter::solo(), &in_stock);

    let (mut roller, mut given) = (Roller::new(1), BTreeMap::<_, u32>::new());
    for second in 0..4000 {
        roller.state_mut().set_clock(second.into());
        for stack in &roller.roll(&festival, &mut Encounter::solo()).stacks {
            *given.entry(stack.item.as_str()).or_default() += 1;
        }
        assert!(
            given
                .get("lantern")
                .is_none_or(|given| *given <= 10 * (second / 360 + 1))
        );
    }
    assert_eq!(
        [
            given["lantern"],
            given["festival_crown"],
            given["firework"] + given["sweet"]
        ],
        [100, 3, 3997]
    );
    assert!(given["candle"] > 0);
}

#[test]
fn the_harvest_mod_changes_the_boss_and_the_troll() {
    let library = folder(Some("loot/mods/harvest.loot.ron"));
    let odds = |path: &str| library.table(path).unwrap().odds(&Encounter::solo());
    for (item, chance) in [
        ("pumpkin_seed", 0.05),
        ("scythe", 1.0 / 3.0),
        ("twin_mask", 1.0 / 3.0),
    ] {
        assert_near(odds("loot/boss.loot.ron").chance(item), chance, 1e-12);
    }
    assert_near(
        odds("loot/mmo_monster.loot.ron#piece").chance("troll_hide"),
        0.999 * 0.99 * 0.95,
        1e-12,
    );
}
