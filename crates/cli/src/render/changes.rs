//! What an edit changed, for `loot diff`, `loot multiply` and the editor's review.

use std::fmt::Display;

use bevy_loot_core::{
    LootFacts,
    analysis::{ChangeGroup, DiffReport, DiffStatus, Impact, KeyChange, TableDiff},
    internal::{
        ChangeKindExt, DiffReportExt, HashSet, IndexMap, PlanDiff, UnitExt,
        text::{counted, grouped, some_of},
    },
    odds::{Change, ChangeKind, Figure, GoalStatus},
    table::Unit,
};

use super::{
    page::{Grid, GridColumn, Page, figure, words},
    view,
    wait::WaitUnits,
};

/// The lines of the summary that come before the keys.
const LARGEST: usize = 12;
const MAX_NAMES: usize = 5;
const MAX_LOSSES: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// Like changes take one line.
    Short,
    /// Each table and each key is listed too.
    All,
}

/// The whole report.
pub fn diff_page(report: &DiffReport, detail: Detail) -> Page {
    let mut page = Page::default();
    add_headline(&mut page, report, report.compared);
    let max_losses = if detail == Detail::All {
        usize::MAX
    } else {
        MAX_LOSSES
    };
    add_warnings(&mut page, report, max_losses);
    if add_changes(&mut page, report, detail) && detail == Detail::Short {
        page.aside("A line for several tables, items or keys has the values of the first. --all lists each.");
    }
    page
}

/// The report in full, without its [warnings](add_warnings).
pub fn changes_page(report: &DiffReport) -> Page {
    let mut page = Page::default();
    add_headline(&mut page, report, report.reached);
    add_changes(&mut page, report, Detail::All);
    page
}

/// The warnings and the summary, for a reader who has just seen the changed lines.
pub fn add_effects(page: &mut Page, impact: &Impact) {
    let report = &impact.diff;
    if report.is_empty() {
        return;
    }
    add_headline(page, report, report.reached);
    add_warnings(page, report, usize::MAX);
    page.section("Largest changes", summary_grid(report, &report.summary));
    add_plans(page, report.plans());
    add_overlays(page, impact);
}

pub fn add_overlays(page: &mut Page, impact: &Impact) {
    for overlay in &impact.overlays {
        page.aside(format!(
            "The overlay {overlay} has an effect only in a game that applies it."
        ));
    }
}

fn add_headline(page: &mut Page, report: &DiffReport, table_count: usize) {
    let tables = counted(table_count, "table");
    if report.is_empty() {
        let place = if table_count > 0 {
            format!(" in {tables}")
        } else {
            String::new()
        };
        return page.text(format!("No odds moved{place}. No key changed."));
    }
    let mut sentences = Vec::new();
    let moved = report.tables.chunk_by(|a, b| a.table == b.table).count();
    if moved > 0 {
        sentences.push(format!("Odds moved in {} of {tables}.", grouped(moved)));
    }
    let plans = report
        .plans()
        .iter()
        .filter(|plan| !plan.changes.is_empty())
        .count();
    if plans > 0 {
        sentences.push(format!("Figures moved in {}.", counted(plans, "plan")));
    }
    if !report.keys.is_empty() {
        let files = HashSet::from_iter(report.keys.iter().map(|key| key.file.split('#').next()));
        let (keys, files) = (
            counted(report.keys.len(), "key"),
            counted(files.len(), "file"),
        );
        sentences.push(format!("{keys} changed in {files}."));
        if moved + plans == 0 {
            sentences.push("No compared figure shows the effect, so read the keys.".to_owned());
        }
    }
    if !sentences.is_empty() {
        page.text(sentences.join(" "));
    }
    let moves = report
        .moved
        .iter()
        .map(|own| format!("{} to {}", own.from, own.to));
    for (word, names) in [
        ("Added", &report.added),
        ("Removed", &report.removed),
        ("Moved", &moves.collect()),
    ] {
        if !names.is_empty() {
            page.text(format!("{word}: {}.", some_of(names, MAX_NAMES)));
        }
    }
    let left_out: usize = report.tables.iter().map(|entry| entry.left_out).sum();
    if left_out > 0 {
        page.warning(format!(
            "Too many figures moved to list them all. The lines below have the largest changes of each table, and do not count {}. `loot diff --all` lists them.",
            counted(left_out, "other change")
        ));
    }
}

/// What players would lose, and the goals that have another status.
pub fn add_warnings(page: &mut Page, report: &DiffReport, max_losses: usize) {
    for loss in report.losses.iter().take(max_losses) {
        page.warning(format!("Affects saves: {loss}"));
    }
    if let Some(more) = report
        .losses
        .len()
        .checked_sub(max_losses)
        .filter(|more| *more > 0)
    {
        page.warning(format!(
            "--all lists {} about saves.",
            counted(more, "more warning")
        ));
    }
    for goal in &report.goals {
        add_goal(
            page,
            &goal.name,
            goal.before,
            goal.after.status,
            &goal.after,
        );
    }
    for PlanDiff {
        plan,
        goals,
        problem,
        ..
    } in report.plans()
    {
        if let Some(problem) = problem {
            page.bad(format!("{plan} cannot be played: {problem}."));
        }
        for goal in goals {
            add_goal(page, plan, goal.before, goal.after.status, &goal.after);
        }
    }
}

fn add_goal(
    page: &mut Page,
    name: &str,
    before: Option<GoalStatus>,
    status: GoalStatus,
    after: &impl Display,
) {
    match (before, status) {
        (None, GoalStatus::Met) => page.good(format!("A new goal of {name} is met: {after}.")),
        (None, GoalStatus::Missed) => page.bad(format!("A new goal of {name} is missed: {after}.")),
        (_, GoalStatus::Met) => page.good(format!("Meets a goal of {name} again: {after}.")),
        (_, GoalStatus::Missed) => page.bad(format!("Breaks a goal of {name}: {after}.")),
        (_, GoalStatus::Undecided) => page.warning(format!("May break a goal of {name}: {after}.")),
    }
}

fn add_plans(page: &mut Page, plans: &[PlanDiff]) {
    for diff in plans.iter().filter(|diff| diff.problem.is_none()) {
        let units = WaitUnits {
            kill: diff.kill.clone(),
            time: diff.time_unit,
        };
        page.heading(format!("Plan {}{}", diff.plan, status_note(diff.status)));
        let row = |change: &Change| {
            let is_wait = !change.kind.is_chance() && change.kind.item().is_none();
            let text = |figure: Figure| match change.kind {
                _ if is_wait => figure.times(units.factor()).number(),
                ChangeKind::PlanFinish => figure.percent(),
                _ => figure.number(),
            };
            let [before, after] = change.figures().map(text);
            vec![
                change.kind.subject(),
                change.kind.label_in(&units.shown()),
                before,
                after,
                change.summary(),
            ]
        };
        page.grid(Grid::with_columns(
            figure_columns(),
            diff.changes.iter().map(row),
        ));
        if let Some(mean) = diff.new_mean {
            let time = units.shown().after(&mean.times(units.factor()).number());
            page.text(format!("Its mean wait is now {time}."));
        } else if !diff.exact {
            page.aside("Its wait is estimated, so a small change cannot be seen.");
        } else if diff.changes.is_empty() && diff.status == DiffStatus::Changed {
            page.text("It takes as long as before.");
        }
    }
}

fn status_note(status: DiffStatus) -> &'static str {
    match status {
        DiffStatus::Added => " (added)",
        DiffStatus::Removed => " (removed)",
        DiffStatus::Changed => "",
    }
}

/// Returns whether a line stands for several changes.
fn add_changes(page: &mut Page, report: &DiffReport, detail: Detail) -> bool {
    let summary = &report.summary;
    let has_groups = summary
        .iter()
        .any(|line| line.tables.len() > 1 || line.names.len() > 1);
    let (largest, smaller) = summary.split_at(summary.len().min(LARGEST));
    let keys = match detail {
        Detail::Short => group_keys(&report.keys),
        Detail::All => report.keys.iter().map(|key| vec![key]).collect(),
    };
    let lists_tables = detail == Detail::All && (has_groups || !smaller.is_empty());

    page.section("Largest changes", summary_grid(report, largest));
    add_plans(page, report.plans());
    page.section("Changed keys", keys_grid(&keys));
    if !lists_tables {
        page.section("Smaller changes", summary_grid(report, smaller));
    }
    for entry in &report.tables {
        if lists_tables || entry.status != DiffStatus::Changed {
            add_table(page, entry);
        }
    }

    if !report.estimated.is_empty() {
        let tables = some_of(&report.estimated, MAX_NAMES);
        page.warning(format!(
            "Estimated, so a small change cannot be seen: {tables}."
        ));
    }
    let mut changes = report.tables.iter().flat_map(|entry| &entry.changes);
    if changes.any(|change| !change.exact) {
        page.aside(view::ESTIMATE_NOTE);
    }
    view::add_assumptions(page, &report.assumes);
    has_groups || keys.len() < report.keys.len()
}

fn figure_columns() -> Vec<GridColumn> {
    vec![
        words("name"),
        words("figure"),
        figure("before"),
        figure("after"),
        figure("change"),
    ]
}

fn figure_cells(name: String, change: &Change, unit: &Unit, summary: String) -> Vec<String> {
    let [before, after] = change.figures().map(|figure| cell(change, figure));
    vec![name, change.kind.label_in(unit), before, after, summary]
}

fn cell(change: &Change, figure: Figure) -> String {
    if !change.kind.is_chance() {
        figure.number()
    } else if figure.value == 0.0 || figure.value == 1.0 {
        figure.percent()
    } else {
        format!("{} ({})", figure.percent(), figure.one_in())
    }
}

/// A player who owns all is compared with no other facts.
fn situation_note(with: &LootFacts, owns_all: bool) -> String {
    if owns_all {
        ", with owned items = all".to_owned()
    } else if with.is_empty() {
        String::new()
    } else {
        format!(", with {with}")
    }
}

fn summary_grid(report: &DiffReport, lines: &[ChangeGroup]) -> Grid {
    let is_cut = report.tables.iter().any(|entry| entry.left_out > 0);
    let row = |line: &ChangeGroup| {
        let mut place = match &line.tables[..] {
            [only] => only.clone(),
            all => format!("{}: {}", counted(all.len(), "table"), some_of(all, 1)),
        };
        place += &situation_note(&line.with, line.owns_all);
        let name = match &line.names[..] {
            [first, rest @ ..] if is_cut && !rest.is_empty() => {
                format!("{first} and at least {} more", grouped(rest.len()))
            }
            names => some_of(names, 1),
        };
        let mut cells = figure_cells(name, &line.example, &line.unit, line.summary.clone());
        cells.push(place);
        cells
    };
    let mut columns = figure_columns();
    columns.push(words("where"));
    Grid::with_columns(columns, lines.iter().map(row))
}

fn add_table(page: &mut Page, entry: &TableDiff) {
    let situation = situation_note(&entry.with, entry.owns_all);
    let heading = entry.table.clone() + status_note(entry.status) + &situation;
    let row = |change: &Change| {
        figure_cells(change.kind.subject(), change, &entry.unit, change.summary())
    };
    page.section(
        heading,
        Grid::with_columns(figure_columns(), entry.changes.iter().map(row)),
    );
    if entry.left_out > 0 {
        let more = counted(entry.left_out, "more change");
        page.aside(format!("It has {more}, none larger than these."));
    }
}

/// Three or more keys share a line if they had the same edit, or if the figures show each edit.
fn group_keys(keys: &[KeyChange]) -> Vec<Vec<&KeyChange>> {
    let mut groups: IndexMap<_, Vec<usize>> = IndexMap::default();
    for (index, key) in keys.iter().enumerate() {
        let values = (!key.is_in_figures).then_some((&key.before, &key.after));
        groups
            .entry((&key.rule, &key.key, values))
            .or_default()
            .push(index);
    }
    let mut lines = Vec::new();
    for group in groups.values() {
        lines.extend(group.chunks(if group.len() >= 3 { group.len() } else { 1 }));
    }
    lines.sort_by_key(|line| line[0]);
    let line = |indices: &[usize]| indices.iter().map(|index| &keys[*index]).collect();
    lines.into_iter().map(line).collect()
}

fn keys_grid(lines: &[Vec<&KeyChange>]) -> Grid {
    let row = |line: &Vec<&KeyChange>| {
        let key = line[0];
        let mut place = key.file.clone();
        if let Some(inside) = key.cell.clone().or(key.line.map(|line| line.to_string())) {
            place += &format!(":{inside}");
        }
        if line.len() > 1 {
            place += &format!(" and {} more", grouped(line.len() - 1));
            let files = HashSet::from_iter(line.iter().map(|key| &key.file));
            if files.len() > 1 {
                place += &format!(", in {} files", grouped(files.len()));
            }
        }
        let [before, after] = match (&key.before, &key.after) {
            (Some(before), Some(after)) => [before.clone(), after.clone()],
            (before, after) => {
                [before, after].map(|value| value.as_deref().map_or("(none)".to_owned(), shortened))
            }
        };
        let name = if key.key.is_empty() {
            "(all of it)"
        } else {
            &key.key
        };
        [
            key.rule.clone().unwrap_or_default(),
            name.to_owned(),
            before,
            after,
            place,
        ]
    };
    let columns = ["rule", "key", "before", "after", "where"].map(words);
    Grid::new(columns, lines.iter().map(row))
}

/// What was added or removed may be a whole table.
fn shortened(text: &str) -> String {
    match text.char_indices().nth(56) {
        Some((end, _)) => format!("{} ...", &text[..end]),
        None => text.to_owned(),
    }
}
