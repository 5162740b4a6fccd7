//! The one number in a file that `solve` turns.

use bevy_loot::{
    Symbol, Table,
    format::{Document, Location, Rule, TableFile, TablePath, Value},
};

use crate::{failure::Failure, project::Project};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
#[value(rename_all = "snake_case")]
pub enum Key {
    Weight,
    Chance,
    Base,
    Step,
    #[value(alias = "soft-start")]
    SoftStart,
    Hard,
}

impl Key {
    pub fn name(self) -> String {
        clap::ValueEnum::to_possible_value(&self)
            .expect("no key is skipped")
            .get_name()
            .to_owned()
    }

    pub fn is_on_rule(self) -> bool {
        matches!(self, Self::Weight | Self::Chance)
    }

    /// The values to try. A counter's run from generous to mean.
    pub fn ladder(self) -> Vec<f64> {
        // Every number of four significant figures, read from text so that it prints as one.
        let decades = |lowest: i32, highest: i32| {
            let numbers = (lowest..highest)
                .flat_map(|power| (1000..10_000).map(move |digits| (digits, power)));
            let parse = |(digits, power): (i32, i32)| {
                format!("{digits}e{}", power - 3)
                    .parse::<f64>()
                    .expect("it is a number")
            };
            numbers.chain([(1000, highest)]).map(parse)
        };
        match self {
            Self::Weight => decades(-6, 12).collect(),
            Self::Chance => decades(-9, 0).collect(),
            Self::Base => decades(-6, 0).rev().collect(),
            Self::Step => decades(-5, 0).rev().collect(),
            Self::SoftStart | Self::Hard => (1..=100_000).map(f64::from).collect(),
        }
    }

    pub fn value(self, number: f64) -> Value {
        match self {
            Self::Weight | Self::SoftStart | Self::Hard => Value::Number(number),
            Self::Chance | Self::Base | Self::Step => Value::Text(format!(
                "{}%",
                format!("{:.12}", number * 100.0)
                    .trim_end_matches('0')
                    .trim_end_matches('.')
            )),
        }
    }
}

fn spelled(value: &Value) -> String {
    if let Value::Text(text) = value {
        format!("\"{text}\"")
    } else {
        value.to_string()
    }
}

pub struct Knob {
    pub key: Key,
    /// The path of keys to the rule or counter.
    pub place: String,
    /// What the file has now.
    pub written: Option<Value>,
    pub location: Location,
    counter: Option<Symbol>,
    /// Each file to change, as it is. A counter may be defined alike in several.
    originals: Vec<TableFile>,
}

/// A rule of a document, and where it stands.
struct Found<'a> {
    table: Option<&'a str>,
    place: &'a str,
    location: &'a Location,
    is_in_pick: bool,
    rule: &'a mut Rule,
}

fn visit(document: &mut Document, root: &Location, see: &mut impl FnMut(Found<'_>)) {
    fn list(
        rules: &mut [Rule],
        table: Option<&str>,
        path: &str,
        at: &Location,
        see: &mut impl FnMut(Found<'_>),
    ) {
        for (index, rule) in rules.iter_mut().enumerate() {
            let (place, location) = (format!("{path}[{index}]"), at.index(index));
            see(Found {
                table,
                place: &place,
                location: &location,
                is_in_pick: path.ends_with("].pick"),
                rule,
            });
            for (key, nested) in [
                ("all", &mut rule.all),
                ("pick", &mut rule.pick),
                ("round_table", &mut rule.round_table),
                ("first", &mut rule.first),
                ("on_success", &mut rule.on_success),
                ("on_failed_roll", &mut rule.on_failed_roll),
                ("on_failed_condition", &mut rule.on_failed_condition),
            ] {
                nested.iter_mut().for_each(|nested| {
                    list(
                        nested,
                        table,
                        &format!("{place}.{key}"),
                        &location.key(key),
                        see,
                    )
                });
            }
        }
    }
    document
        .drops
        .iter_mut()
        .for_each(|rules| list(rules, None, "drops", &root.key("drops"), see));
    document.tables.iter_mut().for_each(|(name, rules)| {
        list(
            rules,
            Some(name),
            &format!("tables.{name}"),
            &root.key("tables").key(name),
            see,
        )
    });
    list(
        &mut document.global,
        None,
        "global",
        &root.key("global"),
        see,
    );
}

impl Knob {
    /// `wanted` is a rule's id, item or place, which may follow `file:`.
    pub fn on_rule(
        project: &Project,
        table: &Table,
        wanted: &str,
        key: Option<Key>,
    ) -> Result<Self, Failure> {
        let globals = project
            .library
            .overlays()
            .iter()
            .copied()
            .map(TablePath::from);
        let reached: Vec<_> = table
            .nested_tables()
            .into_iter()
            .chain([table.path()])
            .chain(globals)
            .collect();
        let (mut matches, mut names) = (Vec::new(), std::collections::BTreeSet::new());
        for file in project
            .library
            .files()
            .filter_map(|file| project.library.file(file))
        {
            visit(
                &mut file.document().clone(),
                &file.location(),
                &mut |Found {
                          table,
                          place,
                          location,
                          is_in_pick,
                          rule,
                      }| {
                    if !reached.contains(&TablePath {
                        file: file.path(),
                        name: table.map(Symbol::new),
                    }) {
                        return;
                    }
                    let own = [rule.id.as_deref(), rule.item.as_deref()];
                    names.extend(own.into_iter().flatten().map(str::to_owned));
                    if own.contains(&Some(wanted))
                        || place == wanted
                        || wanted == format!("{}:{place}", file.path())
                    {
                        let key = key.unwrap_or(if is_in_pick { Key::Weight } else { Key::Chance });
                        let written = if key == Key::Weight {
                            &rule.weight
                        } else {
                            &rule.chance
                        }
                        .clone();
                        let (place, location, originals) =
                            (place.to_owned(), location.clone(), vec![file.clone()]);
                        matches.push((
                            Self {
                                key,
                                place,
                                written,
                                location,
                                counter: None,
                                originals,
                            },
                            is_in_pick,
                        ));
                    }
                },
            );
        }
        if matches.len() > 1 {
            let places: Vec<_> = matches
                .iter()
                .take(10)
                .map(|(knob, _)| format!("{}:{}", knob.location.file(), knob.place))
                .collect();
            let count = matches.len();
            return Err(Failure::usage(format!(
                "`{wanted}` matches {count} rules; give --rule one, such as {}",
                places.join(" or ")
            )));
        }
        match matches.pop() {
            Some((knob, false)) if knob.key == Key::Weight => Err(Failure::usage(format!(
                "{} is not an entry of a `pick`, so it has no weight",
                knob.place
            ))),
            Some((knob, _)) => Ok(knob),
            None => Err(Failure::unknown("rule", wanted, names)),
        }
    }

    pub fn on_counter(project: &Project, counter: Symbol, key: Key) -> Self {
        let files = project
            .library
            .files()
            .filter_map(|file| project.library.file(file));
        let originals: Vec<_> = files
            .filter(|file| file.document().pity.contains_key(counter.as_str()))
            .cloned()
            .collect();
        let definition = &originals[0].document().pity[counter.as_str()];
        let written = match key {
            Key::Base => definition.base.clone(),
            Key::Step => definition.step.clone(),
            Key::SoftStart => definition.soft_start.map(Value::from),
            _ => definition.hard.map(Value::from),
        };
        let place = format!("pity.{counter}");
        let location = originals[0].location().key("pity").key(&counter);
        Self {
            key,
            place,
            written,
            location,
            counter: Some(counter),
            originals,
        }
    }

    /// The key as its file spells it. The flat shape has names of its own.
    pub fn written_key(&self) -> String {
        self.location
            .key(&self.key.name())
            .keys()
            .rsplit('.')
            .next()
            .unwrap_or_default()
            .to_owned()
    }

    /// As it would stand in the file.
    pub fn assignment(&self, value: &Value) -> String {
        let key = self.written_key();
        let value = if key.ends_with("Pct") {
            value.to_string().replace('%', "")
        } else {
            spelled(value)
        };
        format!("{key}: {value}")
    }

    /// The table as it would be with this value, if it would compile.
    pub fn turn(&self, project: &mut Project, table: TablePath, number: f64) -> Option<Table> {
        let value = self.key.value(number);
        for original in &self.originals {
            let mut document = original.document().clone();
            match (
                self.counter
                    .and_then(|name| document.pity.get_mut(name.as_str())),
                self.key,
            ) {
                (Some(counter), Key::Base) => counter.base = Some(value.clone()),
                (Some(counter), Key::Step) => counter.step = Some(value.clone()),
                (Some(counter), Key::SoftStart) => counter.soft_start = Some(number as u64),
                (Some(counter), _) => counter.hard = Some(number as u64),
                (None, key) => visit(
                    &mut document,
                    &original.location(),
                    &mut |Found { place, rule, .. }| {
                        if place == self.place {
                            *(if key == Key::Weight {
                                &mut rule.weight
                            } else {
                                &mut rule.chance
                            }) = Some(value.clone());
                        }
                    },
                ),
            }
            project
                .library
                .insert(TableFile::from_document(original.path(), document));
        }
        project.library.link();
        project.table(table).ok()
    }
}
