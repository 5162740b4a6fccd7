//! Combat's numbers, from a hot-reloaded asset, and its formulas.

use bevy::{
    asset::{AssetLoadError, AssetLoadFailedEvent},
    prelude::*,
};
use bevy_common_assets::ron::{RonAssetError, RonAssetPlugin};
use serde::Deserialize;

use super::Fighter;
use crate::game::{FrameStep, Toast};

const PATH: &str = "demo/elite_camps.combat.ron";

pub fn plugin(app: &mut App) {
    // A built-in copy is used until the file has loaded without errors.
    let built_in: CombatRules =
        ron::from_str(include_str!("../../../assets/demo/elite_camps.combat.ron"))
            .expect("the combat file is valid at build time");
    app.add_plugins(RonAssetPlugin::<CombatFile>::new(&["combat.ron"]))
        .insert_resource(built_in)
        .init_resource::<CombatError>()
        .add_systems(Update, reload.before(FrameStep::Decide));
    let file = app.world().resource::<AssetServer>().load(PATH);
    app.insert_resource(CombatFileHandle(file));
}

#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[require(Fighter)]
pub enum FighterKind {
    Hero,
    Guard,
    Chief,
    Ogre,
    Pinata,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttackOutcome {
    Miss,
    Dodge,
    Critical,
    Hit,
}

#[derive(Deserialize, Clone, Copy)]
#[serde(deny_unknown_fields)]
pub struct Stats {
    pub health: f32,
    pub attack: f32,
    pub defence: f32,
    pub seconds_per_blow: f32,
    pub reach: f32,
    pub speed: f32,
}

impl Stats {
    pub fn damage_to(&self, target: &Self) -> f32 {
        self.attack * self.attack / (self.attack + target.defence)
    }
}

#[derive(Resource, Deserialize, Clone)]
#[serde(deny_unknown_fields)]
pub struct CombatRules {
    miss: f32,
    dodge: f32,
    critical: f32,
    critical_damage: f32,
    near: f32,
    sight: f32,
    stealth: f32,
    pub hero: Stats,
    guard: Stats,
    chief: Stats,
    ogre: Stats,
    pinata: Stats,
    expert_scale: f32,
    walk_seconds: f32,
}

impl CombatRules {
    pub fn stats(&self, kind: FighterKind, is_expert: bool) -> Stats {
        let stats = match kind {
            FighterKind::Hero => return self.hero,
            FighterKind::Guard => self.guard,
            FighterKind::Chief => self.chief,
            FighterKind::Ogre => self.ogre,
            FighterKind::Pinata => self.pinata,
        };
        let scale = if is_expert { self.expert_scale } else { 1.0 };
        Stats {
            health: stats.health * scale,
            attack: stats.attack * scale,
            ..stats
        }
    }

    /// The outcome of an attack, for a roll from 0 to 1.
    pub fn outcome(&self, roll: f32) -> AttackOutcome {
        if roll < self.miss {
            AttackOutcome::Miss
        } else if roll < self.miss + self.dodge {
            AttackOutcome::Dodge
        } else if roll < self.miss + self.dodge + self.critical {
            AttackOutcome::Critical
        } else {
            AttackOutcome::Hit
        }
    }

    pub fn multiplier(&self, outcome: AttackOutcome) -> f32 {
        match outcome {
            AttackOutcome::Miss | AttackOutcome::Dodge => 0.0,
            AttackOutcome::Critical => self.critical_damage,
            AttackOutcome::Hit => 1.0,
        }
    }

    pub fn wake_radius(&self) -> f32 {
        self.near + (self.sight - self.near) * (1.0 - self.stealth)
    }

    /// Effective health divided by damage per second, plus the walk to the next camp.
    pub fn seconds_to_clear(
        &self,
        monsters: impl Iterator<Item = FighterKind>,
        heroes: usize,
        is_expert: bool,
    ) -> f32 {
        let attack = self.hero.attack;
        let effective_health = |stats: Stats| stats.health * (attack + stats.defence) / attack;
        let health: f32 = monsters
            .map(|kind| effective_health(self.stats(kind, is_expert)))
            .sum();
        let mean_multiplier =
            1.0 - self.miss - self.dodge + self.critical * (self.critical_damage - 1.0);
        health / (heroes as f32 * attack * mean_multiplier / self.hero.seconds_per_blow)
            + self.walk_seconds
    }

    fn validate(&self) -> Result<(), String> {
        let within = |name: &str, value: f32, min: f32, max: f32| {
            if (min..=max).contains(&value) {
                Ok(())
            } else {
                Err(format!(
                    "`{name}` is {value}, and must be from {min} to {max}"
                ))
            }
        };
        for (name, share) in [
            ("miss", self.miss),
            ("dodge", self.dodge),
            ("critical", self.critical),
            ("stealth", self.stealth),
        ] {
            within(name, share, 0.0, 1.0)?;
        }
        within("miss + dodge", self.miss + self.dodge, 0.0, 0.99)?;
        within(
            "miss + dodge + critical",
            self.miss + self.dodge + self.critical,
            0.0,
            1.0,
        )?;
        within("critical_damage", self.critical_damage, 1.0, 100.0)?;
        within("near", self.near, 0.0, 2000.0)?;
        within("sight", self.sight, self.near, 2000.0)?;
        within("expert_scale", self.expert_scale, 0.01, 100.0)?;
        within("walk_seconds", self.walk_seconds, 0.0, 3600.0)?;
        within("hero.attack", self.hero.attack, 1.0, 1e6)?;
        let fighters = [
            ("hero", self.hero),
            ("guard", self.guard),
            ("chief", self.chief),
            ("ogre", self.ogre),
            ("pinata", self.pinata),
        ];
        for (who, stats) in fighters {
            let fields = [
                ("health", stats.health, 1.0),
                ("attack", stats.attack, 0.0),
                ("defence", stats.defence, 0.0),
                ("seconds_per_blow", stats.seconds_per_blow, 0.01),
                ("reach", stats.reach, 0.0),
                ("speed", stats.speed, 0.0),
            ];
            for (name, value, min) in fields {
                within(&format!("{who}.{name}"), value, min, 1e6)?;
            }
        }
        Ok(())
    }
}

#[derive(Asset, TypePath, Deserialize)]
#[serde(transparent)]
struct CombatFile(CombatRules);

#[derive(Resource)]
struct CombatFileHandle(Handle<CombatFile>);

/// The file's current error. It is cleared when the file is fixed.
#[derive(Resource, Default, PartialEq)]
pub struct CombatError(pub Option<String>);

/// A run condition: the file has loaded or failed.
pub fn is_settled(server: Res<AssetServer>) -> bool {
    server
        .get_path_id(PATH)
        .is_some_and(|file| !server.load_state(file).is_loading())
}

fn reload(
    mut events: MessageReader<AssetEvent<CombatFile>>,
    mut failures: MessageReader<AssetLoadFailedEvent<CombatFile>>,
    (handle, files): (Res<CombatFileHandle>, Res<Assets<CombatFile>>),
    mut rules: ResMut<CombatRules>,
    mut error: ResMut<CombatError>,
    mut toasts: MessageWriter<Toast>,
) {
    let events: Vec<_> = events.read().collect();
    let is_modified = events.iter().any(|event| event.is_modified(&handle.0));
    if !events.is_empty()
        && let Some(CombatFile(loaded)) = files.get(&handle.0)
    {
        error.0 = loaded
            .validate()
            .err()
            .map(|problem| format!("{PATH}: {problem}"));
        match &error.0 {
            Some(problem) => error!("{problem}"),
            None => *rules = loaded.clone(),
        }
        if is_modified && error.0.is_none() {
            toasts.write(Toast("Combat numbers reloaded".into()));
        }
    }
    for failure in failures.read() {
        let cause = if let AssetLoadError::AssetLoaderError(cause) = &failure.error {
            cause.error().downcast_ref()
        } else {
            None
        };
        error.0 = Some(match cause {
            Some(RonAssetError::RonDeError(problem)) => {
                format!("{PATH}:{}: {}", problem.span.start, problem.code)
            }
            _ => format!("{PATH}: the file cannot be read"),
        });
    }
}
