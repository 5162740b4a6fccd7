//! The most of an item that variables allow, without listing the states of the whole table.
//!
//! It follows only the variables that the item's own rules read or update. Everything else may go
//! either way. So the true ceiling can be lower, but is never higher.

use crate::{
    FactKind, ItemId, Symbol,
    formula::{FactRef, Formula, ValueRange},
    memory::Variable,
    odds::math::budget::{Budget, Exactly, Intractable},
    plan::Plan,
    support::{
        collections::{IndexMap, IndexSet},
        recursion::ensure_stack,
    },
    table::{
        choice::Share,
        node::{Body, Node},
        values::Number,
    },
};

#[derive(Clone, PartialEq, Eq, Hash)]
struct Player {
    values: Vec<i64>,
    amount: u64,
    /// Whether the rule that is running has dropped anything.
    has_dropped: bool,
}

type Players = IndexSet<Player>;

struct Walk<'t> {
    item: ItemId,
    needed: u64,
    variables: IndexMap<Symbol, &'t Variable>,
    budget: Budget,
}

/// The most of `item` that a player of a farm can get, if that is surely below `needed`.
pub(super) fn below(plan: &Plan, item: ItemId, needed: u64) -> Option<u64> {
    let rules = plan.all_rules();
    let nodes = rules.nodes();
    let mut variables = IndexMap::default();
    for node in nodes
        .iter()
        .filter(|node| node.item().is_some_and(|own| own.item == item))
    {
        let read = node.all_formulas().flat_map(Formula::facts);
        let updated = node.extras().update.iter().map(|own| &own.variable);
        for variable in read
            .filter_map(|fact| fact.variable.as_ref())
            .chain(updated)
        {
            variables.insert(variable.name, &**variable);
        }
    }
    let is_open = |node: &&Node| {
        node.extras().limit.is_some()
            || node.extras().scale.is_some()
            || matches!(node.body, Body::Custom(_))
    };
    if variables.is_empty()
        || plan.encounter.players.len() > 1
        || nodes.iter().any(is_open)
        || plan
            .sources()
            .any(|own| plan.encounter_with(own).is_reroll())
        || (plan.has_rates() && variables.values().any(|own| own.reset.is_some()))
    {
        return None;
    }
    let memory = plan.encounter.used_memory_of_killer(&rules);
    let start = Player {
        values: variables.values().map(|own| memory.value(own)).collect(),
        amount: 0,
        has_dropped: false,
    };
    let mut walk = Walk {
        item,
        needed,
        variables,
        budget: Budget(200_000),
    };
    let any_kill = |walk: &mut Walk<'_>, players: Players| {
        let mut after = Players::default();
        for table in plan.tables() {
            let mut own = players.clone();
            for rules in table.0.globals.iter() {
                own.extend(walk.list(&rules.nodes, own.clone())?);
            }
            for rules in table.own_lists() {
                own = walk.list(&rules.nodes, own)?;
            }
            after.extend(own);
        }
        Ok(after)
    };
    let all = walk
        .again_and_again(Players::from_iter([start]), any_kill)
        .ok()?;
    all.iter().map(|player| player.amount).max()
}

impl Walk<'_> {
    fn range(&self, formula: &Formula, player: &Player) -> ValueRange {
        ValueRange::of_formula(formula, &|fact: &FactRef| {
            let index = self.variables.get_index_of(&fact.name);
            match index.filter(|_| fact.variable.is_some()) {
                Some(index) => ValueRange::of_value(&player.values[index].into()),
                None if fact.default.kind() == FactKind::Bool => ValueRange::new(0.0, 1.0, false),
                None => ValueRange::unknown(false),
            }
        })
    }

    /// Everyone after `step` has run any number of times.
    fn again_and_again(
        &mut self,
        mut players: Players,
        step: impl Fn(&mut Self, Players) -> Exactly<Players>,
    ) -> Exactly<Players> {
        let mut known = 0;
        while known < players.len() {
            let new = players[known..].iter().cloned().collect();
            known = players.len();
            players.extend(step(self, new)?);
        }
        Ok(players)
    }

    fn list(&mut self, nodes: &[Node], mut players: Players) -> Exactly<Players> {
        for node in nodes {
            let mut after = Players::default();
            for player in players {
                after.extend(ensure_stack(|| self.rule(node, player))?);
            }
            players = after;
        }
        Ok(players)
    }

    /// Everyone after any of `nodes` have run, in order.
    fn some_of<'n>(
        &mut self,
        nodes: impl Iterator<Item = &'n Node>,
        mut players: Players,
    ) -> Exactly<Players> {
        for node in nodes {
            players.extend(self.list(std::slice::from_ref(node), players.clone())?);
        }
        Ok(players)
    }

    fn rule(&mut self, node: &Node, player: Player) -> Exactly<Players> {
        self.budget.spend(1)?;
        let extras = node.extras();
        let when = extras
            .when
            .as_ref()
            .map(|own| self.range(&own.formula, &player));
        let is_sure = when.is_none_or(|when| when.low >= 1.0)
            && node.rolls_once()
            && node.chance.is_none()
            && extras.exclusive.is_none();
        let mut after = Players::from_iter((!is_sure).then(|| player.clone()));
        if when.is_none_or(|when| when.high > 0.0) {
            let start = Players::from_iter([Player {
                has_dropped: false,
                ..player.clone()
            }]);
            let body = |walk: &mut Self, players| walk.body(node, players);
            let ends = if node.rolls_once() {
                body(self, start)
            } else {
                self.again_and_again(start, body)
            };
            for mut end in ends? {
                if end.has_dropped || matches!(node.body, Body::Nothing) {
                    end = self.update(node, end)?;
                }
                end.has_dropped |= player.has_dropped;
                after.insert(end);
            }
        }
        self.some_of(extras.chains(), after)
    }

    fn body(&mut self, node: &Node, mut players: Players) -> Exactly<Players> {
        match &node.body {
            Body::All(_) | Body::Table(_) => return self.list(node.body.children(), players),
            Body::First(entries) => return self.some_of(entries.iter(), players),
            Body::Item(drop) => {
                let most = drop.amount.constant().map_or(u64::MAX, |own| own.max);
                for mut player in players.clone() {
                    if drop.item == self.item {
                        player.amount = player.amount.saturating_add(most);
                    }
                    if player.amount >= self.needed {
                        return Err(Intractable);
                    }
                    player.has_dropped = true;
                    players.insert(player);
                }
            }
            Body::Choice(choice) => {
                for player in players.clone() {
                    for (entry, share) in choice.entries.iter().zip(&choice.shares) {
                        let is_out = matches!(share, Share::Weight(Number::Formula(weight))
                            if self.range(weight, &player).high <= 0.0);
                        if !is_out {
                            players.extend(self.rule(entry, player.clone())?);
                        }
                    }
                }
            }
            Body::Nothing | Body::Custom(_) => {}
        }
        Ok(players)
    }

    fn update(&self, node: &Node, before: Player) -> Exactly<Player> {
        let mut after = before.clone();
        for update in &node.extras().update {
            if let Some(index) = self.variables.get_index_of(&update.variable.name) {
                let range = self.range(&update.formula, &before);
                if range.low != range.high {
                    return Err(Intractable);
                }
                after.values[index] = update.variable.fit(range.low);
            }
        }
        Ok(after)
    }
}
