//! The thread that talks to the database. It does its jobs in order, and repeats one until the
//! database answers. A job that is done twice has its effect once.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    sync::mpsc::{Receiver, RecvTimeoutError, Sender},
    time::{Duration, Instant},
};

use bevy::log::{error, warn, warn_once};
use bevy_loot_core::{
    internal::{Edit, HashSet, StoreConfigExt, StoreExt, StoredRollExt},
    store::{Request, Store, StoreConfig, StoreError, StoredRoll},
};

use super::{
    chores::{Chores, is_about_one_job},
    events::StoreStatus,
    protocol::{Change, Job, Order, Reply},
};
use crate::LootId;

const BATCH_SIZE: usize = 256;
const FIRST_RETRY: Duration = Duration::from_millis(25);
const LONGEST_RETRY: Duration = Duration::from_secs(1);

/// Results that the game has not been sent.
struct Batch {
    results: Vec<Result<StoredRoll, StoreError>>,
    is_recovered: bool,
    /// Whether the server has had its name since they were read.
    is_ours: bool,
    /// The drafts among them, once the game has edited those.
    edited: Option<Vec<StoredRoll>>,
}

pub(super) struct Worker {
    config: StoreConfig,
    inbox: Receiver<Order>,
    replies: Sender<Reply>,
    jobs: VecDeque<Job>,
    acknowledgements: Vec<String>,
    /// A batch with drafts. The jobs wait behind it, so that they see the game's edits.
    held: Option<Batch>,
    /// The pending requests whose drops were sent since this server got its name.
    offered: HashSet<String>,
    must_recover: bool,
    /// Whether the first job may be committed already. Recovery would find its results too, so it waits.
    is_in_doubt: bool,
    /// When this server got its name, by the database's clock.
    named_since: Option<f64>,
    next_renewal: Instant,
    next_recovery: Instant,
    chores: Chores,
    status: StoreStatus,
    closes_at: Option<Instant>,
    is_app_gone: bool,
}

impl Worker {
    pub(super) fn new(config: StoreConfig, inbox: Receiver<Order>, replies: Sender<Reply>) -> Self {
        Self {
            config,
            inbox,
            chores: Chores::new(replies.clone()),
            replies,
            jobs: VecDeque::new(),
            acknowledgements: Vec::new(),
            held: None,
            offered: HashSet::default(),
            must_recover: false,
            is_in_doubt: false,
            named_since: None,
            next_renewal: Instant::now(),
            next_recovery: Instant::now(),
            status: StoreStatus::Connecting,
            closes_at: None,
            is_app_gone: false,
        }
    }

    /// Returns when the app is gone, and the jobs are done or their time is up.
    pub(super) fn run(mut self) {
        let mut store = None;
        let mut retry = FIRST_RETRY;
        loop {
            let result = match &mut store {
                Some(store) => Ok(store),
                None => self.open().map(|opened| store.insert(opened)),
            };
            if let Err(error) = result.and_then(|store| self.work(store)) {
                self.set_status(StoreStatus::Unavailable(error));
                self.pause(retry);
                retry = LONGEST_RETRY.min(retry * 2);
                self.chores.refresh_soon();
                let is_late = self.closes_at.is_some_and(|end| Instant::now() >= end);
                if self.is_app_gone && (is_late || !self.has_work()) {
                    if !self.acknowledgements.is_empty() {
                        let count = self.acknowledgements.len();
                        error!(
                            "{count} results were not acknowledged, and come again at the next start"
                        );
                    }
                    return;
                }
                continue;
            }
            retry = FIRST_RETRY;
            if self.closes_at.is_none() {
                self.set_status(StoreStatus::Ready);
            }
            if !self.has_work() {
                let renewal = self.closes_at.is_none().then_some(self.next_renewal);
                let next = self.chores.next();
                self.receive(renewal.map_or(next, |renewal| renewal.min(next)));
            }
            while self.receive(Instant::now()) {}
            if self.is_app_gone && !self.has_work() {
                if let (Some(store), Some(_)) = (&mut store, self.named_since) {
                    // Otherwise the name is free a few seconds later.
                    store.release_name().ok();
                }
                return;
            }
        }
    }

    fn open(&self) -> Result<Store, StoreError> {
        let store = Store::open(self.config.clone())?;
        if let Some(place) = store.created() {
            warn!("created a new loot database in {place}");
        }
        Ok(store)
    }

    fn has_work(&self) -> bool {
        let can_go_on = match &self.held {
            Some(batch) => batch.edited.is_some() || self.is_app_gone,
            None => !self.jobs.is_empty() || (self.must_recover && self.closes_at.is_none()),
        };
        can_go_on || !self.acknowledgements.is_empty() || self.chores.is_busy()
    }

    /// It ends early when the app starts to close, or is gone.
    fn pause(&mut self, time: Duration) {
        let until = Instant::now() + time;
        let before = (self.closes_at, self.is_app_gone);
        if self.is_app_gone {
            return std::thread::sleep(time);
        }
        while Instant::now() < until && (self.closes_at, self.is_app_gone) == before {
            self.receive(until);
        }
    }

    /// Takes one order from the inbox. Returns false if none came in time.
    fn receive(&mut self, until: Instant) -> bool {
        let timeout = until.saturating_duration_since(Instant::now());
        match self.inbox.recv_timeout(timeout) {
            Ok(Order::Job(job)) => self.jobs.push_back(job),
            Ok(Order::Acknowledge(request)) => self.acknowledgements.push(request),
            Ok(Order::Settle(drafts)) => {
                if let Some(batch) = &mut self.held {
                    batch.edited = Some(drafts);
                }
            }
            Ok(Order::Close(end)) => self.closes_at = Some(end),
            Err(error) => {
                self.is_app_gone = error == RecvTimeoutError::Disconnected;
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

    /// Does one round of work. After an error, the job that failed is still the first.
    fn work(&mut self, store: &mut Store) -> Result<(), StoreError> {
        while !self.acknowledgements.is_empty() {
            let count = self.acknowledgements.len().min(4 * BATCH_SIZE);
            let requests = &self.acknowledgements[..count];
            match store.acknowledge(requests) {
                // They stay pending, and must not be paid again.
                Err(error @ StoreError::Rejected { .. }) => self.reply(Reply::Failed(error)),
                Err(error) => return Err(error),
                Ok(_) => requests.iter().for_each(|one| _ = self.offered.remove(one)),
            }
            self.acknowledgements.drain(..count);
        }
        // An app that closes pays nothing, so it commits its last deaths even without the name.
        let is_open = self.closes_at.is_none();
        if is_open && Instant::now() >= self.next_renewal {
            self.renew_name(store)?;
        }

        if self.held.is_some() {
            self.settle(store)?;
        } else if is_open && self.must_recover && !self.is_in_doubt {
            self.recover(store)?;
        } else if !self.jobs.is_empty() {
            let result = self.do_next_job(store);
            self.is_in_doubt = result.is_err();
            result?;
            if self.jobs.is_empty() {
                self.chores.refresh_soon();
            }
        }
        self.chores.run(store)
    }

    fn renew_name(&mut self, store: &mut Store) -> Result<(), StoreError> {
        let start = Instant::now();
        let since = store.renew_name()?;
        let is_new = self.named_since.replace(since) != Some(since);
        if is_new {
            self.offered.clear();
            if let Some(batch) = &mut self.held {
                batch.is_ours = false;
            }
        }
        let lease = self.config.lease();
        self.next_renewal = start + lease / 4;
        // A server that closed without getting this name may have left results under it.
        if is_new || start >= self.next_recovery {
            self.must_recover = true;
            self.next_recovery = start + lease * 3;
        }
        let until = start + lease;
        self.reply(Reply::Name { until, is_new });
        Ok(())
    }

    fn recover(&mut self, store: &mut Store) -> Result<(), StoreError> {
        let mut results = store.each_pending(self.config.server())?;
        results.retain(|one| !matches!(one, Ok(roll) if self.offered.contains(&roll.request)));
        self.load_players_of(store, results.iter().flatten())?;
        self.must_recover = false;
        self.offer(results, true);
        Ok(())
    }

    fn do_next_job(&mut self, store: &mut Store) -> Result<(), StoreError> {
        let Some(mut job) = self.jobs.pop_front() else {
            return Ok(());
        };
        let result = match job {
            Job::Roll(ref first) => self.roll_batch(store, first),
            Job::Repeat {
                ref request,
                ref opener,
                ref otherwise,
            } => match store.earlier_opening(request, opener.as_ref()) {
                Err(error) if !is_about_one_job(&error) => Err(error),
                found => {
                    let result = found.and_then(|roll| roll.ok_or_else(|| otherwise.clone()));
                    self.offer(vec![result], false);
                    Ok(())
                }
            },
            Job::Load(ref ids) => self
                .load(store, ids)
                .map(|read| self.reply(Reply::Loaded(read))),
            Job::Change(Change::ForgetStreams(filter)) => {
                self.chores.forget_streams(filter);
                self.reply(Reply::Changed(None, None));
                return Ok(());
            }
            Job::Change(ref mut change) => self.change(store, change),
        };
        result.inspect_err(|_| self.jobs.push_front(job))
    }

    fn roll_batch(&mut self, store: &mut Store, first: &Request) -> Result<(), StoreError> {
        let mut requests = vec![first.clone()];
        for job in self.jobs.iter().take(BATCH_SIZE - 1) {
            let Job::Roll(request) = job else { break };
            requests.push(Request::clone(request));
        }
        let (results, players) = store.roll_batch_with_players(&requests)?;
        self.jobs.drain(..requests.len() - 1);
        // They go first, so that an observer of a drop sees the state after it.
        for loot in players {
            self.reply(Reply::Player(loot));
        }
        self.offer(results, false);
        Ok(())
    }

    /// Sends results, or first their drafts.
    fn offer(&mut self, results: Vec<Result<StoredRoll, StoreError>>, is_recovered: bool) {
        let mut seen = HashSet::default();
        let mut drafts = Vec::new();
        for (index, result) in results.iter().enumerate() {
            if let Ok(roll) = result
                && roll.is_draft()
                && seen.insert(roll.request.clone())
            {
                drafts.push(((!is_recovered).then_some(index), roll.clone()));
            }
        }
        let batch = Batch {
            results,
            is_recovered,
            is_ours: true,
            edited: None,
        };
        if drafts.is_empty() {
            self.send(batch);
        } else {
            self.held = Some(batch);
            self.reply(Reply::Drafts(drafts));
        }
    }

    fn settle(&mut self, store: &mut Store) -> Result<(), StoreError> {
        let mut settled = Vec::new();
        match self.held.as_ref().and_then(|batch| batch.edited.as_ref()) {
            Some(drafts) => {
                let results = store.settle(drafts)?;
                self.load_players_of(store, drafts.iter())?;
                settled.extend(drafts.iter().map(|one| one.request.clone()).zip(results));
            }
            // The drafts wait for the next start.
            None if self.is_app_gone => {}
            None => return Ok(()),
        }
        let Some(mut batch) = self.held.take() else {
            return Ok(());
        };
        let settled: BTreeMap<_, _> = settled.into_iter().collect();
        for result in &mut batch.results {
            if let Ok(draft) = result
                && let Some(stored) = settled.get(&draft.request)
            {
                let is_repeat = draft.is_repeat;
                *result = stored.clone().map(|mut roll| {
                    roll.is_repeat = is_repeat;
                    roll
                });
            }
        }
        self.send(batch);
        Ok(())
    }

    fn send(&mut self, batch: Batch) {
        for result in batch.results {
            // A repeat is new to the game if the answer to its first commit was lost.
            let is_new = result.as_ref().is_ok_and(|roll| {
                batch.is_ours
                    && roll.is_pending
                    && roll.server == self.config.server()
                    && self.offered.insert(roll.request.clone())
            });
            match (batch.is_recovered, result) {
                (false, result) => self.reply(Reply::Rolled { result, is_new }),
                (true, Ok(roll)) if is_new => self.reply(Reply::Recovered(roll)),
                (true, Ok(_)) => {}
                (true, Err(error)) => self.reply(Reply::Failed(error)),
            }
        }
    }

    fn change(&mut self, store: &mut Store, change: &mut Change) -> Result<(), StoreError> {
        let (result, player) = match change {
            Change::Edit {
                request,
                edit,
                clock,
            } => (store.edit(Some(request), edit, *clock), edit.player()),
            Change::Erase(id) => {
                self.chores.empty_log();
                (store.erase_rows(id), Some(&*id))
            }
            Change::ForgetStreams(_) => unreachable!("it is a chore"),
        };
        let result = match result {
            Err(error) if !is_about_one_job(&error) => return Err(error),
            result => result,
        };
        // Nothing is sent until nothing can fail, because the job would be done again.
        let stored = match player {
            Some(id) => store.players(std::slice::from_ref(id))?,
            None => Vec::new(),
        };
        let edit = match change {
            Change::Edit { edit, .. } => Some(edit),
            _ => None,
        };
        let mut merged = None;
        match (edit, &result) {
            (Some(Edit::Merge(id, _)), _) => merged = Some(id.clone()),
            (Some(Edit::Import(loot)), Ok(true)) => {
                self.must_recover |= !loot.undelivered.is_empty();
                self.reply(Reply::Imported(std::mem::take(&mut loot.waiting)));
            }
            (Some(Edit::Import(loot)), Ok(false)) => warn_once!(
                "the loot database already has {:?}, so the state that came with the player is not \
                 used; a login needs only the `LootId`",
                loot.id.as_str()
            ),
            _ => {}
        }
        self.reply(Reply::Changed(merged, stored.into_iter().flatten().next()));
        if let Err(error) = result {
            self.reply(Reply::Failed(error));
        }
        Ok(())
    }

    /// Returns the ids that could be read.
    fn load(&self, store: &mut Store, ids: &[LootId]) -> Result<Vec<LootId>, StoreError> {
        let mut read = Vec::new();
        for result in store.players(ids)? {
            read.extend(result.as_ref().map(|loot| loot.id.clone()));
            self.reply(result.map_or_else(Reply::Failed, Reply::Player));
        }
        Ok(read)
    }

    fn load_players_of<'a>(
        &self,
        store: &mut Store,
        rolls: impl Iterator<Item = &'a StoredRoll>,
    ) -> Result<(), StoreError> {
        let players = rolls.flat_map(|roll| &roll.encounter.players);
        let ids: BTreeSet<_> = players.filter_map(|player| player.id.clone()).collect();
        if ids.is_empty() {
            return Ok(());
        }
        self.load(store, &Vec::from_iter(ids)).map(drop)
    }
}
