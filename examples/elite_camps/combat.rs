//! Blows and health.

mod rules;

use bevy::prelude::*;
use bevy_loot::{Seed, rand_core::Rng, rng::Mulberry32};

pub use self::rules::{CombatError, CombatRules, Kind, Outcome, is_settled};
use crate::{game::Step, playtest::Switches};

pub fn plugin(app: &mut App) {
    app.add_plugins(rules::plugin)
        .add_message::<Blow>()
        .add_systems(Update, strike.in_set(Step::Fight));
}

/// Anything that strikes or is struck.
#[derive(Component)]
pub struct Fighter {
    /// The share of its health that is left, so that an edit of the rules applies at once.
    pub health: f32,
    /// What it means to strike this frame.
    pub aim: Option<Entity>,
    pub last_struck_by: Option<Entity>,
    /// Seconds until its next blow.
    pub cooldown: f32,
}

impl Default for Fighter {
    fn default() -> Self {
        Self {
            health: 1.0,
            aim: None,
            last_struck_by: None,
            cooldown: 0.0,
        }
    }
}

#[derive(Message)]
pub struct Blow {
    pub attacker: Entity,
    pub target: Entity,
    pub target_kind: Kind,
    pub from: Vec2,
    pub at: Vec2,
    pub outcome: Outcome,
    pub damage: f32,
}

/// Combat has its own generator, so how a fight goes never changes what drops.
#[derive(Resource)]
pub struct Dice(Mulberry32);

impl Dice {
    pub fn new(seed: &Seed) -> Self {
        Self(Mulberry32::new(
            seed.as_str().bytes().fold(0, |hash: u32, byte| {
                hash.wrapping_mul(31).wrapping_add(byte.into())
            }),
        ))
    }

    fn roll(&mut self) -> f32 {
        (self.0.next_u32() >> 8) as f32 / (1 << 24) as f32
    }
}

fn strike(
    mut fighters: Query<(Entity, &mut Fighter, &Kind, &Transform)>,
    rules: Res<CombatRules>,
    switches: Res<Switches>,
    time: Res<Time>,
    mut dice: ResMut<Dice>,
    mut blows: MessageWriter<Blow>,
) {
    let mut ready = Vec::new();
    for (attacker, mut fighter, ..) in &mut fighters {
        // What a long frame overshoots counts towards the next blow.
        fighter.cooldown = if fighter.cooldown > 0.0 {
            fighter.cooldown - time.delta_secs()
        } else {
            0.0
        };
        ready.extend(
            fighter
                .aim
                .take()
                .filter(|_| fighter.cooldown <= 0.0)
                .map(|target| [attacker, target]),
        );
    }
    for pair in ready {
        let Ok(
            [
                (attacker, mut own, &kind, from),
                (target, mut struck, &target_kind, at),
            ],
        ) = fighters.get_many_mut(pair)
        else {
            continue;
        };
        let [stats, target_stats] =
            [kind, target_kind].map(|kind| rules.stats(kind, switches.expert));
        let [from, at] = [from, at].map(crate::game::spot);
        if struck.health <= 0.0 || stats.attack == 0.0 || from.distance(at) > stats.reach {
            continue;
        }
        let outcome = rules.outcome(dice.roll());
        let damage = stats.damage_to(&target_stats) * rules.multiplier(outcome);
        own.cooldown += stats.seconds_per_blow;
        struck.health -= damage / target_stats.health;
        struck.last_struck_by = Some(attacker);
        blows.write(Blow {
            attacker,
            target,
            target_kind,
            from,
            at,
            outcome,
            damage,
        });
    }
}
