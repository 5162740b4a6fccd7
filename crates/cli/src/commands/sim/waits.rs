//! Renders simulated waits beside the expected ones.

use bevy_loot_core::{
    Table,
    analysis::WaitComparison,
    format::percent,
    internal::text::{counted, grouped, number},
    odds::{GoalBound, GoalSubject},
};

use crate::render::{
    figures::{or_blank, p_value},
    page::{Grid, Page},
    plot::{Chart, ChartLine, MAX_LINES, curve, line_name, wait_curve},
    view,
};

pub fn add_to(page: &mut Page, waits: &[WaitComparison], table: &Table) {
    for wait in waits {
        let heading = format!(
            "The wait for {}, in {}",
            wait.name,
            wait.subject.unit_in(table).plural()
        );
        page.section(heading, grid(wait));
        if wait.seen.players() == 0 {
            page.aside("This wait is too long to simulate by default. --players N does it anyway.");
        } else if wait.seen.given_up() > 0 {
            let share = wait.seen.given_up() as f64 / wait.seen.players() as f64;
            page.text(format!(
                "{} of the players still waited after {}.",
                percent(share),
                table.unit().counted(wait.max_kills)
            ));
        }
        if wait.expected.is_none() {
            page.aside("The odds of a counter assume full stock and a clock that stands still, so they are not shown.");
        }
        if let Some(p) = wait.p_value.filter(|_| !wait.agrees()) {
            page.bad(format!(
                "The waits DISAGREE with the odds (p = {}).",
                p_value(p)
            ));
        }
    }
}

fn grid(wait: &WaitComparison) -> Grid {
    let mut rows = Vec::new();
    let seen = &wait.seen;
    if seen.players() > 0 {
        // Those who gave up are counted in kills, and a counter's wait is in draws.
        let unknown = || match wait.subject {
            GoalSubject::Item(_) => format!("over {}", grouped(wait.max_kills)),
            _ => "?".to_owned(),
        };
        let mean = seen.mean().map_or_else(|| "?".to_owned(), number);
        let [p50, p90, p99, worst] =
            [0.5, 0.9, 0.99, 1.0].map(|share| seen.quantile(share).map_or_else(unknown, grouped));
        rows.push((
            counted(seen.players(), "player"),
            [mean, p50, p90, p99, worst],
        ));
    }
    if let Some(expected) = &wait.expected {
        let label = if expected.exact { "exact" } else { "estimated" };
        rows.push((label.to_owned(), view::wait_cells(expected)));
    }
    let goals = [0.5, 0.9, 0.99].map(|share| strictest_goal(&wait.goals, share));
    if goals.iter().any(Option::is_some) {
        let [p50, p90, p99] = goals.map(|most| or_blank(most.map(grouped)));
        rows.push((
            "goal".to_owned(),
            [String::new(), p50, p90, p99, String::new()],
        ));
    }
    view::wait_grid("", rows)
}

fn strictest_goal(goals: &[GoalBound], wanted_share: f64) -> Option<u64> {
    let limits = goals.iter().filter_map(|goal| match *goal {
        GoalBound::WaitAtMost { share, most } if share == wanted_share => Some(most),
        _ => None,
    });
    limits.min()
}

pub fn chart(waits: &[WaitComparison], table: &Table) -> Chart {
    let waits = &waits[..waits.len().min(MAX_LINES)];
    let ends = waits.iter().filter_map(|wait| match &wait.expected {
        Some(expected) => expected
            .quantile(0.999)
            .or(expected.known_until)
            .or(expected.p50),
        None => wait.seen.quantile(0.999).or(Some(wait.max_kills)),
    });
    let last = ends.max().unwrap_or(100);
    let has_unit = |unit| waits.iter().any(|wait| wait.subject.unit() == unit);
    let is_mixed = has_unit("kill") && has_unit("draw");
    let lines = waits.iter().map(|wait| {
        let mut line = ChartLine {
            name: wait.name.clone(),
            points: Vec::new(),
            expected: Vec::new(),
        };
        if let Some(expected) = &wait.expected {
            line.name = line_name(&wait.name, expected);
            line.expected = wait_curve(expected, last);
        }
        if is_mixed {
            line.name += &format!(" ({})", wait.subject.unit_in(table).plural());
        }
        if wait.seen.players() > 0 {
            let last = if wait.seen.given_up() > 0 {
                last.min(wait.max_kills)
            } else {
                last
            };
            line.points = curve(0, last, |count| wait.seen.share_by(count));
        }
        line
    });
    Chart {
        title: "The wait: seen, and expected (dashed)".into(),
        x_label: if is_mixed {
            format!("{} or draws", table.unit().plural())
        } else if has_unit("draw") {
            "draws".into()
        } else {
            table.unit().plural()
        },
        y_label: "players who have it".into(),
        lines: lines.collect(),
        ..Chart::default()
    }
}
