//! The page's files, built into the binary. They hold no secret, so only the page itself needs the token.

use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};

macro_rules! embed {
    ($($name:literal,)*) => { &[$(($name, include_str!(concat!("../page/", $name)))),*] };
}

const ASSETS: &[(&str, &str)] = embed![
    "base.css",
    "call.js",
    "cards.css",
    "composer.js",
    "diff.css",
    "diff.js",
    "dock.css",
    "dom.js",
    "format.js",
    "icon.svg",
    "layout.css",
    "main.js",
    "markdown.js",
    "menus.js",
    "plan.js",
    "question.js",
    "receipt.js",
    "remarks.js",
    "review.js",
    "scroll.js",
    "session.js",
    "sidebar.js",
    "socket.js",
    "status.js",
    "suggestions.js",
    "transcript.css",
    "transcript.js",
    "typed.js",
    "undo.js",
];

pub async fn page() -> Html<&'static str> {
    Html(include_str!("../page/index.html"))
}

pub async fn asset(Path(name): Path<String>) -> Response {
    let Some((_, content)) = ASSETS.iter().find(|(known, _)| *known == name) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let media_type = match name.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    ([(header::CONTENT_TYPE, media_type)], *content).into_response()
}
