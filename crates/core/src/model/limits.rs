//! Limits on the work of loading a table and of rolling a kill.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A limit on the size of a table.
///
/// A table that exceeds a limit does not load. If only the result of a formula exceeds it, the roll
/// stops early.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(
    feature = "bevy",
    derive(bevy_reflect::Reflect),
    type_path = "bevy_loot::limits"
)]
#[non_exhaustive]
pub enum Limit {
    /// Bytes in a file.
    FileSize,
    /// References followed, one after another, from a root table.
    ReferenceChain,
    /// Rules inside rules, in one file.
    RuleNesting,
    /// Brackets and calls inside one another, in a formula.
    FormulaNesting,
    /// Entries in one list.
    ListLength,
    /// A rule's `rolls`.
    Rolls,
    /// Stacks dropped by one kill.
    Stacks,
    /// Rules visited in one kill.
    Visits,
    /// The amount of one stack.
    Amount,
    /// A pity counter's `hard`.
    HardPity,
    /// A stock pool's `slices`.
    Slices,
    /// `stacks` props inside one another.
    PropNesting,
    /// Rules in one file, at any depth.
    Rules,
}

impl Limit {
    /// Returns the largest allowed value.
    pub const fn max(self) -> u64 {
        match self {
            Self::FileSize => 64 << 20,
            Self::ReferenceChain => 256,
            Self::RuleNesting => 32,
            Self::PropNesting => 8,
            Self::FormulaNesting => 64,
            Self::Rolls | Self::Stacks => 65_535,
            Self::ListLength | Self::Visits | Self::HardPity | Self::Slices => 1_000_000,
            Self::Rules => 2_000_000,
            Self::Amount => (1 << 53) - 1,
        }
    }

    const fn name(self) -> &'static str {
        match self {
            Self::FileSize => "bytes in a file",
            Self::ReferenceChain => "a chain of references",
            Self::RuleNesting => "nesting in a file",
            Self::FormulaNesting => "nesting in a formula",
            Self::ListLength => "entries in a list",
            Self::Rolls => "`rolls`",
            Self::Stacks => "stacks in a kill",
            Self::Visits => "rules visited in a kill",
            Self::Amount => "an amount",
            Self::HardPity => "`hard`",
            Self::Slices => "`slices`",
            Self::PropNesting => "nesting of `stacks` props",
            Self::Rules => "rules in a file",
        }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the limit on {} ({})", self.name(), self.max())
    }
}
