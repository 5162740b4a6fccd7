//! Keeps other sites and other users out of the editor.

use std::{io, net::SocketAddr, sync::Arc};

use axum::{
    extract::{Request, State},
    http::{HeaderValue, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use constant_time_eq::constant_time_eq;

use super::api_error::{ApiError, ApiResult};

/// The page may use nothing but its own files, and no other page may embed it.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

pub struct Guard {
    address: SocketAddr,
    /// The first part of every path. A cookie would not do: browsers send it to every local port.
    token: String,
}

impl Guard {
    pub fn new(address: SocketAddr) -> io::Result<Self> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
        let token = format!("{:032x}", u128::from_le_bytes(bytes));
        Ok(Self { address, token })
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

    fn check(&self, request: &Request) -> ApiResult<()> {
        let headers = request.headers();
        // Any site can make a name of its own lead to 127.0.0.1.
        let host = headers
            .get(header::HOST)
            .and_then(|host| host.to_str().ok());
        let Some(host) = host.filter(|host| self.is_own_host(host)) else {
            return Err(ApiError::forbidden(
                "the editor answers only at 127.0.0.1 and localhost",
            ));
        };
        // A script sends no origin. A browser sends one with every request that can change a file.
        let own_origin = format!("http://{host}");
        if headers
            .get_all(header::ORIGIN)
            .iter()
            .any(|origin| *origin != own_origin)
        {
            return Err(ApiError::forbidden("the editor answers only its own page"));
        }
        let token = request.uri().path().split('/').nth(1).unwrap_or_default();
        if !constant_time_eq(token.as_bytes(), self.token.as_bytes()) {
            return Err(ApiError::forbidden(
                "this address is wrong or old; use the one that `loot edit` printed when it started",
            ));
        }
        Ok(())
    }
}

/// The middleware that every request passes.
pub async fn protect(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let mut response = match guard.check(&request) {
        Ok(()) => next.run(request).await,
        Err(error) => error.into_response(),
    };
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
