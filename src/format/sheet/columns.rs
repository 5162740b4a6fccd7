//! The columns of a sheet, and the headers that name them.

use std::{fmt, str::FromStr, sync::LazyLock};

use crate::{
    collections::HashMap,
    diagnostic::{
        characters::{plain, tidy_name},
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
    /// The least amount.
    Min,
    /// The greatest amount.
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

    /// The header that always names it.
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

    /// Other headers for it, as [`squeeze`] leaves them.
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

    /// The column whose name or synonym `header` resembles, as advice.
    pub(super) fn suggest(header: &str) -> Option<String> {
        let header = squeeze(header);
        let names = || Self::ALL.iter().map(|column| column.name());
        did_you_mean(&header, names()).or_else(|| {
            let resembles = |column: &&Self| {
                header.contains(&squeeze(column.name())) && column.name().len() > 3
                    || did_you_mean(
                        &header,
                        column.synonyms().split(' ').filter(|word| word.len() > 6),
                    )
                    .is_some()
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
        KNOWN
            .get(&squeeze(name))
            .map(|(column, _)| *column)
            .ok_or_else(|| UnknownSheetColumn(name.to_owned()))
    }
}

/// A name that is no [`SheetColumn`]'s.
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

/// More headers for [`TableFile::parse_sheet`](crate::format::TableFile::parse_sheet), on top of the usual ones.
///
/// Letter case, spaces and punctuation do not count. A header given here that the sheet lacks is an error.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SheetColumns(pub(super) Vec<(String, Option<SheetColumn>)>);

impl SheetColumns {
    /// Reads the cells under `header` as `column`.
    #[must_use]
    pub fn map(mut self, header: impl Into<String>, column: SheetColumn) -> Self {
        self.0.push((header.into(), Some(column)));
        self
    }

    /// Leaves the cells under `header` unread, without a warning.
    #[must_use]
    pub fn ignore(mut self, header: impl Into<String>) -> Self {
        self.0.push((header.into(), None));
        self
    }

    pub(super) fn meaning(&self, header: &str) -> Meaning {
        let (name, unit) = split_unit(header);
        match self
            .0
            .iter()
            .rfind(|(mapped, _)| is_same_header(mapped, header))
        {
            Some((_, Some(column))) => Meaning::Known(Heading {
                column: *column,
                fit: Fit::Mapped,
                unit,
            }),
            Some((_, None)) => Meaning::Ignored,
            None if header.starts_with('#') => Meaning::Ignored,
            None if unit != Unit::Plain && matches!(name.as_str(), "" | "drop") => {
                Meaning::Known(Heading {
                    column: SheetColumn::Chance,
                    fit: Fit::Loose,
                    unit,
                })
            }
            None => KNOWN.get(&name).map_or(Meaning::Unknown, |&(column, fit)| {
                Meaning::Known(Heading { column, fit, unit })
            }),
        }
    }
}

pub(super) fn is_same_header(mapped: &str, header: &str) -> bool {
    let squeezed = squeeze(mapped);
    mapped == header
        || !squeezed.is_empty() && [squeeze(header), split_unit(header).0].contains(&squeezed)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Meaning {
    Known(Heading),
    Ignored,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Heading {
    pub(super) column: SheetColumn,
    pub(super) fit: Fit,
    pub(super) unit: Unit,
}

/// How surely a header names its column. Of two headers for one column, the surer is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    Loose,
    Synonym,
    Exact,
    Mapped,
}

/// What a header says that a bare number under it means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Unit {
    Plain,
    Percent,
    PerMille,
    OneIn,
}

static KNOWN: LazyLock<HashMap<String, (SheetColumn, Fit)>> = LazyLock::new(|| {
    // Beside an id, these are for people.
    const LOOSE_ITEM: &str = "itemname name id drop drops loot reward 名称 物品名称 道具名称";
    let words = |words: &'static str, column, fit| {
        words
            .split(' ')
            .map(move |word| (squeeze(word), (column, fit)))
    };
    let of = |&column: &SheetColumn| {
        words(column.name(), column, Fit::Exact).chain(words(
            column.synonyms(),
            column,
            Fit::Synonym,
        ))
    };
    SheetColumn::ALL
        .iter()
        .flat_map(of)
        .chain(words(LOOSE_ITEM, SheetColumn::Item, Fit::Loose))
        .collect()
});

/// Only the letters and digits, in lower case.
fn squeeze(header: &str) -> String {
    plain(&tidy_name(header))
        .chars()
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

fn split_unit(header: &str) -> (String, Unit) {
    let name = squeeze(header);
    let by_sign = [('%', Unit::Percent), ('‰', Unit::PerMille)]
        .into_iter()
        .find(|(sign, _)| plain(header).contains(*sign));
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
    .map(|word| (word, Unit::Percent));
    let one_in = ["1inx", "1inn", "1in", "1x", "1n", "onein"].map(|word| (word, Unit::OneIn));
    let by_word = percent
        .into_iter()
        .chain(one_in)
        .find_map(|(word, unit)| Some((name.strip_suffix(word)?.to_owned(), unit)));
    by_word.unwrap_or((name, Unit::Plain))
}
