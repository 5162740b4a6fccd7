//! The rules that a table runs, each with the place that its keys are written in.

use std::ptr;

use crate::{
    Table,
    compile::patch::CompiledPatch,
    diagnostic::{FilePath, PathSegment, Site, TablePath},
    format::{Document, Rule, TableFile},
    support::collections::{HashMap, HashSet},
    table::{
        choice::ChoiceKind,
        node::{Body, Node},
    },
};

pub(super) struct UsedRule<'t> {
    pub(super) node: &'t Node,
    /// The list that it is an entry of, if that is the body of a rule.
    pub(super) parent: Option<&'t Node>,
    /// The rule as written, then the `set` of each patch that selects it.
    pub(super) layers: Vec<Layer>,
}

pub(super) struct Layer {
    pub(super) file: TableFile,
    pub(super) site: Site,
    /// Its keys, without its lists of rules.
    pub(super) keys: Rule,
}

impl UsedRule<'_> {
    pub(super) fn is_pick_entry(&self) -> bool {
        let body = self.parent.map(|parent| &parent.body);
        matches!(body, Some(Body::Choice(choice)) if choice.kind == ChoiceKind::Pick)
    }

    /// Whether it is an entry of `items` that a `pick_items` selects. It then has only a weight.
    pub(super) fn is_listed_item(&self) -> bool {
        place(&self.node.site).starts_with("items.")
    }

    /// The last layer that has a key, or else the rule itself.
    pub(super) fn layer_of(&self, has_key: impl Fn(&Rule) -> bool) -> &Layer {
        let mut layers = self.layers.iter().rev();
        let last = layers.find(|layer| has_key(&layer.keys));
        last.unwrap_or(&self.layers[0])
    }

    /// Its id and its item.
    pub(super) fn names(&self) -> impl Iterator<Item = &String> {
        let id = &self.layer_of(|keys| keys.id.is_some()).keys.id;
        let item = &self.layer_of(|keys| keys.item.is_some()).keys.item;
        id.iter().chain(item)
    }
}

/// The path of keys in the [`Document`], which differs from the file's own in a sheet.
pub(super) fn place(site: &Site) -> String {
    let pieces = site
        .document_path()
        .into_iter()
        .map(|segment| match segment {
            PathSegment::Key(key) => format!(".{key}"),
            PathSegment::Index(index) => format!("[{index}]"),
        });
    pieces
        .collect::<String>()
        .trim_start_matches('.')
        .to_owned()
}

/// Every rule that `table` runs, in any file and with its overlays applied.
pub(super) fn used_rules(table: &Table) -> Vec<UsedRule<'_>> {
    let sources = table.sources();
    let with_copy = |file: &TableFile| (file.path(), (file.clone(), file.document().clone()));
    let mut files: HashMap<FilePath, _> = sources.iter().map(with_copy).collect();
    let source = |path: &FilePath| sources.iter().find(|file| file.path() == *path);
    let overlays = table.overlays().iter().filter_map(source);
    let patches = CompiledPatch::all(sources.iter(), overlays);

    let mut rules = Vec::new();
    for (node, parent, list) in nodes_in_order(table) {
        let Some((file, document)) = files.get_mut(&node.site.file()) else {
            continue;
        };
        let Some(keys) = edit_rule(document, &node.site.document_path(), |own| own_keys(own))
        else {
            continue;
        };
        let (file, site) = (file.clone(), node.site.clone());
        let mut rule = UsedRule {
            node,
            parent,
            layers: vec![Layer { file, site, keys }],
        };
        for patch in patches.iter().filter(|patch| patch.targets(list)) {
            let id = rule.layer_of(|keys| keys.id.is_some()).keys.id.clone();
            let item = rule.layer_of(|keys| keys.item.is_some()).keys.item.clone();
            if let Some((keys, site)) = patch.keys_for(id.as_deref(), item.as_deref())
                && let Some(file) = source(&patch.file())
            {
                let (file, keys) = (file.clone(), keys.clone());
                rule.layers.push(Layer { file, site, keys });
            }
        }
        rules.push(rule);
    }
    rules
}

/// Each rule, with the rule whose body it is in and the table that it is written in.
fn nodes_in_order(table: &Table) -> Vec<(&Node, Option<&Node>, TablePath)> {
    let lists = table.lists();
    let roots = lists.flat_map(|rules| rules.nodes.iter().map(|node| (node, None, rules.path)));
    let mut waiting: Vec<_> = roots.collect();
    waiting.reverse();
    let mut seen = HashSet::default();
    let mut found = Vec::new();
    while let Some((node, parent, list)) = waiting.pop() {
        found.push((node, parent, list));
        let first_new = waiting.len();
        let children = node.body.children().iter();
        match &node.body {
            Body::Table(rules) if !seen.insert(ptr::from_ref(&**rules)) => {}
            Body::Table(rules) => waiting.extend(children.map(|own| (own, None, rules.path))),
            _ => waiting.extend(children.map(|own| (own, Some(node), list))),
        }
        waiting.extend(node.extras().chains().map(|own| (own, None, list)));
        waiting[first_new..].reverse();
    }
    found
}

fn own_keys(rule: &Rule) -> Rule {
    Rule {
        id: rule.id.clone(),
        item: rule.item.clone(),
        table: rule.table.clone(),
        weight: rule.weight.clone(),
        chance: rule.chance.clone(),
        ..Rule::default()
    }
}

/// Calls `edit` with the rule at `path`. An entry of `items` acts as a rule with a weight.
pub(super) fn edit_rule<T>(
    document: &mut Document,
    path: &[PathSegment],
    edit: impl FnOnce(&mut Rule) -> T,
) -> Option<T> {
    use PathSegment::{Index, Key};
    let (mut list, mut rest) = match path {
        [Key(key), Key(id)] if key == "items" => {
            let item = document.items.as_mut()?.get_mut(&**id)?;
            let mut entry = Rule::item(&**id);
            entry.weight = item.weight.take();
            let result = edit(&mut entry);
            item.weight = entry.weight;
            return Some(result);
        }
        [Key(key), Index(index), Key(action), rest @ ..] if key == "patches" => {
            let patch = document.patches.get_mut(*index)?;
            if action == "set" {
                return patch.set.as_deref_mut().map(edit);
            }
            (patch.add.as_mut()?, rest)
        }
        [Key(key), Key(name), rest @ ..] if key == "tables" => {
            (document.tables.get_mut(&**name)?, rest)
        }
        [Key(key), rest @ ..] if key == "global" => (&mut document.global, rest),
        [_, rest @ ..] => (document.drops.as_mut()?, rest),
        [] => return None,
    };
    loop {
        match rest {
            [Index(index)] => return list.get_mut(*index).map(edit),
            [Index(index), Key(key), later @ ..] => {
                (list, rest) = (nested_list(list.get_mut(*index)?, key)?, later);
            }
            _ => return None,
        }
    }
}

fn nested_list<'r>(rule: &'r mut Rule, key: &str) -> Option<&'r mut Vec<Rule>> {
    match key {
        "all" => rule.all.as_mut(),
        "pick" => rule.pick.as_mut(),
        "round_table" => rule.round_table.as_mut(),
        "first" => rule.first.as_mut(),
        "rules" => rule.rules.as_mut(),
        "on_success" => rule.on_success.as_mut(),
        "on_failed_roll" => rule.on_failed_roll.as_mut(),
        "on_failed_condition" => rule.on_failed_condition.as_mut(),
        _ => None,
    }
}
