//! The rewards that a pity counter is for.

use std::ops::RangeInclusive;

use crate::{
    ItemId, Rarity, Symbol,
    analysis::disclosure::{
        reach::{Input, items_of_body, rules_of_body},
        result::DisclosedChance,
        study::{Study, Worded, stacks_of},
        words::say,
    },
    odds::{StackFilter, answers::one_state::Situation, asking::keys::Key},
    support::{
        collections::{HashSet, IndexSet},
        text::capitalized,
    },
    table::{
        choice::Group,
        definitions::Targets,
        node::{Body, ItemDrop, Node},
    },
};

pub(super) struct Target {
    pub(super) items: Vec<ItemId>,
    /// Those that a hit can give if it is not featured.
    pub(super) unfeatured: IndexSet<ItemId>,
    /// How many rules draw the counter.
    pub(super) rules: usize,
    /// Whether a rule that is no hit can drop one of them too, and a player cannot tell.
    pub(super) drops_elsewhere: bool,
    rarity: Option<Rarity>,
    /// The amount of its one item, if that tells it from the item's other stacks.
    pub(super) amount: Option<RangeInclusive<u64>>,
    /// `legendary`, and `a legendary`.
    pub(super) bare: String,
    pub(super) one: String,
}

impl Target {
    pub(super) fn of(study: &Study<'_>, counter: Symbol) -> Self {
        let mut items = IndexSet::default();
        let mut unfeatured = IndexSet::default();
        let mut rarity = None;
        let mut drawn = Vec::new();
        let mut rules = 0;
        for node in &study.nodes {
            let mut tiers = node.tiers().iter();
            let Some(rank) = tiers.position(|tier| tier.counter.rules.name == counter) else {
                continue;
            };
            rules += 1;
            match &node.body {
                Body::Choice(choice) if !choice.tiers.is_empty() => {
                    let groups = [false, true].map(|featured| Group::target(rank, featured));
                    let entries = choice.entries.iter().zip(&choice.groups);
                    for (entry, group) in entries.filter(|(_, group)| groups.contains(group)) {
                        items.extend(items_of_body(entry));
                        drawn.push(entry);
                        if *group == groups[0] {
                            unfeatured.extend(items_of_body(entry));
                        }
                    }
                    if let Some(Targets::Rarity(own)) = choice.tiers[rank].counter.targets {
                        rarity = Some(own);
                    }
                }
                _ => {
                    items.extend(items_of_body(node));
                    drawn.push(node);
                }
            }
        }
        let words = &study.words;
        let items = Vec::from_iter(items);
        let rarity = rarity.filter(|_| items.len() > 1);
        let is_long = items.len() > 2 && study.table.counters().len() == 1;
        let amount = match drawn[..] {
            [only] => own_amount(study, only),
            _ => None,
        };
        let [bare, one] = match rarity {
            _ if let Some(amount) = &amount => {
                [(); 2].map(|()| words.with_amount(&words.item(items[0]), &words.range(amount)))
            }
            Some(rarity) => [words.id(&rarity), words.one_of_rarity(rarity)],
            None if is_long => {
                let rewards = words.all_of(items.iter().copied());
                study.state(&say!(words, "top_prizes", rewards = rewards));
                ["top_prize", "a_top_prize"].map(|key| say!(words, key))
            }
            None => [(); 2].map(|()| words.any_of(items.iter().copied())),
        };
        Self {
            drops_elsewhere: amount.is_none() && has_other_rule(study, counter, &items, &drawn),
            items,
            unfeatured,
            rules,
            rarity,
            amount,
            bare,
            one,
        }
    }

    /// The chance of one of them on the next roll, from any rule.
    pub(super) fn figure(
        &self,
        study: &Study<'_>,
        counter: Symbol,
        situation: &Situation,
    ) -> Worded<DisclosedChance> {
        let odds = study.odds(situation)?;
        let (name, stacks, chance) = match (self.rarity, &self.items[..]) {
            (Some(rarity), _) => (
                say!(study.words, "any_of_rarity", rarity = self.bare),
                StackFilter::rarity(rarity),
                odds.chance_of(Key::Rarity(rarity)),
            ),
            (None, [item]) => (
                self.bare.clone(),
                StackFilter::item(*item),
                match self.amount {
                    Some(_) => odds.chance_of(Key::Hit(counter)),
                    None => odds.chance(*item),
                },
            ),
            (None, items) => {
                let is_hit = !self.drops_elsewhere && odds.chance_of(Key::EmptyHit(counter)) == 0.0;
                let chance = match is_hit {
                    true => odds.chance_of(Key::Hit(counter)),
                    false => study.any_of(situation, items)?[0],
                };
                (capitalized(&self.bare), stacks_of(items), chance)
            }
        };
        Ok(DisclosedChance {
            name,
            amount: self.amount.clone(),
            chance,
            stacks,
            among: None,
            amount_words: Default::default(),
        })
    }
}

/// Whether one of `items` can drop outside the bodies of the `drawn` rules.
fn has_other_rule(study: &Study<'_>, counter: Symbol, items: &[ItemId], drawn: &[&Node]) -> bool {
    let inside = drawn.iter().flat_map(|node| rules_of_body(node));
    let inside: HashSet<_> = inside.map(Node::address).collect();
    let is_other = |node: &&Node| {
        node.item().is_some_and(|drop| items.contains(&drop.item))
            && !inside.contains(&node.address())
    };
    // The rules of a table are inside and outside if two rules use that table.
    let mut places = items.iter().flat_map(|item| &study.reach.places[item]);
    study.nodes.iter().any(is_other) || places.any(|place| !place.reads(Input::Counter(counter)))
}

/// The amount of a rule's item, if other rules give that item too, and never such a stack.
fn own_amount(study: &Study<'_>, rule: &Node) -> Option<RangeInclusive<u64>> {
    let drop = rule.item()?;
    let own = drop.amount.constant()?;
    let others = study
        .nodes
        .iter()
        .filter(|node| node.address() != rule.address());
    let others = others.filter_map(|node| node.item());
    let others = Vec::from_iter(others.filter(|other| other.item == drop.item));
    let is_apart = |other: &&ItemDrop| {
        let amount = other.amount.constant();
        amount.is_some_and(|other| other.max < own.min || own.max < other.min)
    };
    let is_scaled = study.nodes.iter().any(|node| node.extras().scale.is_some());
    (!others.is_empty() && others.iter().all(is_apart) && !is_scaled).then_some(own.min..=own.max)
}
