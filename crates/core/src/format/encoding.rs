//! Decodes the bytes of a file, which must be UTF-8 or UTF-16.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::syntax::Syntax;
use crate::{
    Limit,
    diagnostic::{Diagnostic, FilePath, Problem, Severity, Source, characters},
};

/// Returns the text of a file, with no byte-order mark and with `\n` at the end of each line.
pub fn decode(path: FilePath, bytes: &[u8], syntax: Option<Syntax>) -> Result<String, Diagnostic> {
    decode_as(path, bytes, syntax, None)
}

/// A mapping file may give the `encoding` of its sheet. A byte-order mark overrides it.
pub(super) fn decode_as(
    path: FilePath,
    bytes: &[u8],
    syntax: Option<Syntax>,
    encoding: Option<&'static Encoding>,
) -> Result<String, Diagnostic> {
    if bytes.len() as u64 > Limit::FileSize.max() {
        let problem = Problem::exceeds(Limit::FileSize).help("split it into several files");
        return Err(Diagnostic::from_problem(Severity::Error, path, problem));
    }
    let (text, encoding, is_malformed) = decode_with(bytes, encoding);
    if text.chars().all(|c| characters::is_blank(c) || c == '\0') {
        return Err(empty_file(path, syntax));
    }
    let (at, message) = if is_malformed {
        let at = text.find(char::REPLACEMENT_CHARACTER).unwrap_or_default();
        let name = encoding.name();
        (
            at,
            format!("this is not valid {name}: the file has another encoding, or is cut off"),
        )
    } else if let Some(at) = text.find('\0') {
        (
            at,
            "the file has zero bytes in it: a save failed, or it is UTF-32 or not text".into(),
        )
    } else if text.starts_with("{\\rtf") {
        // Its markup could otherwise be read as the cells of a sheet.
        (0, "this file is rich text (.rtf), not plain text".into())
    } else {
        return Ok(text);
    };
    let problem = Problem::new(message).help(match syntax {
        Some(Syntax::Csv | Syntax::Tsv) => {
            "save it as UTF-8; in Excel, choose \"CSV UTF-8\"; a workbook needs the ending .loot.xlsx or .loot.ods; a mapping file can give its `encoding`"
        }
        _ => "save it as UTF-8",
    });
    Err(Source::new(path, text).diagnostic(Severity::Error, at..at + 3, problem))
}

/// Returns the text, its encoding, and whether any bytes are not valid in that.
pub fn decode_lossy(bytes: &[u8]) -> (String, &'static Encoding, bool) {
    decode_with(bytes, None)
}

fn decode_with(
    bytes: &[u8],
    encoding: Option<&'static Encoding>,
) -> (String, &'static Encoding, bool) {
    let encoding = encoding.unwrap_or_else(|| encoding_without_bom(bytes));
    let (text, encoding, is_malformed) = encoding.decode(bytes);
    // Tools that join files leave a second byte-order mark, and DOS tools end a file with Ctrl-Z.
    let text = text.trim_start_matches('\u{FEFF}');
    let text = with_line_feeds(text.trim_end_matches('\u{1A}'));
    (text, encoding, is_malformed)
}

/// Replaces every kind of line ending with `\n`.
pub fn with_line_feeds(text: &str) -> String {
    text.replace("\r\r\n", "\n")
        .replace("\r\n", "\n")
        .replace('\r', "\n")
}

pub(super) fn empty_file(path: FilePath, syntax: Option<Syntax>) -> Diagnostic {
    Diagnostic::new(Severity::Error, path, "the file is empty").with_help(match syntax {
        Some(Syntax::Csv | Syntax::Tsv) => {
            "a sheet needs a row of headers, such as `item,weight`, and a row below it"
        }
        _ if path.is_plan() => "a plan needs `stages`, each with `sources` and an `until`",
        _ => "for a table that drops nothing, give it an empty `drops` list",
    })
}

/// The encoding to use if the file has no byte-order mark.
///
/// The format accepts UTF-16 without one. There, each ASCII character has a zero byte, always on
/// the same side. A valid UTF-8 table has no zero byte.
pub fn encoding_without_bom(bytes: &[u8]) -> &'static Encoding {
    let pairs = || bytes.chunks_exact(2).take(512);
    let big_endian = pairs().filter(|pair| matches!(pair, [0, 1..=255])).count();
    let little_endian = pairs().filter(|pair| matches!(pair, [1..=255, 0])).count();
    let ascii = big_endian.max(little_endian);
    if ascii < 2 || ascii * 4 < pairs().count() {
        UTF_8
    } else if big_endian > little_endian {
        UTF_16BE
    } else {
        UTF_16LE
    }
}
