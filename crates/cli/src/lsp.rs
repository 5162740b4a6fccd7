//! `loot lsp`: the Language Server Protocol over [`crate::ide`].
//!
//! One thread owns all state, and takes [`Event`](event::Event)s from one queue. It links and sends
//! errors itself. Whatever needs odds runs on other threads, and an edit cancels it.

mod answers;
mod client;
mod event;
mod jobs;
mod positions;
mod root;
mod roots;
mod server;
mod typing;

use std::{path::PathBuf, sync::mpsc, thread};

use self::{server::Server, typing::Typing};
use crate::{failure::CommandResult, project::files::absolute_path, render::progress};

/// Runs a language server, for errors and odds while typing
///
/// An editor starts it, and talks to it on standard input and output.
#[derive(clap::Args)]
#[command(after_help = "Example, in Helix's languages.toml:
  [language-server.loot]
  command = \"loot\"
  args = [\"lsp\"]")]
pub struct LspCommand {
    /// The asset root [default: the nearest `assets` folder above a file, else the editor's folder]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// Changes nothing; some editors always pass it
    #[arg(long)]
    stdio: bool,
}

impl LspCommand {
    pub(crate) fn run(self) -> CommandResult {
        progress::finish();
        let root = self.root.as_deref().map(absolute_path).transpose()?;
        let (sender, events) = mpsc::channel();
        let typing = Typing::default();
        let server = Server::new(root, sender.clone(), typing.clone());
        thread::spawn(move || client::read_messages(&sender, &typing));
        Ok(server.run(&events))
    }
}
