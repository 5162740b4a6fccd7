//! Lists the formulas of one rule. Those of props and stream names change no odds, and are left out.

use super::{
    choice::Share,
    node::{Body, Node},
    values::{Chance, Number, Quantity},
};
use crate::{Symbol, formula::Formula};

impl Node {
    /// The formulas that are evaluated before the body runs, apart from those of `with`.
    pub(crate) fn entry_formulas(&self) -> Vec<&Formula> {
        let extras = self.extras();
        let mut formulas: Vec<_> = extras.when.iter().map(|when| &when.formula).collect();
        formulas.extend(
            self.chance
                .iter()
                .filter_map(|chance| chance.plain.formula()),
        );
        formulas.extend(extras.scale.iter().filter_map(Number::formula));
        formulas.extend(self.rolls.formulas());
        formulas
    }

    /// The formulas that decide what drops, apart from those of `with`.
    pub(crate) fn drop_formulas(&self) -> Vec<&Formula> {
        let mut formulas = self.entry_formulas();
        formulas.extend(self.shares().iter().filter_map(Share::formula));
        formulas.extend(
            self.item()
                .into_iter()
                .flat_map(|drop| drop.amount.formulas()),
        );
        formulas
    }

    pub(crate) fn with_formulas(&self) -> impl Iterator<Item = &Formula> {
        self.extras().with.iter().map(|(_, formula)| formula)
    }

    /// The facts that its `with` sets to random values.
    pub(crate) fn rolled_facts(&self) -> Vec<Symbol> {
        let with = self.extras().with.iter();
        let random = with.filter(|(_, formula)| formula.is_random());
        random.map(|(name, _)| *name).collect()
    }

    pub(crate) fn has_random_with(&self) -> bool {
        self.with_formulas().any(Formula::is_random)
    }

    pub(crate) fn update_formulas(&self) -> impl Iterator<Item = &Formula> {
        self.extras().update.iter().map(|update| &update.formula)
    }

    pub(crate) fn all_formulas(&self) -> impl Iterator<Item = &Formula> {
        let others = self.with_formulas().chain(self.update_formulas());
        self.drop_formulas().into_iter().chain(others)
    }

    /// Its own chance, and those that are the shares of its entries.
    pub(crate) fn chances(&self) -> impl Iterator<Item = &Chance> {
        let of_entries = self.shares().iter().filter_map(|share| match share {
            Share::Chance(chance) => Some(chance),
            _ => None,
        });
        self.chance.iter().chain(of_entries)
    }

    pub(crate) fn shares(&self) -> &[Share] {
        match &self.body {
            Body::Choice(choice) => &choice.shares,
            _ => &[],
        }
    }
}

impl Share {
    pub(crate) fn formula(&self) -> Option<&Formula> {
        match self {
            Self::Weight(weight) => weight.formula(),
            Self::Chance(chance) => chance.plain.formula(),
            Self::Rest => None,
        }
    }
}

impl Number {
    pub(crate) fn formula(&self) -> Option<&Formula> {
        match self {
            Self::Formula(formula) => Some(formula),
            Self::Constant(_) => None,
        }
    }
}

impl Quantity {
    pub(crate) fn formulas(&self) -> &[Formula] {
        match self {
            Self::Random { formula, .. } => std::slice::from_ref(formula),
            Self::Formulas { ends, .. } => &ends[..],
            Self::Constant(_) | Self::Dice(_) => &[],
        }
    }
}
