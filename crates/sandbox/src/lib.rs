//! Internal to Signoff: starting, confining, watching and ending processes.

mod keeper;
mod process;
mod program;

pub use process::Process;
pub use program::{Captured, Piped, Program};
