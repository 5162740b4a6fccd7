//! The keys that work the panel.

use bevy::prelude::*;

use super::{InspectorPage, LootInspector, place_of, players, tables};
use crate::plugin::Loot;

/// The inspector's keys. Set one to `None` to leave that key to the game.
#[derive(Resource, Reflect, Clone, Debug, PartialEq, Eq)]
#[reflect(Resource, Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct InspectorKeys {
    /// Opens and closes the panel. F1.
    pub toggle: Option<KeyCode>,
    /// Shows the next table, or with Shift the one before. F2.
    pub table: Option<KeyCode>,
    /// Shows the next page. F3.
    pub page: Option<KeyCode>,
    /// Shows the next player, or with Shift the one before. F4.
    pub player: Option<KeyCode>,
    /// Scrolls up. Page Up.
    pub up: Option<KeyCode>,
    /// Scrolls down. Page Down.
    pub down: Option<KeyCode>,
}

impl Default for InspectorKeys {
    fn default() -> Self {
        use KeyCode::{F1, F2, F3, F4, PageDown, PageUp};
        let [toggle, table, page, player, up, down] = [F1, F2, F3, F4, PageUp, PageDown].map(Some);
        Self {
            toggle,
            table,
            page,
            player,
            up,
            down,
        }
    }
}

impl InspectorKeys {
    pub(super) fn hint(&self) -> String {
        let keys = [
            (self.toggle, "close"),
            (self.table, "table"),
            (self.page, "page"),
            (self.player, "player"),
            (self.down, "scroll"),
        ];
        let hints: Vec<_> = keys
            .iter()
            .filter_map(|&(key, does)| Some(format!("{:?} {does}", key?)))
            .collect();
        hints.join("  ")
    }
}

pub(super) fn read(
    input: Option<Res<ButtonInput<KeyCode>>>,
    keys: Res<InspectorKeys>,
    loot: Loot,
    mut inspector: ResMut<LootInspector>,
) {
    const SCROLL_ROWS: usize = 8;
    let Some(input) = input else { return };
    let pressed = |key: Option<KeyCode>| key.is_some_and(|key| input.just_pressed(key));
    let is_back = input.any_pressed([KeyCode::ShiftLeft, KeyCode::ShiftRight]);
    if pressed(keys.toggle) {
        inspector.is_open ^= true;
    }
    if !inspector.is_open {
        return;
    }
    if pressed(keys.table) {
        let paths: Vec<_> = tables(&loot).iter().map(|table| table.path()).collect();
        (inspector.table, inspector.scroll) = (neighbour(inspector.table, &paths, is_back), 0);
    }
    if pressed(keys.player) {
        inspector.player = neighbour(inspector.player, &players(&loot), is_back);
    }
    if pressed(keys.page) {
        inspector.scroll = 0;
        inspector.page = match inspector.page {
            InspectorPage::Odds => InspectorPage::Receipt,
            InspectorPage::Receipt => InspectorPage::Odds,
        };
    }
    if pressed(keys.up) {
        inspector.scroll = inspector.scroll.saturating_sub(SCROLL_ROWS);
    }
    if pressed(keys.down) {
        inspector.scroll += SCROLL_ROWS;
    }
}

fn neighbour<T: Copy + PartialEq>(shown: Option<T>, list: &[T], is_back: bool) -> Option<T> {
    let step = if is_back {
        list.len().saturating_sub(1)
    } else {
        1
    };
    Some(list[(place_of(shown, list.iter().copied()) + step).checked_rem(list.len())?])
}
