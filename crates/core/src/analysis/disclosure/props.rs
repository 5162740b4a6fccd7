//! The odds of the props of each reward.

use std::ptr;

use super::{
    dial::{Dial, changed},
    facts::FactSurvey,
    reach::{Input, Place, PropsKey, formula_inputs},
    result::{DisclosedCase, DisclosedChance, DisclosedSection},
    roll_odds::is_near,
    sections::stacks_at,
    study::{Study, Worded, needs_label},
    words::say,
};
use crate::{
    FactKind, FactValue, ItemId, Rarity, Symbol,
    formula::Formula,
    odds::{StackFilter, answers::one_state::Situation},
    support::{
        collections::{HashMap, IndexMap, IndexSet},
        search::last_passing,
        text::capitalized,
    },
    table::node::{self, Node, PropRule, PropSource},
};

type Owner = (ItemId, Option<Rarity>);
/// The figures of one prop, in each situation in which they differ.
type PropCases = Vec<DisclosedCase>;

/// `situations` has, for each item and rarity, a situation in which it drops. `earlier` are the
/// sections about chances.
pub(super) fn sections(
    study: &Study<'_>,
    situations: &IndexMap<Owner, Situation>,
    earlier: &[DisclosedSection],
) -> Worded<Vec<DisclosedSection>> {
    let words = &study.words;
    let mut props: Vec<(PropCases, Vec<Owner>, Vec<String>)> = Vec::new();
    let mut known: HashMap<(PropsKey, Symbol), usize> = HashMap::default();
    let mut labels = IndexSet::default();
    for (&(item, rarity), situation) in situations {
        let places = study.reach.places.get(&item).into_iter().flatten();
        let places: Vec<&Place<'_>> = places.filter(|place| place.rarity == rarity).collect();
        let keys: IndexSet<_> = places.iter().map(|place| place.props_key()).collect();
        let mut by_name: IndexMap<Symbol, Vec<&PropRule>> = IndexMap::default();
        for rule in places.iter().flat_map(|place| &place.props) {
            by_name.entry(rule.name).or_default().push(rule);
        }
        let all: Vec<_> = by_name.values().flatten().copied().collect();
        for (name, rules) in by_name {
            let key = (keys.len() == 1).then(|| (keys[0].clone(), name));
            if let Some(index) = key.as_ref().and_then(|key| known.get(key)) {
                props[*index].1.push((item, rarity));
                continue;
            }
            let among = stacks_at(item, rarity);
            // Where rules give it different props, their mix changes with their chances.
            let others = earlier
                .iter()
                .filter(|_| keys.len() > 1)
                .flat_map(|own| &own.cases);
            let shows_it = |case: &&DisclosedCase| {
                case.chances
                    .iter()
                    .any(|own| own.stacks.covers(item, rarity))
            };
            let others = Vec::from_iter(others.filter(shows_it));
            let Some((cases, setting)) =
                prop_cases(study, &among, situation, &others, &rules, &all)?
            else {
                labels.insert(label_of(study, &rules)?);
                continue;
            };
            let same = props.iter().position(|own| are_same(&own.0, &cases));
            let index = same.unwrap_or(props.len());
            if same.is_none() {
                props.push((cases, Vec::new(), setting));
            }
            props[index].1.push((item, rarity));
            known.extend(key.map(|key| (key, index)));
        }
    }
    labels.iter().for_each(|label| study.state(label));

    let mut by_owners: IndexMap<Vec<Owner>, (Vec<DisclosedCase>, IndexSet<String>)> =
        IndexMap::default();
    for (cases, owners, setting) in props {
        let (all, settings) = by_owners.entry(owners).or_default();
        settings.extend(setting);
        for case in cases {
            match all.iter_mut().find(|own| own.when == case.when) {
                Some(own) => own.chances.extend(case.chances),
                None => all.push(case),
            }
        }
    }
    let section = |(owners, (cases, settings)): (Vec<Owner>, (Vec<_>, IndexSet<String>))| {
        let rewards = owner_words(study, &owners, situations);
        let mut terms = vec![say!(words, "props_note")];
        terms.extend(exclusion_terms(study, owners[0]));
        if !settings.is_empty() {
            terms.push(say!(
                words,
                "props_setting",
                situation = words.list("list_and", settings)
            ));
        }
        DisclosedSection {
            title: say!(words, "props_title", rewards = rewards),
            terms: vec![terms.join(" ")],
            cases,
        }
    };
    Ok(by_owners.into_iter().map(section).collect())
}

/// `Sword and Shield (common or rare)`. An item that has the props at all its rarities names none.
fn owner_words(study: &Study<'_>, owners: &[Owner], all: &IndexMap<Owner, Situation>) -> String {
    let words = &study.words;
    let mut groups: IndexMap<Vec<Rarity>, Vec<ItemId>> = IndexMap::default();
    for item in IndexSet::from_iter(owners.iter().map(|own| own.0)) {
        let is_whole = all.keys().all(|own| own.0 != item || owners.contains(own));
        let own = owners.iter().filter(|own| own.0 == item && !is_whole);
        let rarities = own.filter_map(|own| own.1).collect();
        groups.entry(rarities).or_default().push(item);
    }
    words.commas(groups.into_iter().map(|(rarities, items)| {
        let reward = words.all_of(items);
        let rarity = words.list("list_or", rarities.iter().map(|own| words.id(own)));
        if rarity.is_empty() {
            return reward;
        }
        say!(words, "reward_at_rarity", reward = reward, rarity = rarity)
    }))
}

fn are_same(a: &[DisclosedCase], b: &[DisclosedCase]) -> bool {
    let mut pairs = a.iter().zip(b);
    a.len() == b.len() && pairs.all(|(a, b)| a.when == b.when && have_same(&a.chances, &b.chances))
}

fn have_same(a: &[DisclosedChance], b: &[DisclosedChance]) -> bool {
    let mut pairs = a.iter().zip(b);
    a.len() == b.len() && pairs.all(|(a, b)| a.name == b.name && is_near(a.chance, b.chance))
}

/// The label that stands for a prop whose odds cannot be computed.
fn label_of(study: &Study<'_>, rules: &[&PropRule]) -> Worded<String> {
    let has_rule = |node: &&Node| node.extras().props.iter().any(|own| ptr::eq(own, rules[0]));
    let node = study.nodes.iter().copied().find(has_rule);
    let label = node.and_then(|node| node.extras().label.as_deref());
    let what = format!("the odds of the prop `{}`", rules[0].name);
    Ok(study
        .words
        .name(label.ok_or_else(|| needs_label(node, &what))?))
}

/// The rules of the tables of some props.
fn affix_rules<'t>(rules: &[&'t PropRule]) -> Vec<&'t Node> {
    let lists = rules.iter().filter_map(|rule| rule.source.table());
    node::descendants(lists.flat_map(|list| &list.nodes))
}

fn fact_dials<'a, 't>(study: &'a Study<'t>, rules: &[&'t PropRule]) -> Worded<Vec<Dial<'a>>> {
    let nodes = affix_rules(rules);
    let mut survey = FactSurvey::new(study.table.prop_facts(), &nodes);
    let inner = nodes.iter().flat_map(|node| &node.extras().props);
    let all = rules.iter().copied().chain(inner);
    for formula in all.flat_map(PropRule::formulas) {
        survey.add(formula);
    }
    survey.dials(study, false)
}

/// Which of the ids in the props of `owner` cannot come together.
fn exclusion_terms(study: &Study<'_>, (item, rarity): Owner) -> Vec<String> {
    let words = &study.words;
    let places = study.reach.places[&item]
        .iter()
        .filter(|own| own.rarity == rarity);
    let rules: Vec<_> = places
        .flat_map(|place| place.props.iter().copied())
        .collect();
    let mut groups: IndexMap<Symbol, IndexSet<ItemId>> = IndexMap::default();
    for node in affix_rules(&rules) {
        if let (Some(group), Some(drop)) = (node.extras().exclusive, node.item()) {
            groups.entry(group).or_default().insert(drop.item);
        }
    }
    let (single, several): (Vec<IndexSet<ItemId>>, Vec<_>) =
        groups.into_values().partition(|ids| ids.len() == 1);
    let twice = words.any_of(single.into_iter().flatten());
    let twice = (!twice.is_empty()).then(|| say!(words, "props_not_twice", values = twice));
    let one_of = |ids: IndexSet<ItemId>| say!(words, "props_one_of", values = words.any_of(ids));
    twice
        .into_iter()
        .chain(several.into_iter().map(one_of))
        .collect()
}

/// The cases of one prop, and the settings of its first one. `None` if they cannot be computed.
///
/// `all` has every prop of the stack, since one can read or exclude another.
fn prop_cases<'t>(
    study: &Study<'t>,
    among: &StackFilter,
    situation: &Situation,
    others: &[&DisclosedCase],
    rules: &[&'t PropRule],
    all: &[&'t PropRule],
) -> Worded<Option<(PropCases, Vec<String>)>> {
    let is_linked = rules.iter().any(|rule| !rule.reads.is_empty())
        || affix_rules(rules)
            .iter()
            .any(|node| node.extras().exclusive.is_some());
    let deciding = if is_linked { all } else { rules };
    let affixes = affix_rules(deciding);
    let formulas = deciding.iter().flat_map(|rule| rule.formulas());
    let formulas = formulas.chain(affixes.iter().flat_map(|node| node.all_formulas()));
    // No dial follows what a prop reads of a player's earlier rolls.
    if formulas.flat_map(formula_inputs).any(Input::is_history) {
        return Ok(None);
    }
    let dials = fact_dials(study, deciding)?;
    let case = |when: String, situation: Situation| {
        let total = situation.matching(study.table, among)?[1];
        let odds = PropOdds {
            study,
            among,
            situation: &situation,
            total,
        };
        let chances = if total > 0.0 {
            odds.figures(rules)?
        } else {
            Vec::new()
        };
        Some(DisclosedCase {
            when,
            chances,
            situation,
        })
    };
    let Some(first) = case(String::new(), situation.clone()) else {
        return Ok(None);
    };
    let mut cases = vec![first];
    for dial in &dials {
        let mut runs: Vec<(usize, usize, DisclosedCase)> = Vec::new();
        for (position, changes) in dial.positions.iter().enumerate() {
            let Some(found) = case(String::new(), changed(situation, changes)) else {
                return Ok(None);
            };
            match runs.last_mut() {
                Some(run) if dial.is_scale() && have_same(&run.2.chances, &found.chances) => {
                    run.1 = position
                }
                _ => runs.push((position, position, found)),
            }
        }
        for (first, last, mut found) in runs {
            if !found.chances.is_empty() && !have_same(&found.chances, &cases[0].chances) {
                found.when = (dial.describe)(first, last);
                cases.push(found);
            }
        }
    }
    for other in others {
        let Some(found) = case(other.when.clone(), other.situation.clone()) else {
            return Ok(None);
        };
        let is_new = cases.iter().all(|own| own.when != found.when);
        if is_new && !found.chances.is_empty() && !have_same(&found.chances, &cases[0].chances) {
            cases.push(found);
        }
    }
    Ok(Some((cases, dials.iter().map(Dial::start_words).collect())))
}

/// Measures the props of some stacks in one situation.
struct PropOdds<'a> {
    study: &'a Study<'a>,
    among: &'a StackFilter,
    situation: &'a Situation,
    /// The mean number of those stacks.
    total: f64,
}

impl PropOdds<'_> {
    fn share(&self, stacks: &StackFilter) -> Option<f64> {
        let share = self.situation.matching(self.study.table, stacks)?[1] / self.total;
        Some(if share > 1.0 - 1e-12 { 1.0 } else { share })
    }

    fn with(&self, path: &str, value: impl ToString) -> StackFilter {
        self.among.clone().has(path, value)
    }

    fn figures(&self, rules: &[&PropRule]) -> Option<Vec<DisclosedChance>> {
        let words = &self.study.words;
        let name = rules[0].name;
        let mut rows = self.values(&name, rules)?;
        rows.push((
            say!(words, "prop_missing"),
            self.among.clone().lacks_prop(name),
        ));
        let mut figures = Vec::new();
        for (value, stacks) in rows {
            let chance = self.share(&stacks)?;
            let name = say!(words, "prop_value", name = words.id(&name), value = value);
            figures.extend((chance > 1e-15).then(|| DisclosedChance {
                counter: None,
                name: capitalized(&name),
                amount: None,
                chance,
                stacks,
                among: Some(self.among.clone()),
                amount_words: Default::default(),
            }));
        }
        Some(figures)
    }

    /// The values of the prop at `path`, each in words and as a filter.
    fn values(&self, path: &str, rules: &[&PropRule]) -> Option<Vec<(String, StackFilter)>> {
        let words = &self.study.words;
        let mut values: IndexSet<FactValue> = IndexSet::default();
        let mut has_numbers = false;
        let mut rows = Vec::new();
        for rule in rules {
            match &rule.source {
                PropSource::Choose(options) => {
                    values.extend(options.iter().map(|own| own.0.clone()))
                }
                PropSource::Formula(Formula::Constant(value)) => values.extend([value.clone()]),
                PropSource::Formula(formula) if formula.kind() != FactKind::Number => {
                    values.extend(self.results(formula));
                }
                PropSource::Formula(_) | PropSource::Range(_) => has_numbers = true,
                PropSource::Table(_) | PropSource::Stacks(_) => {
                    rows.extend(self.affixes(path, rule)?)
                }
            }
        }
        if has_numbers {
            values.retain(|value| value.kind() != FactKind::Number);
            rows.extend(self.numbers(path)?);
        }
        for value in values {
            let test = value
                .as_text()
                .map_or_else(|| value.to_string(), str::to_owned);
            rows.push((words.value(&value), self.with(path, test)));
        }
        let mut seen = IndexSet::default();
        rows.retain(|(_, stacks)| seen.insert(stacks.clone()));
        Some(rows)
    }

    /// What a formula that gives no number may give.
    fn results(&self, formula: &Formula) -> Vec<FactValue> {
        let mut results = vec![true.into(), false.into()];
        formula.any(&mut |part| {
            match part {
                Formula::Constant(value) => results.push(value.clone()),
                Formula::Fact(fact) => {
                    results.push(fact.default.clone());
                    results.extend(self.situation.encounter.world.get(fact.name).cloned());
                }
                _ => {}
            }
            false
        });
        results.retain(|value| value.kind() == formula.kind());
        results
    }

    /// Each id that a prop's table lists, by its amounts and its own props.
    fn affixes(&self, path: &str, rule: &PropRule) -> Option<Vec<(String, StackFilter)>> {
        let words = &self.study.words;
        let lists = rule.source.table().into_iter();
        let nodes = node::descendants(lists.flat_map(|list| &list.nodes));
        let inner = rule.props_by_id();
        let mut rows = Vec::new();
        for id in IndexSet::from_iter(rule.ids()) {
            let value = words.item(id);
            if matches!(rule.source, PropSource::Table(_)) {
                rows.push((value, self.with(path, id)));
                continue;
            }
            let path = format!("{path}.{id}");
            let drops = nodes
                .iter()
                .filter_map(|node| node.item().filter(|own| own.item == id));
            let bounds: Option<IndexSet<_>> = drops
                .map(|drop| drop.amount.bounds().map(|own| own.min..=own.max))
                .collect();
            let ranged = |own: std::ops::RangeInclusive<u64>| {
                (
                    words.range(&own),
                    self.with(&path, format!("{}..{}", own.start(), own.end())),
                )
            };
            let amounts = match bounds {
                Some(bounds) => bounds.into_iter().map(ranged).collect(),
                None => self.numbers(&path)?,
            };
            for (amount, stacks) in amounts {
                rows.push((
                    say!(words, "prop_amount", value = value, amount = amount),
                    stacks,
                ));
            }
            let mut by_name: IndexMap<Symbol, Vec<&PropRule>> = IndexMap::default();
            for own in inner.get(&id).into_iter().flatten() {
                by_name.entry(own.name).or_default().push(own);
            }
            // A constant of the affix has the figure of the row above.
            by_name.retain(|_, rules| !rules.iter().all(|own| is_constant(own)));
            for (name, rules) in by_name {
                for (inner, stacks) in self.values(&format!("{path}.{name}"), &rules)? {
                    let name = words.id(&name);
                    rows.push((
                        say!(
                            words,
                            "prop_inner",
                            value = value,
                            name = name,
                            inner = inner
                        ),
                        stacks,
                    ));
                }
            }
        }
        Some(rows)
    }

    /// A number, by each of its values if they are few, and otherwise in bands.
    fn numbers(&self, path: &str) -> Option<Vec<(String, StackFilter)>> {
        const MAX_VALUES: i64 = 30;
        const BANDS: i64 = 5;
        let words = &self.study.words;
        if self.share(&self.with(path, "-1e300..1e300"))? == 0.0 {
            return Some(Vec::new());
        }
        let [low, high] = self.ends(path, 1.0)?;
        let single = |value: f64| self.with(path, value);
        let is_whole = [low, high]
            .iter()
            .all(|end| self.share(&single(*end as f64)) > Some(0.0))
            && self.share(&self.with(
                path,
                format!("{}..{}", low as f64 + 1e-9, low as f64 + 1.0 - 1e-9),
            ))? == 0.0;
        let mut rows = Vec::new();
        if is_whole && high - low < MAX_VALUES {
            let shares =
                (low..=high).map(|value| Some((value as f64, self.share(&single(value as f64))?)));
            let shares: Vec<_> = shares.collect::<Option<_>>()?;
            for run in shares.chunk_by(|a, b| is_near(a.1, b.1)) {
                let [first, last] = [run[0].0, run[run.len() - 1].0];
                let range = say!(
                    words,
                    "range",
                    low = words.number(first),
                    high = words.number(last)
                );
                let value = match run.len() {
                    1 => words.number(first),
                    _ => say!(words, "prop_each", range = range),
                };
                rows.push((value, single(first)));
            }
            return Some(rows);
        }
        let scale = if is_whole { 1.0 } else { 1000.0 };
        let [low, high] = if is_whole {
            [low - 1, high]
        } else {
            self.ends(path, scale)?
        };
        let edge = |band: i64| {
            (low as f64 + ((high - low) as f64 * band as f64 / BANDS as f64).round()) / scale
        };
        for band in 0..BANDS {
            let (from, to) = (edge(band), edge(band + 1));
            let [first, last] =
                [if is_whole { from + 1.0 } else { from }, to].map(|own| words.number(own));
            let (key, from) = match band {
                _ if is_whole => ("range", from + 1.0),
                0 => ("range", from),
                _ => ("prop_between", from.next_up()),
            };
            let value = if first == last {
                first
            } else {
                say!(words, key, low = first, high = last)
            };
            rows.push((value, self.with(path, format!("{from}..{to}"))));
        }
        Some(rows)
    }

    /// The nearest multiples of `1 / scale` that all values lie between, as whole numbers.
    fn ends(&self, path: &str, scale: f64) -> Option<[i64; 2]> {
        let is_beyond = |sign: &str, end: i64| {
            let outside = self.with(path, format!("{sign}{}", end as f64 / scale));
            self.share(&outside) == Some(0.0)
        };
        let mut reach = (0..16).map(|power| 10_i64.pow(power));
        let reach = reach.find(|own| is_beyond("<", -own) && is_beyond(">", *own))?;
        let low = last_passing(-reach, reach + 1, |end| is_beyond("<", end));
        Some([low, last_passing(reach, low - 1, |end| is_beyond(">", end))])
    }
}

fn is_constant(rule: &PropRule) -> bool {
    rule.chance.is_none() && matches!(rule.source, PropSource::Formula(Formula::Constant(_)))
}
