//! Sessions, the turn loop, dispatch, and the agents built on the loop. Internal to Signoff.
//!
//! The log is the session: every step is an event that is written before it is acted on, and [`state::State`] is a fold
//! over those events. A turn is therefore cancelled by dropping its future, and an interrupt leaves behind exactly what
//! a crash does.

mod agent;
mod architect;
mod changes;
mod checks;
mod compaction;
mod dispatch;
mod export;
mod feed;
mod halt;
mod holes;
mod hooks;
mod host;
mod input;
mod inspect;
mod ledger;
mod planning;
mod prompt;
mod queries;
mod receipt;
mod request;
mod requests;
mod session;
mod state;
mod status_line;
mod system_prompt;
mod tools;
mod turn;
mod writer;

pub use architect::builds_directly;
pub use export::markdown as export;
pub use host::{Engine, Policy};
pub use input::MAX_MESSAGE_BYTES;
pub use inspect::Inspector;
pub use queries::store_refusal;

/// Runs file or process work off the runtime's threads.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(|error| error.try_into_panic()) {
        Ok(result) => result,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and is about to drop this future.
        Err(Err(_)) => std::future::pending().await,
    }
}
