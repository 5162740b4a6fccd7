//! `loot audit`.

mod ledger;

use std::path::PathBuf;

use bevy_loot::{playtest::Replay, sim::Verdict};
use serde_json::json;

use self::ledger::{Finding, Ledger};
use crate::{
    failure::{Outcome, Status},
    figures::{counted, grouped, marked, number, one_in, p_value, percent},
    output,
    page::{Grid, Page, figure, words},
    project::warn_of_custom_rules,
    roll::{read_log, replayed},
};

/// Was that playtest a bug or bad luck?
///
/// Holds each roll of a playtest log against the odds in force at that moment: its table, facts and pity counters.
/// It also rolls the log again, to see that the seed gives those drops.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loot audit playtest.jsonl")]
pub struct Audit {
    /// A playtest log
    log: PathBuf,
    /// Prints one JSON document
    #[arg(long)]
    json: bool,
}

impl Audit {
    pub fn run(self) -> Outcome {
        let (text, mut ledger) = (read_log(&self.log)?, Ledger::default());
        for roll in replayed(&self.log, Replay::new(&text)) {
            ledger.record(&*roll?);
        }
        warn_of_custom_rules(ledger.missing_rules.iter().copied());
        let findings = ledger.findings();
        let suspects: Vec<_> = findings
            .iter()
            .filter(|found| found.p_value.is_some_and(|p| p < Verdict::FALSE_ALARMS))
            .collect();
        let status = Status::fine_if(suspects.is_empty() && ledger.differing_lines.is_empty());
        if self.json {
            let document = json!({
                "rolls": ledger.rolls, "left_out": ledger.left_out, "differing_lines": ledger.differing_lines,
                "items": findings, "suspicious": status != Status::Fine,
            });
            return output::json(&document).map(|()| status);
        }

        let mut page = Page::default();
        page.title(format!(
            "{}: {}",
            self.log.display(),
            counted(ledger.rolls, "roll")
        ));
        findings
            .chunk_by(|a, b| a.table == b.table)
            .for_each(|own| add_table(&mut page, own));
        if findings.iter().any(|found| found.longest_dry > 0) {
            page.aside("A streak's odds are from one given kill. Long play has many starts, so it meets rare streaks.");
        }
        page.heading("Verdict");
        if ledger.left_out > 0 {
            let rolls = counted(ledger.left_out, "roll");
            page.aside(format!(
                "Not in the counts: {rolls} with forced drops, custom rules or stock that was not full."
            ));
        }
        for Finding {
            table,
            item,
            seen,
            expected,
            p_value: p,
            ..
        } in &suspects
        {
            let (seen, expected, p) = (
                counted(seen, "kill"),
                number(*expected),
                p_value(p.unwrap_or(1.0)),
            );
            page.bad(format!(
                "Too unlikely to be luck: `{item}` from {table} in {seen}, against {expected} expected (p = {p})."
            ));
        }
        if let [first, ..] = ledger.differing_lines[..] {
            let rolls = counted(ledger.differing_lines.len(), "roll");
            page.bad(format!(
                "The seed and the tables do not give the logged drops in {rolls}, first on line {first}."
            ));
            page.text("`loot roll --replay` shows them side by side.");
        }
        if ledger.rolls == 0 {
            page.text("The log has no rolls to judge.");
        } else if status == Status::Fine {
            page.good("Nothing here is too unlikely to be luck.");
        }
        page.print().map(|()| status)
    }
}

fn add_table(page: &mut Page, findings: &[Finding]) {
    let rows = findings.iter().map(|found| {
        let luck = match found.luckier_than {
            None => String::new(),
            Some(share) if share < 0.1 => format!("unlucky: bottom {}", rough(share)),
            Some(share) if share > 0.9 => format!("lucky: top {}", rough(1.0 - share)),
            Some(_) => "ordinary".to_owned(),
        };
        let has_streak = found.longest_dry > 0;
        [
            found.item.to_string(),
            grouped(found.seen),
            marked(number(found.expected), found.p_value.is_some()),
            luck,
            if has_streak {
                counted(found.longest_dry, "kill")
            } else {
                String::new()
            },
            if has_streak {
                one_in(found.dry_chance)
            } else {
                String::new()
            },
        ]
    });
    let columns = [
        words("item"),
        figure("kills with it"),
        figure("expected"),
        words("luck"),
        figure("driest streak"),
        figure("such a streak"),
    ];
    page.section(
        format!(
            "{}, {}",
            findings[0].table,
            counted(findings[0].kills, "kill")
        ),
        Grid::new(columns, rows),
    );
}

fn rough(share: f64) -> String {
    if share < 1e-4 {
        "0.01%".to_owned()
    } else {
        percent(format!("{share:.1e}").parse().unwrap_or(share))
    }
}
