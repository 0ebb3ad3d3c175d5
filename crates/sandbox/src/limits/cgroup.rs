//! A cgroup for one command, where the user has been given a part of the hierarchy, as systemd does for a desktop.
//!
//! A command is moved there at the watchdog's first look, since a move can take longer than a short command.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

const HIERARCHY: &str = "/sys/fs/cgroup";

/// Removed when it is dropped, which works once its processes have ended.
pub(super) struct Cgroup {
    folder: PathBuf,
    members: HashSet<u32>,
}

impl Cgroup {
    pub fn make(memory_mb: u64, processes: u64) -> Option<Self> {
        let memberships = fs::read_to_string("/proc/self/cgroup").ok()?;
        let own = memberships.lines().find_map(|line| line.strip_prefix("0::/")).filter(|own| !own.is_empty())?;
        // Root can write anywhere, so for root that says nothing of what was delegated.
        let is_delegated = !rustix::process::geteuid().is_root();
        Self::beside(&Path::new(HIERARCHY).join(own), memory_mb, processes, is_delegated)
    }

    /// A cgroup that holds processes can have no children with limits, so the new one is a sibling of Signoff's own.
    fn beside(own: &Path, memory_mb: u64, processes: u64, is_delegated: bool) -> Option<Self> {
        let read = |path: PathBuf| fs::read_to_string(path).unwrap_or_default();
        let parent = own.parent().filter(|_| is_delegated)?;
        let controllers = read(parent.join("cgroup.subtree_control"));
        let has = |controller: &str| controllers.split_whitespace().any(|name| name == controller);
        // A sibling would escape the limits that somebody has put on Signoff, and those protect the machine already.
        let is_set = |limit: &str| read(own.join(limit)).starts_with(|first: char| first.is_ascii_digit());
        if !has("memory") || !has("pids") || ["memory.max", "memory.high", "cpu.max"].into_iter().any(is_set) {
            return None;
        }
        let folder = TempDir::with_prefix_in("signoff-", parent).ok()?.keep();
        let cgroup = Self { folder, members: HashSet::new() };
        fs::write(cgroup.folder.join("memory.max"), format!("{memory_mb}M")).ok()?;
        fs::write(cgroup.folder.join("pids.max"), processes.to_string()).ok()?;
        Some(cgroup)
    }

    pub fn take_in(&mut self, processes: &[u32]) {
        for process in processes.iter().filter(|process| !self.members.contains(process)) {
            _ = fs::write(self.folder.join("cgroup.procs"), process.to_string());
        }
        self.members = processes.iter().copied().collect();
    }

    pub fn ran_out_of_memory(&self) -> bool {
        let events = fs::read_to_string(self.folder.join("memory.events")).unwrap_or_default();
        events.lines().any(|line| line.strip_prefix("oom_kill ").is_some_and(|count| count != "0"))
    }
}

impl Drop for Cgroup {
    fn drop(&mut self) {
        _ = fs::remove_dir(&self.folder);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sibling_gets_the_limits_unless_that_would_escape_others() {
        let parent = tempfile::tempdir().unwrap();
        let own = parent.path().join("terminal.scope");
        fs::create_dir(&own).unwrap();
        fs::write(own.join("memory.max"), "max\n").unwrap();
        fs::write(parent.path().join("cgroup.subtree_control"), "pids\n").unwrap();
        assert!(Cgroup::beside(&own, 900, 50, true).is_none());

        fs::write(parent.path().join("cgroup.subtree_control"), "cpu memory pids\n").unwrap();
        assert!(Cgroup::beside(&own, 900, 50, false).is_none());
        let mut cgroup = Cgroup::beside(&own, 900, 50, true).unwrap();
        cgroup.take_in(&[42]);
        let written =
            ["memory.max", "pids.max", "cgroup.procs"].map(|file| fs::read_to_string(cgroup.folder.join(file)));
        assert_eq!(written.map(Result::unwrap), ["900M", "50", "42"]);

        fs::write(own.join("memory.max"), "1073741824\n").unwrap();
        assert!(Cgroup::beside(&own, 900, 50, true).is_none());
    }
}
