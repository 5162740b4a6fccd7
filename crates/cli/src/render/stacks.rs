//! Shows the stacks of a roll.

use bevy_loot_core::{Stack, format::printable};
use serde_json::{Value, json};

pub fn drops_json(stacks: &[Stack]) -> Value {
    let entry = |stack: &Stack| {
        let Stack {
            item,
            amount,
            rarity,
            player,
            props,
            pity,
            ..
        } = stack;
        json!({"item": item, "amount": amount, "rarity": rarity, "player": player, "props": props, "pity": pity})
    };
    stacks.iter().map(entry).collect()
}

/// Its props, its pity hit and its player.
pub fn stack_notes(stack: &Stack) -> Vec<String> {
    let mut notes: Vec<_> = stack
        .props
        .iter()
        .map(|(name, value)| format!("{name}: {value}"))
        .collect();
    if let Some(hit) = stack.pity {
        notes.push(format!("{} on draw {}", hit.counter, hit.draw));
    }
    if stack.player > 0 {
        notes.push(format!("for player {}", stack.player + 1));
    }
    notes
}

pub fn describe_stacks(stacks: &[Stack]) -> String {
    let stack = |stack: &Stack| {
        let notes = stack_notes(stack);
        let notes = if notes.is_empty() {
            String::new()
        } else {
            format!(" ({})", notes.join("; "))
        };
        format!("{} x{}{notes}", stack.item, stack.amount)
    };
    let stacks: Vec<_> = stacks.iter().map(stack).collect();
    if stacks.is_empty() {
        "nothing".to_owned()
    } else {
        printable(&stacks.join(", ")).into_owned()
    }
}
