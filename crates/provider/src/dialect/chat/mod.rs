//! Chat Completions, as the many servers that copy it speak it.

mod reply;
mod request;

pub(super) use reply::Chunks;
pub(super) use request::body;
