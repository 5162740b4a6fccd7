//! Sentences for the rules that no dial covers.

use super::{
    at_least,
    dial::Dial,
    reach::{Input, items_below},
    roll_odds::is_near,
    study::{Study, Worded, needs_label},
    words::{MAX_NAMES, say},
};
use crate::{
    ItemId,
    format::EachPlayer,
    support::collections::HashSet,
    table::node::{self, Body, Node},
};

pub(super) fn state_rules(study: &Study<'_>, dials: &[Dial<'_>]) -> Worded<()> {
    let words = &study.words;
    let mut unlabelled = Vec::new();
    for &node in &study.nodes {
        at_least::state(study, node, dials)?;
        state_each_player(study, node);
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

fn state_each_player(study: &Study<'_>, node: &Node) {
    let Some(each) = node.extras().each_player else {
        return;
    };
    let (words, items) = (&study.words, items_below([node]));
    let has_shared_limit = study.limits_around(node).next().is_some()
        || study
            .reach
            .of_items(items.iter().copied())
            .iter()
            .any(|own| study.is_shared(*own));
    let key = match each {
        EachPlayer::Roll if has_shared_limit => "each_player_tries",
        EachPlayer::Roll => "each_player_rolls",
        EachPlayer::Copy => "each_player_copies",
    };
    if !items.is_empty() {
        let mut sentences = vec![say!(words, key, rewards = words.all_of(items))];
        sentences.extend(has_shared_limit.then(|| say!(words, "each_player_limit")));
        study.state(&sentences.join(" "));
    }
}

/// A pity counter says this beside its guarantee.
pub(super) fn state_sharing(study: &Study<'_>, dials: &[Dial<'_>]) {
    let inputs = dials.iter().flat_map(|dial| &dial.inputs);
    for &input in inputs.filter(|own| !matches!(own, Input::Counter(_))) {
        let words = &study.words;
        if let Some(tables) = study.shared_with(input) {
            let items = study.items_reading(&[input]).into_iter();
            let rewards = words.some_of(items.map(|item| words.item(item)).collect());
            study.state(&say!(
                words,
                "shared_progress",
                tables = tables,
                rewards = rewards
            ));
        }
    }
}

/// A sentence for each choice whose rewards cannot come together.
pub(super) fn alternatives(study: &Study<'_>) -> Vec<String> {
    const MAX_CHOICES: usize = 20;
    let words = &study.words;
    let is_once = |node: &Node| {
        let rolls = node.rolls.constant();
        rolls.is_some_and(|own| own.max == 1) && !matches!(node.body, Body::Custom(_))
    };
    let is_choice = |node: &Node| matches!(node.body, Body::Choice(_) | Body::First(_));
    let mut covered: HashSet<ItemId> = HashSet::default();
    let mut sentences = Vec::new();
    let choices = study.nodes.iter().filter(|node| is_choice(node));
    for node in choices.take(MAX_CHOICES) {
        let items = items_below([*node]);
        let gives_one = |own: &&Node| {
            is_once(own)
                && !own.extras().has_chains()
                && (is_choice(own) || own.body.children().len() <= 1)
        };
        let is_new = |item: &ItemId| !covered.contains(item) && study.reach.places[item].len() == 1;
        if items.len() < 2
            || !items.iter().all(is_new)
            || !node::descendants([*node]).iter().all(gives_one)
        {
            continue;
        }
        // The rules around it may still run it several times.
        let found = study.any_of(&study.start, &items);
        if !found.is_ok_and(|[chance, stacks]| chance > 0.0 && is_near(chance, stacks)) {
            continue;
        }
        covered.extend(items.iter().copied());
        if items.len() == study.reach.places.len() {
            sentences.push(say!(words, "one_reward"));
        } else if items.len() <= MAX_NAMES {
            sentences.push(say!(words, "one_of_these", rewards = words.any_of(items)));
        }
    }
    sentences
}
