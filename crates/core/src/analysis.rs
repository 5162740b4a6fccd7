//! Answers the questions of the `loot` command, for use in your own tools. It needs the feature `analysis`.
//!
//! Each function takes tables that are already loaded, and returns data that can be serialized.
//! None of them reads a file or prints.
//!
//! | Question | Function | Command |
//! |---|---|---|
//! | Is anything wrong in these files? | [`check()`] | `loot check` |
//! | Which tables are there, and which need attention? | [`overview()`], [`sources_by_item`] | `loot report` |
//! | What did this edit change? | [`diff()`] | `loot diff` |
//! | What would saving these files do? | [`edit_errors`], [`impact()`] | `loot edit` |
//! | Which facts are worth a switch or a slider? | [`fact_controls()`] | `loot edit` |
//! | Which tables drop this item? | [`sources()`] | `loot where` |
//! | Which value meets this goal? | [`solve()`] | `loot solve` |
//! | Was that playtest a bug or bad luck? | [`audit()`] | `loot audit` |
//! | What must players be told? | [`disclosure()`] | `loot report --disclosure` |
//! | What do many kills give a new player? | [`totals`], [`collection`] | `loot odds --kills` |
//! | How long until a player has these amounts? | [`need()`] | `loot need` |
//! | How long does this plan take? | [`plan()`], [`plan_goals`] | `loot plan` |
//! | What does an hour pay? | [`income()`] | `loot income` |
//! | How do the odds move with a fact? | [`sweep()`] | `loot odds --over` |
//! | How likely is a stack with these props? | [`matching()`] | `loot odds --has` |
//! | How likely is each rule to happen? | [`rule_odds`] | `loot lsp` |
//! | Does a simulation agree with the odds? | [`compare_drops`], [`compare_waits`] | `loot sim` |
//!
//! A [`Scenario`] says which facts to use. A [`Runner`] decides which threads do the work.
//!
//! ```
//! # use bevy_loot_core as bevy_loot;
//! use bevy_loot::{Library, analysis::{self, Scenario, Sequential}};
//!
//! let mut library = Library::default();
//! library.insert_bytes("bat.loot.ron", r#"(drops: [(item: "wing", chance: "25%")])"#);
//! library.link();
//!
//! let sources = analysis::sources(&library, "wing", &Scenario::default(), &Sequential);
//! assert_eq!(sources[0].table.to_string(), "bat.loot.ron");
//! assert_eq!(sources[0].chance, 0.25);
//! ```

mod assumptions;
pub(crate) mod audit;
pub(crate) mod check;
pub(crate) mod collecting;
pub mod consistency;
pub(crate) mod diff;
mod disclosure;
mod fact_controls;
mod facts;
mod impact;
pub(crate) mod income;
pub(crate) mod income_sweep;
mod item_choices;
mod names;
mod need;
mod overview;
mod plan;
pub(crate) mod plan_check;
mod plan_goals;
mod prop_assumptions;
mod runner;
mod scenario;
mod simulated_drops;
mod simulated_waits;
mod solve;
pub(crate) mod sources;
mod sweep;
pub(crate) mod timers;
mod unused_items;
mod wait_summary;

pub use self::{
    assumptions::Assumption,
    audit::{AuditReport, AuditedItem, audit},
    check::{CheckReport, check, check_patches, has_patches},
    collecting::{Collection, ItemTotal, Totals, collection, later_items, totals},
    diff::{
        ChangeGroup, DiffReport, DiffStatus, GoalChange, KeyChange, Loss, LossKind, Move,
        TableDiff, TablePair, TableVersion, diff,
    },
    disclosure::{
        DisclosedCase, DisclosedChance, DisclosedCounter, DisclosedRarity, DisclosedReward,
        DisclosedSection, Disclosure, DisclosureError, DisclosurePart, DisclosureTemplate,
        ImpreciseDisclosure, PityStep, SharedProgress, Situation, TemplateError, disclosure,
        disclosure_with, helper_tables, table_title,
    },
    fact_controls::{FactControl, FactRange, fact_controls},
    impact::{Impact, edit_errors, impact},
    income::{Hourly, Income, ItemIncome, income},
    item_choices::{ItemChoice, item_choices},
    names::{StackNames, similar_items},
    need::{NeedError, NeedReport, NeedUnit, need},
    overview::{
        Effort, GoalCounts, Overview, OverviewItem, OverviewRow, OverviewSource, RarestItem,
        ShownFigure, overview,
    },
    plan::{ItemFlow, PlanError, PlanReport, StageTime, plan},
    plan_goals::{PlanGoalResult, plan_goals},
    runner::{Runner, Sequential},
    scenario::Scenario,
    simulated_drops::{DropComparison, DropVerdict, ItemComparison, compare_drops},
    simulated_waits::{WaitComparison, compare_waits},
    solve::{
        Parameter, ParameterError, ParameterKey, Solution, SolveGoal, SolveReport, Trial,
        parameters_for, solve,
    },
    sources::{ItemSource, SourceList, sources, sources_by_item},
    sweep::{Sweep, SweepItem, SweepStep, sweep},
    unused_items::unused_items,
};
pub use crate::odds::{
    answers::{
        matching::{MatchOdds, matching},
        rules::{RuleOdds, rule_odds},
    },
    asking::{filter::StackFilter, wanted::Need},
};
pub use crate::plan::{Farm, FarmError, FarmSource, Plan, PlanFile, PlanGoal, PlayTime};
