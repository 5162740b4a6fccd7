//! Rolls a table whose rules are all plain, without setting up the walk.
//!
//! That set-up would take as long as the rolls themselves. The result is the same.

use super::{
    dice::ChoiceRng,
    plain::{Inherited, PlainRun},
    rolled::Rolled,
};
use crate::{
    Encounter, Generator, LootState, Pity, Table,
    rng::Keyed,
    table::{node::Node, plain::PlainRule},
};

/// Rolls and returns true, unless the table or the encounter needs the walk.
pub(super) fn try_roll(
    table: &Table,
    encounter: &mut Encounter,
    state: &mut LootState,
    rolled: &mut Rolled,
) -> bool {
    let Some(rules) = &table.0.plain_rules else {
        return false;
    };
    let killer = encounter.players.first();
    let is_forced = !encounter.source.forced.is_empty()
        || killer.is_some_and(|killer| !killer.forced.is_empty());
    let recipient = encounter.player_id(0);
    if encounter.players.len() > 1
        || is_forced
        || encounter.is_reroll()
        || encounter.has_exclusions()
        || state.generator() == Generator::Balatro
        || state.streams.seed_index(recipient).is_some()
    {
        return false;
    }
    rolled.begin(state, false);
    rolled.work = table.0.analysis.work;
    rolled.mistyped_fact = None;
    let id = table.id();
    let kills = state.kills_mut(id, recipient);
    *kills = kills.saturating_add(1);

    let streams = &mut state.streams;
    let source = encounter.source.id.as_ref();
    let (slot, key) = streams.find(id.as_str(), id.stable_hash(), recipient, source);
    let keyed = streams
        .keyed
        .at_mut(slot)
        .next_roll(streams.run.seed.key(), key);
    let details = keyed.details();
    let nodes = &table.0.rules.nodes;
    let pity = encounter.pity_mut(0);
    if streams.generator == Generator::Mulberry32 {
        let rng = &mut streams.run.mulberry32;
        *rng = roll_rules(rules, nodes, pity, rng.clone(), details, rolled);
    } else {
        roll_rules(rules, nodes, pity, keyed, details, rolled);
    }
    true
}

/// Returns the generator of choices as the rolls leave it.
#[inline(always)]
fn roll_rules<R: ChoiceRng>(
    rules: &[PlainRule],
    nodes: &[Node],
    mut pity: Option<&mut Pity>,
    choices: R,
    details: Keyed,
    rolled: &mut Rolled,
) -> R {
    let mut run = PlainRun {
        choices,
        details,
        inherited: Inherited::default(),
        rolled,
    };
    for (rule, node) in rules.iter().zip(nodes) {
        if run.choices.ticket(rule.chance_of) < rule.chance {
            let rolls = rule.rolls.min + run.choices.ticket(rule.rolls.width());
            run.inherited.rarity = node.rarity;
            run.repeat(node, rolls, pity.as_deref_mut());
        }
    }
    run.choices
}
