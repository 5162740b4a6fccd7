//! What the designer asks about one table: a sweep, a wait, and sample kills.

use bevy_loot_core::{
    ItemId, Rarity,
    analysis::{self, FarmSource, Need, StackFilter},
    format::parse_count,
    internal::text::{counted, grouped},
    sim::{Play, Simulation},
};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    api_error::{ApiError, ApiResult},
    job::Job,
    subject::{SubjectRequest, add_assumptions},
};
use crate::{
    flags,
    render::{
        item_sweep::SweepView,
        need,
        page::Page,
        stacks::stack_notes,
        view,
        wait::{Questions, WaitUnits, WaitView},
    },
};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Wanted {
    Item(ItemId),
    Rarity(Rarity),
}

impl Wanted {
    fn filter(&self) -> StackFilter {
        match self {
            Self::Item(item) => StackFilter::item(*item),
            Self::Rarity(rarity) => StackFilter::rarity(*rarity),
        }
    }
}

/// A whole number from 1 up, as a file would spell it.
pub fn count(text: &str) -> ApiResult<u64> {
    match parse_count(text).map_err(ApiError::invalid)? {
        0 => Err(ApiError::invalid("write a number from 1 up")),
        count => Ok(count),
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct SweepRequest {
    table: SubjectRequest,
    over: String,
    /// As for `loot odds --over`.
    values: String,
    wanted: Option<Wanted>,
}

pub fn sweep(job: &Job, request: SweepRequest) -> ApiResult<Page> {
    let subject = request.table.find(job)?;
    let table = &subject.table;
    let (fact, kind) = flags::find_fact(table, &request.over)?;
    let values = flags::over::parse_values(&request.values, kind).map_err(ApiError::invalid)?;
    let filter = request
        .wanted
        .as_ref()
        .map(Wanted::filter)
        .unwrap_or_default();
    let sweep = analysis::sweep(table, &subject.encounter, fact, &values, &filter, job);
    let mut page = Page::default();
    let view = SweepView::with_names(&sweep, &filter, table, |id| subject.item_name(id));
    page.plot(view.chart(table.name()).svg_with_values());
    view.add_to(&mut page);
    Ok(page)
}

#[derive(Deserialize, JsonSchema)]
pub struct NeedRequest {
    table: SubjectRequest,
    wanted: Wanted,
    amount: String,
}

pub fn need(job: &Job, mut request: NeedRequest) -> ApiResult<Page> {
    let subject = request.table.find(job)?;
    // A fixed `kills` would give a first kill's drops on every kill, so it says where to start.
    let earlier_kills = request
        .table
        .facts
        .remove("kills")
        .and_then(|kills| kills.as_number());
    let mut source =
        FarmSource::new(&subject.table).after_kills(earlier_kills.unwrap_or(0.0) as u64);
    source.occasion = Some(subject.encounter.occasion);
    let farm = request.table.scenario().farm([source]);
    let needs = [Need::new(request.wanted.filter(), count(&request.amount)?)];
    let report = analysis::need(&farm, &needs).map_err(ApiError::invalid)?;

    let unit = farm.unit();
    let mut page = Page::default();
    let [half, most] = [0.5, 0.9].map(|share| report.quantile(share));
    if most.value.is_finite() {
        page.text(format!(
            "Half of all players are done by {unit} {}, and nine in ten by {unit} {}.",
            half.number(),
            most.number()
        ));
    }
    page.grid(view::wait_grid(
        "",
        [(unit.plural(), view::wait_cells(&report.kills))],
    ));
    let wait = WaitView {
        report: &report,
        units: WaitUnits {
            kill: unit,
            time: None,
        },
        questions: Questions::default(),
    };
    wait.add_answers(&mut page);
    if !report.exact {
        page.aside(view::ESTIMATE_NOTE);
    }
    let mut chart = need::chart(&wait, &needs, &farm);
    if let Wanted::Item(item) = request.wanted {
        chart.title = format!("The wait for {}", subject.item_name(item));
    }
    page.plot(chart.svg_with_values());
    add_assumptions(&mut page, &report.assumes);
    Ok(page)
}

#[derive(Deserialize, JsonSchema)]
pub struct RollRequest {
    table: SubjectRequest,
    seed: u64,
}

#[derive(Serialize, JsonSchema)]
pub struct StackView {
    item: ItemId,
    amount: String,
    rarity: Option<Rarity>,
    notes: Vec<String>,
}

/// The first ten kills of a new player.
pub fn roll(job: &Job, request: RollRequest) -> ApiResult<Vec<Vec<StackView>>> {
    let subject = request.table.find(job)?;
    let play = Play::Live {
        start: 0.0,
        kills_per_minute: None,
    };
    let simulation =
        Simulation::new(subject.table.clone(), subject.encounter, request.seed).with_play(play);
    let mut player = simulation.player(0);
    let mut kills = Vec::new();
    for _ in 0..10 {
        // Stacks that differ only in their amounts are shown as one.
        let mut amounts: IndexMap<_, Vec<u128>> = IndexMap::new();
        for stack in &player.kill().stacks {
            amounts
                .entry((stack.item, stack.rarity, stack_notes(stack)))
                .or_default()
                .push(stack.amount.into());
        }
        let stacks = amounts
            .into_iter()
            .map(|((item, rarity, mut notes), amounts)| {
                if amounts.len() > 1 {
                    notes.push(format!("in {}", counted(amounts.len(), "stack")));
                }
                let amount = grouped(amounts.iter().sum::<u128>());
                StackView {
                    item,
                    amount,
                    rarity,
                    notes,
                }
            });
        kills.push(stacks.collect());
    }
    Ok(kills)
}
