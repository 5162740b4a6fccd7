//! `loot report`.

mod disclosure;
mod document;
mod team;

use std::path::PathBuf;

use bevy_loot::{
    Encounter, Table,
    analysis::{self, Disclosure, Runner},
};
use clap::ValueEnum;
use serde_json::json;

use self::document::ReportDocument;
use crate::{
    failure::{CommandResult, ExitStatus, Failure},
    files::{self, Destination},
    flags::ScenarioFlags,
    output,
    progress::Parallel,
    project::{LoadFlags, Project},
    view,
};

/// One page for the team, or a disclosure for players.
///
/// The team's page has each table's odds, pity curves, chance by kill and goals, and a search by
/// item. It is one self-contained HTML file.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  loot report assets --output odds.html
  loot report assets/loot/banner.loot.ron --disclosure --output rates.html
  loot report assets/loot/banner.loot.ron --disclosure --format markdown")]
pub struct ReportCommand {
    /// Table files, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Writes the players' version: every outcome, the odds at each pity step, guarantees and stock
    /// limits
    #[arg(long)]
    disclosure: bool,
    /// The format; csv is for a disclosure [default: by the extension of --output, else html]
    #[arg(long)]
    format: Option<ReportFormat>,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The page's title
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    #[command(flatten)]
    scenario: ScenarioFlags,
    #[command(flatten)]
    load: LoadFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum ReportFormat {
    Html,
    #[value(alias = "md")]
    Markdown,
    Csv,
    Json,
}

/// One table to report on.
struct ReportedTable<'p> {
    table: &'p Table,
    /// The path to show.
    path: String,
    encounter: Encounter,
}

impl ReportCommand {
    pub fn run(self) -> CommandResult {
        let format = self.format();
        if format == ReportFormat::Csv && !self.disclosure {
            return Err(Failure::usage(
                "only a disclosure can be CSV; add --disclosure",
            ));
        }
        let projects = Project::open_valid(&self.paths, &self.load)?;
        let inputs: Vec<_> = projects.iter().flat_map(Project::inputs).collect();
        let destination = self
            .output
            .as_ref()
            .map(|path| Destination::new(path, &inputs));
        let destination = destination.transpose()?;
        let tables = self.tables(&projects)?;
        let content = if self.disclosure {
            self.disclosure(&tables, format)
        } else {
            self.team_page(&tables, format)
        };
        files::write_or_print(destination.as_ref(), &content)?;
        Ok(ExitStatus::Success)
    }

    fn format(&self) -> ReportFormat {
        if self.json {
            return ReportFormat::Json;
        }
        let extension = self
            .output
            .as_ref()
            .and_then(|path| path.extension()?.to_str());
        let by_extension = extension.and_then(|name| ReportFormat::from_str(name, true).ok());
        self.format.or(by_extension).unwrap_or(ReportFormat::Html)
    }

    fn tables<'p>(&self, projects: &'p [Project]) -> Result<Vec<ReportedTable<'p>>, Failure> {
        let all = || projects.iter().flat_map(Project::tables);
        let scenario = self.scenario.scenario(all())?;
        output::warn_of_custom_rules(all().flat_map(Table::missing_rules));
        let mut reported = Vec::new();
        for project in projects {
            let mut tables = project.tables().collect();
            if self.disclosure {
                tables = analysis::player_facing_tables(&project.library, tables);
            }
            reported.extend(tables.into_iter().map(|table| ReportedTable {
                table,
                path: project.display_path(table.path()),
                encounter: scenario.encounter(table, project.library.occasion(table.path())),
            }));
        }
        if reported.is_empty() {
            return Err(Failure::usage(
                "these files have no `drops` or `tables` to report on",
            ));
        }
        Ok(reported)
    }

    fn disclosure(&self, tables: &[ReportedTable<'_>], format: ReportFormat) -> String {
        let disclosures = Parallel.map(tables, "tables", |one| {
            analysis::disclosure(one.table, &one.encounter)
        });
        let document = || ReportDocument {
            title: self.title.as_deref().unwrap_or("Drop rates"),
            notes: Disclosure::NOTES,
            sections: disclosures.iter().map(disclosure::section).collect(),
        };
        match format {
            ReportFormat::Csv => disclosure::csv(&disclosures),
            ReportFormat::Json => output::to_json(&json!({"tables": disclosures})) + "\n",
            ReportFormat::Markdown => document().markdown(),
            ReportFormat::Html => document().html(),
        }
    }

    fn team_page(&self, tables: &[ReportedTable<'_>], format: ReportFormat) -> String {
        if format == ReportFormat::Json {
            let entries = Parallel.map(tables, "tables", |one| {
                let odds = one.table.odds(&one.encounter);
                let mut entry = view::json(&odds, &self.scenario.goals(one.table));
                entry["table"] = json!(one.path);
                entry
            });
            return output::to_json(&json!({"tables": entries})) + "\n";
        }
        let document = ReportDocument {
            title: self.title.as_deref().unwrap_or("Loot odds"),
            notes: &[],
            sections: Parallel.map(tables, "tables", |one| {
                let goals = self.scenario.goals(one.table);
                team::section(one.table, &one.path, &one.encounter, &goals)
            }),
        };
        if format == ReportFormat::Markdown {
            document.markdown()
        } else {
            document.html()
        }
    }
}
