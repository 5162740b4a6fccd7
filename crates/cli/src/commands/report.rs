//! `loot report`.

mod disclosure;
mod document;
mod overview;
mod team;

use std::path::PathBuf;

use bevy_loot_core::{
    Symbol, Table,
    analysis::{self, Runner, Scenario},
    format::TablePath,
    internal::text::counted,
};
use clap::ValueEnum;
use serde_json::json;

use self::{
    document::{ReportDocument, ReportFormat, ReportedTable},
    overview::ReportOverview,
};
use crate::{
    failure::{CommandResult, ExitStatus, Failure},
    flags::ScenarioFlags,
    project::{
        LoadFlags, Project, files,
        write::{self, Destination},
    },
    render::{output, progress::Parallel, view},
};

/// One page for the team, or a disclosure for players.
///
/// The team's page lists the tables by folder, finds every source of an item, and has each table's
/// odds, pity curves, chance by kill and goals. It is one self-contained HTML file.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  loot report assets --output odds.html
  loot report assets/loot/banner.loot.ron --disclosure --output rates.html
  loot report assets/loot/banner.loot.ron --disclosure --format template --output de.toml
  loot report assets/loot/banner.loot.ron --disclosure --template de.toml --output de.html")]
pub struct ReportCommand {
    /// Table files, file#name, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Writes the players' version: their chances in each situation, guarantees and limits
    #[arg(long)]
    disclosure: bool,
    /// A translation of the disclosure; --format template writes one to start from
    #[arg(long, value_name = "FILE", requires = "disclosure")]
    template: Option<PathBuf>,
    /// The format; csv and template are for a disclosure [default: by the extension of --output, else html]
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

impl ReportCommand {
    pub fn run(self) -> CommandResult {
        let format = self.format();
        if format == ReportFormat::Csv && !self.disclosure {
            return Err(Failure::usage(
                "only a disclosure can be CSV; add --disclosure",
            ));
        }
        if format == ReportFormat::Template && !self.disclosure {
            return Err(Failure::usage(
                "only a disclosure has a template; add --disclosure",
            ));
        }
        let files = self.paths.iter().map(|path| files::split_table(path).0);
        let projects = Project::open_valid(&Vec::from_iter(files.map(PathBuf::from)), &self.load)?;
        let mut inputs: Vec<_> = projects.iter().flat_map(Project::inputs).collect();
        inputs.extend(self.template.clone());
        let [destination] = Destination::of([&self.output], &inputs)?;
        let all = || projects.iter().flat_map(Project::tables);
        let scenario = self.scenario.scenario(all())?;
        output::warn_of_custom_rules(all().flat_map(Table::missing_rules));
        let tables = self.tables(&projects, &scenario)?;
        let destination = destination.as_ref();
        if self.disclosure {
            let template = disclosure::template(self.template.as_deref())?;
            let title = self.title.as_deref().unwrap_or(template.title());
            disclosure::write(&tables, &template, title, format, destination)?;
        } else if format == ReportFormat::Json {
            self.write_json(&tables, destination)?;
        } else {
            let page = self.team_page(&projects, &scenario, &tables, format);
            write::write_or_print(destination, &page)?;
        }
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

    fn tables<'p>(
        &self,
        projects: &'p [Project],
        scenario: &Scenario,
    ) -> Result<Vec<ReportedTable<'p>>, Failure> {
        let mut named = Vec::new();
        for (path, name) in self.paths.iter().map(|path| files::split_table(path)) {
            if name.is_some() && path.is_dir() {
                return Err(files::not_one_table(path));
            }
            named.push((files::absolute_path(path)?, name.map(Symbol::new)));
        }
        let mut reported = Vec::new();
        for project in projects {
            for &file in &project.named {
                let real = project.disk.path(file);
                for &(_, name) in named.iter().filter(|own| own.0 == real && own.1.is_some()) {
                    project.table(TablePath { file, name })?;
                }
            }
            let is_wanted = |table: &&Table| {
                let (real, name) = (project.disk.path(table.path().file), table.path().name);
                let mut around = named
                    .iter()
                    .filter(|own| real.starts_with(&own.0))
                    .peekable();
                around.peek().is_none() || around.any(|own| own.1.is_none() || own.1 == name)
            };
            let mut tables: Vec<_> = project.tables().filter(is_wanted).collect();
            if self.disclosure {
                Self::remove_helper_tables(project, &named, &mut tables);
            }
            reported.extend(tables.into_iter().map(|table| ReportedTable {
                project,
                table,
                path: project.display_path(table.path()),
                encounter: scenario.encounter(table, project.library().occasion(table.path())),
            }));
        }
        if reported.is_empty() {
            return Err(Failure::usage(
                "these files have no `drops` or `tables` to report on",
            ));
        }
        Ok(reported)
    }

    /// A table that the command line names itself is kept, since a monster's table may also be a
    /// part of another monster's.
    fn remove_helper_tables(
        project: &Project,
        named: &[(PathBuf, Option<Symbol>)],
        tables: &mut Vec<&Table>,
    ) {
        let helpers = analysis::helper_tables(project.library());
        let mut left_out = Vec::new();
        tables.retain(|table| {
            let path = table.path();
            if !helpers.contains(&path)
                || named.contains(&(project.disk.path(path.file), path.name))
            {
                return true;
            }
            if path.name.is_none() && table.file().document().drops.is_some() {
                left_out.push(project.display_path(path));
            }
            false
        });
        if let Some(first) = left_out.first() {
            output::warn(&format!(
                "left out {} that other tables use, such as `{first}`; if players roll one directly, name its file too",
                counted(left_out.len(), "file")
            ));
        }
    }

    /// Writes a few tables at a time, since each may list all the items of a shared table.
    fn write_json(
        &self,
        tables: &[ReportedTable<'_>],
        destination: Option<&Destination>,
    ) -> Result<(), Failure> {
        let entry = |one: &ReportedTable<'_>| {
            let goals = self.scenario.goals(one.table, &one.encounter);
            let mut entry = view::json(&one.table.odds(&one.encounter), &one.encounter, &goals);
            entry["table"] = json!(one.path);
            entry
        };
        write::json_list(destination, "tables", tables, entry)
    }

    fn team_page(
        &self,
        projects: &[Project],
        scenario: &Scenario,
        tables: &[ReportedTable<'_>],
        format: ReportFormat,
    ) -> String {
        let most_shared = overview::rows_for_each(tables.len());
        // The overview is of whole files.
        let has_overview =
            tables.len() > 1 && tables.len() == projects.iter().flat_map(Project::tables).count();
        let document = ReportDocument {
            title: self.title.as_deref().unwrap_or("Loot odds"),
            overview: (format == ReportFormat::Html && has_overview).then(|| {
                let paths = tables.iter().map(|one| one.path.as_str()).collect();
                ReportOverview::new(projects, scenario, paths, !self.scenario.no_pity)
            }),
            sections: Parallel.map(tables, "tables", |one| {
                let goals = self.scenario.goals(one.table, &one.encounter);
                team::section(one.table, &one.path, &one.encounter, &goals, most_shared)
            }),
        };
        if format == ReportFormat::Markdown {
            document.markdown(&[])
        } else {
            document.html()
        }
    }
}
