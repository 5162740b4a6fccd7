//! Random tables and encounters. Each case turns on only some features, so that rare pairs meet in small tables.

use bevy_loot_core::{
    Actor, Encounter, Pity,
    rand_core::Rng,
    rng::Keyed,
    state::OwnedItems,
    table::{CustomOutcome, CustomQuery, CustomRoll, CustomRule},
};
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Feature {
    Chains,
    First,
    RoundTable,
    UntilHit,
    RarestFirst,
    Unique,
    UniqueItems,
    SkipOwned,
    Limit,
    Scale,
    With,
    When,
    Formulas,
    Luck,
    Tables,
    PityOnChance,
    PityOnPick,
    Tiers,
    Featured,
    ResetBy,
    KeepRate,
    Stock,
    Party,
    Custom,
    Globals,
    Hidden,
    Kills,
    Streams,
    Props,
    Variables,
    Decks,
    LargeDecks,
    AtLeast,
    Exclusive,
    Dice,
    RandomRounding,
    OwnedCounts,
    RandomAmounts,
    RandomRolls,
    RandomWith,
    UpdateAmount,
    Clock,
    PickItems,
}
use Feature::*;

#[rustfmt::skip]
pub const FEATURES: [Feature; 29] = [
    Chains, First, RoundTable, UntilHit, RarestFirst, Unique, UniqueItems, SkipOwned, Limit, Scale, With, When,
    Formulas, Luck, Tables, PityOnChance, PityOnPick, Tiers, Featured, ResetBy, KeepRate, Stock, Party, Custom, Globals,
    Hidden, Kills, Streams, Props,
];

pub const MEMORY_FEATURES: [Feature; 7] = [
    Variables,
    Decks,
    LargeDecks,
    AtLeast,
    Exclusive,
    Dice,
    RandomRounding,
];

pub const VALUE_FEATURES: [Feature; 6] = [
    RandomAmounts,
    RandomRolls,
    RandomWith,
    UpdateAmount,
    Clock,
    PickItems,
];

const HAVE_TARGETS: [Feature; 5] = [PityOnPick, Tables, AtLeast, Decks, LargeDecks];
const ITEMS: [&str; 4] = ["a", "b", "c", "d"];

/// Half the time it runs its rule twice, and a quarter of the time it drops a `c`.
pub struct Gamble;

impl CustomRule for Gamble {
    fn roll(&self, roll: &mut CustomRoll<'_>) {
        match roll.below(4) {
            0 | 1 => drop([roll.run(0), roll.run(0)]),
            2 => drop(roll.drop("c", 0..=2)),
            _ => {}
        }
    }

    fn odds(&self, _: &CustomQuery<'_>) -> Option<Vec<CustomOutcome>> {
        Some(vec![
            CustomOutcome::new(0.5).run(0).run(0),
            CustomOutcome::new(0.25).drop("c", 0..=2),
        ])
    }
}

pub struct Case {
    pub file: Value,
    pub overlay: Value,
    pub encounter: Encounter,
    /// The features that really came up.
    pub used: Vec<Feature>,
    /// Whether every player comes back to the same variables and decks, so that one shows the long run.
    pub is_recurrent: bool,
}

impl Case {
    pub fn new(seed: u64, has_memory: bool, has_counts: bool) -> Self {
        Self::with(
            seed,
            has_memory,
            has_counts.then_some(OwnedCounts).as_slice(),
        )
    }

    /// A case that may have each of `more` too.
    pub fn with(seed: u64, has_memory: bool, more: &[Feature]) -> Self {
        let mut grower = Grower {
            rng: Keyed::new(seed, "trees", 0),
            allowed: Vec::new(),
            used: Vec::new(),
            tables: 0,
            decks: json!({}),
            is_recurrent: true,
        };
        grower.allowed = FEATURES.into_iter().filter(|_| grower.one_in(3)).collect();
        if has_memory {
            // Every kind of state multiplies the states, so these cases have fewer of the others.
            let others = std::mem::take(&mut grower.allowed);
            grower.allowed = others.into_iter().filter(|_| grower.one_in(2)).collect();
            let more: Vec<_> = MEMORY_FEATURES
                .into_iter()
                .filter(|_| grower.one_in(2))
                .collect();
            grower.allowed.extend(more);
            grower.is_recurrent = !grower.one_in(3);
        }
        grower.allowed.extend(more);
        let (pity, stock) = (grower.counters(), grower.pools());
        let mut tables = json!({"names": [{"pick": [{"item": "a"}, {"item": "b"}], "rolls": 2, "unique_items": true}]});
        for index in 0..2 {
            tables[format!("t{index}")] = grower.list(1, Spot::NO_PARTY);
            grower.tables += 1;
        }
        // Only what `drops` itself uses is sure to be reached.
        grower.used.clear();
        let mut drops = grower.list(2, Spot::FREE);
        let has_variables = grower.allowed.contains(&Variables) || more.contains(&UpdateAmount);
        if has_variables && grower.is_recurrent {
            let restart =
                json!({"nothing": true, "chance": "1/6", "update": {"v": 0, "w": 1, "big": 0}});
            drops.as_array_mut().unwrap().push(restart);
        }
        let variables = json!({"v": {"max": 2}, "w": {"min": -1, "max": 1, "start": 1, "per": "world"}, "big": {"max": 1_000_000}});
        let global = if grower.wants(Globals, 1) {
            json!([{"table": "t.loot.json#t0"}])
        } else {
            json!([])
        };
        let mut file = json!({"facts": {"flag": false, "n": 1}, "pity": pity, "stock": stock, "variables": variables, "decks": grower.decks, "tables": tables, "drops": drops});
        if more.contains(&PickItems) {
            file["facts"]["size"] = 0.into();
            file["items"] = json!({"a": {"tags": ["x"], "weight": 2}, "b": {"tags": ["x", "y"]}, "c": {"tags": ["y"], "weight": "n"}, "d": {"tags": ["y"]}});
        }
        Self {
            file,
            overlay: json!({"global": global}),
            encounter: grower.encounter(),
            used: grower.used,
            is_recurrent: grower.is_recurrent,
        }
    }
}

/// What the place of a rule allows.
#[derive(Clone, Copy)]
struct Spot {
    is_entry: bool,
    party: bool,
}

impl Spot {
    const FREE: Self = Self {
        is_entry: false,
        party: true,
    };
    const NO_PARTY: Self = Self {
        is_entry: false,
        party: false,
    };
}

struct Grower {
    rng: Keyed,
    allowed: Vec<Feature>,
    used: Vec<Feature>,
    /// How many named tables there are so far to refer to.
    tables: usize,
    decks: Value,
    is_recurrent: bool,
}

impl Grower {
    fn below(&mut self, bound: usize) -> usize {
        self.rng.next_u32() as usize % bound
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    fn wants(&mut self, feature: Feature, one_in: usize) -> bool {
        let wants = self.allowed.contains(&feature) && self.one_in(one_in);
        self.used.extend(wants.then_some(feature));
        wants
    }

    fn any<T: Clone + Into<Value>>(&mut self, options: &[T]) -> Value {
        options[self.below(options.len())].clone().into()
    }

    fn several(&mut self, least: usize, mut make: impl FnMut(&mut Self) -> Value) -> Vec<Value> {
        (0..least + self.below(3)).map(|_| make(self)).collect()
    }

    fn counters(&mut self) -> Value {
        let ramp = |this: &mut Self| match this.below(4) {
            0 => json!({"hard": 2 + this.below(4)}),
            1 => json!({"soft_start": 2, "step": "30%"}),
            2 => json!({"soft_start": 3, "step": "20%", "hard": 4, "base": "10%"}),
            _ => json!({"hard": 2 + this.below(3), "base": 0}),
        };
        let mut counters = json!({"kept": {"keep_rate": true, "base": "30%"}});
        for name in ["x", "y", "top", "starred", "low", "reset"] {
            counters[name] = ramp(self);
        }
        for (name, rarity) in [
            ("top", "gold"),
            ("starred", "gold"),
            ("low", "blue"),
            ("reset", "blue"),
        ] {
            counters[name]["rarity"] = rarity.into();
        }
        counters["starred"]["featured"] = self.any(&["50%", "25%"]);
        counters["reset"]["reset_by"] = json!(["top", "starred", "x"]);
        counters
    }

    fn pools(&mut self) -> Value {
        json!({
            "few": {"total": self.below(4), "redraw": self.one_in(2)},
            "sliced": {"total": 5, "slices": 2, "slice_seconds": 10, "redraw": self.one_in(2)},
            "many": {"total": 1000},
        })
    }

    fn player(&mut self) -> Actor {
        let mut pity = Pity::default();
        for counter in ["x", "y", "top", "starred", "low", "reset", "kept"] {
            pity.set_misses(counter, self.below(3) as u64);
        }
        pity.set_owes_featured("starred", self.one_in(2));
        let mut owned: OwnedItems = ITEMS.into_iter().filter(|_| self.one_in(4)).collect();
        if self.allowed.contains(&OwnedCounts) {
            owned.add(ITEMS[self.below(4)], self.below(3) as u64);
        }
        let luck = [-1.5, -0.4, 0.0, 0.5, 2.0][self.below(5)];
        let mut player = Actor::default()
            .with_owned(owned)
            .with_fact("luck", luck)
            .with_fact("flag", self.one_in(2));
        player.pity = (!self.one_in(8)).then_some(pity);
        if self.one_in(2) {
            player.with_id(format!("player {}", self.rng.next_u32()))
        } else {
            player
        }
    }

    fn encounter(&mut self) -> Encounter {
        let mut encounter = Encounter::by(self.player()).with_fact("n", self.below(4) as u32);
        encounter.source.pity = self.one_in(3).then(Pity::default);
        if self.allowed.contains(&Party) {
            (0..self.below(3)).for_each(|_| encounter.players.push(self.player()));
        }
        encounter
    }

    fn list(&mut self, depth: u32, spot: Spot) -> Value {
        self.several(1, |this| this.rule(depth, spot)).into()
    }

    fn rule(&mut self, depth: u32, spot: Spot) -> Value {
        let each_player = spot.party && !spot.is_entry && self.wants(Party, 3);
        let below = Spot {
            is_entry: false,
            party: spot.party && !each_player,
        };
        let mut rule = self.body(depth, below);
        if each_player {
            rule["each_player"] = self.any(&["roll", "copy"]);
        }
        if self.one_in(2) {
            self.add_chance(&mut rule);
            if rule.get("pick").is_none()
                && rule.get("pick_items").is_none()
                && rule.get("luck").is_none()
                && self.wants(PityOnChance, 2)
            {
                rule["pity"] = if self.wants(KeepRate, 2) {
                    "kept".into()
                } else {
                    self.any(&["x", "y"])
                };
            }
        }
        self.add_condition(&mut rule);
        if self.one_in(3) || rule.get("unique").is_some() {
            let formulas = [json!("=n"), json!({"min": "n - 1", "max": "n"})];
            let constants = [json!(2), json!(3), json!("0-2"), json!("1-3")];
            rule["rolls"] = if self.wants(Formulas, 3) {
                self.any(&formulas)
            } else {
                self.any(&constants)
            };
        }
        for (feature, key, values) in [
            (UniqueItems, "unique_items", json!([true])),
            (SkipOwned, "skip_owned", json!([true])),
            (OwnedCounts, "skip_owned", json!([1, 2, 2, 3])),
            (OwnedCounts, "with", json!([{"n": "=min(owned('c'), 2)"}])),
            (Hidden, "hidden", json!([true])),
            (Limit, "limit", json!([0, 1, 1, 2, 2, 3])),
            (Scale, "scale", json!([0.5, 1.15, 2, "n / 2"])),
            (
                With,
                "with",
                json!([{"n": "=n + 1"}, {"flag": true}, {"flag": false, "n": 0}, {"luck": 1}]),
            ),
            (Streams, "stream", json!(["s", "s{n}"])),
            (
                Props,
                "props",
                json!([{"p": {"table": "#names"}}, {"p": {"range": "1-6", "chance": "1/2"}}]),
            ),
        ] {
            if self.wants(feature, 4) {
                rule[key] = self.any(values.as_array().unwrap());
            }
        }
        self.add_memory(&mut rule);
        self.add_values(&mut rule, spot);
        if self.one_in(6) {
            rule["rarity"] = self.any(&["grey", "green"]);
        }
        for chain in ["on_success", "on_failed_roll", "on_failed_condition"] {
            if depth > 0 && self.wants(Chains, 3) {
                rule[chain] = json!([self.rule(depth - 1, below)]);
            }
        }
        rule
    }

    fn add_memory(&mut self, rule: &mut Value) {
        let is_nothing = rule.get("nothing").is_some();
        if !(is_nothing && rule.get("pity").is_some()) && self.wants(Variables, 3) {
            rule["update"] = self.any(&[
                json!({"v": "v + 1"}),
                json!({"v": "mod(v + 1, 3)"}),
                json!({"v": 0, "w": "w - 1"}),
                json!({"w": "v - 1", "v": "w + n"}),
                json!({"big": "big + 1"}),
                json!({"v": "v + min(kills, 1)"}),
            ]);
        }
        if !is_nothing && self.wants(Exclusive, 2) {
            rule["exclusive"] = self.any(&["g", "g", "h"]);
        }
        if self.wants(RandomRounding, 4) {
            rule["scale"] = self.any(&["0.5", "1.25", "n / 3"]);
            rule["round"] = "random".into();
        }
        if rule.get("at_least").is_some() {
            rule["rolls"] = self.any(&["2", "3", "1-3", "=v + 1"]);
        } else if self.wants(Dice, 6) {
            rule["rolls"] = self.any(&["2d2-2", "1d3"]);
        }
    }

    fn add_values(&mut self, rule: &mut Value, spot: Spot) {
        if rule.get("at_least").is_none() && self.wants(RandomRolls, 6) {
            rule["rolls"] = self.any(&[
                "=binomial(2, 60%)",
                "=worst(2, uniform(1, 3))",
                "=uniform(-1, n)",
            ]);
        }
        // An entry's own roll cannot decide whether it is chosen.
        if !spot.is_entry && self.wants(RandomWith, 3) {
            rule["with"] = self.any(&[
                json!({"n": "=uniform(0, 3)"}),
                json!({"flag": "=uniform(1, 3) == 1", "n": "=binomial(2, 1/2)"}),
            ]);
            match self.below(3) {
                0 => rule["when"] = "n > 0 || flag".into(),
                1 if rule.get("luck").is_none() => rule["chance"] = "(n + 1) / 4".into(),
                _ => {}
            }
        } else if rule.get("item").is_some() && self.wants(RandomWith, 4) {
            rule["with"] = json!({"size": "=uniform(0, 2)"});
            rule["amount"] = "=size * size".into();
        }
        let is_nothing = rule.get("nothing").is_some();
        if !(is_nothing && rule.get("pity").is_some()) && self.wants(UpdateAmount, 5) {
            rule["update"] = self.any(&[
                json!({"v": "mod(v + amount, 3)"}),
                json!({"w": "amount - 2"}),
            ]);
        } else if !spot.is_entry && self.wants(UpdateAmount, 4) {
            rule["when"] = self.any(&["v < 2", "w > -1"]);
        } else if self.wants(Clock, 8) {
            rule["when"] = self.any(&["clock == 7", "clock < 5", "mod(clock, 4) > n"]);
        }
    }

    /// A `pick` from a deck, with a guarantee, or both.
    fn remembering_pick(&mut self, depth: u32, spot: Spot) -> Option<Value> {
        let is_large = self.decks == json!({}) && self.wants(LargeDecks, 3);
        let has_deck = is_large || self.wants(Decks, 3);
        let has_guarantee = self.wants(AtLeast, 3);
        if !has_deck && !has_guarantee {
            return None;
        }
        // An inner pick's targets would make these entries part hit and part miss.
        let allowed = self.allowed.clone();
        self.allowed
            .retain(|feature| !HAVE_TARGETS.contains(feature));
        let mut entries = self.several(1, |this| {
            this.rule(if is_large { 0 } else { depth - 1 }, spot)
        });
        self.allowed = allowed;
        for _ in 0..if is_large { 5 } else { 0 } {
            let amount = self.any(&[1, 1, 2]);
            entries.push(json!({"item": self.any(&ITEMS), "amount": amount, "rarity": self.any(&["grey", "green"])}));
        }
        entries.push(self.target("gold"));
        let mut pick = json!({});
        if has_guarantee {
            pick["at_least"] = json!({"rarity": "gold", "count": 1 + self.below(2)});
        }
        if has_deck {
            for (index, entry) in entries.iter_mut().enumerate() {
                entry["id"] = format!("e{index}").into();
                entry["weight"] = (1 + self.below(if is_large { 3 } else { 2 })).into();
            }
            // Two picks sometimes share a deck.
            let name = if is_large {
                "large".to_owned()
            } else {
                format!("d{}", self.below(2))
            };
            let refill_on = if self.one_in(3) {
                json!(["e1"])
            } else {
                json!([])
            };
            self.decks[&name] = json!({"refill": self.is_recurrent || self.one_in(2), "refill_on": refill_on, "per": self.any(&["player", "world"])});
            pick["deck"] = name.into();
        } else if self.wants(PityOnPick, 1) {
            pick["pity"] = "top".into();
        }
        pick["pick"] = entries.into();
        Some(pick)
    }

    fn add_chance(&mut self, rule: &mut Value) {
        rule["chance"] = self.any(&["1/2", "1/3", "2/3", "1/5", "3/4"]);
        if self.wants(Luck, 2) {
            rule["luck"] = self.any(&["linear", "terraria"]);
        } else if self.wants(Formulas, 3) {
            rule["chance"] = self.any(&["n / 4", "if(flag, 80%, 0)", "1 / pow(2, n)"]);
        } else if self.wants(Kills, 4) {
            rule["chance"] = "if(kills < 2, 10%, 60%)".into();
        } else if self.wants(Variables, 3) {
            rule["chance"] = self.any(&["(v + 1) / 4", "clamp(big / 4, 0.2, 0.7)"]);
        } else if self.wants(OwnedCounts, 4) {
            rule["chance"] = "1 / (2 + min(owned('d'), 2))".into();
        }
    }

    fn add_condition(&mut self, rule: &mut Value) {
        if self.wants(When, 3) {
            rule["when"] = self.any(&["flag", "!flag", "n >= 2", "n < 3 || players > 1"]);
        } else if self.wants(Kills, 4) {
            rule["when"] = self.any(&["first_kill", "!first_kill", "kills == 2"]);
        } else if self.wants(Variables, 3) {
            rule["when"] = self.any(&["v < 2", "v == 1", "w > -1", "big >= 2 || v > w"]);
        } else if self.wants(OwnedCounts, 4) {
            rule["when"] = self.any(&["owned('a') < 2", "owned('b') > 0", "owned('c') == 2"]);
        }
    }

    fn item(&mut self) -> Value {
        let mut item = json!({"item": self.any(&ITEMS)});
        if self.one_in(3) {
            item["amount"] = if self.wants(Formulas, 3) {
                "=n".into()
            } else {
                self.any(&["2", "1-3", "0-1"])
            };
        }
        if self.wants(Dice, 4) {
            item["amount"] = self.any(&["2d3", "1d4-2"]);
        } else if self.wants(Variables, 8) {
            item["amount"] = "=v + abs(w)".into();
        }
        if self.wants(RandomAmounts, 3) {
            item["amount"] = self.any(&[
                "=uniform(-1, 2)",
                "=binomial(n + 1, 40%)",
                "=best(2, uniform(0, 2))",
                "=min(3, uniform(1, 2) * uniform(0, n))",
            ]);
        }
        if self.wants(Stock, 3) {
            item["stock"] = self.any(&["few", "sliced", "many"]);
        }
        item
    }

    fn body(&mut self, depth: u32, below: Spot) -> Value {
        let entry = Spot {
            is_entry: true,
            ..below
        };
        if self.tables > 0 && self.wants(Tables, 3) {
            json!({"table": format!("#t{}", self.below(self.tables))})
        } else if self.wants(PickItems, 10) {
            let mut pick = json!({"pick_items": {"tags": [self.any(&["x", "y"])]}});
            if self.wants(Unique, 2) {
                pick["unique"] = true.into();
            }
            pick
        } else if depth == 0 || self.one_in(5) {
            if self.one_in(10) {
                json!({"nothing": true})
            } else {
                self.item()
            }
        } else if let Some(pick) = self.remembering_pick(depth, entry) {
            pick
        } else if self.wants(PityOnPick, 3) {
            self.pity_pick(depth, entry)
        } else if self.wants(Custom, 4) {
            json!({"custom": "gamble", "rules": [self.rule(depth - 1, below)]})
        } else if self.wants(UntilHit, 4) {
            let entries = self.several(1, |this| {
                let mut entry =
                    json!({"item": this.any(&ITEMS), "chance": this.any(&["10%", "1/3", "n / 5"])});
                this.add_condition(&mut entry);
                entry
            });
            json!({"until_hit": true, if self.one_in(2) { "first" } else { "round_table" }: entries})
        } else if self.wants(RoundTable, 3) {
            let mut entries =
                self.several(1, |this| this.rule_with_chance(depth - 1, entry, "pity"));
            entries.extend(self.one_in(2).then(|| self.item()));
            json!({"round_table": entries})
        } else if self.wants(RarestFirst, 4) {
            json!({"rarest_first": true, "first": self.several(2, |this| this.rule_with_chance(depth - 1, entry, "luck"))})
        } else if self.wants(First, 2) {
            json!({"first": self.list(depth - 1, entry)})
        } else if self.one_in(3) {
            json!({"all": self.list(depth - 1, below)})
        } else {
            let mut pick = json!({"pick": self.several(2, |this| this.weighted(|this| this.rule(depth - 1, entry)))});
            if self.wants(Unique, 2) {
                pick["unique"] = true.into();
            }
            pick
        }
    }

    fn rule_with_chance(&mut self, depth: u32, spot: Spot, without: &str) -> Value {
        let mut rule = self.rule(depth, spot);
        rule["chance"] = self.any(&["1/2", "1/4", "2/5"]);
        if rule.get("pick").is_none() || without != "pity" {
            rule.as_object_mut().unwrap().remove(without);
        }
        rule
    }

    fn weighted(&mut self, make: impl FnOnce(&mut Self) -> Value) -> Value {
        let mut entry = make(self);
        entry["weight"] = if self.wants(Formulas, 4) {
            "n".into()
        } else if self.wants(OwnedCounts, 5) {
            "1 + 3 * min(2, owned('a'))".into()
        } else {
            self.any(&[1.0, 1.0, 2.0, 0.5, 5.0])
        };
        entry
    }

    fn target(&mut self, rarity: &str) -> Value {
        let mut target = self.weighted(|this| json!({"item": this.any(&ITEMS), "rarity": rarity}));
        self.add_condition(&mut target);
        if self.wants(Stock, 3) {
            target["stock"] = self.any(&["few", "sliced"]);
        }
        target
    }

    fn pity_pick(&mut self, depth: u32, spot: Spot) -> Value {
        // An inner pity pick's targets would make these entries part hit and part miss.
        let allowed = self.allowed.clone();
        self.allowed
            .retain(|feature| !HAVE_TARGETS.contains(feature));
        let mut entries = self.several(0, |this| this.weighted(|this| this.rule(depth - 1, spot)));
        self.allowed = allowed;

        entries.push(self.target("gold"));
        let mut tiers = vec!["top"];
        if self.wants(Featured, 1) {
            tiers[0] = "starred";
            let mut star = self.target("gold");
            star["featured"] = true.into();
            entries.push(star);
        }
        if self.wants(Tiers, 1) {
            tiers.push(if self.wants(ResetBy, 1) {
                "reset"
            } else {
                "low"
            });
            entries.push(self.target("blue"));
        }
        json!({"pity": tiers, "pick": entries})
    }
}
