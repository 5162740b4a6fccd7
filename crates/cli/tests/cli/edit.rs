//! `loot edit`: its server over HTTP, and its page in Chromium.

mod browser;
mod drafts;
mod figures;
mod guards;
mod live;
mod saving;
mod server;
mod typing;
