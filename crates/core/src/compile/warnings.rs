//! Warnings about rules that are valid, but probably do not do what the designer wants.

use super::{
    compiler::Compiler,
    draft::{Draft, field},
};
use crate::{
    Limit,
    chance::ROUNDING,
    diagnostic::{Location, Problem, Severity, Site},
    format::{EachPlayer, percent},
    formula::DefaultFacts,
    memory::Per,
    table::{
        analyze,
        choice::{ChoiceKind, Share},
        node::{Body, Choice, Node},
    },
};

pub(super) fn check_rule(compiler: &mut Compiler<'_>, draft: &Draft<'_>, node: &Node) {
    check_copy_of_owned(compiler, draft, node);
    check_copy_of_memory(compiler, draft, node);
    check_formula_work(compiler, node);
    if let Body::Choice(choice) = &node.body {
        check_choice(compiler, draft, node, choice);
    }
}

/// A copy is rolled once, for the killer, so `skip_owned` looks only at the killer's items.
fn check_copy_of_owned(compiler: &mut Compiler<'_>, draft: &Draft<'_>, node: &Node) {
    let extras = node.extras();
    let key = if extras.each_player == Some(EachPlayer::Copy) && node.analysis.uses.owned {
        "each_player"
    } else if extras.skip_owned.is_some() && analyze::of_body(&node.body).uses.copy {
        "skip_owned"
    } else {
        return;
    };
    let problem = Problem::new(
        "with `each_player: \"copy\"`, `skip_owned` checks only the killer: if the killer owns \
         an item, nobody gets it",
    )
    .help("use `each_player: \"roll\"`, which checks each player's own items");
    compiler.warn(draft.site().key(key).warning(problem));
}

/// A copy is rolled once, so a lockout or a cap on it holds only for the killer.
fn check_copy_of_memory(compiler: &mut Compiler<'_>, draft: &Draft<'_>, node: &Node) {
    let extras = node.extras();
    if extras.each_player == Some(EachPlayer::Copy)
        && let Some(update) = extras
            .update
            .iter()
            .find(|update| update.variable.per == Per::Player)
    {
        let message = format!(
            "with `each_player: \"copy\"`, only the killer's `{}` is read and updated",
            update.variable.name
        );
        let problem =
            Problem::new(message).help("use `each_player: \"roll\"`, which uses each player's own");
        compiler.warn(draft.site().key("each_player").warning(problem));
    }
}

/// Warns of an entry that can be chosen while all of its own entries are ruled out.
pub(super) fn check_gated_entries(compiler: &mut Compiler<'_>, choice: &Choice) {
    let is_gated = |node: &Node| {
        let extras = node.extras();
        extras.with.is_empty()
            && extras
                .when
                .as_ref()
                .is_some_and(|when| !when.formula.holds(&DefaultFacts))
    };
    for entry in &choice.entries {
        let inner = match &entry.body {
            Body::Table(rules) if rules.nodes.len() == 1 => &rules.nodes[0],
            _ => entry,
        };
        let is_plain = [entry, inner].iter().all(|node| {
            let extras = node.extras();
            extras.when.is_none() && extras.with.is_empty() && extras.on_failed_condition.is_empty()
        });
        if let Body::Choice(group) = &inner.body
            && group.kind == ChoiceKind::Pick
            && is_plain
            && choice.entries.len() > 1
            && group.entries.iter().all(is_gated)
        {
            let problem = Problem::new("with the default facts, every `when` in this entry is false, so choosing it wastes a roll")
                .help("move its entries into the outer `pick` with one `exclusive` group, or give it a `when` too");
            compiler.warn(entry.site.warning(problem));
        }
    }
}

/// Warns at the innermost rule whose formulas are too much work.
fn check_formula_work(compiler: &mut Compiler<'_>, node: &Node) {
    let mut inner = node.body.children().iter().chain(node.extras().chains());
    if node.analysis.has_too_many_formulas()
        && !inner.any(|rule| rule.analysis.has_too_many_formulas())
    {
        compiler.warn(node.site.warning(too_many_formulas()));
    }
}

fn too_many_formulas() -> Problem {
    let limit = Limit::Visits;
    Problem::new(format!(
        "with its formulas, this can exceed {limit}, and the roll then stops"
    ))
    .help("use fewer `rolls`, or compute a long formula once in a `with` on an outer rule")
}

/// The checks that need all the rules of a table.
pub(super) fn check_table(compiler: &mut Compiler<'_>, nodes: &[Node], site: &Site) {
    let is_reported = nodes
        .iter()
        .any(|node| node.analysis.has_too_many_formulas());
    if analyze::of_list(nodes).has_too_many_formulas() && !is_reported {
        compiler.warn(site.key_diagnostic(Severity::Warning, too_many_formulas()));
    }
    for node in nodes {
        check_scaled_hits(compiler, node, 1.0);
    }
}

/// Warns of pity hits whose amount `scale` rounds down to 0. `outer` is the product of the scales
/// around `node`.
fn check_scaled_hits(compiler: &mut Compiler<'_>, node: &Node, outer: f64) {
    if !node.analysis.uses.pity {
        return;
    }
    let scale = outer * analyze::scale_factor(node);
    let is_lost = |amount: f64| amount * scale < 1.0 - ROUNDING;
    let mut warn = |rule: &Node, what: String| {
        let problem = Problem::new(format!(
            "`scale` can round {what} down to nothing, and the counter still restarts"
        ))
        .help("raise the `amount`, or move `scale` to the rules that are not hits");
        compiler.warn(rule.site.warning(problem));
    };
    if let Some(tier) = &node.extras().pity {
        // A body that may drop nothing at any scale has its own warning.
        let amount = analyze::of_body(&node.body).sure_amount;
        if amount > 0.0 && is_lost(amount) {
            warn(node, format!("a hit of `{}`", tier.counter.rules.name));
        }
    }
    match &node.body {
        Body::Choice(choice) => {
            for entry in analyze::targets(choice) {
                if is_lost(analyze::own_sure_amount(entry)) {
                    warn(entry, format!("the pity hit {}", entry_name(entry)));
                }
            }
        }
        Body::Table(rules) => {
            // A hit that is lost without this scale is reported in its own table.
            let smallest = rules.analysis.smallest_hit;
            if smallest.is_some_and(|amount| amount >= 1.0 - ROUNDING && is_lost(amount)) {
                warn(node, format!("a pity hit in `{}`", rules.path));
            }
        }
        _ => {}
    }
    if !matches!(node.body, Body::Table(_)) {
        for child in node.body.children() {
            check_scaled_hits(compiler, child, scale);
        }
    }
    for chained in node.extras().chains() {
        check_scaled_hits(compiler, chained, outer);
    }
}

fn check_choice(compiler: &mut Compiler<'_>, draft: &Draft<'_>, node: &Node, choice: &Choice) {
    let possible = choice
        .shares
        .iter()
        .filter(|share| !share.is_never())
        .count() as u64;
    if let Some(rolls) = node
        .rolls
        .bounds()
        .filter(|rolls| choice.unique && rolls.max > possible)
    {
        let message = format!(
            "{} unique rolls have only {possible} entries to choose from, and stop there",
            rolls.max
        );
        compiler.warn(draft.site().key("rolls").warning(Problem::new(message)));
    }
    const MULBERRY32_RESOLUTION: u64 = 1 << 24;
    let defaults_to_mulberry32 = compiler
        .files
        .file(compiler.owner)
        .is_some_and(|file| file.sim_defaults().is_some());
    if defaults_to_mulberry32
        && choice
            .fixed
            .as_ref()
            .is_none_or(|fixed| fixed.plain.total() > MULBERRY32_RESOLUTION)
    {
        let problem = Problem::new(
            "as whole numbers, these weights add up to more than 2^24, which is too fine for \
             mulberry32",
        );
        compiler.warn(
            draft
                .site()
                .key("pick")
                .warning(problem.help("use smaller weights, or the keyed generator")),
        );
    }
}

pub(super) fn check_chances_in_pick(
    compiler: &mut Compiler<'_>,
    draft: &Draft<'_>,
    drafts: &[&Draft<'_>],
    choice: &Choice,
) {
    let chances = choice
        .entries
        .iter()
        .map(|entry| Some(entry.chance.as_ref()?.constant()?.to_f64()));
    let Some(total) = chances.sum::<Option<f64>>().filter(|_| drafts.len() > 1) else {
        return;
    };
    if (total - 1.0).abs() < 0.005 || drafts.iter().all(|entry| field!(entry, weight).is_none()) {
        let problem = Problem::new(
            "these chances are not shares: a `pick` chooses by weight, and then rolls the chance",
        )
        .help("keep only the weights, or use a `round_table` with only the chances");
        compiler.warn(
            draft
                .site()
                .key("pick")
                .key_diagnostic(Severity::Warning, problem),
        );
    }
}

/// Two chances, with enough digits to differ.
fn different_percents(chances: [f64; 2]) -> [String; 2] {
    let mut shown = chances.map(percent);
    for decimals in 3..12 {
        if shown[0] == shown[1] && (chances[0] - chances[1]).abs() > ROUNDING {
            shown = chances.map(|chance| format!("{:.decimals$}%", chance * 100.0));
        }
    }
    shown
}

pub(super) fn check_round_table_total(compiler: &mut Compiler<'_>, choice: &Choice) {
    let always_offered = || {
        let offered = choice
            .entries
            .iter()
            .zip(&choice.shares)
            .filter(|(entry, _)| !entry.extras().is_conditional());
        offered.filter_map(|(entry, share)| Some((entry, share, share.constant()?.to_f64())))
    };
    let total: f64 = always_offered()
        .filter(|(_, share, _)| !matches!(share, Share::Rest))
        .map(|(.., chance)| chance)
        .sum();
    let mut left = 1.0;
    for (entry, share, chance) in always_offered() {
        let effect = match share {
            _ if left < ROUNDING && chance > 0.0 => Some("is never reached".to_owned()),
            Share::Chance(_) if chance > left + ROUNDING => {
                let [old, new] = different_percents([chance, left]);
                Some(format!("is cut from {old} to {new}"))
            }
            _ => None,
        };
        if let Some(effect) = effect {
            let message = format!(
                "{} {effect}: the chances of this `round_table` add up to {}",
                entry_name(entry),
                different_percents([total, 1.0])[0]
            );
            compiler.warn(entry.site.warning(
                Problem::new(message).help("lower them, or use a `pick` for relative weights"),
            ));
        }
        left -= chance;
    }
}

/// Takes the entries of a `first`, each with whether it is sure to succeed.
pub(super) fn check_unreachable<'n>(
    compiler: &mut Compiler<'_>,
    mut entries: impl Iterator<Item = (&'n Node, bool)>,
) {
    let Some((sure, _)) = entries.find(|(_, is_sure)| *is_sure) else {
        return;
    };
    for (entry, _) in entries {
        let message = format!(
            "{} is never reached: {} is sure to drop first",
            entry_name(entry),
            entry_name(sure)
        );
        let help = format!(
            "give the entry at {} a `chance`, or move it last",
            Location(sure.site.clone())
        );
        compiler.warn(entry.site.warning(Problem::new(message).help(help)));
    }
}

/// The name of an entry in a message.
pub(super) fn entry_name(entry: &Node) -> String {
    match (entry.extras().id, &entry.body) {
        (Some(id), _) => format!("`{id}`"),
        (_, Body::Item(drop)) => format!("`{}`", drop.item),
        (_, Body::Table(rules)) => format!("`{}`", rules.path),
        _ => format!("the entry at {}", Location(entry.site.clone())),
    }
}
