//! Follows the hero, fits the window, and walks towards the pointer.

use bevy::{camera::ScalingMode, prelude::*};
use bevy_loot::inspector::LootInspector;
use leafwing_input_manager::prelude::*;

use super::Draw;
use crate::{
    controls::Action,
    game::{FrameStep, position},
    party::Hero,
};

/// The smallest area that a window shows, of the world and of the HUD.
const VIEW: Vec2 = Vec2::new(1000.0, 720.0);

pub fn plugin(app: &mut App) {
    app.init_resource::<Shake>()
        .add_systems(Startup, spawn)
        .add_systems(
            Update,
            (
                walk_to_pointer.in_set(FrameStep::Decide),
                (follow, fit).in_set(Draw),
            ),
        );
}

/// How far the camera shakes. It fades over time.
#[derive(Resource, Default)]
pub struct Shake(pub f32);

fn spawn(mut commands: Commands) {
    let scaling_mode = ScalingMode::AutoMin {
        min_width: VIEW.x,
        min_height: VIEW.y,
    };
    commands.spawn((
        Camera2d,
        Msaa::Off,
        Projection::from(OrthographicProjection {
            scaling_mode,
            ..OrthographicProjection::default_2d()
        }),
    ));
}

fn follow(
    mut camera: Single<&mut Transform, With<Camera>>,
    hero: Single<&Transform, (With<Hero>, Without<Camera>)>,
    inspector: Res<LootInspector>,
    time: Res<Time>,
    mut shake: ResMut<Shake>,
    mut centre: Local<Vec2>,
) {
    // The hero stays in the space between the HUD and the inspector.
    let (tracking, x_offset) = if inspector.is_open {
        (Vec2::new(0.9, 0.65), 110.0)
    } else {
        (Vec2::new(0.6, 0.65), -70.0)
    };
    centre.smooth_nudge(
        &(position(&hero) * tracking + Vec2::new(x_offset, 20.0)),
        5.0,
        time.delta_secs(),
    );
    shake.0.smooth_nudge(&0.0, 6.0, time.delta_secs());
    camera.translation =
        (*centre + Vec2::from_angle(time.elapsed_secs() * 70.0) * shake.0).extend(0.0);
}

fn fit(window: Single<&Window>, mut scale: ResMut<UiScale>) {
    let fitting = (window.size() / VIEW).min_element().max(0.1);
    scale
        .reborrow()
        .map_unchanged(|scale| &mut scale.0)
        .set_if_neq(fitting);
}

fn walk_to_pointer(
    window: Single<&Window>,
    camera: Single<(&Camera, &GlobalTransform)>,
    hero: Single<&Transform, With<Hero>>,
    mut input: Single<&mut ActionState<Action>>,
) {
    const SLOWS_WITHIN: f32 = 60.0;
    let pointer = window
        .cursor_position()
        .and_then(|cursor| camera.0.viewport_to_world_2d(camera.1, cursor).ok());
    if let Some(pointer) = pointer.filter(|_| input.pressed(&Action::Follow)) {
        input.set_axis_pair(&Action::Walk, (pointer - position(&hero)) / SLOWS_WITHIN);
    }
}
