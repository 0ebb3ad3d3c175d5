//! Signoff's side of the protocol: the handshake, and hearing that a server's lists have changed.

use rmcp::model::{ClientCapabilities, ClientConfig, Implementation, ProtocolVersion, SubscriptionFilter};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, NotificationContext, RunningService};
use rmcp::transport::IntoTransport;
use rmcp::{ClientHandler, RoleClient};
use tokio::sync::Notify;

use crate::error::Failure;
use crate::lenient::Lenient;

pub(crate) type Client = RunningService<RoleClient, Listener>;

pub(crate) async fn handshake<E, A>(
    transport: impl IntoTransport<RoleClient, E, A>,
    lifecycle: ClientLifecycleMode,
) -> Result<Client, Failure>
where
    E: std::error::Error + Send + Sync + 'static,
{
    Ok(Listener::default().serve_with_lifecycle(Lenient(transport.into_transport()), lifecycle).await?)
}

/// Under the stateless revision a server reports changes only to those who ask.
pub(crate) async fn subscribe(client: &Client) {
    let Some(server) = client.peer_info().filter(|server| !server.protocol_version.has_initialize()) else { return };
    let lists = SubscriptionFilter::builder().tools_list_changed().prompts_list_changed().resources_list_changed();
    let filter = lists.build().supported_by(&server.capabilities);
    if filter != SubscriptionFilter::new()
        && let Ok(mut subscription) = client.listen(filter).await
    {
        while let Ok(Some(_)) = subscription.next().await {
            client.service().changed.notify_one();
        }
    }
}

/// Our side of a connection. It declares no capability, so a server can ask nothing of the user or the model.
#[derive(Default)]
pub(crate) struct Listener {
    pub changed: Notify,
}

impl ClientHandler for Listener {
    fn get_info(&self) -> ClientConfig {
        ClientConfig::new(ClientCapabilities::default(), Implementation::new("signoff", env!("CARGO_PKG_VERSION")))
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.changed.notify_one();
    }

    async fn on_prompt_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.changed.notify_one();
    }

    async fn on_resource_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.changed.notify_one();
    }
}
