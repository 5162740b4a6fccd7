//! How to reach a database.

use std::{fmt, time::Duration};

#[cfg(feature = "postgres")]
use tokio_postgres::{
    Socket,
    tls::{MakeTlsConnect, TlsConnect},
};

#[cfg(feature = "postgres")]
use super::tls;
use crate::{Generator, Seed};

/// Where the database is, and which server this is.
///
/// Its `Debug` output leaves out the URL and the seed.
#[derive(Clone)]
#[must_use]
pub struct StoreConfig {
    pub(super) url: String,
    pub(crate) server: String,
    pub(crate) seed: Option<Seed>,
    pub(crate) generator: Option<Generator>,
    pub(crate) timeout: Duration,
    pub(super) retention: Duration,
    pub(super) may_create: bool,
    pub(crate) queue_limit: usize,
    acknowledges_by_hand: bool,
    pub(super) counts_unclaimed: bool,
    #[cfg(feature = "postgres")]
    pub(super) connector: Option<tls::Connector>,
}

impl StoreConfig {
    pub(crate) fn server(&self) -> &str {
        &self.server
    }

    pub(crate) fn queue_limit(&self) -> usize {
        self.queue_limit
    }

    pub(crate) fn timeout(&self) -> Duration {
        self.timeout
    }

    pub(crate) fn acknowledges_by_hand(&self) -> bool {
        self.acknowledges_by_hand
    }

    /// Counts an unclaimed stack among the killer's owned items, as a pickup does.
    pub(crate) fn count_unclaimed(&mut self) {
        self.counts_unclaimed = true;
    }

    /// How long a server has its name after it last said that it runs.
    pub(crate) fn lease(&self) -> Duration {
        self.timeout
            .clamp(Duration::from_secs(1), Duration::from_secs(10))
    }

    /// Takes the plugin's seed and generator where it has none of its own.
    pub(crate) fn fall_back_on(&mut self, seed: Option<Seed>, generator: Generator) {
        self.seed = self.seed.take().or(seed);
        if generator != Generator::default() {
            self.generator.get_or_insert(generator);
        }
    }

    /// `url` is `sqlite:PATH`, or `postgres://USER:PASSWORD@HOST:PORT/DATABASE`. The latter takes
    /// `sslmode` and `sslrootcert` as `psql` does, and the options of `tokio_postgres::Config`. What it
    /// leaves out is read from `PGPASSWORD`, `PGSSLMODE` and `PGSSLROOTCERT`. With `sslrootcert`, the
    /// connection never falls back to clear text.
    ///
    /// `server` is a name that stays the same after a restart. A server finds its
    /// [pending](super::Store::pending) results by it.
    pub fn new(url: impl Into<String>, server: impl Into<String>) -> Self {
        Self {
            url: url.into(),
            server: server.into(),
            seed: None,
            generator: None,
            timeout: Duration::from_secs(10),
            retention: Duration::from_secs(30 * 24 * 3600),
            may_create: true,
            queue_limit: 100_000,
            acknowledges_by_hand: false,
            counts_unclaimed: false,
            #[cfg(feature = "postgres")]
            connector: None,
        }
    }

    /// Sets the seed of a new database. A database that has another seed is refused.
    ///
    /// By default a new database gets a random seed, which every server then reads from it.
    pub fn with_seed(mut self, seed: impl Into<Seed>) -> Self {
        self.seed = Some(seed.into());
        self
    }

    /// Sets the generator of a new database. A database that has another generator is refused.
    ///
    /// Only [`Generator::Keyed`], the default, lets servers roll at the same time: the others have
    /// streams that all players share.
    pub fn with_generator(mut self, generator: Generator) -> Self {
        self.generator = Some(generator);
        self
    }

    /// Sets how long to wait for a connection, a lock or an answer. The default is 10 seconds, and
    /// the most is a day.
    pub fn with_timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout.clamp(Duration::from_millis(1), Duration::from_secs(24 * 3600));
        self
    }

    /// Sets how long a request id and its result are kept, from the time of the roll. The default
    /// is 30 days. A result that is pending is always kept.
    pub fn with_retention(mut self, retention: Duration) -> Self {
        self.retention = retention;
        self
    }

    /// Sets how many deaths and openings of a Bevy game may wait for the database. The default is
    /// 100,000.
    pub fn with_queue_limit(mut self, limit: usize) -> Self {
        self.queue_limit = limit;
        self
    }

    /// Makes a Bevy game acknowledge each result itself, with `LootStore::acknowledge`. Use it if the
    /// game saves a drop later than in the frame of its event.
    ///
    /// By default the plugin acknowledges a result at the end of that frame.
    pub fn with_manual_acknowledgement(mut self) -> Self {
        self.acknowledges_by_hand = true;
        self
    }

    /// Connects to PostgreSQL through a connector of the game's own, from a crate such as
    /// `postgres-native-tls`, and never without TLS. The connector decides which servers to trust.
    ///
    /// TLS is built in, so this is needed only for more, such as a client certificate.
    #[cfg(feature = "postgres")]
    pub fn with_tls<T>(mut self, tls: T) -> Self
    where
        T: MakeTlsConnect<Socket> + Clone + Send + Sync + 'static,
        T::Stream: Send,
        T::TlsConnect: Send,
        <T::TlsConnect as TlsConnect<Socket>>::Future: Send,
    {
        self.connector = Some(tls::connector(tls));
        self
    }

    /// Refuses a database that has no loot tables yet, so that a mistyped URL creates nothing.
    pub fn existing_only(mut self) -> Self {
        self.may_create = false;
        self
    }
}

impl fmt::Debug for StoreConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StoreConfig")
            .field("server", &self.server)
            .field("timeout", &self.timeout)
            .field("retention", &self.retention)
            .field("queue_limit", &self.queue_limit)
            .finish_non_exhaustive()
    }
}
