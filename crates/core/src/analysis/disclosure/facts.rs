//! The dials of the facts that the game sets.

use super::{
    dial::{Change, Dial, DialKind},
    reach::{Input, formula_inputs},
    result::DisclosureError,
    study::{Study, Worded, labelled, needs_label},
    words::say,
};
use crate::{
    FactKind, FactValue, Symbol,
    diagnostic::Problem,
    formula::{BuiltIn, FactOwner, FactRef, Formula, Function},
    support::{
        collections::{IndexMap, IndexSet},
        search::last_passing,
        sort::ColdSort,
    },
    table::node::Node,
};

/// How the rules read one fact.
struct FactUses<'t> {
    fact: &'t FactRef,
    /// The constants that it is compared with.
    compared: IndexSet<FactValue>,
    /// Whether a number is also calculated with.
    is_calculated: bool,
    /// The largest short divisor of a `mod` that reads it.
    round: u64,
    /// The conditions that read only this fact, with their labels.
    labels: Vec<(&'t str, &'t Formula)>,
}

/// Collects the facts that some rules read.
pub(super) struct FactSurvey<'t> {
    /// The facts that can vary.
    free: Vec<Symbol>,
    uses: IndexMap<(Symbol, u8), FactUses<'t>>,
    /// The rules whose `when` compares more than a fact with a constant.
    tangled: Vec<&'t Node>,
}

impl<'t> FactSurvey<'t> {
    pub(super) fn new(free: impl IntoIterator<Item = Symbol>, nodes: &[&'t Node]) -> Self {
        let mut survey = Self {
            free: free.into_iter().collect(),
            uses: IndexMap::default(),
            tangled: Vec::new(),
        };
        for node in nodes {
            survey.add_rule(node);
        }
        // A `with` moves the value at which a comparison inside it changes.
        for (name, _) in nodes.iter().flat_map(|node| &node.extras().with) {
            let uses = survey.uses.values_mut();
            for uses in uses.filter(|uses| uses.fact.name == *name) {
                uses.is_calculated = true;
            }
        }
        survey
    }

    fn add_rule(&mut self, node: &'t Node) {
        let when = node.extras().when.as_ref().map(|when| &when.formula);
        let is_tangled = when.is_some_and(|when| self.is_tangled(when));
        if is_tangled {
            self.tangled.push(node);
        }
        for formula in node.all_formulas() {
            if !(is_tangled && when == Some(formula)) {
                self.add(formula);
            }
        }
        for luck in node.chances().filter_map(|chance| chance.luck.as_ref()) {
            self.add_calculated(&luck.fact);
        }
        if let Some((label, when)) = labelled(node)
            && let [fact] = when.facts()[..]
            && formula_inputs(when).count() == 1
            && !is_tangled
            && let Some(uses) = self.uses_of(fact)
        {
            uses.labels.push((label, when));
        }
    }

    fn is_free(&self, fact: &FactRef) -> bool {
        let counts_kills = matches!(fact.built_in, Some(BuiltIn::Kills | BuiltIn::FirstKill));
        fact.variable.is_none() && !counts_kills && self.free.contains(&fact.name)
    }

    fn is_tangled(&self, condition: &Formula) -> bool {
        condition.any(&mut |part| {
            let Formula::Compare(..) = part else {
                return false;
            };
            let is_plain = compared_fact(part).is_some() && !part.reads_clock();
            !is_plain
                && part.facts().into_iter().any(|fact| self.is_free(fact))
                && !formula_inputs(part).any(Input::is_history)
        })
    }

    fn uses_of(&mut self, fact: &'t FactRef) -> Option<&mut FactUses<'t>> {
        self.is_free(fact).then(|| {
            let key = (fact.name, fact.owner as u8);
            self.uses.entry(key).or_insert_with(|| FactUses {
                fact,
                compared: IndexSet::default(),
                is_calculated: false,
                round: 0,
                labels: Vec::new(),
            })
        })
    }

    fn add_calculated(&mut self, fact: &'t FactRef) {
        if let Some(uses) = self.uses_of(fact) {
            uses.is_calculated = true;
        }
    }

    pub(super) fn add(&mut self, formula: &'t Formula) {
        /// Enough for the days of a month.
        const MAX_ROUND: f64 = 31.0;
        if let Formula::Call(Function::Mod, parts) = formula
            && let Formula::Constant(divisor) = &parts[1]
            && let Some(divisor) = divisor.as_number().filter(|own| *own <= MAX_ROUND)
        {
            for fact in parts[0].facts() {
                if let Some(uses) = self.uses_of(fact) {
                    uses.round = uses.round.max(divisor as u64);
                }
            }
        }
        if let Some((fact, value)) = compared_fact(formula) {
            if let Some(uses) = self.uses_of(fact) {
                uses.compared.insert(value.clone());
            }
        } else if let Formula::Fact(fact) = formula {
            self.add_calculated(fact);
        } else {
            for part in formula.operands() {
                self.add(part);
            }
        }
    }

    /// A dial for each fact, and for each labelled condition that cannot be read off one fact.
    /// Without `has_examples`, a number gets no positions but those that it is compared with.
    pub(super) fn dials<'a>(
        &self,
        study: &'a Study<'t>,
        has_examples: bool,
    ) -> Worded<Vec<Dial<'a>>> {
        let mut dials = Vec::new();
        for uses in self.uses.values() {
            dials.push(uses.dial(study, has_examples));
        }
        let tangled = self.tangled.iter().copied();
        let unlabelled: Vec<_> = tangled.filter(|node| labelled(node).is_none()).collect();
        if !unlabelled.is_empty() {
            return Err(needs_label(unlabelled, "this condition"));
        }
        for group in self.linked_conditions(study) {
            dials.push(self.condition_dial(study, &group)?);
        }
        Ok(dials)
    }

    /// The labelled conditions that a fact can change. Those that share a fact are in one group.
    fn linked_conditions(&self, study: &Study<'_>) -> Vec<Vec<Labelled<'t>>> {
        let mut groups: Vec<Vec<Labelled<'t>>> = Vec::new();
        for &node in &self.tangled {
            let Some((label, when)) = labelled(node) else {
                continue;
            };
            let mut facts = when.facts();
            facts.retain(|fact| self.is_free(fact) && given(study, fact.name).is_none());
            if facts.is_empty() {
                continue;
            }
            let shares = |other: &Labelled<'_>| {
                other
                    .facts
                    .iter()
                    .any(|own| facts.iter().any(|fact| fact.name == own.name))
            };
            let linked = groups.extract_if(.., |group| group.iter().any(shares));
            let mut group = Vec::from_iter(linked.flatten());
            group.push(Labelled {
                node,
                label,
                when,
                facts,
            });
            groups.push(group);
        }
        groups
    }

    /// Searches for facts that turn some conditions around. Each mix of them that it finds is a position.
    fn condition_dial<'a>(&self, study: &'a Study<'t>, group: &[Labelled<'t>]) -> Worded<Dial<'a>> {
        let facts = Vec::from_iter(group.iter().flat_map(|own| own.facts.iter().copied()));
        let mut values: Vec<FactValue> = (0..=400).map(FactValue::from).collect();
        values.extend((3..13).map(|power| FactValue::from(10_f64.powi(power))));
        values.extend([true, false].map(FactValue::from));
        for own in group {
            own.when.any(&mut |part| {
                if let Formula::Constant(value) = part {
                    values.push(value.clone());
                    let near = value.as_number().map(|own| [own - 1.0, own + 1.0, -own]);
                    values.extend(near.into_iter().flatten().map(FactValue::from));
                }
                false
            });
        }
        let set = |facts: &[&FactRef], value: &FactValue| -> Vec<Change> {
            let change = |fact: &&FactRef| match fact.default.kind() {
                kind if kind == value.kind() => Some(value.clone()),
                FactKind::Bool => Some((fact.default != true.into()).into()),
                _ => None,
            };
            let changes = facts.iter().filter_map(|fact| Some((fact, change(fact)?)));
            changes
                .map(|(fact, value)| Change::Fact(fact.name, fact.owner, value))
                .collect()
        };
        let turned = facts
            .chunks(1)
            .chain(group.iter().map(|own| &own.facts[..]));
        let trials = turned.flat_map(|own| values.iter().map(|value| set(own, value)));
        let mut mixes: IndexMap<Vec<bool>, Vec<Change>> = IndexMap::default();
        for changes in [Vec::new()].into_iter().chain(trials) {
            let truths = group.iter().map(|own| study.holds(own.when, &changes));
            mixes.entry(truths.collect()).or_insert(changes);
        }
        for (index, own) in group.iter().enumerate() {
            if [true, false]
                .iter()
                .any(|truth| mixes.keys().all(|mix| mix[index] == *truth))
            {
                let problem =
                    Problem::new("the disclosure found no facts that change this condition");
                let error = problem.help("give its facts their values with --set");
                return Err(DisclosureError::Unworded(own.node.site.error(error).into()));
            }
        }
        // Other rules read some of these facts too, so each case must say their values.
        let values_in = |changes: &[Change]| -> Vec<String> {
            let uses = self.uses.values();
            let shared = uses.filter(|uses| facts.iter().any(|own| own.name == uses.fact.name));
            let describe = |uses: &FactUses<'t>| {
                let set = changes.iter().find_map(|change| match change {
                    Change::Fact(name, _, value) if *name == uses.fact.name => Some(value),
                    _ => None,
                });
                uses.describe(study, set.unwrap_or(&uses.fact.default))
            };
            shared.map(describe).collect()
        };
        let also = Vec::from_iter(mixes.values().map(|changes| values_in(changes)));
        // Another dial would undo the facts that it sets.
        let kind = match also[0].is_empty() {
            true => DialKind::Choice,
            false => DialKind::Alone,
        };
        let words = &study.words;
        let position = |(truths, changes): (Vec<bool>, Vec<Change>)| {
            let each = group.iter().zip(truths);
            let each = each.map(|(own, holds)| words.condition(&words.name(own.label), holds));
            (words.list("list_and", IndexSet::from_iter(each)), changes)
        };
        let inputs = facts.iter().map(|fact| Input::Fact(fact.name));
        let positions = mixes.into_iter().map(position).collect();
        Ok(Dial {
            also,
            ..Dial::worded(inputs, kind, positions)
        })
    }
}

/// A condition that is told by its rule's label.
struct Labelled<'t> {
    node: &'t Node,
    label: &'t str,
    when: &'t Formula,
    /// Its facts that can vary.
    facts: Vec<&'t FactRef>,
}

fn compared_fact(formula: &Formula) -> Option<(&FactRef, &FactValue)> {
    let Formula::Compare(_, sides) = formula else {
        return None;
    };
    match &**sides {
        [Formula::Fact(fact), Formula::Constant(value)]
        | [Formula::Constant(value), Formula::Fact(fact)] => Some((fact, value)),
        _ => None,
    }
}

/// The value that the caller has fixed a fact at.
fn given<'s>(study: &'s Study<'_>, name: Symbol) -> Option<&'s FactValue> {
    let encounter = &study.start.encounter;
    let actors = encounter.players.iter().take(1).chain([&encounter.source]);
    let mut all = actors.map(|actor| &actor.facts).chain([&encounter.world]);
    all.find_map(|facts| facts.get(name))
}

/// One end of a range of numbers, with whether the range includes it.
type End = Option<(f64, bool)>;

impl<'t> FactUses<'t> {
    fn change(&self, value: &FactValue) -> Vec<Change> {
        if *value == self.fact.default {
            return Vec::new();
        }
        vec![Change::Fact(self.fact.name, self.fact.owner, value.clone())]
    }

    fn name(&self, study: &Study<'_>) -> String {
        let words = &study.words;
        if self.fact.built_in == Some(BuiltIn::Players) {
            return say!(words, "fact_players");
        }
        let name = words.id(&self.fact.name);
        match self.fact.owner {
            FactOwner::Nearest => name,
            FactOwner::Recipient => say!(words, "fact_of_player", fact = name),
            FactOwner::Source => say!(words, "fact_of_source", fact = name),
            FactOwner::World => say!(words, "fact_of_world", fact = name),
        }
    }

    fn describe(&self, study: &Study<'_>, value: &FactValue) -> String {
        let words = &study.words;
        let set = [Change::Fact(self.fact.name, self.fact.owner, value.clone())];
        let FactValue::Bool(value) = value else {
            let (name, value) = (self.name(study), words.value(value));
            return say!(words, "when_fact", fact = name, value = value);
        };
        let mut labels = self.labels.iter();
        let holding = labels.find(|(_, when)| study.holds(when, &set));
        match holding.or(self.labels.first()) {
            Some((label, _)) => words.condition(&words.name(label), holding.is_some()),
            None => words.condition(&self.name(study), *value),
        }
    }

    fn dial<'a>(&self, study: &'a Study<'t>, has_examples: bool) -> Dial<'a> {
        let input = [Input::Fact(self.fact.name)];
        let default = &self.fact.default;
        if let Some(value) = given(study, self.fact.name) {
            let only = vec![(self.describe(study, value), Vec::new())];
            return Dial::worded(input, DialKind::Choice, only);
        }
        let mut values = IndexSet::from_iter([default.clone()]);
        let mut kind = DialKind::Choice;
        match default {
            FactValue::Bool(value) => values.extend([FactValue::from(!value)]),
            FactValue::Text(_) => values.extend(self.compared.iter().cloned()),
            FactValue::Number(_) if !self.is_calculated => return self.ranges(study),
            FactValue::Number(default) => {
                kind = DialKind::Examples;
                let mut examples = self.examples(*default, has_examples);
                if has_examples {
                    examples.extend(self.turning_points(study, *default, &examples));
                    examples.cold_sort_by(f64::total_cmp);
                }
                values.extend(examples.into_iter().map(FactValue::from));
            }
        }
        let position = |value| (self.describe(study, value), self.change(value));
        let mut positions: Vec<_> = values.iter().map(position).collect();
        if default.kind() == FactKind::Text && !self.compared.is_empty() {
            let other = say!(study.words, "when_fact_other", fact = self.name(study));
            if self.compared.contains(default) {
                positions.push((other, self.change(&"\u{0}".into())));
            } else {
                let own = positions[0].0.clone();
                positions[0].0 = study.words.list("list_or", [own, other]);
            }
        }
        Dial::worded(input, kind, positions)
    }

    fn cuts(&self) -> Vec<f64> {
        let numbers = self.compared.iter().filter_map(FactValue::as_number);
        let mut cuts: Vec<_> = numbers.collect();
        cuts.cold_sort_by(f64::total_cmp);
        cuts
    }

    fn examples(&self, default: f64, has_examples: bool) -> Vec<f64> {
        let mut examples = match self.fact.built_in {
            _ if !has_examples => Vec::new(),
            Some(BuiltIn::Luck) => vec![0.5, 1.0],
            Some(BuiltIn::Players) => vec![2.0, 3.0, 4.0],
            _ if default >= 30.0 => vec![default * 2.0, default * 10.0],
            _ => vec![1.0, 3.0, 10.0, 30.0, 100.0],
        };
        examples.retain(|value| *value > default);
        examples.extend((1..self.round).map(|step| default + step as f64));
        examples.extend(self.cuts().into_iter().flat_map(|cut| [cut, cut + 1.0]));
        examples.cold_sort_by(f64::total_cmp);
        examples
    }

    /// Between the examples: the first whole number at which other rewards can drop.
    fn turning_points(&self, study: &Study<'_>, default: f64, examples: &[f64]) -> Vec<f64> {
        let dropping = |value: i64| {
            let odds = study.odds_after(&self.change(&value.into())).ok()?;
            let items = study.items().filter(|item| odds.chance(*item) > 0.0);
            Some(Vec::from_iter(items))
        };
        let values = [default].into_iter().chain(examples.iter().copied());
        let mut values: Vec<_> = values.map(|value| value as i64).collect();
        values.cold_sort();
        let turn = |pair: &[i64]| {
            let before = dropping(pair[0]);
            let is_as_before = |value| dropping(value) == before;
            (!is_as_before(pair[1])).then(|| last_passing(pair[0], pair[1], is_as_before) + 1)
        };
        let turns = values.windows(2).filter_map(turn);
        turns.map(|value| value as f64).collect()
    }

    /// Each constant that the number is compared with, and each range between them.
    fn ranges<'a>(&self, study: &'a Study<'t>) -> Dial<'a> {
        let default = self.fact.default.as_number().unwrap_or_default();
        let mut ranges: Vec<(End, End, f64)> = Vec::new();
        let mut below: Option<f64> = None;
        for cut in self.cuts() {
            let inside = below.map_or(cut - 1.0, |below| f64::midpoint(below, cut));
            let is_whole = [default, cut].iter().all(|own| own.fract() == 0.0);
            if !(is_whole && below == Some(cut - 1.0)) {
                ranges.push((below.map(|own| (own, false)), Some((cut, false)), inside));
            }
            ranges.push((Some((cut, true)), Some((cut, true)), cut));
            below = Some(cut);
        }
        let above = below.map_or(default, |below| below + 1.0);
        ranges.push((below.map(|own| (own, false)), None, above));
        if self.fact.built_in == Some(BuiltIn::Players) {
            ranges.retain(|(_, _, value)| *value >= 1.0);
        }
        let reaches =
            |end: End| end.is_none_or(|(at, is_in)| default < at || (is_in && default == at));
        let start = ranges.iter().position(|(_, high, _)| reaches(*high));
        let start = start.unwrap_or_default();
        ranges[start].2 = default;

        let positions: Vec<_> = ranges
            .iter()
            .map(|own| self.change(&own.2.into()))
            .collect();
        let (words, name) = (&study.words, self.name(study));
        let describe = move |first: usize, last: usize| {
            let (low, high) = (ranges[first].0, ranges[last].1);
            let bound = |end: End, keys: [&str; 2]| {
                end.map(|(at, is_in)| {
                    say!(words, keys[usize::from(is_in)], value = words.number(at))
                })
            };
            let value = match low {
                Some((at, true)) if high == low => words.number(at),
                _ => {
                    let ends = [
                        bound(low, ["above", "at_least"]),
                        bound(high, ["below", "at_most"]),
                    ];
                    words.list("list_and", ends.into_iter().flatten())
                }
            };
            say!(words, "when_fact", fact = name, value = value)
        };
        let input = [Input::Fact(self.fact.name)];
        Dial {
            start,
            ..Dial::new(input, DialKind::Scale, positions, describe)
        }
    }
}
