//! Runs long work on every core, with a progress bar.

use std::{
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::{Duration, Instant},
};

use bevy_loot::analysis::Runner;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use rayon::prelude::*;

/// Work that is faster than this shows no bar.
const DELAY: Duration = Duration::from_millis(300);

/// Uses every core, and shows a bar if standard error is a terminal.
pub struct Parallel;

impl Runner for Parallel {
    fn run<T: Send>(
        &self,
        jobs: usize,
        steps: u64,
        unit: &str,
        job: impl Fn(usize, &dyn Fn(u64)) -> T + Sync,
    ) -> Vec<T> {
        let template = format!("{{wide_bar}} {{human_pos}}/{{human_len}} {unit}, {{eta}} left");
        let bar = ProgressBar::new(steps)
            .with_style(ProgressStyle::with_template(&template).expect("the template is valid"))
            .with_finish(ProgressFinish::AndClear);
        let start = Instant::now();
        let done = AtomicU64::new(0);
        let advance = |steps| {
            let done = done.fetch_add(steps, Relaxed) + steps;
            if start.elapsed() >= DELAY {
                bar.set_position(done);
            }
        };
        let indices = (0..jobs).into_par_iter();
        indices.map(|index| job(index, &advance)).collect()
    }
}
