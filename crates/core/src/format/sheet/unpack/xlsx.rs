//! Reads an Excel workbook. It goes cell by cell, so that a cell far from the others costs nothing.

use std::io::Cursor;

use calamine::{DataRef, Reader, Style, Xlsx};

use super::tab::{NumberUnit, SizeLimit, UnpackedTab, damaged};
use crate::diagnostic::{Problem, characters::trim};

/// `settings` is the part `workbook.xml`.
pub(super) fn tabs(
    bytes: &[u8],
    settings: &[u8],
    is_wanted: &dyn Fn(&str) -> bool,
) -> Result<Vec<UnpackedTab>, Problem> {
    let settings = String::from_utf8_lossy(settings);
    let wants_calculation = ["fullCalcOnLoad=\"1\"", "fullCalcOnLoad=\"true\""]
        .iter()
        .any(|flag| settings.contains(flag));
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(damaged)?;
    let mut size = SizeLimit::default();
    let mut tabs = Vec::new();
    let mut zero_results = Vec::new();
    let mut has_other_results = false;
    for sheet in workbook.sheets_metadata().to_vec() {
        let Some(mut tab) = UnpackedTab::new(&sheet) else {
            continue;
        };
        if !is_wanted(&tab.name) {
            tabs.push(tab);
            continue;
        }
        let mut needs_formulas = false;
        let mut reader = workbook
            .worksheet_cells_reader(&sheet.name)
            .map_err(damaged)?;
        while let Some((cell, style)) = reader.next_cell_with_style_id().map_err(damaged)? {
            let value = cell.get_value();
            needs_formulas |= match value {
                DataRef::Empty => true,
                DataRef::String(text) => trim(text).is_empty(),
                _ => wants_calculation && is_zero(value),
            };
            let unit = reader.styles().get(style).map_or(NumberUnit::Plain, unit);
            size.count(SizeLimit::PER_CELL)?;
            tab.insert(cell.get_position(), &value.clone().into(), unit, &mut size)?;
        }
        drop(reader);
        // One pass gives either the formats or the formulas.
        if needs_formulas {
            let mut reader = workbook
                .worksheet_cells_reader(&sheet.name)
                .map_err(damaged)?;
            while let Some(cell) = reader.next_cell_with_formula_metadata().map_err(damaged)? {
                match &cell.value {
                    _ if cell.formula.is_none() => {}
                    DataRef::Empty => tab.insert_missing_result(cell.pos),
                    value if is_zero(value) => zero_results.push((tabs.len(), cell.pos)),
                    _ => {
                        has_other_results = true;
                        tab.insert_formula(cell.pos);
                    }
                }
            }
        }
        let merged = workbook
            .merge_cells_by_sheet_name(&sheet.name)
            .map_err(damaged)?;
        tab.fill_merged(&merged, &mut size)?;
        tabs.push(tab);
    }
    // A library that cannot calculate writes 0 for every result, and asks the next program to do it.
    if wants_calculation && !has_other_results {
        for (tab, position) in zero_results {
            tabs[tab].insert_missing_result(position);
        }
    }
    Ok(tabs)
}

fn is_zero(value: &DataRef<'_>) -> bool {
    matches!(value, DataRef::Int(0) | DataRef::Float(0.0))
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
