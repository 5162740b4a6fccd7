//! `loot edit`: a local server, and the page that it serves.
//!
//! The page shows text that the server has formatted, and sends back what the designer did.
//! [`session`] holds the project and its drafts, and [`api`] lists the requests.

mod api;
mod api_error;
mod draft;
mod draft_store;
mod editing;
mod figures;
mod file_view;
mod folder;
mod games;
mod guard;
mod job;
mod keys;
mod live;
mod mapping;
mod plan_cache;
mod plans;
mod questions;
mod row_cache;
mod saving;
mod secret;
mod server;
mod session;
mod solving;
mod subject;

use std::{
    net::{Ipv4Addr, TcpListener},
    path::{Path, PathBuf},
    sync::Arc,
    thread,
};

use self::{
    draft_store::DraftStore,
    games::{Live, LiveAccess},
    guard::Guard,
    session::Session,
};
use crate::{
    failure::{CommandResult, ExitStatus, Failure},
    project::{Fence, LoadFlags},
    render::output,
};

/// Tunes tables in the browser, beside their exact odds.
///
/// The files stay the source, so a running game reloads each save. The first line of output is the
/// page's address. Keep it private: it lets its holder edit the tables.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  loot edit
  loot edit assets/loot/boss.loot.ron
  loot edit assets --port 7878 --no-open
  loot edit assets --live --allow-origin http://localhost:8000")]
pub struct EditCommand {
    /// A folder of tables, or a table file to open in its folder [default: `assets` if there is
    /// one, else the current folder]
    path: Option<PathBuf>,
    /// The port on 127.0.0.1 [default: any free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Only prints the address, and opens no browser
    #[arg(long)]
    no_open: bool,
    /// Where unsaved edits are kept [default: bevy_loot/drafts in the user's data folder]
    #[arg(long, value_name = "DIR")]
    drafts: Option<PathBuf>,
    /// Lets running games connect, to get each save and to show their kills. The second line of
    /// output is the address for them
    #[arg(long)]
    live: bool,
    /// With --live, lets a game in a browser connect from the site of this page. May be repeated
    #[arg(long, value_name = "URL", requires = "live", value_parser = games::parse_origin)]
    allow_origin: Vec<String>,
    #[command(flatten)]
    load: LoadFlags,
}

impl EditCommand {
    pub fn run(self) -> CommandResult {
        let path = match &self.path {
            Some(path) => path,
            None if Path::new("assets").is_dir() => Path::new("assets"),
            None => Path::new("."),
        };
        let fence = Fence::around(path, self.load.root.as_deref())?;
        let overlays = self.load.overlay.iter().map(|path| fence.asset_path(path));
        let overlays = overlays.collect::<Result<Vec<_>, _>>()?;
        let drafts = self
            .drafts
            .or_else(|| Some(dirs::data_local_dir()?.join("bevy_loot/drafts")));
        let drafts = drafts.ok_or(Failure::usage(
            "this user has no data folder for unsaved edits; give one with --drafts",
        ))?;
        let store = DraftStore::open(&drafts)?;

        let live_file = self
            .live
            .then(|| LiveAccess::file(&drafts, &fence.real_root));
        let listener = listen(
            self.port,
            live_file.as_deref().and_then(LiveAccess::last_port),
        )?;
        let cannot_serve = |error| Failure::Input(format!("cannot serve the editor: {error}"));
        let host = listener.local_addr().map_err(cannot_serve)?;
        let mut guard = Guard::new(host).map_err(cannot_serve)?;
        let access = live_file.map(|file| LiveAccess::new(host, self.allow_origin, &file));
        guard.live = access.transpose().map_err(cannot_serve)?.map(Arc::new);
        let mut session = Session::open(fence, &overlays, store)?;
        session.live = guard.live.clone().map(Live::new);

        output::text(&format!("{}\n", guard.url()))?;
        output::message(
            "The editor is at that address. Ctrl+C stops it, and keeps unsaved edits.\n",
        );
        if let Some(access) = &guard.live {
            output::text(&format!("{}\n", access.address))?;
            output::message("Give that address to the game. It is the same next time.\n");
        }
        if !self.no_open {
            let url = guard.one_time_url().map_err(cannot_serve)?;
            thread::spawn(move || {
                if let Err(error) = open::that(url) {
                    output::warn(&format!(
                        "cannot open a browser ({error}); open the address in one"
                    ));
                }
            });
        }
        server::serve(listener, guard, session).map_err(cannot_serve)?;
        Ok(ExitStatus::Success)
    }
}

/// Without a `given` port, it prefers the one that games had `last` time.
fn listen(given: Option<u16>, last: Option<u16>) -> Result<TcpListener, Failure> {
    let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
    if let (None, Some(port)) = (given, last) {
        match bind(port) {
            Ok(listener) => return Ok(listener),
            Err(error) => output::warn(&format!(
                "cannot listen on port {port} again ({error}), so the address for games has changed"
            )),
        }
    }
    let port = given.unwrap_or(0);
    bind(port).map_err(|error| {
        Failure::usage(format!(
            "cannot listen on port {port}: {error}; try another --port"
        ))
    })
}
