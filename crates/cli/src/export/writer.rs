//! Writes rows as a workbook or as a CSV file.

use bevy_loot_core::{
    format::SheetColumn,
    internal::{SheetColumnExt, kept_cell},
};
use rust_xlsxwriter::{Format, Workbook, XlsxError};

use super::rows::Rows;

pub(super) fn workbook(sheet: &Rows) -> Result<Vec<u8>, XlsxError> {
    let mut book = Workbook::new();
    let tab = book.add_worksheet().set_name(&sheet.tab)?;
    let columns = sheet.columns();
    let top = sheet.directives.len() as u32;
    // In such a column, a spreadsheet leaves `2-5` and `007` as they are typed.
    let as_text = Format::new().set_num_format("@");
    for (index, column) in (0..).zip(&columns) {
        tab.write_with_format(top, index, column.name(), &Format::new().set_bold())?;
        if !column.holds_numbers() {
            tab.set_column_format(index, &as_text)?;
        }
        for (row, cells) in (top + 1..).zip(&sheet.rows) {
            match cells.get(column).map(|text| (text, number(text, *column))) {
                Some((_, Some((number, format)))) => tab.write_with_format(
                    row,
                    index,
                    number,
                    &Format::new().set_num_format(format),
                )?,
                Some((text, None)) => tab.write_with_format(row, index, text, &as_text)?,
                None => continue,
            };
        }
    }
    // Before the directives, which would widen the first column.
    tab.set_autofit_max_width(400).autofit();
    for (row, directive) in (0..).zip(&sheet.directives) {
        tab.write(row, 0, directive)?;
    }
    if top < 10 {
        tab.set_freeze_panes(top + 1, 0)?;
    }
    book.save_to_buffer()
}

/// A cell's number and its format, if a spreadsheet would keep all its digits.
fn number(text: &str, column: SheetColumn) -> Option<(f64, String)> {
    let digits = text.strip_suffix('%').unwrap_or(text);
    let is_plain = digits.chars().all(|c| c.is_ascii_digit() || c == '.') && digits.len() <= 15;
    let number: f64 = digits
        .parse()
        .ok()
        .filter(|_| is_plain && column.holds_numbers())?;
    if digits.len() == text.len() {
        return Some((number, "General".to_owned()));
    }
    let decimals = digits.find('.').map_or(String::new(), |at| {
        format!(".{}", "0".repeat(digits.len() - at - 1))
    });
    Some((number / 100.0, format!("0{decimals}%")))
}

pub(super) fn csv(sheet: &Rows) -> Vec<u8> {
    let columns = sheet.columns();
    // Without a byte-order mark, Excel reads the file in a legacy code page.
    let mut writer = csv::Writer::from_writer(Vec::from("\u{FEFF}"));
    let mut write = |mut cells: Vec<String>| {
        cells.resize(columns.len(), String::new());
        writer
            .write_record(cells)
            .expect("memory can be written to");
    };
    sheet
        .directives
        .iter()
        .for_each(|directive| write(vec![directive.clone()]));
    write(
        columns
            .iter()
            .map(|column| column.name().to_owned())
            .collect(),
    );
    for row in &sheet.rows {
        let cell = |column: &SheetColumn| {
            let text = row
                .get(column)
                .map_or(String::new(), |text| kept_cell(text, *column, None));
            // A spreadsheet would run these as formulas. It does not after a space, which a table ignores.
            let is_formula = text.starts_with(['=', '+', '-', '@']);
            if is_formula { format!(" {text}") } else { text }
        };
        write(columns.iter().map(cell).collect());
    }
    writer.into_inner().expect("memory can be written to")
}
