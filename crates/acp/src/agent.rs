//! Opening, listing and closing the editor's sessions.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::{Responder, schema as acp};
use agent_client_protocol::{Error, Result};
use futures_util::future::join_all;
use signoff_protocol::{Host, Open, Refusal, RefusalCode, Session, SessionSummary, Which};
use tokio::sync::{Mutex, mpsc};

use crate::conversation::{Conversation, Order};
use crate::editor::{Editor, rpc_error};
use crate::inbound;

pub fn introduction() -> acp::InitializeResponse {
    let sessions = acp::SessionCapabilities::new()
        .list(acp::SessionListCapabilities::new())
        .close(acp::SessionCloseCapabilities::new());
    let capabilities = acp::AgentCapabilities::new()
        .load_session(true)
        .prompt_capabilities(acp::PromptCapabilities::new().image(true).embedded_context(true))
        .mcp_capabilities(acp::McpCapabilities::new().http(true))
        .session_capabilities(sessions);
    acp::InitializeResponse::new(ProtocolVersion::V1)
        .agent_capabilities(capabilities)
        .agent_info(acp::Implementation::new("signoff", env!("CARGO_PKG_VERSION")).title("Signoff"))
}

pub struct Agent {
    host: Arc<dyn Host>,
    open: Mutex<HashMap<acp::SessionId, Handle>>,
}

struct Handle {
    session: Arc<dyn Session>,
    /// Dropping this ends the conversation.
    orders: mpsc::UnboundedSender<Order>,
}

impl Agent {
    pub fn new(host: Arc<dyn Host>) -> Arc<Self> {
        Arc::new(Self { host, open: Mutex::default() })
    }

    pub async fn new_session(
        self: Arc<Self>,
        request: acp::NewSessionRequest,
        responder: Responder<acp::NewSessionResponse>,
        editor: Editor,
    ) -> Result<()> {
        let conversation = match self.open(Which::New, request.cwd, request.mcp_servers, editor).await {
            Ok(conversation) => conversation,
            Err(refusal) => return responder.respond_with_error(rpc_error(refusal)),
        };
        let settings = conversation.settings();
        let response = acp::NewSessionResponse::new(conversation.id());
        responder.respond(response.modes(settings.modes()).config_options(settings.options()))?;
        conversation.run().await
    }

    pub async fn load_session(
        self: Arc<Self>,
        request: acp::LoadSessionRequest,
        responder: Responder<acp::LoadSessionResponse>,
        editor: Editor,
    ) -> Result<()> {
        let which = Which::Resume(request.session_id.to_string());
        let mut conversation = match self.open(which, request.cwd, request.mcp_servers, editor).await {
            Ok(conversation) => conversation,
            Err(refusal) => return responder.respond_with_error(rpc_error(refusal)),
        };
        conversation.replay().await?;
        let settings = conversation.settings();
        responder
            .respond(acp::LoadSessionResponse::new().modes(settings.modes()).config_options(settings.options()))?;
        conversation.run().await
    }

    async fn open(
        &self,
        which: Which,
        workspace: PathBuf,
        servers: Vec<acp::McpServer>,
        editor: Editor,
    ) -> Result<Conversation, Refusal> {
        if !workspace.is_absolute() {
            return Err(Refusal::invalid(format!("`cwd` must be an absolute path, not `{}`", workspace.display())));
        }
        let open = Open { which, workspace: Some(workspace), mcp_servers: inbound::mcp_servers(servers)? };
        let session = self.host.open(open).await?;
        let (orders, inbox) = mpsc::unbounded_channel();
        let conversation = Conversation::new(session.clone(), editor, inbox).await?;
        self.open.lock().await.insert(conversation.id(), Handle { session, orders });
        Ok(conversation)
    }

    pub async fn list_sessions(
        self: Arc<Self>,
        request: acp::ListSessionsRequest,
        responder: Responder<acp::ListSessionsResponse>,
    ) -> Result<()> {
        let sessions = match self.host.sessions_in(request.cwd).await {
            Ok(sessions) => sessions,
            Err(refusal) => return responder.respond_with_error(rpc_error(refusal)),
        };
        let info = |session: SessionSummary| {
            let updated_at = jiff::Timestamp::from_millisecond(session.updated_at).ok().map(|time| time.to_string());
            acp::SessionInfo::new(session.session_id, session.workspace).title(session.title).updated_at(updated_at)
        };
        responder.respond(acp::ListSessionsResponse::new(sessions.into_iter().map(info).collect()))
    }

    pub async fn close_session(
        self: Arc<Self>,
        request: acp::CloseSessionRequest,
        responder: Responder<acp::CloseSessionResponse>,
    ) -> Result<()> {
        let Some(handle) = self.open.lock().await.remove(&request.session_id) else {
            return responder.respond_with_error(not_open(&request.session_id));
        };
        handle.session.close().await;
        responder.respond(acp::CloseSessionResponse::new())
    }

    pub async fn deliver(&self, id: &acp::SessionId, order: Order) -> Result<()> {
        let undelivered = match self.open.lock().await.get(id) {
            Some(handle) => handle.orders.send(order).err().map(|error| error.0),
            None => Some(order),
        };
        undelivered.map_or(Ok(()), |order| order.refuse(not_open(id)))
    }

    pub async fn close_all(&self) {
        let open = std::mem::take(&mut *self.open.lock().await);
        join_all(open.values().map(|handle| handle.session.close())).await;
    }
}

fn not_open(id: &acp::SessionId) -> Error {
    rpc_error(Refusal::new(RefusalCode::NotFound, format!("the session `{id}` is not open; load it first")))
}
