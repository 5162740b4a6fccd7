//! What `loot need` and `loot plan` can say about a wait.

use std::path::PathBuf;

use bevy_loot_core::{
    analysis::PlayTime,
    format::{TimeSpan, TimeUnit},
};

use crate::{
    failure::Failure,
    flags,
    render::wait::{Questions, WaitUnits},
};

#[derive(clap::Args)]
pub struct WaitFlags {
    /// Also gives the share of players who are done by then: a number of kills, or with rates a
    /// time such as 20min, where a bare number is hours
    #[arg(long, value_name = "N|TIME", value_parser = number_or_time)]
    by: Option<PlayTime>,
    /// Also gives the wait by which this share of players is done, such as 95%
    #[arg(long, value_name = "SHARE", value_parser = flags::chance)]
    share: Option<f64>,
    /// Writes an SVG plot of the share of players who are done
    #[arg(long, value_name = "FILE", display_order = 60)]
    pub plot: Option<PathBuf>,
    /// Prints one JSON document
    #[arg(long, display_order = 70)]
    pub json: bool,
}

fn number_or_time(text: &str) -> Result<PlayTime, String> {
    if text.trim_end().ends_with(char::is_alphabetic) {
        let span = text.parse::<TimeSpan>();
        return span.map(PlayTime::Time).map_err(|error| error.to_string());
    }
    flags::not_negative(text).map(PlayTime::Kills)
}

impl WaitFlags {
    /// Fails if `--by` does not suit the units of the wait.
    pub fn questions(&self, units: &WaitUnits) -> Result<Questions, Failure> {
        let refuse = |reason: &str| {
            let kills = units.kill.plural();
            Err(Failure::usage(format!(
                "without a rate, --by counts {kills}, so {reason}"
            )))
        };
        let by = match (self.by, units.time) {
            (Some(PlayTime::Kills(count)), Some(_)) => Some(PlayTime::Time(TimeSpan {
                count,
                unit: TimeUnit::Hour,
            })),
            (Some(PlayTime::Kills(kills)), None) if kills.fract() != 0.0 => {
                return refuse("it must be a whole number");
            }
            (Some(PlayTime::Time(_)), None) => {
                return refuse("it cannot be a time; give the source a rate, such as 60/h");
            }
            (by, _) => by,
        };
        Ok(Questions {
            by,
            share: self.share,
        })
    }
}
