//! Runs each request on a thread of its own, and gives up work that nobody waits for.

use std::{panic, sync::Arc};

use axum::{
    Json,
    extract::{State, rejection::JsonRejection},
    http::StatusCode,
    routing::{MethodRouter, post},
};
use bevy_loot_core::{analysis::Runner, internal::Cancellation};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tokio::sync::{Mutex, MutexGuard, Semaphore};

use super::{
    api_error::{ApiError, ApiResult},
    session::Session,
};
use crate::render::progress::Parallel;

pub type SharedSession = Arc<Mutex<Session>>;

/// So that a page that asks faster than it is answered starts few threads. Later requests of a kind
/// wait, and are dropped if the page gives up on them first.
const MAX_RUNNING: usize = 3;

/// One request at work. Its odds stop once the page has given up, also those that it runs as a [`Runner`].
pub struct Job {
    session: SharedSession,
    cancellation: Cancellation,
}

impl Job {
    /// Every edit waits for this lock, so release it before computing odds.
    pub fn session(&self) -> MutexGuard<'_, Session> {
        self.session.blocking_lock()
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
        let results = Parallel.run(jobs, steps, unit, |index, advance| {
            self.cancellation.run(|| job(index, advance))
        });
        // A runner must return every result, so unwinding is the only way out. Unlike a panic, this
        // prints nothing.
        let results: Option<Vec<T>> = results.into_iter().collect();
        results.unwrap_or_else(|| panic::resume_unwind(Box::new(())))
    }
}

/// The server drops a request's future when its connection closes.
struct CancelOnDrop(Cancellation);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct EmptyRequest {}

/// A route that takes JSON and returns JSON.
pub fn route<R: DeserializeOwned + Send + 'static, A: Serialize + Send + 'static>(
    handler: fn(&Job, R) -> ApiResult<A>,
) -> MethodRouter<SharedSession> {
    let permits = Arc::new(Semaphore::new(MAX_RUNNING));
    post(
        move |State(session), request: Result<Json<R>, JsonRejection>| async move {
            let Json(request) =
                request.map_err(|error| ApiError::new(error.status(), error.body_text()))?;
            let permit = permits.acquire_owned().await;
            let cancel = CancelOnDrop(Cancellation::default());
            let job = Job {
                session,
                cancellation: cancel.0.clone(),
            };
            let result = tokio::task::spawn_blocking(move || {
                let _permit = permit;
                let answer = job.cancellation.run(|| handler(&job, request));
                answer
                    .unwrap_or_else(|| Err(ApiError::outdated("it was cancelled")))
                    .map(Json)
            });
            result
                .await
                .map_err(|error| ApiError::new(StatusCode::INTERNAL_SERVER_ERROR, error))?
        },
    )
}
