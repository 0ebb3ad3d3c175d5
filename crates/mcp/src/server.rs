//! One server's life: connecting, staying current, going down and coming back.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::OptionFuture;
use rmcp::ServiceError;
use rmcp::model::ProtocolVersion;
use rmcp::service::ClientLifecycleMode;
use signoff_config::{McpEntry, Settings};
use signoff_process::Program;
use signoff_protocol::McpServer;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::catalog::Catalog;
use crate::client::{Client, handshake, subscribe};
use crate::error::{Error, Failure};
use crate::http::Remote;
use crate::stdio::{Child, GRACE};

/// Long enough for `npx` or `docker` to fetch a server the first time.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(60);
/// For a server whose settings give no timeout. Some tools run a whole build or query.
const DEFAULT_CALL_TIMEOUT: Duration = Duration::from_secs(300);

pub(crate) struct Server {
    pub name: String,
    route: Route,
    call_timeout: Duration,
    state: watch::Sender<State>,
    closing: watch::Sender<bool>,
}

/// A server and its task, which ends when this is dropped.
pub(crate) struct Running {
    pub server: Arc<Server>,
    _task: JoinSet<()>,
}

enum Route {
    Stdio { command: String, program: Program },
    Http(Remote),
}

#[derive(Clone)]
pub(crate) enum State {
    Connecting,
    Ready(Connection),
    Down(Failure),
    Closed,
}

#[derive(Clone)]
pub(crate) struct Connection {
    client: Arc<Client>,
    pub catalog: Arc<Catalog>,
    /// Set by the first request that finds the transport broken.
    broken: watch::Sender<Option<Failure>>,
}

impl State {
    pub fn catalog(&self) -> Option<&Arc<Catalog>> {
        match self {
            Self::Ready(connection) => Some(&connection.catalog),
            _ => None,
        }
    }
}

impl Server {
    pub fn start(name: String, entry: McpEntry, settings: &Settings) -> Running {
        let route = match entry.server {
            McpServer::Stdio { command, args, env } => {
                let program = Program::new(&command, args).cwd(&settings.workspace).envs(settings.exported_variables());
                let program = program.envs([("CLAUDE_PROJECT_DIR", &settings.workspace)]);
                Route::Stdio { program: program.without(&settings.secret_variables).envs(env), command }
            }
            McpServer::Http { url, headers } => Route::Http(Remote::new(url, headers, &settings.dirs)),
        };
        let server = Arc::new(Self {
            name,
            route,
            call_timeout: entry.timeout.unwrap_or(DEFAULT_CALL_TIMEOUT),
            state: watch::Sender::new(State::Connecting),
            closing: watch::Sender::new(false),
        });
        let mut task = JoinSet::new();
        task.spawn(Arc::clone(&server).supervise());
        Running { server, _task: task }
    }

    pub fn state(&self) -> State {
        self.state.borrow().clone()
    }

    pub async fn settled(&self) -> State {
        self.when(|state| !matches!(state, State::Connecting)).await
    }

    /// The connection, after one more attempt if the server is down.
    pub async fn ready(&self) -> Result<Connection, Error> {
        self.state.send_if_modified(|state| {
            let is_down = matches!(state, State::Down(_));
            if is_down {
                *state = State::Connecting;
            }
            is_down
        });
        match self.settled().await {
            State::Ready(connection) => Ok(connection),
            State::Down(failure) => Err(self.error(failure)),
            _ => Err(self.error(Failure::Ended("with the session".into()))),
        }
    }

    /// Makes one request, which is never repeated: it may have taken effect.
    pub async fn request<T, F>(&self, request: impl FnOnce(Arc<Client>) -> F) -> Result<T, Error>
    where
        F: Future<Output = Result<T, ServiceError>>,
    {
        let Connection { client, broken, .. } = self.ready().await?;
        let failure = match timeout(self.call_timeout, request(client)).await {
            Ok(Ok(answer)) => return Ok(answer),
            Ok(Err(error @ (ServiceError::TransportClosed | ServiceError::TransportSend(_)))) => {
                let failure = Failure::from(error);
                broken.send_replace(Some(failure.clone()));
                // The server's task knows more, such as a program's last words.
                match self.when(|state| !matches!(state, State::Ready(now) if now.broken.same_channel(&broken))).await {
                    State::Down(fuller) => fuller,
                    _ => failure,
                }
            }
            Ok(Err(error)) => error.into(),
            Err(_) => Failure::NoAnswer(self.call_timeout),
        };
        tracing::warn!(server = self.name, failure = <&str>::from(&failure), "MCP request failed");
        Err(self.error(failure))
    }

    pub async fn close(&self) {
        self.closing.send_replace(true);
        self.when(|state| matches!(state, State::Closed)).await;
    }

    pub fn error(&self, failure: Failure) -> Error {
        Error::Server { server: self.name.clone(), what: self.describe(&State::Down(failure)) }
    }

    pub fn describe(&self, state: &State) -> String {
        match (state, &self.route) {
            (State::Connecting, _) => "connecting".into(),
            (State::Ready(_), _) => "ready".into(),
            (State::Closed, _) => "closed".into(),
            (State::Down(Failure::NeedsLogin), Route::Http(remote)) if remote.has_own_token() => {
                Failure::Unauthorized.describe(&self.name)
            }
            (State::Down(failure), _) => failure.describe(&self.name),
        }
    }

    async fn when(&self, condition: impl FnMut(&State) -> bool) -> State {
        self.state.subscribe().wait_for(condition).await.map_or(State::Closed, |state| state.clone())
    }

    async fn supervise(self: Arc<Self>) {
        let (mut closing, mut child) = (self.closing.subscribe(), None);
        let work = async {
            loop {
                let failure = match timeout(CONNECT_TIMEOUT, self.connect(&mut child)).await {
                    Ok(Ok(connection)) => self.keep_current(connection, &mut child).await,
                    Ok(Err(failure)) => failure,
                    Err(_) => Failure::NoAnswer(CONNECT_TIMEOUT),
                };
                let failure = match child.take() {
                    Some(child) => child.explain(failure).await,
                    None => failure,
                };
                // A server's own words may hold anything, so only the kind of failure is logged.
                tracing::warn!(server = self.name, failure = <&str>::from(&failure), "MCP server is down");
                self.state.send_replace(State::Down(failure));
                self.when(|state| matches!(state, State::Connecting)).await;
            }
        };
        tokio::select! {
            () = work => {}
            _ = closing.wait_for(|closing| *closing) => {}
        }
        if let State::Ready(connection) = self.state.send_replace(State::Connecting) {
            let _ = timeout(GRACE, say_goodbye(connection, &mut child)).await;
        }
        if let Some(child) = child {
            child.kill().await;
        }
        self.state.send_replace(State::Closed);
    }

    /// Tries the stateless revision, and then the old handshake.
    async fn connect(&self, child: &mut Option<Child>) -> Result<Connection, Failure> {
        let probe =
            ClientLifecycleMode::Auto { preferred_versions: vec![ProtocolVersion::LATEST], legacy_version: None };
        let began = Instant::now();
        let client = match self.open(probe, child).await {
            // Some older servers end, or garble their answer, when the first request is not `initialize`.
            Err(Failure::Other(_)) => self.open(ClientLifecycleMode::Initialize, child).await?,
            other => other?,
        };
        let catalog = Arc::new(Catalog::fetch(&self.name, &client).await?);
        tracing::info!(server = self.name, took = ?began.elapsed(), "MCP server is ready");
        Ok(Connection { client: Arc::new(client), catalog, broken: watch::Sender::new(None) })
    }

    async fn open(&self, lifecycle: ClientLifecycleMode, child: &mut Option<Child>) -> Result<Client, Failure> {
        match &self.route {
            Route::Http(remote) => remote.connect(lifecycle).await,
            Route::Stdio { command, program } => {
                let (started, pipes) = Child::start(command, program)?;
                *child = Some(started);
                handshake(pipes, lifecycle).await
            }
        }
    }

    /// Publishes the connection, and its catalog whenever that changes, until the connection is lost.
    async fn keep_current(&self, mut connection: Connection, child: &mut Option<Child>) -> Failure {
        let (client, mut broken) = (Arc::clone(&connection.client), connection.broken.subscribe());
        let refresh = async {
            loop {
                self.state.send_replace(State::Ready(connection.clone()));
                client.service().changed.notified().await;
                if let Ok(Ok(catalog)) = timeout(CONNECT_TIMEOUT, Catalog::fetch(&self.name, &client)).await {
                    connection.catalog = Arc::new(catalog);
                }
            }
        };
        let watch = async { tokio::join!(refresh, subscribe(&client)).0 };
        let lost = tokio::select! {
            never = watch => never,
            Some(()) = OptionFuture::from(child.as_mut().map(Child::exited)) => None,
            failure = broken.wait_for(Option::is_some) => failure.ok().and_then(|failure| failure.clone()),
        };
        lost.unwrap_or_else(|| ServiceError::TransportClosed.into())
    }
}

/// Closes a program's input, or ends an HTTP session.
async fn say_goodbye(connection: Connection, child: &mut Option<Child>) {
    if let Some(client) = Arc::into_inner(connection.client) {
        let _ = client.cancel().await;
    }
    if let Some(child) = child {
        child.exited().await;
    }
}
