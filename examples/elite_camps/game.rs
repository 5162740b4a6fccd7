//! Puts the game together: its tables, the order of a frame, and the start of a run.

use bevy::prelude::*;
use bevy_loot::prelude::*;

use crate::{Options, combat, controls, drops, monsters, party, playtest, village};

pub const CAMP_TABLE: &str = "loot/elite_camp.loot.json";
pub const GUARD_TABLE: &str = "loot/demo/guard.loot.ron";
pub const OGRE_TABLE: &str = "loot/demo/ogre.loot.ron";
pub const PINATA_TABLE: &str = "loot/demo/pinata.loot.ron";
pub const CHEST_TABLE: &str = "loot/demo/chest.loot.ron";
pub const SHOP_TABLE: &str = "loot/demo/shop.loot.ron";

pub fn plugin(app: &mut App) {
    let seed = app
        .world()
        .resource::<Options>()
        .seed
        .clone()
        .map_or_else(Seed::random, Seed::from);
    let tables = [
        CAMP_TABLE,
        GUARD_TABLE,
        OGRE_TABLE,
        PINATA_TABLE,
        CHEST_TABLE,
        SHOP_TABLE,
    ];
    // The camp's file comes from a balance script. Its `hardPity` is never reached, which is harmless.
    let mut loot = LootPlugin::default()
        .with_seed(seed)
        .with_item_enum::<drops::Item>()
        .with_pickups(drops::on_the_ground())
        .with_known_warnings(CAMP_TABLE);
    for table in tables {
        loot = loot.with_table(table);
    }

    app.add_plugins((loot, LootInspectorPlugin::default()))
        .add_plugins((
            combat::plugin,
            controls::plugin,
            drops::plugin,
            monsters::plugin,
            party::plugin,
            playtest::plugin,
            village::plugin,
        ))
        .add_message::<Toast>()
        .configure_sets(
            Update,
            (
                FrameStep::Decide,
                FrameStep::Switch,
                FrameStep::Move,
                FrameStep::Fight,
                FrameStep::Settle,
            )
                .chain()
                .run_if(resource_exists::<Playing>),
        )
        .add_systems(
            Update,
            begin
                .before(FrameStep::Decide)
                .run_if(not(resource_exists::<Playing>))
                .run_if(loot_is_settled)
                .run_if(combat::is_settled),
        );
    app.world_mut()
        .resource_mut::<bevy_loot::inspector::LootInspector>()
        .table = Some(CAMP_TABLE.into());
}

/// The order of a frame. The loot plugin rolls the frame's deaths after it.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FrameStep {
    /// The pointer, the gamepad and the bot press actions.
    Decide,
    /// The playtester's keys take effect.
    Switch,
    /// Fighters walk, and choose a target.
    Move,
    /// Attacks deal damage.
    Fight,
    /// Dead monsters drop loot, and the village is used.
    Settle,
}

/// Exists once the assets have loaded.
#[derive(Resource)]
pub struct Playing;

/// Each feature observes this to set up its part of the field.
#[derive(Event)]
pub struct FieldReset;

/// Despawned when the field is reset.
#[derive(Component, Default)]
#[require(Transform)]
pub struct OnField;

/// A short message for the player.
#[derive(Message)]
pub struct Toast(pub String);

fn begin(loot: Loot, mut commands: Commands) {
    let seed = loot.state().seed().clone();
    commands.insert_resource(Playing);
    commands.queue(move |world: &mut World| start_run(world, seed));
}

pub fn start_run(world: &mut World, seed: Seed) {
    info!(
        "a run starts with seed {}",
        bevy_loot::format::printable(seed.as_str())
    );
    world.restart_loot(seed.clone());
    reset_field(world, &seed);
}

pub fn reset_field(world: &mut World, seed: &Seed) {
    let old: Vec<_> = world
        .query_filtered::<Entity, With<OnField>>()
        .iter(world)
        .collect();
    for entity in old {
        // Despawning a lair also despawns its members.
        world.try_despawn(entity).ok();
    }
    world.insert_resource(combat::CombatRng::new(seed));
    world.trigger(FieldReset);
    world.flush();
}

/// An entity's position on the field.
pub fn position(transform: &Transform) -> Vec2 {
    transform.translation.truncate()
}

/// The nearest of some things, with its position.
pub fn nearest<T>(from: Vec2, things: impl IntoIterator<Item = (T, Vec2)>) -> Option<(T, Vec2)> {
    things.into_iter().min_by(|(_, a), (_, b)| {
        a.distance_squared(from)
            .total_cmp(&b.distance_squared(from))
    })
}

/// Moves by at most `step`, and stops `gap` short of the goal.
pub fn approach(transform: &mut Transform, goal: Vec2, gap: f32, step: f32) {
    let offset = goal - position(transform);
    let distance = (offset.length() - gap).clamp(0.0, step);
    transform.translation += (offset.normalize_or_zero() * distance).extend(0.0);
}
