//! Runs each request on a thread of its own, and gives up work that nobody waits for.

use std::{
    panic,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use axum::{
    Json,
    extract::{State, rejection::JsonRejection},
    http::StatusCode,
    routing::{MethodRouter, post},
};
use bevy_loot_core::analysis::Runner;
use serde::de::DeserializeOwned;
use tokio::sync::{Mutex, MutexGuard, Semaphore};

use super::{
    api_error::{ApiError, ApiResult},
    workspace::Workspace,
};
use crate::render::progress::Parallel;

pub type SharedWorkspace = Arc<Mutex<Workspace>>;

/// The odds of one table cannot be interrupted, so a few outdated requests of one kind may still
/// run. Later ones wait, and are dropped if the page gives up on them first.
const MAX_RUNNING: usize = 3;

/// One request at work. As a [`Runner`], it stops between two steps once the page has given up.
pub struct Job {
    workspace: SharedWorkspace,
    is_cancelled: Arc<AtomicBool>,
}

impl Job {
    /// Every edit waits for this lock, so release it before computing odds.
    pub fn workspace(&self) -> MutexGuard<'_, Workspace> {
        self.workspace.blocking_lock()
    }
}

impl Runner for Job {
    fn run<T: Send>(
        &self,
        jobs: usize,
        steps: u64,
        unit: &str,
        job: impl Fn(usize, &dyn Fn(u64)) -> T + Sync,
    ) -> Vec<T> {
        Parallel.run(jobs, steps, unit, |index, advance| {
            if self.is_cancelled.load(Relaxed) {
                // A runner must return every result, so unwinding is the only way out. Unlike a
                // panic, this prints nothing.
                panic::resume_unwind(Box::new(()));
            }
            job(index, advance)
        })
    }
}

/// The server drops a request's future when its connection closes.
struct CancelOnDrop(Arc<AtomicBool>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

/// A route that takes JSON and returns JSON.
pub fn route<R: DeserializeOwned + Send + 'static>(
    handler: fn(&Job, R) -> ApiResult,
) -> MethodRouter<SharedWorkspace> {
    let permits = Arc::new(Semaphore::new(MAX_RUNNING));
    post(
        move |State(workspace), request: Result<Json<R>, JsonRejection>| async move {
            let Json(request) =
                request.map_err(|error| ApiError::new(error.status(), error.body_text()))?;
            let permit = permits.acquire_owned().await;
            let cancel = CancelOnDrop(Arc::default());
            let job = Job {
                workspace,
                is_cancelled: cancel.0.clone(),
            };
            let result = tokio::task::spawn_blocking(move || {
                let _permit = permit;
                handler(&job, request).map(Json)
            });
            result
                .await
                .map_err(|error| ApiError::new(StatusCode::INTERNAL_SERVER_ERROR, error))?
        },
    )
}
