//! Reads an Excel workbook. It goes cell by cell, so that a cell far from the others costs nothing.

use std::io::Cursor;

use calamine::{DataRef, Reader, Style, Xlsx};

use super::tab::{NumberUnit, SizeLimit, UnpackedTab, damaged};
use crate::diagnostic::Problem;

pub(super) fn tabs(bytes: &[u8]) -> Result<Vec<UnpackedTab>, Problem> {
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(damaged)?;
    let mut size = SizeLimit::default();
    let mut tabs = Vec::new();
    for sheet in workbook.sheets_metadata().to_vec() {
        let Some(mut tab) = UnpackedTab::new(&sheet) else {
            continue;
        };
        let mut has_empty_cells = false;
        let mut reader = workbook
            .worksheet_cells_reader(&sheet.name)
            .map_err(damaged)?;
        while let Some((cell, style)) = reader.next_cell_with_style_id().map_err(damaged)? {
            let value = cell.get_value();
            has_empty_cells |= *value == DataRef::Empty;
            let unit = reader.styles().get(style).map_or(NumberUnit::Plain, unit);
            size.count(SizeLimit::PER_CELL)?;
            tab.insert(cell.get_position(), &value.clone().into(), unit, &mut size)?;
        }
        drop(reader);
        // One pass gives either the formats or the formulas.
        if has_empty_cells {
            let mut reader = workbook
                .worksheet_cells_reader(&sheet.name)
                .map_err(damaged)?;
            while let Some(cell) = reader.next_cell_with_formula_metadata().map_err(damaged)? {
                if cell.formula.is_some() && cell.value == DataRef::Empty {
                    tab.insert_missing_result(cell.pos);
                }
            }
        }
        let merged = workbook
            .merge_cells_by_sheet_name(&sheet.name)
            .map_err(damaged)?;
        tab.fill_merged(&merged, &mut size)?;
        tabs.push(tab);
    }
    Ok(tabs)
}

/// In a format such as `0.00%`, a sign in quotes or after a backslash is only text.
fn unit(style: &Style) -> NumberUnit {
    let Some(format) = &style.number_format else {
        return NumberUnit::Plain;
    };
    let mut unit = NumberUnit::Plain;
    let mut is_quoted = false;
    let mut characters = format.format_code.chars();
    while let Some(c) = characters.next() {
        match c {
            '"' => is_quoted = !is_quoted,
            // The other sections are for negative numbers, zero and text.
            ';' if !is_quoted => break,
            '%' if !is_quoted => return NumberUnit::Percent,
            '%' | '‰' => unit = NumberUnit::Sign(c),
            '\\' if !is_quoted => {
                if let Some(sign @ ('%' | '‰')) = characters.next() {
                    unit = NumberUnit::Sign(sign);
                }
            }
            // These pad the cell with the next character, or with a space of its width.
            '_' | '*' if !is_quoted => {
                characters.next();
            }
            _ => {}
        }
    }
    unit
}
