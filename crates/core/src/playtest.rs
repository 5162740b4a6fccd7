//! The playtest log: JSON Lines with enough data to replay every roll.
//!
//! See [`PlaytestLog`] and [`Replay`].

mod line;
pub(crate) mod live;
mod log;
mod replay;

pub use self::{
    line::LOG_VERSION,
    log::PlaytestLog,
    replay::{LogError, Replay, ReplayEvent, ReplayedRoll},
};
