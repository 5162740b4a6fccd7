//! One table, for the team.

use bevy_loot::{
    Odds,
    odds::{GoalResult, PityOdds},
};

use super::{Section, Subject, name_of};
use crate::{
    odds::{first_drops::FirstDrops, view},
    page::Page,
    plot::{Chart, Line, MAX_LINES, curve},
};

pub fn section(subject: &Subject<'_>, goals: &[GoalResult]) -> Section {
    let (odds, name) = (&subject.odds, name_of(subject.odds.table()));
    let mut page = Page::default();
    page.title(&name);
    page.aside(subject.project.shown(odds.table().path()));
    view::add_odds(&mut page, odds, &subject.encounter);
    odds.pity
        .iter()
        .for_each(|counter| page.plot(pity_curve(counter).svg()));
    add_waits(&mut page, odds);
    view::add_goals(&mut page, goals);
    Section { name, page }
}

fn pity_curve(counter: &PityOdds) -> Chart {
    let last = counter
        .fresh
        .worst
        .or(counter.fresh.quantile(0.999))
        .unwrap_or(100);
    let line = |name: &str, points| Line {
        name: name.to_owned(),
        points,
        expected: Vec::new(),
    };
    let lines = vec![
        line(
            "chance on this draw",
            curve(1, last, |draw| counter.chance_on(draw)),
        ),
        line(
            "players who hit by then",
            curve(0, last, |draw| counter.fresh.chance_by(draw)),
        ),
    ];
    Chart {
        title: format!("Pity curve: {}", counter.name),
        across: "draws since the last hit",
        up: "chance",
        lines,
    }
}

fn add_waits(page: &mut Page, odds: &Odds) {
    let first_drops = FirstDrops::new(odds, usize::MAX);
    first_drops.add_to(page);

    // Items with the same wait share a line.
    let kinds: Vec<_> = first_drops
        .waits
        .chunk_by(|a, b| (a.1.mean - b.1.mean).abs() <= 1e-9 * a.1.mean && a.1.p90 == b.1.p90)
        .collect();
    let rarest = &kinds[..kinds.len().min(MAX_LINES)];
    let Some(last) = rarest
        .iter()
        .filter_map(|alike| alike[0].1.p99.or(alike[0].1.p50))
        .max()
    else {
        return;
    };
    let lines = rarest.iter().map(|alike| {
        let (item, wait) = &alike[0];
        let name = if alike.len() == 1 {
            item.to_string()
        } else {
            format!("{item} and {} more", alike.len() - 1)
        };
        Line {
            name,
            points: curve(0, last, |kills| wait.chance_by(kills)),
            expected: Vec::new(),
        }
    });
    let title = if rarest.len() < kinds.len() {
        "Chance by kill: the rarest items"
    } else {
        "Chance by kill"
    };
    page.plot(
        Chart {
            title: title.into(),
            across: "kills",
            up: "players who have it",
            lines: lines.collect(),
        }
        .svg(),
    );
}
