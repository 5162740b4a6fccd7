//! The Bevy plugin: assets, components, systems and events.

mod app_ext;
mod commands;
mod diagnostics;

use std::{
    sync::{Mutex, PoisonError},
    time::Duration,
};

use bevy::{
    asset::{AssetLoader, AssetTrackingSystems},
    ecs::{
        component::Mutable,
        query::QueryFilter,
        schedule::{InternedScheduleLabel, ScheduleLabel},
    },
    prelude::*,
};
#[cfg(any(feature = "sqlite", feature = "postgres"))]
use bevy_loot_core::internal::StoreConfigExt;
use bevy_loot_core::internal::lock;
use rand_core::Rng;
use serde::de::DeserializeOwned;

pub use self::{
    app_ext::LootAppExt,
    commands::{LootCommandsExt, LootWorldExt},
    diagnostics::LootDiagnosticsPlugin,
};
use crate::{
    Generator, ItemTypes, Library, LootState, Seed,
    deaths::DeathsPlugin,
    format::{Document, FilePath, TableFile},
    items::GameItems,
    players::PlayersPlugin,
    rolling::{GameRng, LootRuntime, RollingPlugin, with_game_rng},
    support::{resources::AddResource, warnings::Warnings},
    table::CustomRule,
    tables::{FileFormat, SpawnReport, TablesPlugin, spawn_report},
};
pub use crate::{
    deaths::Slain,
    items::Dropped,
    params::{Loot, LootRoller, Offer, loot_is_settled, table_is_ready},
    players::{LootOwner, LootSeed, NoPity, WorldFacts},
    rolling::{BeforeDrops, DropEvent, LootLog, LootRolled, LootSettings, OffersRolled, Opening},
    run::{LootClock, LootRun},
    support::sets::LootSystems,
    tables::{
        DropTable, ExtraLootTables, LootLibrary, LootTable, NotRolled, RawTable, TableDiagnostic,
        TableLoaded, TableRef, TableReport,
    },
};
#[cfg(feature = "pickups")]
pub use crate::{
    items::Collected,
    pickups::{
        BeforeCollect, BeforePickup, CollectEvent, Collector, Pickup, PickupCommandsExt,
        PickupPlane, PickupSettings,
    },
};
#[cfg(any(feature = "sqlite", feature = "postgres"))]
pub use crate::{
    store::plugin::LootStore, store::plugin::LootStoreExt, store::plugin::RollCommitted,
    store::plugin::StoreFailed, store::plugin::StoreStatus,
};

/// A shipped game leaves out the code that only tools need.
const IS_DEVELOPMENT: bool = cfg!(any(
    debug_assertions,
    feature = "hot_reload",
    feature = "inspector"
));

/// Adds loot to an app.
///
/// By default the seed is random, and deaths are rolled in `PostUpdate`, before transforms
/// propagate.
pub struct LootPlugin {
    schedule: InternedScheduleLabel,
    seed: Option<Seed>,
    generator: Generator,
    clock: LootClock,
    reports: Option<SpawnReport>,
    items: GameItems,
    #[cfg(feature = "pickups")]
    pickups: Option<PickupSettings>,
    /// In a mutex, because `Plugin::build` cannot move out of the plugin.
    setup: Mutex<PluginSetup>,
}

#[derive(Default)]
struct PluginSetup {
    library: Library,
    formats: Vec<FileFormat>,
    load_timeout: Option<Duration>,
    known_warnings: Vec<FilePath>,
    game_rng: Option<GameRng>,
    #[cfg(any(feature = "sqlite", feature = "postgres"))]
    store: Option<bevy_loot_core::store::StoreConfig>,
}

impl PluginSetup {
    fn has_store(&self) -> bool {
        #[cfg(any(feature = "sqlite", feature = "postgres"))]
        if self.store.is_some() {
            return true;
        }
        false
    }
}

impl Default for LootPlugin {
    fn default() -> Self {
        Self::new(PostUpdate)
    }
}

impl LootPlugin {
    /// Rolls deaths in `schedule`, such as `FixedUpdate`.
    pub fn new(schedule: impl ScheduleLabel) -> Self {
        Self {
            schedule: schedule.intern(),
            seed: None,
            generator: default(),
            clock: default(),
            reports: IS_DEVELOPMENT.then_some(spawn_report),
            items: default(),
            #[cfg(feature = "pickups")]
            pickups: None,
            setup: default(),
        }
    }

    /// Makes the run repeatable. The seed is a number or a text code.
    #[must_use]
    pub fn with_seed(mut self, seed: impl Into<Seed>) -> Self {
        self.seed = Some(seed.into());
        self
    }

    /// Selects one of the built-in generators.
    #[must_use]
    pub fn with_generator(self, generator: Generator) -> Self {
        Self { generator, ..self }
    }

    /// Uses the game's own generator: the single component `R` that matches the filter `F`, or the
    /// resource `R` with `F = ()`.
    ///
    /// With `bevy_rand`, that is `with_rng::<WyRand, With<GlobalRng>>()`. The game then saves the
    /// generator itself, and [`Loot::look_ahead`] is not available.
    #[must_use]
    pub fn with_rng<R: Component<Mutability = Mutable> + Rng, F: QueryFilter + 'static>(
        mut self,
    ) -> Self {
        self.setup().game_rng = Some(with_game_rng::<R, F>);
        self
    }

    /// Keeps players and stock in a database that several servers share. See [`LootStore`].
    ///
    /// Deaths are rolled on another thread, and their events come a few frames later, after the commit.
    /// Every player needs a [`LootId`](crate::LootId). The seed and the clock are the database's,
    /// unless the clock is [`LootClock::Manual`].
    #[doc(alias = "database")]
    #[cfg(any(feature = "sqlite", feature = "postgres"))]
    #[must_use]
    pub fn with_store(mut self, config: bevy_loot_core::store::StoreConfig) -> Self {
        self.setup().store = Some(config);
        self
    }

    /// Selects what advances the clock for timed stock.
    #[must_use]
    pub fn with_clock(self, clock: LootClock) -> Self {
        Self { clock, ..self }
    }

    /// Starts loading a file at startup, so that [`loot_is_settled`] waits for it.
    #[must_use]
    pub fn with_table(mut self, path: impl Into<FilePath>) -> Self {
        self.setup().library.expect(path);
        self
    }

    /// Chooses whether a load checks a table's goals, and whether a reload reports the odds that
    /// it changed. See [`TableReport`].
    ///
    /// This is on in a debug build, and with the feature `hot_reload` or `inspector`. Otherwise it
    /// is off, so that a shipped game does not contain the code for odds unless it uses them.
    #[inline]
    #[must_use]
    pub fn with_reports(mut self, is_on: bool) -> Self {
        self.reports = is_on.then_some(spawn_report);
        self
    }

    /// Logs the warnings of this file's first load only at the `debug` level. Use it for a file that
    /// you may not edit.
    ///
    /// They are still sent as [`TableDiagnostic`]s. Errors, missed goals and the warnings of a later
    /// edit are logged as usual.
    #[must_use]
    pub fn with_known_warnings(mut self, path: impl Into<FilePath>) -> Self {
        self.setup().known_warnings.push(path.into());
        self
    }

    /// Fails a file that has not loaded after this much real time, so that the deaths behind it
    /// are rolled. If the file arrives later, it is used from then on.
    ///
    /// By default there is no limit, only a warning after 5 seconds.
    #[must_use]
    pub fn with_load_timeout(mut self, limit: Duration) -> Self {
        self.setup().load_timeout = Some(limit);
        self
    }

    /// Applies the global rules and patches of an overlay file, after those of earlier overlays.
    #[doc(alias = "mod")]
    #[must_use]
    pub fn with_overlay(mut self, path: impl Into<FilePath>) -> Self {
        self.setup().library.add_overlay(path);
        self
    }

    /// Applies an overlay that was built in code. Its paths are relative to `path`, which does not
    /// need to exist.
    #[must_use]
    pub fn with_overlay_document(mut self, path: impl Into<FilePath>, overlay: Document) -> Self {
        let file = TableFile::from_document(path, overlay);
        let library = &mut self.setup().library;
        library.add_overlay(file.path());
        library.insert(file);
        self
    }

    /// Registers the code for `custom: "name"`.
    #[must_use]
    pub fn with_rule(mut self, name: impl Into<String>, rule: impl CustomRule) -> Self {
        self.setup().library.register_rule(name, rule);
        self
    }

    /// Validates item ids against the game's own registry when a table loads. An `Err` is reported
    /// at the item's line.
    #[must_use]
    pub fn with_item_check(
        mut self,
        check: impl Fn(&str) -> Result<(), String> + Send + Sync + 'static,
    ) -> Self {
        self.setup().library.check_items(check);
        self
    }

    /// Sends each drop as a [`Dropped<T>`] too, and refuses a table that cannot fill a `T`.
    ///
    /// The id chooses the variant. A single unnamed field takes the amount. Named fields take the
    /// props, and one called `amount` takes the amount.
    ///
    /// A prop may be missing if its field is an `Option` or has a default. A variant that wraps a
    /// struct takes that struct's fields. A `Vec` takes a prop with `table` or `stacks`, and each
    /// element is read like a stack, so affixes can have an enum of their own.
    ///
    /// If the game's code makes a drop whose id `T` does not have, only the [`DropEvent`] is sent,
    /// and an error is logged. A prop outside its field is logged too, and gets the nearest value.
    #[must_use]
    pub fn with_item_enum<T: DeserializeOwned + Send + Sync + 'static>(self) -> Self {
        self.with_item_enum_in::<T>("**")
    }

    /// Like [`with_item_enum`](Self::with_item_enum), for the tables whose path matches a glob such as
    /// `"waves/**"`. If a table has several types, each id must be in one of them.
    ///
    /// The source's [`LootTable`] chooses the type. An id that this type lacks, as from one of the
    /// [`ExtraLootTables`], goes to the types that have it.
    #[must_use]
    pub fn with_item_enum_in<T: DeserializeOwned + Send + Sync + 'static>(
        mut self,
        tables: &str,
    ) -> Self {
        self.items.add::<T>(tables);
        let types = self.items.types.clone();
        self.setup().library.check_item_types(types);
        self
    }

    /// The item types so far. Write [their description](ItemTypes::to_json) to the asset folder, and
    /// the `loot` command checks tables as the game does.
    pub fn item_types(&self) -> &ItemTypes {
        &self.items.types
    }

    /// Reads a table from an asset folder at once, with this plugin's item types, rules and overlays.
    /// A unit test then needs no `App`: it rolls the table with a [`Roller`](crate::Roller).
    pub fn read_table(
        mut self,
        folder: impl AsRef<std::path::Path>,
        table: &str,
    ) -> Result<crate::Table, crate::Diagnostics> {
        let read = |path: &str| std::fs::read(folder.as_ref().join(path));
        self.setup().library.load(table, read)
    }

    /// Puts each drop on the ground as a [`Pickup`], until a [`Collector`] reaches it.
    #[cfg(feature = "pickups")]
    #[must_use]
    pub fn with_pickups(mut self, settings: PickupSettings) -> Self {
        self.pickups = Some(settings);
        self
    }

    /// Reads files that end in `extension` with another asset loader, such as one from `bevy_common_assets`.
    ///
    /// For YAML:
    /// `with_format::<YamlAssetLoader<RawTable>>("loot.yaml", YamlAssetPlugin::<RawTable>::new(&[]))`.
    /// Errors that are found after parsing then show a path of keys instead of a line.
    #[must_use]
    pub fn with_format<L: AssetLoader<Asset = RawTable>>(
        mut self,
        extension: &'static str,
        plugin: impl Plugin,
    ) -> Self {
        let format = FileFormat::new::<L>(extension, plugin);
        self.setup().formats.push(format);
        self
    }

    fn setup(&mut self) -> &mut PluginSetup {
        self.setup.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Plugin for LootPlugin {
    fn build(&self, app: &mut App) {
        let mut setup = lock(&self.setup);
        let setup = std::mem::take(&mut *setup);
        let seed = self.seed.clone().unwrap_or_else(Seed::random);
        if self.seed.is_none() && !setup.has_store() {
            info!("the loot seed is {seed}");
        }
        let state = LootState::new(seed, self.generator);
        let schedule = self.schedule;
        app.insert_resource(LootLibrary(setup.library))
            .insert_resource(LootRun::new(state))
            .insert_resource(LootRuntime::new(setup.game_rng))
            .add_resource::<Warnings>()
            .register_type::<Offer>()
            .insert_resource(self.clock.clone())
            .configure_sets(PreUpdate, LootSystems::Link.after(AssetTrackingSystems))
            .configure_sets(
                schedule,
                (LootSystems::Detect, LootSystems::Roll)
                    .chain()
                    .after(LootSystems::Link)
                    .before(TransformSystems::Propagate),
            )
            .add_plugins((
                TablesPlugin {
                    formats: setup.formats.into(),
                    load_timeout: setup.load_timeout,
                    known_warnings: setup.known_warnings,
                    reports: self.reports,
                },
                PlayersPlugin,
                RollingPlugin { schedule },
                DeathsPlugin { schedule },
                crate::params::CachesPlugin,
            ));
        // No save holds an event. With Bevy's default features, every type is registered anyway.
        if IS_DEVELOPMENT {
            app.register_type::<DropEvent>()
                .register_type::<LootRolled>()
                .register_type::<OffersRolled>();
        }
        #[cfg(any(feature = "sqlite", feature = "postgres"))]
        if let Some(mut config) = setup.store {
            if setup.game_rng.is_some() {
                warn!("`with_rng` has no effect, because rolls use the seed of the loot database");
            }
            #[cfg(feature = "pickups")]
            if self.pickups.is_some() {
                config.count_unclaimed();
            }
            config.fall_back_on(self.seed.clone(), self.generator);
            app.add_plugins(crate::store::plugin::StorePlugin { schedule, config });
        }
        #[cfg(feature = "pickups")]
        if let Some(settings) = self.pickups {
            app.add_plugins(crate::pickups::PickupPlugin { schedule, settings });
        }
        // After the pickups, so that a save from an observer of a typed drop has its pickup.
        self.items.build(app);
    }
}
