//! A link to `loot edit`, for development. Each save changes the running game, and the game's kills
//! appear in the editor. It needs no file watcher, so it also works in a browser.
//!
//! `loot edit --live` prints the address that the game needs.
//!
//! ```no_run
//! # use bevy::prelude::*;
//! use bevy_loot::{live::LootLivePlugin, prelude::*};
//!
//! let mut app = App::new();
//! app.add_plugins((DefaultPlugins, LootPlugin::default()));
//! if let Ok(address) = std::env::var("LOOT_LIVE") {
//!     app.add_plugins(LootLivePlugin::new(&address));
//! }
//! app.run();
//! ```

mod client;
mod link;
mod outbox;

use bevy::prelude::*;

use self::client::Client;
pub use self::link::LiveLink;
use crate::{
    rolling::LiveLog,
    support::sets::LootSystems,
    tables::{EditorFiles, LootLibrary},
};

/// Connects a game that has the [`LootPlugin`](crate::plugin::LootPlugin) to `loot edit --live`.
///
/// The game never waits for the editor. Either may start first, and a lost connection is made again.
pub struct LootLivePlugin {
    address: String,
}

impl LootLivePlugin {
    /// `address` is the one that `loot edit --live` prints for games. It includes the token. Any
    /// other text, such as the address of another machine, logs an error and leaves the link off.
    pub fn new(address: &str) -> Self {
        Self {
            address: address.trim().to_owned(),
        }
    }
}

impl Plugin for LootLivePlugin {
    fn build(&self, app: &mut App) {
        let Some(client) = Client::new(&self.address) else {
            return error!(
                "the live link is off: its address must be the one that `loot edit --live` prints \
                 for games, such as `http://127.0.0.1:7878/live/0123abcd`"
            );
        };
        app.insert_resource(LiveLink::new(client))
            .init_resource::<LiveLog>()
            .init_resource::<EditorFiles>()
            .add_systems(
                PreUpdate,
                link::exchange
                    .run_if(resource_exists::<LootLibrary>)
                    .before(LootSystems::Link)
                    .ambiguous_with_all(),
            );
    }
}
