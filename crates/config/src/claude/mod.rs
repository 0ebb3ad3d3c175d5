//! Claude Code's files, read as it reads them.
//!
//! They belong to another program too. So an entry of the wrong shape is skipped with a warning, and what Signoff has
//! no use for is listed for `doctor`. Only a deny rule is never passed over.

mod file;
mod gateway;
mod plugins;
mod state;
mod switches;

use std::path::{Path, PathBuf};

pub(crate) use file::{read_servers, read_settings};
pub(crate) use gateway::set_up_providers;
pub(crate) use plugins::fill_in;

use crate::Settings;
use crate::layer::Layer;

const MANAGED_SETTINGS: &str = match cfg!(target_os = "macos") {
    true => "/Library/Application Support/ClaudeCode/managed-settings.json",
    false => "/etc/claude-code/managed-settings.json",
};

/// What a `.claude` folder may hold that has no counterpart here.
const UNUSED_PARTS: [&str; 3] = ["output-styles", "workflows", "keybindings.json"];

/// The user's own folder, usually `~/.claude`.
pub(crate) fn home(settings: &Settings) -> PathBuf {
    moved_home(settings).unwrap_or_else(|| settings.dirs.home.join(".claude"))
}

fn moved_home(settings: &Settings) -> Option<PathBuf> {
    let folder = settings.env.get("CLAUDE_CONFIG_DIR")?;
    Some(crate::paths::absolute(folder, &settings.workspace, &settings.dirs.home))
}

/// Adds the layers that are not settings files, and takes away what the files turn off.
pub(crate) fn complete(layers: &mut Vec<Layer>, settings: &mut Settings) {
    state::add_layers(layers, settings);
    plugins::add_layers(layers, settings);
    switches::turn_off_hooks(layers, settings);
    switches::turn_off_servers(layers, settings);

    let mut folders = vec![home(settings), settings.project.folder.join(".claude")];
    folders.dedup();
    let parts = folders.iter().flat_map(|folder| UNUSED_PARTS.map(|name| folder.join(name)));
    for path in parts.chain([Path::new(MANAGED_SETTINGS).into()]).filter(|path| path.exists()) {
        settings.note_unused(path.display(), "Signoff does not read this");
    }
}
