//! One random edit of any key, which a diff must report.

use std::collections::BTreeSet;

use bevy_loot_core::{
    Library,
    analysis::{self, Scenario, Sequential, TablePair, TableVersion},
    rand_core::Rng,
    rng::Keyed,
};
use serde_json::{Value, json};

use super::trees::{Case, Gamble, VALUE_FEATURES};

/// The keys that the random trees do not have.
fn other_keys() -> Value {
    json!({"file": {
        "id": "t", "name": "T", "unit": "pull", "note": "x", "rarities": ["a", "b", "c"],
        "facts": {"n": 1, "zone": "a"},
        "items": {
            "a": {"name": "A", "rarity": "a", "value": 3, "tags": ["a", "b"], "weight": 2, "data": {"k": [1, {"m": 2}]}},
            "b": {"tags": ["a", "b"], "opens": "#t0"}, "c": {}, "d": {},
        },
        "variables": {"v": {"max": 3, "min": 0, "start": 1, "reset_seconds": 60, "reset_at": 5}},
        "decks": {"k": {"refill": true, "refill_on": ["a"], "reset_seconds": 60, "reset_at": 5}},
        "stock": {"s": {"total": 9, "start": 0, "slices": 3, "slice_seconds": 5, "repeat_seconds": 60, "carry_over": true, "redraw": true}},
        "drops": [
            {"id": "x", "item": "a", "stock": "s", "when": "v < 2", "label": "early", "update": {"v": "v + 1"}},
            {"deck": "k", "pick": [{"item": "a"}, {"item": "b", "weight": 2}]},
            {"pick_items": {"tags": ["a"]}, "props": {
                "p": {"range": "5-9", "chance": "50%"}, "q": {"choose": [["a", 1], ["b", 2]]},
                "r": {"formula": "n + 1"}, "s": {"stacks": "#t0"}, "t": true,
            }},
        ],
        "tables": {"t0": [{"item": "c", "amount": {"min": 1, "max": "n + 1"}}]},
        "goals": [{"item": "b", "chance_min": "1%", "p90_max": 50, "with": {"n": 2}}],
    }, "overlay": {
        "global": [{"item": "d", "chance": "5%"}],
        "patches": [
            {"table": "t.loot.json", "item": "c", "set": {"chance": "50%"}},
            {"table": "t.loot.json#t0", "add": [{"item": "d", "amount": 2}]},
        ],
    }})
}

fn link(files: &Value) -> Option<Library> {
    let mut library = Library::default();
    library.register_rule("gamble", Gamble);
    library.insert_bytes("t.loot.json", files["file"].to_string());
    library.insert_bytes("mod.loot.json", files["overlay"].to_string());
    library.add_overlay("mod.loot.json");
    library.link();
    let is_good = !library.diagnostics().iter().any(|found| found.is_error());
    is_good.then_some(library)
}

/// The JSON pointer of everything inside `value`.
fn pointers(value: &Value, at: &str, all: &mut Vec<String>) {
    let inner: Vec<(String, &Value)> = match value {
        Value::Object(map) => map.iter().map(|(key, own)| (key.clone(), own)).collect(),
        Value::Array(list) => (0..)
            .map(|index: u32| index.to_string())
            .zip(list)
            .collect(),
        _ => Vec::new(),
    };
    for (key, value) in inner {
        all.push(format!("{at}/{key}"));
        pointers(value, &format!("{at}/{key}"), all);
    }
}

/// A value of the same kind.
fn another(value: &Value) -> Option<Value> {
    Some(match value {
        Value::Bool(value) => json!(!value),
        Value::Number(number) => match number.as_i64() {
            Some(whole) => json!(whole + 1),
            None => json!(number.as_f64()? / 2.0),
        },
        Value::String(text) => match text.rfind(|c: char| c.is_ascii_digit()) {
            Some(at) => json!(format!(
                "{}{}{}",
                &text[..at],
                (text.as_bytes()[at] - b'0' + 1) % 10,
                &text[at + 1..]
            )),
            None => json!(match &**text {
                "a" => "b".to_owned(),
                "b" | "c" | "d" => "a".to_owned(),
                "roll" => "copy".to_owned(),
                "world" => "player".to_owned(),
                "linear" => "terraria".to_owned(),
                "flag" => "!flag".to_owned(),
                other => format!("{other}s"),
            }),
        },
        _ => return None,
    })
}

/// Changes the value, or else swaps its ends or removes it. Returns a changed value's two texts.
fn edit(files: &mut Value, pointer: &str, removes: bool) -> Option<[String; 2]> {
    let value = files.pointer_mut(pointer).unwrap();
    if let Some(new) = another(value).filter(|_| !removes) {
        let text = |value: &Value| match value.as_f64() {
            Some(number) => number.to_string(),
            None => value.as_str().map_or(value.to_string(), str::to_owned),
        };
        let texts = [text(value), text(&new)];
        *value = new;
        return Some(texts);
    }
    match value {
        Value::Array(list) if list.len() > 1 && !removes => list.reverse(),
        _ => {
            let (parent, key) = pointer.rsplit_once('/').unwrap();
            match files.pointer_mut(parent).unwrap() {
                Value::Array(list) => drop(list.remove(key.parse().unwrap())),
                map => drop(map.as_object_mut().unwrap().remove(key)),
            }
        }
    }
    None
}

fn check(libraries: [&Library; 2], texts: Option<[String; 2]>, case: &str) {
    let mut pairs = Vec::new();
    for name in ["t.loot.json", "t.loot.json#t0"] {
        let [old, new] = libraries.map(|library| {
            Some(TableVersion::new(
                library.table(name)?.clone(),
                library.occasion(name),
            ))
        });
        pairs.push(TablePair {
            name: name.to_owned(),
            old,
            new,
        });
    }
    // Without pity and with fixed facts, the figures take little time.
    let mut scenario = Scenario::default().without_pity();
    for (name, default) in pairs[0].tables().flat_map(|table| table.facts()) {
        scenario = scenario.with_fact(name, default);
    }
    let report = analysis::diff(&pairs, &scenario, &Sequential);
    assert!(!report.is_empty() && !report.keys.is_empty(), "{case}");
    if let Some([old, new]) = texts {
        let shows = |side: &Option<String>, text: &str| {
            side.as_ref().is_some_and(|side| side.contains(text))
        };
        assert!(
            report.keys.iter().any(|key| shows(&key.before, &old))
                && report.keys.iter().any(|key| shows(&key.after, &new)),
            "{case}: {old} to {new} is not in {:#?}",
            report.keys
        );
        assert!(report.keys.len() <= 3, "{case}: {:#?}", report.keys);
    }
    // A table is skipped if the edit is in a part that it does not use.
    for pair in pairs
        .iter()
        .filter(|pair| report.edited.contains(&pair.name))
    {
        if let (Some(old), Some(new)) = (&pair.old, &pair.new) {
            let [old, new] = [old, new].map(|own| {
                own.table
                    .odds(&scenario.encounter(&own.table, own.occasion))
            });
            assert_eq!(new.changes_from(&old), [], "{case}");
        }
    }
}

/// Returns whether the edit gave other tables, without an error.
fn try_edit(files: &Value, old: &Library, pointer: &str, removes: bool) -> bool {
    let mut edited = files.clone();
    let texts = edit(&mut edited, pointer, removes);
    let Some(new) = link(&edited) else {
        return false;
    };
    let [before, after] = [old, &new].map(|library| library.table("t.loot.json"));
    if before
        .zip(after)
        .is_none_or(|(before, after)| before.is_written_like(after))
    {
        return false;
    }
    let case = format!("{pointer} of {files}");
    if removes {
        // The other way round, the key is added.
        check([&new, old], None, &case);
    }
    check([old, &new], texts, &case);
    true
}

#[test]
fn a_random_edit_of_any_key_is_reported() {
    let mut edited_keys = BTreeSet::new();
    for seed in 0..150 {
        let case = Case::with(seed, seed % 2 == 0, &VALUE_FEATURES[..(seed % 7) as usize]);
        let mut files = json!({"file": case.file, "overlay": case.overlay});
        // No figure shows an edit behind this, and slow odds are not computed.
        files["file"]["facts"]["open"] = json!(false);
        for list in ["/file/drops", "/file/tables/t0"] {
            let rules = files.pointer_mut(list).unwrap();
            *rules = json!([{"when": "open", "all": rules.take()}]);
        }
        let Some(old) = link(&files) else { continue };
        let mut all = Vec::new();
        pointers(&files["file"], "/file", &mut all);
        let gates = [
            "/file/facts/open",
            "/file/drops/0/when",
            "/file/tables/t0/0/when",
        ];
        all.retain(|pointer| !gates.contains(&&**pointer));
        let key = |pointer: &str| pointer.rsplit('/').next().unwrap().to_owned();
        // A key that has not had its turn comes first, so that rare ones are edited too.
        let mut rng = Keyed::new(seed, "edits", 0);
        all.sort_by_cached_key(|pointer| (edited_keys.contains(&key(pointer)), rng.next_u32()));
        let removes = rng.next_u32().is_multiple_of(3);
        let edited = all
            .iter()
            .find(|pointer| try_edit(&files, &old, pointer, removes));
        edited_keys.extend(edited.map(|pointer| key(pointer)));
    }
    assert!(edited_keys.len() > 60, "{edited_keys:?}");
}

#[test]
fn each_edit_of_a_declaration_a_prop_a_goal_or_a_patch_is_reported() {
    let files = other_keys();
    let old = link(&files).unwrap();
    let mut all = Vec::new();
    pointers(&files["file"], "/file", &mut all);
    pointers(&files["overlay"], "/overlay", &mut all);
    for removes in [false, true] {
        let edits = all
            .iter()
            .filter(|pointer| try_edit(&files, &old, pointer, removes));
        assert!(edits.count() > all.len() / 2);
    }
}
