//! Sends a request to the editor, without waiting for it.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use bevy::platform::time::Instant;
use bevy_loot_core::internal::{LiveAnswer, LiveRequest, lock};
use serde::Deserialize;

use crate::serde_json;

const TIMEOUT: Duration = Duration::from_secs(10);

/// The answer, or why there is none.
pub(super) type Reply = Result<LiveAnswer, String>;

pub(super) struct Client {
    address: String,
    #[cfg(not(target_arch = "wasm32"))]
    agent: ureq::Agent,
}

impl Client {
    /// It takes only an address on this machine, since a page may get it from any link.
    pub(super) fn new(address: &str) -> Option<Self> {
        let (host, token) = address.strip_prefix("http://")?.split_once("/live/")?;
        let (name, port) = host.split_once(':')?;
        let is_valid = matches!(name, "127.0.0.1" | "localhost")
            && port.parse::<u16>().is_ok()
            && !token.is_empty()
            && token.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_valid.then(|| Self {
            address: address.to_owned(),
            #[cfg(not(target_arch = "wasm32"))]
            agent: ureq::Agent::config_builder()
                // A proxy from the environment must not get the token.
                .proxy(None)
                .max_redirects(0)
                .http_status_as_error(false)
                .timeout_global(Some(TIMEOUT))
                .build()
                .new_agent(),
        })
    }

    pub(super) fn send(&self, request: LiveRequest) -> Call {
        let reply = Arc::new(Mutex::new(None));
        let slot = reply.clone();
        self.post(request, move |response| {
            let reply = response.and_then(|body| read(&body));
            *lock(&slot) = Some(reply);
        });
        Call {
            started: Instant::now(),
            reply,
        }
    }

    #[cfg(not(target_arch = "wasm32"))]
    fn post(&self, request: LiveRequest, done: impl FnOnce(Response) + Send + 'static) {
        let builder = self.agent.post(&self.address);
        let post = move || {
            let mut response = builder.content_type(JSON).send(&write(&request)[..])?;
            response.body_mut().with_config().read_to_vec()
        };
        // A call whose thread does not start ends by its time limit.
        _ = std::thread::Builder::new()
            .name("loot live link".to_owned())
            .spawn(move || done(post().map_err(|error| error.to_string())));
    }

    #[cfg(target_arch = "wasm32")]
    fn post(&self, request: LiveRequest, done: impl FnOnce(Response) + Send + 'static) {
        let mut post = ehttp::Request::post(&self.address, write(&request));
        post.headers = ehttp::Headers::new(&[("Content-Type", JSON)]);
        ehttp::fetch(post, |response| done(response.map(|own| own.bytes)));
    }
}

const JSON: &str = "application/json";

type Response = Result<Vec<u8>, String>;

fn write(request: &LiveRequest) -> Vec<u8> {
    serde_json::to_vec(request).expect("a request has only text and numbers")
}

fn read(body: &[u8]) -> Reply {
    #[derive(Deserialize)]
    struct Refusal {
        error: String,
    }
    serde_json::from_slice(body).map_err(|_| match serde_json::from_slice(body) {
        Ok(Refusal { error }) => error,
        Err(_) => "the program at that address is not this version of `loot edit`".to_owned(),
    })
}

/// A request that is on its way.
pub(super) struct Call {
    pub(super) started: Instant,
    reply: Arc<Mutex<Option<Reply>>>,
}

impl Call {
    pub(super) fn poll(&self) -> Option<Reply> {
        let mut reply = lock(&self.reply);
        let is_late = self.started.elapsed() > TIMEOUT;
        (reply.take()).or_else(|| is_late.then(|| Err("it does not answer".to_owned())))
    }
}
