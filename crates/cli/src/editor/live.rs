//! The requests of the live link: running games get each save, and their kills are audited.

use std::{
    collections::BTreeSet,
    time::{Duration, Instant},
};

use bevy_loot_core::{
    format::FilePath,
    internal::{LibraryExt, LiveAnswer, LiveFile, LiveRequest},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    api_error::{ApiError, ApiResult},
    games::{Game, Live},
    job::Job,
    session::Session,
};
use crate::render::{
    audit::{add_tables, add_verdict},
    page::Page,
};

fn live(session: &mut Session) -> ApiResult<&mut Live> {
    let off = "start `loot edit` with `--live`, so that a running game can connect";
    session.live.as_mut().ok_or(ApiError::invalid(off))
}

/// Answers a game.
pub fn exchange(job: &Job, request: LiveRequest) -> ApiResult<LiveAnswer> {
    follow_disk(job)?;
    let mut session = job.session();
    let live = live(&mut session)?;
    let (game, known) = match live.games.iter_mut().find(|game| game.id == request.game) {
        Some(game) => {
            game.error = request.error;
            game.receive(request.part, request.log);
            (game, Some(request.revision))
        }
        None => (live.add_game(&request.name)?, None),
    };
    Ok(LiveAnswer {
        game: game.id.clone(),
        parts: game.parts,
        revision: session.revision,
        files: saved_since(&mut session, known),
    })
}

/// The page does this too, but only while it is visible.
fn follow_disk(job: &Job) -> ApiResult<()> {
    /// So that a large folder keeps no core busy.
    const PAUSE_PER_POLL: u32 = 4;
    const MIN_PAUSE: Duration = Duration::from_millis(50);
    let start = Instant::now();
    if start < live(&mut job.session())?.next_poll {
        return Ok(());
    }
    let watcher = job.session().project.watcher.clone();
    // A search fails if a folder is deleted during it. The next one will not.
    let changed = watcher.poll().unwrap_or_default();
    let pause = MIN_PAUSE.max(PAUSE_PER_POLL * start.elapsed());
    let mut session = job.session();
    session.reload(&changed);
    live(&mut session)?.next_poll = start + pause;
    Ok(())
}

/// The files on disk that a game lacks, if it has those of the revision `known`.
fn saved_since(session: &mut Session, known: Option<u64>) -> Vec<(FilePath, LiveFile)> {
    let revision = session.revision;
    if known == Some(revision) {
        return Vec::new();
    }
    let library = &session.project.saved().library;
    let mut files = BTreeSet::from_iter(library.files().chain(library.sheets()));
    files.retain(|file| Some(*session.offered.entry(*file).or_insert(revision)) > known);
    let read = |file| {
        let table = session.on_disk(file).map(<[u8]>::to_vec);
        let bytes = table.or_else(|| session.project.disk.read_sheet(file).ok())?;
        Some((file, bytes.into()))
    };
    files.into_iter().filter_map(read).collect()
}

#[derive(Deserialize, JsonSchema)]
pub struct PlaytestRequest {
    /// The id of the game to show. The default is the latest to connect.
    game: Option<String>,
    /// Leaves out the tables of other files.
    file: Option<FilePath>,
}

#[derive(Serialize, JsonSchema)]
pub struct PlaytestView {
    /// What a game needs to connect.
    address: String,
    games: Vec<ListedGame>,
    /// The game that `page` is about.
    game: Option<String>,
    page: Page,
}

#[derive(Serialize, JsonSchema)]
struct ListedGame {
    id: String,
    name: String,
    is_connected: bool,
}

/// A game's kills, as seen against expected.
pub fn playtest(job: &Job, request: PlaytestRequest) -> ApiResult<PlaytestView> {
    let mut session = job.session();
    let saved = session.saved();
    let Live { access, games, .. } = live(&mut session)?;
    let is_asked = |game: &&Game| Some(&game.id) == request.game.as_ref();
    let game = games.iter().find(is_asked).or(games.last());
    let mut page = Page::default();
    if let Some(findings) = game.map(Game::findings) {
        let rolled = findings.report.items.iter().map(|item| item.table.file);
        let unknown = BTreeSet::from_iter(rolled.filter(|file| saved.file(*file).is_none()));
        for file in unknown {
            page.warning(format!(
                "The game rolls `{file}`, and the editor has no good file with that path from its asset root."
            ));
        }
        if let Some(error) = &findings.error {
            page.bad(format!("The game's later kills cannot be read: {error}"));
        }
        // The verdict is first, since a game may roll many tables.
        add_verdict(&mut page, &findings.report, false);
        let mut items = findings.report.items.clone();
        items.retain(|item| request.file.is_none_or(|file| file == item.table.file));
        if items.is_empty() && request.file.is_some() && findings.report.rolls > 0 {
            page.text("The game has rolled only the tables of other files.");
        }
        add_tables(&mut page, &items);
    }
    let listed = games.iter().rev().map(|game| ListedGame {
        id: game.id.clone(),
        name: game.name.clone(),
        is_connected: game.is_connected(),
    });
    Ok(PlaytestView {
        address: access.address.clone(),
        games: listed.collect(),
        game: game.map(|game| game.id.clone()),
        page,
    })
}

#[derive(Deserialize, JsonSchema)]
pub struct RecountRequest {
    game: String,
}

/// Forgets a game's kills so far.
pub fn recount(job: &Job, request: RecountRequest) -> ApiResult<()> {
    let mut session = job.session();
    let mut games = live(&mut session)?.games.iter();
    let game = games.find(|game| game.id == request.game);
    match game.is_none_or(Game::recount) {
        true => Ok(()),
        false => Err(ApiError::invalid(
            "the editor is still counting this game's kills; try again in a moment",
        )),
    }
}
