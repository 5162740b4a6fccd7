//! A flat form of the most common kind of table, for the fast path of a roll: items and picks of
//! items, with constant chances, rolls and amounts.

use super::{
    choice::ChoiceKind,
    node::{Body, Choice, Node},
};
use crate::{ItemId, Rarity, chance::FeaturedSplit, format::spelling::Span, fraction::Fraction};

/// The flat form of one top-level rule.
pub(crate) struct SimpleRule {
    /// The body runs if a random number below `chance_of` is below `chance`.
    pub(crate) chance: u64,
    pub(crate) chance_of: u64,
    pub(crate) rolls: Span,
    /// One for each entry of a pick, or one for an item. `None` drops nothing.
    pub(crate) drops: Box<[Option<SimpleDrop>]>,
}

#[derive(Clone, Copy)]
pub(crate) struct SimpleDrop {
    pub(crate) item: ItemId,
    pub(crate) rarity: Option<Rarity>,
    pub(crate) amount: Span,
}

impl SimpleRule {
    /// `None` unless every rule is simple.
    pub(crate) fn from_nodes(nodes: &[Node]) -> Option<Box<[Self]>> {
        nodes.iter().map(Self::new).collect()
    }

    fn new(node: &Node) -> Option<Self> {
        let chance = node
            .chance
            .as_ref()
            .map_or(Some(Fraction::ONE), |chance| chance.constant())?
            .exact()?;
        if node.extras.is_some() {
            return None;
        }
        let drops = match &node.body {
            Body::Choice(choice) if is_simple(choice) => choice
                .entries
                .iter()
                .map(|entry| SimpleDrop::from_entry(entry, node.rarity))
                .collect::<Option<_>>()?,
            body => [SimpleDrop::from_body(body, node.rarity)?].into(),
        };
        Some(Self {
            chance: *chance.numer(),
            chance_of: *chance.denom(),
            rolls: node.rolls.constant()?,
            drops,
        })
    }
}

/// Whether it is a `pick` with fixed weights and at most one counter, which features nothing.
fn is_simple(choice: &Choice) -> bool {
    let Some(fixed) = &choice.fixed else {
        return false;
    };
    let has_simple_pity = fixed.pity.as_ref().is_none_or(|pity| {
        pity.draw.can_miss
            && matches!(&pity.draw.tiers[..], [tier] if tier.featured == FeaturedSplit::Never)
    });
    choice.kind == ChoiceKind::Pick && !choice.unique && has_simple_pity
}

// These return `None` if the rule is not simple, and `Some(None)` if it drops nothing.
impl SimpleDrop {
    fn from_entry(entry: &Node, outer: Option<Rarity>) -> Option<Option<Self>> {
        let runs_once = entry.extras.is_none()
            && entry.chance.is_none()
            && entry.rolls.constant() == Some(Span::exactly(1));
        Self::from_body(&entry.body, entry.rarity.or(outer)).filter(|_| runs_once)
    }

    fn from_body(body: &Body, rarity: Option<Rarity>) -> Option<Option<Self>> {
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
