//! The games that have connected through the live link.

mod access;
mod game;

use std::{sync::Arc, time::Instant};

use bevy_loot_core::format::printable;

pub use self::{
    access::{LiveAccess, parse_origin},
    game::Game,
};
use super::api_error::{ApiError, ApiResult};

/// Each has a thread, and a browser makes a new one whenever it reloads the game.
const MAX_GAMES: usize = 8;

pub struct Live {
    pub access: Arc<LiveAccess>,
    /// The latest to connect comes last.
    pub games: Vec<Game>,
    started_games: usize,
    /// When a game's request next makes the editor look at the disk.
    pub next_poll: Instant,
}

impl Live {
    pub fn new(access: Arc<LiveAccess>) -> Self {
        Self {
            access,
            games: Vec::new(),
            started_games: 0,
            next_poll: Instant::now(),
        }
    }

    pub fn connected_games(&self) -> usize {
        self.games.iter().filter(|game| game.is_connected()).count()
    }

    /// What the designer must know on every page.
    pub fn notices(&self) -> impl Iterator<Item = String> {
        let connected = self.games.iter().filter(|game| game.is_connected());
        let errors = connected.filter_map(|game| {
            let (name, error) = (&game.name, printable(game.error.as_ref()?));
            Some(format!(
                "the game “{name}” does not use this version of a table: {error}"
            ))
        });
        self.access.refusal().into_iter().chain(errors)
    }

    pub fn add_game(&mut self, name: &str) -> ApiResult<&mut Game> {
        let oldest = (0..self.games.len()).min_by_key(|&index| self.games[index].last_heard);
        if let Some(index) = oldest.filter(|_| self.games.len() >= MAX_GAMES) {
            if self.games[index].is_connected() {
                let reason = format!("the editor has {MAX_GAMES} games already; close one");
                return Err(ApiError::invalid(reason));
            }
            self.games.remove(index);
        }
        self.started_games += 1;
        let game = Game::start(format!("{}: {name}", self.started_games));
        Ok(self.games.push_mut(game.map_err(ApiError::invalid)?))
    }
}
