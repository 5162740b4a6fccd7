//! The playtest log: JSON Lines that hold enough to replay every roll. See [`PlaytestLog`] and [`Replay`].

mod entry;
mod log;
mod replay;

pub use self::{
    entry::LOG_VERSION,
    log::PlaytestLog,
    replay::{LogError, Replay, ReplayEvent, ReplayedRoll},
};
