//! The `loot` command: what a table does, before anyone plays it.

mod args;
mod audit;
mod check;
mod diff;
mod failure;
mod figures;
mod import;
mod odds;
mod output;
mod page;
mod plot;
mod project;
mod report;
mod roll;
mod sim;
mod solve;
mod sources;
mod work;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::failure::{Outcome, Status};

/// Checks drop tables, and gives their exact odds.
#[derive(Parser)]
#[command(name = "loot", bin_name = "loot", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "\
Examples:
  loot check assets
  loot odds assets/loot/elite_camp.loot.json
  loot sim assets/loot/elite_camp.loot.json --kills 1000000
  loot where heroShard assets
  loot report assets --output odds.html

Exit status: 0 fine, 1 the tables have errors or miss a goal, 2 wrong usage.";

#[derive(Subcommand)]
enum Command {
    Check(check::Check),
    Odds(odds::ShowOdds),
    Roll(roll::Roll),
    Sim(sim::Sim),
    Diff(diff::Diff),
    Where(sources::Where),
    Solve(solve::Solve),
    Audit(audit::Audit),
    Report(report::Report),
    /// Converts other formats to table files
    #[command(subcommand)]
    Import(import::Import),
    /// Prints the JSON Schema of table files, for editors
    #[command(after_help = "Example:\n  loot schema > loot.schema.json")]
    Schema,
    /// Prints a shell's completions for this command
    #[command(
        after_help = "Example:\n  loot completions bash > ~/.local/share/bash-completion/completions/loot"
    )]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

impl Command {
    fn run(self) -> Outcome {
        match self {
            Self::Check(command) => command.run(),
            Self::Odds(command) => command.run(),
            Self::Roll(command) => command.run(),
            Self::Sim(command) => command.run(),
            Self::Diff(command) => command.run(),
            Self::Where(command) => command.run(),
            Self::Solve(command) => command.run(),
            Self::Audit(command) => command.run(),
            Self::Report(command) => command.run(),
            Self::Import(command) => command.run(),
            Self::Schema => output::json(&bevy_loot::format::json_schema()).map(|()| Status::Fine),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "loot", &mut script);
                output::text(&String::from_utf8_lossy(&script)).map(|()| Status::Fine)
            }
        }
    }
}

fn main() -> ExitCode {
    Cli::parse()
        .command
        .run()
        .unwrap_or_else(|failure| failure.report())
        .into()
}
