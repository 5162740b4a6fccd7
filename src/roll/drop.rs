//! Making stacks: amounts, stock, copies and forced drops.

use super::{Props, Stack, StepKind, run::Run, scope::Scope};
use crate::{
    Limit, Table,
    state::ForcedDrop,
    table::{definitions::Pool, node::ItemDrop},
};

impl Run<'_> {
    #[inline]
    pub(super) fn drop_item(&mut self, drop: &ItemDrop, scope: &Scope<'_>) {
        if (scope.unique_from.is_some() || scope.skip_owned)
            && self.look(scope, |eval_context| eval_context.excludes(drop.item))
        {
            return self.note(|| StepKind::Skipped(drop.item));
        }
        let span = drop
            .amount
            .constant()
            .unwrap_or_else(|| drop.amount.span(&self.facts(scope)));
        let amount = scope
            .scale
            .scale(self.dice.within(scope.stream.details(), span));
        let amount = self.at_most(Limit::Amount, amount);
        if amount == 0 {
            return;
        }
        let stack = Stack {
            item: drop.item,
            amount,
            rarity: scope.rarity.or_else(|| drop.listed_rarity()),
            player: scope.player,
            props: if scope.props.is_some() && !scope.naming {
                self.props(scope)
            } else {
                Props::default()
            },
            pity: scope.hit.copied(),
            hidden: scope.hidden,
            global: scope.global,
        };
        if !scope.copies {
            return self.give(stack, drop.stock.as_deref(), scope.naming);
        }
        for player in 0..self.encounter.party_size() {
            if self.rolled.stacks.len() < scope.stop_at {
                self.give(
                    Stack {
                        player,
                        ..stack.clone()
                    },
                    drop.stock.as_deref(),
                    false,
                );
            }
        }
    }

    #[inline]
    fn give(&mut self, mut stack: Stack, pool: Option<&Pool>, naming: bool) {
        if self.rolled.stacks.len() as u64 >= Limit::Stacks.max() {
            return self.halt(Limit::Stacks);
        }
        if let Some(pool) = pool {
            stack.amount = stack.amount.min(self.stock_left(pool));
            if stack.amount == 0 {
                return self.note(|| StepKind::Unavailable);
            }
            match &mut self.stock {
                Some(ledger) => ledger.take(pool, self.clock, stack.amount),
                None => *self.notes.taken.entry(pool.name).or_default() += stack.amount,
            }
        }
        if self.tracks_items || naming {
            self.notes.latest.insert(
                ((!naming).then_some(stack.player), stack.item),
                self.rolled.stacks.len(),
            );
        }
        self.note(|| StepKind::Dropped {
            item: stack.item,
            amount: stack.amount,
        });
        self.rolled.stacks.push(stack);
    }

    pub(super) fn stock_left(&self, pool: &Pool) -> u64 {
        match &self.stock {
            Some(ledger) => ledger.left(pool, self.clock),
            None => pool.schedule.full() - self.notes.taken.get(&pool.name).copied().unwrap_or(0),
        }
    }

    /// Gives the next forced drop of the source and of each player, and says whether one takes the roll's place.
    #[inline]
    pub(super) fn drop_forced(&mut self, table: &Table) -> bool {
        if self.encounter.source.forced.is_empty()
            && self
                .encounter
                .players
                .iter()
                .all(|player| player.forced.is_empty())
        {
            return false;
        }
        let players = self.encounter.players.iter_mut().enumerate();
        let holders = std::iter::once((0, &mut self.encounter.source)).chain(players);
        let due: Vec<(usize, ForcedDrop)> = holders
            .filter_map(|(player, actor)| Some((player, actor.forced.take_for(table.id())?)))
            .collect();
        for (player, forced) in due.iter().filter(|(_, forced)| forced.amount > 0) {
            let rarity = forced.rarity.or_else(|| table.rarity_of(forced.item));
            self.note(|| StepKind::Forced(forced.item));
            self.give(
                Stack {
                    rarity,
                    player: *player,
                    ..Stack::new(forced.item, forced.amount)
                },
                None,
                false,
            );
        }
        due.iter()
            .any(|(player, forced)| *player == 0 && forced.instead)
    }
}
