//! Bytes to text.
//!
//! A legacy code page is named and refused. A guess from the few words of a table is too often wrong to read it by.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::Syntax;
use crate::{
    Limit,
    diagnostic::{Diagnostic, FilePath, Problem, Severity, Source, characters},
};

/// The file's text, without a byte-order mark and with `\n` ending each line.
pub(super) fn decode(
    path: FilePath,
    bytes: &[u8],
    syntax: Option<Syntax>,
) -> Result<String, Diagnostic> {
    let whole_file = |problem: Problem| problem.in_file(Severity::Error, path);
    if bytes.len() as u64 > Limit::FileSize.max() {
        return Err(whole_file(
            Problem::exceeds(Limit::FileSize).help("split it into several files"),
        ));
    }
    let advice = match syntax {
        Some(Syntax::Csv | Syntax::Tsv) => {
            "save it as UTF-8; in Excel, that is the type \"CSV UTF-8\""
        }
        _ => "save it as UTF-8",
    };
    if let Some(kind) = foreign_kind(bytes) {
        return Err(whole_file(
            Problem::new(format!("this file is {kind}")).help(advice),
        ));
    }
    let (text, encoding, malformed) = unmarked_encoding(bytes).decode(bytes);
    // Tools that join files leave a second mark, and DOS tools end with Ctrl-Z.
    let text = text
        .trim_start_matches('\u{FEFF}')
        .trim_end_matches('\u{1A}');
    let text = text
        .replace("\r\r\n", "\n")
        .replace("\r\n", "\n")
        .replace('\r', "\n");
    if text.chars().all(|c| characters::is_blank(c) || c == '\0') {
        return Err(whole_file(empty(syntax)));
    }
    let (at, problem) = if malformed {
        let at = text.find(char::REPLACEMENT_CHARACTER).unwrap_or_default();
        (at, malformation(bytes, encoding).help(advice))
    } else if let Some(at) = text.find('\0') {
        (
            at,
            Problem::new("the file has zero bytes in it, as a save that failed leaves them")
                .help("save it again"),
        )
    } else {
        return Ok(text);
    };
    Err(Source::new(path, text, None).diagnostic(Severity::Error, at..at + 3, problem))
}

pub(super) fn empty(syntax: Option<Syntax>) -> Problem {
    Problem::new("the file is empty").help(match syntax {
        Some(Syntax::Csv | Syntax::Tsv) => {
            "a sheet needs a row of headers, such as `item,weight`, and a row below it"
        }
        _ => "for a table that drops nothing, give it an empty `drops` list",
    })
}

fn foreign_kind(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => Some("UTF-32"),
        [b'P', b'K', 3, 4, ..] => Some("a workbook (.xlsx or .ods) or a zip archive, not text"),
        [0xD0, 0xCF, 0x11, 0xE0, ..] => Some("an Excel workbook (.xls), not text"),
        [b'{', b'\\', b'r', b't', b'f', ..] => Some("rich text (.rtf), not plain text"),
        _ => None,
    }
}

/// In UTF-16, each ASCII character has a zero byte, always on the same side.
fn unmarked_encoding(bytes: &[u8]) -> &'static Encoding {
    let pairs = || bytes.chunks_exact(2).take(512);
    let ascii = |zero: usize| {
        pairs()
            .filter(|pair| pair[zero] == 0 && pair[1 - zero] != 0)
            .count()
    };
    match (ascii(0), ascii(1)) {
        (big, little) if big.max(little) < 2 || big.max(little) * 4 < pairs().count() => UTF_8,
        (big, little) if big > little => UTF_16BE,
        _ => UTF_16LE,
    }
}

fn malformation(bytes: &[u8], encoding: &'static Encoding) -> Problem {
    const SAMPLE: usize = 1 << 16;
    let Some(error) = std::str::from_utf8(bytes)
        .err()
        .filter(|_| encoding == UTF_8)
    else {
        return Problem::new(format!(
            "this {} text is damaged or cut off",
            encoding.name()
        ));
    };
    let (good, rest) = bytes.split_at(error.valid_up_to());
    if error.error_len().is_none() {
        return Problem::new(
            "the file ends in the middle of a character: it is cut off, or it is not UTF-8",
        );
    }
    // A short run of another encoding can pass for UTF-8 by chance.
    let is_mixed = good
        .iter()
        .rposition(|byte| *byte == b'\n')
        .is_some_and(|line| !good[..line].is_ascii());
    let start = good.iter().rposition(u8::is_ascii).unwrap_or(0);
    let mut detector = chardetng::EncodingDetector::new();
    detector.feed(
        &bytes[start..good.len() + rest.len().min(SAMPLE)],
        rest.len() <= SAMPLE,
    );
    let guess = detector
        .guess(None, false)
        .name()
        .replace("windows", "Windows");
    Problem::new(match is_mixed {
        true => format!("the file starts as UTF-8, but this part looks like {guess}"),
        false => format!("this file is not UTF-8: it looks like {guess}, a legacy code page"),
    })
}
