//! The errors of a store.

use std::{
    fmt::Display,
    panic::{AssertUnwindSafe, catch_unwind},
};

use crate::diagnostic::printable;

/// The version of the schema that this build creates and reads.
pub(super) const SCHEMA_VERSION: i64 = 1;

/// Why a [`Store`](super::Store) did not do what was asked.
///
/// After every error but [`Unavailable`](Self::Unavailable), nothing has changed. No message
/// contains a password or the seed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// The database cannot be reached, or did not answer in time. The call may have been committed,
    /// so send the same request again.
    #[error("the loot database is not available: {reason}")]
    #[non_exhaustive]
    Unavailable {
        /// What failed.
        reason: String,
    },
    /// The URL, the password or the seed is wrong.
    #[error("cannot open the loot database: {reason}")]
    #[non_exhaustive]
    Config {
        /// What is wrong.
        reason: String,
    },
    /// A later release has changed the database. Update this server.
    #[error(
        "the loot database has schema version {version}, and this build reads up to version \
         {SCHEMA_VERSION}: update this program"
    )]
    #[non_exhaustive]
    Newer {
        /// The database's version.
        version: i64,
    },
    /// A row cannot be read. Requests that do not need that row still work.
    ///
    /// Restore the row, or replace it with `put_player`, `reset_pool`, `set_variable` or
    /// `refill_deck`. If it is a result, acknowledge it.
    #[error("cannot read {row} in the loot database: {reason}")]
    #[non_exhaustive]
    Damaged {
        /// Which row, such as `the player "ann"`.
        row: String,
        /// What is wrong with it.
        reason: String,
    },
    /// The id belongs to an earlier request that was different.
    #[error(
        "the request id {request:?} was already used {difference}: give each request its own id"
    )]
    #[non_exhaustive]
    Conflict {
        /// The id.
        request: String,
        /// What differs, such as `with another table`.
        difference: &'static str,
    },
    /// The request cannot be stored, as when an id does not have 1 to 500 bytes, or has a NUL.
    #[error("{reason}")]
    #[non_exhaustive]
    Invalid {
        /// What is wrong, and how to fix it.
        reason: String,
    },
    /// The database refused this request, or the game's own code panicked in it. Other requests still
    /// work.
    #[error("the request to the loot database failed: {reason}")]
    #[non_exhaustive]
    Rejected {
        /// The message of the database, or of the panic.
        reason: String,
    },
    /// Another running server has this one's [name](super::Store::hold_name). Wait until it has
    /// stopped, or choose another name.
    #[error("another server has the name {server:?}, or had it until a few seconds ago")]
    #[non_exhaustive]
    NameInUse {
        /// The name.
        server: String,
    },
    /// Too many deaths of a Bevy game were already waiting for the database.
    #[error("{limit} deaths and openings are already waiting for the loot database")]
    #[non_exhaustive]
    QueueFull {
        /// The size of the queue.
        limit: usize,
    },
}

impl StoreError {
    pub(crate) fn queue_full(limit: usize) -> Self {
        Self::QueueFull { limit }
    }

    pub(crate) fn unavailable(reason: impl Display) -> Self {
        let reason = to_text(reason);
        Self::Unavailable { reason }
    }

    pub(super) fn config(reason: impl Display) -> Self {
        let reason = to_text(reason);
        Self::Config { reason }
    }

    pub(super) fn damaged(row: impl Display, reason: impl Display) -> Self {
        Self::Damaged {
            row: to_text(row),
            reason: to_text(reason),
        }
    }

    pub(crate) fn invalid(reason: impl Display) -> Self {
        let reason = to_text(reason);
        Self::Invalid { reason }
    }

    pub(super) fn rejected(reason: impl Display) -> Self {
        let reason = to_text(reason);
        Self::Rejected { reason }
    }

    /// Runs the game's code. After an error, the caller must discard what that code was changing.
    pub(super) fn catch_panic<T>(run: impl FnOnce() -> T) -> Result<T, Self> {
        catch_unwind(AssertUnwindSafe(run)).map_err(|panic| {
            let formatted = panic.downcast_ref().map(String::as_str);
            let message = formatted.or(panic.downcast_ref().copied()).unwrap_or("?");
            Self::rejected(format!("the game's code panicked: {message}"))
        })
    }
}

fn to_text(text: impl Display) -> String {
    printable(&text.to_string()).into_owned()
}

/// Refuses a name that a database cannot use as a key. PostgreSQL's text has no NUL, and its
/// indexes take about 2,700 bytes.
pub(super) fn check_name(kind: &str, name: &str) -> Result<(), StoreError> {
    const MAX_BYTES: usize = 500;
    if name.is_empty() || name.len() > MAX_BYTES {
        let bytes = name.len();
        return Err(StoreError::invalid(format!(
            "{kind} must have 1 to {MAX_BYTES} bytes, and this one has {bytes}"
        )));
    }
    if name.contains('\0') {
        return Err(StoreError::invalid(format!(
            "{kind} cannot contain a NUL character, as {name:?} does"
        )));
    }
    Ok(())
}
