//! Waits agree with simulated players, over random tables whose state lasts for thousands of kills.
//! `LOOT_TABLES=200 LOOT_PLAYERS=500` makes a longer run.

use std::collections::BTreeMap;

use bevy_loot_core::{
    Actor, Encounter, ItemId, Roller, Table, odds::OddsOptions, rand_core::Rng, rng::Keyed,
};
use serde_json::{Value, json};

const KILLS: u64 = 2000;

struct Generator {
    rng: Keyed,
    counters: serde_json::Map<String, Value>,
    names: u32,
}

impl Generator {
    fn between(&mut self, least: u64, most: u64) -> u64 {
        least + self.rng.next_u64() % (most - least + 1)
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    /// A chance of about one in `mean`, which may depend on `kills`.
    fn chance(&mut self, mean: u64) -> String {
        let period = self.between(150, 900);
        match self.between(0, 6) {
            0 => format!("=(1 + floor(kills / {period})) / {}", 2 * mean),
            1 => format!("=if(kills < {period}, 2, 0.5) / {mean}"),
            2 => format!("=min(kills, {period}) / {}", period * mean),
            _ => format!("1/{mean}"),
        }
    }

    /// Adds a counter with more `keys`, and returns its name.
    fn counter(&mut self, hard: u64, mut keys: Value) -> String {
        let name = self.name("counter");
        keys["hard"] = hard.into();
        self.counters.insert(name.clone(), keys);
        name
    }

    fn items(&mut self, count: u64, weight: u64) -> Vec<Value> {
        (0..count)
            .map(|_| json!({"item": self.name("item"), "weight": weight}))
            .collect()
    }

    /// A set without duplicates, of one or two weights.
    fn set(&mut self) -> Value {
        let counts = [self.between(2, 12), self.between(0, 3)];
        let pieces = [self.items(counts[0], 3), self.items(counts[1], 1)].concat();
        let mut set = json!({"skip_owned": true, "pick": pieces});
        if self.between(0, 2) == 0 {
            set["on_failed_condition"] = json!([{"item": self.name("item"), "chance": "1/300"}]);
        }
        set
    }

    fn rule(&mut self, depth: u32) -> Value {
        match self.between(0, if depth == 0 { 3 } else { 6 }) {
            0 => json!({"item": self.name("item"), "chance": self.chance(700)}),
            1 => {
                let hard = self.between(300, 1200);
                let counter = self.counter(hard, json!({}));
                json!({"item": self.name("item"), "chance": "1/2000", "pity": counter})
            }
            2 => json!({"chance": self.chance(90), "all": [self.set()]}),
            3 => {
                let rares = self.items(8, 1);
                let names: Vec<_> = rares.iter().map(|rare| rare["item"].clone()).collect();
                let hard = self.between(20, 200);
                let counter = self.counter(hard, json!({"items": names}));
                let cards = [rares, self.items(3, 1000)].concat();
                json!({"rolls": 2, "unique_items": true, "pity": counter, "pick": cards})
            }
            4 => {
                // When the set is complete, the rare item becomes much more common.
                let mut set = json!({"weight": 20000, "chance": "1/80", "all": [self.set()]});
                set["skip_owned"] = true.into();
                let rare = self.name("item");
                json!({"pick": [set, {"item": rare, "weight": 2}, {"item": "gold", "weight": 500}]})
            }
            5 => json!({"first": [self.rule(depth - 1), self.rule(depth - 1)]}),
            _ => {
                let mut rule = self.rule(depth - 1);
                rule["on_success"] = json!([{"item": self.name("item"), "chance": "1/4"}]);
                rule
            }
        }
    }
}

fn random_file(seed: u64) -> Value {
    let mut generator = Generator {
        rng: Keyed::new(seed, "long play", 0),
        counters: serde_json::Map::new(),
        names: 0,
    };
    let drops = [generator.rule(1), generator.rule(0)];
    json!({"pity": generator.counters, "drops": drops})
}

/// For each item, the kill on which each player first had it.
fn play(table: &Table, seed: u64, players: u64) -> BTreeMap<ItemId, Vec<u64>> {
    let mut firsts: BTreeMap<ItemId, Vec<u64>> = BTreeMap::new();
    for player in 0..players {
        let mut roller = Roller::new(format!("{seed}/{player}"));
        let mut encounter = Encounter::by(Actor::player().with_owned(Default::default()));
        for kill in 1..=KILLS {
            let stacks = &roller.roll(table, &mut encounter).stacks;
            for stack in stacks {
                if encounter.players[0]
                    .owned
                    .as_mut()
                    .unwrap()
                    .insert(stack.item)
                {
                    firsts.entry(stack.item).or_default().push(kill);
                }
            }
        }
    }
    firsts
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

#[test]
fn waits_agree_with_long_play() {
    let players = setting("LOOT_PLAYERS", 30);
    let mut exact = 0;
    let mut long = 0;
    let mut all = 0;
    for seed in 0..setting("LOOT_TABLES", 6) {
        let file = random_file(seed);
        let table = Table::parse("t.loot.json", file.to_string()).unwrap();
        let options = OddsOptions::default().with_simulated_kills(1000);
        let odds = table.odds_with(&Encounter::solo(), options);
        let firsts = play(&table, seed, players);
        for item in table.items() {
            let wait = odds.wait(item);
            all += 1;
            if !wait.exact {
                continue;
            }
            exact += 1;
            long += u32::from(wait.chance_to_lack(500) > 0.3);
            let seen = firsts.get(&item).map_or(&[][..], Vec::as_slice);
            let context = format!("seed {seed}, {item}: {wait:?}\n{file}");
            assert!(
                seen.iter().all(|kill| wait.chance_by(*kill) > 0.0),
                "{context}"
            );
            if wait.worst.is_some_and(|worst| worst <= KILLS) {
                assert_eq!(seen.len() as u64, players, "{context}");
                assert!(
                    seen.iter().all(|kill| Some(*kill) <= wait.worst),
                    "{context}"
                );
            }

            // The mean and variance of the wait, if it is cut off after `KILLS`.
            let mut mean = 0.0;
            let mut squares = 0.0;
            for kills in 0..KILLS {
                mean += wait.chance_to_lack(kills);
                squares += (2 * kills + 1) as f64 * wait.chance_to_lack(kills);
            }
            let total = seen.iter().sum::<u64>() + (players - seen.len() as u64) * KILLS;
            let seen_mean = total as f64 / players as f64;
            let error = ((squares - mean * mean).max(0.0) / players as f64).sqrt();
            // The last term allows for one player with a very unlikely wait.
            let allowed = 4.5 * error + mean / players as f64;
            assert!(
                (seen_mean - mean).abs() <= allowed,
                "players waited {seen_mean}, not {mean}. {context}"
            );
        }
    }
    println!("{exact} of {all} waits were exact, and {long} of those were long");
    assert!(exact * 10 >= all * 9 && long * 3 >= all);
}
