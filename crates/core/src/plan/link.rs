//! Joins a plan file with its tables, and checks the items that it names.

use super::{
    file::{PlanFile, sources},
    link_facts::FactLinker,
    model::{Plan, Stage, Trade},
    source::FarmSource,
};
use crate::{
    Encounter, FactValue, ItemId, Library, Symbol, Table,
    compile::files::{Content, FileSet, written_table},
    diagnostic::{Diagnostic, Diagnostics, FilePath, Problem, Site, TablePath, did_you_mean},
    format::plan::Amounts,
    formula::{BuiltIn, Formula},
    support::collections::{HashSet, IndexSet},
};

impl Plan {
    /// Reads a plan file for a new player. `library` must have its tables.
    ///
    /// `path` starts from the asset root, and its ending names the format. The plan keeps the tables
    /// as they are now, so it can be sent to another thread.
    ///
    /// ```
    /// # use bevy_loot_core as bevy_loot;
    /// use bevy_loot::{Library, analysis::{self, Plan}};
    ///
    /// let mut library = Library::default();
    /// library.insert_bytes("guard.loot.ron", r#"(drops: [(item: "key", chance: "25%")])"#);
    /// library.link();
    ///
    /// let text = r#"(stages: [(sources: [(table: "guard.loot.ron", rate: "6/h")], until: "owned('key') >= 3")])"#;
    /// let plan = Plan::parse("keys.plan.ron", text, &library)?;
    /// assert_eq!(analysis::plan(&plan)?.wait.mean.number(), "2");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn parse(
        path: impl Into<FilePath>,
        bytes: impl AsRef<[u8]>,
        library: &Library,
    ) -> Result<Self, Diagnostics> {
        Self::from_file(&PlanFile::parse(path, bytes)?, library, Encounter::solo())
    }

    /// The plan of a file, for the players of `encounter` as they are now.
    ///
    /// The file's `start` is added to what they own. A fact of the encounter's world replaces the
    /// file's, even a formula.
    pub fn from_file(
        file: &PlanFile,
        library: &Library,
        mut encounter: Encounter,
    ) -> Result<Self, Diagnostics> {
        let (document, root) = (&file.0.document, &file.0.root);
        if encounter.players.is_empty() {
            encounter.players = Encounter::solo().players;
        }
        let mut draft = Self::new(Encounter::solo(), stages(file, library)?);
        let trades = document.trades.iter().map(|trade| Trade {
            give: amounts(&trade.give),
            get: amounts(&trade.get),
        });
        draft.trades = trades.collect();
        draft.buy = document.buy.iter().map(ItemId::from).collect();
        draft.open_bags(library);

        let items = Items::new(file, &draft, &encounter);
        let mut errors = Vec::new();
        let mut facts = FactLinker::new(file, &draft, &items.gained, &mut errors);
        facts.set_constants(&mut encounter);
        let formulas = facts.formulas();
        let ends = document.stages.iter().enumerate().map(|(index, stage)| {
            facts.until(stage.until.as_deref()?, &root.key("stages").index(index))
        });
        let ends: Vec<_> = ends.collect();
        let until = (document.until.as_deref()).and_then(|until| facts.until(until, root));
        let written = sources(document, root).zip(draft.sources());
        for ((source, site), own) in written {
            facts.check_with(&source.with, &own.table, &site.key("with"));
        }
        let read = facts.finish();
        items.check(file, &draft, &read, &mut errors);
        if !errors.is_empty() {
            return Err(errors.into_iter().collect());
        }

        for player in &mut encounter.players {
            for (item, amount) in amounts(&document.start) {
                player.owned.get_or_insert_default().add(item, amount);
            }
        }
        let is_given = |(name, _): &(Symbol, Formula)| encounter.world.get(*name).is_some();
        let facts = formulas.into_iter().filter(|own| !is_given(own)).collect();
        let mut plan = Self::new(encounter, draft.stages);
        for (stage, until) in plan.stages.iter_mut().zip(ends) {
            stage.until = until;
            for source in &mut stage.sources {
                // As for the whole plan, it is only where the count starts.
                let kills = source.facts.remove(BuiltIn::Kills.name());
                if let Some(FactValue::Number(kills)) = kills {
                    source.earlier_kills = kills as u64;
                }
            }
        }
        Ok(Self {
            clock: file.0.clock.unwrap_or(plan.clock),
            until,
            facts,
            trades: draft.trades,
            buy: draft.buy,
            bags: draft.bags,
            ..plan
        })
    }

    /// The same plan, from this time on the loot clock, in seconds.
    #[must_use]
    pub fn at_clock(self, seconds: f64) -> Self {
        let clock = if seconds.is_finite() {
            seconds
        } else {
            self.clock
        };
        Self { clock, ..self }
    }

    /// Every fact that can be set for it, each with a value of its type: its own, and its tables'.
    pub fn facts(&self) -> Vec<(Symbol, FactValue)> {
        let constants = self.encounter.world.iter();
        let constants = constants.map(|(name, value)| (name, value.clone()));
        let owned = Default::default();
        let all = constants.chain(self.facts_at(&owned, self.clock));
        let all: IndexSet<_> = all.chain(self.tables().flat_map(Table::facts)).collect();
        all.into_iter().collect()
    }
}

fn amounts(written: &Amounts) -> Vec<(ItemId, u64)> {
    let all = written.iter().filter(|(_, amount)| **amount > 0);
    all.map(|(item, amount)| (item.into(), *amount)).collect()
}

/// The stages, without their ends.
fn stages(file: &PlanFile, library: &Library) -> Result<Vec<Stage>, Diagnostics> {
    let document = &file.0.document;
    let mut errors = Vec::new();
    let mut all = Vec::new();
    for ((written, site), &(path, rate)) in sources(document, &file.0.root).zip(file.sources()) {
        let Some(table) = library.table(path) else {
            errors.push(site.key("table").error(why_missing(path, library)));
            continue;
        };
        let mut source = FarmSource::new(table);
        source.rate = rate.map(|rate| rate.per_hour());
        source.occasion = Some(library.occasion(path));
        source.cost = amounts(&written.cost);
        source.take = (written.take.as_ref()).map(|take| take.iter().map(ItemId::from).collect());
        for (name, value) in &written.with {
            source.facts.set(name, value.clone());
        }
        all.push(source);
    }
    if !errors.is_empty() {
        return Err(errors.into_iter().collect());
    }
    let mut all = all.into_iter();
    let stages = document.stages.iter().map(|stage| Stage {
        name: stage.name.clone(),
        sources: all.by_ref().take(stage.sources.len()).collect(),
        until: None,
    });
    Ok(stages.collect())
}

fn why_missing(path: TablePath, library: &Library) -> Problem {
    let file = path.file;
    let reason = match library.content(file) {
        Some(Content::Unreadable(reason)) => reason,
        Some(Content::Awaited) | None => "there is no such file, or it is not loaded",
        Some(content) => {
            if let Content::Parsed(parsed) = content
                && let Err(problem) = written_table(&parsed.file, path.name.as_deref())
            {
                return problem;
            }
            return Problem::new(format!("`{file}` has errors, or needs a file that has"));
        }
    };
    Problem::new(format!("cannot read `{file}`: {reason}")).help(
        "a path starts from this file's folder, or from the asset root after a leading `/`; letter case counts",
    )
}

/// The items that a plan can name.
struct Items {
    /// What drops, and what the players own already.
    dropped: IndexSet<ItemId>,
    /// Those, and what `start` and the trades give.
    gained: IndexSet<ItemId>,
    /// A custom rule can drop anything.
    are_known: bool,
}

impl Items {
    fn new(file: &PlanFile, plan: &Plan, encounter: &Encounter) -> Self {
        let mut dropped: IndexSet<_> = plan.tables().flat_map(Table::items).collect();
        dropped.extend(encounter.players[0].owned.iter().flat_map(|own| own.iter()));
        let mut gained = dropped.clone();
        gained.extend(file.0.document.start.keys().map(ItemId::from));
        let traded = plan.trades.iter().flat_map(|trade| &trade.get);
        gained.extend(traded.map(|(item, _)| *item));
        Self {
            dropped,
            gained,
            are_known: plan.tables().all(|own| !own.dependencies().custom_code),
        }
    }

    /// `read` has the items that formulas count.
    fn check(
        &self,
        file: &PlanFile,
        plan: &Plan,
        read: &[(ItemId, Site)],
        errors: &mut Vec<Diagnostic>,
    ) {
        let (document, root) = (&file.0.document, &file.0.root);
        let keys = |amounts: &Amounts, site: Site| {
            Vec::from_iter(amounts.keys().map(|id| (ItemId::from(id), site.name(id))))
        };
        let trades = || document.trades.iter().enumerate();
        let trade = |index: usize, side| root.key("trades").index(index).key(side);
        let costs =
            sources(document, root).flat_map(|(own, site)| keys(&own.cost, site.key("cost")));
        let costs: Vec<_> = costs.collect();
        let given = trades().flat_map(|(index, own)| keys(&own.give, trade(index, "give")));
        let given: Vec<_> = given.collect();

        for (index, item) in plan.buy.iter().enumerate() {
            if costs.iter().all(|(own, _)| own != item) {
                let problem =
                    Problem::new(format!("no `cost` has `{item}`, so it is never bought"))
                        .help("add it to a source's `cost`, or remove it here")
                        .suggest_name(item, costs.iter().map(|(own, _)| own));
                errors.push(root.key("buy").index(index).error(problem));
            }
        }
        if !self.are_known {
            return;
        }
        for (item, site) in read {
            errors.extend(
                self.lacks(*item, "add a source or a trade that does")
                    .map(|own| site.error(own)),
            );
        }
        for (item, site) in &given {
            errors.extend(
                self.lacks(*item, "add a source that does, or an amount in `start`")
                    .map(|own| site.key_error(own)),
            );
        }
        for (item, site) in costs.iter().filter(|(item, _)| !plan.buy.contains(item)) {
            errors.extend(
                self.lacks(
                    *item,
                    "add it to `buy` or `start`, or add a source that drops it",
                )
                .map(|own| site.key_error(own)),
            );
        }
        for ((written, site), source) in sources(document, root).zip(plan.sources()) {
            check_take(written.take.iter().flatten(), &source.table, &site, errors);
        }

        let used = costs
            .iter()
            .chain(&given)
            .chain(read)
            .map(|(item, _)| *item);
        let mut known: IndexSet<ItemId> = used.chain(self.dropped.iter().copied()).collect();
        for file in plan.tables().flat_map(Table::sources) {
            let listed = file.document().items.iter().flat_map(|items| items.keys());
            known.extend(listed.map(ItemId::from));
        }
        for node in plan.tables().flat_map(Table::nodes) {
            let counted = node
                .drop_formulas()
                .into_iter()
                .flat_map(Formula::owned_items);
            known.extend(counted.map(|(item, _)| item));
        }
        let got = trades().flat_map(|(index, own)| keys(&own.get, trade(index, "get")));
        // A plan can have items of its own, so only a name that is like another one is a mistake.
        for (item, site) in got.chain(keys(&document.start, root.key("start"))) {
            if !known.contains(&item) && did_you_mean(&item, &known).is_some() {
                let problem = Problem::new(format!("no table has `{item}`, and nothing uses it"));
                errors.push(site.key_error(problem.suggest_name(&item, &known)));
            }
        }
    }

    fn lacks(&self, item: ItemId, help: &str) -> Option<Problem> {
        (!self.gained.contains(&item)).then(|| {
            Problem::new(format!("nothing in this plan gives `{item}`"))
                .help(help)
                .suggest_name(&item, &self.gained)
        })
    }
}

fn check_take<'a>(
    take: impl Iterator<Item = &'a String>,
    table: &Table,
    source: &Site,
    errors: &mut Vec<Diagnostic>,
) {
    let offered = std::cell::LazyCell::new(|| HashSet::from_iter(table.items()));
    for (index, id) in take.enumerate() {
        if !offered.contains(&ItemId::from(id)) {
            let problem = Problem::new(format!("`{}` never offers `{id}`", table.path()))
                .help("remove it here, or add it to that table")
                .suggest_name(id, table.items());
            errors.push(source.key("take").index(index).error(problem));
        }
    }
}
