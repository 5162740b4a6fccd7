//! `loot store`, and the flags of `loot roll` that use a database.

use std::{path::PathBuf, time::Duration};

use bevy_loot_core::{
    Encounter, LootId, Symbol, Table,
    internal::text::{counted, grouped},
    store::{Request, Store, StoreConfig, StoreError, StoredRoll},
};
use serde_json::{Value, json};

use crate::{
    failure::{CommandResult, ExitStatus, Failure},
    flags,
    flags::RollFlags,
    project::{LoadFlags, Project},
    render::{
        output,
        page::{Grid, Page, figure, words},
        stacks::{describe_stacks, drops_json},
    },
};

/// The server that the command is, unless `--server` says otherwise.
const SERVER: &str = "loot";

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Invalid { .. } => Self::Usage(error.to_string()),
            _ => Self::Input(error.to_string()),
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Database")]
pub struct StoreRollFlags {
    /// Rolls once in a database, on its clock and seed: sqlite:FILE or postgres://USER@HOST/DATABASE
    #[arg(long, value_name = "URL", requires_all = ["player", "request"],
        conflicts_with_all = ["kills", "kills_per_minute", "replay"])]
    store: Option<String>,
    /// The killer's id; repeat it for a party
    #[arg(long, value_name = "ID", requires = "store")]
    player: Vec<String>,
    /// The request's id. A repeat prints the first result
    #[arg(long, value_name = "ID", requires = "store")]
    request: Option<String>,
    /// The server whose pending results this one joins [default: loot]
    #[arg(long, value_name = "NAME", requires = "store")]
    server: Option<String>,
}

impl StoreRollFlags {
    /// Returns `None` without `--store`. `encounter` has one player, whose facts all players get.
    pub fn roll(
        &self,
        table: &Table,
        encounter: &Encounter,
        flags: &RollFlags,
        explain: bool,
    ) -> Result<Option<StoredRoll>, Failure> {
        let (Some(url), Some(id)) = (&self.store, &self.request) else {
            return Ok(None);
        };
        if let Some(rule) = table.missing_rules().first() {
            return Err(Failure::Input(format!(
                "only the game can run the custom rule `{rule}`, so this roll would store a wrong result"
            )));
        }
        let mut encounter = encounter.clone();
        let template = encounter.players.pop().unwrap_or_default();
        for player in &self.player {
            let player = template.clone().with_id(player.as_str());
            encounter.players.push(player);
        }
        let mut request = Request::new(id, table, encounter);
        if let Some(clock) = flags.clock {
            request = request.with_clock(clock);
        }
        if explain {
            request = request.with_receipt();
        }

        let mut config = StoreConfig::new(url, self.server.as_deref().unwrap_or(SERVER));
        if let Some(seed) = &flags.seed {
            config = config.with_seed(seed.as_str());
        }
        if let Some(generator) = flags.rng {
            config = config.with_generator(generator);
        }
        let mut store = Store::open(config)?;
        if let Some(place) = store.created() {
            output::message(&format!("Created a new loot database in {place}.\n"));
        }
        let roll = store.roll(&request)?;
        if roll.is_repeat {
            let time = date(roll.time);
            output::message(&format!("This request was already rolled at {time}.\n"));
        }
        Ok(Some(roll))
    }
}

/// Shows and changes the database that servers share
#[derive(clap::Args)]
#[command(after_help = "Examples:
  loot store player ann --store sqlite:loot.db
  loot store history ann --store postgres://game@db.example/loot --json
  loot store pool assets/loot/festival.loot.ron --store sqlite:loot.db")]
pub struct StoreCommand {
    #[command(subcommand)]
    action: Action,
    /// The database: sqlite:FILE or postgres://USER@HOST/DATABASE. PGPASSWORD can hold the password
    // Clap does not allow a global flag to be required.
    #[arg(long, value_name = "URL", global = true)]
    store: Option<String>,
    /// Prints one JSON document
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Shows a player's pity, variables, decks, owned items and kill counts
    Player {
        /// The player's id
        id: String,
    },
    /// Lists a player's latest rolls, newest first
    History {
        /// The player's id
        id: String,
        /// How many rolls
        #[arg(long, value_name = "N", default_value_t = 20, value_parser = flags::count(1..=1_000_000))]
        limit: u64,
    },
    /// Removes a player or a chest from the state and from every result
    Erase {
        /// The player's id
        id: String,
    },
    /// Shows what is left in the pools of a table
    Pool {
        /// A table file, or file#name
        table: PathBuf,
        /// One pool [default: all that its rules use]
        pool: Option<String>,
        /// The time to show it at, in seconds since 1970 [default: the database's clock]
        #[arg(long, value_name = "SECONDS", value_parser = flags::number)]
        clock: Option<f64>,
        #[command(flatten)]
        load: LoadFlags,
    },
    /// Forgets what was taken from a pool, so that it is full again
    ResetPool {
        /// A table file that uses the pool
        table: PathBuf,
        /// The pool
        pool: String,
        #[command(flatten)]
        load: LoadFlags,
    },
    /// Lists the results that a server has not acknowledged, oldest first
    Pending {
        /// The server's name
        #[arg(long, value_name = "NAME", default_value = SERVER)]
        server: String,
    },
    /// Records that the drops of requests were granted, and fails if one was not pending
    Acknowledge {
        /// The requests' ids
        #[arg(required = true)]
        requests: Vec<String>,
    },
    /// Removes old acknowledged results, so that their ids can be used again
    Prune {
        /// How many days of results to keep
        #[arg(long, value_name = "N", default_value_t = 30, value_parser = flags::count(0..=100_000))]
        days: u64,
    },
}

impl StoreCommand {
    pub fn run(self) -> CommandResult {
        let Some(url) = &self.store else {
            return Err(Failure::usage(
                "name the database, as in `--store sqlite:loot.db`",
            ));
        };
        let mut config = StoreConfig::new(url, SERVER).existing_only();
        if let Action::Prune { days } = self.action {
            config = config.with_retention(Duration::from_secs(days * 24 * 3600));
        }
        let mut store = Store::open(config)?;
        let mut page = Page::default();
        let mut status = ExitStatus::Success;
        let document = match &self.action {
            Action::Player { id } => show_player(&mut store, id, &mut page)?,
            Action::History { id, limit } => {
                let rolls = store.history(&LootId::new(id), *limit as usize)?;
                page.title(format!("{id}: {}", counted(rolls.len(), "roll")));
                show_rolls(&rolls, &mut page)
            }
            Action::Erase { id } => {
                let was_known = store.erase_player(&LootId::new(id))?;
                page.text(if was_known {
                    format!("Erased `{id}`.")
                } else {
                    format!("The database has nothing of `{id}`.")
                });
                json!({"player": id, "erased": was_known})
            }
            Action::Pool {
                table,
                pool,
                clock,
                load,
            } => {
                let (_, table) = Project::open_table(table, load)?;
                let pools = match pool {
                    Some(name) => vec![flags::find("pool", name, &table.pools())?],
                    None => table.pools(),
                };
                show_pools(&mut store, &table, &pools, *clock, &mut page)?
            }
            Action::ResetPool { table, pool, load } => {
                let (_, table) = Project::open_table(table, load)?;
                store.reset_pool(flags::find("pool", pool, &table.pools())?)?;
                page.text(format!("Reset the pool `{pool}`."));
                json!({"reset": pool})
            }
            Action::Pending { server } => {
                let rolls = store.pending(server)?;
                page.title(format!(
                    "{server}: {}",
                    counted(rolls.len(), "pending roll")
                ));
                show_rolls(&rolls, &mut page)
            }
            Action::Acknowledge { requests } => {
                let done = store.acknowledge(requests)?;
                for request in requests.iter().filter(|request| !done.contains(request)) {
                    output::error(&format!("the request `{request}` is not pending"));
                    status = ExitStatus::Failed;
                }
                page.text(format!("Acknowledged {}.", counted(done.len(), "request")));
                json!({"acknowledged": done})
            }
            Action::Prune { .. } => {
                let count = store.prune()?;
                page.text(format!("Removed {}.", counted(count, "result")));
                json!({"removed": count})
            }
        };
        if self.json {
            output::json(&document)?;
        } else {
            page.print()?;
        }
        Ok(status)
    }
}

fn show_player(store: &mut Store, id: &str, page: &mut Page) -> Result<Value, Failure> {
    let loot = store.player(&LootId::new(id))?;
    let document = json!(loot);
    let mut rows = Vec::new();
    let mut add = |kind: &str, name: &str, value: String| {
        rows.push([kind.to_owned(), name.to_owned(), value]);
    };
    let entries = |map: &Value| map.as_object().cloned().unwrap_or_default();
    for (table, kills) in entries(&document["kills"]) {
        add("kills", &table, grouped(kills));
    }
    let pity = loot.state.pity.unwrap_or_default();
    for (counter, misses) in pity.iter() {
        let mut value = format!("{} since the last hit", counted(misses, "draw"));
        if pity.owes_featured(counter) {
            value += "; the next hit is featured";
        }
        add("pity", &counter, value);
    }
    for (name, variable) in entries(&document["memory"]["variables"]) {
        add("variable", &name, variable["value"].to_string());
    }
    for (name, deck) in entries(&document["memory"]["decks"]) {
        let drawn = entries(&deck["value"]).into_iter();
        let drawn: Vec<_> = drawn.map(|(card, n)| format!("{card} x{n}")).collect();
        add("deck", &name, format!("drawn: {}", drawn.join(", ")));
    }
    for item in loot.state.owned.iter().flat_map(|owned| owned.iter()) {
        add("owns", &item, String::new());
    }
    for drop in loot.state.forced.iter() {
        add("forced", &drop.item, format!("x{}", drop.amount));
    }
    if rows.is_empty() {
        page.text(format!("The database has no state for `{id}`."));
    } else {
        page.title(id);
    }
    let columns = [words("state"), words("name"), words("value")];
    page.grid(Grid::new(columns, rows));
    Ok(document)
}

fn show_rolls(rolls: &[StoredRoll], page: &mut Page) -> Value {
    let mut rows = Vec::new();
    let mut entries = Vec::new();
    for roll in rolls {
        let players = roll.encounter.players.iter().map(|player| &player.id);
        let players: Vec<_> = players.collect();
        let names = players
            .iter()
            .map(|id| id.as_ref().map_or("?", LootId::as_str));
        rows.push([
            date(roll.time),
            roll.request.clone(),
            roll.table.to_string(),
            names.collect::<Vec<_>>().join(", "),
            if roll.is_pending { "yes" } else { "" }.to_owned(),
            describe_stacks(&roll.stacks),
        ]);
        entries.push(json!({
            "request": roll.request,
            "roll": roll.number,
            "time": roll.time,
            "server": roll.server,
            "table": roll.table,
            "players": players,
            "pending": roll.is_pending,
            "drops": drops_json(&roll.stacks),
        }));
    }
    let columns = ["time", "request", "table", "players", "pending", "drops"].map(words);
    page.grid(Grid::new(columns, rows));
    json!({"rolls": entries})
}

fn show_pools(
    store: &mut Store,
    table: &Table,
    pools: &[Symbol],
    clock: Option<f64>,
    page: &mut Page,
) -> Result<Value, Failure> {
    let mut world = store.world()?;
    if let Some(clock) = clock {
        world.set_clock(clock);
    }
    let mut rows = Vec::new();
    let mut entries = Vec::new();
    for &pool in pools {
        let Some(level) = world.stock(table, pool) else {
            continue;
        };
        rows.push([
            pool.to_string(),
            grouped(level.left),
            grouped(level.total),
            match level.slice {
                Some(slice) => format!("{} of {}", grouped(slice + 1), grouped(level.slices)),
                None => "closed".to_owned(),
            },
            level.next_refill.map_or("never".to_owned(), date),
        ]);
        entries.push(json!({
            "pool": pool,
            "left": level.left,
            "total": level.total,
            "slice": level.slice,
            "slices": level.slices,
            "next_refill": level.next_refill,
        }));
    }
    let (count, time) = (counted(rows.len(), "pool"), date(world.clock()));
    page.title(format!("{}: {count} at {time}", table.name()));
    let columns = [
        words("pool"),
        figure("left"),
        figure("total"),
        words("slice"),
        words("next refill"),
    ];
    page.grid(Grid::new(columns, rows));
    for pool in world.pools_ahead_of_clock(table) {
        output::warn(&format!(
            "the pool `{pool}` was last used at a later time, so it does not refill until then; \
             if the clock was wrong, use `loot store reset-pool`"
        ));
    }
    Ok(json!({"clock": world.clock(), "pools": entries}))
}

/// Seconds since 1970, as `2030-01-07 18:30:00 UTC`.
fn date(seconds: f64) -> String {
    const YEAR_10000: f64 = 253_402_300_800.0;
    if !(0.0..YEAR_10000).contains(&seconds) {
        return format!("second {seconds}");
    }
    let seconds = seconds as u64;
    let (mut year, mut month, mut days) = (1970, 1, seconds / 86_400);
    loop {
        let length = match month {
            2 if year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) => 29,
            2 => 28,
            4 | 6 | 9 | 11 => 30,
            _ => 31,
        };
        if days < length {
            break;
        }
        days -= length;
        year += month / 12;
        month = month % 12 + 1;
    }
    let (hour, minute, second) = (seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
    let day = days + 1;
    format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02} UTC")
}
