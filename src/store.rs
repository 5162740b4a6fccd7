//! Keeps players and stock in a database, so that several servers share them.
//!
//! The feature `sqlite` gives an embedded database, and `postgres` one for many machines. In a Bevy
//! game, pass the [`StoreConfig`] to `LootPlugin::with_store`. Without Bevy, use a [`Store`]:
//!
//! ```
//! # #[cfg(feature = "sqlite")] {
//! use bevy_loot::{Actor, Encounter, Table, store::{Request, Store, StoreConfig}};
//!
//! let boss = Table::parse("boss.loot.ron", r#"(drops: [(item: "gold", amount: "1-100")])"#)?;
//! let mut store = Store::open(StoreConfig::new("sqlite::memory:", "server-1"))?;
//!
//! let request = Request::new("order-17", &boss, Encounter::by(Actor::player().with_id("ann")));
//! let first = store.roll(&request)?;
//! assert_eq!(store.roll(&request)?.stacks, first.stacks);
//!
//! // Until the game has granted the drops and says so, they are offered again after a crash.
//! assert_eq!(store.pending("server-1")?.len(), 1);
//! store.acknowledge(&["order-17"])?;
//! assert!(store.pending("server-1")?.is_empty());
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(feature = "bevy")]
pub(crate) mod plugin;

#[cfg(feature = "postgres")]
pub use bevy_loot_core::store::tokio_postgres;
pub use bevy_loot_core::store::{Request, Store, StoreConfig, StoreError, StoredRoll};
