//! Links one whole file: its declarations against other files, its tables as roots, and its goals.

use std::sync::Arc;

use super::{
    Linker,
    declarations::{Declarations, constant_chance},
    scope::Scope,
    table_id,
};
use crate::{
    ItemId, LootFacts, Symbol,
    collections::HashMap,
    diagnostic::{Diagnostic, FilePath, Problem, Site, TablePath, did_you_mean},
    format::{Goal, TableFile},
    formula,
    library::Content,
    table::{
        Root, Table,
        definitions::Namespace,
        goal::{GoalBound, GoalSpec, GoalSubject},
        node::{self, Node, Rules},
        simple::SimpleRule,
    },
};

impl Linker<'_> {
    pub(crate) fn link_file(&mut self, path: FilePath) {
        let Some(Content::Parsed(own)) = self.library.content(path) else {
            return;
        };
        let (document, root) = (own.file.document(), own.file.root());
        self.findings(path)
            .diagnostics
            .extend(own.diagnostics.iter().cloned());
        let Some(scope) = self.scope(path) else {
            self.findings(path).incomplete = true;
            return;
        };
        self.check_items(own, &scope);
        self.check_counters(own, &scope);
        if !self.overlays.contains(&path) {
            self.check_unused_overlay(own);
        }

        let has_own_table = document.drops.is_some() || document.tables.is_empty();
        let names = has_own_table
            .then_some(None)
            .into_iter()
            .chain(document.tables.keys().map(|name| Some(name.into())));
        for name in names {
            if let Some(name) = name.filter(|name: &Symbol| {
                name.is_empty() || name.contains('#') || name.trim() != name.as_str()
            }) {
                let problem = Problem::new(
                    "a table's name cannot be empty, hold `#`, or start or end with a space",
                );
                self.report(path, root.key("tables").name(&name).key_error(problem));
            }
            match self.root(TablePath { file: path, name }) {
                Some(table) => drop(self.findings(path).tables.insert(name, table)),
                None => self.findings(path).incomplete = true,
            }
        }
        for (index, goal) in document.goals.iter().enumerate() {
            let site = root.key("goals").index(index);
            match goal_table(goal, &site) {
                Ok(table) => drop(self.written(table, &site.key("table"))),
                Err(error) => self.report(path, error),
            }
        }
    }

    /// A table as a kill starts it, with the global rules and its goals.
    pub(crate) fn root(&mut self, path: TablePath) -> Option<Table> {
        let file = self.library.file(path.file)?;
        let (rules, globals) = (self.table(path, file.root()), self.globals());
        let (rules, globals) = (rules?, globals?);
        let (mut analysis, mut definitions) = (rules.analysis, rules.definitions.clone());
        for global in globals.iter() {
            analysis = analysis.and(global.analysis);
            self.absorb(path.file, &mut definitions, &global.definitions)
                .then_some(())?;
        }
        if let Some(limit) = analysis.exceeded_limit() {
            let problem = Problem::new(format!(
                "with the overlays' global rules, `{path}` passes {limit}"
            ));
            self.report(path.file, file.root().error(problem));
            return None;
        }
        let rarities = self.scope(path.file)?.rarities();
        let overlays = self.overlays.clone();
        let has_globals = globals.iter().any(|global| !global.nodes.is_empty());
        let simple = if has_globals {
            None
        } else {
            SimpleRule::all_of(&rules.nodes)
        };
        let mut root = Root {
            simple,
            rules,
            globals,
            overlays,
            analysis,
            definitions,
            goals: Vec::new(),
            dependencies: std::sync::OnceLock::new(),
            file: file.clone(),
            rarities,
        };
        let goals = self
            .goals
            .entry(path.file)
            .or_insert_with(|| goals_by_table(file))
            .get(&path)
            .cloned();
        for index in goals.into_iter().flatten() {
            match compile_goal(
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
        let file = self.library.file(overlay)?;
        let id = table_id(file, Some("#global".into()));
        self.compile(
            id,
            overlay.into(),
            &file.document().global,
            &file.root().key("global"),
            false,
        )
    }

    /// An overlay that is not in use is still checked, as far as it can be alone.
    fn check_unused_overlay(&mut self, own: &Declarations) {
        let (path, document) = (own.file.path(), own.file.document());
        if !document.global.is_empty() {
            self.global_rules(path);
        }
        for (index, patch) in document.patches.iter().enumerate() {
            if let Err(error) = super::ReadyPatch::new(patch, own.file.root(), index) {
                self.report(path, error);
            }
        }
    }

    fn check_items(&mut self, own: &Declarations, scope: &Scope) {
        for info in own.items.iter().flat_map(|items| items.values()) {
            if self.findings(own.file.path()).has_enough_errors() {
                return;
            }
            let site = || own.file.root().key("items").name(&info.id);
            if let Some(Err(problem)) = info.rarity.map(|rarity| scope.rarity(&rarity)) {
                self.report(own.file.path(), site().key("rarity").error(problem));
            }
            if let Err(problem) = self.library.check_item(info.id) {
                self.report(own.file.path(), site().key_error(problem));
            }
            if let Some(bag) = info.opens {
                self.written(bag, &site().key("opens"));
            }
        }
    }

    fn check_counters(&mut self, own: &Declarations, scope: &Scope) {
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
                if self.findings(site.file()).has_enough_errors() {
                    return;
                }
                problem
                    .into_iter()
                    .for_each(|problem| self.report(site.file(), site.error(problem)));
            }
        }
    }
}

fn goals_by_table(file: &TableFile) -> HashMap<TablePath, Vec<usize>> {
    let mut goals: HashMap<_, Vec<_>> = HashMap::default();
    for (index, goal) in file.document().goals.iter().enumerate() {
        if let Ok(table) = goal_table(goal, &file.root().key("goals").index(index)) {
            goals.entry(table).or_default().push(index);
        }
    }
    goals
}

fn goal_table(goal: &Goal, site: &Site) -> Result<TablePath, Diagnostic> {
    let Some(reference) = &goal.table else {
        return Ok(site.file().into());
    };
    let in_this_file = site.file().resolve(reference).and_then(|table| {
        (table.file == site.file())
            .then_some(table)
            .ok_or_else(|| Problem::new("a goal measures a table of its own file"))
    });
    in_this_file.map_err(|problem| site.key("table").error(problem))
}

fn compile_goal(goal: &Goal, site: &Site, root: &Root) -> Result<GoalSpec, Diagnostic> {
    let nodes = node::descendants(
        root.globals
            .iter()
            .chain([&root.rules])
            .flat_map(|rules| &rules.nodes),
    );
    let require = |key: &'static str, name: &str, known: Vec<&str>, message: String| match known
        .contains(&name)
    {
        true => Ok(()),
        false => Err(site
            .key(key)
            .error(Problem::new(message).suggest(did_you_mean(name, known)))),
    };
    let subject = match (&goal.item, &goal.pity) {
        (Some(item), None) => {
            let has_custom_code = nodes
                .iter()
                .any(|node| matches!(node.body, node::Body::Custom(_)));
            let items = nodes
                .iter()
                .copied()
                .filter_map(Node::item)
                .map(|drop| drop.item.as_str());
            let known = items
                .chain(has_custom_code.then_some(item.as_str()))
                .collect();
            require(
                "item",
                item,
                known,
                format!("no rule of this table drops `{item}`"),
            )?;
            GoalSubject::Item(ItemId::new(item))
        }
        (None, Some(counter)) => {
            let known = nodes
                .iter()
                .flat_map(|node| node.tiers())
                .map(|tier| tier.counter.rules.name.as_str())
                .collect();
            require(
                "pity",
                counter,
                known,
                format!("no rule of this table has the pity counter `{counter}`"),
            )?;
            GoalSubject::Counter(counter.into())
        }
        _ => {
            return Err(site.error(Problem::new(
                "a goal needs exactly one of `item` and `pity`",
            )));
        }
    };

    let mut facts = LootFacts::default();
    for (name, value) in &goal.with {
        let fact_site = site.key("with").name(name);
        let fact = formula::parse_fact(name, &root.definitions)
            .map_err(|problem| fact_site.key_error(problem))?;
        if fact.default.kind() != value.kind() {
            return Err(fact_site.error(Problem::new(format!(
                "the fact `{name}` is {}",
                fact.default.kind()
            ))));
        }
        facts.set(fact.name, value.clone());
    }

    let mut bounds = Vec::new();
    let chance =
        |key, value| constant_chance(value).map_err(|problem| site.key(key).error(problem));
    let least = goal
        .chance_min
        .as_ref()
        .map(|value| chance("chance_min", value))
        .transpose()?;
    let greatest = goal
        .chance_max
        .as_ref()
        .map(|value| chance("chance_max", value))
        .transpose()?;
    if least
        .zip(greatest)
        .is_some_and(|(least, greatest)| least > greatest)
    {
        return Err(site
            .key("chance_min")
            .error(Problem::new("`chance_min` is above `chance_max`")));
    }
    bounds.extend(least.map(|least| (GoalBound::ChanceAtLeast(least), site.key("chance_min"))));
    bounds.extend(
        greatest.map(|greatest| (GoalBound::ChanceAtMost(greatest), site.key("chance_max"))),
    );
    for (key, share, most) in [
        ("p50_max", 0.5, goal.p50_max),
        ("p90_max", 0.9, goal.p90_max),
        ("p99_max", 0.99, goal.p99_max),
    ] {
        bounds.extend(most.map(|most| (GoalBound::WaitAtMost { share, most }, site.key(key))));
    }
    if bounds.is_empty() {
        let problem = Problem::new("this goal asks for nothing")
            .help("add `chance_min`, `chance_max`, `p50_max`, `p90_max` or `p99_max`");
        return Err(site.error(problem));
    }
    Ok(GoalSpec {
        subject,
        facts,
        bounds,
    })
}
