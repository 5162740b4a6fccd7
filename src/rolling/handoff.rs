//! Lets a database take over the rolls.

use bevy::prelude::*;

use crate::{Diagnostic, format::Severity, tables::NotRolled};

/// While this resource exists, nothing is rolled in this world.
#[derive(Resource)]
pub(crate) struct RollHandoff {
    /// Empties the queues of deaths, openings and offers.
    pub(crate) take_rolls: fn(&mut World),
    /// How many of the rolls that it took have no result yet.
    pub(crate) waiting: usize,
}

/// Returns whether the queues were handed off.
pub(super) fn hand_off(world: &mut World) -> bool {
    let Some(handoff) = world.get_resource::<RollHandoff>() else {
        return false;
    };
    (handoff.take_rolls)(world);
    true
}

/// Refuses a roll that must be made at once, since a database cannot answer in this frame.
pub(super) fn check_local(world: &World) -> Result<(), NotRolled> {
    if !world.contains_resource::<RollHandoff>() {
        return Ok(());
    }
    let message = "`roll_offers` cannot wait for the loot database: use `request_offers`";
    let error = Diagnostic::new(Severity::Error, "(database)", message);
    Err(NotRolled::Failed(error.into()))
}
