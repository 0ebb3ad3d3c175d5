//! Snapshots, driven as the engine drives them.

mod caps;
mod git;
mod large;
mod property;
mod scope;
mod sessions;
mod undo;
mod witnessed;

use super::limits::Limits;
use super::setting::Setting;
use crate::tests::Scratch;
use crate::{Changed, Class, Reach, Tracker, Undo, Undone};

impl Scratch {
    fn session(&self, id: &str) -> Tracker {
        Tracker::new(self.workspace.clone(), &self.state, id)
    }

    fn session_within(&self, limits: Limits) -> Tracker {
        Tracker::of(Setting { limits, ..Setting::new(self.workspace.clone(), &self.state, "limited") })
    }

    /// A shell step of the agent's that nothing witnesses. Its changes are left open.
    #[track_caller]
    fn stray(&self, tracker: &Tracker, turn: u64, script: &str) -> Vec<Changed> {
        tracker.begin(turn, Reach::Everything).unwrap();
        self.sh(script);
        tracker.end(turn).unwrap()
    }

    /// The same, accepted.
    #[track_caller]
    fn command(&self, tracker: &Tracker, turn: u64, script: &str) -> Vec<Changed> {
        accepted(tracker, self.stray(tracker, turn, script))
    }

    /// A step of a file tool.
    fn tool(&self, tracker: &Tracker, turn: u64, path: &str, content: &str) -> Vec<Changed> {
        let place = self.workspace.resolve(path);
        tracker.begin(turn, Reach::Paths(vec![place.real.clone()])).unwrap();
        self.workspace.prepare_write(&place, content, None).unwrap().commit().unwrap();
        accepted(tracker, tracker.end(turn).unwrap())
    }

    fn last_turn(&self) -> Undo {
        Undo::last_turn(&self.workspace, &self.state)
    }

    #[track_caller]
    fn undo(&self) -> Undone {
        self.last_turn().carry_out(None, &[]).unwrap()
    }

    #[track_caller]
    fn redo(&self) -> Undone {
        Undo::last_undo(&self.workspace, &self.state).carry_out(None, &[]).unwrap()
    }
}

fn accepted(tracker: &Tracker, changed: Vec<Changed>) -> Vec<Changed> {
    tracker.accept(&changed).unwrap();
    changed
}

fn rewind(tracker: &Tracker, turn: u64) -> crate::Result<Undone> {
    tracker.undo_of(turn..=u64::MAX).carry_out(None, &[])
}

/// As `modified a, deleted dev.db (ignored)`.
fn told(changed: &[Changed]) -> String {
    let tell = |file: &Changed| {
        format!("{} {}{}", file.change, file.path, if file.class == Class::Data { " (ignored)" } else { "" })
    };
    changed.iter().map(tell).collect::<Vec<_>>().join(", ")
}

fn undone(restored: &[&str], conflicts: &[&str]) -> Undone {
    let [restored, conflicts] = [restored, conflicts].map(|paths| paths.iter().map(ToString::to_string).collect());
    Undone { restored, conflicts }
}
