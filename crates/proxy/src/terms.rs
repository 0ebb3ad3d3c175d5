//! How far a command may reach, and what can stand in its way.

use signoff_protocol::Destination;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// Only the hosts that are open to every command.
    OpenHosts,
    /// The registries and the plan's hosts too, and it may ask for others.
    Network,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Obstacle {
    #[error("{0} is not open to this command")]
    Closed(Destination),
    #[error("{0} is a local or private address, which is opened only by its exact name")]
    Private(Destination),
    #[error("{0} is open, but could not be reached: {1}")]
    Unreachable(Destination, String),
}
