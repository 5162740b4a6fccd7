//! Which table before the edit is which table after it.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use bevy_loot::{
    Table,
    format::{TableFile, TablePath},
};

use super::{Diff, Pair};
use crate::{
    args::Loading,
    failure::Failure,
    output,
    project::{Project, is_assets, located},
};

impl Diff {
    /// The flags for one side. A root or an overlay inside the other side stands for its twin in this one.
    fn loading_for(&self, side: &Path, other: &Path) -> Result<Loading, Failure> {
        let (side, other) = (located(side)?, located(other)?);
        let twin = |path: &PathBuf| {
            let path = located(path)?;
            let is_own =
                path.starts_with(&side) && !(other.starts_with(&side) && path.starts_with(&other));
            Ok(path
                .strip_prefix(&other)
                .ok()
                .filter(|_| !is_own)
                .map_or_else(|| path.clone(), |rest| side.join(rest)))
        };
        let overlays = self
            .loading
            .overlay
            .iter()
            .map(twin)
            .collect::<Result<Vec<_>, Failure>>()?;
        let root = self
            .loading
            .root
            .as_ref()
            .map(twin)
            .transpose()?
            .filter(|root| side.starts_with(root) || root.starts_with(&side));
        // An overlay that only one side has is part of the edit.
        Ok(Loading {
            overlay: overlays
                .into_iter()
                .filter(|overlay| overlay.exists())
                .collect(),
            root,
        })
    }

    pub(super) fn folders(&self) -> Result<Vec<Pair>, Failure> {
        let (mut pairs, mut unapplied) = (BTreeMap::new(), [Vec::new(), Vec::new()]);
        for (side, other, is_new) in [(&self.old, &self.new, false), (&self.new, &self.old, true)] {
            let folder = located(side)?;
            for project in
                Project::open_good(std::slice::from_ref(side), &self.loading_for(side, other)?)?
            {
                let idle = project
                    .named
                    .iter()
                    .filter(|file| !project.library.overlays().contains(file));
                let overlays = idle
                    .filter_map(|file| project.library.file(*file))
                    .filter(|file| is_overlay(file));
                unapplied[usize::from(is_new)].extend(overlays.map(|file| file.document().clone()));
                for table in project.tables() {
                    let file = project.root.join(table.path().file.as_str());
                    let key = (
                        file.strip_prefix(&folder).unwrap_or(&file).to_owned(),
                        table.path().name,
                    );
                    add(&mut pairs, key, project.shown(table.path()), table, is_new);
                }
            }
        }
        if unapplied[0] != unapplied[1] {
            output::warn("an overlay was edited too; name it with --overlay to see what that does");
        }
        Ok(pairs.into_values().collect())
    }

    pub(super) fn files(&self) -> Result<Vec<Pair>, Failure> {
        let (mut after, path) = Project::open_at(&self.new, &self.loading)?;
        after.refuse_errors()?;
        let (alone, old_path) = Project::open_at(
            &self.old,
            &Loading {
                overlay: Vec::new(),
                root: None,
            },
        )?;
        let old_file = alone
            .library
            .file(old_path.file)
            .ok_or_else(|| Failure::Tables(alone.rendered_errors()))?;

        // An overlay does nothing until it is applied.
        if [Some(old_file), after.library.file(path.file)]
            .into_iter()
            .flatten()
            .any(is_overlay)
        {
            after.library.add_overlay(path.file);
            after.load([]);
            after.refuse_errors()?;
        }

        // With the old text in the new file's place, the edit reaches every table that uses the file.
        let mut before = after.blank();
        before.library.insert(TableFile::from_document(
            path.file,
            old_file.document().clone(),
        ));
        before.load([]);
        let fits = before.refuse_errors().is_ok();
        let has_own_tree =
            alone.root != after.root && is_assets(&alone.root) && self.loading.overlay.is_empty();
        let old = if fits && !(has_own_tree && alone.refuse_errors().is_ok()) {
            &before
        } else {
            &alone
        };
        old.refuse_errors()?;

        if path.name.is_some() || old_path.name.is_some() {
            let old_path = TablePath {
                file: *old.named.first().expect("one file was named"),
                ..old_path
            };
            return Ok(vec![Pair {
                shown: after.shown(path),
                old: Some(old.table(old_path)?),
                new: Some(after.table(path)?),
            }]);
        }
        let mut pairs = BTreeMap::new();
        for (project, is_new) in [(old, false), (&after, true)] {
            for table in project.tables() {
                let own = TablePath {
                    file: path.file,
                    name: table.path().name,
                };
                add(&mut pairs, own, after.shown(own), table, is_new);
            }
        }
        let mut pairs: Vec<_> = pairs.into_values().collect();
        if !fits {
            output::warn(
                "the old file does not work in the new one's place, so the tables that use it are left out",
            );
            return Ok(pairs);
        }

        let old_real = alone.root.join(old_path.file.as_str());
        let mut others =
            after.neighbours(if self.loading.root.is_some() || is_assets(&after.root) {
                usize::MAX
            } else {
                1
            })?;
        others.retain(|file| after.root.join(file.as_str()) != old_real);
        before.load(others.iter().copied());
        after.load(others);
        for new in after
            .library
            .tables()
            .filter(|table| table.path().file != path.file)
        {
            let old = before
                .library
                .table(new.path())
                .filter(|old| !old.is_written_like(new));
            pairs.extend(old.map(|old| Pair {
                shown: after.shown(new.path()),
                old: Some(old.clone()),
                new: Some(new.clone()),
            }));
        }
        if after.refuse_errors().is_err() || before.refuse_errors().is_err() {
            output::warn(
                "other tables under the asset root have errors on one side or both, and are left out",
            );
        }
        Ok(pairs)
    }
}

fn is_overlay(file: &TableFile) -> bool {
    !file.document().patches.is_empty() || !file.document().global.is_empty()
}

fn add<K: Ord>(pairs: &mut BTreeMap<K, Pair>, key: K, shown: String, table: &Table, is_new: bool) {
    let pair = pairs.entry(key).or_insert(Pair {
        shown: String::new(),
        old: None,
        new: None,
    });
    pair.shown = shown;
    *(if is_new { &mut pair.new } else { &mut pair.old }) = Some(table.clone());
}
