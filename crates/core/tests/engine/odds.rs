//! What the odds say beyond an item's chance: waits, lists, words, goals and changes.

use bevy_loot_core::{
    Actor, Encounter,
    odds::{ChangeKind, OddsOptions},
};

use crate::support::{assert_near, assert_odds, rules};

#[test]
fn a_flat_chance_has_a_geometric_wait() {
    let wait = rules("", r#"(item: "a", chance: "1/32768")"#)
        .odds(&Encounter::solo())
        .wait("a");
    let by = |share: f64| Some(((1.0 - share).ln() / (1.0 - 1.0 / 32768.0f64).ln()).ceil() as u64);
    assert_eq!(
        [wait.p50, wait.p90, wait.p99, wait.worst],
        [by(0.5), by(0.9), by(0.99), None]
    );
    assert_near(wait.mean, 32768.0, 1e-6);
    assert_near(
        wait.chance_to_lack(32768),
        (1.0 - 1.0 / 32768.0f64).powi(32768),
        1e-9,
    );
}

#[test]
fn a_wait_follows_the_kills() {
    let table = rules(
        "",
        r#"(item: "a", when: "first_kill", chance: "60%"), (item: "b", when: "kills >= 4")"#,
    );
    let odds = table.odds(&Encounter::solo());
    assert_eq!(
        (odds.wait("a").p50, odds.wait("a").p90, odds.wait("a").mean),
        (Some(1), None, f64::INFINITY)
    );
    assert_eq!((odds.chance("b"), odds.wait("b").worst), (0.0, Some(5)));
    assert_eq!(
        table
            .odds_with(&Encounter::solo(), OddsOptions::default().after_kills(3))
            .wait("b")
            .worst,
        Some(2)
    );
}

#[test]
fn a_chance_that_can_be_lost_for_good_has_no_far_quantile() {
    let rule = r#"(item: "sword", chance: "1/2", skip_owned: true, on_success: [(item: "gem", chance: "1/4")])"#;
    let wait = rules("", rule)
        .odds(&Encounter::by(
            Actor::player().with_owned(Default::default()),
        ))
        .wait("gem");
    assert_eq!(
        (wait.p50, wait.mean, wait.exact),
        (None, f64::INFINITY, true)
    );
    assert_near(wait.chance_by(1 << 50), 0.25, 1e-9);
}

#[test]
fn a_shared_table_can_stand_under_unique_items_twice() {
    let table = rules(
        r#"tables: {"two": [(rolls: 2, pick: [(item: "a"), (item: "b"), (item: "c")])]},"#,
        r##"(unique_items: true, table: "#two"), (unique_items: true, table: "#two")"##,
    );
    assert_odds(
        &table,
        &Encounter::solo(),
        &["a", "b", "c"].map(|item| (item, 8.0 / 9.0, 4.0 / 3.0)),
    );
}

#[test]
fn past_the_budget_only_the_hard_part_is_simulated() {
    let table = rules(
        r#"stock: {"s": (total: 500000)},"#,
        r#"(item: "a", amount: "1-1000000", stock: "s")"#,
    );
    let odds = table.odds(&Encounter::solo());
    assert!(!odds.is_exact());
    assert_near(odds.item("a").unwrap().mean, 375_000.0, 2000.0);

    let party = Encounter::solo().with_player(Actor::player());
    let odds = rules(
        "",
        r#"(item: "b", chance: "1/3"), (limit: 1, all: [(item: "c", each_player: "roll")])"#,
    )
    .odds_with(&party, OddsOptions::default().with_simulated_kills(100));
    assert_eq!(
        odds.items
            .iter()
            .map(|odds| (odds.chance, odds.exact))
            .collect::<Vec<_>>(),
        [(1.0 / 3.0, true), (1.0, false)]
    );
}

#[test]
fn the_in_game_list_leaves_out_what_is_hidden_and_keeps_its_effect() {
    let first = r#"(first: [(item: "secret", chance: "1/4", hidden: true), (item: "a")]), (item: "b", when: "flag")"#;
    let odds = rules(r#"facts: {"flag": false},"#, first)
        .odds_with(&Encounter::solo(), OddsOptions::bestiary());
    assert_eq!((odds.items.len(), odds.chance("a")), (1, 0.75));
    assert_eq!(odds.unavailable, ["b"]);
    assert_eq!(odds.wait("secret").p50, None);
}

#[test]
fn rarities_come_in_their_listed_order_and_outcomes_on_request() {
    let table = rules(
        r#"rarities: ["common", "rare"],"#,
        r#"(rarity: "rare", chance: "1/2", item: "a"), (rarity: "rare", chance: "1/2", item: "b"), (rarity: "common", item: "a")"#,
    );
    let odds = table.odds_with(&Encounter::solo(), OddsOptions::default().by_outcome());
    let rarities: Vec<_> = odds
        .rarities
        .iter()
        .map(|odds| (odds.rarity.as_str(), odds.chance, odds.mean))
        .collect();
    assert_eq!(rarities, [("common", 1.0, 1.0), ("rare", 0.75, 1.0)]);
    assert_eq!(
        odds.outcomes
            .iter()
            .map(|odds| odds.chance)
            .collect::<Vec<_>>(),
        [0.5, 1.0, 0.5]
    );
}

#[test]
fn conditions_are_put_in_words() {
    for (list, words) in [
        (r#"(item: "a", when: "hard_mode"), (item: "a")"#, None),
        (r#"(item: "a", when: "!hard_mode")"#, Some("not hard mode")),
        (
            r#"(item: "a", when: "hard_mode", label: "after the wall")"#,
            Some("after the wall"),
        ),
        (
            r#"(item: "a", when: "source.level >= 10 && recipient.level < 5")"#,
            Some("its level is at least 10 and your level is below 5"),
        ),
        (
            r#"(when: "hard_mode", all: [(item: "a", when: "level == 1 || level > 9")])"#,
            Some("hard mode and (level is 1 or level is above 9)"),
        ),
        (
            r#"(item: "a", when: "hard_mode"), (item: "a", when: "level > 9")"#,
            Some("hard mode; or level is above 9"),
        ),
        (
            r#"(item: "b", when: "level > 9", on_failed_condition: [(item: "a")])"#,
            Some("level is at most 9"),
        ),
        (
            r#"(first: [(item: "b", when: "hard_mode"), (item: "a")])"#,
            Some("not hard mode"),
        ),
        (
            r#"(first: [(item: "b", when: "hard_mode", chance: "1/2"), (item: "a")])"#,
            None,
        ),
        (
            r##"(when: "level > 9", table: "#inner")"##,
            Some("level is above 9 and hard mode"),
        ),
        (
            r#"(item: "b", stock: "s", on_failed_condition: [(item: "a")])"#,
            Some("nothing else is left"),
        ),
        (
            r#"(item: "b", when: "hard_mode", stock: "s", on_failed_condition: [(item: "a")])"#,
            Some("not hard mode; or nothing else is left"),
        ),
    ] {
        let keys = r#"facts: {"hard_mode": false, "level": 1}, stock: {"s": (total: 1)},
            tables: {"inner": [(item: "a", when: "hard_mode")]},"#;
        assert_eq!(
            rules(keys, list).odds(&Encounter::solo()).conditions("a"),
            words,
            "{list}"
        );
    }
}

#[test]
fn goals_are_measured_with_their_facts() {
    let table = rules(
        r#"facts: {"expert": false}, pity: {"p": (hard: 4)}, goals: [
            (item: "wand", chance_min: "1/3"), (item: "wand", chance_max: "30%", p90_max: 6),
            (item: "wand", with: {"expert": true}, p50_max: 99), (pity: "p", p99_max: 3, chance_min: "25%")],"#,
        r#"(item: "wand", chance: "1/3", when: "!expert"), (item: "gem", chance: 0, pity: "p")"#,
    );
    let results: Vec<_> = table
        .goals()
        .iter()
        .map(|goal| format!("{}: {goal}", goal.is_met))
        .collect();
    assert_eq!(
        results,
        [
            "true: `wand` comes at 33.33% a kill, and the goal is at least 33.33%",
            "false: `wand` comes at 33.33% a kill, and the goal is at most 30%",
            "true: 90% of players have `wand` by kill 6, and the goal is 6",
            "false: fewer than 50% of players ever get `wand`, and the goal is kill 99, with expert = true",
            "true: `p` comes at 25% a draw, and the goal is at least 25%",
            "false: 99% of players have `p` by draw 4, and the goal is 3",
        ]
    );
    assert_eq!(
        table.goals()[3]
            .diagnostic(bevy_loot_core::format::Severity::Error)
            .line,
        3
    );
}

#[test]
fn changes_name_what_an_edit_moved() {
    let odds = |hard: u32, list: &str| {
        let list = format!(r#"{list}, (item: "same"), (item: "gem", chance: 0, pity: "p")"#);
        rules(&format!(r#"pity: {{"p": (hard: {hard})}},"#), &list).odds(&Encounter::solo())
    };
    let before = odds(
        4,
        r#"(item: "gold", amount: 10), (item: "old", chance: "1/8")"#,
    );
    let after = odds(5, r#"(item: "new"), (item: "gold", amount: "10-15")"#);
    assert_eq!(before.changes_from(&before), []);
    assert_eq!(
        after
            .changes_from(&before)
            .iter()
            .map(ToString::to_string)
            .collect::<Vec<_>>(),
        [
            "new 0% -> 100% a kill",
            "gold 10 -> 12.5 a kill on average",
            "gem 25% -> 20% a kill",
            "old 12.5% -> 0% a kill",
            "p 4 -> 5 draws on average",
        ]
    );
}

#[test]
fn a_change_has_the_mean_wait_behind_a_counter_that_is_rarely_drawn() {
    for draws in [1, 3] {
        let odds = |hard: u32, chance: f64| {
            let pick =
                r#"(pity: "p", pick: [(item: "dust", weight: 1), (item: "gem", weight: 1e-12)])"#;
            let list = format!("(chance: {chance}, all: [{pick}]),").repeat(draws);
            let counter = format!(r#"pity: {{"p": (hard: {hard}, items: ["gem"])}},"#);
            rules(&counter, &list).odds(&Encounter::solo())
        };
        let changes = odds(2, 0.000_002).changes_from(&odds(20, 0.000_001));
        let wait = changes
            .iter()
            .find(|own| own.kind == ChangeKind::Wait("dust".into()));
        let wait = wait.unwrap();
        // A new player's first draw is all but surely dust.
        let mean = |chance: f64| -1.0 / (draws as f64 * (-chance).ln_1p()).exp_m1();
        assert_near(wait.before, mean(0.000_001), 1e-3);
        assert_near(wait.after, mean(0.000_002), 1e-3);
        assert!(wait.exact);
        // One draw in 20 is a gem.
        let dust = odds(20, 0.000_001).item("dust").unwrap().clone();
        assert!(dust.exact);
        assert_near(dust.mean, 0.95e-6 * draws as f64, 1e-15);
        // The gem takes 20 draws, and a draw takes a million kills for each rule.
        let gem = odds(20, 0.000_001).wait("gem");
        assert!(gem.exact);
        assert_near(gem.mean, 2e7 / draws as f64, 1.0);
    }
}

#[test]
fn a_wait_behind_a_very_rare_gate_keeps_its_digits() {
    let table = rules(
        r#"variables: {"open": (max: 1)},"#,
        r#"(item: "gem", when: "open == 1", chance: "1/1000"),
        (nothing: true, chance: "1/1000000000", update: {"open": "1"})"#,
    );
    let wait = table.odds(&Encounter::solo()).wait("gem");
    assert!(wait.exact);
    assert_near(wait.mean, 1e9 + 1000.0, 10.0);
}

#[test]
fn the_chance_that_nothing_drops() {
    let nothing = |keys: &str, list: &str| {
        let odds = rules(keys, list).odds(&Encounter::solo());
        let figure = odds.chance_of_nothing();
        assert!(odds.is_exact() && figure.exact, "{list}");
        figure.value
    };
    let fur = r#"(rolls: 2, all: [(chance: "40%", pick: [(item: "fur"), (item: "claw")])])"#;
    assert_near(nothing("", fur), 0.36, 1e-12);
    assert_eq!(
        nothing("", r#"(item: "a"), (item: "b", chance: "1/2")"#),
        0.0
    );
    let many = r#"(rolls: 30, all: [(item: "a", chance: "90%")])"#;
    assert_near(nothing("", many), 1e-30, 1e-40);

    // Both come on the same kills, although their counters are apart.
    let keys = r#"pity: {"p": (hard: 4), "q": (hard: 2)},"#;
    let in_step = r#"(item: "a", chance: "0%", pity: "p"), (item: "b", chance: "0%", pity: "q")"#;
    assert_near(nothing(keys, in_step), 0.5, 1e-12);

    // This deck is solved for one item at a time.
    let cards = (1..=15).map(|copies| format!(r#"(item: "c{copies}", weight: {copies}),"#));
    let deck = format!(
        r#"(deck: "d", pick: [{} (nothing: true, weight: 30)])"#,
        String::from_iter(cards)
    );
    assert_near(nothing(r#"decks: {"d": ()},"#, &deck), 30.0 / 150.0, 1e-12);
}

#[test]
fn the_total_of_a_kill_has_a_range_of_its_own() {
    let total = |list: &str| {
        let odds = rules("", list).odds(&Encounter::solo());
        odds.item("a").unwrap().total.clone()
    };
    assert_eq!(
        total(r#"(item: "a"), (rolls: 3, all: [(item: "a", chance: "4/7")])"#),
        1..=4
    );
    assert_eq!(
        total(
            r#"(item: "a", chance: "1/2", amount: 5), (item: "a", chance: "1/2", amount: "2-3")"#
        ),
        2..=8
    );
    assert_eq!(
        total(r#"(pick: [(item: "a", rolls: 2, amount: 5), (item: "a", amount: 7)])"#),
        7..=10
    );
    assert_eq!(
        total(r#"(limit: 2, rolls: 9, item: "a", amount: "1-3")"#),
        2..=6
    );
}
