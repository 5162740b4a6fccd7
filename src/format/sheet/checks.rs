//! Detects values that a spreadsheet or an unquoted comma has changed, so that none is misread.

use super::{
    cells::{SheetCell, SheetRow},
    columns::SheetColumn,
    header::SheetHeader,
    report::SheetReport,
};
use crate::diagnostic::Problem;

/// The first three letters of the months, in English, German, French, Spanish, Portuguese, Italian, Dutch and Russian.
const MONTHS: &str = "jan feb mar apr may jun jul aug sep oct nov dec jän mär mrz mai okt dez fév avr jui aoû déc \
    ene abr ago dic fev set out gen mag giu lug ott mrt mei янв фев мар апр май мая июн июл авг сен окт ноя дек";

/// Returns `true` for a date, such as `02-May`, `Jan-50`, `2月5日` or `5/2/2025`.
pub(super) fn is_date(text: &str) -> bool {
    let is_number = |part: &str| {
        (1..=4).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_digit())
    };
    let is_month = |part: &str| {
        let start: String = part.chars().take(3).flat_map(char::to_lowercase).collect();
        let is_short = part.chars().count() <= 5 || part.starts_with(char::is_uppercase);
        is_short
            && part.chars().all(char::is_alphabetic)
            && MONTHS.split(' ').any(|month| month == start)
    };
    // A time of day may follow.
    let date = text
        .split_once(':')
        .and_then(|(date, _)| date.rsplit_once([' ', 'T']))
        .map_or(text, |(date, _)| date);
    let parts: Vec<_> = date
        .split(['-', '/', '.', ' ', ','])
        .filter(|part| !part.is_empty())
        .take(4)
        .collect();
    let numbers = parts.iter().filter(|part| is_number(part)).count();
    match parts[..] {
        _ if text.starts_with(|c: char| c.is_ascii_digit()) && text.contains(['月', '월']) => {
            true
        }
        // Groups of three digits are thousands.
        [_, middle, last] if numbers == 3 => {
            middle.len() <= 2
                && last.len() != 3
                && ['-', '/', '.']
                    .iter()
                    .any(|mark| date.matches(*mark).count() == 2)
        }
        [_, _] | [_, _, _] => {
            numbers == parts.len() - 1
                && parts.iter().any(|part| is_month(part))
                && !text.contains(" out of ")
        }
        _ => false,
    }
}

pub(super) fn date_error(text: &str, column: SheetColumn) -> Problem {
    let (meant, safe) = if column == SheetColumn::Chance {
        ("1/50", "1 in 50")
    } else {
        ("2-5", "2~5")
    };
    Problem::new(format!(
        "`{text}` is a date: the spreadsheet converted a value such as {meant}"
    ))
    .help(format!(
        "format the column as Text and type the value again, or write it as {safe}"
    ))
}

/// Returns `true` for the most common errors of a formula, and those that have no `!` or `?`.
pub(super) fn is_known_error_value(text: &str) -> bool {
    const VALUES: &str = "#N/A #NAME? #REF! #VALUE! #DIV/0! #NUM! #NULL! #SPILL! #CALC! #ERROR! \
        #NV #BEZUG! #WERT! #ZAHL! #N/D #NOM? #¡REF! #N/B #I/T #Н/Д #Δ/Υ #YOK #BRAK #HIÁNYZIK \
        #NENÍ_K_DISPOZICI #NEDOSTUPNÝ #GETTING_DATA";
    text.starts_with('#') && VALUES.split(' ').any(|value| value == text)
}

/// Returns `true` for what a spreadsheet in any language shows when a formula fails: a word in
/// capital letters such as `#ЗНАЧ!`, or a code from LibreOffice such as `Err:502`.
pub(super) fn is_error_value(text: &str) -> bool {
    const CODE_PREFIXES: [&str; 7] = ["Err", "Erro", "Error", "Errore", "Fehler", "Fout", "Ошибка"];
    if let Some((prefix, code)) = text.split_once(':') {
        return CODE_PREFIXES.contains(&prefix.trim_end())
            && matches!(code.trim_start().parse(), Ok(500..600));
    }
    let Some(word) = text
        .strip_prefix('#')
        .and_then(|rest| rest.strip_suffix(['!', '?']))
    else {
        return is_known_error_value(text);
    };
    word.contains(char::is_uppercase)
        && word
            .trim_end()
            .chars()
            .all(|c| c.is_uppercase() || "¡¿/0_.".contains(c))
}

pub(super) fn error_value(text: &str) -> Problem {
    let help =
        "fix that formula; to keep a loot formula as text, type an apostrophe before its `=`";
    Problem::new(format!("`{text}` is the error of a spreadsheet's formula")).help(help)
}

pub(super) fn is_total(label: &str) -> bool {
    const WORDS: [&str; 10] = [
        "total",
        "totals",
        "subtotal",
        "grand total",
        "sum",
        "summe",
        "gesamt",
        "合计",
        "总计",
        "小计",
    ];
    WORDS
        .iter()
        .any(|word| word.eq_ignore_ascii_case(label.trim_end_matches([':', '：'])))
}

/// Rejects a cell that the spreadsheet has changed, or that belongs in another column.
pub(super) fn check_text(text: &str, column: SheetColumn) -> Result<(), Problem> {
    let is_numeric = text.starts_with(|c: char| c.is_ascii_digit() || c == '~');
    let has_only = |signs: &str| {
        is_numeric
            && text
                .chars()
                .all(|c| c.is_ascii_digit() || signs.contains(c))
    };
    match column {
        SheetColumn::Note => Ok(()),
        _ if is_error_value(text) => Err(error_value(text)),
        SheetColumn::Item if has_only(".,E+") && text.contains("E+") => Err(Problem::new(format!(
            "`{text}` is a long id that the spreadsheet has rounded"
        ))
        .help("format the column as Text and type the id again")),
        SheetColumn::Rarity
            if has_only("~.,/% in") && (text.contains(['/', '%']) || text.contains(" in ")) =>
        {
            Err(Problem::new(format!(
                "`{text}` is a chance, and this column is for names such as `rare`"
            ))
            .help("rename the column to `chance`"))
        }
        _ => Ok(()),
    }
}

/// Rejects a row whose cells are not under the right headers.
pub(super) fn check_alignment(
    header: &SheetHeader<'_>,
    row: &SheetRow<'_>,
    report: &mut SheetReport<'_>,
) {
    let help = format!(
        "a value with `{}` in it needs double quotes around it",
        header.separator
    );
    let is_wide = row.width > header.row.width;
    let is_split = |pair: &&[SheetCell<'_>]| {
        let [left, right] = pair else { return false };
        let holds = |cell: &SheetCell<'_>, wanted: fn(SheetColumn) -> bool| {
            header
                .columns()
                .any(|(heading, index)| index == cell.index && wanted(heading.column))
        };
        let is_three_digits =
            right.text.len() == 3 && right.text.bytes().all(|byte| byte.is_ascii_digit());
        let is_misplaced = is_wide
            || right.text.starts_with('0')
            || holds(right, |column| column == SheetColumn::Note);
        header.separator == ','
            && left.bytes.end + 1 == right.bytes.start
            && is_three_digits
            && is_misplaced
            && holds(left, SheetColumn::holds_numbers)
    };
    if let Some([left, right]) = row.cells.windows(2).find(is_split) {
        let message = format!(
            "`{},{}` looks like one value that its comma has split in two",
            left.text, right.text
        );
        report.error(
            &(left.bytes.start..right.bytes.end),
            Problem::new(message).help(help),
        );
    } else if let Some(cell) = row
        .cells
        .iter()
        .find(|cell| header.row.at(cell.index).is_none())
    {
        let problem = Problem::new(format!("`{}` has no header above it", cell.text));
        if cell.index >= header.row.width {
            report.error(&cell.bytes, problem.help(help));
        } else if cell.index > header.row.cells[0].index {
            report.warn(
                &cell.bytes,
                problem.help("it is not read; give its column the header `note` or `#`"),
            );
        }
    }
}
