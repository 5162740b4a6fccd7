//! Reads a spreadsheet as a document. Each row is a rule.
//!
//! `separator` splits a CSV file into one tab of cells, and `workbook` unpacks a workbook into
//! several. From there on both are read alike: `header` finds what each column of a tab means,
//! `rows` chooses its rows, `layout` groups them, and `book` joins the tabs into one document.
//! `mapped` takes the place of `header` for a sheet that a mapping file names.
//!
//! Nothing is guessed. A cell is read, or left out because the designer said so, or gets a message
//! from `unread`, `rows`, `totals` or `slips`.

pub(crate) mod book;
pub(crate) mod cells;
mod checks;
pub(crate) mod columns;
mod dice;
pub(crate) mod directive;
pub(crate) mod header;
pub(crate) mod layout;
pub(crate) mod mapped;
pub(crate) mod numbers;
pub(crate) mod report;
pub(crate) mod row;
mod rows;
pub mod separator;
mod settings;
mod slips;
mod sources;
mod totals;
#[cfg(feature = "workbooks")]
mod unpack;
mod unread;
mod values;
mod workbook;
pub(crate) mod writing;

use std::sync::Arc;

pub use self::columns::{SheetColumn, SheetColumns, UnknownSheetColumn};
use self::{book::SheetBook, cells::SheetTab, report::SheetReport, workbook::Workbook};
use super::{document::Document, encoding, syntax::Syntax};
use crate::diagnostic::{Diagnostics, FilePath, Locator, Site, Source, SpanTree};

/// Returns the document of a sheet, its place, and its warnings.
pub(super) fn read(
    path: FilePath,
    bytes: &[u8],
    syntax: Syntax,
    columns: &SheetColumns,
) -> Result<(Document, Site, Diagnostics), Diagnostics> {
    let (source, workbook) = if syntax.is_workbook() {
        let (source, workbook) = Workbook::read(path, bytes, &|tab| !workbook::is_skipped(tab))?;
        (source, Some(Arc::new(workbook)))
    } else {
        let text = encoding::decode(path, bytes, Some(syntax))?;
        (Source::new(path, text), None)
    };
    let sheet = SheetFile {
        syntax,
        workbook,
        columns: columns.clone(),
    };
    let root = Site::root(source, sheet.clone());
    let mut report = SheetReport::new(root.source());
    let document = sheet.tabs(root.source(), &mut report).and_then(|tabs| {
        let book = SheetBook::read(&tabs, columns, &mut report)?;
        Some(book.document(&root, &mut report))
    });
    let (document, warnings) = report.finish(document)?;
    Ok((document, root, warnings))
}

/// What is needed to read a sheet's text again, when a later error needs its cell.
#[derive(Clone, Debug)]
struct SheetFile {
    syntax: Syntax,
    workbook: Option<Arc<Workbook>>,
    columns: SheetColumns,
}

impl SheetFile {
    fn tabs<'a>(
        &self,
        source: &'a Source,
        report: &mut SheetReport<'_>,
    ) -> Option<Vec<SheetTab<'a>>> {
        match &self.workbook {
            Some(workbook) => Some(workbook.tabs(&source.text)),
            None => separator::split(&source.text, self.syntax, &self.columns, report)
                .map(|tab| vec![tab]),
        }
    }
}

impl Locator for SheetFile {
    fn spans(&self, source: &Source) -> Option<SpanTree> {
        let mut report = SheetReport::new(source);
        let tabs = self.tabs(source, &mut report)?;
        Some(SheetBook::read(&tabs, &self.columns, &mut report)?.spans())
    }
}
