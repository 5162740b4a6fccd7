//! Attacks and health.

mod rules;

use bevy::prelude::*;
use bevy_loot::{Seed, rand_core::Rng, rng::Mulberry32};

pub use self::rules::{AttackOutcome, CombatError, CombatRules, FighterKind, is_settled};
use crate::{
    game::{FrameStep, position},
    playtest::Switches,
};

pub fn plugin(app: &mut App) {
    app.add_plugins(rules::plugin)
        .add_message::<Attack>()
        .add_systems(Update, strike.in_set(FrameStep::Fight));
}

/// Anything that attacks or can be attacked.
#[derive(Component)]
pub struct Fighter {
    /// The share of its health that is left, so that an edit of the rules applies immediately.
    pub health: f32,
    /// The entity that it attacks in this frame.
    pub aim: Option<Entity>,
    pub last_attacker: Option<Entity>,
    /// Seconds until its next attack.
    pub cooldown: f32,
}

impl Default for Fighter {
    fn default() -> Self {
        Self {
            health: 1.0,
            aim: None,
            last_attacker: None,
            cooldown: 0.0,
        }
    }
}

#[derive(Message)]
pub struct Attack {
    pub attacker: Entity,
    pub target: Entity,
    pub target_kind: FighterKind,
    pub from: Vec2,
    pub at: Vec2,
    pub outcome: AttackOutcome,
    pub damage: f32,
}

/// Combat has its own generator, so a fight never affects the drops.
#[derive(Resource)]
pub struct CombatRng(Mulberry32);

impl CombatRng {
    pub fn new(seed: &Seed) -> Self {
        let mut hash = 0u32;
        for byte in seed.as_str().bytes() {
            hash = hash.wrapping_mul(31).wrapping_add(byte.into());
        }
        Self(Mulberry32::new(hash))
    }

    fn roll(&mut self) -> f32 {
        (self.0.next_u32() >> 8) as f32 / (1 << 24) as f32
    }
}

fn strike(
    mut fighters: Query<(Entity, &mut Fighter, &FighterKind, &Transform)>,
    rules: Res<CombatRules>,
    switches: Res<Switches>,
    time: Res<Time>,
    mut rng: ResMut<CombatRng>,
    mut attacks: MessageWriter<Attack>,
) {
    let mut ready = Vec::new();
    for (attacker, mut fighter, ..) in &mut fighters {
        // The extra time of a long frame counts towards the next attack.
        fighter.cooldown = if fighter.cooldown > 0.0 {
            fighter.cooldown - time.delta_secs()
        } else {
            0.0
        };
        if let Some(target) = fighter.aim.take()
            && fighter.cooldown <= 0.0
        {
            ready.push([attacker, target]);
        }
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
        let stats = rules.stats(kind, switches.expert);
        let target_stats = rules.stats(target_kind, switches.expert);
        let from = position(from);
        let at = position(at);
        if struck.health <= 0.0 || stats.attack == 0.0 || from.distance(at) > stats.reach {
            continue;
        }
        let outcome = rules.outcome(rng.roll());
        let damage = stats.damage_to(&target_stats) * rules.multiplier(outcome);
        own.cooldown += stats.seconds_per_blow;
        struck.health -= damage / target_stats.health;
        struck.last_attacker = Some(attacker);
        attacks.write(Attack {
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
