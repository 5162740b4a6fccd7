//! `loot income --over`.

use bevy_loot_core::{ItemId, format::TimeUnit, internal::IncomeSweep, odds::Figure};
use indexmap::IndexMap;

use crate::render::{
    page::{Grid, Page, figure, words},
    plot::Chart,
    sweep::{Axis, Series, tidy},
    view,
};

/// A sweep as one series of mean amounts for each item that does not run out.
pub struct IncomeView {
    axis: Axis,
    unit: TimeUnit,
    /// The total value is first, if any item has a value.
    series: Vec<Series>,
    has_worth: bool,
    running_out: Vec<ItemId>,
}

impl IncomeView {
    pub fn new(sweep: &IncomeSweep, unit: TimeUnit) -> Self {
        let never = vec![Figure::exactly(0.0); sweep.steps.len()];
        let mut by_item: IndexMap<ItemId, Vec<Figure>> = IndexMap::new();
        let mut running_out = Vec::new();
        for (index, (_, income)) in sweep.steps.iter().enumerate() {
            for row in &income.items {
                if !row.runs_out {
                    by_item.entry(row.item).or_insert_with(|| never.clone())[index] =
                        row.amount.mean;
                } else if !running_out.contains(&row.item) {
                    running_out.push(row.item);
                }
            }
        }
        let worth = Series {
            name: "total value".to_owned(),
            figures: sweep.steps.iter().map(|(_, own)| own.value.mean).collect(),
        };
        let has_worth = worth.figures != never;
        let items = by_item.into_iter().map(|(item, figures)| Series {
            name: item.to_string(),
            figures,
        });
        Self {
            axis: Axis {
                fact: sweep.over,
                values: sweep.steps.iter().map(|(value, _)| value.clone()).collect(),
            },
            unit,
            series: has_worth
                .then_some(worth)
                .into_iter()
                .chain(items)
                .collect(),
            has_worth,
            running_out,
        }
    }

    pub fn add_to(&self, page: &mut Page) {
        let each = self.unit.each();
        if self.series.is_empty() && self.running_out.is_empty() {
            page.text("Nothing drops.");
        }
        let (changing, steady): (Vec<_>, Vec<_>) =
            self.series.iter().partition(|own| own.changes());
        self.axis.add_grids(
            page,
            &format!("Mean amount {each}"),
            &changing,
            Figure::number,
        );
        let rows = steady
            .iter()
            .map(|own| [own.name.clone(), own.figures[0].number()]);
        page.section(
            format!("The same at each value of {}", self.axis.fact),
            Grid::new([words("item"), figure(format!("mean {each}"))], rows),
        );
        if !self.running_out.is_empty() {
            let items = bevy_loot_core::internal::text::some_of(&self.running_out, 6);
            page.aside(format!("Not counted where they run out: {items}."));
        }
        let mut figures = self.series.iter().flat_map(|own| &own.figures);
        if figures.any(|figure| !figure.exact) {
            page.aside(view::ESTIMATE_NOTE);
        }
    }

    /// One row for each value and item.
    pub fn csv(&self) -> String {
        let mut rows = Vec::new();
        for step in 0..self.axis.values.len() {
            for own in &self.series {
                let mean = own.figures[step];
                let [value, low, high] = [mean.value, mean.interval.low, mean.interval.high]
                    .map(|own| tidy(own).to_string());
                rows.push([
                    self.axis.label(step),
                    own.name.clone(),
                    value,
                    mean.exact.to_string(),
                    low,
                    high,
                ]);
            }
        }
        let mean = format!("mean {}", self.unit.each());
        let columns = [
            self.axis.fact.as_str(),
            "item",
            &mean,
            "exact",
            "low",
            "high",
        ];
        Grid::new(columns.map(words), rows).csv()
    }

    /// Plots the total value if it changes, and otherwise the amounts that do.
    pub fn chart(&self) -> Chart {
        let mut series: Vec<_> = self.series.iter().filter(|own| own.changes()).collect();
        let is_worth = self.has_worth && self.series[0].changes();
        if is_worth {
            series.truncate(1);
        } else if series.is_empty() {
            series = self.series.iter().collect();
        }
        let measure = if is_worth { "value" } else { "mean amount" };
        self.axis.chart(
            "Income",
            series,
            format!("{measure} {}", self.unit.each()),
            true,
        )
    }
}
