//! One pass of linking: follows includes and references, applies patches, and compiles each table once.

pub(crate) mod declarations;
pub(crate) mod draft;
mod file;
pub(crate) mod patch;
pub(crate) mod references;
pub(crate) mod scope;

use std::{
    fmt::Display,
    sync::{Arc, OnceLock},
};

use self::{
    declarations::Declarations,
    draft::Draft,
    patch::{PatchId, ReadyPatch},
    scope::Scope,
};
use super::compiler::Compiler;
use crate::{
    Limit, Symbol, TableId,
    collections::{HashMap, HashSet, IndexMap},
    diagnostic::{Diagnostic, FilePath, Problem, Severity, Site, TablePath, did_you_mean},
    format::{Rule, TableFile},
    library::{Content, Library},
    recursion::ensure_stack,
    table::{
        Table,
        definitions::{Definitions, Namespace},
        node::Rules,
    },
};

/// What linking found out about one file.
#[derive(Default)]
pub(crate) struct Findings {
    pub(crate) diagnostics: Vec<Diagnostic>,
    errors: usize,
    /// False if something that it needs is broken, even where the error is another file's.
    pub(crate) incomplete: bool,
    pub(crate) tables: IndexMap<Option<Symbol>, Table>,
    pub(crate) used: HashSet<(Namespace, Symbol)>,
    pub(crate) patched_by: HashSet<PatchId>,
}

impl Findings {
    /// Each error costs a search for the nearest name, and a fault in a column repeats on every row.
    const MAX_ERRORS: usize = 100;

    pub(crate) fn has_enough_errors(&self) -> bool {
        self.errors >= Self::MAX_ERRORS
    }
}

/// A step on the way from the file being linked to the one being looked at, for showing a cycle.
struct Hop<T> {
    to: T,
    written_at: Site,
}

pub(crate) struct Linker<'l> {
    pub(crate) library: &'l Library,
    /// The files to compile afresh. Others are taken as they were last linked.
    stale: &'l HashSet<FilePath>,
    overlays: Arc<[FilePath]>,
    patches: Vec<ReadyPatch<'l>>,
    globals: Option<Option<Arc<[Arc<Rules>]>>>,
    scopes: HashMap<FilePath, Option<Arc<Scope>>>,
    tables: HashMap<TablePath, Option<Arc<Rules>>>,
    /// The indices of each table's goals, for the files that have been looked at.
    goals: HashMap<FilePath, HashMap<TablePath, Vec<usize>>>,
    including: IndexMap<FilePath, Site>,
    compiling: IndexMap<TablePath, Site>,
    pub(crate) findings: HashMap<FilePath, Findings>,
}

impl<'l> Linker<'l> {
    pub(crate) fn new(library: &'l Library, stale: &'l HashSet<FilePath>) -> Self {
        let mut linker = Self {
            library,
            stale,
            overlays: library.overlays().into(),
            patches: Vec::new(),
            globals: None,
            scopes: HashMap::default(),
            tables: HashMap::default(),
            goals: HashMap::default(),
            including: IndexMap::default(),
            compiling: IndexMap::default(),
            findings: HashMap::default(),
        };
        for overlay in library
            .overlays()
            .iter()
            .filter_map(|overlay| library.file(*overlay))
        {
            for (index, patch) in overlay.document().patches.iter().enumerate() {
                match ReadyPatch::new(patch, overlay.root(), index) {
                    Ok(patch) => linker.patches.push(patch),
                    Err(error) => linker.report(overlay.path(), error),
                }
            }
        }
        linker
    }

    pub(crate) fn findings(&mut self, file: FilePath) -> &mut Findings {
        self.findings.entry(file).or_default()
    }

    pub(crate) fn report(&mut self, owner: FilePath, diagnostic: Diagnostic) {
        let findings = self.findings(owner);
        let is_error = diagnostic.is_error();
        findings.errors += usize::from(is_error);
        findings.diagnostics.push(diagnostic);
        if is_error && findings.errors == Findings::MAX_ERRORS {
            let message = format!(
                "this file is checked only as far as its first {} errors",
                findings.errors
            );
            findings
                .diagnostics
                .push(Diagnostic::new(Severity::Error, owner, message));
        }
    }

    /// A file that `site` names. If it cannot be read, that is the error of `site`.
    fn open(&mut self, file: FilePath, site: &Site) -> Option<&'l Arc<Declarations>> {
        let reason = match self.library.content(file) {
            Some(Content::Parsed(declarations)) => return Some(declarations),
            Some(Content::Unreadable(reason)) => reason.as_str(),
            Some(Content::Rejected(_)) => return None,
            Some(Content::Awaited) | None => "it is not loaded",
        };
        let lower = file.as_str().to_lowercase();
        let is_other_case = |other: &FilePath| {
            other.as_str().len() == file.as_str().len()
                && other.as_str().to_lowercase() == lower
                && self.library.file(*other).is_some()
        };
        let is_worth_a_search = !self
            .findings
            .get(&site.file())
            .is_some_and(Findings::has_enough_errors);
        let other_case = is_worth_a_search
            .then(|| self.library.files().find(is_other_case))
            .flatten();
        let problem = Problem::new(format!("cannot read `{file}`: {reason}"))
            .help(
                "a path starts from this file's folder, or from the asset root after a leading `/`; letter case counts",
            )
            .suggest(other_case.map(|other| format!("letter case counts: the file is `{other}`")));
        self.report(site.file(), site.error(problem));
        None
    }

    /// The names that `file` may use. `None` if an include is broken.
    pub(crate) fn scope(&mut self, file: FilePath) -> Option<Arc<Scope>> {
        if let Some(known) = self.scopes.get(&file) {
            return known.clone();
        }
        let Some(Content::Parsed(own)) = self.library.content(file) else {
            return None;
        };
        self.including
            .entry(file)
            .or_insert_with(|| own.file.root().clone());
        let mut scope = Scope {
            files: vec![own.clone()],
            definitions: own.definitions.clone(),
            chain: 0,
            rarities: OnceLock::new(),
        };
        let mut listed: HashSet<FilePath> = HashSet::default();
        let mut complete = true;
        for (index, reference) in own.file.document().include.iter().enumerate() {
            let Some(included) =
                self.include(reference, own.file.root().key("include").index(index))
            else {
                complete = false;
                continue;
            };
            scope.chain = scope.chain.max(included.chain + 1);
            scope.files.extend(
                included
                    .files
                    .iter()
                    .filter(|other| listed.insert(other.file.path()))
                    .cloned(),
            );
            complete &= self.absorb(file, &mut scope.definitions, &included.definitions);
        }
        self.including.pop();
        if scope.chain > Limit::ReferenceChain.max() {
            self.report(
                file,
                own.file
                    .root()
                    .key("include")
                    .error(Problem::exceeds(Limit::ReferenceChain)),
            );
            complete = false;
        }
        let scope = complete.then(|| Arc::new(scope));
        self.scopes.insert(file, scope.clone());
        scope
    }

    fn include(&mut self, reference: &str, site: Site) -> Option<Arc<Scope>> {
        let whole_file = site
            .file()
            .resolve(reference)
            .and_then(|path| match path.name {
                None => Ok(path.file),
                Some(_) => Err(Problem::new("`include` takes a whole file")
                    .help("to run a table, use a `table` rule")),
            });
        let file = whole_file
            .map_err(|problem| self.report(site.file(), site.error(problem)))
            .ok()?;
        self.open(file, &site)?;
        if let Some(error) = cycle(
            &self.including,
            Hop {
                to: file,
                written_at: site.clone(),
            },
            "includes",
        ) {
            self.report(error.file, error);
            return None;
        }
        if !self.scopes.contains_key(&file) {
            self.including.insert(file, site);
        }
        ensure_stack(|| self.scope(file))
    }

    /// Merges definitions, and says whether they agree.
    pub(crate) fn absorb(
        &mut self,
        owner: FilePath,
        into: &mut Definitions,
        other: &Definitions,
    ) -> bool {
        let clashes = into.absorb(other);
        clashes
            .iter()
            .for_each(|clash| self.report(owner, clash.diagnostic(Severity::Error)));
        clashes.is_empty()
    }

    /// The rules of a table that `site` names, as written.
    fn written(&mut self, path: TablePath, site: &Site) -> Option<(&'l [Rule], Site)> {
        let file = &self.open(path.file, site)?.file;
        written_table(file, path.name)
            .map_err(|problem| self.report(site.file(), site.error(problem)))
            .ok()
    }

    /// The table at `path`, which `site` names. `None` if it is broken; the error has then been reported.
    pub(crate) fn table(&mut self, path: TablePath, site: &Site) -> Option<Arc<Rules>> {
        let (written, list_site) = self.written(path, site)?;
        if !self.stale.contains(&path.file) {
            return self
                .library
                .current(path)
                .map(|table| table.0.rules.clone());
        }
        if let Some(known) = self.tables.get(&path) {
            return known.clone();
        }
        if let Some(error) = cycle(
            &self.compiling,
            Hop {
                to: path,
                written_at: site.clone(),
            },
            "references",
        ) {
            self.report(error.file, error);
            return None;
        }
        // A chain is measured on the way back. One far past the limit is not followed to its end, for the stack's sake.
        if self.compiling.len() as u64 > 4 * Limit::ReferenceChain.max() {
            self.report(
                site.file(),
                site.error(Problem::exceeds(Limit::ReferenceChain)),
            );
            return None;
        }
        self.compiling.insert(path, site.clone());
        let id = table_id(self.library.file(path.file)?, path.name);
        let rules = ensure_stack(|| self.compile(id, path, written, &list_site, true));
        self.compiling.pop();
        self.tables.insert(path, rules.clone());
        rules
    }

    fn compile(
        &mut self,
        id: TableId,
        path: TablePath,
        written: &'l [Rule],
        site: &Site,
        patched: bool,
    ) -> Option<Arc<Rules>> {
        let mut applied = Vec::new();
        let drafts = Draft::list_of(written, site, 0).and_then(|mut drafts| {
            for patch in self
                .patches
                .iter()
                .filter(|patch| patched && patch.reaches(path))
            {
                if patch.apply(&mut drafts)? {
                    applied.push(patch.id);
                }
            }
            Ok(drafts)
        });
        let patched_by = applied.last().map(|patch| patch.overlay);
        self.findings(path.file).patched_by.extend(applied);
        let drafts = drafts.map_err(|error| self.report(path.file, error)).ok()?;
        Compiler::new(self, path.file, patched_by)
            .table(id, path, &drafts, site)
            .map(Arc::new)
    }
}

/// A table of `file`. One with no tables at all has an empty one of its own.
pub(crate) fn written_table(
    file: &TableFile,
    name: Option<Symbol>,
) -> Result<(&[Rule], Site), Problem> {
    let (document, path) = (file.document(), file.path());
    let Some(name) = name else {
        return match (&document.drops, document.tables.keys().next()) {
            (None, Some(first)) => Err(Problem::new(format!("`{path}` has no `drops` of its own"))
                .help(format!("name one of its tables, as in `{path}#{first}`"))),
            (drops, _) => Ok((
                drops.as_deref().unwrap_or_default(),
                file.root().key("drops"),
            )),
        };
    };
    let rules = document.tables.get(name.as_str()).ok_or_else(|| {
        Problem::new(format!("`{path}` has no table `{name}`"))
            .help("add it to that file's `tables`")
            .suggest(did_you_mean(&name, document.tables.keys()))
    })?;
    Ok((rules, file.root().key("tables").name(&name)))
}

pub(crate) fn table_id(file: &TableFile, name: Option<Symbol>) -> TableId {
    let id = file
        .document()
        .id
        .as_deref()
        .unwrap_or(file.path().as_str());
    name.map_or_else(|| id.into(), |name| format!("{id}#{name}").into())
}

/// The error, if `next` closes a cycle. It reads the same wherever the cycle was entered.
fn cycle<T: Copy + Ord + Display + std::hash::Hash>(
    trail: &IndexMap<T, Site>,
    next: Hop<T>,
    of: &str,
) -> Option<Diagnostic> {
    let start = trail.get_index_of(&next.to)?;
    let inside = trail[start + 1..].iter().map(|(to, site)| Hop {
        to: *to,
        written_at: site.clone(),
    });
    let mut hops: Vec<_> = inside.chain([next]).collect();
    let least = (0..hops.len()).min_by_key(|index| hops[*index].to)?;
    hops.rotate_left(least);
    let names: Vec<_> = hops
        .iter()
        .chain(hops.first())
        .map(|hop| hop.to.to_string())
        .collect();
    let problem =
        Problem::new(format!("a cycle of {of}: {}", names.join(" -> "))).help("remove one of them");
    Some(hops[0].written_at.error(problem))
}
