//! Keeps other sites and other users out of the editor.

use std::{
    io,
    net::SocketAddr,
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{
    extract::{Request, State},
    http::{HeaderValue, Method, header},
    middleware::Next,
    response::{IntoResponse, Redirect, Response},
};
use constant_time_eq::constant_time_eq;
use tokio::sync::Mutex;

use super::{
    api_error::{ApiError, ApiResult},
    games::LiveAccess,
    secret::secret,
};

/// The page may use nothing but its own files, and no other page may embed it. The hash is that of
/// the import map in `index.html`.
const POLICY: &str = "default-src 'none'; \
    script-src 'self' 'sha256-Jp1IFAuZvhiXEeIUjZrQhcPD5ccrQbqe94H3z16eA7M='; \
    style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'";

/// How long a browser may take to start.
const TICKET_LIFE: Duration = Duration::from_secs(60);

pub struct Guard {
    address: SocketAddr,
    /// The first part of every path. A cookie would not do: browsers send it to every local port.
    token: String,
    /// A secret that leads to the page once, and the time until which it does.
    ticket: Mutex<Option<(String, Instant)>>,
    pub live: Option<Arc<LiveAccess>>,
}

impl Guard {
    pub fn new(address: SocketAddr) -> io::Result<Self> {
        Ok(Self {
            address,
            token: secret()?,
            ticket: Mutex::default(),
            live: None,
        })
    }

    /// An address for the browser's command line, which every user of the machine can read.
    pub fn one_time_url(&mut self) -> io::Result<String> {
        let ticket = secret()?;
        let url = format!("http://{}/{ticket}/", self.address);
        *self.ticket.get_mut() = Some((ticket, Instant::now() + TICKET_LIFE));
        Ok(url)
    }

    /// The path of the page. All other paths start with it.
    pub fn base(&self) -> String {
        format!("/{}/", self.token)
    }

    pub fn url(&self) -> String {
        format!("http://{}{}", self.address, self.base())
    }

    fn is_own_host(&self, host: &str) -> bool {
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        matches!(name, "127.0.0.1" | "localhost") && port == self.address.port().to_string()
    }

    fn check_host<'r>(&self, request: &'r Request) -> ApiResult<&'r str> {
        // Any site can make a name of its own lead to 127.0.0.1.
        let host = request.headers().get(header::HOST);
        let host = host.and_then(|host| host.to_str().ok());
        host.filter(|host| self.is_own_host(host)).ok_or_else(|| {
            ApiError::forbidden("the editor answers only at 127.0.0.1 and localhost")
        })
    }

    async fn answer_game(&self, request: Request, next: Next) -> ApiResult<Response> {
        let off = || ApiError::forbidden("the editor was started without `--live`");
        let access = self.live.as_ref().ok_or_else(off)?;
        let origin = access.check(request.uri().path(), request.headers())?;
        // A browser first asks whether its page may send JSON here.
        let mut response = match *request.method() {
            Method::OPTIONS => [
                (header::ACCESS_CONTROL_ALLOW_HEADERS, "content-type"),
                (header::ACCESS_CONTROL_MAX_AGE, "600"),
            ]
            .into_response(),
            _ => next.run(request).await,
        };
        let allowed = origin.map(|origin| (header::ACCESS_CONTROL_ALLOW_ORIGIN, origin));
        response.headers_mut().extend(allowed);
        Ok(response)
    }

    async fn answer(&self, request: Request, next: Next) -> ApiResult<Response> {
        let own_origin = format!("http://{}", self.check_host(&request)?);
        if request.uri().path().starts_with("/live/") {
            return self.answer_game(request, next).await;
        }
        // A script sends no origin. A browser sends one with every request that can change a file.
        let origins = request.headers().get_all(header::ORIGIN);
        if origins.iter().any(|origin| *origin != own_origin) {
            return Err(ApiError::forbidden("the editor answers only its own page"));
        }
        let given = request.uri().path().split('/').nth(1);
        let given = given.unwrap_or_default().to_owned();
        let is_given = |secret: &str| constant_time_eq(given.as_bytes(), secret.as_bytes());
        if is_given(&self.token) {
            return Ok(next.run(request).await);
        }
        let mut ticket = self.ticket.lock().await;
        match ticket.take_if(|(secret, _)| is_given(secret)) {
            Some((_, end)) if Instant::now() < end => {
                Ok(Redirect::to(&self.base()).into_response())
            }
            _ => Err(ApiError::forbidden(
                "this address is wrong, old or used; use the one that `loot edit` printed when it started",
            )),
        }
    }
}

/// The middleware that every request passes.
pub async fn protect(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let mut response = guard.answer(request, next).await.into_response();
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response
            .headers_mut()
            .insert(name, HeaderValue::from_static(value));
    }
    response
}
