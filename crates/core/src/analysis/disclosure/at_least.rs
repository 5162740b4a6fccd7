//! The sentence of an `at_least`. It promises only what the exact odds of a whole roll show.

use super::{
    dial::Dial,
    reach::{Input, items_of_body},
    search::Turned,
    study::{Study, Worded},
    words::{MAX_NAMES, say},
};
use crate::{
    ItemId,
    odds::answers::one_state::Situation,
    table::node::{Body, Node},
};

/// Whether a `limit` can end the rule before its last rolls, which are the guaranteed ones.
fn is_cut_short(study: &Study<'_>, rule: &Node) -> bool {
    let most = rule.rolls.bounds().map_or(u64::MAX, |own| own.max);
    let mut limits = study.limits_around(rule);
    limits.any(|outer| outer.address() != rule.address() || outer.extras().limit < Some(most))
}

pub(super) fn state(study: &Study<'_>, node: &Node, dials: &[Dial<'_>]) -> Worded<()> {
    let Body::Choice(choice) = &node.body else {
        return Ok(());
    };
    let Some(guarantee) = choice
        .guarantee
        .as_ref()
        .filter(|_| !is_cut_short(study, node))
    else {
        return Ok(());
    };
    let words = &study.words;
    let entries = choice.entries.iter().zip(&guarantee.is_target);
    let entries = entries.filter(|(_, is_target)| **is_target);
    let targets = Vec::from_iter(entries.flat_map(|(entry, _)| items_of_body(entry)));
    let rewards = words.any_of(targets.iter().copied());
    let count = words.whole(guarantee.count);
    let rolls = node.rolls.bounds();
    let total = rolls.map(|rolls| words.span(rolls.min, Some(rolls.max)));

    let inputs = study.reach.of_items(targets.iter().copied());
    let is_met = |situation: &Situation| {
        let found = study.any_of(situation, &targets);
        let least = guarantee.count as f64 * (1.0 - 1e-9);
        Ok(found.is_ok_and(|[chance, stacks]| chance > 1.0 - 1e-12 && stacks >= least))
    };
    let mut sentences = vec![
        match (Turned::find(study, dials, &inputs, is_met)?, total) {
            (Some(turned), total) => {
                let sentence = match total {
                    Some(total) => say!(
                        words,
                        "at_least_of",
                        count = count,
                        total = total,
                        rewards = rewards
                    ),
                    None => say!(words, "at_least_of_some", count = count, rewards = rewards),
                };
                // The next sentence covers rewards that are owned, sold out or drawn.
                let runs_out =
                    |own: &Input| matches!(own, Input::Owned(_) | Input::Pool(_) | Input::Deck(_));
                let holds = |situation: &Situation, dial: &Dial<'_>| {
                    Ok(dial.inputs.iter().all(runs_out) || is_met(situation)?)
                };
                words.only_when(sentence, turned.conditions(study, dials, &inputs, holds))
            }
            (None, Some(total)) if rolls.is_some_and(|own| own.min >= guarantee.count) => {
                say!(
                    words,
                    "at_least_sometimes",
                    count = count,
                    total = total,
                    rewards = rewards
                )
            }
            // The chances on the page include it.
            (None, _) => return Ok(()),
        },
    ];
    let is_plain = |entry: &Node| entry.item().is_some() && entry.chance.is_none();
    let is_steady = |item: &ItemId| study.reach.of_item(*item).is_empty();
    let weights = choice
        .shares
        .iter()
        .map(|own| Some(own.constant()?.to_f64()));
    if !inputs.iter().all(|own| matches!(own, Input::Counter(_))) {
        let key = if guarantee.count > 1 {
            "at_least_enough"
        } else {
            "at_least_available"
        };
        sentences.push(say!(words, key));
    } else if let Some(weights) = weights.collect::<Option<Vec<_>>>()
        && choice.entries.len() <= MAX_NAMES
        && choice.entries.iter().all(is_plain)
        && items_of_body(node).iter().all(is_steady)
    {
        let total: f64 = weights.iter().sum();
        let shares = choice.entries.iter().zip(&weights).map(|(entry, weight)| {
            let (reward, chance) = (
                words.any_of(items_of_body(entry)),
                words.percent(weight / total),
            );
            say!(
                words,
                "reward_with_chance",
                reward = reward,
                chance = chance
            )
        });
        let shares = words.list("list_or", shares);
        sentences.push(say!(
            words,
            "at_least_draws",
            rewards = shares,
            targets = rewards
        ));
    }
    study.state(&sentences.join(" "));
    Ok(())
}
