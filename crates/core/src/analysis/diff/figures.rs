//! Compares the figures of one table's two versions.

use serde::Serialize;

use super::{
    pairs::{DiffStatus, TablePair, TableVersion},
    scope::Relevant,
    situations::{FactShape, Situations, shape},
};
use crate::{
    ItemId, LootFacts, Odds, Table,
    analysis::{assumptions::Assumption, scenario::Scenario},
    odds::{Change, ChangeKind},
    state::{Occasion, OwnedItems},
    support::collections::{HashMap, IndexMap},
    table::Unit,
};

/// The changes in one table, with one set of facts.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TableDiff {
    /// The [name](TablePair::name) of the table.
    pub table: String,
    /// Whether it exists in both versions.
    pub status: DiffStatus,
    /// The facts that were set in addition to those of the scenario.
    pub with: LootFacts,
    /// Whether the player was given all the items that the rules ask about.
    pub owns_all: bool,
    /// The changes that no earlier entry of this table has.
    pub changes: Vec<Change>,
    /// How many more changes an [`impact`](crate::analysis::impact()) found here. None is larger than
    /// any of `changes`.
    #[serde(skip)]
    pub left_out: usize,
    /// What one roll of the table is called.
    #[serde(skip)]
    pub unit: Unit,
}

#[derive(Default)]
pub(super) struct TableFigures {
    pub(super) entries: Vec<TableDiff>,
    pub(super) is_estimated: bool,
    pub(super) assumes: Vec<Assumption>,
}

/// For each figure, direction, choice of facts and [`owns_all`](TableDiff::owns_all): the largest
/// change, and the values that give it.
type Largest = IndexMap<(ChangeKind, &'static str, FactShape, bool), (Change, LootFacts)>;

pub(super) fn compare(pair: &TablePair, scenario: &Scenario, relevant: &Relevant) -> TableFigures {
    let mut found = TableFigures::default();
    let mut largest = Largest::default();
    let mut most = IndexMap::default();
    for (item, count) in pair.tables().flat_map(|table| table.owned_counts().iter()) {
        // A formula may read a count that has no end, and then no count stands for "all".
        if u32::try_from(count).is_ok() {
            most.insert(item, count.max(most.get(&item).copied().unwrap_or(0)));
        }
    }
    let owning = Vec::from_iter(most);
    // Returns whether the figures were exact.
    let mut compare_with = |facts: LootFacts, owns_all: bool, with_waits: bool| {
        let owned = owns_all.then_some(&owning[..]);
        let sides =
            [&pair.old, &pair.new].map(|version| odds(version.as_ref(), scenario, &facts, owned));
        for odds in sides.iter().filter(|_| facts.is_empty() && !owns_all) {
            found
                .assumes
                .extend(Assumption::list(odds, odds.encounter()));
        }
        let shape = shape(&facts);
        let changes = sides[1].changes_since(&sides[0], with_waits);
        for change in changes
            .into_iter()
            .filter(|change| is_comparable(pair, change.kind))
        {
            let key = (change.kind, change.direction(), shape.clone(), owns_all);
            let is_larger = |(known, _): &(Change, _)| change.size() > known.size() * (1.0 + 1e-6);
            if largest.get(&key).is_none_or(is_larger) {
                largest.insert(key, (change, facts.clone()));
            }
        }
        sides.iter().all(Odds::is_exact)
    };

    let situations = Situations::of(pair, scenario, relevant);
    let mut is_exact = compare_with(LootFacts::default(), false, true);
    // A simulation can take seconds, so a table that needs one gets only a few tries.
    const MAX_ESTIMATED: usize = 6;
    for facts in situations
        .singles()
        .take(if is_exact { usize::MAX } else { MAX_ESTIMATED })
    {
        is_exact &= compare_with(facts, false, is_exact);
    }
    if !owning.is_empty() {
        is_exact = is_exact && compare_with(LootFacts::default(), true, false);
    }
    for facts in situations.others() {
        is_exact = is_exact && compare_with(facts, false, false);
    }
    found.is_estimated = !is_exact;

    let unit = pair.tables().last().map(Table::unit).unwrap_or_default();
    for ((with, owns_all), changes) in worth_showing(largest) {
        found.entries.push(TableDiff {
            table: pair.name.clone(),
            status: pair.status(),
            with,
            owns_all,
            changes,
            left_out: 0,
            unit: unit.clone(),
        });
    }
    found
}

/// A counter that only one version has may just have another name. The items show its effect.
fn is_comparable(pair: &TablePair, kind: ChangeKind) -> bool {
    match kind {
        ChangeKind::Draws(name)
        | ChangeKind::WorstDraws(name)
        | ChangeKind::FeaturedDraws(name) => pair
            .tables()
            .all(|table| table.dependencies().counters.contains(&name)),
        _ => true,
    }
}

/// Other facts are shown only if they add something: a clearly larger change than those before.
/// A single switch or text, or a player who owns all, may also show a clearly smaller one, which
/// often has its own cause.
fn worth_showing(largest: Largest) -> IndexMap<(LootFacts, bool), Vec<Change>> {
    const CLEARLY: f64 = 1.5;
    let mut sizes: HashMap<_, Vec<f64>> = HashMap::default();
    let mut shown: IndexMap<(LootFacts, bool), Vec<Change>> = IndexMap::default();
    for ((kind, direction, shape, owns_all), (change, facts)) in largest {
        // An amount is often left out because the chance tells the same.
        let figure = match kind {
            ChangeKind::Amount(item) => ChangeKind::Chance(item),
            other => other,
        };
        let size = change.size();
        let known = sizes.entry((figure, direction)).or_default();
        let may_be_smaller = owns_all || matches!(shape[..], [(_, Some(_))]);
        let adds_to =
            |known: &f64| size > known * CLEARLY || (may_be_smaller && size * CLEARLY < *known);
        if (shape.is_empty() && !owns_all) || known.iter().all(adds_to) {
            known.push(size);
            shown.entry((facts, owns_all)).or_default().push(change);
        }
    }
    shown
}

/// A version that does not exist counts as a table that drops nothing.
fn odds(
    version: Option<&TableVersion>,
    scenario: &Scenario,
    facts: &LootFacts,
    owned: Option<&[(ItemId, u64)]>,
) -> Odds {
    let TableVersion { table, occasion } = version.cloned().unwrap_or_else(|| {
        let empty = Table::from_document("empty.loot.ron", Default::default());
        TableVersion::new(empty.expect("an empty document is valid"), Occasion::Death)
    });
    let mut scenario = scenario.clone();
    for (name, value) in facts.iter() {
        scenario = scenario.with_fact(name, value.clone());
    }
    let mut encounter = scenario.encounter(&table, occasion);
    if let Some(owned) = owned {
        for player in &mut encounter.players {
            player.owned = Some(OwnedItems::from_counts(owned.iter().copied()));
        }
    }
    table.odds(&encounter)
}
