//! `each_player`.

use bevy_loot_core::{Actor, Encounter, Roller, Stack};

use crate::support::{assert_odds, rules, stacks};

fn trio() -> Encounter {
    let player = |level: u32| {
        Actor::player()
            .with_id(format!("player {level}"))
            .with_fact("level", level)
    };
    Encounter::by(player(1))
        .with_player(player(2))
        .with_player(player(3))
}

fn shares(keys: &str, list: &str) -> Vec<(usize, u64)> {
    let table = rules(&format!(r#"facts: {{"level": 0}}, {keys}"#), list);
    stacks(&table, &trio())
        .iter()
        .map(|stack| (stack.player, stack.amount))
        .collect()
}

#[test]
fn a_roll_uses_each_players_facts_and_a_copy_the_killers() {
    assert_eq!(shares("", r#"(item: "a", amount: "=players")"#), [(0, 3)]);
    assert_eq!(
        shares("", r#"(each_player: "roll", item: "a", amount: "=level")"#),
        [(0, 1), (1, 2), (2, 3)]
    );
    assert_eq!(
        shares("", r#"(each_player: "copy", item: "a", amount: "=level")"#),
        [(0, 1), (1, 1), (2, 1)]
    );
    let chained = r#"(each_player: "roll", item: "a", when: "level != 2", on_failed_condition: [(item: "b", amount: 9)])"#;
    assert_eq!(shares("", chained), [(0, 1), (1, 9), (2, 1)]);
}

#[test]
fn a_limit_counts_everyones_stacks_and_unique_items_each_players() {
    assert_eq!(
        shares("", r#"(limit: 2, all: [(each_player: "roll", item: "a")])"#),
        [(0, 1), (1, 1)]
    );
    let twice = r#"(unique_items: true, rolls: 2, all: [(each_player: "roll", item: "a")])"#;
    assert_eq!(shares("", twice), [(0, 1), (1, 1), (2, 1)]);
}

#[test]
fn copies_never_oversell() {
    let copy = r#"(each_player: "copy", item: "a", amount: 2, stock: "s")"#;
    assert_eq!(
        shares(r#"stock: {"s": (total: 3)},"#, copy),
        [(0, 2), (1, 1)]
    );
}

#[test]
fn a_roll_moves_each_players_pity_and_a_copy_only_the_killers() {
    for (each, expected) in [("roll", [1, 1, 1]), ("copy", [1, 0, 0])] {
        let rule = format!(r#"(each_player: "{each}", item: "a", chance: 0, pity: "p")"#);
        let mut party = trio();
        Roller::new(1).roll(&rules(r#"pity: {"p": (hard: 5)},"#, &rule), &mut party);
        assert_eq!(
            [0, 1, 2].map(|player| party.pity(player).unwrap().misses("p")),
            expected
        );
    }
}

#[test]
fn a_players_own_rolls_do_not_depend_on_the_company() {
    let table = rules(
        "",
        r#"(each_player: "roll", item: "a", chance: "1/2", amount: "1-1000")"#,
    );
    let got = |mut encounter: Encounter, player: usize| {
        let mut roller = Roller::new(1);
        let mut own = || {
            roller
                .roll(&table, &mut encounter)
                .stacks
                .iter()
                .find(|stack| stack.player == player)
                .cloned()
        };
        [(); 20].map(|()| own().map(|stack: Stack| stack.amount))
    };
    assert_eq!(
        got(trio(), 2),
        got(Encounter::by(trio().players.remove(2)), 0)
    );
    assert_ne!(got(trio(), 2), got(trio(), 1));
    assert_odds(&table, &trio(), &[("a", 0.5, 250.25)]);
}

#[test]
fn nobodys_kill_rolls_once() {
    assert_eq!(
        stacks(
            &rules("", r#"(each_player: "roll", item: "a")"#),
            &Encounter::default()
        )
        .len(),
        1
    );
}
