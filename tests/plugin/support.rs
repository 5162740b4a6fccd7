//! A headless game, and files that a test can edit or hold back.

use std::{
    collections::HashSet,
    ops::{Deref, DerefMut},
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use bevy::{
    asset::io::{
        AssetReader, AssetReaderError, AssetSourceBuilder, AssetSourceId, PathStream, Reader,
        memory::{Dir, MemoryAssetReader},
    },
    ecs::system::SystemState,
    prelude::*,
    tasks::futures_lite::future::yield_now,
};
use bevy_loot::prelude::*;

pub const COIN: &str = r#"(drops: [(item: "coin")])"#;
pub const ELITE_CAMP: &str = "loot/elite_camp.loot.json";

/// Every message of one type so far.
#[derive(Resource, Deref, DerefMut)]
pub struct ReceivedMessages<M: Message>(Vec<M>);

fn listen<M: Message + Clone>(app: &mut App) {
    app.insert_resource(ReceivedMessages::<M>(Vec::new()))
        .add_systems(
            Last,
            |mut reader: MessageReader<M>, mut received: ResMut<ReceivedMessages<M>>| {
                received.extend(reader.read().cloned())
            },
        );
}

/// Files in memory.
#[derive(Clone, Default)]
pub struct Files {
    dir: Dir,
    held_back: Arc<Mutex<HashSet<PathBuf>>>,
}

impl Files {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let all = Self::default();
        for (path, text) in files.iter() {
            all.write(path, text);
        }
        all
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        self.dir
            .insert_asset(Path::new(path), bytes.as_ref().to_vec());
    }

    /// Reading `path` does not finish until it is released.
    pub fn hold_back(&self, path: &str) {
        self.held_back.lock().unwrap().insert(path.into());
    }

    pub fn release(&self, path: &str) {
        self.held_back.lock().unwrap().remove(Path::new(path));
    }
}

struct SlowReader(MemoryAssetReader, Files);

impl AssetReader for SlowReader {
    async fn read<'a>(&'a self, path: &'a Path) -> Result<impl Reader + 'a, AssetReaderError> {
        while self.1.held_back.lock().unwrap().contains(path) {
            std::thread::sleep(Duration::from_micros(200));
            yield_now().await;
        }
        self.0.read(path).await
    }

    async fn read_meta<'a>(&'a self, path: &'a Path) -> Result<impl Reader + 'a, AssetReaderError> {
        self.0.read_meta(path).await
    }

    async fn read_directory<'a>(
        &'a self,
        path: &'a Path,
    ) -> Result<Box<PathStream>, AssetReaderError> {
        self.0.read_directory(path).await
    }

    async fn is_directory<'a>(&'a self, path: &'a Path) -> Result<bool, AssetReaderError> {
        self.0.is_directory(path).await
    }
}

pub struct Game(pub App);

impl Deref for Game {
    type Target = World;

    fn deref(&self) -> &World {
        self.0.world()
    }
}

impl DerefMut for Game {
    fn deref_mut(&mut self) -> &mut World {
        self.0.world_mut()
    }
}

pub fn seeded() -> LootPlugin {
    LootPlugin::default()
        .with_seed(1)
        .with_clock(LootClock::Manual)
}

impl Game {
    pub fn of(mut app: App, assets: AssetPlugin, plugin: LootPlugin) -> Self {
        app.add_plugins((MinimalPlugins, assets, plugin));
        listen::<DropEvent>(&mut app);
        listen::<LootRolled>(&mut app);
        listen::<OffersRolled>(&mut app);
        listen::<TableLoaded>(&mut app);
        listen::<TableDiagnostic>(&mut app);
        listen::<TableReport>(&mut app);
        Self(app)
    }

    fn unwatched() -> AssetPlugin {
        AssetPlugin {
            watch_for_changes_override: Some(false),
            ..default()
        }
    }

    /// Plays the repository's own `assets` folder.
    pub fn shipped(plugin: LootPlugin) -> Self {
        Self::of(App::new(), Self::shipped_assets(), plugin)
    }

    pub fn shipped_assets() -> AssetPlugin {
        // The manifest for Bevy 0.20 is one folder down.
        let mut folders = Path::new(env!("CARGO_MANIFEST_DIR"))
            .ancestors()
            .map(|folder| folder.join("assets"));
        let file_path = folders
            .find(|folder| folder.is_dir())
            .unwrap()
            .display()
            .to_string();
        AssetPlugin {
            file_path,
            ..Self::unwatched()
        }
    }

    pub fn with_files(files: &Files, plugin: LootPlugin) -> Self {
        let (mut app, files) = (App::new(), files.clone());
        let reader = move || {
            Box::new(SlowReader(
                MemoryAssetReader {
                    root: files.dir.clone(),
                },
                files.clone(),
            )) as _
        };
        app.register_asset_source(AssetSourceId::Default, AssetSourceBuilder::new(reader));
        Self::of(app, Self::unwatched(), plugin)
    }

    /// A game with one table, `t.loot.ron`, which is ready.
    pub fn with_table(ron: &str, plugin: LootPlugin) -> (Self, LootTable) {
        let mut game = Self::with_files(&Files::new(&[("t.loot.ron", ron)]), plugin);
        let table = game.ready("t.loot.ron");
        (game, table)
    }

    pub fn load(&self, path: &str) -> LootTable {
        LootTable(self.resource::<AssetServer>().load(path.to_owned()))
    }

    #[track_caller]
    pub fn ready(&mut self, path: &str) -> LootTable {
        let table = self.load(path);
        assert_eq!(self.settled(&table), TableStatus::Ready);
        table
    }

    #[track_caller]
    pub fn settled(&mut self, table: &LootTable) -> TableStatus {
        self.until("the table to settle", |game| {
            game.loot(|loot| loot.status(table)) != TableStatus::Loading
        });
        self.loot(|loot| loot.status(table))
    }

    pub fn update(&mut self) {
        self.0.update();
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, mut is_done: impl FnMut(&mut Self) -> bool) {
        let start = Instant::now();
        while !is_done(self) {
            assert!(
                start.elapsed() < Duration::from_secs(60),
                "gave up waiting for {what}"
            );
            self.update();
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    /// Runs frames until nothing waits to be rolled.
    #[track_caller]
    pub fn drain(&mut self) {
        self.update();
        self.until("the queue to empty", |game| {
            game.loot(|loot| loot.waiting()) == 0
        });
    }

    pub fn loot<T>(&mut self, read: impl FnOnce(&Loot) -> T) -> T {
        read(&SystemState::<Loot>::new(self).get(self).unwrap())
    }

    /// A monster dies and is despawned at once.
    pub fn kill(&mut self, table: &LootTable, slain: Slain) -> Entity {
        let monster = self.spawn((table.clone(), slain)).id();
        self.despawn(monster);
        monster
    }

    /// The items of `count` kills.
    pub fn farm(&mut self, table: &LootTable, killer: Entity, count: usize) -> Vec<&'static str> {
        for _ in 0..count {
            self.kill(table, Slain::by(killer));
        }
        self.items()
    }

    pub fn take<M: Message>(&mut self) -> Vec<M> {
        std::mem::take(&mut self.resource_mut::<ReceivedMessages<M>>().0)
    }

    /// All that has dropped, or is waiting to, since the last call.
    pub fn drops(&mut self) -> Vec<DropEvent> {
        self.drain();
        self.take()
    }

    pub fn items(&mut self) -> Vec<&'static str> {
        self.drops().iter().map(|drop| drop.item.as_str()).collect()
    }

    pub fn misses(&self, player: Entity, counter: &str) -> u64 {
        self.get::<Pity>(player).unwrap().misses(counter)
    }
}
