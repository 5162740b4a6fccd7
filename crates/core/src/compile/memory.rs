//! Compiles a rule's `update`, `exclusive` and `deck`.

use std::sync::Arc;

use super::{
    compiler::Compiler,
    draft::{Draft, Field, field, flag},
    values,
};
use crate::{
    FactKind, Limit, Symbol,
    diagnostic::{Location, Problem, Site},
    memory::Variable,
    model::fraction::Fraction,
    support::collections::HashMap,
    table::{
        definitions::{DefinitionKind, Namespace},
        memory_rules::{Card, DeckRule, Update},
        node::{Body, Choice, Node},
    },
};

pub(super) fn updates(compiler: &mut Compiler<'_>, draft: &Draft<'_>, node: &Node) -> Vec<Update> {
    let mut updates = Vec::new();
    for (name, (value, site)) in draft.entries("update", |rule| &rule.update) {
        let variable = find_variable(compiler, name, &site);
        compiler.locals = vec![("amount".into(), Some(0.into()))];
        let formula = values::formula(compiler, &value.to_string(), Some(FactKind::Number), &site);
        compiler.locals.clear();
        if let (Some(variable), Some(formula)) = (variable, formula) {
            updates.push(Update {
                reads_amount: !formula.locals().is_empty(),
                variable,
                formula,
            });
        }
    }
    if !updates.is_empty() && flag!(draft, nothing).is_some() && matches!(node.body, Body::Nothing)
    {
        let problem = Problem::new(
            "`pity` waits for a rule that can drop something, so this `update` would never run",
        );
        compiler.forbid_key(
            field!(draft, pity),
            problem.help("give the rule an `item`, or remove `pity`"),
        );
    }
    updates
}

fn find_variable(compiler: &mut Compiler<'_>, name: &str, site: &Site) -> Option<Arc<Variable>> {
    let definitions = compiler.scope(site.file())?.definitions.clone();
    compiler
        .findings()
        .used
        .insert((Namespace::Fact, name.into()));
    if let Some(variable) = definitions.variable(name.into()) {
        return Some(variable.clone());
    }
    let problem = if definitions.fact(name.into()).is_some() {
        Problem::new(format!(
            "`{name}` is a fact, and only the game changes facts"
        ))
        .help("move it from `facts` to `variables`, and give it a `max`")
    } else {
        let known = definitions.variables().map(|variable| variable.name);
        Problem::new(format!("the variable `{name}` is not defined"))
            .help("add it to the file's `variables`, or `include` the file that has it")
            .suggest_name(name, known)
    };
    compiler.error(site.key_error(problem));
    None
}

pub(super) fn exclusive(compiler: &mut Compiler<'_>, draft: &Draft<'_>) -> Option<Symbol> {
    let group = field!(draft, exclusive)?;
    if group.value.trim().is_empty() {
        compiler.error(
            group
                .site()
                .error(Problem::new("the group's name is empty")),
        );
    }
    Some(group.value.into())
}

pub(super) fn deck(
    compiler: &mut Compiler<'_>,
    draft: &Draft<'_>,
    drafts: &[&Draft<'_>],
    choice: &Choice,
) -> Option<DeckRule> {
    let name = field!(draft, deck)?;
    compiler.forbid_key(
        field!(draft, pity),
        Problem::new("`pity` cannot go with `deck`")
            .help("a deck already gives every entry within its size"),
    );
    compiler.forbid_key(
        flag!(draft, unique),
        Problem::new("`unique` cannot go with `deck`").help("use `unique_items`"),
    );
    let definition = compiler.definition(Namespace::Deck, name.value, &name.site())?;
    let DefinitionKind::Deck(deck) = &definition.kind else {
        return None;
    };

    let errors_before = compiler.errors;
    let mut cards = Vec::new();
    let mut sites: HashMap<Symbol, &Site> = HashMap::default();
    for (entry, share) in drafts.iter().zip(&choice.shares) {
        let copies = compiler.report_err(copies(share.constant()), || {
            field!(entry, weight).map_or_else(|| entry.site().clone(), |weight| weight.site())
        });
        let Some(name) = compiler.report_err(card_name(entry), || entry.site().clone()) else {
            continue;
        };
        if let Some(first) = sites.insert(name, entry.site()) {
            let message = format!(
                "a deck knows its entries by name, and the entry at {} is `{name}` too",
                Location(first.clone())
            );
            compiler.error(
                entry
                    .site()
                    .error(Problem::new(message).help("give each an `id` of its own")),
            );
        }
        cards.push(Card {
            name,
            copies: copies.unwrap_or(0),
            refills: deck.refill_on.contains(&name),
        });
    }
    if compiler.errors > errors_before {
        return None;
    }
    check_refill_on(compiler, name, &deck.refill_on, &cards);
    Some(DeckRule {
        deck: deck.clone(),
        index_of: cards.iter().map(|card| card.name).zip(0..).collect(),
        cards,
    })
}

fn copies(weight: Option<Fraction>) -> Result<u64, Problem> {
    let Some(weight) = weight else {
        let problem =
            Problem::new("in a deck, a weight is a number of copies, and cannot be a formula");
        return Err(problem.help("use `when` to hold an entry back"));
    };
    if weight.to_f64() > Limit::Amount.max() as f64 {
        return Err(Problem::exceeds(Limit::Amount));
    }
    weight.as_whole().ok_or_else(|| {
        Problem::new("in a deck, a weight is a whole number of copies")
            .help("multiply all weights until they are whole")
    })
}

fn card_name(entry: &Draft<'_>) -> Result<Symbol, Problem> {
    match field!(entry, id)
        .or(field!(entry, item))
        .or(field!(entry, table))
    {
        Some(name) => Ok(name.value.into()),
        None if flag!(entry, nothing).is_some() => Ok("nothing".into()),
        None => Err(
            Problem::new("a deck knows its entries by name, and this one has none")
                .help("give it an `id`"),
        ),
    }
}

fn check_refill_on(
    compiler: &mut Compiler<'_>,
    deck: Field<'_, String>,
    names: &[Symbol],
    cards: &[Card],
) {
    for name in names {
        if cards.iter().all(|card| card.name != *name) {
            let message = format!(
                "the deck `{}` refills on `{name}`, but this `pick` has no such entry",
                deck.value
            );
            let problem = Problem::new(message)
                .help("an entry is known by its `id`, or else by its `item` or `table`")
                .suggest_name(name, cards.iter().map(|card| card.name));
            compiler.error_unless_patched(&deck.site(), problem);
        }
    }
}
