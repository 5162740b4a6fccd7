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
    job, live,
    session::Session,
};

macro_rules! embedded {
    ($($path:literal),* $(,)?) => {
        [$(($path, include_str!(concat!("../../web/", $path)))),*]
    };
}

/// Each is served at its path from `web`, so that imports work as they do in the source.
const FILES: &[(&str, &str)] = &embedded![
    "editor/adding.js",
    "editor/address.js",
    "editor/all_tables.js",
    "editor/api.js",
    "editor/blocks.js",
    "editor/facts.js",
    "editor/field.js",
    "editor/figures.js",
    "editor/finder.js",
    "editor/icon.svg",
    "editor/main.js",
    "editor/mapping.js",
    "editor/moving.js",
    "editor/names.js",
    "editor/new_table.js",
    "editor/nudge.js",
    "editor/open_file.js",
    "editor/plan.js",
    "editor/playtest.js",
    "editor/review.js",
    "editor/rules.js",
    "editor/rules_panel.js",
    "editor/session.js",
    "editor/sheet_page.js",
    "editor/shortcuts.js",
    "editor/solve.js",
    "editor/style.css",
    "editor/sure_by.js",
    "editor/table.js",
    "editor/text.js",
    "editor/tree.js",
    "editor/typing.js",
    "editor/values.js",
    "editor/wanted.js",
    "editor/widgets.js",
    "overview/overview.css",
    "overview/overview.js",
    "vendor/hooks.mjs",
    "vendor/preact.mjs",
];

pub fn serve(listener: TcpListener, guard: Guard, session: Session) -> io::Result<()> {
    let base = guard.base();
    let mut router = Router::new();
    for (name, handler) in api::routes() {
        router = router.route(&format!("{base}api/{name}"), handler);
    }
    if let Some(access) = &guard.live {
        router = router.route(&access.path, job::route(live::exchange));
    }
    let page = ("", include_str!("../../web/editor/index.html"));
    for &(path, text) in FILES.iter().chain([&page]) {
        let content_type = match path.rsplit('.').next() {
            Some("js" | "mjs") => "text/javascript; charset=utf-8",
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
