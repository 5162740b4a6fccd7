//! `loot rename`.

use std::{collections::BTreeMap, path::PathBuf};

use bevy_loot_core::{
    ItemId,
    internal::{IndexSet, normalize_name},
};

use super::many_files::{PendingChange, WriteFlags, open_roots, require_item};
use crate::{
    editing::{Remark, from_text},
    failure::{CommandResult, Failure},
    ide::{Occurrence, RenameError},
    project::LoadFlags,
    render::page::Page,
};

/// Gives an item another id, in every file.
///
/// It changes every table under the asset root, and keeps the rest of each file. It shows the
/// changed lines, and writes only with --write: all files, or none.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  loot rename gold coin assets
  loot rename gold coin assets --write")]
pub struct RenameCommand {
    /// The item's id
    old: String,
    /// Its new id
    new: String,
    /// A file or folder in each asset root to change
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    write: WriteFlags,
    #[command(flatten)]
    load: LoadFlags,
}

impl RenameCommand {
    pub fn run(self) -> CommandResult {
        let old = normalize_name(&self.old);
        let projects = open_roots(&self.paths, &self.load)?;
        require_item(&projects, ItemId::new(&old))?;
        let mut changes = Vec::new();
        let mut warnings = IndexSet::default();
        for project in projects {
            let workspace = project.workspace();
            let rename = match workspace.rename_item(&old, &self.new) {
                Err(RenameError::NoName) => continue,
                other => other.map_err(|error| {
                    Failure::usage(format!("cannot rename `{old}` to `{}`: {error}", self.new))
                })?,
            };
            let mut files = BTreeMap::new();
            for (file, text) in workspace.edited_texts(&rename.edits) {
                let bytes = project
                    .on_disk(file)
                    .and_then(Result::ok)
                    .unwrap_or_default();
                let bytes = from_text(file, bytes, &text)
                    .map_err(|errors| Failure::Input(errors.to_string()))?;
                files.insert(file, bytes);
            }
            warnings.extend(rename.save_warnings);
            let by_hand = rename.left.iter().map(left_cell).collect();
            changes.push(PendingChange::new(project, files, by_hand));
        }
        self.write.finish(&changes, || {
            let mut page = Page::default();
            warnings.iter().for_each(|warning| page.warning(warning));
            page
        })
    }
}

fn left_cell(cell: &Occurrence) -> Remark {
    let text = match cell.cell {
        Some(_) => "a workbook can be changed only in a spreadsheet program",
        None => "this cell cannot be changed safely",
    };
    Remark {
        file: cell.file,
        place: cell.place(),
        text: text.to_owned(),
    }
}
