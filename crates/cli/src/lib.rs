//! The `loot` command. It parses flags, reads files, and renders what [`bevy_loot_core::analysis`]
//! returns.

mod commands;
pub mod editing;
mod editor;
mod export;
mod failure;
mod flags;
pub mod ide;
mod lsp;
mod names;
mod project;
pub mod recipe;
mod render;

use std::process::ExitCode;

use bevy_loot_core::internal::{json_schema, plan_schema};
use clap::{CommandFactory, Parser, Subcommand};

#[cfg(any(feature = "sqlite", feature = "postgres"))]
use crate::commands::store;
use crate::{
    commands::{
        audit, check, diff, import, income, multiply, need, new, odds, plan, rename, report, roll,
        sim, solve, sources,
    },
    failure::{CommandResult, ExitStatus},
    render::{output, progress},
};

/// Checks drop tables, and gives their exact odds.
#[derive(Parser)]
#[command(name = "loot", bin_name = "loot", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "\
Examples:
  loot new assets/loot/wolf.loot.ron
  loot check assets
  loot edit assets
  loot odds assets/loot/elite_camp.loot.json
  loot sim assets/loot/elite_camp.loot.json --kills 1000000
  loot need moon_empress=7 --from assets/loot/banner.loot.ron
  loot plan assets/loot/demo/crown.plan.ron
  loot where heroShard assets
  loot report assets --output odds.html

Exit status: 0 success, 1 the tables have errors or miss a goal, 2 wrong usage.";

#[derive(Subcommand)]
enum Command {
    New(new::NewCommand),
    Check(check::CheckCommand),
    Edit(editor::EditCommand),
    Odds(odds::OddsCommand),
    Need(need::NeedCommand),
    Income(income::IncomeCommand),
    Plan(plan::PlanCommand),
    Roll(roll::RollCommand),
    Sim(sim::SimCommand),
    Diff(diff::DiffCommand),
    Rename(rename::RenameCommand),
    Multiply(multiply::MultiplyCommand),
    Where(sources::WhereCommand),
    Solve(solve::SolveCommand),
    Audit(audit::AuditCommand),
    Report(report::ReportCommand),
    #[cfg(any(feature = "sqlite", feature = "postgres"))]
    Store(store::StoreCommand),
    Lsp(lsp::LspCommand),
    /// Converts other formats to table files
    #[command(subcommand)]
    Import(import::ImportCommand),
    Export(commands::export::ExportCommand),
    /// Prints the JSON Schema of table files, for editors
    #[command(after_help = "Example:\n  loot schema > loot.schema.json")]
    Schema {
        /// Prints that of plan files
        #[arg(long)]
        plan: bool,
    },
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
    fn run(self) -> CommandResult {
        match self {
            Self::New(command) => command.run(),
            Self::Check(command) => command.run(),
            Self::Edit(command) => command.run(),
            Self::Odds(command) => command.run(),
            Self::Need(command) => command.run(),
            Self::Income(command) => command.run(),
            Self::Plan(command) => command.run(),
            Self::Roll(command) => command.run(),
            Self::Sim(command) => command.run(),
            Self::Diff(command) => command.run(),
            Self::Rename(command) => command.run(),
            Self::Multiply(command) => command.run(),
            Self::Where(command) => command.run(),
            Self::Solve(command) => command.run(),
            Self::Audit(command) => command.run(),
            Self::Report(command) => command.run(),
            #[cfg(any(feature = "sqlite", feature = "postgres"))]
            Self::Store(command) => command.run(),
            Self::Lsp(command) => command.run(),
            Self::Import(command) => command.run(),
            Self::Export(command) => command.run(),
            Self::Schema { plan } => {
                output::json(&if plan { plan_schema() } else { json_schema() })?;
                Ok(ExitStatus::Success)
            }
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "loot", &mut script);
                output::text(&String::from_utf8_lossy(&script))?;
                Ok(ExitStatus::Success)
            }
        }
    }
}

/// Runs the command with the arguments of this process.
pub fn run() -> ExitCode {
    let command = Cli::parse().command;
    progress::start();
    let result = command.run();
    progress::finish();
    match result {
        Ok(status) => status.into(),
        Err(failure) => {
            output::failure(&failure);
            failure.status().into()
        }
    }
}
