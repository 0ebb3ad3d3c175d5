//! Which sandbox tiers this machine can test. What it cannot test is never passed over in silence.

use std::sync::LazyLock;

use super::*;

/// The tiers that this machine has, as the setting that asks for each.
pub fn tiers() -> impl Iterator<Item = &'static str> {
    ["auto", "restricted"].into_iter().skip(usize::from(!has_isolated()))
}

pub fn in_tier(project: Project, tier: &str) -> Project {
    project.config(&format!("sandbox = \"{tier}\""))
}

/// Whether user namespaces work here. If not, the calling test is shown as skipped, or fails where none may be.
pub fn has_isolated() -> bool {
    static BEST: LazyLock<String> =
        LazyLock::new(|| project().run(&["doctor", "--json"]).events()[0]["sandbox"].haystack());
    assert_ne!(*BEST, "none", "these tests need a sandbox; `signoff doctor` says how to get one");
    if *BEST == "isolated" {
        return true;
    }
    let thread = std::thread::current();
    let skipped = format!("SKIPPED {}: the part that needs user namespaces", thread.name().unwrap_or_default());
    assert!(std::env::var_os("SIGNOFF_TEST_NO_SKIPS").is_none(), "{skipped}, and SIGNOFF_TEST_NO_SKIPS is set");
    // The harness has no verdict for a skip.
    announce(&skipped);
    false
}
