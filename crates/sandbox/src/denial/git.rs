//! Denials that git reports in words of its own.

use std::path::Path;

use super::{Cause, Evidence, lines_with};

const NOT_SIGNED: &[&str] =
    &["failed to sign the data", "couldn't load public key", "couldn't get agent socket", "unable to sign the tag"];
const NOT_RECEIVED: &[&str] =
    &["unable to create temporary object directory", "failed to update ref", "unpacker error"];

impl Evidence<'_> {
    /// Opening the keys to commands would open them to every later one too.
    pub(super) fn signing(&self, output: &str) -> Option<Cause> {
        lines_with(output, NOT_SIGNED).chain(lines_with(output, &["fatal: failed to write commit object"])).next()?;
        Some(Cause::certain(
            "Signing needs the user's key, which no command in the sandbox can use. Run this one command with \
             access: \"host\".",
        ))
    }

    pub(super) fn local_push(&self, output: &str) -> Option<Cause> {
        lines_with(output, NOT_RECEIVED).next()?;
        let mut remotes = output.lines().filter_map(|line| line.strip_prefix("To "));
        let remote =
            remotes.find_map(|it| self.view.workspace.join(it.trim_start_matches("file://")).canonicalize().ok());
        let remote: &Path = remote.as_deref().filter(|remote| !self.view.writes_last_in(remote))?;
        // Its hooks would run outside the sandbox at the user's next push, so its folder is not the one to open.
        Some(Cause::certain(format!(
            "The remote {} is outside the workspace and cannot be written. Run this one command with access: \"host\".",
            remote.display()
        )))
    }
}
