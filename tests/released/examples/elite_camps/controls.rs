//! Every action and its keys, through `leafwing-input-manager`.

mod bot;
mod gamepad;

use bevy::prelude::*;
use leafwing_input_manager::{
    buttonlike::ButtonValue, plugin::InputManagerSystem, prelude::*,
    user_input::updating::CentralInputStore,
};

pub fn plugin(app: &mut App) {
    app.add_plugins((
        InputManagerPlugin::<Action>::default(),
        bot::plugin,
        gamepad::plugin,
    ))
    .add_systems(
        PreUpdate,
        (release_held_actions, keep_short_taps)
            .after(InputManagerSystem::Tick)
            .after(InputManagerSystem::Unify)
            .before(InputManagerSystem::Update),
    );
    let map = InputMap::new(KEYS.map(|key| (key.action, key.code)))
        .with(Action::Follow, MouseButton::Left)
        .with(Action::Strike, MouseButton::Left)
        .with(Action::Use, MouseButton::Right)
        .with_dual_axis(Action::Walk, VirtualDPad::wasd())
        .with_dual_axis(Action::Walk, VirtualDPad::arrow_keys());
    app.world_mut().spawn(map);
}

#[derive(Actionlike, Reflect, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    #[actionlike(DualAxis)]
    Walk,
    /// Walk to the pointer.
    Follow,
    Strike,
    Use,
    OpenBag,
    KillHundred,
    KillTenThousand,
    Autoplay,
    Pity,
    Luck,
    Expert,
    Companion,
    Restart,
    NewSeed,
    Save,
    Load,
    ExportLog,
    Help,
}

pub struct Key {
    pub action: Action,
    pub code: KeyCode,
    pub label: &'static str,
    pub description: &'static str,
}

const fn key(action: Action, code: KeyCode, label: &'static str, description: &'static str) -> Key {
    Key {
        action,
        code,
        label,
        description,
    }
}

/// The key bindings, with their help text.
pub const KEYS: [Key; 16] = [
    key(Action::Strike, KeyCode::Space, "Space", "strike (hold)"),
    key(Action::Use, KeyCode::KeyE, "E", "open, buy, reroll"),
    key(Action::OpenBag, KeyCode::KeyB, "B", "open a bag"),
    key(Action::KillHundred, KeyCode::Digit1, "1", "kill 100 camps"),
    key(
        Action::KillTenThousand,
        KeyCode::Digit2,
        "2",
        "kill 10,000 camps",
    ),
    key(Action::Autoplay, KeyCode::KeyO, "O", "autoplay on or off"),
    key(Action::Pity, KeyCode::KeyP, "P", "pity on or off"),
    key(Action::Luck, KeyCode::KeyL, "L", "change luck"),
    key(Action::Expert, KeyCode::KeyX, "X", "expert mode"),
    key(Action::Companion, KeyCode::KeyC, "C", "second party member"),
    key(Action::Restart, KeyCode::KeyR, "R", "restart, same seed"),
    key(Action::NewSeed, KeyCode::KeyN, "N", "restart, new seed"),
    key(Action::Save, KeyCode::F5, "F5", "save"),
    key(Action::Load, KeyCode::F9, "F9", "load"),
    key(Action::ExportLog, KeyCode::F6, "F6", "export playtest log"),
    key(Action::Help, KeyCode::KeyH, "H", "show or hide this"),
];

/// A run condition.
pub fn just_pressed(action: Action) -> impl Fn(Single<&ActionState<Action>>) -> bool {
    move |input| input.just_pressed(&action)
}

/// The input manager misses a key that goes down and up within one slow frame. It sees the release
/// in the next frame instead.
fn keep_short_taps(
    keys: Res<ButtonInput<KeyCode>>,
    mut store: ResMut<CentralInputStore>,
    mut taps: Local<Vec<KeyCode>>,
) {
    for key in taps.drain(..) {
        store.update_buttonlike(key, ButtonValue::from_pressed(keys.pressed(key)));
    }
    for &key in keys.get_just_pressed() {
        if keys.just_released(key) {
            store.update_buttonlike(key, ButtonValue::from_pressed(true));
            taps.push(key);
        }
    }
}

/// Releases what the bot or a gamepad pressed in the last frame. They press it again to hold it.
fn release_held_actions(mut input: Single<&mut ActionState<Action>>) {
    input.set_axis_pair(&Action::Walk, Vec2::ZERO);
    input.release(&Action::Strike);
}
