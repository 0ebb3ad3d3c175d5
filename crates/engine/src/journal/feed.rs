//! A front end's stream of events: the stored ones that it lacks, what is under way, then the live ones.
//!
//! The session never waits for a reader. One that falls too far behind is cut off, and catches up from the log.

use std::sync::Arc;

use futures_util::stream::{self, BoxStream, StreamExt};
use signoff_protocol::Record;

use super::core::{Following, Journal};
use super::listener::Live;

struct Feed {
    journal: Arc<Journal>,
    /// The `seq` of the last stored event that was handed out.
    seen: u64,
    past: Box<dyn Iterator<Item = Record> + Send>,
    live: Option<Live>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reading {
    Joins,
    /// The reader may have had a part of what is under way, and would show that twice.
    CatchesUp,
}

impl Feed {
    fn starting_after(journal: Arc<Journal>, seq: u64, reading: Reading) -> Self {
        let Following { stored, newest, underway, live } = journal.follow(seq);
        let records = stored.into_iter().flat_map(|reader| reader.records());
        let stored = records.skip_while(move |it| it.seq <= Some(seq)).take_while(move |it| it.seq <= Some(newest));
        let underway = underway.into_iter().filter(move |_| reading == Reading::Joins);
        let past = stored.chain(underway.map(|event| Record { event, seq: None, at: None }));
        Self { journal, seen: seq, past: Box::new(past.fuse()), live }
    }

    async fn next(&mut self) -> Option<Arc<Record>> {
        let record = loop {
            if let Some(record) = self.past.next() {
                break Arc::new(record);
            }
            match self.live.as_mut()?.recv().await {
                Some((record, _room)) => break record,
                None => *self = Self::starting_after(self.journal.clone(), self.seen, Reading::CatchesUp),
            }
        };
        self.seen = record.seq.unwrap_or(self.seen);
        Some(record)
    }
}

pub(crate) fn events(journal: Arc<Journal>, after: u64) -> BoxStream<'static, Arc<Record>> {
    let feed = Feed::starting_after(journal, after, Reading::Joins);
    stream::unfold(feed, async |mut feed| Some((feed.next().await?, feed))).fuse().boxed()
}

#[cfg(test)]
mod tests {
    use signoff_protocol::{Event, Task};

    use super::*;
    use crate::journal::listener::BACKLOG_BYTES;

    #[tokio::test]
    async fn a_reader_that_falls_behind_misses_no_stored_event() {
        let folder = tempfile::tempdir().unwrap();
        let journal = Arc::new(Journal::open(&folder.path().join("s.ndjson"), Default::default()).unwrap().0);
        journal.lock().record(Event::TurnStarted { task: Task::Chat }).unwrap();
        let feed = events(journal.clone(), 0);
        for _ in 0..20 {
            journal.lock().record(Event::Reminder { text: "x".repeat(BACKLOG_BYTES / 8) }).unwrap();
        }
        journal.close();
        let seen: Vec<_> = feed.map(|record| record.seq.unwrap()).collect().await;
        assert_eq!(seen, (1..=21).collect::<Vec<_>>());
    }
}
