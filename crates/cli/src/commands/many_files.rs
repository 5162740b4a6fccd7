//! What `loot rename` and `loot multiply` share: checking, showing and writing a change of many files.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::PathBuf,
};

use bevy_loot_core::{
    Diagnostic, ItemId, Library,
    analysis::{self, Impact, PlanFile, Scenario},
    format::{FilePath, Severity, printable},
    internal::{
        DiffReportExt, FilePathExt, HashSet, PlanPair, PlanVersion, ScenarioExt, text::counted,
    },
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
        progress::Parallel,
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

/// Everything under one asset root.
pub struct Root {
    pub project: Project,
    pub plans: Vec<PlanFile>,
}

/// Opens every table and plan under the asset roots of `paths`. It fails if any of them has an error.
pub fn open_roots(paths: &[PathBuf], flags: &LoadFlags) -> Result<Vec<Root>, Failure> {
    let mut roots = Vec::new();
    for mut project in Project::open_with_plans(paths, flags)? {
        project.load(project.files_under_root(flags)?);
        let mut files = project.plans_under_root(flags)?;
        files.extend(&project.named_plans);
        let plans = project.load_plans(&files).into_iter();
        let plans = plans
            .map(|(_, plan)| plan.map_err(|errors| project.failure(&errors)))
            .collect::<Result<_, _>>()?;
        project.fail_on_errors()?;
        project.read_plan_texts(files);
        roots.push(Root { project, plans });
    }
    Ok(roots)
}

/// Fails unless a file under these roots names the item.
pub fn require_item(roots: &[Root], item: ItemId) -> Result<(), Failure> {
    let known = BTreeSet::from_iter(
        roots
            .iter()
            .flat_map(|root| root.project.workspace().items()),
    );
    match known.contains(item.as_str()) {
        true => Ok(()),
        false => Err(Failure::unknown("item", &item, known)),
    }
}

/// A change of the files under one asset root, which is not yet written.
pub struct PendingChange {
    /// It has the new texts as unsaved ones.
    project: Project,
    before: Library,
    plans: Vec<PlanFile>,
    files: BTreeMap<FilePath, FileChange>,
    by_hand: Vec<Remark>,
}

pub struct FileChange {
    pub old: Vec<u8>,
    pub new: Vec<u8>,
}

impl PendingChange {
    pub fn new(root: Root, files: BTreeMap<FilePath, FileChange>, by_hand: Vec<Remark>) -> Self {
        let Root { mut project, plans } = root;
        let before = project.library().clone();
        for (file, change) in files.iter().filter(|(file, _)| !file.is_plan()) {
            project.set_unsaved(*file, Some(change.new.clone()));
        }
        project.link();
        Self {
            project,
            before,
            plans,
            files,
            by_hand,
        }
    }

    fn edited_tables(&self) -> BTreeSet<FilePath> {
        self.files
            .keys()
            .copied()
            .filter(|file| !file.is_plan())
            .collect()
    }

    /// What the change does to every table and plan. It must not change a plan's own file.
    pub fn impact(&self) -> Impact {
        let libraries = [&self.before, self.project.library()];
        let mut impact =
            analysis::impact(libraries[0], libraries[1], &self.edited_tables(), &Parallel);
        let pair = |file: &PlanFile| {
            let [old, new] = libraries
                .map(|library| Some(PlanVersion::new(file, library, &Scenario::default())));
            PlanPair {
                name: file.path().to_string(),
                old,
                new,
            }
        };
        impact
            .diff
            .add_plans(&Vec::from_iter(self.plans.iter().map(pair)), &Parallel);
        impact
    }

    pub fn describe(&self, remark: &Remark) -> String {
        format!(
            "{}:{}: {}",
            self.project.display_path(remark.file),
            remark.place,
            remark.text
        )
    }

    /// The errors of each edited plan that had none.
    fn plan_errors(&self) -> Vec<Diagnostic> {
        let link = |file: &PlanFile, library| Scenario::default().plan(file, library).map(drop);
        let mut errors = Vec::new();
        for plan in self
            .plans
            .iter()
            .filter(|plan| link(plan, &self.before).is_ok())
        {
            if let Some(change) = self.files.get(&plan.path()) {
                let linked = PlanFile::parse(plan.path(), &change.new).and_then(|new| {
                    // Its tables may still await a change by hand.
                    link(&new, self.project.library()).or_else(|errors| {
                        match self.by_hand.is_empty() {
                            true => Err(errors),
                            false => Ok(()),
                        }
                    })
                });
                errors.extend(linked.err().into_iter().flatten());
            }
        }
        errors
    }

    /// A file that awaits a change by hand may have errors until then.
    fn rendered_errors(&self) -> String {
        let waiting = HashSet::from_iter(self.by_hand.iter().map(|remark| remark.file));
        let errors =
            analysis::edit_errors(&self.before, self.project.library(), &self.edited_tables());
        let errors = Vec::from_iter(errors.into_iter().chain(self.plan_errors()));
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
        for (&file, FileChange { old, new }) in &self.files {
            let path = self.project.display_path(file);
            shown += &format!("{BOLD}{}{BOLD:#}\n", printable(&path));
            for ChangedLine {
                is_added,
                line,
                text,
            } in changed_lines(file, old, new)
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
        let FileChange { old, new } = &self.files[&file];
        if fs::read(&path).map_err(unreadable)? != *old {
            return Err(refuse("changed on disk meanwhile".to_owned()));
        }
        Ok(Replacement {
            path,
            old: Some(old),
            new,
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
