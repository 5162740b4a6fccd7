//! Writes a converted table.

use std::path::PathBuf;

use bevy_loot_core::format::{Document, FilePath, Syntax};

use crate::{
    failure::{CommandResult, ExitStatus, Failure},
    project::write::{self, Destination},
    render::output,
};

/// Where a converted table goes.
#[derive(clap::Args)]
pub struct OutputFlags {
    /// The file to write: *.loot.ron, *.loot.json or *.loot.toml [default: RON on standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replaces the output file if it exists
    #[arg(long, requires = "output")]
    force: bool,
    /// Prints JSON instead of RON
    #[arg(long, conflicts_with = "output")]
    json: bool,
}

impl OutputFlags {
    pub fn write(&self, document: &Document, inputs: &[PathBuf]) -> CommandResult {
        let destination = self
            .output
            .as_ref()
            .map(|path| Destination::replacing(path, inputs))
            .transpose()?;
        let syntax = match &self.output {
            Some(path) if path.exists() && !self.force => {
                return Err(Failure::path(
                    "write",
                    path,
                    "it exists; add --force to replace it",
                ));
            }
            Some(path) => Syntax::of(FilePath::new(&path.to_string_lossy())),
            None => Some(if self.json { Syntax::Json } else { Syntax::Ron }),
        };
        let text = match syntax {
            Some(Syntax::Ron) => Ok(ron(document)),
            Some(Syntax::Json) => Ok(output::to_json(document) + "\n"),
            Some(Syntax::Toml) => {
                toml::to_string(document).map_err(|error| Failure::Input(error.to_string()))
            }
            _ => Err(Failure::usage(
                "the name of --output must end in .loot.ron, .loot.json or .loot.toml",
            )),
        };
        write::write_or_print(destination.as_ref(), &text?)?;
        Ok(ExitStatus::Success)
    }
}

fn ron(document: &Document) -> String {
    let options =
        ron::Options::default().with_default_extension(ron::extensions::Extensions::IMPLICIT_SOME);
    options
        .to_string_pretty(document, ron::ser::PrettyConfig::default().depth_limit(5))
        .expect("a document is plain data")
        + "\n"
}
