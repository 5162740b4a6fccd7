//! The sentences and tables of pity counters.

mod shares;
mod target;

use self::target::Target;
use super::{
    dial::{Change, Counts, Dial, DialKind, OPEN_COUNT, changed},
    reach::Input,
    result::{DisclosedCase, DisclosedChance, DisclosedCounter, DisclosedSection, PityStep},
    roll_odds::{Outcome, RollOdds, is_near},
    search::Turned,
    sections::{self, Case},
    study::{Study, Worded},
    words::say,
};
use crate::{
    ItemId, Symbol,
    chance::{Curve, Draw, FeaturedSplit, Tier},
    odds::{answers::one_state::Situation, asking::keys::Key},
    support::{collections::IndexSet, text::capitalized},
    table::{Unit, node::Node},
};

/// A counter's draw for its featured rewards, which may be on offer only in some situations.
struct Featured {
    chance: f64,
    situation: Situation,
    setting: Vec<String>,
    /// When there is such a draw, in words.
    conditions: Vec<String>,
}

impl Featured {
    fn find(study: &Study<'_>, name: Symbol, dials: &[Dial<'_>]) -> Worded<Option<Self>> {
        let chance_in = |odds: &RollOdds| {
            let mut tiers = odds.draws.get(&name)?[0].tiers.iter();
            match tiers.find(|tier| tier.counter.name == name)?.featured {
                FeaturedSplit::Chance(chance) => Some(chance),
                _ => None,
            }
        };
        let items = study.table.featured_items(name);
        if items.is_empty() {
            return Ok(None);
        }
        let inputs = study.reach.of_items(items);
        let passes = |situation: &Situation| Ok(chance_in(&*study.odds(situation)?).is_some());
        let Some(turned) = Turned::find(study, dials, &inputs, passes)? else {
            return Ok(None);
        };
        let situation = turned.situation(study, dials);
        let holds =
            |situation: &Situation, dial: &Dial<'_>| Ok(!dial.is_setting() || passes(situation)?);
        Ok(chance_in(&*study.odds(&situation)?).map(|chance| Self {
            chance,
            situation,
            setting: turned.setting(study, dials, &inputs, passes),
            conditions: turned.conditions(study, dials, &inputs, holds),
        }))
    }
}

/// A counter, in a situation in which it is drawn.
pub(super) struct Counter<'a, 't> {
    study: &'a Study<'t>,
    name: Symbol,
    target: Target,
    turned: Turned,
    situation: Situation,
    /// The settings that it needs, in words.
    setting: Vec<String>,
    featured: Option<Featured>,
    draw: Draw,
    /// Its place among the tiers of `draw`.
    tier: usize,
    /// Whether its rules differ in their chances.
    has_several_curves: bool,
    /// The draws of each roll, if that is always the same number.
    draws: Option<u64>,
    /// Their mean, unless earlier rolls change it.
    mean_draws: Option<f64>,
    /// Whether each roll makes one draw, in every position of the dials.
    draws_once: bool,
}

impl<'a, 't> Counter<'a, 't> {
    /// Every counter that some position of the dials draws.
    pub(super) fn all(study: &'a Study<'t>, dials: &[Dial<'_>]) -> Worded<Vec<Self>> {
        let mut counters = Vec::new();
        for name in study.table.counters() {
            counters.extend(Self::find(study, name, dials)?);
        }
        Ok(counters)
    }

    fn find(study: &'a Study<'t>, name: Symbol, dials: &[Dial<'_>]) -> Worded<Option<Self>> {
        let Some(inputs) = study.reach.draws.get(&name) else {
            return Ok(None);
        };
        let all = study.reach.closure(inputs);
        let is_drawn = |situation: &Situation| Ok(study.odds(situation)?.draws.contains_key(&name));
        let Some(turned) = Turned::find(study, dials, &all, is_drawn)? else {
            return Ok(None);
        };
        let situation = turned.situation(study, dials);
        let setting = turned.setting(study, dials, &all, is_drawn);
        let featured = Featured::find(study, name, dials)?;
        let odds = study.odds(&situation)?;
        let draws = &odds.draws[&name];
        let tier = draws[0]
            .tiers
            .iter()
            .position(|tier| tier.counter.name == name);
        let count = odds.total(Key::Draw(name));
        let mean_draws = count.map_or(0.0, |own| own.mean * own.chance);
        let is_steady = !inputs.iter().any(|own| own.follows_rolls());
        let is_fixed = count.is_some_and(|own| own.chance == 1.0)
            && is_near(mean_draws, mean_draws.round())
            && is_steady;
        let is_one = |changes: &Vec<Change>| {
            let odds = study.odds(&changed(&situation, changes));
            let is_once = |own: &Outcome| own.chance == 1.0 && is_near(own.mean, 1.0);
            odds.is_ok_and(|odds| odds.total(Key::Draw(name)).is_some_and(is_once))
        };
        let deciding = dials
            .iter()
            .filter(|dial| dial.is_among(&all) && !dial.is_setting());
        let draws_once = !is_steady
            && is_one(&Vec::new())
            && deciding.flat_map(|dial| &dial.positions).all(is_one);
        Ok(Some(Self {
            study,
            draws_once,
            name,
            target: Target::of(study, name),
            turned,
            situation,
            setting,
            featured,
            draw: draws[0].clone(),
            tier: tier.unwrap_or_default(),
            has_several_curves: draws.len() > 1,
            draws: is_fixed.then_some(mean_draws.round() as u64),
            mean_draws: is_steady.then_some(mean_draws),
        }))
    }

    fn curve(&self) -> Curve {
        self.draw.tiers[self.tier].curve
    }

    fn sure_at(&self) -> Option<u64> {
        if self.has_several_curves {
            return self.curve().ramp.hard;
        }
        self.curve().sure_at()
    }

    /// What its count is in: the table's unit if each roll is one draw.
    fn noun(&self) -> Unit {
        match self.draws {
            Some(1) => self.study.words.unit.clone(),
            _ => Unit::new("draw"),
        }
    }

    fn after(&self, misses: u64) -> Situation {
        changed(&self.situation, &self.study.misses(self.name, misses))
    }

    /// The counters whose hits come before its own, or restart it.
    fn rivals(&self) -> IndexSet<Symbol> {
        let own = &self.draw.tiers[self.tier].counter;
        let higher = self.draw.tiers[..self.tier]
            .iter()
            .map(|tier| tier.counter.name);
        higher
            .chain(self.restarters())
            .filter(|name| *name != own.name)
            .collect()
    }

    fn restarters(&self) -> impl Iterator<Item = Symbol> {
        let own = &self.draw.tiers[self.tier].counter;
        own.reset_by.as_deref().unwrap_or_default().iter().copied()
    }

    /// Whether a later rule can draw it in the roll in which `other` hits.
    fn is_drawn_after(&self, other: Symbol) -> bool {
        let draws = |node: &Node, name| {
            node.tiers()
                .iter()
                .any(|tier| tier.counter.rules.name == name)
        };
        let mut later = self
            .study
            .nodes
            .iter()
            .skip_while(|node| !draws(node, other))
            .skip(1);
        let due = changed(&self.situation, &self.study.misses(other, OPEN_COUNT));
        let overlap = |odds: &RollOdds| {
            odds.chance_of(Key::Hit(other)) + odds.chance_of(Key::Draw(self.name))
        };
        later.any(|node| draws(node, self.name))
            && self
                .study
                .odds(&due)
                .is_ok_and(|odds| overlap(&odds) > 1.0 + 1e-9)
    }

    /// `an epic or a legendary`.
    fn with_others(&self, others: impl IntoIterator<Item = Symbol>) -> String {
        let others = others
            .into_iter()
            .map(|name| Target::of(self.study, name).one);
        let all = [self.target.one.clone()].into_iter().chain(others);
        self.study
            .words
            .list("list_or", all.filter(|own| !own.is_empty()))
    }

    fn featured(&self) -> Option<(Vec<ItemId>, &Featured)> {
        let featured = self.featured.as_ref()?;
        let items = self.study.table.featured_items(self.name);
        let own = items
            .into_iter()
            .filter(|item| self.target.items.contains(item));
        Some((own.collect(), featured))
    }

    /// If a lost draw can give a featured reward too, the reward does not tell how the draw went.
    fn is_draw_hidden(&self, featured: &[ItemId]) -> bool {
        (featured.iter()).any(|item| self.target.unfeatured.contains(item))
    }

    /// Whether the next hit is sure to be featured.
    pub(super) fn featured_dial(&self) -> Option<Dial<'a>> {
        let words = &self.study.words;
        let (items, _) = self.featured()?;
        let [plain, owed] = match self.is_draw_hidden(&items) {
            true => ["featured_not_lost", "featured_lost"],
            false if self.study.shared_with(Input::Counter(self.name)).is_some() => {
                ["featured_not_owed_shared", "featured_owed_shared"]
            }
            false => ["featured_not_owed", "featured_owed"],
        };
        let featured = words.any_of(items);
        let when = |key| say!(words, key, target = self.target.bare, featured = featured);
        let positions = vec![
            (when(plain), Vec::new()),
            (when(owed), vec![Change::OwesFeatured(self.name)]),
        ];
        Some(Dial::worded(
            [Input::Counter(self.name)],
            DialKind::Choice,
            positions,
        ))
    }

    /// The share of the hits that give nothing, on the draw that is due. It is NaN without a hit.
    fn empty_share(&self, situation: &Situation) -> Worded<f64> {
        let misses = self
            .study
            .misses(self.name, self.sure_at().unwrap_or(1) - 1);
        let due = self.study.odds(&changed(situation, &misses))?;
        let mean = |key| due.total(key).map_or(0.0, |own| own.chance * own.mean);
        Ok(mean(Key::EmptyHit(self.name)) / mean(Key::Hit(self.name)))
    }

    /// When the counter is drawn, is sure in time, and gives a reward for each hit, in words.
    fn conditions(&self, dials: &[Dial<'_>]) -> Vec<String> {
        let study = self.study;
        let mut inputs = study.reach.of_items(self.target.items.iter().copied());
        inputs.extend(study.reach.closure(&study.reach.draws[&self.name]));
        self.turned
            .conditions(study, dials, &inputs, |situation, dial| {
                let odds = study.odds(situation)?;
                let Some(draws) = odds.draws.get(&self.name) else {
                    // If a player's own results stop the draws, the count only waits.
                    return Ok(!dial.is_setting());
                };
                // A rise from a lower chance is sure later.
                let mut tiers = draws.iter().flat_map(|draw| &draw.tiers);
                let is_later = |own: &Tier| {
                    own.counter.name == self.name
                        && own
                            .curve
                            .sure_at()
                            .is_none_or(|at| Some(at) > self.sure_at())
                };
                let empty_share = self.empty_share(situation)?;
                Ok(!tiers.any(is_later) && (empty_share.is_nan() || empty_share < 1e-12))
            })
    }

    /// The sentence for draws that end for good after some roll.
    fn last_draws(&self, dials: &[Dial<'_>]) -> Worded<Option<String>> {
        let counts_rolls = |dial: &&Dial<'_>| dial.inputs == [Input::Kills] && dial.is_scale();
        let Some(dial) = dials.iter().find(counts_rolls) else {
            return Ok(None);
        };
        let mut drawn = Vec::new();
        for (position, changes) in dial.positions.iter().enumerate() {
            let odds = self.study.odds(&changed(&self.situation, changes))?;
            drawn.extend(odds.draws.contains_key(&self.name).then_some(position));
        }
        let last = drawn.last().filter(|last| *last + 1 < dial.positions.len());
        let situation = last.map(|last| (dial.describe)(drawn[0], *last));
        Ok(situation.map(|own| say!(self.study.words, "pity_ends", situation = own)))
    }

    fn guarantees(&self, dials: &[Dial<'_>]) -> Worded<Vec<String>> {
        let words = &self.study.words;
        let Target { bare, one, .. } = &self.target;
        let empty_share = self.empty_share(&self.situation)?;
        let conditions = self.conditions(dials);
        let sure_at = self
            .sure_at()
            .filter(|_| empty_share.is_nan() || empty_share < 1e-12);
        let mut terms = Vec::new();
        if let Some(draws) = sure_at {
            let (any, count) = (
                self.with_others(self.rivals()),
                words.counted(draws, &self.noun()),
            );
            let sentence = capitalized(&say!(words, "pity_within", a_target = any, count = count));
            let sentence = words.only_when(sentence, conditions.clone());
            terms.push(
                [sentence]
                    .into_iter()
                    .chain(self.draws_term())
                    .chain(self.last_draws(dials)?)
                    .chain(self.study.while_available(&self.target.items, one))
                    .collect::<Vec<_>>()
                    .join(" "),
            );
        } else if empty_share > 0.0 {
            terms.push(say!(
                words,
                "pity_empty",
                a_target = one,
                chance = words.percent(empty_share.min(1.0))
            ));
        }
        if let Some((items, draw)) = self.featured() {
            let (featured, chance) = (
                words.any_of(items.iter().copied()),
                words.percent(draw.chance),
            );
            let key = match self.is_draw_hidden(&items) {
                true => "featured_by_draw",
                false => "featured",
            };
            let mut term = say!(
                words,
                key,
                a_target = one,
                target = bare,
                featured = featured,
                chance = chance
            );
            let mut needed = IndexSet::from_iter(draw.conditions.clone());
            if let Some(draws) = sure_at.filter(|_| self.rivals().is_empty()) {
                needed.extend(conditions);
                let count = words.counted(draws.saturating_mul(2), &self.noun());
                term = format!(
                    "{term} {}",
                    say!(words, "featured_within", featured = featured, count = count)
                );
            }
            let mut term = words.only_when(term, Vec::from_iter(needed));
            if self.target.drops_elsewhere {
                term = format!("{term} {}", say!(words, "count_elsewhere", rewards = one));
            }
            let end = self.study.while_available(&items, &featured);
            terms.push(Vec::from_iter([term].into_iter().chain(end)).join(" "));
        }
        if let Some(tables) = self.study.shared_with(Input::Counter(self.name)) {
            terms.push(say!(words, "pity_shared", a_target = one, tables = tables));
        }
        Ok(terms)
    }

    fn draws_term(&self) -> Option<String> {
        let words = &self.study.words;
        Some(match (self.draws, self.mean_draws) {
            (Some(1), _) => return None,
            (Some(count), _) => say!(words, "pity_draws", count = words.whole(count)),
            (_, Some(mean)) => say!(words, "pity_mean_draws", count = words.number(mean)),
            _ if self.draws_once => say!(words, "pity_one_draw"),
            _ => say!(words, "pity_some_draws", a_target = self.target.one),
        })
    }

    fn explanation(&self) -> Worded<Vec<String>> {
        let (study, words) = (self.study, &self.study.words);
        let one = &self.target.one;
        let noun = words.noun(&self.noun(), Some(1));
        let ramp = self.curve().ramp;
        let mut terms = Vec::from_iter(self.draws_term());
        if ramp.step > 0.0 {
            let (count, step) = (
                words.whole(ramp.soft_start),
                words.number(ramp.step * 100.0),
            );
            terms.push(say!(
                words,
                "pity_rises",
                noun = noun,
                count = count,
                a_target = one,
                step = step
            ));
        }
        terms.push(say!(
            words,
            "pity_restart",
            a_target = self.with_others(self.restarters())
        ));
        let earlier = self.restarters().filter(|own| self.is_drawn_after(*own));
        let earlier = words.list("list_or", earlier.map(|own| Target::of(study, own).one));
        if !earlier.is_empty() {
            terms.push(say!(words, "pity_carried", restart = earlier));
        }
        if self.sure_at().is_none() {
            terms.push(say!(words, "pity_none", a_target = one));
        }
        let above = || {
            self.draw.tiers[..self.tier]
                .iter()
                .map(|own| own.counter.name)
        };
        let in_words = |name| Target::of(study, name).one;
        let higher = words.list("list_or", above().map(in_words));
        if !higher.is_empty() {
            terms.push(say!(words, "pity_higher", higher = higher, a_target = one));
        }
        let passing = above().filter(|name| self.restarters().all(|own| own != *name));
        let passing = words.list("list_or", passing.map(in_words));
        if !passing.is_empty() {
            terms.push(say!(words, "pity_no_restart", higher = passing));
        }
        if self.target.items.len() > 1 && self.target.rules == 1 {
            terms.push(say!(words, "pity_shares", target = self.target.bare));
        }
        let last = self.sure_at().unwrap_or(OPEN_COUNT) - 1;
        let (first, due) = (study.odds(&self.situation)?, study.odds(&self.after(last))?);
        let mut readers = study
            .items_reading(&[Input::Counter(self.name)])
            .into_iter();
        if readers.any(|item| due.chance(item) < first.chance(item) * (1.0 - 1e-9)) {
            terms.push(say!(words, "pity_others"));
        }
        let mut inputs = study.reach.writers(Input::Counter(self.name));
        if inputs.any(|own| matches!(own, Input::Owned(_) | Input::Pool(_))) {
            terms.push(say!(words, "pity_waits"));
        }
        if self.target.drops_elsewhere {
            terms.push(say!(words, "pity_elsewhere", rewards = one));
        }
        Ok(terms.iter().map(|term| capitalized(term)).collect())
    }

    /// The chance of a hit on the next roll, after each number of misses.
    fn cases(&self) -> Worded<(Vec<DisclosedCase>, bool)> {
        let (study, words) = (self.study, &self.study.words);
        let curve = self.curve();
        let top = self.sure_at().map_or(OPEN_COUNT, |draws| draws - 1);
        let ahead = self.draws.unwrap_or(1000);
        let is_steady = |low: u64, high: u64| {
            low == high || curve.chance(low + 1) == curve.chance(high + ahead)
        };
        let counts = Counts::new(top.min(OPEN_COUNT), is_steady);
        let mut runs: Vec<(u64, Option<u64>, DisclosedChance)> = Vec::new();
        for &(low, high) in &counts.runs {
            let figure = self.target.figure(study, self.name, &self.after(low))?;
            match runs.last_mut() {
                Some(run)
                    if run.1.map(|last| last + 1) == Some(low)
                        && is_near(run.2.chance, figure.chance)
                        && figure.chance < 1.0 =>
                {
                    run.1 = high
                }
                Some(run) if run.2.chance == 1.0 && figure.chance == 1.0 => run.1 = high,
                _ => runs.push((low, high, figure)),
            }
        }
        let restart = self.with_others(self.restarters());
        let case = |(low, high, figure): (u64, Option<u64>, DisclosedChance)| {
            // A counter that nothing else can hold back ends at its sure draw.
            let high = high.or((self.sure_at().is_some() && self.tier == 0).then_some(top));
            let when = match self.draws {
                Some(1) => words.rolls(low + 1, high.map(|high| high + 1)),
                _ => say!(
                    words,
                    "after_draws",
                    count = words.span(low, high),
                    a_target = restart
                ),
            };
            DisclosedCase {
                when,
                chances: vec![figure],
                situation: self.after(low),
            }
        };
        Ok((runs.into_iter().map(case).collect(), counts.is_complete))
    }

    fn steps(&self) -> Vec<PityStep> {
        const MAX_STEPS: usize = 1000;
        let (curve, sure_at) = (self.curve(), self.curve().sure_at());
        let mut steps = Vec::new();
        let mut next = Some(1);
        while let Some(first) = next.filter(|_| steps.len() < MAX_STEPS) {
            let rise = (curve.ramp.step > 0.0).then_some(curve.ramp.soft_start.max(first + 1));
            next = rise.into_iter().chain(sure_at).min();
            next = next.filter(|_| sure_at != Some(first));
            steps.push(PityStep {
                first,
                last: next.map(|next| next - 1).or(sure_at),
                chance: curve.chance(first),
            });
        }
        steps
    }

    /// States its guarantees, and returns its steps.
    pub(super) fn disclose(
        &self,
        dials: &[Dial<'_>],
    ) -> Worded<(DisclosedCounter, DisclosedSection)> {
        let words = &self.study.words;
        let guarantees = self.guarantees(dials)?;
        guarantees.iter().for_each(|term| self.study.state(term));
        let (cases, is_complete) = self.cases()?;
        let mut terms = self.explanation()?;
        let counter = DisclosedCounter {
            name: self.name,
            title: capitalized(&self.target.bare),
            steps: self.steps(),
            terms: [guarantees, terms.clone()].concat(),
        };
        let mut last = vec![say!(words, "section_next")];
        let chance = |case: &Case| {
            let figure = self.target.figure(self.study, self.name, &case.situation);
            figure.map_or(f64::NAN, |own| own.chance)
        };
        let moves_it = |found: &[Case]| {
            found
                .iter()
                .any(|own| !is_near(chance(own), chance(&found[0])))
        };
        last.extend(self.assumed(&self.situation, &self.setting, dials.iter(), moves_it)?);
        last.extend((!is_complete).then(|| say!(words, "section_examples")));
        terms.push(last.join(" "));
        let nouns = words.noun(&self.noun(), None);
        let title = say!(
            words,
            "pity_title",
            a_target = self.target.one,
            nouns = nouns
        );
        Ok((
            counter,
            DisclosedSection {
                title,
                terms,
                cases,
            },
        ))
    }

    /// A sentence with the `setting`, and with the start of each other dial whose cases differ.
    fn assumed<'d>(
        &self,
        from: &Situation,
        setting: &[String],
        dials: impl Iterator<Item = &'d Dial<'d>>,
        differ: impl Fn(&[Case]) -> bool,
    ) -> Worded<Option<String>> {
        let (study, items) = (self.study, &self.target.items);
        let inputs = study.reach.of_items(items.iter().copied());
        let mut needed = IndexSet::from_iter(setting.iter().cloned());
        for dial in dials.filter(|own| own.is_among(&inputs)) {
            let mut positions = (0..dial.positions.len()).map(|at| (dial.describe)(at, at));
            if !positions.any(|own| setting.contains(&own))
                && differ(&sections::cases(study, from, &[dial], items)?)
            {
                needed.insert(dial.start_words());
            }
        }
        let situation = study.words.list("list_and", needed);
        Ok((!situation.is_empty())
            .then(|| say!(study.words, "chances_setting", situation = situation)))
    }
}
