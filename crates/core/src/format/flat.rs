//! The flat shape that balance scripts use, and its conversion to a [`Document`].

use serde::Deserialize;

use super::{
    deserializer::deserialize,
    document::{Document, Goal, PityDefinition},
    rule::Rule,
    tree::Tree,
    value::{Count, Value},
};
use crate::{
    diagnostic::{Diagnostics, PathSegment, Problem, Site},
    model::fraction::Fraction,
};

/// The simulation that a file in the flat shape describes. Its generator is `mulberry32`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SimDefaults {
    /// The file's `seed`.
    pub seed: Option<u64>,
    /// The file's `sim.kills`.
    pub kills: Option<u64>,
    /// The file's `sim.players`.
    pub players: Option<u64>,
    /// The file's `sim.trials`.
    pub trials: Option<u64>,
}

/// The flat shape: one weighted list, with one pity counter.
#[derive(Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct FlatFile {
    /// The JSON Schema that an editor should check this file with.
    #[serde(rename = "$schema")]
    schema: Option<String>,
    /// The format version: 1.
    version: Option<u64>,
    /// Free text.
    note: Option<String>,
    /// The seed that `loot sim` uses for this file.
    seed: Option<u64>,
    /// The weighted list.
    drop_table: FlatTable,
    /// The pity counter of the list.
    pity: Option<FlatPity>,
    /// The goal: how many draws players may need for a hit of the counter.
    experience_band: Option<FlatBand>,
    /// The defaults of `loot sim` for this file.
    #[serde(default)]
    sim: FlatSim,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(
    deny_unknown_fields,
    rename_all = "camelCase",
    expecting = "a table with `id` and `entries`"
)]
struct FlatTable {
    /// Identifies the table in random streams and saves.
    id: String,
    /// The table's name, for people.
    name: Option<String>,
    /// Free text.
    note: Option<String>,
    /// How many entries a kill chooses. It defaults to 1.
    rolls_per_kill: Option<Count>,
    /// The entries that a roll chooses from, by weight.
    entries: Vec<FlatEntry>,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(
    deny_unknown_fields,
    rename_all = "camelCase",
    expecting = "an entry with `id` and `weight`"
)]
struct FlatEntry {
    /// The item that it drops.
    id: String,
    /// Free text.
    note: Option<String>,
    /// The rarity of the item.
    rarity: Option<String>,
    /// This entry's relative weight. It defaults to 1.
    weight: Option<Value>,
    /// The smallest stack. It defaults to 1.
    amount_min: Option<u64>,
    /// The largest stack. It defaults to `amountMin`.
    amount_max: Option<u64>,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(
    deny_unknown_fields,
    rename_all = "camelCase",
    expecting = "pity with a `targetRarity`"
)]
struct FlatPity {
    /// Free text.
    note: Option<String>,
    /// Entries of this rarity are hits.
    target_rarity: String,
    /// The chance before the ramp, in percent. It defaults to the targets' share of the weight.
    base_pct: Option<f64>,
    /// The first draw of the ramp, counted from 1.
    soft_pity_start: Option<u64>,
    /// What each draw of the ramp adds to the chance, in percent.
    soft_pity_step_pct: Option<f64>,
    /// The draw that always hits.
    hard_pity: Option<u64>,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(
    deny_unknown_fields,
    rename_all = "camelCase",
    expecting = "`p50Max`, `p90Max` or `p99Max`"
)]
struct FlatBand {
    /// Free text.
    note: Option<String>,
    /// Half of all players must have a hit by this draw.
    p50_max: Option<u64>,
    /// 90% of players must have a hit by this draw.
    p90_max: Option<u64>,
    /// 99% of players must have a hit by this draw.
    p99_max: Option<u64>,
}

#[derive(Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "`kills`, `players` or `trials`")]
struct FlatSim {
    /// Free text.
    #[serde(rename = "note")]
    _note: Option<String>,
    /// The default of `--kills`.
    kills: Option<u64>,
    /// The number of players to simulate.
    players: Option<u64>,
    /// For balance scripts. `loot` does not use it.
    trials: Option<u64>,
}

pub(super) fn read(tree: &Tree, root: &Site) -> Result<(Document, SimDefaults), Diagnostics> {
    // The flat shape has no map of names, so it has no warnings.
    let (flat, _): (FlatFile, _) = deserialize(tree, root)?;
    let table = flat.drop_table;
    let mut pick = Rule::pick(table.entries.into_iter().map(FlatEntry::into_rule));
    pick.rolls = table.rolls_per_kill;
    pick.note = table.note;
    let mut document = Document {
        schema: flat.schema,
        version: flat.version,
        name: table.name,
        note: flat.note,
        ..Document::default()
    };

    if let Some(pity) = flat.pity {
        let counter = format!("{}.{}", table.id, pity.target_rarity);
        pick.pity = Some(counter.as_str().into());
        document
            .pity
            .insert(counter.clone(), pity.into_definition());
        if let Some(band) = flat.experience_band {
            document.goals.push(Goal {
                note: band.note,
                p50_max: band.p50_max,
                p90_max: band.p90_max,
                p99_max: band.p99_max,
                ..Goal::pity(counter)
            });
        }
    } else if flat.experience_band.is_some() {
        let problem =
            Problem::new("`experienceBand` is about `pity`, which this file does not have");
        return Err(root.key("experienceBand").key_error(problem).into());
    }
    document.id = Some(table.id);
    document.drops = Some(vec![pick]);
    let defaults = SimDefaults {
        seed: flat.seed,
        kills: flat.sim.kills,
        players: flat.sim.players,
        trials: flat.sim.trials,
    };
    Ok((document, defaults))
}

impl FlatEntry {
    fn into_rule(self) -> Rule {
        let min = self.amount_min.unwrap_or(1);
        let amount = Count::from(min..=self.amount_max.unwrap_or(min));
        Rule {
            note: self.note,
            rarity: self.rarity,
            weight: self.weight,
            amount: Some(amount),
            ..Rule::item(self.id)
        }
    }
}

impl FlatPity {
    fn into_definition(self) -> PityDefinition {
        let percent = |value: f64| match Fraction::from_written(value) {
            Some(_) => Value::Text(format!("{value}%")),
            None => Value::Number(value),
        };
        PityDefinition {
            note: self.note,
            rarity: Some(self.target_rarity),
            base: self.base_pct.map(percent),
            soft_start: self.soft_pity_start,
            step: self.soft_pity_step_pct.map(percent),
            hard: self.hard_pity,
            ..PityDefinition::default()
        }
    }
}

/// Keys of a document, each with its name in the flat shape.
const FLAT_KEYS: [(&str, &str); 12] = [
    ("pick", "entries"),
    ("rolls", "rollsPerKill"),
    ("item", "id"),
    ("amount", "amountMin"),
    ("rarity", "targetRarity"),
    ("base", "basePct"),
    ("soft_start", "softPityStart"),
    ("step", "softPityStepPct"),
    ("hard", "hardPity"),
    ("p50_max", "p50Max"),
    ("p90_max", "p90Max"),
    ("p99_max", "p99Max"),
];

/// Converts a path in the document to the flat key that it came from. A flat path is unchanged.
pub fn written_path(path: &[PathSegment]) -> Vec<PathSegment> {
    use PathSegment::Key;
    let (section, rest) = match path {
        [Key(first)] if first == "id" => ("dropTable", path),
        [Key(first), _, Key(last)] if first == "drops" && last == "pity" => {
            return vec![Key("pity".into()), Key("targetRarity".into())];
        }
        [Key(first), rest @ ..] if first == "drops" => {
            ("dropTable", rest.get(1..).unwrap_or_default())
        }
        [Key(first), Key(counter), rest @ ..] if first == "pity" && counter.contains('.') => {
            ("pity", rest)
        }
        [Key(first), _, rest @ ..] if first == "goals" => ("experienceBand", rest),
        _ => return path.to_vec(),
    };
    let mut written = vec![Key(section.into())];
    for segment in rest {
        // The `rarity` of an entry keeps its name. Only that of the counter is renamed.
        let renamed = FLAT_KEYS.into_iter().find(|&(key, _)| {
            *segment == Key(key.into()) && (key != "rarity" || section == "pity")
        });
        written.push(renamed.map_or_else(|| segment.clone(), |(_, flat)| Key(flat.into())));
    }
    written
}
