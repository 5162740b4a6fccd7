//! Puts counters on rules: finds a `pick`'s targets, and solves `keep_rate`.

use std::sync::Arc;

use super::{Compiler, body::entry_name};
use crate::{
    Rarity,
    chance::{Curve, ROUNDING},
    collections::{HashMap, HashSet},
    compile::link::draft::{Draft, Field, field, switch},
    diagnostic::{Problem, Severity, Site, did_you_mean},
    format::{CounterNames, percent},
    recursion::ensure_stack,
    table::{
        choice::{Choice, Group, TierRule},
        definitions::{Counter, Meaning, Namespace, Targets},
        node::{Body, Node, Rules},
        rule_analysis::{Certainty, RuleAnalysis},
    },
};

/// Below this, solving for the constant and working out the odds take too long.
const LEAST_KEPT_RATE: f64 = 0.0001;
const MAX_TIERS: usize = 32;

/// A counter, and where it is defined.
struct Named {
    counter: Arc<Counter>,
    definition: Site,
}

impl Compiler<'_, '_> {
    fn counter(&mut self, name: &str, site: &Site) -> Option<Named> {
        let declared = self.declared(Namespace::Counter, name, site)?;
        let Meaning::Counter(counter) = &declared.meaning else {
            return None;
        };
        Some(Named {
            counter: counter.clone(),
            definition: declared.site.clone(),
        })
    }

    /// The counter of a rule that is not a `pick`.
    pub(super) fn pity_on_chance(
        &mut self,
        draft: &Draft<'_>,
        node: &Node,
        chance_is_share: bool,
    ) -> Option<TierRule> {
        let pity = field!(draft, pity)?;
        let site = pity.site();
        let usable = match (pity.value.as_slice(), &node.chance) {
            _ if chance_is_share => Err(Problem::new(
                "`pity` cannot stand on an entry whose `chance` is a share of one roll",
            )),
            (_, None) => Err(Problem::new(
                "`pity` stands on a `pick`, or on a rule with a `chance`",
            )),
            ([name], Some(chance)) => Ok((name, chance)),
            _ => Err(Problem::new(
                "a `chance` takes one counter; tiers are for a `pick`",
            )),
        };
        let (name, chance) = self.accept(usable, || site.clone())?;
        let named = self.counter(name, &site)?;
        if named.counter.featured.is_some() {
            self.refuse(site.error(Problem::new(format!(
                "`{name}` has `featured`, which needs a `pick`"
            ))));
        }
        if chance.luck.is_some() && (named.counter.base.is_some() || named.counter.keep_rate) {
            let message = format!(
                "luck would change nothing, since `{name}` has its own `base` or `keep_rate`"
            );
            self.refuse_key(field!(draft, luck), Problem::new(message));
        }
        if RuleAnalysis::of_body(&node.body).certainty == Certainty::Chancy
            && !matches!(node.body, Body::Custom(_) | Body::Nothing)
        {
            let problem = Problem::new(format!(
                "a hit of `{name}` may drop nothing, and still restarts the counter"
            ));
            self.warn(site.warning(
                problem.help("make the body sure to drop, or move `pity` to the rule that decides"),
            ));
        }
        Some(self.tier(
            named,
            chance.constant().map(|chance| chance.to_f64()),
            &site,
        ))
    }

    pub(super) fn tiers(
        &mut self,
        pity: Field<'_, CounterNames>,
        drafts: &[&Draft<'_>],
        choice: &mut Choice,
        rarity: Option<Rarity>,
    ) {
        let (names, site) = (pity.value.as_slice(), pity.site());
        if !(1..=MAX_TIERS).contains(&names.len())
            || names.iter().collect::<HashSet<_>>().len() < names.len()
        {
            return self.refuse(site.error(Problem::new(format!(
                "name from 1 to {MAX_TIERS} different counters, highest tier first"
            ))));
        }
        let faults_before = self.faults;
        choice.groups = vec![Group::MISS; choice.entries.len()];
        for (rank, name) in names.iter().enumerate() {
            let Some(named) = self.counter(name, &site) else {
                continue;
            };
            self.mark_targets(&named.counter, rank, drafts, choice, rarity, &site);
            let plain = constant_share(choice, rank);
            choice.tiers.push(self.tier(named, plain, &site));
        }
        if self.faults == faults_before {
            for (draft, _) in drafts
                .iter()
                .zip(&choice.groups)
                .filter(|(_, group)| **group == Group::MISS)
            {
                self.refuse_key(
                    switch!(draft, featured),
                    Problem::new("this entry is no counter's target, so it cannot be featured"),
                );
            }
        }
    }

    fn mark_targets(
        &mut self,
        counter: &Counter,
        rank: usize,
        drafts: &[&Draft<'_>],
        choice: &mut Choice,
        rarity: Option<Rarity>,
        site: &Site,
    ) {
        let name = counter.rules.name;
        let Some(targets) = &counter.targets else {
            return self.refuse(site.error(Problem::new(format!(
                "on a `pick`, `{name}` needs `rarity` or `items` to say what a hit is"
            ))));
        };
        let mut matcher = Matcher {
            targets,
            tables: HashMap::default(),
        };
        let (faults_before, mut found, mut found_featured) = (self.faults, false, false);
        for ((draft, entry), group) in drafts.iter().zip(&choice.entries).zip(&mut choice.groups) {
            let is_marked = entry
                .rarity
                .is_some_and(|own| *targets == Targets::Rarity(own));
            let drops = matcher.body(entry, rarity);
            let featured = switch!(draft, featured);
            let fault = match () {
                () if !drops.hits && !is_marked => continue,
                () if drops.others && !is_marked => Problem::new(format!(
                    "{} drops both hits of `{name}` and other items",
                    entry_name(entry)
                ))
                .help("give the hits an entry of their own"),
                () if entry.certainty_once_chosen() == Certainty::Chancy => Problem::new(format!(
                    "{} is a hit of `{name}`, but may drop nothing",
                    entry_name(entry)
                ))
                .help("a hit can have no `chance`, `nothing` or amount of 0; use its `weight`"),
                () if *group != Group::MISS => {
                    Problem::new(format!("{} is a hit of two tiers", entry_name(entry)))
                }
                () if featured.is_some() && counter.featured.is_none() => Problem::new(format!(
                    "{} is featured, but `{name}` has no `featured` chance",
                    entry_name(entry)
                )),
                () => {
                    *group = Group::target(rank, featured.is_some());
                    (found, found_featured) = (true, found_featured || featured.is_some());
                    continue;
                }
            };
            self.refuse(entry.site.error(fault));
        }
        let missing = match () {
            () if self.faults > faults_before => return,
            () if !found => Problem::new(format!("no entry of this `pick` is a hit of `{name}`"))
                .help(match targets {
                    Targets::Rarity(rarity) => {
                        match did_you_mean(
                            rarity,
                            choice.entries.iter().filter_map(|entry| entry.rarity),
                        ) {
                            Some(near) => format!("the counter's rarity is `{rarity}`; {near}"),
                            None => format!("give one the rarity `{rarity}`"),
                        }
                    }
                    Targets::Items(_) => {
                        "give it an entry for one of the counter's `items`".to_owned()
                    }
                }),
            () if counter.featured.is_some() && !found_featured => Problem::new(format!(
                "`{name}` has a `featured` chance, but no entry has `featured: true`"
            )),
            () => return,
        };
        if self.patched_by.is_some() {
            self.warn(site.warning(missing))
        } else {
            self.refuse(site.error(missing))
        }
    }

    /// `plain` is the chance without pity, if that is constant.
    fn tier(
        &mut self,
        Named {
            counter,
            definition,
        }: Named,
        plain: Option<f64>,
        site: &Site,
    ) -> TierRule {
        let (name, base) = (counter.rules.name, counter.base.or(plain));
        if let Some((base, plain)) = counter
            .base
            .zip(plain)
            .filter(|(base, plain)| (base - plain).abs() > ROUNDING)
        {
            let message = format!(
                "with pity, `{name}` starts at {}; without it, the chance is {}",
                percent(base),
                percent(plain)
            );
            self.warn(
                definition
                    .key("base")
                    .diagnostic(Severity::Note, Problem::new(message)),
            );
        }
        let solved = counter
            .keep_rate
            .then(|| self.accept(keep_rate(&counter, base), || site.clone()))
            .flatten();
        let sure_at = Curve {
            base: base.unwrap_or(0.0),
            ramp: counter.ramp,
        }
        .sure_at();
        if let Some((hard, sure_at)) = counter
            .ramp
            .hard
            .zip(solved.map_or(sure_at, |curve| curve.sure_at()))
            && sure_at < hard
        {
            let message =
                format!("draw {hard} is never reached: `{name}` is sure to hit by draw {sure_at}");
            self.warn(
                definition
                    .key("hard")
                    .warning(Problem::new(message).help("lower it, or make the ramp gentler")),
            );
        }
        TierRule { counter, solved }
    }
}

fn keep_rate(counter: &Counter, base: Option<f64>) -> Result<Curve, Problem> {
    let name = counter.rules.name;
    let base = base.ok_or_else(|| {
        Problem::new(format!(
            "`{name}` has `keep_rate`, and this rule's chance is not constant"
        ))
        .help("give the counter a `base`")
    })?;
    if base < LEAST_KEPT_RATE - ROUNDING {
        return Err(Problem::new(format!(
            "this passes the limit on a `keep_rate` base (at least {})",
            percent(LEAST_KEPT_RATE)
        )));
    }
    Curve::keeping_rate(base, counter.ramp.hard).ok_or_else(|| {
        Problem::new(format!(
            "the `hard` of `{name}` alone gives more than its rate of {}",
            percent(base)
        ))
        .help(format!("raise `hard` to at least {}", (1.0 / base).ceil()))
    })
}

/// A tier's share of the weight, if no fact can move it.
fn constant_share(choice: &Choice, rank: usize) -> Option<f64> {
    let (mut targets, mut total) = (0.0, 0.0);
    for ((entry, share), group) in choice
        .entries
        .iter()
        .zip(&choice.shares)
        .zip(&choice.groups)
    {
        let weight = share
            .constant()
            .filter(|_| entry.extras().when.is_none())?
            .to_f64();
        total += weight;
        if [false, true]
            .map(|featured| Group::target(rank, featured))
            .contains(group)
        {
            targets += weight;
        }
    }
    (total > 0.0).then(|| targets / total)
}

#[derive(Clone, Copy, Default)]
struct Drops {
    hits: bool,
    others: bool,
}

impl Drops {
    fn or(self, other: Self) -> Self {
        Self {
            hits: self.hits | other.hits,
            others: self.others | other.others,
        }
    }
}

/// Finds what an entry drops. What an `on_success` adds comes with a hit, and does not count.
struct Matcher<'a> {
    targets: &'a Targets,
    tables: HashMap<(*const Rules, Option<Rarity>), Drops>,
}

impl Matcher<'_> {
    fn body(&mut self, node: &Node, outer: Option<Rarity>) -> Drops {
        let rarity = node.rarity.or(outer);
        match &node.body {
            Body::Item(drop) => {
                let hits = match self.targets {
                    Targets::Rarity(wanted) => rarity.or(drop.listed_rarity()) == Some(*wanted),
                    Targets::Items(items) => items.binary_search(&drop.item).is_ok(),
                };
                Drops {
                    hits,
                    others: !hits,
                }
            }
            Body::Table(rules) => {
                let key = (Arc::as_ptr(rules), rarity);
                let drops = self
                    .tables
                    .get(&key)
                    .copied()
                    .unwrap_or_else(|| ensure_stack(|| self.list(&rules.nodes, rarity)));
                self.tables.insert(key, drops);
                drops
            }
            body => self.list(body.children(), rarity),
        }
    }

    fn list<'n>(
        &mut self,
        nodes: impl IntoIterator<Item = &'n Node>,
        rarity: Option<Rarity>,
    ) -> Drops {
        nodes.into_iter().fold(Drops::default(), |all, node| {
            let extras = node.extras();
            all.or(self.body(node, rarity))
                .or(self.list(&extras.on_failed_roll[..], rarity))
                .or(self.list(&extras.on_failed_condition[..], rarity))
        })
    }
}
