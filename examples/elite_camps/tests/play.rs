use bevy::{
    input::gamepad::{RawGamepadAxisChangedEvent, RawGamepadButtonChangedEvent, RawGamepadEvent},
    prelude::*,
};
use bevy_loot::prelude::*;

use super::Game;
use crate::{
    combat::{AttackOutcome, CombatError, CombatRules, FighterKind},
    game::{CAMP_TABLE, CHEST_TABLE, GUARD_TABLE, OGRE_TABLE, PINATA_TABLE, Toast},
    headless,
    monsters::{CAMP, CAMPS, FESTIVAL, Lair, OGRE_DEN},
    village::{chest, quest, shop},
};

const COMBAT: &str = "demo/elite_camps.combat.ron";

#[test]
fn each_direction_key_walks_its_way_and_stops() {
    use KeyCode::*;
    let mut game = Game::new();
    let ways = [Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y, Vec2::X]
        .into_iter()
        .cycle();
    for (key, direction) in [
        KeyW, KeyA, KeyS, KeyD, ArrowUp, ArrowLeft, ArrowDown, ArrowRight,
    ]
    .into_iter()
    .zip(ways)
    {
        let before = game.position();
        game.hold(key, 2);
        game.wait(2);
        assert!(
            (game.position() - before).abs_diff_eq(direction * 50.0, 0.01),
            "{key:?} moved by {}",
            game.position() - before
        );
    }
}

#[test]
fn a_cleared_camp_drops_three_stacks_that_reach_the_inventory_and_it_comes_back() {
    let mut game = Game::new();
    let mut expected = game.inventory();
    let drops = game.fight(CAMPS[0], CAMP_TABLE);
    let from_camp: Vec<_> = drops
        .iter()
        .filter(|drop| drop.table == CAMP_TABLE.into())
        .collect();
    assert_eq!(
        from_camp
            .iter()
            .map(|drop| drop.position.truncate())
            .collect::<Vec<_>>(),
        [CAMPS[0]; 3]
    );
    assert_eq!(
        game.ask(|loot| loot.state().kills("demo-guard", Some(&LootId::new("hero")))),
        3
    );
    assert_eq!(game.count(FighterKind::Chief), 3);

    game.go_to(Vec2::ZERO);
    game.wait(100);
    for drop in drops.iter() {
        expected.add(drop.item, drop.amount, drop.rarity);
    }
    assert_eq!(
        (game.inventory(), game.count(FighterKind::Chief)),
        (expected, 4)
    );
    game.fight(CAMPS[0], CAMP_TABLE);
    assert_eq!(game.camps(), 2);
}

#[test]
fn the_mouse_strikes_and_uses() {
    let mut game = Game::new();
    game.go_to(chest::POSITION);
    game.tap(MouseButton::Right);
    assert_eq!(game.drops()[0].table, CHEST_TABLE.into());
    game.go_to(CAMPS[0]);
    game.hold(MouseButton::Left, 80);
    assert_eq!(game.camps(), 1);
}

#[test]
fn a_gamepad_walks_strikes_and_uses() {
    let mut game = Game::new();
    let pad = game.app.world_mut().spawn(Gamepad::default()).id();
    let send = |game: &mut Game, event: RawGamepadEvent, frames| {
        game.app.world_mut().write_message(event);
        game.wait(frames);
    };
    let hold = |game: &mut Game, button, frames| {
        send(
            game,
            RawGamepadButtonChangedEvent::new(pad, button, 1.0).into(),
            frames,
        );
        send(
            game,
            RawGamepadButtonChangedEvent::new(pad, button, 0.0).into(),
            1,
        );
    };
    for tilt in [1.0, 0.0] {
        send(
            &mut game,
            RawGamepadAxisChangedEvent::new(pad, GamepadAxis::LeftStickX, tilt).into(),
            2,
        );
    }
    assert!((game.position().x - 50.0).abs() < 0.01);
    game.go_to(chest::POSITION);
    hold(&mut game, GamepadButton::West, 1);
    assert_eq!(game.drops()[0].table, CHEST_TABLE.into());
    game.go_to(CAMPS[0]);
    hold(&mut game, GamepadButton::South, 80);
    assert_eq!(game.camps(), 1);
}

#[test]
fn a_camp_wakes_at_its_radius() {
    let mut game = Game::new();
    // 90 + (250 - 90) * (1 - 0.4) = 186
    for (distance, awake) in [(187.0, 0), (185.0, 1)] {
        game.go_to(CAMPS[0] - Vec2::X * distance);
        game.wait(2);
        assert_eq!(
            game.app
                .world_mut()
                .query::<&Lair>()
                .iter(game.app.world())
                .filter(|lair| lair.is_awake)
                .count(),
            awake
        );
    }
}

#[test]
fn combat_follows_its_formulas() {
    let game = Game::new();
    let rules = game.app.world().resource::<CombatRules>();
    assert_eq!(
        rules
            .hero
            .damage_to(&rules.stats(FighterKind::Guard, false)),
        1600.0 / 48.0
    );
    let outcomes = [0.049, 0.051, 0.099, 0.101, 0.249, 0.251].map(|roll| rules.outcome(roll));
    assert_eq!(
        outcomes,
        [
            AttackOutcome::Miss,
            AttackOutcome::Dodge,
            AttackOutcome::Dodge,
            AttackOutcome::Critical,
            AttackOutcome::Critical,
            AttackOutcome::Hit
        ]
    );
    // Effective health 3 * 66 + 178.75, at 40 * 1.05 / 0.3 a second, and the walk.
    let seconds = rules.seconds_to_clear(CAMP.members.iter().map(|(kind, _)| *kind), 1, false);
    assert!((seconds - (376.75 / 140.0 + 2.0)).abs() < 1e-4, "{seconds}");
}

#[test]
fn the_combat_file_reloads_and_a_bad_save_changes_nothing() {
    let mut game = Game::new();
    let attack = |game: &mut Game| game.app.world().resource::<CombatRules>().hero.attack;
    let error = |game: &mut Game| {
        game.app
            .world()
            .resource::<CombatError>()
            .0
            .clone()
            .unwrap_or_default()
    };
    game.edit(COMBAT, "attack: 40", "attack: 99");
    game.wait_until(|game| attack(game) == 99.0);
    game.edit(COMBAT, "miss: 0.05", "miss: 5");
    game.wait_until(|game| error(game).contains("`miss` is 5"));
    game.edit(COMBAT, "miss: 5", "mis: 0.05");
    game.wait_until(|game| error(game).starts_with("demo/elite_camps.combat.ron:4:"));
    assert_eq!(
        game.app.world().resource::<CombatRules>().outcome(0.9),
        AttackOutcome::Hit
    );
    game.edit(COMBAT, "mis:", "miss:");
    game.wait_until(|game| error(game).is_empty());
}

#[test]
fn the_ogre_gives_each_member_a_bag_that_opens_on_a_key() {
    let mut game = Game::new();
    game.tap(KeyCode::KeyC);
    let bags: Vec<_> = game
        .fight(OGRE_DEN, OGRE_TABLE)
        .into_iter()
        .filter(|drop| drop.item == "ogre_bag")
        .collect();
    assert!(bags.len() == 2 && bags[0].recipient != bags[1].recipient);
    game.wait_until(|game| game.inventory().count("ogre_bag") == 1);
    game.wait(20);
    game.drops();
    game.tap(KeyCode::KeyB);
    let drops = game.drops();
    assert!(
        !drops.is_empty()
            && drops
                .iter()
                .all(|drop| drop.table_id == "demo-bag" && drop.recipient == Some(game.hero))
    );
    assert_eq!(game.inventory().count("ogre_bag"), 0);
}

#[test]
fn the_chest_opens_once_until_it_refills() {
    let mut game = Game::new();
    game.go_to(chest::POSITION);
    game.tap(KeyCode::KeyE);
    assert!(
        game.drops()
            .iter()
            .any(|drop| drop.props.text("quality").is_some())
    );
    game.tap(KeyCode::KeyE);
    assert_eq!(game.drops(), []);
    game.wait(150);
    game.tap(KeyCode::KeyE);
    assert_ne!(game.drops(), []);
}

#[test]
fn the_shop_rerolls_and_sells_for_gold() {
    let mut game = Game::new();
    let offers = |game: &mut Game| {
        let mut offers = game.app.world_mut().query::<(&shop::Ware, &Transform)>();
        offers
            .iter(game.app.world())
            .map(|(offer, at)| (offer.clone(), at.translation.truncate()))
            .collect::<Vec<_>>()
    };
    let first = offers(&mut game);
    game.go_to(shop::POSITION);
    game.tap(KeyCode::KeyE);
    let second = offers(&mut game);
    assert!(second.len() == 3 && second != first);
    assert_eq!(game.inventory().count("gold"), 30);

    let (offer, at) = second
        .into_iter()
        .min_by_key(|(offer, _)| offer.price)
        .unwrap();
    game.go_to(at);
    game.tap(KeyCode::KeyE);
    assert_eq!(
        (
            game.inventory().count("gold"),
            game.inventory().count(offer.stack.item)
        ),
        (30 - offer.price, offer.stack.amount)
    );

    game.go_to(shop::POSITION);
    for _ in 0..4 {
        game.tap(KeyCode::KeyE);
    }
    assert_eq!(
        game.inventory().count("gold"),
        (30 - offer.price) % 10,
        "a reroll needs its whole price"
    );
}

#[test]
fn the_festival_runs_out_of_lanterns_until_the_next_slice() {
    let mut game = Game::new();
    let left =
        |game: &mut Game| game.ask(|loot| loot.stock(PINATA_TABLE, "demo_lanterns").unwrap().left);
    let drops: Vec<_> = (0..9)
        .flat_map(|_| game.fight(FESTIVAL, PINATA_TABLE))
        .collect();
    assert!(game.ask(|loot| loot.state().clock()) < 30.0);
    assert_eq!(
        (
            drops
                .iter()
                .filter(|drop| drop.item == "paper_lantern")
                .count(),
            left(&mut game)
        ),
        (3, 0)
    );
    game.wait_until(|game| game.ask(|loot| loot.state().clock()) > 30.0);
    assert_eq!(left(&mut game), 3);
}

#[test]
fn the_quest_stops_at_three_bells_until_they_are_handed_in() {
    let mut game = Game::new();
    let hero = game.hero;
    let progress = |game: &mut Game| game.ask(move |loot| quest::progress(loot, hero).unwrap());
    game.go_to(quest::POSITION);
    game.tap(KeyCode::KeyE);
    assert_eq!(game.inventory().count("gold"), 40);

    for camp in CAMPS.into_iter().cycle().take(8) {
        game.fight(camp, CAMP_TABLE);
        // Without a rest, the hero would fall.
        game.go_to(quest::POSITION);
        game.wait(60);
    }
    assert_eq!(
        (game.inventory().count("stolen_bell"), progress(&mut game)),
        (3, (3, 3))
    );
    let gold = game.inventory().count("gold");
    game.tap(KeyCode::KeyE);
    assert_eq!(game.inventory().count("gold"), gold + 100);
    assert_eq!(
        (game.inventory().count("stolen_bell"), progress(&mut game)),
        (0, (0, 3))
    );
}

#[test]
fn each_five_pinatas_have_one_toy() {
    let mut game = Game::new();
    for _ in 0..3 {
        let drops: Vec<_> = (0..5)
            .flat_map(|_| game.fight(FESTIVAL, PINATA_TABLE))
            .collect();
        assert_eq!(
            drops
                .iter()
                .filter(|drop| drop.item == "wooden_toy")
                .count(),
            1
        );
    }
}

#[test]
fn gear_shows_its_affixes_when_it_is_picked_up() {
    let mut game = Game::new();
    game.go_to(chest::POSITION);
    game.tap(KeyCode::KeyE);
    let gear = game
        .drops()
        .into_iter()
        .find(|drop| !drop.props.is_empty())
        .unwrap();
    let affixes = gear.props.stacks("affixes");
    assert!(affixes.len() >= 2);
    game.wait_until(|game| {
        let mut toasts = game
            .app
            .world()
            .resource::<Messages<Toast>>()
            .iter_current_update_messages();
        toasts.any(|Toast(text)| {
            affixes
                .iter()
                .all(|affix| text.contains(&format!("+{} {}", affix.amount, affix.item)))
        })
    });
}

#[test]
fn the_bot_prints_the_same_report_for_a_seed() {
    let [report, again] = [(); 2].map(|()| headless::play(&mut Game::new().app, 130).unwrap());
    assert_eq!(report, again);
    assert!(
        report.contains("fought 25 camps") && report.contains("killed 105 more"),
        "{report}"
    );
    // Three draws, of which 4.079336% hit in the long run.
    assert!(
        report
            .lines()
            .any(|line| line.starts_with("heroShard") && line.ends_with(" 0.122")),
        "{report}"
    );
}

#[test]
fn autoplay_clears_camps_until_it_is_turned_off() {
    let mut game = Game::new();
    game.tap(KeyCode::KeyO);
    game.wait_until(|game| game.camps() == 2);
    assert!(
        game.drops()
            .iter()
            .any(|drop| drop.table == GUARD_TABLE.into())
    );
    game.tap(KeyCode::KeyO);
    let stopped = game.position();
    game.wait(5);
    assert_eq!(game.position(), stopped);
}
