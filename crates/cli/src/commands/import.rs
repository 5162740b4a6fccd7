//! `loot import`.

mod eudemons;
mod output_flags;
mod sheet;

use crate::failure::CommandResult;

#[derive(clap::Subcommand)]
pub enum ImportCommand {
    Csv(sheet::ImportCsvCommand),
    Eudemons(eudemons::ImportEudemonsCommand),
}

impl ImportCommand {
    pub fn run(self) -> CommandResult {
        match self {
            Self::Csv(command) => command.run(),
            Self::Eudemons(command) => command.run(),
        }
    }
}
