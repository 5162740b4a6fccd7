//! One pass of linking: follows includes and references, applies patches, and compiles each table
//! once.

use std::{
    cell::OnceCell,
    fmt::Display,
    sync::{Arc, OnceLock},
};

use super::{
    affixes,
    compiler::{Compiler, Resolver, RulePosition},
    declarations::Declarations,
    draft::{Draft, ListKey, field},
    files::{Content, FileSet, table_id, written_table},
    findings::Findings,
    goal,
    patch::{self, CompiledPatch},
    pick_items, rule,
    scope::FileScope,
    warnings,
};
use crate::{
    ItemId, Limit, Symbol, TableId,
    diagnostic::{Diagnostic, FilePath, Problem, Site, TablePath},
    format::Rule,
    support::{
        collections::{HashMap, HashSet, IndexMap},
        recursion::ensure_stack,
    },
    table::{Root, Table, definitions::Namespace, node::Rules},
};

/// An include or a table reference, for reporting a cycle.
struct Reference<T> {
    to: T,
    written_at: Site,
}

pub(crate) struct Linker<'l> {
    files: &'l dyn FileSet,
    /// The files to compile again. The others keep the tables of their last link.
    stale: &'l HashSet<FilePath>,
    overlays: Arc<[FilePath]>,
    patches: Vec<CompiledPatch<'l>>,
    globals: Option<Option<Arc<[Arc<Rules>]>>>,
    scopes: HashMap<FilePath, Option<Arc<FileScope>>>,
    tables: HashMap<TablePath, Option<Arc<Rules>>>,
    /// The indices of each table's goals, for the files linked so far.
    goals: HashMap<FilePath, HashMap<TablePath, Vec<usize>>>,
    /// The files whose includes are being followed, outermost first.
    including: IndexMap<FilePath, Site>,
    /// The tables that are being compiled, outermost first.
    compiling: IndexMap<TablePath, Site>,
    /// Found only when the game refuses an id.
    affixes: OnceCell<HashSet<ItemId>>,
    pub(crate) findings: HashMap<FilePath, Findings>,
}

impl<'l> Linker<'l> {
    pub(crate) fn new(files: &'l dyn FileSet, stale: &'l HashSet<FilePath>) -> Self {
        let file = |path: &FilePath| files.file(*path);
        let overlays = files.overlays().iter().filter_map(file);
        Self {
            files,
            stale,
            overlays: files.overlays().into(),
            patches: CompiledPatch::all(stale.iter().filter_map(file), overlays),
            globals: None,
            scopes: HashMap::default(),
            tables: HashMap::default(),
            goals: HashMap::default(),
            including: IndexMap::default(),
            compiling: IndexMap::default(),
            affixes: OnceCell::new(),
            findings: HashMap::default(),
        }
    }

    /// Links one file: validates its declarations, and compiles its tables and goals.
    pub(crate) fn link_file(&mut self, path: FilePath) {
        let Some(Content::Parsed(own)) = self.files.content(path) else {
            return;
        };
        let document = own.file.document();
        let root = own.file.root();
        self.findings(path)
            .diagnostics
            .extend(own.diagnostics.iter().cloned());
        for (index, patch) in document.patches.iter().enumerate() {
            if let Err(error) = CompiledPatch::new(patch, root, index) {
                self.report(path, error);
            }
        }
        let Some(scope) = self.scope(path) else {
            self.findings(path).incomplete = true;
            return;
        };
        self.check_items(own, &scope);
        self.check_counters(own, &scope);
        if !self.overlays.contains(&path) && !document.global.is_empty() {
            // An overlay that is not in use is still validated.
            self.global_rules(path);
        }

        let mut names = Vec::new();
        if document.has_own_table() {
            names.push(None);
        }
        names.extend(document.tables.keys().map(|name| Some(name.into())));
        for name in names {
            if let Some(name) = name.filter(|name: &Symbol| {
                name.is_empty() || name.contains('#') || name.trim() != name.as_str()
            }) {
                let problem = Problem::new(
                    "a table's name cannot be empty, contain `#`, or start or end with a space",
                );
                self.report(path, root.key("tables").name(&name).key_error(problem));
            }
            match self.root(TablePath { file: path, name }) {
                Some(table) => {
                    self.findings(path).tables.insert(name, table);
                }
                None => self.findings(path).incomplete = true,
            }
        }
        self.check_own_patches(path);
        for (index, goal) in document.goals.iter().enumerate() {
            let site = root.key("goals").index(index);
            match goal::table(goal, &site) {
                Ok(_) if goal.table.is_none() && !document.has_own_table() => {
                    let problem = Problem::new("this goal does not say which table it measures");
                    let help = format!(
                        "name one with the key `table`; {}",
                        own.file.list_of_tables()
                    );
                    self.report(path, site.error(problem.help(help)));
                }
                Ok(table) => {
                    self.written(table, &site.key("table"));
                }
                Err(error) => self.report(path, error),
            }
        }
    }

    /// A table as the root of a roll, with the global rules and its goals.
    pub(crate) fn root(&mut self, path: TablePath) -> Option<Table> {
        let file = self.files.file(path.file)?;
        // Compile both before returning, to report the errors of both.
        let rules = self.table(path, file.root());
        let globals = self.globals()?;
        let rules = rules?;
        let mut analysis = rules.analysis;
        let mut definitions = rules.definitions.clone();
        for global in globals.iter() {
            analysis = analysis.and(global.analysis);
            if !self
                .findings(path.file)
                .merge(&mut definitions, &global.definitions)
            {
                return None;
            }
        }
        if let Some(limit) = analysis.exceeded_limit() {
            let problem = Problem::new(format!(
                "with the overlays' global rules, `{path}` exceeds {limit}"
            ));
            self.report(path.file, file.root().error(problem));
            return None;
        }
        let rarities = self.scope(path.file)?.rarities();
        let overlays = self.overlays.clone();
        let mut root = Root {
            parts: Box::default(),
            rules,
            globals,
            overlays,
            analysis,
            has_resets: definitions.has_resets(),
            definitions,
            goals: Vec::new(),
            dependencies: OnceLock::new(),
            owned_counts: OnceLock::new(),
            file: file.clone(),
            rarities,
        };
        let goals = self
            .goals
            .entry(path.file)
            .or_insert_with(|| goal::by_table(file))
            .get(&path)
            .cloned();
        for index in goals.into_iter().flatten() {
            match goal::compile(
                &file.document().goals[index],
                &file.root().key("goals").index(index),
                &root,
            ) {
                Ok(goal) => root.goals.push(goal),
                Err(error) => self.report(path.file, error),
            }
        }
        Some(Table(Arc::new(root)))
    }

    /// Each overlay's `global` rules.
    fn globals(&mut self) -> Option<Arc<[Arc<Rules>]>> {
        if self.globals.is_none() {
            let overlays = self.overlays.clone();
            let compiled: Vec<_> = overlays
                .iter()
                .map(|overlay| self.global_rules(*overlay))
                .collect();
            self.globals = Some(compiled.into_iter().collect());
        }
        self.globals.clone().flatten()
    }

    fn global_rules(&mut self, overlay: FilePath) -> Option<Arc<Rules>> {
        let file = self.files.file(overlay)?;
        let id = table_id(file, Some("#global".into()));
        self.compile(
            id,
            overlay.into(),
            &file.document().global,
            &file.root().key("global"),
            false,
        )
    }

    /// The patches of an overlay are checked by the lint, which needs every file.
    fn check_own_patches(&mut self, file: FilePath) {
        let found = self.findings.get_mut(&file);
        let Some(found) = found.filter(|found| !found.incomplete) else {
            return;
        };
        for own in &self.patches {
            if own.is_own() && own.file() == file && !found.patched_by.contains(&own.id) {
                found.report(patch::unmatched(&own.site));
            }
        }
    }

    fn check_items(&mut self, own: &Declarations, scope: &FileScope) {
        for error in pick_items::check_weights(own, scope) {
            self.report(own.file.path(), error);
        }
        for info in own.items.iter().flat_map(|items| items.values()) {
            if self.findings(own.file.path()).has_max_errors() {
                return;
            }
            let site = || own.file.root().key("items").name(&info.id);
            if let Some(Err(problem)) = info.rarity.map(|rarity| scope.rarity(&rarity)) {
                self.report(own.file.path(), site().key("rarity").error(problem));
            }
            if let Err(problem) = self.check_item(info.id) {
                self.report(own.file.path(), site().key_error(problem));
            }
            if let Some(bag) = info.opens {
                self.written(bag, &site().key("opens"));
            }
        }
    }

    fn check_counters(&mut self, own: &Declarations, scope: &FileScope) {
        for (name, counter) in &own.file.document().pity {
            let site = own.file.root().key("pity").name(name);
            let rarity = counter
                .rarity
                .iter()
                .map(|rarity| (site.key("rarity"), scope.rarity(rarity).err()));
            let items = counter.items.iter().flatten().enumerate();
            let items = items.map(|(index, item)| {
                (
                    site.key("items").index(index),
                    scope.item(item.into()).err(),
                )
            });
            let resets = counter.reset_by.iter().enumerate().map(|(index, other)| {
                (
                    site.key("reset_by").index(index),
                    scope.definitions.find(Namespace::Counter, other).err(),
                )
            });
            for (site, problem) in rarity.chain(items).chain(resets) {
                if self.findings(site.file()).has_max_errors() {
                    return;
                }
                if let Some(problem) = problem {
                    self.report(site.file(), site.error(problem));
                }
            }
        }
    }

    fn report(&mut self, owner: FilePath, diagnostic: Diagnostic) {
        self.findings(owner).report(diagnostic);
    }

    /// A file that `site` names. If it cannot be read, the error is reported at `site`.
    fn open(&mut self, file: FilePath, site: &Site) -> Option<&'l Arc<Declarations>> {
        let reason = match self.files.content(file) {
            Some(Content::Parsed(declarations)) => return Some(declarations),
            Some(Content::Unreadable(reason)) => reason.as_str(),
            Some(Content::Rejected(_)) => return None,
            Some(Content::Awaited) | None => "it is not loaded",
        };
        let lower = file.as_str().to_lowercase();
        let is_other_case = |other: &FilePath| {
            other.as_str().len() == file.as_str().len()
                && other.as_str().to_lowercase() == lower
                && self.files.file(*other).is_some()
        };
        let should_search = !self
            .findings
            .get(&site.file())
            .is_some_and(Findings::has_max_errors);
        let other_case = should_search
            .then(|| self.files.paths().into_iter().find(is_other_case))
            .flatten();
        let help = match file.without_source() {
            Some(in_game) => format!(
                "a path stays in this file's asset source; for a file of the game, write \
                 \"assets://{in_game}\""
            ),
            None => "a path starts from this file's folder, or from the asset root after a \
                     leading `/`; letter case counts"
                .to_owned(),
        };
        let problem = Problem::new(format!("cannot read `{file}`: {reason}"))
            .help(help)
            .suggest(other_case.map(|other| format!("letter case counts: the file is `{other}`")));
        self.report(site.file(), site.error(problem));
        None
    }

    fn include(&mut self, reference: &str, site: Site) -> Option<Arc<FileScope>> {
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
        if let Some((owner, error)) = cycle(
            &self.including,
            Reference {
                to: file,
                written_at: site.clone(),
            },
            "includes",
        ) {
            self.report(owner, error);
            return None;
        }
        if !self.scopes.contains_key(&file) {
            self.including.insert(file, site);
        }
        ensure_stack(|| self.scope(file))
    }

    /// The rules of a table that `site` names, as written.
    fn written(&mut self, path: TablePath, site: &Site) -> Option<(&'l [Rule], Site)> {
        let file = &self.open(path.file, site)?.file;
        written_table(file, path.name.as_deref())
            .map_err(|mut problem| {
                if site.is_in_mapped_sheet() && path.file == site.file() {
                    problem = problem.also(
                        "if these are the tables of another file, add `\"table\": {\"*\": \
                         \"FILE.loot.ron#*\"}` to the mapping's `values`",
                    );
                }
                self.report(site.file(), site.error(problem));
            })
            .ok()
    }

    /// Gives each `pick_items` its entries. `None` if there was an error.
    fn add_picked_items(&mut self, drafts: &mut [Draft<'l>], owner: FilePath) -> Option<()> {
        let mut is_complete = true;
        pick_items::for_each_new(drafts, &mut |draft| match self.picked_items(draft, owner) {
            Some(entries) => draft.lists.push((ListKey::Pick, entries)),
            None => is_complete = false,
        });
        is_complete.then_some(())
    }

    fn picked_items(&mut self, draft: &Draft<'_>, owner: FilePath) -> Option<Vec<Draft<'l>>> {
        let written =
            field!(draft, pick_items).filter(|_| !self.findings(owner).has_max_errors())?;
        let scope = self.scope(written.file())?;
        let mut files = Vec::new();
        for file in &scope.files {
            files.push(&**self.open(file.file.path(), draft.site())?);
        }
        let made = &mut self.findings(owner).picked_items;
        let entries = pick_items::entries(written, &scope, &files, made);
        entries.map_err(|error| self.report(owner, error)).ok()
    }

    fn compile(
        &mut self,
        id: TableId,
        path: TablePath,
        written: &'l [Rule],
        site: &Site,
        patched: bool,
    ) -> Option<Arc<Rules>> {
        let drafts = Draft::list_of(written, site, 0);
        let mut drafts = drafts.map_err(|error| self.report(path.file, error)).ok()?;
        self.add_picked_items(&mut drafts, path.file)?;
        let mut patched_by = None;
        for index in 0..self.patches.len() {
            let patch = &self.patches[index];
            if !patched || !patch.targets(path) {
                continue;
            }
            let (patch, changed) = (patch.id, patch.apply(&mut drafts));
            if changed
                .map_err(|error| self.report(path.file, error))
                .ok()?
            {
                // A file's own patch gets none of the leniency that a mod does.
                patched_by = Some(patch.overlay).filter(|file| *file != path.file);
                self.findings(path.file).patched_by.insert(patch);
                self.add_picked_items(&mut drafts, path.file)?;
            }
        }
        let files = self.files;
        let mut compiler = Compiler::new(self, files, path.file, patched_by);
        compiler.scope(path.file)?;
        let nodes = rule::list(&mut compiler, &drafts, RulePosition::default());
        if compiler.errors == 0 {
            warnings::check_table(&mut compiler, &nodes, site);
        }
        compiler.finish(id, path, nodes, site).map(Arc::new)
    }
}

impl Resolver for Linker<'_> {
    fn scope(&mut self, file: FilePath) -> Option<Arc<FileScope>> {
        if let Some(known) = self.scopes.get(&file) {
            return known.clone();
        }
        let Some(Content::Parsed(own)) = self.files.content(file) else {
            return None;
        };
        self.including
            .entry(file)
            .or_insert_with(|| own.file.root().clone());
        let mut scope = FileScope {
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
            complete &= self
                .findings(file)
                .merge(&mut scope.definitions, &included.definitions);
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

    fn table(&mut self, path: TablePath, site: &Site) -> Option<Arc<Rules>> {
        let (written, list_site) = self.written(path, site)?;
        if !self.stale.contains(&path.file) {
            return self.files.current(path).map(|table| table.0.rules.clone());
        }
        if let Some(known) = self.tables.get(&path) {
            return known.clone();
        }
        if let Some((owner, error)) = cycle(
            &self.compiling,
            Reference {
                to: path,
                written_at: site.clone(),
            },
            "references",
        ) {
            self.report(owner, error);
            return None;
        }
        // A chain's length is checked when the recursion returns. Stop early if it is far too long,
        // to protect the stack.
        if self.compiling.len() as u64 > 4 * Limit::ReferenceChain.max() {
            self.report(
                site.file(),
                site.error(Problem::exceeds(Limit::ReferenceChain)),
            );
            return None;
        }
        self.compiling.insert(path, site.clone());
        let id = table_id(self.files.file(path.file)?, path.name);
        let rules = ensure_stack(|| self.compile(id, path, written, &list_site, true));
        self.compiling.pop();
        self.tables.insert(path, rules.clone());
        rules
    }

    fn findings(&mut self, file: FilePath) -> &mut Findings {
        self.findings
            .entry(file)
            .or_insert_with(|| Findings::new(file))
    }

    fn check_item(&self, item: ItemId) -> Result<(), Problem> {
        let result = self.files.options().check_item(item);
        if result.is_err()
            && self
                .affixes
                .get_or_init(|| affixes::ids(self.files))
                .contains(&item)
        {
            return Ok(());
        }
        result
    }
}

/// The error, if `next` closes a cycle. The message is the same wherever the cycle was entered.
fn cycle<T: Copy + Ord + Display + std::hash::Hash>(
    stack: &IndexMap<T, Site>,
    next: Reference<T>,
    of: &str,
) -> Option<(FilePath, Diagnostic)> {
    let start = stack.get_index_of(&next.to)?;
    let inside = stack[start + 1..].iter().map(|(to, site)| Reference {
        to: *to,
        written_at: site.clone(),
    });
    let mut references: Vec<_> = inside.chain([next]).collect();
    let first = (0..references.len()).min_by_key(|index| references[*index].to)?;
    references.rotate_left(first);
    let names: Vec<_> = references
        .iter()
        .chain(references.first())
        .map(|reference| reference.to.to_string())
        .collect();
    let problem =
        Problem::new(format!("a cycle of {of}: {}", names.join(" -> "))).help("remove one of them");
    let site = &references[0].written_at;
    Some((site.file(), site.error(problem)))
}
