//! The best way to confine commands on this machine, found by trying each on the real workspace.

use std::path::Path;

use signoff_protocol::Tier;

use crate::Preference;
use crate::backend::Backend;

pub(crate) struct Found {
    pub backend: Option<Box<dyn Backend>>,
    /// Why each better tier is not in use, and how to get it.
    pub passed_over: Vec<String>,
}

type Canary = fn(&Path) -> Result<Box<dyn Backend>, String>;

const CANARIES: &[(Tier, Canary)] = &[
    #[cfg(target_os = "linux")]
    (Tier::Isolated, crate::linux::isolated::canary),
    #[cfg(target_os = "linux")]
    (Tier::Restricted, crate::linux::restricted::canary),
    #[cfg(target_os = "macos")]
    (Tier::Restricted, crate::seatbelt::canary),
];

pub(crate) fn find(workspace: &Path, preference: Preference) -> Found {
    let mut passed_over = Vec::new();
    if preference == Preference::Off {
        passed_over.push("The `sandbox` setting is \"off\"; remove it to confine commands.".into());
        return Found { backend: None, passed_over };
    }
    for (tier, canary) in CANARIES {
        if *tier == Tier::Isolated && preference == Preference::Restricted {
            passed_over.push("The `sandbox` setting is \"restricted\"; remove it to try the isolated tier.".into());
            continue;
        }
        match canary(workspace) {
            Ok(backend) => return Found { backend: Some(backend), passed_over },
            Err(why) => {
                tracing::info!(%tier, why, "sandbox tier is not available");
                passed_over.push(why);
            }
        }
    }
    Found { backend: None, passed_over }
}
