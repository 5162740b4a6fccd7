//! Describes variables by the labels of the rules that read them.

use std::rc::Rc;

use crate::{
    analysis::disclosure::{
        dial::{Change, Counts, Dial, DialKind, are_steady},
        reach::Input,
        roll_odds::RollOdds,
        stages::StateGraph,
        study::{Study, Worded, labelled, needs_label},
        words::say,
    },
    memory::Variable,
    support::{
        collections::{IndexMap, IndexSet},
        sort::ColdSort,
        text::capitalized,
    },
    table::node::Node,
};

pub(super) fn by_labels<'a>(
    study: &'a Study<'_>,
    group: &[&Variable],
    graph: Option<&StateGraph>,
    inputs: &[Input],
) -> Worded<Dial<'a>> {
    const MAX_EXAMPLES: usize = 5;
    let words = &study.words;
    let mut rules: Vec<&Node> = Vec::new();
    for (node, formula) in inputs.iter().flat_map(|input| study.readers(*input)) {
        // The label of an entry covers its weight.
        let entries = node.body.children().iter();
        let mut entries = entries
            .zip(node.shares())
            .filter(|(_, share)| share.formula() == Some(formula));
        let rule = entries.next().map_or(node, |(entry, _)| entry);
        if !rules.iter().any(|own| std::ptr::eq(*own, rule)) {
            rules.push(rule);
        }
    }
    let unlabelled = rules.iter().filter(|rule| rule.extras().label.is_none());
    let unlabelled: Vec<_> = unlabelled.copied().collect();
    if !unlabelled.is_empty() {
        let names: Vec<_> = group.iter().map(|own| format!("`{}`", own.name)).collect();
        let what = format!("how this depends on {}", names.join(" and "));
        return Err(needs_label(unlabelled, &what));
    }

    let mut states = vec![Vec::new()];
    match graph.filter(|graph| graph.states().count() > 1) {
        Some(graph) => states.extend((0..graph.states().count()).map(|own| graph.changes(own))),
        // The game or another table sets it, or it has too many states to follow.
        None => {
            for own in group {
                let readers = study.readers(Input::Variable(own.name));
                let formulas: Vec<_> = readers.into_iter().map(|(_, formula)| formula).collect();
                let value = |count: u64| own.min.saturating_add_unsigned(count);
                let counts = Counts::new(own.max.abs_diff(own.min).min(1 << 53), |low, high| {
                    let range = [low, high].map(|count| value(count) as f64);
                    are_steady(&formulas, |fact| (fact.name == own.name).then_some(range))
                });
                let runs = counts.runs.iter();
                states.extend(runs.map(|run| vec![Change::Variable(own.name, value(run.0))]));
            }
        }
    }
    // An earlier rule of the same roll may change what a condition reads.
    let holds = |rule: &Node, when, changes: &[Change]| {
        let earlier = study
            .nodes
            .iter()
            .take_while(|own| own.address() != rule.address());
        let mut updates = earlier.flat_map(|own| &own.extras().update);
        match updates.any(|own| inputs.contains(&Input::Variable(own.variable.name))) {
            true => study.can_run(rule, changes),
            false => study.holds(when, changes),
        }
    };
    let items = study.items_reading(inputs);
    let mut classes: IndexMap<String, Vec<(_, Rc<RollOdds>)>> = IndexMap::default();
    for changes in states {
        let truths = rules.iter().filter_map(|rule| {
            let (label, when) = labelled(rule)?;
            Some(words.condition(&words.name(label), holds(rule, when, &changes)))
        });
        let when = words.commas(truths.collect::<IndexSet<_>>());
        let odds = study.odds_after(&changes)?;
        let class = classes.entry(when).or_default();
        if !class
            .iter()
            .any(|(_, known)| odds.is_same_for(known, &items))
        {
            class.push((changes, odds));
        }
    }
    let mut kind = DialKind::Alone;
    let mut positions = Vec::new();
    for (when, mut class) in classes {
        if let [(changes, _)] = &class[..] {
            positions.push((when, changes.clone()));
            continue;
        }
        kind = DialKind::Examples;
        class.cold_sort_by(|a, b| a.1.chance(items[0]).total_cmp(&b.1.chance(items[0])));
        let shown = class.len().min(MAX_EXAMPLES);
        for example in 0..shown {
            let (changes, _) = &class[example * (class.len() - 1) / (shown - 1)];
            let count = words.whole(example as u64 + 1);
            let when = say!(words, "when_example", situation = when, count = count);
            positions.push((when.trim().to_owned(), changes.clone()));
        }
    }
    let others = rules.iter().filter(|rule| labelled(rule).is_none());
    let labels = others.filter_map(|rule| rule.extras().label.as_deref());
    let notes: IndexSet<_> = labels
        .map(|label| capitalized(&words.name(label)))
        .collect();
    Ok(Dial {
        notes: notes.into_iter().collect(),
        ..Dial::worded(inputs.iter().copied(), kind, positions)
    })
}
