//! Simulates kills under the assumptions of the odds.
//!
//! The seed is fixed, and streams ignore their names. So an estimate is the same each time, whatever
//! the table's file is called.

use super::settling::Lasting;
use crate::{
    Limit, Rarity, Roller, Stack,
    model::stack::PityDraw,
    odds::asking::{keys::Key, question::Question},
    roll::play::{Play, Player},
    state::ForcedDrops,
    table::rule_analysis::VISIT_COST,
};

/// The rule visits that a simulation may take, for each kill that it is meant to rest on.
pub(crate) const VISITS_PER_KILL: u64 = 100;

pub(crate) struct Sampler<'q> {
    question: &'q Question,
    player: Player<'q>,
    /// The work of all kills so far.
    pub(crate) work: u64,
    /// The work that a simulation may take.
    pub(crate) budget: u64,
}

impl<'q> Sampler<'q> {
    pub(crate) fn new(question: &'q Question, play: Play) -> Self {
        let mut encounter = question.encounter.clone();
        for actor in encounter.players.iter_mut().chain([&mut encounter.source]) {
            actor.forced = ForcedDrops::default();
        }
        let options = question.options;
        let kills = encounter.take_kills().unwrap_or(options.kills);
        let mut player = Player::new(&question.table, encounter, Roller::new("odds"), play)
            .after_kills(kills)
            .ignoring_names();
        if options.by_rule {
            player = player.with_receipts();
        }
        Self {
            question,
            player,
            work: 0,
            budget: options
                .simulated_kills
                .saturating_mul(VISITS_PER_KILL * VISIT_COST),
        }
    }

    /// Goes on as a new player.
    pub(crate) fn restart(&mut self) {
        self.player.restart();
    }

    /// Gives `found` each number that the player has now, as far as rules can tell its values apart.
    pub(super) fn lasting_state(&self, mut found: impl FnMut(Lasting, f64)) {
        let Question { table, survey, .. } = self.question;
        let dependencies = table.dependencies();
        let mut encounter = self.player.encounter().clone();
        encounter
            .world_memory
            .clone_from(&self.player.state().memory);
        let memory = encounter.used_memory_of_killer(table);
        for variable in dependencies
            .updated
            .iter()
            .filter_map(|name| table.variable(*name))
        {
            if let Some(value) = survey
                .memory
                .distinct_value(variable, memory.value(variable))
            {
                found(Lasting::Variable(variable.name), value as f64);
            }
        }
        for &deck in &dependencies.decks {
            let drawn = memory.drawn_cards(deck).map(|(_, copies)| copies as f64);
            found(Lasting::Deck(deck), drawn.sum());
        }
        if let Some(pity) = encounter.pity(0) {
            let pity = survey.miss_caps.apply(pity.clone(), |_| true);
            for &counter in &dependencies.counters {
                found(Lasting::Counter(counter), pity.misses(counter) as f64);
            }
        }
    }

    /// Rolls a kill, and gives `found` each key that the killer got, with its amount and rarity.
    ///
    /// Returns the limit that the kill exceeded, if any.
    pub(crate) fn kill(
        &mut self,
        mut found: impl FnMut(Key, u64, Option<Rarity>),
    ) -> Option<Limit> {
        #[cfg(feature = "cli")]
        crate::support::cancel::check();
        let rolled = self.player.kill();
        self.work += rolled.work + VISIT_COST;
        if let Some(receipt) = &rolled.receipt {
            for (rule, event) in &receipt.events {
                found(Key::Rule(*rule, *event), 1, None);
            }
            return rolled.cut_short;
        }
        find_keys(self.question, &rolled.stacks, &rolled.draws, found);
        rolled.cut_short
    }
}

/// Gives `found` each key that the killer got, with its amount and rarity.
pub(crate) fn find_keys(
    question: &Question,
    stacks: &[Stack],
    draws: &[PityDraw],
    mut found: impl FnMut(Key, u64, Option<Rarity>),
) {
    let options = question.options;
    let listing = &question.survey.listing;
    for stack in stacks.iter().filter(|stack| stack.player == 0) {
        if (stack.hidden && !options.hidden) || (stack.global && !options.globals) {
            continue;
        }
        let by_rarity = listing.has_several_rarities(stack.item);
        let mut keys = Key::of_stack(stack.item, stack.rarity, by_rarity);
        if options.by_outcome {
            keys.push(Key::Outcome(stack.item, stack.rarity, None));
        }
        if let Some(wanted) = &question.wanted
            && wanted.targets.iter().any(|need| need.filter.matches(stack))
        {
            keys.push(Key::Match);
        }
        for key in keys {
            found(key, stack.amount, stack.rarity);
        }
    }
    for draw in draws.iter().filter(|draw| draw.player == 0) {
        found(Key::Draw(draw.counter), 1, None);
        if draw.hit {
            found(Key::Hit(draw.counter), 1, None);
        }
        if draw.featured {
            found(Key::FeaturedHit(draw.counter), 1, None);
        }
    }
}
