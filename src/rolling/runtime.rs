//! What a roll works with: the players, the settings, its buffers and its warnings.

use bevy::{ecs::system::SystemParam, prelude::*};
use bevy_loot_core::internal::HashSet;
use rand_core::Rng;

use super::log::Logs;
use crate::{
    Actor, Encounter, LootState, Pity, Symbol, Table,
    format::TablePath,
    players::{Place, Players},
    roll::Rolled,
    support::warnings::Warnings,
    tables::TableReplaced,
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

/// All that a roll reads and changes. Every roll in this world is made through it.
///
/// It inserts no component. State that a player has no component for waits in the run until
/// [`settle`](crate::players::settle).
#[derive(SystemParam)]
pub(crate) struct Rolls<'w, 's> {
    pub(crate) players: Players<'w, 's>,
    pub(crate) runtime: ResMut<'w, LootRuntime>,
    pub(super) warnings: Res<'w, Warnings>,
    pub(super) settings: Option<Res<'w, LootSettings>>,
    pub(super) logs: Logs<'w>,
}

pub(super) type UseRolls<'a> = &'a mut dyn FnMut(&mut Rolls, Option<&mut (dyn Rng + 'static)>);

/// Provides the generator that was given to `LootPlugin::with_rng`.
pub(crate) type GameRng = fn(&mut World, UseRolls);

#[derive(Resource, Default)]
pub(crate) struct LootRuntime {
    pub(crate) game_rng: Option<GameRng>,
    /// Unlike the count in the state, this never goes back when a save is loaded.
    pub(crate) total_rolls: u64,
    /// The input and output of a roll. They are reused, so that the next roll does not allocate.
    pub(super) encounter: Encounter,
    pub(crate) rolled: Rolled,
    /// One for each player of the encounter, and then one for its source.
    pub(super) loans: Vec<Loan>,
    /// Whether a roll has drawn from a pity counter during these loans.
    pub(super) has_drawn: bool,
    checked_facts: HashSet<(TablePath, Symbol)>,
}

/// Where the state of a participant goes after the roll.
pub(super) struct Loan {
    pub(super) place: Place,
    pub(super) unused_pity: Option<Box<Pity>>,
    pub(super) had_forced: bool,
}

impl LootRuntime {
    pub(crate) fn new(game_rng: Option<GameRng>) -> Self {
        Self {
            game_rng,
            ..default()
        }
    }

    pub(super) fn actors(&mut self) -> impl Iterator<Item = &mut Actor> {
        let Encounter {
            players, source, ..
        } = &mut self.encounter;
        players.iter_mut().chain([source])
    }

    /// Warns about what went wrong in the latest roll.
    #[inline]
    pub(super) fn log_mistakes(&mut self, table: &Table, state: &LootState, warnings: &Warnings) {
        let path = table.path();
        let encounter = &self.encounter;
        let actors = encounter.players.iter().chain([&encounter.source]);
        for facts in [&encounter.world]
            .into_iter()
            .chain(actors.map(|actor| &actor.facts))
        {
            if facts.is_empty() {
                continue;
            }
            for (name, _) in facts.iter() {
                if self.checked_facts.insert((path, name)) {
                    check_case(table, name, warnings);
                }
            }
        }
        if table.dependencies().stock {
            for pool in state.pools_ahead_of_clock(table) {
                warnings.once(("ahead", pool), || {
                    format!(
                        "the pool `{pool}` was last used at a later time than the loot clock shows \
                         now, so it does not refill until then; if the clock was wrong, call \
                         `reset_loot_pool`"
                    )
                });
            }
        }
        if let Some(fact) = self.rolled.mistyped_fact {
            warnings.once(("type", path, fact), || {
                format!(
                    "the fact `{fact}` does not have the type that {path} declares, so its default \
                     is used"
                )
            });
        }
        if let Some(limit) = self.rolled.cut_short {
            warnings.once(("limit", path), || {
                format!("a roll of {path} stopped early, because a formula exceeded {limit}")
            });
        }
    }
}

#[cold]
fn check_case(table: &Table, given: Symbol, warnings: &Warnings) {
    let declared: Vec<_> = table.facts().into_iter().map(|(name, _)| name).collect();
    let lowercase = given.as_str().to_lowercase();
    let is_similar = |name: &&Symbol| name.as_str().to_lowercase() == lowercase;
    if !declared.contains(&given)
        && let Some(name) = declared.iter().find(is_similar)
    {
        let path = table.path();
        warnings.once(("case", path, given), || {
            format!("{path} does not read the fact `{given}`, because it is called `{name}` there")
        });
    }
}

pub(super) fn check_facts_again(_: On<TableReplaced>, mut runtime: ResMut<LootRuntime>) {
    runtime.checked_facts.clear();
}
