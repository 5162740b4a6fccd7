//! Takes a mapped sheet from its bytes to a document.

use std::sync::Arc;

use super::{
    placing::PlacedTab,
    roles::{Mapping, Meaning},
    slots::{Field, Input, Slots},
    unfold::Unfolder,
};
use crate::{
    diagnostic::{Diagnostic, Diagnostics, Locator, Problem, Site, Source, SpanTree},
    format::{
        document::Document,
        encoding,
        sheet::{
            book::SheetBook,
            cells::{SheetCell, SheetRow, SheetTab},
            columns::{ColumnHeading, ColumnUnit, HeaderMatch, SheetColumn},
            directive::{Directive, DirectiveKind},
            header::{HeaderColumn, RuleRow, SheetHeader},
            layout::SheetLayout,
            report::SheetReport,
            rows, separator,
            unread::{Advice, UnreadColumns},
            values::ColumnValues,
            workbook::{Workbook, is_skipped},
        },
    },
};

/// What is needed to read a sheet's text again, when a later error needs its cell.
#[derive(Clone, Debug)]
pub(crate) struct MappedSheet {
    mapping: Arc<Mapping>,
    workbook: Option<Arc<Workbook>>,
    /// Whether the mapping file has `drops` of its own.
    has_drops: bool,
}

/// A tab with one drop in each row.
struct UnfoldedTab<'a> {
    placed: &'a PlacedTab<'a>,
    slots: Slots,
    rows: Vec<(usize, SheetRow<'a>)>,
}

impl MappedSheet {
    /// Returns the sheet's tables as a document, its place, and its warnings.
    pub(crate) fn read(
        mapping: &Arc<Mapping>,
        bytes: &[u8],
        has_drops: bool,
    ) -> Result<(Document, Site, Diagnostics), Diagnostics> {
        let is_wanted = |name: &str| match &mapping.tabs[..] {
            [] => !is_skipped(name),
            tabs => tabs.iter().any(|(tab, _)| tab == name),
        };
        let (source, mut sheet) = Self::open(mapping, bytes, &is_wanted)?;
        sheet.has_drops = has_drops;
        let root = Site::root(source, sheet.clone());
        let mut report = SheetReport::new(root.source());
        let document = sheet.with_book(root.source(), &mut report, |book, report| {
            book.document(&root, report)
        });
        let (document, warnings) = report.finish(document)?;
        Ok((document, root, warnings))
    }

    pub(super) fn open(
        mapping: &Arc<Mapping>,
        bytes: &[u8],
        is_wanted: &dyn Fn(&str) -> bool,
    ) -> Result<(Source, Self), Diagnostic> {
        let path = mapping.sheet;
        let (source, workbook) = if mapping.syntax.is_workbook() {
            let (source, workbook) = Workbook::read(path, bytes, is_wanted)?;
            (source, Some(Arc::new(workbook)))
        } else {
            let text = encoding::decode_as(path, bytes, Some(mapping.syntax), mapping.encoding)?;
            (Source::new(path, text), None)
        };
        let sheet = Self {
            mapping: mapping.clone(),
            workbook,
            has_drops: false,
        };
        Ok((source, sheet))
    }

    pub(super) fn tabs<'a>(
        &self,
        source: &'a Source,
        report: &mut SheetReport<'_>,
    ) -> Option<Vec<SheetTab<'a>>> {
        match &self.workbook {
            Some(workbook) => Some(workbook.tabs(&source.text)),
            None => Some(vec![separator::split_evenly(
                &source.text,
                self.mapping.syntax,
                report,
            )?]),
        }
    }

    /// The tabs that are read.
    pub(super) fn place<'a>(
        &self,
        tabs: &'a [SheetTab<'a>],
        report: &mut SheetReport<'_>,
    ) -> Vec<PlacedTab<'a>> {
        let mapping = &*self.mapping;
        let name = |tab: &SheetTab<'_>| tab.name.map_or("", |name| name.as_str());
        for (wanted, site) in &mapping.tabs {
            if tabs.iter().all(|tab| name(tab) != wanted) {
                let names: Vec<_> = tabs.iter().map(name).collect();
                let problem = Problem::new(format!("`{}` has no tab `{wanted}`", mapping.sheet))
                    .help(format!("it has `{}`", names.join("`, `")));
                report.add(site.error(problem.suggest_name(wanted, names)).into());
            }
        }
        let mut placed = Vec::new();
        for tab in tabs {
            let named = mapping.tabs.iter().find(|(wanted, _)| wanted == name(tab));
            let Some(first) = tab.rows.first() else {
                let empty = named.map(|(_, site)| site.error(Problem::new("this tab is empty")));
                report.add(empty.into_iter().collect());
                continue;
            };
            if named.is_none() && (!mapping.tabs.is_empty() || is_skipped(name(tab))) {
                continue;
            }
            let mut unseen = SheetReport::new(report.source);
            let is_hidden = tab.is_hidden && named.is_none();
            let found = match is_hidden {
                true => PlacedTab::new(tab, mapping, &mut unseen),
                false => PlacedTab::new(tab, mapping, report),
            };
            let why = match (found, named) {
                (Some(_), _) if is_hidden => "is hidden",
                (Some(found), _) => {
                    placed.push(found);
                    continue;
                }
                (None, _) if is_hidden => continue,
                (None, None) if tab.name.is_some() => "has none of the mapping's headers",
                (None, _) => {
                    let problem = Problem::new("the sheet has no headers in this row").help(
                        "rows count from 1; for a sheet without headers, write `header_row: 0`",
                    );
                    report.add(mapping.site.key("header_row").error(problem).into());
                    continue;
                }
            };
            let problem = Problem::new(format!("the tab `{}` {why}, so it is not read", name(tab)));
            report.warn(
                &first.bytes,
                problem.help("name the tabs to read under `tab` or `tabs`"),
            );
        }
        if placed.is_empty() && report.error_count == 0 {
            let problem = Problem::new(format!("no tab of `{}` has these columns", mapping.sheet));
            let problem = problem.help("name a `tab`, and the error will list its headers");
            report.add(mapping.site.key("columns").key_error(problem).into());
        }
        placed
    }

    fn with_book<T>(
        &self,
        source: &Source,
        report: &mut SheetReport<'_>,
        work: impl FnOnce(&SheetBook<'_>, &mut SheetReport<'_>) -> T,
    ) -> Option<T> {
        let tabs = self.tabs(source, report)?;
        let placed = self.place(&tabs, report);
        if report.error_count > 0 {
            return None;
        }
        let unfolded: Vec<_> = (placed.iter())
            .map(|placed| UnfoldedTab::new(placed, &self.mapping, report))
            .collect();
        let unfolded: Vec<_> = unfolded.into_iter().collect::<Option<_>>()?;
        let bodies = [SheetColumn::Item, SheetColumn::Table, SheetColumn::Source]
            .map(|column| (column, SheetCell::new(column.name(), 0..0, column as usize)));
        let layouts = unfolded
            .iter()
            .map(|tab| tab.layout(&self.mapping, &bodies, report));
        let layouts = layouts.collect::<Option<Vec<_>>>()?;
        let mut book = SheetBook::new(layouts, &[], report);
        if self.has_drops {
            book.name_own_table();
        }
        Some(work(&book, report))
    }
}

impl Locator for MappedSheet {
    fn spans(&self, source: &Source) -> Option<SpanTree> {
        self.with_book(source, &mut SheetReport::new(source), |book, _| {
            book.spans()
        })
    }
}

/// The headers as they are in the tab, to choose its rows by.
pub(super) fn written_header<'a>(placed: &'a PlacedTab<'a>, mapping: &Mapping) -> SheetHeader<'a> {
    let column = |cell: &'a SheetCell<'a>| {
        let roles = &mapping.columns[*placed.entries.get(&cell.index)?].roles;
        let role = roles
            .iter()
            .min_by_key(|role| role.heading.column as usize)?;
        let mut heading = role.heading;
        if role.meaning == Meaning::Kind {
            heading.column = SheetColumn::Group;
        }
        Some(HeaderColumn { heading, cell })
    };
    let columns = placed.headers.cells.iter().filter_map(column).collect();
    SheetHeader::mapped(&placed.headers, placed.tab.separator, vec![columns])
}

impl<'a> UnfoldedTab<'a> {
    fn new(
        placed: &'a PlacedTab<'a>,
        mapping: &'a Mapping,
        report: &mut SheetReport<'_>,
    ) -> Option<Self> {
        let errors_before = report.error_count;
        for row in &placed.tab.rows {
            if Directive::parse(row).is_some_and(|found| found.kind != DirectiveKind::Columns) {
                let problem =
                    Problem::new("this row sets nothing, since a mapping file reads the sheet");
                report.error(&row.bytes, problem.help("write it in the mapping file"));
            }
        }
        let header = written_header(placed, mapping);
        let read: Vec<_> = (header.columns(0).iter())
            .map(|read| (read.heading, read.cell))
            .collect();
        let values = ColumnValues::new(&placed.headers, placed.rows);
        let is_unnamed = |cell: &&SheetCell<'_>| !placed.entries.contains_key(&cell.index);
        let mut unnamed: Vec<_> = placed.headers.cells.iter().filter(is_unnamed).collect();
        let mut unread = UnreadColumns {
            values: &values,
            headers: &placed.headers,
            read: &read,
            advice: Advice::MappingFile,
        };
        let roles = || mapping.columns.iter().flat_map(|column| &column.roles);
        if !roles().any(|role| {
            role.of.is_some() || (role.meaning != Meaning::Kind && role.heading.column.is_body())
        }) {
            let problem = Problem::new("the mapping has no `item` or `table` column");
            report.add(
                mapping
                    .site
                    .key("columns")
                    .key_error(problem.help(unread.list(&unnamed)))
                    .into(),
            );
            return None;
        }
        let slots = Slots::new(placed, mapping)
            .map_err(|(bytes, problem)| report.error(&bytes, problem))
            .ok()?;
        // A column may have several roles, and a role may have no column.
        let fields = slots
            .drops
            .iter()
            .flat_map(|slot| &slot.fields)
            .chain(&slots.source);
        let no_column = SheetCell::new("", 0..0, usize::MAX);
        let with_header = |field: &Field| match field.input {
            _ if field.role.meaning == Meaning::Kind => None,
            Input::Column { index, .. } => Some((field.role.heading, placed.headers.at(index)?)),
            _ => Some((field.role.heading, &no_column)),
        };
        let all_read: Vec<_> = fields.filter_map(with_header).collect();
        unread.read = &all_read;
        unnamed.retain(|cell| !values.under(cell).is_empty());
        unread.report(&unnamed, &[], report);

        let rows = rows::with_rules(&header, placed.rows, placed.tab.end, report);
        let rows = Unfolder::unfold(placed.tab, mapping, &slots, &rows, report);
        (report.error_count == errors_before && !slots.drops.is_empty()).then_some(Self {
            placed,
            slots,
            rows,
        })
    }

    /// `bodies` are headers for the columns that every drop may have.
    fn layout<'s>(
        &'s self,
        mapping: &Mapping,
        bodies: &'s [(SheetColumn, SheetCell<'s>)],
        report: &mut SheetReport<'_>,
    ) -> Option<SheetLayout<'s>> {
        let mut slots = Vec::new();
        for slot in &self.slots.drops {
            let fields = slot
                .fields
                .iter()
                .filter(|field| field.role.meaning != Meaning::Kind);
            let column = |field: &'s Field| HeaderColumn {
                heading: ColumnHeading {
                    number: None,
                    ..field.role.heading
                },
                cell: &field.header,
            };
            let mut columns: Vec<_> = fields.map(column).collect();
            for (column, cell) in bodies {
                if columns.iter().all(|read| read.heading.column != *column) {
                    let heading =
                        ColumnHeading::new(*column, HeaderMatch::Mapped, ColumnUnit::Plain);
                    columns.push(HeaderColumn { heading, cell });
                }
            }
            slots.push(columns);
        }
        let tab = self.placed.tab;
        let mut header = SheetHeader::mapped(&self.placed.headers, tab.separator, slots);
        header.shares_rolls = self.slots.shares_rolls();
        header.mixed_slots = self.slots.mixed();
        header.may_have_totals = !self.slots.has_several && mapping.written.last_row.is_none();
        let rows: Vec<_> = (self.rows.iter())
            .map(|(slot, row)| RuleRow { row, slot: *slot })
            .collect();
        SheetLayout::read(tab.name, header, &rows, report)
    }
}
