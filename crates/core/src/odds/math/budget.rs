//! The limits on the work that an exact figure may take.

/// The most states that one independent part of a table may take before its figures are simulated.
pub const STATE_BUDGET: usize = 200_000;

/// The kills that a simulated figure rests on by default. A table whose kills are very long gets
/// fewer.
pub const SIMULATED_KILLS: u64 = 200_000;

/// The work that evaluating one part may take, in rows of sums.
pub(crate) const WORK_BUDGET: u64 = 400_000_000;

/// The multiplications that one question about a Markov chain may take.
pub(crate) const CHAIN_BUDGET: u64 = 600_000_000;

/// A part that fails can use up a whole budget, so only this many get one.
pub(crate) const MAX_FAILURES: usize = 3;

/// A budget ran out, or a rule cannot say what its odds are.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Intractable;

pub(crate) type Exactly<T> = Result<T, Intractable>;

/// The work that is left.
pub(crate) struct Budget(pub(crate) u64);

impl Budget {
    pub(crate) fn spend(&mut self, work: u64) -> Exactly<()> {
        if work > self.0 {
            self.0 = 0;
            return Err(Intractable);
        }
        // Once in about 65,000 steps.
        #[cfg(feature = "cli")]
        if self.0 >> 16 != (self.0 - work) >> 16 {
            crate::support::cancel::check();
        }
        self.0 -= work;
        Ok(())
    }
}
