//! State that is the same for every player, such as the count toward a spark.
//!
//! It would multiply the states of all other rules. So it is played once, and what its rules give
//! on each kill becomes a schedule.

use std::mem;

use super::records::{PlayMoves, Rota, Situation, Step};
use crate::{
    odds::{
        kill::{distribution::Combine, parts::KillStep},
        math::budget::{Exactly, Intractable},
        waiting::model::Group,
    },
    support::collections::IndexSet,
    table::node::Node,
};

impl<'t> PlayMoves<'_, 't> {
    /// Replaces the steps of each part whose states follow from the number of kills alone.
    pub(super) fn find_rotas(&mut self, group: &Group<'t>, start: &Situation) -> Exactly<()> {
        let is_plain = self.order.is_some() && !self.has_turns && !self.timers.runs();
        for part in group
            .parts
            .iter()
            .filter(|_| is_plain && group.parts.len() > 1)
        {
            let Some(slot) = part.steps.first().map(|step| group.slots[step.position]) else {
                continue;
            };
            let is_fixed = |node: &Node| {
                let uses = node.analysis.uses;
                node.analysis.kills_horizon == 0 && !uses.clock && !uses.many_states
            };
            let is_own = |step: &KillStep<'_>| {
                group.slots[step.position] == slot && step.nodes.iter().all(is_fixed)
            };
            if !part.has_memory
                || !part.counters.is_empty()
                || slot >= self.model.source_count()
                || self.slots[slot].count.is_some()
                || !part.steps.iter().all(is_own)
            {
                continue;
            }
            let all = mem::take(&mut self.slots[slot].steps);
            let is_in_part = |step: &KillStep<'_>| {
                let mut own = part.steps.iter();
                own.any(|own| own.position == step.position)
            };
            let (own, others) = all.iter().copied().partition(is_in_part);
            self.slots[slot].steps = own;
            let rota = self.rota(slot, start.clone())?;
            self.slots[slot].steps = if rota.is_some() { others } else { all };
            let gives = |rota: &Rota| rota.kills.iter().any(|(steps, _)| !steps.is_empty());
            self.slots[slot].rotas.extend(rota.filter(gives));
        }
        Ok(())
    }

    /// Plays a source's steps until a state comes back. `None` if chance decides a state.
    fn rota(&mut self, slot: usize, mut situation: Situation) -> Exactly<Option<Rota>> {
        const MAX_KILLS: usize = 20_000;
        let mut seen = IndexSet::default();
        let mut kills = Vec::new();
        while seen.insert(situation.clone()) {
            let mut given = Vec::new();
            for index in 0..self.slots[slot].steps.len() {
                let step = Step::Rules {
                    slot,
                    index,
                    kills: Some(0),
                    clock: 0,
                };
                let (ends, _) = self.play(&step, situation)?;
                self.evaluator.budget().spend(64)?;
                let ((first, _), _) = ends.first().ok_or(Intractable)?;
                situation = first.clone();
                if seen.len() > MAX_KILLS
                    || situation.next_bag().is_some()
                    || ends.keys().any(|(end, _)| *end != situation)
                {
                    return Ok(None);
                }
                if ends.keys().any(|(_, gains)| gains.len() > 0) {
                    let gains = ends.into_iter().map(|((_, own), p)| (own, p.to_bits()));
                    given.push(self.step_id(Step::Given(slot, gains.collect())));
                }
            }
            kills.push((given, 1));
        }
        for index in (1..kills.len()).rev() {
            if kills[index - 1].0 == kills[index].0 {
                kills[index - 1].1 += kills[index].1;
            }
        }
        let start = seen.get_index_of(&situation).unwrap_or(0);
        Ok(Some(Rota { kills, start }))
    }
}
