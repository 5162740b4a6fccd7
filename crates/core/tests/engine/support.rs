//! What the engine's tests share.

use std::{collections::BTreeMap, convert::Infallible, fmt::Debug, io};

use bevy_loot_core::{
    Encounter, ItemId, Library, Odds, Roller, Stack, Table,
    rand_core::{TryRng, utils::fill_bytes_via_next_word},
};
use serde::{Serialize, de::DeserializeOwned};

/// Compiles RON that must be good.
#[track_caller]
pub fn table(ron: &str) -> Table {
    Table::parse("test.loot.ron", ron).unwrap()
}

/// Links these files. One whose path starts with `mod` is an overlay.
pub fn library(files: &[(&str, &str)]) -> Library {
    let mut library = Library::default();
    for (path, text) in files {
        library.insert_bytes(*path, text);
        if path.starts_with("mod") {
            library.add_overlay(*path);
        }
    }
    library.fetch(|_| Err(io::ErrorKind::NotFound.into()));
    library.link();
    library
}

pub fn read_asset(path: &str) -> io::Result<Vec<u8>> {
    std::fs::read(format!(
        "{}/assets/{path}",
        concat!(env!("CARGO_MANIFEST_DIR"), "/../..")
    ))
}

/// A table under `assets/loot/`.
#[track_caller]
pub fn shipped(path: &str) -> Table {
    Library::default()
        .load(format!("loot/{path}"), read_asset)
        .unwrap()
}

pub fn names(stacks: &[Stack]) -> Vec<&'static str> {
    stacks.iter().map(|stack| stack.item.as_str()).collect()
}

/// The items of each of the next kills.
pub fn kills(
    roller: &mut Roller,
    table: &Table,
    encounter: &mut Encounter,
    count: usize,
) -> Vec<Vec<&'static str>> {
    (0..count)
        .map(|_| names(&roller.roll(table, encounter).stacks))
        .collect()
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance,
        "{found} is not within {tolerance} of {expected}"
    );
}

/// `expected` is every item that can drop, with its chance and its mean amount.
#[track_caller]
pub fn assert_odds(table: &Table, encounter: &Encounter, expected: &[(&str, f64, f64)]) {
    let odds = table.odds(encounter);
    assert!(odds.is_exact());
    assert_eq!(odds.items.len(), expected.len(), "{:#?}", odds.items);
    for &(item, chance, mean) in expected {
        assert_near(odds.chance(item), chance, 1e-9);
        assert_near(odds.item(item).unwrap().mean, mean, 1e-9);
    }
    assert_eq!(sample(table, encounter, 2000, 1).disagreement(&odds), None);
}

/// Compiles a list of rules, after the file's other keys.
#[track_caller]
pub fn rules(keys: &str, rules: &str) -> Table {
    table(&format!("({keys} drops: [{rules}])"))
}

/// What the first kill of a run drops.
pub fn stacks(table: &Table, encounter: &Encounter) -> Vec<Stack> {
    Roller::new(1)
        .roll(table, &mut encounter.clone())
        .stacks
        .clone()
}

/// A generator that gives whatever a function does.
pub struct Scripted<F>(pub F);

impl<F: FnMut() -> u64> TryRng for Scripted<F> {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok((self.0() >> 32) as u32)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        Ok(self.0())
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        fill_bytes_via_next_word(bytes, || self.try_next_u64())
    }
}

/// One kill on a generator that is stuck at `output`. At 0 every chance passes, and at the largest every chance fails.
pub fn stuck_at(output: u64, table: &Table, encounter: &mut Encounter) -> Vec<&'static str> {
    names(
        &Roller::new(0)
            .roll_with(table, encounter, &mut Scripted(|| output))
            .stacks,
    )
}

/// What the killer got of one item over many kills.
#[derive(Clone, Copy, Default)]
pub struct Seen {
    pub kills: f64,
    pub amount: f64,
    pub amount_squared: f64,
}

pub struct Sample {
    pub kills: f64,
    pub items: BTreeMap<ItemId, Seen>,
    /// The smallest and largest stack of each item.
    pub ranges: BTreeMap<ItemId, [u64; 2]>,
    /// The same for its total in a kill.
    pub totals: BTreeMap<ItemId, [u64; 2]>,
    pub empty_kills: f64,
}

/// Rolls under the assumptions of the odds: full stock, and facts that do not change.
pub fn sample(table: &Table, encounter: &Encounter, kills: u32, seed: u64) -> Sample {
    let (mut roller, mut encounter) = (Roller::new(seed), encounter.clone());
    roller.set_full_stock(true);
    let mut sample = Sample {
        kills: kills.into(),
        items: BTreeMap::new(),
        ranges: BTreeMap::new(),
        totals: BTreeMap::new(),
        empty_kills: 0.0,
    };
    for _ in 0..kills {
        roller.state_mut().set_kills(table.id(), None, 0);
        let mut totals: BTreeMap<ItemId, f64> = BTreeMap::new();
        for stack in roller
            .roll(table, &mut encounter)
            .stacks
            .iter()
            .filter(|stack| stack.player == 0)
        {
            *totals.entry(stack.item).or_default() += stack.amount as f64;
            let [least, most] = sample.ranges.entry(stack.item).or_insert([u64::MAX, 0]);
            (*least, *most) = (stack.amount.min(*least), stack.amount.max(*most));
        }
        sample.empty_kills += f64::from(totals.is_empty());
        for (item, total) in totals {
            let [least, most] = sample.totals.entry(item).or_insert([u64::MAX, 0]);
            (*least, *most) = ((total as u64).min(*least), (total as u64).max(*most));
            let seen = sample.items.entry(item).or_default();
            *seen = Seen {
                kills: seen.kills + 1.0,
                amount: seen.amount + total,
                amount_squared: seen.amount_squared + total * total,
            };
        }
    }
    sample
}

impl Sample {
    /// Five standard errors, and a few kills' worth for rare items and for pity's fresh start.
    pub fn disagreement(&self, odds: &Odds) -> Option<String> {
        for (item, [least, most]) in &self.ranges {
            if !odds
                .item(*item)
                .is_some_and(|odds| odds.amount.contains(least) && odds.amount.contains(most))
            {
                return Some(format!(
                    "{item} dropped in stacks of {least} to {most}, against {:?}",
                    odds.item(*item)
                ));
            }
        }
        // A new player's first kills may have totals that the long run has not.
        let dependencies = odds.table().dependencies();
        let is_steady = odds.is_exact() && !dependencies.pity && !dependencies.has_memory();
        for (item, [least, most]) in self.totals.iter().filter(|_| is_steady) {
            let total = &odds.item(*item)?.total;
            if !total.contains(least) || !total.contains(most) {
                return Some(format!(
                    "{item} totalled {least} to {most}, against {total:?}"
                ));
            }
        }
        if !dependencies.has_memory() {
            let (nothing, seen) = (
                odds.chance_of_nothing().value,
                self.empty_kills / self.kills,
            );
            let error = 5.0 * (nothing * (1.0 - nothing) / self.kills).sqrt() + 6.0 / self.kills;
            if (seen - nothing).abs() > error {
                return Some(format!(
                    "{seen} of the kills dropped nothing, against {nothing}"
                ));
            }
        }
        odds.items.iter().find_map(|expected| {
            let seen = self.items.get(&expected.item).copied().unwrap_or_default();
            let (chance, mean) = (seen.kills / self.kills, seen.amount / self.kills);
            let slack = 6.0 / self.kills;
            let chance_error =
                5.0 * (expected.chance * (1.0 - expected.chance) / self.kills).sqrt() + slack;
            let variance = (seen.amount_squared / self.kills - mean * mean).max(0.0);
            let mean_error = 5.0 * (variance / self.kills).sqrt()
                + 2.0 * slack * expected.mean / expected.chance;
            let agrees = (chance - expected.chance).abs() <= chance_error
                && (mean - expected.mean).abs() <= mean_error;
            (!agrees).then(|| {
                format!("rolled a chance of {chance} and a mean of {mean}, against {expected:?}")
            })
        })
    }
}

/// A value after it was written and read in JSON, RON, postcard, bincode 1 and bincode 2. Each has
/// more data after it, which must be read back too.
#[track_caller]
pub fn round_trips<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: &T) -> Vec<T> {
    use bincode::{
        config::{legacy, standard},
        serde::{decode_from_slice, encode_to_vec},
    };
    let pair = (value, 77_000_u32);
    let with_names = ron::ser::PrettyConfig::default().struct_names(true);
    let read: [(T, u32); 5] = [
        serde_json::from_str(&serde_json::to_string(&pair).unwrap()).unwrap(),
        ron::from_str(&ron::ser::to_string_pretty(&pair, with_names).unwrap()).unwrap(),
        postcard::from_bytes(&postcard::to_allocvec(&pair).unwrap()).unwrap(),
        decode_from_slice(&encode_to_vec(pair, legacy()).unwrap(), legacy())
            .unwrap()
            .0,
        decode_from_slice(&encode_to_vec(pair, standard()).unwrap(), standard())
            .unwrap()
            .0,
    ];
    for (copy, after) in &read {
        assert_eq!((copy, *after), pair);
    }
    read.into_iter().map(|(copy, _)| copy).collect()
}
