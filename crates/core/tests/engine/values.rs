//! Random functions, `amount` in an `update`, the `clock`, and props that read each other.

use bevy_loot_core::{
    Actor, Encounter, Limit, Pity, Roller, Table,
    analysis::{self, Farm, FarmSource, Need, StackFilter},
    odds::OddsOptions,
};

use crate::support::{assert_near, assert_odds, kills, rules, stacks};

const FACTS: &str = r#"facts: {"bonus": 3, "blast": 4, "size": 1},"#;

fn ore(amount: &str) -> Table {
    rules(FACTS, &format!(r#"(item: "ore", amount: "={amount}")"#))
}

fn error(keys: &str, rule: &str) -> String {
    let text = format!("({keys}\ndrops: [{rule}])");
    let errors = Table::parse("t.loot.ron", &text).unwrap_err();
    assert_eq!(errors.len(), 1, "{errors}");
    errors[0].to_string()
}

#[test]
fn random_amounts_have_exact_odds() {
    for (amount, chance, mean) in [
        (
            "binomial(min(9, uniform(3, 7) + uniform(0, bonus)), 1 / blast)",
            0.8230978012084962,
            1.6125,
        ),
        ("uniform(4, 9) * max(1, uniform(0, bonus + 1))", 1.0, 14.3),
        ("best(bonus, uniform(0, 9))", 0.999, 6.975),
        ("worst(bonus, uniform(0, 9))", 0.729, 2.025),
        ("best(0, uniform(0, 9))", 0.9, 4.5),
        ("uniform(-2, 2)", 0.4, 0.6),
        ("uniform(bonus, 1)", 1.0, 3.0),
        ("uniform(1, 4) / 2", 0.75, 1.0),
        ("6 / uniform(0, 2)", 2.0 / 3.0, 3.0),
        ("uniform(1, 2) - uniform(1, 2)", 0.25, 0.25),
        (
            "if(uniform(1, 4) == 1 || !(uniform(0, 1) < 1), 8, 0)",
            0.625,
            5.0,
        ),
    ] {
        assert_odds(&ore(amount), &Encounter::solo(), &[("ore", chance, mean)]);
    }
    let between = rules(
        "",
        r#"(item: "ore", amount: (min: "uniform(-1, 1)", max: 1))"#,
    );
    assert_odds(
        &between,
        &Encounter::solo(),
        &[("ore", 2.0 / 3.0, 2.0 / 3.0)],
    );
}

#[test]
fn what_is_very_likely_is_not_sure() {
    let odds = ore("binomial(5000, 50%)").odds(&Encounter::solo());
    assert!(odds.is_exact());
    assert_near(odds.item("ore").unwrap().mean, 2500.0, 1e-7);
    assert_eq!(odds.item("ore").unwrap().amount, 1..=5000);
    assert_eq!(odds.wait("ore").worst, None);
}

#[test]
fn with_rolls_once_for_the_whole_rule() {
    let solo = Encounter::solo();
    let with = r#"with: {"size": "=uniform(1, 9)"}"#;
    let twice = rules(
        FACTS,
        &format!(r#"(item: "ore", {with}, chance: "size / 9", amount: "=size")"#),
    );
    assert_odds(&twice, &solo, &[("ore", 5.0 / 9.0, 285.0 / 81.0)]);
    let entries =
        r#"[(item: "a", weight: "size"), (item: "b", weight: "10 - size", when: "bonus > 0")]"#;
    let pick = rules(
        FACTS,
        &format!(r#"({with}, when: "size > 6", pick: {entries})"#),
    );
    assert_odds(
        &pick,
        &solo,
        &[("a", 2.4 / 9.0, 2.4 / 9.0), ("b", 0.6 / 9.0, 0.6 / 9.0)],
    );
    let odds = pick.odds(&solo);
    assert_eq!(odds.conditions("a"), None);
    assert_eq!(odds.conditions("b"), Some("bonus is above 0"));

    let mut roller = Roller::new(1);
    roller.set_receipts(true);
    let sure = rules(FACTS, &format!(r#"(item: "ore", {with}, amount: "=size")"#));
    let rolled = roller.roll(&sure, &mut solo.clone());
    let line = format!("rolled size: {}\n", rolled.stacks[0].amount);
    assert!(rolled.receipt.as_ref().unwrap().to_string().contains(&line));
}

#[test]
fn an_entry_that_may_pass_its_own_roll_stays_in_its_choice() {
    let inner =
        r#"(all: [(item: "a"), (with: {"size": "=uniform(1, 4)"}, when: "size == 4", item: "b")])"#;
    let table = rules(
        FACTS,
        &format!(r#"(unique_items: true, all: [(item: "a"), (pick: [{inner}, (item: "c")])])"#),
    );
    let expected = [("a", 1.0, 1.0), ("b", 0.125, 0.125), ("c", 0.5, 0.5)];
    assert_odds(&table, &Encounter::solo(), &expected);
}

#[test]
fn a_meter_gives_the_mean_chance_inside_a_random_with() {
    let keys = format!(r#"{FACTS} pity: {{"p": (hard: 9)}},"#);
    let table = rules(
        &keys,
        r#"(item: "a", with: {"size": "=uniform(1, 3)"}, chance: "size * size / 10", pity: "p")"#,
    );
    let meters = table.pity_meters(&Encounter::solo(), OddsOptions::default());
    let meter = meters.meter("p", &Pity::default()).unwrap();
    assert_near(meter.next_chance, 14.0 / 30.0, 1e-12);
}

#[test]
fn a_random_amount_does_not_move_the_choices_after_it() {
    let drops = |amount: &str| {
        let rule =
            format!(r#"(item: "ore", amount: "={amount}"), (pick: [(item: "a"), (item: "b")])"#);
        kills(
            &mut Roller::new(5),
            &rules("", &rule),
            &mut Encounter::solo(),
            40,
        )
    };
    assert_eq!(drops("1"), drops("1 + best(7, binomial(9, 1/2))"));
}

#[test]
fn an_update_reads_the_amount_that_dropped() {
    let table = rules(
        r#"variables: {"earned": (max: 90)},"#,
        r#"(item: "gold", amount: "=min(uniform(1, 9), 90 - earned)", update: {"earned": "earned + amount"})"#,
    );
    let farm = Farm::new(Encounter::solo()).with_source(FarmSource::new(&table));
    let wait = analysis::need(&farm, &[Need::new("gold", 90)])
        .unwrap()
        .kills;
    assert!(wait.exact);
    assert_near(wait.mean, 18.533333334125572, 1e-7);
    assert_eq!([wait.p50, wait.p90, wait.p99], [18, 21, 24].map(Some));

    let (mut roller, mut solo) = (Roller::new(1), Encounter::solo());
    let mut total = 0;
    for _ in 0..100 {
        total += roller
            .roll(&table, &mut solo)
            .stacks
            .iter()
            .map(|stack| stack.amount)
            .sum::<u64>();
    }
    assert_eq!(total, 90);
}

#[test]
fn a_player_counts_their_own_amount_and_the_world_counts_all() {
    let table = rules(
        r#"variables: {"own": (max: 99), "all": (max: 99, per: "world")},"#,
        r#"(update: {"own": "amount", "all": "amount"}, scale: 2, all: [
            (item: "a", amount: 3, each_player: "copy"), (item: "b"),
        ]), (item: "own", amount: "=own"), (item: "all", amount: "=all")"#,
    );
    let pair = Encounter::solo().with_player(Actor::player());
    let amounts: Vec<_> = stacks(&table, &pair)
        .iter()
        .map(|stack| stack.amount)
        .collect();
    assert_eq!(amounts, [6, 6, 2, 8, 14]);
}

#[test]
fn the_clock_opens_and_closes_a_banner() {
    let table = rules(
        "",
        r#"(item: "hero", when: "clock >= 100 && clock <= 200")"#,
    );
    let solo = Encounter::solo();
    let mut roller = Roller::new(1);
    let mut keys = Vec::new();
    for (clock, is_open) in [
        (99.9, false),
        (100.0, true),
        (200.9, true),
        (201.0, false),
        (1e9, false),
    ] {
        roller.state_mut().set_clock(clock);
        assert_eq!(
            roller.roll(&table, &mut solo.clone()).stacks.len(),
            usize::from(is_open)
        );
        let now = roller.state().encounter_for_odds(&table, &solo);
        let (key, _) = now.reduced(&table, 0);
        for encounter in [&now, &key] {
            assert_eq!(table.odds(encounter).chance("hero"), f64::from(is_open));
        }
        keys.push(key);
    }
    assert_eq!((&keys[1], &keys[3]), (&keys[2], &keys[4]));
    assert_eq!(
        table.odds(&solo.with_fact("clock", 150)).chance("hero"),
        1.0
    );
}

#[test]
fn a_declared_name_wins_over_a_new_built_in_one() {
    let table = rules(
        r#"facts: {"clock": 7, "amount": 5, "best": 2, "power": 1}, variables: {"seen": (max: 99)},"#,
        r#"(item: "a", amount: "=clock * best", update: {"seen": "amount"}),
           (item: "b", amount: "=seen", props: {"power": 50, "z": (formula: "power")})"#,
    );
    let mut roller = Roller::new(1);
    roller.state_mut().set_clock(500.0);
    let dropped = &roller.roll(&table, &mut Encounter::solo()).stacks;
    assert_eq!((dropped[0].amount, dropped[1].amount), (14, 5));
    assert!(StackFilter::default().has("z", 1).matches(&dropped[1]));
}

/// The exact chance, after it was held against 4,000 rolls.
#[track_caller]
fn chance_of(table: &Table, filter: StackFilter) -> f64 {
    let odds = analysis::matching(table, &Encounter::solo(), &filter).chance;
    assert!(odds.exact, "{filter}");
    let (mut roller, mut solo) = (Roller::new(1), Encounter::solo());
    let mut has_it = || {
        roller
            .roll(table, &mut solo)
            .stacks
            .iter()
            .any(|stack| filter.matches(stack))
    };
    let seen = (0..4000).filter(|_| has_it()).count() as f64 / 4000.0;
    let error = (odds.value * (1.0 - odds.value) / 4000.0).abs().sqrt();
    assert_near(seen, odds.value, 5.0 * error + 1e-9);
    odds.value
}

#[test]
fn props_read_each_other_and_have_exact_odds() {
    let table = rules(
        "",
        r#"(item: "sword", props: {
            "tier": (range: "1-4"),
            "damage": (range: "=tier * 10 + uniform(0, 9)"),
            "cursed": (value: true, chance: "tier / 8"),
            "name": (formula: "if(cursed, 'Bane', 'Edge')"),
            "quality": (formula: "clamp(real(0.5, 2.5), 1, 3)"),
            "price": (formula: "round(4 * quality)"),
            "gem": (choose: [("ruby", "tier"), ("jade", "4 - tier")]),
        })"#,
    );
    let any = StackFilter::default;
    for (filter, chance) in [
        (any().has("damage", ">=35"), 0.375),
        (any().has("damage", ">=35").has("tier", 3), 0.125),
        (any().has("name", "Bane"), 10.0 / 32.0),
        (any().has("name", "Bane").has("gem", "ruby"), 30.0 / 128.0),
        (any().has("quality", 1), 0.25),
        (any().has("quality", 1.75), 0.0),
        (any().has("quality", ">2.4"), 0.05),
        (any().has("price", 10), 0.0625),
        (any().has("price", "<=5").lacks("quality", "<1.25"), 0.0625),
    ] {
        assert_near(chance_of(&table, filter), chance, 1e-12);
    }
}

#[test]
fn a_test_reaches_inside_stacks() {
    let keys = r##"tables: {
        "affixes": [(rolls: 2, pick: [
            (item: "life", amount: "61-80", props: {"tier": (range: "1-4"), "runes": (stacks: "#runes")}),
            (item: "fire.small"),
        ])],
        "runes": [(item: "el", amount: "=binomial(2, 1/2)")],
    },"##;
    let props = r##"{"affixes": (stacks: "#affixes"), "ids": (table: "#affixes")}"##;
    let table = rules(keys, &format!(r#"(item: "ring", props: {props})"#));
    let any = StackFilter::default;
    let in_two = |chance: f64| 1.0 - (1.0 - chance / 2.0).powi(2);
    for (filter, chance) in [
        (any().has("affixes.life", ">=70"), in_two(0.55)),
        (any().has("affixes.life", ">70"), in_two(0.5)),
        (any().lacks("affixes.life", "<63"), 1.0 - in_two(0.1)),
        (any().has_prop("affixes.life"), 0.75),
        (any().has("affixes.fire.small", 1), 0.75),
        (
            any().has("affixes.life", 80).has("affixes", "fire.small"),
            0.025,
        ),
        (any().has("affixes.life.tier", 4), in_two(0.25)),
        (any().has("affixes.life.runes.el", 2), in_two(0.25)),
        (any().has_prop("ids.life"), 0.75),
        (any().has("ids.life", ">0"), 0.0),
    ] {
        assert_near(chance_of(&table, filter), chance, 1e-12);
    }
}

#[test]
fn too_many_values_are_estimated() {
    let solo = Encounter::solo();
    let options = OddsOptions::default().with_simulated_kills(2000);
    for (rule, mean) in [
        (
            r#"amount: "=uniform(1, 100000) * uniform(1, 100000)""#,
            50_000.5 * 50_000.5,
        ),
        (
            r#"with: {"size": "=uniform(1, 1000000000)"}, amount: "=size""#,
            500_000_000.5,
        ),
    ] {
        let table = rules(
            FACTS,
            &format!(r#"(item: "ore", {rule}), (item: "gem", chance: "1/3")"#),
        );
        let odds = table.odds_with(&solo, options);
        let ore = odds.item("ore").unwrap();
        assert!(!ore.exact && odds.item("gem").unwrap().exact);
        assert_near(ore.mean, mean, mean / 10.0);
    }
    let props = r#"{"q": (formula: "real(0, 1)"), "twice": (formula: "q * q")}"#;
    let table = rules("", &format!(r#"(item: "a", props: {props})"#));
    let filter = StackFilter::default().has("twice", "<0.25");
    let chance = analysis::matching(&table, &solo, &filter).chance;
    assert!(!chance.exact);
    assert_near(chance.value, 0.5, 0.01);
}

#[test]
fn too_many_tries_cut_the_roll_short() {
    for (amount, limit) in [
        ("binomial(bonus * 1000000000000, 1/2)", Limit::Rolls),
        (
            "best(60000, best(60000, best(60000, uniform(1, 9))))",
            Limit::Visits,
        ),
    ] {
        let mut roller = Roller::new(1);
        assert_eq!(
            roller.roll(&ore(amount), &mut Encounter::solo()).cut_short,
            Some(limit)
        );
    }
}

#[test]
fn a_misplaced_random_function_says_to_use_with() {
    let keys = r#"variables: {"v": (max: 9)},"#;
    for key in [
        r#"chance: "1 / uniform(1, 9)""#,
        r#"when: "1 == best(2, 1)""#,
        r#"scale: "binomial(2, 1/2)""#,
        r#"update: {"v": "worst(1, 1)"}"#,
        r#"props: {"p": (value: 1, chance: "real(0, 1)")}"#,
        r#"on_success: [(pick: [(item: "b", weight: "uniform(1, 2)")])]"#,
    ] {
        let line = format!(r#"drops: [(item: "a", {key})]"#);
        let mut names = ["uniform", "best", "binomial", "worst", "real"].into_iter();
        let column = names.find_map(|name| line.find(name)).unwrap() + 1;
        let text = error(keys, &format!(r#"(item: "a", {key})"#));
        assert!(
            text.contains(&format!(":2:{column}")) && text.contains("use `with`"),
            "{text}"
        );
    }
}

#[test]
fn other_mistakes_are_named() {
    let keys = format!(r#"{FACTS} pity: {{"p": (items: ["a"], hard: 3)}},"#);
    for (rule, part) in [
        (r#"item: "a", amount: "=real(1, 2)""#, "only for a prop"),
        (
            r#"item: "a", amount: "=uniform(9, 1)""#,
            "write uniform(1, 9)",
        ),
        (
            r#"item: "a", amount: "=uniform(9)""#,
            "a lowest and a highest",
        ),
        (r#"item: "a", amount: "=binomial(9, 25)""#, "from 0 to 1"),
        (r#"item: "a", amount: "=binomial(100000, 1/2)""#, "65535"),
        (r#"item: "a", amount: "=unifrom(1, 2)""#, "`uniform`"),
        (r#"item: "a", when: "amount > 1""#, "only `update`"),
        (
            r#"item: "a", props: {"x": (formula: "y"), "y": (formula: "x")}"#,
            "each need the other",
        ),
        (
            r#"item: "a", props: {"x": (choose: [(1, 1), ("a", 1)]), "y": (formula: "x")}"#,
            "cannot read the prop",
        ),
        (
            r#"pick: [(item: "a", with: {"size": "=uniform(1, 2)"}, weight: "size")]"#,
            "move this `with`",
        ),
        (
            r#"pity: "p", pick: [(item: "a", amount: "=uniform(0, 2)"), (item: "b")]"#,
            "may drop nothing",
        ),
        (
            r#"pity: "p", pick: [(item: "a", with: {"size": "=uniform(0, 2)"}, amount: "=size"), (item: "b")]"#,
            "may drop nothing",
        ),
        (
            r#"pity: "p", pick: [(with: {"size": "=uniform(1, 2)"}, all: [(item: "a", when: "size > 1")]), (item: "b")]"#,
            "may drop nothing",
        ),
    ] {
        let text = error(&keys, &format!("({rule})"));
        assert!(text.contains(part), "{text}");
    }
    let sure = r#"(pity: "p", pick: [(item: "a", with: {"size": "=uniform(1, 2)"}, amount: "=size"), (item: "b")])"#;
    assert!(Table::parse("t.loot.ron", format!("({keys} drops: [{sure}])")).is_ok());
}
