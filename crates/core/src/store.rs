//! Keeps players and stock in a database, so that several servers share them. Start at [`Store`].

// Each module uses only the modules in the groups above it.
mod error;

#[cfg(feature = "postgres")]
mod pooler;
#[cfg(feature = "postgres")]
mod tls;
#[cfg(feature = "postgres")]
mod url;

mod config;
pub(crate) mod request;

mod database;
pub(crate) mod difference;
mod record;
mod snapshot;

#[cfg(feature = "postgres")]
mod postgres;
#[cfg(feature = "sqlite")]
mod sqlite;

mod connection;

mod batch;
pub(crate) mod edit;

pub(crate) mod client;

mod draft;
mod forgetting;
mod name;

#[cfg(feature = "postgres")]
pub use tokio_postgres;

pub use self::{
    client::Store, config::StoreConfig, error::StoreError, record::StoredRoll, request::Request,
};
