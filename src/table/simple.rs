//! The commonest kind of table, laid out flat: items and picks of items, with constant chances, rolls and amounts.

use super::{
    choice::{Choice, ChoiceKind, Fixed},
    node::{Body, Node},
};
use crate::{ItemId, Rarity, chance::FeaturedSplit, format::spelling::Span, fraction::Fraction};

/// One of a table's own rules, in the place of its node.
pub(crate) struct SimpleRule {
    /// The body runs if a ticket below `chance_of` is below `chance`.
    pub(crate) chance: u64,
    pub(crate) chance_of: u64,
    pub(crate) rolls: Span,
    /// One for each entry of a pick, or one for an item. `None` drops nothing.
    pub(crate) leaves: Box<[Option<Leaf>]>,
}

#[derive(Clone, Copy)]
pub(crate) struct Leaf {
    pub(crate) item: ItemId,
    pub(crate) rarity: Option<Rarity>,
    pub(crate) amount: Span,
}

impl SimpleRule {
    /// `None` unless every rule is simple.
    pub(crate) fn all_of(nodes: &[Node]) -> Option<Box<[Self]>> {
        nodes.iter().map(Self::of).collect()
    }

    fn of(node: &Node) -> Option<Self> {
        let chance = node
            .chance
            .as_ref()
            .map_or(Some(Fraction::ONE), |chance| chance.constant())?
            .exact()?;
        let leaves = match &node.body {
            _ if node.extras.is_some() => return None,
            Body::Choice(choice) if is_simple(choice) => choice
                .entries
                .iter()
                .map(|entry| Leaf::of_entry(entry, node.rarity))
                .collect::<Option<_>>()?,
            body => [Leaf::of(body, node.rarity)?].into(),
        };
        Some(Self {
            chance: *chance.numer(),
            chance_of: *chance.denom(),
            rolls: node.rolls.constant()?,
            leaves,
        })
    }
}

/// It has fixed weights, and at most one counter, which features nothing.
fn is_simple(choice: &Choice) -> bool {
    let has_simple_pity = |fixed: &Fixed| match fixed
        .pity
        .as_ref()
        .map(|pity| (&pity.draw.tiers[..], pity.draw.can_miss))
    {
        None => true,
        Some(([tier], true)) => tier.featured == FeaturedSplit::Never,
        Some(_) => false,
    };
    choice.kind == ChoiceKind::Pick
        && !choice.unique
        && choice.fixed.as_ref().is_some_and(has_simple_pity)
}

impl Leaf {
    fn of_entry(entry: &Node, outer: Option<Rarity>) -> Option<Option<Self>> {
        let runs_once = entry.extras.is_none()
            && entry.chance.is_none()
            && entry.rolls.constant() == Some(Span::exactly(1));
        Self::of(&entry.body, entry.rarity.or(outer)).filter(|_| runs_once)
    }

    fn of(body: &Body, rarity: Option<Rarity>) -> Option<Option<Self>> {
        match body {
            Body::Nothing => Some(None),
            Body::Item(drop) if drop.stock.is_none() => Some(Some(Self {
                item: drop.item,
                rarity: rarity.or(drop.listed_rarity()),
                amount: drop.amount.constant()?,
            })),
            _ => None,
        }
    }
}
