//! The watchdog, which reads `/proc`.

use std::fs;

use rustix::fs::{Mode, OFlags, open};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde::{Deserialize, Serialize};

use super::Limits;
use super::cgroup::Cgroup;

/// The machine is out of memory when less than one part in so many is left, swap included.
const SHORTAGE: u64 = 25;
/// A command is to blame for that if it holds more than one part in so many.
const BLAME: u64 = 4;

pub struct Watchdog {
    keeper: Option<u32>,
    limits: Limits,
    /// Made at the first look, if the machine has one to give.
    cgroup: Option<Option<Cgroup>>,
}

#[derive(Default)]
struct Tree {
    processes: Vec<u32>,
    threads: u64,
    memory_mb: u64,
}

#[derive(Clone, Copy)]
struct Memory {
    total_mb: u64,
    left_mb: u64,
}

/// The kernel's limit on a command's processes, far past its own. It counts all that the user runs.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Ceiling(u64);

impl Ceiling {
    pub fn above(limits: Limits) -> Self {
        Self(threads_on_the_machine().saturating_add(limits.processes().saturating_mul(2)))
    }

    /// For a forked child.
    pub fn apply(self) {
        let lower = |limit: Option<u64>| Some(limit.map_or(self.0, |limit| limit.min(self.0)));
        let given = getrlimit(Resource::Nproc);
        _ = setrlimit(Resource::Nproc, Rlimit { current: lower(given.current), maximum: lower(given.maximum) });
    }
}

/// For a forked child. When memory runs out, the kernel is to end it and what it starts before anything else.
pub(crate) fn be_first_to_go() {
    let score = open(c"/proc/self/oom_score_adj", OFlags::WRONLY | OFlags::CLOEXEC, Mode::empty());
    _ = score.and_then(|score| rustix::io::write(score, b"800"));
}

impl Watchdog {
    pub(crate) fn new(keeper: Option<u32>, limits: Limits) -> Self {
        Self { keeper, limits, cgroup: None }
    }

    /// Says why the command must be ended, if it must. Blocks.
    pub fn look(&mut self) -> Option<String> {
        let (tree, memory) = (Tree::below(self.keeper?, self.limits.processes()), Memory::read()?);
        let excess = tree.excess(self.limits, memory);
        let memory_mb = self.limits.memory_mb.unwrap_or(memory.total_mb - memory.total_mb / 10);
        let cgroup = self.cgroup.get_or_insert_with(|| Cgroup::make(memory_mb, self.limits.processes() * 2));
        cgroup.iter_mut().for_each(|cgroup| cgroup.take_in(&tree.processes));
        excess
    }

    /// If so, even the first process must have gone before [`Self::finish`].
    pub fn has_cgroup(&self) -> bool {
        matches!(self.cgroup, Some(Some(_)))
    }

    /// Call once the command has ended. Says so if its cgroup ran out of memory.
    pub fn finish(&mut self) -> Option<String> {
        // A look that is still to come would find the keeper's next command.
        self.keeper = None;
        self.cgroup.take().flatten().filter(Cgroup::ran_out_of_memory).map(|_| {
            "The kernel ended a process of this command for the memory that it took. The user can raise \
             sandbox_max_memory_mb."
                .into()
        })
    }
}

impl Tree {
    /// Stops counting soon after `most` threads.
    fn below(keeper: u32, most: u64) -> Self {
        let (mut tree, mut pending) = (Self::default(), vec![keeper]);
        while let Some(process) = pending.pop().filter(|_| tree.threads <= most) {
            let threads = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
            for thread in threads {
                let children = fs::read_to_string(thread.path().join("children")).unwrap_or_default();
                pending.extend(children.split_whitespace().filter_map(|child| child.parse::<u32>().ok()));
                tree.threads += 1;
            }
            if process != keeper {
                let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap_or_default();
                tree.memory_mb += megabytes(&status, &["RssAnon:", "VmSwap:"]);
                tree.processes.push(process);
            }
        }
        tree
    }

    fn excess(&self, limits: Limits, memory: Memory) -> Option<String> {
        let (held, most) = (self.memory_mb, limits.processes());
        let is_to_blame = memory.left_mb < memory.total_mb / SHORTAGE && held > memory.total_mb / BLAME;
        Some(match limits.memory_mb {
            _ if self.threads > most => format!(
                "The command was ended, since it had over {most} processes and threads. If it does need them, the \
                 user can raise sandbox_max_processes."
            ),
            Some(limit) if held > limit => format!(
                "The command was ended, since it held {held} MB of memory and sandbox_max_memory_mb is {limit}."
            ),
            _ if is_to_blame => format!(
                "The command was ended, since it held {held} MB of memory and the machine had almost none left. \
                 Look for a loop that allocates, or run fewer jobs at once."
            ),
            _ => return None,
        })
    }
}

impl Memory {
    fn read() -> Option<Self> {
        let table = fs::read_to_string("/proc/meminfo").ok()?;
        let left_mb = megabytes(&table, &["MemAvailable:", "SwapFree:"]);
        Some(Self { total_mb: megabytes(&table, &["MemTotal:"]), left_mb })
    }
}

/// The sum of these rows, in a table of kilobytes.
fn megabytes(table: &str, rows: &[&str]) -> u64 {
    let values = table.lines().filter_map(|line| rows.iter().find_map(|row| line.strip_prefix(row)));
    values.filter_map(|value| value.split_whitespace().next()?.parse::<u64>().ok()).sum::<u64>() >> 10
}

fn threads_on_the_machine() -> u64 {
    let load = fs::read_to_string("/proc/loadavg").unwrap_or_default();
    load.split_once('/').and_then(|(_, rest)| rest.split(' ').next()?.parse().ok()).unwrap_or(u64::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_ended_for_memory_only_if_the_machine_is_short_of_it_and_the_command_is_why() {
        let is_ended = |memory_mb, left_mb| {
            let tree = Tree { memory_mb, ..Tree::default() };
            tree.excess(Limits::default(), Memory { total_mb: 16_000, left_mb }).is_some()
        };
        assert!(is_ended(14_000, 500));
        // Forked workers count their shared pages once each.
        assert!(!is_ended(40_000, 8_000));
        assert!(!is_ended(1_000, 500));
    }
}
