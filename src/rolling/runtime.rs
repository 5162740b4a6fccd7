//! The state of the run, and the call into the engine.

use bevy::{
    ecs::{component::Mutable, query::QueryFilter},
    prelude::*,
};
use bevy_loot_core::internal::{HashSet, RollerExt, printable};
use rand_core::Rng;

use super::log::LootLog;
use crate::{
    Encounter, LootState, Roller, Symbol, Table, format::TablePath, roll::Rolled, state::Assignment,
};

/// The settings that a game can change while it runs.
#[derive(Resource, Reflect, Clone, Debug, Default, PartialEq, Eq)]
#[reflect(Resource, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_loot::plugin::run"]
#[non_exhaustive]
pub struct LootSettings {
    /// Whether each [`LootRolled`](crate::plugin::LootRolled) has a receipt that explains it.
    pub receipts: bool,
}

/// Calls its second argument with the game's generator, or with `None` if there is not exactly one.
type WithRngFn = dyn FnMut(&mut World, &mut dyn FnMut(Option<&mut dyn Rng>)) + Send + Sync;

/// Finds the generator that was given to `LootPlugin::with_rng`.
pub(crate) struct GameRng(Box<WithRngFn>);

impl GameRng {
    pub(crate) fn new<R, F>() -> Self
    where
        R: Component<Mutability = Mutable> + Rng,
        F: QueryFilter + 'static,
    {
        let mut query: Option<QueryState<&'static mut R, F>> = None;
        Self(Box::new(move |world, roll| {
            let query = query.get_or_insert_with(|| world.query_filtered());
            match query.single_mut(world) {
                Ok(rng) => roll(Some(rng.into_inner())),
                Err(_) => roll(None),
            }
        }))
    }
}

/// A warning that is logged only once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum RollWarning {
    NoPity,
    NoGenerator,
    WrongFactType(Symbol),
    CutShort(TablePath),
    PoolAhead(Symbol),
    TableFailed(Option<TablePath>),
}

/// What is recorded about each roll. It is read once for a batch of rolls.
#[derive(Clone, Copy)]
pub(super) struct Recording {
    receipts: bool,
    log: bool,
}

impl Recording {
    pub(super) fn read(world: &World) -> Self {
        let settings = world.get_resource::<LootSettings>();
        Self {
            receipts: settings.is_some_and(|settings| settings.receipts),
            log: world.contains_resource::<LootLog>(),
        }
    }
}

#[derive(Resource)]
pub(crate) struct LootRuntime {
    pub(crate) roller: Roller,
    pub(crate) game_rng: Option<GameRng>,
    /// Unlike the count in the state, this never goes back when a save is loaded.
    pub(crate) total_rolls: u64,
    pub(super) warned: HashSet<RollWarning>,
}

impl LootRuntime {
    pub(crate) fn new(state: LootState, game_rng: Option<GameRng>) -> Self {
        Self {
            roller: state.into(),
            game_rng,
            total_rolls: 0,
            warned: HashSet::default(),
        }
    }

    pub(crate) fn reset_pool(&mut self, pool: Symbol) {
        self.roller.state_mut().reset_pool(pool);
        self.warned.remove(&RollWarning::PoolAhead(pool));
    }

    /// Rolls a table into `result`, with the clock at the time of the death.
    #[inline]
    pub(super) fn roll(
        world: &mut World,
        recording: Recording,
        table: &Table,
        encounter: &mut Encounter,
        clock: f64,
        assignment: Assignment,
        result: &mut Rolled,
    ) {
        // The log leaves the world for this roll, so that it can be borrowed beside the generator.
        let mut log = None;
        if recording.log
            && let Some(mut resource) = world.get_resource_mut::<LootLog>()
        {
            log = Some(std::mem::take(&mut *resource));
        }
        let mut roll = |runtime: &mut Self, rng: Option<&mut dyn Rng>| {
            let roller = &mut runtime.roller;
            let now = roller.state().clock();
            roller.state_mut().set_clock(clock);
            roller.set_receipts(recording.receipts);
            let log = log.as_mut().map(|log| log.get_or_start(roller.state()));
            match (log, rng) {
                (None, None) => roller.roll(table, encounter),
                (None, Some(rng)) => roller.roll_with(table, encounter, rng),
                (Some(log), None) => log.roll(roller, table, encounter),
                (Some(log), Some(rng)) => log.roll_with(roller, table, encounter, rng),
            };
            if assignment != Assignment::Killer {
                roller.assign(encounter, assignment);
            }
            roller.swap_result(result);
            // A `Read` clock can be ahead of the stored one.
            roller.state_mut().set_clock(now.max(clock));
            runtime.log_warnings(table, result);
            runtime.roller.state_mut().set_clock(now);
            runtime.total_rolls += 1;
        };
        let mut runtime = world.resource_mut::<Self>();
        match runtime.game_rng.take() {
            None => roll(&mut runtime, None),
            Some(mut game_rng) => world.resource_scope(|world, mut runtime: Mut<Self>| {
                game_rng.0(world, &mut |rng| {
                    if rng.is_none() && runtime.warned.insert(RollWarning::NoGenerator) {
                        warn!(
                            "`LootPlugin::with_rng` did not find exactly one generator, \
                             so loot uses its own seed"
                        );
                    }
                    roll(&mut runtime, rng);
                });
                runtime.game_rng = Some(game_rng);
            }),
        }
        if let Some(log) = log {
            *world.resource_mut::<LootLog>() = log;
        }
    }

    pub(crate) fn warn_about_pity(&mut self, table: &Table) {
        if self.warned.insert(RollWarning::NoPity) {
            warn!(
                "{} has pity, but neither the recipient nor the source has a `Pity` component, \
                 so it is rolled without pity",
                printable(&table.path().to_string())
            );
        }
    }

    fn log_warnings(&mut self, table: &Table, rolled: &Rolled) {
        let name = || printable(&table.path().to_string()).into_owned();
        if table.dependencies().stock {
            for pool in self.roller.state().pools_ahead_of_clock(table) {
                if self.warned.insert(RollWarning::PoolAhead(pool)) {
                    warn!(
                        "the pool {:?} was last used at a later time than the loot clock shows now, so it \
                         does not refill until then; if the clock was wrong, call `reset_loot_pool`",
                        pool.as_str()
                    );
                }
            }
        }
        if rolled.lacked_pity {
            self.warn_about_pity(table);
        }
        if let Some(fact) = rolled.mistyped_fact
            && self.warned.insert(RollWarning::WrongFactType(fact))
        {
            warn!(
                "the fact {fact:?} does not have the type that {} declares, so its default is used",
                name()
            );
        }
        if let Some(limit) = rolled.cut_short
            && self.warned.insert(RollWarning::CutShort(table.path()))
        {
            warn!(
                "a roll of {} stopped early, because a formula exceeded {limit}",
                name()
            );
        }
    }
}
