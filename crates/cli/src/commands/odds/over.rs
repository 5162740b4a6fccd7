//! `loot odds --over`.

use bevy_loot_core::{
    FactKind, FactValue, ItemId, Rarity, Table,
    analysis::{StackFilter, Sweep},
    odds::Figure,
    table::Unit,
};
use indexmap::IndexMap;

use crate::{
    flags::{self, fact_value},
    render::{
        figures::or_blank,
        page::{Grid, Page, figure, words},
        plot::{Chart, ChartLine, MAX_LINES, XAxis},
        view,
    },
};

const MAX_VALUES: usize = 1000;

/// Parses a list of values and ranges, such as `1..10,20,30..60:5`.
pub fn parse_values(text: &str, kind: FactKind) -> Result<Vec<FactValue>, String> {
    let mut values = Vec::new();
    for part in text.split(',').map(str::trim) {
        if kind == FactKind::Number && part.contains("..") {
            values.extend(range(part)?);
        } else {
            let reason = format!("the fact is {kind}, and `{part}` is not");
            values.push(fact_value(part, kind).ok_or(reason)?);
        }
        if values.len() > MAX_VALUES {
            return Err(too_many());
        }
    }
    Ok(values)
}

fn too_many() -> String {
    format!("that is more than {MAX_VALUES} values; give a step, as in 1..5000:50")
}

/// Removes float error, so that 3 times 0.1 is the number that 0.3 is.
fn tidy(value: f64) -> f64 {
    format!("{value:.13e}").parse().unwrap_or(value)
}

/// Both ends are included.
fn range(text: &str) -> Result<Vec<FactValue>, String> {
    let (ends, step) = text.split_once(':').unwrap_or((text, "1"));
    let (first, last) = ends
        .split_once("..")
        .ok_or("write the step last, as in 0..2:0.5")?;
    let first = flags::number(first)?;
    let last = flags::number(last.trim_start_matches('='))?;
    let step = flags::positive(step)?;
    if last < first {
        return Err("write the lower end first".into());
    }
    let count = ((last - first) / step + 1e-9).floor();
    if count >= MAX_VALUES as f64 {
        return Err(too_many());
    }

    let value = |index: u32| {
        let value = first + f64::from(index) * step;
        let value = if value.abs() < step * 1e-9 {
            0.0
        } else {
            value
        };
        FactValue::from(if value.fract() == 0.0 {
            value
        } else {
            tidy(value)
        })
    };
    Ok((0..=count as u32).map(value).collect())
}

/// One figure at each value of the fact.
struct Series {
    name: String,
    figures: Vec<Figure>,
}

impl Series {
    fn is_like(&self, other: &Self) -> bool {
        let mut pairs = self.figures.iter().zip(&other.figures);
        pairs.all(|(a, b)| (a.value - b.value).abs() <= 1e-9 * a.value)
    }

    fn changes(&self) -> bool {
        let first = self.figures[0].interval;
        let is_apart = |low: f64, high: f64| low - high > 1e-9 * low.abs();
        let mut intervals = self.figures.iter().map(|figure| figure.interval);
        intervals.any(|own| is_apart(own.low, first.high) || is_apart(first.low, own.high))
    }
}

/// A sweep as one series of chances, and one of means, for each item.
pub struct SweepView<'a> {
    sweep: &'a Sweep,
    unit: Unit,
    chances: Vec<Series>,
    means: Vec<Series>,
    /// Set unless the filter narrows the items.
    worth: Option<Series>,
}

impl<'a> SweepView<'a> {
    pub fn new(sweep: &'a Sweep, filter: &StackFilter, table: &Table) -> Self {
        Self::with_names(sweep, filter, table, |item| item.to_string())
    }

    /// Calls the items by these names, and not by their ids.
    pub fn with_names(
        sweep: &'a Sweep,
        filter: &StackFilter,
        table: &Table,
        name: impl Fn(ItemId) -> String,
    ) -> Self {
        let never = vec![[Figure::exactly(0.0); 2]; sweep.steps.len()];
        let mut by_item: IndexMap<(ItemId, Option<Rarity>), _> = IndexMap::new();
        let mut matched = Vec::new();
        for (index, step) in sweep.steps.iter().enumerate() {
            if let Some(found) = step.matched {
                matched.push([found.chance, found.mean]);
                continue;
            }
            for row in &step.items {
                let figures = by_item.entry((row.item, row.rarity));
                figures.or_insert_with(|| never.clone())[index] = [row.chance, row.mean];
            }
        }
        let mut named = Vec::new();
        if !matched.is_empty() {
            let mut items = table.items().into_iter();
            let item = items.find(|item| *filter == StackFilter::item(*item));
            named.push((item.map_or_else(|| filter.to_string(), &name), matched));
        }
        for ((item, rarity), figures) in by_item {
            let item = name(item);
            let name = rarity.map_or(item.clone(), |rarity| format!("{item} ({rarity})"));
            named.push((name, figures));
        }
        let series = |index: usize| {
            let series = named.iter().map(|(name, figures)| Series {
                name: name.clone(),
                figures: figures.iter().map(|both| both[index]).collect(),
            });
            series.collect()
        };
        let worth = Series {
            name: "total value".to_owned(),
            figures: sweep.steps.iter().map(|step| step.mean_value).collect(),
        };
        let has_worth = worth.figures.iter().any(|figure| figure.value != 0.0);
        Self {
            sweep,
            unit: table.unit(),
            chances: series(0),
            means: series(1),
            worth: (has_worth && *filter == StackFilter::default()).then_some(worth),
        }
    }

    fn changing_chances(&self) -> Vec<&Series> {
        self.chances.iter().filter(|own| own.changes()).collect()
    }

    /// A mean that equals its chance tells nothing more.
    fn changing_means(&self) -> Vec<&Series> {
        let pairs = self.means.iter().zip(&self.chances);
        let differing = pairs.filter(|(mean, chance)| {
            let mut figures = mean.figures.iter().zip(&chance.figures);
            figures.any(|(mean, chance)| mean.value > chance.value * (1.0 + 1e-9))
        });
        let means = differing.map(|(mean, _)| mean);
        means.filter(|own| own.changes()).collect()
    }

    fn label(&self, step: usize) -> String {
        let value = &self.sweep.steps[step].value;
        value
            .as_text()
            .map_or_else(|| value.to_string(), str::to_owned)
    }

    pub fn add_to(&self, page: &mut Page) {
        let each = self.unit.each();
        if self.chances.is_empty() {
            page.text("Nothing drops.");
        }
        let mut means = self.changing_means();
        means.extend(self.worth.iter().filter(|own| own.changes()));
        self.add_grids(
            page,
            &format!("Chance {each}"),
            &self.changing_chances(),
            Figure::percent,
        );
        self.add_grids(page, &format!("Mean amount {each}"), &means, Figure::number);

        let mut steady = Vec::new();
        for (chance, mean) in self.chances.iter().zip(&self.means) {
            if !chance.changes() {
                let mean = (!mean.changes()).then(|| mean.figures[0].number());
                steady.push([
                    chance.name.clone(),
                    chance.figures[0].percent(),
                    or_blank(mean),
                ]);
            }
        }
        let columns = [
            words("item"),
            figure("chance"),
            figure(format!("mean {each}")),
        ];
        let heading = format!("The same at each value of {}", self.sweep.over);
        page.section(heading, Grid::new(columns, steady));
        let mut figures = self.chances.iter().flat_map(|own| &own.figures);
        if figures.any(|figure| !figure.exact) {
            page.aside(view::ESTIMATE_NOTE);
        }
    }

    /// One column for each series. Neighbouring numbers with the same figures share a row.
    fn add_grids(
        &self,
        page: &mut Page,
        heading: &str,
        all: &[&Series],
        text: fn(Figure) -> String,
    ) {
        const MAX_COLUMNS: usize = 7;
        if !all.is_empty() {
            page.heading(heading);
        }
        let steps: Vec<usize> = (0..self.sweep.steps.len()).collect();
        let number = |step: usize| self.sweep.steps[step].value.as_number();
        for series in all.chunks(MAX_COLUMNS) {
            let cells = |step: usize| series.iter().map(move |own| text(own.figures[step]));
            let runs = steps.chunk_by(|a, b| number(*a) < number(*b) && cells(*a).eq(cells(*b)));
            let rows = runs.map(|run| {
                let mut label = self.label(run[0]);
                if let [_, .., last] = run {
                    label += &format!(" to {}", self.label(*last));
                }
                [label].into_iter().chain(cells(run[0])).collect()
            });
            let mut columns = vec![words(self.sweep.over.as_str())];
            columns.extend(series.iter().map(|own| figure(own.name.as_str())));
            page.grid(Grid::with_columns(columns, rows));
        }
    }

    /// One row for each value and item, also where the item cannot drop.
    pub fn csv(&self) -> String {
        let mut rows = Vec::new();
        for step in 0..self.sweep.steps.len() {
            for (chance, mean) in self.chances.iter().zip(&self.means) {
                let figure = chance.figures[step];
                rows.push([
                    self.label(step),
                    chance.name.clone(),
                    tidy(figure.value).to_string(),
                    tidy(mean.figures[step].value).to_string(),
                    figure.exact.to_string(),
                    tidy(figure.interval.low).to_string(),
                    tidy(figure.interval.high).to_string(),
                ]);
            }
        }
        let columns = [
            self.sweep.over.as_str(),
            "item",
            "chance",
            "mean",
            "exact",
            "low",
            "high",
        ];
        Grid::new(columns.map(words), rows).csv()
    }

    /// Plots the chances that change. If none does, it plots the means that do.
    pub fn chart(&self, table_name: &str) -> Chart {
        let mut series = self.changing_chances();
        let is_amount = series.is_empty() && !self.changing_means().is_empty();
        if is_amount {
            series = self.changing_means();
        } else if series.is_empty() {
            series = self.chances.iter().collect();
        }
        // Equal lines would hide each other, so they share one.
        let mut groups: Vec<(&Series, usize)> = Vec::new();
        for own in series {
            let mut shown = groups.iter_mut().take(MAX_LINES);
            match shown.find(|(first, _)| first.is_like(own)) {
                Some((_, others)) => *others += 1,
                None => groups.push((own, 0)),
            }
        }
        let mut title = format!("{table_name}, by {}", self.sweep.over);
        if groups.len() > MAX_LINES {
            title += &format!(": the first {MAX_LINES} lines");
        }
        let steps = &self.sweep.steps;
        let numbers: Option<Vec<f64>> = steps.iter().map(|own| own.value.as_number()).collect();
        let lines = groups.iter().take(MAX_LINES).map(|(own, others)| {
            let x = |step: usize| numbers.as_ref().map_or(step as f64, |all| all[step]);
            let points = own.figures.iter().enumerate();
            let mut points: Vec<_> = points.map(|(step, y)| (x(step), y.value)).collect();
            points.sort_by(|a, b| a.0.total_cmp(&b.0));
            let mark = if own.figures.iter().all(|figure| figure.exact) {
                ""
            } else {
                "~ "
            };
            ChartLine {
                name: match others {
                    0 => format!("{mark}{}", own.name),
                    _ => format!("{mark}{} and {others} more", own.name),
                },
                points,
                expected: Vec::new(),
            }
        });
        let measure = if is_amount { "mean amount" } else { "chance" };
        Chart {
            title,
            x_label: self.sweep.over.to_string(),
            y_label: format!("{measure} {}", self.unit.each()),
            lines: lines.collect(),
            x_axis: match numbers {
                Some(_) => XAxis::Numbers,
                None => XAxis::Names((0..steps.len()).map(|step| self.label(step)).collect()),
            },
            is_amount,
        }
    }
}
