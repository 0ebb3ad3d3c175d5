//! OpenAI's Responses API.

mod reply;
mod request;

pub(super) use reply::Items;
pub(super) use request::body;
