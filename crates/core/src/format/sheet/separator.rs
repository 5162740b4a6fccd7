//! Finds the separator of a CSV file, and splits the file with it.

#![allow(missing_docs, reason = "only `internal` exports these")]

use super::{
    cells::{SheetRows, SheetTab, UnclosedQuote},
    columns::SheetColumns,
    directive::{self, Directive},
    header::{self, MAX_TITLES},
    report::SheetReport,
};
use crate::{Limit, diagnostic::Problem, format::syntax::Syntax, support::collections::HashMap};

/// About twice the rows that Excel has. It bounds the memory for rows that are not rules.
pub(super) const MAX_ROWS: usize = 2 * Limit::ListLength.max() as usize;

pub fn split<'a>(
    text: &'a str,
    syntax: Syntax,
    custom: &SheetColumns,
    report: &mut SheetReport<'_>,
) -> Option<SheetTab<'a>> {
    // The right separator gives the best row of headers.
    let header_rank = |rows: SheetRows<'a>| {
        let mut top = Vec::new();
        let mut mappings = Vec::new();
        for row in rows.map_while(Result::ok) {
            if let Some(directive) = Directive::parse(&row) {
                mappings.push(directive);
            } else if header::is_candidate(&row) {
                top.push(row);
            }
            if top.len() > MAX_TITLES {
                break;
            }
        }
        let columns = directive::with_mappings(custom, &mappings);
        header::best_row(&top, &columns).map(|(rank, _)| rank)
    };
    split_by(text, syntax, header_rank, report)
}

/// For a sheet whose headers are not known. The right separator gives the most rows of one width.
pub(super) fn split_evenly<'a>(
    text: &'a str,
    syntax: Syntax,
    report: &mut SheetReport<'_>,
) -> Option<SheetTab<'a>> {
    let evenness = |rows: SheetRows<'a>| {
        let mut counts: HashMap<usize, usize> = HashMap::default();
        let rows = rows.map_while(Result::ok).filter(header::is_candidate);
        for row in rows.take(MAX_TITLES).filter(|row| row.width > 1) {
            *counts.entry(row.width).or_default() += 1;
        }
        let widths = counts.into_iter();
        widths.map(|(width, count)| (count, width)).max()
    };
    split_by(text, syntax, evenness, report)
}

fn split_by<'a, Rank: Ord>(
    text: &'a str,
    syntax: Syntax,
    rank: impl Fn(SheetRows<'a>) -> Rank,
    report: &mut SheetReport<'_>,
) -> Option<SheetTab<'a>> {
    let (separators, at) = separators(text, syntax);
    let rows = |separator| SheetRows {
        text,
        at,
        separator,
        number: 0,
    };
    // Of equal ones, this takes the last.
    let separator = (separators.into_iter().rev()).max_by_key(|one| rank(rows(*one)))?;

    let mut tab = SheetTab {
        name: None,
        separator: Some(separator),
        rows: Vec::new(),
        end: text.len(),
        margin: 0,
        is_hidden: false,
    };
    for row in rows(separator) {
        match row {
            Ok(row) if tab.rows.len() == MAX_ROWS => {
                report.error(&row.bytes, Problem::exceeds(Limit::ListLength));
                return None;
            }
            Ok(row) => tab.rows.push(row),
            Err(UnclosedQuote(at)) => {
                report.error(&(at..at + 1), unclosed_quote());
                return None;
            }
        }
    }
    Some(tab)
}

/// The separators to try, most likely first, and the byte at which the rows start.
fn separators(text: &str, syntax: Syntax) -> (Vec<char>, usize) {
    let line = text.split_inclusive('\n').next().unwrap_or_default();
    let declared = line
        .trim_start_matches([' ', '"'])
        .split_at_checked(4)
        .and_then(|(start, rest)| {
            rest.chars()
                .next()
                .filter(|c| start.eq_ignore_ascii_case("sep=") && !matches!(c, '\n' | '"'))
        });
    match declared {
        Some(separator) => (vec![separator], line.len()),
        None if syntax == Syntax::Tsv => (vec!['\t', ',', ';'], 0),
        None => (vec![',', ';', '\t'], 0),
    }
}

fn unclosed_quote() -> Problem {
    Problem::new("this quote is never closed, so the cell has no end").help(
        "close it; inside quotes, a quote is written twice. If the file was cut off, save it again",
    )
}
