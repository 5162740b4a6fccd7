//! When a stock pool is open, and how much each slice releases.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Schedule {
    pub(crate) total: u64,
    pub(crate) start: f64,
    pub(crate) slicing: Option<Slicing>,
    pub(crate) repeat_seconds: Option<f64>,
    pub(crate) carry_over: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Slicing {
    pub(crate) slices: u64,
    pub(crate) seconds: f64,
}

/// A time on the loot clock, as a pool counts it. A slice after the last one means that the
/// window has closed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Moment {
    pub(crate) window: u64,
    pub(crate) slice: u64,
}

/// A clock that shows this much, in 2001, counts seconds since 1970.
pub(crate) const UNIX_CLOCK: f64 = 1e9;

impl Schedule {
    /// Whether its only window would have closed in the last century, by a clock that starts in 1970.
    pub(crate) fn lacks_start(&self) -> bool {
        let is_short = |slicing: Slicing| slicing.slices as f64 * slicing.seconds < UNIX_CLOCK;
        self.start == 0.0 && self.repeat_seconds.is_none() && self.slicing.is_some_and(is_short)
    }

    pub(crate) fn slices(&self) -> u64 {
        self.slicing.map_or(1, |slicing| slicing.slices)
    }

    /// `None` before the first window.
    pub(crate) fn moment(&self, time: f64) -> Option<Moment> {
        let elapsed = Some(time - self.start).filter(|elapsed| *elapsed >= 0.0)?;
        let (window, within) = self.repeat_seconds.map_or((0, elapsed), |period| {
            let within = libm::fmod(elapsed, period);
            (libm::round((elapsed - within) / period) as u64, within)
        });
        Some(Moment {
            window,
            slice: self
                .slicing
                .map_or(0, |slicing| (within / slicing.seconds) as u64),
        })
    }

    /// The amount in the first `slices` slices together.
    pub(crate) fn released_by(&self, slices: u64) -> u64 {
        (u128::from(slices.min(self.slices())) * u128::from(self.total) / u128::from(self.slices()))
            as u64
    }

    /// The largest slice: this is what the odds assume as full stock.
    pub(crate) fn full(&self) -> u64 {
        self.total.div_ceil(self.slices())
    }

    /// When the next slice opens, if one ever does.
    pub(crate) fn next_refill(&self, time: f64) -> Option<f64> {
        let Some(now) = self.moment(time) else {
            return Some(self.start);
        };
        let window_start = |window: f64| self.start + window * self.repeat_seconds.unwrap_or(0.0);
        match self.slicing {
            Some(Slicing { slices, seconds }) if now.slice < slices - 1 => {
                Some(window_start(now.window as f64) + (now.slice + 1) as f64 * seconds)
            }
            _ => self
                .repeat_seconds
                .map(|_| window_start(now.window as f64 + 1.0)),
        }
    }
}
