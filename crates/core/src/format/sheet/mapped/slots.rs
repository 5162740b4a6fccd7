//! Decides which columns belong to which drop of a row.
//!
//! Most rows have one drop. A row has more if several columns are items, or if roles name their own
//! item, as `weight of gold` does. A role that only one column has is for all the drops.

use std::ops::Range;

use super::{
    placing::PlacedTab,
    roles::{Mapping, Meaning, Role, TAB},
};
use crate::{
    diagnostic::Problem,
    format::sheet::{
        cells::SheetCell,
        columns::SheetColumn::{self, Item, Note, Rolls, Source, Table},
    },
    support::{collections::IndexMap, sort::ColdSort},
};

/// A problem, and the bytes of the cell that it is about.
pub(super) type PlacedProblem = (Range<usize>, Problem);

/// One value of a drop.
#[derive(Clone)]
pub(super) struct Field {
    pub(super) role: Role,
    pub(super) input: Input,
    /// The column's header. Its index is that of the role, since the cells of a drop are kept by role.
    pub(super) header: SheetCell<'static>,
    /// Whether it is not shared with the row's other drops.
    pub(super) is_own: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Input {
    Column {
        index: usize,
        entry: usize,
    },
    Tab,
    /// It has no column, so it always has the value for an empty cell.
    Default,
}

/// The fields of one drop.
#[derive(Default)]
pub(super) struct Slot {
    pub(super) fields: Vec<Field>,
    /// The item or the `#table`, if no cell gives it.
    pub(super) body: Option<(SheetColumn, SheetCell<'static>)>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum SlotKey {
    /// By the order of its column.
    Nth(usize),
    Number(u8),
    Named(String),
}

pub(super) struct Slots {
    pub(super) drops: Vec<Slot>,
    /// The parts of the source's name, in the mapping's order.
    pub(super) source: Vec<Field>,
    /// Whether a row can have more than one drop.
    pub(super) has_several: bool,
}

impl Field {
    pub(super) fn is(&self, column: SheetColumn) -> bool {
        self.role.meaning == Meaning::Column(column)
    }

    pub(super) fn is_list(&self, mapping: &Mapping) -> bool {
        let Input::Column { entry, .. } = self.input else {
            return false;
        };
        let pattern = mapping.columns[entry].pattern.as_ref();
        pattern.is_some_and(|pattern| pattern.is_list())
    }

    fn is_body(&self) -> bool {
        self.role.meaning != Meaning::Kind && self.role.heading.column.is_body()
    }

    fn new(mut role: Role, input: Input, header: &SheetCell<'_>) -> Self {
        role.heading = role.heading.with_unit_of(&header.text);
        if let Some(name) = &mut role.of {
            *name = name.replace('*', &header.text);
        }
        let index = role.heading.column as usize;
        Self {
            header: SheetCell::new(header.text.to_string(), header.bytes.clone(), index),
            role,
            input,
            is_own: true,
        }
    }
}

impl Slot {
    fn has(&self, meaning: Meaning) -> bool {
        self.fields
            .iter()
            .any(|field| field.role.meaning == meaning)
    }
}

impl Slots {
    pub(super) fn new(placed: &PlacedTab<'_>, mapping: &Mapping) -> Result<Self, PlacedProblem> {
        let whole_row = SheetCell::new("", placed.headers.bytes.clone(), 0);
        let mut fields = Vec::new();
        for header in &placed.headers.cells {
            let index = header.index;
            let Some(&entry) = placed.entries.get(&index) else {
                continue;
            };
            for role in &mapping.columns[entry].roles {
                let field = Field::new(role.clone(), Input::Column { index, entry }, header);
                fields.push((entry, field));
            }
        }
        for (entry, column) in mapping.columns.iter().enumerate() {
            for role in column.roles.iter().filter(|_| column.name == TAB) {
                fields.push((entry, Field::new(role.clone(), Input::Tab, &whole_row)));
            }
        }
        let (mut source, fields): (Vec<_>, Vec<_>) =
            (fields.into_iter()).partition(|(_, field)| field.is(Source));
        source.cold_sort_by_key(|(entry, _)| *entry);
        let fields = fields.into_iter().map(|(_, field)| field).collect();
        let mut drops = group(fields, mapping)?;

        let has_list = |slot: &Slot| slot.fields.iter().any(|field| field.is_list(mapping));
        let has_several = drops.len() > 1
            || drops
                .iter()
                .any(|slot| slot.body.is_some() || has_list(slot));
        for slot in &mut drops {
            let has_list = has_list(slot);
            for field in &mut slot.fields {
                field.is_own = !has_several || (field.is_own && field.is_list(mapping) == has_list);
            }
            for (meaning, texts) in &mapping.values {
                let name = match meaning {
                    Meaning::Column(column) if column.is_body() || *column == Source => continue,
                    Meaning::Column(column) => column.name(),
                    Meaning::Kind => "kind",
                };
                if let Ok(Some(role)) = Role::parse(name, 0)
                    && texts.contains_key("")
                    && !slot.has(*meaning)
                {
                    let field = Field::new(role, Input::Default, &whole_row);
                    slot.fields.push(Field {
                        is_own: false,
                        ..field
                    });
                }
            }
        }
        Ok(Self {
            drops,
            source: source.into_iter().map(|(_, field)| field).collect(),
            has_several,
        })
    }

    /// The indices of the drops whose item may be a table, and that have no `kind` to say so.
    pub(super) fn mixed(&self) -> Vec<usize> {
        let is_mixed = |slot: &Slot| {
            !slot.has(Meaning::Kind) && slot.fields.iter().any(|field| field.role.may_be_table)
        };
        Vec::from_iter((0..self.drops.len()).filter(|index| is_mixed(&self.drops[*index])))
    }

    /// Whether `rolls` is for a whole `pick`.
    pub(super) fn shares_rolls(&self) -> bool {
        let mut fields = self.drops.iter().flat_map(|slot| &slot.fields);
        fields.any(|field| field.is(Rolls) && (field.role.is_of_pick || !field.is_own))
    }
}

fn group(fields: Vec<Field>, mapping: &Mapping) -> Result<Vec<Slot>, PlacedProblem> {
    let is_plain = |field: &Field| field.role.of.is_none() && field.role.heading.number.is_none();
    let bodies: Vec<_> = fields
        .iter()
        .filter(|field| is_plain(field) && field.is_body())
        .collect();
    // In `item,table`, a row has one or the other.
    let is_one_drop = (bodies.iter().enumerate()).all(|(at, body)| {
        let is_first = bodies[..at]
            .iter()
            .all(|other| other.role.meaning != body.role.meaning);
        is_first && (bodies.len() == 1 || !body.is_list(mapping))
    });
    let inputs: IndexMap<Input, usize> = (bodies.iter().enumerate())
        .map(|(at, body)| (body.input, if is_one_drop { 0 } else { at }))
        .collect();

    let mut slots: IndexMap<SlotKey, Slot> = IndexMap::default();
    let mut loose: IndexMap<Meaning, Vec<Field>> = IndexMap::default();
    for field in fields {
        let key = match (
            &field.role.of,
            field.role.heading.number,
            inputs.get(&field.input),
        ) {
            (Some(name), ..) => SlotKey::Named(name.clone()),
            (_, Some(number), _) => SlotKey::Number(number),
            (.., Some(at)) => SlotKey::Nth(*at),
            _ => {
                loose.entry(field.role.meaning).or_default().push(field);
                continue;
            }
        };
        let slot = slots.entry(key).or_default();
        if slot.has(field.role.meaning) {
            let problem = Problem::new(format!(
                "one drop has two columns for `{}`",
                field.role.heading.column
            ));
            return Err((
                field.header.bytes,
                problem.help("map one of them to `ignore`"),
            ));
        }
        if let Some(name) = &field.role.of {
            let column = if name.starts_with('#') { Table } else { Item };
            let cell = SheetCell::new(name.clone(), field.header.bytes.clone(), column as usize);
            slot.body.get_or_insert((column, cell));
        }
        slot.fields.push(field);
    }
    if let Some(slot) = slots
        .values()
        .find(|slot| slot.body.is_none() && !slot.fields.iter().any(Field::is_body))
    {
        let problem = Problem::new("this column's role has a number that no `item` has");
        return Err((
            slot.fields[0].header.bytes.clone(),
            problem.help("number them alike: `item2`, `chance2`"),
        ));
    }

    for (meaning, mut fields) in loose {
        // The chance beside a plain `item` is not that of `gold` too.
        let is_about_item = match meaning {
            Meaning::Column(column) => column != Rolls && column.holds_numbers(),
            Meaning::Kind => true,
        };
        if meaning == Meaning::Column(Note) {
            fields.truncate(1);
        }
        let is_plain_only = !inputs.is_empty() && (is_about_item || fields.len() > 1);
        let mut takers: Vec<_> = (slots.iter_mut())
            .filter(|(key, slot)| {
                !slot.has(meaning) && (!is_plain_only || matches!(key, SlotKey::Nth(_)))
            })
            .map(|(_, slot)| slot)
            .collect();
        if let ([field], [_, ..]) = (&fields[..], &takers[..]) {
            let is_own = takers.len() == 1 && is_plain_only;
            for slot in takers {
                slot.fields.push(Field {
                    is_own,
                    ..field.clone()
                });
            }
        } else if fields.len() == takers.len() {
            for (slot, field) in takers.iter_mut().zip(fields) {
                slot.fields.push(field);
            }
        } else {
            let problem = Problem::new(format!(
                "the columns with this role do not match the items: there are {} for {}",
                fields.len(),
                takers.len()
            ));
            let help = "give each item one, or number them: `item2`, `chance2`";
            return Err((
                fields[fields.len() - 1].header.bytes.clone(),
                problem.help(help),
            ));
        }
    }
    Ok(slots.into_values().collect())
}
