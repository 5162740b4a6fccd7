//! `loot new`

use std::{
    io,
    path::{Path, PathBuf},
};

use bevy_loot_core::format::{FilePath, Syntax, printable};
use clap::builder::PossibleValuesParser;

use crate::{
    failure::{CommandResult, ExitStatus, Failure},
    project::{files, write},
    recipe::Recipe,
    render::output,
};

/// Writes a commented table to start from
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  loot new assets/loot/wolf.loot.ron
  loot new assets/loot/wolf.loot.csv
  loot new assets/loot/box.loot.toml --recipe box-gacha")]
pub struct NewCommand {
    /// The file to write: *.loot.ron, *.loot.toml, *.loot.json or *.loot.csv. A bare name gets .loot.ron
    path: PathBuf,
    /// The kind of table
    #[arg(long, value_name = "NAME", default_value = "monster", value_parser = PossibleValuesParser::new(Recipe::all().map(Recipe::name)))]
    recipe: String,
}

impl NewCommand {
    pub fn run(self) -> CommandResult {
        let path = table_path(&self.path)?;
        let recipe = Recipe::all().find(|recipe| recipe.name() == self.recipe);
        let syntax = Syntax::of(FilePath::new(&path.to_string_lossy()));
        let Some(text) = recipe
            .zip(syntax)
            .and_then(|(recipe, syntax)| recipe.text(syntax))
        else {
            return Err(Failure::path(
                "write",
                &path,
                "every recipe has a .loot.ron, .loot.toml and .loot.json form, and `monster` also has a \
                 .loot.csv form, which a spreadsheet can save as a workbook",
            ));
        };
        write::create_file(&path, text.as_bytes()).map_err(|error| match error.kind() {
            io::ErrorKind::AlreadyExists if path.exists() => {
                Failure::path("write", &path, "it exists already")
            }
            _ => Failure::path("write", &path, error),
        })?;
        let shown = path.to_string_lossy();
        output::text(&format!(
            "Wrote {}. `loot odds` shows its odds, and `loot edit` opens it in a browser.\n",
            printable(&shown)
        ))?;
        Ok(ExitStatus::Success)
    }
}

/// Adds the ending to a bare name.
fn table_path(path: &Path) -> Result<PathBuf, Failure> {
    if files::is_table_file(path) {
        return Ok(path.to_owned());
    }
    if path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator) {
        let example = path.join("wolf.loot.ron");
        let reason = format!("it is a folder; name a file, as in `{}`", example.display());
        return Err(Failure::path("write", path, reason));
    }
    if path.extension().is_none_or(|ending| ending == "loot") {
        return Ok(path.with_extension(Syntax::Ron.extension()));
    }
    let syntax = Syntax::of(FilePath::new(&path.to_string_lossy())).unwrap_or(Syntax::Ron);
    let fixed = path.with_extension("").with_extension(syntax.extension());
    let reason = format!(
        "a game would not load this name as a table; write `{}`",
        fixed.display()
    );
    Err(Failure::path("write", path, reason))
}
