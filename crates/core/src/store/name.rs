//! Lets only one running server have a name.
//!
//! The holder writes a row that says until when it has the name. A lock of the connection would not
//! work behind a pooler, and would end at every reconnection.

use serde::{Deserialize, Serialize};

use super::{
    client::Store,
    database::{Reads, Writes},
    error::StoreError,
};

#[derive(Serialize, Deserialize)]
struct Lease {
    holder: String,
    since: f64,
    until: f64,
}

/// The server's name.
impl Store {
    /// Takes the server's name, or keeps it, for the next 10 seconds (or the
    /// [timeout](super::StoreConfig::with_timeout), if that is shorter). While another `Store` has
    /// it, this fails with [`StoreError::NameInUse`].
    ///
    /// Call it before [`pending`](Self::pending), and then every few seconds, so that a new server does
    /// not grant what an old one is still granting. The Bevy plugin does this by itself.
    pub fn hold_name(&mut self) -> Result<(), StoreError> {
        self.renew_name().map(drop)
    }

    /// Returns when this store took the name. That time changes if another had it in between.
    pub(crate) fn renew_name(&mut self) -> Result<f64, StoreError> {
        self.write_lease(true)
    }

    /// Gives up the name, so that the next server need not wait. Call it after the last
    /// acknowledgement.
    pub fn release_name(&mut self) -> Result<(), StoreError> {
        match self.write_lease(false) {
            Ok(_) | Err(StoreError::NameInUse { .. }) => Ok(()),
            Err(error) => Err(error),
        }
    }

    fn write_lease(&mut self, keeps: bool) -> Result<f64, StoreError> {
        let server = self.connection.config.server.clone();
        let seconds = self.connection.config.lease().as_secs_f64();
        let key = format!("server/{server}");
        self.connection.run(|open| {
            let loaded = open.begin(&Reads::locking(vec![&key]))?;
            let now = loaded.clock;
            let row = loaded.state.get(&key);
            let since = match row.and_then(|json| serde_json::from_str::<Lease>(json).ok()) {
                Some(lease) if lease.holder == self.token => lease.since,
                Some(lease) if lease.until > now => {
                    let server = server.clone();
                    return Err(StoreError::NameInUse { server }.into());
                }
                _ => now,
            };
            let mut writes = Writes::default();
            if keeps {
                let lease = Lease {
                    holder: self.token.clone(),
                    since,
                    until: now + seconds,
                };
                let json = serde_json::to_string(&lease).expect("a lease has only text keys");
                writes.state.push((key.clone(), json));
            } else {
                writes.removed.push(key.clone());
            }
            open.database.commit(&writes)?;
            Ok(since)
        })
    }
}
