//! Checks that the pinned tables use every key of the released format.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::cases::TABLES;

/// Each kind of object, with its keys. `key=kind` says what the key holds: one such object or a
/// list of them. `key=*kind` holds a map from names to them.
const KEYS: [(&str, &str); 15] = [
    (
        "file",
        "$schema version id name note include rarities items=*item facts pity=*pity stock=*stock \
         drops=rule tables=*rule goals=goal global=rule patches=patch",
    ),
    ("item", "name rarity value opens data note"),
    (
        "pity",
        "rarity items base soft_start step hard keep_rate featured reset_by note",
    ),
    (
        "stock",
        "total start slices slice_seconds repeat_seconds carry_over redraw note",
    ),
    (
        "goal",
        "pity item table with chance_min chance_max p50_max p90_max p99_max note",
    ),
    ("patch", "table rule item add=rule remove set=rule note"),
    (
        "rule",
        "id note weight item table nothing custom args amount=count each_player with when label \
         chance luck rolls=count scale rarity props=*prop limit hidden stream pity featured stock \
         unique unique_items skip_owned rarest_first until_hit all=rule pick=rule \
         round_table=rule first=rule rules=rule on_success=rule on_failed_roll=rule \
         on_failed_condition=rule",
    ),
    ("count", "min max note"),
    ("prop", "value range=count formula choose table chance note"),
    (
        "flat",
        "$schema version note seed dropTable=flat_table pity=flat_pity experienceBand=flat_band \
         sim=flat_sim",
    ),
    ("flat_table", "id name note rollsPerKill entries=flat_entry"),
    ("flat_entry", "id note rarity weight amountMin amountMax"),
    (
        "flat_pity",
        "note targetRarity basePct softPityStart softPityStepPct hardPity",
    ),
    ("flat_band", "note p50Max p90Max p99Max"),
    ("flat_sim", "note kills players trials"),
];

/// The keys of one kind of object, each with what it holds.
fn keys_of(kind: &str) -> impl Iterator<Item = (&'static str, &'static str)> + use<> {
    let (_, keys) = KEYS.iter().find(|(name, _)| *name == kind).unwrap();
    keys.split(' ')
        .map(|key| key.split_once('=').unwrap_or((key, "")))
}

fn collect_keys(kind: &'static str, value: &Value, used: &mut BTreeSet<(&str, &str)>) {
    if let Value::Array(list) = value {
        for element in list {
            collect_keys(kind, element, used);
        }
        return;
    }
    for (key, holds) in keys_of(kind) {
        let Some(inner) = value.get(key) else {
            continue;
        };
        used.insert((kind, key));
        if let Some(holds) = holds.strip_prefix('*') {
            for element in inner.as_object().unwrap().values() {
                collect_keys(holds, element, used);
            }
        } else if !holds.is_empty() {
            collect_keys(holds, inner, used);
        }
    }
}

#[test]
fn the_tables_use_every_released_key() {
    let mut used = BTreeSet::new();
    for line in TABLES.lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        for file in case["files"].as_object().unwrap().values() {
            let kind = if file.get("dropTable").is_some() {
                "flat"
            } else {
                "file"
            };
            collect_keys(kind, file, &mut used);
        }
    }
    for (kind, _) in KEYS {
        for (key, _) in keys_of(kind) {
            assert!(used.contains(&(kind, key)), "no {kind} has the key `{key}`");
        }
    }
}
