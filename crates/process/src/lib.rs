//! Internal to Signoff: running programs, commands and background tasks, and keeping their output.
//!
//! The sandbox starts each process, under a keeper and confined if it is a command. From then on it is watched here.

mod foreground;
mod output;
mod program;
mod running;
mod tasks;

pub use foreground::run;
pub use program::{Captured, Piped, Program};
pub use signoff_sandbox::{Exports, Process};
pub use tasks::{TaskError, TaskOutput, Tasks};
