//! Reports the columns that are not read. One that could change the drops is an error, so that a
//! running game keeps its last good table. No message guesses what a column is.

use super::{
    cells::{SheetCell, SheetRow},
    checks,
    columns::{ColumnHeading, HeaderMatch, SheetColumn, has_leftover, header_key, list_of_columns},
    report::SheetReport,
    values::{ColumnValues, number},
};
use crate::{
    diagnostic::Problem,
    support::collections::{HashMap, HashSet},
};

/// Where the designer says what a column is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Advice {
    ColumnsRow,
    MappingFile,
}

impl Advice {
    pub(super) fn to_map(self, header: &str, role: &str) -> String {
        match self {
            Self::ColumnsRow => format!("add the row `# columns: {header}={role}`"),
            Self::MappingFile => format!("add `{header:?}: \"{role}\"` to the mapping's `columns`"),
        }
    }
}

pub(super) struct UnreadColumns<'s, 'a> {
    pub(super) values: &'s ColumnValues<'a>,
    pub(super) headers: &'s SheetRow<'a>,
    pub(super) read: &'s [(ColumnHeading, &'s SheetCell<'a>)],
    pub(super) advice: Advice,
}

impl UnreadColumns<'_, '_> {
    /// Each of `unknown` is a header, or the first cell of a column that has none. `misfits` are
    /// known headers, each with the reason that it is not read.
    pub(super) fn report(
        &self,
        unknown: &[&SheetCell<'_>],
        misfits: &[(&SheetCell<'_>, Problem)],
        report: &mut SheetReport<'_>,
    ) {
        // Each costs a pass over the rows.
        const MAX_CHECKED: usize = 200;
        for (heading, cell) in self.read {
            if heading.lacks_unit_of(&cell.text) {
                let help = "map it to a role with the whole unit or die, such as \
                            `chance (per 10000)` or `d6+1`";
                report.error(&cell.bytes, Problem::new(leftover(&cell.text)).help(help));
            }
        }
        let unknown = unknown.iter().map(|cell| (*cell, self.unknown(cell)));
        for (cell, mut problem) in unknown.chain(misfits.iter().cloned()).take(MAX_CHECKED) {
            if let Some(danger) = self.danger(cell) {
                problem.message = format!("{}; {danger}", problem.message);
                problem.help = Some(self.choices(cell, problem.help));
                report.error(&cell.bytes, problem);
                continue;
            }
            if !self.has_source() && self.has_header(cell) && self.values.has_runs(cell) {
                problem.message += "; its values repeat in runs, and all their rows form one table";
                problem.help = Some(self.choices(cell, problem.help));
            }
            problem.help = problem.help.or_else(|| Some(self.choices(cell, None)));
            report.warn(&cell.bytes, problem);
        }
    }

    /// Lists columns with their first values, and the roles to choose from.
    pub(super) fn list(&self, unknown: &[&SheetCell<'_>]) -> String {
        const MAX_LISTED: usize = 8;
        let named = unknown.iter().filter(|cell| self.has_header(cell));
        let listed: Vec<_> = (named.take(MAX_LISTED))
            .map(|cell| format!("`{:.40}` has {}", cell.text, self.values.examples(cell)))
            .collect();
        format!(
            "{}; for each, {}{}; {}, and `ignore`",
            listed.join("; "),
            self.advice.to_map("HEADER", "COLUMN"),
            self.or_mapping_file(),
            list_of_columns()
        )
    }

    fn or_mapping_file(&self) -> &'static str {
        match self.advice {
            Advice::ColumnsRow => ", or write a mapping file",
            Advice::MappingFile => "",
        }
    }

    fn has_header(&self, cell: &SheetCell<'_>) -> bool {
        self.headers.at(cell.index).is_some()
    }

    fn cell_of(&self, column: SheetColumn) -> Option<&SheetCell<'_>> {
        let found = self.read.iter().find(|(read, _)| read.column == column);
        found.map(|(_, cell)| *cell)
    }

    fn has_source(&self) -> bool {
        let source = self.cell_of(SheetColumn::Source);
        source.or(self.cell_of(SheetColumn::InTable)).is_some()
    }

    /// Whether every drop of a row has a column for its odds.
    fn has_odds(&self) -> bool {
        let headings = || self.read.iter().map(|(read, _)| read);
        let odds: HashSet<_> = (headings().filter(|read| read.column.is_odds()))
            .map(|read| read.number)
            .collect();
        let mut bodies = headings().filter(|read| read.column.is_body());
        odds.contains(&None) || (!odds.is_empty() && bodies.all(|body| odds.contains(&body.number)))
    }

    /// Its help is only what is special about this header.
    fn unknown(&self, cell: &SheetCell<'_>) -> Problem {
        let header = &cell.text;
        if !self.has_header(cell) {
            return Problem::new(format!(
                "`{header}` has no header above it, so it is not read"
            ));
        }
        if self.advice == Advice::MappingFile {
            return Problem::new(format!(
                "the column `{header}` is not in the mapping, so it is not read"
            ));
        }
        let problem = Problem::new(format!("unknown column `{header}`, which is not read"));
        match header_key(header).as_str() {
            "atleast" => problem.help(
                "for a guarantee in one kill, add a row such as `# group: rolls=10, at_least.rarity=epic`",
            ),
            "props" | "stacks" | "affixes" | "onsuccess" | "onfailedroll" | "onfailedcondition" => {
                problem.help(
                    "a sheet cannot hold this: write the rule in a RON, JSON or TOML file, and name \
                     that file under `table`",
                )
            }
            "value" | "price" | "sellprice" | "sellvalue" | "worth" => problem.help(
                "the `value` of an item goes in the `items` of a RON, JSON or TOML file, which a row \
                 such as `# include: items.loot.ron` names; to ignore it, start the header with `#`",
            ),
            _ => problem.suggest(SheetColumn::suggest(header)),
        }
    }

    /// What a column holds, and how to read or ignore it.
    fn choices(&self, cell: &SheetCell<'_>, first: Option<String>) -> String {
        let how = match self.has_header(cell) {
            true => self.advice.to_map(&cell.text, "COLUMN"),
            false => "give it a header".to_owned(),
        };
        let ignore = match self.advice {
            Advice::ColumnsRow => "start its header with `#`",
            Advice::MappingFile => "map it to `ignore`",
        };
        format!(
            "{}it has {}; to read it, {how}{}; to ignore it, {ignore}; {}",
            first
                .map(|first| format!("{first}; ").replace("?;", "?"))
                .unwrap_or_default(),
            self.values.examples(cell),
            self.or_mapping_file(),
            list_of_columns()
        )
    }

    /// How a column could change the drops.
    fn danger(&self, cell: &SheetCell<'_>) -> Option<String> {
        const NOT_ODDS: &str = "id tid no nr index price cost";
        const SWITCHES: &str = "enabled enable disabled disable active inactive 启用 有効 활성";
        const SOURCES: &str = "monster enemy boss mob npc creature chest source table";
        const KINDS: &str = "category categories type types kind kinds class slot tag tags section \
            status state author artist kategorie typ 类型 类别";
        const CASES: &str =
            "level lv lvl tier rank difficulty mode floor stage wave zone 等级 难度";
        let values = self.values.under(cell);
        let header = if self.has_header(cell) {
            &*cell.text
        } else {
            ""
        };
        let words = words(header);
        let has_word = |list: &str| {
            list.split(' ')
                .any(|word| words.iter().any(|own| own == word))
        };
        let differs = values.iter().any(|text| *text != values[0]);
        let is_switch = values.iter().all(|text| checks::yes_or_no(text).is_some());
        let usual = ColumnHeading::of(header).filter(|usual| {
            let is_key = usual.column.holds_numbers() || usual.column == SheetColumn::When;
            is_key && self.cell_of(usual.column).is_none()
        });
        let has_odds = self.has_odds();
        Some(if values.is_empty() {
            return None;
        } else if !has_odds && has_leftover(header) {
            leftover(header)
        } else if !has_odds && self.values.has_numbers(cell) && !has_word(NOT_ODDS) {
            "it has numbers, and with no chance or weight, every row always drops".to_owned()
        } else if has_word(SWITCHES) && is_switch && differs {
            "it may turn rows off, as a `when` column does".to_owned()
        } else if let Some(id) =
            self.id_as_item(&words, self.values.has_numbers(cell) && !has_word(NOT_ODDS))
        {
            format!("`{id}` is read as the item, which may be this column")
        } else if differs && !is_switch && !self.has_source() && has_word(SOURCES) {
            "it may say whose drop a row is, and all rows would form one table".to_owned()
        } else if differs
            // A column with no repeated value may only number the rows.
            && (self.values.repeats(cell) || has_word(CASES))
            && self.separates_tables(cell)
        {
            "its rows look like several tables, and would form one".to_owned()
        } else if self.leads_in_runs(cell) && !has_word(KINDS) {
            "it may say whose drop a row is, and all rows would form one table".to_owned()
        } else if self.advice == Advice::MappingFile {
            format!("its header is a usual one for `{}`", usual?.column)
        } else {
            return None;
        })
    }

    /// Whether a column comes before the item and has its values in runs, as a monster's name does.
    fn leads_in_runs(&self, cell: &SheetCell<'_>) -> bool {
        let mut bodies = self.read.iter().filter(|(read, _)| read.column.is_body());
        !self.has_source()
            && bodies.all(|(_, body)| cell.index < body.index)
            && self.values.has_runs(cell)
    }

    /// A bare `id` may number the rows or the tables. It is in doubt if it repeats, if it counts the
    /// rows beside a column that `has_numbers`, or if the `words` of that header may name the item.
    fn id_as_item(&self, words: &[String], has_numbers: bool) -> Option<&str> {
        let is_id = |(read, cell): &&(ColumnHeading, &SheetCell<'_>)| {
            read.column == SheetColumn::Item
                && read.quality == HeaderMatch::Loose
                && header_key(&cell.text) == "id"
        };
        let (_, id) = self.read.iter().find(is_id)?;
        let names_item = |word: &String| word.ends_with("id") || word.starts_with("item");
        let repeats = !self.has_source() && self.values.repeats(id);
        let counts_rows = has_numbers && self.values.counts_rows(id);
        (repeats || counts_rows || words.iter().any(names_item)).then_some(&id.text)
    }

    /// Whether two rows are the same drop but for this column, or the weights of each of its values
    /// add up to the same round number.
    fn separates_tables(&self, cell: &SheetCell<'_>) -> bool {
        let is_key = |column: SheetColumn| !column.is_odds() && column != SheetColumn::Note;
        let keys = self.read.iter().filter(|(read, _)| is_key(read.column));
        let keys: Vec<_> = keys.map(|(_, cell)| cell.index).collect();
        let weights = self.cell_of(SheetColumn::Weight);
        let source = self.cell_of(SheetColumn::Source);
        let mut seen = HashMap::default();
        let mut sums: HashMap<&str, f64> = HashMap::default();
        let mut owner = None;
        for row in &self.values.rows {
            let text = |index| row.at(index).map(|cell| &*cell.text);
            owner = source.and_then(|source| text(source.index)).or(owner);
            let Some(value) = text(cell.index) else {
                continue;
            };
            let drop: Vec<_> = keys.iter().map(|index| text(*index)).collect();
            let has_item = self
                .cell_of(SheetColumn::Item)
                .and_then(|item| text(item.index));
            if has_item.is_some() && *seen.entry((owner, drop)).or_insert(value) != value {
                return true;
            }
            let weight = weights.and_then(|weights| number(text(weights.index)?));
            *sums.entry(value).or_default() += weight.unwrap_or_default();
        }
        let is_each = |total: f64| sums.values().all(|sum| (sum - total).abs() < 1e-6);
        source.is_none() && [100.0, 1000.0, 10_000.0].into_iter().any(is_each)
    }
}

fn leftover(header: &str) -> String {
    format!("`{header}` has more than a die or a unit, so its numbers cannot be read")
}

/// Splits `monsterTemplateId` and `monster_template_id` alike.
fn words(header: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut follows_lower = false;
    for c in header.chars() {
        if c.is_uppercase() && follows_lower {
            spaced.push(' ');
        }
        follows_lower = c.is_lowercase();
        spaced.extend(c.to_lowercase());
    }
    let words = spaced.split(|c: char| !c.is_alphanumeric());
    words.map(str::to_owned).collect()
}
