//! Shows progress on standard error, if that is a terminal, and runs long work on every core.
//!
//! Every command has a spinner. While a [`Runner`] counts steps, it becomes a bar.

use std::{
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread,
    time::Duration,
};

use bevy_loot_core::analysis::Runner;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use rayon::prelude::*;

/// Work that is faster than this shows nothing.
const DELAY: Duration = Duration::from_millis(400);
const SPINNER: &str = "{spinner} Working, {elapsed}";

static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);
/// Jobs can start jobs of their own. Only the outermost are counted.
static IS_COUNTING: AtomicBool = AtomicBool::new(false);

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the template is valid")
}

fn with_bar<T>(action: impl FnOnce(&mut Option<ProgressBar>) -> T) -> T {
    action(&mut BAR.lock().expect("nothing panics while it holds the lock"))
}

/// Shows the spinner after a short delay, until [`finish`].
pub fn start() {
    let bar = ProgressBar::hidden().with_style(style(SPINNER));
    with_bar(|current| *current = Some(bar.clone()));
    thread::spawn(move || {
        thread::sleep(DELAY);
        with_bar(|_| {
            if !bar.is_finished() {
                bar.set_draw_target(ProgressDrawTarget::stderr());
                bar.enable_steady_tick(Duration::from_millis(100));
            }
        });
    });
}

pub fn finish() {
    with_bar(|bar| {
        if let Some(bar) = bar.take() {
            bar.finish_and_clear();
        }
    });
}

/// Hides the progress while `write` writes whole lines.
pub fn suspend<T>(write: impl FnOnce() -> T) -> T {
    with_bar(|bar| match bar {
        Some(bar) => bar.suspend(write),
        None => write(),
    })
}

/// Runs jobs on every core, and counts their steps in the bar.
pub struct Parallel;

impl Parallel {
    /// Gives `consume` the result for each table, in order. Only a few are in memory at a time.
    pub fn in_batches<I: Sync, T: Send, R: Send>(
        &self,
        tables: &[I],
        job: impl Fn(&I) -> T + Sync,
        consume: impl Fn(&mut dyn Iterator<Item = T>) -> R + Sync,
    ) -> R {
        let all = |_, advance: &dyn Fn(u64)| {
            let batches = tables.chunks(8 * rayon::current_num_threads());
            let results = batches.flat_map(|batch| self.map(batch, "tables", &job));
            consume(&mut results.inspect(|_| advance(1)))
        };
        self.run(1, tables.len() as u64, "tables", all).remove(0)
    }
}

impl Runner for Parallel {
    fn run<T: Send>(
        &self,
        jobs: usize,
        steps: u64,
        unit: &str,
        job: impl Fn(usize, &dyn Fn(u64)) -> T + Sync,
    ) -> Vec<T> {
        let is_outermost = steps > 1 && !IS_COUNTING.swap(true, Relaxed);
        let bar = with_bar(|bar| bar.clone()).filter(|_| is_outermost);
        if let Some(bar) = &bar {
            bar.set_length(steps);
            bar.set_position(0);
            bar.reset_eta();
            bar.set_style(style(&format!(
                "{{spinner}} {{wide_bar}} {{human_pos}}/{{human_len}} {unit}, {{eta}} left"
            )));
        }
        let advance = |steps| {
            if let Some(bar) = &bar {
                bar.inc(steps);
            }
        };
        let indices = (0..jobs).into_par_iter();
        let results = indices.map(|index| job(index, &advance)).collect();
        if let Some(bar) = &bar {
            bar.set_style(style(SPINNER));
        }
        if is_outermost {
            IS_COUNTING.store(false, Relaxed);
        }
        results
    }
}
