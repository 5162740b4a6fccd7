//! A `skip_owned` pick whose entries differ only in weight, without a state for each subset.
//!
//! Such a pick hands out its items in the order in which independent exponential clocks would ring,
//! one for each entry, at the rate of its weight. A wait needs only how many others come before the
//! last target. So the others are handed out in a fixed order, and that target comes between them
//! with the chance that it has of being next.

use std::{cell::OnceCell, num::NonZeroU32, ptr};

use crate::{
    ItemId,
    formula::Formula,
    odds::{
        asking::{keys::Key, question::Question},
        math::budget::{Budget, Exactly},
    },
    support::collections::{HashMap, HashSet},
    table::{
        choice::ChoiceKind,
        node::{self, Body, Choice, Node},
    },
};

pub(crate) struct Race {
    is_target: Vec<bool>,
    /// The weights of the entries that the player lacks at the start: the others, then the targets.
    weights: [Vec<f64>; 2],
    /// For each number of others so far, the chance that the last target is next.
    hazards: OnceCell<Vec<f64>>,
}

/// By the address of the `pick`.
pub(crate) type Races = HashMap<usize, Race>;

impl Race {
    /// With fewer entries, the subsets are few.
    const LEAST_ENTRIES: usize = 5;

    pub(crate) fn for_key(question: &Question, key: Key) -> Races {
        match key {
            Key::Item(wanted) => Self::find(question, &|item| Some((item == wanted).into())),
            _ => Races::default(),
        }
    }

    /// Only the first `needs` targets are needs.
    pub(crate) fn for_needs(question: &Question, needs: usize) -> Races {
        let Some(wanted) = &question.wanted else {
            return Races::default();
        };
        if wanted
            .targets
            .iter()
            .any(|need| need.filter.items.is_empty())
        {
            return Races::default();
        }
        Self::find(question, &|item| match wanted.naming(item) {
            [] => Some(0),
            [target] if *target < needs => wanted.plain_amount(item),
            _ => None,
        })
    }

    /// `needed` is the amount that is asked of an item, or `None` if more than that is asked of it.
    fn find(question: &Question, needed: &dyn Fn(ItemId) -> Option<u64>) -> Races {
        let table = &question.table;
        let uses = table.0.analysis.uses;
        let mut races = Races::default();
        if !uses.owned || uses.amount || table.dependencies().custom_code {
            return races;
        }
        let nodes = table.nodes();
        let skips = |node: &Node| node.extras().skip_owned == Some(NonZeroU32::MIN);
        // A scale can round a stack away, and a chain is outside the `skip_owned` of its rule.
        let is_unfit = |node: &&Node| {
            node.extras().scale.is_some() || (skips(node) && node.extras().has_chains())
        };
        if nodes.iter().any(is_unfit) {
            return races;
        }
        let mut mentions: HashMap<ItemId, usize> = HashMap::default();
        for node in &nodes {
            let counted = node.all_formulas().flat_map(Formula::owned_items);
            for item in counted
                .map(|(item, _)| item)
                .chain(node.item().map(|own| own.item))
            {
                *mentions.entry(item).or_default() += 1;
            }
        }
        let roots = table.lists().flat_map(|rules| &rules.nodes);
        let outside = node::descendants_where(roots, |node| !skips(node));
        let outside: HashSet<_> = outside.into_iter().map(Node::address).collect();
        let is_own = |entry: &Node| {
            let item = entry.item().map(|drop| drop.item);
            !outside.contains(&entry.address()) && item.is_some_and(|item| mentions[&item] == 1)
        };
        for node in nodes {
            if let Body::Choice(choice) = &node.body
                && choice.entries.len() >= Self::LEAST_ENTRIES
                && choice.entries.iter().all(is_own)
                && let Some(race) = Self::of(choice, question, needed)
            {
                races.insert(ptr::from_ref(&**choice).addr(), race);
            }
        }
        races
    }

    fn of(
        choice: &Choice,
        question: &Question,
        needed: &dyn Fn(ItemId) -> Option<u64>,
    ) -> Option<Self> {
        let is_plain = choice.kind == ChoiceKind::Pick
            && !choice.unique
            && choice.tiers.is_empty()
            && choice.deck.is_none()
            && choice.guarantee.is_none();
        let mut race = Self {
            is_target: Vec::new(),
            weights: Default::default(),
            hazards: OnceCell::new(),
        };
        let mut amounts = Vec::new();
        for (entry, share) in choice
            .entries
            .iter()
            .zip(&choice.shares)
            .filter(|_| is_plain)
        {
            let (drop, extras) = (entry.item()?, entry.extras());
            let is_sure = entry.chance.is_none()
                && entry.rolls_once()
                && drop.amount.constant()?.min > 0
                && drop.stock.is_none()
                && !(extras.is_conditional() || extras.has_effects() || extras.has_chains())
                && (extras.limit.is_none() && extras.pity.is_none() && !extras.hidden);
            let weight = share.constant().filter(|_| is_sure)?.to_f64();
            let amount = needed(drop.item)?;
            amounts.extend((amount > 0).then_some(amount));
            race.is_target.push(amount > 0);
            if weight > 0.0 && question.encounter.owned(0, drop.item) == 0 {
                race.weights[usize::from(amount > 0)].push(weight);
            }
        }
        let mut weights = race.weights.iter().flatten();
        let first = weights.next()?;
        // Entries of one weight are counted as alike items.
        let differs = weights.any(|weight| weight != first);
        (differs && (amounts.len() == 1 || amounts.iter().all(|own| *own == 1))).then_some(race)
    }

    /// Replaces the weights of the entries that are left with those of the fixed order.
    pub(crate) fn reweigh(&self, weights: &mut [f64], budget: &mut Budget) -> Exactly<()> {
        let [others, targets] = [false, true].map(|wanted| {
            let entries = 0..self.is_target.len();
            Vec::from_iter(
                entries.filter(|own| self.is_target[*own] == wanted && weights[*own] > 0.0),
            )
        });
        let hazard = match (targets.len(), others.len()) {
            (0, _) => 0.0,
            (1, left @ 1..) => {
                if self.hazards.get().is_none() {
                    budget.spend((self.is_target.len() as u64).pow(2) * 100)?;
                }
                self.hazards.get_or_init(|| self.solve())[self.weights[0].len() - left]
            }
            _ => 1.0,
        };
        weights.fill(0.0);
        for (entries, weight) in [(targets, hazard), (others, 1.0 - hazard)] {
            if let Some(first) = entries.first() {
                weights[*first] = weight;
            }
        }
        Ok(())
    }

    /// Integrates over the time at which the last target's clock rings.
    ///
    /// Over the logarithm of that time the integrand is smooth and falls to 0 at both ends, so a
    /// plain sum converges fast.
    fn solve(&self) -> Vec<f64> {
        let [others, targets] = &self.weights;
        let slowest = targets.iter().copied().fold(f64::MAX, f64::min);
        let total: f64 = others.iter().chain(targets).sum();
        let step = (0.5 / ((others.len() + targets.len()) as f64).sqrt()).min(0.2);
        let mut chances = vec![0.0; others.len() + 1];
        let mut rung = chances.clone();
        let mut time = 45.0 / slowest;
        while time * total > 1e-13 {
            let has_rung = |weight: &f64| -(-weight * time).exp_m1();
            let rates = targets.iter().map(|own| own * time / (own * time).exp_m1());
            rung.fill(0.0);
            rung[0] = targets.iter().map(has_rung).product::<f64>() * rates.sum::<f64>();
            for (count, weight) in others.iter().enumerate() {
                let (yes, no) = (has_rung(weight), (-weight * time).exp());
                for index in (1..=count + 1).rev() {
                    rung[index] = rung[index] * no + rung[index - 1] * yes;
                }
                rung[0] *= no;
            }
            for (chance, more) in chances.iter_mut().zip(&rung) {
                *chance += more;
            }
            time *= (-step).exp();
        }
        let mut later = 0.0;
        for chance in chances.iter_mut().rev() {
            later += *chance;
            // Every order can happen, and the longest wait depends on that.
            *chance = (*chance / later).max(1e-300).min(1.0_f64.next_down());
        }
        chances
    }
}
