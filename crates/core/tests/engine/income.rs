//! What an hour pays, against arithmetic.

use bevy_loot_core::{
    Encounter, Table,
    analysis::{self, Farm, FarmSource, Income, ItemIncome},
};

use crate::support::{assert_near, rules};

fn income(sources: &[(&Table, f64)]) -> Income {
    let mut farm = Farm::new(Encounter::solo());
    for (table, rate) in sources {
        farm = farm.with_source(FarmSource::new(table).per_hour(*rate));
    }
    analysis::income(&farm).unwrap()
}

#[track_caller]
fn exact<'a>(income: &'a Income, item: &str, mean: f64) -> &'a ItemIncome {
    let row = income.items.iter().find(|row| row.item == item).unwrap();
    assert!(row.amount.mean.exact);
    assert_near(row.amount.mean.value, mean, 1e-9 * mean);
    row
}

fn tenths(row: &ItemIncome) -> [String; 2] {
    row.amount.tenths.unwrap().map(|figure| figure.number())
}

#[test]
fn sources_add_up_and_the_tenths_are_binomial() {
    let items = r#"items: {"gem": (value: 10), "coin": (value: 1)},"#;
    let bat = rules(
        items,
        r#"(item: "gem", chance: "1/2"), (item: "coin", amount: 3)"#,
    );
    let rat = rules(items, r#"(item: "gem", chance: "1/2")"#);
    let hour = income(&[(&bat, 12.0), (&rat, 8.0)]);
    // Of 20 coin tosses, 5.8% give 6 heads or fewer, and 13.2% give 7 or fewer.
    assert_eq!(tenths(exact(&hour, "gem", 10.0)), ["7", "13"]);
    assert_eq!(tenths(exact(&hour, "coin", 36.0)), ["36", "36"]);
    assert_near(hour.value.mean.value, 136.0, 1e-9);
    assert_near(hour.value.by_source[1].value, 40.0, 1e-9);
    let [unlucky, lucky] = hour.value.tenths.unwrap();
    assert!(unlucky.interval.contains(106.0) && lucky.interval.contains(166.0));
}

#[test]
fn a_rate_that_is_not_whole_averages_over_hours() {
    let boss = rules("", r#"(item: "chest")"#);
    assert_eq!(
        tenths(exact(&income(&[(&boss, 2.5)]), "chest", 2.5)),
        ["2", "3"]
    );
    assert_eq!(
        tenths(exact(&income(&[(&boss, 1.0 / 24.0)]), "chest", 1.0 / 24.0)),
        ["0", "0"]
    );
}

#[test]
fn pity_is_in_the_long_run_and_is_shared() {
    let pity = r#"pity: {"p": (hard: 3)},"#;
    let boss = rules(pity, r#"(item: "pet", chance: "1/2", pity: "p")"#);
    exact(&income(&[(&boss, 7.0)]), "pet", 4.0);
    // The kills go a a b, so the sure third draw is always a `b`.
    let [a, b] =
        ["a", "b"].map(|item| rules(pity, &format!(r#"(item: "{item}", chance: 0, pity: "p")"#)));
    let hour = income(&[(&a, 2.0), (&b, 1.0)]);
    exact(&hour, "b", 1.0);
    assert_eq!(hour.items.len(), 1);
}

#[test]
fn what_runs_out_is_given_for_the_first_hour_and_has_no_value_in_the_total() {
    let table = rules(
        r#"items: {"pelt": (value: 5), "cup": (value: 100), "coin": (value: 1)}, variables: {"pelts": (max: 8)},"#,
        r#"(item: "pelt", when: "pelts < 8", update: {"pelts": "pelts + 1"}), (item: "cup", when: "first_kill"),
        (item: "coin", amount: "=if(kills < 100, 1, 2)")"#,
    );
    let hour = income(&[(&table, 60.0)]);
    assert!(exact(&hour, "pelt", 8.0).runs_out && exact(&hour, "cup", 1.0).runs_out);
    assert!(!exact(&hour, "coin", 120.0).runs_out);
    assert_near(hour.value.mean.value, 120.0, 1e-9);
}

#[test]
fn odds_that_never_settle_are_given_for_the_first_hour() {
    let hour = income(&[(&rules("", r#"(item: "gold", amount: "=kills + 1")"#), 10.0)]);
    assert!(hour.is_first_hour);
    exact(&hour, "gold", 55.0);
}

#[test]
fn a_level_that_still_rises_is_not_called_the_long_run() {
    let levels = r#"(item: "xp", amount: "5-15"), (item: "gold", amount: "=min(60, 1 + floor(owned('xp') / 50000))")"#;
    let hour = income(&[(&rules("", levels), 600.0)]);
    let gold = hour.items.iter().find(|row| row.item == "gold").unwrap();
    assert!(hour.is_first_hour && gold.amount.mean.interval.contains(600.0));
}

#[test]
fn wide_amounts_have_an_exact_mean_and_estimated_tenths() {
    let hour = income(&[(&rules("", r#"(item: "gold", amount: "1-10000000")"#), 1.0)]);
    let [unlucky, lucky] = exact(&hour, "gold", 5_000_000.5).amount.tenths.unwrap();
    assert!(!unlucky.exact && unlucky.interval.contains(1e6) && lucky.interval.contains(9e6));
}

#[test]
fn a_sure_drop_drains_its_pool() {
    let text =
        r#"(stock: {"vault": (total: 25)}, drops: [(item: "gold", amount: 10, stock: "vault")])"#;
    let vault = bevy_loot_core::Table::parse("vault.loot.ron", text).unwrap();
    let farm = Farm::new(Encounter::solo()).with_source(FarmSource::new(&vault).per_hour(60.0));
    let gold = &analysis::income(&farm).unwrap().items[0];
    assert_eq!(
        (gold.runs_out, gold.amount.mean.number()),
        (true, "25".into())
    );
}
