//! Compiles `at_least`.

use super::{
    compiler::Compiler,
    draft::{Draft, Field, field, flag},
    targets::{TargetMatcher, may_drop_nothing},
    warnings::entry_name,
};
use crate::{
    ItemId, Rarity,
    diagnostic::Problem,
    format::AtLeast,
    support::collections::HashSet,
    table::{
        memory_rules::Guarantee,
        node,
        node::{Body, Choice, Node},
    },
};

/// `rarity` is the one that is set around the entries.
pub(super) fn guarantee(
    compiler: &mut Compiler<'_>,
    draft: &Draft<'_>,
    choice: &Choice,
    rarity: Option<Rarity>,
) -> Option<Guarantee> {
    let written = field!(draft, at_least)?;
    let site = written.site();
    compiler.forbid_key(
        flag!(draft, unique),
        Problem::new("`unique` cannot go with `at_least`").help("use `unique_items`"),
    );
    let count = written.value.count.unwrap_or(1);
    if count == 0 {
        let problem = Problem::new("a count of 0 guarantees nothing").help("remove `at_least`");
        compiler.error(site.key("count").error(problem));
    }
    let (rarities, items) = wanted(compiler, written, choice)?;
    let is_wanted = |item: ItemId, rarity: Option<Rarity>| {
        items.contains(&item) || rarity.is_some_and(|rarity| rarities.contains(&rarity))
    };

    let mut matcher = TargetMatcher::new(&is_wanted);
    let mut is_target = Vec::new();
    for entry in &choice.entries {
        let has_own_rarity = entry.rarity.is_some_and(|own| rarities.contains(&own));
        let drops = matcher.body(entry, rarity);
        is_target.push(drops.hits || has_own_rarity);
        let name = entry_name(entry);
        if drops.hits && drops.others && !has_own_rarity {
            let problem = Problem::new(format!(
                "{name} drops both targets of `at_least` and other items"
            ));
            compiler.error(
                entry
                    .site
                    .error(problem.help("give the targets an entry of their own")),
            );
        } else if (drops.hits || has_own_rarity) && may_drop_nothing(entry) {
            let problem = Problem::new(format!(
                "{name} is a target of `at_least`, but may drop nothing"
            ))
            .help("a target can have no `chance`, `nothing` or amount of 0; use its `weight`");
            compiler.error(entry.site.error(problem));
        }
    }
    if !is_target.contains(&true) {
        let problem = Problem::new("no entry of this `pick` is a target of `at_least`");
        compiler.error_unless_patched(
            &site,
            problem.help("give an entry that rarity, or one of those items"),
        );
    }
    Some(Guarantee { count, is_target })
}

/// The rarities and the items that count.
fn wanted(
    compiler: &mut Compiler<'_>,
    written: Field<'_, Box<AtLeast>>,
    choice: &Choice,
) -> Option<(Vec<Rarity>, HashSet<ItemId>)> {
    let site = written.site();
    let scope = compiler.scope(written.file())?;
    let below = node::descendants(&choice.entries);
    match (&written.value.rarity, &written.value.items) {
        (Some(name), None) => {
            let least = compiler.report_err(scope.rarity(name), || site.key("rarity"))?;
            let listed = scope.rarities();
            if let Some(index) = listed.iter().position(|rarity| *rarity == least) {
                return Some((listed[index..].to_vec(), HashSet::default()));
            }
            let used: HashSet<_> = below.iter().filter_map(|node| node.rarity).collect();
            if used.len() > 2 {
                let problem = Problem::new(format!(
                    "without `rarities`, nothing counts as rarer than `{name}`"
                ))
                .help("list them in the file's `rarities`, most common first");
                compiler.warn(site.key("rarity").warning(problem));
            }
            Some((vec![least], HashSet::default()))
        }
        (None, Some(names)) => {
            let known: Vec<_> = below
                .iter()
                .filter_map(|node| Some(node.item()?.item))
                .collect();
            for (index, name) in names.iter().enumerate() {
                if !known.contains(&name.into()) {
                    let problem = Problem::new(format!("no entry of this `pick` drops `{name}`"));
                    let problem = problem.suggest_name(name, &known);
                    compiler.error_unless_patched(&site.key("items").index(index), problem);
                }
            }
            Some((Vec::new(), names.iter().map(ItemId::from).collect()))
        }
        _ => {
            compiler.error(site.error(Problem::new(
                "`at_least` needs exactly one of `rarity` and `items`",
            )));
            None
        }
    }
}

/// Compares the count with the rule's `rolls`.
pub(super) fn check_rolls(compiler: &mut Compiler<'_>, draft: &Draft<'_>, node: &Node) {
    if let Body::Choice(choice) = &node.body
        && let Some(guarantee) = &choice.guarantee
        && let Some(rolls) = node.rolls.bounds()
        && let Some(written) = field!(draft, at_least)
    {
        let count = guarantee.count;
        let help = "give the `pick` more `rolls`; for a guarantee across kills, use `pity`";
        if count > rolls.max {
            let message = format!("`at_least` asks for {count} of only {} rolls", rolls.max);
            compiler.error(written.site().error(Problem::new(message).help(help)));
        } else if count == rolls.max {
            let problem = Problem::new("every roll is guaranteed, so the other entries never drop");
            compiler.warn(written.site().warning(problem.help(help)));
        }
    }
}
