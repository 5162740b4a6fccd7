//! Shows the affixes of gear when it is picked up.

use bevy_loot::prelude::*;

use crate::game::Toast;

/// One line for the player, such as `Steel blade: +14 life, +7 damage`. `None` without affixes.
pub fn describe(drop: &DropEvent, loot: &Loot) -> Option<Toast> {
    let name = |item: ItemId| {
        loot.item(item)
            .and_then(|info| info.name.as_deref())
            .unwrap_or(item.as_str())
    };
    let affixes = drop.props.stacks("affixes").iter();
    let lines: Vec<_> = affixes
        .map(|affix| format!("+{} {}", affix.amount, name(affix.item)))
        .collect();
    (!lines.is_empty()).then(|| Toast(format!("{}: {}", name(drop.item), lines.join(", "))))
}
