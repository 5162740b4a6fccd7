//! Camps, the ogre and the pinata. A `LootTable` says what each drops, and `Slain` makes it drop.

mod behaviour;

use bevy::prelude::*;
use bevy_loot::prelude::*;

use crate::{
    combat::{Fighter, FighterKind},
    drops::Inventory,
    game::{
        CAMP_TABLE, FieldReset, FrameStep, GUARD_TABLE, OGRE_TABLE, OnField, PINATA_TABLE, position,
    },
    party::Hero,
};

pub const CAMPS: [Vec2; 4] = [
    Vec2::new(420.0, -30.0),
    Vec2::new(130.0, -320.0),
    Vec2::new(-400.0, -250.0),
    Vec2::new(-540.0, 230.0),
];
pub const OGRE_DEN: Vec2 = Vec2::new(560.0, 330.0);
pub const FESTIVAL: Vec2 = Vec2::new(20.0, 290.0);

pub fn plugin(app: &mut App) {
    app.add_plugins(behaviour::plugin)
        .add_observer(spawn_lairs)
        .add_systems(
            Update,
            (slay_dead_monsters, slay_cleared_lairs, refill)
                .chain()
                .in_set(FrameStep::Settle),
        );
}

/// The monsters of a lair, their positions, and their respawn time.
pub struct LairLayout {
    pub members: &'static [(FighterKind, Vec2)],
    seconds_to_refill: f32,
}

pub const CAMP: LairLayout = LairLayout {
    members: &[
        (FighterKind::Chief, Vec2::new(0.0, 26.0)),
        (FighterKind::Guard, Vec2::new(-70.0, 0.0)),
        (FighterKind::Guard, Vec2::new(70.0, 0.0)),
        (FighterKind::Guard, Vec2::new(-10.0, -66.0)),
    ],
    seconds_to_refill: 9.0,
};
const DEN: LairLayout = LairLayout {
    members: &[(FighterKind::Ogre, Vec2::ZERO)],
    seconds_to_refill: 30.0,
};
const FAIR: LairLayout = LairLayout {
    members: &[(FighterKind::Pinata, Vec2::ZERO)],
    seconds_to_refill: 2.0,
};

#[derive(Component)]
#[require(OnField)]
pub struct Lair {
    layout: &'static LairLayout,
    pub is_awake: bool,
    /// `Some` while the lair is empty.
    pub seconds_to_refill: Option<f32>,
}

impl Lair {
    pub fn is_hostile(&self) -> bool {
        self.layout
            .members
            .iter()
            .any(|(kind, _)| *kind != FighterKind::Pinata)
    }
}

#[derive(Component)]
#[relationship(relationship_target = Members)]
pub struct MemberOf(pub Entity);

/// Bevy removes this with the last member.
#[derive(Component)]
#[relationship_target(relationship = MemberOf, linked_spawn)]
pub struct Members(Vec<Entity>);

/// Where a monster stands while it sleeps.
#[derive(Component)]
struct SleepPosition(Vec2);

fn spawn_lairs(_: On<FieldReset>, assets: Res<AssetServer>, mut commands: Commands) {
    let lair = |layout, at: Vec2| {
        (
            Lair {
                layout,
                is_awake: false,
                seconds_to_refill: Some(0.0),
            },
            Transform::from_translation(at.extend(0.0)),
        )
    };
    for at in CAMPS {
        commands.spawn((lair(&CAMP, at), LootTable(assets.load(CAMP_TABLE))));
    }
    commands.spawn(lair(&DEN, OGRE_DEN));
    commands.spawn(lair(&FAIR, FESTIVAL));
}

/// A monster drops for its last attacker, and can be despawned immediately.
fn slay_dead_monsters(
    monsters: Query<(Entity, &Fighter, Has<LootTable>), With<MemberOf>>,
    party: Query<Entity, With<Inventory>>,
    mut commands: Commands,
) {
    for (monster, fighter, has_table) in monsters.iter().filter(|(_, one, _)| one.health <= 0.0) {
        let slain = fighter.last_attacker.map_or_else(Slain::default, Slain::by);
        commands
            .entity(monster)
            .insert_if(slain.with_party(party), || has_table)
            .despawn();
    }
}

/// A cleared camp is the hero's kill.
fn slay_cleared_lairs(
    mut lairs: Query<(Entity, &mut Lair, Has<LootTable>), Without<Members>>,
    hero: Single<Entity, With<Hero>>,
    party: Query<Entity, With<Inventory>>,
    mut commands: Commands,
) {
    for (entity, mut lair, has_table) in lairs
        .iter_mut()
        .filter(|(_, lair, _)| lair.seconds_to_refill.is_none())
    {
        lair.is_awake = false;
        lair.seconds_to_refill = Some(lair.layout.seconds_to_refill);
        commands
            .entity(entity)
            .insert_if(Slain::by(*hero).with_party(party), || has_table);
    }
}

/// Removing `Slain` lets the camp drop again.
fn refill(
    mut lairs: Query<(Entity, &mut Lair, &Transform)>,
    assets: Res<AssetServer>,
    time: Res<Time>,
    mut commands: Commands,
) {
    for (entity, mut lair, at) in &mut lairs {
        let Some(seconds) = &mut lair.seconds_to_refill else {
            continue;
        };
        *seconds -= time.delta_secs();
        if *seconds > 0.0 {
            continue;
        }
        lair.seconds_to_refill = None;
        commands.entity(entity).remove::<Slain>();
        for &(kind, offset) in lair.layout.members {
            let post = position(at) + offset;
            let mut monster = commands.spawn((
                kind,
                MemberOf(entity),
                SleepPosition(post),
                Transform::from_translation(post.extend(0.0)),
            ));
            let table = match kind {
                FighterKind::Guard => GUARD_TABLE,
                FighterKind::Ogre => OGRE_TABLE,
                FighterKind::Pinata => PINATA_TABLE,
                FighterKind::Chief | FighterKind::Hero => continue,
            };
            monster.insert(LootTable(assets.load(table)));
        }
    }
}
