//! The dials and sentences of what can run out: decks and stock.

use super::{
    dial::{Change, Dial, DialKind},
    reach::{Input, items_below, items_of_body},
    study::Study,
    words::say,
};
use crate::{
    Symbol,
    memory::Per,
    support::{sort::ColdSort, text::capitalized},
    table::{
        Unit,
        analyze::certainty_once_chosen,
        definitions::Pool,
        memory_rules::DeckRule,
        node::{ItemDrop, Node},
        rule_analysis::Certainty,
    },
};

pub(super) fn dials<'a>(study: &'a Study<'_>) -> Vec<Dial<'a>> {
    let mut dials = Vec::new();
    let mut pools = Vec::new();
    for node in &study.nodes {
        if let Some(rule) = node.deck() {
            dials.push(deck_dial(study, node, rule));
        }
        let pool = node.item().and_then(|drop| drop.stock.as_ref());
        if let Some(pool) = pool.filter(|pool| !pools.contains(&pool.name)) {
            pools.push(pool.name);
            dials.push(stock_dial(study, pool));
        }
    }
    dials
}

fn stock_dial<'a>(study: &'a Study<'_>, pool: &Pool) -> Dial<'a> {
    let words = &study.words;
    let schedule = pool.schedule;
    let items = study.table.pool_items(pool.name);
    let rewards = words.any_of(items.iter().copied());
    let total = words.whole(schedule.total);
    let has_other_supply = |drop: &ItemDrop| {
        items.contains(&drop.item) && drop.stock.as_ref().is_none_or(|own| own.name != pool.name)
    };
    let drops = || study.nodes.iter().filter_map(|node| node.item());
    let is_part = drops().any(has_other_supply);
    let [limit, lasts, is_gone] = match is_part {
        true => ["stock_part", "in_stock_part", "sold_out_part"],
        false => ["stock", "in_stock", "sold_out"],
    }
    .map(|key| say!(words, key, rewards = rewards, total = total));
    let mut term = vec![limit];
    let takes_several = |drop: &ItemDrop| {
        drop.stock.as_ref().is_some_and(|own| own.name == pool.name)
            && drop.amount.constant().is_none_or(|own| own.max > 1)
    };
    if drops().any(takes_several) {
        term.push(say!(words, "stock_last"));
    }
    if let Some(slicing) = schedule.slicing {
        let (count, time) = (words.whole(slicing.slices), words.duration(slicing.seconds));
        term.push(say!(words, "stock_slices", count = count, time = time));
        let leftovers = if schedule.carry_over {
            "stock_carried"
        } else {
            "stock_lost"
        };
        term.push(say!(words, leftovers));
    }
    if schedule.start > 0.0 {
        term.push(say!(words, "stock_later"));
    }
    if let Some(seconds) = schedule.repeat_seconds {
        term.push(say!(words, "stock_repeats", time = words.duration(seconds)));
    }
    term.extend(is_part.then(|| say!(words, "count_elsewhere", rewards = rewards)));
    study.state(&term.join(" "));
    let positions = vec![
        (lasts, Vec::new()),
        (is_gone, vec![Change::SoldOut(pool.name)]),
    ];
    Dial::worded([Input::Pool(pool.name)], DialKind::Choice, positions)
}

fn entry_words(study: &Study<'_>, entry: &Node) -> String {
    let items = items_of_body(entry);
    if items.is_empty() {
        return say!(study.words, "box_blank");
    }
    let (words, reward) = (&study.words, study.words.any_of(items));
    match entry.item().and_then(|drop| drop.amount.constant()) {
        Some(amount) if amount.max > 1 => {
            let amount = words.span(amount.min, Some(amount.max));
            say!(words, "box_amount", reward = reward, amount = amount)
        }
        _ => reward,
    }
}

fn state_deck(study: &Study<'_>, node: &Node, rule: &DeckRule) {
    let words = &study.words;
    let deck = &rule.deck;
    let cards = || rule.cards.iter().zip(node.body.children());
    let contents = cards().map(|(card, entry)| {
        let (count, rewards) = (words.whole(card.copies), entry_words(study, entry));
        say!(words, "box_entry", count = count, rewards = rewards)
    });
    let owner = match deck.per {
        Per::World => "box_shared",
        Per::Player => "box_own",
    };
    let mut term = vec![
        say!(words, owner, contents = words.list("list_and", contents)),
        say!(words, "box_rule"),
    ];
    if cards().any(|(_, entry)| entry.extras().is_conditional()) {
        term.push(say!(words, "box_conditions"));
    }
    let may_miss = |entry: &&Node| {
        certainty_once_chosen(entry) == Certainty::Uncertain && !items_of_body(entry).is_empty()
    };
    let missing = node.body.children().iter().filter(may_miss);
    let missing = words.list("list_or", missing.map(|entry| entry_words(study, entry)));
    if !missing.is_empty() {
        term.push(say!(words, "box_may_miss", rewards = missing));
    }
    let refilling = cards().filter(|(card, _)| card.refills);
    let refilling: Vec<_> = refilling.map(|own| entry_words(study, own.1)).collect();
    let fallback = items_below(&node.extras().on_failed_condition);
    term.push(if !refilling.is_empty() {
        let rewards = words.list("list_or", refilling);
        say!(words, "box_refills_on", rewards = rewards)
    } else if deck.refill {
        say!(words, "box_refills")
    } else if fallback.is_empty() {
        say!(words, "box_gives_nothing")
    } else {
        say!(words, "box_gives", rewards = words.any_of(fallback))
    });
    if let Some(reset) = deck.reset {
        let time = words.duration(reset.seconds);
        term.push(say!(words, "box_refills_timed", time = time));
    }
    let term: Vec<_> = term.iter().map(|own| capitalized(own)).collect();
    study.state(&term.join(" "));
}

/// Follows the rarest entry while the box empties. The chances of the others depend on which of
/// them were drawn, and the rule in words covers those.
fn deck_dial<'a>(study: &'a Study<'_>, node: &Node, rule: &DeckRule) -> Dial<'a> {
    state_deck(study, node, rule);
    let words = &study.words;
    let (deck, cards, entries) = (rule.deck.name, &rule.cards, node.body.children());
    let total: u64 = cards.iter().map(|card| card.copies).sum();
    let prizes = (0..cards.len()).filter(|index| cards[*index].copies > 0);
    let prizes = prizes.filter(|index| !items_of_body(&entries[*index]).is_empty());
    let rarest = prizes.min_by_key(|index| (cards[*index].copies, !cards[*index].refills));
    let is_plain = !entries.iter().any(|entry| entry.extras().is_conditional());
    let mut positions = Vec::new();
    let mut hidden = Vec::new();
    let mut kind = DialKind::Alone;
    if let Some(rarest) = rarest.filter(|_| is_plain) {
        let (prize, rewards) = (&cards[rarest], entry_words(study, &entries[rarest]));
        let is_other = |index: &usize| *index != rarest;
        let others = || (0..cards.len()).filter(is_other);
        hidden = items_below(others().map(|index| &entries[index]));
        let drawable: Vec<_> = others().filter(|index| !cards[*index].refills).collect();
        let most: u64 = drawable.iter().map(|index| cards[*index].copies).sum();
        let steps = draws_to_show(most);
        if steps.len() as u64 <= most || prize.copies > 1 {
            kind = DialKind::Examples;
        }
        for drawn in steps {
            let piles = drawable
                .iter()
                .map(|own| (cards[*own].name, cards[*own].copies));
            let [count, total, copies] =
                [total - drawn, total, prize.copies].map(|own| words.whole(own));
            let when = say!(
                words,
                "box_left",
                count = count,
                total = total,
                copies = copies,
                rewards = rewards
            );
            positions.push((when, draw_from(deck, piles, drawn)));
        }
        if !prize.refills && total > prize.copies {
            let gone = vec![Change::Drawn(deck, prize.name, prize.copies)];
            let key = if rule.deck.refill {
                "box_drawn_until"
            } else {
                "box_drawn"
            };
            positions.push((say!(words, key, rewards = rewards), gone));
        }
        let is_sure = entries[rarest].item().is_some()
            && certainty_once_chosen(&entries[rarest]) != Certainty::Uncertain;
        if is_sure && rule.deck.per == Per::Player && others().all(|own| !cards[own].refills) {
            let noun = draw_noun(study, node);
            let count = words.counted(most + 1, &noun);
            let mut sentences = vec![say!(words, "box_sure", rewards = rewards, count = count)];
            if noun != words.unit {
                sentences.push(say!(words, "box_draws_vary"));
            }
            // Any other result of play might keep it from coming again.
            let inputs = study.reach.of_items(items_of_body(&entries[rarest]));
            let can_end = |own: &Input| own.is_history() && *own != Input::Deck(deck);
            if rule.deck.reset.is_some() {
                sentences.push(say!(words, "box_sure_timed"));
            } else if rule.deck.refill && !prize.refills && !inputs.iter().any(can_end) {
                let count = words.counted(2 * most + 1, &noun);
                sentences.push(say!(words, "box_gap", rewards = rewards, count = count));
            }
            sentences.extend(study.while_available(&items_of_body(&entries[rarest]), &rewards));
            study.state(&sentences.join(" "));
        }
    }
    if !rule.deck.refill && cards.iter().all(|card| !card.refills) {
        let piles = cards.iter().map(|card| (card.name, card.copies));
        positions.push((say!(words, "box_empty"), draw_from(deck, piles, total)));
    }
    Dial {
        hidden,
        ..Dial::worded([Input::Deck(deck)], kind, positions)
    }
}

/// The table's unit, if each roll draws once from the deck.
fn draw_noun(study: &Study<'_>, node: &Node) -> Unit {
    let mut top_level = study.table.lists().flat_map(|rules| &rules.nodes);
    let is_once = node.rolls_once()
        && node.chance.is_none()
        && !node.extras().is_conditional()
        && top_level.any(|own| own.address() == node.address());
    if is_once {
        return study.words.unit.clone();
    }
    Unit::new("draw")
}

/// Every count of draws up to `most`, or a dozen that get closer toward the end.
fn draws_to_show(most: u64) -> Vec<u64> {
    const MAX_ROWS: u64 = 20;
    if most <= MAX_ROWS {
        return (0..=most).collect();
    }
    let parts = [0, 10, 25, 50, 75, 90].map(|percent| (most + 1) * percent / 100);
    let mut steps = Vec::from_iter(parts.into_iter().chain([4, 1, 0].map(|left| most - left)));
    steps.cold_sort();
    steps.dedup();
    steps
}

fn draw_from(deck: Symbol, piles: impl Iterator<Item = (Symbol, u64)>, count: u64) -> Vec<Change> {
    let mut left = count;
    let mut changes = Vec::new();
    for (card, copies) in piles {
        let taken = copies.min(left);
        left -= taken;
        changes.extend((taken > 0).then_some(Change::Drawn(deck, card, taken)));
    }
    changes
}
