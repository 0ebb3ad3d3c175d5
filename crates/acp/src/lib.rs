//! `signoff acp`: sessions for editors, over version 1 of the Agent Client Protocol.

mod agent;
mod cards;
mod conversation;
mod editor;
mod inbound;
mod permission;
mod settings;
mod updates;

use std::sync::Arc;

use agent_client_protocol::v1::schema as acp;
use agent_client_protocol::{ByteStreams, Error as RpcError, on_receive_notification, on_receive_request};
use signoff_protocol::Host;
use tokio_util::compat::{TokioAsyncReadCompatExt, TokioAsyncWriteCompatExt};

use crate::agent::Agent;
use crate::conversation::Order;
use editor::Editor;

#[derive(Debug, thiserror::Error)]
#[error("the connection to the editor failed: {0}")]
pub struct Error(RpcError);

/// Serves an editor on stdin and stdout until it hangs up.
pub async fn serve(host: Arc<dyn Host>) -> Result<(), Error> {
    let agent = Agent::new(host);
    // No handler waits for a session: while one runs, no other message is read.
    let served = agent_client_protocol::Agent
        .v1()
        .on_receive_request(
            async |_: acp::InitializeRequest, responder, _| responder.respond(agent::introduction()),
            on_receive_request!(),
        )
        .on_receive_request(
            async |request: acp::NewSessionRequest, responder, editor: Editor| {
                editor.spawn(agent.clone().new_session(request, responder, editor.clone()))
            },
            on_receive_request!(),
        )
        .on_receive_request(
            async |request: acp::LoadSessionRequest, responder, editor: Editor| {
                editor.spawn(agent.clone().load_session(request, responder, editor.clone()))
            },
            on_receive_request!(),
        )
        .on_receive_request(
            async |request: acp::ListSessionsRequest, responder, editor: Editor| {
                editor.spawn(agent.clone().list_sessions(request, responder))
            },
            on_receive_request!(),
        )
        .on_receive_request(
            async |request: acp::CloseSessionRequest, responder, editor: Editor| {
                editor.spawn(agent.clone().close_session(request, responder))
            },
            on_receive_request!(),
        )
        .on_receive_request(
            async |request: acp::PromptRequest, responder, _| {
                agent.deliver(&request.session_id, Order::Prompt(request.prompt, responder)).await
            },
            on_receive_request!(),
        )
        .on_receive_request(
            async |request: acp::SetSessionModeRequest, responder, _| {
                agent.deliver(&request.session_id, Order::SetMode(request.mode_id, responder)).await
            },
            on_receive_request!(),
        )
        .on_receive_request(
            async |request: acp::SetSessionConfigOptionRequest, responder, _| {
                agent.deliver(&request.session_id.clone(), Order::SetOption(request, responder)).await
            },
            on_receive_request!(),
        )
        .on_receive_notification(
            async |cancel: acp::CancelNotification, _| agent.deliver(&cancel.session_id, Order::Cancel).await,
            on_receive_notification!(),
        )
        .connect_to(ByteStreams::new(tokio::io::stdout().compat_write(), tokio::io::stdin().compat()))
        .await;
    agent.close_all().await;
    served.map_err(Error)
}
