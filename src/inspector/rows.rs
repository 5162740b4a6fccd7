//! The rows of pages and notices, and their UI entities.

use bevy::prelude::*;

use super::any_script::AnyScript;
use crate::Rarity;

pub(super) const PLAIN: Color = Color::srgb(0.9, 0.91, 0.94);
pub(super) const DIM: Color = Color::srgb(0.6, 0.64, 0.72);
pub(super) const GOOD: Color = Color::srgb(0.5, 0.87, 0.55);
pub(super) const WARNING: Color = Color::srgb(1.0, 0.76, 0.3);
pub(super) const BAD: Color = Color::srgb(1.0, 0.47, 0.43);
pub(super) const BACKGROUND: Color = Color::srgb(0.06, 0.07, 0.1);

/// The usual colour of `uncommon`, `rare`, `epic` and `legendary`.
///
/// Any other rarity is almost white.
#[doc(alias = "rarity_color")]
pub fn rarity_colour(rarity: Option<Rarity>) -> Color {
    match rarity.map(Rarity::as_str) {
        Some("uncommon") => GOOD,
        Some("rare") => Color::srgb(0.36, 0.68, 1.0),
        Some("epic") => Color::srgb(0.8, 0.5, 1.0),
        Some("legendary") => Color::srgb(1.0, 0.68, 0.16),
        _ => PLAIN,
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Row {
    Title(AnyScript),
    Heading(String),
    Gap,
    /// A line of text, with its depth of indentation.
    Indented(usize, String, Color),
    /// A name, and three figures.
    Columns((AnyScript, Color), [(String, Color); 3]),
    /// A progress bar with an optional tick mark. Both positions are from 0 to 1.
    Meter {
        filled: f32,
        tick: Option<f32>,
        colour: Color,
    },
}

fn text(text: AnyScript, size: f32, colour: Color) -> impl Bundle {
    let layout = TextLayout {
        linebreak: LineBreak::WordOrCharacter,
        ..default()
    };
    (
        Text::default(),
        text,
        TextFont::from_font_size(size),
        TextColor(colour),
        layout,
    )
}

impl Row {
    pub(super) fn line(text: impl Into<String>, colour: Color) -> Self {
        Self::Indented(0, text.into(), colour)
    }

    fn spawn(&self, commands: &mut Commands) -> Entity {
        let node = |margin| Node {
            flex_shrink: 0.0,
            margin,
            ..default()
        };
        let mut row = commands.spawn_empty();
        match self.clone() {
            Self::Title(title) => row.insert((node(UiRect::ZERO), text(title, 20.0, PLAIN))),
            Self::Heading(heading) => {
                let heading = text(AnyScript::new(heading), 14.0, PLAIN);
                row.insert((node(UiRect::top(px(12))), heading))
            }
            Self::Gap => row.insert(node(UiRect::top(px(8)))),
            Self::Indented(depth, line, colour) => {
                let indent = UiRect::left(px(10.0 * depth.min(16) as f32));
                row.insert((node(indent), text(AnyScript::new(line), 12.0, colour)))
            }
            Self::Columns((name, colour), figures) => {
                let name_cell = Node {
                    flex_grow: 1.0,
                    flex_basis: px(0),
                    min_width: px(0),
                    ..default()
                };
                row.with_child((name_cell, text(name, 14.0, colour)));
                for ((figure, colour), width) in figures.into_iter().zip([80, 76, 120]) {
                    let cell = Node {
                        min_width: px(width),
                        padding: UiRect::left(px(8)),
                        justify_content: JustifyContent::End,
                        ..node(UiRect::ZERO)
                    };
                    row.with_child((cell, children![text(AnyScript::new(figure), 14.0, colour)]));
                }
                row.insert(node(UiRect::top(px(5))))
            }
            Self::Meter {
                filled,
                tick,
                colour,
            } => {
                let fill = Node {
                    width: percent(filled.clamp(0.0, 1.0) * 100.0),
                    ..default()
                };
                row.with_child((fill, BackgroundColor(colour)));
                if let Some(tick) = tick {
                    let tick = Node {
                        position_type: PositionType::Absolute,
                        left: percent(tick.clamp(0.0, 1.0) * 100.0),
                        width: px(2),
                        height: percent(100),
                        ..default()
                    };
                    row.with_child((tick, BackgroundColor(PLAIN)));
                }
                let track = Node {
                    height: px(8),
                    ..node(UiRect::vertical(px(3)))
                };
                row.insert((track, BackgroundColor(Color::srgb(0.18, 0.2, 0.27))))
            }
        };
        row.id()
    }
}

/// The rows of a UI column. The column is hidden while it has none.
#[derive(Component, Default, PartialEq)]
#[require(SpawnedRows)]
pub(super) struct Rows(pub(super) Vec<Row>);

#[derive(Component, Default)]
pub(super) struct SpawnedRows(Vec<(Row, Entity)>);

/// Text layout is slow, so a row that has not changed keeps its entity.
pub(super) fn spawn_changed_rows(
    mut columns: Query<(Entity, &Rows, &mut SpawnedRows, &mut Node), Changed<Rows>>,
    mut commands: Commands,
) {
    for (column, rows, mut spawned, mut node) in &mut columns {
        let mut old = std::mem::take(&mut spawned.0);
        for row in &rows.0 {
            let entry = match old.iter().position(|(old_row, _)| old_row == row) {
                Some(index) => old.remove(index),
                None => (row.clone(), row.spawn(&mut commands)),
            };
            spawned.0.push(entry);
        }
        for (_, entity) in old {
            commands.entity(entity).try_despawn();
        }
        let children: Vec<_> = spawned.0.iter().map(|(_, entity)| *entity).collect();
        commands.entity(column).replace_children(&children);
        node.display = if children.is_empty() {
            Display::None
        } else {
            Display::Flex
        };
    }
}
