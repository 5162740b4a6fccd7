//! Simple tables take a short path, unless receipts are on. Both ways must give the same run.

use bevy_loot::{
    Actor, Encounter, Generator, LootState, Roller, Table,
    format::{Document, PityDefinition, Rule},
    rand_core::Rng,
    rng::Keyed,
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

#[test]
fn the_short_path_rolls_as_the_full_walk_does() {
    let named = Encounter::by(Actor::player().with_id("ann"))
        .with_source(Actor::default().with_id("chest"));
    let encounters = [
        Encounter::default(),
        Encounter::solo(),
        Encounter::default().with_source(Actor::player()),
        named,
    ];
    for seed in 0..200 {
        let table = random_table(seed);
        let generator = [Generator::Keyed, Generator::Mulberry32][seed as usize / 4 % 2];
        let [short, full] = [false, true].map(|receipts| {
            let (mut roller, mut encounter) = (
                Roller::from(LootState::new(seed, generator)),
                encounters[seed as usize % 4].clone(),
            );
            roller.set_receipts(receipts);
            let mut kill = || {
                let rolled = roller.roll(&table, &mut encounter);
                (
                    rolled.id,
                    rolled.stacks.clone(),
                    rolled.draws.clone(),
                    rolled.lacked_pity,
                )
            };
            (
                std::array::from_fn::<_, 30, _>(|_| kill()),
                encounter,
                roller.state().clone(),
            )
        });
        assert_eq!(short, full, "seed {seed}");
    }
}
