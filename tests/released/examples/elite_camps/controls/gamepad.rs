//! Presses actions from a gamepad.
//!
//! The input manager's own gamepad bindings need a backend, which needs libudev on Linux. This
//! module builds everywhere, and works if the backend is enabled.

use bevy::prelude::*;
use leafwing_input_manager::prelude::*;

use super::Action;
use crate::game::FrameStep;

pub fn plugin(app: &mut App) {
    app.add_systems(Update, press.in_set(FrameStep::Decide));
}

fn press(pads: Query<&Gamepad>, mut input: Single<&mut ActionState<Action>>) {
    const DEAD_ZONE: f32 = 0.2;
    const BUTTONS: [(GamepadButton, Action); 4] = [
        (GamepadButton::West, Action::Use),
        (GamepadButton::North, Action::OpenBag),
        (GamepadButton::Select, Action::Autoplay),
        (GamepadButton::Start, Action::Help),
    ];
    for pad in &pads {
        let walk = pad.left_stick() + pad.dpad();
        if walk.length() > DEAD_ZONE {
            input.set_axis_pair(&Action::Walk, walk);
        }
        if pad.pressed(GamepadButton::South) {
            input.press(&Action::Strike);
        }
        for (button, action) in BUTTONS {
            if pad.just_pressed(button) {
                input.press(&action);
            } else if pad.just_released(button) {
                input.release(&action);
            }
        }
    }
}
