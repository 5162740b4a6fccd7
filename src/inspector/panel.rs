//! Spawns the panel, and refreshes its page.

use std::time::Duration;

use bevy::{
    prelude::*,
    tasks::{Task, futures::check_ready},
};
use bevy_loot_core::internal::{EncounterExt, printable};

use super::{
    any_script::AnyScript,
    history::{RollHistory, similar_encounter},
    keys::InspectorKeys,
    notices::NoticeBoard,
    page::{OddsPage, receipt_rows},
    rows::{BACKGROUND, DIM, Row, Rows},
    selection::{InspectorPage, LootInspector, selected_index, sorted_players, sorted_tables},
};
use crate::{format::TablePath, odds::OddsOptions, plugin::Loot};

const REFRESH_INTERVAL: Duration = Duration::from_millis(400);
const MAX_ROWS: usize = 80;

#[derive(Component)]
pub(super) struct Panel;

#[derive(Component)]
pub(super) enum PanelSection {
    Header,
    Body,
    Footer,
}

pub(super) fn spawn(mut commands: Commands) {
    let column = Node {
        flex_direction: FlexDirection::Column,
        flex_shrink: 0.0,
        row_gap: px(1),
        ..default()
    };
    let padding = UiRect::all(px(14));
    let notices = Node {
        width: px(480),
        max_height: percent(70),
        flex_shrink: 1.0,
        padding,
        margin: UiRect::all(px(10)),
        overflow: Overflow::clip(),
        ..column.clone()
    };
    let panel = Node {
        width: px(LootInspector::WIDTH),
        height: percent(100),
        padding,
        row_gap: px(6),
        display: Display::None,
        ..column.clone()
    };
    let body = Node {
        flex_grow: 1.0,
        flex_basis: px(0),
        min_height: px(0),
        overflow: Overflow::clip(),
        ..column.clone()
    };
    commands.spawn((
        Name::new("Loot inspector"),
        Node {
            position_type: PositionType::Absolute,
            right: px(0),
            max_width: percent(100),
            height: percent(100),
            align_items: AlignItems::Start,
            ..default()
        },
        GlobalZIndex(i32::MAX - 64),
        children![
            (
                NoticeBoard,
                Rows::default(),
                notices,
                BackgroundColor(BACKGROUND)
            ),
            (
                Panel,
                panel,
                BackgroundColor(BACKGROUND),
                children![
                    (PanelSection::Header, Rows::default(), column.clone()),
                    (PanelSection::Body, Rows::default(), body),
                    (PanelSection::Footer, Rows::default(), column),
                ],
            ),
        ],
    ));
}

/// Odds can be slow to compute, so pages are built in a background task, one at a time.
#[derive(Default)]
pub(super) struct PageBuilder {
    task: Option<Task<Vec<Row>>>,
    next_refresh: Duration,
    /// The table, player and page of `header` and `body`.
    shown: Option<(TablePath, Option<Entity>, InspectorPage)>,
    header: Vec<Row>,
    body: Vec<Row>,
    /// The selection when the page was last refreshed.
    selection: LootInspector,
}

impl PageBuilder {
    fn start(
        &mut self,
        inspector: &LootInspector,
        loot: &Loot,
        history: &RollHistory,
        names: &Query<&Name>,
    ) {
        let tables = sorted_tables(loot);
        let index = selected_index(inspector.table, tables.iter().map(|table| table.path()));
        let Some(&table) = tables.get(index) else {
            self.header = vec![Row::Title(AnyScript::new("No table is loaded"))];
            return;
        };
        let players = sorted_players(loot);
        let player_index = selected_index(inspector.player, players.iter().copied());
        let player = players.get(player_index).copied();
        let subtitle = format!(
            "{}, table {} of {}, for {}",
            table.path(),
            index + 1,
            tables.len(),
            player_name(player, loot, names)
        );
        self.header = vec![
            Row::Title(AnyScript::new(printable(table.name())).or(printable(&table.id()))),
            Row::line(printable(&subtitle), DIM),
        ];

        let shown = Some((table.path(), player, inspector.page));
        if self.shown != shown {
            self.shown = shown;
            self.task = None;
            self.body = vec![Row::line("Computing the odds...", DIM)];
        }
        match inspector.page {
            InspectorPage::Odds if self.task.is_some() => {}
            InspectorPage::Odds => {
                let last_roll = history.last_rolls.get(&table.path());
                let encounter = similar_encounter(loot, table, player, last_roll);
                let page = OddsPage::new(loot, history, table, player, &encounter);
                let options = OddsOptions::bestiary();
                self.task =
                    loot.odds_task(table, &encounter, options, move |odds| page.rows(&odds));
            }
            InspectorPage::Receipt => self.body = receipt_rows(history.receipts.get(&table.path())),
        }
    }
}

pub(super) fn refresh(
    mut inspector: ResMut<LootInspector>,
    (keys, history, time): (Res<InspectorKeys>, Res<RollHistory>, Res<Time<Real>>),
    loot: Loot,
    names: Query<&Name>,
    mut panel: Single<&mut Node, With<Panel>>,
    mut sections: Query<(&PanelSection, &mut Rows)>,
    mut builder: Local<PageBuilder>,
) {
    let display = if inspector.is_open {
        Display::Flex
    } else {
        Display::None
    };
    if panel.display != display {
        panel.display = display;
    }
    if !inspector.is_open {
        return;
    }
    let mut has_new_rows = false;
    if let Some(body) = builder.task.as_mut().and_then(check_ready) {
        builder.task = None;
        builder.body = body;
        has_new_rows = true;
    }
    if time.elapsed() >= builder.next_refresh || builder.selection != *inspector {
        builder.start(&inspector, &loot, &history, &names);
        builder.next_refresh = time.elapsed() + REFRESH_INTERVAL;
        has_new_rows = true;
    }
    if !has_new_rows {
        return;
    }
    inspector.scroll = inspector.scroll.min(builder.body.len().saturating_sub(4));
    builder.selection = inspector.clone();
    let visible = builder.body[inspector.scroll..].iter().take(MAX_ROWS);
    for (section, mut rows) in &mut sections {
        rows.set_if_neq(Rows(match section {
            PanelSection::Header => builder.header.clone(),
            PanelSection::Body => visible.clone().cloned().collect(),
            PanelSection::Footer => vec![Row::line(keys.hint(), DIM)],
        }));
    }
}

fn player_name(player: Option<Entity>, loot: &Loot, names: &Query<&Name>) -> String {
    let Some(player) = player else {
        return "nobody".to_owned();
    };
    if let Ok(name) = names.get(player) {
        name.to_string()
    } else if let Some(id) = loot.encounter(player).player_id(0) {
        id.to_string()
    } else {
        format!("player {player}")
    }
}
