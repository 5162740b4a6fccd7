//! The odds of one table.

use std::{
    fmt,
    sync::{Arc, OnceLock},
};

use super::{
    figure::Figure,
    matching::matching_in,
    pity::{CounterOdds, PityOdds},
};
use crate::{
    Encounter, ItemId, Limit, Pity, Rarity, Symbol, Table,
    model::names::Lookup,
    odds::{
        asking::{
            condition::Condition,
            conditions::{self, ItemCondition},
            cut_short::CutShort,
            filter::StackFilter,
            keys::Key,
            options::OddsOptions,
            question::Question,
        },
        kill::{
            figures::{FiguresByKey, ItemOdds, RarityOdds},
            one_kill::OneKill,
        },
        math::interval::Interval,
        waiting::{first_drop::WaitSolver, wait::Wait},
    },
    support::{collections::HashMap, sort::ColdSort},
    table::rule_analysis::Certainty,
};

/// What a table gives its killer. It assumes the encounter's facts and owned items, and full stock.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Odds {
    /// The items that can drop, in file order.
    pub items: Vec<ItemOdds>,
    /// The same by rarity, commonest first where the file lists its rarities.
    pub rarities: Vec<RarityOdds>,
    /// The counters that can be drawn. Empty if the encounter has no [`Pity`].
    pub pity: Vec<PityOdds>,
    /// Each item at each of its rarities and ranges of amount, if [`OddsOptions::by_outcome`] asked
    /// for that.
    ///
    /// Ranges are merged where the figures are simulated, or where one kill can empty a pool.
    pub outcomes: Vec<ItemOdds>,
    /// The items that the table names, but that cannot drop with these facts.
    pub unavailable: Vec<ItemId>,
    /// The mean `value` of a kill. An item without one counts as 0.
    pub mean_value: f64,
    /// The range of the true mean value.
    pub mean_value_interval: Interval,
    /// The custom rules that are left out, since their code is not registered.
    pub skipped_rules: Vec<Symbol>,
    /// A limit that kills exceed with these facts, so that they end early. The figures are then
    /// simulated, and an item whose rules are surely never reached is in `unavailable`.
    pub cut_short: Option<Limit>,
    /// Set if simulated players had not reached the long run after this many kills. The estimates
    /// that depend on that describe only those kills, and their intervals rule out nothing.
    pub unsettled_after: Option<u64>,
    player: Arc<ForPlayer>,
    shared: Arc<Shared>,
}

/// What depends on the player's present counters.
struct ForPlayer {
    question: Question,
    waits: WaitSolver,
}

/// What all players with the same facts share.
struct Shared {
    /// Each item's index in [`Odds::items`].
    positions: HashMap<ItemId, usize>,
    counters: Arc<[CounterOdds]>,
    cut_short: Option<CutShort>,
    depends_on_pity: bool,
    round_trips: HashMap<ItemId, f64>,
    conditions: OnceLock<HashMap<ItemId, ItemCondition>>,
    nothing: OnceLock<Figure>,
}

impl fmt::Debug for ForPlayer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Question")
            .field(&self.question.table)
            .field(&self.question.options)
            .finish()
    }
}

impl fmt::Debug for Shared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

impl Table {
    /// The long-run odds of a kill, pity included.
    ///
    /// ```
    /// # use bevy_loot_core as bevy_loot;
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
        let mut encounter = encounter.clone();
        let options = encounter
            .take_kills()
            .map_or(options, |kills| options.after_kills(kills));
        Odds::new(Question::new(self, &encounter, options))
    }
}

impl Odds {
    fn new(question: Question) -> Self {
        let cut_short = CutShort::find(&question);
        let kill = OneKill::of(&question, cut_short.as_ref());
        let counters = CounterOdds::all(&question, &kill, cut_short.is_none());
        let SortedFigures {
            items,
            outcomes,
            rarities,
        } = SortedFigures::new(&question, &kill.figures);

        let mut positions = HashMap::default();
        let mut mean_value = 0.0;
        let mut mean_value_interval = Interval::exactly(0.0);
        for (index, odds) in items.iter().enumerate() {
            positions.insert(odds.item, index);
            let value = odds.info.as_ref().and_then(|info| info.value);
            if let Some(value) = value.filter(|value| *value != 0.0) {
                let ends = [
                    odds.mean_interval.low * value,
                    odds.mean_interval.high * value,
                ];
                mean_value += odds.mean * value;
                mean_value_interval.low += ends[0].min(ends[1]);
                mean_value_interval.high += ends[0].max(ends[1]);
            }
        }
        let nothing = OnceLock::new();
        if cut_short.is_none() && surely_drops(&question) {
            nothing.get_or_init(|| Figure::exactly(0.0));
        } else if let Some((chance, interval)) = kill.nothing {
            let can_drop = items.iter().any(|odds| !odds.next_kill);
            nothing.get_or_init(|| match interval.low == interval.high {
                true if can_drop => Figure::exactly(chance.min(1.0_f64.next_down())),
                exact => Figure::new(chance, interval, exact),
            });
        }
        let listed = question.survey.listing.items.keys().copied();
        let present = question.pity().cloned().unwrap_or_default();
        Self {
            unavailable: listed
                .filter(|item| !positions.contains_key(item))
                .collect(),
            items,
            rarities,
            pity: counters.iter().map(|odds| odds.at(&present)).collect(),
            outcomes,
            mean_value,
            mean_value_interval,
            skipped_rules: question.table.missing_rules(),
            cut_short: kill.cut_short,
            unsettled_after: kill.unsettled_after,
            shared: Arc::new(Shared {
                positions,
                counters,
                cut_short,
                depends_on_pity: kill.depends_on_pity,
                round_trips: kill.round_trips,
                conditions: OnceLock::new(),
                nothing,
            }),
            player: Arc::new(ForPlayer {
                question,
                waits: WaitSolver::default(),
            }),
        }
    }

    /// The same odds for a killer who has these counters now.
    ///
    /// The long run rarely depends on them, and is solved again only if it does. Odds that were
    /// computed without pity stay without it.
    #[must_use]
    pub fn with_pity(&self, pity: &Pity) -> Self {
        let question = self.player.question.with_pity(pity);
        if self.depends_on_pity() {
            return Self::new(question);
        }
        let counters = self.shared.counters.iter();
        Self {
            pity: counters.map(|odds| odds.at(pity)).collect(),
            player: Arc::new(ForPlayer {
                question,
                waits: WaitSolver::default(),
            }),
            ..self.clone()
        }
    }

    /// Whether [`with_pity`](Self::with_pity) has to solve the odds again.
    pub(crate) fn depends_on_pity(&self) -> bool {
        self.options().next_kill || self.shared.depends_on_pity
    }

    /// If variables or decks affect `item`: about how many kills one player needs to go through all of
    /// their states. Infinite if the first states are left for good.
    pub(crate) fn round_trip(&self, item: ItemId) -> Option<f64> {
        self.shared.round_trips.get(&item).copied()
    }

    /// One counter of [`with_pity`](Self::with_pity), without a copy of the rest.
    pub fn counter_at(&self, name: impl Lookup<Symbol>, pity: &Pity) -> Option<PityOdds> {
        let name = name.lookup().ok()?;
        let mut counters = self.shared.counters.iter();
        Some(counters.find(|odds| odds.name() == name)?.at(pity))
    }

    /// The table that these are the odds of.
    pub fn table(&self) -> &Table {
        &self.player.question.table
    }

    pub(super) fn question(&self) -> &Question {
        &self.player.question
    }

    pub(crate) fn encounter(&self) -> &Encounter {
        &self.player.question.encounter
    }

    pub(crate) fn options(&self) -> OddsOptions {
        self.player.question.options
    }

    /// One item's figures, if it can drop.
    pub fn item(&self, item: impl Lookup<ItemId>) -> Option<&ItemOdds> {
        let item = item.lookup().ok()?;
        match self.items.get(*self.shared.positions.get(&item)?) {
            Some(odds) if odds.item == item => Some(odds),
            // The caller has sorted the list.
            _ => self.items.iter().find(|odds| odds.item == item),
        }
    }

    /// The chance of at least one of an item in a kill.
    pub fn chance(&self, item: impl Lookup<ItemId>) -> f64 {
        self.item(item).map_or(0.0, |odds| odds.chance)
    }

    /// The chance that a kill drops nothing at all.
    ///
    /// It is that of the long run, also where some items have the figures of the next kill.
    #[doc(alias = "empty")]
    pub fn chance_of_nothing(&self) -> Figure {
        *self.shared.nothing.get_or_init(|| {
            let any = matching_in(self.player.question.clone(), &StackFilter::default());
            let Figure {
                value,
                interval,
                exact,
            } = any.chance;
            match any.next_kill {
                true if exact => Figure::exactly(1.0),
                true => Figure::new(1.0, Interval::ANY_CHANCE, false),
                false => Figure::new(1.0 - value, interval.complement(), exact),
            }
        })
    }

    /// One rarity's figures, if it can drop.
    pub fn rarity(&self, rarity: impl Lookup<Rarity>) -> Option<&RarityOdds> {
        let rarity = rarity.lookup().ok()?;
        self.rarities.iter().find(|odds| odds.rarity == rarity)
    }

    /// One counter's figures, if it can be drawn.
    pub fn counter(&self, name: impl Lookup<Symbol>) -> Option<&PityOdds> {
        let name = name.lookup().ok()?;
        self.pity.iter().find(|odds| odds.name == name)
    }

    /// The kills until an item first drops, from the encounter's present counters, variables and decks.
    ///
    /// Unlike the figures for one kill, a wait follows `kills` and `first_kill` as they change, and
    /// the items that `skip_owned` hands out on the way. It is computed on each call.
    pub fn wait(&self, item: impl Lookup<ItemId>) -> Wait {
        self.wait_for(self.lookup_drop(item).map(Key::Item))
    }

    pub(super) fn of_next_kill(&self) -> Self {
        let options = self.player.question.options.next_kill();
        self.table().odds_with(self.encounter(), options)
    }

    /// For each item that stops dropping, the mean amount until then, if that is quick to find.
    pub(super) fn totals_before_stop(&self) -> HashMap<ItemId, f64> {
        let stopping = self.items.iter().filter(|row| row.next_kill);
        let items = Vec::from_iter(stopping.map(|row| row.item));
        if items.is_empty() {
            return HashMap::default();
        }
        let totals = self.player.question.plan().mean_totals(&items, 1 << 40);
        let known = items.into_iter().zip(totals);
        known
            .filter_map(|(item, total)| Some((item, total?)))
            .collect()
    }

    /// The mean of [`wait`](Self::wait), if it has no guarantee and is quick to find alone.
    pub(super) fn quick_mean_wait(&self, item: ItemId) -> Option<f64> {
        let ForPlayer { question, waits } = &*self.player;
        let is_whole = self.shared.cut_short.is_none();
        is_whole.then(|| waits.mean(question, Key::Item(item)))?
    }

    /// The kills until an item first drops with this rarity.
    pub fn wait_at_rarity(&self, item: impl Lookup<ItemId>, rarity: impl Lookup<Rarity>) -> Wait {
        let (Some(item), rarity @ Some(_)) = (self.lookup_drop(item), self.lookup_drop(rarity))
        else {
            return Wait::never();
        };
        let listing = &self.player.question.survey.listing;
        let rarities = listing.items.get(&item);
        if listing.has_several_rarities(item) {
            self.wait_for(Some(Key::ItemAt(item, rarity)))
        } else if rarities.is_some_and(|rarities| rarities.contains(&rarity)) {
            self.wait_for(Some(Key::Item(item)))
        } else {
            Wait::never()
        }
    }

    /// The kills until anything of a rarity first drops.
    pub fn wait_for_rarity(&self, rarity: impl Lookup<Rarity>) -> Wait {
        self.wait_for(self.lookup_drop(rarity).map(Key::Rarity))
    }

    /// The kills until a counter next hits.
    pub fn wait_for_hit(&self, counter: impl Lookup<Symbol>) -> Wait {
        self.wait_for(counter.lookup().ok().map(Key::Hit))
    }

    /// A custom rule may first use a name in a later kill, so its table needs the real name.
    fn lookup_drop<N>(&self, name: impl Lookup<N>) -> Option<N> {
        if self.table().dependencies().custom_code {
            Some(name.into())
        } else {
            name.lookup().ok()
        }
    }

    fn wait_for(&self, key: Option<Key>) -> Wait {
        let Some(key) = key else { return Wait::never() };
        let ForPlayer { question, waits } = &*self.player;
        waits.wait(question, self.shared.cut_short.as_ref(), key)
    }

    /// When an item can drop, in words: the rules' labels, or their conditions. `None` if it always
    /// can.
    pub fn conditions(&self, item: impl Lookup<ItemId>) -> Option<&str> {
        Some(&self.item_condition(item.lookup().ok()?)?.words)
    }

    /// The same as [`conditions`](Self::conditions), as data that a game can translate.
    pub fn condition(&self, item: impl Lookup<ItemId>) -> Option<&Condition> {
        Some(&self.item_condition(item.lookup().ok()?)?.data)
    }

    fn item_condition(&self, item: ItemId) -> Option<&ItemCondition> {
        let find = || conditions::find(self.table(), self.encounter(), self.options());
        self.shared.conditions.get_or_init(find).get(&item)
    }

    /// Whether no figure for a kill or a counter is simulated.
    pub fn is_exact(&self) -> bool {
        self.items.iter().all(|odds| odds.exact)
            && self.rarities.iter().all(|odds| odds.exact)
            && self.pity.iter().all(|odds| odds.exact)
    }
}

/// Whether a rule is sure to drop a stack that counts, whatever the state.
fn surely_drops(question: &Question) -> bool {
    let lists = question.options.lists(&question.table, &question.encounter);
    let mut rules = lists
        .filter(|(_, counts)| *counts)
        .flat_map(|(rules, _)| &rules.nodes);
    question.options.hidden && rules.any(|node| node.analysis.certainty == Certainty::Sure)
}

/// The public rows of a kill's figures, in the order of the file.
struct SortedFigures {
    items: Vec<ItemOdds>,
    outcomes: Vec<ItemOdds>,
    rarities: Vec<RarityOdds>,
}

impl SortedFigures {
    fn new(question: &Question, figures: &FiguresByKey) -> Self {
        let mut infos = HashMap::default();
        for node in question.table.nodes() {
            if let Some(drop) = node.item()
                && let Some(info) = &drop.info
            {
                infos.entry(drop.item).or_insert(info);
            }
        }
        let mut items = Vec::new();
        let mut outcomes = Vec::new();
        let mut rarities = Vec::new();
        let mut by_rarity: HashMap<ItemId, Vec<ItemOdds>> = HashMap::default();
        for (key, found) in figures {
            let row = |item| found.for_item(item, infos.get(&item).copied().cloned());
            match *key {
                Key::Item(item) => items.push(row(item)),
                Key::ItemAt(item, _) => by_rarity.entry(item).or_default().push(row(item)),
                Key::Outcome(item, ..) => outcomes.push(row(item)),
                Key::Rarity(rarity) => rarities.push(found.for_rarity(rarity)),
                Key::Draw(_)
                | Key::Hit(_)
                | Key::FeaturedHit(_)
                | Key::EmptyHit(_)
                | Key::Match
                | Key::Rule(..) => {}
            }
        }
        for odds in &mut items {
            if let Some(rows) = by_rarity.remove(&odds.item).filter(|rows| rows.len() > 1) {
                odds.by_rarity = rows;
            }
        }

        let listed = &question.survey.listing.items;
        for rows in [&mut items, &mut outcomes] {
            rows.cold_sort_by_key(|odds| listed.get_index_of(&odds.item).unwrap_or(usize::MAX));
        }
        let order = question.table.rarities();
        rarities.cold_sort_by_key(|odds| {
            let position = order.iter().position(|listed| *listed == odds.rarity);
            position.unwrap_or(usize::MAX)
        });
        Self {
            items,
            outcomes,
            rarities,
        }
    }
}
