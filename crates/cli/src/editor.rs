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
mod guard;
mod job;
mod keys;
mod mapping;
mod plan_cache;
mod plans;
mod questions;
mod row_cache;
mod saving;
mod server;
mod session;
mod solving;
mod subject;

use std::{
    net::{Ipv4Addr, TcpListener},
    path::{Path, PathBuf},
    thread,
};

use self::{draft_store::DraftStore, guard::Guard, session::Session};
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
  loot edit assets --port 7878 --no-open")]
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

        let port = self.port.unwrap_or(0);
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|error| {
            Failure::usage(format!(
                "cannot listen on port {port}: {error}; try another --port"
            ))
        })?;
        let cannot_serve = |error| Failure::Input(format!("cannot serve the editor: {error}"));
        let mut guard =
            Guard::new(listener.local_addr().map_err(cannot_serve)?).map_err(cannot_serve)?;
        let session = Session::open(fence, &overlays, store)?;

        output::text(&format!("{}\n", guard.url()))?;
        output::message(
            "The editor is at that address. Ctrl+C stops it, and keeps unsaved edits.\n",
        );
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
