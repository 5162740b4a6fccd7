//! A plan: stages of kills, with their costs, trades and bags.

use super::source::FarmSource;
use crate::{
    Encounter, ItemId, Library, Symbol, Table,
    formula::{BuiltIn, Formula},
    state::Occasion,
    support::collections::IndexMap,
    table::Unit,
};

/// A way to play: stages of kills, with their costs, trades and choices.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The party at the start, with what they own, and the constant facts.
    pub(crate) encounter: Encounter,
    /// The loot clock at the start, in seconds.
    pub(crate) clock: f64,
    /// There is at least one, and each has a source.
    pub(crate) stages: Vec<Stage>,
    /// With it the stages repeat, and the plan ends as soon as it holds.
    pub(crate) until: Option<Formula>,
    /// The facts that are worked out before each kill. One can read those before it.
    pub(crate) facts: Vec<(Symbol, Formula)>,
    pub(crate) trades: Vec<Trade>,
    /// The items of which the player buys what a cost lacks.
    pub(crate) buy: Vec<ItemId>,
    /// The bags that are opened, in the order that they are.
    pub(crate) bags: IndexMap<ItemId, Table>,
    pub(crate) carry: Carry,
}

/// What earlier kills do to later ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Carry {
    /// Only pity, variables and decks change, as the odds of one kill assume.
    Counters,
    /// `kills` counts up and drops become owned too, but every kill finds full stock.
    Player,
    /// Stock drains too, as in a game.
    World,
}

/// Some sources, and how long a player stays with them.
#[derive(Clone, Debug)]
pub(crate) struct Stage {
    pub(crate) name: Option<String>,
    pub(crate) sources: Vec<FarmSource>,
    pub(crate) until: Option<Formula>,
}

/// Items that are swapped for others, as often as the player can.
#[derive(Clone, Debug)]
pub(crate) struct Trade {
    /// It takes more of some item than it gives back. Otherwise it would never stop.
    pub(crate) give: Vec<(ItemId, u64)>,
    pub(crate) get: Vec<(ItemId, u64)>,
}

impl Plan {
    /// A plan with no rules but its stages.
    pub(crate) fn new(encounter: Encounter, stages: Vec<Stage>) -> Self {
        let mut plan = Self {
            clock: encounter.clock as f64,
            encounter,
            stages,
            until: None,
            facts: Vec::new(),
            trades: Vec::new(),
            buy: Vec::new(),
            bags: IndexMap::default(),
            carry: Carry::World,
        };
        if let Some(kills) = plan.encounter.take_kills() {
            for source in plan.stages.iter_mut().flat_map(|own| &mut own.sources) {
                source.earlier_kills = kills;
            }
        }
        plan
    }

    /// The sources of all stages. A source is known by its place here.
    pub(crate) fn sources(&self) -> impl Iterator<Item = &FarmSource> + Clone {
        self.stages.iter().flat_map(|stage| &stage.sources)
    }

    /// The tables of its sources, and then those of the bags that it opens.
    pub fn tables(&self) -> impl Iterator<Item = &Table> + Clone {
        let sources = self.sources().map(|source| &source.table);
        sources.chain(self.bags.values())
    }

    /// Whether its sources have rates, so that its figures are in hours.
    pub fn has_rates(&self) -> bool {
        self.sources().all(|source| source.rate.is_some())
    }

    /// What a kill is called: the sources' unit, if they all have the same.
    pub fn unit(&self) -> Unit {
        common_unit(self.sources())
    }

    /// Whether all players make the same kills at the same times, whatever drops.
    pub(crate) fn is_farm(&self) -> bool {
        self.formulas().next().is_none()
            && self.stages.len() == 1
            && self.trades.is_empty()
            && self
                .sources()
                .all(|source| source.cost.is_empty() && source.take.is_none())
    }

    pub(crate) fn drains(&self) -> bool {
        self.carry == Carry::World
    }

    /// Its facts and conditions.
    pub(crate) fn formulas(&self) -> impl Iterator<Item = &Formula> {
        let facts = self.facts.iter().map(|(_, formula)| formula);
        let ends = self.stages.iter().filter_map(|stage| stage.until.as_ref());
        facts.chain(ends).chain(&self.until)
    }

    /// Opens each bag that its sources or its trades can give, unless the bag's table is a source.
    pub(crate) fn open_bags(&mut self, library: &Library) {
        let traded = self.trades.iter().flat_map(|trade| &trade.get);
        let traded: Vec<ItemId> = traded.map(|(item, _)| *item).collect();
        let sources: Vec<&FarmSource> = self.stages.iter().flat_map(|own| &own.sources).collect();
        find_bags(&sources, traded, library, &mut self.bags);
    }

    /// The party, the facts and the occasion of the first kill of a source.
    pub(crate) fn encounter_with(&self, source: &FarmSource) -> Encounter {
        let mut encounter = source.encounter(&self.encounter);
        encounter.clock = self.clock.floor() as i64;
        encounter
    }

    /// The same for a bag, which the first player opens alone.
    pub(crate) fn opening(&self) -> Encounter {
        let mut encounter = self.encounter.clone();
        if encounter.players.len() > 1 {
            encounter.players.truncate(1);
            encounter.remove_everywhere(BuiltIn::Players.name().into());
        }
        encounter.occasion = Occasion::Opening;
        encounter.clock = self.clock.floor() as i64;
        encounter
    }

    /// A table with the rules of every source and bag.
    pub(crate) fn all_rules(&self) -> Table {
        let first = &self.stages[0].sources[0].table;
        first.with_lists(self.tables().flat_map(Table::lists))
    }
}

pub(super) fn common_unit<'s>(sources: impl Iterator<Item = &'s FarmSource>) -> Unit {
    let mut units = sources.map(|source| source.table.unit());
    let first = units.next().unwrap_or_default();
    if units.all(|unit| unit == first) {
        first
    } else {
        Unit::default()
    }
}

/// Adds the bags among the drops of `sources` and among `more`, and the bags inside those.
pub(super) fn find_bags(
    sources: &[&FarmSource],
    more: Vec<ItemId>,
    library: &Library,
    bags: &mut IndexMap<ItemId, Table>,
) {
    let add = |item: ItemId, bags: &mut IndexMap<ItemId, Table>| {
        let opens = library.item(item).and_then(|info| info.opens);
        if let Some(table) = opens.and_then(|path| library.table(path))
            && sources.iter().all(|own| own.table.path() != table.path())
        {
            bags.entry(item).or_insert_with(|| table.clone());
        }
    };
    for item in sources.iter().flat_map(|own| own.table.items()).chain(more) {
        add(item, bags);
    }
    let mut searched = 0;
    while let Some((_, table)) = bags.get_index(searched) {
        for item in table.with_lists(table.own_lists()).items() {
            add(item, bags);
        }
        searched += 1;
    }
}
