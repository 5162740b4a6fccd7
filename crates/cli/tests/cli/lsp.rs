//! `loot lsp`, through the protocol and through a real editor.

mod cancelling;
mod client;
mod completion;
mod diagnostics;
mod names;
mod neovim;
mod odds;
mod safety;
