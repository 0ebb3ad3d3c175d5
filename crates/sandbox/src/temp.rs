//! The commands' temp folder, for file tools: a path must mean the same file to both.

use std::path::{Path, PathBuf};

use signoff_protocol::Tier;

use crate::Sandbox;
use crate::paths::is_under;

const TMP: &str = "/tmp";

impl Sandbox {
    /// It is made when it is first used.
    pub fn temp_folder(&self) -> PathBuf {
        self.session.temp_folder()
    }

    /// Where the file is that a command would find under `path`, if that is in the temp folder.
    pub fn in_temp_folder(&self, path: &Path) -> Option<PathBuf> {
        let own = |rest| Some(self.session.scratch().ok()?.temp().join(rest));
        if let Ok(rest) = path.strip_prefix("$TMPDIR") {
            return if self.tier() == Tier::None { Some(std::env::temp_dir().join(rest)) } else { own(rest) };
        }
        let rest = path.strip_prefix(TMP).ok().filter(|_| self.tier() == Tier::Isolated)?;
        let (shown, top) = (self.session.shown_to_commands(), Path::new(rest.iter().next().unwrap_or_default()));
        let leads_to_shown = |path: &Path| path != TMP && shown.iter().any(|shown| shown.starts_with(path));
        if is_under(path, &shown) || leads_to_shown(path) {
            return None;
        }
        // What only the machine's own `/tmp` has is the user's. Folders on the way to a mount are in both.
        let real_top = Path::new(TMP).join(top);
        let is_own = own(if leads_to_shown(&real_top) { rest } else { top })?.symlink_metadata().is_ok();
        own(rest).filter(|_| is_own || !real_top.exists())
    }

    /// A file tool was let at this real path. If it is in the machine's own `/tmp`, commands now see it too.
    pub fn show_to_commands(&self, path: &Path) {
        let is_out_of_sight = || self.tier() == Tier::Isolated && !is_under(path, &self.session.shown_to_commands());
        if path.starts_with(TMP) && path != TMP && is_out_of_sight() {
            self.session.shown.lock().push(path.into());
        }
    }
}
