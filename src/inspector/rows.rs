//! The lines that pages and notices are made of, and how they are drawn.

use bevy::prelude::*;

use super::AnyScript;
use crate::Rarity;

pub(super) const PLAIN: Color = Color::srgb(0.9, 0.91, 0.94);
pub(super) const DIM: Color = Color::srgb(0.6, 0.64, 0.72);
pub(super) const GOOD: Color = Color::srgb(0.5, 0.87, 0.55);
pub(super) const WARNING: Color = Color::srgb(1.0, 0.76, 0.3);
pub(super) const BAD: Color = Color::srgb(1.0, 0.47, 0.43);
pub(super) const BACKGROUND: Color = Color::srgb(0.06, 0.07, 0.1);

/// The usual colour of `uncommon`, `rare`, `epic` and `legendary`. Any other rarity is near white.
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
    Line(String, Color),
    /// A line of a tree, at its depth.
    Nested(usize, String, Color),
    /// A name, and three figures.
    Columns((AnyScript, Color), [(String, Color); 3]),
    /// A bar that is filled to a share, with a tick at another.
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
    fn spawn(&self, commands: &mut Commands) -> Entity {
        let node = Node {
            flex_shrink: 0.0,
            ..default()
        };
        let below = |gap: f32| Node {
            margin: UiRect::top(px(gap)),
            ..node.clone()
        };
        match self.clone() {
            Self::Title(title) => commands.spawn((node, text(title, 20.0, PLAIN))).id(),
            Self::Heading(heading) => commands
                .spawn((below(12.0), text(AnyScript::new(heading), 14.0, PLAIN)))
                .id(),
            Self::Gap => commands.spawn(below(8.0)).id(),
            Self::Line(line, colour) => commands
                .spawn((node, text(AnyScript::new(line), 12.0, colour)))
                .id(),
            Self::Nested(depth, line, colour) => {
                let node = Node {
                    margin: UiRect::left(px(10.0 * depth.min(16) as f32)),
                    ..node
                };
                commands
                    .spawn((node, text(AnyScript::new(line), 12.0, colour)))
                    .id()
            }
            Self::Columns((name, colour), figures) => {
                let mut row = commands.spawn(below(5.0));
                let rest = Node {
                    flex_grow: 1.0,
                    flex_basis: px(0),
                    min_width: px(0),
                    ..default()
                };
                row.with_child((rest, text(name, 14.0, colour)));
                for ((figure, colour), width) in figures.into_iter().zip([80, 76, 120]) {
                    let cell = Node {
                        min_width: px(width),
                        padding: UiRect::left(px(8)),
                        ..node.clone()
                    };
                    let cell = Node {
                        justify_content: JustifyContent::End,
                        ..cell
                    };
                    row.with_child((cell, children![text(AnyScript::new(figure), 14.0, colour)]));
                }
                row.id()
            }
            Self::Meter {
                filled,
                tick,
                colour,
            } => {
                let track = Node {
                    height: px(8),
                    margin: UiRect::vertical(px(3)),
                    ..node
                };
                let mut bar =
                    commands.spawn((track, BackgroundColor(Color::srgb(0.18, 0.2, 0.27))));
                let fill = Node {
                    width: percent(filled.clamp(0.0, 1.0) * 100.0),
                    ..default()
                };
                bar.with_child((fill, BackgroundColor(colour)));
                if let Some(tick) = tick {
                    let (position_type, left) = (
                        PositionType::Absolute,
                        percent(tick.clamp(0.0, 1.0) * 100.0),
                    );
                    let tick = Node {
                        position_type,
                        left,
                        width: px(2),
                        height: percent(100),
                        ..default()
                    };
                    bar.with_child((tick, BackgroundColor(PLAIN)));
                }
                bar.id()
            }
        }
    }
}

/// A column's rows. It is hidden while it has none.
#[derive(Component, Default, PartialEq)]
#[require(Drawn)]
pub(super) struct Rows(pub(super) Vec<Row>);

#[derive(Component, Default)]
pub(super) struct Drawn(Vec<(Row, Entity)>);

/// Laying out text is slow, so a row that has not changed keeps its entity.
pub(super) fn draw(
    mut columns: Query<(Entity, &Rows, &mut Drawn, &mut Node), Changed<Rows>>,
    mut commands: Commands,
) {
    for (column, rows, mut drawn, mut node) in &mut columns {
        let mut old = std::mem::take(&mut drawn.0);
        for row in &rows.0 {
            let kept = old
                .iter()
                .position(|(before, _)| before == row)
                .map(|place| old.remove(place));
            drawn
                .0
                .push(kept.unwrap_or_else(|| (row.clone(), row.spawn(&mut commands))));
        }
        old.into_iter()
            .for_each(|(_, gone)| commands.entity(gone).try_despawn());
        let children: Vec<_> = drawn.0.iter().map(|(_, entity)| *entity).collect();
        commands.entity(column).replace_children(&children);
        node.display = if children.is_empty() {
            Display::None
        } else {
            Display::Flex
        };
    }
}
