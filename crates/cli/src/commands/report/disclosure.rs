//! Renders a disclosure for players.

use std::{collections::BTreeSet, path::Path, sync::Arc};

use bevy_loot_core::{
    analysis::{
        self, Disclosure, DisclosureError, DisclosurePart, DisclosureTemplate, ImpreciseDisclosure,
        SharedProgress,
    },
    format::printable,
    internal::{
        DisclosureTemplateExt,
        text::{counted, grouped, padded_percent, range, some_of},
    },
};
use indexmap::{IndexMap, IndexSet};
use minijinja::context;
use serde_json::json;

use super::document::{ReportDocument, ReportFormat, ReportSection, ReportedTable, render_html};
use crate::{
    failure::Failure,
    project::{
        files,
        write::{Destination, HeldText},
    },
    render::{
        figures::or_blank,
        output,
        page::{Grid, figure, words},
        progress::Parallel,
    },
};

pub fn template(path: Option<&Path>) -> Result<DisclosureTemplate, Failure> {
    let Some(path) = path else {
        return Ok(DisclosureTemplate::default());
    };
    let shown = path.display();
    let text = String::from_utf8(files::read(path)?)
        .map_err(|_| Failure::Input(format!("`{shown}` is not UTF-8; save it as that")))?;
    let template = DisclosureTemplate::parse(&text)
        .map_err(|error| Failure::Input(format!("in `{shown}`, {error}")))?;
    let missing = template.missing_phrases();
    if !missing.is_empty() {
        output::warn(&format!(
            "`{shown}` lacks {}, which stay in English: {}",
            counted(missing.len(), "phrase"),
            some_of(&missing, 4)
        ));
    }
    Ok(template)
}

/// Writes the disclosure of every table, or nothing. Each may list all the items of a shared
/// table, so only a few are in memory at a time.
pub fn write(
    tables: &[ReportedTable<'_>],
    template: &DisclosureTemplate,
    title: &str,
    format: ReportFormat,
    destination: Option<&Destination>,
) -> Result<(), Failure> {
    let mut numbered = Vec::new();
    for own in tables.chunk_by(|a, b| std::ptr::eq(a.project, b.project)) {
        let paths = own.iter().map(|one| one.table.path());
        let shared = Arc::new(SharedProgress::new(own[0].project.library(), paths));
        for one in own {
            numbered.push((numbered.len(), one, shared.clone()));
        }
    }
    let disclose =
        |&(index, one, ref shared): &(usize, &ReportedTable<'_>, Arc<SharedProgress>)| {
            analysis::disclosure_with(one.table, &one.encounter, template, shared).map(|found| {
                (
                    render(&found, index, format),
                    found.name,
                    found.names,
                    found.unnamed,
                    found.warnings,
                )
            })
        };
    Parallel.in_batches(&numbered, disclose, |results| {
        let mut held = HeldText::default();
        let mut table_names = Vec::new();
        let mut all_names = BTreeSet::new();
        let mut all_unnamed = BTreeSet::new();
        let mut all_warnings: IndexMap<String, Vec<&str>> = IndexMap::new();
        let mut unworded = IndexSet::new();
        for (one, result) in tables.iter().zip(results) {
            match result {
                Ok((text, name, names, unnamed, warnings)) => {
                    held.push(&text)?;
                    table_names.push(printable(&name).into_owned());
                    all_names.extend(names);
                    all_unnamed.extend(unnamed);
                    for text in warnings {
                        all_warnings.entry(text).or_default().push(&one.path);
                    }
                }
                Err(DisclosureError::Imprecise(error)) => {
                    output::error(&describe_refusal(&one.path, &error));
                }
                Err(DisclosureError::Unworded(errors)) => {
                    unworded.extend(errors.iter().map(|error| one.project.render(error)));
                }
                Err(error) => output::error(&format!("in {}, {error}", one.path)),
            }
        }
        if table_names.len() < tables.len() {
            unworded
                .iter()
                .for_each(|error| output::message(error.trim_end()));
            return Err(Failure::Input("no disclosure was written".into()));
        }
        for (warning, paths) in all_warnings {
            output::warn(&format!("in {}, {warning}", some_of(&paths, 2)));
        }
        if !all_unnamed.is_empty() {
            output::warn(&format!(
                "players see words made from the ids of {}; to name some, edit `[names]` in the file \
                 that --format template writes, and pass it as --template; or list every item in \
                 `items`, with a `name`",
                some_of(&Vec::from_iter(all_unnamed), 4)
            ));
        }
        let ends = head_and_tail(template, title, format, &table_names, &all_names);
        held.write(destination, ends)
    })
}

fn describe_refusal(table: &str, error: &ImpreciseDisclosure) -> String {
    let mut rarest = error.figures.clone();
    rarest.sort_by(|(_, a), (_, b)| a.value.total_cmp(&b.value));
    let examples = rarest
        .iter()
        .take(3)
        .map(|(name, chance)| format!("{name} ({})", chance.one_in()));
    let cause = match error.cut_short {
        Some(limit) => format!("Its kills exceed {limit}"),
        None => "One roll of it can go too many ways to compute them all".to_owned(),
    };
    format!(
        "in {table}, {error}, such as {}. {cause}; `loot odds` shows the estimates",
        examples.collect::<Vec<_>>().join(", ")
    )
}

/// The text of one table, which has this `index` among them.
fn render(disclosure: &Disclosure, index: usize, format: ReportFormat) -> String {
    match format {
        ReportFormat::Csv => csv(&disclosure.name, sheet_rows(disclosure)).1,
        ReportFormat::Json => {
            let entry = output::to_json(&json!(disclosure)).replace('\n', "\n    ");
            format!("{}\n    {entry}", if index == 0 { "" } else { "," })
        }
        ReportFormat::Template => String::new(),
        ReportFormat::Markdown => format!("\n{}", section(disclosure).page.markdown()),
        ReportFormat::Html => render_html(
            include_str!("../../../web/disclosure_table.html"),
            context! { section => section(disclosure), number => index + 1 },
        ),
    }
}

/// The text before the first table, and after the last.
fn head_and_tail(
    template: &DisclosureTemplate,
    title: &str,
    format: ReportFormat,
    table_names: &[String],
    names: &BTreeSet<String>,
) -> [String; 2] {
    let notes = template.notes();
    let around = |mark, text: String| -> [String; 2] {
        let (head, tail) = text.split_once(mark).expect("the text has the mark");
        [head.to_owned(), tail.to_owned()]
    };
    match format {
        ReportFormat::Csv => {
            let note = |text| SheetRow {
                kind: "note",
                text,
                ..SheetRow::default()
            };
            csv("", notes.map(note)).into()
        }
        ReportFormat::Json => around(
            "\n    null",
            output::to_json(&json!({"tables": [null], "notes": notes})) + "\n",
        ),
        ReportFormat::Template => [DisclosureTemplate::text_to_translate(names), String::new()],
        ReportFormat::Markdown => {
            let document = ReportDocument {
                title,
                overview: None,
                sections: Vec::new(),
            };
            [document.markdown(&notes), String::new()]
        }
        ReportFormat::Html => {
            let values = context! {
                title,
                table_names,
                notes,
                language => template.language(),
                is_right_to_left => template.is_right_to_left(),
            };
            let page = render_html(include_str!("../../../web/disclosure.html"), values);
            around("<!-- tables -->\n", page)
        }
    }
}

fn section(disclosure: &Disclosure) -> ReportSection {
    let mut section = ReportSection::new(&disclosure.name);
    for part in &disclosure.page {
        match part {
            DisclosurePart::Heading(text) => section.page.heading(text),
            DisclosurePart::Text(text) => section.page.text(text),
            DisclosurePart::Table { columns, rows } => {
                let figures = columns[1..].iter().map(figure);
                let columns = [words(&columns[0])].into_iter().chain(figures).collect();
                section.page.grid(Grid::with_columns(columns, rows.clone()));
            }
        }
    }
    section
}

/// One row of the flat sheet. Its `kind` says which cells it has.
#[derive(Default)]
struct SheetRow<'a> {
    kind: &'a str,
    name: &'a str,
    rarity: String,
    amount: String,
    draw: String,
    chance: Option<f64>,
    first_try: Option<f64>,
    text: &'a str,
}

fn sheet_rows<'a>(disclosure: &'a Disclosure) -> Vec<SheetRow<'a>> {
    let row = |kind, name, text| SheetRow {
        kind,
        name,
        text,
        ..SheetRow::default()
    };
    let mut rows = Vec::new();
    rows.extend(disclosure.outcomes.iter().map(|reward| SheetRow {
        rarity: or_blank(reward.rarity),
        amount: range(&reward.amount),
        chance: reward.chance,
        first_try: reward.first_chance,
        ..row(
            "outcome",
            &reward.name,
            reward.when.as_deref().unwrap_or(""),
        )
    }));
    let terms = disclosure.terms.iter().chain(&disclosure.assumes);
    rows.extend(terms.map(|term| row("term", "", term)));
    for counter in &disclosure.counters {
        let terms = counter.terms.iter();
        rows.extend(terms.map(|term| row("guarantee", &counter.title, term)));
        rows.extend(counter.steps.iter().map(|step| SheetRow {
            draw: match step.last {
                Some(last) => range(&(step.first..=last)),
                None => format!("{} and later", grouped(step.first)),
            },
            chance: Some(step.chance),
            ..row("pity_step", &counter.title, "")
        }));
    }
    for section in &disclosure.sections {
        let terms = section.terms.iter();
        rows.extend(terms.map(|term| row("section", &section.title, term)));
        for case in &section.cases {
            rows.extend(case.chances.iter().map(|figure| SheetRow {
                amount: or_blank(figure.amount.as_ref().map(range)),
                chance: Some(figure.chance),
                ..row("case", &figure.name, &case.when)
            }));
        }
    }
    rows
}

/// The header line, and the lines of `rows`.
fn csv<'a>(table: &str, rows: impl IntoIterator<Item = SheetRow<'a>>) -> (String, String) {
    let cells = |row: SheetRow<'_>| {
        [
            table.to_owned(),
            row.kind.to_owned(),
            row.name.to_owned(),
            row.rarity,
            row.amount,
            row.draw,
            or_blank(row.chance.map(padded_percent)),
            or_blank(row.first_try.map(padded_percent)),
            row.text.to_owned(),
        ]
    };
    let columns = [
        "table",
        "kind",
        "name",
        "rarity",
        "amount",
        "draw",
        "chance",
        "first_try",
        "text",
    ];
    let mut header = Grid::new(columns.map(words), rows.into_iter().map(cells)).csv();
    let lines = header.split_off(header.find('\n').expect("there is a header") + 1);
    (header, lines)
}
