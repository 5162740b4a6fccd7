//! Times cases in turns, and reports the median of their ratios.
//!
//! A shared machine changes its speed often. Two cases that run in the same round see the same
//! speed, so their ratio is much steadier than their times.

/// Does one sample of work, and returns the nanoseconds that one unit of it took.
type Sample = Box<dyn FnMut() -> f64>;

#[derive(Default)]
pub struct Cases {
    cases: Vec<(&'static str, Sample)>,
    ratios: Vec<(&'static str, &'static str)>,
}

impl Cases {
    pub fn add(&mut self, name: &'static str, sample: impl FnMut() -> f64 + 'static) {
        self.cases.push((name, Box::new(sample)));
    }

    /// Asks for the time of `case` divided by the time of `peer`.
    pub fn compare(&mut self, case: &'static str, peer: &'static str) {
        self.ratios.push((case, peer));
    }

    /// A word on the command line keeps only the ratios whose case has that word in its name.
    pub fn run(mut self, rounds: usize) {
        if let Some(word) = std::env::args().skip(1).find(|arg| !arg.starts_with('-')) {
            self.ratios.retain(|(case, _)| case.contains(&word));
        }
        self.cases.retain(|(name, _)| {
            let mut ratios = self.ratios.iter();
            ratios.any(|(case, peer)| name == case || name == peer)
        });
        let mut times = vec![Vec::new(); self.cases.len()];
        for _ in 0..rounds {
            for ((_, sample), times) in self.cases.iter_mut().zip(&mut times) {
                times.push(sample());
            }
        }
        let times_of = |name: &str| {
            let index = self.cases.iter().position(|(own, _)| *own == name);
            &times[index.expect("a compared case must be added")]
        };
        for (case, peer) in &self.ratios {
            let rounds = times_of(case).iter().zip(times_of(peer));
            let [low, median, high] = quartiles(rounds.map(|(own, peer)| own / peer).collect());
            let [_, own_time, _] = quartiles(times_of(case).clone());
            let [_, peer_time, _] = quartiles(times_of(peer).clone());
            println!(
                "{case:36}{own_time:9.0} ns {median:8.2} ({low:.2} to {high:.2}) times {peer}, {peer_time:.0} ns"
            );
        }
    }
}

fn quartiles(mut values: Vec<f64>) -> [f64; 3] {
    values.sort_by(f64::total_cmp);
    [1, 2, 3].map(|quarter| values[values.len() * quarter / 4])
}
