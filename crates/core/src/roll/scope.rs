//! What a rule inherits from the rules around it.

use std::num::NonZeroU32;

use crate::{
    FactValue, Rarity, Symbol,
    format::Rounding,
    model::fraction::Fraction,
    table::{node::Node, op::Mode},
};

/// What the rules around a rule have set.
///
/// It has only what a rule needs while it runs. A rule that just marks its stacks, as `hidden` does,
/// marks them when it ends.
#[derive(Clone, Copy)]
pub(super) struct Scope<'s> {
    /// The facts that `with` has set.
    pub(super) bound: &'s [(Symbol, FactValue)],
    pub(super) scale: Option<&'s Fraction>,
    pub(super) round: Rounding,
    pub(super) rarity: Option<Rarity>,
    pub(super) props: Option<&'s PropLayer<'s>>,
    pub(super) player: usize,
    /// The number of stacks at which the enclosing `limit` is reached.
    pub(super) stop_at: usize,
    /// The index of the first stack inside the enclosing `unique_items`.
    pub(super) unique_from: Option<u32>,
    pub(super) skip_owned: Option<NonZeroU32>,
    pub(super) mode: Mode,
    pub(super) copy_to_party: bool,
    /// How many props' tables it is inside.
    pub(super) prop_depth: u8,
    /// Inside a prop's `table`, whose drops only become a list of ids.
    pub(super) keeps_only_ids: bool,
}

/// Whose earlier drops a rule can see.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum DropOwner {
    Player(usize),
    /// The stack whose props are being rolled at this depth.
    Props(u8),
}

impl Scope<'_> {
    /// The scope of a table's own rules. It is made at compile time, so that a roll need not.
    #[inline]
    pub(super) fn root(mode: Mode) -> &'static Scope<'static> {
        static ROOTS: [Scope<'static>; 8] = {
            let (mut roots, mut index) = ([Scope::EMPTY; 8], 0);
            while index < 8 {
                roots[index].mode = Mode::ALL[index];
                index += 1;
            }
            roots
        };
        &ROOTS[mode.index()]
    }

    pub(super) const EMPTY: Self = Self {
        bound: &[],
        scale: None,
        round: Rounding::Down,
        rarity: None,
        props: None,
        player: 0,
        stop_at: usize::MAX,
        unique_from: None,
        skip_owned: None,
        mode: Mode::PLAIN,
        copy_to_party: false,
        prop_depth: 0,
        keeps_only_ids: false,
    };

    #[inline]
    pub(super) fn excludes_items(&self) -> bool {
        self.mode.has(Mode::EXCLUDING)
    }

    #[inline]
    pub(super) fn in_prop(&self) -> bool {
        self.prop_depth > 0
    }

    pub(super) fn owner(&self, player: usize) -> DropOwner {
        if self.in_prop() {
            DropOwner::Props(self.prop_depth)
        } else {
            DropOwner::Player(player)
        }
    }
}

/// A rule that has props, with the facts that were set at that rule.
pub(super) struct PropLayer<'s> {
    pub(super) node: &'s Node,
    pub(super) bound: &'s [(Symbol, FactValue)],
    pub(super) outer: Option<&'s PropLayer<'s>>,
}
