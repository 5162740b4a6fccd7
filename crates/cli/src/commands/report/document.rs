//! Renders a whole report as HTML or Markdown.

use bevy_loot_core::{Encounter, Table, format::printable};
use clap::ValueEnum;
use minijinja::Environment;
use serde::Serialize;

use super::overview::ReportOverview;
use crate::{project::Project, render::page::Page};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum ReportFormat {
    Html,
    #[value(alias = "md")]
    Markdown,
    Csv,
    Json,
    Template,
}

/// One table to report on.
pub struct ReportedTable<'p> {
    pub project: &'p Project,
    pub table: &'p Table,
    /// The path to show.
    pub path: String,
    pub encounter: Encounter,
}

#[derive(Serialize)]
pub struct ReportDocument<'a> {
    pub title: &'a str,
    pub overview: Option<ReportOverview>,
    pub sections: Vec<ReportSection>,
}

/// The part of a report that is about one table.
#[derive(Serialize)]
pub struct ReportSection {
    name: String,
    pub page: Page,
}

impl ReportSection {
    /// Starts a section, with its name as the title.
    pub fn new(name: &str) -> Self {
        let mut page = Page::default();
        page.title(name);
        Self {
            name: printable(name).into_owned(),
            page,
        }
    }
}

impl ReportDocument<'_> {
    pub fn markdown(&self, notes: &[&str]) -> String {
        let mut head = Page::default();
        head.title(self.title);
        for note in notes {
            head.text(note);
        }
        // The document's title is one level above the titles of its tables.
        let mut parts = vec![head.markdown().replacen("## ", "# ", 1)];
        parts.extend(self.sections.iter().map(|section| section.page.markdown()));
        parts.join("\n")
    }

    pub fn html(&self) -> String {
        render_html(include_str!("../../../web/report.html"), self)
    }
}

pub fn render_html(template: &str, values: impl Serialize) -> String {
    // The extension in the template's name turns on HTML escaping.
    let html = Environment::new().render_named_str("page.html", template, values);
    html.expect("the template is valid") + "\n"
}
