//! Camps, the ogre and the pinata. A `LootTable` says what each drops, and `Slain` makes it drop.

mod behaviour;

use bevy::prelude::*;
use bevy_loot::prelude::*;

use crate::{
    combat::{Fighter, Kind},
    drops::Inventory,
    game::{CAMP_TABLE, FieldReset, GUARD_TABLE, OGRE_TABLE, OnField, PINATA_TABLE, Step, spot},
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
        .add_observer(pitch)
        .add_systems(Update, (fall, clear, refill).chain().in_set(Step::Settle));
}

/// Who lives in a lair and where they stand, and how long they take to come back.
pub struct Plan {
    pub members: &'static [(Kind, Vec2)],
    seconds_to_refill: f32,
}

pub const CAMP: Plan = Plan {
    members: &[
        (Kind::Chief, Vec2::new(0.0, 26.0)),
        (Kind::Guard, Vec2::new(-70.0, 0.0)),
        (Kind::Guard, Vec2::new(70.0, 0.0)),
        (Kind::Guard, Vec2::new(-10.0, -66.0)),
    ],
    seconds_to_refill: 9.0,
};
const DEN: Plan = Plan {
    members: &[(Kind::Ogre, Vec2::ZERO)],
    seconds_to_refill: 30.0,
};
const FAIR: Plan = Plan {
    members: &[(Kind::Pinata, Vec2::ZERO)],
    seconds_to_refill: 2.0,
};

#[derive(Component)]
#[require(OnField)]
pub struct Lair {
    plan: &'static Plan,
    pub is_awake: bool,
    /// While it is empty.
    pub seconds_to_refill: Option<f32>,
}

impl Lair {
    pub fn is_hostile(&self) -> bool {
        self.plan
            .members
            .iter()
            .any(|(kind, _)| *kind != Kind::Pinata)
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
struct Post(Vec2);

fn pitch(_: On<FieldReset>, assets: Res<AssetServer>, mut commands: Commands) {
    let lair = |plan, at: Vec2| {
        (
            Lair {
                plan,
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

/// A monster drops for whoever struck it last, and can be despawned at once.
fn fall(
    monsters: Query<(Entity, &Fighter), With<MemberOf>>,
    party: Query<Entity, With<Inventory>>,
    mut commands: Commands,
) {
    for (monster, fighter) in monsters.iter().filter(|(_, fighter)| fighter.health <= 0.0) {
        let slain = fighter
            .last_struck_by
            .map_or_else(Slain::default, Slain::by);
        commands
            .entity(monster)
            .insert(slain.with_party(party))
            .despawn();
    }
}

/// A cleared camp is the hero's kill.
fn clear(
    mut lairs: Query<(Entity, &mut Lair), Without<Members>>,
    hero: Single<Entity, With<Hero>>,
    party: Query<Entity, With<Inventory>>,
    mut commands: Commands,
) {
    for (entity, mut lair) in lairs
        .iter_mut()
        .filter(|(_, lair)| lair.seconds_to_refill.is_none())
    {
        (lair.is_awake, lair.seconds_to_refill) = (false, Some(lair.plan.seconds_to_refill));
        commands
            .entity(entity)
            .insert(Slain::by(*hero).with_party(party));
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
        let Some(seconds) = lair.seconds_to_refill else {
            continue;
        };
        lair.seconds_to_refill = Some(seconds - time.delta_secs()).filter(|left| *left > 0.0);
        if lair.seconds_to_refill.is_some() {
            continue;
        }
        commands.entity(entity).remove::<Slain>();
        for &(kind, offset) in lair.plan.members {
            let post = spot(at) + offset;
            let mut monster = commands.spawn((
                kind,
                MemberOf(entity),
                Post(post),
                Transform::from_translation(post.extend(0.0)),
            ));
            let table = match kind {
                Kind::Guard => GUARD_TABLE,
                Kind::Ogre => OGRE_TABLE,
                Kind::Pinata => PINATA_TABLE,
                Kind::Chief | Kind::Hero => continue,
            };
            monster.insert(LootTable(assets.load(table)));
        }
    }
}
