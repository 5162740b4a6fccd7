//! Whole kills through the public API, each beside the plain kill or the same kill by hand.

mod support {
    pub mod by_hand;
    pub mod camp;
    pub mod peer;
    pub mod ratios;
    pub mod tables;
}

use std::{
    hint::black_box,
    time::{Duration, Instant},
};

use bevy_loot::{Actor, Encounter, Roller, Table, roll::Props};
use rand::RngExt;

use self::support::{
    by_hand::{self, BossFight},
    camp::{ByHand, ByHandWithPity, ENTRIES, generator},
    peer::lootr_kill,
    ratios::Cases,
    tables,
};

const ELITE_CAMP: &str = include_str!("../assets/loot/elite_camp.loot.json");

const PLAIN: &str = "plain";
const BY_HAND: &str = "by hand";

/// The rule of the elite camp, without its brackets.
const CAMP: &str = r#"rolls: 3, pick: [
    (weight: 500, item: "wood", amount: "200-400"), (weight: 300, item: "iron", amount: "80-160"),
    (weight: 150, item: "speedup", amount: "1-3"), (weight: 45, item: "blueprint"), (weight: 5, item: "heroShard"),
]"#;

fn main() {
    let mut cases = Cases::default();
    add_plain(&mut cases);
    add_variants(&mut cases);
    add_large_picks(&mut cases);
    add_owned(&mut cases);
    add_props(&mut cases);
    add_boss(&mut cases);
    add_gear(&mut cases);
    for (name, text) in tables::all() {
        cases.add(name, kills("table.loot.ron", &text, Encounter::solo()));
        cases.compare(name, PLAIN);
    }
    cases.run(101);
}

/// A sample that repeats `work` for about two milliseconds.
fn repeat(mut work: impl FnMut()) -> impl FnMut() -> f64 {
    let mut batch = 1;
    move || {
        loop {
            let start = Instant::now();
            for _ in 0..batch {
                work();
            }
            let elapsed = start.elapsed();
            if elapsed > Duration::from_millis(2) {
                return elapsed.as_nanos() as f64 / f64::from(batch);
            }
            batch *= 2;
        }
    }
}

fn kills(path: &str, text: &str, mut encounter: Encounter) -> impl FnMut() -> f64 + use<> {
    let table = Table::parse(path, text).unwrap();
    let mut roller = Roller::new(1);
    repeat(move || {
        black_box(&roller.roll(&table, &mut encounter).stacks);
    })
}

/// The table has `rule` as its only rule, and can refer to the camp.
fn kills_of_rule(rule: &str, encounter: Encounter) -> impl FnMut() -> f64 + use<> {
    let text =
        format!(r#"(facts: {{"level": 1}}, drops: [({rule})], tables: {{"camp": [({CAMP})]}})"#);
    kills("rule.loot.ron", &text, encounter)
}

fn at_level_20() -> Encounter {
    Encounter::by(Actor::default()).with_fact("level", 20)
}

fn party_of_four() -> Encounter {
    let mut party = Encounter::default();
    for id in ["ann", "bo", "cy", "di"] {
        party = party.with_player(Actor::player().with_id(id));
    }
    party
}

fn add_plain(cases: &mut Cases) {
    let mut camp = ByHand::default();
    let mut stacks = Vec::new();
    let by_hand = move || {
        stacks.clear();
        camp.kill(|index, amount| stacks.push((ENTRIES[index].item, amount)));
        black_box(&stacks);
    };
    cases.add(BY_HAND, repeat(by_hand));
    let without_pity = Encounter::by(Actor::default());
    cases.add(PLAIN, kills("camp.loot.json", ELITE_CAMP, without_pity));
    cases.compare(PLAIN, BY_HAND);
    cases.add("lootr", repeat(lootr_kill()));
    cases.compare(PLAIN, "lootr");

    let mut camp = ByHandWithPity::default();
    let mut misses = 0;
    let mut stacks = Vec::new();
    let by_hand = move || {
        stacks.clear();
        camp.kill(&mut misses, |index, amount| {
            stacks.push((ENTRIES[index].item, amount))
        });
        black_box(&stacks);
    };
    cases.add("by hand with pity", repeat(by_hand));
    cases.add(
        "with pity",
        kills("camp.loot.json", ELITE_CAMP, Encounter::solo()),
    );
    cases.compare("with pity", BY_HAND);
    cases.compare("with pity", "by hand with pity");
}

fn add_variants(cases: &mut Cases) {
    let variants = [
        (
            "with an id",
            format!(r#"id: "main", {CAMP}"#),
            at_level_20(),
        ),
        (
            "under a when",
            format!(r#"when: "level >= 10", {CAMP}"#),
            at_level_20(),
        ),
        (
            "through a nested table",
            r##"table: "#camp""##.to_owned(),
            at_level_20(),
        ),
        (
            "a party of four",
            format!(r#"each_player: "roll", {CAMP}"#),
            party_of_four(),
        ),
    ];
    for (name, rule, encounter) in variants {
        cases.add(name, kills_of_rule(&rule, encounter));
        cases.compare(name, PLAIN);
    }
}

/// Three rolls among `count` entries. The entry in the middle gets `middle_keys`.
fn large_pick(count: usize, middle_keys: &str) -> String {
    let mut rng = generator();
    let mut entries = String::new();
    for index in 0..count {
        let weight = rng.random_range(1..=1000);
        let keys = if index == count / 2 { middle_keys } else { "" };
        entries += &format!(r#"(item: "card{index}", weight: {weight}, {keys}),"#);
    }
    format!("rolls: 3, pick: [{entries}]")
}

fn add_large_picks(cases: &mut Cases) {
    let when = r#"when: "level >= 10""#;
    let picks = [
        ("2,000 entries", large_pick(2000, "")),
        ("2,000 entries, one when", large_pick(2000, when)),
        ("20,000 entries, one when", large_pick(20_000, when)),
        (
            "2,000 entries, unique",
            format!("unique: true, {}", large_pick(2000, "")),
        ),
        (
            "2,000 entries, unique_items",
            format!("unique_items: true, {}", large_pick(2000, "")),
        ),
    ];
    for (name, rule) in picks {
        cases.add(name, kills_of_rule(&rule, at_level_20()));
        cases.compare(name, PLAIN);
    }
}

fn add_owned(cases: &mut Cases) {
    let large = large_pick(2000, "");
    for (name, count, rule) in [
        ("skip_owned, 10 owned", 10, CAMP),
        ("skip_owned, 10,000 owned", 10_000, CAMP),
        ("skip_owned, 10 of 2,000", 10, &large),
        ("skip_owned, 1,000 of 2,000", 1000, &large),
    ] {
        let mut owner = Actor::player();
        owner.owned = Some(
            (0..count)
                .map(|index| format!("card{}", 2 * index))
                .collect(),
        );
        let rule = format!("skip_owned: true, {rule}");
        cases.add(name, kills_of_rule(&rule, Encounter::by(owner)));
        cases.compare(name, PLAIN);
    }
}

/// Each stack gets a number and a flag. By hand, they go into `Props` or into fields.
fn add_props(cases: &mut Cases) {
    let props = r#"props: {"quality": (range: "1-20"), "bound": true}"#;
    cases.add(
        "with props",
        kills_of_rule(&format!("{props}, {CAMP}"), at_level_20()),
    );

    let names = ["quality", "bound"].map(bevy_loot::Symbol::new);
    let mut camp = ByHand::default();
    let mut rng = generator();
    let mut stacks = Vec::new();
    let as_props = move || {
        stacks.clear();
        camp.kill(|index, amount| {
            let mut props = Props::default();
            props.set(names[0], rng.random_range(1..=20));
            props.set(names[1], true);
            stacks.push((ENTRIES[index].item, amount, props));
        });
        black_box(&stacks);
    };
    cases.add("the same Props by hand", repeat(as_props));
    cases.compare("with props", "the same Props by hand");

    let mut camp = ByHand::default();
    let mut rng = generator();
    let mut stacks = Vec::new();
    let as_fields = move || {
        stacks.clear();
        camp.kill(|index, amount| {
            stacks.push((ENTRIES[index].item, amount, rng.random_range(1..=20), true))
        });
        black_box(&stacks);
    };
    cases.add("struct fields by hand", repeat(as_fields));
    cases.compare("with props", "struct fields by hand");
}

fn add_boss(cases: &mut Cases) {
    let text = include_str!("../assets/loot/boss.loot.ron");
    let party = party_of_four().with_fact("expert", true);
    cases.add("the boss for a party", kills("boss.loot.ron", text, party));

    let mut fight = BossFight {
        players: 4,
        is_expert: true,
        is_twin_alive: false,
        value: 500,
        kills: 0,
    };
    let mut rng = generator();
    let mut drops = Vec::new();
    let by_hand = move || {
        drops.clear();
        by_hand::boss(black_box(&mut fight), &mut rng, &mut drops);
        black_box(&drops);
    };
    cases.add("the boss by hand", repeat(by_hand));
    cases.compare("the boss for a party", "the boss by hand");
}

fn add_gear(cases: &mut Cases) {
    let text = include_str!("../assets/loot/gear.loot.ron");
    cases.add(
        "gear with affixes",
        kills("gear.loot.ron", text, at_level_20()),
    );
    let mut rng = generator();
    let by_hand = move || {
        black_box(by_hand::gear(black_box(20), &mut rng));
    };
    cases.add("the gear by hand", repeat(by_hand));
    cases.compare("gear with affixes", "the gear by hand");
}
