//! Validates which keys a rule has, and compiles the bodies that are not lists.

use super::{
    compiler::{Compiler, RulePosition},
    draft::{Draft, Field, ListKey, field, flag},
    values,
};
use crate::{
    ItemId, Limit, Rarity,
    diagnostic::Problem,
    support::sort::ColdSort,
    table::{
        custom::CustomCall,
        definitions::{DefinitionKind, Namespace},
        node::{Custom, ItemDrop, Node},
        values::Quantity,
    },
};

/// The key that says what a rule drops.
#[derive(Clone, Copy)]
pub(super) enum BodyKey<'a> {
    Item(Field<'a, String>),
    Table(Field<'a, String>),
    Custom(Field<'a, String>),
    List(ListKey),
    /// The draft has its entries as those of a `pick`.
    PickItems,
    Nothing,
}

impl BodyKey<'_> {
    fn key(self) -> &'static str {
        match self {
            Self::Item(field) | Self::Table(field) | Self::Custom(field) => field.key,
            Self::List(list) => list.key(),
            Self::PickItems => "pick_items",
            Self::Nothing => "nothing",
        }
    }
}

pub(super) fn only_body<'d>(
    compiler: &mut Compiler<'_>,
    draft: &'d Draft<'_>,
) -> Option<BodyKey<'d>> {
    let single = [
        field!(draft, item).map(BodyKey::Item),
        field!(draft, table).map(BodyKey::Table),
        field!(draft, custom).map(BodyKey::Custom),
        field!(draft, pick_items).map(|_| BodyKey::PickItems),
        flag!(draft, nothing).map(|_| BodyKey::Nothing),
    ];
    let lists = ListKey::BODIES
        .into_iter()
        .filter(|list| draft.list(*list).is_some())
        .filter(|list| *list != ListKey::Pick || field!(draft, pick).is_some())
        .map(BodyKey::List);
    let mut bodies = single.into_iter().flatten().chain(lists);
    let problem = match (bodies.next(), bodies.next()) {
        (Some(body), None) => return Some(body),
        (Some(one), Some(other)) => Problem::new(format!(
            "this rule has both `{}` and `{}`",
            one.key(),
            other.key()
        ))
        .help("a rule does one thing: make it two rules"),
        (None, _) => Problem::new("this rule does not say what to drop").help(
            "give it one of `item`, `table`, `all`, `pick`, `pick_items`, `round_table`, `first`, \
                 `custom` and `nothing: true`",
        ),
    };
    compiler.error(draft.site().error(problem));
    None
}

/// Reports the keys that belong to another kind of body.
pub(super) fn check_options(compiler: &mut Compiler<'_>, draft: &Draft<'_>, body: BodyKey<'_>) {
    let only_for = |key: &str, bodies: &str| {
        Problem::new(format!(
            "`{key}` is for {bodies}, and this rule has `{}`",
            body.key()
        ))
    };
    if !matches!(body, BodyKey::Item(_)) {
        let help = "`rolls` runs it several times, and `scale` multiplies its amounts";
        compiler.forbid_key(
            field!(draft, amount),
            only_for("amount", "an `item`").help(help),
        );
        compiler.forbid_key(field!(draft, stock), only_for("stock", "an `item`"));
    }
    if !matches!(body, BodyKey::Custom(_)) {
        compiler.forbid_key(field!(draft, args), only_for("args", "`custom`"));
        compiler.forbid_key(field!(draft, rules), only_for("rules", "`custom`"));
    }
    if !matches!(body, BodyKey::List(ListKey::Pick) | BodyKey::PickItems) {
        compiler.forbid_key(
            flag!(draft, unique),
            only_for("unique", "a `pick`").help("`unique_items` works on any rule"),
        );
        compiler.forbid_key(field!(draft, deck), only_for("deck", "a `pick`"));
        compiler.forbid_key(field!(draft, at_least), only_for("at_least", "a `pick`"));
    }
    if matches!(body, BodyKey::Nothing) {
        let problem = Problem::new("this rule drops nothing, so it can never close its group");
        compiler.forbid_key(field!(draft, exclusive), problem.help("remove `exclusive`"));
    }
    if field!(draft, scale).is_none() {
        compiler.forbid_key(
            field!(draft, round),
            Problem::new("`round` goes with a `scale`, and this rule has none"),
        );
    }
    if !matches!(body, BodyKey::List(ListKey::First)) {
        compiler.forbid_key(
            flag!(draft, rarest_first),
            only_for("rarest_first", "a `first`"),
        );
    }
    if !matches!(body, BodyKey::List(ListKey::First | ListKey::RoundTable)) {
        compiler.forbid_key(
            flag!(draft, until_hit),
            only_for("until_hit", "a `first` or `round_table`"),
        );
    }
}

/// Reports the keys that have no meaning in the list that contains the rule.
pub(super) fn check_position(
    compiler: &mut Compiler<'_>,
    draft: &Draft<'_>,
    position: RulePosition,
) {
    if position.list != Some(ListKey::Pick) {
        let help = "for a drop that comes only sometimes, use `chance`";
        compiler.forbid_key(
            field!(draft, weight),
            Problem::new("`weight` is for the entries of a `pick`").help(help),
        );
    }
    if !position.has_pity {
        compiler.forbid_key(
            flag!(draft, featured),
            Problem::new("`featured` is for the entries of a `pick` with `pity`"),
        );
    }
    if let Some(list @ (ListKey::Pick | ListKey::First | ListKey::RoundTable)) = position.list {
        let problem = Problem::new(format!(
            "`each_player` is not allowed on an entry of a `{}`",
            list.key()
        ));
        compiler.forbid_key(
            field!(draft, each_player),
            problem.help(format!("move it to the `{}` itself", list.key())),
        );
    }
}

pub(super) fn rarity(compiler: &mut Compiler<'_>, written: Field<'_, String>) -> Option<Rarity> {
    let scope = compiler.scope(written.file())?;
    let rarity = compiler.report_err(scope.rarity(written.value), || written.site())?;
    if scope.rarities().is_empty()
        && let Some(problem) = compiler.spellings.rarity(rarity.as_str())
    {
        compiler.warn(written.site().warning(problem));
    }
    Some(rarity)
}

pub(super) fn item(
    compiler: &mut Compiler<'_>,
    draft: &Draft<'_>,
    written: Field<'_, String>,
) -> Option<ItemDrop> {
    let item = ItemId::new(written.value);
    let amount = field!(draft, amount).map_or(Quantity::ONE, |amount| {
        values::quantity(compiler, amount, Limit::Amount)
    });
    let stock = field!(draft, stock).and_then(|name| {
        match &compiler
            .definition(Namespace::Pool, name.value, &name.site())?
            .kind
        {
            DefinitionKind::Pool(pool) => Some(pool.clone()),
            _ => None,
        }
    });
    let listed = match compiler.scope(written.file())?.item(item) {
        _ if item.trim().is_empty() => {
            Err(Problem::new("the item's id is empty").help("for no drop, write `nothing: true`"))
        }
        // A listed item is validated where it is listed.
        Ok(None) => compiler.check_item(item).map(|()| None),
        listed => listed,
    };
    let info = compiler.report_err(listed, || written.site())?;
    if info.is_none()
        && let Some(problem) = compiler.spellings.item(item.as_str())
    {
        compiler.warn(written.site().warning(problem));
    }
    Some(ItemDrop {
        item,
        amount,
        info,
        stock,
    })
}

pub(super) fn custom(
    compiler: &mut Compiler<'_>,
    draft: &Draft<'_>,
    name: Field<'_, String>,
    rules: Vec<Node>,
) -> Custom {
    let options = compiler.files.options();
    let args = field!(draft, args)
        .map(|args| (**args.value).clone())
        .unwrap_or_default();
    let code = options.custom_rules.get(name.value.as_str()).cloned();
    match &code {
        Some(code) => {
            compiler.report_err(code.check(&args, rules.len()).map_err(Problem::new), || {
                draft.site().key("args")
            });
        }
        None if options.skips_unknown_rules => {
            let message = format!(
                "`{}` is the game's own code, so what it drops is left out here",
                name.value
            );
            compiler.warn(name.site().warning(Problem::new(message)));
        }
        None => {
            let problem = Problem::new(format!("the game has no custom rule `{}`", name.value));
            compiler.error(
                name.site()
                    .error(problem.suggest_name(name.value, options.custom_rules.keys())),
            );
        }
    }
    let definitions = compiler
        .scope(name.file())
        .map(|scope| scope.definitions.clone())
        .unwrap_or_default();
    // Its code may read any of them.
    let facts = definitions
        .names(Namespace::Fact)
        .map(|fact| (Namespace::Fact, fact.into()));
    compiler.findings().used.extend(facts);
    Custom {
        name: name.value.into(),
        code,
        call: CustomCall {
            args,
            nested_rules: rules.len(),
            definitions,
        },
        rules,
    }
}

pub(super) fn sort_by_chance(compiler: &mut Compiler<'_>, entries: &mut [&Draft<'_>]) {
    entries.cold_sort_by_key(|entry| {
        let Some(written) = field!(entry, chance) else {
            return 1f64.to_bits();
        };
        let chance = values::chance(compiler, written, None).map(|chance| chance.constant());
        if chance == Some(None) {
            compiler.error(written.site().error(Problem::new(
                "`rarest_first` needs constant chances to sort by",
            )));
        }
        // Floats that are not negative sort like their bits.
        chance
            .flatten()
            .map_or(0, |chance| chance.to_f64().to_bits())
    });
}
