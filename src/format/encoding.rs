//! Bytes to text.

use super::{Diagnostic, FilePath, Problem, Severity, Source};
use crate::Limit;

/// The file's text, without a byte-order mark and with `\n` ending each line.
pub(super) fn decode(path: FilePath, bytes: &[u8]) -> Result<String, Diagnostic> {
    if bytes.len() as u64 > Limit::FileSize.max() {
        return Err(Problem::past(Limit::FileSize).in_file(Severity::Error, path));
    }
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(bytes);
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    if malformed {
        let at = text.find(char::REPLACEMENT_CHARACTER).unwrap_or_default();
        let problem = Problem::new(format!("this is not {} text", encoding.name())).help("save the file as UTF-8");
        return Err(Source::new(path, text, None).diagnostic(Severity::Error, at..at, problem));
    }
    if text.trim().is_empty() {
        return Err(Diagnostic::new(Severity::Error, path, "the file is empty")
            .with_help("for a table that drops nothing, give it an empty `drops` list"));
    }
    Ok(text)
}
