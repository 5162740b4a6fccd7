//! Simple tables take a short path, unless receipts are on. Both ways must give the same run.
//!
//! This is a binary of its own, since it replaces the allocator.

use allocation_counter::measure;
use bevy_loot_core::{
    Actor, Encounter, Generator, LootState, Roller, Table,
    format::{Document, PityDefinition, Rule},
    rand_core::Rng,
    rng::Keyed,
    state::ForcedDrop,
};

fn random_table(seed: u64) -> Table {
    let mut rng = Keyed::new(seed, "table", 0);
    let mut below = |bound: u64| rng.next_u64() % bound;
    let mut rules = Vec::new();
    for _ in 0..=below(3) {
        let mut entries = vec![Rule::item("star").with_rarity("top").with_weight(below(3))];
        for index in 0..=below(4) {
            let least = below(3);
            let item =
                Rule::item(format!("item{index}")).with_amount(least..=least + below(2) * 100);
            entries.push(
                if below(5) == 0 { Rule::nothing() } else { item }.with_weight(1 + below(50)),
            );
        }
        let rule = match below(4) {
            0 => entries.remove(1).with_weight(1),
            1 => Rule::pick(entries).with_rarity("plain"),
            _ => Rule::pick(entries).with_pity("p"),
        };
        let least = below(3);
        let mut rule = rule
            .with_rolls(least..=least + below(3))
            .with_chance(format!("{}/4", below(6).min(4)));
        rule.weight = None;
        rules.push(rule);
    }
    let pity = PityDefinition::default()
        .with_rarity("top")
        .with_soft_start(2)
        .with_step("30%");
    let pity = if below(2) == 0 {
        pity.with_base(0)
    } else {
        pity
    };
    Table::from_document("t", Document::new(rules).with_pity("p", pity)).unwrap()
}

/// The full walk allocates buffers on its first roll, and the short path has none.
fn takes_the_short_path(table: &Table, state: &LootState, encounter: &Encounter) -> bool {
    let first_roll_allocations = |mut encounter: Encounter| {
        let mut roller = Roller::from(state.clone());
        let counts = measure(|| {
            roller.roll(table, &mut encounter);
        });
        counts.count_total
    };
    // A forced drop requires the full walk. This one waits for another table, so it drops nothing.
    let mut forced = encounter.clone();
    forced.source.forced = ForcedDrop::new("key").only_from("other").into();
    let full_walk = first_roll_allocations(forced);
    first_roll_allocations(encounter.clone()) < full_walk
}

#[test]
fn the_short_path_is_taken_and_rolls_as_the_full_walk_does() {
    let named = Encounter::by(Actor::player().with_id("ann"))
        .with_source(Actor::default().with_id("chest"));
    let encounters = [
        Encounter::default(),
        Encounter::solo(),
        Encounter::default().with_source(Actor::player()),
        named,
    ];
    let mut not_taken = Vec::new();
    for seed in 0..200 {
        let table = random_table(seed);
        let generator = [Generator::Keyed, Generator::Mulberry32][seed as usize / 4 % 2];
        let state = LootState::new(seed, generator);
        let encounter = &encounters[seed as usize % 4];
        if !takes_the_short_path(&table, &state, encounter) {
            not_taken.push(seed);
        }

        let [short, full] = [false, true].map(|receipts| {
            let mut roller = Roller::from(state.clone());
            roller.set_receipts(receipts);
            let mut encounter = encounter.clone();
            let mut kills = Vec::new();
            for _ in 0..30 {
                let rolled = roller.roll(&table, &mut encounter).clone();
                kills.push((rolled.id, rolled.stacks, rolled.draws, rolled.lacked_pity));
            }
            (kills, encounter, roller.state().clone())
        });
        assert_eq!(short, full, "seed {seed}");
    }
    assert!(
        not_taken.is_empty(),
        "these seeds took the full walk: {not_taken:?}"
    );
}

#[test]
fn a_table_with_a_condition_takes_the_full_walk() {
    let text = r#"(drops: [(item: "a", when: "kills < 9")])"#;
    let table = Table::parse("t.loot.ron", text).unwrap();
    let state = LootState::new(1, Generator::Keyed);
    assert!(!takes_the_short_path(&table, &state, &Encounter::solo()));
}
