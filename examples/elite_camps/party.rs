//! The hero and the companion. Each has its own pity and its own inventory.

use bevy::prelude::*;
use bevy_loot::prelude::*;
use leafwing_input_manager::prelude::*;

use crate::{
    combat::{CombatRules, Fighter, FighterKind},
    controls::Action,
    drops::{Inventory, collector},
    game::{FieldReset, FrameStep, Toast, approach, nearest, position},
    monsters::{Lair, MemberOf},
};

/// Half the size of the field.
pub const FIELD: Vec2 = Vec2::new(740.0, 440.0);
const HOME: Vec3 = Vec3::new(0.0, -30.0, 0.0);

pub fn plugin(app: &mut App) {
    app.add_observer(go_home)
        .add_systems(
            Update,
            (control_hero, control_companion)
                .chain()
                .in_set(FrameStep::Move),
        )
        .add_systems(Update, recover.in_set(FrameStep::Settle));
    app.world_mut().spawn((Hero, member("hero")));
}

#[derive(Component)]
pub struct Hero;

#[derive(Component)]
pub struct Companion;

/// `Pity` holds a player's counters. The `LootId` gives it its own random streams, and identifies
/// it in a save.
pub fn member(name: &'static str) -> impl Bundle {
    (
        Pity::default(),
        LootId::new(name),
        FighterKind::Hero,
        Inventory::default(),
        collector(),
        Transform::from_translation(HOME),
    )
}

fn go_home(
    _: On<FieldReset>,
    mut party: Query<(&mut Transform, &mut Fighter, &mut Inventory, Has<Hero>)>,
) {
    const STARTING_GOLD: u64 = 40;
    for (mut transform, mut fighter, mut inventory, is_hero) in &mut party {
        transform.translation = HOME;
        *fighter = default();
        *inventory = default();
        if is_hero {
            inventory.add("gold".into(), STARTING_GOLD, Some("common".into()));
        }
    }
}

fn control_hero(
    input: Single<&ActionState<Action>>,
    hero: Single<(&mut Transform, &mut Fighter), With<Hero>>,
    monsters: Query<(Entity, &Transform), (With<MemberOf>, Without<Hero>)>,
    rules: Res<CombatRules>,
    time: Res<Time>,
) {
    let (mut transform, mut fighter) = hero.into_inner();
    let step =
        input.axis_pair(&Action::Walk).clamp_length_max(1.0) * rules.hero.speed * time.delta_secs();
    transform.translation = (position(&transform) + step)
        .clamp(-FIELD, FIELD)
        .extend(transform.translation.z);
    if input.pressed(&Action::Strike) {
        fighter.aim = nearest(
            position(&transform),
            monsters.iter().map(|(monster, at)| (monster, position(at))),
        )
        .map(|(monster, _)| monster);
    }
}

/// The companion attacks monsters that are awake, and otherwise follows the hero.
fn control_companion(
    companion: Single<(&mut Transform, &mut Fighter), With<Companion>>,
    hero: Single<&Transform, (With<Hero>, Without<Companion>)>,
    monsters: Query<(Entity, &Transform, &MemberOf), Without<Companion>>,
    lairs: Query<&Lair>,
    rules: Res<CombatRules>,
    time: Res<Time>,
) {
    let (mut transform, mut fighter) = companion.into_inner();
    let awake = monsters
        .iter()
        .filter(|(.., member)| lairs.get(member.0).is_ok_and(|lair| lair.is_awake));
    let enemy = nearest(
        position(&transform),
        awake.map(|(monster, at, _)| (monster, position(at))),
    );
    let (goal, gap) = match enemy {
        Some((_, at)) => (at, rules.hero.reach * 0.6),
        None => (position(&hero) + Vec2::new(-48.0, 14.0), 0.0),
    };
    approach(
        &mut transform,
        goal,
        gap,
        rules.hero.speed * time.delta_secs(),
    );
    fighter.aim = enemy.map(|(monster, _)| monster);
}

fn recover(
    mut party: Query<(&mut Transform, &mut Fighter, &LootId), With<Inventory>>,
    lairs: Query<&Lair>,
    time: Res<Time>,
    mut toasts: MessageWriter<Toast>,
) {
    const HEALING_PER_SECOND: f32 = 0.2;
    let is_calm = lairs.iter().all(|lair| !lair.is_awake);
    for (mut transform, mut fighter, name) in &mut party {
        if fighter.health <= 0.0 {
            transform.translation = HOME;
            *fighter = default();
            toasts.write(Toast(format!("The {name} fell, and woke in the village")));
        } else if is_calm {
            fighter.health = (fighter.health + HEALING_PER_SECOND * time.delta_secs()).min(1.0);
        }
    }
}
