//! The connection to the editor, and how it is told of a refusal.

use agent_client_protocol::v1::schema as acp;
use agent_client_protocol::{Client, Error as RpcError};
use signoff_protocol::{Refusal, RefusalCode};

pub(crate) type Editor = agent_client_protocol::v1::ConnectionTo<Client>;

/// A refusal as a JSON-RPC error. Editors show the message, so it keeps Signoff's own words.
pub(crate) fn rpc_error(refusal: Refusal) -> RpcError {
    let code = match refusal.code {
        RefusalCode::Invalid | RefusalCode::StaleRequest => acp::ErrorCode::InvalidParams,
        RefusalCode::NotFound => acp::ErrorCode::ResourceNotFound,
        RefusalCode::NoProvider | RefusalCode::Busy | RefusalCode::Failed => acp::ErrorCode::InternalError,
    };
    acp::Error::new(code.into(), refusal.message).into()
}
