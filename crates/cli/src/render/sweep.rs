//! Renders figures at each value of a fact, as grids and as a plot.

use bevy_loot_core::{FactValue, Symbol, odds::Figure};

use super::{
    page::{Grid, Page, figure, words},
    plot::{Chart, ChartLine, MAX_LINES, XAxis},
};

/// Removes float error, so that 3 times 0.1 is the number that 0.3 is.
pub fn tidy(value: f64) -> f64 {
    format!("{value:.13e}").parse().unwrap_or(value)
}

/// One figure at each value of the fact.
pub struct Series {
    pub name: String,
    pub figures: Vec<Figure>,
}

impl Series {
    fn is_like(&self, other: &Self) -> bool {
        let mut pairs = self.figures.iter().zip(&other.figures);
        pairs.all(|(a, b)| (a.value - b.value).abs() <= 1e-9 * a.value)
    }

    pub fn changes(&self) -> bool {
        let first = self.figures[0].interval;
        let is_apart = |low: f64, high: f64| low - high > 1e-9 * low.abs();
        let mut intervals = self.figures.iter().map(|figure| figure.interval);
        intervals.any(|own| is_apart(own.low, first.high) || is_apart(first.low, own.high))
    }
}

/// A fact, and the values that it was given.
pub struct Axis {
    pub fact: Symbol,
    pub values: Vec<FactValue>,
}

impl Axis {
    pub fn label(&self, step: usize) -> String {
        let value = &self.values[step];
        value
            .as_text()
            .map_or_else(|| value.to_string(), str::to_owned)
    }

    /// One column for each series. Neighbouring numbers with the same figures share a row.
    pub fn add_grids(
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
        let steps: Vec<usize> = (0..self.values.len()).collect();
        let number = |step: usize| self.values[step].as_number();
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
            let mut columns = vec![words(self.fact.as_str())];
            columns.extend(series.iter().map(|own| figure(own.name.as_str())));
            page.grid(Grid::with_columns(columns, rows));
        }
    }

    /// One line for each series. `name` is that of what was measured.
    pub fn chart(
        &self,
        name: &str,
        series: Vec<&Series>,
        y_label: String,
        is_amount: bool,
    ) -> Chart {
        // Equal lines would hide each other, so they share one.
        let mut groups: Vec<(&Series, usize)> = Vec::new();
        for own in series {
            let mut shown = groups.iter_mut().take(MAX_LINES);
            match shown.find(|(first, _)| first.is_like(own)) {
                Some((_, others)) => *others += 1,
                None => groups.push((own, 0)),
            }
        }
        let mut title = format!("{name}, by {}", self.fact);
        if groups.len() > MAX_LINES {
            title += &format!(": the first {MAX_LINES} lines");
        }
        let steps = &self.values;
        let numbers: Option<Vec<f64>> = steps.iter().map(|own| own.as_number()).collect();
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
        Chart {
            title,
            x_label: self.fact.to_string(),
            y_label,
            lines: lines.collect(),
            x_axis: match numbers {
                Some(_) => XAxis::Numbers,
                None => XAxis::Names((0..steps.len()).map(|step| self.label(step)).collect()),
            },
            is_amount,
        }
    }
}
