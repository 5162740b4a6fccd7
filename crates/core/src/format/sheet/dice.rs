//! Converts the ranges of a die, such as `01-60`, to the weights of a `pick`.

use super::{
    cells::SheetCell,
    checks,
    columns::{ColumnUnit, SheetColumn},
    numbers::unescape,
    report::SheetReport,
};
use crate::{
    diagnostic::{Problem, characters::normalize_symbols},
    support::sort::ColdSort,
};

/// The results from `low` to `high`. `high` is `None` for `96+`.
#[derive(Clone, Copy)]
pub(super) struct DieRange {
    low: u64,
    high: Option<u64>,
}

impl DieRange {
    pub(super) fn parse(written: &str) -> Option<Self> {
        let text = normalize_symbols(unescape(written));
        let number = |digits: &str| digits.trim().parse::<u32>().ok().map(u64::from);
        if let Some(low) = text.strip_suffix('+') {
            let low = number(low)?;
            return Some(Self { low, high: None });
        }
        let (first, last) = ["..=", "..", "-", "~", "to"]
            .iter()
            .find_map(|sign| text.split_once(sign))
            .unwrap_or((&text, &text));
        let low = number(first)?;
        let mut high = number(last)?;
        // Dice show their highest result as zeros: `96-00` ends at 100.
        if high == 0 && low > 0 {
            high = 10u64.pow(last.trim().len().min(9) as u32);
        }
        let high = Some(high);
        Some(Self { low, high })
    }
}

/// Returns the weight of each cell. Every result of the dice must be in exactly one of them.
pub(super) fn weights(
    cells: &[&SheetCell<'_>],
    unit: ColumnUnit,
    report: &mut SheetReport<'_>,
) -> Option<Vec<u64>> {
    let (dice, bonus) = match unit {
        ColumnUnit::Dice {
            count,
            sides,
            bonus,
        } => (Some((u64::from(count), u64::from(sides))), i64::from(bonus)),
        _ => (None, 0),
    };
    let highest = dice.map(|(count, sides)| (count * sides).saturating_add_signed(bonus));
    let errors_before = report.error_count;
    let mut ranges = Vec::new();
    for cell in cells {
        match read_range(cell, highest) {
            Ok(range) => ranges.push(range),
            Err(problem) => report.error(&cell.bytes, problem),
        }
    }
    if let Some((count, sides)) = dice.filter(|_| bonus != 0 && report.error_count == errors_before)
    {
        return weights_with_bonus(cells, &ranges, (count, sides), bonus, report);
    }
    if report.error_count == errors_before {
        check_coverage(cells, &ranges, dice, report);
    }
    if report.error_count > errors_before {
        return None;
    }
    count_ways(&ranges, dice, cells[0], report)
}

/// With a bonus, a table also lists results that the dice cannot give. Those count for nothing.
fn weights_with_bonus(
    cells: &[&SheetCell<'_>],
    ranges: &[(u64, u64)],
    (count, sides): (u64, u64),
    bonus: i64,
    report: &mut SheetReport<'_>,
) -> Option<Vec<u64>> {
    let shown = |result: u64| i128::from(result) + i128::from(bonus);
    let (lowest, highest) = (shown(count), shown(count * sides));
    let mut order: Vec<usize> = (0..ranges.len()).collect();
    order.cold_sort_by_key(|index| ranges[*index]);
    let mut next = lowest;
    let mut rolled = vec![(1, 0); ranges.len()];
    for &index in &order {
        let low = lowest.max(ranges[index].0.into());
        let high = highest.min(ranges[index].1.into());
        if low > high {
            continue;
        }
        if low != next {
            let overlap = || Problem::new(format!("two ranges have {low}"));
            let problem = if low > next {
                gap(next, low - 1)
            } else {
                overlap()
            };
            report.error(&cells[index].bytes, problem);
            return None;
        }
        let on_dice = |result: i128| (result - i128::from(bonus)) as u64;
        rolled[index] = (on_dice(low), on_dice(high));
        next = high + 1;
    }
    if next <= highest {
        report.error(&cells[order[order.len() - 1]].bytes, gap(next, highest));
        return None;
    }
    count_ways(&rolled, Some((count, sides)), cells[0], report)
}

/// The number of ways to roll each range. `(1, 0)` is an empty one.
fn count_ways(
    ranges: &[(u64, u64)],
    dice: Option<(u64, u64)>,
    first: &SheetCell<'_>,
    report: &mut SheetReport<'_>,
) -> Option<Vec<u64>> {
    let Some((count @ 2.., sides)) = dice else {
        return Some(ranges.iter().map(|(low, high)| high + 1 - low).collect());
    };
    let Some(ways) = ways_to_roll(count, sides) else {
        let problem = Problem::new(format!("{count}d{sides} has too many results to count"));
        report.error(&first.bytes, problem.help("use a `weight` column"));
        return None;
    };
    let weight = |&(low, high): &(u64, u64)| ways[low as usize..high as usize + 1].iter().sum();
    Some(ranges.iter().map(weight).collect())
}

fn read_range(cell: &SheetCell<'_>, highest: Option<u64>) -> Result<(u64, u64), Problem> {
    let text = &cell.text;
    checks::check_cell(cell, SheetColumn::Die)?;
    if checks::is_date(text) {
        return Err(checks::date_error(text, SheetColumn::Die));
    }
    let Some(DieRange { low, high }) = DieRange::parse(text) else {
        let problem = Problem::new(format!(
            "`{text}` is not a result of a die, or a range of them"
        ));
        return Err(problem.help("write 6, 1~3 or 96~00"));
    };
    let Some(high) = high.or(highest.map(|highest| highest.max(low))) else {
        let problem = Problem::new(format!("`{text}` has no end, and the die is not known"));
        return Err(problem.help("name the die in the header, as in `d100`"));
    };
    if low > high {
        let problem = Problem::new(format!("the range `{text}` is backwards"));
        return Err(problem.help(format!("write {high}~{low}")));
    }
    Ok((low, high))
}

fn check_coverage(
    cells: &[&SheetCell<'_>],
    ranges: &[(u64, u64)],
    dice: Option<(u64, u64)>,
    report: &mut SheetReport<'_>,
) {
    const USUAL_SIDES: [u64; 12] = [2, 3, 4, 6, 8, 10, 12, 20, 30, 100, 1000, 10_000];
    let mut order: Vec<usize> = (0..ranges.len()).collect();
    order.cold_sort_by_key(|index| ranges[*index]);
    let count = dice.map_or(1, |(count, _)| count);
    // One die may be numbered from 0.
    let lowest = if count == 1 && ranges[order[0]].0 == 0 {
        0
    } else {
        count
    };
    let mut next = lowest;
    let mut last = cells[order[0]];
    for index in order {
        let (low, high) = ranges[index];
        let cell = cells[index];
        if low < lowest {
            let message = format!("`{}` is below {lowest}, the lowest result", cell.text);
            report.error(&cell.bytes, Problem::new(message));
        } else if low < next {
            let message = format!("`{}` overlaps `{}`: both have {low}", cell.text, last.text);
            let help = "give each result one row; for a second die, use another `group`; a column \
                        of how many times a row runs is `rolls`";
            report.error(&cell.bytes, Problem::new(message).help(help));
        } else if low > next {
            let mut problem = gap(next, low - 1);
            if next == lowest && dice.is_none() {
                problem = problem.help("add a row, or name the dice in the header, as in `2d6`");
            }
            report.error(&cell.bytes, problem);
        }
        if high >= next {
            next = high + 1;
            last = cell;
        }
    }
    let Some((count, sides)) = dice else {
        // A missing last row would otherwise go unseen.
        let sides = next - lowest;
        if !USUAL_SIDES.contains(&sides) && report.error_count == 0 {
            let problem =
                Problem::new(format!("these ranges are read as a die with {sides} sides"));
            let help = format!("if no row is missing, change the header to `d{sides}`");
            report.warn(&last.bytes, problem.help(help));
        }
        return;
    };
    let highest = lowest + count * (sides - 1);
    if next <= highest {
        report.error(&last.bytes, gap(next, highest));
    } else if next > highest + 1 {
        let message = format!("`{}` goes above {highest}, the highest result", last.text);
        report.error(&last.bytes, Problem::new(message));
    }
}

fn gap<T: PartialEq + std::fmt::Display>(low: T, high: T) -> Problem {
    let results = if low == high {
        format!("{low}")
    } else {
        format!("{low} to {high}")
    };
    Problem::new(format!("the ranges have a gap: no row has {results}"))
        .help("widen a range, or add a row; for no drop, its item is `nothing`")
}

/// The number of ways to roll each sum. Returns `None` if weights could not hold them exactly.
fn ways_to_roll(count: u64, sides: u64) -> Option<Vec<u64>> {
    let total = sides.checked_pow(count.try_into().ok()?)?;
    if total > 1 << 53 || sides > 100 {
        return None;
    }
    let mut ways = vec![1];
    for _ in 0..count {
        let mut next = vec![0; ways.len() + sides as usize];
        for (sum, ways) in ways.iter().enumerate() {
            for side in 1..=sides as usize {
                next[sum + side] += ways;
            }
        }
        ways = next;
    }
    Some(ways)
}
