//! Renders the title and the plot of the wait for some amounts.

use bevy_loot_core::{
    analysis::{Farm, Need},
    internal::text::{grouped, some_of},
};

use super::{plot::Chart, wait::WaitView};

pub fn title(needs: &[Need]) -> String {
    let phrases = needs.iter().map(|need| match need.amount {
        1 => need.filter.to_string(),
        amount => format!("{} × {}", grouped(amount), need.filter),
    });
    format!("The wait for {}", some_of(&Vec::from_iter(phrases), 6))
}

pub fn chart(wait: &WaitView<'_>, needs: &[Need], farm: &Farm) -> Chart {
    let names: Vec<_> = farm.sources.iter().map(|own| own.table.name()).collect();
    wait.chart(title(needs), &names.join(", "))
}
