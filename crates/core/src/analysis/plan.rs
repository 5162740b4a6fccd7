//! How long does a plan take, and what does it gain and spend?

use serde::{Serialize, Serializer};

use super::need::NeedReport;
use crate::{
    ItemId,
    odds::{
        Figure, Interval,
        waiting::ending::{Ending, Total},
    },
    plan::{Entry, Next, Pace, Plan, PlanPlayer},
    support::{collections::IndexSet, text::grouped},
    table::Unit,
};

/// The result of [`plan()`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PlanReport {
    /// The time until the plan ends.
    pub wait: NeedReport,
    /// Each stage. It is empty if some players never finish.
    pub stages: Vec<StageTime>,
    /// Each item that comes or goes. It is empty if some players never finish.
    pub items: Vec<ItemFlow>,
}

/// How long players stay in one stage of a plan.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StageTime {
    /// Its name, or else its number, as in `Stage 2`.
    pub name: String,
    /// The mean of all its rounds together, in the [unit](NeedReport::unit) of the wait.
    pub mean: Figure,
}

/// The mean amounts of one item over a whole plan.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ItemFlow {
    /// The item.
    pub item: ItemId,
    /// What drops, bags and trades give.
    pub gained: Figure,
    /// What costs and trades take, with what was bought for them.
    pub spent: Figure,
    /// What the player buys.
    pub bought: Figure,
}

/// Why [`plan()`] has no figures. It displays as a sentence.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum PlanError {
    /// What it waits for holds at the start.
    #[error("the plan is over before its first kill, since its `until` holds at the start")]
    AlreadyOver,
    /// No stage has a kill left to make.
    #[error(
        "the plan never ends: the `until` of every stage holds, so nothing is killed, and the plan's own `until` does not"
    )]
    Idle,
    /// A player stays in a stage whose cost they cannot pay.
    #[error(
        "the plan never ends: in \"{stage}\" a kill costs {} of `{item}`, and the player has run out; add an `until` that leaves the stage, or put `{item}` in `buy`",
        grouped(amount)
    )]
    CannotPay {
        /// The name of the stage.
        stage: String,
        /// The item that is lacking.
        item: ItemId,
        /// What one kill costs of it.
        amount: u64,
    },
    /// No player ever meets a condition.
    #[error("the plan never ends: no player ever meets {}", describe_until(stage.as_deref()))]
    NeverEnds {
        /// The stage that players stay in. `None` if the stages repeat for ever.
        stage: Option<String>,
    },
    /// A bag gives more bags than it takes.
    #[error("the plan never ends: opening `{0}` gives more bags without end")]
    EndlessBags(ItemId),
    /// Hardly anyone finished in the time that could be computed or simulated.
    #[error(
        "this plan is too large to compute or to simulate, or never ends: after {} a player had not met {}",
        unit.counted(*kills),
        describe_until(stage.as_deref())
    )]
    TooLarge {
        /// As in [`NeverEnds`](Self::NeverEnds).
        stage: Option<String>,
        /// The kills that one player was followed for.
        kills: u64,
        /// What a kill is called.
        unit: Unit,
    },
}

fn describe_until(stage: Option<&str>) -> String {
    match stage {
        Some(stage) => format!("the `until` of \"{stage}\""),
        None => "the plan's `until`".to_owned(),
    }
}

impl PlanError {
    /// Whether the plan is at fault, and not its size.
    pub(crate) fn is_impossible(&self) -> bool {
        !matches!(self, Self::TooLarge { .. })
    }
}

/// How long does a plan take, and what does a player gain and spend on the way?
///
/// The answer is exact unless that takes more than a few seconds, and is then simulated. In a game,
/// call it from a background task.
pub fn plan(plan: &Plan) -> Result<PlanReport, PlanError> {
    let mut player = PlanPlayer::new(plan);
    player.restart();
    match player.next {
        _ if plan.is_farm() => return Err(PlanError::NeverEnds { stage: None }),
        Next::Done => return Err(PlanError::AlreadyOver),
        Next::Idle => return Err(PlanError::Idle),
        Next::Kill(..) => {}
    }
    if let Some(bag) = plan.endless_bag() {
        return Err(PlanError::EndlessBags(bag));
    }
    let Ending { wait, totals } = plan.ending();
    let finishing = wait.chance_by(u64::MAX);
    if finishing == 0.0 || (finishing < 0.01 && wait.known_until.is_some()) {
        return Err(find_fault(plan, wait.exact));
    }

    let mean = |total| match totals.get(&total) {
        Some((mean, Some(interval))) => Figure::new(*mean, *interval, false),
        Some((mean, None)) => Figure::exactly(*mean),
        None if wait.exact || !can_happen(plan, total) => Figure::exactly(0.0),
        None => Figure::new(0.0, Interval::exactly(0.0), false),
    };
    let hours_per_tick = 1.0 / Pace::of(plan).ticks_per_hour();
    let stages = (0..plan.stages.len()).filter(|_| !totals.is_empty());
    let stages = stages.map(|index| StageTime {
        name: stage_name(plan, index),
        mean: mean(Total::Stage(index)).times(hours_per_tick),
    });
    let mut items: IndexSet<ItemId> = plan.tables().flat_map(|table| table.items()).collect();
    items.extend(totals.keys().filter_map(|total| match total {
        Total::Item(_, item) => Some(*item),
        Total::Stage(_) => None,
    }));
    let items = items.into_iter().map(|item| ItemFlow {
        item,
        gained: mean(Total::Item(Entry::Gained, item)),
        spent: mean(Total::Item(Entry::Spent, item)),
        bought: mean(Total::Item(Entry::Bought, item)),
    });
    Ok(PlanReport {
        stages: stages.collect(),
        items: items
            .filter(|own| own.gained.value + own.spent.value > 0.0)
            .collect(),
        wait: NeedReport::new(plan, wait),
    })
}

fn can_happen(plan: &Plan, total: Total) -> bool {
    let costs = plan.sources().flat_map(|source| &source.cost);
    let mut payments = costs.chain(plan.trades.iter().flat_map(|trade| &trade.give));
    match total {
        Total::Item(Entry::Bought, item) => plan.buy.contains(&item),
        Total::Item(Entry::Spent, item) => payments.any(|(own, _)| *own == item),
        _ => true,
    }
}

fn stage_name(plan: &Plan, index: usize) -> String {
    let name = plan.stages[index].name.clone();
    name.unwrap_or_else(|| format!("Stage {}", index + 1))
}

/// Plays a plan that nobody finishes, to see where a player gets stuck.
fn find_fault(plan: &Plan, is_sure: bool) -> PlanError {
    const VISITS: u64 = 1_000_000;
    let mut player = PlanPlayer::new(plan);
    player.restart();
    // The last stage, and a cost that is no longer paid with its source and its stage. Each has the
    // kill since which that holds.
    let (mut stage, mut entered) = (0, 0);
    let mut unpaid: Option<((ItemId, u64), usize, usize, u64)> = None;
    let mut kills = 0_u64;
    while player.visits < VISITS
        && let Some(turn) = player.kill()
    {
        kills += 1;
        if turn.stage != stage {
            (stage, entered) = (turn.stage, kills);
        }
        match (turn.unpaid, unpaid) {
            (Some(cost), None) => unpaid = Some((cost, turn.source, turn.stage, kills)),
            (None, Some((_, source, ..))) if source == turn.source => unpaid = None,
            _ => {}
        }
    }
    let is_lasting = |since: u64| since <= kills / 2;
    let has_end = plan.stages[stage].until.is_some() || plan.until.is_none();
    let stuck_in = (is_lasting(entered) && has_end).then(|| stage_name(plan, stage));
    match unpaid.filter(|(.., since)| is_lasting(*since)) {
        _ if player.next == Next::Idle => PlanError::Idle,
        Some(((item, amount), _, stage, _)) => PlanError::CannotPay {
            stage: stage_name(plan, stage),
            item,
            amount,
        },
        None if is_sure => PlanError::NeverEnds { stage: stuck_in },
        None => PlanError::TooLarge {
            stage: stuck_in,
            kills,
            unit: plan.unit(),
        },
    }
}

impl Serialize for PlanReport {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Mean {
            mean: f64,
            exact: bool,
            low: f64,
            high: f64,
        }
        #[derive(Serialize)]
        struct Stage<'a> {
            name: &'a str,
            #[serde(flatten)]
            mean: Mean,
        }
        #[derive(Serialize)]
        struct Bought {
            item: ItemId,
            #[serde(flatten)]
            mean: Mean,
        }
        #[derive(Serialize)]
        struct Item {
            item: ItemId,
            gained: f64,
            spent: f64,
            exact: bool,
        }
        #[derive(Serialize)]
        struct Document<'a> {
            #[serde(flatten)]
            wait: &'a NeedReport,
            stages: Vec<Stage<'a>>,
            bought: Vec<Bought>,
            items: Vec<Item>,
        }
        let mean = |figure: Figure| Mean {
            mean: figure.value,
            exact: figure.exact,
            low: figure.interval.low,
            high: figure.interval.high,
        };
        let stages = self.stages.iter().map(|own| Stage {
            name: &own.name,
            mean: mean(own.mean),
        });
        let bought = self.items.iter().filter(|own| own.bought.value > 0.0);
        let bought = bought.map(|own| Bought {
            item: own.item,
            mean: mean(own.bought),
        });
        let items = self.items.iter().map(|own| Item {
            item: own.item,
            gained: own.gained.value,
            spent: own.spent.value,
            exact: own.gained.exact && own.spent.exact,
        });
        Document {
            wait: &self.wait,
            stages: stages.collect(),
            bought: bought.collect(),
            items: items.collect(),
        }
        .serialize(serializer)
    }
}
