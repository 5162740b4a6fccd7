//! `loot rename`.

use std::{collections::BTreeMap, path::PathBuf};

use bevy_loot_core::{
    ItemId,
    format::FilePath,
    internal::{IndexSet, normalize_name},
};

use super::many_files::{FileChange, PendingChange, WriteFlags, open_roots, require_item};
use crate::{
    editing::{Remark, from_text, to_text},
    failure::{CommandResult, Failure},
    ide::{Occurrence, RenameError},
    project::{LoadFlags, Project, files::read},
    render::page::Page,
};

/// Gives an item another id, in every file.
///
/// It changes every table and plan under the asset root, and keeps the rest of each file. It shows the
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
        let roots = open_roots(&self.paths, &self.load)?;
        require_item(&roots, ItemId::new(&old))?;
        let mut changes = Vec::new();
        let mut warnings = IndexSet::default();
        for root in roots {
            let workspace = root.project.workspace();
            let rename = match workspace.rename_item(&old, &self.new) {
                Err(RenameError::NoName) => continue,
                other => other.map_err(|error| {
                    Failure::usage(format!("cannot rename `{old}` to `{}`: {error}", self.new))
                })?,
            };
            let mut files = BTreeMap::new();
            for (file, text) in workspace.edited_texts(&rename.edits) {
                files.insert(file, file_change(&root.project, file, &text)?);
            }
            warnings.extend(rename.save_warnings);
            let by_hand = rename.left.iter().map(left_cell).collect();
            changes.push(PendingChange::new(root, files, by_hand));
        }
        self.write.finish(&changes, || {
            let mut page = Page::default();
            warnings.iter().for_each(|warning| page.warning(warning));
            page
        })
    }
}

/// A plan's bytes are not kept, so the file is read again. It must still have the text that was renamed.
fn file_change(project: &Project, file: FilePath, text: &str) -> Result<FileChange, Failure> {
    let old = read(&project.disk.path(file))?;
    if project.workspace().text(file) != to_text(file, &old).ok().as_deref() {
        let path = project.display_path(file);
        return Err(Failure::Input(format!(
            "nothing was changed, because `{path}` changed on disk meanwhile"
        )));
    }
    let new = from_text(file, &old, text).map_err(|errors| project.failure(&errors))?;
    Ok(FileChange { old, new })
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
