//! Holds linked tables against the game's item types.
//!
//! A stack gets props and a scale from every rule around it, so each table is walked as a root.
//! What only a formula decides is left to [`read`](super::read).

use std::{ptr, sync::Arc};

use super::{
    ItemType, ItemTypes,
    shape::{Field, Shape},
};
use crate::{
    FactKind, FactValue, ItemId, Table,
    compile::{
        affixes,
        files::{FileSet, TypeCheck},
        findings::Findings,
        references,
    },
    diagnostic::{Diagnostic, FilePath, Problem, Severity, Site, TablePath, did_you_mean},
    formula::{Formula, RandomFunction},
    model::fraction::round_down,
    support::{
        collections::{HashMap, HashSet},
        recursion::ensure_stack,
    },
    table::node::{Body, ItemDrop, Node, PropRule, PropSource, Rules},
};

/// A shared table can be reached with very many different props.
const MAX_VISITS: usize = 100_000;

/// For one root. Each error costs a search for a similar name.
const MAX_PROBLEMS: usize = 100;

impl TypeCheck for ItemTypes {
    fn check(&self, files: &dyn FileSet, linked: &mut HashMap<FilePath, Findings>) {
        let mut checker = Checker {
            types: self.as_slice(),
            ..Checker::default()
        };
        let mut roles = None;
        for (&file, findings) in linked {
            let tables: Vec<Table> = findings.tables.values().cloned().collect();
            let mut found = Vec::new();
            for table in &tables {
                let problems = checker.root(table);
                if !problems.is_empty() {
                    let roles = roles.get_or_insert_with(|| Roles::find(files));
                    found.extend(roles.keep(table.path(), problems));
                }
            }
            found.extend(
                tables
                    .first()
                    .into_iter()
                    .flat_map(|own| checker.globals(own)),
            );
            found.extend(checker.item_list(file, files));
            for diagnostic in found {
                if !findings.has_max_errors() {
                    findings.report(diagnostic);
                }
            }
        }
    }

    fn ids(&self, file: FilePath) -> Vec<ItemId> {
        let types = self.as_slice().iter().filter(|own| own.covers(file.into()));
        types.flat_map(|own| own.shape.variant_ids()).collect()
    }
}

/// How the tables are used by other tables.
struct Roles {
    in_props: HashSet<TablePath>,
    nested: HashSet<TablePath>,
}

impl Roles {
    fn find(files: &dyn FileSet) -> Self {
        let mut nested = HashSet::default();
        for file in files.paths().into_iter().filter_map(|own| files.file(own)) {
            let rules = references::all_rules(file.document()).into_iter();
            nested.extend(rules.filter_map(|rule| file.path().resolve(rule.table.as_ref()?).ok()));
        }
        Self {
            in_props: affixes::tables(files).into_iter().collect(),
            nested,
        }
    }

    /// A prop's table drops no items, and a nested table may get its props from the outer one.
    fn keep(&self, table: TablePath, mut found: Vec<Found>) -> impl Iterator<Item = Diagnostic> {
        if self.in_props.contains(&table) {
            found.clear();
        } else if self.nested.contains(&table) {
            found.retain(|found| !found.lacks_prop);
        }
        found.into_iter().map(|found| found.diagnostic)
    }
}

struct Found {
    diagnostic: Diagnostic,
    lacks_prop: bool,
}

/// What the stacks of a rule must become.
#[derive(Clone, Copy)]
enum Target<'a> {
    /// Each of these types that has the id.
    Items(&'a [&'a ItemType]),
    /// An element of a list in a field.
    Element(&'a Shape),
}

/// What the rules around a rule have set.
#[derive(Clone)]
struct Scope<'a> {
    target: Target<'a>,
    /// Each with the rule that has it. The innermost comes last.
    props: Vec<(&'a PropRule, &'a Node)>,
    /// 0 if a formula decides it.
    scale: f64,
    /// Inside a prop's `table`, which keeps no amounts and no props.
    has_only_ids: bool,
}

/// A shared table and its scope, by their addresses.
type Visit = (Vec<usize>, u64, bool);

#[derive(Default)]
struct Checker<'t> {
    types: &'t [ItemType],
    found: Vec<Found>,
    /// Grows with each problem, also with one that was reported before.
    problems: usize,
    good: HashSet<Visit>,
    /// The visits of the present root that had a problem.
    bad: HashSet<Visit>,
}

impl Checker<'_> {
    fn root(&mut self, table: &Table) -> Vec<Found> {
        let types = self.types.iter().filter(|own| own.covers(table.path()));
        self.walk(&table.0.rules, &types.collect::<Vec<_>>())
    }

    /// The global rules of the file of `table`. They run with every table, so any type may do.
    fn globals(&mut self, table: &Table) -> Vec<Diagnostic> {
        let types: Vec<_> = self.types.iter().collect();
        let globals = table.0.globals.iter();
        let own = globals.filter(|rules| rules.path.file == table.path().file);
        let found = own.flat_map(|rules| self.walk(rules, &types));
        found.map(|found| found.diagnostic).collect()
    }

    /// Tables of all types may share one list.
    fn item_list(&self, path: FilePath, files: &dyn FileSet) -> Vec<Diagnostic> {
        let is_covered = self.types.iter().any(|own| own.covers(path.into()));
        let Some(file) = files.file(path).filter(|_| is_covered) else {
            return Vec::new();
        };
        let types: Vec<_> = self.types.iter().collect();
        let listed = file.document().items.iter().flatten();
        let mut unknown: Vec<_> = listed.map(|(id, _)| ItemId::new(id)).collect();
        unknown.retain(|id| !types.iter().any(|own| own.has(*id)));
        if !unknown.is_empty() {
            let affixes = affixes::ids(files);
            unknown.retain(|id| !affixes.contains(id));
        }
        let error = |id: ItemId| {
            let site = file.root().key("items").name(&id);
            site.key_error(unknown_item(id, &types))
        };
        unknown.into_iter().take(MAX_PROBLEMS).map(error).collect()
    }

    fn walk(&mut self, rules: &Arc<Rules>, types: &[&ItemType]) -> Vec<Found> {
        if !types.is_empty() {
            self.bad.clear();
            self.table(rules, &Scope::new(Target::Items(types), false));
        }
        std::mem::take(&mut self.found)
    }

    fn table<'a>(&mut self, rules: &'a Arc<Rules>, scope: &Scope<'a>) {
        let visit = scope.visit(rules);
        if self.good.contains(&visit) || self.good.len() + self.bad.len() > MAX_VISITS {
            return;
        }
        if self.bad.contains(&visit) {
            self.problems += 1;
            return;
        }
        let before = self.problems;
        ensure_stack(|| self.list(&rules.nodes, scope));
        if self.problems == before {
            self.good.insert(visit);
        } else {
            self.bad.insert(visit);
        }
    }

    fn list<'a>(&mut self, nodes: impl IntoIterator<Item = &'a Node>, outer: &Scope<'a>) {
        for node in nodes {
            if self.found.len() >= MAX_PROBLEMS {
                self.problems += 1;
                return;
            }
            self.owned_items(node);
            let scope = outer.inside(node);
            match &node.body {
                Body::Item(drop) => self.stack(drop, node, &scope),
                Body::Table(rules) => self.table(rules, &scope),
                body => self.list(body.children(), &scope),
            }
            self.list(node.extras().chains(), outer);
        }
    }

    /// A table may ask about the items of any type.
    fn owned_items(&mut self, node: &Node) {
        if !node.analysis.uses.owned {
            return;
        }
        let types: Vec<_> = self.types.iter().collect();
        let of_props = node.extras().props.iter().flat_map(PropRule::formulas);
        for (item, _) in node
            .all_formulas()
            .chain(of_props)
            .flat_map(Formula::owned_items)
        {
            if !types.iter().any(|own| own.has(item)) {
                self.error(node.site.clone(), unknown_item(item, &types));
            }
        }
    }

    fn report(&mut self, diagnostic: Diagnostic, lacks_prop: bool) {
        self.problems += 1;
        self.found.push(Found {
            diagnostic,
            lacks_prop,
        });
    }

    fn error(&mut self, site: Site, problem: Problem) {
        self.report(site.error(problem), false);
    }

    fn stack<'a>(&mut self, drop: &ItemDrop, node: &Node, scope: &Scope<'a>) {
        let stack = WrittenStack { drop, node, scope };
        match scope.target {
            Target::Items(types) => {
                let mut types_with_id = types.iter().filter(|own| own.has(drop.item)).peekable();
                if types_with_id.peek().is_none() {
                    self.error(node.site.key("item"), unknown_item(drop.item, types));
                }
                for own in types_with_id {
                    self.whole_stack(&own.shape, stack);
                }
            }
            Target::Element(shape) => self.whole_stack(shape.without_option(), stack),
        }
    }

    fn whole_stack(&mut self, shape: &Shape, stack: WrittenStack<'_>) {
        let id = stack.drop.item;
        if let Shape::Struct(fields) = shape {
            self.fields(fields, true, stack);
        } else if let Some(data) = shape.variant(id) {
            self.data(data, stack);
        } else if let Some(problem) = wrong_text(&id, shape, "the game") {
            self.error(stack.node.site.key("item"), problem);
        }
    }

    /// What a variant holds.
    fn data(&mut self, shape: &Shape, stack: WrittenStack<'_>) {
        let WrittenStack { drop, node, scope } = stack;
        let id = drop.item;
        match shape.without_option() {
            Shape::Any | Shape::Unit | Shape::Float => {}
            Shape::Struct(fields) => self.fields(fields, false, stack),
            Shape::Integer { max, .. } => {
                let span = drop.amount.bounds().filter(|_| !scope.has_only_ids);
                let largest = round_down(span.map_or(0.0, |span| span.max as f64) * scope.scale);
                if largest > *max as f64 {
                    let message = format!(
                        "the amount can be {largest}, and the game's `{id}` holds at most {max}"
                    );
                    self.error(node.site.key("amount"), Problem::new(message));
                }
            }
            other => {
                let message = format!("no table can fill the game's `{id}`, which takes {other}");
                let help =
                    "an unnamed field takes the amount; name the fields, and they take props";
                self.error(node.site.key("item"), Problem::new(message).help(help));
            }
        }
    }

    fn fields(&mut self, fields: &[Field], has_id: bool, stack: WrittenStack<'_>) {
        let id = stack.drop.item;
        let props = &stack.scope.props;
        let is_taken = |name: &str| fields.iter().any(|field| field.is_called(name));
        for field in fields {
            let name = &field.name;
            let prop = props.iter().rfind(|(own, _)| field.is_called(&own.name));
            if field.is_called("amount") {
                self.data(&field.shape, stack);
            } else if has_id && field.is_called("item") {
                self.whole_stack(field.shape.without_option(), stack);
            } else if let Some((rule, owner)) = prop {
                self.prop(rule, prop_site(rule, owner), field, id);
            } else if let Some((rule, owner, advice)) = props.iter().find_map(|(rule, owner)| {
                let advice = did_you_mean(&rule.name, [name]).filter(|_| !is_taken(&rule.name));
                Some((rule, owner, advice?))
            }) {
                let message = format!("the game's `{id}` has no field `{}`", rule.name);
                let severity = if field.is_required {
                    Severity::Error
                } else {
                    Severity::Warning
                };
                let problem = Problem::new(message).help(advice);
                let diagnostic = prop_site(rule, owner).key_diagnostic(severity, problem);
                self.report(diagnostic, false);
            } else if field.is_required {
                let problem = Problem::new(format!("the game's `{id}` needs the prop `{name}`"))
                    .help(format!("give it {} in `props`", field.shape));
                self.report(stack.node.site.key("item").error(problem), true);
            }
        }
    }

    fn prop(&mut self, rule: &PropRule, site: Site, field: &Field, item: ItemId) {
        let shape = field.shape.without_option();
        let subject = format!("the field `{}` of `{item}`", field.name);
        let is_sure = rule.chance.as_ref().is_none_or(|chance| {
            let constant = chance.constant();
            constant.is_some_and(|chance| chance.to_f64() >= 1.0)
        });
        if field.is_required && !is_sure {
            let problem = Problem::new(format!("{subject} always needs a value"))
                .help("remove `chance`, or make the field an `Option`");
            self.error(site.key("chance"), problem);
        }
        let problem = match (&rule.source, shape) {
            (_, Shape::Any) => None,
            (PropSource::Formula(formula), _) => wrong_formula(formula, shape, &subject),
            (PropSource::Choose(options), _) => options
                .iter()
                .find_map(|(value, _)| wrong_value(value, shape, &subject)),
            (PropSource::Range(range), _) => match range.bounds() {
                Some(span) => wrong_value(&span.max.into(), shape, &subject),
                None => wrong_kind(FactKind::Number, shape, &subject),
            },
            (PropSource::Table(rules) | PropSource::Stacks(rules), Shape::List(element)) => {
                let has_only_ids = matches!(rule.source, PropSource::Table(_));
                self.table(rules, &Scope::new(Target::Element(element), has_only_ids));
                None
            }
            _ => Some(mismatch("a list", shape, &subject)),
        };
        if let Some(problem) = problem {
            self.error(site, problem);
        }
    }
}

#[derive(Clone, Copy)]
struct WrittenStack<'a> {
    drop: &'a ItemDrop,
    node: &'a Node,
    scope: &'a Scope<'a>,
}

impl<'a> Scope<'a> {
    fn new(target: Target<'a>, has_only_ids: bool) -> Self {
        Self {
            target,
            props: Vec::new(),
            scale: 1.0,
            has_only_ids,
        }
    }

    fn inside(&self, node: &'a Node) -> Self {
        let extras = node.extras();
        let mut scope = self.clone();
        if !self.has_only_ids {
            let is_hidden =
                |outer: &PropRule| extras.props.iter().any(|own| own.name == outer.name);
            scope.props.retain(|(outer, _)| !is_hidden(outer));
            let own = extras.props.iter().map(|rule| (rule, node));
            scope.props.extend(own);
        }
        if let Some(scale) = &extras.scale {
            scope.scale *= scale.constant().map_or(0.0, |scale| scale.to_f64());
        }
        scope
    }

    fn visit(&self, rules: &Arc<Rules>) -> Visit {
        let mut addresses = vec![Arc::as_ptr(rules).addr()];
        match self.target {
            Target::Items(types) => {
                addresses.extend(types.iter().map(|own| ptr::from_ref(*own).addr()));
            }
            // A type may have the address of its shape, so 0 tells the two apart.
            Target::Element(shape) => addresses.extend([0, ptr::from_ref(shape).addr()]),
        }
        let props = self.props.iter();
        addresses.extend(props.map(|(rule, _)| ptr::from_ref(*rule).addr()));
        (addresses, self.scale.to_bits(), self.has_only_ids)
    }
}

fn prop_site(rule: &PropRule, owner: &Node) -> Site {
    owner.site.key("props").name(&rule.name)
}

fn unknown_item(id: ItemId, types: &[&ItemType]) -> Problem {
    let names: Vec<_> = types.iter().map(|own| format!("`{}`", own.name)).collect();
    let known = types.iter().flat_map(|own| own.shape.variant_ids());
    Problem::new(format!(
        "`{id}` is not in the game's {}",
        names.join(" or ")
    ))
    .suggest_name(&id, known)
}

fn wrong_formula(formula: &Formula, shape: &Shape, subject: &str) -> Option<Problem> {
    match formula {
        Formula::Constant(value) => wrong_value(value, shape, subject),
        Formula::Call(function, parts) if function.name() == "if" => parts[1..]
            .iter()
            .find_map(|part| wrong_formula(part, shape, subject)),
        Formula::Random(RandomFunction::Real, _) if matches!(shape, Shape::Integer { .. }) => {
            let message = format!("`real` gives a fraction, and {subject} takes {shape}");
            Some(Problem::new(message).help("use `uniform`"))
        }
        _ => wrong_kind(formula.kind(), shape, subject),
    }
}

fn wrong_value(value: &FactValue, shape: &Shape, subject: &str) -> Option<Problem> {
    match (value, shape) {
        (&FactValue::Number(number), &Shape::Integer { min, max }) => {
            let fits = number.fract() == 0.0 && (min as f64..=max as f64).contains(&number);
            let message = || format!("this can be {number}, and {subject} takes {shape}");
            (!fits).then(|| Problem::new(message()))
        }
        (FactValue::Text(text), _) => wrong_text(text, shape, subject),
        _ => wrong_kind(value.kind(), shape, subject),
    }
}

fn wrong_text(text: &str, shape: &Shape, subject: &str) -> Option<Problem> {
    if matches!(shape, Shape::Enum { .. }) && shape.variant(text.into()).is_none() {
        let problem = Problem::new(format!("{subject} has no variant `{text}`"));
        return Some(problem.suggest_name(text, shape.variant_ids()));
    }
    wrong_kind(FactKind::Text, shape, subject)
}

fn wrong_kind(kind: FactKind, shape: &Shape, subject: &str) -> Option<Problem> {
    match (kind, shape) {
        (_, Shape::Any | Shape::Unit)
        | (FactKind::Bool, Shape::Bool)
        | (FactKind::Number, Shape::Integer { .. } | Shape::Float)
        | (FactKind::Text, Shape::Text | Shape::Enum { .. }) => None,
        _ => Some(mismatch(kind, shape, subject)),
    }
}

fn mismatch(found: impl std::fmt::Display, shape: &Shape, subject: &str) -> Problem {
    Problem::new(format!("this is {found}, and {subject} takes {shape}"))
}
