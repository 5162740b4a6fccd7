//! What only `bevy_loot_cli` uses. A game does not compile the code that only this reaches.

use std::collections::BTreeSet;

use crate::{
    Diagnostic, Diagnostics, Encounter, Library, Table,
    analysis::{
        DiffReport, DisclosureTemplate, ItemSource, NeedError, Parameter, Plan, PlanError,
        PlanFile, Runner, Scenario, StackFilter, StackNames, TableVersion,
    },
    diagnostic::{Problem, Site},
    format::{FilePath, Location, Rate, Severity, SheetColumn, TablePath, TimeUnit},
    odds::ChangeKind,
    sim::Simulation,
    table::Unit,
};
pub use crate::{
    analysis::{
        audit::Audit,
        check::check_table,
        collecting::{collectibles, collection_of, totals_of},
        diff::{
            plans::{PlanDiff, PlanGoalChange, PlanPair, PlanVersion},
            short_diff,
        },
        income::income_per,
        income_sweep::{IncomeSweep, income_sweep},
        plan_check::check_plan,
        sources::{SourceQuery, sources_with},
        timers::depends_on_rate,
    },
    compile::{
        files::FileSet,
        references::{all_rules, inner_lists},
    },
    diagnostic::{
        PathSegment, SpanTree,
        characters::{normalize_name, normalize_symbols},
    },
    format::{
        encoding::decode_lossy,
        flat::written_path,
        schema::{json_schema, plan_schema},
        sheet::{
            book::SheetBook,
            cells::{SheetRow, SheetTab},
            columns::ColumnUnit,
            directive::{Directive, DirectiveKind, split_assignment},
            header::{RuleRow, SheetHeader},
            layout::{GroupKind, RowGroup, SheetLayout, group_key},
            mapped::view::{CellUsage, ColumnView, RowView, SheetView, TabView},
            numbers::{SheetLocale, unescape},
            report::SheetReport,
            row::RowReader,
            separator,
            writing::{kept_cell, kept_output, kept_text},
        },
        spelling::Spelled,
        syntax_tree::{Node, SyntaxTree},
        tokenizer::{Token, TokenKind},
    },
    formula::{BuiltIn, continues_name, owned_ids},
    library::read_failure,
    memory::MemoryKey,
    support::cancel::{self, Cancellation},
};

pub mod encoding {
    pub use crate::format::encoding::*;
}

pub mod spans {
    pub use crate::format::spans::*;
}

pub mod spelling {
    pub use crate::format::spelling::*;
}

share! {
    DiagnosticExt for Diagnostic {
        fn from_problem(severity: Severity, file: FilePath, problem: Problem) -> Self;
    }
    LocationExt for Location {
        fn of(site: Site) -> Self;
        fn site(self: &Self) -> &Site;
    }
    ParameterExt for Parameter {
        fn places(self: &Self) -> (Vec<FilePath>, Vec<PathSegment>);
        fn table_without_cell(self: &Self) -> Option<TablePath>;
        fn typed(self: &Self, value: &crate::format::Value) -> crate::format::Value;
        fn patch(self: &Self, number: f64) -> Option<String>;
    }
    SheetColumnExt for SheetColumn {
        fn holds_numbers(self: Self) -> bool;
    }
    SiteExt for Site {
        fn diagnostic(self: &Self, severity: Severity, problem: Problem) -> Diagnostic;
        fn key_diagnostic(self: &Self, severity: Severity, problem: Problem) -> Diagnostic;
    }
    ReplayExt for crate::playtest::Replay<'_> {
        fn followed_by(self: Self, lines: &str) -> crate::playtest::Replay<'_>;
    }
    ChangeKindExt for ChangeKind {
        fn label_in(self: Self, unit: &Unit) -> String;
    }
    DiffReportExt for DiffReport {
        fn add_plans(self: &mut Self, pairs: &[PlanPair], runner: &impl Runner);
        fn plans(self: &Self) -> &[PlanDiff];
    }
    DisclosureTemplateExt for DisclosureTemplate {
        fn missing_phrases(self: &Self) -> Vec<&'static str>;
        fn text_to_translate(names: &BTreeSet<String>) -> String;
    }
    ItemSourceExt for ItemSource {
        fn never_drops(self: &Self) -> bool;
        fn rank(self: &Self, other: &Self) -> std::cmp::Ordering;
    }
    NeedErrorExt for NeedError {
        fn blames_clock(self: &Self) -> bool;
    }
    PlanErrorExt for PlanError {
        fn is_impossible(self: &Self) -> bool;
    }
    RateExt for Rate {
        fn common_unit(rates: impl IntoIterator<Item = Self>) -> Option<TimeUnit>;
    }
    ScenarioExt for Scenario {
        fn encounter_for(self: &Self, tables: Vec<&Table>) -> Encounter;
        fn plan(self: &Self, file: &PlanFile, library: &Library) -> Result<Plan, Diagnostics>;
    }
    SimulationExt for Simulation {
        fn affordable_kills(self: &Self, kills: u64) -> u64;
    }
    StackNamesExt for StackNames<'_> {
        fn other_props(self: &Self, filter: &StackFilter, path: &str) -> Option<Vec<String>>;
    }
    TableVersionExt for TableVersion {
        fn is_same(self: &Self, other: &Self) -> bool;
    }
    UnitExt for Unit {
        fn after(self: &Self, number: &str) -> String;
    }
}
