//! Sentences for the rules that no dial covers.

use super::{
    reach::{items_below, items_of_body},
    study::{Study, Worded, needs_label},
    words::say,
};
use crate::{
    format::EachPlayer,
    table::node::{Body, Node},
};

pub(super) fn state_rules(study: &Study<'_>) -> Worded<()> {
    let words = &study.words;
    let mut unlabelled = Vec::new();
    for &node in &study.nodes {
        state_at_least(study, node);
        if let Some(each) = node.extras().each_player {
            let key = match each {
                EachPlayer::Roll => "each_player_rolls",
                EachPlayer::Copy => "each_player_copies",
            };
            let items = items_below([node]);
            if !items.is_empty() {
                study.state(&say!(words, key, rewards = words.all_of(items)));
            }
        }
        if matches!(&node.body, Body::Custom(custom) if custom.code.is_none()) {
            match &node.extras().label {
                Some(label) => study.state(&say!(words, "custom", label = words.name(label))),
                None => unlabelled.push(node),
            }
        }
    }
    if unlabelled.is_empty() {
        return Ok(());
    }
    Err(needs_label(unlabelled, "what this custom rule gives"))
}

fn state_at_least(study: &Study<'_>, node: &Node) {
    let Body::Choice(choice) = &node.body else {
        return;
    };
    let Some(guarantee) = &choice.guarantee else {
        return;
    };
    let words = &study.words;
    let entries = choice.entries.iter().zip(&guarantee.is_target);
    let targets = entries.filter(|(_, is_target)| **is_target);
    let rewards = words.any_of(targets.flat_map(|(entry, _)| items_of_body(entry)));
    let count = words.whole(guarantee.count);
    study.state(&match node.rolls.bounds() {
        Some(rolls) => {
            let total = words.span(rolls.min, Some(rolls.max));
            say!(
                words,
                "at_least_of",
                count = count,
                total = total,
                rewards = rewards
            )
        }
        None => say!(words, "at_least_of_some", count = count, rewards = rewards),
    });
}
