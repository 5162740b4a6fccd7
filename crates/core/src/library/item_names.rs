//! Warns about an item whose id says that it was meant as a table, or as no drop.

use crate::{
    ItemId, Limit,
    compile::{
        draft::ListKey,
        files::{Content, FileSet},
    },
    diagnostic::{Diagnostic, Problem, Site, TablePath},
    format::{Document, Rule, Syntax, TableFile},
    support::collections::{HashSet, IndexSet},
};

const MAX_WARNINGS: usize = 100;

/// An item that an `items` list has is meant as one, like a bag with the name of its table.
pub(super) fn check(file: &TableFile, files: &dyn FileSet) -> Vec<Diagnostic> {
    let document = file.document();
    let mut checker = ItemChecker {
        file,
        files,
        accepted: own_drops(document),
        has_advised_role: false,
        warnings: Vec::new(),
    };
    let root = file.root();
    checker.check_list(
        document.drops.as_deref().unwrap_or_default(),
        &|| root.key("drops"),
        0,
    );
    checker.check_list(&document.global, &|| root.key("global"), 0);
    for (name, rules) in &document.tables {
        checker.check_list(rules, &|| root.key("tables").name(name), 0);
    }
    for (index, patch) in document.patches.iter().enumerate() {
        let site = || root.key("patches").index(index).key("add");
        checker.check_list(patch.add.as_deref().unwrap_or_default(), &site, 0);
    }
    checker.warnings
}

/// The tables that drop an item of their own name, as a slime drops slime.
fn own_drops(document: &Document) -> HashSet<&str> {
    let tables = document.tables.iter();
    let found = tables.filter(|(name, rules)| drops_item(rules, name, 0));
    found.map(|(name, _)| name.as_str()).collect()
}

fn drops_item(rules: &[Rule], item: &str, depth: u64) -> bool {
    depth <= Limit::RuleNesting.max()
        && rules.iter().any(|rule| {
            rule.item.as_deref() == Some(item)
                || ListKey::all_in(rule).any(|(_, inner)| drops_item(inner, item, depth + 1))
        })
}

struct ItemChecker<'a> {
    file: &'a TableFile,
    files: &'a dyn FileSet,
    /// Ids that look like a mistake and are not.
    accepted: HashSet<&'a str>,
    has_advised_role: bool,
    warnings: Vec<Diagnostic>,
}

impl<'a> ItemChecker<'a> {
    /// `site` is a function, since most files need no place.
    fn check_list(&mut self, rules: &'a [Rule], site: &dyn Fn() -> Site, depth: u64) {
        for (index, rule) in rules.iter().enumerate() {
            if self.warnings.len() == MAX_WARNINGS || depth > Limit::RuleNesting.max() {
                return;
            }
            if let Some(item) = rule.item.as_deref()
                && !self.accepted.contains(item)
                && let Some(problem) = self.mistake(item, site)
            {
                if self.is_listed(item) {
                    self.accepted.insert(item);
                } else {
                    self.warnings
                        .push(site().index(index).key("item").warning(problem));
                }
            }
            for (list, inner) in ListKey::all_in(rule) {
                self.check_list(inner, &|| site().index(index).key(list.key()), depth + 1);
            }
        }
    }

    fn mistake(&mut self, item: &str, site: &dyn Fn() -> Site) -> Option<Problem> {
        const IF_MEANT: &str = "if it is an item, list it in `items`";
        if item.eq_ignore_ascii_case("nothing") {
            let problem = Problem::new(format!("this drops an item called `{item}`"));
            return Some(problem.help(format!("for no drop, write `nothing: true`; {IF_MEANT}")));
        }
        let name = item.trim_start_matches('#');
        // Games that number their items also number their tables.
        let is_number = item.bytes().all(|byte| byte.is_ascii_digit());
        let reference = if self.file.document().tables.contains_key(name) && !is_number {
            format!("#{name}")
        } else if item.contains(".loot.") && Syntax::of(TablePath::new(item).file).is_some() {
            item.to_owned()
        } else {
            return None;
        };
        let problem = Problem::new(format!(
            "this drops an item called `{item}`, and does not run that table"
        ));
        let how = match self.file.sheet().filter(|_| site().is_in_mapped_sheet()) {
            None => format!("write `{reference}` under `table`"),
            Some(sheet) if reference != item && !sheet.document().tables.contains_key(name) => {
                format!(
                    "give its column the role `item or table`, and map it to `{reference}` in `values`"
                )
            }
            // One role mends them all, so one warning will do.
            Some(_) if self.has_advised_role || self.is_listed(item) => return None,
            Some(_) => {
                self.has_advised_role = true;
                "and the others like it, give their columns the role `item or table`".to_owned()
            }
        };
        Some(problem.help(format!("to run it, {how}; {IF_MEANT}")))
    }

    fn is_listed(&self, item: &str) -> bool {
        let item = ItemId::new(item);
        let mut included = IndexSet::from_iter([self.file.path()]);
        let mut next = 0;
        while let Some(&path) = included.get_index(next) {
            if let Some(Content::Parsed(parsed)) = self.files.content(path) {
                if parsed
                    .items
                    .as_ref()
                    .is_some_and(|items| items.contains_key(&item))
                {
                    return true;
                }
                for reference in &parsed.file.document().include {
                    included.extend(path.resolve(reference).map(|table| table.file));
                }
            }
            next += 1;
        }
        false
    }
}
