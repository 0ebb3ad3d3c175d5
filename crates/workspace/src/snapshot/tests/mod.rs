//! Snapshots, driven as the engine drives them.

mod caps;
mod property;
mod scope;
mod sessions;
mod undo;

use super::ledger::Setting;
use super::limits::Limits;
use crate::tests::Scratch;
use crate::{Changed, Reach, Tracker, Undone};

impl Scratch {
    fn session(&self, id: &str) -> Tracker {
        Tracker::new(self.workspace.clone(), &self.state, id)
    }

    fn session_within(&self, limits: Limits) -> Tracker {
        Tracker::of(Setting { limits, ..Setting::new(self.workspace.clone(), &self.state, "limited") })
    }

    /// A shell step of the agent's.
    #[track_caller]
    fn command(&self, tracker: &Tracker, turn: u64, script: &str) -> Vec<Changed> {
        tracker.begin(turn, Reach::Everything).unwrap();
        self.sh(script);
        tracker.end().unwrap()
    }

    /// A step of a file tool.
    fn tool(&self, tracker: &Tracker, turn: u64, path: &str, content: &str) -> Vec<Changed> {
        let place = self.workspace.resolve(path);
        tracker.begin(turn, Reach::Paths(vec![place.real.clone()])).unwrap();
        self.workspace.prepare_write(&place, content, None).unwrap().commit().unwrap();
        tracker.end().unwrap()
    }

    #[track_caller]
    fn undo(&self) -> Undone {
        crate::undo(&self.workspace, &self.state).unwrap()
    }
}

/// As `modified a, created out (by-product)`.
fn told(changed: &[Changed]) -> String {
    let tell =
        |file: &Changed| format!("{} {}{}", file.change, file.path, if file.by_product { " (by-product)" } else { "" });
    changed.iter().map(tell).collect::<Vec<_>>().join(", ")
}

fn undone(restored: &[&str], conflicts: &[&str]) -> Undone {
    let [restored, conflicts] = [restored, conflicts].map(|paths| paths.iter().map(ToString::to_string).collect());
    Undone { restored, conflicts }
}
