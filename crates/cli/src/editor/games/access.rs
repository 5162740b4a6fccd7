//! Who may use the live link.

use std::{
    fs,
    io::{self, Write},
    net::SocketAddr,
    path::{Path, PathBuf},
    sync::Mutex,
};

use axum::http::{HeaderMap, HeaderValue, header};
use bevy_loot_core::internal::{hash_text, lock};
use constant_time_eq::constant_time_eq;
use url::Url;

use crate::{
    editor::{
        api_error::{ApiError, ApiResult},
        secret::secret,
    },
    render::output,
};

/// Its token is not the page's: it reads the saved tables, and can change nothing.
pub struct LiveAccess {
    pub address: String,
    pub path: String,
    origins: Vec<String>,
    /// The last page that had the token, and whose origin is not allowed.
    refused: Mutex<Option<String>>,
}

impl LiveAccess {
    /// The file that keeps the address for an asset root, so that games find the editor after it restarts.
    pub fn file(drafts: &Path, root: &Path) -> PathBuf {
        let name = hash_text(&root.to_string_lossy());
        drafts.join(format!("live-{name:016x}.txt"))
    }

    pub fn last_port(file: &Path) -> Option<u16> {
        last_address(file)?.port()
    }

    /// It has the token in `file`, if that has one.
    pub fn new(host: SocketAddr, origins: Vec<String>, file: &Path) -> io::Result<Self> {
        let path = match last_address(file) {
            Some(last) => last.path().to_owned(),
            None => format!("/live/{}", secret()?),
        };
        let address = format!("http://{host}{path}");
        // Only its owner can read a temporary file.
        let mut temporary = tempfile::NamedTempFile::new_in(file.with_file_name("."))?;
        temporary.write_all(address.as_bytes())?;
        temporary.persist(file)?;
        Ok(Self {
            address,
            path,
            origins,
            refused: Mutex::default(),
        })
    }

    /// Returns the origin that may read the answer. A game on the desktop has none.
    pub fn check(&self, path: &str, headers: &HeaderMap) -> ApiResult<Option<HeaderValue>> {
        if !constant_time_eq(path.as_bytes(), self.path.as_bytes()) {
            return Err(ApiError::forbidden(
                "its token is wrong; use the address that `loot edit --live` printed for games",
            ));
        }
        let mut origins = headers.get_all(header::ORIGIN).iter();
        let is_allowed = |origin: &HeaderValue| self.origins.iter().any(|own| own == origin);
        let Some(origin) = origins.find(|origin| !is_allowed(origin)) else {
            return Ok(headers.get(header::ORIGIN).cloned());
        };
        let origin = String::from_utf8_lossy(origin.as_bytes());
        let reason = format!(
            "a game at {origin} was refused; if it is yours, start the editor with `--allow-origin {origin}`"
        );
        let mut refused = lock(&self.refused);
        if refused.replace(reason.clone()).as_ref() != Some(&reason) {
            output::warn(&reason);
        }
        Err(ApiError::forbidden(reason))
    }

    /// Why a game in a browser could not connect.
    pub fn refusal(&self) -> Option<String> {
        self.refused.lock().ok()?.clone()
    }
}

fn last_address(file: &Path) -> Option<Url> {
    let address = Url::parse(&fs::read_to_string(file).ok()?).ok()?;
    let token = address.path().strip_prefix("/live/")?;
    let is_whole = token.len() == 32 && token.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_whole.then_some(address)
}

/// The origin of a page, from its whole address.
pub fn parse_origin(address: &str) -> Result<String, &'static str> {
    let origin = Url::parse(address).map(|address| address.origin());
    let origin = origin.ok().filter(|own| own.is_tuple());
    let origin = origin.map(|own| own.ascii_serialization());
    let origin = origin.filter(|own| !own.contains('*'));
    origin.ok_or("give the address of the game's page, such as `http://localhost:8000`")
}
