//! Needs whose answers are known from arithmetic.

use bevy_loot_core::{
    Encounter, Table,
    analysis::{
        self, Farm, FarmError, FarmSource, Need, NeedError, NeedReport, NeedUnit, StackFilter,
    },
};

use crate::support::{assert_near, rules};

fn farm(table: &Table) -> Farm {
    Farm::new(Encounter::solo()).with_source(FarmSource::new(table))
}

fn at_rates(sources: &[(&Table, f64)]) -> Farm {
    let mut farm = Farm::new(Encounter::solo());
    for (table, rate) in sources {
        farm = farm.with_source(FarmSource::new(table).per_hour(*rate));
    }
    farm
}

fn ask(farm: &Farm, needs: &[(&str, u64)]) -> Result<NeedReport, NeedError> {
    let needs: Vec<_> = needs
        .iter()
        .map(|(item, amount)| Need::new(*item, *amount))
        .collect();
    analysis::need(farm, &needs)
}

#[track_caller]
fn assert_mean(farm: &Farm, needs: &[(&str, u64)], mean: f64) -> NeedReport {
    let report = ask(farm, needs).unwrap();
    assert!(report.exact, "{report:?}");
    assert_near(report.mean.value, mean, mean * 1e-8);
    report
}

#[track_caller]
fn refusal(farm: &Farm, needs: &[(&str, u64)]) -> String {
    ask(farm, needs).unwrap_err().to_string()
}

#[test]
fn several_copies_follow_the_binomial_distribution() {
    let table = rules("", r#"(item: "gem", chance: "1/4")"#);
    let report = assert_mean(&farm(&table), &[("gem", 3)], 12.0);
    assert_eq!((report.unit, report.worst), (NeedUnit::Kills, None));
    // 3 or 4 of 4.
    assert_near(report.chance_by(4.0).value, 13.0 / 256.0, 1e-14);
    assert_eq!(report.chance_by(2.0).value, 0.0);
}

#[test]
fn very_rare_drops_stay_exact() {
    let table = rules(
        "",
        r#"(item: "a", chance: "1/1000000"), (item: "b", chance: "1/3000000")"#,
    );
    assert_mean(&farm(&table), &[("a", 3)], 3e6);
    let either = 1e-6 + 1.0 / 3e6 - 1.0 / 3e12;
    assert_mean(&farm(&table), &[("a", 1), ("b", 1)], 4e6 - 1.0 / either);
}

#[test]
fn a_guarantee_gives_a_worst_case_and_a_start_shortens_it() {
    let table = rules(
        r#"pity: {"p": (hard: 10)},"#,
        r#"(item: "pet", chance: "10%", pity: "p"), (item: "coin", amount: "2-5")"#,
    );
    let one = (1.0 - 0.9_f64.powi(10)) / 0.1;
    let mut farm = farm(&table);
    assert_eq!(
        assert_mean(&farm, &[("pet", 3)], 3.0 * one).worst,
        Some(30.0)
    );
    assert_eq!(
        ask(&farm, &[("pet", 1), ("coin", 25)]).unwrap().worst,
        Some(13.0)
    );
    farm.encounter.pity_mut(0).unwrap().set_misses("p", 9);
    assert_eq!(
        assert_mean(&farm, &[("pet", 3)], 1.0 + 2.0 * one).worst,
        Some(21.0)
    );
}

#[test]
fn dice_and_random_rounding_count_by_their_real_chances() {
    let dice = rules("", r#"(item: "gold", amount: "2d6")"#);
    assert_near(
        ask(&farm(&dice), &[("gold", 10)])
            .unwrap()
            .chance_by(1.0)
            .value,
        6.0 / 36.0,
        1e-14,
    );
    let rounded = rules("", r#"(item: "gold", scale: 1.25, round: "random")"#);
    assert_mean(&farm(&rounded), &[("gold", 2)], 1.75);
}

#[test]
fn formulas_of_kills_are_followed() {
    let table = rules(
        "",
        r#"(item: "gold", amount: "=kills + 1"), (item: "medal", when: "kills >= 100000", chance: "1/2")"#,
    );
    assert_eq!(
        assert_mean(&farm(&table), &[("gold", 55)], 10.0).worst,
        Some(10.0)
    );
    assert_mean(&farm(&table), &[("medal", 2)], 100_004.0);
    let later = Farm::new(Encounter::solo()).with_source(FarmSource::new(&table).after_kills(54));
    assert_mean(&later, &[("gold", 55)], 1.0);
}

#[test]
fn a_set_of_alike_items_takes_few_states() {
    let entries: Vec<_> = (0..60)
        .map(|index| format!(r#"(item: "p{index}")"#))
        .collect();
    let names: Vec<_> = (0..60).map(|index| format!("p{index}")).collect();
    let needs: Vec<_> = names.iter().map(|name| (name.as_str(), 1)).collect();
    let table = rules("", &format!("(pick: [{}])", entries.join(",")));
    let harmonic = |count: u32| (1..=count).map(|n| 1.0 / f64::from(n)).sum::<f64>();
    assert_mean(&farm(&table), &needs, 60.0 * harmonic(60));
    assert_mean(&farm(&table), &needs[10..30], 60.0 * harmonic(20));
    let table = rules(
        "",
        &format!(
            r#"(chance: "1/5", skip_owned: true, pick: [{}])"#,
            entries.join(",")
        ),
    );
    assert_mean(&farm(&table), &needs, 300.0);

    // Two of each face of a die: 390968681 / 16200000 throws.
    let die = rules("", &format!("(pick: [{}])", entries[..6].join(",")));
    let twice: Vec<_> = names[..6].iter().map(|name| (name.as_str(), 2)).collect();
    assert_mean(&farm(&die), &twice, 390_968_681.0 / 16_200_000.0);
}

#[test]
fn many_items_that_drop_together_are_exact() {
    let entries: Vec<_> = (0..40)
        .map(|index| format!(r#"(item: "p{index}")"#))
        .collect();
    let names: Vec<_> = (0..40).map(|index| format!("p{index}")).collect();
    let needs: Vec<_> = names.iter().map(|name| (name.as_str(), 2)).collect();
    let table = rules(
        "",
        &format!(r#"(chance: "1/8", all: [{}])"#, entries.join(",")),
    );
    assert_mean(&farm(&table), &needs, 16.0);
}

#[test]
fn a_deck_gives_two_prizes_by_their_places_in_it() {
    let table = rules(
        r#"decks: {"box": (refill: false)},"#,
        r#"(deck: "box", pick: [(item: "grand"), (item: "second"), (weight: 8, item: "gem"), (weight: 40, item: "coin")])"#,
    );
    // The later of 2 places among 50 is at 2 · 51 / 3 on average.
    assert_eq!(
        assert_mean(&farm(&table), &[("grand", 1), ("second", 1)], 34.0).worst,
        Some(50.0)
    );
    assert_eq!(
        refusal(&farm(&table), &[("gem", 9)]),
        "at most 8 of `gem` can drop, and 9 are needed: the deck `box` does not refill"
    );
}

#[test]
fn a_source_has_had_the_whole_part_of_its_rate_times_the_hours() {
    let fast = rules("", r#"(item: "a")"#);
    let slow = rules("", r#"(item: "a", amount: 10), (item: "b", chance: "1/2")"#);
    let farm = at_rates(&[(&fast, 3.0), (&slow, 0.4)]);
    // At 2.5 hours, the fast source has given 7.
    let report = assert_mean(&farm, &[("a", 17)], 2.5);
    assert_eq!(
        (report.unit, report.worst, report.kills.worst),
        (NeedUnit::Hours, Some(2.5), Some(8))
    );
    assert_mean(&farm, &[("a", 18)], 8.0 / 3.0);
    let report = assert_mean(&farm, &[("b", 1)], 5.0);
    assert_eq!(
        [2.49, 2.5, 5.0].map(|hours| report.chance_by(hours).value),
        [0.0, 0.5, 0.75]
    );
    assert_near(report.quantile(0.9).value, 10.0, 1e-12);
}

#[test]
fn sources_share_counters_variables_and_owned_items() {
    let pity = r#"pity: {"p": (hard: 6)},"#;
    let [a, b] =
        ["a", "b"].map(|item| rules(pity, &format!(r#"(item: "{item}", chance: 0, pity: "p")"#)));
    // The kills go a a b a a b, so every hit is a `b`.
    let shared = at_rates(&[(&a, 2.0), (&b, 1.0)]);
    assert_mean(&shared, &[("b", 2)], 4.0);

    let key = r#"variables: {"key": (max: 1)},"#;
    let guard = rules(key, r#"(item: "key", update: {"key": "1"})"#);
    let chest = rules(
        key,
        r#"(item: "gem", when: "key == 1", update: {"key": "0"})"#,
    );
    assert_mean(
        &at_rates(&[(&guard, 1.0), (&chest, 4.0)]),
        &[("gem", 3)],
        3.0,
    );

    let giver = rules("", r#"(item: "x")"#);
    let set = rules(
        "",
        r#"(skip_owned: true, pick: [(item: "x"), (item: "y")])"#,
    );
    assert_mean(&at_rates(&[(&giver, 2.0), (&set, 1.0)]), &[("y", 1)], 1.0);
}

#[test]
fn each_source_reads_its_own_facts() {
    let table = rules(
        r#"facts: {"cap": 1}, variables: {"n": (max: 9)},"#,
        r#"(item: "a", when: "n < cap", update: {"n": "n + 1"})"#,
    );
    let source = FarmSource::new(&table).per_hour(1.0).with_fact("cap", 5);
    let farm = Farm::new(Encounter::solo()).with_source(source);
    assert_mean(&farm, &[("a", 5)], 5.0);
    assert!(refusal(&farm, &[("a", 6)]).starts_with("at most 5"));
}

#[test]
fn props_are_counted_jointly() {
    let table = rules(
        r#"tables: {"affixes": [(rolls: 2, unique_items: true, pick: [(item: "fire"), (item: "ice"), (item: "life")])]},"#,
        r##"(item: "sword", props: {"affixes": (table: "#affixes")})"##,
    );
    let sword = || StackFilter::item("sword");
    let chance = |filter| {
        analysis::matching(&table, &Encounter::solo(), &filter)
            .chance
            .value
    };
    assert_near(
        chance(sword().has("affixes", "ice").lacks("affixes", "fire")),
        1.0 / 3.0,
        1e-14,
    );
    // One sword in three has both. Otherwise the other affix takes 1.5 more.
    let needs = ["fire", "ice"].map(|affix| Need::new(sword().has("affixes", affix), 1));
    assert_near(
        analysis::need(&farm(&table), &needs).unwrap().mean.value,
        2.0,
        1e-9,
    );
}

#[test]
fn the_props_of_a_stack_share_their_exclusive_groups() {
    let table = rules(
        r#"tables: {"one": [(pick: [(item: "fire", exclusive: "heat"), (item: "life")])]},"#,
        r##"(item: "sword", props: {"a": (stacks: "#one"), "b": (stacks: "#one")})"##,
    );
    let odds = analysis::matching(
        &table,
        &Encounter::solo(),
        &StackFilter::default().has("b", "fire"),
    );
    assert!(odds.chance.exact);
    assert_near(odds.chance.value, 0.25, 1e-14);
}

#[test]
fn a_prop_that_reads_a_variable_is_estimated() {
    let table = rules(
        r#"variables: {"turn": (max: 1)},"#,
        r#"(item: "sword", props: {"side": (formula: "turn")}, update: {"turn": "1 - turn"})"#,
    );
    let filter = StackFilter::item("sword").has("side", 1);
    let report = analysis::need(&farm(&table), &[Need::new(filter, 2)]).unwrap();
    assert!(
        !report.exact && report.mean.interval.contains(4.0),
        "{report:?}"
    );
}

#[test]
fn some_players_may_never_finish() {
    let table = rules("", r#"(item: "cup", when: "kills < 3", chance: "1/2")"#);
    let report = ask(&farm(&table), &[("cup", 2)]).unwrap();
    assert!(report.exact && report.mean.value.is_infinite());
    assert_near(report.chance_by(1e9).value, 0.5, 1e-14);
    assert_eq!((report.kills.p50, report.kills.p90), (Some(3), None));
}

#[test]
fn an_impossible_need_says_why() {
    let table = rules(
        r#"facts: {"night": false}, variables: {"pelts": (max: 8), "chosen": (max: 1)}, stock: {"few": (total: 5)},"#,
        r#"(item: "pelt", chance: "40%", when: "pelts < 8", update: {"pelts": "pelts + 1"}),
        (item: "early", when: "kills < 100", chance: "10%"), (item: "fang", when: "night"), (item: "relic", skip_owned: true), (item: "car", stock: "few"),
        (when: "chosen == 0", update: {"chosen": "1"}, pick: [(item: "cat"), (item: "dog")])"#,
    );
    for (needs, part) in [
        (
            &[("pelt", 1_000_000_000)][..],
            "at most 8 of `pelt` can drop",
        ),
        (&[("pelt", 9)], "its condition is \"pelts"),
        (
            &[("fang", 1)],
            "`fang` cannot drop for this player with these facts: its condition is \"night\"",
        ),
        (&[("relic", 2)], "`skip_owned` gives it only once"),
        (&[("car", 6)], "the stock pool `few` never refills"),
        (&[("cat", 1), ("dog", 1)], "gets them together"),
        (&[("early", 90)], "almost no player gets this much"),
        (&[("moon", 1)], "no source drops `moon`"),
        (&[("pelt", 0)], "nothing is needed"),
    ] {
        for farm in [
            farm(&table),
            at_rates(&[(&table, 3.0), (&rules("", r#"(item: "z")"#), 2.0)]),
        ] {
            let message = refusal(&farm, needs);
            assert!(message.contains(part), "{message}");
        }
    }
}

#[test]
fn a_rounding_error_is_not_a_chance_to_pass_a_cap() {
    let capped = rules("", r#"(item: "honor", amount: "1-3", skip_owned: 1000)"#);
    let message = refusal(&farm(&capped), &[("honor", 6000)]);
    assert!(message.contains("at most 1,002"), "{message}");
}

#[test]
fn wrong_sources_are_refused() {
    let table = rules("", r#"(item: "a")"#);
    let error = |farm: Farm| ask(&farm, &[("a", 1)]).unwrap_err();
    assert_eq!(
        error(Farm::new(Encounter::solo())),
        FarmError::NoSources.into()
    );
    let two = farm(&table).with_source(FarmSource::new(&table).per_hour(1.0));
    assert_eq!(error(two), FarmError::NoRate(table.path()).into());
    for rate in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert!(matches!(
            error(at_rates(&[(&table, rate)])),
            NeedError::Farm(FarmError::BadRate(_))
        ));
    }
}

#[test]
fn a_need_with_too_many_amounts_is_estimated_or_refused() {
    let table = rules("", r#"(item: "gold", amount: "1-10000000")"#);
    // Uniform numbers from 0 to 1 take e draws to exceed 1.
    let report = ask(&farm(&table), &[("gold", 10_000_000)]).unwrap();
    assert!(
        !report.exact && report.mean.interval.contains(std::f64::consts::E),
        "{report:?}"
    );
    assert!(report.quantile(0.9).number().starts_with('~'));
    assert!(refusal(&farm(&table), &[("gold", u64::MAX)]).contains("too large"));
}
