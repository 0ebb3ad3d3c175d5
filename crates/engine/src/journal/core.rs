//! A session's log, the state folded from it, and its listeners, under one lock so that all three agree.
//!
//! Every event is masked here, on its way to the log and to the front ends.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use signoff_protocol::{Event, FileDiff, Outcome, Record};
use signoff_secrets::Secrets;
use signoff_store::{Line, Log, Reader, StoreError};
use tokio::sync::Notify;

use super::debug_log;
use super::listener::{Listener, Live};
use super::underway::Underway;
use crate::halt::Flow;
use crate::state::State;

pub(crate) struct Journal {
    path: PathBuf,
    pub secrets: Secrets,
    inner: Mutex<LockedJournal>,
}

pub(crate) struct LockedJournal {
    pub state: State,
    /// `None` once the session is closed.
    log: Option<Log>,
    listeners: Vec<Listener>,
    underway: Underway,
    /// Those of the open request, where its event holds them abridged.
    pub(super) whole_diffs: Option<Vec<FileDiff>>,
    secrets: Secrets,
    changed: Arc<Notify>,
}

/// What opening found wrong with the log, and went on without.
#[derive(Default)]
pub(crate) struct Damage {
    pub lines: Vec<u64>,
    pub torn_line: Option<PathBuf>,
}

pub(crate) struct Following {
    /// It may start too early, and go on past `newest`.
    pub stored: Option<Reader>,
    pub newest: u64,
    /// What the transient events so far have said, where no stored one has replaced it yet.
    pub underway: Vec<Event>,
    pub live: Option<Live>,
}

impl Journal {
    pub fn open(path: &Path, secrets: Secrets) -> Result<(Self, Damage), StoreError> {
        let (mut state, mut damage) = (State::default(), Damage::default());
        let log = Log::open(path, |line| match line {
            Line::Record(record) => state.apply(&record),
            Line::Damaged(number) => {
                damage.lines.push(number);
                state.distrust();
            }
        })?;
        damage.torn_line = log.torn_line().map(Path::to_owned);
        state.seq = log.seq();
        let locked = LockedJournal {
            state,
            log: Some(log),
            listeners: Vec::new(),
            underway: Underway::default(),
            whole_diffs: None,
            secrets: secrets.clone(),
            changed: Arc::default(),
        };
        Ok((Self { path: path.to_owned(), secrets, inner: Mutex::new(locked) }, damage))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn id(&self) -> &str {
        self.path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
    }

    /// For a decision and its event that nothing may come between.
    pub fn lock(&self) -> MutexGuard<'_, LockedJournal> {
        self.inner.lock()
    }

    /// Waits until `ready` finds what it looks for in the state.
    pub async fn until<T>(&self, ready: impl Fn(&State) -> Option<T>) -> T {
        let changed = self.lock().changed.clone();
        loop {
            let next = changed.notified();
            let found = ready(&self.lock().state);
            match found {
                Some(found) => return found,
                None => next.await,
            }
        }
    }

    /// All that comes after the event `seq`.
    pub fn follow(&self, seq: u64) -> Following {
        let mut locked = self.lock();
        let reader = (seq < locked.state.seq).then(|| match &locked.log {
            Some(log) => log.reader(seq),
            None => Reader::open(&self.path),
        });
        let (listener, live) = locked.log.is_some().then(Listener::new).unzip();
        locked.listeners.extend(listener);
        Following {
            stored: reader.and_then(Result::ok),
            newest: locked.state.seq,
            underway: locked.underway.events(),
            live,
        }
    }

    /// Releases the log and ends every feed.
    pub fn close(&self) {
        let mut locked = self.lock();
        locked.listeners.clear();
        if let Some(log) = locked.log.take()
            && locked.state.is_unused()
        {
            log.discard();
        }
    }
}

impl LockedJournal {
    /// Stores the event, unless it is transient, and then tells the listeners.
    pub fn record(&mut self, event: Event) -> Flow {
        if event.is_transient() {
            self.announce(event);
            return Ok(());
        }
        if event.ends_request() {
            self.whole_diffs = None;
        }
        let log = self.log.as_mut().ok_or(Outcome::Interrupted)?;
        let before = log.length();
        self.secrets.refresh();
        let (masked, original) = match self.secrets.masker().mask_data(&event) {
            Some(masked) => (masked, Some(event)),
            None => (event, None),
        };
        debug_log::note(&masked);
        let record =
            log.append(masked).inspect_err(|error| tracing::error!(%error, "session log cannot be written"))?;
        let bytes = (log.length() - before) as usize;
        // What was approved or typed is carried out as it was written.
        let original = original.map(|event| Record { event, seq: record.seq, at: record.at });
        self.state.apply(original.as_ref().unwrap_or(&record));
        self.broadcast(record, bytes);
        self.changed.notify_waiters();
        Ok(())
    }

    /// Tells the listeners without storing.
    pub fn announce(&mut self, event: Event) {
        if let (Event::ToolOutput { call_id, text }, Some(turn)) = (&event, &mut self.state.turn) {
            turn.note_output(call_id, text);
        }
        let event = self.secrets.masker().mask_data(&event).unwrap_or(event);
        let bytes = match &event {
            Event::TextDelta { text } | Event::ReasoningDelta { text } | Event::ToolOutput { text, .. } => text.len(),
            _ => 0,
        };
        self.broadcast(Record { event, seq: None, at: None }, bytes);
    }

    fn broadcast(&mut self, record: Record, bytes: usize) {
        self.underway.apply(&record.event);
        let record = Arc::new(record);
        self.listeners.retain(|listener| listener.offer(&record, bytes));
    }

    pub fn log(&self) -> Flow<&Log> {
        Ok(self.log.as_ref().ok_or(Outcome::Interrupted)?)
    }
}
