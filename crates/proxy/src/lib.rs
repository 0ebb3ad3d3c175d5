//! Internal to Signoff: the proxy that is the only way out of the sandbox, for HTTP and CONNECT.
//!
//! A session has one [`Proxy`], which knows what is open. Each command has a [`Pass`], which is served on a port of its
//! own, so that what was refused is known for each command. Nothing here keeps a command from going round the proxy.

mod hosts;
mod pass;
mod registries;
mod route;
mod serve;
mod terms;

pub use hosts::{HostRequest, Proxy};
pub use pass::Pass;
pub use registries::Registries;
pub use terms::{Obstacle, Reach};
