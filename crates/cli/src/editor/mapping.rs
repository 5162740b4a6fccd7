//! The cells of a sheet, and what its mapping file does with each.

use bevy_loot_core::{
    Diagnostics,
    format::{FilePath, Severity, SheetColumn, SheetMapping, TableFile},
    internal::{CellUsage, ColumnView, RowView, SheetView, TabView, TableFileExt},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    api_error::{ApiError, ApiResult},
    editing::refusal,
    file_view,
    job::Job,
};

/// More at once would make the page slow.
const MAX_CELLS: usize = 3000;
const MAX_ROWS: usize = 100;

#[derive(Deserialize, JsonSchema)]
pub struct CellsRequest {
    /// A mapping file, or a sheet.
    file: FilePath,
    /// The index of a tab. The default is the first that is read.
    tab: Option<usize>,
    /// The number of the first row to show.
    from_row: u32,
}

#[derive(Serialize, JsonSchema)]
pub struct Cells {
    tabs: Vec<TabSummary>,
    /// The index of the tab that the fields below are about.
    tab: usize,
    header: Option<RowView>,
    columns: Vec<ColumnView>,
    rows: Vec<RowView>,
    /// Where the rows before and after these start.
    earlier_row: Option<u32>,
    later_row: Option<u32>,
    /// The cell of each problem of the mapping file that is about one.
    marks: Vec<Mark>,
    /// The roles that need no unit or pattern.
    roles: Vec<&'static str>,
    /// Whether a table has several drops, and nothing in the sheet is left to chance.
    is_all_sure: bool,
}

#[derive(Serialize, JsonSchema)]
struct TabSummary {
    name: Option<String>,
    is_hidden: bool,
    is_read: bool,
    /// How many cells are not accounted for.
    unread: usize,
}

#[derive(Serialize, JsonSchema)]
struct Mark {
    tab: usize,
    row: u32,
    column: u32,
    /// That of its problem.
    position: String,
    severity: Severity,
    message: String,
}

pub fn cells(job: &Job, request: CellsRequest) -> ApiResult<Cells> {
    let file = request.file;
    let (written, library, disk) = {
        let session = job.session();
        (
            session.written(file),
            session.edited(),
            session.project.disk.clone(),
        )
    };
    let mapping = written
        .as_ref()
        .and_then(|own| own.document().sheet.clone());
    let (file, mapping) = match mapping {
        Some(own) => (file, *own),
        // A file that does not exist yet stands in for the mapping file.
        None => (
            FilePath::new("new.loot.ron"),
            SheetMapping::new(format!("/{file}")),
        ),
    };
    // A mistake in the mapping must not hide the cells, since it is corrected there.
    let mut bare = SheetMapping::new(&mapping.path);
    bare.encoding.clone_from(&mapping.encoding);
    let sheet = file.referenced_table(&mapping.path).map(|path| path.file);
    let sheet = sheet.ok_or_else(|| ApiError::invalid("that is not the path of a sheet"))?;
    let bytes = disk.read_sheet(sheet);
    let bytes =
        bytes.map_err(|error| ApiError::invalid(format!("cannot read `{sheet}`: {error}")))?;
    let view =
        SheetView::new(file, &mapping, &bytes).or_else(|_| SheetView::new(file, &bare, &bytes));
    let view = view.map_err(|errors| ApiError::invalid(refusal(&errors)))?;

    let problems = match written {
        Some(_) => file_view::problems(&library, file, Some(sheet)),
        None => Diagnostics::default(),
    };
    let marks = problems.iter().filter_map(|problem| {
        let (tab, row, column) = view.cell_of(problem)?;
        let (position, message) = (problem.position(), problem.message.clone());
        Some(Mark {
            tab,
            row,
            column,
            position,
            severity: problem.severity,
            message,
        })
    });

    let first = |test: fn(&TabView) -> bool| view.tabs.iter().position(test);
    let index = request.tab.filter(|index| *index < view.tabs.len());
    let index = index
        .or(first(|tab| tab.is_read))
        .or(first(|tab| !tab.is_hidden))
        .unwrap_or(0);
    let tab = view
        .tabs
        .get(index)
        .ok_or_else(|| ApiError::invalid("this sheet has no cells"))?;
    let count = (MAX_CELLS / tab.columns.len().max(1)).clamp(10, MAX_ROWS);
    let start = tab
        .rows
        .partition_point(|row| row.number < request.from_row);
    let number = |index: usize| tab.rows.get(index).map(|row| row.number);
    Ok(Cells {
        tabs: view.tabs.iter().map(summary).collect(),
        tab: index,
        header: tab
            .rows
            .iter()
            .find(|row| Some(row.number) == tab.header_row)
            .cloned(),
        columns: tab.columns.clone(),
        rows: tab.rows[start..].iter().take(count).cloned().collect(),
        earlier_row: number(start.saturating_sub(count)).filter(|_| start > 0),
        later_row: number(start + count),
        marks: marks.collect(),
        is_all_sure: (library.file(file).and_then(TableFileExt::sheet)).is_some_and(is_all_sure),
        roles: SheetColumn::ALL
            .iter()
            .map(|column| column.name())
            .collect(),
    })
}

fn is_all_sure(sheet: &TableFile) -> bool {
    let document = sheet.document();
    let tables = || document.drops.iter().chain(document.tables.values());
    let mut rules = tables().flatten();
    tables().any(|rules| rules.len() > 1)
        && rules.all(|own| own.chance.is_none() && own.pick.is_none() && own.round_table.is_none())
}

fn summary(tab: &TabView) -> TabSummary {
    let cells = tab.rows.iter().flat_map(|row| &row.cells);
    TabSummary {
        name: tab.name.clone(),
        is_hidden: tab.is_hidden,
        is_read: tab.is_read,
        unread: cells.filter(|cell| cell.usage == CellUsage::Unread).count(),
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct MappingsRequest {
    sheet: FilePath,
}

/// The files that map a sheet.
pub fn mappings(job: &Job, request: MappingsRequest) -> ApiResult<Vec<FilePath>> {
    let session = job.session();
    let maps_it = |file: &FilePath| {
        session.written(*file).and_then(|own| own.needed_sheet()) == Some(request.sheet)
    };
    Ok(session.project.existing().filter(maps_it).collect())
}
