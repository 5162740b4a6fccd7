//! Counts of owned items, and items that the game excludes.

use bevy_loot_core::{Actor, Encounter, Roller, Table, state::OwnedItems};

use crate::support::{assert_near, assert_odds, kills, names, round_trips, rules, stacks};

fn owning(counts: &[(&str, u64)]) -> Encounter {
    let owned = OwnedItems::from_counts(counts.iter().copied());
    Encounter::by(Actor::player().with_owned(owned))
}

#[test]
fn an_item_drops_until_the_player_has_enough_and_the_lowest_count_holds() {
    let table = rules(
        "",
        r#"(skip_owned: 5, rolls: 2, all: [(item: "a", amount: 2), (item: "b", skip_owned: true), (item: "c", skip_owned: 9)])"#,
    );
    let (mut roller, mut encounter) = (Roller::new(1), owning(&[("c", 2)]));
    let mut kill = || {
        let stacks = roller.roll(&table, &mut encounter).stacks.clone();
        encounter.collect(&stacks);
        names(&stacks).concat()
    };
    assert_eq!([kill(), kill(), kill()], ["abcac", "ac", ""]);
    let expected = OwnedItems::from_counts([("a", 6), ("b", 1), ("c", 5)]);
    assert_eq!(encounter.players[0].owned, Some(expected));
}

#[test]
fn a_formula_counts_the_recipients_items_from_before_the_kill() {
    let table = rules(
        "",
        r#"(each_player: "roll", all: [(item: "whip"), (item: "card", props: {"level": (formula: "owned('whip')")})])"#,
    );
    assert!(table.dependencies().owned);
    let party = owning(&[("whip", 3)]).with_player(Actor::player());
    let dropped = stacks(&table, &party);
    let levels = dropped.iter().filter_map(|own| own.props.number("level"));
    assert_eq!(levels.collect::<Vec<_>>(), [3.0, 0.0]);
}

#[test]
fn the_odds_follow_amounts_and_weights() {
    let table = rules(
        "",
        r#"(item: "key", amount: "1-3"), (item: "door", when: "owned('key') >= 3")"#,
    );
    let expected = [("key", 1.0, 2.0), ("door", 1.0, 1.0)];
    assert_odds(&table, &owning(&[("key", 3)]), &expected);
    assert_eq!(table.odds(&owning(&[("key", 2)])).chance("door"), 0.0);
    // One kill gives three keys with 1/3, and two kills with all but 1 + 1. The door comes in the next.
    let wait = table.odds(&owning(&[])).wait("door");
    assert!(wait.exact);
    assert_near(wait.mean, 2.0 + 2.0 / 3.0 + 1.0 / 9.0, 1e-9);

    // With an `a`, each roll is an `a` three times in four.
    let table = rules(
        "",
        r#"(rolls: 2, pick: [(item: "a", weight: "1 + 2 * owned('a')"), (item: "b")])"#,
    );
    let expected = [("a", 15.0 / 16.0, 1.5), ("b", 7.0 / 16.0, 0.5)];
    assert_odds(&table, &owning(&[("a", 1)]), &expected);
}

#[test]
fn counts_that_no_rule_can_tell_apart_share_their_odds() {
    let table = rules("", r#"(item: "gold"), (item: "a", skip_owned: 2)"#);
    let key = |counts: &[(&str, u64)]| owning(counts).reduced(&table, 0);
    assert_eq!(key(&[("a", 2), ("gold", 7)]), key(&[("a", 9)]));
    assert_ne!(key(&[("a", 2)]), key(&[("a", 1)]));
}

#[test]
fn an_excluded_item_leaves_every_choice_and_the_odds_agree() {
    let table = rules(
        r#"tables: {"more": [(pick: [(item: "b"), (item: "c")])]},"#,
        r##"(pick: [(item: "a"), (table: "#more"), (item: "d")]), (item: "a")"##,
    );
    let mut encounter = Encounter::default()
        .excluding(["a", "b"])
        .excluding(["no such item"]);
    let mut seen = kills(&mut Roller::new(1), &table, &mut encounter, 50);
    seen.sort();
    seen.dedup();
    assert_eq!(seen, [["c"], ["d"]]);
    let odds = table.odds(&encounter.reduced(&table, 0).0);
    assert_near(odds.chance("c"), 0.5, 0.02);
    assert_eq!(odds.chance("a"), 0.0);

    let plain = rules("", r#"(rolls: 9, pick: [(item: "a"), (item: "c")])"#);
    assert_eq!(names(&stacks(&plain, &encounter)), ["c"; 9]);
}

#[test]
fn counts_survive_every_format_and_a_stored_list_is_one_of_each() {
    for counts in [&[][..], &[("a", 1)], &[("a", 1), ("7", u64::MAX)]] {
        round_trips(&OwnedItems::from_counts(counts.iter().copied()));
    }
    let one_each = OwnedItems::from_counts([("a", 1), ("b", 1)]);
    assert_eq!(
        serde_json::from_str::<OwnedItems>(r#"["a", "b", "a"]"#).unwrap(),
        one_each
    );
    let bytes = postcard::to_allocvec(&vec!["a", "b"]).unwrap();
    assert_eq!(
        postcard::from_bytes::<OwnedItems>(&bytes).unwrap(),
        one_each
    );
}

#[test]
fn mistakes_are_refused_with_their_cause() {
    for (rule, cause) in [
        ("skip_owned: 0", "would skip every item"),
        ("skip_owned: 1.5", "a whole number"),
        ("skip_owned: -1", "a whole number"),
        (r#"skip_owned: "true""#, "without quotes"),
        (r#"when: "owned(whip) > 0""#, "owned('whip')"),
        (r#"when: "owned('wihp') > 0""#, "did you mean `whip`?"),
        (r#"when: "owned('whip')""#, "compare it"),
    ] {
        let text = format!(r#"(items: {{"whip": ()}}, drops: [(item: "whip", {rule})])"#);
        let errors = Table::parse("t.loot.ron", text).unwrap_err().to_string();
        assert!(
            errors.starts_with("t.loot.ron:1:") && errors.contains(cause),
            "{errors}"
        );
    }
    let own_fact = rules(
        r#"facts: {"owned": 2},"#,
        r#"(item: "a", amount: "=owned")"#,
    );
    assert_eq!(stacks(&own_fact, &Encounter::solo())[0].amount, 2);
}
