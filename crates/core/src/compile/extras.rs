//! Compiles the keys that any rule may have: conditions, parameters, streams and chains.

use std::num::NonZeroU32;

use super::{
    compiler::{Compiler, RulePosition},
    draft::{Draft, Field, ListKey, field, flag},
    memory, pity, props, values,
};
use crate::{
    FactKind, FactValue, Symbol,
    diagnostic::{Problem, Site},
    format::{SkipOwned, Value},
    formula::{self, FactOwner, Formula, Randomness},
    table::{
        analyze,
        choice::ChoiceKind,
        node::{Body, Extras, Node},
        values::{StreamName, StreamPiece, When},
    },
};

/// `None` if the rule has none of these keys. `position` is the rule's own.
pub(super) fn extras(
    compiler: &mut Compiler<'_>,
    draft: &Draft<'_>,
    node: &Node,
    position: RulePosition,
    compile_list: fn(&mut Compiler<'_>, &[Draft<'_>], RulePosition) -> Vec<Node>,
) -> Option<Box<Extras>> {
    let is_pick = draft.list(ListKey::Pick).is_some()
        || matches!(&node.body, Body::Choice(choice) if choice.kind == ChoiceKind::Pick);
    let mut chain = |list| {
        compile_list(
            compiler,
            draft.list(list).unwrap_or_default(),
            position.in_list(list),
        )
    };
    let extras = Extras {
        on_success: chain(ListKey::OnSuccess),
        on_failed_roll: chain(ListKey::OnFailedRoll),
        on_failed_condition: chain(ListKey::OnFailedCondition),
        id: field!(draft, id).map(|id| id.value.into()),
        each_player: field!(draft, each_player).map(|each| *each.value),
        with: parameters(compiler, draft),
        when: field!(draft, when).and_then(|when| condition(compiler, when)),
        label: field!(draft, label).map(|label| label.value.clone()),
        pity: if is_pick {
            None
        } else {
            pity::pity_on_chance(compiler, draft, node, position.chance_is_share)
        },
        scale: field!(draft, scale).and_then(|scale| values::scale(compiler, scale)),
        round: field!(draft, round).map(|round| *round.value),
        exclusive: memory::exclusive(compiler, draft),
        update: memory::updates(compiler, draft, node),
        props: props::props(compiler, draft),
        limit: field!(draft, limit).map(|limit| *limit.value),
        stream: field!(draft, stream).and_then(|name| stream(compiler, name)),
        hidden: flag!(draft, hidden).is_some(),
        unique_items: flag!(draft, unique_items).is_some(),
        skip_owned: skip_owned(compiler, draft),
    };
    if extras.each_player.is_some()
        && (analyze::of_body(&node.body).uses.each_player
            || extras
                .chains()
                .any(|chained| chained.analysis.uses.each_player))
    {
        compiler.forbid_key(
            field!(draft, each_player),
            Problem::new("a rule below this one has `each_player` too").help("keep one of them"),
        );
    }
    (!is_plain(&extras)).then(|| Box::new(extras))
}

fn skip_owned(compiler: &mut Compiler<'_>, draft: &Draft<'_>) -> Option<NonZeroU32> {
    let written = field!(draft, skip_owned)?;
    match *written.value {
        SkipOwned::Switch(is_on) => NonZeroU32::new(is_on.into()),
        SkipOwned::Count(count) => {
            let problem = || {
                Problem::new("`skip_owned: 0` would skip every item")
                    .help("write the count at which an item stops dropping, or `false`")
            };
            compiler.report_err(NonZeroU32::new(count).ok_or_else(problem), || {
                written.site()
            })
        }
    }
}

fn condition(compiler: &mut Compiler<'_>, when: Field<'_, Value>) -> Option<When> {
    let written = when.value.to_string();
    Some(When {
        formula: values::formula(compiler, &written, Some(FactKind::Bool), &when.site())?,
        written: written.into(),
    })
}

fn parameters(compiler: &mut Compiler<'_>, draft: &Draft<'_>) -> Vec<(Symbol, Formula)> {
    let entries = draft.entries("with", |rule| &rule.with);
    entries
        .into_iter()
        .filter_map(|(name, (value, site))| parameter(compiler, name, value, &site))
        .collect()
}

/// The fact may be one that only the called table declares.
fn parameter(
    compiler: &mut Compiler<'_>,
    name: &str,
    value: &FactValue,
    site: &Site,
) -> Option<(Symbol, Formula)> {
    compiler.scope(site.file())?;
    let fact = formula::parse_fact(name, &compiler.definitions).and_then(|fact| match fact.owner {
        _ if fact.variable.is_some() => Err(Problem::new(format!(
            "`{name}` is a variable, and `with` sets only facts"
        ))
        .help("use `update`")),
        FactOwner::Nearest => Ok(fact),
        _ => Err(Problem::new("`with` sets a bare name").help(format!("write `{}`", fact.name))),
    });
    let fact = fact
        .map_err(|problem| compiler.error(site.key_error(problem)))
        .ok()?;
    compiler.mark_used(&fact);
    let kind = fact.default.kind();
    let formula = match value.as_text() {
        Some(text) if kind != FactKind::Text || text.starts_with('=') => {
            values::random_formula(compiler, text, Some(kind), Randomness::Whole, site)?
        }
        _ if value.kind() == kind => Formula::Constant(value.clone()),
        _ => {
            return compiler.report_err(
                Err(Problem::new(format!("the fact `{name}` is {kind}"))),
                || site.clone(),
            );
        }
    };
    Some((fact.name, formula))
}

fn stream(compiler: &mut Compiler<'_>, written: Field<'_, String>) -> Option<StreamName> {
    let definitions = compiler.scope(written.file())?.definitions.clone();
    let unpaired = || {
        Problem::new("a brace here has no partner")
            .help("a fact goes between braces, as in \"shop{ante}\"")
    };
    let mut pieces = Vec::new();
    let mut rest = written.value.as_str();
    while !rest.is_empty() {
        let (text, after) = rest.split_at(rest.find(['{', '}']).unwrap_or(rest.len()));
        pieces.push(StreamPiece::Text(text.to_owned()));
        if after.is_empty() {
            break;
        }
        let braced = after
            .strip_prefix('{')
            .and_then(|inside| inside.split_once('}'))
            .ok_or_else(unpaired);
        let fact = braced.and_then(|(name, after)| {
            rest = after;
            formula::parse_fact(name.trim(), &definitions)
        });
        let fact = compiler.report_err(fact, || written.site())?;
        compiler.mark_used(&fact);
        pieces.push(StreamPiece::Fact(fact));
    }
    Some(StreamName(pieces))
}

fn is_plain(extras: &Extras) -> bool {
    extras.id.is_none()
        && extras.each_player.is_none()
        && extras.label.is_none()
        && extras.pity.is_none()
        && !extras.is_conditional()
        && !extras.changes_scope()
        && !extras.has_chains()
}
