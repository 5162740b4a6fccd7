//! How a command ends.

use std::{fmt::Display, path::Path, process::ExitCode};

use bevy_loot::format::did_you_mean;

use crate::output;

pub type Outcome = Result<Status, Failure>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Fine,
    Faulty,
    Misused,
}

impl Status {
    pub fn fine_if(is_fine: bool) -> Self {
        if is_fine { Self::Fine } else { Self::Faulty }
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(status as u8)
    }
}

pub enum Failure {
    /// The command line is wrong.
    Usage(String),
    /// An input is wrong.
    Input(String),
    /// Tables have these errors, already rendered.
    Tables(String),
    /// Whoever read the output has had enough.
    PipeClosed,
}

impl Failure {
    pub fn usage(message: impl Into<String>) -> Self {
        Self::Usage(message.into())
    }

    /// A path on the command line cannot be used.
    pub fn path(verb: &str, path: &Path, reason: impl Display) -> Self {
        Self::Usage(format!("cannot {verb} `{}`: {reason}", path.display()))
    }

    /// A name on the command line is none of the `known`.
    pub fn unknown<S: AsRef<str>>(
        kind: &str,
        written: &str,
        known: impl IntoIterator<Item = S>,
    ) -> Self {
        const LISTED: usize = 12;
        let known: Vec<_> = known.into_iter().collect();
        let advice = did_you_mean(written, &known).unwrap_or_else(|| {
            let names: Vec<_> = known.iter().take(LISTED).map(AsRef::as_ref).collect();
            match known.len() {
                0 => "there is none here".to_owned(),
                1..=LISTED => format!("choose from {}", names.join(", ")),
                count => format!(
                    "choose from {} and {} more",
                    names.join(", "),
                    count - LISTED
                ),
            }
        });
        Self::Usage(format!("there is no {kind} `{written}`; {advice}"))
    }

    pub fn report(&self) -> Status {
        match self {
            Self::Usage(message) | Self::Input(message) => output::error(message),
            Self::Tables(rendered) => output::rendered(rendered),
            Self::PipeClosed => return Status::Fine,
        }
        if matches!(self, Self::Usage(_)) {
            Status::Misused
        } else {
            Status::Faulty
        }
    }
}
