//! Tables as wide and as deep as the limits allow.

use bevy_loot_core::{Encounter, Limit, Roller, Table};

use crate::support::{assert_near, library, names, table};

/// Tables `t0` to `t{count - 1}`, each with the rules that `rules` gives, under a root that runs
/// the first.
fn chain(keys: &str, count: usize, rules: impl Fn(usize) -> String) -> String {
    let tables: String = (0..count)
        .map(|index| format!("\"t{index}\": [{}],\n", rules(index)))
        .collect();
    format!(r##"({keys} drops: [(table: "#t0")], tables: {{{tables}}})"##)
}

#[test]
fn a_web_of_shared_tables_is_worked_out_once_for_each() {
    const WIDTH: usize = 23;
    const DEPTH: usize = 45;
    // Each table drops its own item one time in ten, and otherwise goes on to one of three in the
    // next layer.
    let next =
        |index: usize| [0, 1, 5].map(|step| (index / WIDTH + 1) * WIDTH + (index + step) % WIDTH);
    let is_last = |index: usize| index / WIDTH == DEPTH - 1;
    let web = table(&chain("", WIDTH * DEPTH, |index| {
        let onward = next(index)
            .map(|next| format!(r##"(weight: 3, table: "#t{next}"),"##))
            .concat();
        format!(
            r#"(pick: [(item: "i{index}"), {}])"#,
            if is_last(index) { "" } else { &onward }
        )
    }));
    let odds = web.odds(&Encounter::solo());
    assert!(odds.is_exact());

    let mut reached = vec![0.0; WIDTH * DEPTH];
    reached[0] = 1.0;
    for index in 0..WIDTH * DEPTH {
        let here = reached[index];
        assert_near(
            odds.chance(format!("i{index}")),
            if is_last(index) { here } else { here / 10.0 },
            here * 1e-9,
        );
        next(index)
            .into_iter()
            .filter(|_| !is_last(index))
            .for_each(|next| reached[next] += here * 0.3);
    }
}

/// Each table is 32 rules deep, in every way that a rule can hold another.
fn deepest(references: usize) -> String {
    let wrappers = [
        r#"(first: [@], with: {"n": 1})"#,
        r#"(pick: [@], rolls: "=n")"#,
        r#"(round_table: [(all: [@], when: "n > 0")])"#,
        r#"(nothing: true, on_failed_roll: [@])"#,
        r#"(pick: [@], unique: true)"#,
    ];
    chain(
        r#"facts: {"n": 1}, pity: {"p": (hard: 2), "q": ()},"#,
        references,
        |index| {
            let innermost = match index + 1 {
                next if next < references => format!(r##"(table: "#t{next}")"##),
                _ => r#"(item: "pearl", chance: 0, pity: "p")"#.to_owned(),
            };
            let inner = wrappers
                .iter()
                .cycle()
                .take(25)
                .fold(innermost, |inner, wrapper| wrapper.replace('@', &inner));
            // A counter looks all the way down for something that can drop.
            format!(
                "({} all: [{inner}])",
                if index == 0 {
                    r#"chance: 1, pity: "q","#
                } else {
                    ""
                }
            )
        },
    )
}

#[test]
fn the_deepest_legal_nesting_fits_a_small_stack() {
    let check = || {
        let deep = table(&deepest(256));
        let (mut roller, mut encounter) = (Roller::new(1), Encounter::solo());
        assert_eq!(
            [(); 2].map(|()| names(&roller.roll(&deep, &mut encounter).stacks).concat()),
            ["", "pearl"]
        );
        let odds = deep.odds(&encounter);
        assert_eq!((odds.chance("pearl"), odds.is_exact()), (0.5, true));
        assert_eq!(
            (odds.wait("pearl").p99, odds.conditions("pearl")),
            (Some(2), Some("n is above 0"))
        );
    };
    // The main thread has 1 MiB on Windows.
    std::thread::Builder::new()
        .stack_size(1 << 20)
        .spawn(check)
        .unwrap()
        .join()
        .unwrap();
}

#[test]
fn one_step_deeper_is_refused() {
    let error = |text: &str| Table::parse("deep.loot.ron", text).unwrap_err().to_string();
    let long = |count| {
        chain("", count, |index| {
            if index + 1 < count {
                format!(r##"(table: "#t{}")"##, index + 1)
            } else {
                String::new()
            }
        })
    };
    for count in [257, 3000] {
        assert!(error(&long(count)).contains("a chain of references (256)"));
    }
    assert!(
        error(
            &deepest(1)
                .replace("(item:", "(all: [(item:")
                .replace("pity: \"p\")", "pity: \"p\")])")
        )
        .contains("nesting in a file (32)")
    );
}

#[test]
fn doubling_at_each_level_is_refused_before_it_runs() {
    let doubling = chain("", 60, |index| {
        if index < 59 {
            format!(r##"(table: "#t{}"),"##, index + 1).repeat(2)
        } else {
            String::new()
        }
    });
    assert!(
        Table::parse("bomb.loot.ron", doubling)
            .unwrap_err()
            .to_string()
            .contains("rules visited in a kill")
    );
}

#[test]
fn long_formulas_count_toward_the_limit_on_work_wherever_they_are() {
    let long = format!("=n{}", "+0".repeat(5000));
    let long_name = "x".repeat(10_000);
    for rule in [
        format!(r#"(item: "a", when: "{long} > 0")"#),
        format!(r#"(item: "a", amount: "{long}")"#),
        format!(r#"(item: "a", chance: "{long}")"#),
        format!(r#"(item: "a", with: {{"n": "{long}"}})"#),
        format!(r#"(item: "a", props: {{"p": (formula: "{long}")}})"#),
        format!(r#"(item: "a", stream: "{long_name}")"#),
        format!(r#"(pick: [(item: "a", weight: "{long}"), (item: "b")])"#),
    ] {
        let text = format!(r#"(facts: {{"n": 1}}, drops: [(rolls: 60000, all: [{rule}])])"#);
        let library = library(&[("t.loot.ron", &text)]);
        let warnings = library.diagnostics();
        assert!(
            matches!(&warnings[..], [only] if only.message.contains("with its formulas")),
            "{}",
            &rule[..30]
        );
        let mut roller = Roller::new(1);
        let rolled = roller.roll(library.table("t.loot.ron").unwrap(), &mut Encounter::solo());
        assert_eq!(rolled.cut_short, Some(Limit::Visits), "{}", &rule[..30]);
        assert!(rolled.stacks.len() < 15_000, "{}", &rule[..30]);
    }
}

#[test]
fn a_long_formula_that_runs_once_is_not_counted_for_each_roll() {
    let long = format!("n{} > 0", "+0".repeat(5000));
    let text =
        format!(r#"(facts: {{"n": 1}}, drops: [(item: "a", when: "{long}", rolls: 60000)])"#);
    let library = library(&[("t.loot.ron", &text)]);
    assert!(library.diagnostics().is_empty());
    let mut roller = Roller::new(1);
    let rolled = roller.roll(library.table("t.loot.ron").unwrap(), &mut Encounter::solo());
    assert_eq!((rolled.stacks.len(), rolled.cut_short), (60_000, None));
}
