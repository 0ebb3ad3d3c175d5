//! Setting a command up while its caller is still busy with what must come first, such as a snapshot.

use std::sync::Arc;
use std::time::{Duration, Instant};

use signoff_protocol::Confinement;
use tokio::sync::Mutex;

use crate::setup::Setup;

/// A setup says which files were there to hide, so one that has waited for longer than this is made again.
const MAX_AGE: Duration = Duration::from_millis(10);

/// Of use for as long as it is held. Dropping it gives back all that was set up.
pub struct Foresight {
    command: String,
    confinement: Confinement,
    /// Locked while it is being made.
    setup: Arc<Mutex<Option<(Setup, Instant)>>>,
}

impl Foresight {
    pub(crate) fn start(
        command: &str,
        confinement: Confinement,
        set_up: impl FnOnce() -> Option<Setup> + Send + 'static,
    ) -> Self {
        let setup = Arc::new(Mutex::new(None));
        if let Ok(mut slot) = setup.clone().try_lock_owned() {
            tokio::task::spawn_blocking(move || *slot = set_up().map(|setup| (setup, Instant::now())));
        }
        Self { command: command.to_owned(), confinement, setup }
    }

    /// Blocks until the setup is made. It is given only once, and only for the command that was foreseen.
    pub(crate) fn take(&self, command: &str, confinement: Confinement) -> Option<Setup> {
        let (setup, made) = self.setup.blocking_lock().take()?;
        (self.command == command && self.confinement == confinement && made.elapsed() <= MAX_AGE).then_some(setup)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_setup_is_given_once_while_it_is_fresh_and_for_its_own_command() {
        let foreseen = |made| {
            let setup = Arc::new(Mutex::new(Some((Setup::default(), made))));
            Foresight { command: "make".into(), confinement: Confinement::Workspace, setup }
        };
        // A time to come keeps a slow machine from ageing it.
        let fresh = || foreseen(Instant::now() + Duration::from_secs(3600));
        let once = fresh();
        assert!(once.take("make", Confinement::Workspace).is_some());
        assert!(once.take("make", Confinement::Workspace).is_none());
        assert!(fresh().take("git switch main", Confinement::Workspace).is_none());
        assert!(fresh().take("make", Confinement::Network).is_none());
        assert!(foreseen(Instant::now() - 2 * MAX_AGE).take("make", Confinement::Workspace).is_none());
    }
}
