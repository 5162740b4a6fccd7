//! What a rule can see when it runs. Rolls and odds both decide conditions through it.

use std::{cell::Cell, sync::LazyLock};

use smallvec::SmallVec;

use super::{
    choice::ChoiceKind,
    definitions::Pool,
    node::{Body, Node},
};
use crate::{
    FactValue, ItemId, LootFacts, Symbol,
    formula::{BuiltIn, FactRef, FactSource, Holder},
};

/// The facts that `with` has set.
pub(crate) type Bindings = SmallVec<[(Symbol, FactValue); 6]>;

#[derive(Clone, Copy)]
pub(crate) struct Facts<'a> {
    pub(crate) bound: &'a [(Symbol, FactValue)],
    pub(crate) recipient: &'a LootFacts,
    pub(crate) source: &'a LootFacts,
    pub(crate) world: &'a LootFacts,
    pub(crate) players: u64,
    pub(crate) kills: u64,
    /// Notes a fact that the game gave the wrong type. Its default is used.
    pub(crate) mistyped: &'a Cell<Option<Symbol>>,
}

impl Facts<'_> {
    pub(crate) fn given(&self, name: Symbol, holder: Holder) -> Option<&FactValue> {
        match holder {
            Holder::Recipient => self.recipient.get(name),
            Holder::Source => self.source.get(name),
            Holder::World => self.world.get(name),
            Holder::Nearest => {
                let bound = self
                    .bound
                    .iter()
                    .find(|(bound, _)| *bound == name)
                    .map(|(_, value)| value);
                bound.or_else(|| {
                    [self.recipient, self.source, self.world]
                        .into_iter()
                        .find_map(|facts| facts.get(name))
                })
            }
        }
    }

    /// The bindings inside `node`. Its own formulas see only those from outside.
    pub(crate) fn bind(&self, node: &Node) -> Bindings {
        let own = &node.extras().with;
        let kept = self
            .bound
            .iter()
            .filter(|(name, _)| own.iter().all(|(set, _)| set != name))
            .cloned();
        kept.chain(
            own.iter()
                .map(|(name, formula)| (*name, formula.value(self).finite())),
        )
        .collect()
    }
}

impl FactSource for Facts<'_> {
    fn fact(&self, fact: &FactRef) -> FactValue {
        static KILLS: LazyLock<FactRef> = LazyLock::new(|| BuiltIn::Kills.fact());
        match self.given(fact.name, fact.holder) {
            Some(value) if value.kind() == fact.default.kind() => return value.clone(),
            Some(_) => self.mistyped.set(Some(fact.name)),
            None => {}
        }
        match fact.built_in {
            Some(BuiltIn::Players) => self.players.into(),
            Some(BuiltIn::Kills) => self.kills.into(),
            Some(BuiltIn::FirstKill) => (self.fact(&KILLS).as_number() == Some(0.0)).into(),
            Some(BuiltIn::Luck) | None => fact.default.clone(),
        }
    }
}

/// What is left to drop, as far as this kill has gone.
pub(crate) trait Supply {
    /// Whether the item has dropped below the enclosing `unique_items`.
    fn is_repeat(&self, item: ItemId) -> bool;
    fn is_owned(&self, item: ItemId) -> bool;
    fn stock_left(&self, pool: &Pool) -> u64;
}

#[derive(Clone, Copy)]
pub(crate) struct EvalContext<'a> {
    pub(crate) facts: Facts<'a>,
    pub(crate) unique_items: bool,
    pub(crate) skip_owned: bool,
    pub(crate) supply: &'a dyn Supply,
    pub(crate) work: &'a Cell<u64>,
}

impl EvalContext<'_> {
    pub(crate) fn spend(&self, work: u64) {
        self.work.set(self.work.get().saturating_add(work));
    }

    /// Looks from inside `node`, with its `with` and `skip_owned`.
    pub(crate) fn entering<T>(&self, node: &Node, look: impl FnOnce(&EvalContext<'_>) -> T) -> T {
        let Some(extras) = &node.extras else {
            return look(self);
        };
        let bound = self.facts.bind(node);
        look(&EvalContext {
            facts: Facts {
                bound: &bound,
                ..self.facts
            },
            skip_owned: self.skip_owned || extras.skip_owned,
            ..*self
        })
    }

    /// Whether `when` holds, seen from inside `node`.
    pub(crate) fn allows(&self, node: &Node) -> bool {
        node.extras()
            .when
            .as_ref()
            .is_none_or(|when| when.formula.holds(&self.facts))
    }

    /// The rest of a rule's condition, seen from inside: it is not sold out, and its `pick` has an entry.
    pub(crate) fn is_supplied(&self, body: &Body) -> bool {
        match body {
            Body::Item(drop) => drop
                .stock
                .as_ref()
                .is_none_or(|pool| self.supply.stock_left(pool) > 0),
            Body::Choice(choice) if choice.kind == ChoiceKind::Pick => choice.has_entry(self),
            _ => true,
        }
    }

    pub(crate) fn excludes(&self, item: ItemId) -> bool {
        (self.unique_items && self.supply.is_repeat(item))
            || (self.skip_owned && self.supply.is_owned(item))
    }
}
