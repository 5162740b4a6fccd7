//! Combat's numbers, from a hot-reloaded asset, and its formulas.

use bevy::{
    asset::{AssetLoadError, AssetLoadFailedEvent},
    prelude::*,
};
use bevy_common_assets::ron::{RonAssetError, RonAssetPlugin};
use serde::Deserialize;

use super::Fighter;
use crate::game::{Step, Toast};

const PATH: &str = "demo/elite_camps.combat.ron";

pub fn plugin(app: &mut App) {
    // The copy from the build serves until the file has been good once.
    let built_in: CombatRules =
        ron::from_str(include_str!("../../../assets/demo/elite_camps.combat.ron"))
            .expect("the combat file is sound at build time");
    app.add_plugins(RonAssetPlugin::<CombatFile>::new(&["combat.ron"]))
        .insert_resource(built_in)
        .init_resource::<CombatError>()
        .add_systems(Update, reload.before(Step::Decide));
    let file = app.world().resource::<AssetServer>().load(PATH);
    app.insert_resource(Watched(file));
}

#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[require(Fighter)]
pub enum Kind {
    Hero,
    Guard,
    Chief,
    Ogre,
    Pinata,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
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
    pub fn stats(&self, kind: Kind, is_expert: bool) -> Stats {
        let stats = match kind {
            Kind::Hero => return self.hero,
            Kind::Guard => self.guard,
            Kind::Chief => self.chief,
            Kind::Ogre => self.ogre,
            Kind::Pinata => self.pinata,
        };
        let scale = if is_expert { self.expert_scale } else { 1.0 };
        Stats {
            health: stats.health * scale,
            attack: stats.attack * scale,
            ..stats
        }
    }

    /// The round table, for a roll from 0 to 1.
    pub fn outcome(&self, roll: f32) -> Outcome {
        match roll {
            _ if roll < self.miss => Outcome::Miss,
            _ if roll < self.miss + self.dodge => Outcome::Dodge,
            _ if roll < self.miss + self.dodge + self.critical => Outcome::Critical,
            _ => Outcome::Hit,
        }
    }

    pub fn multiplier(&self, outcome: Outcome) -> f32 {
        match outcome {
            Outcome::Miss | Outcome::Dodge => 0.0,
            Outcome::Critical => self.critical_damage,
            Outcome::Hit => 1.0,
        }
    }

    pub fn wake_radius(&self) -> f32 {
        self.near + (self.sight - self.near) * (1.0 - self.stealth)
    }

    /// Effective health over damage a second, and the walk to the next camp.
    pub fn seconds_to_clear(
        &self,
        monsters: impl Iterator<Item = Kind>,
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

    fn check(&self) -> Result<(), String> {
        let within = |name: &str, value: f32, least: f32, most: f32| {
            let is_within = (least..=most).contains(&value);
            is_within
                .then_some(())
                .ok_or_else(|| format!("`{name}` is {value}, and must be from {least} to {most}"))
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
        fighters.into_iter().try_for_each(|(who, stats)| {
            let fields = [
                ("health", stats.health, 1.0),
                ("attack", stats.attack, 0.0),
                ("defence", stats.defence, 0.0),
                ("seconds_per_blow", stats.seconds_per_blow, 0.01),
                ("reach", stats.reach, 0.0),
                ("speed", stats.speed, 0.0),
            ];
            fields.into_iter().try_for_each(|(name, value, least)| {
                within(&format!("{who}.{name}"), value, least, 1e6)
            })
        })
    }
}

#[derive(Asset, TypePath, Deserialize)]
#[serde(transparent)]
struct CombatFile(CombatRules);

#[derive(Resource)]
struct Watched(Handle<CombatFile>);

/// What is wrong with the file, until it is mended.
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
    (watched, files): (Res<Watched>, Res<Assets<CombatFile>>),
    mut rules: ResMut<CombatRules>,
    mut error: ResMut<CombatError>,
    mut toasts: MessageWriter<Toast>,
) {
    let (is_modified, has_news) = events.read().fold((false, false), |(was, _), event| {
        (was || event.is_modified(&watched.0), true)
    });
    if let Some(CombatFile(loaded)) = files.get(&watched.0).filter(|_| has_news) {
        error.0 = loaded.check().err().map(|fault| format!("{PATH}: {fault}"));
        match &error.0 {
            Some(fault) => error!("{fault}"),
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
            Some(RonAssetError::RonDeError(fault)) => {
                format!("{PATH}:{}: {}", fault.span.start, fault.code)
            }
            _ => format!("{PATH}: the file cannot be read"),
        });
    }
}
