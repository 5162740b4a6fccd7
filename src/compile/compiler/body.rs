//! Compiles a rule's one body, and refuses the keys that belong to another.

use super::{Compiler, Place};
use crate::{
    ItemId, Limit,
    compile::link::draft::{Draft, Field, List, field, switch},
    diagnostic::{Location, Problem, did_you_mean},
    table::{
        choice::ChoiceKind,
        definitions::{Meaning, Namespace},
        node::{Body, Custom, ItemDrop, Node, Quantity},
        rule_analysis::Certainty,
    },
};

#[derive(Clone, Copy)]
enum Written<'a> {
    Item(Field<'a, String>),
    Table(Field<'a, String>),
    Custom(Field<'a, String>),
    List(List),
    Nothing,
}

impl Written<'_> {
    fn key(self) -> &'static str {
        match self {
            Self::Item(field) | Self::Table(field) | Self::Custom(field) => field.key,
            Self::List(list) => list.key(),
            Self::Nothing => "nothing",
        }
    }
}

impl Compiler<'_, '_> {
    pub(super) fn body(&mut self, draft: &Draft<'_>, inside: Place) -> Body {
        let Some(written) = self.only_body(draft) else {
            return Body::Nothing;
        };
        self.check_options(draft, written);
        let body = match written {
            Written::Nothing => None,
            Written::Item(item) => self.item(draft, item).map(Body::Item),
            Written::Table(table) => self.reference(table.value, &table.site()).map(Body::Table),
            Written::Custom(name) => Some(Body::Custom(Box::new(self.custom(draft, name, inside)))),
            Written::List(list) => Some(self.list_body(draft, list, inside)),
        };
        body.unwrap_or(Body::Nothing)
    }

    fn only_body<'d>(&mut self, draft: &'d Draft<'_>) -> Option<Written<'d>> {
        let single = [
            field!(draft, item).map(Written::Item),
            field!(draft, table).map(Written::Table),
            field!(draft, custom).map(Written::Custom),
            switch!(draft, nothing).map(|_| Written::Nothing),
        ];
        let lists = List::BODIES
            .into_iter()
            .filter(|list| draft.list(*list).is_some())
            .map(Written::List);
        let mut bodies = single.into_iter().flatten().chain(lists);
        let problem = match (bodies.next(), bodies.next()) {
            (Some(body), None) => return Some(body),
            (Some(one), Some(other)) => {
                Problem::new(format!("this rule has both `{}` and `{}`", one.key(), other.key()))
                    .help("a rule does one thing: make it two rules")
            }
            (None, _) => Problem::new("this rule does not say what to drop").help(
                "give it one of `item`, `table`, `all`, `pick`, `round_table`, `first`, `custom` and `nothing: true`",
            ),
        };
        self.refuse(draft.site().error(problem));
        None
    }

    fn check_options(&mut self, draft: &Draft<'_>, body: Written<'_>) {
        let only_for = |key: &str, bodies: &str| {
            Problem::new(format!(
                "`{key}` is for {bodies}, and this rule has `{}`",
                body.key()
            ))
        };
        if !matches!(body, Written::Item(_)) {
            let help = "`rolls` runs it several times, and `scale` multiplies its amounts";
            self.refuse_key(
                field!(draft, amount),
                only_for("amount", "an `item`").help(help),
            );
            self.refuse_key(field!(draft, stock), only_for("stock", "an `item`"));
        }
        if !matches!(body, Written::Custom(_)) {
            self.refuse_key(field!(draft, args), only_for("args", "`custom`"));
            self.refuse_key(field!(draft, rules), only_for("rules", "`custom`"));
        }
        if !matches!(body, Written::List(List::Pick)) {
            self.refuse_key(
                switch!(draft, unique),
                only_for("unique", "a `pick`").help("`unique_items` works on any rule"),
            );
        }
        if !matches!(body, Written::List(List::First)) {
            self.refuse_key(
                switch!(draft, rarest_first),
                only_for("rarest_first", "a `first`"),
            );
        }
        if !matches!(body, Written::List(List::First | List::RoundTable)) {
            self.refuse_key(
                switch!(draft, until_hit),
                only_for("until_hit", "a `first` or `round_table`"),
            );
        }
    }

    fn item(&mut self, draft: &Draft<'_>, written: Field<'_, String>) -> Option<ItemDrop> {
        let item = ItemId::new(written.value);
        let amount = field!(draft, amount)
            .map_or(Quantity::ONE, |amount| self.quantity(amount, Limit::Amount));
        let stock = field!(draft, stock).and_then(|name| {
            match &self
                .declared(Namespace::Pool, name.value, &name.site())?
                .meaning
            {
                Meaning::Pool(pool) => Some(pool.clone()),
                _ => None,
            }
        });
        let listed =
            match self.scope(written.file())?.item(item) {
                _ if item.trim().is_empty() => Err(Problem::new("the item's id is empty")
                    .help("for no drop, write `nothing: true`")),
                // A listed item was shown to the game where it is listed.
                Ok(None) => self.linker.library.check_item(item).map(|()| None),
                listed => listed,
            };
        let info = self.accept(listed, || written.site())?;
        if info.is_none()
            && let Some(problem) = self.spellings.item(item.as_str())
        {
            self.warn(written.site().warning(problem));
        }
        Some(ItemDrop {
            item,
            amount,
            info,
            stock,
        })
    }

    fn custom(&mut self, draft: &Draft<'_>, name: Field<'_, String>, inside: Place) -> Custom {
        let library = self.linker.library;
        let rules = self.list(
            draft.list(List::Rules).unwrap_or_default(),
            inside.in_list(List::Rules),
        );
        let args = field!(draft, args)
            .map(|args| (**args.value).clone())
            .unwrap_or_default();
        let code = library.custom_rules.get(name.value.as_str()).cloned();
        match &code {
            Some(code) => {
                self.accept(code.check(&args, rules.len()).map_err(Problem::new), || {
                    draft.site().key("args")
                });
            }
            None if library.skips_unknown_rules => {
                let message = format!(
                    "`{}` is the game's own code, so what it drops is left out here",
                    name.value
                );
                self.warn(name.site().warning(Problem::new(message)));
            }
            None => {
                let problem = Problem::new(format!("the game has no custom rule `{}`", name.value));
                self.refuse(
                    name.site().error(
                        problem.suggest(did_you_mean(name.value, library.custom_rules.keys())),
                    ),
                );
            }
        }
        let definitions = self
            .scope(name.file())
            .map(|scope| scope.definitions.clone())
            .unwrap_or_default();
        // Its code may read any of them.
        let facts = definitions
            .names(Namespace::Fact)
            .map(|fact| (Namespace::Fact, fact.into()));
        self.linker.findings(self.owner).used.extend(facts);
        Custom {
            name: name.value.into(),
            code,
            args,
            rules,
            definitions,
        }
    }

    fn list_body(&mut self, draft: &Draft<'_>, list: List, inside: Place) -> Body {
        let mut entries: Vec<&Draft<'_>> = draft.list(list).unwrap_or_default().iter().collect();
        if switch!(draft, rarest_first).is_some() && list == List::First {
            self.sort_by_chance(&mut entries);
        }
        let kind = match (list, switch!(draft, until_hit).is_some()) {
            (List::Pick, _) => ChoiceKind::Pick,
            (List::RoundTable, false) => ChoiceKind::RoundTable,
            (List::RoundTable, true) => ChoiceKind::RoundTableUntilHit,
            (List::First, true) => ChoiceKind::FirstUntilHit,
            _ => {
                let nodes: Vec<_> = entries
                    .iter()
                    .map(|entry| self.rule(entry, inside.in_list(list)))
                    .collect();
                if list == List::All {
                    return Body::All(nodes);
                }
                if !inside.excluding {
                    self.warn_of_unreachable(
                        nodes
                            .iter()
                            .map(|node| (node, node.analysis.certainty == Certainty::Sure)),
                    );
                }
                return Body::First(nodes);
            }
        };
        Body::Choice(Box::new(self.choice(
            draft,
            kind,
            &entries,
            inside.in_list(list),
        )))
    }

    fn sort_by_chance(&mut self, entries: &mut [&Draft<'_>]) {
        entries.sort_by_cached_key(|entry| {
            let Some(written) = field!(entry, chance) else {
                return 1f64.to_bits();
            };
            let chance = self.chance(written, None).map(|chance| chance.constant());
            if chance == Some(None) {
                self.refuse(written.site().error(Problem::new(
                    "`rarest_first` needs constant chances to sort by",
                )));
            }
            // Numbers from 0 up sort as their bits do.
            chance
                .flatten()
                .map_or(0, |chance| chance.to_f64().to_bits())
        });
    }

    /// Takes the entries of a `first`, each with whether it surely succeeds.
    pub(super) fn warn_of_unreachable<'n>(
        &mut self,
        mut entries: impl Iterator<Item = (&'n Node, bool)>,
    ) {
        let Some((sure, _)) = entries.find(|(_, is_sure)| *is_sure) else {
            return;
        };
        for (entry, _) in entries {
            let message = format!(
                "{} is never reached: {} is sure to drop first",
                entry_name(entry),
                entry_name(sure)
            );
            let help = format!(
                "give the entry at {} a `chance`, or move it last",
                Location(sure.site.clone())
            );
            self.warn(entry.site.warning(Problem::new(message).help(help)));
        }
    }
}

/// What a message calls an entry.
pub(super) fn entry_name(entry: &Node) -> String {
    match (entry.extras().id, &entry.body) {
        (Some(id), _) => format!("`{id}`"),
        (_, Body::Item(drop)) => format!("`{}`", drop.item),
        (_, Body::Table(rules)) => format!("`{}`", rules.path),
        _ => format!("the entry at {}", Location(entry.site.clone())),
    }
}
