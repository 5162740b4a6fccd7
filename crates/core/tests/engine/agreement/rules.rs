//! The odds of each rule against the receipts of real rolls, over random rule trees.

use std::collections::{BTreeMap, BTreeSet};

use bevy_loot_core::{
    analysis::rule_odds,
    roll::{Step, StepKind},
};

use super::{Figure, Figures, Subject, agree, trees::Case, trial};

/// Whether the rule of the first step passed its condition and its chance.
fn has_happened(steps: &[Step], is_pick: bool) -> bool {
    let own = steps[1..]
        .iter()
        .take_while(|step| step.depth > steps[0].depth);
    for step in own {
        match &step.kind {
            StepKind::Condition { held: false, .. }
            | StepKind::Chance { passed: false, .. }
            | StepKind::Excluded(_)
            | StepKind::Unavailable => return false,
            StepKind::Pity { draw, .. } if !is_pick => return draw.hit,
            StepKind::Condition { .. } | StepKind::Player(_) => {}
            _ => return true,
        }
    }
    true
}

/// Returns the number of rules that were compared.
fn check(seed: u64, has_memory: bool) -> Result<usize, String> {
    let case = Case::new(seed, has_memory, false);
    let mut trial = trial(seed, &case)?;
    trial.earlier_kills = 0;
    trial.encounter.players.truncate(1);
    let rules = rule_odds(&trial.table, &trial.encounter);
    // A receipt also has the rules of a prop's table.
    let has_props = case.file.to_string().contains("\"props\"");
    let mut subjects = BTreeMap::new();
    let mut expected = Figures::new();
    for rule in &rules {
        if !case.is_recurrent || rule.next_kill || !rule.chance.exact {
            return Ok(0);
        }
        if has_props && rule.place.starts_with("tables") {
            continue;
        }
        let subject = Subject::Item(format!("{}:{}", rule.file, rule.place).leak());
        subjects.insert((rule.file, rule.place.clone()), subject);
        expected.insert((subject, Figure::Chance), rule.chance.value);
        expected.insert((subject, Figure::Stacks), rule.mean.value);
    }

    let mut roller = trial.roller(1);
    let mut encounter = trial.restart(&mut roller);
    for _ in 0..200 {
        trial.one_kill(&mut roller, &mut encounter);
    }
    roller.set_receipts(true);
    agree("a rule", &expected, 400, || {
        trial.rewind_kills(&mut roller);
        let rolled = roller.roll(&trial.table, &mut encounter);
        let steps = &rolled.receipt.as_ref().unwrap().steps;
        let mut seen = Figures::new();
        for (index, step) in steps.iter().enumerate() {
            if let StepKind::Rule {
                location, summary, ..
            } = &step.kind
                && let Some(subject) = subjects.get(&(location.file(), location.keys()))
                && has_happened(&steps[index..], summary.starts_with("pick"))
            {
                seen.insert((*subject, Figure::Chance), 1.0);
                *seen.entry((*subject, Figure::Stacks)).or_default() += 1.0;
            }
        }
        seen
    })
    .map_err(|why| format!("seed {seed}: {why}\n  {}\n  {}", case.file, case.overlay))?;
    Ok(subjects.values().collect::<BTreeSet<_>>().len())
}

#[test]
fn rules_of_random_tables_happen_as_their_odds_say() {
    let mut compared = 0;
    for seed in 0..8 {
        for has_memory in [false, true] {
            compared += check(seed, has_memory).unwrap_or_else(|why| panic!("{why}"));
        }
    }
    assert!(compared > 80, "{compared}");
}
