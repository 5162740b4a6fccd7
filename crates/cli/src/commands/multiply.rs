//! `loot multiply`.

use std::path::PathBuf;

use bevy_loot_core::{ItemId, format::parse_number, internal::normalize_name};

use super::many_files::{FileChange, PendingChange, WriteFlags, open_roots, require_item};
use crate::{
    editing::{self, Factor},
    failure::CommandResult,
    project::LoadFlags,
    render::{changes::add_effects, page::Page},
};

/// Multiplies an item's amounts or chances, in many files.
///
/// It changes the rules in the files and folders that you name, and keeps the rest of each file. It
/// shows the changed lines and what they do to the odds, and writes only with --write: all files,
/// or none.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("factor").required(true), after_help = "Examples:
  loot multiply gold assets --amount 1.2
  loot multiply ruby assets/loot/caves --chance 1/2 --write")]
pub struct MultiplyCommand {
    /// The item's id
    item: String,
    /// The files and folders to change
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Multiplies each amount; 1.2 gives 20% more
    #[arg(long, value_name = "FACTOR", group = "factor", value_parser = factor)]
    amount: Option<f64>,
    /// Multiplies each chance, and the item's share of each `pick`
    #[arg(long, value_name = "FACTOR", group = "factor", value_parser = factor)]
    chance: Option<f64>,
    /// Rounds no amount: where the result is not whole, the rule gets a `scale` and random rounding
    #[arg(long, conflicts_with = "chance")]
    exact: bool,
    #[command(flatten)]
    write: WriteFlags,
    #[command(flatten)]
    load: LoadFlags,
}

fn factor(text: &str) -> Result<f64, String> {
    if text.contains(['%', '％']) {
        return Err(
            "a percentage is ambiguous; write 1.2 for 20% more, or 0.2 for a fifth".to_owned(),
        );
    }
    match parse_number(text).map_err(|error| error.to_string())? {
        1.0 => Err("a factor of 1 changes nothing".to_owned()),
        factor if factor > 0.0 => Ok(factor),
        _ => Err("a factor must be above 0".to_owned()),
    }
}

impl MultiplyCommand {
    pub fn run(self) -> CommandResult {
        let item = ItemId::new(&normalize_name(&self.item));
        let factor = match (self.amount, self.exact) {
            (Some(factor), false) => Factor::Amounts(factor),
            (Some(factor), true) => Factor::ExactAmounts(factor),
            (None, _) => Factor::Chances(self.chance.expect("one factor is required")),
        };
        let roots = open_roots(&self.paths, &self.load)?;
        require_item(&roots, item)?;
        let mut changes = Vec::new();
        let mut page = Page::default();
        for root in roots {
            let project = &root.project;
            let named = project.named.iter().copied();
            let files = named
                .filter_map(|file| Some((file, project.on_disk(file)?.ok()?)))
                .collect();
            let done = editing::multiply(project.library(), &files, item, factor);
            let file_change = |(file, new)| {
                (
                    file,
                    FileChange {
                        old: files[&file].to_vec(),
                        new,
                    },
                )
            };
            let edited = done.files.into_iter().map(file_change).collect();
            let change = PendingChange::new(root, edited, done.refusals);
            for note in &done.notes {
                page.warning(format!("{}.", change.describe(note)));
            }
            changes.push(change);
        }
        self.write.finish(&changes, || {
            for change in &changes {
                add_effects(&mut page, &change.impact());
            }
            page
        })
    }
}
