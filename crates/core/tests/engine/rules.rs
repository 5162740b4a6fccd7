//! What each rule means, in the odds and in the rolls.

use bevy_loot_core::{Actor, Encounter, Limit, Roller};

use crate::support::{assert_near, assert_odds, kills, names, rules, stacks, stuck_at, table};

#[track_caller]
fn dropped(keys: &str, list: &str) -> Vec<(&'static str, u64)> {
    stacks(&rules(keys, list), &Encounter::solo())
        .iter()
        .map(|stack| (stack.item.as_str(), stack.amount))
        .collect()
}

#[test]
fn entries_of_weight_0_never_come_at_either_end_of_the_generator() {
    for zero in ["0", r#""n""#] {
        let entries = format!(
            r#"(item: "junk", weight: {zero}), (item: "gem", weight: 3), (item: "dust", weight: {zero})"#
        );
        let one = rules(r#"facts: {"n": 0},"#, &format!("(pick: [{entries}])"));
        let two = rules(
            r#"facts: {"n": 0},"#,
            &format!("(pick: [{entries}, {entries}])"),
        );
        for (table, output) in [(&one, 0), (&one, u64::MAX), (&two, 0), (&two, u64::MAX)] {
            assert_eq!(stuck_at(output, table, &mut Encounter::solo()), ["gem"]);
        }
    }
}

#[test]
fn formulas_that_leave_no_weight_are_a_failed_condition() {
    let pick = r#"(pick: [(item: "a", weight: "n"), (item: "b", weight: "n - 5"), (item: "c", weight: "1 / n")],
        on_failed_roll: [(item: "roll")], on_failed_condition: [(item: "condition")])"#;
    assert_odds(
        &rules(r#"facts: {"n": 0},"#, pick),
        &Encounter::solo(),
        &[("condition", 1.0, 1.0)],
    );
}

#[test]
fn equal_weights_are_thirds_and_ranges_include_both_ends() {
    let table = rules(
        "",
        r#"(pick: [(item: "a", amount: "2-4"), (item: "b"), (item: "c")])"#,
    );
    let third = 1.0 / 3.0;
    assert_odds(
        &table,
        &Encounter::solo(),
        &[("a", third, 1.0), ("b", third, third), ("c", third, third)],
    );
    let boundary = u64::MAX / 3;
    let outputs = [
        1,
        boundary,
        boundary + 1,
        2 * boundary,
        2 * boundary + 1,
        u64::MAX,
    ];
    assert_eq!(
        outputs.map(|output| stuck_at(output, &table, &mut Encounter::solo())[0]),
        ["a", "a", "b", "b", "c", "c"]
    );
    assert_eq!(
        crate::support::sample(&table, &Encounter::solo(), 200, 1).ranges[&"a".into()],
        [2, 4]
    );
}

#[test]
fn huge_numbers_never_wrap() {
    for weight in ["18446744073709551615", "9223372036854775807", "1e300"] {
        let table = rules(
            "",
            &format!(r#"(pick: [(item: "a", weight: {weight}), (item: "b", weight: {weight})])"#),
        );
        assert_odds(
            &table,
            &Encounter::solo(),
            &[("a", 0.5, 0.5), ("b", 0.5, 0.5)],
        );
    }
    assert_eq!(
        dropped("", r#"(item: "gold", amount: 200, scale: 1e9)"#),
        [("gold", 200_000_000_000)]
    );
}

#[test]
fn a_formula_past_a_limit_cuts_the_roll_short_and_says_so() {
    for (rule, limit, count) in [
        (r#"(item: "a", amount: "=n")"#, Limit::Amount, 1),
        (r#"(item: "a", amount: 2, scale: "n")"#, Limit::Amount, 1),
        (r#"(item: "a", rolls: "=n")"#, Limit::Rolls, 65_535),
        (
            r#"(rolls: 2, all: [(item: "a", rolls: "=min(n, 40000)")])"#,
            Limit::Stacks,
            65_535,
        ),
        (
            r#"(rolls: "=min(n, 9000)", all: [(item: "a", amount: 0, rolls: "=min(n, 9000)")])"#,
            Limit::Visits,
            0,
        ),
    ] {
        let mut roller = Roller::new(1);
        let rolled = roller.roll(
            &rules(r#"facts: {"n": 1e300},"#, rule),
            &mut Encounter::solo(),
        );
        assert_eq!(
            (rolled.cut_short, rolled.stacks.len()),
            (Some(limit), count),
            "{rule}"
        );
        assert!(rolled.stacks.iter().all(|stack| stack.amount < 1 << 53));
    }
}

#[test]
fn unique_rolls_stop_when_no_entry_is_left() {
    let table = rules(
        "",
        r#"(rolls: 5, unique: true, pick: [(item: "a"), (item: "b", weight: 0), (item: "c")])"#,
    );
    assert_odds(
        &table,
        &Encounter::solo(),
        &[("a", 1.0, 1.0), ("c", 1.0, 1.0)],
    );
}

#[test]
fn nested_gates_multiply() {
    let table = rules(
        "",
        r#"(chance: "1/2", all: [(chance: "1/5", pick: [(item: "a"), (item: "b")])])"#,
    );
    assert_odds(
        &table,
        &Encounter::solo(),
        &[("a", 0.05, 0.05), ("b", 0.05, 0.05)],
    );
}

#[test]
fn skip_owned_gives_each_item_once_and_then_the_fallback() {
    let pick = r#"(skip_owned: true, pick: [(item: "a"), (item: "b"), (item: "c")], on_failed_condition: [(item: "dust")])"#;
    let (table, mut roller) = (rules("", pick), Roller::new(1));
    let mut encounter = Encounter::by(Actor::player().with_owned(["b"].into_iter().collect()));
    assert_odds(&table, &encounter, &[("a", 0.5, 0.5), ("c", 0.5, 0.5)]);
    let odds = table.odds(&encounter);
    assert_eq!(
        [
            odds.wait("a").worst,
            odds.wait("dust").p50,
            odds.wait("b").p50
        ],
        [Some(2), Some(3), None]
    );

    let mut three = [(); 3].map(|()| {
        let rolled = roller.roll(&table, &mut encounter);
        encounter.collect(&rolled.stacks);
        names(&rolled.stacks)
    });
    three[..2].sort();
    assert_eq!(three, [["a"], ["c"], ["dust"]]);
}

#[test]
fn a_spent_branch_leaves_the_choice_through_nested_tables() {
    let table = rules(
        r#"tables: {"heavy": [(item: "a")]},"#,
        r##"(unique_items: true, rolls: 2, pick: [(weight: 8, table: "#heavy"), (item: "b"), (item: "c")])"##,
    );
    let (a, b) = (0.8 + 0.2 * 8.0 / 9.0, 0.1 + 0.8 * 0.5 + 0.1 / 9.0);
    assert_odds(
        &table,
        &Encounter::solo(),
        &[("a", a, a), ("b", b, b), ("c", b, b)],
    );
}

#[test]
fn a_chain_never_changes_its_rules_outcome() {
    let first =
        r#"(first: [(item: "a", chance: "1/4", on_failed_roll: [(item: "b")]), (item: "c")])"#;
    assert_odds(
        &rules("", first),
        &Encounter::solo(),
        &[("a", 0.25, 0.25), ("b", 0.75, 0.75), ("c", 0.75, 0.75)],
    );
    assert_eq!(
        dropped(
            "",
            r#"(item: "a", amount: 0, on_failed_roll: [(item: "b")])"#
        ),
        [("b", 1)]
    );
    assert_eq!(
        dropped("", r#"(item: "a", rolls: 2, on_success: [(item: "b")])"#),
        [("a", 1), ("a", 1), ("b", 1)]
    );
}

#[test]
fn an_entry_whose_condition_fails_leaves_with_its_chains() {
    let gone = r#"item: "a", when: "flag", on_failed_condition: [(item: "chain")]"#;
    let flag = r#"facts: {"flag": false},"#;
    assert_odds(
        &rules(flag, &format!(r#"(pick: [({gone}), (item: "b")])"#)),
        &Encounter::solo(),
        &[("b", 1.0, 1.0)],
    );
    let round = format!(
        r#"(round_table: [({gone}, chance: "90%"), (item: "b", chance: "30%"), (item: "c")])"#
    );
    assert_odds(
        &rules(flag, &round),
        &Encounter::solo(),
        &[("b", 0.3, 0.3), ("c", 0.7, 0.7)],
    );
}

#[test]
fn with_reaches_the_rules_own_keys_and_body_but_not_its_chains() {
    let rule = r#"(with: {"n": "=n + 1"}, when: "n == 2", chance: "n / 2", rolls: "=n", scale: "n",
        item: "a", amount: "=n", on_success: [(item: "b", amount: "=n")])"#;
    assert_eq!(
        dropped(r#"facts: {"n": 1},"#, rule),
        [("a", 4), ("a", 4), ("b", 1)]
    );
}

#[test]
fn chains_are_outside_their_rules_scale_rarity_props_and_limit() {
    let rule = r#"(item: "a", scale: 3, rarity: "rare", props: {"p": 1}, limit: 1, hidden: true, on_success: [(item: "b")])"#;
    let chained = stacks(&rules("", rule), &Encounter::solo()).remove(1);
    assert_eq!(
        (
            chained.amount,
            chained.rarity,
            chained.props.is_empty(),
            chained.hidden
        ),
        (1, None, true, true)
    );
}

#[test]
fn a_fact_comes_from_the_nearest_holder() {
    let table = rules(
        r#"facts: {"n": 1},"#,
        r#"(item: "a", amount: "=n"), (item: "b", amount: "=source.n")"#,
    );
    let amounts = |encounter: &Encounter| {
        stacks(&table, encounter)
            .iter()
            .map(|stack| stack.amount)
            .collect::<Vec<_>>()
    };
    let mut encounter = Encounter::solo();
    assert_eq!(amounts(&encounter), [1, 1]);
    encounter.world.set("n", 2);
    assert_eq!(amounts(&encounter), [2, 1]);
    encounter.source.facts.set("n", 3);
    assert_eq!(amounts(&encounter), [3, 3]);
    encounter.players[0].facts.set("n", 4);
    assert_eq!(amounts(&encounter), [4, 3]);

    let mut roller = Roller::new(1);
    let rolled = roller.roll(&table, &mut Encounter::solo().with_fact("n", "two"));
    assert_eq!(
        (rolled.mistyped_fact, rolled.stacks[0].amount),
        (Some("n".into()), 1)
    );
}

#[test]
fn scales_are_exact_and_round_each_stack_once() {
    assert_eq!(
        dropped("", r#"(item: "a", amount: 100, scale: 1.15)"#),
        [("a", 115)]
    );
    assert_eq!(
        dropped(
            "",
            r#"(scale: 3, all: [(item: "a", amount: 5, scale: 0.5)])"#
        ),
        [("a", 7)]
    );
    assert_odds(
        &rules("", r#"(item: "a", amount: "1-4", scale: 0.5)"#),
        &Encounter::solo(),
        &[("a", 0.75, 1.0)],
    );
}

#[test]
fn a_limit_stops_the_body() {
    let table = rules(
        "",
        r#"(limit: 1, all: [(item: "a", chance: "1/2"), (item: "b", chance: "1/2"), (item: "c")])"#,
    );
    assert_odds(
        &table,
        &Encounter::solo(),
        &[("a", 0.5, 0.5), ("b", 0.25, 0.25), ("c", 0.25, 0.25)],
    );
}

#[test]
fn the_innermost_rarity_wins_and_then_the_items_list() {
    let table = rules(
        r#"items: {"a": (rarity: "listed", value: 10)},"#,
        r#"(item: "a"), (rarity: "outer", all: [(item: "a", amount: 2), (item: "a", rarity: "inner")])"#,
    );
    let rarities: Vec<_> = stacks(&table, &Encounter::solo())
        .iter()
        .map(|stack| stack.rarity.unwrap())
        .collect();
    assert_eq!(rarities, ["listed", "outer", "inner"]);
    assert_eq!(table.odds(&Encounter::solo()).mean_value, 40.0);
}

#[test]
fn until_hit_is_a_conditional_choice() {
    let entries = r#"[(item: "a", chance: "1/2"), (item: "b", chance: "1/4")]"#;
    for (body, a) in [("first", 0.5 / 0.625), ("round_table", 2.0 / 3.0)] {
        let table = rules("", &format!("(until_hit: true, {body}: {entries})"));
        assert_odds(
            &table,
            &Encounter::solo(),
            &[("a", a, a), ("b", 1.0 - a, 1.0 - a)],
        );
    }
}

#[test]
fn luck_bends_a_chance() {
    let chance = |written: &str, kind: &str, luck: f64| {
        let table = rules(
            "",
            &format!(r#"(item: "a", chance: "{written}", luck: "{kind}")"#),
        );
        table
            .odds(&Encounter::solo().with_fact("luck", luck))
            .chance("a")
    };
    assert_eq!(
        [-2.0, 0.5, 9.0].map(|luck| chance("1/4", "linear", luck)),
        [0.0, 0.375, 1.0]
    );
    let (good, bad) = (
        (1.0 / 2.0 + 1.0 / 3.0) / 2.0,
        (1.0 / 4.0 + 1.0 / 5.0 + 1.0 / 6.0 + 1.0 / 7.0) / 4.0,
    );
    assert_near(chance("1/4", "terraria", 0.5), (0.25 + good) / 2.0, 1e-12);
    assert_near(chance("1/4", "terraria", -3.0), bad, 1e-12);
    // The fraction is not reduced.
    assert_near(chance("2/8", "terraria", 1.0), 2.0 * bad, 1e-12);
    assert_eq!(chance("1/1", "terraria", 1.0), 1.0);
}

#[test]
fn kills_are_counted_for_each_player_and_table() {
    let table = rules(
        "",
        r#"(item: "first", when: "first_kill"), (item: "third", when: "kills == 2")"#,
    );
    let mut roller = Roller::new(1);
    for id in ["ada", "bo"] {
        let drops = kills(
            &mut roller,
            &table,
            &mut Encounter::by(Actor::player().with_id(id)),
            4,
        );
        assert_eq!(drops, [&["first"][..], &[], &["third"], &[]]);
    }
}

#[test]
fn float_error_does_not_cost_a_formula_one_unit() {
    let table = table(
        r#"(facts: {"level": 100}, drops: [
            (item: "a", amount: "=100 * 1.15"), (item: "b", amount: "=level * 29%"), (item: "c", amount: "=floor(level * 1.15)"),
            (item: "d", amount: 100, scale: "=1 + level * 0.0015"), (item: "e", amount: "=level - 0.000001"),
        ])"#,
    );
    let amounts: Vec<_> = stacks(&table, &Encounter::solo())
        .iter()
        .map(|stack| stack.amount)
        .collect();
    assert_eq!(amounts, [115, 29, 115, 115, 99]);
}
