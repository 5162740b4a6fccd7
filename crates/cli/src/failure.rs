//! How a command ends.

use std::{fmt::Display, path::Path, process::ExitCode};

use bevy_loot_core::{format::did_you_mean, internal::text::some_of};

pub type CommandResult = Result<ExitStatus, Failure>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ExitStatus {
    Success = 0,
    /// An input has errors, or a check failed.
    Failed = 1,
    WrongUsage = 2,
}

impl ExitStatus {
    pub fn success_if(passed: bool) -> Self {
        if passed { Self::Success } else { Self::Failed }
    }
}

impl From<ExitStatus> for ExitCode {
    fn from(status: ExitStatus) -> Self {
        Self::from(status as u8)
    }
}

/// Why a command could not finish.
pub enum Failure {
    /// The command line is wrong.
    Usage(String),
    /// An input is wrong.
    Input(String),
    /// Tables have these errors, which are already rendered.
    Tables(String),
}

impl Failure {
    pub fn usage(message: impl Into<String>) -> Self {
        Self::Usage(message.into())
    }

    /// A path on the command line cannot be used.
    pub fn path(verb: &str, path: &Path, reason: impl Display) -> Self {
        Self::Usage(format!("cannot {verb} `{}`: {reason}", path.display()))
    }

    /// A name on the command line is not one of the `known` names.
    pub fn unknown<S: AsRef<str>>(
        kind: &str,
        written: &str,
        known: impl IntoIterator<Item = S>,
    ) -> Self {
        let known = Vec::from_iter(known.into_iter().map(|name| name.as_ref().to_owned()));
        let advice = did_you_mean(written, &known).unwrap_or_else(|| match known.len() {
            0 => "there is none here".to_owned(),
            _ => format!("choose from {}", some_of(&known, 12)),
        });
        Self::Usage(format!("there is no {kind} `{written}`; {advice}"))
    }

    pub fn message(&self) -> &str {
        let (Self::Usage(text) | Self::Input(text) | Self::Tables(text)) = self;
        text
    }

    pub fn status(&self) -> ExitStatus {
        match self {
            Self::Usage(_) => ExitStatus::WrongUsage,
            Self::Input(_) | Self::Tables(_) => ExitStatus::Failed,
        }
    }
}
