//! Multiplies an item's amounts or chances in many files.

mod amounts;
mod chances;
mod steps;

use std::collections::{BTreeMap, BTreeSet};

use bevy_loot_core::{
    ItemId, Library,
    format::{FilePath, Location, Patch, Rule, Syntax, TableFile},
    internal::{HashSet, LocationExt, SyntaxExt, TableExt, TableFileExt, all_rules},
};
use rayon::prelude::*;

pub use self::steps::Remark;
use self::{
    amounts::Amounts,
    chances::Chances,
    steps::{Place, Step, Steps},
};
use super::apply::apply_all;

/// What to multiply, and by which factor. The factor must be above 0.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Factor {
    /// Each amount, rounded to a whole number.
    Amounts(f64),
    /// Each mean amount. Where that is not whole, the rule gets a `scale` and random rounding.
    ExactAmounts(f64),
    /// Each chance, and the item's share of each `pick`.
    Chances(f64),
}

/// The result of [`multiply()`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Multiplied {
    /// The new bytes of each file that changes.
    pub files: BTreeMap<FilePath, Vec<u8>>,
    /// Where the result differs from the factor, as after rounding.
    pub notes: Vec<Remark>,
    /// What could not be changed, and why.
    pub refusals: Vec<Remark>,
}

/// Multiplies an item in the rules that are written in `files`. It changes nothing itself.
///
/// `library` has those files, and `files` gives their bytes.
///
/// ```
/// use bevy_loot_cli::editing::{self, Factor};
/// use bevy_loot_core::Library;
///
/// let old = br#"(drops: [(item: "gold", amount: "10-20")]) // A bat."#;
/// let mut library = Library::default();
/// library.insert_bytes("bat.loot.ron", old);
/// library.link();
///
/// let files = [("bat.loot.ron".into(), &old[..])].into();
/// let new = editing::multiply(&library, &files, "gold".into(), Factor::Amounts(1.5)).files;
/// assert_eq!(new[&"bat.loot.ron".into()], br#"(drops: [(item: "gold", amount: "15-30")]) // A bat."#);
/// ```
pub fn multiply(
    library: &Library,
    files: &BTreeMap<FilePath, &[u8]>,
    item: ItemId,
    factor: Factor,
) -> Multiplied {
    let parsed = Vec::from_iter(files.keys().filter_map(|file| library.file(*file)));
    let mut steps = Steps::default();
    let picked = lists_that_are_picked(library, files, item, &mut steps);
    let picked = parsed.iter().filter(|file| picked.contains(&file.path()));
    let listed = picked.filter_map(|file| {
        let definition = file.document().items.as_ref()?.get(item.as_str())?;
        Some((definition, Place::of(file).key("items").key(&item)))
    });
    let lists = parsed.iter().flat_map(|file| rule_lists(file));
    let patches = parsed.iter().flat_map(|file| patches(file));
    let ids = rule_ids(library, item);
    let selects = |patch: &Patch| {
        patch.item.as_deref() == Some(&item)
            || patch.rule.as_deref().is_some_and(|id| ids.contains(id))
    };

    match factor {
        Factor::Amounts(by) | Factor::ExactAmounts(by) => {
            let is_exact = matches!(factor, Factor::ExactAmounts(_));
            let mut amounts = Amounts::new(&mut steps, item, by, is_exact);
            lists.for_each(|(rules, place)| amounts.list(rules, &place));
            listed.for_each(|(_, place)| amounts.listed_item(&place));
            patches.for_each(|(patch, place)| amounts.patch(patch, selects(patch), &place));
        }
        Factor::Chances(factor) => {
            let mut chances = Chances {
                steps: &mut steps,
                library,
                item,
                factor,
            };
            lists.for_each(|(rules, place)| chances.list(rules, &place));
            listed.for_each(|(own, place)| chances.plain_weight(own.weight.as_ref(), &place));
            patches.for_each(|(patch, place)| chances.patch(patch, selects(patch), &place));
        }
    }
    carry_out(steps, files)
}

/// The files from whose `items` a `pick_items` takes the item. It also notes each other file through
/// which a table of `files` drops it.
fn lists_that_are_picked(
    library: &Library,
    files: &BTreeMap<FilePath, &[u8]>,
    item: ItemId,
    steps: &mut Steps,
) -> BTreeSet<FilePath> {
    let mut picked = BTreeSet::new();
    let mut others = BTreeSet::new();
    let tables = library
        .tables()
        .filter(|table| files.contains_key(&table.path().file));
    for location in tables
        .flat_map(|table| table.item_sites(item))
        .map(Location::of)
    {
        let file = location.site().file();
        if !files.contains_key(&file) {
            if others.insert(file) {
                let text = "these tables also drop it through this file, which was not named and stays as it is";
                steps.notes.push(Remark::at(&location, text));
            }
        } else if location.keys().starts_with("items.") {
            picked.insert(file);
        }
    }
    picked
}

fn rule_lists(file: &TableFile) -> Vec<(&[Rule], Place)> {
    let document = file.document();
    let root = Place::of(file);
    let mut lists = vec![(&document.global[..], root.key("global"))];
    lists.extend(
        document
            .drops
            .as_deref()
            .map(|rules| (rules, root.key("drops"))),
    );
    let is_sheet =
        Syntax::of(file.path()).is_some_and(SyntaxExt::is_sheet) || file.sheet().is_some();
    for (name, rules) in &document.tables {
        // A sheet with one monster has its own table under that name too.
        if !(is_sheet && document.drops.as_ref() == Some(rules)) {
            lists.push((rules, root.key("tables").key(name)));
        }
    }
    lists
}

fn patches(file: &TableFile) -> impl Iterator<Item = (&Patch, Place)> {
    let list = Place::of(file).key("patches");
    let all = file.document().patches.iter().enumerate();
    all.map(move |(index, patch)| (patch, list.index(index)))
}

/// The ids by which a patch can select a rule that drops the item.
fn rule_ids(library: &Library, item: ItemId) -> HashSet<&str> {
    let files = library.files().filter_map(|file| library.file(file));
    let rules = files.flat_map(|file| all_rules(file.document()));
    let own = rules.filter(|rule| rule.item.as_deref() == Some(&item));
    own.filter_map(|rule| rule.id.as_deref()).collect()
}

fn carry_out(steps: Steps, files: &BTreeMap<FilePath, &[u8]>) -> Multiplied {
    let edit_file = |(file, own): (FilePath, Vec<Step>)| {
        let (mut bytes, mut refusals) = (files[&file].to_vec(), Vec::new());
        make(file, &mut bytes, &own, &mut refusals);
        (file, bytes, refusals)
    };
    let results: Vec<_> = steps.by_file.into_par_iter().map(edit_file).collect();
    let mut done = Multiplied {
        files: BTreeMap::new(),
        notes: steps.notes,
        refusals: steps.refusals,
    };
    for (file, bytes, refusals) in results {
        done.refusals.extend(refusals);
        if bytes != files[&file] {
            done.files.insert(file, bytes);
        }
    }
    done
}

/// Makes the steps together. If that fails, it halves them to find those that cannot be made.
fn make(file: FilePath, bytes: &mut Vec<u8>, steps: &[Step], refusals: &mut Vec<Remark>) {
    let edits = Vec::from_iter(steps.iter().flat_map(|step| &step.edits));
    match (apply_all(file, bytes, &edits), steps) {
        (Ok(new), _) => *bytes = new,
        (Err(errors), [step]) => {
            let reasons = Vec::from_iter(errors.iter().map(|error| &*error.message));
            refusals.push(Remark::at(&step.location, reasons.join("; ")));
        }
        (Err(_), _) => {
            for half in steps.chunks(steps.len().div_ceil(2)) {
                make(file, bytes, half, refusals);
            }
        }
    }
}
