//! `loot import csv`.

use std::path::PathBuf;

use bevy_loot_core::{
    Diagnostic, Library,
    format::{SheetColumns, TableFile},
};

use super::output_flags::OutputFlags;
use crate::{
    failure::{CommandResult, Failure},
    project::files,
    render::output,
};

/// Converts a spreadsheet, whatever its headers are called
///
/// A sheet needs no converting: name it *.loot.csv, *.loot.xlsx or *.loot.ods. For headers of its
/// own, give it a row such as `# columns: Prize=item`, or name it under `sheet` in a table file.
#[derive(clap::Args)]
#[command(after_help = "Example:
  loot import csv raffle.csv --map Prize=item --map Tickets=weight --ignore Owner --output raffle.loot.ron")]
pub struct ImportCsvCommand {
    /// A CSV or TSV file, or a workbook (.xlsx or .ods)
    sheet: PathBuf,
    /// Reads the cells under a header as a usual column, which may have a unit: 'Rate=chance (%)'; can be repeated
    #[arg(long, value_name = "HEADER=COLUMN", value_parser = mapping)]
    map: Vec<(String, String)>,
    /// Ignores the cells under a header; can be repeated
    #[arg(long, value_name = "HEADER")]
    ignore: Vec<String>,
    #[command(flatten)]
    output: OutputFlags,
}

const HEADER_HELP: &str = "A header can be read as a usual column with --map HEADER=COLUMN, or left out with --ignore HEADER.\n";

fn mapping(text: &str) -> Result<(String, String), String> {
    let (header, column) = text
        .rsplit_once('=')
        .ok_or("write a header and a column, as in Prize=item")?;
    Ok((header.to_owned(), column.to_owned()))
}

impl ImportCsvCommand {
    pub fn run(self) -> CommandResult {
        let mut columns = SheetColumns::default();
        for (header, column) in &self.map {
            columns = columns
                .map_as(header, column)
                .map_err(|error| Failure::usage(format!("--map: {error}")))?;
        }
        for header in &self.ignore {
            columns = columns.ignore(header);
        }
        let render =
            |found: &Diagnostic| found.render_at(&self.sheet.to_string_lossy(), true) + "\n\n";
        let name = self.sheet.file_name().unwrap_or_default().to_string_lossy();
        let file = TableFile::parse_sheet(&*name, files::read(&self.sheet)?, &columns).map_err(
            |errors| Failure::Tables(errors.iter().map(render).collect::<String>() + HEADER_HELP),
        )?;

        // References to other files depend on where the result is saved, so a sheet is compiled
        // only if it has none.
        let mut library = Library::default();
        library.insert(file.clone());
        library.link();
        let found = if library.is_settled() {
            library.diagnostics()
        } else {
            file.warnings().clone()
        };
        let rendered: String = found.iter().map(render).collect();
        if found.iter().any(Diagnostic::is_error) {
            return Err(Failure::Tables(rendered));
        }
        output::message(&rendered);
        self.output
            .write(file.document(), std::slice::from_ref(&self.sheet))
    }
}
