//! Seeds, streams and generators.

use bevy_loot_core::{
    Actor, Encounter, Generator, LootId, LootState, Roller, Table,
    rand_core::Rng,
    rng::{Keyed, Mulberry32},
};

use crate::support::{assert_near, kills, names, rules};

fn three_items(id: &str, rule_keys: &str) -> Table {
    let pick = r#"pick: [(item: "a", weight: 5), (item: "b", weight: 3), (item: "c", weight: 2)]"#;
    rules(
        &format!(r#"id: "{id}", facts: {{"ante": 1}},"#),
        &format!("({rule_keys} {pick})"),
    )
}

fn twenty(roller: &mut Roller, table: &Table, encounter: &Encounter) -> Vec<&'static str> {
    kills(roller, table, &mut encounter.clone(), 20).concat()
}

/// The vectors of this test and the next come from a Python version of the steps in
/// `docs/determinism.md`.
#[test]
fn keyed_gives_the_pinned_outputs() {
    for (seed, stream, roll, outputs) in [
        ("0", "", 0, [0x01FAF1AC0EB234C1, 0xFCF1B77677CF0A73]),
        ("42", "boss", 0, [0xE642BF058CD76BB2, 0x44A6390C77720A92]),
        ("42", "boss", 1, [0xAC0795746FE1B416, 0x70405DB3D17ABF63]),
        (
            "9OUU79",
            "掉落",
            1_000_000_000_000,
            [0x2A27F9C66F90207F, 0x104ABA8C31FBA5FB],
        ),
    ] {
        let mut rng = Keyed::new(seed, stream, roll);
        assert_eq!([rng.next_u64(), rng.next_u64()], outputs);
    }
}

#[test]
fn keyed_gives_the_pinned_drops() {
    let pick = r#"(pick: [(item: "a", weight: 5, amount: "1-1000"), (item: "b", weight: 3, amount: "1-1000"),
        (item: "c", weight: 2, amount: "1-1000")])"#;
    let table = rules(r#"id: "pinned","#, pick);
    for (recipient, source, expected) in [
        (None, None, [("b", 512), ("a", 783), ("b", 64), ("a", 973)]),
        (
            Some("ada"),
            None,
            [("a", 31), ("c", 379), ("a", 555), ("b", 76)],
        ),
        (
            None,
            Some("ada"),
            [("c", 811), ("a", 95), ("b", 724), ("b", 113)],
        ),
        (
            Some("ada"),
            Some("chest"),
            [("a", 755), ("b", 878), ("c", 563), ("c", 217)],
        ),
    ] {
        let (mut roller, mut encounter) = (Roller::new(42), Encounter::solo());
        (encounter.players[0].id, encounter.source.id) =
            (recipient.map(LootId::new), source.map(LootId::new));
        let stacks = [(); 4].map(|()| roller.roll(&table, &mut encounter).stacks[0].clone());
        assert_eq!(
            stacks.map(|stack| (stack.item.as_str(), stack.amount)),
            expected
        );
    }
}

#[test]
fn a_number_and_its_text_are_one_seed() {
    let drops =
        |mut roller: Roller| twenty(&mut roller, &three_items("boss", ""), &Encounter::solo());
    assert_eq!(drops(Roller::new(42)), drops(Roller::new("42")));
    assert_ne!(drops(Roller::new("seed")), drops(Roller::new("SEED")));
}

#[test]
fn killing_a_goblin_never_changes_what_the_boss_drops() {
    let (boss, goblin, solo) = (
        three_items("boss", ""),
        three_items("goblin", ""),
        Encounter::solo(),
    );
    for generator in [Generator::Keyed, Generator::Balatro] {
        let [mut direct, mut detour] = [(); 2].map(|()| Roller::from(LootState::new(1, generator)));
        let from_goblins = twenty(&mut detour, &goblin, &solo);
        let from_boss = twenty(&mut direct, &boss, &solo);
        assert_eq!(twenty(&mut detour, &boss, &solo), from_boss);
        assert_ne!(from_goblins, from_boss);
    }
}

#[test]
fn a_chest_with_an_id_holds_the_same_whenever_it_is_opened() {
    let table = three_items("chest", "rolls: 12,");
    let open = |order: [&str; 3]| {
        let mut roller = Roller::new(1);
        let chest = |id| Encounter::solo().with_source(Actor::default().with_id(id));
        order.map(|id| names(&roller.roll(&table, &mut chest(id)).stacks))
    };
    let ([a, b, c], reversed) = (open(["a", "b", "c"]), open(["c", "b", "a"]));
    assert_ne!(a, b);
    assert_eq!([c, b, a], reversed);
}

#[test]
fn a_streams_name_takes_facts_and_is_shared_by_tables() {
    let [shop, stall] = ["shop", "stall"].map(|id| three_items(id, r#"stream: "shop{ante}","#));
    let ante = |ante: u32| Encounter::solo().with_fact("ante", ante);
    let mut rerolled = Roller::new(1);
    let first_ante = twenty(&mut rerolled, &shop, &ante(1));
    let second_ante = twenty(&mut rerolled, &shop, &ante(2));
    assert_ne!(first_ante, second_ante);
    assert_eq!(twenty(&mut Roller::new(1), &stall, &ante(2)), second_ante);
    assert_eq!(
        twenty(&mut Roller::new(1), &three_items("shop2", ""), &ante(9)),
        second_ante
    );
}

#[test]
fn amounts_and_props_never_change_which_items_drop() {
    let edits = [
        "",
        r#"amount: "1-999""#,
        r##"props: {"p": (table: "#names"), "q": (range: "1-9", chance: "1/2")}"##,
    ];
    for &generator in Generator::ALL {
        let [plain, edited @ ..] = edits.map(|edit| {
            let names = r#"tables: {"names": [(stream: "s", pick: [(item: "x"), (item: "y")])]},"#;
            let table = rules(
                names,
                &format!(r#"(stream: "s", rolls: 3, pick: [(item: "a", {edit}), (item: "b")])"#),
            );
            twenty(
                &mut LootState::new(1, generator).into(),
                &table,
                &Encounter::solo(),
            )
        });
        assert_eq!(edited, [plain.clone(), plain]);
    }
}

#[test]
fn neighbouring_names_and_seeds_are_not_correlated() {
    let is_triple = |mut rng: Keyed| (0..3).all(|_| rng.next_u64() < u64::MAX / 10);
    let by_name = (0..1_000_000)
        .filter(|n| is_triple(Keyed::new(1, &format!("chest{n}"), 0)))
        .count();
    let by_seed = (0..1_000_000)
        .filter(|n| is_triple(Keyed::new(*n, "chest", 0)))
        .count();
    let by_roll = (0..1_000_000)
        .filter(|n| is_triple(Keyed::new("1", "chest", *n)))
        .count();
    for triples in [by_name, by_seed, by_roll] {
        assert_near(triples as f64, 1000.0, 4.0 * 31.6);
    }
}

#[test]
fn under_mulberry32_a_sure_thing_takes_no_output() {
    let pick = r#"(pick: [(item: "a"), (item: "b")])"#;
    let sure = r#"(item: "x", chance: "100%", amount: "1-9"), (item: "y", chance: 0), (pick: [(item: "z")])"#;
    let table = rules("", &format!("{sure}, {pick}"));
    let mut rng = Mulberry32::new(7);
    let expected = [(); 20].map(|()| ["x", "z", if rng.next_u32() < 1 << 31 { "a" } else { "b" }]);
    assert_eq!(
        twenty(
            &mut LootState::new(7, Generator::Mulberry32).into(),
            &table,
            &Encounter::solo()
        ),
        expected.concat()
    );
}

#[test]
fn a_games_own_generator_decides_everything() {
    let table = rules(
        "",
        r#"(rolls: 20, pick: [(item: "a", amount: "1-999"), (item: "b")])"#,
    );
    let roll = |seed: u32, own: u32| {
        Roller::new(seed)
            .roll_with(&table, &mut Encounter::solo(), &mut Mulberry32::new(own))
            .stacks
            .clone()
    };
    assert_eq!(roll(1, 7), roll(2, 7));
    assert_ne!(names(&roll(1, 7)), names(&roll(1, 8)));
}

#[test]
fn looking_ahead_foretells_the_kills_and_changes_nothing() {
    let table = rules(
        r#"pity: {"p": (hard: 4)}, stock: {"s": (total: 3)},"#,
        r#"(item: "a", chance: "10%", pity: "p"), (item: "b", chance: "1/2", stock: "s"),
           (item: "c", chance: "1/2", skip_owned: true), (item: "d", when: "first_kill", amount: "1-99")"#,
    );
    for &generator in Generator::ALL {
        let mut roller = Roller::from(LootState::new(1, generator));
        let mut encounter = Encounter::by(Actor::player().with_owned(Default::default()));
        let foretold: Vec<_> = roller.look_ahead(&table, &encounter).take(30).collect();
        assert_eq!(*roller.state(), LootState::new(1, generator));
        for foretold in foretold {
            assert_eq!(roller.roll(&table, &mut encounter).stacks, foretold.stacks);
            encounter.collect(&foretold.stacks);
        }
    }
}
