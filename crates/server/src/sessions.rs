//! The sessions that this server holds open, and when it lets go of them.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::future::join_all;
use schemars::JsonSchema;
use serde::Serialize;
use signoff_protocol::{Event, Host, Query, Refusal, Reply, Session, Which};
use tokio::sync::{Mutex, RwLock, watch};
use tokio::task::JoinHandle;

/// How long a session that no socket watches stays open. A reload fits in it; after it, a terminal can take over.
const LINGER: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SessionState {
    Running,
    /// A request waits for a person.
    Waiting,
}

pub struct Sessions {
    pub host: Arc<dyn Host>,
    open: Mutex<HashMap<String, Entry>>,
    /// Shared while opening and exclusive while closing, so that nobody joins a session that is on its way out.
    door: RwLock<()>,
    states: watch::Sender<BTreeMap<String, SessionState>>,
}

#[derive(Clone)]
struct Entry {
    session: Arc<dyn Session>,
    /// Each socket on the session holds a receiver. Nothing is ever sent.
    seats: watch::Sender<()>,
}

/// A session that stays open for as long as this is held.
pub struct Seat {
    pub session: Arc<dyn Session>,
    _taken: watch::Receiver<()>,
}

impl Sessions {
    pub fn new(host: Arc<dyn Host>) -> Arc<Self> {
        Arc::new(Self { host, open: Mutex::default(), door: RwLock::default(), states: watch::Sender::default() })
    }

    pub async fn join(self: &Arc<Self>, which: Which) -> Result<Seat, Refusal> {
        let _door = self.door.read().await;
        let session = self.host.open(which.into()).await?;
        let mut open = self.open.lock().await;
        let entry = open.entry(session.id().to_owned()).or_insert_with(|| {
            let entry = Entry { session: session.clone(), seats: watch::Sender::new(()) };
            let tracker = tokio::spawn(self.clone().track_state(session.clone()));
            tokio::spawn(self.clone().close_when_abandoned(entry.clone(), tracker));
            entry
        });
        Ok(Seat { session, _taken: entry.seats.subscribe() })
    }

    pub fn states(&self) -> watch::Receiver<BTreeMap<String, SessionState>> {
        self.states.subscribe()
    }

    pub async fn close_all(&self) {
        let _door = self.door.write().await;
        let open = std::mem::take(&mut *self.open.lock().await);
        join_all(open.values().map(|entry| entry.session.close())).await;
    }

    async fn track_state(self: Arc<Self>, session: Arc<dyn Session>) {
        let mut events = session.events(0);
        while let Some(record) = events.next().await {
            let state = match &record.event {
                Event::SessionStarted { .. } | Event::TurnFinished { .. } => None,
                Event::TurnStarted { .. } => Some(SessionState::Running),
                event if event.raises_request() => Some(SessionState::Waiting),
                event if event.ends_request() => Some(SessionState::Running),
                _ => continue,
            };
            self.states.send_if_modified(|states| match state {
                Some(state) => states.insert(session.id().to_owned(), state) != Some(state),
                None => states.remove(session.id()).is_some(),
            });
        }
    }

    async fn close_when_abandoned(self: Arc<Self>, Entry { session, seats }: Entry, tracker: JoinHandle<()>) {
        loop {
            seats.closed().await;
            tokio::time::sleep(LINGER).await;
            let _door = self.door.write().await;
            if seats.is_closed() && !self.is_at_work(&*session).await {
                self.open.lock().await.remove(session.id());
                session.close().await;
                tracker.abort();
                // Another process may answer its request now, so only its log can say whether it waits.
                self.states.send_if_modified(|states| states.remove(session.id()).is_some());
                return;
            }
        }
    }

    /// Waiting for a person is not work: the request is in the log, and whoever opens the session next is asked.
    async fn is_at_work(&self, session: &dyn Session) -> bool {
        let waiting = self.states.borrow().get(session.id()) == Some(&SessionState::Waiting);
        let in_turn = matches!(session.query(Query::Status).await, Ok(Reply::Status(status)) if status.running);
        let in_background = matches!(
            session.query(Query::Tasks).await,
            Ok(Reply::Tasks { tasks }) if tasks.iter().any(|task| task.exit_code.is_none())
        );
        (in_turn && !waiting) || in_background
    }
}
