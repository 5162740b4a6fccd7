//! The flat shape that balance scripts use, read as the [`Document`] that it stands for.

use serde::Deserialize;

use super::{Count, Document, Goal, PityDefinition, Rule, Value, reader, tree::Tree};
use crate::{
    diagnostic::{Diagnostics, Site, site::Step},
    fraction::Fraction,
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
    #[serde(rename = "$schema")]
    schema: Option<String>,
    version: Option<u64>,
    note: Option<String>,
    seed: Option<u64>,
    drop_table: FlatTable,
    pity: Option<FlatPity>,
    experience_band: Option<FlatBand>,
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
    id: String,
    name: Option<String>,
    note: Option<String>,
    rolls_per_kill: Option<Count>,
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
    id: String,
    note: Option<String>,
    rarity: Option<String>,
    weight: Option<Value>,
    amount_min: Option<u64>,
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
    note: Option<String>,
    target_rarity: String,
    base_pct: Option<f64>,
    soft_pity_start: Option<u64>,
    soft_pity_step_pct: Option<f64>,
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
    note: Option<String>,
    p50_max: Option<u64>,
    p90_max: Option<u64>,
    p99_max: Option<u64>,
}

#[derive(Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "`kills`, `players` or `trials`")]
struct FlatSim {
    #[serde(rename = "note")]
    _note: Option<String>,
    kills: Option<u64>,
    players: Option<u64>,
    trials: Option<u64>,
}

pub(super) fn read(tree: &Tree, root: &Site) -> Result<(Document, SimDefaults), Diagnostics> {
    let flat: FlatFile = reader::read(tree, root)?;
    let table = flat.drop_table;
    let mut pick = Rule::pick(table.entries.into_iter().map(FlatEntry::into_rule));
    (pick.rolls, pick.note) = (table.rolls_per_kill, table.note);
    let mut document = Document {
        schema: flat.schema,
        version: flat.version,
        name: table.name,
        note: flat.note,
        ..Document::default()
    };

    let counter = flat.pity.map(|pity| {
        let name = format!("{}.{}", table.id, pity.target_rarity);
        pick.pity = Some(name.as_str().into());
        document.pity.insert(name.clone(), pity.into_definition());
        name
    });
    if let Some(band) = flat.experience_band {
        let Some(counter) = counter else {
            let problem = crate::diagnostic::Problem::new(
                "`experienceBand` is about `pity`, which this file does not have",
            );
            return Err(root.key("experienceBand").key_error(problem).into());
        };
        let FlatBand {
            note,
            p50_max,
            p90_max,
            p99_max,
        } = band;
        document.goals.push(Goal {
            note,
            p50_max,
            p90_max,
            p99_max,
            ..Goal::pity(counter)
        });
    }
    (document.id, document.drops) = (Some(table.id), Some(vec![pick]));
    let FlatSim {
        kills,
        players,
        trials,
        ..
    } = flat.sim;
    Ok((
        document,
        SimDefaults {
            seed: flat.seed,
            kills,
            players,
            trials,
        },
    ))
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

/// Turns a path in the document into the path of the flat key that it came from. A flat path is left as it is.
pub(crate) fn written_path(path: &[Step]) -> Vec<Step> {
    let key = |key: &'static str| Step::Key(key.into());
    let is = |step: &Step, name: &'static str| *step == key(name);
    let rename = |steps: &[Step], names: &[(&'static str, &'static str)]| -> Vec<Step> {
        let renamed = |step: &Step| {
            names
                .iter()
                .find(|(from, _)| is(step, from))
                .map(|(_, to)| key(to))
        };
        steps
            .iter()
            .map(|step| renamed(step).unwrap_or_else(|| step.clone()))
            .collect()
    };
    let (head, tail) = match path {
        [first] if is(first, "id") => (key("dropTable"), vec![key("id")]),
        [first, _, last] if is(first, "drops") && is(last, "pity") => {
            (key("pity"), vec![key("targetRarity")])
        }
        [first, rest @ ..] if is(first, "drops") => {
            let names = [
                ("pick", "entries"),
                ("rolls", "rollsPerKill"),
                ("item", "id"),
                ("amount", "amountMin"),
            ];
            (
                key("dropTable"),
                rename(rest.get(1..).unwrap_or_default(), &names),
            )
        }
        [first, Step::Key(counter), rest @ ..] if is(first, "pity") && counter.contains('.') => {
            let names = [
                ("rarity", "targetRarity"),
                ("base", "basePct"),
                ("soft_start", "softPityStart"),
                ("step", "softPityStepPct"),
                ("hard", "hardPity"),
            ];
            (key("pity"), rename(rest, &names))
        }
        [first, _, rest @ ..] if is(first, "goals") => (
            key("experienceBand"),
            rename(
                rest,
                &[
                    ("p50_max", "p50Max"),
                    ("p90_max", "p90Max"),
                    ("p99_max", "p99Max"),
                ],
            ),
        ),
        _ => return path.to_vec(),
    };
    std::iter::once(head).chain(tail).collect()
}
