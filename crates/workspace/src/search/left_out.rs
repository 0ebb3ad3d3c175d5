//! Where a search did not look, so that its silence is never taken for an answer.

use std::collections::{BTreeMap, BTreeSet};

use signoff_protocol::counted;

use crate::walk::MAX_FILES;

/// How many paths are named for each reason: the most that there is room for.
const NAMED: [usize; 4] = [8, 3, 1, 0];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reason {
    Unreadable,
    LeadsOut,
    BrokenLink,
    Special,
    NotUtf8,
    Ignored,
    Binary,
    /// These are counted and never named.
    Denied,
}

impl Reason {
    fn heading(self) -> &'static str {
        match self {
            Self::Unreadable => "Left out, since they cannot be read to the end",
            Self::LeadsOut => "Links out of the workspace, followed only if given as the path",
            Self::BrokenLink => "Links that lead nowhere",
            Self::Special => "Left out as pipes, sockets or devices",
            Self::NotUtf8 => "Not UTF-8, so only ASCII text can be found in",
            Self::Ignored => "Ignored, so left out unless given as the path",
            Self::Binary => "Left out as binary",
            Self::Denied => "Left out, since they may hold secrets or a rule denies them",
        }
    }
}

#[derive(Default)]
pub(super) struct LeftOut {
    names: BTreeMap<Reason, BTreeSet<String>>,
    pub cut_short: bool,
}

impl LeftOut {
    pub fn add(&mut self, reason: Reason, name: String) {
        self.names.entry(reason).or_default().insert(name);
    }

    /// A line for each reason. Names give way to keep it within `room`, but no reason does.
    pub fn notes(&self, room: usize) -> String {
        let mut versions = NAMED.into_iter().map(|most| self.naming(most));
        versions.find(|notes| notes.len() <= room).unwrap_or_else(|| self.naming(0))
    }

    fn naming(&self, most: usize) -> String {
        let line = |(reason, names): (&Reason, &BTreeSet<String>)| {
            let mut named: Vec<&str> = names.iter().map(String::as_str).collect();
            // The nearest to the top tell most.
            named.sort_by_key(|name| name.trim_end_matches('/').matches('/').count());
            named.truncate(if *reason == Reason::Denied { 0 } else { most });
            let list = match names.len() - named.len() {
                0 => named.join(", "),
                all if named.is_empty() => counted(all, "path"),
                more => format!("{} and {more} more", named.join(", ")),
            };
            format!("[{}: {list}]\n", reason.heading())
        };
        let cut = self.cut_short.then(|| format!("[Only {MAX_FILES} files were looked at. Give a narrower path.]\n"));
        self.names.iter().map(line).chain(cut).collect()
    }
}
