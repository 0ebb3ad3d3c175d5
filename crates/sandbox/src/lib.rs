//! Internal to Signoff: starting, confining, watching and ending processes.
//!
//! A [`Job`] becomes a `View` of the machine, a backend makes the kernel hold the command to it, and a keeper stands
//! above the command so that nothing outlives Signoff. Nothing here decides whether a command may run.

mod aftermath;
mod backend;
mod caches;
mod denial;
mod draft;
mod environment;
mod error;
mod exports;
mod finished;
mod gradle;
mod hiding;
mod keeper;
mod launch;
mod layer;
mod limits;
#[cfg(target_os = "linux")]
mod linux;
mod network;
mod output;
mod policy;
mod process;
mod program;
mod protected;
mod redact;
mod refusals;
mod sandbox;
mod scratch;
#[cfg(any(target_os = "macos", test))]
mod seatbelt;
mod session;
mod setup;
mod survey;
mod tasks;
mod temp;
mod untracked;
mod view;

pub use denial::Hole;
pub use draft::Draft;
pub use error::SandboxError;
pub use exports::Exports;
pub use finished::Finished;
pub use hiding::{Hiding, PathRule};
pub use limits::Limits;
pub use policy::{Job, Policy, Preference};
pub use process::{Process, ignores_hang_up};
pub use program::{Captured, Piped, Program};
pub use sandbox::Sandbox;
pub use signoff_proxy::HostRequest;
pub use tasks::TaskOutput;
