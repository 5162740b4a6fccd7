//! Writes the tables of a file as a workbook or a CSV file that loads back with the same odds.
//!
//! `flatten` gives the rules the shapes that a sheet has, and `rows` writes them as cells. The result
//! is then loaded, and refused unless it has those rules and the old odds. So whatever a sheet
//! cannot hold gives an error, and not a sheet with other drops.

mod flatten;
mod rows;
mod verify;
mod writer;

use bevy_loot_core::{
    Diagnostic, Diagnostics, Library,
    format::{FilePath, Severity, Syntax, TableFile},
    internal::SyntaxExt,
};

use self::{flatten::FlatFile, rows::Rows};

/// A file as a sheet.
pub struct Exported {
    /// The workbook, or the CSV file.
    pub bytes: Vec<u8>,
    /// What the sheet leaves out. None of it changes the odds.
    pub warnings: Diagnostics,
    /// Whether the sheet names other files, and so must be in the folder of the old one.
    pub has_references: bool,
}

/// Writes `file`, which `library` has linked without errors, as [`Syntax::Xlsx`] or [`Syntax::Csv`].
///
/// The errors name each rule that a sheet cannot hold.
pub fn to_sheet(
    library: &Library,
    file: &TableFile,
    syntax: Syntax,
) -> Result<Exported, Diagnostics> {
    let error =
        |message: String| Diagnostics::from(Diagnostic::new(Severity::Error, file.path(), message));
    let flat = FlatFile::new(file)?;
    let mut rows = Rows::new(&flat);
    // In the same folder, so that its references lead to the same files.
    let path = FilePath::new(&format!(
        "{} (as a sheet).{}",
        file.path(),
        syntax.extension()
    ));
    let write = |rows: &Rows| match syntax {
        Syntax::Csv => Ok(writer::csv(rows)),
        _ if syntax.is_workbook() && syntax != Syntax::Ods => writer::workbook(rows)
            .map_err(|cause| error(format!("cannot write the workbook: {cause}"))),
        _ => Err(error(format!(
            "a sheet cannot be written as `{}`",
            syntax.extension()
        ))),
    };
    let mut bytes = write(&rows)?;
    let mut sheet = TableFile::parse(path, &bytes);
    let doubts = sheet
        .as_ref()
        .map_or_else(|errors| errors, TableFile::warnings);
    if rows.confirm(doubts) {
        bytes = write(&rows)?;
        sheet = TableFile::parse(path, &bytes);
    }
    let sheet = sheet.map_err(|errors| verify::in_old_file(file, &errors))?;
    verify::rules(&flat, &sheet)?;
    verify::odds(library, file, sheet)?;
    Ok(Exported {
        bytes,
        has_references: flat.has_references(),
        warnings: flat.warnings.into_iter().collect(),
    })
}
