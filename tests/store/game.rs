//! A headless Bevy game on a database, and what it was told.

use std::{
    collections::BTreeSet,
    time::{Duration, Instant},
};

use bevy::{ecs::system::SystemState, prelude::*};
use bevy_loot::{
    Roller, Stack,
    prelude::*,
    table::{CustomRoll, CustomRule},
};

use crate::support::{BANNER, Database, SEED, party, table};

/// A custom rule with a bug.
struct Fragile;

impl CustomRule for Fragile {
    fn roll(&self, _: &mut CustomRoll<'_>) {
        panic!("the rule broke");
    }
}

#[derive(Resource, Deref, DerefMut)]
struct Seen<M: Message>(Vec<M>);

fn listen<M: Message + Clone>(app: &mut App) {
    let keep = |mut reader: MessageReader<M>, mut seen: ResMut<Seen<M>>| {
        seen.extend(reader.read().cloned());
    };
    app.add_message::<M>()
        .insert_resource(Seen::<M>(Vec::new()))
        .add_systems(Last, keep);
}

#[derive(Deref, DerefMut)]
pub struct Game {
    #[deref]
    pub app: App,
    pub table: LootTable,
    pub longest_frame: Duration,
}

impl Game {
    pub fn new(database: &Database, config: Option<StoreConfig>, rules: &str) -> Self {
        let plugin = LootPlugin::default();
        match config {
            Some(config) => Self::with_plugin(database, plugin.with_store(config), rules),
            None => Self::with_plugin(database, plugin, rules),
        }
    }

    pub fn with_plugin(database: &Database, plugin: LootPlugin, rules: &str) -> Self {
        // Another game may be reading the file, and must not find it empty.
        let [new, file] = ["new", "t.loot.ron"].map(|name| database.folder.path().join(name));
        std::fs::write(&new, rules).unwrap();
        std::fs::rename(new, file).unwrap();
        let assets = AssetPlugin {
            file_path: database.folder.path().display().to_string(),
            watch_for_changes_override: Some(false),
            ..default()
        };
        let plugin = plugin.with_seed(SEED).with_rule("fragile", Fragile);
        let mut app = App::new();
        app.add_plugins((MinimalPlugins, assets, plugin));
        listen::<DropEvent>(&mut app);
        listen::<LootRolled>(&mut app);
        listen::<OffersRolled>(&mut app);
        listen::<RollCommitted>(&mut app);
        listen::<StoreFailed>(&mut app);
        listen::<StoreStatus>(&mut app);
        let table = LootTable(app.world().resource::<AssetServer>().load("t.loot.ron"));
        Self {
            app,
            table,
            longest_frame: Duration::ZERO,
        }
    }

    pub fn start(database: &Database, server: &str, rules: &str) -> Self {
        Self::new(
            database,
            Some(StoreConfig::new(&database.url, server)),
            rules,
        )
    }

    pub fn join(&mut self, id: &str) -> Entity {
        self.world_mut()
            .spawn((LootId::new(id), Pity::default()))
            .id()
    }

    fn find(&mut self, id: &str) -> Entity {
        let mut players = self.world_mut().query::<(Entity, &LootId)>();
        let found = players
            .iter(self.world())
            .find(|(_, own)| own.as_str() == id);
        found
            .map(|(entity, _)| entity)
            .unwrap_or_else(|| self.join(id))
    }

    /// Spawns a player who has no entity, and waits for the stored state and for the table.
    #[track_caller]
    pub fn log_in(&mut self, id: &str) -> Entity {
        let player = self.find(id);
        self.until(|game| {
            game.store().has_loaded(&id.into()) && game.loot(|loot| loot.is_settled())
        });
        player
    }

    /// The drops since the last look, after one more kill.
    #[track_caller]
    pub fn farm(&mut self, id: &str) -> String {
        let player = self.find(id);
        self.kill(Slain::by(player));
        self.drain();
        let drops = self.take::<DropEvent>().into_iter();
        let mut drops: Vec<_> = drops
            .map(|drop| format!("{} x{}", drop.item, drop.amount))
            .collect();
        drops.sort();
        drops.join(", ")
    }

    pub fn exit(mut self) {
        self.world_mut().write_message(AppExit::Success);
        self.update();
    }

    pub fn kill(&mut self, slain: Slain) {
        let monster = (
            self.table.clone(),
            Transform::from_xyz(1.0, 2.0, 3.0),
            slain,
        );
        self.world_mut().spawn(monster).despawn();
    }

    pub fn frame(&mut self) {
        let start = Instant::now();
        self.update();
        self.longest_frame = self.longest_frame.max(start.elapsed());
        std::thread::sleep(Duration::from_millis(2));
    }

    #[track_caller]
    pub fn until(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) {
        let start = Instant::now();
        while !is_done(self) {
            assert!(
                start.elapsed() < Duration::from_secs(60),
                "{:?}",
                self.store().status()
            );
            self.frame();
        }
    }

    #[track_caller]
    pub fn drain(&mut self) {
        self.frame();
        self.until(|game| {
            let store = game.world().get_resource::<LootStore>();
            store.is_none_or(LootStore::is_idle) && game.loot(|loot| loot.waiting()) == 0
        });
    }

    pub fn loot<T>(&mut self, read: impl FnOnce(&Loot) -> T) -> T {
        let world = self.world_mut();
        read(&SystemState::<Loot>::new(world).get(world).unwrap())
    }

    pub fn store(&self) -> &LootStore {
        self.world().resource()
    }

    pub fn is_ready(&mut self) -> bool {
        *self.store().status() == StoreStatus::Ready
    }

    pub fn take<M: Message>(&mut self) -> Vec<M> {
        std::mem::take(&mut self.world_mut().resource_mut::<Seen<M>>().0)
    }

    pub fn misses(&self, player: Entity) -> u64 {
        self.world().get::<Pity>(player).unwrap().misses("star")
    }

    /// Checks that the drops are those of this many kills by Ann on one server, each once.
    #[track_caller]
    pub fn assert_dropped(&mut self, kills: usize) {
        let (banner, mut roller, mut encounter) =
            (table(BANNER), Roller::new(SEED), party(&["ann"]));
        let stacks = (0..kills).flat_map(|_| roller.roll(&banner, &mut encounter).stacks.clone());
        let expected: Vec<_> = stacks
            .map(|stack: Stack| (stack.item, stack.amount))
            .collect();
        let drops = self.take::<DropEvent>();
        let dropped: Vec<_> = drops.iter().map(|drop| (drop.item, drop.amount)).collect();
        assert_eq!(dropped, expected);
        let committed = self.take::<RollCommitted>();
        let requests: BTreeSet<_> = committed.iter().map(|one| &one.roll.request).collect();
        assert_eq!((committed.len(), requests.len()), (kills, kills));
        assert_eq!(self.take::<LootRolled>().len(), kills);
        assert!(self.take::<StoreFailed>().is_empty());
    }
}
