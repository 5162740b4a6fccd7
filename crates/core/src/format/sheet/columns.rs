//! The columns of a sheet, and the headers that name them.

use std::{fmt, str::FromStr, sync::LazyLock};

use crate::{
    diagnostic::{
        characters::{normalize_name, normalize_symbols},
        did_you_mean, printable,
    },
    support::{
        collections::{HashMap, HashSet},
        named_enum::named_enum,
    },
};

named_enum! {
    /// What a column of a spreadsheet holds. It parses from, and displays as, its name: `in_table`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    #[non_exhaustive]
    pub enum SheetColumn {
        /// The item that drops. `nothing` is no drop.
        Item = "item",
        /// A table to run, in place of an item.
        Table = "table",
        /// The row's weight in a `pick`.
        Weight = "weight",
        /// The row's chance.
        Chance = "chance",
        /// The size of the stack.
        Amount = "amount",
        /// The minimum amount.
        Min = "min",
        /// The maximum amount.
        Max = "max",
        /// How many times the row runs.
        Rolls = "rolls",
        /// The rarity of what the row drops.
        Rarity = "rarity",
        /// A condition.
        When = "when",
        /// The `pick` or `round_table` that the row is an entry of.
        Group = "group",
        /// The named table that the row belongs to.
        InTable = "in_table",
        /// Free text.
        Note = "note",
        /// The monster or chest that drops the row. Each has a named table.
        Source = "source",
        /// The results of a die that choose the row, such as `01-60`.
        Die = "die",
        /// The pity counter of the row, or of its `pick`.
        Pity = "pity",
        /// Whether the row is a featured hit of its pity counter.
        Featured = "featured",
        /// The pool that the item is taken from.
        Stock = "stock",
        /// A factor on the amounts that the row drops.
        Scale = "scale",
        /// How `scale` rounds: `random` or `down`.
        Round = "round",
        /// New values for variables, such as `pelts = pelts + 1`.
        Update = "update",
        /// A group of rules, of which at most one drops.
        Exclusive = "exclusive",
        /// The deck that the row's `pick` draws from.
        Deck = "deck",
        /// The tags of the listed items to pick among, in place of an item: `weapon, rarity=rare`.
        PickItems = "pick_items",
        /// Facts to set for the row, such as `size = uniform(1, 9)`.
        With = "with",
        /// How many of the item the recipient must have for the row to be skipped. `yes` is 1.
        SkipOwned = "skip_owned",
    }
    /// Every column.
    pub const ALL;
    /// Returns the standard header of the column.
    pub const fn name;
}

impl SheetColumn {
    /// Other headers for it, after [`header_key`].
    const fn synonyms(self) -> &'static str {
        match self {
            Self::Item => "items itemid itemkey itemcode gegenstand 物品 道具 物品id 道具id",
            Self::Table => "subtable nestedtable tableref tabelle 子表",
            Self::Weight => "weights wt weighting dropweight gewicht gewichtung 权重",
            Self::Chance => {
                "chances dropchance rate droprate probability dropprobability prob odds wahrscheinlichkeit \
                 概率 几率 掉率 掉落率 掉落概率"
            }
            Self::Amount => {
                "amounts qty quantity count dropamount dropcount stacksize anzahl menge 数量"
            }
            Self::Min => {
                "minimum mincount countmin minamount amountmin minqty qtymin minquantity quantitymin \
                 minimumamount minimumquantity mindestmenge 最小 最小数量"
            }
            Self::Max => {
                "maximum maxcount countmax maxamount amountmax maxqty qtymax maxquantity quantitymax \
                 maximumamount maximumquantity höchstmenge 最大 最大数量"
            }
            Self::Rolls => "rollcount draws würfe 次数",
            Self::Rarity => "seltenheit 稀有度 品质",
            Self::When => "condition conditions bedingung 条件",
            Self::Group => "groupid pool gruppe 组 分组",
            Self::InTable => "所属表",
            Self::Note => {
                "notes comment comments description remarks notiz kommentar bemerkung 备注"
            }
            Self::Source => {
                "sourceid sourcename monster monsters monsterid monstername enemy enemies enemyid \
                 enemyname boss bossid bossname mob mobid mobname npc npcid npcname creature \
                 creatureid creaturename chest chestid container containerid droppedby loottable \
                 loottableid droptable droptableid tableid gegner 怪物 怪物id 怪物名称"
            }
            Self::Die => "dice roll dieroll diceroll wurf würfel",
            Self::Pity => "pitycounter 保底",
            Self::Featured
            | Self::Stock
            | Self::Round
            | Self::Update
            | Self::Exclusive
            | Self::Deck
            | Self::PickItems
            | Self::With
            | Self::SkipOwned => "",
            Self::Scale => "amountscale",
        }
    }

    pub(crate) fn holds_numbers(self) -> bool {
        matches!(
            self,
            Self::Weight
                | Self::Chance
                | Self::Amount
                | Self::Min
                | Self::Max
                | Self::Rolls
                | Self::Scale
        )
    }

    /// Whether a wide sheet can have one for each drop, as in `item1,chance1,item2,chance2`.
    pub(super) fn can_be_numbered(self) -> bool {
        !matches!(self, Self::Source | Self::InTable | Self::Die)
    }

    /// Whether it says how likely a row is.
    pub(super) fn is_odds(self) -> bool {
        matches!(self, Self::Weight | Self::Chance | Self::Die)
    }

    /// Whether it says what a row drops.
    pub(super) fn is_body(self) -> bool {
        matches!(self, Self::Item | Self::Table | Self::PickItems)
    }

    /// Suggests the column whose name or synonym is similar to `header`.
    pub(super) fn suggest(header: &str) -> Option<String> {
        let header = header_key(header);
        // Many common words are close to the names after `note`: `Resource`, `Sound`, `Deck size`.
        let columns = &Self::ALL[..=Self::Note as usize];
        // A slip seldom changes both ends of a word, and `Enabled` is not `in_table`.
        let names = columns.iter().map(|column| column.name()).filter(|name| {
            header.starts_with(&name[..1]) || header.ends_with(&name[name.len() - 1..])
        });
        did_you_mean(&header, names).or_else(|| {
            let resembles = |column: &&Self| {
                // Short words are similar to too many others.
                let synonyms = column.synonyms().split(' ').filter(|word| word.len() > 6);
                (column.name().len() > 3 && header.contains(&header_key(column.name())))
                    || did_you_mean(&header, synonyms).is_some()
            };
            columns
                .iter()
                .find(resembles)
                .map(|column| format!("did you mean `{column}`?"))
        })
    }
}

impl fmt::Display for SheetColumn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for SheetColumn {
    type Err = UnknownSheetColumn;

    fn from_str(name: &str) -> Result<Self, UnknownSheetColumn> {
        KNOWN_HEADERS
            .get(&header_key(name))
            .map(|(column, _)| *column)
            .ok_or_else(|| UnknownSheetColumn(name.to_owned()))
    }
}

/// The error for a name that is not a [`SheetColumn`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{}` is not a column; {}", printable(.0), list_of_columns())]
pub struct UnknownSheetColumn(String);

pub(super) fn list_of_columns() -> String {
    let names: Vec<_> = SheetColumn::ALL
        .iter()
        .map(|column| column.name())
        .collect();
    format!("the columns are {}", names.join(", "))
}

/// More headers for [`TableFile::parse_sheet`](crate::format::TableFile::parse_sheet), in addition to the standard ones.
///
/// Letter case, spaces and punctuation are ignored. It is an error if the sheet does not have one of
/// these headers.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SheetColumns(pub(super) Vec<HeaderMapping>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct HeaderMapping {
    pub(super) header: String,
    key: String,
    /// `None` ignores the header.
    heading: Option<ColumnHeading>,
}

impl HeaderMapping {
    pub(super) fn new(header: String, heading: Option<ColumnHeading>) -> Self {
        Self {
            key: header_key(&header),
            header,
            heading,
        }
    }
}

impl SheetColumns {
    /// Reads the cells under `header` as `column`.
    #[must_use]
    pub fn map(mut self, header: impl Into<String>, column: SheetColumn) -> Self {
        let heading = ColumnHeading::new(column, HeaderMatch::Mapped, ColumnUnit::Plain);
        self.0
            .push(HeaderMapping::new(header.into(), Some(heading)));
        self
    }

    /// Reads the cells under `header` as if it were `usual_header`, which may have a unit or a
    /// number: `chance (%)`, `item2`, `d100`.
    pub fn map_as(
        mut self,
        header: impl Into<String>,
        usual_header: &str,
    ) -> Result<Self, UnknownSheetColumn> {
        let heading = ColumnHeading::mapped(usual_header)?;
        self.0
            .push(HeaderMapping::new(header.into(), Some(heading)));
        Ok(self)
    }

    /// Ignores the cells under `header`, without a warning.
    #[must_use]
    pub fn ignore(mut self, header: impl Into<String>) -> Self {
        self.0.push(HeaderMapping::new(header.into(), None));
        self
    }

    pub(super) fn meaning(&self, header: &str) -> HeaderMeaning {
        let is_short = header.len() <= MAX_HEADER_LENGTH;
        match self.mapping(header).map(|mapping| mapping.heading) {
            Some(Some(heading)) => HeaderMeaning::Known(heading.with_unit_of(header)),
            Some(None) => HeaderMeaning::Ignored,
            None if header.starts_with('#') => HeaderMeaning::Ignored,
            None if is_short => {
                ColumnHeading::of(header).map_or(HeaderMeaning::Unknown, HeaderMeaning::Known)
            }
            None => HeaderMeaning::Unknown,
        }
    }

    /// A mapping of `Luck` is also for `Luck (%)`, unless that has its own.
    fn mapping(&self, header: &str) -> Option<&HeaderMapping> {
        let exact = self.0.iter().rfind(|mapping| mapping.header == header);
        if exact.is_some() || self.0.is_empty() || header.len() > MAX_HEADER_LENGTH {
            return exact;
        }
        let key = header_key(header);
        let (name, unit) = split_unit(header);
        self.0.iter().rfind(|mapping| {
            // In `Drop,Drop %`, only the first is the item.
            let is_item = mapping
                .heading
                .is_some_and(|heading| heading.column.is_body());
            let fits_unit = !is_item || unit == ColumnUnit::Plain;
            fits_unit && !mapping.key.is_empty() && (mapping.key == key || mapping.key == name)
        })
    }
}

const MAX_HEADER_LENGTH: usize = 200;

/// The headers of a sheet, to test that a mapping is for one of them.
pub(super) struct HeaderList<'a> {
    pub(super) written: Vec<&'a str>,
    keys: HashSet<String>,
}

impl<'a> HeaderList<'a> {
    pub(super) fn new(written: Vec<&'a str>) -> Self {
        let keys = written
            .iter()
            .flat_map(|header| [header_key(header), split_unit(header).0]);
        Self {
            keys: keys.filter(|key| !key.is_empty()).collect(),
            written,
        }
    }

    pub(super) fn contains(&self, mapped: &str) -> bool {
        self.keys.contains(&header_key(mapped)) || self.written.contains(&mapped)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum HeaderMeaning {
    Known(ColumnHeading),
    Ignored,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ColumnHeading {
    pub(super) column: SheetColumn,
    pub(super) quality: HeaderMatch,
    pub unit: ColumnUnit,
    /// The 2 of `item2`.
    pub(super) number: Option<u8>,
}

impl ColumnHeading {
    pub(super) fn new(column: SheetColumn, quality: HeaderMatch, unit: ColumnUnit) -> Self {
        Self {
            column,
            quality,
            unit,
            number: None,
        }
    }

    /// The meaning of a usual header.
    pub(super) fn of(header: &str) -> Option<Self> {
        let (name, unit) = split_unit(header);
        if let Some(dice) = dice_of(header) {
            return Some(Self::new(SheetColumn::Die, HeaderMatch::Exact, dice));
        }
        if has_leftover(header) {
            return None;
        }
        Self::of_name(&name, unit).or_else(|| Self::of_numbered(&name, unit))
    }

    fn of_name(name: &str, unit: ColumnUnit) -> Option<Self> {
        if unit != ColumnUnit::Plain && matches!(name, "" | "drop") {
            return Some(Self::new(SheetColumn::Chance, HeaderMatch::Loose, unit));
        }
        let &(column, quality) = KNOWN_HEADERS.get(name)?;
        if matches!(unit, ColumnUnit::OutOf(_)) && column != SheetColumn::Chance {
            return None;
        }
        Some(Self::new(column, quality, unit))
    }

    /// Reads `item2`, `drop2id` or `item2chance`.
    fn of_numbered(name: &str, unit: ColumnUnit) -> Option<Self> {
        let (before, rest) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
        let after = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        // `50%` is a value.
        let digits = Some(&rest[..rest.len() - after.len()]).filter(|_| !before.is_empty());
        let number = digits?.parse().ok()?;
        let is_drop = matches!(
            before.trim_end_matches("item"),
            "" | "drop" | "loot" | "reward" | "slot"
        );
        let name = match after {
            "" if is_drop && unit != ColumnUnit::Plain => String::new(),
            "" if is_drop && before.ends_with("item") => "item".to_owned(),
            "id" if is_drop => "itemid".to_owned(),
            _ if is_drop && !after.is_empty() => after.to_owned(),
            "" if matches!(before, "dropid" | "lootid" | "dropitemid") => "itemid".to_owned(),
            "" if matches!(before, "id" | "name") => return None,
            _ => format!("{before}{after}"),
        };
        let heading = Self::of_name(&name, unit)?;
        heading.column.can_be_numbered().then_some(Self {
            number: Some(number),
            ..heading
        })
    }

    pub(super) fn mapped(usual_header: &str) -> Result<Self, UnknownSheetColumn> {
        let heading = Self::of(usual_header);
        let heading = heading.ok_or_else(|| UnknownSheetColumn(usual_header.to_owned()))?;
        Ok(Self {
            quality: HeaderMatch::Mapped,
            ..heading
        })
    }

    /// Whether the numbers under `header` have a meaning that neither it nor this heading gives.
    pub(super) fn lacks_unit_of(self, header: &str) -> bool {
        self.unit == ColumnUnit::Plain
            && matches!(self.column, SheetColumn::Chance | SheetColumn::Die)
            && has_leftover(header)
    }

    /// A mapping without a unit keeps the unit of the sheet's own header.
    pub(super) fn with_unit_of(mut self, header: &str) -> Self {
        if self.unit == ColumnUnit::Plain && !has_leftover(header) {
            self.unit = match self.column {
                SheetColumn::Die => dice_of(header).unwrap_or(ColumnUnit::Plain),
                SheetColumn::Chance => split_unit(header).1,
                _ => match split_unit(header).1 {
                    ColumnUnit::OutOf(_) => ColumnUnit::Plain,
                    unit => unit,
                },
            };
        }
        self
    }
}

/// How well a header matches its column. If two headers match one column, the better one is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum HeaderMatch {
    Loose,
    Synonym,
    Exact,
    Mapped,
}

/// The unit that a header gives to the bare numbers under it, as in `Chance (%)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "only `internal` exports it")]
pub enum ColumnUnit {
    Plain,
    Percent,
    PerMille,
    OneIn,
    /// As in `Chance (per 10000)`.
    OutOf(u32),
    /// The dice of a `die` column, as in `2d6`.
    Dice {
        count: u32,
        sides: u32,
        /// The 5 of `d20+5`.
        bonus: i32,
    },
}

static KNOWN_HEADERS: LazyLock<HashMap<String, (SheetColumn, HeaderMatch)>> = LazyLock::new(|| {
    // If the sheet also has an id column, these hold display names and are not read.
    const LOOSE_ITEM: &str = "itemname name id drop drops loot reward 名称 物品名称 道具名称";
    let mut known = HashMap::default();
    for &column in SheetColumn::ALL {
        known.insert(header_key(column.name()), (column, HeaderMatch::Exact));
        for word in column.synonyms().split_whitespace() {
            known.insert(header_key(word), (column, HeaderMatch::Synonym));
        }
    }
    for word in LOOSE_ITEM.split(' ') {
        known.insert(header_key(word), (SheetColumn::Item, HeaderMatch::Loose));
    }
    for word in ["dropid", "lootid"] {
        known.insert(word.to_owned(), (SheetColumn::Source, HeaderMatch::Loose));
    }
    known
});

/// Keeps only the letters and digits, in lower case.
pub(super) fn header_key(header: &str) -> String {
    normalize_symbols(&normalize_name(header))
        .chars()
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

/// Reads `d100`, `d%`, `2d6+1` or `Roll (1d20)`. In German, a die is `W20`.
fn dice_of(header: &str) -> Option<ColumnUnit> {
    let mut text = normalize_symbols(header).to_lowercase();
    text.retain(|c| c.is_alphanumeric() || "+-*/^%".contains(c));
    let mut name = text.as_str();
    for word in ["dice", "die", "roll"] {
        name = name.trim_start_matches(word).trim_end_matches(word);
        name = name.trim_matches(['-', '/', '*']);
    }
    let (count, rest) = name.split_once(['d', 'w'])?;
    let rest = rest.trim_start_matches('-');
    let (sides, bonus) = rest.split_at(rest.find(['+', '-']).unwrap_or(rest.len()));
    let count = if count.is_empty() { "1" } else { count };
    let sides = if sides == "%" { "100" } else { sides };
    let bonus = if bonus.is_empty() { "0" } else { bonus };
    let unit = ColumnUnit::Dice {
        count: count.parse().ok().filter(|count| *count >= 1)?,
        sides: (sides.trim_end_matches('%').parse().ok()).filter(|sides| *sides >= 2)?,
        bonus: bonus.parse().ok()?,
    };
    Some(unit)
}

/// Whether a header has a die or a unit with something more, which may change what it means, as in
/// `d6+bonus` and `Rate (0.01%)`.
pub(super) fn has_leftover(header: &str) -> bool {
    let text = normalize_symbols(header).to_lowercase().replace(' ', "");
    let before_digit = |at: usize| text[at + 1..].starts_with(|c: char| c.is_ascii_digit());
    let starts_word = |at: usize| !text[..at].ends_with(char::is_alphabetic);
    let has_die = (text.match_indices('d')).any(|(at, _)| before_digit(at) && starts_word(at));
    let has_factor = (text.match_indices(['x', '*', '/', '.']))
        .any(|(at, sign)| before_digit(at) && (sign != "x" || starts_word(at)));
    let has_sum = text.contains(['+', '-']) || has_factor;
    (has_die && has_sum && dice_of(header).is_none()) || (has_factor && text.contains(['%', '‰']))
}

/// Splits `Chance (%)` into `chance` and its unit.
fn split_unit(header: &str) -> (String, ColumnUnit) {
    let name = header_key(header);
    let by_sign = [('%', ColumnUnit::Percent), ('‰', ColumnUnit::PerMille)]
        .into_iter()
        .find(|(sign, _)| normalize_symbols(header).contains(*sign));
    if let Some((_, unit)) = by_sign {
        return (name.strip_suffix("in").unwrap_or(&name).to_owned(), unit);
    }
    if let Some((name, total)) = split_total(header) {
        return (name, ColumnUnit::OutOf(total));
    }
    let percent = [
        "inpercent",
        "percentage",
        "percent",
        "pct",
        "inprozent",
        "prozent",
    ]
    .map(|word| (word, ColumnUnit::Percent));
    let one_in = ["1inx", "1inn", "1in", "1x", "1n", "onein"].map(|word| (word, ColumnUnit::OneIn));
    let by_word = percent
        .into_iter()
        .chain(one_in)
        .find_map(|(word, unit)| Some((name.strip_suffix(word)?.to_owned(), unit)));
    by_word.unwrap_or((name, ColumnUnit::Plain))
}

/// Splits `Chance (per 10000)` into `chance` and 10000.
fn split_total(header: &str) -> Option<(String, u32)> {
    let key = header_key(header);
    if header.contains('‱') || key.ends_with("万分比") {
        return Some((key.trim_end_matches("万分比").to_owned(), 10_000));
    }
    let words = key.trim_end_matches(|c: char| c.is_ascii_digit());
    // `Chance per 10` is more likely to count kills.
    let total = key[words.len()..]
        .parse()
        .ok()
        .filter(|total| *total >= 100)?;
    let name = words.strip_suffix("per").or(words.strip_suffix("outof"))?;
    Some((name.to_owned(), total))
}
