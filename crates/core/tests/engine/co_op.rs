//! Joined tables, shared drops and rerolls.

use bevy_loot_core::{
    Actor, Encounter, Limit, Pity, Roller, Table,
    state::{Assignment, ForcedDrop},
};

use crate::support::{assert_odds, kills, library, names, round_trips, rules, stacks};

fn party(ids: &[&str]) -> Encounter {
    let mut encounter = Encounter::default();
    for id in ids {
        let player = Actor::player().with_id(*id);
        encounter
            .players
            .push(player.with_owned(Default::default()));
    }
    encounter
}

#[test]
fn joined_tables_have_joint_odds_and_run_global_rules_once() {
    let library = library(&[
        (
            "wolf.loot.ron",
            r#"(facts: {"n": 1}, drops: [(item: "gem", chance: "1/2", amount: "=n")])"#,
        ),
        (
            "cave.loot.ron",
            r#"(facts: {"n": 4}, drops: [(item: "gem", chance: "1/4", amount: "=n")])"#,
        ),
        ("elite.loot.ron", r#"(drops: [(item: "badge")])"#),
        ("mod.loot.ron", r#"(global: [(item: "soul")])"#),
    ]);
    let [wolf, cave, elite] = ["wolf", "cave", "elite"]
        .map(|name| library.table(format!("{name}.loot.ron")).unwrap().clone());
    let all = wolf.join(&[cave.clone(), elite.clone()]).unwrap();
    assert_odds(
        &all,
        &Encounter::solo(),
        &[
            ("soul", 1.0, 1.0),
            ("gem", 1.0 - 0.5 * 0.75, 0.5 + 1.0),
            ("badge", 1.0, 1.0),
        ],
    );
    assert_eq!((all.id(), all.extra_tables().len()), (wolf.id(), 2));
    assert!(all.is_same(&wolf.join(&[cave.join(&[elite]).unwrap()]).unwrap()));
    assert!(!all.is_same(&wolf) && wolf.join(&[]).unwrap().is_same(&wolf));
}

#[test]
fn joining_a_table_does_not_change_what_each_drops() {
    let wolf = rules(r#"id: "wolf","#, r#"(pick: [(item: "a"), (item: "b")])"#);
    let cave = rules(r#"id: "cave","#, r#"(pick: [(item: "c"), (item: "d")])"#);
    let play = |table: &Table| kills(&mut Roller::new(5), table, &mut party(&["ada"]), 40);
    let apart: Vec<_> = std::iter::zip(play(&wolf), play(&cave))
        .map(|(first, second)| [first, second].concat())
        .collect();
    let both = wolf.join(&[cave]).unwrap();
    assert_eq!(play(&both), apart);

    let mut encounter = party(&["ada"]);
    encounter.players[0]
        .forced
        .push(ForcedDrop::new("map").only_from("cave"));
    assert_eq!(names(&stacks(&both, &encounter))[0], "map");
}

#[test]
fn tables_that_disagree_or_are_too_large_together_do_not_join() {
    let with_hard = |path: &str, hard: u32| {
        let text = format!(
            r#"(pity: {{"p": (hard: {hard})}}, drops: [(item: "a", chance: 0, pity: "p")])"#
        );
        Table::parse(path, text).unwrap()
    };
    let first = with_hard("a.loot.ron", 4);
    let error = first.join(&[with_hard("b.loot.ron", 9)]).unwrap_err();
    assert!(
        error.to_string().contains("`p` has a different definition"),
        "{error}"
    );

    // One counter, drawn twice in each kill, reaches 4 in two kills.
    let both = first.join(&[with_hard("b.loot.ron", 4)]).unwrap();
    assert_eq!(both.odds(&Encounter::solo()).wait("a").worst, Some(2));

    let large = rules("", r#"(item: "a", rolls: 40000)"#);
    let error = large.join(std::slice::from_ref(&large)).unwrap_err();
    assert!(
        error.to_string().contains(&Limit::Stacks.to_string()),
        "{error}"
    );
}

#[test]
fn turns_go_round_the_party_whoever_kills() {
    let table = rules("", r#"(item: "gem", rolls: "0-2")"#);
    let mut roller = Roller::new(3);
    let mut encounter = party(&["ada", "bo", "cy"]);
    let mut order = Vec::new();
    for _ in 0..30 {
        roller.roll(&table, &mut encounter);
        for stack in &roller.assign(&encounter, Assignment::InTurn).stacks {
            order.push(encounter.players[stack.player].id.clone().unwrap());
        }
        encounter.players.rotate_left(1);
    }
    assert!(order.len() > 15);
    assert!(order[0] != order[1] && order[1] != order[2] && order[0] != order[2]);
    assert_eq!(order[3..], order[..order.len() - 3]);
}

#[test]
fn turns_without_ids_follow_the_order_of_the_party() {
    let table = rules("", r#"(item: "gem")"#);
    let mut roller = Roller::new(3);
    let mut encounter = Encounter::solo().with_player(Actor::player());
    for expected in [0, 1, 0, 1] {
        roller.roll(&table, &mut encounter);
        assert_eq!(
            roller.assign(&encounter, Assignment::InTurn).stacks[0].player,
            expected
        );
        roller = round_trips(roller.state()).remove(2).into();
    }
}

#[test]
fn only_shared_stacks_are_left_unclaimed_and_nobody_owns_them() {
    let table = rules(
        r##"pity: {"p": (hard: 1)}, tables: {"affix": [(item: "sharp")]},"##,
        r##"(item: "sword", props: {"affixes": (table: "#affix")}),
            (item: "rolled", each_player: "roll"), (item: "copied", each_player: "copy"),
            (item: "hit", chance: 0, pity: "p"), (item: "new", skip_owned: true), (item: "gold")"##,
    );
    let mut encounter = party(&["ada", "bo"]);
    encounter.players[1]
        .forced
        .push(ForcedDrop::new("promised"));
    let mut roller = Roller::new(1);
    roller.roll(&table, &mut encounter);
    let stacks = roller
        .assign(&encounter, Assignment::Unclaimed)
        .stacks
        .clone();
    let unclaimed: Vec<_> = stacks
        .iter()
        .filter(|stack| stack.is_unclaimed())
        .cloned()
        .collect();
    assert_eq!(names(&unclaimed), ["sword", "gold"]);

    encounter.collect(&stacks);
    let owned = |player: usize| -> Vec<_> {
        let owned = encounter.players[player].owned.as_ref().unwrap();
        owned.iter().map(|item| item.as_str()).collect()
    };
    assert_eq!(owned(0), ["copied", "hit", "new", "rolled"]);
    assert_eq!(owned(1), ["copied", "promised", "rolled"]);
}

#[test]
fn a_reroll_has_the_plain_chances_and_leaves_pity_and_kills_alone() {
    let keys = r#"pity: {"p": (rarity: "rare", hard: 10)},"#;
    let pick = r#"(pity: "p", pick: [(item: "prize", rarity: "rare"), (item: "junk", weight: 9)])"#;
    let shop = rules(keys, pick);
    let mut pity = Pity::default();
    pity.set_misses("p", 9);
    let before = Encounter::by(Actor::default().with_pity(pity)).reroll();
    assert_odds(&shop, &before, &[("prize", 0.1, 0.1), ("junk", 0.9, 0.9)]);

    let mut encounter = before.clone();
    let mut roller = Roller::new(1);
    let offers = kills(&mut roller, &shop, &mut encounter, 60).concat();
    assert!(offers.contains(&"prize") && offers.contains(&"junk"));
    assert!(!roller.roll(&shop, &mut encounter).lacked_pity);
    assert_eq!(encounter, before);
    assert_eq!(roller.state().kills(shop.id(), None), 0);
}
