//! A front end's stream of events: the stored ones that it lacks, then the live ones.
//!
//! The session never waits for a reader. One that falls too far behind is cut off, and catches up from the log.

use std::sync::Arc;

use futures_util::stream::{self, BoxStream, StreamExt};
use signoff_protocol::Record;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};

use crate::ledger::Ledger;

/// What may wait in memory for one slow reader: more than any reply, little beside a window.
const BACKLOG_BYTES: usize = 4 << 20;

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

struct Feed {
    ledger: Arc<Ledger>,
    /// The `seq` of the last stored event that was handed out.
    seen: u64,
    stored: Box<dyn Iterator<Item = Record> + Send>,
    live: Option<Live>,
}

impl Feed {
    fn starting_after(ledger: Arc<Ledger>, seq: u64) -> Self {
        let (reader, newest, live) = ledger.follow(seq);
        let records = reader.into_iter().flat_map(|reader| reader.records());
        let stored = records.skip_while(move |it| it.seq <= Some(seq)).take_while(move |it| it.seq <= Some(newest));
        Self { ledger, seen: seq, stored: Box::new(stored.fuse()), live }
    }

    async fn next(&mut self) -> Option<Arc<Record>> {
        let record = loop {
            if let Some(record) = self.stored.next() {
                break Arc::new(record);
            }
            match self.live.as_mut()?.recv().await {
                Some((record, _room)) => break record,
                None => *self = Self::starting_after(self.ledger.clone(), self.seen),
            }
        };
        self.seen = record.seq.unwrap_or(self.seen);
        Some(record)
    }
}

pub(crate) fn events(ledger: Arc<Ledger>, after: u64) -> BoxStream<'static, Arc<Record>> {
    let feed = Feed::starting_after(ledger, after);
    stream::unfold(feed, async |mut feed| Some((feed.next().await?, feed))).fuse().boxed()
}

#[cfg(test)]
mod tests {
    use signoff_protocol::{Event, Task};

    use super::*;

    #[tokio::test]
    async fn a_reader_that_falls_behind_misses_no_stored_event() {
        let folder = tempfile::tempdir().unwrap();
        let ledger = Arc::new(Ledger::open(&folder.path().join("s.ndjson")).unwrap().0);
        ledger.lock().record(Event::TurnStarted { task: Task::Chat }).unwrap();
        let feed = events(ledger.clone(), 0);
        for _ in 0..20 {
            ledger.lock().record(Event::Reminder { text: "x".repeat(BACKLOG_BYTES / 8) }).unwrap();
        }
        ledger.close();
        let seen: Vec<_> = feed.map(|record| record.seq.unwrap()).collect().await;
        assert_eq!(seen, (1..=21).collect::<Vec<_>>());
    }
}
