//! What a call would do, as a tool states it and the gate judges it.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Change;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Effect {
    /// Reads a file, or lists or searches a folder.
    Read(Place),
    Write {
        place: Place,
        change: Change,
    },
    Shell {
        command: String,
        access: Access,
        expose_ports: Vec<u16>,
    },
    Fetch {
        host: String,
    },
    /// Sends a query to a search engine.
    Search,
    /// `familiar`: the workspace's own repository, or one that the user named.
    Github {
        repository: String,
        familiar: bool,
    },
    Directory {
        place: Place,
        writable: bool,
    },
    Mcp {
        server: String,
        tool: String,
        read_only: bool,
    },
    Agent {
        name: String,
    },
    ProposePlan,
    /// Touches only Signoff's own records: todos, memory, questions, task output.
    Bookkeeping,
}

/// A path by both of its names, since rules bind a link and its target. Both are absolute and free of `.` and `..`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Place {
    pub named: PathBuf,
    /// With every link followed, as far as the path exists.
    pub real: PathBuf,
}

/// How far out of the sandbox a command asks to reach.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    #[default]
    Sandbox,
    Network,
    Host,
}

/// How a command that the gate let through is to be run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Confinement {
    /// Nothing that it writes to the workspace lasts.
    ReadOnly,
    /// May write to the workspace; no network.
    Workspace,
    /// May write to the workspace and use the network.
    Network,
    Unconfined,
}
