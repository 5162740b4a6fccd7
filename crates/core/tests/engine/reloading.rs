//! The library through good and bad edits.

use bevy_loot_core::{Encounter, Library, Roller, TableStatus, table::LinkReport};

use crate::support::{kills, library, names, stacks};

const A: &str = "a.loot.ron";
const B: &str = "b.loot.ron";

fn giving(item: &str) -> String {
    format!(r#"(drops: [(item: "{item}")])"#)
}

fn running(table: &str) -> String {
    format!(r#"(drops: [(table: "{table}")])"#)
}

fn save(library: &mut Library, path: &str, text: &str) -> LinkReport {
    library.insert_bytes(path, text);
    library.link()
}

fn drops(library: &Library, table: &str) -> Option<String> {
    Some(names(&stacks(library.table(table)?, &Encounter::solo())).concat())
}

fn published(report: &LinkReport) -> Vec<String> {
    report
        .published
        .iter()
        .map(|live| live.table.path().to_string())
        .collect()
}

#[test]
fn an_edit_reaches_the_tables_that_need_it_and_no_others() {
    let mut library = library(&[
        (A, &running(B)),
        (B, &giving("old")),
        ("c.loot.ron", &giving("c")),
    ]);
    let held = library.table(A).unwrap().clone();
    assert_eq!(published(&save(&mut library, B, &giving("new"))), [A, B]);
    assert_eq!(drops(&library, A).unwrap(), "new");
    assert_eq!(names(&stacks(&held, &Encounter::solo())), ["old"]);
    assert!(save(&mut library, B, &giving("new")).published.is_empty());
}

#[test]
fn a_bad_save_keeps_the_last_good_tables_and_is_reported_once() {
    for bad in [
        "(drops: [\n(item: 5 5)])",
        "(drops: [\n(item: \"x\", weight: 2)])",
    ] {
        let mut library = library(&[(A, &running(B)), (B, &giving("old"))]);
        let report = save(&mut library, B, bad);
        assert!(
            matches!(&report.diagnostics[..], [only] if only.to_string().starts_with("b.loot.ron:2:"))
        );
        assert_eq!(
            (library.status(A), library.errors(A)),
            (TableStatus::Ready, report.diagnostics)
        );

        let both = r#"(drops: [(table: "b.loot.ron"), (item: "+")])"#;
        for report in [save(&mut library, B, bad), save(&mut library, A, both)] {
            assert!(report.diagnostics.is_empty() && report.published.is_empty());
        }
        assert_eq!(drops(&library, A).unwrap(), "old");
        save(&mut library, B, &giving("new"));
        assert_eq!(
            (
                drops(&library, A).unwrap().as_str(),
                library.diagnostics().len()
            ),
            ("new+", 0)
        );
        assert_eq!(save(&mut library, B, bad).diagnostics.len(), 1);
    }
}

#[test]
fn a_table_is_loading_until_all_that_it_needs_has_come_or_failed() {
    let mut library = Library::default();
    save(&mut library, A, &running(B));
    assert_eq!(
        (library.status(A), library.awaited(), library.is_settled()),
        (TableStatus::Loading, vec![B.into()], false)
    );
    library.mark_unreadable(B, "it is gone");
    assert!(
        library
            .link()
            .diagnostics
            .to_string()
            .starts_with("a.loot.ron:1:18: cannot read `b.loot.ron`: it is gone")
    );
    assert!(matches!(library.status(A), TableStatus::Failed(_)));
    save(&mut library, B, &giving("b"));
    assert_eq!(library.status(A), TableStatus::Ready);
    assert!(
        matches!(library.status("a.loot.ron#missing"), TableStatus::Failed(errors) if errors.len() == 1)
    );
}

#[test]
fn a_cycle_is_one_error_that_shows_it() {
    let errors = library(&[(A, &running(B)), (B, &running(A))]).diagnostics();
    assert_eq!(errors.len(), 1);
    assert_eq!(
        errors[0].message,
        "a cycle of references: a.loot.ron -> b.loot.ron -> a.loot.ron"
    );
}

#[test]
fn files_may_refer_to_each_other_if_their_tables_do_not() {
    let a = r#"(drops: [(table: "b.loot.ron")], tables: {"leaf": [(item: "leaf")]})"#;
    assert_eq!(
        drops(&library(&[(A, a), (B, &running("a.loot.ron#leaf"))]), A).unwrap(),
        "leaf"
    );
}

#[test]
fn a_reference_can_be_turned_round_in_either_order() {
    let edits = [(A, giving("a")), (B, running(A))];
    for order in [[0, 1], [1, 0]] {
        let mut library = library(&[(A, &running(B)), (B, &giving("b"))]);
        for (path, text) in order.map(|index| &edits[index]) {
            save(&mut library, path, text);
            assert!(drops(&library, A).is_some() && drops(&library, B).is_some());
        }
        assert_eq!(
            (
                drops(&library, B).unwrap().as_str(),
                library.diagnostics().len()
            ),
            ("a", 0)
        );
    }
}

#[test]
fn an_id_stays_with_its_holder_until_it_is_given_up() {
    let with_id = |id: &str| format!(r#"(id: "{id}", drops: [])"#);
    let mut library = library(&[(B, &with_id("same"))]);
    let report = save(&mut library, A, &with_id("same"));
    assert!(
        report
            .diagnostics
            .to_string()
            .starts_with("a.loot.ron:1:6: the id `same` is taken by b.loot.ron:1")
    );
    save(&mut library, B, "(broken");
    assert!(library.table(A).is_none());
    assert_eq!(published(&save(&mut library, B, &with_id("other"))), [A, B]);
}

#[test]
fn a_broken_table_holds_back_its_whole_file() {
    let library = library(&[
        (A, r#"(tables: {"good": [], "bad": [()]})"#),
        (B, &running("a.loot.ron#good")),
    ]);
    assert_eq!(
        [drops(&library, "a.loot.ron#good"), drops(&library, B)],
        [None, None]
    );
    assert_eq!(library.errors(B), library.diagnostics());
}

#[test]
fn load_order_does_not_change_the_drops() {
    let files = [
        (
            A,
            r#"(include: ["c.loot.ron"], drops: [(table: "b.loot.ron", rolls: "=n"), (item: "a", chance: "1/2")])"#,
        ),
        (
            B,
            r#"(drops: [(pick: [(item: "x"), (item: "y"), (table: "c.loot.ron")])])"#,
        ),
        (
            "c.loot.ron",
            r#"(facts: {"n": 2}, drops: [(item: "z", chance: "1/2")])"#,
        ),
    ];
    let [first, others @ ..] = [
        [0, 1, 2],
        [0, 2, 1],
        [1, 0, 2],
        [1, 2, 0],
        [2, 0, 1],
        [2, 1, 0],
    ]
    .map(|order| {
        let mut library = Library::default();
        order
            .into_iter()
            .for_each(|index: usize| drop(save(&mut library, files[index].0, files[index].1)));
        kills(
            &mut Roller::new(1),
            library.table(A).unwrap(),
            &mut Encounter::solo(),
            30,
        )
    });
    assert!(others.iter().all(|other| *other == first));
}

#[test]
fn pity_and_stock_outlast_reloads() {
    let text = |note: u32| {
        format!(
            r#"(note: "{note}", pity: {{"p": (hard: 20)}}, stock: {{"s": (total: 3)}},
                drops: [(item: "a", chance: 0, pity: "p"), (item: "b", stock: "s", when: "kills < 2")])"#
        )
    };
    let (mut library, mut roller, mut encounter) =
        (library(&[(A, &text(0))]), Roller::new(1), Encounter::solo());
    kills(&mut roller, library.table(A).unwrap(), &mut encounter, 7);
    for edit in (1..=5).map(text).chain(["(broken".to_owned(), text(6)]) {
        save(&mut library, A, &edit);
        let table = library.table(A).unwrap();
        assert_eq!(roller.state().stock(table, "s").unwrap().left, 1);
        assert_eq!(table.odds(&encounter).wait("a").worst, Some(13));
    }
}

#[test]
fn two_definitions_are_an_error_in_one_table_and_a_warning_across_files() {
    let defining = |default: u32, rule: &str| {
        format!(r#"(facts: {{"n": {default}}}, drops: [(item: "a", amount: "=n"), {rule}])"#)
    };
    let apart = library(&[(A, &defining(1, "")), (B, &defining(2, ""))]);
    assert!(apart.diagnostics().is_empty());
    assert!(
        apart.lint().to_string().starts_with(
            "b.loot.ron:1:10: the fact `n` has a different definition at a.loot.ron:1"
        )
    );
    let together = library(&[
        (A, &defining(1, r#"(table: "b.loot.ron")"#)),
        (B, &defining(2, "")),
    ]);
    assert!(
        together.table(A).is_none() && together.table(B).is_some() && together.errors(A).len() == 1
    );
}

#[test]
fn unused_definitions_are_linted() {
    let lints = library(&[(
        A,
        r#"(facts: {"n": 1}, pity: {"p": ()}, stock: {"s": (total: 1)}, drops: [])"#,
    )])
    .lint();
    let messages: Vec<_> = lints
        .iter()
        .map(|lint| lint.message.strip_prefix("no rule uses the ").unwrap())
        .collect();
    assert_eq!(messages, ["fact `n`", "pity counter `p`", "stock pool `s`"]);
}

#[test]
fn an_included_items_list_is_enforced_and_reloaded() {
    let listing = |keys: &str| format!("(items: {{{keys}}})");
    let a = r#"(include: ["b.loot.ron"], drops: [(item: "gem")])"#;
    let mut library = library(&[(A, a), (B, &listing(r#""gem": (name: "Gem")"#))]);
    save(&mut library, B, &listing(r#""gem": (name: "Ruby")"#));
    assert_eq!(library.item("gem").unwrap().name.as_deref(), Some("Ruby"));
    assert_eq!(
        library.table(A).unwrap().odds(&Encounter::solo()).items[0].name(),
        "Ruby"
    );
    assert_eq!(
        save(&mut library, B, &listing("")).diagnostics[0].message,
        "the item `gem` is not listed"
    );
}

#[test]
fn the_game_can_check_item_ids() {
    let mut library = library(&[(A, &giving("sword")), (B, &giving("swrod"))]);
    library.check_items(|id| {
        if id == "sword" {
            Ok(())
        } else {
            Err("no such prefab".to_owned())
        }
    });
    let errors = library.link().diagnostics;
    assert_eq!(
        errors.to_string(),
        "b.loot.ron:1:17: the game does not take the item `swrod`: no such prefab"
    );
}
