//! The page's files, built into the binary. They hold no secret, so only the page itself needs the token.

use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use rust_embed::Embed;

const PAGE: &str = "index.html";

/// A debug build reads them from the checkout, so that an edit needs no rebuild.
#[derive(Embed)]
#[folder = "page"]
struct Files;

pub async fn page() -> Response {
    file(PAGE)
}

pub async fn asset(Path(name): Path<String>) -> Response {
    let is_asset = name != PAGE && Files::iter().any(|known| known == name);
    if is_asset { file(&name) } else { StatusCode::NOT_FOUND.into_response() }
}

fn file(name: &str) -> Response {
    let Some(file) = Files::get(name) else { return StatusCode::NOT_FOUND.into_response() };
    let media_type = match name.rsplit_once('.') {
        Some((_, "html")) => "text/html",
        Some((_, "css")) => "text/css",
        Some((_, "js")) => "text/javascript",
        Some((_, "svg")) => "image/svg+xml",
        _ => "text/plain",
    };
    ([(header::CONTENT_TYPE, format!("{media_type}; charset=utf-8"))], file.data).into_response()
}
