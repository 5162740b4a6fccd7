//! The run's state, its generator and its log.

use bevy::{
    ecs::{component::Mutable, query::QueryFilter},
    prelude::*,
};
use rand_core::Rng;

use crate::{
    Encounter, LootState, Roller, Symbol, Table,
    collections::HashSet,
    diagnostic::{TablePath, printable},
    playtest::PlaytestLog,
    roll::Rolled,
};

/// What a game can switch while it runs.
#[derive(Resource, Reflect, Clone, Debug, Default, PartialEq, Eq)]
#[reflect(Resource, Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct LootSettings {
    /// Whether each [`LootRolled`](super::LootRolled) explains itself.
    pub receipts: bool,
}

/// While this resource exists, every roll is recorded for `loot audit` and `loot roll --replay`.
///
/// The text is JSON Lines, and grows until it is taken. The plugin writes no file.
#[derive(Resource, Reflect, Debug, Default)]
#[reflect(Resource, Debug, Default)]
pub struct LootLog(#[reflect(ignore)] pub(super) Option<PlaytestLog>);

impl LootLog {
    /// The lines that have not been taken. Empty until the first roll.
    pub fn text(&self) -> &str {
        self.0.as_ref().map_or("", PlaytestLog::text)
    }

    /// Takes the lines so far, to append to a file. The log goes on from them.
    pub fn take_text(&mut self) -> String {
        self.0
            .as_mut()
            .map(PlaytestLog::take_text)
            .unwrap_or_default()
    }
}

type LendRng = dyn FnMut(&mut World, &mut dyn FnMut(Option<&mut dyn Rng>)) + Send + Sync;

/// Finds the game's own generator.
pub(super) struct OwnRng(Box<LendRng>);

impl OwnRng {
    pub(super) fn new<R: Component<Mutability = Mutable> + Rng, F: QueryFilter + 'static>() -> Self
    {
        let mut query: Option<QueryState<&'static mut R, F>> = None;
        Self(Box::new(move |world, roll| {
            let found = query
                .get_or_insert_with(|| world.query_filtered())
                .single_mut(world);
            roll(found.ok().map(|rng| rng.into_inner() as &mut dyn Rng));
        }))
    }
}

/// Something that a game is told only once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Notice {
    NoPity,
    NoGenerator,
    Mistyped(Symbol),
    CutShort(TablePath),
    Failed(Option<TablePath>),
}

/// What the game keeps of each roll, besides its drops.
#[derive(Clone, Copy)]
pub(super) struct Records {
    receipts: bool,
    log: bool,
}

impl Records {
    pub(super) fn of(world: &World) -> Self {
        let receipts = world
            .get_resource::<LootSettings>()
            .is_some_and(|settings| settings.receipts);
        Self {
            receipts,
            log: world.contains_resource::<LootLog>(),
        }
    }
}

#[derive(Resource)]
pub(super) struct Run {
    pub(super) roller: Roller,
    pub(super) own_rng: Option<OwnRng>,
    pub(super) told: HashSet<Notice>,
}

impl Run {
    pub(super) fn new(state: LootState, own_rng: Option<OwnRng>) -> Self {
        Self {
            roller: state.into(),
            own_rng,
            told: HashSet::default(),
        }
    }

    /// Rolls at the time `clock`, which a death that waited for its table has kept. `result` keeps its buffers.
    #[inline]
    pub(super) fn roll(
        world: &mut World,
        records: Records,
        table: &Table,
        encounter: &mut Encounter,
        clock: f64,
        result: &mut Rolled,
    ) {
        let log = if records.log {
            world.get_resource_mut::<LootLog>()
        } else {
            None
        };
        let mut log = log.map(|mut log| std::mem::take(&mut *log));
        let mut roll = |run: &mut Self, rng: Option<&mut dyn Rng>| {
            let roller = &mut run.roller;
            let now = roller.state().clock();
            roller.state_mut().set_clock(clock);
            roller.set_receipts(records.receipts);
            let log = log.as_mut().map(|log| {
                log.0
                    .get_or_insert_with(|| PlaytestLog::new(roller.state()))
            });
            match (log, rng) {
                (None, None) => roller.roll(table, encounter),
                (None, Some(rng)) => roller.roll_with(table, encounter, rng),
                (Some(log), None) => log.roll(roller, table, encounter),
                (Some(log), Some(rng)) => log.roll_with(roller, table, encounter, rng),
            };
            roller.swap_result(result);
            roller.state_mut().set_clock(now);
            run.tell_of(table.path(), result);
        };
        let mut run = world.resource_mut::<Self>();
        match run.own_rng.take() {
            None => roll(&mut run, None),
            Some(mut own) => world.resource_scope(|world, mut run: Mut<Self>| {
                own.0(world, &mut |rng| {
                    if rng.is_none() && run.told.insert(Notice::NoGenerator) {
                        warn!(
                            "`LootPlugin::with_rng` does not find exactly one generator, so loot rolls on its own seed"
                        );
                    }
                    roll(&mut run, rng);
                });
                run.own_rng = Some(own);
            }),
        }
        if let Some(log) = log {
            *world.resource_mut::<LootLog>() = log;
        }
    }

    fn tell_of(&mut self, table: TablePath, rolled: &Rolled) {
        let name = || printable(&table.to_string()).into_owned();
        if rolled.lacked_pity && self.told.insert(Notice::NoPity) {
            warn!(
                "{} has pity, but neither the recipient nor the source has a `Pity` component, so its plain odds apply",
                name()
            );
        }
        if let Some(fact) = rolled
            .mistyped_fact
            .filter(|fact| self.told.insert(Notice::Mistyped(*fact)))
        {
            warn!(
                "the game set the fact {fact:?} to another type than {} declares, so its default is used",
                name()
            );
        }
        if let Some(limit) = rolled
            .cut_short
            .filter(|_| self.told.insert(Notice::CutShort(table)))
        {
            warn!(
                "a roll of {} was cut short: a formula passed {limit}",
                name()
            );
        }
    }
}
