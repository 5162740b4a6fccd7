//! Pity counters, in rolls and in odds.

use bevy_loot_core::{Actor, Encounter, Pity, Roller, Table, odds::OddsOptions};

use crate::support::{assert_near, assert_odds, kills, rules, sample, stuck_at};

const LUCKY: u64 = 0;
const UNLUCKY: u64 = u64::MAX;

fn gem(counter: &str) -> Table {
    rules(
        &format!(r#"pity: {{"p": ({counter})}},"#),
        r#"(item: "gem", chance: "1%", pity: "p")"#,
    )
}

fn after_misses(counters: &[(&str, u64)]) -> Encounter {
    let mut pity = Pity::default();
    counters
        .iter()
        .for_each(|(counter, misses)| pity.set_misses(*counter, *misses));
    Encounter::by(Actor::default().with_pity(pity))
}

fn banner(second_tier: &str) -> Table {
    rules(
        &format!(
            r#"pity: {{"five": (rarity: "five", soft_start: 74, step: "6%", hard: 90, featured: "50%"),
                "four": (rarity: "four", soft_start: 9, step: "51%", hard: 10, {second_tier})}},"#
        ),
        r#"(pity: ["five", "four"], pick: [(weight: 3, item: "star", rarity: "five", featured: true),
            (weight: 3, item: "other", rarity: "five"), (weight: 51, item: "four", rarity: "four"),
            (weight: 943, item: "dust")])"#,
    )
}

#[test]
fn a_natural_hit_restarts_the_count() {
    let (table, mut encounter) = (gem("hard: 12"), Encounter::solo());
    let hits = (1..=30).filter(|draw| {
        !stuck_at(
            if *draw == 5 { LUCKY } else { UNLUCKY },
            &table,
            &mut encounter,
        )
        .is_empty()
    });
    assert_eq!(hits.collect::<Vec<_>>(), [5, 17, 29]);
}

#[test]
fn a_lowered_cap_hits_at_once() {
    let (table, mut encounter) = (gem("hard: 30"), after_misses(&[("p", 50)]));
    assert_eq!(
        table.odds(&encounter).counter("p").unwrap().remaining.worst,
        Some(1)
    );
    assert_eq!(
        table
            .odds_with(&encounter, OddsOptions::default().next_kill())
            .chance("gem"),
        1.0
    );
    let mut roller = Roller::new(1);
    let draw = roller.roll(&table, &mut encounter).stacks[0].pity.unwrap();
    assert_eq!((draw.counter.as_str(), draw.draw), ("p", 51));
}

#[test]
fn a_step_without_a_soft_start_begins_on_the_first_draw() {
    let odds = gem(r#"step: "33%""#).odds(&after_misses(&[("p", 1)]));
    let counter = odds.counter("p").unwrap();
    assert_near(counter.fresh.mean, 1.0 + 0.66 + 0.66 * 0.33, 1e-12);
    assert_near(counter.remaining.mean, 1.33, 1e-12);
    assert_near(counter.next_chance(), 0.67, 1e-12);
    assert_eq!(
        (counter.fresh.worst, counter.sure_at(), counter.misses),
        (Some(3), Some(3), 1)
    );
}

#[test]
fn tiers_have_the_known_figures() {
    for (second_tier, rate, tolerance) in
        [("", 0.13057, 5e-6), (r#"reset_by: ["five"]"#, 0.1235, 5e-5)]
    {
        let table = banner(second_tier);
        let odds = table.odds(&Encounter::solo());
        assert!(odds.is_exact());
        assert_near(
            odds.counter("five")
                .unwrap()
                .fresh_featured
                .as_ref()
                .unwrap()
                .mean,
            93.446,
            5e-4,
        );
        assert_near(odds.counter("four").unwrap().rate, rate, tolerance);
        assert_eq!(
            sample(&table, &Encounter::solo(), 20_000, 1).disagreement(&odds),
            None
        );
    }
}

#[test]
fn a_tier_that_was_due_stays_due_unless_it_is_reset() {
    for (second_tier, next) in [("", "four"), (r#"reset_by: ["five"]"#, "dust")] {
        let (table, mut encounter) = (
            banner(second_tier),
            after_misses(&[("five", 89), ("four", 9)]),
        );
        assert_eq!(
            [(); 2].map(|()| stuck_at(UNLUCKY, &table, &mut encounter)),
            [["other"], [next]]
        );
    }
}

#[test]
fn a_lost_featured_roll_makes_the_next_hit_sure() {
    let (table, mut encounter) = (banner(""), Encounter::solo());
    let drops = (0..4 * 83).map(|_| stuck_at(UNLUCKY, &table, &mut encounter)[0]);
    // The ramp reaches 100% on draw 90.
    assert_eq!(
        drops
            .filter(|item| ["star", "other"].contains(item))
            .collect::<Vec<_>>(),
        ["other", "star", "other"]
    );
    let odds = table.odds(&encounter);
    let five = odds.counter("five").unwrap();
    assert!(five.owes_featured);
    assert_near(
        five.remaining_featured.as_ref().unwrap().mean,
        five.remaining.mean,
        1e-9,
    );
}

#[test]
fn keep_rate_keeps_the_rate() {
    for (rate, constant) in [
        (0.05, 0.003801658303553),
        (0.25, 0.084744091852317),
        (0.5, 0.302103025348742),
    ] {
        let table = gem(&format!("keep_rate: true, base: {rate}"));
        assert_near(
            table
                .odds(&Encounter::solo())
                .counter("p")
                .unwrap()
                .chance_on(1),
            constant,
            1e-14,
        );
        assert_odds(&table, &Encounter::solo(), &[("gem", rate, rate)]);
    }
    let capped = gem("keep_rate: true, base: 0.1, hard: 15");
    assert_odds(&capped, &Encounter::solo(), &[("gem", 0.1, 0.1)]);
    assert_eq!(capped.odds(&Encounter::solo()).wait("gem").worst, Some(15));
}

#[test]
fn the_counters_are_the_recipients_else_the_sources_else_none() {
    let (table, mut roller) = (gem("hard: 1"), Roller::new(1));
    let never = rules(
        r#"pity: {"p": (hard: 9)},"#,
        r#"(item: "gem", chance: 0, pity: "p")"#,
    );
    for (killer, source_misses) in [(Actor::player(), 0), (Actor::default(), 1)] {
        let mut encounter = Encounter::by(killer).with_source(Actor::player());
        assert!(!roller.roll(&never, &mut encounter).lacked_pity);
        assert_eq!(encounter.source.pity.unwrap().misses("p"), source_misses);
    }
    assert!(roller.roll(&table, &mut Encounter::default()).lacked_pity);
    assert_odds(&table, &Encounter::default(), &[("gem", 0.01, 0.01)]);
}

#[test]
fn a_counter_waits_while_its_targets_cannot_drop() {
    let keys = r#"facts: {"open": false}, pity: {"p": (items: ["gem"], hard: 2)}, stock: {"none": (total: 0)},"#;
    for rule in [
        r#"(pity: "p", pick: [(item: "gem", when: "open"), (item: "dust")])"#,
        r#"(pity: "p", pick: [(item: "gem", stock: "none"), (item: "dust")])"#,
        r#"(pity: "p", pick: [(item: "gem", weight: "if(open, 1, 0)"), (item: "dust")])"#,
        r#"(pity: "p", pick: [(item: "gem"), (item: "dust")], skip_owned: true)"#,
        r#"(pity: "p", chance: "1/2", all: [(item: "gem", when: "open")])"#,
        r#"(pity: "p", chance: "1/2", item: "gem", skip_owned: true)"#,
    ] {
        let mut encounter = after_misses(&[("p", 1)]);
        encounter.players[0].owned = Some(["gem"].into_iter().collect());
        let drops = kills(&mut Roller::new(1), &rules(keys, rule), &mut encounter, 5).concat();
        assert_eq!(
            (
                drops.contains(&"gem"),
                encounter.pity(0).unwrap().misses("p")
            ),
            (false, 1),
            "{rule}"
        );
    }
}

#[test]
fn tables_share_a_counter_and_can_restart_one_that_they_never_heard_of() {
    let keys = r#"pity: {"p": (hard: 3, reset_by: ["q"]), "q": (hard: 1)},"#;
    let [a, b] =
        ["a", "b"].map(|item| rules(keys, &format!(r#"(item: "{item}", chance: 0, pity: "p")"#)));
    let mut encounter = Encounter::solo();
    assert_eq!(
        [&a, &a, &b, &a].map(|table| stuck_at(LUCKY, table, &mut encounter).concat()),
        ["", "", "b", ""]
    );
    stuck_at(
        LUCKY,
        &rules(
            r#"pity: {"q": (hard: 1)},"#,
            r#"(item: "c", chance: 0, pity: "q")"#,
        ),
        &mut encounter,
    );
    assert_eq!(encounter.pity(0).unwrap().misses("p"), 0);
}

#[test]
fn counters_that_keep_step_drop_together() {
    let table = rules(
        r#"pity: {"p": (hard: 2), "q": (hard: 4)},"#,
        r#"(item: "gem", chance: 0, pity: "p"), (item: "gem", chance: 0, pity: "q")"#,
    );
    assert_odds(&table, &Encounter::solo(), &[("gem", 0.5, 0.75)]);
    assert_odds(&table, &after_misses(&[("q", 1)]), &[("gem", 0.75, 0.75)]);
}

#[test]
fn a_hit_may_drop_through_a_fallback() {
    let table = rules(
        r#"pity: {"p": (items: ["star", "standard"], hard: 2)},"#,
        r#"(pity: "p", pick: [(item: "junk"),
            (all: [(item: "star", chance: "1/4", on_failed_roll: [(item: "standard")])])])"#,
    );
    // A hit takes one draw or two, equally often, so two draws in three are hits.
    let hit = 2.0 / 3.0;
    let chances = [
        ("junk", 1.0 - hit),
        ("star", hit / 4.0),
        ("standard", hit * 0.75),
    ];
    let expected = chances.map(|(item, chance)| (item, chance, chance));
    assert_odds(&table, &Encounter::solo(), &expected);
}
