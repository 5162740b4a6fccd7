//! Renders the wait of a need or a plan: as page blocks, as JSON and as a plot.

use bevy_loot_core::{
    analysis::{NeedReport, NeedUnit, Plan, PlayTime},
    format::{TimeUnit, percent},
    internal::{TableExt, UnitExt, text::number},
    odds::Figure,
    table::Unit,
};
use serde_json::{Value, json};

use super::{
    output,
    page::Page,
    plot::{Chart, ChartLine, XAxis, line_name},
    view,
};
use crate::failure::Failure;

/// The words for a wait.
pub struct WaitUnits {
    pub kill: Unit,
    /// The unit that the rates were written in. `None` without rates.
    pub time: Option<TimeUnit>,
}

impl WaitUnits {
    /// What the text counts.
    pub fn shown(&self) -> Unit {
        let time = self.time.map(|unit| Unit::new(&unit.to_string()));
        time.unwrap_or_else(|| self.kill.clone())
    }

    /// Turns a report's kills or hours into [`shown`](Self::shown) units.
    pub fn factor(&self) -> f64 {
        self.time.map_or(1.0, TimeUnit::per_hour)
    }

    /// There is no answer. With `--json`, the reason is also printed as a document.
    pub fn refuse(&self, message: String, is_impossible: bool, as_json: bool) -> Failure {
        if as_json {
            let unit = self.time.map_or(NeedUnit::Kills, |_| NeedUnit::Hours);
            let document =
                json!({"unit": unit, "mean": null, "impossible": is_impossible, "error": message});
            // The exit status must say that it failed, even if nobody reads the output.
            output::json(&document).ok();
        }
        Failure::Input(message)
    }
}

/// What is asked beyond the usual quantiles.
#[derive(Clone, Copy, Default)]
pub struct Questions {
    pub by: Option<PlayTime>,
    pub share: Option<f64>,
}

pub struct WaitView<'a> {
    pub report: &'a NeedReport,
    pub units: WaitUnits,
    pub questions: Questions,
}

/// The start of a sentence, for a wait in kills on tables that change with the time.
pub const GIVE_A_RATE: &str =
    "Without a rate the clock stands still, so nothing resets or refills. Give the source a rate";

/// A plan shows every item, so any timer can change its figures.
pub fn rate_hint(plan: &Plan) -> Option<String> {
    let has_timer = plan.tables().any(|own| own.longest_timer().is_some());
    (has_timer && !plan.has_rates()).then(|| format!("{GIVE_A_RATE}, such as \"1/day\"."))
}

pub const SHARES: [f64; 3] = [0.5, 0.9, 0.99];

impl WaitView<'_> {
    /// The wait, as a row of a [`view::wait_grid`].
    pub fn row(&self) -> (String, [String; 5]) {
        let report = self.report;
        let cells = if self.units.time.is_some() {
            let quantiles = SHARES.map(|share| report.quantile(share));
            cells(report.mean, quantiles, report.worst, self.units.factor())
        } else {
            view::wait_cells(&report.kills)
        };
        (self.units.shown().plural(), cells)
    }

    /// The answers to `--by` and `--share`, and the share who ever finish.
    pub fn add_answers(&self, page: &mut Page) {
        let report = self.report;
        if let Some(at) = self.questions.by {
            let time = match at {
                PlayTime::Kills(_) => self.units.kill.after(&at.to_string()),
                PlayTime::Time(span) => span.to_string(),
            };
            let chance = report.chance_by(at.value()).percent();
            page.text(format!("After {time}, {chance} of players are done."));
        }
        if let Some(share) = self.questions.share {
            let wait = report.quantile(share).times(self.units.factor());
            let players = percent(share);
            page.text(if !wait.exact || wait.value.is_finite() {
                let time = self.units.shown().after(&wait.number());
                format!("{players} of players are done after {time}.")
            } else if self.all_finish() {
                "No wait is long enough for every player: there is no guarantee.".to_owned()
            } else {
                format!("Fewer than {players} of players ever finish.")
            });
        }
        if !self.all_finish() {
            let share = report.finish.percent();
            page.warning(format!("Only {share} of players ever finish."));
        }
    }

    /// It is also true of an estimate that cannot tell.
    fn all_finish(&self) -> bool {
        self.report.mean.value.is_finite() || self.report.finish.interval.high >= 1.0
    }

    /// `document` is the report as JSON.
    pub fn add_to_json(&self, document: &mut Value) {
        // Kills are whole numbers.
        let time = |at: f64| match self.units.time {
            None if at.is_finite() => json!(at as u64),
            _ => json!(at),
        };
        document["kill"] = self.units.kill.to_string().into();
        document["by"] = json!(self.questions.by.map(|at| {
            let chance = self.report.chance_by(at.value());
            json!({
                "at": time(at.value()),
                "chance": chance.value,
                "exact": chance.exact,
                "low": chance.interval.low,
                "high": chance.interval.high,
            })
        }));
        document["share"] = json!(self.questions.share.map(|share| {
            let wait = self.report.quantile(share);
            json!({
                "share": share,
                "at": time(wait.value),
                "exact": wait.exact,
                "low": time(wait.interval.low),
                "high": time(wait.interval.high),
            })
        }));
    }

    /// The share of players who are done, over time.
    pub fn chart(&self, title: String, line: &str) -> Chart {
        const POINTS: u32 = 600;
        let report = self.report;
        // The plot ends when almost all who ever finish have done so.
        let finishing = report.kills.chance_by(u64::MAX);
        let asked = self.questions.by.map_or(0.0, PlayTime::value);
        let last = report.quantile(finishing * 0.999).value.max(asked);
        let last = (last * 1.05).min(report.known_until().unwrap_or(f64::MAX));
        let is_in_kills = self.units.time.is_none();
        let mut points: Vec<(f64, f64)> = Vec::new();
        for point in 0..=POINTS {
            let mut time = last * f64::from(point) / f64::from(POINTS);
            if is_in_kills {
                time = time.round();
            }
            let x = time * self.units.factor();
            // The chance rises in steps, one at each kill.
            if let Some(&(_, before)) = points.last() {
                points.push((x, before));
            }
            points.push((x, report.chance_by(time).value));
        }
        points.dedup();
        Chart {
            title,
            x_label: self.units.shown().plural(),
            y_label: "players who are done".into(),
            x_axis: if is_in_kills {
                XAxis::Counts
            } else {
                XAxis::Numbers
            },
            lines: vec![ChartLine {
                name: line_name(line, &report.kills),
                points,
                expected: Vec::new(),
            }],
            ..Chart::default()
        }
    }
}

/// Like [`view::wait_cells`], for figures that are not counts. Each is multiplied by `factor`.
pub fn cells(mean: Figure, quantiles: [Figure; 3], worst: Option<f64>, factor: f64) -> [String; 5] {
    let [p50, p90, p99] = quantiles.map(|figure| {
        if figure.exact && figure.value.is_infinite() {
            "-".to_owned()
        } else {
            figure.times(factor).number()
        }
    });
    let unknown = if mean.exact { "-" } else { "?" };
    let worst = worst.map_or(unknown.to_owned(), |worst| number(worst * factor));
    [mean.times(factor).number(), p50, p90, p99, worst]
}
