//! Standard output, standard error and files. Colour is stripped unless it goes to a terminal.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use anstyle::{AnsiColor, Style};
use bevy_loot::format::printable;

use crate::failure::Failure;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
const WARY: Style = AnsiColor::Yellow.on_default().bold();

fn send(mut out: impl Write, text: &str) -> Result<(), Failure> {
    out.write_all(text.as_bytes())
        .and_then(|()| out.flush())
        .map_err(|error| match error.kind() {
            io::ErrorKind::BrokenPipe => Failure::PipeClosed,
            _ => Failure::Input(format!("cannot write the output: {error}")),
        })
}

pub fn styled(text: &str) -> Result<(), Failure> {
    send(anstream::stdout().lock(), text)
}

pub fn text(text: &str) -> Result<(), Failure> {
    send(io::stdout().lock(), text)
}

pub fn json(document: &impl serde::Serialize) -> Result<(), Failure> {
    text(&(to_json(document) + "\n"))
}

/// JSON leaves some characters bare that steer a terminal. They can only stand in strings, where an escape means the same.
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

/// A message that cannot be shown is not worth failing for.
pub fn rendered(messages: &str) {
    send(anstream::stderr().lock(), messages).ok();
}

pub fn error(message: &str) {
    rendered(&format!("{BAD}error{BAD:#}: {}\n", printable(message)));
}

pub fn warn(message: &str) {
    rendered(&format!("{WARY}warning{WARY:#}: {}\n", printable(message)));
}

pub fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    fs::read(path).map_err(|error| Failure::path("read", path, error))
}

/// A file to write whole or not at all.
#[derive(PartialEq, Eq)]
pub struct Destination(PathBuf);

impl Destination {
    /// Refuses an input or an existing table, before any long work is done.
    pub fn new(path: &Path, inputs: &[PathBuf]) -> Result<Self, Failure> {
        if path.is_file() && crate::project::is_table_file(path) {
            return Err(Failure::path("write", path, "it is a table file"));
        }
        Self::replacing(path, inputs)
    }

    /// Refuses only an input.
    pub fn replacing(path: &Path, inputs: &[PathBuf]) -> Result<Self, Failure> {
        let real = fs::canonicalize(path).or_else(|_| std::path::absolute(path));
        let real = real.map_err(|error| Failure::path("write", path, error))?;
        if inputs
            .iter()
            .any(|input| fs::canonicalize(input).is_ok_and(|input| input == real))
        {
            return Err(Failure::path(
                "write",
                path,
                "it is an input of this command",
            ));
        }
        if real.is_dir() {
            return Err(Failure::path("write", path, "it is a folder"));
        }
        if !real.parent().is_some_and(Path::is_dir) {
            return Err(Failure::path("write", path, "its folder does not exist"));
        }
        Ok(Self(real))
    }

    pub fn write(&self, text: &str) -> Result<(), Failure> {
        self.replace(text)
            .map_err(|error| Failure::path("write", &self.0, error))
    }

    fn replace(&self, text: &str) -> io::Result<()> {
        let existing = fs::metadata(&self.0).ok();
        // A device or a pipe must be written to, never replaced.
        if existing
            .as_ref()
            .is_some_and(|existing| !existing.is_file())
        {
            return fs::write(&self.0, text);
        }
        let folder = self.0.parent().unwrap_or(Path::new("."));
        let mut draft =
            tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
        draft.write_all(text.as_bytes())?;
        if let Some(existing) = existing {
            draft.as_file().set_permissions(existing.permissions())?;
        }
        draft.as_file().sync_all()?;
        draft
            .persist(&self.0)
            .map(drop)
            .map_err(|failed| failed.error)
    }
}

/// Writes to the file if there is one, and else to standard output.
pub fn deliver(destination: Option<&Destination>, content: &str) -> Result<(), Failure> {
    destination.map_or_else(|| text(content), |file| file.write(content))
}
