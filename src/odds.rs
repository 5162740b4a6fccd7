//! Exact odds, from the same compiled table that rolls.
//!
//! A kill is worked out rule by rule, over every state that it can pass through. Pity links kills into a Markov chain,
//! whose steady state gives the long-run figures. Past [`STATE_BUDGET`] a figure is simulated, and says so.

mod amount;
mod catalog;
mod chain;
mod collect;
mod conditions;
mod diff;
mod estimate;
mod evaluate;
mod goals;
mod options;
mod parts;
mod pity;
mod tally;
mod wait;

use std::{
    ops::RangeInclusive,
    sync::{Arc, OnceLock},
};

#[doc(hidden)]
pub use self::goals::Measured;
use self::{
    catalog::{Figures, Key},
    estimate::Sample,
    evaluate::{Evaluator, Timeline},
    parts::Solved,
};
pub use self::{
    diff::{Change, ChangeKind},
    goals::GoalResult,
    options::OddsOptions,
    pity::PityOdds,
    wait::Wait,
};
pub use crate::table::goal::{GoalBound, GoalSubject};
use crate::{Encounter, ItemId, Rarity, Symbol, Table, collections::HashMap, table::ItemInfo};

/// The most states that one independent part of a table may take before its figures are simulated.
pub const STATE_BUDGET: usize = 200_000;

/// The kills that a simulated figure rests on by default. A table whose kills are very long gets fewer.
pub const SIMULATED_KILLS: u64 = 200_000;

/// The budget ran out, or a rule cannot say what its odds are.
#[derive(Clone, Copy, Debug)]
struct Intractable;

type Exactly<T> = Result<T, Intractable>;

/// What a table gives its killer. It assumes the encounter's facts and owned items, and full stock.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Odds {
    /// The items that can drop, in file order.
    pub items: Vec<ItemOdds>,
    /// The same by rarity, commonest first where the file lists its rarities.
    pub rarities: Vec<RarityOdds>,
    /// The counters that can be drawn. Empty if the encounter has no [`Pity`](crate::Pity).
    pub pity: Vec<PityOdds>,
    /// Each item at each of its rarities and ranges of amount, if [`OddsOptions::by_outcome`] asked for that.
    ///
    /// Ranges are merged where the figures are simulated, or where one kill can empty a pool.
    pub outcomes: Vec<ItemOdds>,
    /// The items that the table names, but that cannot drop with these facts.
    pub unavailable: Vec<ItemId>,
    /// The mean `value` of a kill. An item without one counts as 0.
    pub mean_value: f64,
    /// The custom rules that are left out, since their code is not registered.
    pub skipped_rules: Vec<Symbol>,
    question: Arc<Question>,
}

/// What was asked, and the answers that are worked out only when wanted.
struct Question {
    table: Table,
    encounter: Encounter,
    options: OddsOptions,
    positions: HashMap<ItemId, usize>,
    play: OnceLock<Solved>,
    sampled_waits: OnceLock<HashMap<Key, Wait>>,
    conditions: OnceLock<HashMap<ItemId, String>>,
}

impl std::fmt::Debug for Question {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Question")
            .field(&self.table)
            .field(&self.options)
            .finish()
    }
}

/// One item's figures for a kill.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ItemOdds {
    /// The item.
    pub item: ItemId,
    /// What the `items` list says of it.
    pub info: Option<Arc<ItemInfo>>,
    /// Its rarity. If it drops with several, the first in the file.
    pub rarity: Option<Rarity>,
    /// The chance of at least one, from 0 to 1.
    pub chance: f64,
    /// The mean total amount.
    pub mean: f64,
    /// The mean count of stacks.
    pub stacks: f64,
    /// The smallest and largest stack.
    pub amount: RangeInclusive<u64>,
    /// True if worked out, and false if simulated.
    pub exact: bool,
}

impl ItemOdds {
    /// The item's name for players, or else its id.
    pub fn name(&self) -> &str {
        self.info
            .as_ref()
            .and_then(|info| info.name.as_deref())
            .unwrap_or(self.item.as_str())
    }
}

/// The figures of all items of one rarity together.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RarityOdds {
    /// The rarity.
    pub rarity: Rarity,
    /// The chance of at least one in a kill, from 0 to 1.
    pub chance: f64,
    /// The mean total amount.
    pub mean: f64,
    /// The mean count of stacks.
    pub stacks: f64,
    /// The smallest and largest stack.
    pub amount: RangeInclusive<u64>,
    /// True if worked out, and false if simulated.
    pub exact: bool,
}

impl Table {
    /// The long-run odds of a kill, pity included.
    ///
    /// ```
    /// # use bevy_loot::{Encounter, Table};
    /// let table = Table::parse("rat.loot.ron", r#"(drops: [(item: "tail", chance: "1/4", rolls: 2)])"#)?;
    /// let odds = table.odds(&Encounter::solo());
    /// assert_eq!((odds.chance("tail"), odds.item("tail").unwrap().mean), (0.25, 0.5));
    /// assert_eq!(odds.wait("tail").p90, Some(9));
    /// # Ok::<(), bevy_loot::Diagnostics>(())
    /// ```
    pub fn odds(&self, encounter: &Encounter) -> Odds {
        self.odds_with(encounter, OddsOptions::default())
    }

    /// The odds of a kill, with a choice of which kill and which rules.
    pub fn odds_with(&self, encounter: &Encounter, options: OddsOptions) -> Odds {
        let mut evaluator = Evaluator::new(self, encounter, options, Timeline::Frozen);
        let (mut figures, unsolved) = parts::one_kill(&mut evaluator);
        let sample = OnceLock::new();
        let sample = || sample.get_or_init(|| Sample::of(self, encounter, options));
        if !unsolved.is_empty() {
            sample().fill_in(&mut figures, &unsolved);
        }
        let pity = pity::rows(&evaluator, &figures, &unsolved, sample);

        let nodes = self.nodes();
        let drops = || nodes.iter().filter_map(|node| node.item());
        let infos: HashMap<_, _> = drops()
            .rev()
            .filter_map(|drop| Some((drop.item, drop.info.as_ref()?)))
            .collect();
        let item_odds = |item: ItemId, figures: &Figures| ItemOdds {
            item,
            info: infos.get(&item).copied().cloned(),
            rarity: figures.rarity,
            chance: figures.chance,
            mean: figures.mean,
            stacks: figures.stacks,
            amount: figures.amount.clone(),
            exact: figures.exact,
        };
        let (mut items, mut outcomes, mut rarities) = (Vec::new(), Vec::new(), Vec::new());
        for (key, found) in &figures {
            let Figures {
                chance,
                mean,
                stacks,
                exact,
                ..
            } = *found;
            match *key {
                Key::Item(item) => items.push(item_odds(item, found)),
                Key::Outcome(item, ..) => outcomes.push(item_odds(item, found)),
                Key::Rarity(rarity) => rarities.push(RarityOdds {
                    rarity,
                    chance,
                    mean,
                    stacks,
                    amount: found.amount.clone(),
                    exact,
                }),
                Key::Counter(_) => {}
            }
        }
        let listed = conditions::listed_items(self, encounter, options);
        for list in [&mut items, &mut outcomes] {
            list.sort_by_key(|odds| listed.get_index_of(&odds.item).unwrap_or(usize::MAX));
        }
        rarities.sort_by_key(|odds| {
            self.rarities()
                .iter()
                .position(|listed| *listed == odds.rarity)
                .unwrap_or(usize::MAX)
        });

        let positions: HashMap<_, _> = items
            .iter()
            .enumerate()
            .map(|(index, odds)| (odds.item, index))
            .collect();
        let (play, sampled_waits, conditions) = Default::default();
        Odds {
            unavailable: listed
                .into_iter()
                .filter(|item| !positions.contains_key(item))
                .collect(),
            mean_value: items
                .iter()
                .filter_map(|odds| Some(odds.mean * odds.info.as_ref()?.value?))
                .fold(0.0, |sum, value| sum + value),
            skipped_rules: self.missing_rules(),
            question: Arc::new(Question {
                table: self.clone(),
                encounter: encounter.clone(),
                options,
                positions,
                play,
                sampled_waits,
                conditions,
            }),
            items,
            rarities,
            pity,
            outcomes,
        }
    }
}

impl Odds {
    /// The table that these are the odds of.
    pub fn table(&self) -> &Table {
        &self.question.table
    }

    /// One item's figures, if it can drop.
    pub fn item(&self, item: impl Into<ItemId>) -> Option<&ItemOdds> {
        let item = item.into();
        let in_place = self
            .items
            .get(*self.question.positions.get(&item)?)
            .filter(|odds| odds.item == item);
        // The caller may have sorted the list.
        in_place.or_else(|| self.items.iter().find(|odds| odds.item == item))
    }

    /// The chance of at least one of an item in a kill.
    pub fn chance(&self, item: impl Into<ItemId>) -> f64 {
        self.item(item).map_or(0.0, |odds| odds.chance)
    }

    /// One rarity's figures, if it can drop.
    pub fn rarity(&self, rarity: impl Into<Rarity>) -> Option<&RarityOdds> {
        let rarity = rarity.into();
        self.rarities.iter().find(|odds| odds.rarity == rarity)
    }

    /// One counter's figures, if it can be drawn.
    pub fn counter(&self, name: impl Into<Symbol>) -> Option<&PityOdds> {
        let name = name.into();
        self.pity.iter().find(|odds| odds.name == name)
    }

    /// The kills until an item first drops, from the encounter's present counters.
    ///
    /// Unlike the figures for one kill, a wait follows `kills` and `first_kill` as they change, and the items that
    /// `skip_owned` hands out on the way. It is worked out on each call.
    pub fn wait(&self, item: impl Into<ItemId>) -> Wait {
        self.wait_for(Key::Item(item.into()))
    }

    /// The kills until anything of a rarity first drops.
    pub fn wait_for_rarity(&self, rarity: impl Into<Rarity>) -> Wait {
        self.wait_for(Key::Rarity(rarity.into()))
    }

    /// The kills until a counter next hits.
    pub fn wait_for_hit(&self, counter: impl Into<Symbol>) -> Wait {
        self.wait_for(Key::Counter(counter.into()))
    }

    fn wait_for(&self, key: Key) -> Wait {
        let Question {
            table,
            encounter,
            options,
            play,
            sampled_waits,
            ..
        } = &*self.question;
        let play = play.get_or_init(|| {
            Solved::new(Evaluator::new(
                table,
                encounter,
                *options,
                Timeline::Advancing,
            ))
        });
        play.wait(key).unwrap_or_else(|Intractable| {
            let waits = sampled_waits.get_or_init(|| estimate::waits(table, encounter, *options));
            waits
                .get(&key)
                .cloned()
                .unwrap_or_else(|| Wait::never().simulated())
        })
    }

    /// When an item can drop, in words: the rules' labels, or their conditions. `None` if it always can.
    pub fn conditions(&self, item: impl Into<ItemId>) -> Option<&str> {
        let Question {
            table,
            encounter,
            options,
            conditions,
            ..
        } = &*self.question;
        conditions
            .get_or_init(|| conditions::in_words(table, encounter, *options))
            .get(&item.into())
            .map(String::as_str)
    }

    /// Whether no figure for a kill or a counter is simulated.
    pub fn is_exact(&self) -> bool {
        let items = self.items.iter().map(|odds| odds.exact);
        items
            .chain(self.rarities.iter().map(|odds| odds.exact))
            .chain(self.pity.iter().map(|odds| odds.exact))
            .all(|exact| exact)
    }
}
