//! Compiles a list of rules, recursively.
//!
//! An error does not stop it. The invalid part is left out, so that one pass finds the other
//! errors too.

use super::{
    body::{self, BodyKey},
    choice,
    compiler::{Compiler, RulePosition},
    draft::{Draft, ListKey, field, flag},
    extras, guarantee, props, values, warnings,
};
use crate::{
    Limit,
    diagnostic::Problem,
    table::{
        analyze,
        choice::ChoiceKind,
        node::{Body, Node},
        op::Program,
        rule_analysis::{Certainty, RuleAnalysis},
        values::Quantity,
    },
};

pub(super) fn list(
    compiler: &mut Compiler<'_>,
    drafts: &[Draft<'_>],
    position: RulePosition,
) -> Vec<Node> {
    drafts
        .iter()
        .map(|draft| rule(compiler, draft, position))
        .collect()
}

pub(super) fn rule(compiler: &mut Compiler<'_>, draft: &Draft<'_>, position: RulePosition) -> Node {
    if compiler.findings().has_max_errors() {
        compiler.errors += 1;
        return placeholder(draft);
    }
    let errors_before = compiler.errors;
    let outer_reads = std::mem::take(&mut compiler.reads);
    body::check_position(compiler, draft, position);

    let rarity = field!(draft, rarity).and_then(|field| body::rarity(compiler, field));
    let excludes_items = position.excludes_items
        || flag!(draft, unique_items).is_some()
        || field!(draft, skip_owned).is_some_and(|field| *field.value != false.into());
    let inside = RulePosition {
        rarity: rarity.or(position.rarity),
        excludes_items,
        ..position
    };
    let mut node = Node {
        body: body(compiler, draft, inside),
        chance: if position.chance_is_share {
            None
        } else {
            values::own_chance(compiler, draft)
        },
        rolls: field!(draft, rolls).map_or(Quantity::ONE, |rolls| {
            values::quantity(compiler, rolls, Limit::Rolls)
        }),
        rarity,
        extras: None,
        changes_scope: false,
        program: Program::default(),
        formula_cost: 0,
        analysis: RuleAnalysis::default(),
        site: draft.site().clone(),
    };
    node.extras = extras::extras(compiler, draft, &node, position, list);
    node.changes_scope = node.extras().changes_scope();
    node.program = Program::new(&node);
    node.formula_cost = analyze::rule_cost(&node);
    node.analysis = analyze::of_rule(&node, std::mem::replace(&mut compiler.reads, outer_reads));

    if let Some(limit) = node.analysis.exceeded_limit() {
        compiler.error(draft.site().error(Problem::exceeds(limit)));
        // Without this, the rules around it would repeat the error.
        return placeholder(draft);
    }
    if compiler.errors == errors_before {
        guarantee::check_rolls(compiler, draft, &node);
        props::check_unique_items(compiler, draft, &node);
        warnings::check_rule(compiler, draft, &node);
    }
    node
}

fn body(compiler: &mut Compiler<'_>, draft: &Draft<'_>, inside: RulePosition) -> Body {
    let Some(written) = body::only_body(compiler, draft) else {
        return Body::Nothing;
    };
    body::check_options(compiler, draft, written);
    let body = match written {
        BodyKey::Nothing => None,
        BodyKey::Item(item) => body::item(compiler, draft, item).map(Body::Item),
        BodyKey::Table(table) => compiler
            .reference(table.value, &table.site())
            .map(Body::Table),
        BodyKey::Custom(name) => {
            let drafts = draft.list(ListKey::Rules).unwrap_or_default();
            let rules = list(compiler, drafts, inside.in_list(ListKey::Rules));
            Some(Body::Custom(Box::new(body::custom(
                compiler, draft, name, rules,
            ))))
        }
        BodyKey::PickItems => Some(list_body(compiler, draft, ListKey::Pick, inside)),
        BodyKey::List(list) => Some(list_body(compiler, draft, list, inside)),
    };
    body.unwrap_or(Body::Nothing)
}

fn list_body(
    compiler: &mut Compiler<'_>,
    draft: &Draft<'_>,
    list: ListKey,
    inside: RulePosition,
) -> Body {
    let mut entries: Vec<&Draft<'_>> = draft.list(list).unwrap_or_default().iter().collect();
    if flag!(draft, rarest_first).is_some() && list == ListKey::First {
        body::sort_by_chance(compiler, &mut entries);
    }
    let kind = match (list, flag!(draft, until_hit).is_some()) {
        (ListKey::Pick, _) => ChoiceKind::Pick,
        (ListKey::RoundTable, false) => ChoiceKind::RoundTable,
        (ListKey::RoundTable, true) => ChoiceKind::RoundTableUntilHit,
        (ListKey::First, true) => ChoiceKind::FirstUntilHit,
        _ => {
            let nodes: Vec<_> = entries
                .iter()
                .map(|entry| rule(compiler, entry, inside.in_list(list)))
                .collect();
            if list == ListKey::All {
                return Body::All(nodes);
            }
            if !inside.excludes_items {
                warnings::check_unreachable(
                    compiler,
                    nodes
                        .iter()
                        .map(|node| (node, node.analysis.certainty == Certainty::Sure)),
                );
            }
            return Body::First(nodes);
        }
    };
    Body::Choice(Box::new(choice::choice(
        compiler,
        draft,
        kind,
        &entries,
        inside.in_list(list),
        rule,
    )))
}

/// Stands in for a rule that has an error.
fn placeholder(draft: &Draft<'_>) -> Node {
    Node {
        body: Body::Nothing,
        chance: None,
        rolls: Quantity::ONE,
        rarity: None,
        extras: None,
        changes_scope: false,
        program: Program::default(),
        formula_cost: 0,
        analysis: RuleAnalysis::default(),
        site: draft.site().clone(),
    }
}
