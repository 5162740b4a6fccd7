//! `loot audit`.

use std::path::PathBuf;

use bevy_loot_core::{analysis, internal::text::counted, playtest::Replay};

use crate::{
    failure::{CommandResult, ExitStatus},
    flags::playtest_log,
    render::{
        audit::{add_tables, add_verdict},
        output,
        page::Page,
    },
};

/// Was that playtest a bug or bad luck?
///
/// Compares each roll of a playtest log with the odds that it had: its table, facts and pity
/// counters at that moment. It also rolls the log again, to check that the seed gives those drops.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loot audit playtest.jsonl")]
pub struct AuditCommand {
    /// A playtest log
    log: PathBuf,
    /// Prints one JSON document
    #[arg(long)]
    json: bool,
}

impl AuditCommand {
    pub fn run(self) -> CommandResult {
        let text = playtest_log::read(&self.log)?;
        let mut failure = None;
        let rolls = playtest_log::rolls(&self.log, Replay::new(&text), false);
        let report = analysis::audit(rolls.map_while(|roll| match roll {
            Ok(roll) => Some(roll),
            Err(error) => {
                failure = Some(error);
                None
            }
        }));
        if let Some(failure) = failure {
            return Err(failure);
        }
        output::warn_of_custom_rules(report.missing_rules.iter().copied());
        if self.json {
            output::json(&report)?;
        } else {
            let mut page = Page::default();
            let rolls = counted(report.rolls, "roll");
            page.title(format!("{}: {rolls}", self.log.display()));
            add_tables(&mut page, &report.items);
            add_verdict(&mut page, &report, true);
            page.print()?;
        }
        Ok(ExitStatus::success_if(!report.suspicious))
    }
}
