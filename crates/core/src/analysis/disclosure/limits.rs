//! The claim that some rewards stop dropping. It is made only if nothing else brings them back.

use super::{
    dial::{Change, Dial, OPEN_COUNT, changed},
    reach::Input,
    study::Study,
};
use crate::ItemId;

pub(super) struct Ending {
    pub(super) items: Vec<ItemId>,
    /// What ends them, and some of its positions after the end.
    pub(super) inputs: Vec<Input>,
    pub(super) after: Vec<Vec<Change>>,
    pub(super) sentence: String,
    /// The sentences that follow it.
    pub(super) caveats: Vec<String>,
}

impl Ending {
    pub(super) fn state(self, study: &Study<'_>, dials: &[&Dial<'_>]) {
        let drops_with = |changes: &[Change]| {
            self.after.iter().any(|after| {
                let odds = study.odds(&changed(&changed(&study.start, after), changes));
                odds.is_ok_and(|odds| self.items.iter().any(|item| odds.chance(*item) > 0.0))
            })
        };
        let mut others = study.reach.of_items(self.items.iter().copied());
        others.retain(|input| !self.inputs.contains(input));
        let pity_gives = |input: &Input| match input {
            Input::Counter(name) => drops_with(&study.misses(*name, OPEN_COUNT)),
            _ => false,
        };
        let brings_back = |dial: &&&Dial<'_>| {
            dial.is_among(&others) && dial.positions.iter().any(|own| drops_with(own))
        };
        let lifting = Vec::from_iter(dials.iter().filter(brings_back));
        // If play itself brings them back, it is no limit. The tables still show each case.
        if others.iter().any(pity_gives) || lifting.iter().any(|dial| !dial.is_setting()) {
            return;
        }
        let settings = lifting.iter().map(|dial| dial.start_words()).collect();
        let sentence = study.words.only_when(self.sentence, settings);
        study.state(&[vec![sentence], self.caveats].concat().join(" "));
    }
}
