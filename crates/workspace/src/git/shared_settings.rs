//! The files by which a repository configures its agents.

use std::path::Path;

const NAMES: [&str; 15] = [
    ".mcp.json",
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".claude/skills",
    ".claude/commands",
    ".claude/agents",
    ".agents/skills",
    ".agents/commands",
    ".agents/agents",
    ".signoff",
    ".signoff/config.toml",
    ".signoff/config.local.toml",
    ".signoff/skills",
    ".signoff/commands",
    ".signoff/agents",
];

/// Whether git may change this protected path as it changes any other. What such a file asks for is trusted as it
/// then stood, so a changed version has no effect until it is trusted again. Those in `home` are the user's own, and
/// need no trust.
pub fn is_shared_setting(protected: &Path, workspace: &Path, home: &Path) -> bool {
    let is_named_from = |base: &Path| NAMES.iter().any(|name| base.join(name) == protected);
    // A repository of dotfiles holds them behind links.
    let leads_here = |name: &&str| home.join(name).canonicalize().is_ok_and(|real| real.starts_with(protected));
    !is_named_from(home) && !NAMES.iter().any(leads_here) && workspace.ancestors().any(is_named_from)
}
