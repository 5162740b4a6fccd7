//! The editor's addresses.

use std::{io, net::TcpListener, sync::Arc};

use axum::{
    Router, extract::DefaultBodyLimit, http::header, middleware, response::Redirect, routing::get,
};
use bevy_loot_core::Limit;
use tokio::sync::Mutex;

use super::{
    api,
    guard::{self, Guard},
    session::Session,
};

macro_rules! embedded {
    ($($path:literal),* $(,)?) => {
        [$(($path, include_str!(concat!("../../web/", $path)))),*]
    };
}

/// Each is served at its path from `web`, so that imports work as they do in the source.
const FILES: &[(&str, &str)] = &embedded![
    "editor/add_rule.js",
    "editor/all_tables.js",
    "editor/api.js",
    "editor/blocks.js",
    "editor/dom.js",
    "editor/facts.js",
    "editor/field.js",
    "editor/figures.js",
    "editor/icon.svg",
    "editor/main.js",
    "editor/new_table.js",
    "editor/nudge.js",
    "editor/review.js",
    "editor/row.js",
    "editor/rules.js",
    "editor/session.js",
    "editor/solve.js",
    "editor/style.css",
    "editor/table.js",
    "editor/text.js",
    "editor/typing.js",
    "editor/wanted.js",
    "overview/overview.css",
    "overview/overview.js",
];

pub fn serve(listener: TcpListener, guard: Guard, session: Session) -> io::Result<()> {
    let base = guard.base();
    let mut router = Router::new();
    for (name, handler) in api::routes() {
        router = router.route(&format!("{base}api/{name}"), handler);
    }
    let page = ("", include_str!("../../web/editor/index.html"));
    for &(path, text) in FILES.iter().chain([&page]) {
        let content_type = match path.rsplit('.').next() {
            Some("js") => "text/javascript; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            Some("svg") => "image/svg+xml",
            _ => "text/html; charset=utf-8",
        };
        router = router.route(
            &format!("{base}{path}"),
            get(([(header::CONTENT_TYPE, content_type)], text)),
        );
    }
    let router = router
        .route(base.trim_end_matches('/'), get(Redirect::temporary(&base)))
        // A change may have two texts of a file, and JSON may double the size of each.
        .layer(DefaultBodyLimit::max(4 * Limit::FileSize.max() as usize))
        .layer(middleware::from_fn_with_state(
            Arc::new(guard),
            guard::protect,
        ))
        .with_state(Arc::new(Mutex::new(session)));

    listener.set_nonblocking(true)?;
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    runtime
        .block_on(async { axum::serve(tokio::net::TcpListener::from_std(listener)?, router).await })
}
