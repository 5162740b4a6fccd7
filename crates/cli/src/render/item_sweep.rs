//! Renders the odds of a table's items at each value of a fact.

use bevy_loot_core::{
    ItemId, Rarity, Table,
    analysis::{StackFilter, Sweep},
    odds::Figure,
    table::Unit,
};
use indexmap::IndexMap;

use super::{
    figures::or_blank,
    page::{Grid, Page, figure, words},
    plot::Chart,
    sweep::{Axis, Series, tidy},
    view,
};

/// A sweep as one series of chances, and one of means, for each item.
pub struct SweepView<'a> {
    sweep: &'a Sweep,
    axis: Axis,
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
            axis: Axis {
                fact: sweep.over,
                values: sweep.steps.iter().map(|step| step.value.clone()).collect(),
            },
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

    pub fn add_to(&self, page: &mut Page) {
        let each = self.unit.each();
        if self.chances.is_empty() {
            page.text("Nothing drops.");
        }
        let mut means = self.changing_means();
        means.extend(self.worth.iter().filter(|own| own.changes()));
        self.axis.add_grids(
            page,
            &format!("Chance {each}"),
            &self.changing_chances(),
            Figure::percent,
        );
        self.axis
            .add_grids(page, &format!("Mean amount {each}"), &means, Figure::number);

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

    /// One row for each value and item, also where the item cannot drop.
    pub fn csv(&self) -> String {
        let mut rows = Vec::new();
        for step in 0..self.sweep.steps.len() {
            for (chance, mean) in self.chances.iter().zip(&self.means) {
                let figure = chance.figures[step];
                rows.push([
                    self.axis.label(step),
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
        let measure = if is_amount { "mean amount" } else { "chance" };
        let y_label = format!("{measure} {}", self.unit.each());
        self.axis.chart(table_name, series, y_label, is_amount)
    }
}
