//! Many deaths in one frame, beside systems that a game would write by hand, and the snapshot of a
//! rollback game.
//!
//! The peer does the same work as the plugin. It captures a death at the insert, so that the monster
//! may be despawned, sends the same events, and triggers them only if they are observed. The lean peer
//! finds deaths with a query, and its events have only five fields.

mod support {
    pub mod app;
    pub mod camp;
    pub mod ratios;
    pub mod tables;
}

use std::{hint::black_box, time::Instant};

use bevy::{
    ecs::{lifecycle::HookContext, world::DeferredWorld},
    prelude::*,
    time::TimeUpdateStrategy,
};
use bevy_loot::prelude::*;

use self::support::{
    app::{headless, with_monsters, with_monsters_of},
    camp::{ByHand, ByHandWithPity, ENTRIES},
    ratios::Cases,
    tables,
};

fn main() {
    for (deaths, rounds) in [(1_000, 201), (100_000, 15)] {
        println!("{deaths} deaths in a frame");
        let mut setup = Setup {
            killers: 1,
            ..default()
        };
        compare("no pity", deaths, rounds, setup);
        setup.has_pity = true;
        compare("pity", deaths, rounds, setup);
        setup.killers = 4;
        compare("pity and four killers in turn", deaths, rounds, setup);
        (setup.killers, setup.is_observed) = (1, true);
        compare("pity and an observer", deaths, rounds, setup);
    }
    let mut cases = Cases::default();
    cases.add("snapshot after 100,000 deaths", snapshots(100_000));
    cases.add("after 100", snapshots(100));
    cases.compare("snapshot after 100,000 deaths", "after 100");
    cases.run(21);
    compare_tables();
}

fn compare_tables() {
    const DEATHS: usize = 100;
    let setup = Setup {
        killers: 1,
        has_pity: true,
        is_observed: false,
    };
    let kill = |game| kill_all::<_, DropEvent>(game, setup, Slain::by);
    let mut cases = Cases::default();
    cases.add("the camp", kill(with_monsters(DEATHS)));
    for (name, text) in tables::all() {
        let table = DropTable::from_text("table.loot.ron", text);
        cases.add(name, kill(with_monsters_of(table, DEATHS)));
        cases.compare(name, "the camp");
    }
    cases.run(101);
}

#[derive(Resource, Clone, Copy, Default)]
struct Setup {
    killers: usize,
    has_pity: bool,
    is_observed: bool,
}

fn compare(name: &'static str, deaths: usize, rounds: usize, setup: Setup) {
    let mut cases = Cases::default();
    let plugin = with_monsters(deaths);
    cases.add(name, kill_all::<_, DropEvent>(plugin, setup, Slain::by));

    let (mut app, monsters) = by_hand(deaths);
    app.add_message::<DropEvent>()
        .add_message::<LootRolled>()
        .init_resource::<Deaths>()
        .add_systems(PostUpdate, roll_captured);
    cases.add(
        "the peer",
        kill_all::<_, DropEvent>((app, monsters), setup, Captured),
    );
    cases.compare(name, "the peer");

    let (mut app, monsters) = by_hand(deaths);
    app.add_message::<LeanDrop>()
        .add_message::<LeanRolled>()
        .add_systems(PostUpdate, roll_lean);
    cases.add(
        "the lean peer",
        kill_all::<_, LeanDrop>((app, monsters), setup, Dead),
    );
    cases.compare(name, "the lean peer");
    cases.run(rounds);
}

/// Times the inserts and the frame. The monsters are revived between samples, so that buffers are
/// warm on both sides.
fn kill_all<Death: Component, Dropped: Event>(
    (mut app, monsters): (App, Vec<Entity>),
    setup: Setup,
    death: fn(Entity) -> Death,
) -> impl FnMut() -> f64 {
    let tick = Time::<Fixed>::default().timestep();
    app.insert_resource(setup)
        .insert_resource(TimeUpdateStrategy::ManualDuration(tick));
    if setup.is_observed {
        app.add_observer(|drop: On<Dropped>| _ = black_box(drop.event()));
    }
    let hero = |_| match setup.has_pity {
        true => app.world_mut().spawn((Pity::default(), Misses(0))).id(),
        false => app.world_mut().spawn(NoPity).id(),
    };
    let heroes: Vec<_> = (0..setup.killers).map(hero).collect();
    move || {
        for &monster in &monsters {
            app.world_mut().entity_mut(monster).remove::<Death>();
        }
        // Messages are dropped after two fixed ticks.
        for _ in 0..3 {
            app.update();
        }
        let start = Instant::now();
        let mut commands = app.world_mut().commands();
        for (&monster, &hero) in monsters.iter().zip(heroes.iter().cycle()) {
            commands.entity(monster).try_insert(death(hero));
        }
        app.world_mut().flush();
        app.update();
        start.elapsed().as_nanos() as f64 / monsters.len() as f64
    }
}

/// Times one copy and one restore of the run and of four players, each of whose arrows killed a
/// quarter of the monsters.
fn snapshots(deaths: usize) -> impl FnMut() -> f64 {
    const REPEATS: u32 = 1000;
    let (mut app, monsters) = with_monsters(deaths);
    let world = app.world_mut();
    let players = ["ann", "bo", "cy", "di"].map(|id| world.spawn(LootId::new(id)).id());
    for (monster, player) in monsters.into_iter().zip(players.into_iter().cycle()) {
        let arrow = world.spawn(LootOwner(player)).id();
        world.entity_mut(monster).insert(Slain::by(arrow));
        world.despawn(monster);
        world.despawn(arrow);
    }
    for _ in 0..3 {
        app.update();
    }
    move || {
        let world = app.world_mut();
        let start = Instant::now();
        for _ in 0..REPEATS {
            let run = world.resource::<LootRun>().clone();
            let counters = players.map(|player| world.get::<Pity>(player).unwrap().clone());
            *world.resource_mut() = black_box(&run).clone();
            for (player, pity) in players.iter().zip(black_box(&counters)) {
                *world.get_mut(*player).unwrap() = pity.clone();
            }
        }
        start.elapsed().as_nanos() as f64 / f64::from(REPEATS)
    }
}

fn by_hand(count: usize) -> (App, Vec<Entity>) {
    let mut app = headless();
    let monsters = app
        .world_mut()
        .spawn_batch(vec![Transform::IDENTITY; count])
        .collect();
    (app, monsters)
}

#[derive(Component)]
struct Misses(u32);

#[derive(Default)]
struct Camp(ByHand, ByHandWithPity);

impl Camp {
    #[inline]
    fn kill(&mut self, misses: Option<Mut<Misses>>, drop: impl FnMut(usize, u32)) {
        match misses {
            Some(mut misses) => self.1.kill(&mut misses.0, drop),
            None => self.0.kill(drop),
        }
    }
}

#[derive(Component)]
#[component(on_insert = capture)]
struct Captured(Entity);

/// Each monster, its killer and its position.
#[derive(Resource, Default)]
struct Deaths(Vec<(Entity, Entity, Vec3)>);

fn capture(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let monster = world.entity(entity);
    let killer = monster.get::<Captured>().unwrap().0;
    let position = monster.get::<Transform>().unwrap().translation;
    world
        .resource_mut::<Deaths>()
        .0
        .push((entity, killer, position));
}

fn roll_captured(
    (mut deaths, setup): (ResMut<Deaths>, Res<Setup>),
    mut pity: Query<&mut Misses>,
    mut camp: Local<Camp>,
    (mut drops, mut rolls): (MessageWriter<DropEvent>, MessageWriter<LootRolled>),
    mut commands: Commands,
) {
    let kinds = ENTRIES.map(|entry| DropEvent::new(Entity::PLACEHOLDER, entry.item, 1));
    for (source, killer, position) in deaths.0.drain(..) {
        camp.kill(pity.get_mut(killer).ok(), |index, amount| {
            let mut drop = kinds[index].clone();
            (drop.source, drop.amount, drop.position) = (source, amount.into(), position);
            (drop.killer, drop.recipient) = (Some(killer), Some(killer));
            if setup.is_observed {
                commands.trigger(drop.clone());
            }
            drops.write(drop);
        });
        let mut rolled = LootRolled::new(source);
        (rolled.killer, rolled.position) = (Some(killer), position);
        rolls.write(rolled);
    }
}

#[derive(Component)]
struct Dead(Entity);

#[derive(EntityEvent, Message, Clone)]
#[expect(dead_code, reason = "it carries the main fields of a `DropEvent`")]
struct LeanDrop {
    entity: Entity,
    killer: Entity,
    item: &'static str,
    amount: u32,
    position: Vec3,
}

#[derive(EntityEvent, Message, Clone)]
struct LeanRolled(Entity);

fn roll_lean(
    dead: Query<(Entity, &Dead, &Transform), Added<Dead>>,
    setup: Res<Setup>,
    mut pity: Query<&mut Misses>,
    mut camp: Local<Camp>,
    (mut drops, mut rolls): (MessageWriter<LeanDrop>, MessageWriter<LeanRolled>),
    mut commands: Commands,
) {
    for (entity, &Dead(killer), transform) in &dead {
        camp.kill(pity.get_mut(killer).ok(), |index, amount| {
            let drop = LeanDrop {
                entity,
                killer,
                item: ENTRIES[index].item,
                amount,
                position: transform.translation,
            };
            if setup.is_observed {
                commands.trigger(drop.clone());
            }
            drops.write(drop);
        });
        rolls.write(LeanRolled(entity));
    }
}
