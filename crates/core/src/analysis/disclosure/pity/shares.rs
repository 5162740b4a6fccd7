//! Which of a counter's rewards a hit gives.

use super::Counter;
use crate::{
    ItemId,
    analysis::disclosure::{
        dial::{Dial, DialKind, changed},
        reach::{Input, Inputs},
        result::DisclosedSection,
        sections::{self, Case},
        study::Worded,
        words::say,
    },
    odds::OddsOptions,
    support::collections::IndexMap,
};

impl Counter<'_, '_> {
    /// For each dial that divides a sure hit among the targets: how it does. Those dials are
    /// added to `divided`.
    pub(in crate::analysis::disclosure) fn shares(
        &self,
        dials: &[Dial<'_>],
        divided: &mut IndexMap<usize, Vec<ItemId>>,
    ) -> Worded<Vec<DisclosedSection>> {
        let (study, words) = (self.study, &self.study.words);
        let items = &self.target.items;
        let is_plain = self.draws == Some(1) && self.tier == 0 && items.len() > 1;
        let Some(draws) = self.sure_at().filter(|_| is_plain) else {
            return Ok(Vec::new());
        };
        let inside: Inputs = study.reach.writers(Input::Counter(self.name)).collect();
        let mut sections = Vec::new();
        for (index, dial) in dials.iter().enumerate() {
            let input = dial.inputs[0];
            let is_variable = matches!(input, Input::Variable(_)) && inside.contains(&input);
            if !is_variable && dial.inputs != [Input::Counter(self.name)] {
                continue;
            }
            let (situation, setting) = match self.featured.as_ref().filter(|_| !is_variable) {
                Some(featured) => (&featured.situation, &featured.setting),
                None => (&self.situation, &self.setting),
            };
            let due = changed(situation, &study.misses(self.name, draws - 1));
            let found = sections::cases(study, &due, &[dial], items)?;
            if found.len() < 2 {
                continue;
            }
            if is_variable && dial.is_combined() {
                self.state_sure_shares(&found, dial, dials)?;
            }
            let title = say!(words, "section_sure", target = self.target.bare);
            let mut terms = dial.notes.clone();
            terms.push(say!(words, "section_sure_next", a_target = self.target.one));
            let others = dials.iter().enumerate().filter(|own| own.0 != index);
            terms
                .extend(self.assumed(&due, setting, others.map(|own| own.1), |all| all.len() > 1)?);
            divided.insert(index, items.clone());
            sections.push(sections::section(study, &title, terms, found, items));
        }
        Ok(sections)
    }

    fn state_sure_shares(&self, found: &[Case], dial: &Dial<'_>, dials: &[Dial<'_>]) -> Worded<()> {
        let (study, words) = (self.study, &self.study.words);
        let settings: Vec<_> = dials.iter().filter(|own| own.is_setting()).collect();
        for &item in &self.target.items {
            let sure = || found.iter().filter(|case| case.odds.chance(item) == 1.0);
            let Some(first) = sure().next() else { continue };
            let situation = words.list("list_or", sure().flat_map(|case| case.words.clone()));
            let (target, rewards) = (&self.target.bare, words.item(item));
            let share = say!(
                words,
                "guaranteed_share",
                situation = situation,
                target = target,
                rewards = rewards
            );
            let mut sentences = vec![share];
            let has_reset = study
                .reach
                .of_item(item)
                .iter()
                .any(|own| study.has_reset(*own));
            if dial.kind == DialKind::Choice && !has_reset {
                let options = OddsOptions::default().next_kill().with_simulated_kills(1);
                let wait = study
                    .table
                    .odds_with(&self.situation.encounter, options)
                    .wait(item);
                if let Some(worst) = wait.worst.filter(|_| wait.exact) {
                    let count = words.counted(worst, &words.unit);
                    sentences.push(say!(
                        words,
                        "stage_within",
                        rewards = rewards,
                        count = count
                    ));
                }
            }
            let needed = sections::needed_for(study, first, item, &settings)?;
            let sentence = words.only_when(sentences.join(" "), needed);
            study.state(&[&[sentence], &dial.caveats[..]].concat().join(" "));
        }
        Ok(())
    }
}
