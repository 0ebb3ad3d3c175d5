//! Bedrock's Converse API, which all of its chat models speak.

mod reply;
mod request;

pub(super) use reply::Events;
pub(super) use request::body;
