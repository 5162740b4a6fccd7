//! Lowers a compiled rule to its [`Program`].

use super::{
    choice::ChoiceKind,
    node::{Body, Node},
    op::{Drops, FixedDrop, Mode, Op, Ops, Program},
};
use crate::{format::spelling::Span, memory::Per, support::sort::ColdSort};

impl Program {
    pub(crate) fn new(node: &Node) -> Self {
        let extras = node.extras();
        let chance = node.chance.as_ref().filter(|_| extras.pity.is_none());
        let chance = chance.and_then(|chance| chance.constant()?.exact());
        let drops = drops(node);
        let mut prop_names: Box<[_]> = extras.props.iter().map(|rule| rule.name).collect();
        prop_names.cold_sort();
        let keys = keys(node);
        let ops = |mode: Mode| {
            let is_traced = mode.has(Mode::TRACED);
            let is_fixed = chance.is_some() && !is_traced;
            let is_decorated = extras.copies() || extras.scale.is_some() || !prop_names.is_empty();
            let inside = mode.with(Mode::DECORATED, is_decorated).with(
                Mode::EXCLUDING,
                extras.unique_items || extras.skip_owned.is_some(),
            );
            keys.with(Op::Record, is_traced)
                .with(Op::Available, may_be_unavailable(&node.body, inside))
                .with(Op::FixedChance, is_fixed)
                .with(Op::Chance, node.chance.is_some() && !is_fixed)
                .with(body(node, &drops, inside), true)
        };
        Self {
            by_mode: Mode::ALL.map(ops),
            chance: chance.map_or([1, 1], |chance| [*chance.numer(), *chance.denom()]),
            drops,
            prop_names,
        }
    }
}

/// The operations that are the same in every mode.
fn keys(node: &Node) -> Ops {
    let extras = node.extras();
    let restricts = extras.limit.is_some()
        || extras.round.is_some()
        || extras.unique_items
        || extras.skip_owned.is_some();
    // An item has its own rarity in its drop.
    let passes_rarity = node.rarity.is_some() && node.item().is_none();
    let variables = extras.update.iter().map(|update| update.variable.per);
    let mut changed = variables.chain(node.deck().map(|rule| rule.deck.per));
    let is_personal = extras.skip_owned.is_some() || changed.any(|per| per == Per::Player);
    let rolls_facts = node.has_random_with();
    Ops::default()
        .with(Op::EachPlayer, extras.each_player.is_some())
        .with(Op::Hide, extras.hidden)
        .with(Op::KeepStream, extras.stream.is_some())
        .with(Op::Chains, extras.has_chains())
        .with(Op::With, !extras.with.is_empty() && !rolls_facts)
        .with(Op::RandomWith, rolls_facts)
        .with(Op::Condition, extras.is_conditional())
        .with(Op::Stream, extras.stream.is_some())
        .with(Op::Restrict, restricts)
        .with(Op::Scale, extras.scale.is_some())
        .with(Op::Decorate, passes_rarity || !extras.props.is_empty())
        .with(Op::Personal, is_personal)
        .with(Op::Effects, extras.has_effects())
}

fn may_be_unavailable(body: &Body, mode: Mode) -> bool {
    match body {
        Body::Item(drop) => drop.stock.is_some(),
        Body::Choice(choice) => {
            choice.kind == ChoiceKind::Pick && choice.fixed_weights(mode).is_none()
        }
        _ => false,
    }
}

/// The simplest operation that can run the body.
fn body(node: &Node, drops: &Drops, mode: Mode) -> Op {
    // A limit of 0 can stop the first run.
    let is_general = mode.has(Mode::TRACED) || node.extras().limit == Some(0);
    let Some(rolls) = node.rolls.constant().filter(|_| !is_general) else {
        return Op::Repeat;
    };
    let is_once = rolls == Span::exactly(1);
    let is_plain = mode == Mode::PLAIN;
    match (&node.body, drops) {
        (Body::Item(_), Drops::One(_)) if is_plain && is_once => Op::Drop,
        (Body::Item(_), Drops::One(drop)) if is_plain && drop.amount.min > 0 => Op::Drops,
        (Body::Item(_), _) if is_once => Op::Item,
        (Body::All(_) | Body::Table(_), _) if is_once => Op::Call,
        (Body::Choice(choice), _) if choice.fixed_weights(mode).is_some() => match drops {
            Drops::All(_)
                if is_plain && choice.kind == ChoiceKind::Pick && choice.tiers.len() < 2 =>
            {
                Op::PickDrops
            }
            _ if is_once => Op::Entry,
            _ => Op::Repeat,
        },
        _ => Op::Repeat,
    }
}

fn drops(node: &Node) -> Drops {
    let Body::Choice(choice) = &node.body else {
        return fixed_drop(node).map_or(Drops::None, Drops::One);
    };
    let drop_of = |entry: &Node| {
        let runs_once = entry.chance.is_none() && entry.rolls_once();
        fixed_drop(entry).filter(|_| runs_once && keys(entry) == Ops::default())
    };
    let drops: Box<[_]> = choice.entries.iter().map(drop_of).collect();
    let all = drops.iter().copied().collect::<Option<_>>();
    all.map_or(Drops::Some(drops), Drops::All)
}

fn fixed_drop(node: &Node) -> Option<FixedDrop> {
    let (drop, amount) = match &node.body {
        Body::Nothing => (None, Span::exactly(0)),
        Body::Item(drop) if drop.stock.is_none() => (Some(drop), drop.amount.constant()?),
        _ => return None,
    };
    Some(FixedDrop {
        item: drop.map(|drop| drop.item),
        amount,
        own_rarity: node.rarity,
        listed_rarity: drop.and_then(|drop| drop.listed_rarity()),
    })
}
