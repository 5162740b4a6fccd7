//! The odds of prop tests against rolled stacks, over random props.

use bevy_loot_core::{
    Encounter, Roller, Table,
    analysis::{self, StackFilter},
    rand_core::Rng,
    rng::Keyed,
};
use serde_json::{Value, json};

const KILLS: usize = 1500;

fn any<T: Clone>(rng: &mut Keyed, options: &[T]) -> T {
    options[rng.next_u32() as usize % options.len()].clone()
}

/// The props `z`, `y` and `x`, each of which may read the one before it.
fn props(rng: &mut Keyed) -> Value {
    let mut props = json!({});
    for (name, last) in [("z", "2"), ("y", "z"), ("x", "y")] {
        let formulas = [
            "real(0, 4)".to_owned(),
            format!("{last} * 2 - 1"),
            format!("abs(2.5 - {last})"),
            format!("{}({last} / 1.5)", any(rng, &["floor", "ceil", "round"])),
            format!("min({last}, uniform(1, 3))"),
            format!("if({last} > 1, binomial(4, 1/2), real(1, 2))"),
            format!("best(2, uniform(0, 3)) + {last}"),
            format!("-clamp({last}, 1, 2) + worst(2, uniform(2, 5))"),
        ];
        props[name] = match rng.next_u32() % 8 {
            0 => json!({"range": {"min": 0, "max": format!("{last} + 1")}}),
            1 => json!({"choose": [[1, format!("{last} + 0")], [3, 1]]}),
            _ => json!({"formula": any(rng, &formulas)}),
        };
        if rng.next_u32().is_multiple_of(4) {
            props[name]["chance"] = any(rng, &[json!("2/3"), json!(format!("{last} / 3"))]);
        }
    }
    props
}

#[test]
fn random_props_pass_tests_as_their_odds_say() {
    let range = std::env::var("LOOT_CASES").unwrap_or("0..40".to_owned());
    let (from, to) = range.split_once("..").unwrap();
    let seeds = from.parse::<u64>().unwrap()..to.parse().unwrap();
    let mut exact = 0;
    for seed in seeds.clone() {
        let rng = &mut Keyed::new(seed, "props", 0);
        let amount = any(
            rng,
            &["1-4", "=binomial(4, 1/2)", "=best(2, uniform(1, 4))"],
        );
        let life = json!({"item": "life", "amount": amount, "props": props(rng)});
        let mut ring = json!({"item": "ring", "props": props(rng)});
        ring["props"]["mods"] = json!({"stacks": "#mods", "chance": any(rng, &["1", "3/4"])});
        let mods = json!([{"rolls": "1-2", "unique": any(rng, &[true, false]), "pick": [life, {"item": "fire"}]}]);
        // An inner `z` hides the one that the outer props would read.
        let inner = any(rng, &[json!({}), json!({"z": {"range": "0-2"}})]);
        let outer = std::mem::replace(&mut ring["props"], inner);
        let file = json!({"tables": {"mods": mods}, "drops": [{"all": [ring], "props": outer}]});
        let table = Table::parse("t.loot.json", file.to_string()).unwrap();

        let mut filter = StackFilter::default();
        for _ in 0..=rng.next_u32() % 2 {
            let path = any(
                rng,
                &[
                    "x",
                    "x",
                    "y",
                    "z",
                    "mods.life",
                    "mods.life.x",
                    "mods.life.z",
                ],
            );
            let value = any(rng, &[">=2", ">2", "<1.5", "<=1", "1..3", "1"]);
            filter = match rng.next_u32() % 3 {
                0 => filter.lacks(path, value),
                _ => filter.has(path, value),
            };
        }
        let chance = analysis::matching(&table, &Encounter::solo(), &filter).chance;
        exact += usize::from(chance.exact);
        let (mut roller, mut solo) = (Roller::new(seed), Encounter::solo());
        let passed =
            (0..KILLS).filter(|_| filter.matches(&roller.roll(&table, &mut solo).stacks[0]));
        let seen = passed.count() as f64 / KILLS as f64;
        let error = (chance.value * (1.0 - chance.value) / KILLS as f64)
            .abs()
            .sqrt();
        let allowed = if error > 0.0 {
            4.5 * error + 2.0 / KILLS as f64
        } else {
            0.0
        };
        assert!(
            (seen - chance.value).abs() <= allowed,
            "seed {seed}: {filter} rolled {seen} against {chance:?}\n{file}"
        );
    }
    println!("{exact} of {} cases were exact", seeds.clone().count());
    assert!(exact * 5 >= seeds.count() * 4);
}
