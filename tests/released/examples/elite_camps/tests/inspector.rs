use std::collections::HashSet;

use bevy::prelude::*;
use bevy_loot::{inspector::LootInspector, prelude::*};

use super::Game;
use crate::game::{CAMP_TABLE, GUARD_TABLE, OGRE_TABLE, PINATA_TABLE};

fn open(table: &str) -> Game {
    let mut game = Game::new();
    game.app.world_mut().resource_mut::<LootInspector>().table = Some(table.into());
    game.tap(KeyCode::F1);
    game
}

#[test]
fn the_odds_stand_beside_what_was_seen() {
    let mut game = open(CAMP_TABLE);
    game.wait_for_text("To go, in draws: 24.5 on average, 56 at worst");
    game.tap(KeyCode::KeyP);
    game.tap(KeyCode::Digit1);
    let kills: HashSet<_> = game
        .drops()
        .iter()
        .filter(|drop| drop.item == "wood")
        .map(|drop| drop.roll)
        .collect();
    // 1 - 0.5³, and the quantiles of 100 tries at that chance.
    game.wait_for_text(&format!("Wood|87.5%|{}|78-95|x200-400", kills.len()));
    game.wait_for_text("Pity is off");
    game.tap(KeyCode::KeyR);
    game.wait_for_text("|0 kills|");
    game.tap(KeyCode::F1);
    assert_eq!(game.screen(), "");
}

#[test]
fn the_range_allows_for_an_edit_on_the_way() {
    let mut game = open(CAMP_TABLE);
    game.hundred_camps();
    game.edit_camp("\"weight\": 45", "\"weight\": 4500");
    game.wait_for_text("Reloaded loot/elite_camp.loot.json");
    let blueprints = game
        .hundred_camps()
        .iter()
        .filter(|(item, _)| *item == "blueprint")
        .count();
    assert!(blueprints > 200, "the save changes the next kill");
    game.wait_for_text("|200 kills|");
    game.wait_for_text("had other odds");
    assert!(!game.screen().contains("than normal"), "{}", game.screen());
}

#[test]
fn a_game_that_loses_drops_is_found_out() {
    let mut game = open(CAMP_TABLE);
    game.app.add_observer(|mut before: On<BeforeDrops>| {
        before.stacks.retain(|stack| stack.item != "speedup")
    });
    game.hundred_camps();
    game.wait_for_text("x1-3, dry for 100, FEWER than normal");
}

#[test]
fn keys_turn_the_table_the_page_and_the_player() {
    let mut game = open(CAMP_TABLE);
    game.tap(KeyCode::KeyC);
    game.hundred_camps();
    game.tap(KeyCode::PageDown);
    game.wait_until(|game| game.screen().contains("Pity: ") && !game.screen().contains("Wood"));
    game.tap(KeyCode::PageUp);
    game.wait_for_text("for hero|100 kills");
    game.tap(KeyCode::F4);
    game.wait_for_text("for companion|0 kills");
    game.tap(KeyCode::F3);
    game.wait_for_text("Receipt of roll 100|");
    game.wait_for_text("pity elite-camp.legendary, draw ");
    game.tap(KeyCode::F2);
    game.wait_for_text("Ogre's bag|loot/demo/bag.loot.ron");
}

#[test]
fn a_first_kill_is_held_against_the_odds_that_it_had() {
    let mut game = open(OGRE_TABLE);
    game.fight(crate::monsters::OGRE_DEN, OGRE_TABLE);
    game.wait_for_text("War banner|not now|1|1|when: your first victory|");
}

#[test]
fn the_odds_use_the_facts_of_a_source_that_is_gone() {
    const TROLL: &str = "loot/mmo_monster.loot.ron";
    let mut game = open(TROLL);
    let table = LootTable(game.app.world().resource::<AssetServer>().load(TROLL));
    let troll = game
        .app
        .world_mut()
        .spawn((
            table,
            LootFacts::default().with("level", 10),
            Slain::by(game.hero),
        ))
        .id();
    game.app.world_mut().despawn(troll);
    // From level * 10 up to level * 20 * 1.6.
    game.wait_for_text("|x100-320|");
}

#[test]
fn without_the_loot_plugin_it_shows_nothing() {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, LootInspectorPlugin::default()))
        .finish();
    app.world_mut().resource_mut::<LootInspector>().is_open = true;
    for _ in 0..3 {
        app.update();
    }
    assert_eq!(
        app.world_mut().query::<&Text>().iter(app.world()).count(),
        0
    );
}

#[test]
fn conditions_and_stock_are_in_words() {
    open(GUARD_TABLE).wait_for_text("War banner|not now|0|-|when: expert mode");
    open(PINATA_TABLE).wait_for_text("3 left in slice 1 of 4, 12 in all; more in ");
}

#[test]
fn variables_and_decks_are_listed() {
    let mut game = open(GUARD_TABLE);
    game.wait_for_text("Variables|bells = 0 (0 to 3)");
    game.wait_for_text("Stolen bell|40%|0|-|x1, next kill; it runs out");
    open(PINATA_TABLE).wait_for_text("Deck: demo_toys|5 left of 5|wooden_toy 1/1, nothing 4/4");
}

#[test]
fn a_name_that_no_font_draws_falls_back_to_the_id() {
    // With no window there are no fonts.
    open("loot/demo/bag.loot.ron").wait_for_text("|jade_pendant|20%|");
}

#[test]
fn a_save_says_what_changed_and_which_goal_it_misses() {
    let mut game = Game::new();
    game.edit(GUARD_TABLE, "1/25", "1/5");
    game.wait_for_text("lucky_charm 4% -> 20% a kill");
    game.wait_for_text(
        "goal missed: `lucky_charm` comes at 20% a kill, and the goal is at most 10%",
    );
    game.edit(GUARD_TABLE, "\"1/5\", luck", "\"1/20\", luck");
    game.wait_for_text("lucky_charm 20% -> 5% a kill");
    assert!(!game.screen().contains("goal missed"));
}

#[test]
fn a_bad_save_shows_its_line_until_it_is_mended_and_play_goes_on() {
    let mut game = Game::new();
    game.edit_camp("\"weight\": 45", "\"weight\": oops");
    game.wait_for_text("loot/elite_camp.loot.json:13:");
    assert_eq!(game.hundred_camps().len(), 300);
    assert!(game.screen().contains("loot/elite_camp.loot.json:13:"));
    game.edit_camp("oops", "45");
    game.wait_until(|game| !game.screen().contains(":13:"));
}

#[test]
fn a_dry_streak_is_priced_with_the_odds_of_its_own_kills() {
    let mut game = open(CAMP_TABLE);
    game.tap(KeyCode::KeyP);
    game.edit_camp("\"weight\": 5,", "\"weight\": 500000,");
    game.wait_for_text("Hero shard|99.99");
    game.hundred_camps();
    game.edit_camp("\"weight\": 500000,", "\"weight\": 5,");
    game.wait_for_text("Hero shard|1.493%|");
    game.app.add_observer(|mut before: On<BeforeDrops>| {
        before.stacks.retain(|stack| stack.item != "heroShard")
    });
    game.hundred_camps();
    // 0.995³⁰⁰
    game.wait_for_text("dry for 100 (22% last this long)");
}

#[test]
fn a_save_shows_its_new_warning() {
    let mut game = Game::new();
    assert!(!game.screen().contains("never reached"));
    game.edit_camp("\"hardPity\": 60", "\"hardPity\": 90");
    game.wait_for_text("draw 90 is never reached");
}
