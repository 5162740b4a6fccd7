//! The keys that control the panel.

use bevy::prelude::*;

use super::selection::{
    InspectorPage, LootInspector, selected_index, sorted_players, sorted_tables,
};
use crate::plugin::Loot;

/// The inspector's keys. Set one to `None` to leave that key to the game.
#[derive(Resource, Reflect, Clone, Debug, PartialEq, Eq)]
#[reflect(Resource, Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
#[type_path = "bevy_loot::inspector::keys"]
pub struct InspectorKeys {
    /// Opens and closes the panel. The default is F1.
    pub toggle: Option<KeyCode>,
    /// Shows the next table, or with Shift the previous one. The default is F2.
    pub table: Option<KeyCode>,
    /// Shows the next page. The default is F3.
    pub page: Option<KeyCode>,
    /// Shows the next player, or with Shift the previous one. The default is F4.
    pub player: Option<KeyCode>,
    /// Scrolls up. The default is Page Up.
    pub up: Option<KeyCode>,
    /// Scrolls down. The default is Page Down.
    pub down: Option<KeyCode>,
}

impl Default for InspectorKeys {
    fn default() -> Self {
        Self {
            toggle: Some(KeyCode::F1),
            table: Some(KeyCode::F2),
            page: Some(KeyCode::F3),
            player: Some(KeyCode::F4),
            up: Some(KeyCode::PageUp),
            down: Some(KeyCode::PageDown),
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
            .filter_map(|&(key, action)| Some(format!("{:?} {action}", key?)))
            .collect();
        hints.join("  ")
    }
}

pub(super) fn handle_input(
    input: Option<Res<ButtonInput<KeyCode>>>,
    keys: Res<InspectorKeys>,
    loot: Loot,
    mut inspector: ResMut<LootInspector>,
) {
    const SCROLL_ROWS: usize = 8;
    let Some(input) = input else { return };
    let pressed = |key: Option<KeyCode>| key.is_some_and(|key| input.just_pressed(key));
    let backwards = input.any_pressed([KeyCode::ShiftLeft, KeyCode::ShiftRight]);
    if pressed(keys.toggle) {
        inspector.is_open = !inspector.is_open;
    }
    if !inspector.is_open {
        return;
    }
    if pressed(keys.table) {
        let paths: Vec<_> = sorted_tables(&loot)
            .iter()
            .map(|table| table.path())
            .collect();
        inspector.table = next_in_list(inspector.table, &paths, backwards);
        inspector.scroll = 0;
    }
    if pressed(keys.player) {
        inspector.player = next_in_list(inspector.player, &sorted_players(&loot), backwards);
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

/// The entry after the selected one, or the one before it. The list wraps around.
fn next_in_list<T: Copy + PartialEq>(
    selected: Option<T>,
    list: &[T],
    backwards: bool,
) -> Option<T> {
    if list.is_empty() {
        return None;
    }
    let step = if backwards { list.len() - 1 } else { 1 };
    let index = selected_index(selected, list.iter().copied());
    Some(list[(index + step) % list.len()])
}
