//! A spreadsheet with headers of its own.

use std::path::PathBuf;

use bevy_loot::{
    Diagnostic, Library,
    format::{SheetColumn, SheetColumns, TableFile},
};

use super::Target;
use crate::{
    failure::{Failure, Outcome},
    output,
};

/// Converts a spreadsheet, whatever its headers are called
///
/// A sheet with the usual headers needs no converting: name it *.loot.csv.
#[derive(clap::Args)]
#[command(after_help = "Example:
  loot import csv raffle.csv --map Prize=item --map Tickets=weight --ignore Owner --output raffle.loot.ron")]
pub struct Sheet {
    /// A CSV or TSV file
    sheet: PathBuf,
    /// Reads the cells under a header as one of the usual columns; repeat it for more
    #[arg(long, value_name = "HEADER=COLUMN", value_parser = mapping)]
    map: Vec<(String, SheetColumn)>,
    /// Leaves a header's cells unread; repeat it for more
    #[arg(long, value_name = "HEADER")]
    ignore: Vec<String>,
    #[command(flatten)]
    target: Target,
}

const FLAGS: &str = "A header can be read as a usual column with --map HEADER=COLUMN, or left out with --ignore HEADER.\n";

fn mapping(text: &str) -> Result<(String, SheetColumn), String> {
    let (header, column) = text
        .rsplit_once('=')
        .ok_or("write a header and a column, as in Prize=item")?;
    column
        .parse()
        .map(|column| (header.to_owned(), column))
        .map_err(|error| format!("{error}"))
}

impl Sheet {
    pub fn run(self) -> Outcome {
        let columns = self
            .map
            .iter()
            .fold(SheetColumns::default(), |all, (header, column)| {
                all.map(header, *column)
            });
        let columns = self.ignore.iter().fold(columns, SheetColumns::ignore);
        let render =
            |found: &Diagnostic| found.render_at(&self.sheet.to_string_lossy(), true) + "\n\n";
        let name = self.sheet.file_name().unwrap_or_default().to_string_lossy();
        let file = TableFile::parse_sheet(&*name, output::read(&self.sheet)?, &columns).map_err(
            |errors| Failure::Tables(errors.iter().map(render).collect::<String>() + FLAGS),
        )?;

        // The files that a sheet refers to depend on where the result will go, so only one that stands alone is compiled.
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
        output::rendered(&rendered);
        self.target
            .write(file.document(), std::slice::from_ref(&self.sheet))
    }
}
