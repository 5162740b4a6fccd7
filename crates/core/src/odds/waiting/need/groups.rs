//! Splits the rules of a farm into groups that share no state and no target.

use std::collections::BTreeSet;

use crate::{
    ItemId,
    odds::{
        asking::{
            alike::AlikeItems,
            cut_short::CutShort,
            farm::Farm,
            listing::Listing,
            options::OddsOptions,
            question::Question,
            wanted::{Need, Wanted},
        },
        kill::{
            evaluator::{Evaluator, Timeline},
            parts,
            parts::Part,
        },
        math::{
            budget::{Exactly, Intractable},
            joint::Amounts,
        },
    },
    support::collections::{HashMap, IndexMap},
    table::definitions::{Conflict, DefinitionKind, Definitions},
};

/// The questions for one set of needs. They share one survey, so a state means the same in all.
pub(crate) struct Plan<'f> {
    pub(crate) farm: &'f Farm,
    all_sources: Question,
    /// One for each source.
    pub(crate) questions: Vec<Question>,
    /// The sets of targets that can be swapped, and whose items no state tells apart.
    symmetric: Vec<Vec<usize>>,
}

pub(crate) struct Group<'t> {
    pub(crate) part: Part<'t>,
    /// The source of each step of `part`.
    pub(crate) sources: Vec<usize>,
    /// The amounts of the targets that its rules drop.
    pub(crate) goal: Amounts,
    pub(crate) symmetric: Vec<Vec<usize>>,
}

impl<'f> Plan<'f> {
    /// An error if a kill may exceed a limit, since the evaluator knows nothing of limits.
    pub(crate) fn new(farm: &'f Farm, needs: &[Need]) -> Exactly<Self> {
        let options = OddsOptions::default();
        if !can_share_states(farm) {
            return Err(Intractable);
        }
        let facts = farm.sources.iter().flat_map(|source| source.facts.iter());
        let facts: Vec<_> = facts.map(|(name, _)| name).collect();
        let unrefined =
            Question::with_varying_facts(&farm.all_rules(), &farm.encounter, options, &facts);
        let wanted = Wanted::joint(needs.to_vec());
        let symmetric = symmetric_targets(&unrefined, &wanted);
        let all_sources = unrefined.wanting(wanted);
        let mut questions = Vec::new();
        for source in &farm.sources {
            let encounter = farm.encounter_with(source);
            let options = options.after_kills(source.earlier_kills);
            if CutShort::find(&Question::new(&source.table, &encounter, options)).is_some() {
                return Err(Intractable);
            }
            questions.push(Question {
                encounter,
                options,
                ..all_sources.clone()
            });
        }
        Ok(Self {
            farm,
            all_sources,
            questions,
            symmetric,
        })
    }

    pub(crate) fn evaluator(&self) -> Evaluator<'_> {
        Evaluator::new(&self.all_sources, Timeline::Advancing)
    }

    pub(crate) fn wanted(&self) -> &Wanted {
        let wanted = self.all_sources.wanted.as_deref();
        wanted.expect("the question of a plan has targets")
    }

    pub(crate) fn all_sources(&self) -> &Question {
        &self.all_sources
    }

    /// Each target is in one group. Rules that cannot affect a target are in none.
    pub(crate) fn groups<'t>(&'t self, evaluator: &mut Evaluator<'t>) -> Vec<Group<'t>> {
        let mut steps = Vec::new();
        let mut sources = Vec::new();
        for (index, question) in self.questions.iter().enumerate() {
            evaluator.question = question;
            evaluator.set_kills(question.options.kills);
            steps.extend(parts::steps(evaluator, &self.farm.sources[index].table));
            sources.resize(steps.len(), index);
        }
        evaluator.question = &self.all_sources;

        // Each group is kept under the first part that it took in.
        let mut joined: IndexMap<usize, (Part<'t>, BTreeSet<usize>)> = IndexMap::default();
        let mut owners: HashMap<usize, usize> = HashMap::default();
        for (index, mut part) in parts::group(evaluator, steps).into_iter().enumerate() {
            let mut targets = self.targets_of(&part, evaluator);
            if targets.is_empty() {
                continue;
            }
            for target in targets.clone() {
                let owner = owners.get(&target);
                if let Some((other, more)) = owner.and_then(|owner| joined.swap_remove(owner)) {
                    part.join(other);
                    targets.extend(more);
                }
            }
            owners.extend(targets.iter().map(|target| (*target, index)));
            joined.insert(index, (part, targets));
        }

        let caps = &self.wanted().caps;
        let mut groups = Vec::new();
        for (part, targets) in joined.into_values() {
            let mut symmetric = self.symmetric.clone();
            symmetric.retain(|set| targets.contains(&set[0]));
            groups.push(Group {
                sources: part.steps.iter().map(|own| sources[own.position]).collect(),
                part,
                goal: targets.iter().map(|own| (*own, caps[*own])).collect(),
                symmetric,
            });
        }
        groups
    }

    /// How many sets of the group's targets a player might have, if alike ones are only counted.
    pub(crate) fn combinations(&self, group: &Group<'_>) -> f64 {
        let mut classes: HashMap<Result<ItemId, usize>, f64> = HashMap::default();
        for (target, _) in group.goal.iter() {
            let item = self.wanted().targets[target].filter.only_item();
            let class = item.map(|item| self.all_sources.survey.alike.first(item));
            let set = group.symmetric.iter().find(|set| set.contains(&target));
            let key = set.map_or(class.ok_or(target), |set| Err(set[0]));
            *classes.entry(key).or_insert(1.0) += 1.0;
        }
        classes.into_values().product()
    }

    fn targets_of(&self, part: &Part<'_>, evaluator: &Evaluator<'_>) -> BTreeSet<usize> {
        let wanted = self.wanted();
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
        targets
    }
}

/// False if the sources would read one state differently, or one undoes its changes to it.
fn can_share_states(farm: &Farm) -> bool {
    let mut definitions = Definitions::default();
    for source in &farm.sources {
        for Conflict(a, b) in definitions.merge(&source.table.0.definitions) {
            let kinds = [&a.kind, &b.kind];
            if kinds
                .iter()
                .any(|kind| matches!(kind, DefinitionKind::Variable(_) | DefinitionKind::Deck(_)))
            {
                return false;
            }
        }
        if farm.sources.len() > 1 && farm.encounter_with(source).is_reroll() {
            return false;
        }
    }
    true
}

/// The alike items of which one amount above 1 is needed. Those that are needed once are counted by
/// the evaluator itself.
fn symmetric_targets(question: &Question, wanted: &Wanted) -> Vec<Vec<usize>> {
    let uses = question.table.0.analysis.uses;
    if uses.owned || uses.unique_items || uses.memory || !wanted.props.is_empty() {
        return Vec::new();
    }
    let alike: &AlikeItems = &question.survey.alike;
    let mut sets: IndexMap<(ItemId, u64), Vec<usize>> = IndexMap::default();
    for (target, need) in wanted.targets.iter().enumerate() {
        if let Some(item) = need.filter.only_item()
            && let Some(amount @ 2..) = wanted.plain_amount(item)
        {
            let key = (alike.first(item), amount);
            sets.entry(key).or_default().push(target);
        }
    }
    sets.into_values().filter(|set| set.len() > 1).collect()
}
