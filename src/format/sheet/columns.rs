//! The columns of a sheet, and the headers that name them.

use std::{fmt, str::FromStr, sync::LazyLock};

use crate::{
    collections::HashMap,
    diagnostic::{
        characters::{normalize_name, normalize_symbols},
        did_you_mean, printable,
    },
};

/// What a column of a spreadsheet holds. It parses from, and displays as, its name: `in_table`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SheetColumn {
    /// The item that drops. `nothing` is no drop.
    Item,
    /// A table to run, in place of an item.
    Table,
    /// The row's weight in a `pick`.
    Weight,
    /// The row's chance.
    Chance,
    /// The size of the stack.
    Amount,
    /// The minimum amount.
    Min,
    /// The maximum amount.
    Max,
    /// How many times the row runs.
    Rolls,
    /// The rarity of what the row drops.
    Rarity,
    /// A condition.
    When,
    /// The `pick` or `round_table` that the row is an entry of.
    Group,
    /// The named table that the row belongs to.
    InTable,
    /// Free text.
    Note,
}

impl SheetColumn {
    /// Every column.
    pub const ALL: &[Self] = &[
        Self::Item,
        Self::Table,
        Self::Weight,
        Self::Chance,
        Self::Amount,
        Self::Min,
        Self::Max,
        Self::Rolls,
        Self::Rarity,
        Self::When,
        Self::Group,
        Self::InTable,
        Self::Note,
    ];

    /// Returns the standard header of the column.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Item => "item",
            Self::Table => "table",
            Self::Weight => "weight",
            Self::Chance => "chance",
            Self::Amount => "amount",
            Self::Min => "min",
            Self::Max => "max",
            Self::Rolls => "rolls",
            Self::Rarity => "rarity",
            Self::When => "when",
            Self::Group => "group",
            Self::InTable => "in_table",
            Self::Note => "note",
        }
    }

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
        }
    }

    pub(super) fn holds_numbers(self) -> bool {
        matches!(
            self,
            Self::Weight | Self::Chance | Self::Amount | Self::Min | Self::Max | Self::Rolls
        )
    }

    /// Suggests the column whose name or synonym is similar to `header`.
    pub(super) fn suggest(header: &str) -> Option<String> {
        let header = header_key(header);
        let names = || Self::ALL.iter().map(|column| column.name());
        did_you_mean(&header, names()).or_else(|| {
            let resembles = |column: &&Self| {
                // Short words are similar to too many others.
                let synonyms = column.synonyms().split(' ').filter(|word| word.len() > 6);
                (column.name().len() > 3 && header.contains(&header_key(column.name())))
                    || did_you_mean(&header, synonyms).is_some()
            };
            Self::ALL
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
pub struct SheetColumns(pub(super) Vec<(String, Option<SheetColumn>)>);

impl SheetColumns {
    /// Reads the cells under `header` as `column`.
    #[must_use]
    pub fn map(mut self, header: impl Into<String>, column: SheetColumn) -> Self {
        self.0.push((header.into(), Some(column)));
        self
    }

    /// Ignores the cells under `header`, without a warning.
    #[must_use]
    pub fn ignore(mut self, header: impl Into<String>) -> Self {
        self.0.push((header.into(), None));
        self
    }

    pub(super) fn meaning(&self, header: &str) -> HeaderMeaning {
        let (name, unit) = split_unit(header);
        match self
            .0
            .iter()
            .rfind(|(mapped, _)| is_same_header(mapped, header))
        {
            Some((_, Some(column))) => HeaderMeaning::Known(ColumnHeading {
                column: *column,
                quality: HeaderMatch::Mapped,
                unit,
            }),
            Some((_, None)) => HeaderMeaning::Ignored,
            None if header.starts_with('#') => HeaderMeaning::Ignored,
            None if unit != ColumnUnit::Plain && matches!(name.as_str(), "" | "drop") => {
                HeaderMeaning::Known(ColumnHeading {
                    column: SheetColumn::Chance,
                    quality: HeaderMatch::Loose,
                    unit,
                })
            }
            None => {
                KNOWN_HEADERS
                    .get(&name)
                    .map_or(HeaderMeaning::Unknown, |&(column, quality)| {
                        HeaderMeaning::Known(ColumnHeading {
                            column,
                            quality,
                            unit,
                        })
                    })
            }
        }
    }
}

pub(super) fn is_same_header(mapped: &str, header: &str) -> bool {
    let key = header_key(mapped);
    mapped == header
        || (!key.is_empty() && [header_key(header), split_unit(header).0].contains(&key))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum HeaderMeaning {
    Known(ColumnHeading),
    Ignored,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct ColumnHeading {
    pub(super) column: SheetColumn,
    pub(super) quality: HeaderMatch,
    pub(super) unit: ColumnUnit,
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
pub(super) enum ColumnUnit {
    Plain,
    Percent,
    PerMille,
    OneIn,
}

static KNOWN_HEADERS: LazyLock<HashMap<String, (SheetColumn, HeaderMatch)>> = LazyLock::new(|| {
    // If the sheet also has an id column, these hold display names and are not read.
    const LOOSE_ITEM: &str = "itemname name id drop drops loot reward 名称 物品名称 道具名称";
    let mut known = HashMap::default();
    for &column in SheetColumn::ALL {
        known.insert(header_key(column.name()), (column, HeaderMatch::Exact));
        for word in column.synonyms().split(' ') {
            known.insert(header_key(word), (column, HeaderMatch::Synonym));
        }
    }
    for word in LOOSE_ITEM.split(' ') {
        known.insert(header_key(word), (SheetColumn::Item, HeaderMatch::Loose));
    }
    known
});

/// Keeps only the letters and digits, in lower case.
fn header_key(header: &str) -> String {
    normalize_symbols(&normalize_name(header))
        .chars()
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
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
