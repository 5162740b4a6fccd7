//! Long work: on every core, behind a progress bar, and with a result that depends on neither.

use std::time::{Duration, Instant};

use bevy_loot::sim::{Sample, Simulation, Target, Waits};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use rayon::prelude::*;

/// The rule visits that work of a size nobody asked for may take: about a second's worth.
pub const BUDGET: u64 = 40_000_000;

/// A bar on a terminal's standard error. Quick work never shows it.
struct Progress {
    bar: ProgressBar,
    shown_from: Instant,
    unshown: std::sync::atomic::AtomicU64,
}

impl Progress {
    fn new(total: u64, unit: &str) -> Self {
        let style = ProgressStyle::with_template(&format!(
            "{{wide_bar}} {{human_pos}}/{{human_len}} {unit}, {{eta}} left"
        ));
        let bar = ProgressBar::new(total).with_style(style.expect("the template is valid"));
        let shown_from = Instant::now() + Duration::from_millis(300);
        Self {
            bar: bar.with_finish(ProgressFinish::AndClear),
            shown_from,
            unshown: 0.into(),
        }
    }

    fn advance(&self, steps: u64) {
        use std::sync::atomic::Ordering::Relaxed;
        self.unshown.fetch_add(steps, Relaxed);
        if Instant::now() >= self.shown_from {
            self.bar.inc(self.unshown.swap(0, Relaxed));
        }
    }
}

/// Maps `inputs`, keeping their order.
pub fn each<I: Sync, T: Send>(inputs: &[I], unit: &str, work: impl Fn(&I) -> T + Sync) -> Vec<T> {
    numbered(inputs.len(), unit, |index| work(&inputs[index]))
}

pub fn numbered<T: Send>(count: usize, unit: &str, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let progress = Progress::new(count as u64, unit);
    (0..count)
        .into_par_iter()
        .map(&work)
        .inspect(|_| progress.advance(1))
        .collect()
}

pub fn sample(simulation: &Simulation, kills: u64) -> Sample {
    let progress = Progress::new(kills, "kills");
    let count = |run| simulation.count(kills, run, |done| progress.advance(done));
    (0..simulation.runs(kills))
        .into_par_iter()
        .map(count)
        .collect::<Vec<_>>()
        .into_iter()
        .collect()
}

pub fn waits(simulation: &Simulation, target: &Target, players: u64, patience: u64) -> Waits {
    numbered(players as usize, "players", |player| {
        simulation.wait(player as u64, target, patience)
    })
    .into_iter()
    .collect()
}
