//! Converts between the bytes of a file and the text that a person edits.

use std::{collections::VecDeque, ops::Range};

use bevy_loot_core::{
    Diagnostics,
    format::{FilePath, Syntax},
    internal::{HashMap, encoding},
};
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

/// Returns the text of a new table that drops nothing, or `None` for a workbook.
pub fn new_table(syntax: Syntax) -> Option<&'static str> {
    match syntax {
        Syntax::Ron => Some("(\n    drops: [],\n)\n"),
        Syntax::Json => Some("{\n  \"drops\": []\n}\n"),
        Syntax::Toml => Some("drops = []\n"),
        // A sheet needs a row.
        Syntax::Csv => Some("group,item,weight,chance,amount\n,nothing,,,\n"),
        Syntax::Tsv => Some("group\titem\tweight\tchance\tamount\n\tnothing\t\t\t\n"),
        _ => None,
    }
}

/// Returns the text of a file, with no byte-order mark and with `\n` at the end of each line.
///
/// The file may have mistakes, or be empty. It is an error if it is not UTF-8 or UTF-16 text.
pub fn to_text(path: impl Into<FilePath>, bytes: &[u8]) -> Result<String, Diagnostics> {
    let file = EncodedText::read(path.into(), bytes)?;
    Ok(encoding::with_line_feeds(&file.body))
}

/// Returns the bytes for a new `text` of the file whose bytes were `old`.
///
/// They have its encoding and byte-order mark, and each line keeps its line ending.
pub fn from_text(
    path: impl Into<FilePath>,
    old: &[u8],
    text: &str,
) -> Result<Vec<u8>, Diagnostics> {
    let file = EncodedText::read(path.into(), old)?;
    let body = restore_endings(&file.body, &encoding::with_line_feeds(text));
    let whole = file.head + &body + &file.tail;
    Ok(if file.encoding == UTF_16LE {
        whole.encode_utf16().flat_map(u16::to_le_bytes).collect()
    } else if file.encoding == UTF_16BE {
        whole.encode_utf16().flat_map(u16::to_be_bytes).collect()
    } else {
        whole.into_bytes()
    })
}

/// The shortest stretch of `old` that must be replaced to give `new`, and what replaces it.
pub(crate) fn changed_part<'n>(old: &str, new: &'n str) -> (Range<usize>, &'n str) {
    let same = |(a, b): &(&u8, &u8)| a == b;
    let start = old
        .as_bytes()
        .iter()
        .zip(new.as_bytes())
        .take_while(same)
        .count();
    let start = old.floor_char_boundary(start);
    let [old_rest, new_rest] = [old, new].map(|text| text.as_bytes()[start..].iter().rev());
    let end = old.ceil_char_boundary(old.len() - old_rest.zip(new_rest).take_while(same).count());
    (start..end, &new[start..new.len() - (old.len() - end)])
}

struct EncodedText {
    encoding: &'static Encoding,
    /// Byte-order marks.
    head: String,
    body: String,
    /// The Ctrl-Z of DOS tools.
    tail: String,
}

impl EncodedText {
    fn read(path: FilePath, bytes: &[u8]) -> Result<Self, Diagnostics> {
        let encoding = Encoding::for_bom(bytes)
            .map_or_else(|| encoding::encoding_without_bom(bytes), |(found, _)| found);
        let (whole, is_malformed) = encoding.decode_without_bom_handling(bytes);
        if is_malformed || whole.contains('\0') {
            // The reader explains what is wrong.
            encoding::decode(path, bytes, Syntax::of(path))?;
        }
        let rest = whole.trim_start_matches('\u{FEFF}');
        let body = rest.trim_end_matches('\u{1A}');
        Ok(Self {
            encoding,
            head: whole[..whole.len() - rest.len()].to_owned(),
            body: body.to_owned(),
            tail: rest[body.len()..].to_owned(),
        })
    }
}

/// The lines that have an ending, each with that ending.
fn ended_lines(mut text: &str) -> Vec<(&str, &'static str)> {
    let mut lines = Vec::new();
    while let Some(at) = text.find(['\r', '\n']) {
        let ending = ["\r\r\n", "\r\n", "\r"]
            .into_iter()
            .find(|ending| text[at..].starts_with(ending))
            .unwrap_or("\n");
        lines.push((&text[..at], ending));
        text = &text[at + ending.len()..];
    }
    lines
}

/// A file may mix its line endings. A line that is in both texts keeps its own, also if it has
/// moved. Any other takes that of the line whose place it has.
fn restore_endings(old: &str, new: &str) -> String {
    let old_lines = ended_lines(old);
    let new_lines = ended_lines(new);
    let pairs = old_lines.iter().zip(&new_lines);
    let same_start = pairs.take_while(|(old, new)| old.0 == new.0).count();
    let old_rest = old_lines[same_start..].iter().rev();
    let pairs = old_rest.zip(new_lines[same_start..].iter().rev());
    let same_end = pairs.take_while(|(old, new)| old.0 == new.0).count();

    let mut moved: HashMap<&str, VecDeque<&str>> = HashMap::default();
    for (line, ending) in &old_lines[same_start..old_lines.len() - same_end] {
        moved.entry(line).or_default().push_back(ending);
    }
    let mut text = String::new();
    for (index, (line, _)) in new_lines.iter().enumerate() {
        let from_end = new_lines.len() - index;
        let own = if index < same_start {
            None
        } else if from_end <= same_end {
            Some(old_lines[old_lines.len() - from_end].1)
        } else {
            moved.get_mut(line).and_then(VecDeque::pop_front)
        };
        let replaced = old_lines.get(index).or(old_lines.last());
        text += line;
        text += own.unwrap_or(replaced.map_or("\n", |(_, ending)| ending));
    }
    text + new.rsplit('\n').next().unwrap_or_default()
}
