//! Ollama's own API, the only one through which its window can be set.

mod reply;
mod request;

pub(super) use reply::Lines;
pub(super) use request::body;
