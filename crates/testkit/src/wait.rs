//! Waiting for something to happen, where a sleep would be slow or flaky.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};

/// Only a hang takes this long, even on a loaded machine.
pub const DEADLINE: Duration = Duration::from_secs(120);

const POLL_INTERVAL: Duration = Duration::from_millis(5);

#[track_caller]
pub fn wait_until(what: &str, condition: impl FnMut() -> bool) {
    assert!(comes_true(condition), "timed out waiting until {what}");
}

pub(crate) fn comes_true(mut condition: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !condition() {
        if start.elapsed() > DEADLINE {
            return false;
        }
        std::thread::sleep(POLL_INTERVAL);
    }
    true
}

/// A point in a reply where the server waits for the test.
#[derive(Debug, Clone, Default)]
pub struct Barrier {
    reached: Arc<AtomicBool>,
    released: Arc<AtomicBool>,
}

impl Barrier {
    pub fn new() -> Self {
        Self::default()
    }

    #[track_caller]
    pub fn wait_until_reached(&self) {
        wait_until("the model reaches its barrier", || self.is_reached());
    }

    pub fn is_reached(&self) -> bool {
        self.reached.load(SeqCst)
    }

    pub fn release(&self) {
        self.released.store(true, SeqCst);
    }

    pub(crate) fn pass(&self) {
        self.reached.store(true, SeqCst);
        comes_true(|| self.released.load(SeqCst));
    }
}
