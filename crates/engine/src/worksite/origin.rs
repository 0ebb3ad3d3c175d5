//! What is about to change files.

use std::path::PathBuf;

use signoff_protocol::Confinement;

#[derive(Clone, PartialEq)]
pub(crate) enum Origin {
    /// With the real paths that it writes.
    FileTool(Vec<PathBuf>),
    Command(Confinement),
    Check(Confinement),
    McpServer,
    /// The user's own, so it is not held to the plan.
    Hook,
}
