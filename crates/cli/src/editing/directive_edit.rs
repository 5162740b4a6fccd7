//! Changes one `key=value` in the raw text of a directive.

use std::ops::Range;

use bevy_loot_core::internal::{Problem, split_assignment};

const DELIMITERS: [char; 6] = [',', ';', '，', '\t', '\n', '"'];

/// Returns `row` with `key` set to `text`, or without that key if `text` is empty.
pub(super) fn set(row: &str, separator: char, key: &str, text: &str) -> Result<String, Problem> {
    let is_syntax = |c: char| c != ',' && (c == separator || c == '\r' || DELIMITERS.contains(&c));
    let has_key = text
        .split(',')
        .skip(1)
        .any(|part| split_assignment(part).is_some());
    let has_formula = text
        .split(',')
        .skip(1)
        .any(|part| part.trim_start().starts_with(['=', '+', '-', '@']));
    if text.contains(is_syntax) || has_key || has_formula {
        let problem = Problem::new(format!("a `#` row cannot hold `{text}` as one value"));
        return Err(problem.help("leave out quotes, line breaks, `;` and a second `=`"));
    }
    let parts = parts(row, separator);
    let key_of = |part: &Range<usize>| Some(split_assignment(&row[part.clone()])?.0);
    let mut new = row.to_owned();
    let Some(first) = parts.iter().position(|part| key_of(part) == Some(key)) else {
        if let Some(last) = parts.last().filter(|_| !text.is_empty()) {
            new.insert_str(last.end, &format!(", {key}={text}"));
        }
        return Ok(new);
    };
    // A part without a key continues the value, as in `items=sword, shield`.
    let more = parts[first + 1..]
        .iter()
        .take_while(|part| key_of(part).is_none());
    let end = more.last().unwrap_or(&parts[first]).end;
    let value = split_assignment(&row[parts[first].clone()]).map_or(0, |(_, value)| value.len());
    let mut bytes = parts[first].end - value..end;
    if text.is_empty() {
        bytes.start = parts[first].start;
        if first > 0 && !row[parts[first - 1].end..bytes.start].contains('"') {
            bytes.start = parts[first - 1].end;
        }
    }
    new.replace_range(bytes, text);
    Ok(new)
}

/// The bytes of each piece of text between delimiters, after the directive's word.
fn parts(row: &str, separator: char) -> Vec<Range<usize>> {
    let rest = row.split_once([':', '：']).map_or("", |(_, rest)| rest);
    let parts = rest.split(|c| c == separator || DELIMITERS.contains(&c));
    let bytes = |part: &str| {
        let start = part.as_ptr().addr() - row.as_ptr().addr();
        start..start + part.len()
    };
    (parts.map(str::trim).filter(|part| !part.is_empty()))
        .map(bytes)
        .collect()
}
