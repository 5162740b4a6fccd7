//! Loads both sides of a diff, and matches their tables.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use bevy_loot_core::{
    Table,
    analysis::{TablePair, TableVersion},
    format::{Document, FilePath, Syntax, TableFile, TablePath},
    internal::{SyntaxExt, TableFileExt},
};

use super::plans::{NEW, OLD, Plans};
use crate::{
    failure::Failure,
    project::{
        LoadFlags, Project,
        files::{absolute_path, is_assets, is_sheet_file, is_table_file, read},
    },
    render::output,
};

pub type Sides = (Vec<TablePair>, Plans);

/// Matches tables and plans by their path inside each folder.
pub fn from_folders(old: &Path, new: &Path, flags: &LoadFlags) -> Result<Sides, Failure> {
    let mut plans = Plans::default();
    let before = LoadedFolder::open(OLD, [old, new], flags, &mut plans)?;
    let after = LoadedFolder::open(NEW, [old, new], flags, &mut plans)?;
    // Those of the old side are either the same, or no longer true.
    after.projects.iter().for_each(Project::print_warnings);
    if before.unapplied_overlays != after.unapplied_overlays {
        output::warn("an overlay was edited too; name it with --overlay to see what that does");
    }
    Ok((pair_up(before.tables, after.tables), plans))
}

/// One side's tables, each with the key to match it by, and the name to show.
type KeyedTables<K> = Vec<(K, String, TableVersion)>;

struct LoadedFolder {
    projects: Vec<Project>,
    tables: KeyedTables<(PathBuf, Option<bevy_loot_core::Symbol>)>,
    unapplied_overlays: Vec<Document>,
}

impl LoadedFolder {
    fn open(
        side: usize,
        folders: [&Path; 2],
        flags: &LoadFlags,
        plans: &mut Plans,
    ) -> Result<Self, Failure> {
        let (folder, other_side) = (folders[side], folders[1 - side]);
        let absolute = absolute_path(folder)?;
        let flags = flags_for_side(flags, &absolute, &absolute_path(other_side)?)?;
        let mut tables = Vec::new();
        let mut unapplied_overlays = Vec::new();
        let mut projects = Project::open_with_plans(&[folder.to_owned()], &flags)?;
        for project in &mut projects {
            project.fail_on_errors()?;
            plans.add_named(side, project, &absolute)?;
            for path in &project.named {
                if let Some(file) = project.library().file(*path)
                    && file.is_overlay()
                    && !project.library().overlays().contains(path)
                {
                    unapplied_overlays.push(file.document().clone());
                }
            }
            for table in project.tables() {
                let path = table.path();
                let file = project.disk.path(path.file);
                let file = file.strip_prefix(&absolute).unwrap_or(&file).to_owned();
                tables.push((
                    (file, path.name),
                    project.display_path(path),
                    version(project, table),
                ));
            }
        }
        Ok(Self {
            projects,
            tables,
            unapplied_overlays,
        })
    }
}

/// A root or an overlay inside the other side is replaced by the same path inside this side.
fn flags_for_side(flags: &LoadFlags, side: &Path, other: &Path) -> Result<LoadFlags, Failure> {
    let on_this_side = |path: &Path| -> Result<PathBuf, Failure> {
        let path = absolute_path(path)?;
        // One side may be inside the other. A path then belongs to the inner one.
        let is_own =
            path.starts_with(side) && !(other.starts_with(side) && path.starts_with(other));
        match path.strip_prefix(other) {
            Ok(rest) if !is_own => Ok(side.join(rest)),
            _ => Ok(path),
        }
    };
    let mut own = LoadFlags::default();
    for overlay in &flags.overlay {
        let overlay = on_this_side(overlay)?;
        // If only one side has the overlay, adding or removing it is part of the edit.
        if overlay.exists() {
            own.overlay.push(overlay);
        }
    }
    if let Some(root) = &flags.root {
        let root = on_this_side(root)?;
        if side.starts_with(&root) || root.starts_with(side) {
            own.root = Some(root);
        }
    }
    Ok(own)
}

/// Matches the tables of two versions of a file, and those of every file that uses it.
pub fn from_files(old: &Path, new: &Path, flags: &LoadFlags) -> Result<Sides, Failure> {
    if let Some(pairs) = from_mapped_sheets(old, new, flags)? {
        return Ok(pairs);
    }
    let (mut after, path) = Project::open_at(new, flags)?;
    after.fail_on_errors()?;
    let (old_alone, old_path) = Project::open_at(old, &LoadFlags::default())?;
    // A copy of a mapping file may not find its sheet from where it is.
    let in_new_place = || TableFile::parse(path.file, old_alone.on_disk(old_path.file)?.ok()?).ok();
    let old_file = old_alone
        .library()
        .file(old_path.file)
        .cloned()
        .or_else(in_new_place);
    let old_file = old_file.ok_or_else(|| Failure::Tables(old_alone.rendered_errors()))?;

    // An overlay has no effect until it is applied.
    if old_file.is_overlay()
        || after
            .library()
            .file(path.file)
            .is_some_and(TableFile::is_overlay)
    {
        after.add_overlay(path.file);
        after.link();
        after.fail_on_errors()?;
    }

    // Put the old text in the new file's place, so that the tables that use the file get it too.
    let old_in_place = TableFile::from_document(path.file, old_file.document().clone());
    let mut before = after.with_file(old_in_place);
    before.link();
    let works_in_place = before.fail_on_errors().is_ok();
    let has_own_assets = old_alone.disk.root != after.disk.root
        && is_assets(&old_alone.disk.root)
        && flags.overlay.is_empty()
        && old_alone.fail_on_errors().is_ok();
    let old_project = if works_in_place && !has_own_assets {
        &before
    } else {
        &old_alone
    };
    old_project.fail_on_errors()?;

    if path.name.is_some() || old_path.name.is_some() {
        let old_path = TablePath {
            file: *old_project.named.first().expect("one file was named"),
            ..old_path
        };
        let pair = TablePair {
            name: after.display_path(path),
            old: Some(version(old_project, &old_project.table(old_path)?)),
            new: Some(version(&after, &after.table(path)?)),
        };
        return Ok((vec![pair], Plans::default()));
    }
    let keyed_tables = |project: &Project| {
        let keyed = project.tables().map(|table| {
            let name = table.path().name;
            let shown = after.display_path(TablePath { name, ..path });
            (name, shown, version(project, table))
        });
        keyed.collect()
    };
    let mut pairs = pair_up(keyed_tables(old_project), keyed_tables(&after));
    if !works_in_place {
        output::warn(
            "the old file does not work in the new one's place, so the tables that use it are left out",
        );
        return Ok((pairs, Plans::default()));
    }

    let old_on_disk = old_alone.disk.path(old_path.file);
    let mut others = after.files_under_root(flags)?;
    // A folder of old copies is no part of the new side, unless both are in one `assets`.
    let old_root = Some(&old_alone.disk.root).filter(|own| !after.disk.root.starts_with(own));
    let old_root = old_root.filter(|_| flags.root.is_none());
    let disk = after.disk.clone();
    let is_other = |file: FilePath| {
        let path = disk.path(file);
        path != old_on_disk && old_root.is_none_or(|own| !path.starts_with(own))
    };
    others.retain(|file| is_other(*file));
    before.load(others.iter().copied());
    after.load(others);
    let mut plans = Plans::default();
    let mut own_plans = plans.under_root(&mut after, flags)?;
    own_plans.retain(|plan| is_other(plan.path()));
    before.load(
        own_plans
            .iter()
            .flat_map(|plan| plan.sources())
            .map(|(table, _)| table.file),
    );
    plans.add(OLD, &before, &own_plans, &disk.root);
    plans.add(NEW, &after, &own_plans, &disk.root);
    for table in after.library().tables() {
        if table.path().file != path.file
            && let Some(old_table) = before.library().table(table.path())
            && !old_table.is_written_like(table)
        {
            pairs.push(TablePair {
                name: after.display_path(table.path()),
                old: Some(version(&before, old_table)),
                new: Some(version(&after, table)),
            });
        }
    }
    if after.fail_on_errors().is_err() || before.fail_on_errors().is_err() {
        output::warn(
            "other tables under the asset root have errors on one side or both, and are left out",
        );
    }
    Ok((pairs, plans))
}

/// If mapping files read `new`, the tables with each version of that sheet.
fn from_mapped_sheets(old: &Path, new: &Path, flags: &LoadFlags) -> Result<Option<Sides>, Failure> {
    if is_table_file(new) || !is_sheet_file(new) {
        return Ok(None);
    }
    let (mut project, sheet) = Project::open_root_of(new, flags)?;
    if !project
        .workspace()
        .texts
        .sheets()
        .any(|own| own.path() == sheet)
    {
        return Ok(None);
    }
    let keyed_tables = |project: &Project| {
        project.fail_on_errors()?;
        let keyed = |table: &Table| {
            (
                table.path(),
                project.display_path(table.path()),
                version(project, table),
            )
        };
        Ok(project.library().tables().map(keyed).collect())
    };
    let after = keyed_tables(&project)?;
    let mut plans = Plans::default();
    let own_plans = plans.under_root(&mut project, flags)?;
    plans.add(NEW, &project, &own_plans, &project.disk.root);
    project.set_unsaved(sheet, Some(read(old)?));
    project.link();
    let before = keyed_tables(&project).inspect_err(|_: &Failure| {
        output::warn(&format!(
            "these errors are in `{}`, read in the new sheet's place",
            old.display()
        ));
    })?;
    plans.add(OLD, &project, &own_plans, &project.disk.root);
    Ok(Some((pair_up(before, after), plans)))
}

fn version(project: &Project, table: &Table) -> TableVersion {
    TableVersion::new(table.clone(), project.library().occasion(table.path()))
}

/// Whether it is the only tab or source of a sheet, which is also the file's own table.
fn is_only_tab(table: &Table) -> bool {
    let path = table.path();
    let document = table.file().document();
    let is_sheet =
        Syntax::of(path.file).is_none_or(Syntax::is_sheet) || table.file().sheet().is_some();
    let rules = path
        .name
        .and_then(|name| document.tables.get(name.as_str()));
    is_sheet && rules.is_some() && rules == document.drops.as_ref()
}

fn pair_up<K: Ord>(old: KeyedTables<K>, new: KeyedTables<K>) -> Vec<TablePair> {
    let mut pairs: BTreeMap<K, TablePair> = BTreeMap::new();
    for (key, name, version) in old {
        let pair = pairs.entry(key).or_default();
        pair.name = name;
        pair.old = Some(version);
    }
    for (key, name, version) in new {
        let pair = pairs.entry(key).or_default();
        pair.name = name;
        pair.new = Some(version);
    }
    // Its changes are shown once, under the file's name.
    pairs.retain(|_, pair| !pair.tables().all(is_only_tab));
    pairs.into_values().collect()
}
