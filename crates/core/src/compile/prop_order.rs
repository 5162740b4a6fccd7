//! Puts the props of a rule in the order that they are rolled.
//!
//! That is the order of their names, except that a prop comes after those that it reads. The order
//! in the file cannot count: JSON and TOML tools sort keys, and a patch sets props one by one.

use std::collections::BTreeMap;

use super::compiler::Compiler;
use crate::{
    Limit,
    diagnostic::{Problem, Site},
    format::{
        Count, Prop, Value,
        spelling::{self, Spelled},
    },
    formula::{self, BuiltIn, FactDeclarations},
    support::{collections::HashSet, recursion::ensure_stack},
};

pub(super) type WrittenProps<'a> = BTreeMap<&'a str, (&'a Prop, Site)>;

/// Each prop's name, with those of the props that it reads. `None` if some read each other.
pub(super) fn order<'a>(
    compiler: &mut Compiler<'_>,
    props: &WrittenProps<'a>,
) -> Option<Vec<(&'a str, Vec<&'a str>)>> {
    let mut search = Search {
        props,
        started: HashSet::default(),
        finished: HashSet::default(),
        order: Vec::new(),
    };
    for name in props.keys() {
        search.visit(compiler, name)?;
    }
    Some(search.order)
}

struct Search<'p, 'a> {
    props: &'p WrittenProps<'a>,
    started: HashSet<&'a str>,
    finished: HashSet<&'a str>,
    order: Vec<(&'a str, Vec<&'a str>)>,
}

impl<'a> Search<'_, 'a> {
    fn visit(&mut self, compiler: &mut Compiler<'_>, name: &'a str) -> Option<()> {
        if !self.started.insert(name) {
            return Some(());
        }
        let (prop, site) = &self.props[name];
        let declared = &compiler.scope(site.file())?.definitions;
        let mut reads: Vec<_> = formulas(prop)
            .into_iter()
            .flat_map(formula::names)
            .collect();
        reads.retain(|read| {
            let is_fact = BuiltIn::named(read).is_some() || declared.default_of(read).is_some();
            *read != name && !is_fact && self.props.contains_key(read)
        });
        for read in &reads {
            if self.started.contains(read) && !self.finished.contains(read) {
                let message = format!("the props `{name}` and `{read}` each need the other first");
                let help = "let both read a third prop, or a fact that `with` sets";
                compiler.error(site.key_error(Problem::new(message).help(help)));
                return None;
            }
            ensure_stack(|| self.visit(compiler, read))?;
        }
        self.finished.insert(name);
        self.order.push((name, reads));
        Some(())
    }
}

/// The texts of a prop that are formulas. A constant such as `d6` may look like a name too.
fn formulas(prop: &Prop) -> Vec<&str> {
    fn formula<T>(spelled: Result<Spelled<'_, T>, Problem>) -> Option<&str> {
        match spelled {
            Ok(Spelled::Formula(text)) => Some(text),
            _ => None,
        }
    }
    let Prop::Rolled(prop) = prop else {
        return Vec::new();
    };
    let mut texts = Vec::new();
    let mut values: Vec<&Value> = prop.formula.iter().collect();
    match &prop.range {
        Some(Count::Single(value)) => texts.extend(formula(spelling::count(value, Limit::Amount))),
        Some(Count::Between { min, max }) => values.extend([min, max]),
        None => {}
    }
    for value in values {
        if let Value::Text(text) = value {
            texts.push(text.as_str());
        }
    }
    texts.extend(
        prop.chance
            .iter()
            .filter_map(|own| formula(spelling::chance(own))),
    );
    let weights = prop.choose.iter().flatten();
    texts.extend(weights.filter_map(|(_, weight)| formula(spelling::weight(weight))));
    texts
}
