//! Answers the questions of a text editor about table files. `loot lsp` is built on it.
//!
//! A [`Workspace`] holds the texts under one asset root, saved or not. Its answers are quick, and
//! most of them also work while a file does not parse. Whatever needs odds is asked of a
//! [`Snapshot`], on another thread, and a [`Cancellation`] stops it. Nothing here reads a file.
//!
//! ```
//! # mod bevy_loot { pub use {bevy_loot_cli::ide, bevy_loot_core::format}; }
//! use bevy_loot::{format::{FilePath, TextPosition}, ide::Workspace};
//!
//! let file = FilePath::new("bat.loot.ron");
//! let mut workspace = Workspace::default();
//! workspace.insert(file, br#"(drops: [(item: "wing", chance: "1/8")])"#);
//! workspace.link(|path| std::fs::read(path));
//! assert_eq!(workspace.snapshot().hints(file)[0].label, "12.5%, 1 in 8");
//!
//! workspace.insert(file, b"(drops: [(cha");
//! let end = TextPosition { line: 1, column: 14 };
//! assert!(workspace.completions(file, end).iter().any(|found| found.text == "chance: "));
//! ```

mod completion;
mod hints;
mod hover;
mod rename;
mod search;

pub use bevy_loot_core::internal::Cancellation;

pub use self::{
    completion::{Completion, CompletionKind},
    hints::Hint,
    hover::Hover,
    rename::{Rename, RenameError, TextEdit},
    search::Occurrence,
};
pub use crate::project::{Snapshot, Workspace};
