//! `loot diff`.

mod pairing;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

use bevy_loot::{
    Encounter, FactValue, Symbol, Table,
    odds::{Change, ChangeKind},
};
use serde_json::{Value, json};

use crate::{
    args::{Loading, Setting},
    failure::{Failure, Outcome, Status},
    figures::{counted, marked, number, one_in, percent},
    output,
    page::{Grid, Page, figure, words},
    project::warn_of_custom_rules,
    work,
};

/// What did this edit do to the odds, in every table that it reaches?
///
/// Compares two folders, or two versions of a file. For files, the tables under NEW's asset root that use it are
/// compared too. Each true-or-false fact is also tried the other way, one at a time.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  loot diff old/assets assets
  git show main:assets/loot/gems.loot.ron > old.loot.ron
  loot diff old.loot.ron assets/loot/gems.loot.ron --markdown")]
pub struct Diff {
    /// The file or folder before the edit
    old: PathBuf,
    /// The file or folder after it
    new: PathBuf,
    /// Prints Markdown, for a pull request
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    #[command(flatten)]
    setting: Setting,
    #[command(flatten)]
    loading: Loading,
    /// Prints one JSON document
    #[arg(long)]
    json: bool,
}

/// One table, before and after.
struct Pair {
    shown: String,
    old: Option<Table>,
    new: Option<Table>,
}

/// The changes with the given facts, or those that flipping one fact adds.
struct Variant {
    flipped: Option<(Symbol, bool)>,
    changes: Vec<Change>,
}

impl Diff {
    pub fn run(self) -> Outcome {
        let pairs = match (self.old.is_dir(), self.new.is_dir()) {
            (true, true) => self.folders()?,
            (false, false) => self.files()?,
            _ => {
                return Err(Failure::usage(
                    "give two files or two folders, and check that both exist",
                ));
            }
        };
        let tables = || {
            pairs
                .iter()
                .flat_map(|pair| pair.old.iter().chain(&pair.new))
        };
        self.setting.check(tables())?;
        warn_of_custom_rules(tables().flat_map(Table::missing_rules));
        let reached: Vec<_> = pairs.iter().filter(|pair| pair.is_edited()).collect();
        let compared = work::each(&reached, "tables", |pair| self.compare(pair))
            .into_iter()
            .collect::<Result<Vec<_>, _>>()?;
        let (moved, still): (Vec<_>, Vec<_>) = reached
            .into_iter()
            .zip(compared)
            .partition(|(_, variants)| !variants.is_empty());
        let edited: Vec<_> = still.iter().map(|(pair, _)| &*pair.shown).collect();

        if self.json {
            let entries = moved
                .iter()
                .flat_map(|(pair, variants)| variants.iter().map(|variant| variant.json(pair)));
            return output::json(&json!({"tables": entries.collect::<Value>(), "edited": edited}))
                .map(|()| Status::Fine);
        }
        let mut page = Page::default();
        page.text(match moved.len() {
            0 => format!("No odds moved in {}.", counted(pairs.len(), "table")),
            count => format!(
                "Odds moved in {count} of {}.",
                counted(pairs.len(), "table")
            ),
        });
        for (pair, variants) in &moved {
            variants
                .iter()
                .for_each(|variant| variant.add_to(&mut page, pair));
        }
        if moved
            .iter()
            .flat_map(|(_, variants)| variants)
            .flat_map(|variant| &variant.changes)
            .any(|change| !change.exact)
        {
            page.aside("~ marks a simulated figure, where a small change may be noise.");
        }
        if !edited.is_empty() {
            page.heading("Reached by the edit, with the same chances and means on a first kill");
            const MAX_LISTED: usize = 10;
            edited
                .iter()
                .take(MAX_LISTED)
                .for_each(|table| page.text(table));
            if edited.len() > MAX_LISTED {
                page.text(format!("and {} more", edited.len() - MAX_LISTED));
            }
            page.aside("The edit may still move ranges, props, stock, or the odds under other facts: try --set.");
        }
        if self.markdown {
            output::text(&page.markdown())
        } else {
            page.print()
        }
        .map(|()| Status::Fine)
    }

    fn compare(&self, pair: &Pair) -> Result<Vec<Variant>, Failure> {
        let nothing = Table::from_document("nothing.loot.ron", Default::default())
            .expect("an empty document is valid");
        let sides = [&pair.old, &pair.new].map(|table| table.as_ref().unwrap_or(&nothing));
        let encounters = [
            self.setting.encounter_among(sides[0])?,
            self.setting.encounter_among(sides[1])?,
        ];
        let changes_with = |flipped: Option<(Symbol, bool)>| {
            let odds = |table: &Table, encounter: &Encounter| {
                let mut encounter = encounter.clone();
                flipped.inspect(|(name, value)| encounter.set_everywhere(*name, *value));
                table.odds(&encounter)
            };
            odds(sides[1], &encounters[1]).changes_from(&odds(sides[0], &encounters[0]))
        };
        let plain = changes_with(None);

        let is_free = |name: Symbol| {
            let is_read = name != "first_kill" || sides.iter().any(|table| table.carried().kills);
            is_read
                && encounters
                    .iter()
                    .all(|encounter| encounter.world.get(name).is_none())
        };
        let flip = |(name, default): (Symbol, FactValue)| Some((name, !default.as_bool()?));
        let flips: BTreeSet<_> = sides
            .into_iter()
            .flat_map(Table::facts)
            .filter_map(flip)
            .collect();
        let is_new = |change: &Change| {
            let is_close = |a: f64, b: f64| a == b || (a - b).abs() <= 1e-9 * a.min(b);
            !plain.iter().any(|known| {
                known.kind == change.kind
                    && is_close(known.before, change.before)
                    && is_close(known.after, change.after)
            })
        };
        let mut variants = Vec::new();
        for flipped in flips
            .into_iter()
            .filter(|(name, _)| is_free(*name))
            .map(Some)
        {
            variants.push(Variant {
                flipped,
                changes: changes_with(flipped).into_iter().filter(is_new).collect(),
            });
        }
        variants.insert(
            0,
            Variant {
                flipped: None,
                changes: plain,
            },
        );
        variants.retain(|variant| !variant.changes.is_empty());
        Ok(variants)
    }
}

impl Pair {
    fn is_edited(&self) -> bool {
        self.old
            .as_ref()
            .zip(self.new.as_ref())
            .is_none_or(|(old, new)| !old.is_written_like(new))
    }

    fn status(&self) -> &'static str {
        match (&self.old, &self.new) {
            (None, _) => "added",
            (_, None) => "removed",
            _ => "changed",
        }
    }
}

/// What a change is about: its name, and its figure for scripts and for people.
fn subject(kind: ChangeKind) -> (&'static str, &'static str, &'static str) {
    match kind {
        ChangeKind::Chance(item) => (item.as_str(), "chance", "chance a kill"),
        ChangeKind::Amount(item) => (item.as_str(), "mean", "mean amount"),
        ChangeKind::Draws(counter) => (counter.as_str(), "draws", "mean draws"),
        ChangeKind::WorstDraws(counter) => (counter.as_str(), "worst", "worst draws"),
        _ => ("", "other", "other"),
    }
}

impl Variant {
    fn json(&self, pair: &Pair) -> Value {
        let changes = self.changes.iter().map(|change| {
            let (name, figure, _) = subject(change.kind);
            json!({"name": name, "figure": figure, "before": change.before, "after": change.after, "exact": change.exact})
        });
        let facts: BTreeMap<_, _> = self.flipped.into_iter().collect();
        json!({"table": pair.shown, "status": pair.status(), "with": facts, "changes": changes.collect::<Value>()})
    }

    fn add_to(&self, page: &mut Page, pair: &Pair) {
        let rows = self.changes.iter().map(
            |&Change {
                 kind,
                 before,
                 after,
                 exact,
                 ..
             }| {
                let (name, _, figure) = subject(kind);
                let is_chance = matches!(kind, ChangeKind::Chance(_));
                let [was, is] = [before, after].map(|value| {
                    let shown = match value {
                        _ if !is_chance => number(value),
                        0.0 | 1.0 => percent(value),
                        _ => format!("{} ({})", percent(value), one_in(value)),
                    };
                    marked(shown, exact)
                });
                let change = match after / before {
                    _ if before == 0.0 => "new".to_owned(),
                    _ if after == 0.0 => "gone".to_owned(),
                    ratio if ratio == 0.0 || !ratio.is_finite() => String::new(),
                    ratio => format!(
                        "{} {}",
                        if ratio > 1.0 { "up" } else { "down" },
                        percent((ratio - 1.0).abs())
                    ),
                };
                [name.to_owned(), figure.to_owned(), was, is, change]
            },
        );
        let mut heading = pair.shown.clone();
        heading.extend((pair.status() != "changed").then(|| format!(" ({})", pair.status())));
        heading.extend(
            self.flipped
                .map(|(name, value)| format!(", with {name} = {value}")),
        );
        page.section(
            heading,
            Grid::new(
                [
                    words("name"),
                    words("figure"),
                    figure("before"),
                    figure("after"),
                    figure("change"),
                ],
                rows,
            ),
        );
    }
}
