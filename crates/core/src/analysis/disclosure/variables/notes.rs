//! The sentences that go with the table of some variables.

use crate::{
    ItemId,
    analysis::disclosure::{
        reach::{Input, Place, items_of_body},
        study::{Study, labelled},
        words::say,
    },
    memory::{Per, Variable},
    support::collections::IndexSet,
};

pub(super) fn caveats(study: &Study<'_>, group: &[&Variable]) -> IndexSet<String> {
    let words = &study.words;
    let mut notes = IndexSet::default();
    for variable in group {
        if let Some(reset) = variable.reset {
            let time = words.duration(reset.seconds);
            notes.insert(say!(words, "count_restarts", time = time));
        }
        if variable.per == Per::World {
            notes.insert(say!(words, "count_shared"));
        }
    }
    notes
}

/// A label can say what the rules do not, such as when the game restarts the count.
pub(super) fn label_notes(study: &Study<'_>, inputs: &[Input]) -> IndexSet<String> {
    let words = &study.words;
    let readers = inputs.iter().flat_map(|input| study.readers(*input));
    let note = |(node, _)| {
        let (label, _) = labelled(node)?;
        let mut items = items_of_body(node);
        items.retain(|item| study.reach.places[item].len() == 1);
        let (rewards, label) = (words.any_of(items), words.name(label));
        (!rewards.is_empty()).then(|| say!(words, "count_label", rewards = rewards, label = label))
    };
    readers.filter_map(note).collect()
}

/// Warns if a reward that moves the variables also drops from a rule that does not.
pub(super) fn elsewhere_note(
    study: &Study<'_>,
    group: &[&Variable],
    told: &IndexSet<ItemId>,
) -> Option<String> {
    let words = &study.words;
    // Stages are worded from what all rules that use the variables do together.
    let is_apart = |place: &Place<'_>| {
        let uses = |own: &&Variable| {
            place.updates.contains(&own.name) || place.reads(Input::Variable(own.name))
        };
        !group.iter().any(uses)
    };
    let mut elsewhere = Vec::new();
    for (item, places) in &study.reach.places {
        let is_mixed = |own: &&Variable| {
            let moving = places.iter().filter(|at| at.updates.contains(&own.name));
            (1..places.len()).contains(&moving.count())
        };
        if group.iter().any(is_mixed) && (told.contains(item) || places.iter().any(is_apart)) {
            elsewhere.push(*item);
        }
    }
    (!elsewhere.is_empty())
        .then(|| say!(words, "count_elsewhere", rewards = words.any_of(elsewhere)))
}
