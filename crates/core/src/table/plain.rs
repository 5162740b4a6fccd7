//! Finds the rules that are plain: an item, or a choice of items, with constant amounts.

use super::{
    choice::ChoiceKind,
    node::{Body, Choice, Node, PlainBody, PlainDrop},
};
use crate::{Rarity, chance::FeaturedSplit, format::spelling::Span};

impl PlainBody {
    pub(crate) fn new(body: &Body) -> Self {
        let (drops, has_plain_weights): (Box<[_]>, _) = match body {
            Body::Item(_) => ([PlainDrop::from_body(body, None)].into(), true),
            // The walk ends such a rule at once.
            Body::Nothing => ([PlainDrop::from_body(body, None)].into(), false),
            Body::Choice(choice) => {
                let drops = choice.entries.iter().map(PlainDrop::from_entry);
                (drops.collect(), has_plain_weights(choice))
            }
            _ => return Self::default(),
        };
        Self {
            is_complete: has_plain_weights && drops.iter().all(Option::is_some),
            drops,
        }
    }
}

/// Whether it is a `pick` with fixed weights and at most one counter, which features nothing.
fn has_plain_weights(choice: &Choice) -> bool {
    let Some(fixed) = &choice.fixed else {
        return false;
    };
    let has_plain_pity = fixed.pity.as_ref().is_none_or(|pity| {
        pity.draw.can_miss
            && matches!(&pity.draw.tiers[..], [tier] if tier.featured == FeaturedSplit::Never)
    });
    choice.kind == ChoiceKind::Pick && !choice.unique && has_plain_pity
}

impl Node {
    /// Whether its keys are at most `chance`, `rolls`, `rarity`, its body and its names.
    fn has_plain_keys(&self) -> bool {
        let extras = self.extras();
        !self.changes_scope
            && extras.each_player.is_none()
            && !extras.is_conditional()
            && !extras.has_chains()
            && extras.pity.is_none()
    }

    /// `None` unless it reads no fact and its body is plain.
    pub(crate) fn as_plain(&self) -> Option<PlainRule> {
        let chance = match &self.chance {
            Some(chance) => chance.constant()?.exact()?,
            None => 1.into(),
        };
        let is_plain = self.plain.is_complete || matches!(self.body, Body::Nothing);
        (is_plain && self.has_plain_keys()).then_some(PlainRule {
            chance: *chance.numer(),
            chance_of: *chance.denom(),
            rolls: self.rolls.constant()?,
        })
    }
}

pub(crate) struct PlainRule {
    /// The body runs if a random number below `chance_of` is below `chance`.
    pub(crate) chance: u64,
    pub(crate) chance_of: u64,
    pub(crate) rolls: Span,
}

impl PlainDrop {
    fn from_entry(entry: &Node) -> Option<Self> {
        let runs_once = entry.chance.is_none() && entry.rolls.constant() == Some(Span::exactly(1));
        if !runs_once || !entry.has_plain_keys() {
            return None;
        }
        Self::from_body(&entry.body, entry.rarity)
    }

    fn from_body(body: &Body, own_rarity: Option<Rarity>) -> Option<Self> {
        match body {
            Body::Nothing => Some(Self {
                item: None,
                amount: Span::exactly(0),
                own_rarity: None,
                listed_rarity: None,
            }),
            Body::Item(drop) if drop.stock.is_none() => Some(Self {
                item: Some(drop.item),
                amount: drop.amount.constant()?,
                own_rarity,
                listed_rarity: drop.listed_rarity(),
            }),
            _ => None,
        }
    }
}
