//! Language models behind one interface, whichever wire dialect their server speaks.
//!
//! [`Model::complete`] writes a request in the server's dialect, folds the stream into neutral parts, and retries what
//! may pass. It judges how a reply ended before anyone parses it, so a [`Reply`] is always whole: one that was cut off
//! is a [`Failure`].

mod call_as_text;
mod catalog;
mod dialect;
mod draft;
mod endpoint;
mod exchange;
mod fault;
mod find;
mod json;
mod known;
mod listed;
mod model;
mod profile;
mod quirk;
mod quoting;
mod retry;
mod setup_error;
mod stream;

pub use call_as_text::{calls_in_text, is_call_as_text};
pub use exchange::{Failure, Progress, Reply, Request};
pub use find::{built_in_providers, list_models};
pub use known::{CATALOGUE_SOURCE, RefreshError, refresh_catalogue};
pub use model::Model;
pub use setup_error::SetupError;
