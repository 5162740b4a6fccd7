//! Writes to standard output and standard error. Colour is used only on a terminal.

use std::{
    collections::BTreeSet,
    io::{self, IsTerminal, Write},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use anstyle::{AnsiColor, Style};
use bevy_loot_core::{Symbol, format::printable};

use super::progress;
use crate::failure::Failure;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();

static IS_CLOSED: AtomicBool = AtomicBool::new(false);

/// Whether the reader of the output has closed it, as `head` does. Endless output then stops.
pub fn is_closed() -> bool {
    IS_CLOSED.load(Relaxed)
}

fn send(mut out: impl Write, text: &str) -> Result<(), Failure> {
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        // The command goes on, so that its exit status is still its verdict.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => IS_CLOSED.store(true, Relaxed),
        Err(error) => return Err(Failure::Input(format!("cannot write the output: {error}"))),
        Ok(()) => {}
    }
    Ok(())
}

pub fn styled(text: &str) -> Result<(), Failure> {
    progress::finish();
    send(anstream::stdout().lock(), text)
}

/// Writes a part of a long output. Progress stays visible if the output is redirected.
pub fn styled_part(text: &str) -> Result<(), Failure> {
    if io::stdout().is_terminal() {
        progress::finish();
    }
    send(anstream::stdout().lock(), text)
}

pub fn text(text: &str) -> Result<(), Failure> {
    progress::finish();
    send(io::stdout().lock(), text)
}

pub fn json(document: &impl serde::Serialize) -> Result<(), Failure> {
    text(&(to_json(document) + "\n"))
}

/// JSON allows some characters that control a terminal, so this escapes them. They can only occur
/// in strings, where an escape has the same meaning.
pub fn to_json(document: &impl serde::Serialize) -> String {
    let json = serde_json::to_string_pretty(document).expect("every key is text");
    let mut escaped = String::with_capacity(json.len());
    for c in json.chars() {
        if c > '~' && printable(c.encode_utf8(&mut [0; 4])).starts_with('\\') {
            escaped += &format!("\\u{:04x}", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// Writes styled text to standard error. A failure to write it is ignored.
pub fn message(text: &str) {
    progress::suspend(|| anstream::stderr().lock().write_all(text.as_bytes())).ok();
}

pub fn error(text: &str) {
    message(&format!("{BAD}error{BAD:#}: {}\n", printable(text)));
}

pub fn warn(text: &str) {
    message(&format!(
        "{WARNING}warning{WARNING:#}: {}\n",
        printable(text)
    ));
}

/// Warns that the figures leave out rules that only the game can run.
pub fn warn_of_custom_rules(names: impl IntoIterator<Item = Symbol>) {
    for name in names.into_iter().collect::<BTreeSet<_>>() {
        warn(&format!(
            "only the game can run the custom rule `{name}`, so here it drops nothing"
        ));
    }
}

pub fn failure(failure: &Failure) {
    match failure {
        Failure::Usage(text) | Failure::Input(text) => error(text),
        Failure::Tables(errors) => message(errors),
    }
}
