//! One roll in progress: what it holds, and the limits on its work.

use std::cell::Cell;

use rand_core::Rng;

use super::{
    Rolled, Roller, Step, StepKind,
    dice::{Dice, OpenStream},
    scope::Scope,
};
use crate::{
    Encounter, ItemId, Limit, Symbol, Table,
    collections::HashMap,
    state::{Ledger, Occasion},
    table::{
        choice::Weighed,
        definitions::Pool,
        eval_context::{EvalContext, Facts, Supply},
        rule_analysis::{MAX_WORK, VISIT},
    },
};

/// Buffers that outlive a roll only so that the next need not allocate them.
#[derive(Clone, Default)]
pub(super) struct Scratch {
    open_streams: Vec<OpenStream>,
    notes: Notes,
}

#[derive(Clone, Default)]
pub(super) struct Notes {
    /// Each player's earlier rolls of this table.
    pub(super) kills: Vec<u64>,
    pub(super) stream_name: String,
    pub(super) weighed: Weighed,
    /// The entries that the `unique` picks now running have chosen, outermost first.
    pub(super) chosen: Vec<usize>,
    /// The index of the latest stack of each item, by [`Scope::bucket`].
    pub(super) latest: HashMap<(Option<usize>, ItemId), usize>,
    /// What this roll has taken, when every roll finds the pools full.
    pub(super) taken: HashMap<Symbol, u64>,
}

pub(super) struct Run<'r> {
    pub(super) encounter: &'r mut Encounter,
    pub(super) dice: Dice<'r>,
    /// `None` when every roll finds the pools full.
    pub(super) stock: Option<&'r mut Ledger>,
    pub(super) clock: f64,
    pub(super) notes: &'r mut Notes,
    pub(super) rolled: &'r mut Rolled,
    pub(super) tracks_items: bool,
    pub(super) is_halted: bool,
    work: Cell<u64>,
    pub(super) mistyped: Cell<Option<Symbol>>,
    pub(super) depth: usize,
}

impl Run<'_> {
    pub(super) fn roll(
        roller: &mut Roller,
        table: &Table,
        encounter: &mut Encounter,
        own: Option<&mut dyn Rng>,
    ) {
        let Roller {
            state,
            settings,
            scratch: Scratch {
                open_streams,
                notes,
            },
            rolled,
        } = roller;
        rolled.begin(state, settings.receipts);
        notes.latest.clear();
        notes.taken.clear();
        notes.kills.clear();

        // Read first and counted after, so that players who share a count each see it as it was.
        let recipient = |player: usize| {
            encounter
                .players
                .get(player)
                .and_then(|player| player.id.as_ref())
        };
        let party = 0..encounter.party_size();
        notes.kills.extend(
            party
                .clone()
                .map(|player| state.kills(table.id(), recipient(player))),
        );
        party.for_each(|player| {
            *state.kills_mut(table.id(), recipient(player)) = notes.kills[player].saturating_add(1)
        });

        let uses = table.0.analysis.uses;
        let mut run = Run {
            clock: state.clock(),
            encounter,
            dice: Dice::new(
                &mut state.streams,
                open_streams,
                own.map(|own| own as &mut dyn Rng),
            ),
            stock: (!settings.full_stock).then_some(&mut state.stock),
            notes,
            rolled,
            tracks_items: uses.unique_items || uses.skip_owned,
            is_halted: false,
            work: Cell::new(0),
            mistyped: Cell::new(None),
            depth: 0,
        };
        if !run.drop_forced(table) {
            if run.encounter.occasion == Occasion::Death {
                table
                    .0
                    .globals
                    .iter()
                    .filter(|rules| !rules.nodes.is_empty())
                    .for_each(|rules| run.root(rules, true));
            }
            run.root(&table.0.rules, false);
        }
        (run.rolled.work, run.rolled.mistyped_fact) = (run.work.get(), run.mistyped.get());
    }

    /// Counts a visit, and says whether no limit stops it.
    #[inline]
    pub(super) fn may_go_on(&mut self, scope: &Scope<'_>) -> bool {
        if self.is_halted || self.rolled.stacks.len() >= scope.stop_at {
            return false;
        }
        self.work.set(self.work.get().saturating_add(VISIT));
        if self.work.get() > MAX_WORK {
            self.halt(Limit::Visits);
        }
        !self.is_halted
    }

    #[cold]
    pub(super) fn halt(&mut self, limit: Limit) {
        (self.is_halted, self.rolled.cut_short) = (true, Some(limit));
    }

    /// Holds a formula's result to its limit.
    #[inline]
    pub(super) fn at_most(&mut self, limit: Limit, count: u64) -> u64 {
        if count > limit.max() {
            self.rolled.cut_short.get_or_insert(limit);
        }
        count.min(limit.max())
    }

    #[inline]
    pub(super) fn facts<'a>(&'a self, scope: &'a Scope<'_>) -> Facts<'a> {
        self.encounter.facts(
            scope.player,
            self.notes.kills[scope.player],
            scope.bound,
            &self.mistyped,
        )
    }

    /// Asks the questions that rolls and odds share.
    pub(super) fn look<T>(
        &self,
        scope: &Scope<'_>,
        question: impl FnOnce(&EvalContext<'_>) -> T,
    ) -> T {
        question(&EvalContext {
            facts: self.facts(scope),
            unique_items: scope.unique_from.is_some(),
            skip_owned: scope.skip_owned,
            supply: &SoFar { run: self, scope },
            work: &self.work,
        })
    }

    #[inline]
    pub(super) fn note(&mut self, kind: impl FnOnce() -> StepKind) {
        if let Some(receipt) = &mut self.rolled.receipt {
            receipt.steps.push(Step {
                depth: self.depth,
                kind: kind(),
            });
        }
    }
}

struct SoFar<'a, 'r> {
    run: &'a Run<'r>,
    scope: &'a Scope<'a>,
}

impl Supply for SoFar<'_, '_> {
    fn is_repeat(&self, item: ItemId) -> bool {
        // A prop's names are taken back out of the stacks, which leaves stale indices behind.
        let is_there = |index: usize| {
            self.run
                .rolled
                .stacks
                .get(index)
                .is_some_and(|stack| stack.item == item)
        };
        let latest = self.run.notes.latest.get(&(self.scope.bucket(), item));
        latest
            .zip(self.scope.unique_from)
            .is_some_and(|(&index, from)| index >= from && is_there(index))
    }

    fn is_owned(&self, item: ItemId) -> bool {
        self.run.encounter.owns(self.scope.player, item)
            || self
                .run
                .notes
                .latest
                .contains_key(&(self.scope.bucket(), item))
    }

    fn stock_left(&self, pool: &Pool) -> u64 {
        self.run.stock_left(pool)
    }
}
