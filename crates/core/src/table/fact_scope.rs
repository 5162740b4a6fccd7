//! The facts that a rule can read when it runs.

use std::{
    cell::{Cell, RefCell},
    sync::LazyLock,
};

use smallvec::SmallVec;

use crate::{
    FactValue, ItemId, LootFacts, LootMemory, Symbol,
    formula::{BuiltIn, FactOwner, FactRef, FactSource, Formula},
    memory::{MemoryKey, Per},
    model::owned::{Gained, OwnedItems},
    support::collections::HashSet,
};

/// The facts that `with` has set.
pub(crate) type Bindings = SmallVec<[(Symbol, FactValue); 6]>;

/// A bare name is looked up in `bound`, `recipient`, `source` and `world`, in that order.
#[derive(Clone, Copy)]
pub(crate) struct FactScope<'a> {
    pub(crate) bound: &'a [(Symbol, FactValue)],
    pub(crate) recipient: &'a LootFacts,
    pub(crate) source: &'a LootFacts,
    pub(crate) world: &'a LootFacts,
    pub(crate) players: u64,
    pub(crate) kills: u64,
    pub(crate) clock: f64,
    pub(crate) own_memory: &'a LootMemory,
    pub(crate) world_memory: &'a LootMemory,
    /// What the recipient had at the start.
    pub(crate) owned: Option<&'a OwnedItems>,
    /// What the earlier kills of a wait have added. The drops of this kill do not count, or one
    /// offer would unlock another beside it.
    pub(crate) gained: &'a Gained,
    /// If set, it collects the state that rules read.
    pub(crate) reads: Option<&'a RefCell<StateReads>>,
    /// Records a fact whose value has the wrong type. Its default is used instead.
    pub(crate) mistyped: &'a Cell<Option<Symbol>>,
}

#[derive(Default)]
pub(crate) struct StateReads {
    pub(crate) memory: HashSet<MemoryKey>,
    pub(crate) owned: HashSet<ItemId>,
}

impl<'a> FactScope<'a> {
    /// The memory to read `key` from.
    pub(crate) fn memory(&self, key: MemoryKey, per: Per) -> &LootMemory {
        self.record_read(key);
        match per {
            Per::Player => self.own_memory,
            Per::World => self.world_memory,
        }
    }

    pub(crate) fn record_read(&self, key: MemoryKey) {
        if let Some(reads) = self.reads {
            reads.borrow_mut().memory.insert(key);
        }
    }

    #[inline]
    pub(crate) fn given(&self, name: Symbol, owner: FactOwner) -> Option<&'a FactValue> {
        match owner {
            FactOwner::Recipient => self.recipient.get(name),
            FactOwner::Source => self.source.get(name),
            FactOwner::World => self.world.get(name),
            FactOwner::Nearest => self.nearest(name),
        }
    }

    #[inline(always)]
    fn nearest(&self, name: Symbol) -> Option<&'a FactValue> {
        if let Some((_, value)) = self.bound.iter().find(|(bound, _)| *bound == name) {
            return Some(value);
        }
        if let Some(value) = self.recipient.get(name) {
            return Some(value);
        }
        if let Some(value) = self.source.get(name) {
            return Some(value);
        }
        self.world.get(name)
    }

    /// The usual case of [`fact`](FactSource::fact), with no copy made: a bare name that is given, or has
    /// its default. The value may have the wrong type.
    #[inline(always)]
    pub(crate) fn plain(&self, fact: &'a FactRef) -> Option<&'a FactValue> {
        if fact.variable.is_some() || fact.owner != FactOwner::Nearest {
            return None;
        }
        if let Some(value) = self.nearest(fact.name) {
            return Some(value);
        }
        matches!(fact.built_in, None | Some(BuiltIn::Luck)).then_some(&fact.default)
    }

    /// The bindings inside a rule whose `with` is `own`. Its formulas see only the outer bindings.
    pub(crate) fn bind(&self, own: &[(Symbol, Formula)]) -> Bindings {
        bind(self.bound, own, self)
    }
}

/// Like [`FactScope::bind`], with the formulas evaluated by `facts`.
pub(crate) fn bind(
    outer: &[(Symbol, FactValue)],
    own: &[(Symbol, Formula)],
    facts: &impl FactSource,
) -> Bindings {
    let kept = outer
        .iter()
        .filter(|(name, _)| own.iter().all(|(set, _)| set != name));
    let set = own
        .iter()
        .map(|(name, formula)| (*name, formula.value(facts).finite()));
    kept.cloned().chain(set).collect()
}

impl FactSource for FactScope<'_> {
    fn owned(&self, item: ItemId) -> u64 {
        if let Some(reads) = self.reads {
            reads.borrow_mut().owned.insert(item);
        }
        let before = self.owned.map_or(0, |owned| owned.count(item));
        before.saturating_add(self.gained.count(item))
    }

    fn fact(&self, fact: &FactRef) -> FactValue {
        static KILLS: LazyLock<FactRef> = LazyLock::new(|| BuiltIn::Kills.fact());
        if let Some(variable) = &fact.variable {
            let memory = self.memory(MemoryKey::Variable(fact.name), variable.per);
            return memory.value(variable).into();
        }
        match self.given(fact.name, fact.owner) {
            Some(value) if value.kind() == fact.default.kind() => return value.clone(),
            Some(_) => self.mistyped.set(Some(fact.name)),
            None => {}
        }
        match fact.built_in {
            Some(BuiltIn::Players) => self.players.into(),
            Some(BuiltIn::Clock) => (libm::floor(self.clock) + 0.0).into(),
            Some(BuiltIn::Kills) => self.kills.into(),
            Some(BuiltIn::FirstKill) => (self.fact(&KILLS).as_number() == Some(0.0)).into(),
            Some(BuiltIn::Luck) | None => fact.default.clone(),
        }
    }
}
