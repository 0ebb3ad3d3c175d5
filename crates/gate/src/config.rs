//! All that the gate is told of the settings.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use signoff_protocol::{Place, WrittenRule};
use signoff_secrets::{Grants, Secrets};

/// Gives both names of an absolute path.
pub type Resolve = Arc<dyn Fn(&Path) -> Place + Send + Sync>;

#[derive(Default)]
pub struct Config {
    /// Canonical.
    pub workspace: PathBuf,
    pub home: PathBuf,
    pub secrets: Secrets,
    pub grants: Grants,
    /// The files and folders that configure Signoff.
    pub protected_paths: Vec<PathBuf>,
    pub rules: Vec<WrittenRule>,
    /// They decide nothing, and are read only so that a faulty one is reported at the start.
    pub hook_conditions: Vec<WrittenRule>,
    /// Allow rules that count in `custom` alone.
    pub auto_allow: Vec<String>,
    /// The `sandbox` setting is "always".
    pub always_sandboxed: bool,
}
