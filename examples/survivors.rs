//! A whole run of a survivors-like, played by a bot, and then the same run again. Its tables are in
//! `assets/survivors`. `cargo run --example survivors --features pickups` prints:
//!
//! ```text
//! garlic is banished
//! level 1: of whip, shield, lodestone the bot takes Whip
//! level 2: of boots, whip, tome the bot takes Whip
//! level 3: of whip, tome the bot takes Whip
//! level 4: of fire_whip, lodestone the bot takes FireWhip
//! level 5: of boots, lodestone, shield the bot takes Boots
//! level 6: of boots, lodestone, tome the bot takes Boots
//! 45 kills, 79 experience, 8 left on the ground
//! garlic is banished
//! level 1: of whip, shield, lodestone the bot takes Whip
//! level 2: of boots, whip, tome the bot takes Whip
//! level 3: of whip, tome the bot takes Whip
//! level 4: of fire_whip, lodestone the bot takes FireWhip
//! level 5: of boots, lodestone, shield the bot takes Boots
//! level 6: of boots, lodestone, tome the bot takes Boots
//! 45 kills, 79 experience, 8 left on the ground
//! ```

use std::time::Duration;

use bevy::{prelude::*, time::TimeUpdateStrategy};
use bevy_loot::prelude::*;
use serde::Deserialize;

const WAVE: &str = "survivors/wave.loot.ron";
const ENEMY: &str = "survivors/enemy.loot.ron";
const UPGRADES: &str = "survivors/upgrades.loot.ron";
const SEED: u64 = 3;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Item {
    Gem(u32),
    Chest,
    Magnet,
}

#[derive(Component, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Enemy {
    Bat,
    Ghoul { health: u32 },
}

#[derive(Deserialize, Debug)]
#[serde(rename_all = "snake_case")]
enum Upgrade {
    Whip,
    FireWhip,
    Boots,
    Lodestone,
    Tome,
    Shield,
    Garlic,
}

#[derive(Component, Default)]
struct Hero {
    experience: u32,
    level: u32,
    kills: u32,
    wave: u32,
    banished: Vec<Offer>,
}

// The loot code.

fn loot() -> LootPlugin {
    LootPlugin::default()
        .with_item_enum_in::<Enemy>(WAVE)
        .with_item_enum_in::<Item>(ENEMY)
        .with_item_enum_in::<Upgrade>(UPGRADES)
        .with_table(WAVE)
        .with_table(ENEMY)
        .with_table(UPGRADES)
        .with_pickups(PickupSettings {
            scatter: 1.5,
            merge: 1.0,
            ..default()
        })
}

fn pick_wave(mut roller: LootRoller, hero: Single<&Hero>) -> Result<Vec<Enemy>> {
    Ok(roller.pick(Opening::table(WAVE).with_fact("wave", hero.wave))?)
}

fn collect(got: On<Collected<Item>>, mut hero: Single<&mut Hero>, mut all: Query<&mut Pickup>) {
    match got.item {
        Item::Gem(experience) => hero.experience += experience,
        Item::Chest => hero.experience += 10,
        Item::Magnet => all.iter_mut().for_each(|mut one| one.pull_to(got.player)),
    }
}

fn level_up(mut roller: LootRoller, hero: Single<(Entity, &mut Hero)>) -> Result {
    let (player, mut hero) = hero.into_inner();
    let cards = Opening::table(UPGRADES)
        .by(player)
        .excluding(&hero.banished);
    let mut shown = roller.offers(cards.clone())?;
    hero.banished.extend(shown.extract_if(.., is_hated));
    if !shown.iter().any(is_wanted) && hero.level < 4 {
        shown = roller.offers(cards.excluding(&hero.banished).excluding(&shown).reroll())?;
    }
    roller.take(choose(&mut hero, shown).ok_or("no card is left")?, player);
    Ok(())
}

// The rest of the game.

fn main() -> AppExit {
    let frame = TimeUpdateStrategy::ManualDuration(Duration::from_millis(100));
    let play = (
        start.run_if(not(any_with_component::<Hero>)),
        (next_wave, pick_wave.pipe(spawn_wave))
            .chain()
            .run_if(not(any_with_component::<Enemy>)),
        fight,
        level_up.run_if(|hero: Single<&Hero>| hero.experience >= 12 * (hero.level + 1)),
        end,
    );
    App::new()
        .add_plugins((
            MinimalPlugins,
            AssetPlugin::default(),
            loot().with_seed(SEED),
        ))
        .insert_resource(frame)
        .add_systems(Update, play.chain().run_if(loot_is_settled))
        .add_observer(collect)
        .add_observer(upgrade)
        .run()
}

fn start(mut commands: Commands) {
    // This also clears the ground.
    commands.restart_loot(SEED);
    commands.spawn((Hero::default(), Collector::new(0.5).with_magnet(3.0, 12.0)));
}

fn next_wave(mut hero: Single<&mut Hero>) {
    hero.wave += 1;
}

fn spawn_wave(In(wave): In<Vec<Enemy>>, assets: Res<AssetServer>, mut commands: Commands) {
    for (index, enemy) in wave.into_iter().enumerate() {
        let side = [Vec3::X, Vec3::Y, Vec3::NEG_X, Vec3::NEG_Y][index % 4];
        let place = Transform::from_translation(side * (6 + index) as f32);
        commands.spawn((enemy, place, LootTable(assets.load(ENEMY))));
    }
}

/// The enemies walk to the hero, who stands in the middle and hits each one within reach.
fn fight(
    mut enemies: Query<(Entity, &mut Enemy, &mut Transform)>,
    hero: Single<(Entity, &mut Hero)>,
    mut commands: Commands,
) {
    let (player, mut hero) = hero.into_inner();
    for (entity, mut enemy, mut place) in &mut enemies {
        place.translation = place.translation.move_towards(Vec3::ZERO, 0.3);
        match &mut *enemy {
            _ if place.translation.length() > 2.8 => {}
            Enemy::Ghoul { health: left @ 2.. } => *left -= 1,
            _ => {
                hero.kills += 1;
                commands.entity(entity).insert(Slain::by(player)).despawn();
            }
        }
    }
}

fn is_hated(card: &mut Offer) -> bool {
    let is_hated = matches!(card.to_item(), Ok(Upgrade::Garlic));
    if is_hated {
        println!("garlic is banished");
    }
    is_hated
}

fn is_wanted(card: &Offer) -> bool {
    matches!(card.to_item(), Ok(Upgrade::Whip | Upgrade::FireWhip))
}

fn choose(hero: &mut Hero, cards: Vec<Offer>) -> Option<Offer> {
    hero.level += 1;
    let names: Vec<_> = cards.iter().map(|card| card.item.as_str()).collect();
    print!("level {}: of {}", hero.level, names.join(", "));
    cards.into_iter().min_by_key(|card| !is_wanted(card))
}

fn upgrade(taken: On<Collected<Upgrade>>, mut collector: Single<&mut Collector>) {
    println!(" the bot takes {:?}", taken.item);
    if let Upgrade::Lodestone = taken.item {
        collector.magnet_radius += 1.0;
    }
}

fn end(
    hero: Single<(Entity, &Hero)>,
    enemies: Query<Entity, With<Enemy>>,
    pickups: Query<&Pickup>,
    mut runs: Local<u32>,
    mut commands: Commands,
) {
    let (player, hero) = *hero;
    if hero.wave > 7 {
        println!(
            "{} kills, {} experience, {} left on the ground",
            hero.kills,
            hero.experience,
            pickups.count()
        );
        for entity in enemies.iter().chain([player]) {
            commands.entity(entity).despawn();
        }
        *runs += 1;
        if *runs == 2 {
            commands.write_message(AppExit::Success);
        }
    }
}
