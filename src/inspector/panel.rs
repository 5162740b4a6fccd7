//! The panel's frame, and keeping its page fresh.

use std::time::Duration;

use bevy::{
    prelude::*,
    tasks::{AsyncComputeTaskPool, Task, TaskPool, futures::check_ready},
};

use super::{
    AnyScript, InspectorKeys, InspectorPage, LootInspector,
    notices::NoticeBoard,
    page::{self, Subject},
    place_of, players,
    rows::{BACKGROUND, DIM, Row, Rows},
    seen::Seen,
    tables,
};
use crate::{diagnostic::printable, plugin::Loot};

#[derive(Component)]
pub(super) struct Panel;

#[derive(Component)]
pub(super) enum Part {
    Head,
    Body,
    Foot,
}

pub(super) fn spawn(mut commands: Commands) {
    let column = Node {
        flex_direction: FlexDirection::Column,
        flex_shrink: 0.0,
        row_gap: px(1),
        ..default()
    };
    let (padding, display) = (UiRect::all(px(14)), Display::None);
    let notices = Node {
        width: px(480),
        max_height: percent(70),
        flex_shrink: 1.0,
        padding,
        ..column.clone()
    };
    let notices = Node {
        margin: UiRect::all(px(10)),
        overflow: Overflow::clip(),
        ..notices
    };
    let panel = Node {
        width: px(LootInspector::WIDTH),
        height: percent(100),
        padding,
        display,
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
                Node {
                    row_gap: px(6),
                    ..panel
                },
                BackgroundColor(BACKGROUND),
                children![
                    (Part::Head, Rows::default(), column.clone()),
                    (Part::Body, Rows::default(), body),
                    (Part::Foot, Rows::default(), column),
                ],
            ),
        ],
    ));
}

struct Page {
    head: Vec<Row>,
    body: Vec<Row>,
}

/// Odds can take long to work out, so a page is made off the main thread, one at a time.
#[derive(Default)]
pub(super) struct Press {
    task: Option<Task<Page>>,
    next: Duration,
    asked: LootInspector,
}

pub(super) fn refresh(
    mut inspector: ResMut<LootInspector>,
    (keys, seen, time): (Res<InspectorKeys>, Res<Seen>, Res<Time<Real>>),
    loot: Loot,
    names: Query<&Name>,
    mut panel: Single<&mut Node, With<Panel>>,
    mut parts: Query<(&Part, &mut Rows)>,
    mut press: Local<Press>,
) {
    const EVERY: Duration = Duration::from_millis(400);
    const MAX_ROWS: usize = 80;
    let display = if inspector.is_open {
        Display::Flex
    } else {
        Display::None
    };
    panel
        .reborrow()
        .map_unchanged(|node| &mut node.display)
        .set_if_neq(display);
    if !inspector.is_open {
        return;
    }
    if let Some(Page { head, body }) = press.task.as_mut().and_then(check_ready) {
        press.task = None;
        inspector.scroll = inspector.scroll.min(body.len().saturating_sub(4));
        for (part, mut rows) in &mut parts {
            rows.set_if_neq(Rows(match part {
                Part::Head => head.clone(),
                Part::Body => body
                    .iter()
                    .skip(inspector.scroll)
                    .take(MAX_ROWS)
                    .cloned()
                    .collect(),
                Part::Foot => vec![Row::Line(keys.hint(), DIM)],
            }));
        }
    }
    if press.task.is_none() && (time.elapsed() >= press.next || press.asked != *inspector) {
        *press = Press {
            task: Some(start(&inspector, &loot, &seen, &names)),
            next: time.elapsed() + EVERY,
            asked: inspector.clone(),
        };
    }
}

fn start(inspector: &LootInspector, loot: &Loot, seen: &Seen, names: &Query<&Name>) -> Task<Page> {
    let pool = AsyncComputeTaskPool::get_or_init(TaskPool::default);
    let (tables, players) = (tables(loot), players(loot));
    let place = place_of(inspector.table, tables.iter().map(|table| table.path()));
    let Some(table) = tables.get(place) else {
        let head = vec![Row::Title(AnyScript::new("No table is loaded"))];
        return pool.spawn(async {
            Page {
                head,
                body: Vec::new(),
            }
        });
    };
    let player = players
        .get(place_of(inspector.player, players.iter().copied()))
        .copied();
    let who = player.map_or("nobody".to_owned(), |player| {
        let id = || loot.encounter(player).players.pop()?.id.map(String::from);
        names
            .get(player)
            .map(Name::to_string)
            .ok()
            .or_else(id)
            .unwrap_or_else(|| format!("player {player}"))
    });
    let path = table.path().to_string();
    let head = vec![
        Row::Title(AnyScript::new(printable(table.name())).or(printable(&table.id()))),
        Row::Line(
            printable(&format!(
                "{path}, table {} of {}, for {who}",
                place + 1,
                tables.len()
            ))
            .into(),
            DIM,
        ),
    ];
    match inspector.page {
        InspectorPage::Odds => {
            let subject = Subject::new(loot, seen, table, player);
            pool.spawn(async move {
                Page {
                    head,
                    body: subject.rows(),
                }
            })
        }
        InspectorPage::Receipt => {
            let receipt = seen.receipts.get(&table.path()).cloned();
            pool.spawn(async move {
                Page {
                    head,
                    body: page::receipt(receipt),
                }
            })
        }
    }
}
