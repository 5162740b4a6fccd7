//! Reads a LibreOffice workbook.
//!
//! `calamine` gives the values, but not which cells are percentages or merged. It also fills in
//! every cell up to the last one. So the content is scanned first, for those cells and its size.

use std::io::Cursor;

use calamine::{Dimensions, Ods, OdsError, Reader as _};
use quick_xml::{
    Reader,
    events::{BytesStart, Event},
};

use super::tab::{NumberUnit, Position, SizeLimit, UnpackedTab, damaged, has_password};
use crate::{diagnostic::Problem, support::collections::HashMap};

pub(super) fn tabs(
    bytes: &[u8],
    content: &[u8],
    is_wanted: &dyn Fn(&str) -> bool,
) -> Result<Vec<UnpackedTab>, Problem> {
    // Content that is not text is encrypted or damaged, and `calamine` says which.
    let scans = match str::from_utf8(content) {
        Ok(content) => scan(content)?,
        Err(_) => Vec::new(),
    };
    let mut workbook = Ods::new(Cursor::new(bytes)).map_err(|error| match error {
        OdsError::Password => has_password(),
        error => damaged(error),
    })?;
    let sheets = workbook.sheets_metadata().to_vec();
    if sheets.is_empty() || sheets.len() != scans.len() {
        return Err(damaged("its tabs cannot be read"));
    }
    let mut size = SizeLimit::default();
    let mut tabs = Vec::new();
    for (sheet, scan) in sheets.iter().zip(scans) {
        let Some(mut tab) = UnpackedTab::new(sheet) else {
            continue;
        };
        if !is_wanted(&tab.name) {
            tabs.push(tab);
            continue;
        }
        let range = workbook.worksheet_range(&sheet.name).map_err(damaged)?;
        let (top, left) = range.start().unwrap_or_default();
        for (row, column, value) in range.used_cells() {
            let position = (top + row as u32, left + column as u32);
            let unit = scan
                .units
                .get(&position)
                .copied()
                .unwrap_or(NumberUnit::Plain);
            tab.insert(position, value, unit, &mut size)?;
        }
        for position in scan.missing_results {
            tab.insert_missing_result(position);
        }
        for position in scan.formulas {
            tab.insert_formula(position);
        }
        tab.fill_merged(&scan.merged, &mut size)?;
        tabs.push(tab);
    }
    Ok(tabs)
}

#[derive(Default)]
struct TabScan {
    units: HashMap<Position, NumberUnit>,
    missing_results: Vec<Position>,
    formulas: Vec<Position>,
    merged: Vec<Dimensions>,
    /// The rows and columns up to the last cell that is not empty.
    extent: Position,
}

fn scan(content: &str) -> Result<Vec<TabScan>, Problem> {
    let mut reader = Reader::from_str(content);
    reader.config_mut().expand_empty_elements = true;
    let mut size = SizeLimit::default();
    let mut tabs = Vec::new();
    loop {
        match reader.read_event().map_err(damaged)? {
            Event::Start(tag) if is_tab(&tag) => tabs.push(scan_tab(&mut reader, &mut size)?),
            Event::Eof => return Ok(tabs),
            _ => {}
        }
    }
}

/// A table without a name holds linked data, and is not a tab.
fn is_tab(tag: &BytesStart<'_>) -> bool {
    tag.name().as_ref() == "table:table"
        && matches!(tag.try_get_attribute("table:name"), Ok(Some(_)))
}

fn scan_tab(reader: &mut Reader<&[u8]>, size: &mut SizeLimit) -> Result<TabScan, Problem> {
    let mut tab = TabScan::default();
    let mut rows = 0..0u32;
    let mut columns = 0..0u32;
    loop {
        let tag = match reader.read_event().map_err(damaged)? {
            Event::Start(tag) => tag,
            Event::End(tag) if tag.name().as_ref() == "table:table" => break,
            Event::Eof => return Err(damaged("a tab has no end")),
            _ => continue,
        };
        match tag.name().as_ref() {
            "table:table-row" => {
                let repeats = tag
                    .try_get_attribute("table:number-rows-repeated")
                    .map_err(damaged)?;
                let repeats = repeats.map_or(1, |repeats| count(&repeats.value));
                rows = rows.end..rows.end.saturating_add(repeats);
                columns = 0..0;
            }
            "table:table-cell" | "table:covered-table-cell" => {
                let cell = CellScan::read(&tag, reader)?;
                columns = columns.end..columns.end.saturating_add(cell.repeats);
                if !cell.has_value && !cell.has_formula {
                    continue;
                }
                let copies = rows.len() as u64 * columns.len() as u64;
                size.count(copies.saturating_mul(SizeLimit::PER_CELL + cell.text_size))?;
                tab.extent = (rows.end, tab.extent.1.max(columns.end));
                for row in rows.clone() {
                    for column in columns.clone() {
                        tab.add((row, column), &cell);
                    }
                }
            }
            _ => {}
        }
    }
    let area = u64::from(tab.extent.0) * u64::from(tab.extent.1);
    size.count(area.saturating_mul(SizeLimit::PER_CELL))?;
    Ok(tab)
}

impl TabScan {
    fn add(&mut self, position: Position, cell: &CellScan) {
        if cell.unit != NumberUnit::Plain {
            self.units.insert(position, cell.unit);
        }
        // A formula whose result is empty text has a paragraph, and no value.
        if !cell.has_value && !cell.has_paragraph {
            self.missing_results.push(position);
        } else if cell.has_formula {
            self.formulas.push(position);
        }
        if cell.merged_rows > 1 || cell.merged_columns > 1 {
            let bottom = position.0.saturating_add(cell.merged_rows - 1);
            let right = position.1.saturating_add(cell.merged_columns - 1);
            self.merged.push(Dimensions::new(position, (bottom, right)));
        }
    }
}

struct CellScan {
    repeats: u32,
    merged_rows: u32,
    merged_columns: u32,
    unit: NumberUnit,
    has_value: bool,
    has_formula: bool,
    has_paragraph: bool,
    text_size: u64,
}

impl CellScan {
    /// Reads up to the end of the cell that `tag` starts.
    fn read(tag: &BytesStart<'_>, reader: &mut Reader<&[u8]>) -> Result<Self, Problem> {
        let mut cell = Self {
            repeats: 1,
            merged_rows: 1,
            merged_columns: 1,
            unit: NumberUnit::Plain,
            has_value: false,
            has_formula: false,
            has_paragraph: false,
            text_size: 0,
        };
        for attribute in tag.attributes().with_checks(false) {
            let attribute = attribute.map_err(damaged)?;
            let value = &*attribute.value;
            match attribute.key.as_ref() {
                "table:number-columns-repeated" => cell.repeats = count(value),
                "table:number-rows-spanned" => cell.merged_rows = count(value),
                "table:number-columns-spanned" => cell.merged_columns = count(value),
                "table:formula" => cell.has_formula = true,
                key if key.starts_with("office:") => cell.has_value = true,
                _ => continue,
            }
            if attribute.key.as_ref() == "office:value-type" && value == "percentage" {
                cell.unit = NumberUnit::Percent;
            }
            cell.text_size += value.len() as u64;
        }
        cell.read_content(reader)?;
        Ok(cell)
    }

    fn read_content(&mut self, reader: &mut Reader<&[u8]>) -> Result<(), Problem> {
        let mut depth = 0;
        loop {
            match reader.read_event().map_err(damaged)? {
                Event::Start(tag) => {
                    self.has_paragraph |= depth == 0 && tag.name().as_ref() == "text:p";
                    // One such tag stands for a run of spaces.
                    let spaces = tag.try_get_attribute("text:c").map_err(damaged)?;
                    self.text_size += u64::from(spaces.map_or(1, |spaces| count(&spaces.value)));
                    depth += 1;
                }
                Event::Text(text) => {
                    let text: &str = text.as_ref();
                    self.text_size += text.len() as u64;
                    // Text at a greater depth belongs to a comment on the cell.
                    if let Some(sign @ ('%' | '‰')) = text.trim_end().chars().next_back()
                        && depth == 1
                        && self.unit == NumberUnit::Plain
                    {
                        self.unit = NumberUnit::Sign(sign);
                    }
                }
                Event::End(_) if depth == 0 => return Ok(()),
                Event::End(_) => depth -= 1,
                Event::Eof => return Err(damaged("a cell has no end")),
                _ => self.text_size += 1,
            }
        }
    }
}

/// A count that is not a valid one is taken as the largest, which no limit allows.
fn count(text: &str) -> u32 {
    text.parse().unwrap_or(u32::MAX).max(1)
}
