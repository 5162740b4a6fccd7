//! Asks the editor for its saves, and gives it the kills.

use std::{env, time::Duration};

use bevy::{platform::time::Instant, prelude::*};
use bevy_loot_core::internal::{LibraryExt, LiveAnswer, LiveRequest};

use super::{
    client::{Call, Client},
    outbox::Outbox,
};
use crate::{
    Library,
    format::{TablePath, printable},
    rolling::LiveLog,
    tables::{EditorFiles, LootLibrary},
};

const PAUSE: Duration = Duration::from_millis(100);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(1);

/// The game's connection to `loot edit`. It exists if the game gave a valid address to
/// [`LootLivePlugin`](super::LootLivePlugin).
#[derive(Resource)]
pub struct LiveLink {
    client: Client,
    name: String,
    call: Option<Call>,
    next_call: Instant,
    /// How the last call ended.
    outcome: Option<Result<(), String>>,
    /// The id that the editor gave. It is empty until the first answer.
    game: String,
    revision: u64,
    outbox: Outbox,
}

impl LiveLink {
    pub(super) fn new(client: Client) -> Self {
        let program = env::current_exe().unwrap_or_default();
        let name = program.file_stem().map(|name| name.to_string_lossy());
        Self {
            client,
            name: name.as_deref().unwrap_or("a game in a browser").to_owned(),
            call: None,
            next_call: Instant::now(),
            outcome: None,
            game: String::new(),
            revision: 0,
            outbox: Outbox::default(),
        }
    }

    /// Whether the editor answered when it was last asked.
    pub fn is_connected(&self) -> bool {
        self.outcome == Some(Ok(()))
    }

    fn request(&mut self, library: &Library) -> LiveRequest {
        // Lines are not copied again and again for an editor that is away.
        let (part, log) = match self.is_connected() {
            true => self.outbox.next(),
            false => Default::default(),
        };
        let broken = library.files().find(|file| library.has_own_errors(*file));
        let errors = broken.map(|file| library.errors(TablePath::from(file)));
        LiveRequest {
            error: errors.and_then(|errors| errors.first().map(ToString::to_string)),
            game: self.game.clone(),
            name: self.name.clone(),
            revision: self.revision,
            part,
            log,
        }
    }

    /// Returns how long the next call may wait.
    fn receive(&mut self, answer: &LiveAnswer, log: &mut LiveLog) -> Duration {
        self.revision = answer.revision;
        if answer.game == self.game {
            let has_more = self.outbox.confirm(answer.parts);
            return if has_more { Duration::ZERO } else { PAUSE };
        }
        // The start of the log went to an editor that has stopped.
        if !self.game.is_empty() {
            self.outbox = Outbox::default();
            *log = LiveLog::default();
        }
        self.game.clone_from(&answer.game);
        Duration::ZERO
    }

    fn set_outcome(&mut self, outcome: Result<(), String>) {
        match &outcome {
            _ if self.outcome.as_ref() == Some(&outcome) => {}
            Ok(()) => info!("the live link is connected to `loot edit`"),
            Err(reason) => warn!(
                "the live link cannot reach `loot edit --live`, and keeps trying: {}",
                printable(reason)
            ),
        }
        self.outcome = Some(outcome);
    }
}

pub(super) fn exchange(
    mut link: ResMut<LiveLink>,
    mut log: ResMut<LiveLog>,
    mut files: ResMut<EditorFiles>,
    library: Res<LootLibrary>,
) {
    if !link.outbox.push(log.0.take_text()) {
        warn_once!("the live link has dropped old kills, since `loot edit` did not take them");
        *log = LiveLog::default();
    }
    if let Some(call) = &link.call {
        let started = call.started;
        let Some(reply) = call.poll() else {
            return;
        };
        link.call = None;
        let pause = match &reply {
            Ok(answer) => link.receive(answer, &mut log),
            Err(_) => PAUSE_AFTER_FAILURE,
        };
        link.next_call = started + pause;
        link.set_outcome(reply.map(|answer| files.add(answer.files)));
    }
    if Instant::now() >= link.next_call {
        let request = link.request(&library);
        link.call = Some(link.client.send(request));
    }
}
