//! 100,000 deaths in one frame, beside a system that a game would write by hand.

mod support {
    pub mod app;
    pub mod camp;
    pub mod ratios;
}

use std::{hint::black_box, time::Instant};

use bevy::prelude::*;
use bevy_loot::prelude::*;

use self::support::{
    app::{headless, with_monsters},
    camp::{ByHand, ByHandWithPity},
    ratios::Cases,
};

const DEATHS: usize = 100_000;

fn main() {
    let mut cases = Cases::default();
    let (app, monsters) = with_monsters(DEATHS);
    cases.add("deaths", kill_all(app, monsters, (), Slain::by));
    let (app, monsters) = by_hand();
    cases.add("by hand", kill_all(app, monsters, (), Dead));
    cases.compare("deaths", "by hand");

    let (mut app, monsters) = with_monsters(DEATHS);
    app.add_observer(|drop: On<DropEvent>| _ = black_box(drop.amount));
    cases.add(
        "with pity and an observer",
        kill_all(app, monsters, Pity::default(), Slain::by),
    );
    let (mut app, monsters) = by_hand();
    app.add_observer(|drop: On<Dropped>| _ = black_box(drop.amount));
    cases.add("the same by hand", kill_all(app, monsters, Misses(0), Dead));
    cases.compare("with pity and an observer", "the same by hand");
    cases.run(21);
}

/// Times the inserts and the frame. The monsters are revived between samples, so that buffers are
/// warm on both sides.
fn kill_all<Death: Component>(
    mut app: App,
    monsters: Vec<Entity>,
    hero: impl Bundle,
    death: fn(Entity) -> Death,
) -> impl FnMut() -> f64 {
    let hero = app.world_mut().spawn(hero).id();
    move || {
        for &monster in &monsters {
            app.world_mut().entity_mut(monster).remove::<Death>();
        }
        // Messages are dropped after two fixed ticks.
        for _ in 0..3 {
            std::thread::sleep(Time::<Fixed>::default().timestep());
            app.update();
        }
        let start = Instant::now();
        let mut commands = app.world_mut().commands();
        for &monster in &monsters {
            commands.entity(monster).try_insert(death(hero));
        }
        app.world_mut().flush();
        app.update();
        start.elapsed().as_nanos() as f64 / DEATHS as f64
    }
}

#[derive(Component)]
struct Dead(Entity);

#[derive(Component)]
struct Misses(u32);

#[derive(EntityEvent, Message, Clone)]
#[expect(dead_code, reason = "it carries the main fields of a `DropEvent`")]
struct Dropped {
    entity: Entity,
    killer: Entity,
    item: &'static str,
    amount: u32,
    position: Vec3,
}

#[derive(EntityEvent, Message, Clone)]
struct Looted(Entity);

fn by_hand() -> (App, Vec<Entity>) {
    let mut app = headless();
    app.add_message::<Dropped>()
        .add_message::<Looted>()
        .add_systems(PostUpdate, roll_by_hand);
    let monsters = app
        .world_mut()
        .spawn_batch(vec![Transform::IDENTITY; DEATHS])
        .collect();
    (app, monsters)
}

fn roll_by_hand(
    dead: Query<(Entity, &Dead, &Transform), Added<Dead>>,
    mut pity: Query<&mut Misses>,
    mut camps: Local<(ByHand, ByHandWithPity)>,
    mut drops: MessageWriter<Dropped>,
    mut looted: MessageWriter<Looted>,
    mut commands: Commands,
) {
    for (entity, &Dead(killer), transform) in &dead {
        let send = |item, amount| {
            let drop = Dropped {
                entity,
                killer,
                item,
                amount,
                position: transform.translation,
            };
            drops.write(drop.clone());
            commands.trigger(drop);
        };
        match pity.get_mut(killer) {
            Ok(mut misses) => camps.1.kill(&mut misses.0, send),
            Err(_) => camps.0.kill(send),
        }
        looted.write(Looted(entity));
        commands.trigger(Looted(entity));
    }
}
