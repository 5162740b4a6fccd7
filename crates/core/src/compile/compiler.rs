//! The state of compiling one table: its errors, and the files and tables that it uses.

use std::sync::Arc;

use super::{
    draft::{Field, ListKey},
    files::FileSet,
    findings::Findings,
    scope::FileScope,
    spellings::Spellings,
};
use crate::{
    ItemId, Rarity, TableId,
    diagnostic::{Diagnostic, FilePath, Problem, Site, TablePath},
    formula::{FactRef, Local},
    support::collections::IndexMap,
    table::{
        analyze,
        definitions::{Definition, Definitions, Namespace},
        node::{Node, Rules},
        rule_analysis::FormulaReads,
    },
};

/// What the compiler needs from the linker. `None` means that an error has been reported.
pub(super) trait Resolver {
    /// The names that `file` may use.
    fn scope(&mut self, file: FilePath) -> Option<Arc<FileScope>>;
    /// The table at `path`, which `site` refers to.
    fn table(&mut self, path: TablePath, site: &Site) -> Option<Arc<Rules>>;
    fn findings(&mut self, file: FilePath) -> &mut Findings;

    /// Asks the game whether it has this item.
    fn check_item(&self, item: ItemId) -> Result<(), Problem>;
}

pub(super) struct Compiler<'c> {
    resolver: &'c mut dyn Resolver,
    pub(super) files: &'c dyn FileSet,
    /// The file that has the table.
    pub(super) owner: FilePath,
    /// The last overlay that patched this table.
    pub(super) patched_by: Option<FilePath>,
    scopes: IndexMap<FilePath, Arc<FileScope>>,
    refers_to: IndexMap<TablePath, Arc<Rules>>,
    /// From this table's files, and from the tables that it has referred to so far.
    pub(super) definitions: Definitions,
    pub(super) spellings: Spellings,
    pub(super) errors: usize,
    /// What the formulas of the rule that is being compiled have read so far.
    pub(super) reads: FormulaReads,
    /// What the formulas that are being compiled can read besides facts.
    pub(super) locals: Vec<Local>,
}

/// How the rules around a rule affect it.
#[derive(Clone, Copy, Default)]
pub(super) struct RulePosition {
    /// The list that it is an entry of, or `None` at the top of a table.
    pub(super) list: Option<ListKey>,
    /// Whether that list takes its `chance` as a share.
    pub(super) chance_is_share: bool,
    /// Whether that list is a `pick` with `pity`.
    pub(super) has_pity: bool,
    pub(super) rarity: Option<Rarity>,
    /// Inside `unique_items` or `skip_owned`, where even a sure entry may be skipped.
    pub(super) excludes_items: bool,
}

impl RulePosition {
    pub(super) fn in_list(self, list: ListKey) -> Self {
        Self {
            list: Some(list),
            chance_is_share: false,
            has_pity: false,
            ..self
        }
    }
}

impl<'c> Compiler<'c> {
    pub(super) fn new(
        resolver: &'c mut dyn Resolver,
        files: &'c dyn FileSet,
        owner: FilePath,
        patched_by: Option<FilePath>,
    ) -> Self {
        Self {
            resolver,
            files,
            owner,
            patched_by,
            scopes: IndexMap::default(),
            refers_to: IndexMap::default(),
            definitions: Definitions::default(),
            spellings: Spellings::default(),
            errors: 0,
            reads: FormulaReads::default(),
            locals: Vec::new(),
        }
    }

    /// Makes a table of the compiled `nodes`. `None` if there was an error.
    pub(super) fn finish(
        mut self,
        id: TableId,
        path: TablePath,
        nodes: Vec<Node>,
        site: &Site,
    ) -> Option<Rules> {
        let analysis = analyze::of_list(&nodes);
        if let Some(limit) = analysis.exceeded_limit() {
            self.error(site.key_error(Problem::exceeds(limit)));
        }
        let files = self
            .scopes
            .values()
            .flat_map(|scope| &scope.files)
            .map(|file| file.file.clone())
            .collect();
        let refers_to = self.refers_to.into_values().collect();
        (self.errors == 0).then_some(Rules {
            id,
            path,
            nodes,
            analysis,
            definitions: self.definitions,
            files,
            refers_to,
        })
    }

    pub(super) fn findings(&mut self) -> &mut Findings {
        self.resolver.findings(self.owner)
    }

    pub(super) fn mark_used(&mut self, fact: &FactRef) {
        self.findings().used.insert((Namespace::Fact, fact.name));
    }

    pub(super) fn error(&mut self, mut error: Diagnostic) {
        if let Some(overlay) = self.patched_by.filter(|_| error.file == self.owner) {
            error.message += &format!(" (`{overlay}` patches this table)");
        }
        self.errors += 1;
        self.findings().report(error);
    }

    pub(super) fn warn(&mut self, warning: Diagnostic) {
        self.findings().report(warning);
    }

    /// Reports a rule that lacks an entry. A mod may remove one, and that must not break the table.
    pub(super) fn error_unless_patched(&mut self, site: &Site, problem: Problem) {
        if self.patched_by.is_some() {
            self.warn(site.warning(problem));
        } else {
            self.error(site.error(problem));
        }
    }

    pub(super) fn check_item(&self, item: ItemId) -> Result<(), Problem> {
        self.resolver.check_item(item)
    }

    /// Reports an error if the rule has this key.
    pub(super) fn forbid_key<T>(&mut self, field: Option<Field<'_, T>>, problem: Problem) {
        if let Some(field) = field {
            self.error(field.site().key_error(problem));
        }
    }

    pub(super) fn report_err<T>(
        &mut self,
        result: Result<T, Problem>,
        site: impl FnOnce() -> Site,
    ) -> Option<T> {
        result
            .map_err(|problem| self.error(site().error(problem)))
            .ok()
    }

    /// The names that a key from `file` may use. A patched rule has keys from several files.
    pub(super) fn scope(&mut self, file: FilePath) -> Option<Arc<FileScope>> {
        if let Some(scope) = self.scopes.get(&file) {
            return Some(scope.clone());
        }
        let Some(scope) = self.resolver.scope(file) else {
            self.errors += 1;
            return None;
        };
        self.merge(&scope.definitions);
        self.scopes.insert(file, scope.clone());
        Some(scope)
    }

    fn merge(&mut self, other: &Definitions) {
        self.errors += usize::from(
            !self
                .resolver
                .findings(self.owner)
                .merge(&mut self.definitions, other),
        );
    }

    pub(super) fn definition(
        &mut self,
        namespace: Namespace,
        name: &str,
        site: &Site,
    ) -> Option<Arc<Definition>> {
        let found = self
            .scope(site.file())?
            .definitions
            .find(namespace, name)
            .cloned()
            .map_err(|problem| match namespace {
                Namespace::Counter if site.is_in_mapped_sheet() => problem.also(
                    "to give the other rows no counter, add `\"*\": \"\"` under `pity` in the \
                     mapping's `values`",
                ),
                _ => problem,
            });
        self.findings().used.insert((namespace, name.into()));
        self.report_err(found, || site.clone())
    }

    pub(super) fn reference(&mut self, written: &str, site: &Site) -> Option<Arc<Rules>> {
        let path = self.report_err(site.file().resolve(written), || site.clone())?;
        let Some(rules) = self.resolver.table(path, site) else {
            self.errors += 1;
            return None;
        };
        if self.refers_to.insert(path, rules.clone()).is_none() {
            self.merge(&rules.definitions);
        }
        Some(rules)
    }
}
