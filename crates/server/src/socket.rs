//! One WebSocket: commands in the order sent, queries side by side, and one session's events.

use std::sync::Arc;

use axum::extract::ws::{CloseFrame, Message, WebSocket, close_code};
use axum::extract::{Query, State, WebSocketUpgrade};
use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};
use serde::Deserialize;
use serde_json::Value;
use signoff_protocol::{Command, Record, Refusal, RefusalCode, Reply, Which};
use tokio::task::JoinSet;

use crate::frame::{self, Ask, ClientFrame, MAX_MESSAGE_BYTES, Request, Response, ServerFrame};
use crate::markdown;
use crate::sessions::{Seat, Sessions};
use crate::shown::Shown;

/// A message up to this size is read to its end and refused, so that the socket survives. A longer one closes it.
const MAX_READ_BYTES: usize = 8 * MAX_MESSAGE_BYTES;

/// The default of 128 KiB a socket adds up over many sessions, and most frames are tiny.
const READ_BUFFER_BYTES: usize = 8 << 10;

/// With this many queries unanswered, the next frame waits its turn.
const MAX_OPEN_QUERIES: usize = 32;

#[derive(Deserialize)]
pub struct Address {
    /// An id or `latest`. Without it, the first command opens a new session.
    session: Option<String>,
    #[serde(default)]
    after: u64,
}

pub async fn upgrade(
    State(sessions): State<Arc<Sessions>>,
    Query(address): Query<Address>,
    upgrade: WebSocketUpgrade,
) -> axum::response::Response {
    let upgrade =
        upgrade.max_message_size(MAX_READ_BYTES).max_frame_size(MAX_READ_BYTES).read_buffer_size(READ_BUFFER_BYTES);
    upgrade.on_upgrade(|socket| Connection::new(sessions).serve(socket, address))
}

struct Connection {
    sessions: Arc<Sessions>,
    seat: Option<Seat>,
    events: BoxStream<'static, Arc<Record>>,
    states: BoxStream<'static, Response>,
    queries: JoinSet<Finished>,
    shown: Shown,
}

/// Work that ran beside the socket's loop.
#[allow(clippy::large_enum_variant, reason = "each is passed on at once")]
enum Finished {
    Markup(ServerFrame),
    Query { id: Option<Value>, query: signoff_protocol::Query, reply: Box<Result<Reply, Refusal>> },
}

impl Connection {
    fn new(sessions: Arc<Sessions>) -> Self {
        let (events, states) = (stream::pending().boxed(), stream::pending().boxed());
        Self { sessions, seat: None, events, states, queries: JoinSet::new(), shown: Shown::default() }
    }

    async fn serve(mut self, mut socket: WebSocket, address: Address) {
        let code = match self.converse(&mut socket, address).await {
            Ok(()) => close_code::AWAY,
            Err(refusal) => {
                send(&mut socket, &ServerFrame::farewell(refusal)).await;
                close_code::POLICY
            }
        };
        // The client may be gone already.
        let _ = socket.send(Message::Close(Some(CloseFrame { code, reason: "".into() }))).await;
    }

    /// Runs until the client leaves or the session closes. A client that reads slowly holds up only this loop.
    async fn converse(&mut self, socket: &mut WebSocket, address: Address) -> Result<(), Refusal> {
        match address.session {
            Some(id) if id == "latest" => self.join(Which::Latest, address.after).await?,
            Some(id) => self.join(Which::Resume(id), address.after).await?,
            None => {}
        }
        loop {
            let frame = tokio::select! {
                message = socket.recv(), if self.queries.len() < MAX_OPEN_QUERIES => match message {
                    Some(Ok(message @ (Message::Text(_) | Message::Binary(_)))) => {
                        self.receive(&message.into_data()).await
                    }
                    Some(Ok(_)) => None,
                    Some(Err(error)) => return Err(unreadable(error)),
                    None => return Ok(()),
                },
                record = self.events.next() => match record {
                    Some(record) => Some(ServerFrame::event(record)),
                    None => return Ok(()),
                },
                Some(states) = self.states.next() => Some(ServerFrame::answer(None, Ok(states))),
                Some(finished) = self.queries.join_next() => finished.ok().map(|finished| self.answer(finished)),
            };
            if let Some(frame) = frame
                && !send(socket, &frame).await
            {
                return Ok(());
            }
        }
    }

    async fn join(&mut self, which: Which, after: u64) -> Result<(), Refusal> {
        let seat = self.seat.insert(self.sessions.join(which).await?);
        self.events = seat.session.events(after);
        Ok(())
    }

    /// Gives the answer, if one is due now.
    async fn receive(&mut self, bytes: &[u8]) -> Option<ServerFrame> {
        let ClientFrame { id, ask } = match ClientFrame::parse(bytes) {
            Ok(frame) => frame,
            Err(refusal) => return Some(refusal),
        };
        let host = &self.sessions.host;
        let result = match ask {
            Ask::Command(command) => self.command(*command).await.map(|()| Response::Accepted),
            Ask::Request(Request::About) => Ok(Response::about(host.awaiting_trust())),
            Ask::Request(Request::Trust) => host.trust().map(|()| Response::Accepted),
            Ask::Request(Request::WatchSessions) => {
                self.watch_sessions();
                Ok(Response::Accepted)
            }
            Ask::Request(Request::Markdown { text }) => {
                let parse = move || ServerFrame::answer(id, Ok(Response::Markup { markup: markdown::markup(&text) }));
                self.queries.spawn_blocking(|| Finished::Markup(parse()));
                return None;
            }
            Ask::Request(Request::Query(query)) => {
                self.start_query(id, query);
                return None;
            }
        };
        let unwanted = id.is_none() && matches!(result, Ok(Response::Accepted));
        (!unwanted).then(|| ServerFrame::answer(id, result))
    }

    async fn command(&mut self, command: Command) -> Result<(), Refusal> {
        let is_answer = matches!(
            command,
            Command::ApprovalResponse { .. } | Command::PlanResponse { .. } | Command::DraftResponse { .. }
        );
        if self.seat.is_none() && !is_answer {
            self.join(Which::New, 0).await?;
        }
        let Some(seat) = &self.seat else {
            let why = "No request is open here. To answer one of an earlier session, connect with `&session=ID`.";
            return Err(Refusal::new(RefusalCode::StaleRequest, why));
        };
        let command = self.shown.complete(command);
        let shown = self.shown.once_accepted(&command);
        seat.session.send(command).await?;
        self.shown = shown;
        Ok(())
    }

    /// A query may wait on a provider or on git, and an `interrupt` must not queue behind it.
    fn start_query(&mut self, id: Option<Value>, query: signoff_protocol::Query) {
        let (host, session) = (self.sessions.host.clone(), self.seat.as_ref().map(|seat| seat.session.clone()));
        self.queries.spawn(async move {
            let reply = match session {
                Some(session) => session.query(query.clone()).await,
                None => host.query(query.clone()).await,
            };
            Finished::Query { id, query, reply: Box::new(reply) }
        });
    }

    fn answer(&mut self, finished: Finished) -> ServerFrame {
        match finished {
            Finished::Markup(frame) => frame,
            Finished::Query { id, query, reply } => {
                let reply = reply.inspect(|reply| self.shown.note(&query, reply));
                ServerFrame::answer(id, reply.map(Response::Reply))
            }
        }
    }

    fn watch_sessions(&mut self) {
        let mut states = self.sessions.states();
        states.mark_changed();
        let changes = stream::unfold(states, |mut states| async {
            states.changed().await.ok()?;
            let response = Response::SessionStates { states: states.borrow_and_update().clone() };
            Some((response, states))
        });
        self.states = changes.boxed();
    }
}

fn unreadable(error: axum::Error) -> Refusal {
    match error.into_inner().downcast::<tungstenite::Error>().as_deref() {
        Ok(tungstenite::Error::Capacity(_)) => Refusal::invalid(frame::too_large()),
        _ => Refusal::invalid("The message is not a valid WebSocket frame of UTF-8 text."),
    }
}

/// False if the client is gone.
async fn send(socket: &mut WebSocket, frame: &ServerFrame) -> bool {
    let Ok(text) = serde_json::to_string(frame) else { return false };
    socket.send(Message::text(text)).await.is_ok()
}
