//! What `loot rename` and `loot multiply` share: checking, showing and writing a change of many files.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::PathBuf,
};

use bevy_loot_core::{
    Diagnostic, ItemId, Library, analysis,
    format::{FilePath, Severity, printable},
    internal::{HashSet, text::counted},
};

use crate::{
    editing::{
        Remark,
        line_diff::{ChangedLine, changed_lines},
    },
    failure::{CommandResult, ExitStatus, Failure},
    project::{
        LoadFlags, Project,
        write::{Replacement, replace_files},
    },
    render::{
        output::{self, BAD, BOLD, DIM, GOOD},
        page::Page,
    },
};

#[derive(clap::Args)]
pub struct WriteFlags {
    /// Writes the files. Without it, the change is only shown
    #[arg(long)]
    write: bool,
    /// Goes on if some places must be changed by hand, such as the cells of a workbook
    #[arg(long)]
    partial: bool,
}

/// Opens every table under the asset roots of `paths`. It fails if any of them has an error.
pub fn open_roots(paths: &[PathBuf], flags: &LoadFlags) -> Result<Vec<Project>, Failure> {
    let mut projects = Project::open_all(paths, flags)?;
    for project in &mut projects {
        project.load(project.files_under_root(flags)?);
        project.fail_on_errors()?;
    }
    Ok(projects)
}

/// Fails unless a file of these projects names the item.
pub fn require_item(projects: &[Project], item: ItemId) -> Result<(), Failure> {
    let known = BTreeSet::from_iter(
        projects
            .iter()
            .flat_map(|project| project.workspace().items()),
    );
    match known.contains(item.as_str()) {
        true => Ok(()),
        false => Err(Failure::unknown("item", &item, known)),
    }
}

/// A change of the files under one asset root, which is not yet written.
pub struct PendingChange {
    /// It has the new texts as unsaved ones.
    pub project: Project,
    pub before: Library,
    files: BTreeMap<FilePath, Vec<u8>>,
    by_hand: Vec<Remark>,
}

impl PendingChange {
    pub fn new(
        mut project: Project,
        files: BTreeMap<FilePath, Vec<u8>>,
        by_hand: Vec<Remark>,
    ) -> Self {
        let before = project.library().clone();
        for (file, bytes) in &files {
            project.set_unsaved(*file, Some(bytes.clone()));
        }
        project.link();
        Self {
            project,
            before,
            files,
            by_hand,
        }
    }

    pub fn edited(&self) -> BTreeSet<FilePath> {
        self.files.keys().copied().collect()
    }

    pub fn describe(&self, remark: &Remark) -> String {
        format!(
            "{}:{}: {}",
            self.project.display_path(remark.file),
            remark.place,
            remark.text
        )
    }

    fn old_bytes(&self, file: FilePath) -> &[u8] {
        self.project
            .on_disk(file)
            .and_then(Result::ok)
            .unwrap_or_default()
    }

    /// A file that awaits a change by hand may have errors until then.
    fn rendered_errors(&self) -> String {
        let waiting = HashSet::from_iter(self.by_hand.iter().map(|remark| remark.file));
        let errors = analysis::edit_errors(&self.before, self.project.library(), &self.edited());
        let unexpected = errors
            .iter()
            .filter(|error| !waiting.contains(&error.file) || self.files.contains_key(&error.file));
        unexpected.map(|error| self.project.render(error)).collect()
    }

    fn print_new_warnings(&self) {
        let warnings = |library: &Library| {
            let all = library.diagnostics().into_iter();
            all.filter(|found: &Diagnostic| found.severity == Severity::Warning)
        };
        let known = HashSet::from_iter(warnings(&self.before).map(|old| (old.file, old.line)));
        for new in
            warnings(self.project.library()).filter(|new| !known.contains(&(new.file, new.line)))
        {
            output::message(&self.project.render(&new));
        }
    }

    /// The changed lines of each file, under their numbers.
    fn changed_lines(&self) -> String {
        let mut shown = String::new();
        for (&file, new) in &self.files {
            let path = self.project.display_path(file);
            shown += &format!("{BOLD}{}{BOLD:#}\n", printable(&path));
            for ChangedLine {
                is_added,
                line,
                text,
            } in changed_lines(file, self.old_bytes(file), new)
            {
                let (style, sign) = if is_added { (GOOD, '+') } else { (BAD, '-') };
                let text = text.replace('\t', "    ");
                shown += &format!(
                    "{DIM}{line:>5}{DIM:#} {style}{sign} {}{style:#}\n",
                    printable(&text)
                );
            }
            shown.push('\n');
        }
        shown
    }

    /// The file must be as it was read. A link is followed, so that it stays a link.
    fn replacement(&self, file: FilePath) -> Result<Replacement<'_>, Failure> {
        let refuse = |reason: String| {
            let path = self.project.display_path(file);
            Failure::Input(format!("nothing was changed, because `{path}` {reason}"))
        };
        let unreadable = |error| refuse(format!("cannot be read: {error}"));
        let path = fs::canonicalize(self.project.disk.path(file)).map_err(unreadable)?;
        if fs::metadata(&path)
            .map_err(unreadable)?
            .permissions()
            .readonly()
        {
            return Err(refuse("is read-only".to_owned()));
        }
        let old = self.old_bytes(file);
        if fs::read(&path).map_err(unreadable)? != old {
            return Err(refuse("changed on disk meanwhile".to_owned()));
        }
        Ok(Replacement {
            path,
            old: Some(old),
            new: &self.files[&file],
        })
    }
}

impl WriteFlags {
    /// Shows the changed lines and then the page from `effects`, and writes all files or none.
    pub fn finish(
        &self,
        changes: &[PendingChange],
        effects: impl FnOnce() -> Page,
    ) -> CommandResult {
        let by_hand = changes
            .iter()
            .flat_map(|change| change.by_hand.iter().map(|own| change.describe(own)));
        let by_hand = Vec::from_iter(by_hand);
        if !by_hand.is_empty() && !self.partial {
            by_hand.iter().for_each(|line| output::error(line));
            return Err(Failure::Input(format!(
                "nothing was changed, because of {}; --partial changes the rest, and leaves that to you",
                counted(by_hand.len(), "place")
            )));
        }
        let errors: String = changes.iter().map(PendingChange::rendered_errors).collect();
        if !errors.is_empty() {
            output::message(&errors);
            return Err(Failure::Input(
                "nothing was changed, because the new text would have errors".to_owned(),
            ));
        }

        changes.iter().for_each(PendingChange::print_new_warnings);
        let effects = effects();
        output::styled(&String::from_iter(
            changes.iter().map(PendingChange::changed_lines),
        ))?;
        effects.print()?;

        let count: usize = changes.iter().map(|change| change.files.len()).sum();
        let mut page = Page::default();
        for line in &by_hand {
            page.warning(format!("Change by hand: {line}."));
        }
        if count == 0 {
            page.text("No file changes.");
        } else if self.write {
            let all = changes
                .iter()
                .flat_map(|change| change.files.keys().map(|file| change.replacement(*file)));
            replace_files(&all.collect::<Result<Vec<_>, _>>()?).map_err(Failure::Input)?;
            page.good(format!("Changed {}.", counted(count, "file")));
        } else {
            page.text(format!(
                "Nothing is written yet. Add --write to change {}.",
                counted(count, "file")
            ));
        }
        output::styled("\n")?;
        page.print()?;
        Ok(ExitStatus::Success)
    }
}
