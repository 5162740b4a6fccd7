//! Characters that look like ASCII or are invisible. They come from input methods, word processors
//! and web pages.

#![allow(missing_docs, reason = "only `internal` exports these")]

use std::borrow::Cow;

use unicode_normalization::{UnicodeNormalization, is_nfc};

/// Returns the ASCII character that `c` looks like, or `c` itself.
pub(crate) fn to_ascii(c: char) -> char {
    match c {
        '\u{FF01}'..='\u{FF5E}' => char::from((c as u32 - 0xFEE0) as u8),
        '\u{2010}'..='\u{2015}' | '\u{2212}' => '-',
        '\u{301C}' | '\u{223C}' | '≈' => '~',
        '\u{2044}' | '\u{2215}' | '÷' => '/',
        '‘' | '’' | '‚' => '\'',
        '“' | '”' | '„' | '«' | '»' => '"',
        '×' => '*',
        '。' => '.',
        '、' => ',',
        '【' => '[',
        '】' => ']',
        '﹪' => '%',
        _ if c.is_whitespace() && !c.is_ascii() => ' ',
        _ => c,
    }
}

/// Zero-width spaces, direction marks and byte-order marks.
pub(crate) fn is_invisible(c: char) -> bool {
    matches!(
        c,
        '\u{200B}' | '\u{200E}' | '\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2060}' | '\u{FEFF}'
    )
}

pub(crate) fn is_blank(c: char) -> bool {
    c.is_whitespace() || is_invisible(c)
}

pub fn trim(text: &str) -> &str {
    text.trim_matches(is_blank)
}

/// Trims `text`, removes invisible characters, and replaces look-alike characters with ASCII.
pub fn normalize_symbols(text: &str) -> Cow<'_, str> {
    let text = trim(text);
    if text.is_ascii() {
        text.into()
    } else {
        text.chars()
            .filter(|c| !is_invisible(*c))
            .map(to_ascii)
            .collect()
    }
}

/// Trims an id and composes its accents (NFC), so that two ids that look the same are equal.
pub fn normalize_name(name: &str) -> Cow<'_, str> {
    let name = trim(name);
    if name.is_ascii() || is_nfc(name) {
        name.into()
    } else {
        name.nfc().collect()
    }
}

/// Removes the differences that are easy to miss in a name: letter case, full-width letters, and
/// punctuation at the end.
pub(crate) fn loose_name(name: &str) -> Cow<'_, str> {
    if name
        .bytes()
        .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'_')
    {
        return name.into();
    }
    normalize_symbols(name)
        .trim_end_matches(['.', ',', ';'])
        .to_lowercase()
        .into()
}
