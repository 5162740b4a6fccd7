//! Compiles `pick`, `round_table` and `until_hit`.

use super::{Compiler, Place, body::entry_name};
use crate::{
    chance::{ROUNDING, RunningWeights},
    compile::link::draft::{Draft, List, field, switch},
    diagnostic::{Problem, Severity},
    format::percent,
    fraction::Fraction,
    table::{
        choice::{Choice, ChoiceKind, Fixed, FixedPity, Group, Share, Weighed},
        node::{Body, Node, Number},
        rule_analysis::Certainty,
    },
};

impl Compiler<'_, '_> {
    pub(super) fn choice(
        &mut self,
        draft: &Draft<'_>,
        kind: ChoiceKind,
        drafts: &[&Draft<'_>],
        inside: Place,
    ) -> Choice {
        let faults_before = self.faults;
        let pity = field!(draft, pity).filter(|_| kind == ChoiceKind::Pick);
        let place = Place {
            chance_is_share: kind != ChoiceKind::Pick,
            has_pity: pity.is_some(),
            ..inside
        };
        let mut choice = Choice {
            kind,
            entries: drafts.iter().map(|entry| self.rule(entry, place)).collect(),
            shares: drafts
                .iter()
                .enumerate()
                .map(|(index, entry)| self.share(entry, kind, index + 1 == drafts.len()))
                .collect(),
            unique: switch!(draft, unique).is_some(),
            tiers: Vec::new(),
            groups: Vec::new(),
            fixed: None,
        };
        if self.faults > faults_before {
            return choice;
        }
        match kind {
            ChoiceKind::Pick => {
                self.check_pick(draft, &choice);
                self.warn_of_chances_as_shares(draft, drafts, &choice);
            }
            ChoiceKind::RoundTable => self.warn_of_overflow(&choice),
            ChoiceKind::RoundTableUntilHit | ChoiceKind::FirstUntilHit => {
                self.check_until_hit(drafts, &choice, inside)
            }
        }
        if let Some(pity) = pity {
            self.refuse_key(
                switch!(draft, unique),
                Problem::new("`unique` cannot go with `pity`").help("use `unique_items`"),
            );
            self.tiers(pity, drafts, &mut choice, inside.rarity);
        }
        choice.fixed = fix(&choice);
        choice
    }

    fn share(&mut self, entry: &Draft<'_>, kind: ChoiceKind, is_last: bool) -> Share {
        if kind == ChoiceKind::Pick {
            let weight =
                field!(entry, weight).map(|weight| self.weight(weight.value, || weight.site()));
            return Share::Weight(weight.unwrap_or(Number::Constant(Fraction::ONE)));
        }
        let chance = self.own_chance(entry);
        if chance.is_none() && !is_last && kind != ChoiceKind::FirstUntilHit {
            let problem = Problem::new("this entry of a `round_table` needs a `chance`");
            self.refuse(
                entry
                    .site()
                    .error(problem.help("only the last may leave it out, and takes the rest")),
            );
        }
        chance.map_or(Share::Rest, Share::Chance)
    }

    fn check_pick(&mut self, draft: &Draft<'_>, choice: &Choice) {
        if choice.shares.iter().all(Share::is_never) {
            let problem = Problem::new("this `pick` has no entry of weight above 0")
                .help("for no drop, write `nothing: true`");
            let site = draft.site().key("pick");
            // A mod may take the last entry away. That is a failed condition, and should not take the table with it.
            if self.patched_by.is_some() {
                self.warn(site.key_diagnostic(Severity::Warning, problem))
            } else {
                self.refuse(site.key_error(problem))
            }
        }
    }

    fn warn_of_chances_as_shares(
        &mut self,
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
        if (total - 1.0).abs() < 0.005 || drafts.iter().all(|entry| field!(entry, weight).is_none())
        {
            let problem =
                Problem::new("these chances are not shares: a `pick` chooses by weight, and then rolls the chance")
                    .help("keep only the weights, or use a `round_table` with only the chances");
            self.warn(
                draft
                    .site()
                    .key("pick")
                    .key_diagnostic(Severity::Warning, problem),
            );
        }
    }

    fn warn_of_overflow(&mut self, choice: &Choice) {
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
            let fate = match share {
                _ if left < ROUNDING && chance > 0.0 => Some("is never reached".to_owned()),
                Share::Chance(_) if chance > left + ROUNDING => Some(format!(
                    "is cut from {} to {}",
                    percent(chance),
                    percent(left)
                )),
                _ => None,
            };
            if let Some(fate) = fate {
                let message = format!(
                    "{} {fate}: the chances of this `round_table` add up to {}",
                    entry_name(entry),
                    percent(total)
                );
                self.warn(entry.site.warning(
                    Problem::new(message).help("lower them, or use a `pick` for relative weights"),
                ));
            }
            left -= chance;
        }
    }

    fn check_until_hit(&mut self, drafts: &[&Draft<'_>], choice: &Choice, inside: Place) {
        for (draft, entry) in drafts.iter().zip(&choice.entries) {
            let uses = entry.analysis.uses;
            let has_failure_chain = [List::OnFailedRoll, List::OnFailedCondition]
                .iter()
                .any(|list| draft.list(*list).is_some());
            let fault = match () {
                () if field!(draft, luck).is_some() => "have no `luck`",
                () if uses.pity => "have no `pity`",
                () if uses.stock => "have no `stock`",
                () if has_failure_chain => "have no failure chain",
                () if entry.certainty_once_chosen() != Certainty::Sure => {
                    "be sure to drop once its `chance` passes"
                }
                () => continue,
            };
            let problem = Problem::new(format!(
                "under `until_hit`, {} must {fault}",
                entry_name(entry)
            ));
            self.refuse(
                entry.site.error(
                    problem.help("a formula's count is sure if it is written as max(1, ...)"),
                ),
            );
        }
        if choice.kind == ChoiceKind::RoundTableUntilHit {
            self.warn_of_overflow(choice);
        } else if !inside.excluding {
            let is_sure = |entry: &Node, share: &Share| {
                share.constant() == Some(Fraction::ONE) && entry.extras().when.is_none()
            };
            self.warn_of_unreachable(
                choice
                    .entries
                    .iter()
                    .zip(&choice.shares)
                    .map(|(entry, share)| (entry, is_sure(entry, share))),
            );
        }
    }

    pub(super) fn warn_of_rule(&mut self, draft: &Draft<'_>, node: &Node) {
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
            self.warn(draft.site().key("rolls").warning(Problem::new(message)));
        }
        const MULBERRY32_RESOLUTION: u64 = 1 << 24;
        let defaults_to_mulberry32 = self
            .linker
            .library
            .file(self.owner)
            .is_some_and(|file| file.sim_defaults().is_some());
        if defaults_to_mulberry32
            && choice
                .fixed
                .as_ref()
                .is_none_or(|fixed| fixed.plain.total() > MULBERRY32_RESOLUTION)
        {
            let problem = Problem::new(
                "as whole numbers, these weights add up to more than 2^24, which is too fine for mulberry32",
            );
            self.warn(
                draft
                    .site()
                    .key("pick")
                    .warning(problem.help("use smaller weights, or the keyed generator")),
            );
        }
    }
}

/// Lays the weights out for a fast, exact choice, if nothing can move them.
fn fix(choice: &Choice) -> Option<Fixed> {
    let can_leave = |entry: &Node| {
        let redraws = entry
            .item()
            .and_then(|drop| drop.stock.as_ref())
            .is_some_and(|pool| pool.redraw);
        entry.extras().when.is_some() || entry.extras().skip_owned || redraws
    };
    let can_fail = |(entry, group): (&Node, &Group)| {
        *group != Group::MISS && entry.analysis.certainty != Certainty::Sure
    };
    if choice.kind == ChoiceKind::FirstUntilHit
        || choice.entries.iter().any(can_leave)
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
    let weighed = Weighed {
        weights: weights.iter().map(|weight| *weight as f64).collect(),
        groups: choice.groups.clone(),
    };
    let pity = choice.draw(&weighed).map(|draw| {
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
    (plain.total() > 0).then_some(Fixed { plain, pity })
}
