//! Where a player stands on a pity counter, cheap enough to read every frame.

use std::{cell::Cell, num::NonZeroU32, sync::Arc};

use serde::{Deserialize, Serialize};

use crate::{
    Encounter, Pity, Symbol, Table,
    chance::Draw,
    formula::FormulaScope,
    model::names::Lookup,
    odds::{
        asking::{options::OddsOptions, random},
        kill::{state::History, supply::HistorySupply},
        math::{budget::Budget, interval::Interval},
    },
    support::{
        collections::{HashSet, IndexMap},
        recursion::ensure_stack,
    },
    table::{
        choice::Weights,
        eval_context::EvalContext,
        fact_scope::{Bindings, FactScope, bind},
        node::{Body, Node, RuleAddress, Rules},
    },
};

/// What a pity bar shows. It can be sent to a client, and reveals no other rule of the table.
///
/// If several rules draw the counter, the chances are those of the first one. Inside a random
/// `with`, the next chance is the mean over its values. If they are too many, it is an estimate, and
/// [`next_chance_figure`](Self::next_chance_figure) marks it as one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(
    feature = "bevy",
    derive(bevy_reflect::Reflect),
    type_path = "bevy_loot::odds::meter"
)]
#[non_exhaustive]
pub struct PityMeter {
    /// The counter.
    pub name: Symbol,
    /// The draws since the last hit.
    pub misses: u64,
    /// The chance that the next draw hits, after higher tiers have taken their share.
    pub next_chance: f64,
    /// The first draw on which the chance rises, if it does.
    pub soft_start: Option<u64>,
    /// The first draw on which the counter's own chance is 100%: the length of the bar.
    pub sure_at: Option<u64>,
    /// Whether the next hit is sure to be featured.
    pub owes_featured: bool,
    /// The chance that a hit is featured when none is owed.
    pub featured_chance: Option<f64>,
    /// The range of the true next chance, if the meter rests on a sample of the values of a random
    /// `with`. A value outside the sample may also need more draws than `sure_at`.
    #[serde(default)]
    pub estimate: Option<Interval>,
}

impl PityMeter {
    /// The draws until the counter's own chance is 100%, counting that draw.
    pub fn draws_left(&self) -> Option<u64> {
        let sure_at = self.sure_at?;
        Some(sure_at.saturating_sub(self.misses).max(1))
    }
}

/// The meters of one table under one set of facts. All players with those facts can share it.
///
/// ```
/// # use bevy_loot_core as bevy_loot;
/// # use bevy_loot::{Encounter, Pity, Table, odds::OddsOptions};
/// let text = r#"(pity: {"pet": (hard: 50)}, drops: [(item: "pet", chance: "1%", pity: "pet")])"#;
/// let table = Table::parse("boss.loot.ron", text)?;
/// let meters = table.pity_meters(&Encounter::solo(), OddsOptions::default());
///
/// let mut pity = Pity::default();
/// pity.set_misses("pet", 42);
/// assert_eq!(meters.meter("pet", &pity).unwrap().draws_left(), Some(8));
/// # Ok::<(), bevy_loot::Diagnostics>(())
/// ```
#[derive(Clone, Debug)]
pub struct PityMeters(Arc<IndexMap<Symbol, FirstDraw>>);

/// The first rule that draws a counter.
#[derive(Debug)]
struct FirstDraw {
    rule: RuleAddress,
    /// One for each value of the random `with`s around the rule.
    ways: Vec<DrawWay>,
    sure_at: Option<u64>,
    featured_chance: Option<f64>,
    /// If `ways` is a sample, the number of independent values in it.
    samples: Option<u64>,
    /// The [`RolledWith::number`] of the last of `ways`.
    last_with: u64,
}

/// The values that the random `with`s around a rule have.
#[derive(Clone, Copy)]
struct RolledWith {
    /// Tells it from all other values. It is 0 outside any random `with`.
    number: u64,
    chance: f64,
    /// The size of the smallest sample that they come from.
    samples: Option<u64>,
}

#[derive(Debug)]
struct DrawWay {
    draw: Draw,
    /// The counter's index in `draw`.
    tier: usize,
    chance: f64,
}

impl PityMeters {
    /// One counter's meter for a player with `pity`. `None` if no rule can draw the counter.
    pub fn meter(&self, counter: impl Lookup<Symbol>, pity: &Pity) -> Option<PityMeter> {
        let name = counter.lookup().ok()?;
        let first = self.0.get(&name)?;
        let total: f64 = first.ways.iter().map(|way| way.chance).sum();
        let mut next_chance = 0.0;
        for DrawWay { draw, tier, chance } in &first.ways {
            let ends = draw.share_ends(|counter| pity.misses(counter));
            let start = tier.checked_sub(1).map_or(0.0, |above| ends[above]);
            next_chance += (ends[*tier] - start) * (chance / total);
        }
        let ramp = first.ways[0].draw.tiers[first.ways[0].tier].curve.ramp;
        Some(PityMeter {
            name,
            misses: pity.misses(name),
            next_chance,
            soft_start: (ramp.step > 0.0).then_some(ramp.soft_start),
            sure_at: first.sure_at,
            owes_featured: pity.owes_featured(name),
            featured_chance: first.featured_chance,
            // No values from 0 to 1 vary more than hits and misses with the same mean.
            estimate: first.samples.map(|samples| {
                let samples = samples.min(first.ways.len() as u64) as f64;
                Interval::of_share(next_chance.min(1.0) * samples, samples)
            }),
        })
    }

    pub(crate) fn draw(&self, counter: Symbol) -> Option<&Draw> {
        self.0.get(&counter).map(|first| &first.ways[0].draw)
    }
}

impl Table {
    /// Prepares the pity meters for the encounter's facts and owned items.
    ///
    /// It only visits the rules that lead to a counter. Nothing is solved or simulated.
    pub fn pity_meters(&self, encounter: &Encounter, options: OddsOptions) -> PityMeters {
        let history = History::default();
        let mistyped = Cell::new(None);
        let eval = EvalContext {
            facts: encounter.facts(0, options.kills, &[], &mistyped),
            unique_items: false,
            skip_owned: None,
            excluded: &encounter.excluded().collect::<Vec<_>>(),
            supply: &HistorySupply::new(&history, encounter, None),
            work: &Cell::new(0),
        };
        let mut search = DrawSearch {
            found: IndexMap::default(),
            tables: HashSet::default(),
            with: RolledWith {
                number: 0,
                chance: 1.0,
                samples: None,
            },
            withs: 0,
            budget: Budget(DrawSearch::MAX_WORK),
        };
        for (rules, _) in options.lists(self, encounter) {
            search.list(&rules.nodes, &eval);
        }
        PityMeters(Arc::new(search.found))
    }
}

struct DrawSearch {
    found: IndexMap<Symbol, FirstDraw>,
    tables: HashSet<(*const Rules, Bindings, Option<NonZeroU32>, u64)>,
    with: RolledWith,
    /// The values of random `with`s that were met so far.
    withs: u64,
    budget: Budget,
}

impl DrawSearch {
    /// Shared tables under different `with` values can be met very many times.
    const MAX_TABLES: usize = 100_000;
    /// For the values of random `with`s.
    const MAX_WORK: u64 = 4_000_000;

    fn list<'n>(&mut self, nodes: impl IntoIterator<Item = &'n Node>, eval: &EvalContext<'_>) {
        for node in nodes.into_iter().filter(|node| node.analysis.uses.pity) {
            let extras = node.extras();
            let ways = node.has_random_with().then(|| self.ways(node, eval));
            let Some((ways, samples)) = ways else {
                let has_run = eval.inside(node, |inside| self.rule(node, inside));
                self.chains(node, has_run, eval);
                continue;
            };
            let outer = self.with;
            for (bound, chance) in &ways {
                self.withs += 1;
                self.with = RolledWith {
                    number: self.withs,
                    chance: outer.chance * chance,
                    samples: outer.samples.into_iter().chain(samples).min(),
                };
                let inside = EvalContext {
                    facts: FactScope {
                        bound,
                        ..eval.facts
                    },
                    skip_owned: extras.skip_owned_inside(eval.skip_owned),
                    ..*eval
                };
                let has_run = self.rule(node, &inside);
                self.chains(node, has_run, eval);
            }
            self.with = outer;
        }
    }

    /// The values of a random `with`. Where they are too many, a sample stands for them, and comes with its size.
    fn ways(&mut self, node: &Node, eval: &EvalContext<'_>) -> (Vec<(Bindings, f64)>, Option<u64>) {
        const SAMPLES: u64 = 256;
        let with = &node.extras().with;
        let work = node.analysis.total_work();
        if let Ok(ways) = random::bindings(with, &eval.facts, &mut Budget(self.budget.0 / 2))
            && ways.len() as u64 * work <= self.budget.0 / 2
        {
            self.budget.0 -= ways.len() as u64 * work;
            return (ways, None);
        }
        let samples = SAMPLES.min(self.budget.0 / 2 / work).max(1);
        self.budget.0 = self.budget.0.saturating_sub(samples * work);
        let sample = |seed| {
            let scope = FormulaScope::new(&eval.facts, &|_| None, seed);
            (bind(eval.facts.bound, with, &scope), 1.0 / samples as f64)
        };
        ((0..samples).map(sample).collect(), Some(samples))
    }

    /// Returns whether the rule can run. `eval` is the context inside it.
    fn rule(&mut self, node: &Node, eval: &EvalContext<'_>) -> bool {
        let can_run = eval.allows(node) && eval.is_available(&node.body);
        if can_run {
            self.body(node, eval);
        }
        can_run
    }

    fn chains(&mut self, node: &Node, has_run: bool, eval: &EvalContext<'_>) {
        let extras = node.extras();
        if has_run {
            self.list(extras.on_success.iter().chain(&extras.on_failed_roll), eval);
        } else {
            self.list(&extras.on_failed_condition, eval);
        }
    }

    fn body(&mut self, node: &Node, eval: &EvalContext<'_>) {
        if let (Some(chance), Some(tier)) = (&node.chance, &node.extras().pity)
            && eval.can_drop_from_inside(node)
        {
            let draw = tier.draw_on_chance(chance.value(&eval.facts).to_f64());
            self.add(node, &draw, |_| None);
        }
        match &node.body {
            Body::Choice(choice) => {
                let mut weighed = Weights::default();
                eval.weigh(choice, &mut weighed);
                if let Some(draw) = weighed.draw(&choice.tiers) {
                    self.add(node, &draw, |rank| choice.tiers[rank].counter.featured);
                }
                let entries = choice.entries.iter().zip(weighed.weights);
                let offered = entries.filter(|(_, weight)| *weight > 0.0);
                self.list(offered.map(|(entry, _)| entry), eval);
            }
            Body::Table(rules) => {
                let bound = eval.facts.bound.into();
                let key = (Arc::as_ptr(rules), bound, eval.skip_owned, self.with.number);
                if self.tables.len() < Self::MAX_TABLES && self.tables.insert(key) {
                    ensure_stack(|| self.list(&rules.nodes, eval));
                }
            }
            body => self.list(body.children(), eval),
        }
    }

    fn add(&mut self, node: &Node, draw: &Draw, featured_chance: impl Fn(usize) -> Option<f64>) {
        for (index, tier) in draw.tiers.iter().enumerate() {
            let first = self.found.entry(tier.counter.name).or_insert(FirstDraw {
                rule: node.address(),
                ways: Vec::new(),
                sure_at: tier.curve.sure_at(),
                featured_chance: featured_chance(tier.rank),
                samples: None,
                last_with: 0,
            });
            let is_other_value = first.last_with > 0 && self.with.number > first.last_with;
            if first.ways.is_empty() || (first.rule == node.address() && is_other_value) {
                first.last_with = self.with.number;
                first.samples = first.samples.into_iter().chain(self.with.samples).min();
                let both = first.sure_at.zip(tier.curve.sure_at());
                first.sure_at = both.map(|(one, other)| one.max(other));
                first.ways.push(DrawWay {
                    draw: draw.clone(),
                    tier: index,
                    chance: self.with.chance,
                });
            }
        }
    }
}
