//! Anthropic's Messages API.

mod reply;
mod request;

pub(super) use reply::Blocks;
pub(super) use request::body;
