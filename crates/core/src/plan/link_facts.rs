//! Checks the facts of a plan file against its tables, and parses its formulas.

use std::sync::Arc;

use indexmap::IndexMap as Written;

use super::{file::PlanFile, model::Plan};
use crate::{
    Encounter, FactKind, FactValue, ItemId, Symbol, Table,
    diagnostic::{Diagnostic, Problem, Site},
    formula::{
        self, BuiltIn, DefaultFacts, FactDeclarations, FactOwner, FactRef, Formula, Randomness,
    },
    memory::Variable,
    support::collections::{HashSet, IndexMap, IndexSet},
};

pub(super) struct FactLinker<'a> {
    file: &'a PlanFile,
    plan: &'a Plan,
    items: &'a IndexSet<ItemId>,
    /// What the tables declare. The first default of a name is kept.
    declared: IndexMap<Symbol, FactValue>,
    /// The plan's constants, and the formulas that are parsed so far.
    own: IndexMap<Symbol, FactValue>,
    read_facts: HashSet<Symbol>,
    read_items: Vec<(ItemId, Site)>,
    errors: &'a mut Vec<Diagnostic>,
}

fn formula_text(value: &FactValue) -> Option<&str> {
    value
        .as_text()
        .filter(|text| text.trim_start().starts_with('='))
}

impl<'a> FactLinker<'a> {
    /// `plan` has the tables, and `items` what it can give.
    pub(super) fn new(
        file: &'a PlanFile,
        plan: &'a Plan,
        items: &'a IndexSet<ItemId>,
        errors: &'a mut Vec<Diagnostic>,
    ) -> Self {
        let mut declared = IndexMap::default();
        for (name, default) in plan.tables().flat_map(Table::facts) {
            if name != *BuiltIn::Clock.name() || declares_clock(plan) {
                declared.entry(name).or_insert(default);
            }
        }
        Self {
            file,
            plan,
            items,
            declared,
            own: IndexMap::default(),
            read_facts: HashSet::default(),
            read_items: Vec::new(),
            errors,
        }
    }

    fn written(&self) -> impl Iterator<Item = (Symbol, &'a FactValue, Site)> + use<'a> {
        let (document, root) = (&self.file.0.document, &self.file.0.root);
        let facts = document.facts.iter();
        facts.map(|(name, value)| (name.into(), value, root.key("facts").name(name)))
    }

    /// Sets `party`, and each constant that the encounter's world does not have.
    pub(super) fn set_constants(&mut self, encounter: &mut Encounter) {
        let players = Symbol::new(BuiltIn::Players.name());
        let party = self.file.0.document.party;
        let mut constants = Vec::from_iter(party.map(|size| (players, size.into())));
        for (name, value, site) in self.written() {
            if formula_text(value).is_none() {
                self.check_setting(name, value, self.plan.tables(), &site);
                self.own.insert(name, value.clone());
                constants.push((name, value.clone()));
            }
        }
        for (name, value) in constants {
            if encounter.world.get(name).is_none() {
                encounter.set_for_odds(name, value);
            }
        }
    }

    /// Parses the facts that are formulas, in order.
    pub(super) fn formulas(&mut self) -> Vec<(Symbol, Formula)> {
        let mut formulas = Vec::new();
        for (name, value, site) in self.written() {
            let Some(text) = formula_text(value) else {
                continue;
            };
            let declared = self.declared.get(&name).cloned();
            let formula = self.parse(text, declared.as_ref().map(FactValue::kind), &site);
            let sample = formula
                .as_ref()
                .map(|own| own.value(&DefaultFacts).finite());
            let sample = sample.or(declared).unwrap_or(0.into());
            if matches!(
                BuiltIn::named(&name),
                Some(BuiltIn::Kills | BuiltIn::FirstKill)
            ) {
                let problem = Problem::new(format!(
                    "`{name}` follows the kills, and cannot be a formula"
                ))
                .help("a number under `kills` says where the count starts");
                self.errors.push(site.error(problem));
            } else {
                self.check_setting(name, &sample, self.plan.tables(), &site);
            }
            self.own.insert(name, sample);
            formulas.extend(formula.map(|formula| (name, formula)));
        }
        formulas
    }

    /// Parses the `until` of the plan or the stage at `owner`.
    pub(super) fn until(&mut self, text: &str, owner: &Site) -> Option<Formula> {
        self.parse(text, Some(FactKind::Bool), &owner.key("until"))
    }

    pub(super) fn check_with(
        &mut self,
        with: &Written<String, FactValue>,
        table: &Table,
        site: &Site,
    ) {
        for (name, value) in with {
            let site = site.name(name);
            let known = table.facts();
            if formula_text(value).is_some() {
                let problem = Problem::new("a source's `with` has only constants")
                    .help("put the formula in the plan's `facts`");
                self.errors.push(site.error(problem));
            } else if self.check_setting(name.into(), value, [table].into_iter(), &site)
                && known.iter().all(|(own, _)| own != name.as_str())
            {
                let problem = Problem::new(format!("`{}` has no fact `{name}`", table.path()))
                    .help("declare it in that table's `facts`, or remove it here")
                    .suggest_name(name, known.iter().map(|(own, _)| own));
                self.errors.push(site.key_error(problem));
            }
        }
    }

    /// Refuses the facts that have no effect. Returns the items that the formulas count.
    pub(super) fn finish(self) -> Vec<(ItemId, Site)> {
        // A formula with an error may read what seems unused.
        if self.errors.is_empty() {
            for (name, _, site) in self.written() {
                if !self.declared.contains_key(&name) && !self.read_facts.contains(&name) {
                    let message = format!(
                        "no table of this plan has the fact `{name}`, and no formula reads it"
                    );
                    let problem = Problem::new(message)
                        .help("declare it in a table's `facts`, or remove it here")
                        .suggest_name(&name, self.declared.keys());
                    self.errors.push(site.key_error(problem));
                }
            }
        }
        self.read_items
    }

    /// Returns whether these tables can be given this fact.
    fn check_setting<'t>(
        &mut self,
        name: Symbol,
        value: &FactValue,
        tables: impl Iterator<Item = &'t Table> + Clone,
        site: &Site,
    ) -> bool {
        let is_whole = |number: f64| number >= 0.0 && number.fract() == 0.0;
        let mut declared = tables
            .clone()
            .flat_map(|table| Some((table.facts(), table)));
        let other_kind = declared.find_map(|(facts, table)| {
            let (_, default) = facts.iter().find(|(own, _)| *own == name)?;
            (default.kind() != value.kind()).then(|| (default.kind(), table.path()))
        });
        let error = if !formula::is_fact_name(&name) {
            let problem = Problem::new(format!("`{name}` cannot be the name of a fact"));
            site.key_error(problem.help("use letters, digits and `_`, and start with a letter"))
        } else if tables.clone().any(|table| table.variable(name).is_some()) {
            let problem = Problem::new(format!("`{name}` is a variable, and only rules change it"));
            site.key_error(
                problem.help(format!("`loot plan --start {name}=1` starts from a value")),
            )
        } else if name == *BuiltIn::Players.name() {
            let problem = Problem::new("`players` is the size of the party");
            site.key_error(problem.help("set it with the plan's `party`"))
        } else if name == *BuiltIn::Clock.name() && !declares_clock(self.plan) {
            let problem = Problem::new("`clock` follows the time that has passed");
            site.key_error(problem.help("the plan's own key `clock` says where it starts"))
        } else if let Some((kind, table)) = other_kind {
            let problem = Problem::new(format!("in `{table}`, the fact `{name}` is {kind}"));
            site.error(match value.as_text() {
                Some(_) => problem.help("write it without quotes, or start a formula with `=`"),
                None => problem,
            })
        } else if name == *BuiltIn::Kills.name() && !value.as_number().is_some_and(is_whole) {
            site.error(Problem::new("`kills` is a whole number from 0 up"))
        } else {
            return true;
        };
        self.errors.push(error);
        false
    }

    fn parse(&mut self, text: &str, wanted: Option<FactKind>, site: &Site) -> Option<Formula> {
        let parsed = formula::parse_with(text, wanted, self, Randomness::Any, &[]);
        let checked = parsed.and_then(|formula| {
            if formula.is_random() {
                return Err(Problem::new("a plan's formulas cannot be random")
                    .help("roll it in a table, as an item that `owned` can count"));
            }
            formula
                .facts()
                .into_iter()
                .try_for_each(|fact| self.check_read(fact))?;
            Ok(formula)
        });
        let formula = checked.map_err(|problem| self.errors.push(site.error(problem)));
        let formula = formula.ok()?;
        self.read_facts
            .extend(formula.facts().iter().map(|fact| fact.name));
        let items = formula.owned_items().into_iter();
        self.read_items
            .extend(items.map(|(item, _)| (item, site.clone())));
        Some(formula)
    }

    fn check_read(&self, fact: &FactRef) -> Result<(), Problem> {
        const COUNT: &str = "let a rule drop an item for it, and count that with `owned`";
        let name = fact.name;
        let is_written = self.file.0.document.facts.contains_key(name.as_str());
        let refuse = |message: String, help: &str| Err(Problem::new(message).help(help));
        match fact.built_in {
            Some(BuiltIn::Kills | BuiltIn::FirstKill) => refuse(
                format!("a plan cannot read `{name}`, since each table has its own count"),
                COUNT,
            ),
            Some(BuiltIn::Clock) if !self.plan.has_rates() => refuse(
                "this reads `clock`, which stands still without rates".to_owned(),
                "give every source a `rate`, such as \"60/h\"",
            ),
            _ if fact.variable.is_some() => {
                refuse(format!("a plan cannot read the variable `{name}`"), COUNT)
            }
            _ if fact.owner != FactOwner::Nearest => refuse(
                "a plan's facts are the same for the world, the source and the player".to_owned(),
                &format!("write only `{name}`"),
            ),
            _ if is_written && !self.own.contains_key(&name) => refuse(
                format!("`{name}` is not worked out yet"),
                "a formula in `facts` can read only the formulas above it",
            ),
            None if !is_written && !self.declared.contains_key(&name) => refuse(
                format!("`{name}` is an item, and not a fact"),
                &format!("write owned('{name}')"),
            ),
            _ => Ok(()),
        }
    }
}

/// Whether a table has a fact of its own with the name `clock`.
fn declares_clock(plan: &Plan) -> bool {
    let name = BuiltIn::Clock.name().into();
    plan.tables()
        .any(|own| own.definitions().fact(name).is_some())
}

/// It also accepts the names that [`FactLinker::check_read`] has a better message for.
impl FactDeclarations for FactLinker<'_> {
    fn default_of(&self, name: &str) -> Option<FactValue> {
        let symbol = Symbol::new(name);
        let known = self.own.get(&symbol).or(self.declared.get(&symbol));
        let is_item = name != BuiltIn::Clock.name() && self.items.contains(&ItemId::new(name));
        let is_later = self.file.0.document.facts.contains_key(name);
        let is_refused = is_item || is_later || self.variable(name).is_some();
        known.cloned().or(is_refused.then(|| 0.into()))
    }

    fn fact_names(&self) -> Vec<&str> {
        let names = self.own.keys().chain(self.declared.keys());
        names.map(|name| name.as_str()).collect()
    }

    fn variable(&self, name: &str) -> Option<Arc<Variable>> {
        let mut tables = self.plan.tables();
        tables.find_map(|table| table.definitions().variable(name.into()).cloned())
    }
}
