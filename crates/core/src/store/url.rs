//! Reads a PostgreSQL URL. Its TLS options mean what they mean to `psql`.
//!
//! The messages show no part of the URL, because a mistake can put the password in any part.

use percent_encoding::percent_decode_str;
use tokio_postgres::{Config, config::SslMode};

use super::{
    error::StoreError,
    tls::{self, Connector, Trust},
};

/// `own` is the connector of [`with_tls`](super::StoreConfig::with_tls).
pub(super) fn parse(url: &str, own: Option<&Connector>) -> Result<(Config, Connector), StoreError> {
    let wrong = || {
        StoreError::config(
            "write the URL as postgres://USER:PASSWORD@HOST:PORT/DATABASE, with known options \
             only; in a name or a password, write `@` as `%40` and `%` as `%25`",
        )
    };
    if url.matches('@').count() > 1 {
        return Err(wrong());
    }
    // A password may have a `?`.
    let host = url.find('@').unwrap_or(0);
    let query = url[host..].find('?').map_or(url.len(), |at| host + at);
    let (address, query) = url.split_at(query);

    // `tokio_postgres` does not know these two in full.
    let mut mode = std::env::var("PGSSLMODE").ok();
    let mut roots = std::env::var("PGSSLROOTCERT").ok();
    let mut others = Vec::new();
    for option in query.trim_start_matches('?').split_terminator('&') {
        let decode = |value| Some(percent_decode_str(value).decode_utf8_lossy().into_owned());
        match option.split_once('=') {
            Some(("sslmode", value)) => mode = decode(value),
            Some(("sslrootcert", value)) => roots = decode(value),
            _ => others.push(option),
        }
    }
    let rest = format!("{address}?{}", others.join("&"));
    let mut config: Config = rest.parse().map_err(|_| wrong())?;
    if config.get_hosts().is_empty() {
        // TLS needs a name.
        for address in config.get_hostaddrs().to_vec() {
            config.host(address.to_string());
        }
    }
    if config.get_hosts().is_empty() {
        return Err(wrong());
    }
    if config.get_password().is_none()
        && let Ok(password) = std::env::var("PGPASSWORD")
    {
        config.password(password);
    }

    let roots = roots.filter(|roots| !roots.is_empty());
    let (mode, trust) = read_mode(mode.as_deref(), roots.as_deref(), own.is_some())?;
    config.ssl_mode(mode);
    let connector = match own {
        Some(own) => own.clone(),
        None => tls::built_in(trust)?,
    };
    Ok((config, connector))
}

/// Unlike `psql`, this never falls back to clear text once there is a certificate or a connector.
fn read_mode<'a>(
    mode: Option<&str>,
    roots: Option<&'a str>,
    has_connector: bool,
) -> Result<(SslMode, Trust<'a>), StoreError> {
    let refuse = |reason| Err(StoreError::config(reason));
    let trust = match (mode.unwrap_or("prefer"), roots) {
        ("disable", _) if has_connector => return refuse("remove `sslmode=disable` or `with_tls`"),
        ("disable", _) => return Ok((SslMode::Disable, Trust::Anyone)),
        ("allow" | "prefer", None) if !has_connector => {
            return Ok((SslMode::Prefer, Trust::Anyone));
        }
        (_, Some(_)) if has_connector => {
            return refuse(
                "give the certificates to the connector of `with_tls`, not `sslrootcert`",
            );
        }
        ("verify-ca", None) if !has_connector => {
            return refuse("`sslmode=verify-ca` needs `sslrootcert`, the file of the authority");
        }
        ("allow" | "prefer" | "require" | "verify-ca", None) => Trust::Anyone,
        ("allow" | "prefer" | "require" | "verify-ca" | "verify-full", Some("system"))
        | ("verify-full", None) => Trust::System,
        ("allow" | "prefer" | "require" | "verify-ca", Some(file)) => Trust::AnyNameFrom(file),
        ("verify-full", Some(file)) => Trust::HostFrom(file),
        _ => {
            return refuse("`sslmode` must be disable, prefer, require, verify-ca or verify-full");
        }
    };
    Ok((SslMode::Require, trust))
}
