//! `loot export`.

use std::path::PathBuf;

use bevy_loot_core::format::{FilePath, Syntax};

use crate::{
    export,
    failure::{CommandResult, ExitStatus, Failure},
    project::{LoadFlags, Project, write::Destination},
    render::output,
};

/// Writes a file's tables as a workbook that loads back with the same odds
///
/// It names each rule that a sheet cannot hold, and then writes nothing.
#[derive(clap::Args)]
#[command(after_help = "Example:
  loot export assets/loot/wolf.loot.ron --output assets/loot/wolf.loot.xlsx")]
pub struct ExportCommand {
    /// A table file
    file: PathBuf,
    /// The sheet to write: *.loot.xlsx or *.loot.csv
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Replaces the output file if it exists
    #[arg(long)]
    force: bool,
    /// The asset root [default: the nearest `assets` folder above the file, else the file's folder]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
}

impl ExportCommand {
    pub fn run(self) -> CommandResult {
        let syntax = Syntax::of(FilePath::new(&self.output.to_string_lossy()))
            .filter(|syntax| matches!(syntax, Syntax::Xlsx | Syntax::Csv))
            .ok_or_else(|| {
                Failure::usage("the name of --output must end in .loot.xlsx or .loot.csv")
            })?;
        let flags = LoadFlags {
            root: self.root,
            ..LoadFlags::default()
        };
        let (project, path) = Project::open_at(&self.file, &flags)?;
        if path.name.is_some() {
            return Err(Failure::usage(
                "a whole file is exported, so leave out the `#` and the name",
            ));
        }
        project.fail_on_errors()?;
        project.print_warnings();
        let destination = Destination::replacing(&self.output, &project.inputs())?;
        if self.output.exists() && !self.force {
            return Err(Failure::path(
                "write",
                &self.output,
                "it exists; add --force to replace it",
            ));
        }
        let library = project.library();
        let file = library
            .file(path.file)
            .expect("a file without errors has parsed");
        let sheet =
            export::to_sheet(library, file, syntax).map_err(|errors| project.failure(&errors))?;
        if sheet.has_references && !destination.is_beside(&self.file) {
            let reason =
                "it would name other files, so it must be in the same folder as the table file";
            return Err(Failure::path("write", &self.output, reason));
        }
        destination.write(&sheet.bytes)?;
        for warning in sheet.warnings.iter() {
            output::message(&project.render(warning));
        }
        Ok(ExitStatus::Success)
    }
}
