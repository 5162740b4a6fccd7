//! What one file declares, validated without other files.

use std::sync::{Arc, OnceLock};

use super::memory_definitions;
use crate::{
    FactValue, ItemId, Limit, Rarity, Symbol,
    chance::{CounterRules, ROUNDING, Ramp, Schedule, Slicing},
    diagnostic::{Diagnostic, Problem, Site},
    format::{
        ItemDefinition, PityDefinition, Rule, StockDefinition, TableFile, Value,
        spelling::{self, Spelled},
    },
    formula::{BuiltIn, is_fact_name},
    support::{
        collections::{IndexMap, IndexSet},
        sort::ColdSort,
    },
    table::definitions::{
        CounterSpec, Definition, DefinitionKind, Definitions, ItemInfo, Pool, Targets,
    },
};

pub struct Declarations {
    pub(crate) file: TableFile,
    pub(crate) definitions: Definitions,
    pub(crate) items: Option<IndexMap<ItemId, Arc<ItemInfo>>>,
    /// Each listed item as an entry of a `pick`. It is made when a `pick_items` first selects it.
    entries: Vec<OnceLock<Box<Rule>>>,
    pub(crate) rarities: Option<IndexSet<Rarity>>,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl Declarations {
    pub(crate) fn new(file: TableFile) -> Self {
        let document = file.document();
        let root = file.root();
        let mut check = Validator(
            file.check_version()
                .err()
                .into_iter()
                .chain(file.warnings().clone())
                .collect(),
        );
        // A sheet, and a table that is built in code, have not met this limit in a parser.
        if super::references::all_rules(document).len() as u64 > Limit::Rules.max() {
            check.0.push(root.error(Problem::exceeds(Limit::Rules)));
        }
        let mut definitions = Vec::new();
        let mut declare = |name: &str, site: Site, kind| {
            definitions.push(Definition {
                name: name.into(),
                kind,
                site,
            })
        };
        for (name, default) in &document.facts {
            let site = root.key("facts").name(name);
            check.fact(name, default, &site);
            declare(name, site, DefinitionKind::Fact(default.clone().finite()));
        }
        for (name, variable) in &document.variables {
            let site = root.key("variables").name(name);
            let variable =
                memory_definitions::variable(name, variable, document, &site, &mut check.0);
            declare(name, site, DefinitionKind::Variable(Arc::new(variable)));
        }
        for (name, deck) in &document.decks {
            let site = root.key("decks").name(name);
            let deck = memory_definitions::deck(name, deck, &site, &mut check.0);
            declare(name, site, DefinitionKind::Deck(Arc::new(deck)));
        }
        for (name, counter) in &document.pity {
            let site = root.key("pity").name(name);
            let counter = check.counter(name.into(), counter, &site);
            declare(name, site, DefinitionKind::Counter(Arc::new(counter)));
        }
        for (name, pool) in &document.stock {
            let site = root.key("stock").name(name);
            let pool = check.pool(name.into(), pool, &site);
            declare(name, site, DefinitionKind::Pool(Arc::new(pool)));
        }
        let items = document.items.as_ref().map(|items| {
            items
                .iter()
                .map(|(id, item)| (id.into(), Arc::new(check.item(id, item, root))))
                .collect()
        });
        let rarities = document
            .rarities
            .as_deref()
            .map(|rarities| check.rarities(rarities, root));
        Self {
            definitions: definitions.into_iter().collect(),
            entries: vec![OnceLock::new(); document.items.as_ref().map_or(0, |all| all.len())],
            items,
            rarities,
            diagnostics: check.0,
            file,
        }
    }

    /// The entry of a `pick` that drops the item at `index` in `items`.
    pub(super) fn entry_of_item(&self, index: usize) -> &Rule {
        self.entries[index].get_or_init(|| {
            let items = self.file.document().items.as_ref();
            let listed = items.and_then(|items| items.get_index(index));
            Box::new(Rule {
                item: listed.map(|(id, _)| id.clone()),
                weight: listed.and_then(|(_, item)| item.weight.clone()),
                ..Rule::default()
            })
        })
    }
}

/// A chance that no fact may change.
pub(crate) fn constant_chance(value: &Value) -> Result<f64, Problem> {
    match spelling::chance(value)? {
        Spelled::Constant(chance) => Ok(chance.value.to_f64()),
        Spelled::Formula(text) => Err(Problem::new(format!("`{text}` is not a constant chance"))
            .help("write it like \"6%\" or \"1/50\"")),
    }
}

struct Validator(Vec<Diagnostic>);

impl Validator {
    fn error_if(&mut self, is_wrong: bool, site: &Site, key: &'static str, message: &str) {
        if is_wrong {
            self.0.push(site.key(key).error(Problem::new(message)));
        }
    }

    fn fact(&mut self, name: &str, default: &FactValue, site: &Site) {
        let problem = match BuiltIn::named(name) {
            Some(BuiltIn::Luck) if default.as_number().is_some() => return,
            Some(built_in) if built_in.default_value() == *default => return,
            Some(_) => Problem::new(format!("`{name}` is built in"))
                .help("remove it here, or choose another name"),
            None if is_fact_name(name) => return,
            None => Problem::new(format!("a formula could not read a fact called `{name}`"))
                .help("use letters, digits and `_`, and start with a letter"),
        };
        self.0.push(site.key_error(problem));
    }

    fn rarities(&mut self, names: &[String], root: &Site) -> IndexSet<Rarity> {
        let mut rarities = IndexSet::default();
        for (index, name) in names.iter().enumerate() {
            if !rarities.insert(name.into()) {
                self.0.push(
                    root.key("rarities")
                        .index(index)
                        .error(Problem::new(format!("`{name}` is listed twice"))),
                );
            }
        }
        rarities
    }

    fn item(&mut self, id: &str, item: &ItemDefinition, root: &Site) -> ItemInfo {
        let opens = item
            .opens
            .as_ref()
            .map(|table| root.file().resolve(table))
            .transpose();
        let opens = opens.map_err(|problem| {
            self.0
                .push(root.key("items").name(id).key("opens").error(problem))
        });
        ItemInfo {
            id: id.into(),
            name: item.name.clone(),
            rarity: item.rarity.as_ref().map(Rarity::from),
            value: item.value.filter(|value| value.is_finite()),
            tags: item.tags.clone(),
            opens: opens.unwrap_or_default(),
            data: item.data.clone().unwrap_or_default(),
        }
    }

    fn chance(&mut self, value: Option<&Value>, site: &Site, key: &'static str) -> Option<f64> {
        constant_chance(value?)
            .map_err(|problem| self.0.push(site.key(key).error(problem)))
            .ok()
    }

    fn counter(&mut self, name: Symbol, written: &PityDefinition, site: &Site) -> CounterSpec {
        let keep_rate = written.keep_rate == Some(true);
        let has_ramp = written.soft_start.is_some() || written.step.is_some();
        let hard_is_too_large = written.hard > Some(Limit::HardPity.max());
        self.error_if(
            written.rarity.is_some() && written.items.is_some(),
            site,
            "items",
            "give `rarity` or `items`, not both",
        );
        self.error_if(
            written.soft_start == Some(0),
            site,
            "soft_start",
            "draws are counted from 1",
        );
        self.error_if(
            written.hard == Some(0),
            site,
            "hard",
            "draws are counted from 1; for no guarantee, leave it out",
        );
        self.error_if(
            hard_is_too_large,
            site,
            "hard",
            &Problem::exceeds(Limit::HardPity).message,
        );
        self.error_if(
            keep_rate && has_ramp,
            site,
            "keep_rate",
            "`keep_rate` replaces `soft_start` and `step`",
        );
        self.error_if(
            written.reset_by.iter().any(|other| name == **other),
            site,
            "reset_by",
            "a counter's own hit restarts it already",
        );
        if written.soft_start.is_some() && written.step.is_none() {
            let problem = Problem::new("without a `step`, the chance never rises")
                .help("add one, such as \"6%\"");
            self.0.push(site.key("soft_start").warning(problem));
        }

        fn sorted<T: Ord + for<'a> From<&'a String>>(names: &[String]) -> Vec<T> {
            let mut names: Vec<T> = names.iter().map(T::from).collect();
            names.cold_sort();
            names.dedup();
            names
        }
        let by_items = written
            .items
            .as_deref()
            .map(|items| Targets::Items(sorted(items)));
        CounterSpec {
            rules: CounterRules {
                name,
                reset_by: (!written.reset_by.is_empty()).then(|| sorted(&written.reset_by).into()),
            },
            targets: written
                .rarity
                .as_ref()
                .map(|rarity| Targets::Rarity(rarity.into()))
                .or(by_items),
            base: self.chance(written.base.as_ref(), site, "base"),
            ramp: Ramp {
                soft_start: written.soft_start.unwrap_or(1).max(1),
                step: self
                    .chance(written.step.as_ref(), site, "step")
                    .unwrap_or(0.0),
                hard: written.hard.filter(|hard| *hard > 0 && !hard_is_too_large),
            },
            keep_rate,
            featured: self.chance(written.featured.as_ref(), site, "featured"),
        }
    }

    fn pool(&mut self, name: Symbol, written: &StockDefinition, site: &Site) -> Pool {
        let StockDefinition {
            total,
            start,
            slices,
            slice_seconds,
            repeat_seconds,
            ..
        } = *written;
        let is_bad_duration = |seconds: Option<f64>| {
            seconds.is_some_and(|seconds| !seconds.is_finite() || seconds <= 0.0)
        };
        let slicing = slices.zip(slice_seconds).map(|(slices, seconds)| Slicing {
            slices: slices.max(1),
            seconds,
        });
        let window = slicing.map_or(0.0, |slicing| slicing.slices as f64 * slicing.seconds);
        let overlaps =
            repeat_seconds.is_some_and(|period| period > 0.0 && period < window * (1.0 - ROUNDING));
        let carry_over = written.carry_over == Some(true);

        self.error_if(
            total > Limit::Amount.max(),
            site,
            "total",
            &Problem::exceeds(Limit::Amount).message,
        );
        self.error_if(
            start.is_some_and(|start| !start.is_finite()),
            site,
            "start",
            "this must be a number of seconds",
        );
        self.error_if(
            slices == Some(0),
            site,
            "slices",
            "there must be at least one slice",
        );
        self.error_if(
            slices > Some(Limit::Slices.max()),
            site,
            "slices",
            &Problem::exceeds(Limit::Slices).message,
        );
        self.error_if(
            slices.is_some() && slice_seconds.is_none(),
            site,
            "slices",
            "`slices` needs `slice_seconds`",
        );
        self.error_if(
            slices.is_none() && slice_seconds.is_some(),
            site,
            "slice_seconds",
            "`slice_seconds` needs `slices`",
        );
        self.error_if(
            slices.is_none() && carry_over,
            site,
            "carry_over",
            "`carry_over` needs `slices`",
        );
        self.error_if(
            is_bad_duration(slice_seconds),
            site,
            "slice_seconds",
            "this must be more than 0 seconds",
        );
        self.error_if(
            is_bad_duration(repeat_seconds),
            site,
            "repeat_seconds",
            "this must be more than 0 seconds",
        );
        self.error_if(
            overlaps,
            site,
            "repeat_seconds",
            &format!("the window lasts {window} seconds, so it cannot repeat sooner"),
        );
        let schedule = Schedule {
            total,
            start: start.unwrap_or(0.0),
            slicing,
            repeat_seconds,
            carry_over,
        };
        Pool {
            name,
            schedule,
            redraw: written.redraw == Some(true),
        }
    }
}
