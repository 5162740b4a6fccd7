//! What the format tests share.

use std::{collections::BTreeMap, io};

use bevy_loot_core::{Diagnostic, Diagnostics, Encounter, Library, Table, format::TableFile};

/// Each item's chance and mean amount in a kill.
pub type Figures = BTreeMap<&'static str, (f64, f64)>;

/// Loads the first of these files, and also returns all errors and warnings.
pub fn load_all(files: &[(&str, &[u8])]) -> (Result<Table, Diagnostics>, Diagnostics) {
    let read = |path: &str| {
        let file = files.iter().find(|(name, _)| *name == path);
        file.map(|(_, bytes)| bytes.to_vec())
            .ok_or(io::Error::from(io::ErrorKind::NotFound))
    };
    let mut library = Library::default();
    (library.load(files[0].0, read), library.diagnostics())
}

pub fn load(format: &str, bytes: impl AsRef<[u8]>) -> (Result<Table, Diagnostics>, Diagnostics) {
    load_all(&[(&format!("test.loot.{format}"), bytes.as_ref())])
}

pub fn figures_of(table: &Table) -> Figures {
    let odds = table.odds(&Encounter::default());
    odds.items
        .iter()
        .map(|item| (item.item.as_str(), (item.chance, item.mean)))
        .collect()
}

/// The odds of a file that must load with no warning.
#[track_caller]
pub fn figures(format: &str, bytes: impl AsRef<[u8]>) -> Figures {
    let (table, diagnostics) = load(format, &bytes);
    assert!(
        diagnostics.is_empty(),
        "{diagnostics}\n{}",
        String::from_utf8_lossy(bytes.as_ref())
    );
    figures_of(&table.unwrap())
}

#[track_caller]
pub fn assert_figures(found: &Figures, expected: &[(&str, f64, f64)], context: &str) {
    let near = |a: f64, b: f64| (a - b).abs() <= 1e-12 * b.abs();
    let agrees = |(item, chance, mean): &(&str, f64, f64)| {
        found
            .get(item)
            .is_some_and(|found| near(found.0, *chance) && near(found.1, *mean))
    };
    assert!(
        found.len() == expected.len() && expected.iter().all(agrees),
        "{context}\n{found:?} is not {expected:?}"
    );
}

/// The first error of a file that must be rejected.
#[track_caller]
pub fn error(format: &str, bytes: impl AsRef<[u8]>) -> Diagnostic {
    let Err(errors) = load(format, &bytes).0 else {
        panic!(
            "this loaded: {:.300}",
            String::from_utf8_lossy(bytes.as_ref())
        )
    };
    errors[0].clone()
}

/// The diagnostic's place, message and help hold each of `parts`.
#[track_caller]
pub fn assert_says(diagnostic: &Diagnostic, parts: &[&str]) {
    let text = diagnostic.to_string();
    assert!(
        parts.iter().all(|part| text.contains(part)),
        "{text}\nlacks one of {parts:?}"
    );
}

/// Each file is rejected with a message that holds its parts, over a snippet.
#[track_caller]
pub fn assert_refusals(format: &str, cases: &[(&str, &[&str])]) {
    let fault = |(text, parts): &(&str, &[&str])| {
        let Err(errors) = load(format, text).0 else {
            return Some(format!("{text:?} loaded"));
        };
        let says_it = parts
            .iter()
            .all(|part| errors[0].to_string().contains(part));
        (!says_it || !errors[0].render(false).contains('^'))
            .then(|| format!("{text:?} gave {errors}, not {parts:?}"))
    };
    let faults: Vec<_> = cases.iter().filter_map(fault).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

pub fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
}

/// The odds of the table `name` in a file that must load with no warning.
#[track_caller]
pub fn figures_in(format: &str, bytes: impl AsRef<[u8]>, name: &str) -> Figures {
    let mut library = Library::default();
    let table = library.load(&*format!("test.loot.{format}#{name}"), |_| {
        Ok(bytes.as_ref().to_vec())
    });
    assert!(
        library.diagnostics().is_empty(),
        "{}",
        library.diagnostics()
    );
    figures_of(&table.unwrap())
}

/// The sheet has no warning, and says the same as the RON.
#[track_caller]
pub fn assert_reads_as(sheet: &str, ron: &str) {
    let file =
        TableFile::parse("a.loot.csv", sheet).unwrap_or_else(|errors| panic!("{sheet}\n{errors}"));
    assert!(file.warnings().is_empty(), "{sheet}\n{}", file.warnings());
    let expected = TableFile::parse("a.loot.ron", ron).unwrap();
    assert_eq!(file.document(), expected.document(), "{sheet}");
}

/// The file loads, and its first warning holds each of `parts`.
#[track_caller]
pub fn assert_warns(format: &str, text: &str, parts: &[&str]) -> Figures {
    let (table, warnings) = load(format, text);
    assert_says(warnings.first().expect(text), parts);
    figures_of(&table.unwrap())
}

/// An Excel workbook, from each tab's name and its rows with `|` between the cells.
///
/// A name that starts with `~` is hidden. `=1+1 -> 2` is a formula and its result, and a cell that
/// ends in `>>` is merged with the next two.
#[cfg(feature = "workbooks")]
pub fn workbook(tabs: &[(&str, &str)]) -> Vec<u8> {
    use rust_xlsxwriter::{Format, Formula, Workbook};

    let mut book = Workbook::new();
    for (name, rows) in tabs {
        let tab = book.add_worksheet();
        tab.set_name(name.trim_start_matches('~')).unwrap();
        tab.set_hidden(name.starts_with('~'));
        tab.set_active(!name.starts_with('~'));
        for (row, line) in (0..).zip(rows.lines()) {
            for (column, text) in (0..).zip(line.split('|')) {
                if let Some(text) = text.strip_suffix(">>") {
                    tab.merge_range(row, column, row, column + 2, text, &Format::new())
                } else if text.starts_with('=') {
                    let (formula, result) = text.split_once(" -> ").unwrap_or((text, "0"));
                    tab.write(row, column, Formula::new(formula).set_result(result))
                } else if let Ok(number) = text.parse::<f64>() {
                    tab.write(row, column, number)
                } else {
                    tab.write(row, column, text)
                }
                .unwrap();
            }
        }
    }
    book.save_to_buffer().unwrap()
}
