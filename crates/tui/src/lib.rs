//! Internal to Signoff: the terminal front end.
//!
//! From the bottom up: `text`, `markdown` and `view` make lines, `widget` takes keys, and `transcript` folds events
//! into lines. `app` holds what is on screen, `flow` is whatever has to wait for a person or the engine, and
//! `event_loop` joins them to the `terminal`.

mod app;
mod clipboard;
mod error;
mod event_loop;
mod flow;
mod markdown;
mod options;
mod terminal;
mod text;
mod transcript;
mod view;
mod widget;

use std::io::{self, IsTerminal};
use std::sync::Arc;

use signoff_protocol::Host;

pub use error::Error;
pub use options::Options;

/// Runs the interface until the user leaves. The terminal is restored however that happens.
pub async fn run(host: Arc<dyn Host>, options: Options) -> Result<(), Error> {
    let is_dumb = std::env::var("TERM").as_deref() == Ok("dumb");
    if is_dumb || !io::stdin().is_terminal() || !io::stdout().is_terminal() {
        return Err(Error::NotATerminal);
    }
    event_loop::run(host, options).await
}
