//! Everything that is drawn. The game does not depend on any of it.

mod art;
mod camera;
mod effects;
mod figures;
mod help;
mod hud;
mod loot;
mod scenery;
mod signs;

use bevy::prelude::*;
use bevy_loot::{format::printable, inspector::AnyScript, prelude::*};

use crate::game::FrameStep;

pub fn plugin(app: &mut App) {
    app.configure_sets(Update, Draw.after(FrameStep::Settle))
        .add_plugins((
            art::plugin,
            camera::plugin,
            effects::plugin,
            figures::plugin,
            help::plugin,
            hud::plugin,
            loot::plugin,
            scenery::plugin,
            signs::plugin,
        ));
}

#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Draw;

const TEXT_COLOUR: Color = Color::srgb(0.93, 0.93, 0.9);
const FADED: Color = Color::srgb(0.66, 0.7, 0.74);
const GOLD: Color = Color::srgb(1.0, 0.72, 0.2);
const RED: Color = Color::srgb(1.0, 0.42, 0.36);
const CARD: Color = Color::srgb(0.06, 0.07, 0.1);

/// Z layers. `depth_at` gives standing things a depth between `GROUND` and `AIR`.
const GROUND: f32 = 1.0;
const AIR: f32 = 50.0;
const TEXT_DEPTH: f32 = 100.0;

/// What is lower on the screen is in front.
fn depth_at(y: f32) -> f32 {
    20.0 - y * 0.01
}

/// A line of text with an item's name, or with its id if no font can draw the name.
fn item_text(loot: &Loot, item: ItemId, line: impl Fn(&str) -> String) -> AnyScript {
    let name = loot
        .item(item)
        .and_then(|info| info.name.as_deref())
        .unwrap_or(&item);
    AnyScript::new(line(&printable(name))).or(line(&printable(&item)))
}

/// Text in the world. It is drawn at twice its size, to stay sharp in a large window.
fn world_text(text: AnyScript, size: f32, colour: Color, at: Vec2) -> impl Bundle {
    (
        Text2d::default(),
        text,
        TextFont::from_font_size(size * 2.0),
        TextColor(colour),
        TextLayout::justify(Justify::Center),
        bevy::sprite::Text2dShadow {
            offset: Vec2::new(2.5, -2.5),
            color: Color::BLACK,
        },
        Transform::from_translation(at.extend(TEXT_DEPTH)).with_scale(Vec3::splat(0.5)),
    )
}

/// Text in the world with a background, so that it is readable anywhere.
fn tag(text: AnyScript, size: f32, colour: Color, at: Vec2) -> impl Bundle {
    (
        world_text(text, size, colour, at),
        TextBackgroundColor(CARD.with_alpha(0.85)),
    )
}

/// Text on the screen.
fn label(text: AnyScript, size: f32, colour: Color) -> impl Bundle {
    (
        Text::default(),
        text,
        TextFont::from_font_size(size),
        TextColor(colour),
    )
}

fn card() -> Node {
    Node {
        flex_direction: FlexDirection::Column,
        padding: UiRect::axes(px(12), px(9)),
        row_gap: px(3),
        border_radius: BorderRadius::all(px(6)),
        ..default()
    }
}

/// Formats a number like `12,345`.
fn with_commas(number: u64) -> String {
    if number < 1000 {
        number.to_string()
    } else {
        format!("{},{:03}", with_commas(number / 1000), number % 1000)
    }
}
