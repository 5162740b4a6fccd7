//! Detects values that a spreadsheet has changed, so that none is misread.

use super::{
    cells::{CellKind, SheetCell, SheetRow},
    columns::SheetColumn,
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

/// Whether a spreadsheet would change this text as it opens a CSV file, as it does `007`, `1-2`,
/// `MAR1` and `true`.
pub(super) fn would_be_converted(text: &str) -> bool {
    // Excel shows a longer number with an exponent, and saves it so.
    let is_kept = text
        .parse::<u64>()
        .is_ok_and(|whole| whole.to_string() == text && text.len() <= 11);
    let is_numeric = text.contains(|c: char| c.is_ascii_digit())
        && text.starts_with(|c: char| c.is_ascii_digit() || ".,$(".contains(c))
        && text
            .chars()
            .all(|c| c.is_ascii_digit() || ".,:/-+%$() eE".contains(c));
    let month = text.trim_matches(|c: char| c.is_ascii_digit());
    let is_day = month.len() < text.len() && is_date(&format!("1-{month}"));
    let is_switch = ["true", "false"]
        .iter()
        .any(|word| word.eq_ignore_ascii_case(text));
    !is_kept && (is_numeric || is_day || is_switch || is_date(text))
}

/// A name without the apostrophe that keeps a spreadsheet from changing it.
pub(super) fn unescape_name(text: &str) -> &str {
    let name = text
        .strip_prefix('\'')
        .filter(|name| would_be_converted(name));
    name.unwrap_or(text)
}

pub(super) fn date_error(text: &str, column: SheetColumn) -> Problem {
    let (meant, safe) = if column == SheetColumn::Chance {
        ("1/50", "1 in 50")
    } else if column == SheetColumn::Die {
        ("1-3", "1~3")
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

pub(super) fn repeats_headers(row: &SheetRow<'_>, headers: &SheetRow<'_>) -> bool {
    let repeats = |cell: &SheetCell<'_>| {
        headers
            .at(cell.index)
            .is_some_and(|above| above.text == cell.text)
    };
    row.cells.len() >= headers.cells.len().min(2) && row.cells.iter().all(repeats)
}

/// Returns `true` for a row of dashes, or a Markdown fence.
pub(super) fn is_line(row: &SheetRow<'_>) -> bool {
    row.cells
        .iter()
        .all(|cell| cell.text.chars().all(|c| "`-–—=_*".contains(c)))
}

/// Returns `true` for a row such as `string,int,float`, which tools for game data put under the
/// headers. Alone, `string` is an item.
pub(super) fn is_row_of_types(row: &SheetRow<'_>) -> bool {
    const TYPES: &str = "string str text char varchar int integer uint long ulong short byte i u f \
        float double decimal number num real bool boolean enum list array";
    let is_type = |cell: &SheetCell<'_>| {
        // As in `int32`, `int[]`, `list<int>` and `varchar(20)`.
        let name = cell
            .text
            .split(['[', '<', '(', '?'])
            .next()
            .unwrap_or_default();
        let word = name.trim_end_matches(|c: char| c.is_ascii_digit());
        name.len() > 1
            && TYPES
                .split(' ')
                .any(|known| known.eq_ignore_ascii_case(word))
    };
    let has_digit = |cell: &SheetCell<'_>| cell.text.starts_with(|c: char| c.is_ascii_digit());
    if row.cells.iter().any(has_digit) {
        return false;
    }
    // The others may be the game's own types, such as `ItemId`.
    let types = row.cells.iter().filter(|cell| is_type(cell)).count();
    types > 1 && 2 * types > row.cells.len()
}

/// Reads a cell that is ticked or not.
pub(super) fn yes_or_no(text: &str) -> Option<bool> {
    match text.to_lowercase().as_str() {
        "true" | "yes" | "y" | "x" | "1" | "✓" | "✔" | "wahr" | "ja" | "是" => Some(true),
        "false" | "no" | "n" | "0" | "falsch" | "nein" | "否" => Some(false),
        _ => None,
    }
}

/// Returns `true` for what people and programs write where there is no value.
pub(super) fn is_placeholder(text: &str) -> bool {
    ["-", "–", "—", "none", "null", "nil"]
        .iter()
        .any(|word| word.eq_ignore_ascii_case(text))
}

/// Warns about `0.00%`. A CSV file keeps what a cell shows, so a small chance may have been there.
pub(super) fn rounded_to_zero(cell: &SheetCell<'_>) -> Option<Problem> {
    let digits = cell.text.trim_end_matches(['%', '％', '‰']).trim_end();
    let decimals = digits.strip_prefix('0')?.strip_prefix(['.', ','])?;
    // Programs write a true zero as `0.0`.
    let is_from_program = cell.text == "0.0";
    let is_zero = !decimals.is_empty() && decimals.chars().all(|c| c == '0');
    if !is_zero || is_from_program {
        return None;
    }
    let message = format!(
        "`{}` never drops, and may be a small number that the spreadsheet has rounded",
        cell.text
    );
    Some(Problem::new(message).help(
        "a CSV file keeps only the digits that a cell shows: show more of them, write it as \
         `1 in 25000`, or save a workbook; if it should never drop, write 0",
    ))
}

/// Warns about an item's id that more often means something else.
pub(super) fn unlikely_item(text: &str) -> Option<Problem> {
    let is_pair = text.contains(':') && text.chars().all(|c| c.is_ascii_digit() || c == ':');
    let is_type = text.ends_with("[]") || (text.contains('<') && text.ends_with('>'));
    if is_pair || text.contains([';', '|']) || (text.contains(',') && !text.contains(' ')) {
        Some(list_of_items(text))
    } else if let Some(id) = text
        .strip_suffix(".0")
        .filter(|id| id.parse::<u64>().is_ok())
    {
        let problem = Problem::new(format!("the item `{text}` is not the item `{id}`"));
        Some(
            problem
                .help("a script may have added the `.0`: save the ids as whole numbers or as text"),
        )
    } else if is_type {
        let problem = Problem::new(format!(
            "`{text}` looks like a type, and is read as an item"
        ));
        Some(problem.help(SECOND_HEADER_HELP))
    } else {
        is_placeholder(text).then(|| empty_slot(text))
    }
}

pub(super) const SECOND_HEADER_HELP: &str = "start each row that is not a drop with `#`, or give \
    the `first_row` of the drops in a mapping file";

fn list_of_items(text: &str) -> Problem {
    Problem::new(format!("`{text}` looks like a list, and not like one item")).help(
        "give each item a row, or split the cell in a mapping file, with a role such as \
         \"<item>,...\" or \"<item>:<amount>;...\"",
    )
}

pub(super) fn empty_slot(text: &str) -> Problem {
    Problem::new(format!("`{text}` looks like an empty slot, and not like an item")).help(format!(
        "for no drop, write `nothing`, or give a mapping file `values: {{\"item\": {{\"{text}\": \"none\"}}}}`; \
         its weight is then a share that drops nothing, so if the game skips the slot, map it to \"ignore\""
    ))
}

/// Rejects a cell that the spreadsheet has changed, or that belongs in another column.
pub(super) fn check_cell(cell: &SheetCell<'_>, column: SheetColumn) -> Result<(), Problem> {
    let text = cell.text.as_ref();
    let is_numeric = text.starts_with(|c: char| c.is_ascii_digit() || c == '~');
    let has_only = |signs: &str| {
        is_numeric
            && text
                .chars()
                .all(|c| c.is_ascii_digit() || signs.contains(c))
    };
    // A spreadsheet keeps 15 digits of a number.
    let is_rounded = (has_only(".,E+") && text.contains("E+"))
        || (cell.kind == CellKind::Number && has_only("") && text.len() > 15);
    match column {
        SheetColumn::Note => Ok(()),
        _ if cell.kind == CellKind::Error || is_error_value(text) => Err(error_value(text)),
        _ if cell.kind == CellKind::Date => Err(date_error(text, column)),
        _ if cell.kind == CellKind::NoResult => Err(Problem::new(
            "this cell has a formula, but the file does not have its result",
        )
        .help("open the workbook in a spreadsheet program, recalculate it, and save it")),
        SheetColumn::Item if is_rounded => Err(Problem::new(format!(
            "`{text}` is a long id that the spreadsheet has rounded"
        ))
        .help("format the column as Text and type the id again")),
        SheetColumn::Item if has_only(",;|: ") && text.contains([',', ';', '|']) => {
            Err(list_of_items(text))
        }
        SheetColumn::Item
            if !cell.is_indirect
                && text.starts_with('-')
                && text.trim_end_matches(".0").parse::<i64>().is_ok() =>
        {
            Err(empty_slot(text).also(&format!("if it is an item, map it to \"{text}\"")))
        }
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
