//! What tests stand on: a scripted model, a mock HTTP server, and scratch projects that run the real binary.
//!
//! It uses none of Signoff's own crates, so a fault in the product cannot hide by being mirrored here.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod client;
mod cloud;
mod hold;
mod http;
mod model;
mod process;
mod project;
mod scratch;
mod step;
mod wait;

pub use client::{Client, Served};
pub use cloud::*;
pub use hold::{Held, Hold};
pub use http::{Request, Response, Server};
pub use model::{Dialect, MODEL, Message, Model, ModelRequest, ToolResult};
pub use process::{Run, Running, of_type};
pub use project::{API_KEY, Project, is_first_release};
pub use rustix::process::Signal;
pub use serde_json::{Value, json};
pub use step::*;
pub use wait::{Barrier, DEADLINE, wait_until};

/// Prints a line at once. The harness holds back what `eprintln!` is given, and drops it if the test passes.
pub fn announce(line: &str) {
    std::io::Write::write_all(&mut std::io::stderr(), format!("{line}\n").as_bytes()).unwrap();
}

/// What [`assert_contains`] can search.
pub trait Haystack {
    fn haystack(&self) -> String;
}

impl Haystack for str {
    fn haystack(&self) -> String {
        self.to_owned()
    }
}

impl Haystack for Value {
    fn haystack(&self) -> String {
        self.as_str().map_or_else(|| self.to_string(), str::to_owned)
    }
}

#[macro_export]
macro_rules! assert_contains {
    ($text:expr, $needle:expr $(,)?) => {{
        use $crate::Haystack as _;
        let (text, needle) = ($text.haystack(), $needle.haystack());
        assert!(text.contains(&needle), "{needle:?} is not in:\n{text}");
    }};
}

#[macro_export]
macro_rules! assert_lacks {
    ($text:expr, $needle:expr $(,)?) => {{
        use $crate::Haystack as _;
        let (text, needle) = ($text.haystack(), $needle.haystack());
        assert!(!text.contains(&needle), "{needle:?} is in:\n{text}");
    }};
}
