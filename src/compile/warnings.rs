//! Warnings about rules that are valid, but probably do not do what the designer wants.

use super::{
    compiler::Compiler,
    draft::{Draft, field},
};
use crate::{
    chance::ROUNDING,
    diagnostic::{Location, Problem, Severity},
    format::percent,
    table::{
        choice::Share,
        node::{Body, Choice, Node},
    },
};

pub(super) fn check_rule(compiler: &mut Compiler<'_>, draft: &Draft<'_>, node: &Node) {
    let Body::Choice(choice) = &node.body else {
        return;
    };
    let possible = choice
        .shares
        .iter()
        .filter(|share| !share.is_never())
        .count() as u64;
    if let Some(rolls) = node
        .rolls
        .constant()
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

pub(super) fn check_round_table_total(compiler: &mut Compiler<'_>, choice: &Choice) {
    let always_offered = || {
        let offered = choice
            .entries
            .iter()
            .zip(&choice.shares)
            .filter(|(entry, _)| entry.extras().when.is_none());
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
            Share::Chance(_) if chance > left + ROUNDING => Some(format!(
                "is cut from {} to {}",
                percent(chance),
                percent(left)
            )),
            _ => None,
        };
        if let Some(effect) = effect {
            let message = format!(
                "{} {effect}: the chances of this `round_table` add up to {}",
                entry_name(entry),
                percent(total)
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
