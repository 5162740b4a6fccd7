//! Compiles the keys that any rule may have: conditions, parameters, props, streams and chains.

use super::{Compiler, Place};
use crate::{
    FactKind, FactValue, Limit, Symbol,
    compile::link::draft::{Draft, Field, List, field, switch},
    diagnostic::{Problem, Site},
    format::{Prop, RolledProp, Value},
    formula::{self, Formula, Holder},
    table::{
        choice::ChoiceKind,
        node::{Body, Condition, Extras, Node, PropRule, PropSource, StreamName, StreamPiece},
        rule_analysis::RuleAnalysis,
    },
};

impl Compiler<'_, '_> {
    /// `None` if the rule has none of these keys. `place` is the rule's own.
    pub(super) fn extras(
        &mut self,
        draft: &Draft<'_>,
        node: &Node,
        place: Place,
    ) -> Option<Box<Extras>> {
        let is_pick = draft.list(List::Pick).is_some()
            || matches!(&node.body, Body::Choice(choice) if choice.kind == ChoiceKind::Pick);
        let mut chain = |list| self.list(draft.list(list).unwrap_or_default(), place.in_list(list));
        let extras = Extras {
            on_success: chain(List::OnSuccess),
            on_failed_roll: chain(List::OnFailedRoll),
            on_failed_condition: chain(List::OnFailedCondition),
            id: field!(draft, id).map(|id| id.value.into()),
            each_player: field!(draft, each_player).map(|each| *each.value),
            with: self.parameters(draft),
            when: field!(draft, when).and_then(|when| self.condition(when)),
            label: field!(draft, label).map(|label| label.value.clone()),
            pity: if is_pick {
                None
            } else {
                self.pity_on_chance(draft, node, place.chance_is_share)
            },
            scale: field!(draft, scale).and_then(|scale| self.scale(scale)),
            props: self.props(draft),
            limit: field!(draft, limit).map(|limit| *limit.value),
            stream: field!(draft, stream).and_then(|stream| self.stream(stream)),
            hidden: switch!(draft, hidden).is_some(),
            unique_items: switch!(draft, unique_items).is_some(),
            skip_owned: switch!(draft, skip_owned).is_some(),
        };
        if extras.each_player.is_some()
            && (RuleAnalysis::of_body(&node.body).uses.each_player
                || extras
                    .chains()
                    .any(|chained| chained.analysis.uses.each_player))
        {
            self.refuse_key(
                field!(draft, each_player),
                Problem::new("a rule below this one has `each_player` too")
                    .help("keep one of them"),
            );
        }
        (!is_plain(&extras)).then(|| Box::new(extras))
    }

    fn condition(&mut self, when: Field<'_, Value>) -> Option<Condition> {
        let written = when.value.to_string();
        Some(Condition {
            formula: self.formula(&written, Some(FactKind::Bool), &when.site())?,
            written: written.into(),
        })
    }

    fn parameters(&mut self, draft: &Draft<'_>) -> Vec<(Symbol, Formula)> {
        let entries = draft.entries("with", |rule| &rule.with);
        entries
            .into_iter()
            .filter_map(|(name, (value, site))| self.parameter(name, value, &site))
            .collect()
    }

    /// The fact may be one that only the called table declares.
    fn parameter(
        &mut self,
        name: &str,
        value: &FactValue,
        site: &Site,
    ) -> Option<(Symbol, Formula)> {
        self.scope(site.file())?;
        let fact =
            formula::parse_fact(name, &self.definitions).and_then(|fact| match fact.holder {
                Holder::Nearest => Ok(fact),
                _ => {
                    Err(Problem::new("`with` sets a bare name")
                        .help(format!("write `{}`", fact.name)))
                }
            });
        let fact = fact
            .map_err(|problem| self.refuse(site.key_error(problem)))
            .ok()?;
        self.note_use(&fact);
        let kind = fact.default.kind();
        let formula = match value.as_text() {
            Some(text) if kind != FactKind::Text || text.starts_with('=') => {
                self.formula(text, Some(kind), site)?
            }
            _ if value.kind() == kind => Formula::Constant(value.clone()),
            _ => {
                return self.accept(
                    Err(Problem::new(format!("the fact `{name}` is {kind}"))),
                    || site.clone(),
                );
            }
        };
        Some((fact.name, formula))
    }

    fn stream(&mut self, written: Field<'_, String>) -> Option<StreamName> {
        let definitions = self.scope(written.file())?.definitions.clone();
        let unpaired = || {
            Problem::new("a brace here has no partner")
                .help("a fact goes between braces, as in \"shop{ante}\"")
        };
        let (mut pieces, mut rest) = (Vec::new(), written.value.as_str());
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
            let fact = self.accept(fact, || written.site())?;
            self.note_use(&fact);
            pieces.push(StreamPiece::Fact(fact));
        }
        Some(StreamName(pieces))
    }

    fn props(&mut self, draft: &Draft<'_>) -> Vec<PropRule> {
        // Props never change which items drop, so the odds need not follow `kills` for them.
        let kills_horizon = self.kills_horizon;
        let mut prop = |(name, (prop, site)): (&str, (&Prop, Site))| {
            let (chance, source) = match prop {
                Prop::Constant(value) => {
                    (None, PropSource::Formula(Formula::Constant(value.clone())))
                }
                Prop::Rolled(rolled) => {
                    let chance = rolled.chance.as_ref().and_then(|value| {
                        self.chance(
                            Field {
                                value,
                                parent: &site,
                                key: "chance",
                            },
                            None,
                        )
                    });
                    (chance, self.prop_source(rolled, &site)?)
                }
            };
            Some(PropRule {
                name: name.into(),
                chance,
                source,
            })
        };
        let props = draft
            .entries("props", |rule| &rule.props)
            .into_iter()
            .filter_map(&mut prop)
            .collect();
        self.kills_horizon = kills_horizon;
        props
    }

    fn prop_source(&mut self, prop: &RolledProp, site: &Site) -> Option<PropSource> {
        let problem = match (
            &prop.value,
            &prop.range,
            &prop.formula,
            &prop.choose,
            &prop.table,
        ) {
            (Some(value), None, None, None, None) => {
                return Some(PropSource::Formula(Formula::Constant(value.clone())));
            }
            (None, Some(value), None, None, None) => {
                return Some(PropSource::Range(self.quantity(
                    Field {
                        value,
                        parent: site,
                        key: "range",
                    },
                    Limit::Amount,
                )));
            }
            (None, None, Some(formula), None, None) => {
                return self
                    .formula(&formula.to_string(), None, &site.key("formula"))
                    .map(PropSource::Formula);
            }
            (None, None, None, Some(options), None) => {
                let option = |(index, (value, weight)): (usize, &(FactValue, Value))| {
                    (
                        value.clone(),
                        self.weight(weight, || site.key("choose").index(index).index(1)),
                    )
                };
                let options: Vec<_> = options.iter().enumerate().map(option).collect();
                if !options
                    .iter()
                    .all(|(_, weight)| weight.constant().is_some_and(|weight| weight.is_zero()))
                {
                    return Some(PropSource::Choose(options));
                }
                Problem::new("`choose` has no value of weight above 0")
            }
            (None, None, None, None, Some(table)) => {
                let rules = self.reference(table, &site.key("table"))?;
                let uses = rules.analysis.uses;
                if !(uses.pity || uses.stock || uses.each_player || uses.skip_owned) {
                    return Some(PropSource::Table(rules));
                }
                Problem::new(
                    "a prop's table only gives names, so it can have no `pity`, `stock`, `each_player` or `skip_owned`",
                )
            }
            _ => Problem::new(
                "a prop needs exactly one of `value`, `range`, `formula`, `choose` and `table`",
            ),
        };
        self.accept(Err(problem), || site.clone())
    }
}

fn is_plain(extras: &Extras) -> bool {
    // Destructured whole, so that a new key cannot be forgotten here.
    let Extras {
        id,
        each_player,
        with,
        when,
        label,
        pity,
        scale,
        props,
        limit,
        stream,
        hidden,
        unique_items,
        skip_owned,
        on_success: _,
        on_failed_roll: _,
        on_failed_condition: _,
    } = extras;
    let options = [
        id.is_some(),
        each_player.is_some(),
        when.is_some(),
        label.is_some(),
        pity.is_some(),
        scale.is_some(),
        limit.is_some(),
        stream.is_some(),
    ];
    !(options.contains(&true) || *hidden || *unique_items || *skip_owned || extras.has_chains())
        && with.is_empty()
        && props.is_empty()
}
