//! The thread that talks to the database. It does its jobs in order, and repeats one until the
//! database answers. A job that is done twice has its effect once.

use std::{
    collections::VecDeque,
    sync::mpsc::{Receiver, RecvTimeoutError, Sender},
    time::{Duration, Instant},
};

use bevy_loot_core::{
    internal::{Edit, HashSet, StoreConfigExt, StoreExt},
    store::{Request, Store, StoreConfig, StoreError, StoredRoll},
};

use super::events::StoreStatus;
use crate::{LootId, LootState, PlayerLoot};

const BATCH_SIZE: usize = 256;
/// How often it reads what other servers have done to the stock.
const REFRESH_PERIOD: Duration = Duration::from_secs(1);
const PRUNE_PERIOD: Duration = Duration::from_secs(600);
const FIRST_RETRY: Duration = Duration::from_millis(25);
const LONGEST_RETRY: Duration = Duration::from_secs(2);

pub(super) enum Job {
    Roll(Box<Request>),
    Change(Change),
    Load(Vec<LootId>),
    Acknowledge(String),
}

pub(super) enum Change {
    Edit {
        request: String,
        edit: Edit<'static>,
        clock: Option<f64>,
    },
    Erase(LootId),
}

pub(super) enum Reply {
    Status(StoreStatus),
    /// The answer to the oldest `Job::Roll`.
    Rolled {
        result: Result<StoredRoll, StoreError>,
        /// Whether its drops are this server's to send, and have not been sent.
        is_new: bool,
    },
    Recovered(StoredRoll),
    /// The oldest `Job::Change` is done, or has failed.
    Changed,
    /// The `Job::Load` is done.
    Loaded,
    Player(PlayerLoot),
    World(Box<LootState>),
    Failed(StoreError),
}

pub(super) struct Worker {
    config: StoreConfig,
    inbox: Receiver<Job>,
    replies: Sender<Reply>,
    jobs: VecDeque<Job>,
    /// They do not wait behind the jobs.
    acknowledgements: Vec<String>,
    /// The pending requests whose drops were sent since this server started.
    offered: HashSet<String>,
    status: StoreStatus,
    /// The latest reason why the world's rows could not be read.
    world_error: Option<StoreError>,
    next_refresh: Instant,
    next_prune: Instant,
    is_closing: bool,
}

impl Worker {
    pub(super) fn new(config: StoreConfig, inbox: Receiver<Job>, replies: Sender<Reply>) -> Self {
        Self {
            config,
            inbox,
            replies,
            jobs: VecDeque::new(),
            acknowledgements: Vec::new(),
            offered: HashSet::default(),
            status: StoreStatus::Connecting,
            world_error: None,
            next_refresh: Instant::now(),
            next_prune: Instant::now(),
            is_closing: false,
        }
    }

    /// Returns when the app is gone, and the jobs are done or the database is away.
    pub(super) fn run(mut self) {
        let mut store = None;
        let mut retry = FIRST_RETRY;
        loop {
            let result = match &mut store {
                Some(store) => self.work(store),
                None => self.open().map(|opened| store = Some(opened)),
            };
            match result {
                Ok(()) => {
                    self.set_status(StoreStatus::Ready);
                    retry = FIRST_RETRY;
                    self.wait_for_jobs();
                    if self.is_closing && self.is_idle() {
                        return;
                    }
                }
                Err(_) if self.is_closing => return,
                Err(error) => {
                    self.set_status(StoreStatus::Unavailable(error));
                    let until = Instant::now() + retry;
                    while Instant::now() < until && self.receive(until) {}
                    retry = LONGEST_RETRY.min(retry * 2);
                    // Without a job, only a read shows that the database is back.
                    self.next_refresh = Instant::now();
                }
            }
        }
    }

    fn is_idle(&self) -> bool {
        self.jobs.is_empty() && self.acknowledgements.is_empty()
    }

    fn wait_for_jobs(&mut self) {
        if self.is_idle() {
            self.receive(self.next_refresh.min(self.next_prune));
        }
        while self.receive(Instant::now()) {}
    }

    /// Takes one job from the inbox. Returns false if none came in time.
    fn receive(&mut self, until: Instant) -> bool {
        let timeout = until.saturating_duration_since(Instant::now());
        match self.inbox.recv_timeout(timeout) {
            Ok(Job::Acknowledge(request)) => self.acknowledgements.push(request),
            Ok(job) => self.jobs.push_back(job),
            Err(error) => {
                self.is_closing = error == RecvTimeoutError::Disconnected;
                return false;
            }
        }
        true
    }

    fn reply(&self, reply: Reply) {
        // If the app is gone, the result stays pending in the database.
        self.replies.send(reply).ok();
    }

    fn set_status(&mut self, status: StoreStatus) {
        if self.status != status {
            self.reply(Reply::Status(status.clone()));
            self.status = status;
        }
    }

    fn open(&mut self) -> Result<Store, StoreError> {
        let mut store = Store::open(self.config.clone())?;
        for result in store.each_pending(self.config.server())? {
            match result {
                Ok(roll) => {
                    self.offered.insert(roll.request.clone());
                    self.reply(Reply::Recovered(roll));
                }
                Err(error) => self.reply(Reply::Failed(error)),
            }
        }
        Ok(store)
    }

    /// Does one round of work. After an error, the job that failed is still the first.
    fn work(&mut self, store: &mut Store) -> Result<(), StoreError> {
        if !self.acknowledgements.is_empty() {
            let count = self.acknowledgements.len().min(4 * BATCH_SIZE);
            store.acknowledge(&self.acknowledgements[..count])?;
            for request in self.acknowledgements.drain(..count) {
                self.offered.remove(&request);
            }
        }

        let had_jobs = !self.jobs.is_empty();
        if let Some(Job::Roll(_)) = self.jobs.front() {
            self.roll_batch(store)?;
        } else if let Some(mut job) = self.jobs.pop_front()
            && let Err(error) = self.do_job(store, &mut job)
        {
            self.jobs.push_front(job);
            return Err(error);
        }

        if Instant::now() >= self.next_refresh || (had_jobs && self.jobs.is_empty()) {
            self.refresh_world(store)?;
        }
        if Instant::now() >= self.next_prune && store.prune_some()? == 0 {
            self.next_prune = Instant::now() + PRUNE_PERIOD;
        }
        Ok(())
    }

    fn roll_batch(&mut self, store: &mut Store) -> Result<(), StoreError> {
        let mut requests = Vec::new();
        for job in self.jobs.iter().take(BATCH_SIZE) {
            let Job::Roll(request) = job else { break };
            requests.push(Request::clone(request));
        }
        let (results, players) = store.roll_batch_with_players(&requests)?;
        self.jobs.drain(..requests.len());
        // They go first, so that an observer of a drop sees the state after it.
        for loot in players {
            self.reply(Reply::Player(loot));
        }
        for result in results {
            // A repeat is new to the game if the answer to its first commit was lost.
            let is_new = result.as_ref().is_ok_and(|roll| {
                roll.is_pending
                    && roll.server == self.config.server()
                    && self.offered.insert(roll.request.clone())
            });
            self.reply(Reply::Rolled { result, is_new });
        }
        Ok(())
    }

    fn do_job(&mut self, store: &mut Store, job: &mut Job) -> Result<(), StoreError> {
        match job {
            Job::Change(change) => {
                match self.change(store, change) {
                    Err(error) if is_about_one_job(&error) => self.reply(Reply::Failed(error)),
                    result => result?,
                }
                self.reply(Reply::Changed);
            }
            Job::Load(ids) => {
                self.load(store, ids)?;
                self.reply(Reply::Loaded);
            }
            Job::Roll(_) | Job::Acknowledge(_) => unreachable!("these are done in batches"),
        }
        Ok(())
    }

    fn change(&self, store: &mut Store, change: &mut Change) -> Result<(), StoreError> {
        let player = match change {
            Change::Edit {
                request,
                edit,
                clock,
            } => {
                store.edit(Some(request), edit, *clock)?;
                edit.player().cloned()
            }
            Change::Erase(id) => {
                store.erase_player(id)?;
                Some(id.clone())
            }
        };
        match player {
            Some(id) => self.load(store, &[id]),
            None => Ok(()),
        }
    }

    fn load(&self, store: &mut Store, ids: &[LootId]) -> Result<(), StoreError> {
        for result in store.players(ids)? {
            self.reply(result.map_or_else(Reply::Failed, Reply::Player));
        }
        Ok(())
    }

    fn refresh_world(&mut self, store: &mut Store) -> Result<(), StoreError> {
        match store.world() {
            Ok(state) => {
                self.world_error = None;
                self.reply(Reply::World(Box::new(state)));
            }
            Err(error) if is_about_one_job(&error) => {
                if self.world_error.as_ref() != Some(&error) {
                    self.reply(Reply::Failed(error.clone()));
                    self.world_error = Some(error);
                }
            }
            Err(error) => return Err(error),
        }
        self.next_refresh = Instant::now() + REFRESH_PERIOD;
        Ok(())
    }
}

/// Whether trying again cannot help, while other jobs can still succeed.
fn is_about_one_job(error: &StoreError) -> bool {
    matches!(
        error,
        StoreError::Damaged { .. }
            | StoreError::Conflict { .. }
            | StoreError::Invalid { .. }
            | StoreError::Rejected { .. }
    )
}
