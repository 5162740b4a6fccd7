//! Compiles `pick`, `round_table` and `until_hit`.

use super::{
    compiler::{Compiler, RulePosition},
    draft::{Draft, ListKey, field, flag},
    guarantee, memory, pity, values,
    warnings::{self, entry_name},
};
use crate::{
    chance::RunningWeights,
    diagnostic::{Problem, Severity},
    model::fraction::Fraction,
    table::{
        analyze,
        choice::{ChoiceKind, FixedPity, FixedWeights, Group, Share, Weights},
        node::{Choice, Node},
        rule_analysis::Certainty,
        values::Number,
    },
};

pub(super) fn choice(
    compiler: &mut Compiler<'_>,
    draft: &Draft<'_>,
    kind: ChoiceKind,
    drafts: &[&Draft<'_>],
    inside: RulePosition,
    compile_entry: fn(&mut Compiler<'_>, &Draft<'_>, RulePosition) -> Node,
) -> Choice {
    let errors_before = compiler.errors;
    let pity = field!(draft, pity).filter(|_| kind == ChoiceKind::Pick);
    let position = RulePosition {
        chance_is_share: kind != ChoiceKind::Pick,
        has_pity: pity.is_some(),
        ..inside
    };
    let mut choice = Choice {
        kind,
        entries: drafts
            .iter()
            .map(|entry| compile_entry(compiler, entry, position))
            .collect(),
        shares: drafts
            .iter()
            .enumerate()
            .map(|(index, entry)| share(compiler, entry, kind, index + 1 == drafts.len()))
            .collect(),
        share_costs: Vec::new(),
        unique: flag!(draft, unique).is_some(),
        tiers: Vec::new(),
        groups: Vec::new(),
        deck: None,
        guarantee: None,
        fixed: None,
        indices: Default::default(),
    };
    for (entry, share) in choice.entries.iter().zip(&choice.shares) {
        choice
            .share_costs
            .push(analyze::condition_cost(entry) + share.cost());
    }
    for ((draft, entry), share) in drafts.iter().zip(&choice.entries).zip(&choice.shares) {
        check_rolled_facts(compiler, draft, entry, share);
    }
    if compiler.errors > errors_before {
        return choice;
    }
    match kind {
        ChoiceKind::Pick => {
            check_pick(compiler, draft, &choice);
            warnings::check_chances_in_pick(compiler, draft, drafts, &choice);
            warnings::check_gated_entries(compiler, &choice);
            choice.deck = memory::deck(compiler, draft, drafts, &choice);
            choice.guarantee = guarantee::guarantee(compiler, draft, &choice, inside.rarity);
        }
        ChoiceKind::RoundTable => warnings::check_round_table_total(compiler, &choice),
        ChoiceKind::RoundTableUntilHit | ChoiceKind::FirstUntilHit => {
            check_until_hit(compiler, drafts, &choice, inside)
        }
    }
    if let Some(pity) = pity {
        compiler.forbid_key(
            flag!(draft, unique),
            Problem::new("`unique` cannot go with `pity`").help("use `unique_items`"),
        );
        pity::tiers(compiler, pity, drafts, &mut choice, inside.rarity);
    }
    choice.fixed = fixed_weights(&choice);
    choice
}

fn share(compiler: &mut Compiler<'_>, entry: &Draft<'_>, kind: ChoiceKind, is_last: bool) -> Share {
    if kind == ChoiceKind::Pick {
        let weight = field!(entry, weight)
            .map(|weight| values::weight(compiler, weight.value, || weight.site()));
        return Share::Weight(weight.unwrap_or(Number::Constant(Fraction::ONE)));
    }
    let chance = values::own_chance(compiler, entry);
    if chance.is_none() && !is_last && kind != ChoiceKind::FirstUntilHit {
        let problem = Problem::new("this entry of a `round_table` needs a `chance`");
        compiler.error(
            entry
                .site()
                .error(problem.help("only the last may leave it out, and takes the rest")),
        );
    }
    chance.map_or(Share::Rest, Share::Chance)
}

/// An entry's `with` is rolled once the entry is chosen, so it cannot decide the choice.
fn check_rolled_facts(compiler: &mut Compiler<'_>, draft: &Draft<'_>, entry: &Node, share: &Share) {
    let (number, luck) = match share {
        Share::Weight(weight) => (Some(weight), None),
        Share::Chance(chance) => (Some(&chance.plain), chance.luck.as_ref()),
        Share::Rest => (None, None),
    };
    let when = entry.extras().when.as_ref().map(|when| &when.formula);
    for name in entry.rolled_facts() {
        let mut formulas = number.and_then(Number::formula).into_iter().chain(when);
        if formulas.any(|formula| formula.reads_any(&[name]))
            || luck.is_some_and(|luck| luck.fact.name == name)
        {
            let problem = Problem::new(format!(
                "`{name}` is rolled once this entry is chosen, so it cannot decide the choice"
            ))
            .help("move this `with` to the rule that has the list");
            let written = draft.entries("with", |rule| &rule.with);
            let site = written
                .get(name.as_str())
                .map_or(draft.site(), |(_, site)| site);
            compiler.error(site.key_error(problem));
        }
    }
}

fn check_pick(compiler: &mut Compiler<'_>, draft: &Draft<'_>, choice: &Choice) {
    if choice.shares.iter().all(Share::is_never) {
        let problem = Problem::new("this `pick` has no entry of weight above 0")
            .help("for no drop, write `nothing: true`");
        let key = field!(draft, pick_items).map_or("pick", |items| items.key);
        let site = draft.site().key(key);
        // A mod may remove the last entry. That is a failed condition, and must not break the
        // table.
        if compiler.patched_by.is_some() {
            compiler.warn(site.key_diagnostic(Severity::Warning, problem))
        } else {
            compiler.error(site.key_error(problem))
        }
    }
}

fn check_until_hit(
    compiler: &mut Compiler<'_>,
    drafts: &[&Draft<'_>],
    choice: &Choice,
    inside: RulePosition,
) {
    for (draft, entry) in drafts.iter().zip(&choice.entries) {
        let uses = entry.analysis.uses;
        let has_failure_chain = [ListKey::OnFailedRoll, ListKey::OnFailedCondition]
            .iter()
            .any(|list| draft.list(*list).is_some());
        let mut help = None;
        let requirement = if field!(draft, luck).is_some() {
            "have no `luck`"
        } else if uses.pity {
            "have no `pity`"
        } else if uses.stock {
            "have no `stock`"
        } else if has_failure_chain {
            "have no failure chain"
        } else if analyze::certainty_once_chosen(entry) != Certainty::Sure {
            help = Some("a formula's count is sure if it is written as max(1, ...)".to_owned());
            "be sure to drop once its `chance` passes"
        } else {
            continue;
        };
        let problem = Problem::new(format!(
            "under `until_hit`, {} must {requirement}",
            entry_name(entry)
        ));
        compiler.error(entry.site.error(problem.suggest(help)));
    }
    if choice.kind == ChoiceKind::RoundTableUntilHit {
        warnings::check_round_table_total(compiler, choice);
    } else if !inside.excludes_items {
        let is_sure = |entry: &Node, share: &Share| {
            share.constant() == Some(Fraction::ONE) && !entry.extras().is_conditional()
        };
        warnings::check_unreachable(
            compiler,
            choice
                .entries
                .iter()
                .zip(&choice.shares)
                .map(|(entry, share)| (entry, is_sure(entry, share))),
        );
    }
}

/// Prepares the weights for a fast and exact choice, if nothing can change them.
fn fixed_weights(choice: &Choice) -> Option<FixedWeights> {
    let can_be_removed = |entry: &Node| {
        let redraws = entry
            .item()
            .and_then(|drop| drop.stock.as_ref())
            .is_some_and(|pool| pool.redraw);
        entry.extras().is_conditional() || entry.extras().skip_owned.is_some() || redraws
    };
    let can_fail = |(entry, group): (&Node, &Group)| {
        *group != Group::MISS && entry.analysis.certainty != Certainty::Sure
    };
    if choice.kind == ChoiceKind::FirstUntilHit
        || choice.deck.is_some()
        || choice.guarantee.is_some()
        || choice.entries.iter().any(can_be_removed)
        || choice.entries.iter().zip(&choice.groups).any(can_fail)
    {
        return None;
    }
    let mut shares: Vec<Fraction> = choice
        .shares
        .iter()
        .map(Share::constant)
        .collect::<Option<_>>()?;
    if choice.kind != ChoiceKind::Pick {
        shares.push(Fraction::ONE);
    }
    let mut weights = RunningWeights::whole_numbers(&shares)?;
    if choice.kind != ChoiceKind::Pick {
        let mut left = *weights.last()?;
        for weight in &mut weights {
            *weight = left.min(*weight);
            left -= *weight;
        }
        if choice.kind == ChoiceKind::RoundTableUntilHit {
            weights.pop();
        }
    }
    let weighed = Weights {
        weights: weights.iter().map(|weight| *weight as f64).collect(),
        groups: choice.groups.clone(),
        ..Weights::default()
    };
    let pity = weighed.draw(&choice.tiers).map(|draw| {
        let within = |group| {
            weights
                .iter()
                .zip(&choice.groups)
                .map(move |(weight, own)| if *own == Group(group) { *weight } else { 0 })
        };
        FixedPity {
            draw,
            by_group: (0..=2 * choice.tiers.len())
                .map(|group| RunningWeights::new(within(group)))
                .collect(),
        }
    });
    let plain = RunningWeights::new(weights);
    (plain.total() > 0).then_some(FixedWeights { plain, pity })
}
