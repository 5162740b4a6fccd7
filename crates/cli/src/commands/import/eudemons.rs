//! `loot import eudemons`.

use std::{
    collections::BTreeMap,
    ops::RangeInclusive,
    path::{Path, PathBuf},
};

use bevy_loot_core::{
    Limit,
    format::{Document, Rule, did_you_mean},
};

use super::output_flags::OutputFlags;
use crate::{
    failure::{CommandResult, Failure},
    flags,
    project::files,
    render::output,
};

/// Converts the monster and drop rule exports of the MMO Eudemons
///
/// The result has a table `monster_ID` for each monster, and `group_ID` for each group of drop
/// rules.
///
/// One roll decides how many items a monster drops: 10 to 15 at explode_item_chance3, 6 to 9 at
/// explode_item_chance2, 2 to 5 at explode_item_chance1, or 1 at drop_item_chance. The first three
/// also give 1.6 times the money.
///
/// For each item, the rules of its group are tried from the rarest up, until one hits. Rules with the
/// same Chance merge, and a hit picks one of their items evenly. Group 0 drops no item.
#[derive(clap::Args)]
#[command(after_help = "Example:
  loot import eudemons monsters.csv rules.csv --per 10000 --output monsters.loot.ron
  loot odds monsters.loot.ron#monster_1")]
pub struct ImportEudemonsCommand {
    /// CSV with id, name, drop_money_min, drop_money_max, drop_money_chance, drop_item_chance,
    /// explode_item_chance1 to 3, and drop_item_rule
    monsters: PathBuf,
    /// CSV with id (the group), RuleId, Chance (the N of 1 in N) and Item0 to Item14
    rules: PathBuf,
    /// What the monsters' chances are out of
    #[arg(long, value_name = "N", value_parser = flags::count(1..=Limit::Amount.max()))]
    per: u64,
    #[command(flatten)]
    output: OutputFlags,
}

/// The column and item count of each burst. One roll chooses among them, in this order.
const BURSTS: [(&str, RangeInclusive<u64>); 3] = [
    ("explode_item_chance3", 10..=15),
    ("explode_item_chance2", 6..=9),
    ("explode_item_chance1", 2..=5),
];
const BURST_MONEY: f64 = 1.6;
const MONSTER_NUMBERS: [&str; 6] = [
    "id",
    "drop_money_min",
    "drop_money_max",
    "drop_money_chance",
    "drop_item_chance",
    "drop_item_rule",
];

/// Item ids, by group and then by the N of "1 in N".
type ItemGroups = BTreeMap<u64, BTreeMap<u64, Vec<u64>>>;

impl ImportEudemonsCommand {
    pub fn run(self) -> CommandResult {
        let mut errors = Vec::new();
        let groups = self.groups(&mut errors)?;
        let mut document = Document::default();
        let columns: Vec<_> = MONSTER_NUMBERS
            .into_iter()
            .chain(BURSTS.map(|(column, _)| column))
            .chain(["name"])
            .collect();
        for row in read_rows(&self.monsters, &columns, &[])? {
            match self.monster(&row, &groups) {
                Ok((id, rule)) => {
                    let earlier = document.tables.insert(format!("monster_{id}"), vec![rule]);
                    if earlier.is_some() {
                        errors.push(
                            row.message_at(format!("an earlier monster has the id {id} too")),
                        );
                    }
                }
                Err(error) => errors.push(error),
            }
        }
        if let Some(last) = errors.pop() {
            for error in &errors {
                output::error(error);
            }
            return Err(Failure::Input(last));
        }
        document.tables.extend(
            groups
                .iter()
                .map(|(id, tiers)| (format!("group_{id}"), vec![group(tiers)])),
        );
        self.output
            .write(&document, &[self.monsters.clone(), self.rules.clone()])
    }

    fn groups(&self, errors: &mut Vec<String>) -> Result<ItemGroups, Failure> {
        let slots: Vec<_> = (0..15).map(|slot| format!("Item{slot}")).collect();
        let slots: Vec<_> = slots.iter().map(String::as_str).collect();
        let mut groups = ItemGroups::new();
        for row in read_rows(&self.rules, &["id", "Chance", "Item0"], &slots)? {
            let mut add = || {
                let id = row.number("id")?;
                let chance = row.number("Chance")?;
                let filled = slots.iter().filter(|slot| !row.text(slot).is_empty());
                let mut items = filled
                    .map(|slot| row.number(slot))
                    .collect::<Result<Vec<_>, _>>()?;
                items.retain(|item| *item != 0);
                if id == 0 || items.is_empty() {
                    output::warn(
                        &row.message_at("this rule is in group 0 or has no item, and is left out"),
                    );
                } else if chance == 0 {
                    return Err(row.message_at("`Chance` is 0, but 1 in 0 is not a chance"));
                } else {
                    groups
                        .entry(id)
                        .or_default()
                        .entry(chance)
                        .or_default()
                        .extend(items);
                }
                Ok(())
            };
            if let Err(error) = add() {
                errors.push(error);
            }
        }
        Ok(groups)
    }

    fn monster(&self, row: &ExportRow, groups: &ItemGroups) -> Result<(u64, Rule), String> {
        let id = row.number("id")?;
        let money_min = row.number("drop_money_min")?;
        let money_max = row.number("drop_money_max")?;
        let money_chance = row.number("drop_money_chance")?;
        let item_chance = row.number("drop_item_chance")?;
        let group = row.number("drop_item_rule")?;
        if money_min > money_max {
            return Err(row.message_at(format!(
                "`drop_money_min` is {money_min}, above the `drop_money_max` of {money_max}"
            )));
        }
        if money_max as f64 * BURST_MONEY > Limit::Amount.max() as f64 {
            return Err(row.message_at(format!("`drop_money_max` exceeds {}", Limit::Amount)));
        }
        if group != 0 && !groups.contains_key(&group) {
            output::warn(&row.message_at(format!(
                "no rule is in group {group}, so this monster drops no item"
            )));
        }
        if money_chance > self.per {
            output::warn(
                &row.message_at("`drop_money_chance` is above --per, so money always drops"),
            );
        }
        let out_of = |count: u64| format!("{count}/{}", self.per);
        let money = (money_chance > 0 && money_max > 0).then(|| {
            Rule::item("money")
                .with_chance(out_of(money_chance.min(self.per)))
                .with_amount(money_min..=money_max)
        });
        let items = groups
            .contains_key(&group)
            .then(|| Rule::table(format!("#group_{group}")));

        let mut tiers = Vec::new();
        for (column, count) in BURSTS {
            let money = money.clone().map(|money| money.with_scale(BURST_MONEY));
            tiers.push((
                row.number(column)?,
                items.clone().map(|items| items.with_rolls(count)),
                money,
            ));
        }
        tiers.push((item_chance, items, money.clone()));
        if tiers.iter().map(|tier| tier.0).sum::<u64>() > self.per {
            output::warn(
                &row.message_at(
                    "the item chances add up to more than --per, and are cut off there",
                ),
            );
        }
        tiers.push((self.per, None, money));

        let last = tiers.len() - 1;
        let mut left = self.per;
        let mut entries = Vec::new();
        for (index, (share, items, money)) in tiers.into_iter().enumerate() {
            let share = share.min(left);
            let body: Vec<_> = items.into_iter().chain(money).collect();
            left -= share;
            if share > 0 && !body.is_empty() {
                entries.push(if index == last {
                    Rule::all(body)
                } else {
                    Rule::all(body).with_chance(out_of(share))
                });
            }
        }
        let mut rule = if entries.is_empty() {
            Rule::nothing()
        } else {
            Rule::round_table(entries)
        };
        rule.note = Some(row.text("name").to_owned());
        Ok((id, rule))
    }
}

/// The rarest rule is tried first, and the tries repeat until one hits.
fn group(tiers: &BTreeMap<u64, Vec<u64>>) -> Rule {
    let tier = |(one_in, items): (&u64, &Vec<u64>)| {
        Rule::pick(items.iter().map(|item| Rule::item(item.to_string())))
            .with_chance(format!("1/{one_in}"))
    };
    Rule::first(tiers.iter().rev().map(tier))
        .rarest_first()
        .until_hit()
}

struct ExportRow {
    place: String,
    cells: BTreeMap<String, String>,
}

impl ExportRow {
    fn message_at(&self, message: impl std::fmt::Display) -> String {
        format!("{}: {message}", self.place)
    }

    fn text(&self, column: &str) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    fn number(&self, column: &str) -> Result<u64, String> {
        let text = self.text(column);
        let number = text
            .parse()
            .ok()
            .filter(|number| *number <= Limit::Amount.max());
        number.ok_or_else(|| {
            self.message_at(format!(
                "`{column}` is `{text}`, and must be a whole number from 0 up"
            ))
        })
    }
}

/// Headers match in any letter case, and other columns are ignored.
fn read_rows(path: &Path, required: &[&str], optional: &[&str]) -> Result<Vec<ExportRow>, Failure> {
    let text = decode(&files::read(path)?).replace("\r\n", "\n");
    let error_at = |line: u64, message: String| {
        Failure::Input(format!("{}:{line}: {message}", path.display()))
    };
    let first_line = text.lines().next().unwrap_or_default();
    let delimiter = [b';', b'\t', b',']
        .into_iter()
        .max_by_key(|mark| first_line.matches(char::from(*mark)).count());
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(delimiter.unwrap_or(b','))
        .flexible(true)
        .trim(csv::Trim::All)
        .from_reader(text.as_bytes());
    let headers = reader
        .headers()
        .map_err(|error| error_at(1, error.to_string()))?
        .clone();

    let mut columns = Vec::new();
    for name in required.iter().chain(optional) {
        let mut places = headers
            .iter()
            .enumerate()
            .filter(|(_, header)| header.eq_ignore_ascii_case(name));
        match (places.next(), places.next()) {
            (Some((index, _)), None) => columns.push((*name, index)),
            (Some(_), Some(_)) => {
                return Err(error_at(1, format!("two columns are named `{name}`")));
            }
            (None, _) if required.contains(name) => {
                let mut unknown_headers = headers
                    .iter()
                    .filter(|header| !required.iter().chain(optional).any(|known| known == header));
                let near = unknown_headers.find(|header| did_you_mean(header, [name]).is_some());
                let advice = near
                    .map(|header| format!("; is `{header}` meant to be it?"))
                    .unwrap_or_default();
                return Err(error_at(1, format!("there is no column `{name}`{advice}")));
            }
            (None, _) => {}
        }
    }
    let mut rows = Vec::new();
    for record in reader.records() {
        let record = record.map_err(|error| {
            error_at(
                error.position().map_or(1, csv::Position::line),
                error.to_string(),
            )
        })?;
        // The reader's position is before any blank lines that it skipped.
        let line = record.position().map_or(1, |at| {
            at.line()
                + text.as_bytes()[at.byte() as usize..]
                    .iter()
                    .take_while(|byte| **byte == b'\n')
                    .count() as u64
        });
        if record.iter().all(str::is_empty) {
            continue;
        }
        if record.len() != headers.len() {
            return Err(error_at(
                line,
                format!(
                    "this row has {} cells, and the header has {}",
                    record.len(),
                    headers.len()
                ),
            ));
        }
        let cells = columns
            .iter()
            .map(|(name, index)| ((*name).to_owned(), record[*index].to_owned()))
            .collect();
        rows.push(ExportRow {
            place: format!("{}:{line}", path.display()),
            cells,
        });
    }
    Ok(rows)
}

/// Old databases export in a legacy encoding, often GBK.
fn decode(bytes: &[u8]) -> String {
    let mut detector = chardetng::EncodingDetector::new();
    detector.feed(bytes, true);
    detector.guess(None, true).decode(bytes).0.into_owned()
}
