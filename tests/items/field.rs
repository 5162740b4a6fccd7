//! A game with pickups, whose frames last a tenth of a second.

use std::time::Duration;

use bevy::{ecs::system::RunSystemOnce, prelude::*, time::TimeUpdateStrategy};
use bevy_loot::prelude::*;

use crate::support::{Game, seeded};

pub const UNIQUE: &str = r#"(drops: [(item: "crown", skip_owned: true)])"#;

#[derive(Resource, Default)]
struct Taken(Vec<CollectEvent>);

#[derive(Deref, DerefMut)]
pub struct Field {
    #[deref]
    pub game: Game,
    pub table: LootTable,
}

pub fn at(x: f32) -> Transform {
    Transform::from_xyz(x, 0.0, 0.0)
}

impl Field {
    pub fn new(ron: &str, settings: PickupSettings) -> Self {
        Self::with(ron, seeded().with_pickups(settings))
    }

    pub fn with(ron: &str, plugin: LootPlugin) -> Self {
        let (mut game, table) = Game::with_table(ron, plugin);
        game.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(
            100,
        )));
        game.init_resource::<Taken>();
        game.add_observer(|got: On<CollectEvent>, mut taken: ResMut<Taken>| {
            taken.0.push(got.event().clone())
        });
        Self { game, table }
    }

    /// A player who collects within a distance of 1.
    pub fn player(&mut self, id: &str, x: f32) -> Entity {
        self.spawn((LootId::new(id), Collector::new(1.0), at(x)))
            .id()
    }

    /// A monster dies, and one frame passes.
    pub fn kill_at(&mut self, x: f32, slain: Slain) {
        let table = self.table.clone();
        self.spawn((table, at(x), slain)).despawn();
        self.drain();
    }

    pub fn wait(&mut self, frames: usize) {
        (0..frames).for_each(|_| self.update());
    }

    pub fn walk(&mut self, player: Entity, x: f32) {
        self.entity_mut(player).insert(at(x));
        self.update();
    }

    /// From left to right.
    pub fn pickups(&mut self) -> Vec<(Entity, Pickup, Vec3)> {
        let mut query = self.query::<(Entity, &Pickup, &Transform)>();
        let all = query
            .iter(self)
            .map(|(entity, pickup, at)| (entity, pickup.clone(), at.translation));
        let mut all: Vec<_> = all.collect();
        all.sort_by(|a, b| a.2.x.total_cmp(&b.2.x));
        all
    }

    pub fn amounts(&mut self) -> Vec<u64> {
        self.pickups()
            .iter()
            .map(|(_, pickup, _)| pickup.amount)
            .collect()
    }

    /// Who has collected how much since the last call.
    pub fn taken(&mut self) -> Vec<(Entity, u64)> {
        let taken = std::mem::take(&mut self.resource_mut::<Taken>().0);
        taken.iter().map(|got| (got.player, got.amount)).collect()
    }

    pub fn owned(&self, player: Entity, item: &str) -> u64 {
        self.get::<OwnedItems>(player)
            .map_or(0, |owned| owned.count(item))
    }
}

pub fn with_roller<T: 'static>(
    game: &mut Game,
    action: impl Fn(&mut LootRoller) -> T + Send + Sync + 'static,
) -> T {
    game.run_system_once(move |mut roller: LootRoller| action(&mut roller))
        .unwrap()
}
