//! The real `loot edit` beside a running game.

mod browser;
mod link;
mod support;
