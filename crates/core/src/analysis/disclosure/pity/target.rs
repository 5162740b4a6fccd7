//! The rewards that a pity counter is for.

use crate::{
    ItemId, Rarity, Symbol,
    analysis::disclosure::{
        reach::{Input, items_of_body, rules_of_body},
        result::DisclosedChance,
        sections::name_at,
        study::{Study, Worded, stacks_of},
        words::say,
    },
    odds::{StackFilter, answers::one_state::Situation, asking::keys::Key},
    support::{
        collections::{HashSet, IndexMap, IndexSet},
        text::capitalized,
    },
    table::{
        choice::Group,
        definitions::Targets,
        node::{Body, Node},
    },
};

pub(super) struct Target {
    pub(super) items: Vec<ItemId>,
    /// Those that a hit can give if it is not featured.
    pub(super) unfeatured: IndexSet<ItemId>,
    /// How many rules draw the counter.
    pub(super) rules: usize,
    /// Whether something that is no hit can drop one of them too.
    has_other_rule: bool,
    /// Whether a player cannot tell such a drop from a hit, by its rarity or its amount.
    pub(super) drops_elsewhere: bool,
    rarity: Option<Rarity>,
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
        let sources = Sources::of_each(study, &items, &drawn);
        let names = Vec::from_iter(sources.iter().map(|own| own.own_name(study)));
        let has_other = |own: &Sources<'_>| own.has_other(study, counter);
        let is_hidden =
            |(own, name): (&Sources<'_>, &Option<String>)| has_other(own) && name.is_none();
        let drops_elsewhere = match rarity {
            // The other rule's stack has to be of this rarity to be mistaken for a hit.
            Some(rarity) => sources
                .iter()
                .any(|own| has_other(own) && own.places_at(study, rarity) > own.hits.len()),
            None => sources.iter().zip(&names).any(is_hidden),
        };
        let names = (names.into_iter().zip(&items))
            .map(|(name, item)| name.unwrap_or_else(|| words.item(*item)));
        let [bare, one] = match rarity {
            Some(rarity) => [words.id(&rarity), words.one_of_rarity(rarity)],
            None if is_long => {
                study.state(&say!(
                    words,
                    "top_prizes",
                    rewards = words.list("list_and", names)
                ));
                ["top_prize", "a_top_prize"].map(|key| say!(words, key))
            }
            None => {
                let any = words.list("list_or", names);
                [any.clone(), any]
            }
        };
        Self {
            has_other_rule: sources.iter().any(has_other),
            drops_elsewhere,
            items,
            unfeatured,
            rules,
            rarity,
            bare,
            one,
        }
    }

    /// The chance that the counter gives one of them on the next roll.
    pub(super) fn figure(
        &self,
        study: &Study<'_>,
        counter: Symbol,
        situation: &Situation,
    ) -> Worded<DisclosedChance> {
        let odds = study.odds(situation)?;
        let [hit, empty] =
            [Key::Hit(counter), Key::EmptyHit(counter)].map(|key| odds.chance_of(key));
        let (name, stacks) = match self.rarity {
            Some(rarity) => (
                say!(study.words, "any_of_rarity", rarity = self.bare),
                StackFilter::rarity(rarity),
            ),
            None => (capitalized(&self.bare), stacks_of(&self.items)),
        };
        let is_one_draw = || {
            odds.total(Key::Draw(counter))
                .is_none_or(|own| own.mean < 1.0 + 1e-9)
        };
        let chance = match self.has_other_rule {
            _ if empty == 0.0 => hit,
            false => study.any_of(situation, &self.items)?[0],
            true if is_one_draw() => hit - empty,
            true => return Err(study.imprecise(&self.items)),
        };
        Ok(DisclosedChance {
            name,
            amount: None,
            chance,
            stacks,
            among: None,
            counter: Some(counter),
            amount_words: Default::default(),
        })
    }
}

/// The rules that drop one item: as a counter's hit, and in other ways.
struct Sources<'n> {
    item: ItemId,
    hits: Vec<&'n Node>,
    others: Vec<&'n Node>,
}

impl<'n> Sources<'n> {
    /// The hits are the rules in the bodies of the `drawn` rules.
    fn of_each(study: &Study<'n>, items: &[ItemId], drawn: &[&Node]) -> Vec<Self> {
        let hits = drawn.iter().flat_map(|node| rules_of_body(node));
        let hits: HashSet<_> = hits.map(Node::address).collect();
        let mut rules: IndexMap<ItemId, Vec<&Node>> =
            items.iter().map(|item| (*item, Vec::new())).collect();
        for &node in &study.nodes {
            if let Some(own) = node.item().and_then(|drop| rules.get_mut(&drop.item)) {
                own.push(node);
            }
        }
        let split = |(item, own): (ItemId, Vec<&'n Node>)| {
            let (hits, others) = own
                .into_iter()
                .partition(|node| hits.contains(&node.address()));
            Self { item, hits, others }
        };
        rules.into_iter().map(split).collect()
    }

    fn has_other(&self, study: &Study<'_>, counter: Symbol) -> bool {
        // A rule is both if two rules use its table.
        let mut places = study.reach.places[&self.item].iter();
        !self.others.is_empty() || places.any(|place| !place.reads(Input::Counter(counter)))
    }

    fn places_at(&self, study: &Study<'_>, rarity: Rarity) -> usize {
        let places = study.reach.places[&self.item].iter();
        places.filter(|place| place.rarity == Some(rarity)).count()
    }

    /// The name with the rarity or the amount that tells its one hit from all its other stacks.
    fn own_name(&self, study: &Study<'_>) -> Option<String> {
        let ([hit], [_, ..]) = (&self.hits[..], &self.others[..]) else {
            return None;
        };
        if let Some(rarity) = hit.rarity.filter(|own| self.places_at(study, *own) == 1) {
            return Some(name_at(study, self.item, Some(rarity)));
        }
        let amount = |node: &Node| node.item()?.amount.constant();
        let own = amount(hit)?;
        let is_apart = |other: &&Node| {
            amount(other).is_some_and(|other| other.max < own.min || own.max < other.min)
        };
        let is_scaled = study.nodes.iter().any(|node| node.extras().scale.is_some());
        let words = &study.words;
        (self.others.iter().all(is_apart) && !is_scaled)
            .then(|| words.with_amount(&words.item(self.item), &words.range(&(own.min..=own.max))))
    }
}
