//! The store, on real databases and with real processes.
//!
//! Each test runs on SQLite, and is repeated on PostgreSQL by
//! `.ci/postgres cargo test --all-features --test store -- --ignored --test-threads 1 postgres`.

/// Makes two tests of each function that takes a [`Database`](support::Database).
macro_rules! on_both_databases {
    ($($name:ident),* $(,)?) => {
        mod sqlite {
            $(#[test]
            fn $name() {
                super::$name(&crate::support::Database::sqlite());
            })*
        }

        mod postgres {
            $(#[test]
            #[ignore = "needs the server of .ci/postgres"]
            fn $name() {
                super::$name(&crate::support::Database::postgres());
            })*
        }
    };
}

mod command;
mod errors;
mod forgetting;
#[cfg(feature = "bevy")]
mod game;
mod hosted;
#[cfg(feature = "bevy")]
mod payments;
#[cfg(feature = "bevy")]
mod players;
#[cfg(feature = "bevy")]
mod plugin;
mod processes;
mod release;
mod rolls;
#[cfg(all(feature = "bevy", unix))]
mod server;
mod support;
