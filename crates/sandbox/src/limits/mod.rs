//! Keeping a command that eats all memory, or forks without end, from taking the machine or Signoff down.
//!
//! A watchdog looks at the command's whole tree, where a limit on resources would see one process, break sanitizers
//! that reserve terabytes, and not bind root. The kernel's own limits stand behind it for the time between two looks.

#[cfg(target_os = "linux")]
mod cgroup;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod other;

use std::time::Duration;

#[cfg(target_os = "linux")]
pub use linux::Watchdog;
#[cfg(target_os = "linux")]
pub(crate) use linux::{Ceiling, be_first_to_go};
#[cfg(not(target_os = "linux"))]
pub use other::Watchdog;
#[cfg(not(target_os = "linux"))]
pub(crate) use other::{Ceiling, be_first_to_go};

/// Most commands are over before the first look, and so pay nothing.
pub const LOOK_INTERVAL: Duration = Duration::from_millis(200);
/// A parallel build with a browser's tests has under a thousand.
const DEFAULT_PROCESSES: u64 = 8_192;

#[derive(Debug, Clone, Copy, Default)]
pub struct Limits {
    /// Threads count too.
    pub processes: Option<u64>,
    /// Without it, a command may take memory for as long as the machine has some.
    pub memory_mb: Option<u64>,
}

impl Limits {
    fn processes(&self) -> u64 {
        self.processes.unwrap_or(DEFAULT_PROCESSES)
    }
}
