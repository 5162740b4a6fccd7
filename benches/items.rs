//! What typed drops and pickups cost.

mod support {
    #[expect(dead_code, reason = "other benchmarks use the rest")]
    pub mod app;
    pub mod ratios;
}

use std::{hint::black_box, time::Instant};

use bevy::prelude::*;
use bevy_loot::prelude::*;

use self::support::{app::headless, ratios::Cases};

const DEATHS: usize = 10_000;
const PICKUPS: usize = 10_000;

const TABLE: &str = r#"(drops: [
    (item: "gold", amount: "10-20"),
    (pick: [(item: "potion", weight: 3), (item: "sword", props: {"level": (choose: [(1, 1), (2, 1)])})]),
])"#;

#[derive(serde::Deserialize)]
#[serde(rename_all = "snake_case")]
enum Item {
    Gold(u32),
    Potion,
    Sword { level: u8 },
}

fn use_untyped(drop: &DropEvent) {
    black_box(match drop.item.as_str() {
        "gold" => drop.amount,
        "sword" => drop.props.number("level").unwrap_or(0.0) as u64,
        _ => 0,
    });
}

fn use_typed(drop: &Dropped<Item>) {
    black_box(match drop.item {
        Item::Gold(gold) => gold.into(),
        Item::Sword { level } => level.into(),
        Item::Potion => 0u64,
    });
}

fn main() {
    let mut cases = Cases::default();
    let untyped = || LootPlugin::default().with_seed(1);
    let typed = || untyped().with_item_enum::<Item>();
    let after_roll = LootSystems::Roll;

    let mut app = with_loot(untyped());
    let read = |mut drops: MessageReader<DropEvent>| drops.read().for_each(use_untyped);
    app.add_systems(PostUpdate, read.after(after_roll));
    cases.add("untyped messages", kill_all(app));
    let mut app = with_loot(typed());
    let read = |mut drops: MessageReader<Dropped<Item>>| drops.read().for_each(use_typed);
    app.add_systems(PostUpdate, read.after(after_roll));
    cases.add("a death with typed messages", kill_all(app));
    cases.compare("a death with typed messages", "untyped messages");

    let mut app = with_loot(untyped());
    app.add_observer(|drop: On<DropEvent>| use_untyped(&drop));
    cases.add("an untyped observer", kill_all(app));
    let mut app = with_loot(typed());
    app.add_observer(|drop: On<Dropped<Item>>| use_typed(&drop));
    cases.add("a death with a typed observer", kill_all(app));
    cases.compare("a death with a typed observer", "an untyped observer");

    cases.add("no pickups", frames(0, false));
    cases.add("a frame with 10,000 pickups", frames(PICKUPS, false));
    cases.add("the same, with all of them flying", frames(PICKUPS, true));
    cases.compare("a frame with 10,000 pickups", "no pickups");
    cases.compare("the same, with all of them flying", "no pickups");
    cases.run(41);
}

fn with_loot(plugin: LootPlugin) -> App {
    let mut app = headless();
    app.add_plugins(plugin);
    app
}

/// Times the inserts and the frame, for each death.
fn kill_all(mut app: App) -> impl FnMut() -> f64 {
    let world = app.world_mut();
    let table = DropTable::from_text("t.loot.ron", TABLE);
    let table = LootTable(world.resource_mut::<Assets<DropTable>>().add(table));
    let monsters: Vec<_> = world
        .spawn_batch(vec![(table, Transform::IDENTITY); DEATHS])
        .collect();
    let hero = world.spawn_empty().id();
    move || {
        for &monster in &monsters {
            app.world_mut().entity_mut(monster).remove::<Slain>();
        }
        // Messages are dropped after two fixed ticks.
        for _ in 0..3 {
            std::thread::sleep(Time::<Fixed>::default().timestep());
            app.update();
        }
        let start = Instant::now();
        let mut commands = app.world_mut().commands();
        for &monster in &monsters {
            commands.entity(monster).try_insert(Slain::by(hero));
        }
        app.world_mut().flush();
        app.update();
        start.elapsed().as_nanos() as f64 / DEATHS as f64
    }
}

/// Times a whole frame with four collectors. Their magnets are so slow that nothing arrives.
fn frames(count: usize, is_flying: bool) -> impl FnMut() -> f64 {
    const FRAMES: u32 = 50;
    let settings = PickupSettings {
        lifetime: Some(1e6),
        merge: 0.5,
        ..default()
    };
    let mut app = with_loot(LootPlugin::default().with_seed(1).with_pickups(settings));
    let magnet_radius = if is_flying { 1e4 } else { 20.0 };
    let mut commands = app.world_mut().commands();
    for corner in [Vec3::X, Vec3::Y, Vec3::NEG_X, Vec3::NEG_Y] {
        let place = Transform::from_translation(corner * 200.0 + 2.5);
        commands.spawn((Collector::new(1.0).with_magnet(magnet_radius, 0.01), place));
    }
    for index in 0..count {
        let mut drop = DropEvent::new(Entity::PLACEHOLDER, "gem", 1);
        drop.position = Vec3::new((index % 100) as f32, (index / 100) as f32, 0.0) * 5.0 - 250.0;
        commands.spawn_pickup(drop);
    }
    app.world_mut().flush();
    move || {
        app.update();
        let start = Instant::now();
        for _ in 0..FRAMES {
            app.update();
        }
        let time = start.elapsed() / FRAMES;
        let world = app.world_mut();
        assert_eq!(world.query::<&Pickup>().iter(world).count(), count);
        time.as_nanos() as f64
    }
}
