//! Sentences for players about a table's stock, decks, variables and `at_least` guarantees.

use crate::{
    ItemId, Symbol, Table,
    memory::Per,
    support::{
        collections::IndexSet,
        text::{counted, duration, grouped, range},
    },
    table::{
        node,
        node::{Body, Node},
    },
};

pub(super) fn item_names(table: &Table, items: impl IntoIterator<Item = ItemId>) -> String {
    let name = |item: ItemId| {
        let listed = table.item(item).and_then(|info| info.name.as_deref());
        listed.unwrap_or(item.as_str())
    };
    items.into_iter().map(name).collect::<Vec<_>>().join(", ")
}

pub(super) fn stock_term(table: &Table, name: Symbol) -> Option<String> {
    let pool = table.pool_definition(name)?;
    let mut term = format!(
        "Stock limit on {}: {} in all, shared by every player",
        item_names(table, table.pool_items(name)),
        grouped(pool.total)
    );
    if let (Some(slices), Some(seconds)) = (pool.slices, pool.slice_seconds) {
        let periods = counted(slices, "period");
        term += &format!(", spread over {periods} of {}", duration(seconds));
        term += if pool.carry_over == Some(true) {
            ". Leftovers pass to the next period"
        } else {
            ". Leftovers are lost"
        };
    }
    if let Some(start) = pool.start.filter(|start| *start > 0.0) {
        term += &format!(". It opens after {} on the game's clock", duration(start));
    }
    if let Some(seconds) = pool.repeat_seconds {
        term += &format!(". It starts again every {}", duration(seconds));
    }
    term += if pool.redraw == Some(true) {
        ". While it is sold out, other rewards take its share of a draw."
    } else {
        ". While it is sold out, it does not drop."
    };
    Some(term)
}

pub(super) fn memory_terms(table: &Table) -> Vec<String> {
    let mut terms = IndexSet::default();
    for deck in table.decks() {
        terms.extend(deck_terms(table, deck));
    }
    terms.extend(
        table
            .nodes()
            .into_iter()
            .filter_map(|node| guarantee_term(table, node)),
    );
    terms.extend(
        table
            .variables()
            .into_iter()
            .filter_map(|name| variable_term(table, name)),
    );
    terms.into_iter().collect()
}

/// What an entry of a `pick` can give.
fn reward_names(table: &Table, entry: &Node) -> String {
    let below = node::descendants([entry]).into_iter();
    let items: IndexSet<_> = below.filter_map(|node| Some(node.item()?.item)).collect();
    match items.len() {
        0 => "no reward".to_owned(),
        1 => item_names(table, items),
        _ => format!("({})", item_names(table, items)),
    }
}

fn deck_terms(table: &Table, name: Symbol) -> Vec<String> {
    let mut terms = Vec::new();
    for (rule, entries) in table.deck_picks(name) {
        let mut contents = Vec::new();
        let mut refilling = Vec::new();
        for (card, entry) in rule.cards.iter().zip(entries) {
            contents.push(format!(
                "{} × {}",
                grouped(card.copies),
                reward_names(table, entry)
            ));
            if card.refills {
                refilling.push(reward_names(table, entry));
            }
        }
        let deck = &rule.deck;
        let owner = if deck.per == Per::World {
            "All players share one box"
        } else {
            "You have your own box"
        };
        let mut term = format!(
            "{owner} of {}. What is drawn is not put back.",
            contents.join(", ")
        );
        term += if deck.refill {
            " The box is refilled when nothing can be drawn."
        } else {
            " An empty box gives nothing."
        };
        if !refilling.is_empty() {
            term += &format!(
                " It is refilled after a draw of {}.",
                refilling.join(" or ")
            );
        }
        if let Some(reset) = deck.reset {
            term += &format!(" It is refilled every {}.", duration(reset.seconds));
        }
        terms.push(term);
    }
    terms
}

fn guarantee_term(table: &Table, node: &Node) -> Option<String> {
    let Body::Choice(choice) = &node.body else {
        return None;
    };
    let guarantee = choice.guarantee.as_ref()?;
    let targets = choice
        .entries
        .iter()
        .zip(&guarantee.is_target)
        .filter(|(_, is_target)| **is_target);
    let targets: Vec<_> = targets
        .map(|(entry, _)| reward_names(table, entry))
        .collect();
    let draws = match node.rolls.bounds() {
        Some(rolls) => format!("{} draws", range(&(rolls.min..=rolls.max))),
        None => "draws".to_owned(),
    };
    Some(format!(
        "Of the {draws} of one try, at least {} will be among these, while any is available: {}.",
        grouped(guarantee.count),
        targets.join(", ")
    ))
}

fn variable_term(table: &Table, name: Symbol) -> Option<String> {
    let variable = table.definitions().variable(name)?;
    let owner = if variable.per == Per::World {
        "all players together"
    } else {
        "you"
    };
    let mut term = format!(
        "The game counts \"{}\" for {owner}, from {} to {}. It starts at {}",
        name.replace('_', " "),
        variable.min,
        variable.max,
        variable.start
    );
    if let Some(reset) = variable.reset {
        term += &format!(", and starts again every {}", duration(reset.seconds));
    }
    Some(term + ".")
}
