//! Rolls a table at once, in an ordinary system.

mod capture;
mod offer;

use bevy::{ecs::system::SystemParam, prelude::*};
use bevy_loot_core::internal::to_items;
use rand_core::Rng;
use serde::de::DeserializeOwned;

use self::capture::Capture;
pub use self::offer::Offer;
use super::loot::Loot;
use crate::{
    Diagnostic, ItemId, Lookup, Seed, Stack, Table, TableStatus,
    format::{Severity, TablePath},
    owned::Counts,
    players::{CountChange, settle, update_cached_entities},
    rng::Keyed,
    rolling::{Opening, Rolls},
    run::RollHandoff,
    support::{param::with_param, warnings::Warnings},
    tables::{NotRolled, TableRequest},
};

/// Rolls a table at once: for level-up offers, a shop or a wave of enemies.
///
/// It works in any schedule and in observers, and while time is paused. A roll sends no event and
/// makes nothing owned. Streams, pity, variables, decks and stock change as in any roll, unless it is
/// a [reroll](Opening::reroll).
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_loot::prelude::*;
/// #[derive(Component, serde::Deserialize)]
/// #[serde(rename_all = "snake_case")]
/// enum Enemy { Bat, Ghoul { level: u8 } }
///
/// fn spawn_wave(mut roller: LootRoller, mut commands: Commands) -> Result {
///     let wave = Opening::table("waves/night.loot.ron").with_fact("minute", 3);
///     commands.spawn_batch(roller.pick::<Enemy>(wave)?);
///     Ok(())
/// }
/// ```
///
/// It borrows the loot components and resources. So the same system cannot have a [`Loot`], a
/// `LootStore`, a query for the data of `Pity`, `OwnedItems`, `ForcedDrops` or `LootMemory`, or mutable
/// access to facts. Use [`loot`](Self::loot), `store` and [`owned`](Self::owned).
///
/// It cannot borrow the game's own types. A fact from
/// [`add_loot_fact`](crate::plugin::LootAppExt::add_loot_fact) or `add_world_fact` has the value that
/// [`Loot`] sees, and a warning says if that was out of date. Give a newer value with
/// [`Opening::with_fact`] or [`Opening::with_opener_fact`].
/// The roll fails if the plugin has no copy of such a fact yet.
///
/// With a database, it uses this server's own random numbers, and refuses a table with pity, stock,
/// `kills`, variables or decks. It answers [`NotRolled::Loading`] until it has the owned items that
/// the table reads.
#[derive(SystemParam)]
pub struct LootRoller<'w, 's> {
    state: ParamSet<
        'w,
        's,
        (
            Rolls<'static, 'static>,
            Loot<'static>,
            Capture<'static, 'static>,
            Counts<'static, 'static>,
        ),
    >,
    database: Option<Res<'w, RollHandoff>>,
    warnings: Res<'w, Warnings>,
    /// With a database, the streams are not in this world.
    local_rng: Local<'s, Option<Keyed>>,
    commands: Commands<'w, 's>,
}

/// The stacks of one roll, with its table and its number.
struct Answer(Vec<Stack>, TablePath, u64);

impl LootRoller<'_, '_> {
    /// Rolls, and returns values of the game's type. A stack of three `bat`s gives three values,
    /// unless the variant has a field for the amount.
    pub fn pick<T: DeserializeOwned>(&mut self, opening: Opening) -> Result<Vec<T>, NotRolled> {
        let answer = self.roll(opening, None)?;
        answer.into_items(&self.warnings)
    }

    /// Rolls, and returns one offer for each stack.
    pub fn offers(&mut self, opening: Opening) -> Result<Vec<Offer>, NotRolled> {
        Ok(self.roll(opening, None)?.into_offers())
    }

    /// Like [`pick`](Self::pick), with the game's own generator.
    pub fn pick_with<T: DeserializeOwned>(
        &mut self,
        opening: Opening,
        rng: &mut (impl Rng + 'static),
    ) -> Result<Vec<T>, NotRolled> {
        let answer = self.roll(opening, Some(rng))?;
        answer.into_items(&self.warnings)
    }

    /// Like [`offers`](Self::offers), with the game's own generator.
    pub fn offers_with(
        &mut self,
        opening: Opening,
        rng: &mut (impl Rng + 'static),
    ) -> Result<Vec<Offer>, NotRolled> {
        Ok(self.roll(opening, Some(rng))?.into_offers())
    }

    /// Gives an offer to a player, who owns it at once. Its [`DropEvent`](crate::plugin::DropEvent)
    /// is sent when the system's commands are applied.
    ///
    /// If the same system spawns the player, its `Commands` must come before the roller.
    pub fn take(&mut self, offer: Offer, player: Entity) {
        let player = self.state.p2().find_owner(player);
        let change = CountChange::Add(offer.item, offer.amount);
        let key = self.state.p3().give_to_entity(player, change);
        self.commands.queue(move |world: &mut World| {
            // The player's spawn may have been a command too.
            let key = key.or_else(|| {
                with_param::<Counts, _>(world, |mut counts| counts.give_to_entity(player, change))
            });
            if key.is_none() {
                error!(
                    "{player} is not spawned, so it does not own the offer that it took: put \
                     `Commands` before `LootRoller` in a system that spawns the player"
                );
            }
            settle(world);
            offer.send(world, player, key.and_then(|key| key.id().cloned()));
        });
    }

    /// How many of an item a player [owns](crate::state::OwnedItems) now.
    pub fn owned(&mut self, player: Entity, item: impl Lookup<ItemId>) -> u64 {
        let player = self.state.p2().find_owner(player);
        let mut rolls = self.state.p0();
        rolls
            .players
            .owned_by(player)
            .map_or(0, |owned| owned.count(item))
    }

    /// Reads tables, items and odds.
    pub fn loot(&mut self) -> Loot<'_> {
        self.state.p1()
    }

    /// The connection to the database, if the game has one.
    #[cfg(any(feature = "sqlite", feature = "postgres"))]
    pub fn store(&mut self) -> Option<Mut<'_, crate::store::plugin::LootStore>> {
        self.state.p3().store.map(Mut::from)
    }

    fn roll(
        &mut self,
        opening: Opening,
        rng: Option<&mut (dyn Rng + 'static)>,
    ) -> Result<Answer, NotRolled> {
        let request = self.state.p2().request(&opening);
        let table = find_table(&self.state.p1(), &request)?;
        let refuse = |reason: &str| failed(table.path(), format!("`LootRoller` {reason}"));
        let mut rng = rng;
        if self.database.is_some() {
            let needs = table.dependencies();
            if needs.pity || needs.stock || needs.kills || needs.has_memory() {
                return Err(refuse(
                    "cannot wait for the database, which has this table's pity, stock, kill counts, \
                     variables or decks: use `request_offers`",
                ));
            }
            let new = || Keyed::new(Seed::random(), "", 0);
            rng = rng.or(Some(self.local_rng.get_or_insert_with(new)));
        } else if rng.is_none() && self.state.p0().runtime.game_rng.is_some() {
            return Err(refuse(
                "cannot borrow the generator of `with_rng`: use `pick_with` or `offers_with`",
            ));
        }
        let captured = self.state.p2().capture(&opening, request, &table);
        let (mut pending, copied) = captured.map_err(|reason| refuse(&reason))?;
        let counts = self.state.p3();
        let mut keys = pending.players.iter().filter_map(|one| one.key.as_ref());
        if table.dependencies().owned && keys.any(|key| counts.is_outdated(key)) {
            return Err(NotRolled::Loading);
        }
        let mut rolls = self.state.p0();
        let stacks = rolls.roll_offers(&mut pending, &table, rng);
        let answer = Answer(stacks, table.path(), rolls.runtime.rolled.id);
        self.commands.queue(move |world: &mut World| {
            copied.warn_if_outdated(world);
            settle(world);
            let participants = pending.players.iter().chain([&pending.source]);
            update_cached_entities(world, participants.filter_map(|one| one.entity));
        });
        Ok(answer)
    }
}

impl Answer {
    fn into_items<T: DeserializeOwned>(self, warnings: &Warnings) -> Result<Vec<T>, NotRolled> {
        let Self(stacks, table, _) = self;
        let (items, clamped) =
            to_items(&stacks).map_err(|error| failed(table, error.to_string()))?;
        if let Some(error) = clamped {
            warnings.once(("clamped", table), || {
                format!("{table}: {error}, so it has the nearest value that fits")
            });
        }
        Ok(items)
    }

    fn into_offers(self) -> Vec<Offer> {
        let Self(stacks, table, roll) = self;
        let offer = |stack| Offer { stack, table, roll };
        stacks.into_iter().map(offer).collect()
    }
}

fn failed(table: TablePath, message: String) -> NotRolled {
    NotRolled::Failed(Diagnostic::new(Severity::Error, table.file, message).into())
}

fn find_table(loot: &Loot, request: &TableRequest) -> Result<Table, NotRolled> {
    let table = match request {
        TableRequest::Table(table) => Some(table.clone()),
        TableRequest::Bag(item) => loot.item(*item).and_then(|info| info.opens).map(Into::into),
        TableRequest::Missing => return Err(request.without_table()),
    };
    let Some(table) = table else {
        return Err(if loot.is_settled() {
            request.without_table()
        } else {
            NotRolled::Loading
        });
    };
    match loot.whole_table(table.clone()) {
        Some(table) => Ok(table.into_owned()),
        None => Err(match loot.status(table) {
            TableStatus::Failed(errors) => NotRolled::Failed(errors),
            _ => NotRolled::Loading,
        }),
    }
}
