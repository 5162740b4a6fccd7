//! Runs the independent jobs of a long analysis.

use crate::sim::{Sample, Simulation, Target, Waits};

/// The rule visits that a simulation may use when the caller gave no size: about one second.
pub(super) const SIMULATION_BUDGET: u64 = 40_000_000;

/// Runs the independent jobs of an analysis. Implement it to use threads, or to show progress.
///
/// Results never depend on the runner. [`Sequential`] is the simplest one.
pub trait Runner: Sync {
    /// Calls `job` with each number below `jobs`, and returns the results in that order.
    ///
    /// A job reports finished steps by calling its second argument. All jobs together report
    /// `steps` of them. `unit` says what a step is, such as `"kills"`.
    fn run<T: Send>(
        &self,
        jobs: usize,
        steps: u64,
        unit: &str,
        job: impl Fn(usize, &dyn Fn(u64)) -> T + Sync,
    ) -> Vec<T>;

    /// Runs one job for each input. Each job is one step.
    fn map<I: Sync, T: Send>(
        &self,
        inputs: &[I],
        unit: &str,
        job: impl Fn(&I) -> T + Sync,
    ) -> Vec<T> {
        self.run(inputs.len(), inputs.len() as u64, unit, |index, advance| {
            let result = job(&inputs[index]);
            advance(1);
            result
        })
    }
}

/// Runs every job on the calling thread, and ignores progress.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sequential;

impl Runner for Sequential {
    fn run<T: Send>(
        &self,
        jobs: usize,
        _steps: u64,
        _unit: &str,
        job: impl Fn(usize, &dyn Fn(u64)) -> T + Sync,
    ) -> Vec<T> {
        (0..jobs).map(|index| job(index, &|_| {})).collect()
    }
}

/// Runs one job for each simulated player.
pub(super) fn for_players<T: Send>(
    runner: &impl Runner,
    players: u64,
    job: impl Fn(u64) -> T + Sync,
) -> Vec<T> {
    runner.run(players as usize, players, "players", |player, advance| {
        let result = job(player as u64);
        advance(1);
        result
    })
}

pub(super) fn simulate_kills(runner: &impl Runner, simulation: &Simulation, kills: u64) -> Sample {
    let runs = simulation.runs(kills) as usize;
    let samples = runner.run(runs, kills, "kills", |run, advance| {
        simulation.count(kills, run as u64, advance)
    });
    samples.into_iter().collect()
}

pub(super) fn simulate_waits(
    runner: &impl Runner,
    simulation: &Simulation,
    target: &Target,
    players: u64,
    max_kills: u64,
) -> Waits {
    let waits = for_players(runner, players, |player| {
        simulation.wait(player, target, max_kills)
    });
    waits.into_iter().collect()
}
