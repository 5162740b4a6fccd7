//! What `bevy_loot` and `bevy_loot_cli` share with this crate. None of it is promised to anyone else.

/// Gives the sibling crates some `pub(crate)` methods of a public type, through a trait that a game
/// cannot name.
macro_rules! share {
    ($($(#[$cfg:meta])* $name:ident for $type:ty {
        $(fn $method:ident($($argument:ident: $kind:ty),*) $(-> $result:ty)?;)*
    })*) => {$(
        $(#[$cfg])*
        #[allow(missing_docs, clippy::type_complexity, reason = "these copy the methods")]
        pub trait $name: Sized {
            $(fn $method($($argument: $kind),*) $(-> $result)?;)*
        }

        $(#[$cfg])*
        #[deny(unconditional_recursion, reason = "the type lacks the method with these features")]
        impl $name for $type {
            $(#[inline] fn $method($($argument: $kind),*) $(-> $result)? {
                <$type>::$method($($argument),*)
            })*
        }
    )*};
}

#[cfg(feature = "cli")]
mod command;

use std::io;
#[cfg(any(feature = "sqlite", feature = "postgres"))]
use std::time::Duration;

#[cfg(feature = "cli")]
pub use self::command::*;
#[cfg(any(feature = "sqlite", feature = "postgres"))]
pub use crate::store::{
    difference::{Difference, PlayerCopy},
    edit::Edit,
    request::{Nobody, SHARED_ID},
};
use crate::{
    Actor, Diagnostic, Diagnostics, Encounter, ItemId, Library, LootFacts, LootId, LootMemory,
    Odds, Roller, Stack, Symbol, Table, TableId,
    format::{Document, FilePath, Syntax, TableFile, TablePath},
    roll::Rolled,
    state::{ForcedDrop, ForcedDrops, Occasion, UndeliveredDrops, WaitingRoll},
    table::LinkReport,
};
#[cfg(any(feature = "sqlite", feature = "postgres"))]
use crate::{
    Generator, LootState, PlayerLoot, Seed,
    store::{Request, Store, StoreConfig, StoreError, StoredRoll, client::EachResult},
};
pub use crate::{
    compile::files::table_id,
    diagnostic::{Problem, Site, Source, characters::trim},
    format::{printable, tree::Tree},
    items::{ItemType, read_values, to_items},
    library::{job::LinkStart, link::Compiled},
    memory::Variable,
    playtest::live::{LiveAnswer, LiveFile, LiveRequest},
    state::excluded::exclude,
    state::player_state::{
        has_progress, initial_state, is_filled, keep_edits, merge_states, state_of,
    },
    support::{
        collections::{HashMap, HashSet, IndexMap, IndexSet},
        hash::hash_text,
        mutex::lock,
        sort::{ColdSort, inserted, permute, sorted_order},
        text,
    },
};

/// The largest party that the fact `players` makes.
pub const MAX_PARTY: u64 = Encounter::MAX_PARTY;

/// The extensions of plan files, without the first dot.
pub const PLAN_EXTENSIONS: [&str; 3] = FilePath::PLAN_EXTENSIONS;

/// The drivers, for the tests and benchmarks that look inside a database.
#[cfg(any(feature = "sqlite", feature = "postgres"))]
pub mod drivers {
    #[cfg(feature = "sqlite")]
    pub use rusqlite;
    #[cfg(feature = "postgres")]
    pub use {futures_util, tokio, tokio_postgres};
}

/// Rolls once, and records it in each of `logs`.
pub fn roll_for_logs<'r>(
    logs: &mut [Option<&mut crate::playtest::PlaytestLog>],
    roller: &'r mut Roller,
    table: &Table,
    encounter: &mut Encounter,
    rng: Option<&mut dyn rand_core::Rng>,
) -> &'r Rolled {
    crate::playtest::PlaytestLog::roll_for_each(logs, roller, table, encounter, rng)
}

share! {
    DocumentExt for Document {
        fn content_hash(self: &Self) -> u64;
    }
    FilePathExt for FilePath {
        fn is_lock_file(self: Self) -> bool;
        fn is_plan(self: Self) -> bool;
        fn resolve(self: Self, reference: &str) -> Result<TablePath, Problem>;
    }
    LibraryExt for Library {
        fn link_only(self: &Self, table: TablePath) -> Result<Table, Diagnostics>;
        fn copy(self: &Self) -> Self;
        fn game_items(self: &Self, file: FilePath) -> Vec<ItemId>;
        fn forget(self: &mut Self, path: FilePath);
        fn forget_unneeded(self: &mut Self);
        fn insert_sheet(self: &mut Self, path: FilePath, bytes: Result<&[u8], &str>) -> Vec<FilePath>;
        fn is_only_sheet(self: &Self, path: FilePath) -> bool;
        fn sheets(self: &Self) -> Vec<FilePath>;
        fn is_good(self: &Self, file: FilePath) -> bool;
        fn mark_failed_read(self: &mut Self, path: FilePath, error: &io::Error);
        fn preview(self: &Self, file: FilePath) -> Option<Diagnostics>;
        fn has_content(self: &Self, file: FilePath) -> bool;
        fn has_gone_live(self: &Self, file: FilePath) -> bool;
        fn has_own_errors(self: &Self, file: FilePath) -> bool;
        fn start_link(self: &mut Self) -> LinkStart;
        fn finish_link(self: &mut Self, compiled: Compiled) -> LinkReport;
        fn needs_only_link(self: &Self, file: FilePath) -> bool;
        fn unused_patches(self: &Self) -> Vec<Diagnostic>;
    }
    SyntaxExt for Syntax {
        fn of_sheet(path: FilePath) -> Option<Self>;
        fn is_sheet(self: Self) -> bool;
        fn is_workbook(self: Self) -> bool;
    }
    TableExt for Table {
        fn variable(self: &Self, name: Symbol) -> Option<&Variable>;
        fn item_sites(self: &Self, item: ItemId) -> Vec<Site>;
        fn is_shared(self: &Self) -> bool;
        fn longest_timer(self: &Self) -> Option<f64>;
        fn sources(self: &Self) -> Vec<TableFile>;
        fn own_items(self: &Self) -> HashSet<ItemId>;
    }
    TableFileExt for TableFile {
        fn copy_as(self: &Self, path: FilePath) -> Self;
        fn is_same_as(self: &Self, other: &Self) -> bool;
        fn is_overlay(self: &Self) -> bool;
        fn root(self: &Self) -> &Site;
        fn sheet(self: &Self) -> Option<&Self>;
        fn decode(path: FilePath, bytes: &[u8], syntax: Option<Syntax>) -> Result<Source, Diagnostic>;
        fn from_tree(source: Source, syntax: Option<Syntax>, tree: &Tree) -> Result<Self, Diagnostics>;
    }
    ItemTypesExt for crate::ItemTypes {
        fn as_slice(self: &Self) -> &[ItemType];
    }
    RollerExt for Roller {
        fn swap_result(self: &mut Self, spare: &mut Rolled);
    }
    #[cfg(any(feature = "sqlite", feature = "postgres"))]
    LootStateExt for LootState {
        fn copy_shared_part(self: &mut Self, from: &Self);
    }
    #[cfg(any(feature = "sqlite", feature = "postgres"))]
    StoreExt for Store {
        fn each_pending(self: &mut Self, server: &str) -> Result<EachResult<StoredRoll>, StoreError>;
        fn edit(self: &mut Self, request: Option<&str>, edit: &mut Edit<'_>, clock: Option<f64>) -> Result<bool, StoreError>;
        fn empty_log(self: &mut Self) -> Result<bool, StoreError>;
        fn erase_rows(self: &mut Self, id: &LootId) -> Result<bool, StoreError>;
        fn forget_some_streams(self: &mut Self, after: &str, matches: &mut dyn FnMut(&str) -> bool) -> Result<Option<String>, StoreError>;
        fn earlier_opening(self: &mut Self, request: &str, opener: Option<&LootId>) -> Result<Option<StoredRoll>, StoreError>;
        fn players(self: &mut Self, ids: &[LootId]) -> Result<EachResult<PlayerLoot>, StoreError>;
        fn prune_some(self: &mut Self) -> Result<u64, StoreError>;
        fn renew_name(self: &mut Self) -> Result<f64, StoreError>;
        fn roll_batch_with_players(self: &mut Self, requests: &[Request]) -> Result<(EachResult<StoredRoll>, Vec<PlayerLoot>), StoreError>;
        fn settle(self: &mut Self, drafts: &[StoredRoll]) -> Result<EachResult<StoredRoll>, StoreError>;
    }
    #[cfg(any(feature = "sqlite", feature = "postgres"))]
    RequestExt for Request {
        fn allowing_no_ids(self: Self, nobody: Nobody) -> Self;
        fn draft(self: Self) -> Self;
    }
    #[cfg(any(feature = "sqlite", feature = "postgres"))]
    StoredRollExt for StoredRoll {
        fn is_draft(self: &Self) -> bool;
    }
    #[cfg(feature = "bevy")]
    LootMemoryExt for LootMemory {
        fn with_times_up_to(self: &Self, clock: f64) -> Option<Self>;
    }
    ActorExt for Actor {
        fn new(id: Option<LootId>, facts: LootFacts) -> Self;
    }
    EncounterExt for Encounter {
        fn new(occasion: Occasion, world: LootFacts, source: Actor, players: Vec<Actor>) -> Self;
        fn long_run(self: &Self, table: &Table, kills: u64) -> (Self, u64);
        fn own_memory(self: &Self, player: usize) -> &LootMemory;
        fn player_id(self: &Self, player: usize) -> Option<&LootId>;
    }
    WaitingRollExt for WaitingRoll {
        fn of(table: TablePath, encounter: Encounter, clock: f64) -> Self;
    }
    UndeliveredDropsExt for UndeliveredDrops {
        fn of(table: &Table, roll: u64, occasion: Occasion, stacks: Vec<Stack>) -> Self;
    }
    #[cfg(any(feature = "sqlite", feature = "postgres"))]
    StoreErrorExt for StoreError {
        fn invalid(reason: impl std::fmt::Display) -> Self;
        fn queue_full(limit: usize) -> Self;
        fn unavailable(reason: impl std::fmt::Display) -> Self;
    }
    #[cfg(any(feature = "sqlite", feature = "postgres"))]
    StoreConfigExt for StoreConfig {
        fn acknowledges_by_hand(self: &Self) -> bool;
        fn count_unclaimed(self: &mut Self);
        fn lease(self: &Self) -> Duration;
        fn server(self: &Self) -> &str;
        fn queue_limit(self: &Self) -> usize;
        fn timeout(self: &Self) -> Duration;
        fn fall_back_on(self: &mut Self, seed: Option<Seed>, generator: Generator);
    }
    ForcedDropsExt for ForcedDrops {
        fn take_naming(self: &mut Self, table: TableId) -> Option<ForcedDrop>;
    }
    OddsExt for Odds {
        fn depends_on_pity(self: &Self) -> bool;
        fn round_trip(self: &Self, item: ItemId) -> Option<f64>;
    }
}
