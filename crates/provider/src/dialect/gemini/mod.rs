//! Gemini's own API, which Vertex serves too.

mod reply;
mod request;
mod schema;

pub(super) use reply::Candidates;
pub(super) use request::body;
