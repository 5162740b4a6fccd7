//! A seeded property: damage that people do to a correct sheet gives the same odds, or a message
//! that names the place. It never gives other odds in silence.

use std::collections::BTreeMap;

use bevy_loot_core::{Diagnostics, Library};
use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
    test_runner::{Config, RngSeed},
};

use crate::support::*;

const MONSTERS: [&str; 3] = ["wolf", "bear", "troll"];

/// A correct sheet.
#[derive(Clone, Debug)]
struct Sheet {
    /// Each monster's drops, as a weight and an amount.
    monsters: Vec<Vec<(u32, u32)>>,
    odds: &'static str,
    has_amounts: bool,
    has_notes: bool,
    has_tabs: bool,
    is_workbook: bool,
    is_mapped: bool,
}

#[derive(Clone, Debug)]
enum Damage {
    Blank(Index, Index),
    Total(&'static str),
    Heading(Index, &'static str),
    Block(Index),
    Column(Index, &'static str, &'static [&'static str]),
    Translate(Index, &'static str),
    Hide(Index),
}

struct Tab {
    name: String,
    rows: Vec<Vec<String>>,
}

fn sheets() -> impl Strategy<Value = Sheet> {
    let monsters = vec(vec((1..20u32, 2..9u32), 4..7), 1..4);
    let odds = select(&["weight", "chance (%)", "d100"][..]);
    (monsters, odds, any::<[bool; 6]>()).prop_map(|(monsters, odds, flags)| Sheet {
        monsters,
        odds,
        has_amounts: flags[0],
        has_notes: flags[1],
        // A workbook is slow to write, so fewer sheets are one.
        has_tabs: flags[2] && flags[3] && flags[5],
        is_workbook: flags[3] && flags[5],
        is_mapped: flags[4],
    })
}

fn damages() -> impl Strategy<Value = Damage> {
    const TOTALS: &[&str] = &[
        "Total",
        "Ergebnis",
        "Yhteensä",
        "all",
        "check",
        "Σ",
        "جمع",
        "",
    ];
    const HEADINGS: &[&str] = &["Rares", "rares", "Act 2", "稀有", "Rares>>", "--- rare ---"];
    const HEADERS: &[&str] = &["Level", "Enabled", "Bonus %", "Zone", "레벨", "Owner", ""];
    const VALUES: &[&[&str]] = &[
        &["1", "2", "3"],
        &["TRUE", "FALSE"],
        &["0.5"],
        &["a", "a", "b"],
    ];
    const FOREIGN: &[&str] = &[
        "확률",
        "Vikt",
        "Quantité",
        "アイテム",
        "Wert",
        "Nom",
        "Шанс %",
    ];
    let index = any::<Index>;
    prop_oneof![
        3 => (index(), index()).prop_map(|(row, column)| Damage::Blank(row, column)),
        2 => select(TOTALS).prop_map(Damage::Total),
        2 => (index(), select(HEADINGS)).prop_map(|(row, text)| Damage::Heading(row, text)),
        1 => index().prop_map(Damage::Block),
        2 => (index(), select(HEADERS), select(VALUES)).prop_map(|(at, header, values)| Damage::Column(at, header, values)),
        2 => (index(), select(FOREIGN)).prop_map(|(column, text)| Damage::Translate(column, text)),
        1 => index().prop_map(Damage::Hide),
    ]
}

impl Sheet {
    fn headers(&self) -> Vec<&'static str> {
        let source = (!self.has_tabs).then_some("source");
        let more = [
            self.has_amounts.then_some("amount"),
            self.has_notes.then_some("note"),
        ];
        let all = [source, Some("item"), Some(self.odds)]
            .into_iter()
            .chain(more);
        all.flatten().collect()
    }

    /// Under a die, the last drop has all the results that are left.
    fn shares(&self, drops: &[(u32, u32)]) -> Vec<u32> {
        let mut shares: Vec<_> = drops.iter().map(|(weight, _)| *weight).collect();
        if self.odds == "d100" {
            shares.pop();
            shares.push(100 - shares.iter().sum::<u32>());
        }
        shares
    }

    fn tabs(&self) -> Vec<Tab> {
        let mut tabs: Vec<Tab> = Vec::new();
        for (monster, drops) in MONSTERS.iter().zip(&self.monsters) {
            if self.has_tabs || tabs.is_empty() {
                let name = (*monster).to_owned();
                let headers = self.headers().into_iter().map(str::to_owned).collect();
                tabs.push(Tab {
                    name,
                    rows: vec![headers],
                });
            }
            let mut next = 1;
            for (index, ((_, amount), share)) in drops.iter().zip(self.shares(drops)).enumerate() {
                let cell = |header: &str| match header {
                    "source" => (*monster).to_owned(),
                    "item" => format!("gem{index}"),
                    "d100" => format!("{next}~{}", next + share - 1),
                    "amount" => amount.to_string(),
                    "note" => "ok".to_owned(),
                    _ => share.to_string(),
                };
                tabs.last_mut()
                    .unwrap()
                    .rows
                    .push(self.headers().into_iter().map(cell).collect());
                next += share;
            }
        }
        tabs
    }

    /// The chance and the mean of each monster's items, by arithmetic.
    fn expected(&self) -> BTreeMap<String, Vec<(String, f64, f64)>> {
        let mut tables = BTreeMap::new();
        for (monster, drops) in MONSTERS.iter().zip(&self.monsters) {
            let shares = self.shares(drops);
            let total = if self.odds == "weight" {
                shares.iter().sum()
            } else {
                100
            };
            let figures =
                drops
                    .iter()
                    .zip(&shares)
                    .enumerate()
                    .map(|(index, ((_, amount), share))| {
                        let chance = f64::from(*share) / f64::from(total);
                        let amount = if self.has_amounts { *amount } else { 1 };
                        (format!("gem{index}"), chance, chance * f64::from(amount))
                    });
            tables.insert((*monster).to_owned(), figures.collect());
        }
        tables
    }

    /// Returns whether the odds are the expected ones, and the messages.
    fn load(&self, tabs: &[Tab]) -> (bool, Diagnostics) {
        let text = |tab: &Tab, separator| -> String {
            tab.rows
                .iter()
                .map(|row| row.join(separator) + "\n")
                .collect()
        };
        let (format, bytes) = if self.is_workbook {
            let texts: Vec<_> = tabs.iter().map(|tab| text(tab, "|")).collect();
            let tabs: Vec<_> = tabs
                .iter()
                .zip(&texts)
                .map(|(tab, text)| (&*tab.name, &**text))
                .collect();
            ("xlsx", workbook(&tabs))
        } else {
            ("csv", text(&tabs[0], ",").into_bytes())
        };
        let columns: String = self
            .headers()
            .iter()
            .map(|role| format!("{role:?}: {role:?},"))
            .collect();
        let mapping = format!("(sheet: (path: \"s.{format}\", columns: {{{columns}}}))");
        let path = format!("t.loot.{}", if self.is_mapped { "ron" } else { format });
        let mut library = Library::default();
        library.expect(&*path);
        library.fetch(|path| {
            Ok(if path.ends_with("ron") {
                mapping.clone().into()
            } else {
                bytes.clone()
            })
        });
        library.link();
        let is_right = self.expected().iter().all(|(name, items)| {
            let found = library
                .table(&*format!("{path}#{name}"))
                .map(figures_of)
                .unwrap_or_default();
            let agrees = |(item, chance, mean): &(String, f64, f64)| {
                found
                    .get(&**item)
                    .is_some_and(|own| (own.0 - chance).abs() + (own.1 - mean).abs() < 1e-12)
            };
            found.len() == items.len() && items.iter().all(agrees)
        });
        (is_right, library.diagnostics())
    }
}

impl Damage {
    /// Returns the row of the last tab, counted from 1, where a message is expected.
    fn apply(&self, sheet: &Sheet, tabs: &mut [Tab]) -> Option<usize> {
        let count = tabs.len();
        let rows = &mut tabs[count - 1].rows;
        let width = rows[0].len();
        let column_of = |name| {
            sheet
                .headers()
                .iter()
                .position(|header| *header == name)
                .unwrap()
        };
        let lone = |column: usize, text: &str| {
            let mut row = vec![String::new(); width];
            row[column] = text.to_owned();
            row
        };
        let below_first = |row: &Index, rows: &[Vec<String>]| 2 + row.index(rows.len() - 2);
        match self {
            Self::Blank(row, column) => {
                let row = row.index(rows.len());
                rows[row][column.index(width)].clear();
                // A header that is gone is noticed below it, and a gap in a die beside it.
                return (row > 0 && sheet.odds != "d100").then_some(row + 1);
            }
            Self::Total(label) => {
                let drops = &sheet.monsters[sheet.monsters.len() - 1];
                let mut row = lone(column_of("item"), label);
                row[column_of(sheet.odds)] = sheet.shares(drops).iter().sum::<u32>().to_string();
                rows.push(row);
                return Some(rows.len());
            }
            Self::Heading(row, text) => {
                let at = below_first(row, rows);
                let mut heading = lone(column_of("item"), text);
                if sheet.is_workbook {
                    heading.truncate(column_of("item") + 1);
                }
                rows.insert(at, heading);
                return Some(at + 1);
            }
            Self::Block(row) => {
                let at = below_first(row, rows);
                let block = [lone(column_of("item"), "Hard mode"), rows[0].clone()];
                rows.splice(at..at, block);
                return Some(at + 1);
            }
            Self::Column(at, header, values) => {
                let cells = [header].into_iter().chain(values.iter().cycle());
                for (row, cell) in rows.iter_mut().zip(cells) {
                    row.insert(at.index(width + 1), (*cell).to_owned());
                }
            }
            Self::Translate(column, text) => rows[0][column.index(width)] = (*text).to_owned(),
            Self::Hide(tab) if count > 1 => tabs[tab.index(count)].name.insert(0, '~'),
            Self::Hide(_) => {}
        }
        None
    }
}

proptest! {
    #![proptest_config(Config {
        cases: 400,
        rng_seed: RngSeed::Fixed(32),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn damage_never_changes_the_odds_in_silence(sheet in sheets(), damage in damages()) {
        let mut tabs = sheet.tabs();
        let (is_right, before) = sheet.load(&tabs);
        prop_assert!(is_right, "{before}");

        let row = damage.apply(&sheet, &mut tabs);
        let (is_right, after) = sheet.load(&tabs);
        let mut new = after.iter().filter(|found| !before.contains(found));
        let names_it = new.any(|found| {
            let has_place = found.tab.is_some() || found.range().is_some();
            has_place && row.is_none_or(|row| found.line as usize == row)
        });
        prop_assert!(is_right || names_it, "row {row:?} of {:?}\n{after}", tabs[tabs.len() - 1].rows);
    }
}
