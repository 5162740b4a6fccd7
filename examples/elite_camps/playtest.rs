//! The playtester's switches, and restarting.

mod bulk;
mod files;
mod live;

use bevy::prelude::*;
use bevy_loot::prelude::*;
use leafwing_input_manager::prelude::*;
use serde::{Deserialize, Serialize};

pub use self::{bulk::BulkCamp, files::FileResult};
use crate::{
    controls::Action,
    drops::Inventory,
    game::{FrameStep, Toast, start_run},
    party::{self, Companion},
};

pub fn plugin(app: &mut App) {
    app.add_plugins((bulk::plugin, files::plugin, live::plugin))
        .init_resource::<Switches>()
        .add_world_fact("expert", |switches: &Switches| switches.expert)
        .add_world_fact("luck", |switches: &Switches| switches.luck)
        .add_systems(
            Update,
            (
                toggle_switches,
                update_party.run_if(resource_changed::<Switches>),
                restart,
            )
                .chain()
                .in_set(FrameStep::Switch),
        );
}

#[derive(Resource, Serialize, Deserialize, Clone, Debug, PartialEq)]
pub struct Switches {
    pub autoplay: bool,
    pub pity: bool,
    pub luck: f64,
    pub expert: bool,
    pub companion: bool,
}

impl Default for Switches {
    fn default() -> Self {
        Self {
            autoplay: false,
            pity: true,
            luck: 0.0,
            expert: false,
            companion: false,
        }
    }
}

fn toggle_switches(
    input: Single<&ActionState<Action>>,
    mut switches: ResMut<Switches>,
    mut toasts: MessageWriter<Toast>,
) {
    const LUCKS: [f64; 4] = [0.0, 0.5, 2.0, -0.5];
    let toggle = |switch: &mut bool, on: &str, off: &str| {
        *switch = !*switch;
        if *switch { on } else { off }.to_owned()
    };
    for action in input.get_just_pressed() {
        toasts.write(Toast(match action {
            Action::Autoplay => toggle(&mut switches.autoplay, "Autoplay is on", "Autoplay is off"),
            Action::Pity => toggle(
                &mut switches.pity,
                "Pity is on, with fresh counters",
                "Pity is off: plain weights apply",
            ),
            Action::Expert => toggle(
                &mut switches.expert,
                "Expert mode: tougher monsters, more loot",
                "Normal mode",
            ),
            Action::Companion => toggle(
                &mut switches.companion,
                "A companion joins",
                "The companion leaves",
            ),
            Action::Luck => {
                switches.luck = LUCKS
                    .into_iter()
                    .skip_while(|luck| *luck != switches.luck)
                    .nth(1)
                    .unwrap_or(0.0);
                format!(
                    "Luck is {:+}. It changes the drops of guards and the chest",
                    switches.luck
                )
            }
            _ => continue,
        }));
    }
}

fn update_party(
    switches: Res<Switches>,
    party: Query<(Entity, Has<Companion>), With<Inventory>>,
    mut commands: Commands,
) {
    let mut members: Vec<_> = party.iter().collect();
    if switches.companion && members.iter().all(|(_, is_companion)| !is_companion) {
        members.push((
            commands.spawn((Companion, party::member("companion"))).id(),
            true,
        ));
    }
    for (member, is_companion) in members {
        let mut member = commands.entity(member);
        if is_companion && !switches.companion {
            // The plugin keeps the counters of a `LootId` until an entity has that id again.
            member.despawn();
        } else if switches.pity {
            member.remove::<NoPity>().insert_if_new(Pity::default());
        } else {
            member.remove::<Pity>().insert(NoPity);
        }
    }
}

fn restart(input: Single<&ActionState<Action>>, loot: Loot, mut commands: Commands) {
    let seed = if input.just_pressed(&Action::Restart) {
        loot.state().seed().clone()
    } else if input.just_pressed(&Action::NewSeed) {
        Seed::random()
    } else {
        return;
    };
    commands.write_message(Toast(format!("A new run, with seed {seed}")));
    commands.queue(move |world: &mut World| start_run(world, seed));
}
