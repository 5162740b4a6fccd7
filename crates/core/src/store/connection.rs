//! Opens a database, checks its schema, and runs transactions on it.

use std::{collections::BTreeMap, time::Instant};

use super::{
    config::StoreConfig,
    database::{Database, DatabaseError, DatabaseResult, Loaded, Reads, Settings},
    error::{SCHEMA_VERSION, StoreError, check_name},
};
use crate::{LootState, Seed};

pub(super) struct Connection {
    pub(super) config: StoreConfig,
    /// `None` after a failure. The next call connects again.
    open: Option<OpenDatabase>,
    /// Where the tables are, if this connection made them.
    pub(super) created: Option<String>,
}

pub(super) struct OpenDatabase {
    pub(super) database: Box<dyn Database>,
    /// The run before its first roll.
    pub(super) start: LootState,
}

impl Connection {
    pub(super) fn open(config: StoreConfig) -> Result<Self, StoreError> {
        check_name("the name of a server", &config.server)?;
        let mut connection = Self {
            config,
            open: None,
            created: None,
        };
        connection.run(|_| Ok(()))?;
        // If the database is gone when it connects again, a new world must not take its place.
        connection.config.may_create = false;
        Ok(connection)
    }

    /// Runs a transaction, and runs it again if another server got there first.
    pub(super) fn run<T>(
        &mut self,
        mut transaction: impl FnMut(&mut OpenDatabase) -> DatabaseResult<T>,
    ) -> Result<T, StoreError> {
        let start = Instant::now();
        let mut attempts = 0;
        loop {
            attempts += 1;
            let error = match self.attempt(&mut transaction) {
                Ok(value) => return Ok(value),
                Err(DatabaseError::Failed(error)) => error,
                Err(DatabaseError::Retry)
                    if attempts > 2 && start.elapsed() > self.config.timeout =>
                {
                    StoreError::unavailable("other servers kept changing the same rows")
                }
                Err(DatabaseError::Retry) => continue,
            };
            return Err(error);
        }
    }

    fn attempt<T>(
        &mut self,
        transaction: impl FnOnce(&mut OpenDatabase) -> DatabaseResult<T>,
    ) -> DatabaseResult<T> {
        let mut open = match self.open.take() {
            Some(open) => open,
            None => OpenDatabase::connect(&self.config, &mut self.created)?,
        };
        let result = transaction(&mut open);
        let is_usable = match &result {
            Ok(_) => true,
            Err(DatabaseError::Failed(StoreError::Unavailable { .. })) => false,
            Err(_) => open.database.rollback().is_ok(),
        };
        if is_usable {
            self.open = Some(open);
        }
        result
    }
}

impl OpenDatabase {
    fn connect(config: &StoreConfig, created: &mut Option<String>) -> DatabaseResult<Self> {
        let mut database = connect_to_url(config)?;
        let mut version = database.version()?;
        if version.is_none() {
            if !config.may_create {
                return Err(StoreError::config("no loot has been stored in it").into());
            }
            *created = database.create(&new_settings(config)?)?;
            version = database.version()?;
        }
        check_version(version)?;

        let settings = database.settings()?;
        let seed = Seed::from(settings.seed);
        let generator = settings
            .generator
            .parse()
            .map_err(|error| StoreError::damaged("the row of `loot_meta`", error))?;
        if config.seed.as_ref().is_some_and(|wanted| *wanted != seed) {
            let reason = "it has another seed; give no seed, to use the database's";
            return Err(StoreError::config(reason).into());
        }
        if let Some(wanted) = config.generator.filter(|wanted| *wanted != generator) {
            let reason = format!("its generator is {generator}, and not {wanted}");
            return Err(StoreError::config(reason).into());
        }
        let start = LootState::new(seed, generator);
        Ok(Self { database, start })
    }

    /// Begins a transaction. It checks the version each time, since a newer server can upgrade the
    /// schema while this one runs.
    pub(super) fn begin(&mut self, reads: &Reads<'_>) -> DatabaseResult<Loaded> {
        let loaded = self.database.begin(reads)?;
        check_version(loaded.version)?;
        Ok(loaded)
    }

    /// The first rows whose keys are `prefix`, which ends in `/`, and then a name above `after`.
    pub(super) fn rows_under(
        &mut self,
        prefix: &str,
        after: &str,
        limit: usize,
    ) -> DatabaseResult<BTreeMap<String, String>> {
        // `0` is the character after `/`.
        let end = format!("{}0", &prefix[..prefix.len() - 1]);
        let limit = limit.try_into().unwrap_or(i64::MAX);
        self.database
            .rows_between(&format!("{prefix}{after}"), &end, limit)
    }
}

fn new_settings(config: &StoreConfig) -> Result<Settings, StoreError> {
    // A player could find one short code by trying them all, and then predict the drops.
    let random = || format!("{}{}", Seed::random(), Seed::random());
    let seed = config.seed.clone().map_or_else(random, String::from);
    check_name("a seed", &seed)?;
    Ok(Settings {
        seed,
        generator: config.generator.unwrap_or_default().to_string(),
    })
}

fn check_version(version: Option<i64>) -> Result<(), StoreError> {
    match version {
        Some(SCHEMA_VERSION) => Ok(()),
        Some(version) if version > SCHEMA_VERSION => Err(StoreError::Newer { version }),
        _ => Err(StoreError::damaged(
            "the row of `loot_meta`",
            "it is missing, or has no valid version",
        )),
    }
}

fn connect_to_url(config: &StoreConfig) -> DatabaseResult<Box<dyn Database>> {
    // The message leaves out the URL, which may have a password.
    let reason = match config.url.split_once(':') {
        #[cfg(feature = "sqlite")]
        Some(("sqlite", path)) => {
            let path = path.strip_prefix("//").unwrap_or(path);
            return Ok(Box::new(super::sqlite::Sqlite::connect(path, config)?));
        }
        #[cfg(not(feature = "sqlite"))]
        Some(("sqlite", _)) => "this program was built without the feature `sqlite`",
        #[cfg(feature = "postgres")]
        Some(("postgres" | "postgresql", _)) => {
            return Ok(Box::new(super::postgres::Postgres::connect(config)?));
        }
        #[cfg(not(feature = "postgres"))]
        Some(("postgres" | "postgresql", _)) => {
            "this program was built without the feature `postgres`"
        }
        _ => "the URL must start with `sqlite:` or `postgres://`",
    };
    Err(StoreError::config(reason).into())
}
