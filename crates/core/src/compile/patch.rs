//! An overlay's changes to other files' tables, and a file's changes to its own.

use glob::{MatchOptions, Pattern};

use super::draft::{Draft, ListKey, field};
use crate::{
    diagnostic::{Diagnostic, FilePath, Problem, Site, TablePath},
    format::{Patch, Rule, TableFile},
};

/// How to give pity to a drop that is in a mapped sheet.
pub(crate) fn pity_advice(counter: &str) -> String {
    format!(
        "to give pity to one drop of the sheet, write `patches: [(table: \"#TABLE\", item: \
         \"ITEM\", set: (pity: {counter:?}))]` in the mapping file"
    )
}

pub(crate) fn unmatched(site: &Site) -> Diagnostic {
    site.warning(Problem::new("this patch matches nothing").help(
        "its `table` starts from this file's folder, or from the asset root after a `/`, and \
         `rule` or `item` must be in that table itself",
    ))
}

/// A patch, by its overlay and its index in `patches`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PatchId {
    pub(crate) overlay: FilePath,
    pub(crate) index: usize,
}

pub(crate) struct CompiledPatch<'a> {
    pub(super) id: PatchId,
    target: TablePath,
    /// A file is a target if any of these matches it.
    files: Vec<Pattern>,
    names: Option<Pattern>,
    selector: Option<Selector<'a>>,
    action: Action<'a>,
    pub(super) site: Site,
}

#[derive(Clone, Copy)]
enum Selector<'a> {
    Rule(&'a str),
    Item(&'a str),
}

impl Selector<'_> {
    fn selects(self, id: Option<&str>, item: Option<&str>) -> bool {
        match self {
            Self::Rule(wanted) => id == Some(wanted),
            Self::Item(wanted) => item == Some(wanted),
        }
    }
}

#[derive(Clone, Copy)]
enum Action<'a> {
    Add(&'a [Rule]),
    Remove,
    Set(&'a Rule),
}

impl<'a> CompiledPatch<'a> {
    pub(crate) fn new(patch: &'a Patch, overlay: &Site, index: usize) -> Result<Self, Diagnostic> {
        let site = overlay.key("patches").index(index);
        let error = |message: &str| site.error(Problem::new(message));
        let target = site
            .file()
            .resolve(&patch.table)
            .map_err(|problem| site.key("table").error(problem))?;
        let glob = |text: &str| {
            Pattern::new(text).map_err(|error| {
                site.key("table")
                    .error(Problem::new(format!("bad glob: {}", error.msg)))
            })
        };
        let selector = match (&patch.rule, &patch.item) {
            (Some(_), Some(_)) => {
                return Err(error("a patch selects by `rule` or by `item`, not both"));
            }
            (rule, item) => rule
                .as_deref()
                .map(Selector::Rule)
                .or(item.as_deref().map(Selector::Item)),
        };
        let action = match (&patch.add, patch.remove == Some(true), &patch.set) {
            (Some(rules), false, None) => Action::Add(rules),
            (None, true, None) => Action::Remove,
            (None, false, Some(keys)) => Action::Set(keys),
            _ => {
                return Err(error(
                    "a patch needs exactly one of `add`, `remove: true` and `set`",
                ));
            }
        };
        if selector.is_none() && !matches!(action, Action::Add(_)) {
            return Err(error("say which rules to change, with `rule` or `item`"));
        }
        let set_list = patch.set.as_ref().and_then(|keys| {
            let written = ListKey::all_in(keys).next().map(|(list, _)| list.key());
            written.or(keys.pick_items.as_ref().map(|_| "pick_items"))
        });
        if let Some(list) = set_list {
            let problem = Problem::new("`set` does not replace lists of rules")
                .help("use `remove` and `add`");
            return Err(site.key("set").key(list).key_error(problem));
        }
        let (folder, written) = split_shared_folder(target.file.as_str(), site.file().as_str());
        let mut globs = vec![(folder, written)];
        // A mod in its own asset source means the game's tables too.
        if patch.table.trim_start().starts_with(['/', '\\'])
            && let Some(in_game) = target.file.without_source()
        {
            globs.push(("", in_game));
        }
        let mut files = Vec::new();
        for (folder, written) in globs {
            let folder = Pattern::escape(folder);
            files.push(glob(&format!("{folder}{written}"))?);
            // Brackets may be part of a name, as in `[HD] pack/*.loot.ron`.
            if written.contains('[') {
                files.push(glob(&format!("{folder}{}", written.replace('[', "[[]")))?);
            }
        }
        let names = target.name.as_deref().map(glob).transpose()?;
        Ok(Self {
            id: PatchId {
                overlay: site.file(),
                index,
            },
            target,
            files,
            names,
            selector,
            action,
            site,
        })
    }

    /// The valid patches in the order that they apply: those that `files` have for their own
    /// tables, and then those of `overlays`.
    pub(crate) fn all(
        files: impl Iterator<Item = &'a TableFile>,
        overlays: impl Iterator<Item = &'a TableFile>,
    ) -> Vec<Self> {
        let valid = |file: &'a TableFile| {
            let patches = file.document().patches.iter().enumerate();
            patches.filter_map(|(index, patch)| Self::new(patch, file.root(), index).ok())
        };
        let own = files.flat_map(valid).filter(Self::is_own);
        own.chain(overlays.flat_map(valid).filter(|patch| !patch.is_own()))
            .collect()
    }

    pub(super) fn is_own(&self) -> bool {
        self.target.file == self.id.overlay
    }

    pub(crate) fn file(&self) -> FilePath {
        self.id.overlay
    }

    /// Without `#name`, a selector searches all of a file's tables, and a plain `add` goes to
    /// its `drops`.
    pub(crate) fn targets(&self, table: TablePath) -> bool {
        if self.is_own() != (table.file == self.id.overlay) {
            return false;
        }
        let options = MatchOptions {
            require_literal_separator: true,
            ..MatchOptions::new()
        };
        let matches = |files: &Pattern| files.matches_with(table.file.as_str(), options);
        let in_file = table.file == self.target.file || self.files.iter().any(matches);
        let is_named = match (&self.names, table.name) {
            (Some(names), Some(name)) => names.matches(&name),
            (Some(_), None) => false,
            (None, name) => name.is_none() || self.selector.is_some(),
        };
        in_file && is_named
    }

    /// The keys that it sets on a rule with this `id` and `item`, and where they are written.
    pub(crate) fn keys_for(
        &self,
        id: Option<&str>,
        item: Option<&str>,
    ) -> Option<(&'a Rule, Site)> {
        let Action::Set(keys) = self.action else {
            return None;
        };
        let is_selected = self.selector?.selects(id, item);
        is_selected.then(|| (keys, self.site.key("set")))
    }

    /// Returns whether it changed anything.
    pub(super) fn apply(&self, rules: &mut Vec<Draft<'a>>) -> Result<bool, Diagnostic> {
        match self.selector {
            Some(selector) => self.apply_below(selector, None, rules, 0),
            None => self.add_to(None, rules, 0).map(|()| true),
        }
    }

    fn add_to(
        &self,
        kind: Option<ListKey>,
        list: &mut Vec<Draft<'a>>,
        depth: u64,
    ) -> Result<(), Diagnostic> {
        if let Action::Add(rules) = self.action {
            // The entry that takes the rest of a round table must stay last.
            let rest = list
                .pop_if(|last| kind == Some(ListKey::RoundTable) && field!(last, chance).is_none());
            list.extend(
                Draft::list_of(rules, &self.site.key("add"), depth)?
                    .into_iter()
                    .chain(rest),
            );
        }
        Ok(())
    }

    fn apply_below(
        &self,
        selector: Selector<'_>,
        kind: Option<ListKey>,
        rules: &mut Vec<Draft<'a>>,
        depth: u64,
    ) -> Result<bool, Diagnostic> {
        let selects = |draft: &Draft<'_>| {
            let [id, item] = [field!(draft, id), field!(draft, item)];
            selector.selects(id.map(|own| &own.value[..]), item.map(|own| &own.value[..]))
        };
        let mut changed = rules.iter().any(selects);
        if matches!(self.action, Action::Remove) {
            rules.retain(|draft| !selects(draft));
        }
        let only_pity = match self.action {
            Action::Set(keys) if sets_only_pity(keys) => Some(keys),
            _ => None,
        };
        let mut add_beside = false;
        for draft in rules.iter_mut() {
            for (list, nested) in &mut draft.lists {
                changed |= self.apply_below(selector, Some(*list), nested, depth + 1)?;
            }
            // As in a sheet, the counter of an entry goes on the `pick` that draws it.
            if let Some(keys) = only_pity {
                let has_entry = |(list, entries): &(ListKey, Vec<Draft<'_>>)| {
                    *list == ListKey::Pick && entries.iter().any(|own| selects(own) && !draws(own))
                };
                if draft.lists.iter().any(has_entry) {
                    self.check_keeps_pity(draft, keys)?;
                    draft.layers.push((keys, self.site.key("set")));
                }
                if kind == Some(ListKey::Pick) && !draws(draft) {
                    continue;
                }
            }
            if !selects(draft) {
                continue;
            }
            let own_list = draft
                .lists
                .iter_mut()
                .find(|(list, _)| ListKey::BODIES.contains(list) || *list == ListKey::Rules);
            match (self.action, own_list) {
                (Action::Set(keys), _) => draft.layers.push((keys, self.site.key("set"))),
                (_, Some((own, list))) => self.add_to(Some(*own), list, depth + 1)?,
                (_, None) => add_beside = true,
            }
        }
        if add_beside {
            self.add_to(kind, rules, depth)?;
        }
        Ok(changed)
    }

    /// A patch that names one entry must not end the guarantee of another.
    fn check_keeps_pity(&self, pick: &Draft<'_>, keys: &Rule) -> Result<(), Diagnostic> {
        let new = keys.pity.iter().flat_map(|own| own.as_slice());
        let old = field!(pick, pity);
        let mut old = old.iter().flat_map(|own| own.value.as_slice());
        let Some(lost) = old.find(|name| new.clone().all(|own| own != *name)) else {
            return Ok(());
        };
        let problem = Problem::new(format!(
            "this would take the counter `{lost}` from its `pick`"
        ))
        .help("to keep it, list all the counters under `pity`, the rarest reward first");
        Err(self.site.key("set").key("pity").error(problem))
    }
}

fn sets_only_pity(keys: &Rule) -> bool {
    let only = || Rule {
        pity: keys.pity.clone(),
        note: keys.note.clone(),
        ..Rule::default()
    };
    keys.pity.is_some() && *keys == only()
}

/// Whether a rule has a draw of its own, which a counter could change.
fn draws(rule: &Draft<'_>) -> bool {
    field!(rule, chance).is_some() || rule.lists.iter().any(|(list, _)| *list == ListKey::Pick)
}

/// Splits `target` after the folders that it shares with the overlay. Their names are not globs.
fn split_shared_folder<'a>(target: &'a str, overlay: &str) -> (&'a str, &'a str) {
    let mut shared = 0;
    for folder in overlay.split_inclusive('/') {
        if !folder.ends_with('/') || !target[shared..].starts_with(folder) {
            break;
        }
        shared += folder.len();
    }
    target.split_at(shared)
}
