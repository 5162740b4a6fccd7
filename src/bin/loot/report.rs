//! `loot report`.

mod disclosure;
mod team;

use std::{collections::BTreeSet, path::PathBuf};

use bevy_loot::{Encounter, Odds, Table, odds::OddsOptions};
use minijinja::{Environment, context};
use serde::Serialize;

use self::disclosure::Disclosure;
use crate::{
    args::{Loading, Setting},
    failure::{Failure, Outcome, Status},
    odds::view,
    output::{self, Destination},
    page::Page,
    project::{Project, warn_of_custom_rules},
    work,
};

/// One page for the team, or a disclosure for players.
///
/// The team's page has each table's odds, pity curves, chance by kill and goals, and a search by item. It is one HTML
/// file that needs nothing else.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  loot report assets --output odds.html
  loot report assets/loot/banner.loot.ron --disclosure --output rates.html
  loot report assets/loot/banner.loot.ron --disclosure --format markdown")]
pub struct Report {
    /// Table files, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Writes the players' version: every outcome, the odds at each pity step, guarantees and stock limits
    #[arg(long)]
    disclosure: bool,
    /// The format; csv is for a disclosure [default: by the ending of --output, else html]
    #[arg(long)]
    format: Option<Format>,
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
    setting: Setting,
    #[command(flatten)]
    loading: Loading,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Html,
    #[value(alias = "md")]
    Markdown,
    Csv,
    Json,
}

/// One table to report on.
struct Subject<'p> {
    project: &'p Project,
    encounter: Encounter,
    odds: Odds,
}

#[derive(Serialize)]
struct Section {
    name: String,
    page: Page,
}

impl Report {
    pub fn run(self) -> Outcome {
        let ending = self
            .output
            .as_ref()
            .and_then(|path| path.extension()?.to_str());
        let by_ending = ending.and_then(|ending| clap::ValueEnum::from_str(ending, true).ok());
        let format = self
            .format
            .or(self.json.then_some(Format::Json))
            .or(by_ending)
            .unwrap_or(Format::Html);
        if format == Format::Csv && !self.disclosure {
            return Err(Failure::usage(
                "only a disclosure can be CSV; add --disclosure",
            ));
        }
        let projects = Project::open_good(&self.paths, &self.loading)?;
        let inputs: Vec<_> = projects.iter().flat_map(Project::inputs).collect();
        let destination = self
            .output
            .as_ref()
            .map(|path| Destination::new(path, &inputs))
            .transpose()?;
        let subjects = self.subjects(&projects)?;

        let title = self.title.as_deref().unwrap_or(if self.disclosure {
            "Drop rates"
        } else {
            "Loot odds"
        });
        let notes = if self.disclosure {
            disclosure::NOTES
        } else {
            &[]
        };
        let content = match format {
            Format::Csv => disclosure::csv(&work::each(&subjects, "tables", Disclosure::new)),
            Format::Json => {
                output::to_json(
                    &serde_json::json!({"tables": work::each(&subjects, "tables", |one| self.entry(one))}),
                ) + "\n"
            }
            Format::Markdown => markdown(title, notes, &self.sections(&subjects)),
            Format::Html => html(title, notes, &self.sections(&subjects)),
        };
        output::deliver(destination.as_ref(), &content).map(|()| Status::Fine)
    }

    fn subjects<'p>(&self, projects: &'p [Project]) -> Result<Vec<Subject<'p>>, Failure> {
        self.setting
            .check(projects.iter().flat_map(Project::tables))?;
        warn_of_custom_rules(
            projects
                .iter()
                .flat_map(Project::tables)
                .flat_map(Table::missing_rules),
        );
        let mut subjects = Vec::new();
        for project in projects {
            let (bags, mut tables) = (project.bags(), project.tables().collect::<Vec<_>>());
            if self.disclosure {
                // A player never rolls a named table that is only a part of another.
                let parts: BTreeSet<_> = tables
                    .iter()
                    .flat_map(|table| table.nested_tables())
                    .collect();
                tables.retain(|table| {
                    table.path().name.is_none()
                        || !parts.contains(&table.path())
                        || bags.contains(&table.path())
                });
            }
            subjects.extend(work::each(&tables, "tables", |table| {
                let encounter = self.setting.occasion(table, &bags)?;
                Ok(Subject {
                    project,
                    odds: table.odds_with(&encounter, OddsOptions::default().by_outcome()),
                    encounter,
                })
            }));
        }
        if subjects.is_empty() {
            return Err(Failure::usage(
                "these files have no `drops` or `tables` to report on",
            ));
        }
        subjects.into_iter().collect()
    }

    fn entry(&self, subject: &Subject<'_>) -> serde_json::Value {
        if self.disclosure {
            return Disclosure::new(subject).json();
        }
        let table = subject.odds.table();
        let mut entry = view::json(&subject.odds, &self.setting.goals(table));
        entry["table"] = subject.project.shown(table.path()).into();
        entry
    }

    fn sections(&self, subjects: &[Subject<'_>]) -> Vec<Section> {
        work::each(subjects, "tables", |subject| match self.disclosure {
            true => Disclosure::new(subject).section(),
            false => team::section(subject, &self.setting.goals(subject.odds.table())),
        })
    }
}

/// A table's name for people. A named table also gets its file's.
fn name_of(table: &Table) -> String {
    let file = table
        .file()
        .document()
        .name
        .as_ref()
        .filter(|_| table.path().name.is_some());
    bevy_loot::format::printable(&file.map_or_else(
        || table.name().to_owned(),
        |file| format!("{file}: {}", table.name()),
    ))
    .into_owned()
}

fn markdown(title: &str, notes: &[&str], sections: &[Section]) -> String {
    let mut head = Page::default();
    head.title(title);
    notes.iter().for_each(|note| head.text(note));
    let pages: Vec<_> = std::iter::once(&head)
        .chain(sections.iter().map(|section| &section.page))
        .map(Page::markdown)
        .collect();
    // The document's title stands one level above those of its tables.
    pages.join("\n").replacen("## ", "# ", 1)
}

fn html(title: &str, notes: &[&str], sections: &[Section]) -> String {
    // The name's ending turns escaping on.
    let page = Environment::new().render_named_str(
        "page.html",
        include_str!("report/page.html"),
        context! {title, notes, sections},
    );
    page.expect("the template is valid") + "\n"
}
