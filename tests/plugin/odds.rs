//! Odds and meters that do not delay a frame.

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicUsize, Ordering},
};

use bevy::{prelude::*, tasks::block_on};
use bevy_loot::{
    FactValue,
    odds::OddsOptions,
    prelude::*,
    table::{CustomOutcome, CustomQuery, CustomRoll, CustomRule},
};

use crate::support::{Game, seeded};

/// Lets a test count the times that odds are computed, and block that work.
#[derive(Clone, Default)]
struct Probe {
    calls: Arc<AtomicUsize>,
    gate: Arc<Mutex<()>>,
}

impl Probe {
    fn calls(&self) -> usize {
        self.calls.load(Ordering::SeqCst)
    }
}

impl CustomRule for Probe {
    fn roll(&self, _: &mut CustomRoll<'_>) {}

    fn odds(&self, _: &CustomQuery<'_>) -> Option<Vec<CustomOutcome>> {
        self.calls.fetch_add(1, Ordering::SeqCst);
        drop(self.gate.lock());
        Some(vec![CustomOutcome::new(1.0)])
    }
}

const PROBED: &str = r#"(facts: {"level": 1}, pity: {"pet": (hard: 50)}, drops: [
    (item: "pet", chance: "=level / 100", pity: "pet"),
    (custom: "probe"),
])"#;

fn probed_game() -> (Game, LootTable, Probe) {
    let probe = Probe::default();
    let (game, table) = Game::with_table(PROBED, seeded().with_rule("probe", probe.clone()));
    (game, table, probe)
}

fn pity_at(misses: u64) -> Pity {
    let mut pity = Pity::default();
    pity.set_misses("pet", misses);
    pity
}

#[test]
fn a_meter_follows_counters_facts_and_reloads_without_computing_odds() {
    let (mut game, table, probe) = probed_game();
    let hero = game.spawn(pity_at(42)).id();
    let without_pity = game.spawn((LootId::new("bo"), NoPity)).id();
    let read = |game: &mut Game| {
        game.update();
        let meter = game.loot(|loot| loot.meter(&table, hero, "pet")).unwrap();
        (meter.misses, meter.next_chance, meter.draws_left())
    };
    assert_eq!(read(&mut game), (42, 0.01, Some(8)));
    game.entity_mut(hero).insert(pity_at(49));
    assert_eq!(read(&mut game), (49, 1.0, Some(1)));
    game.entity_mut(hero).insert(pity_at(1));
    game.resource_mut::<WorldFacts>().set("level", 25);
    assert_eq!(read(&mut game), (1, 0.25, Some(49)));
    assert_eq!(game.loot(|loot| loot.meters(&table, hero)).len(), 1);
    assert_eq!(game.loot(|loot| loot.meters(&table, without_pity)), []);
    assert_eq!(game.loot(|loot| loot.meter(&table, hero, "other")), None);
    assert_eq!(probe.calls(), 0);

    let edited = PROBED.replace("hard: 50", "hard: 20");
    game.resource_mut::<LootLibrary>()
        .replace_text("t.loot.ron", edited);
    assert_eq!(read(&mut game), (1, 0.25, Some(19)));
}

#[test]
fn players_who_differ_only_in_counters_and_unread_facts_share_the_long_run() {
    let (mut game, table, probe) = probed_game();
    let spawn = |index: u64| {
        let facts = LootFacts::default().with("height", index);
        let id = LootId::new(index.to_string());
        game.spawn((id, facts, pity_at(index))).id()
    };
    let players: Vec<_> = (0..50).map(spawn).collect();
    game.update();
    game.loot(|loot| loot.odds(&table, players[0]));
    let calls = probe.calls();
    assert!(calls > 0);
    for (misses, player) in (0..).zip(players) {
        // The mean of a geometric distribution that is cut off at the guarantee.
        let expected = (1.0 - 0.99f64.powi(50 - misses)) / 0.01;
        let pity = game.loot(|loot| loot.pity(&table, player));
        assert!((pity[0].remaining.mean - expected).abs() < 1e-9);
        let odds = game.loot(|loot| loot.odds(&table, player)).unwrap();
        assert_eq!(odds.pity, pity);
    }
    assert_eq!(probe.calls(), calls);
}

#[test]
fn the_cache_keeps_all_that_a_frame_uses_and_frees_the_rest() {
    let ron = r#"(facts: {"level": 1}, drops: [(item: "gold", amount: "=level")])"#;
    let (mut game, table) = Game::with_table(ron, seeded());
    let spawn = |level| game.spawn(LootFacts::default().with("level", level)).id();
    let players: Vec<_> = (1..=600).map(spawn).collect();
    let frame = |game: &mut Game, players: &[Entity]| -> Vec<_> {
        game.update();
        let odds = |loot: &Loot, player| loot.odds(&table, player).unwrap();
        game.loot(|loot| players.iter().map(|player| odds(loot, *player)).collect())
    };
    let first = frame(&mut game, &players);
    for _ in 0..3 {
        let again = frame(&mut game, &players);
        assert!(first.iter().zip(&again).all(|(a, b)| Arc::ptr_eq(a, b)));
    }
    for _ in 0..3 {
        frame(&mut game, &players[300..]);
    }
    assert_eq!(Arc::strong_count(&first[0]), 1);
}

#[test]
fn a_custom_rule_gets_the_real_kill_count() {
    /// Drops one coin for each earlier kill, and one more.
    struct Interest;

    impl CustomRule for Interest {
        fn roll(&self, _: &mut CustomRoll<'_>) {}

        fn odds(&self, query: &CustomQuery<'_>) -> Option<Vec<CustomOutcome>> {
            let FactValue::Number(kills) = query.fact("kills")? else {
                return None;
            };
            let coins = kills as u64 + 1;
            Some(vec![CustomOutcome::new(1.0).drop("coin", coins..=coins)])
        }
    }

    let plugin = seeded().with_rule("interest", Interest);
    let (mut game, table) = Game::with_table(r#"(drops: [(custom: "interest")])"#, plugin);
    let hero = game.spawn(LootId::new("hero")).id();
    for (more_kills, coins) in [(0, 1.0), (1, 2.0), (6, 8.0)] {
        game.farm(&table, hero, more_kills);
        let odds = game.loot(|loot| loot.odds(&table, hero)).unwrap();
        assert_eq!(odds.item("coin").unwrap().mean, coins);
    }
}

/// Without Bevy's `multi_threaded` feature, a blocked task would block the frame.
#[cfg(feature = "hot_reload")]
#[test]
fn frames_go_on_while_odds_are_computed_in_the_background() {
    let (mut game, table, probe) = probed_game();
    let hero = game.spawn(pity_at(10)).id();
    game.update();
    let gate = probe.gate.lock().unwrap();
    for _ in 0..5 {
        assert!(game.loot(|loot| loot.odds_if_ready(&table, hero)).is_none());
        game.update();
    }
    drop(gate);
    game.until("the odds", |game| {
        game.loot(|loot| loot.odds_if_ready(&table, hero)).is_some()
    });

    game.entity_mut(hero).insert(pity_at(11));
    game.update();
    let odds = game.loot(|loot| loot.odds_if_ready(&table, hero)).unwrap();
    assert_eq!(odds.pity[0].remaining.worst, Some(39));
}

#[test]
fn a_task_computes_a_wait() {
    let (mut game, table, _) = probed_game();
    let hero = game.spawn(pity_at(48)).id();
    game.update();
    let mut task = game.loot(|loot| {
        let encounter = loot.encounter(hero);
        let options = OddsOptions::bestiary();
        loot.odds_task(&table, &encounter, options, |odds| odds.wait("pet"))
    });
    game.until("the task", |_| task.as_ref().unwrap().is_finished());
    let wait = block_on(task.take().unwrap());
    assert!((wait.mean - 1.99).abs() < 1e-12);
}

#[cfg(feature = "hot_reload")]
#[test]
fn a_newer_save_cancels_the_report_of_an_older_one_and_includes_its_changes() {
    let text = |gold, gem| {
        format!(
            r#"(drops: [(item: "gold", chance: "{gold}%"), (item: "gem", chance: "{gem}%"), (custom: "probe")])"#
        )
    };
    let probe = Probe::default();
    let plugin = seeded().with_rule("probe", probe.clone());
    let (mut game, _table) = Game::with_table(&text(10, 10), plugin);
    let gate = probe.gate.lock().unwrap();
    for edited in [text(20, 10), text(20, 30)] {
        game.resource_mut::<LootLibrary>()
            .replace_text("t.loot.ron", edited);
        game.update();
    }
    drop(gate);
    let mut reports = Vec::new();
    game.until("a report", |game| {
        reports = game.take::<TableReport>();
        !reports.is_empty()
    });
    assert_eq!(reports.len(), 1);
    let changes: Vec<_> = reports[0].changes.iter().map(ToString::to_string).collect();
    assert!(
        changes.contains(&"gold 10% -> 20% a kill".to_owned()),
        "{changes:?}"
    );
    assert!(
        changes.contains(&"gem 10% -> 30% a kill".to_owned()),
        "{changes:?}"
    );
}

#[test]
fn goals_are_checked_only_with_reports() {
    let text = r#"(drops: [(item: "gem", chance: "1%")], goals: [(item: "gem", p90_max: 5)])"#;
    let (mut without, table) = Game::with_table(text, seeded().with_reports(false));
    let (mut with, _table) = Game::with_table(text, seeded().with_reports(true));
    let mut reports = Vec::new();
    with.until("a report", |game| {
        reports = game.take::<TableReport>();
        !reports.is_empty()
    });
    assert!(!reports[0].goals[0].is_met);

    for _ in 0..20 {
        without.update();
    }
    assert!(without.take::<TableReport>().is_empty());
    assert_eq!(without.settled(&table), TableStatus::Ready);
}
