//! Finds the positions of the dials in which a claim is true, and puts them into words.

use super::{
    dial::{Dial, changed},
    reach::Inputs,
    study::{Study, Worded},
};
use crate::odds::answers::one_state::Situation;

/// The dials that are not at their start, each by its index and with its position.
#[derive(Clone, Default)]
pub(super) struct Turned(Vec<(usize, usize)>);

impl Turned {
    /// The first combination that passes, of the dials that move `inputs`.
    pub(super) fn find(
        study: &Study<'_>,
        dials: &[Dial<'_>],
        inputs: &Inputs,
        passes: impl Fn(&Situation) -> Worded<bool>,
    ) -> Worded<Option<Self>> {
        const MAX_TRIALS: usize = 1000;
        let mut trials = vec![Self::default()];
        for (index, dial) in dials
            .iter()
            .enumerate()
            .filter(|own| own.1.is_among(inputs))
        {
            let earlier = trials.clone();
            for position in (0..dial.positions.len()).filter(|own| *own != dial.start) {
                let room = MAX_TRIALS.saturating_sub(trials.len());
                trials.extend(
                    earlier
                        .iter()
                        .take(room)
                        .map(|own| own.with(index, position)),
                );
            }
        }
        for trial in trials {
            if passes(&trial.situation(study, dials))? {
                return Ok(Some(trial));
            }
        }
        Ok(None)
    }

    fn with(&self, index: usize, position: usize) -> Self {
        let mut turned = self.clone();
        turned.0.retain(|own| own.0 != index);
        turned.0.push((index, position));
        turned
    }

    fn position(&self, index: usize) -> Option<usize> {
        Some(self.0.iter().find(|own| own.0 == index)?.1)
    }

    pub(super) fn situation(&self, study: &Study<'_>, dials: &[Dial<'_>]) -> Situation {
        let turn =
            |from, &(index, at): &(usize, usize)| changed(&from, &dials[index].positions[at]);
        self.0.iter().fold(study.start.clone(), turn)
    }

    /// In words: each position that a figure is for, unless `passes` is true without it.
    pub(super) fn setting(
        &self,
        study: &Study<'_>,
        dials: &[Dial<'_>],
        inputs: &Inputs,
        passes: impl Fn(&Situation) -> Worded<bool>,
    ) -> Vec<String> {
        let holds =
            |situation: &Situation, dial: &Dial<'_>| Ok(!dial.is_setting() || passes(situation)?);
        self.words(study, dials, inputs, &holds, false)
    }

    /// In words: the widest range of each dial in which a promise holds, if it can fail.
    /// `holds` also gets the dial that is being tried.
    pub(super) fn conditions(
        &self,
        study: &Study<'_>,
        dials: &[Dial<'_>],
        inputs: &Inputs,
        holds: impl Fn(&Situation, &Dial<'_>) -> Worded<bool>,
    ) -> Vec<String> {
        self.words(study, dials, inputs, &holds, true)
    }

    fn words(
        &self,
        study: &Study<'_>,
        dials: &[Dial<'_>],
        inputs: &Inputs,
        holds: &dyn Fn(&Situation, &Dial<'_>) -> Worded<bool>,
        widens: bool,
    ) -> Vec<String> {
        let mut words = Vec::new();
        for (index, dial) in dials
            .iter()
            .enumerate()
            .filter(|own| own.1.is_among(inputs))
        {
            // A position whose odds are not known is an example that the page leaves out.
            let fails = |position: &usize| {
                let situation = self.with(index, *position).situation(study, dials);
                holds(&situation, dial).is_ok_and(|holds| !holds)
            };
            let turned = self.position(index);
            let (at, count) = (turned.unwrap_or(dial.start), dial.positions.len());
            let before = (0..at).rfind(fails);
            let after = (at + 1..count).find(fails);
            if turned.or(before).or(after).is_none() {
                continue;
            }
            words.push(match widens && dial.is_scale() && dial.is_setting() {
                true => {
                    (dial.describe)(before.map_or(0, |own| own + 1), after.unwrap_or(count) - 1)
                }
                false => (dial.describe)(at, at),
            });
        }
        words
    }
}
