//! Internal to Signoff: starting processes, confining commands, and making sure that both end.
//!
//! A [`Job`] becomes a `View` of the machine, a backend makes the kernel hold the command to it, and a keeper stands
//! above the command so that nothing outlives Signoff. Nothing here decides whether a command may run, and the
//! `process` crate watches it while it does.

mod aftermath;
mod backend;
mod caches;
mod canary;
mod denial;
mod draft;
mod environment;
mod error;
mod exit;
mod exports;
mod finished;
mod footing;
mod foresight;
mod gradle;
mod hiding;
mod keeper;
mod launch;
mod layer;
mod limits;
#[cfg(target_os = "linux")]
mod linux;
mod network;
mod paths;
mod policy;
mod process;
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
mod temp;
mod untracked;
mod view;

pub use draft::Draft;
pub use error::SandboxError;
pub use exports::Exports;
pub use finished::{Finished, Hole, with_remarks};
pub use foresight::Foresight;
pub use keeper::{KILLED, Leftovers};
pub use launch::{Egress, Launch, Share, Started};
pub use limits::{LOOK_INTERVAL, Limits, Watchdog};
pub use policy::{Hiding, Job, Kind, PathRule, Policy, Preference};
pub use process::{Process, ignores_hang_up, keep_exit_codes, shell};
pub use redact::Redactor;
pub use sandbox::Sandbox;
pub use signoff_proxy::HostRequest;
