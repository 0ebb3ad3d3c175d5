//! What the interface starts with.

use signoff_protocol::Which;

#[derive(Debug, Clone, Default)]
pub struct Options {
    pub which: Which,
    /// Sent as soon as the session is open.
    pub prompt: Option<String>,
}
