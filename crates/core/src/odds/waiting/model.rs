//! Lays out a plan for the evaluator, and splits its rules into groups that share nothing.

use std::{collections::BTreeSet, sync::Arc};

use super::{holdings::Holdings, moves::Goal};
use crate::{
    ItemId, Symbol, Table,
    formula::BuiltIn,
    odds::{
        asking::{
            alike::AlikeItems,
            cut_short::CutShort,
            keys::Key,
            listing::Listing,
            options::OddsOptions,
            question::Question,
            wanted::{Need, Wanted},
        },
        kill::{
            evaluator::{Evaluator, Timeline},
            parts::{self, Part},
            race::Race,
        },
        math::budget::{Exactly, Intractable, STATE_BUDGET},
    },
    plan::{FarmSource, Pace, Plan},
    support::collections::{HashMap, IndexMap},
    table::definitions::{Conflict, DefinitionKind, Definitions},
};

/// What the players are followed until.
#[derive(Clone, Copy)]
pub(crate) enum Aim {
    /// The first time that this happens.
    Key(Key),
    /// They have the first so many targets.
    Needs(usize),
    /// The plan ends. With `true`, every rule is followed, so that every item is counted.
    End(bool),
}

/// A table that is rolled: a source, or a bag.
pub(crate) struct Slot<'p> {
    pub(crate) table: &'p Table,
    pub(crate) source: Option<&'p FarmSource>,
    pub(crate) question: Question,
}

/// The questions of one plan. They share one survey, so a state means the same in all.
///
/// The targets are the needs, then the bags, and then the items that the plan itself reads.
pub(crate) struct Model<'p> {
    pub(crate) plan: &'p Plan,
    pub(crate) pace: Pace,
    pub(crate) aim: Aim,
    pub(crate) all: Question,
    /// The sources, and then the bags that matter.
    pub(crate) slots: Vec<Slot<'p>>,
    pub(crate) bags: Vec<ItemId>,
    pub(crate) holdings: Holdings,
    /// The facts that differ between the kills of one source, and those that differ between any.
    pub(crate) varying: Vec<Symbol>,
    pub(crate) differing: Vec<Symbol>,
    /// The sets of targets that can be swapped, and whose items no state tells apart.
    symmetric: Vec<Vec<usize>>,
}

#[derive(Default)]
pub(crate) struct Group<'t> {
    /// No two of them share state.
    pub(crate) parts: Vec<Part<'t>>,
    /// The slot of each step, by its position.
    pub(crate) slots: Arc<[usize]>,
    pub(crate) goal: Goal,
}

impl<'p> Model<'p> {
    /// For a plan that is one table with full stock, and that table's own question.
    pub(crate) fn for_key(plan: &'p Plan, question: &Question, key: Key) -> Self {
        let mut question = question.clone();
        if shares_drops(&question) {
            Arc::make_mut(&mut question.survey).alike = question.survey.alike.refined(|_| None);
        }
        let slots = plan.sources().map(|source| Slot {
            table: &source.table,
            source: Some(source),
            question: question.clone(),
        });
        Self {
            plan,
            pace: Pace::of(plan),
            aim: Aim::Key(key),
            slots: slots.collect(),
            all: question,
            bags: Vec::new(),
            holdings: Holdings::default(),
            varying: Vec::new(),
            differing: Vec::new(),
            symmetric: Vec::new(),
        }
    }

    /// With `counts_alike`, a player's state says how many of some alike targets they have.
    pub(crate) fn for_needs(plan: &'p Plan, needs: &[Need], counts_alike: bool) -> Exactly<Self> {
        Self::new(plan, Aim::Needs(needs.len()), needs, counts_alike)
    }

    pub(crate) fn for_end(plan: &'p Plan, has_all_items: bool) -> Exactly<Self> {
        Self::new(plan, Aim::End(has_all_items), &[], false)
    }

    /// An error if a kill may exceed a limit, since the evaluator knows nothing of limits.
    fn new(plan: &'p Plan, aim: Aim, needs: &[Need], counts_alike: bool) -> Exactly<Self> {
        let pace = Pace::of(plan);
        if !can_share_states(plan)
            || matches!(
                pace,
                Pace::Stages {
                    is_exact: false,
                    ..
                }
            )
        {
            return Err(Intractable);
        }
        let rules = plan.all_rules();
        let holdings = Holdings::of(plan, &rules);
        let mut varying: Vec<Symbol> = plan.facts.iter().map(|(name, _)| *name).collect();
        varying.extend(plan.has_rates().then(|| Symbol::new(BuiltIn::Clock.name())));
        let own_facts = plan.sources().flat_map(|source| source.facts.iter());
        let mut differing: Vec<Symbol> = own_facts.map(|(name, _)| name).collect();
        differing.extend(&varying);
        differing.extend((!plan.bags.is_empty()).then(|| Symbol::new(BuiltIn::Players.name())));
        let options = OddsOptions::default();
        let mut party = holdings.without(plan.encounter.clone());
        party.clock = plan.clock.floor() as i64;
        let mut all = Question::with_varying_facts(&rules, &party, options, &differing);
        if plan.drains() && rules.0.analysis.uses.stock {
            Arc::make_mut(&mut all.survey).tracks_stock = true;
        }
        if shares_drops(&all) {
            Arc::make_mut(&mut all.survey).alike = AlikeItems::default();
        }

        let held = holdings
            .caps
            .iter()
            .map(|(item, cap)| Need::new(*item, *cap));
        let held: Vec<Need> = held.collect();
        let bags = match aim {
            Aim::End(true) => plan.bags.keys().copied().collect(),
            _ => bags_that_matter(plan, &all, &[needs, &held].concat()),
        };
        let counted: Vec<Need> = bags.iter().map(|bag| Need::new(*bag, u64::MAX)).collect();
        let mut wanted = Wanted::joint([needs, &counted, &held].concat());
        wanted.is_symmetric = counts_alike;
        let mut symmetric = Vec::new();
        if counts_alike {
            symmetric = symmetric_targets(&all, &wanted, needs.len());
        }
        let all = all.wanting(wanted);

        let sources = plan.sources().map(|own| (&own.table, Some(own)));
        let mut slots = Vec::new();
        for (table, source) in sources.chain(bags.iter().map(|bag| (&plan.bags[bag], None))) {
            let encounter = source.map_or_else(|| plan.opening(), |own| plan.encounter_with(own));
            let options = options.after_kills(source.map_or(0, |own| own.earlier_kills));
            let may_be_cut_short = encounter.has_exclusions()
                || encounter.players.len() > 1
                || table.0.analysis.uses.open_count
                || table.0.analysis.has_too_many_formulas();
            if may_be_cut_short
                && CutShort::find(&Question::new(table, &encounter, options)).is_some()
            {
                return Err(Intractable);
            }
            let question = Question {
                encounter: holdings.without(encounter),
                options,
                ..all.clone()
            };
            slots.push(Slot {
                table,
                source,
                question,
            });
        }
        Ok(Self {
            plan,
            pace,
            aim,
            all,
            slots,
            bags,
            holdings,
            varying,
            differing,
            symmetric,
        })
    }

    pub(crate) fn evaluator(&self) -> Evaluator<'_> {
        let mut evaluator = Evaluator::new(&self.all, Timeline::Advancing);
        evaluator.play.changing.clone_from(&self.varying);
        evaluator.play.races = match self.aim {
            Aim::Key(key) => Race::for_key(&self.all, key),
            Aim::Needs(count) => Race::for_needs(&self.all, count),
            Aim::End(_) => HashMap::default(),
        };
        evaluator
    }

    /// The number of targets that are part of a goal.
    pub(crate) fn goals(&self) -> usize {
        match self.aim {
            Aim::Needs(count) => count,
            Aim::Key(_) | Aim::End(_) => 0,
        }
    }

    /// The slot of the first bag.
    pub(crate) fn source_count(&self) -> usize {
        self.slots.len() - self.bags.len()
    }

    /// For needs, each target is in one group, and rules that cannot affect a target are in none.
    /// For a key, each part is a group. A plan's end has one group.
    pub(crate) fn groups<'t>(&'t self, evaluator: &mut Evaluator<'t>) -> Vec<Group<'t>> {
        let mut steps = Vec::new();
        let mut slots = Vec::new();
        for (index, slot) in self.slots.iter().enumerate() {
            evaluator.question = &slot.question;
            evaluator.set_kills(slot.question.options.kills);
            steps.extend(parts::steps(evaluator, slot.table));
            slots.resize(steps.len(), index);
        }
        evaluator.question = &self.all;
        let parts = parts::group(evaluator, steps);
        let slots: Arc<[usize]> = slots.into();
        let group = |parts, goal| Group {
            parts,
            slots: slots.clone(),
            goal,
        };
        let Some(wanted) = self.all.wanted.as_ref().filter(|_| self.goals() > 0) else {
            return match self.aim {
                Aim::Key(_) => {
                    Vec::from_iter(parts.into_iter().map(|own| group(vec![own], Goal::once())))
                }
                _ => vec![group(parts, Goal::once())],
            };
        };

        // Each group is kept under the last part that it took in.
        let mut joined: IndexMap<usize, (Vec<Part<'t>>, BTreeSet<usize>)> = IndexMap::default();
        let mut owners: HashMap<usize, usize> = HashMap::default();
        for (index, part) in parts.into_iter().enumerate() {
            let mut targets = self.targets_of(&part, wanted, &slots, evaluator);
            let mut parts = vec![part];
            for target in targets.clone() {
                let owner = owners.get(&target);
                if let Some((others, more)) = owner.and_then(|owner| joined.swap_remove(owner)) {
                    parts.extend(others);
                    targets.extend(more);
                }
            }
            owners.extend(targets.iter().map(|target| (*target, index)));
            joined.insert(index, (parts, targets));
        }

        let mut groups = Vec::new();
        for (parts, targets) in joined.into_values() {
            let mut symmetric = self.symmetric.clone();
            symmetric.retain(|set| targets.contains(&set[0]));
            let needs = targets.range(..self.goals());
            let goal = Goal {
                amounts: needs.map(|own| (*own, wanted.caps[*own])).collect(),
                caps: wanted.caps.clone(),
                symmetric,
            };
            if goal.amounts.len() > 0 {
                groups.push(group(parts, goal));
            }
        }
        groups
    }

    /// The targets that a part may drop, and the bags whose rules are in it.
    fn targets_of(
        &self,
        part: &Part<'_>,
        wanted: &Wanted,
        slots: &[usize],
        evaluator: &Evaluator<'_>,
    ) -> BTreeSet<usize> {
        let mut listing = Listing::default();
        part.list_into(&mut listing, evaluator);
        if listing.has_custom_code {
            return (0..wanted.targets.len()).collect();
        }
        let mut targets = BTreeSet::new();
        for (item, rarities) in &listing.items {
            for rarity in rarities {
                targets.extend(wanted.covering(*item, *rarity));
            }
        }
        let own: BTreeSet<usize> = part.steps.iter().map(|step| slots[step.position]).collect();
        if !targets.is_empty() || own.len() > 1 {
            let bags = own.range(self.source_count()..);
            targets.extend(bags.map(|slot| self.goals() + slot - self.source_count()));
        }
        targets
    }

    /// How many sets of the group's targets a player might have, if alike ones are only counted.
    pub(crate) fn combinations(&self, group: &Group<'_>) -> f64 {
        let mut classes: HashMap<Result<ItemId, usize>, f64> = HashMap::default();
        for (target, _) in group.goal.amounts.iter() {
            let wanted = self.all.wanted.as_ref();
            let item = wanted.and_then(|own| own.targets[target].filter.only_item());
            let class = item.map(|item| self.all.survey.alike.first(item));
            let mut sets = group.goal.symmetric.iter();
            let set = sets.find(|set| set.contains(&target));
            let key = set.map_or(class.ok_or(target), |set| Err(set[0]));
            *classes.entry(key).or_insert(1.0) += 1.0;
        }
        classes.into_values().product()
    }
}

/// Whether one player of a party can take what another would have got.
///
/// Alike items are then told apart, since each player has their own.
fn shares_drops(question: &Question) -> bool {
    let uses = question.table.0.analysis.uses;
    question.encounter.players.len() > 1
        && uses.each_player
        && (uses.changes_world || (uses.stock && question.survey.tracks_stock))
}

/// The bags that can give a target, or change what a later roll reads.
fn bags_that_matter(plan: &Plan, all: &Question, targets: &[Need]) -> Vec<ItemId> {
    let listings = plan.bags.values().map(|table| {
        let mut listing = Listing::default();
        for rules in table.own_lists() {
            listing.add(&rules.nodes, None, true);
        }
        (table.0.rules.analysis.uses, listing)
    });
    let listings: Vec<_> = listings.collect();
    let mut matters = vec![false; listings.len()];
    while let Some(bag) = (0..listings.len()).find(|bag| {
        let (uses, listing) = &listings[*bag];
        let is_read = |item: &ItemId| {
            let inner = plan.bags.get_index_of(item);
            all.survey.watches(*item) || inner.is_some_and(|inner| matters[inner])
        };
        !matters[*bag]
            && (uses.pity
                || uses.memory
                || uses.stock
                || listing.items.keys().any(is_read)
                || targets.iter().any(|need| listing.may_match(&need.filter)))
    }) {
        matters[bag] = true;
    }
    let bags = plan.bags.keys().zip(matters);
    bags.filter_map(|(bag, matters)| matters.then_some(*bag))
        .collect()
}

/// False if the tables would read one state differently, or one undoes its changes to it.
fn can_share_states(plan: &Plan) -> bool {
    let mut definitions = Definitions::default();
    for table in plan.tables() {
        for Conflict(a, b) in definitions.merge(&table.0.definitions) {
            let is_state = |kind: &DefinitionKind| match kind {
                DefinitionKind::Variable(_) | DefinitionKind::Deck(_) => true,
                DefinitionKind::Pool(_) => plan.drains(),
                DefinitionKind::Fact(_) | DefinitionKind::Counter(_) => false,
            };
            if is_state(&a.kind) || is_state(&b.kind) {
                return false;
            }
        }
    }
    let is_alone = plan.tables().count() == 1;
    plan.sources().all(|source| {
        let takes_stock = plan.drains() && source.table.0.analysis.uses.stock;
        (is_alone && !takes_stock) || !plan.encounter_with(source).is_reroll()
    })
}

/// The alike items of which one amount above 1 is needed. Those that are needed once are counted by
/// the evaluator itself.
fn symmetric_targets(question: &Question, wanted: &Wanted, needs: usize) -> Vec<Vec<usize>> {
    let uses = question.table.0.analysis.uses;
    if uses.owned || uses.unique_items || uses.memory || !wanted.props.is_empty() {
        return Vec::new();
    }
    let mut sets: IndexMap<(ItemId, u64), Vec<usize>> = IndexMap::default();
    for (target, need) in wanted.targets[..needs].iter().enumerate() {
        if let Some(item) = need.filter.only_item()
            && let Some(amount @ 2..) = wanted.plain_amount(item)
        {
            let key = (question.survey.alike.first(item), amount);
            sets.entry(key).or_default().push(target);
        }
    }
    sets.into_values().filter(|set| set.len() > 1).collect()
}

/// Whether these counters, of which so many can owe a featured hit, have more states than the budget.
pub(crate) fn has_too_many_states(
    question: &Question,
    counters: impl Iterator<Item = Symbol>,
    debts: usize,
) -> bool {
    let mut states = 2_f64.powi(debts as i32);
    for counter in counters {
        states *= question.survey.miss_caps.get(counter) as f64 + 1.0;
        // A counter that another resets has only some of its values beside each of the other's.
        let definition = question.table.counter_definition(counter);
        if definition.is_some_and(|own| !own.reset_by.is_empty()) {
            states /= 2.0;
        }
    }
    states > STATE_BUDGET as f64
}
