//! Pity meters.

use bevy_loot_core::{
    Encounter, Pity,
    odds::{OddsOptions, PityMeter},
};

use crate::support::{assert_near, rules};

fn with_misses(counters: &[(&str, u64)]) -> Pity {
    let mut pity = Pity::default();
    for (name, misses) in counters {
        pity.set_misses(*name, *misses);
    }
    pity
}

#[test]
fn a_higher_tier_takes_its_share_first() {
    let table = rules(
        r#"pity: {"five": (rarity: "5", soft_start: 74, step: "6%", hard: 90, featured: "50%"),
            "four": (rarity: "4", hard: 10)},"#,
        r#"(pity: ["five", "four"], pick: [(item: "hero", rarity: "5", featured: true, weight: 3),
            (item: "other", rarity: "5", weight: 3), (item: "gem", rarity: "4", weight: 51),
            (item: "junk", weight: 943)])"#,
    );
    let meters = table.pity_meters(&Encounter::solo(), OddsOptions::default());
    let pity = with_misses(&[("five", 75), ("four", 9)]);
    let [five, four] = ["five", "four"].map(|name| meters.meter(name, &pity).unwrap());
    assert_near(five.next_chance, 0.006 + 3.0 * 0.06, 1e-12);
    assert_near(four.next_chance, 1.0 - 0.186, 1e-12);
    assert_eq!(
        (five.soft_start, five.sure_at, five.draws_left()),
        (Some(74), Some(90), Some(15))
    );
    assert_eq!(
        (five.featured_chance, four.draws_left()),
        (Some(0.5), Some(1))
    );

    let json = serde_json::to_string(&five).unwrap();
    assert_eq!(serde_json::from_str::<PityMeter>(&json).unwrap(), five);
}

#[test]
fn a_meter_follows_the_facts() {
    let table = rules(
        r#"facts: {"level": 1}, pity: {"p": (hard: 20), "q": (hard: 5)},
            tables: {"inner": [(item: "b", chance: "=level / 100", pity: "q")]},"#,
        r##"(item: "a", chance: "10%", pity: "p", when: "level >= 10"),
            (chance: "1/1000", with: {"level": "=level * 2"}, table: "#inner")"##,
    );
    let chances = |level: u32| {
        let encounter = Encounter::solo().with_fact("level", level);
        let meters = table.pity_meters(&encounter, OddsOptions::default());
        ["p", "q", "unknown"].map(|name| Some(meters.meter(name, &Pity::default())?.next_chance))
    };
    assert_eq!(chances(1), [None, Some(0.02), None]);
    assert_eq!(chances(10), [Some(0.1), Some(0.2), None]);
}

fn meter_with(formula: &str) -> PityMeter {
    let table = rules(
        r#"facts: {"roll": 0, "level": 0}, pity: {"p": (hard: 20)},
            tables: {"inner": [(item: "a", chance: "=level / 100", pity: "p")]},"#,
        &format!(
            r##"(with: {{"roll": "={formula}"}}, all: [
                (with: {{"level": "=min(roll, 10)", "roll": "=0"}}, table: "#inner")])"##
        ),
    );
    let meters = table.pity_meters(&Encounter::solo(), OddsOptions::default());
    meters.meter("p", &Pity::default()).unwrap()
}

#[test]
fn values_of_a_random_with_that_give_a_table_the_same_facts_all_count() {
    // Half of the rolls give the levels 1 to 10, and the other half give 10.
    let figure = meter_with("uniform(1, 20)").next_chance_figure();
    assert!(figure.exact);
    assert_near(figure.value, (0.055 + 0.1) / 2.0, 1e-12);
}

#[test]
fn a_meter_from_a_sample_is_marked_as_an_estimate() {
    let figure = meter_with("uniform(1, 10000000) / 1000000").next_chance_figure();
    assert!(figure.percent().starts_with('~'));
    assert!(figure.interval.contains(0.05) && figure.interval.high < 0.12);
}
