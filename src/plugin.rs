//! The Bevy side: assets, components, systems and events.

mod adapters;
mod asset;
mod capture;
mod clock;
mod commands;
mod components;
mod deaths;
mod events;
mod holders;
mod lending;
mod library;
mod lifecycle;
mod link;
mod loader;
mod loot;
mod outbox;
mod parts;
mod queue;
mod report;
mod rolling;
mod roster;
mod run;
mod save;

use std::sync::{Mutex, PoisonError};

use bevy::{
    asset::{AssetLoader, AssetTrackingSystems},
    ecs::{
        component::Mutable,
        query::QueryFilter,
        schedule::{InternedScheduleLabel, ScheduleLabel},
    },
    prelude::*,
};
use rand_core::Rng;
use serde::de::DeserializeOwned;

pub use self::{
    adapters::LootAppExt,
    asset::{DropTable, TableRef},
    clock::LootClock,
    commands::{LootCommandsExt, LootWorldExt, NotRolled, Opening},
    components::{LootOwner, LootTable, Slain, WorldFacts},
    events::{BeforeDrops, DropEvent, LootRolled, TableDiagnostic, TableLoaded, TableReport},
    library::LootLibrary,
    loader::RawTable,
    loot::{Loot, loot_is_settled, table_is_ready},
    run::{LootLog, LootSettings},
};
use self::{loader::Format, run::OwnRng};
use crate::{
    Generator, ItemId, Library, LootFacts, LootId, LootState, Pity, Seed,
    diagnostic::FilePath,
    format::{Document, TableFile},
    state::{ForcedDrops, OwnedItems},
    table::CustomRule,
};

/// The plugin's system sets.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LootSystems {
    /// Takes in loaded and saved files, publishes tables, and brings [`Loot`] up to date with the players.
    ///
    /// Runs in `PreUpdate`, after Bevy has swapped in reloaded assets.
    Link,
    /// Moves the [`LootClock`], and turns a game's own health into [`Slain`].
    ///
    /// Runs in the plugin's schedule, before [`Roll`](Self::Roll).
    Detect,
    /// Rolls the waiting deaths and openings in order, and sends their events.
    ///
    /// Runs in the plugin's schedule. Order a system after it to read drops in the frame of the death.
    Roll,
}

/// Adds loot to an app.
///
/// By default the seed is random, and deaths are rolled in `PostUpdate`, before transforms propagate.
pub struct LootPlugin {
    schedule: InternedScheduleLabel,
    seed: Option<Seed>,
    generator: Generator,
    clock: LootClock,
    /// `Plugin::build` cannot move out of the plugin.
    setup: Mutex<Setup>,
}

#[derive(Default)]
struct Setup {
    library: Library,
    formats: Vec<Format>,
    own_rng: Option<OwnRng>,
}

impl Default for LootPlugin {
    fn default() -> Self {
        Self::new(PostUpdate)
    }
}

impl LootPlugin {
    /// Rolls deaths in `schedule`, such as `FixedUpdate`.
    pub fn new(schedule: impl ScheduleLabel) -> Self {
        let (generator, clock, setup) = Default::default();
        Self {
            schedule: schedule.intern(),
            seed: None,
            generator,
            clock,
            setup,
        }
    }

    /// Makes the run repeatable. The seed is a number or a text code.
    #[must_use]
    pub fn with_seed(self, seed: impl Into<Seed>) -> Self {
        Self {
            seed: Some(seed.into()),
            ..self
        }
    }

    /// Chooses one of the built-in generators.
    #[must_use]
    pub fn with_generator(self, generator: Generator) -> Self {
        Self { generator, ..self }
    }

    /// Rolls on the game's own generator: the one component `R` that the filter `F` finds, or a resource with `F = ()`.
    ///
    /// With `bevy_rand`, that is `with_rng::<WyRand, With<GlobalRng>>()`. The game then saves the generator itself,
    /// and there is no look ahead.
    #[must_use]
    pub fn with_rng<R: Component<Mutability = Mutable> + Rng, F: QueryFilter + 'static>(
        self,
    ) -> Self {
        self.set_up(|setup| setup.own_rng = Some(OwnRng::new::<R, F>()))
    }

    /// Chooses what moves the clock of timed stock.
    #[must_use]
    pub fn with_clock(self, clock: LootClock) -> Self {
        Self { clock, ..self }
    }

    /// Starts loading a file at once, so that [`loot_is_settled`] waits for it.
    #[must_use]
    pub fn with_table(self, path: impl Into<FilePath>) -> Self {
        self.set_up(|setup| setup.library.expect(path))
    }

    /// Applies an overlay file's global rules and patches, after those of earlier overlays.
    #[doc(alias = "mod")]
    #[must_use]
    pub fn with_overlay(self, path: impl Into<FilePath>) -> Self {
        self.set_up(|setup| setup.library.add_overlay(path))
    }

    /// Applies an overlay that was built in code. Its paths start from the folder of `path`, which need not exist.
    #[must_use]
    pub fn with_overlay_document(self, path: impl Into<FilePath>, overlay: Document) -> Self {
        let file = TableFile::from_document(path, overlay);
        self.set_up(|setup| {
            setup.library.add_overlay(file.path());
            setup.library.insert(file);
        })
    }

    /// Gives the code behind `custom: "name"`.
    #[must_use]
    pub fn with_rule(self, name: impl Into<String>, rule: impl CustomRule) -> Self {
        self.set_up(|setup| setup.library.register_rule(name, rule))
    }

    /// Holds every item id against the game's own registry when a table loads. An `Err` is shown at the item's line.
    #[must_use]
    pub fn with_item_check(
        self,
        check: impl Fn(&str) -> Result<(), String> + Send + Sync + 'static,
    ) -> Self {
        self.set_up(|setup| setup.library.check_items(check))
    }

    /// The same check, with the game's own enum as the registry, so that [`ItemId::to_enum`] works on all that a table names.
    #[must_use]
    pub fn with_item_enum<T: DeserializeOwned>(self) -> Self {
        self.with_item_check(|id| {
            ItemId::new(id)
                .to_enum::<T>()
                .map(drop)
                .map_err(|error| error.to_string())
        })
    }

    /// Reads files that end in `extension` through another of `bevy_common_assets`' formats.
    ///
    /// For YAML: `with_format::<YamlAssetLoader<RawTable>>("loot.yaml", YamlAssetPlugin::<RawTable>::new(&[]))`.
    /// Errors found after parsing then give a path of keys in place of a line.
    #[must_use]
    pub fn with_format<L: AssetLoader<Asset = RawTable>>(
        self,
        extension: &'static str,
        plugin: impl Plugin,
    ) -> Self {
        self.set_up(|setup| {
            setup
                .formats
                .push(Format::new::<L>(extension, None, plugin))
        })
    }

    fn set_up(mut self, change: impl FnOnce(&mut Setup)) -> Self {
        change(self.setup.get_mut().unwrap_or_else(PoisonError::into_inner));
        self
    }

    /// Runs once `AssetPlugin` is there, whichever of the two was added first.
    fn add_assets(&self, app: &mut App) {
        if app.world().contains_resource::<AssetServer>()
            && !app.world().contains_resource::<Assets<DropTable>>()
        {
            let formats = std::mem::take(
                &mut self
                    .setup
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .formats,
            );
            loader::register(app, formats);
        }
    }
}

impl Plugin for LootPlugin {
    fn build(&self, app: &mut App) {
        let (library, own_rng) = {
            let mut setup = self.setup.lock().unwrap_or_else(PoisonError::into_inner);
            (std::mem::take(&mut setup.library), setup.own_rng.take())
        };
        let seed = self.seed.clone().unwrap_or_else(|| {
            let seed = Seed::random();
            info!("the loot seed is {seed}");
            seed
        });
        let state = LootState::new(seed, self.generator);
        app.insert_resource(LootLibrary(library))
            .insert_resource(run::Run::new(state, own_rng))
            .insert_resource(self.clock.clone())
            .init_resource::<LootSettings>()
            .init_resource::<WorldFacts>()
            .init_resource::<capture::Capture>()
            .init_resource::<holders::Holders>()
            .init_resource::<link::Sources>()
            .init_resource::<loot::OddsCache>()
            .init_resource::<queue::Queue>()
            .init_resource::<report::Reports>()
            .init_resource::<roster::Roster>()
            .add_message::<DropEvent>()
            .add_message::<LootRolled>()
            .add_message::<TableLoaded>()
            .add_message::<TableDiagnostic>()
            .add_message::<TableReport>()
            .register_type::<LootTable>()
            .register_type::<Slain>()
            .register_type::<Pity>()
            .register_type::<LootId>()
            .register_type::<LootOwner>()
            .register_type::<LootFacts>()
            .register_type::<OwnedItems>()
            .register_type::<ForcedDrops>()
            .register_type::<WorldFacts>()
            .register_type::<LootSettings>()
            .register_type::<LootClock>()
            .register_type::<LootLog>()
            .register_type::<LootLibrary>()
            .register_type::<DropEvent>()
            .configure_sets(PreUpdate, LootSystems::Link.after(AssetTrackingSystems))
            .configure_sets(
                self.schedule,
                (LootSystems::Detect, LootSystems::Roll)
                    .chain()
                    .after(LootSystems::Link)
                    .before(TransformSystems::Propagate),
            )
            // These take the whole world, but touch only loot state. Games order against the sets.
            .add_systems(
                PreUpdate,
                (link::update, report::deliver, roster::refresh)
                    .chain()
                    .in_set(LootSystems::Link)
                    .ambiguous_with_all(),
            )
            .add_systems(
                self.schedule,
                (
                    clock::tick.in_set(LootSystems::Detect),
                    rolling::roll_waiting
                        .run_if(queue::is_waiting)
                        .in_set(LootSystems::Roll)
                        .ambiguous_with_all(),
                ),
            );
        holders::observe(app);
        adapters::use_schedule(app, self.schedule);
        self.add_assets(app);
    }

    fn finish(&self, app: &mut App) {
        self.add_assets(app);
    }
}

/// Keeps the extension traits free to grow.
mod sealed {
    use bevy::prelude::{App, Commands, World};

    pub trait Sealed {}

    impl Sealed for App {}
    impl Sealed for Commands<'_, '_> {}
    impl Sealed for World {}
}
