//! Keeps players and stock in a database, so that several servers share them. Start at [`Store`].

// Each module uses only the modules in the groups above it.
mod error;

mod config;
mod request;

mod database;
mod record;
mod snapshot;

#[cfg(feature = "postgres")]
mod postgres;
#[cfg(feature = "sqlite")]
mod sqlite;

mod connection;

mod batch;
pub(crate) mod edit;

mod client;

#[cfg(feature = "postgres")]
pub use tokio_postgres;

pub use self::{
    client::Store, config::StoreConfig, error::StoreError, record::StoredRoll, request::Request,
};
