//! One reader of live events, and how far it may fall behind.

use std::sync::Arc;

use signoff_protocol::Record;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};

/// What may wait in memory for one slow reader: more than any reply, little beside a window.
pub(super) const BACKLOG_BYTES: usize = 4 << 20;

type Waiting = (Arc<Record>, OwnedSemaphorePermit);

pub(crate) type Live = mpsc::UnboundedReceiver<Waiting>;

pub(crate) struct Listener {
    sender: mpsc::UnboundedSender<Waiting>,
    room: Arc<Semaphore>,
}

impl Listener {
    pub fn new() -> (Self, Live) {
        let (sender, live) = mpsc::unbounded_channel();
        (Self { sender, room: Arc::new(Semaphore::new(BACKLOG_BYTES)) }, live)
    }

    /// Says whether the reader is still there and keeping up.
    pub fn offer(&self, record: &Arc<Record>, bytes: usize) -> bool {
        let weight = (size_of::<Record>() + bytes).min(BACKLOG_BYTES) as u32;
        self.room
            .clone()
            .try_acquire_many_owned(weight)
            .is_ok_and(|room| self.sender.send((record.clone(), room)).is_ok())
    }
}
