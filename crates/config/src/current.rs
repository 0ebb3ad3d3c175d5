//! What an open session reads afresh, since the user adds to it while sessions are open.

use signoff_protocol::{Decision, RuleOrigin, WrittenRule};

use crate::layer::LOCAL_FILE;
use crate::{Library, Overrides, Settings, shelves};

impl Settings {
    /// The skills, commands and agents that are on disk now, trusted as far as these settings are.
    pub fn current_library(&self) -> Library {
        shelves::load(&mut self.clone())
    }

    /// The files as they are now. `--trust` does not reach them, so what a command wrote there counts for nothing.
    /// `None` while one is faulty, which the next session to open is told.
    pub fn as_saved(&self) -> Option<Self> {
        self.reload(&Overrides::default()).ok()
    }

    /// The rules in the file that "Always allow" writes to.
    pub fn always_allowed(&self) -> Vec<String> {
        let is_saved = |rule: &&WrittenRule| match &rule.origin {
            RuleOrigin::File { path, .. } => rule.decision == Decision::Allow && path.ends_with(LOCAL_FILE),
            _ => false,
        };
        self.rules.iter().filter(is_saved).map(|rule| rule.text.clone()).collect()
    }
}
