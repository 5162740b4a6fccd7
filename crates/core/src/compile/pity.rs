//! Puts pity counters on rules: finds the targets of a `pick`, and solves `keep_rate`.

use std::sync::Arc;

use super::{
    compiler::Compiler,
    draft::{Draft, Field, field, flag},
    patch::pity_advice,
    targets::{TargetMatcher, may_drop_nothing},
    warnings::entry_name,
};
use crate::{
    Rarity,
    chance::{Curve, ROUNDING},
    diagnostic::{Problem, Severity, Site, did_you_mean},
    format::{CounterNames, percent},
    support::collections::HashSet,
    table::{
        analyze,
        choice::{Group, TierRule},
        definitions::{CounterSpec, DefinitionKind, Namespace, Targets},
        node::{Body, Choice, Node},
    },
};

/// Below this, solving for the constant and computing the odds take too long.
const MIN_KEPT_RATE: f64 = 0.0001;
const MAX_TIERS: usize = 32;

/// A counter, and where it is defined.
struct FoundCounter {
    counter: Arc<CounterSpec>,
    definition: Site,
}

fn find_counter(compiler: &mut Compiler<'_>, name: &str, site: &Site) -> Option<FoundCounter> {
    let definition = compiler.definition(Namespace::Counter, name, site)?;
    let DefinitionKind::Counter(counter) = &definition.kind else {
        return None;
    };
    Some(FoundCounter {
        counter: counter.clone(),
        definition: definition.site.clone(),
    })
}

/// The counter of a rule that is not a `pick`.
pub(super) fn pity_on_chance(
    compiler: &mut Compiler<'_>,
    draft: &Draft<'_>,
    node: &Node,
    chance_is_share: bool,
) -> Option<TierRule> {
    let pity = field!(draft, pity)?;
    let site = pity.site();
    let usable = match (pity.value.as_slice(), &node.chance) {
        _ if chance_is_share => Err(Problem::new(
            "`pity` is not allowed on an entry whose `chance` is a share of one roll",
        )
        .help("pity needs a `pick`: make the chances weights, and give `nothing` the rest")),
        (_, None) => Err(Problem::new(
            "`pity` needs a `pick`, or a rule with a `chance`",
        )),
        ([name], Some(chance)) => Ok((name, chance)),
        _ => Err(Problem::new(
            "a `chance` takes one counter; tiers are for a `pick`",
        )),
    };
    let (name, chance) = compiler.report_err(usable, || site.clone())?;
    let named = find_counter(compiler, name, &site)?;
    if named.counter.featured.is_some() {
        compiler.error(site.error(Problem::new(format!(
            "`{name}` has `featured`, which needs a `pick`"
        ))));
    }
    if chance.luck.is_some() && (named.counter.base.is_some() || named.counter.keep_rate) {
        let message =
            format!("luck would change nothing, since `{name}` has its own `base` or `keep_rate`");
        compiler.forbid_key(field!(draft, luck), Problem::new(message));
    }
    if analyze::of_body(&node.body).sure_amount == 0.0 && !matches!(node.body, Body::Nothing) {
        let problem = Problem::new(format!(
            "a hit of `{name}` may drop nothing, and still restarts the counter"
        ));
        compiler.warn(site.warning(
            problem.help("make the body sure to drop, or move `pity` to the rule that decides"),
        ));
    }
    Some(tier(
        compiler,
        named,
        chance.constant().map(|chance| chance.to_f64()),
        &site,
    ))
}

pub(super) fn tiers(
    compiler: &mut Compiler<'_>,
    pity: Field<'_, CounterNames>,
    drafts: &[&Draft<'_>],
    choice: &mut Choice,
    rarity: Option<Rarity>,
) {
    let names = pity.value.as_slice();
    let site = pity.site();
    if !(1..=MAX_TIERS).contains(&names.len())
        || names.iter().collect::<HashSet<_>>().len() < names.len()
    {
        return compiler.error(site.error(Problem::new(format!(
            "name from 1 to {MAX_TIERS} different counters, highest tier first"
        ))));
    }
    let errors_before = compiler.errors;
    choice.groups = vec![Group::MISS; choice.entries.len()];
    for (rank, name) in names.iter().enumerate() {
        let Some(named) = find_counter(compiler, name, &site) else {
            continue;
        };
        mark_targets(
            compiler,
            &named.counter,
            rank,
            drafts,
            choice,
            rarity,
            &site,
        );
        let plain = constant_share(choice, rank);
        choice.tiers.push(tier(compiler, named, plain, &site));
    }
    if compiler.errors == errors_before {
        for (draft, _) in drafts
            .iter()
            .zip(&choice.groups)
            .filter(|(_, group)| **group == Group::MISS)
        {
            compiler.forbid_key(
                flag!(draft, featured),
                Problem::new("this entry is no counter's target, so it cannot be featured"),
            );
        }
    }
}

fn mark_targets(
    compiler: &mut Compiler<'_>,
    counter: &CounterSpec,
    rank: usize,
    drafts: &[&Draft<'_>],
    choice: &mut Choice,
    rarity: Option<Rarity>,
    site: &Site,
) {
    let name = counter.rules.name;
    let Some(targets) = &counter.targets else {
        return compiler.error(site.error(Problem::new(format!(
            "on a `pick`, `{name}` needs `rarity` or `items` to say what a hit is"
        ))));
    };
    let is_hit = |item, rarity| match targets {
        Targets::Rarity(wanted) => rarity == Some(*wanted),
        Targets::Items(items) => items.binary_search(&item).is_ok(),
    };
    let mut matcher = TargetMatcher::new(&is_hit);
    let errors_before = compiler.errors;
    let mut has_target = false;
    let mut has_featured = false;
    for ((draft, entry), group) in drafts.iter().zip(&choice.entries).zip(&mut choice.groups) {
        let has_target_rarity = entry
            .rarity
            .is_some_and(|own| *targets == Targets::Rarity(own));
        let drops = matcher.body(entry, rarity);
        if !drops.hits && !has_target_rarity {
            continue;
        }
        let is_featured = flag!(draft, featured).is_some();
        let about_entry = |text: String| Problem::new(format!("{} {text}", entry_name(entry)));
        let problem = if drops.others && !has_target_rarity {
            about_entry(format!("drops both hits of `{name}` and other items"))
                .help("give the hits an entry of their own")
        } else if may_drop_nothing(entry) {
            about_entry(format!("is a hit of `{name}`, but may drop nothing"))
                .help("a hit can have no `chance`, `nothing` or amount of 0; use its `weight`")
        } else if *group != Group::MISS {
            about_entry("is a hit of two tiers".to_owned())
        } else if is_featured && counter.featured.is_none() {
            about_entry(format!(
                "is featured, but `{name}` has no `featured` chance"
            ))
        } else {
            *group = Group::target(rank, is_featured);
            has_target = true;
            has_featured |= is_featured;
            continue;
        };
        compiler.error(entry.site.error(problem));
    }
    if compiler.errors > errors_before {
        return;
    }
    let problem = if !has_target {
        let help = match site.is_in_mapped_sheet() {
            true => pity_advice(&name) + ", in place of `values`",
            false => missing_target_help(targets, choice),
        };
        Problem::new(format!("no entry of this `pick` is a hit of `{name}`")).help(help)
    } else if counter.featured.is_some() && !has_featured {
        Problem::new(format!(
            "`{name}` has a `featured` chance, but no entry has `featured: true`"
        ))
    } else {
        return;
    };
    compiler.error_unless_patched(site, problem);
}

fn missing_target_help(targets: &Targets, choice: &Choice) -> String {
    let Targets::Rarity(rarity) = targets else {
        return "give it an entry for one of the counter's `items`".to_owned();
    };
    match did_you_mean(
        rarity,
        choice.entries.iter().filter_map(|entry| entry.rarity),
    ) {
        Some(near) => format!("the counter's rarity is `{rarity}`; {near}"),
        None => format!("give one the rarity `{rarity}`"),
    }
}

/// `plain` is the chance without pity, if that is constant.
fn tier(
    compiler: &mut Compiler<'_>,
    FoundCounter {
        counter,
        definition,
    }: FoundCounter,
    plain: Option<f64>,
    site: &Site,
) -> TierRule {
    let name = counter.rules.name;
    let base = counter.base.or(plain);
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
        compiler.warn(
            definition
                .key("base")
                .diagnostic(Severity::Note, Problem::new(message)),
        );
    }
    let solved = counter
        .keep_rate
        .then(|| compiler.report_err(keep_rate(&counter, base), || site.clone()))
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
        compiler.warn(
            definition
                .key("hard")
                .warning(Problem::new(message).help("lower it, or make the ramp gentler")),
        );
    }
    TierRule { counter, solved }
}

fn keep_rate(counter: &CounterSpec, base: Option<f64>) -> Result<Curve, Problem> {
    let name = counter.rules.name;
    let base = base.ok_or_else(|| {
        Problem::new(format!(
            "`{name}` has `keep_rate`, and this rule's chance is not constant"
        ))
        .help("give the counter a `base`")
    })?;
    if base < MIN_KEPT_RATE - ROUNDING {
        return Err(Problem::new(format!(
            "with `keep_rate`, the chance must be at least {}",
            percent(MIN_KEPT_RATE)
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

/// A tier's share of the weight, if no fact can change it.
fn constant_share(choice: &Choice, rank: usize) -> Option<f64> {
    let mut targets = 0.0;
    let mut total = 0.0;
    for ((entry, share), group) in choice
        .entries
        .iter()
        .zip(&choice.shares)
        .zip(&choice.groups)
    {
        let weight = share
            .constant()
            .filter(|_| !entry.extras().is_conditional())?
            .to_f64();
        total += weight;
        if *group == Group::target(rank, false) || *group == Group::target(rank, true) {
            targets += weight;
        }
    }
    (total > 0.0).then(|| targets / total)
}
