//! World-wide pools on the loot clock.

use bevy_loot_core::{Encounter, Roller, Symbol, Table};

use crate::support::{assert_odds, kills, rules};

fn pool(definition: &str) -> Table {
    rules(
        &format!(r#"stock: {{"s": ({definition})}},"#),
        r#"(item: "a", amount: 1000, stock: "s")"#,
    )
}

/// Takes all that is left at each time.
fn takings<const N: usize>(roller: &mut Roller, table: &Table, times: [f64; N]) -> [u64; N] {
    times.map(|time| {
        roller.state_mut().set_clock(time);
        let left = roller.state().stock(table, "s").unwrap().left;
        let taken = roller
            .roll(table, &mut Encounter::solo())
            .stacks
            .iter()
            .map(|stack| stack.amount)
            .sum();
        assert_eq!(left, taken);
        taken
    })
}

fn fresh<const N: usize>(definition: &str, times: [f64; N]) -> [u64; N] {
    takings(&mut Roller::new(1), &pool(definition), times)
}

const FOUR_SLICES: &str = "total: 10, start: 100, slices: 4, slice_seconds: 10";

#[test]
fn slices_share_the_total_inside_the_window() {
    assert_eq!(
        fresh(
            FOUR_SLICES,
            [99.9, 100.0, 109.9, 110.0, 120.0, 139.9, 140.0]
        ),
        [0, 2, 0, 3, 2, 3, 0]
    );
    assert_eq!(fresh("total: 7", [0.0, 1e12]), [7, 0]);
    assert_eq!(fresh("total: 7", [1e12]), [7]);
}

#[test]
fn leftovers_are_lost_unless_they_carry_over() {
    assert_eq!(fresh(FOUR_SLICES, [125.0, 135.0]), [2, 3]);
    assert_eq!(
        fresh(&format!("{FOUR_SLICES}, carry_over: true"), [125.0, 135.0]),
        [7, 3]
    );
}

#[test]
fn a_window_repeats_and_carries_nothing_into_the_next() {
    let repeating = format!("{FOUR_SLICES}, carry_over: true, repeat_seconds: 100");
    assert_eq!(
        fresh(&repeating, [100.0, 150.0, 200.0, 235.0, 1110.0]),
        [2, 0, 2, 8, 5]
    );
    assert_eq!(
        fresh("total: 7, repeat_seconds: 60", [0.0, 59.0, 60.0]),
        [7, 0, 7]
    );
}

#[test]
fn a_clock_set_back_refills_nothing() {
    assert_eq!(
        fresh(FOUR_SLICES, [100.0, 120.0, 100.0, 110.0, 120.0, 130.0]),
        [2, 2, 0, 0, 0, 3]
    );
    assert_eq!(
        fresh(
            "total: 7, repeat_seconds: 60",
            [60.0, 0.0, 60.0, f64::NAN, 120.0]
        ),
        [7, 0, 0, 0, 7]
    );
}

#[test]
fn the_level_says_when_the_next_slice_opens() {
    let (table, mut roller) = (
        pool(&format!("{FOUR_SLICES}, repeat_seconds: 100")),
        Roller::new(1),
    );
    let levels = [0.0, 115.0, 135.0, 150.0].map(|time| {
        roller.state_mut().set_clock(time);
        roller
            .state()
            .stock(&table, "s")
            .map(|level| (level.slice, level.next_refill.unwrap()))
            .unwrap()
    });
    assert_eq!(
        levels,
        [
            (None, 100.0),
            (Some(1), 120.0),
            (Some(3), 200.0),
            (None, 200.0)
        ]
    );
}

#[test]
fn an_edited_total_counts_what_was_taken() {
    let mut roller = Roller::new(1);
    assert_eq!(
        [5, 3, 8].map(|total| takings(&mut roller, &pool(&format!("total: {total}")), [0.0])),
        [[5], [0], [3]]
    );
}

#[test]
fn only_what_drops_is_taken() {
    let table = rules(
        r#"stock: {"s": (total: 100)},"#,
        r#"(item: "a", chance: "1/2", amount: 3, stock: "s")"#,
    );
    let mut roller = Roller::new(1);
    let stacks = kills(&mut roller, &table, &mut Encounter::solo(), 20)
        .concat()
        .len() as u64;
    assert_eq!(
        roller.state().stock(&table, "s").unwrap().left,
        100 - 3 * stacks
    );
}

#[test]
fn a_sold_out_entry_keeps_its_share_unless_the_pool_redraws() {
    let pick = r#"(rolls: 2, pick: [(item: "a", stock: "s"), (item: "b")])"#;
    let with = |redraw: bool| {
        rules(
            &format!(r#"stock: {{"s": (total: 1, redraw: {redraw})}},"#),
            pick,
        )
    };
    assert_odds(
        &with(false),
        &Encounter::solo(),
        &[("a", 0.75, 0.75), ("b", 0.75, 1.0)],
    );
    assert_odds(
        &with(true),
        &Encounter::solo(),
        &[("a", 0.75, 0.75), ("b", 1.0, 1.25)],
    );
}

#[test]
fn the_odds_take_the_largest_slice_as_full_stock() {
    assert_odds(&pool(FOUR_SLICES), &Encounter::solo(), &[("a", 1.0, 3.0)]);
}

#[test]
fn a_pool_that_was_used_far_in_the_future_is_reported_and_can_be_reset() {
    let table = rules(
        r#"stock: {"daily": (total: 1, repeat_seconds: 86400)},"#,
        r#"(item: "a", stock: "daily")"#,
    );
    let mut roller = Roller::new(1);
    let drops_at = |roller: &mut Roller, clock| {
        roller.state_mut().set_clock(clock);
        roller.roll(&table, &mut Encounter::solo()).stacks.len()
    };
    assert_eq!(drops_at(&mut roller, 500.0), 1);
    // A small step back, inside the same day, is no reason to warn.
    assert_eq!(drops_at(&mut roller, 400.0), 0);
    assert!(roller.state().pools_ahead_of_clock(&table).is_empty());

    assert_eq!(drops_at(&mut roller, 1e12), 1);
    assert_eq!(drops_at(&mut roller, 90_000.0), 0);
    assert_eq!(
        roller.state().pools_ahead_of_clock(&table),
        [Symbol::new("daily")]
    );

    roller.state_mut().reset_pool("daily");
    let drops = [90_000.0, 90_001.0, 180_000.0].map(|clock| drops_at(&mut roller, clock));
    assert_eq!(drops, [1, 0, 1]);
    assert!(roller.state().pools_ahead_of_clock(&table).is_empty());
}
