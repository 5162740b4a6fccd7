//! The list of keys, and toast messages.

use bevy::prelude::*;
use bevy_loot::{
    format::printable,
    inspector::{AnyScript, LootInspector},
};

use super::{CARD, Draw, FADED, GOLD, RED, TEXT_COLOUR, card, hud, label};
use crate::{
    combat::CombatError,
    controls::{Action, KEYS, just_pressed},
    game::Toast,
};

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn).add_systems(
        Update,
        (
            toggle.run_if(just_pressed(Action::Help)),
            fit_beside_inspector,
            show_toast,
        )
            .in_set(Draw),
    );
}

/// The space between the HUD and the inspector.
#[derive(Component)]
struct Middle;

#[derive(Component)]
struct KeyList;

#[derive(Component)]
struct ToastLine;

fn spawn(mut commands: Commands) {
    let middle = Node {
        position_type: PositionType::Absolute,
        left: px(hud::WIDTH + 20.0),
        bottom: px(10),
        flex_direction: FlexDirection::Column,
        align_items: AlignItems::Center,
        row_gap: px(8),
        ..default()
    };
    let middle = commands.spawn((Middle, middle)).id();
    let hidden = Node {
        display: Display::None,
        max_width: percent(100),
        ..card()
    };
    commands.spawn((
        hidden.clone(),
        BackgroundColor(CARD),
        ChildOf(middle),
        children![(ToastLine, label(default(), 14.0, TEXT_COLOUR))],
    ));

    let mut keys = vec![
        ("WASD", "walk, or the arrows"),
        ("Mouse", "left: fight, right: use"),
    ];
    keys.extend(KEYS.iter().map(|key| (key.label, key.description)));
    keys.extend([
        ("F1", "odds, pity and receipts"),
        ("F2-F4", "table, page, player"),
    ]);
    let list = Node {
        flex_direction: FlexDirection::Row,
        // In a narrow window, one half goes below the other.
        flex_wrap: FlexWrap::Wrap,
        column_gap: px(14),
        ..hidden
    };
    let list = commands
        .spawn((KeyList, list, BackgroundColor(CARD), ChildOf(middle)))
        .id();
    for half in keys.chunks(keys.len().div_ceil(2)) {
        let columns = Node {
            column_gap: px(14),
            ..default()
        };
        let columns = commands.spawn((columns, ChildOf(list))).id();
        let (labels, descriptions): (Vec<_>, Vec<_>) = half.iter().copied().unzip();
        for (lines, colour) in [(labels, GOLD), (descriptions, TEXT_COLOUR)] {
            let spacing = bevy::text::LineHeight::RelativeToFont(1.6);
            commands.spawn((
                label(AnyScript::new(lines.join("\n")), 12.0, colour),
                spacing,
                TextLayout::no_wrap(),
                ChildOf(columns),
            ));
        }
    }

    let strip = commands
        .spawn((card(), BackgroundColor(CARD), ChildOf(middle)))
        .id();
    let line = commands
        .spawn((
            Text::default(),
            TextFont::from_font_size(13.0),
            ChildOf(strip),
        ))
        .id();
    for (key, description) in [
        ("WASD", " walk  "),
        ("Space", " strike  "),
        ("E", " use  "),
        ("F1", " odds  "),
        ("H", " all keys"),
    ] {
        for (text, colour) in [(key, GOLD), (description, FADED)] {
            commands.spawn((
                TextSpan::new(text),
                TextFont::from_font_size(13.0),
                TextColor(colour),
                ChildOf(line),
            ));
        }
    }
}

fn toggle(mut list: Single<&mut Node, With<KeyList>>) {
    list.display = if list.display == Display::None {
        Display::Flex
    } else {
        Display::None
    };
}

fn fit_beside_inspector(
    inspector: Res<LootInspector>,
    mut middle: Single<&mut Node, With<Middle>>,
) {
    if inspector.is_changed() {
        middle.right = px(if inspector.is_open {
            LootInspector::WIDTH + 10.0
        } else {
            hud::WIDTH + 20.0
        });
    }
}

/// Shows the latest toast, or else the error in the combat file.
fn show_toast(
    mut toasts: MessageReader<Toast>,
    error: Res<CombatError>,
    line: Single<(&mut AnyScript, &mut TextColor, &ChildOf), With<ToastLine>>,
    mut cards: Query<&mut Node>,
    time: Res<Time>,
    mut latest: Local<Option<(String, f32)>>,
) {
    const SECONDS: f32 = 4.0;
    if let Some(Toast(toast)) = toasts.read().last() {
        *latest = Some((toast.clone(), time.elapsed_secs() + SECONDS));
    }
    latest.take_if(|(_, until)| time.elapsed_secs() > *until);
    let shown = latest
        .as_ref()
        .map(|(toast, _)| (toast, TEXT_COLOUR))
        .or(error.0.as_ref().map(|error| (error, RED)));
    let (mut text, mut colour, parent) = line.into_inner();
    if let Some((line, line_colour)) = shown {
        text.set_if_neq(AnyScript::new(printable(line)));
        colour.set_if_neq(TextColor(line_colour));
    }
    if let Ok(card) = cards.get_mut(parent.parent()) {
        card.map_unchanged(|node| &mut node.display)
            .set_if_neq(shown.map_or(Display::None, |_| Display::Flex));
    }
}
