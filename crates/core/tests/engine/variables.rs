//! Variables in rolls.

use bevy_loot_core::{
    Actor, Encounter, LootMemory, Roller, Stack, Table,
    format::{DeckDefinition, Document, Rule, VariableDefinition},
    state::Assignment,
    table::{CustomRoll, CustomRule},
};

use crate::support::{kills, library, names, rules, stacks};

fn value(roller: &Roller, table: &Table, encounter: &Encounter, name: &str) -> i64 {
    roller
        .state()
        .variable(table, name, &encounter.players[0].memory)
        .unwrap()
}

fn party(size: usize) -> Encounter {
    (1..size).fold(Encounter::solo(), |party, _| {
        party.with_player(Actor::player())
    })
}

#[test]
fn an_update_reads_the_old_values_then_rounds_down_and_clamps() {
    let table = rules(
        r#"variables: {"a": (max: 9, start: 1), "b": (max: 9, start: 2), "low": (min: -3, max: 9), "high": (max: 9), "bad": (min: -1, max: 9, start: 5)},"#,
        r#"(item: "x", update: {"a": "b", "b": "a", "low": "-1.5", "high": 50, "bad": "a / 0"})"#,
    );
    let mut roller = Roller::new(1);
    let mut encounter = Encounter::solo();
    roller.roll(&table, &mut encounter);
    let values =
        ["a", "b", "low", "high", "bad"].map(|name| value(&roller, &table, &encounter, name));
    assert_eq!(values, [2, 1, -2, 9, 0]);
}

#[test]
fn an_update_runs_once_after_the_body_and_before_the_chains() {
    let table = rules(
        r#"variables: {"n": (max: 9, start: 1)},"#,
        r#"(item: "body", rolls: 2, amount: "=n", update: {"n": "n + 1"}, on_success: [(item: "chain", amount: "=n")]),
           (item: "missed", chance: 0, update: {"n": "9"}),
           (item: "empty", amount: 0, update: {"n": "9"}),
           (nothing: true, when: "n > 5", update: {"n": "9"}),
           (nothing: true, chance: 0, update: {"n": "9"}),
           (nothing: true, update: {"n": "n + 1"}),
           (item: "later", amount: "=n")"#,
    );
    let amounts: Vec<_> = stacks(&table, &Encounter::solo())
        .iter()
        .map(|stack| stack.amount)
        .collect();
    assert_eq!(amounts, [1, 1, 2, 3]);
}

#[test]
fn each_roll_of_a_pick_sees_the_live_value() {
    let table = rules(
        r#"variables: {"n": (max: 9)},"#,
        r#"(rolls: 4, pick: [(item: "a", when: "n < 2", update: {"n": "n + 1"}), (item: "b", when: "n == 2")])"#,
    );
    assert_eq!(
        names(&stacks(&table, &Encounter::solo())),
        ["a", "a", "b", "b"]
    );
}

#[test]
fn a_party_has_a_variable_each_or_one_for_the_world() {
    let table = rules(
        r#"variables: {"own": (max: 1), "shared": (max: 2, per: "world")},"#,
        r#"(item: "chest", each_player: "roll", when: "own == 0", update: {"own": 1}),
           (item: "crown", each_player: "roll", when: "shared < 2", update: {"shared": "shared + 1"})"#,
    );
    let mut encounter = party(3);
    encounter.players[1].memory.set_variable("own", 1);
    let mut roller = Roller::new(1);
    let got = |stacks: &[Stack]| {
        stacks
            .iter()
            .map(|stack| (stack.item.as_str(), stack.player))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        got(&roller.roll(&table, &mut encounter).stacks),
        [("chest", 0), ("chest", 2), ("crown", 0), ("crown", 1)]
    );
    assert_eq!(
        got(&roller.roll(&table, &mut Encounter::solo()).stacks),
        [("chest", 0)]
    );
    assert_eq!(roller.state().memory().variable("shared"), Some(2));
}

#[test]
fn a_drop_that_counts_for_a_player_is_not_assigned_to_another() {
    let table = rules(
        r#"variables: {"n": (max: 9)}, decks: {"d": ()},"#,
        r#"(item: "pelt", update: {"n": "n + 1"}), (deck: "d", pick: [(item: "card")]), (item: "gold")"#,
    );
    let mut roller = Roller::new(1);
    let mut encounter = party(2);
    roller.roll(&table, &mut encounter);
    let stacks = &roller.assign(&encounter, Assignment::Unclaimed).stacks;
    assert_eq!(
        stacks.iter().map(Stack::is_unclaimed).collect::<Vec<_>>(),
        [false, false, true]
    );
}

const DAILY: &str = r#"variables: {"n": (max: 1, reset_seconds: 100, reset_at: 30)},"#;
const ONCE: &str = r#"(item: "a", when: "n == 0", update: {"n": 1})"#;

#[test]
fn a_reset_comes_when_the_period_rises_and_not_when_the_clock_goes_back() {
    let table = rules(DAILY, ONCE);
    let mut roller = Roller::new(1);
    let mut encounter = Encounter::solo();
    let drops = [0.0, 29.9, 30.0, 129.0, 10.0, 129.5, 1000.0].map(|clock| {
        roller.state_mut().set_clock(clock);
        roller.roll(&table, &mut encounter).stacks.len()
    });
    assert_eq!(drops, [1, 0, 1, 0, 0, 0, 1]);

    assert_eq!(value(&roller, &table, &encounter, "n"), 1);
    assert_eq!(
        table
            .odds(&roller.state().encounter_for_odds(&table, &encounter))
            .chance("a"),
        0.0
    );
    roller.state_mut().set_clock(1030.0);
    assert_eq!(value(&roller, &table, &encounter, "n"), 0);
    assert_eq!(
        table
            .odds(&roller.state().encounter_for_odds(&table, &encounter))
            .chance("a"),
        1.0
    );
}

#[test]
fn a_value_that_the_game_sets_lasts_until_the_next_reset() {
    let table = rules(DAILY, ONCE);
    let mut roller = Roller::new(1);
    roller.state_mut().set_clock(500.0);
    let mut drops_after = |set: fn(&mut LootMemory)| {
        let mut encounter = Encounter::solo();
        set(&mut encounter.players[0].memory);
        roller.roll(&table, &mut encounter).stacks.len()
    };
    assert_eq!(drops_after(|memory| memory.set_variable("n", 1)), 0);
    assert_eq!(
        drops_after(|memory| memory.set_variable_at("n", 1, 450.0)),
        0
    );
    assert_eq!(
        drops_after(|memory| memory.set_variable_at("n", 1, 400.0)),
        1
    );
}

#[test]
fn a_stored_value_is_clamped_after_an_edit() {
    let mut encounter = Encounter::solo();
    encounter.set_variable("n", 50);
    let table = rules(
        r#"variables: {"n": (max: 7)},"#,
        r#"(item: "a", amount: "=n")"#,
    );
    assert_eq!(stacks(&table, &encounter)[0].amount, 7);
    assert_eq!(table.odds(&encounter).item("a").unwrap().mean, 7.0);
}

#[test]
fn files_share_a_variable_and_a_patch_can_update_it() {
    let library = library(&[
        ("quest.loot.ron", r#"(variables: {"n": (max: 9)})"#),
        (
            "wolf.loot.ron",
            r#"(include: ["quest.loot.ron"], drops: [(item: "pelt", when: "n < 3", update: {"n": "n + 1"})])"#,
        ),
        ("bear.loot.ron", r#"(drops: [(item: "pelt")])"#),
        (
            "mod.loot.ron",
            r#"(include: ["quest.loot.ron"], patches: [(table: "bear.loot.ron", item: "pelt", set: (update: {"n": "n + 2"}))])"#,
        ),
    ]);
    let mut roller = Roller::new(1);
    let mut encounter = Encounter::solo();
    roller.roll(library.table("bear.loot.ron").unwrap(), &mut encounter);
    assert_eq!(
        kills(
            &mut roller,
            library.table("wolf.loot.ron").unwrap(),
            &mut encounter,
            2
        ),
        [vec!["pelt"], vec![]]
    );
}

#[test]
fn a_reroll_reads_variables_and_changes_none() {
    let table = rules(
        r#"variables: {"n": (max: 9), "w": (max: 9, per: "world")},"#,
        r#"(nothing: true, update: {"n": "n + 1", "w": "w + 1"}), (item: "a", amount: "=n + w")"#,
    );
    let mut roller = Roller::new(1);
    let mut encounter = Encounter::solo().reroll();
    encounter.players[0].memory.set_variable("n", 3);
    for _ in 0..2 {
        assert_eq!(roller.roll(&table, &mut encounter).stacks[0].amount, 5);
    }
    assert_eq!(table.odds(&encounter).item("a").unwrap().mean, 5.0);
}

#[test]
fn without_a_killer_the_source_remembers() {
    let mut encounter = Encounter::default();
    assert_eq!(
        kills(&mut Roller::new(1), &rules(DAILY, ONCE), &mut encounter, 2),
        [vec!["a"], vec![]]
    );
    assert_eq!(encounter.source.memory.variable("n"), Some(1));
}

#[test]
fn a_custom_rule_reads_a_variable() {
    struct Echo;
    impl CustomRule for Echo {
        fn roll(&self, roll: &mut CustomRoll<'_>) {
            let amount = roll.fact("n").unwrap().as_number().unwrap() as u64;
            roll.drop("a", amount..=amount);
        }
    }
    let mut library = bevy_loot_core::Library::default();
    library.register_rule("echo", Echo);
    let text = r#"(variables: {"n": (max: 9)}, drops: [(nothing: true, update: {"n": 4}), (custom: "echo")])"#;
    let table = library.load("t.loot.ron", |_| Ok(text.into())).unwrap();
    assert_eq!(stacks(&table, &Encounter::solo())[0].amount, 4);
}

#[test]
fn a_receipt_shows_every_change() {
    let table = rules(
        r#"variables: {"n": (max: 9)}, decks: {"d": ()},"#,
        r#"(item: "a", exclusive: "g", update: {"n": 2}), (item: "b", exclusive: "g"),
           (deck: "d", rolls: 2, pick: [(item: "c")]),
           (rolls: 2, at_least: (items: ["e"]), pick: [(item: "d", weight: 1000000), (item: "e")])"#,
    );
    let mut roller = Roller::new(1);
    roller.set_receipts(true);
    let receipt = roller
        .roll(&table, &mut Encounter::solo())
        .receipt
        .as_ref()
        .unwrap()
        .to_string();
    for line in [
        "updated n: 0 -> 2",
        "skipped: the group g has dropped",
        "drew c from the deck d: 0 left",
        "refilled the deck d",
        "at_least needs 1 more: only its targets can be chosen",
    ] {
        assert!(receipt.contains(line), "{line} is not in:\n{receipt}");
    }
}

#[test]
fn a_document_built_in_code_has_variables_and_decks() {
    let pelt = Rule::item("pelt").when("pelts < 3");
    let cards = Rule::pick([Rule::item("gem").with_weight(2)]);
    let document = Document::new([
        pelt.with_update("pelts", "pelts + 1"),
        cards.with_deck("box"),
    ])
    .with_variable("pelts", VariableDefinition::new(3).with_start(1))
    .with_deck("box", DeckDefinition::default().with_refill(false));
    let table = Table::from_document("t.loot.ron", document).unwrap();
    let mut roller = Roller::new(1);
    let mut encounter = Encounter::solo();
    let stacks = [(); 3].map(|()| roller.roll(&table, &mut encounter).stacks.len());
    assert_eq!(stacks, [2, 2, 0]);
}
