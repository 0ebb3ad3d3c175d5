//! What goes from the state folder, and what stays.

use std::fs;
use std::path::PathBuf;

use signoff_store::Owner;

use super::*;

const PARTS: [&str; 7] = [
    "drafts/kept/draft.json",
    "drafts/unsaved/file",
    "plans/a.md",
    "put-back/a/file",
    "scratch/s/output",
    "sessions/s.ndjson",
    "snapshots/snapshots.db",
];
const WORK: &str = "drafts/kept plans/a.md sessions/s.ndjson";
const PART_BYTES: u64 = 1 << 16;

struct Home {
    dirs: Dirs,
    _folder: tempfile::TempDir,
}

impl Home {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().canonicalize().unwrap();
        let dirs = Dirs::new(&home, &home.join("state"));
        fs::create_dir_all(dirs.worktrees()).unwrap();
        Self { dirs, _folder: folder }
    }

    /// The state of the folder `name`, in which everything was last written `days` ago.
    fn state(&self, name: &str, exists: bool, days: u64) -> PathBuf {
        let path = self.dirs.home.join(name);
        if exists {
            fs::create_dir_all(&path).unwrap();
        }
        let state = self.dirs.workspace_state(&path);
        Owner { identity: "1-1".into(), path }.record(&state).unwrap();
        for part in PARTS.map(|part| state.join(part)) {
            fs::create_dir_all(part.parent().unwrap()).unwrap();
            fs::write(part, std::iter::repeat_with(|| fastrand::u8(..)).take(PART_BYTES as usize).collect::<Vec<_>>())
                .unwrap();
        }
        File::create(state.join("snapshots/lock")).unwrap();
        let (then, mut queue) = (SystemTime::now() - INTERVAL * days as u32, vec![state.clone()]);
        while let Some(path) = queue.pop() {
            File::open(&path).unwrap().set_modified(then).unwrap();
            queue.extend(entries(&path));
        }
        state
    }
}

fn left_in(state: &Path) -> String {
    let left = PARTS.into_iter().filter(|part| state.join(part).exists());
    left.map(|part| part.splitn(3, '/').take(2).collect::<Vec<_>>().join("/")).collect::<Vec<_>>().join(" ")
}

#[test]
fn copies_expire_and_work_never_does() {
    let home = Home::new();
    let month = "drafts/kept plans/a.md put-back/a scratch/s sessions/s.ndjson snapshots/snapshots.db";
    let cases = [
        ("a", true, 29, month),
        ("b", true, 89, "drafts/kept plans/a.md sessions/s.ndjson snapshots/snapshots.db"),
        ("c", true, 91, WORK),
        ("unmounted/a", false, 29, month),
        ("unmounted/b", false, 31, WORK),
        ("state/worktrees/a", true, 29, month),
        ("state/worktrees/b", false, 0, "drafts/kept drafts/unsaved plans/a.md put-back/a sessions/s.ndjson"),
    ];
    let states = cases.map(|(name, exists, days, _)| home.state(name, exists, days));
    assert_eq!(tidy_state(&home.dirs), None);
    for (state, (name, .., expected)) in states.iter().zip(cases) {
        assert_eq!(left_in(state), expected, "{name}");
        assert!(!state.join("trash").exists());
    }
}

#[test]
fn nothing_is_taken_from_under_an_open_session_or_a_look() {
    let home = Home::new();
    let held = [("a", "sessions/s.ndjson"), ("b", "snapshots/lock")].map(|(name, locked)| {
        let state = home.state(name, false, 400);
        let lock = File::open(state.join(locked)).unwrap();
        lock.lock().unwrap();
        (state, lock)
    });
    tidy(&home.dirs, 0).unwrap();
    assert_eq!(left_in(&held[0].0), "drafts/kept plans/a.md scratch/s sessions/s.ndjson snapshots/snapshots.db");
    assert_eq!(left_in(&held[1].0), format!("{WORK} snapshots/snapshots.db"));
}

#[test]
fn a_full_folder_loses_the_least_recently_used_and_nothing_of_this_week() {
    let home = Home::new();
    let states = [("a", true, 6), ("b", true, 10), ("c", true, 20), ("d", false, 8)];
    let states = states.map(|(name, exists, days)| home.state(name, exists, days));
    let has_snapshots = || states.each_ref().map(|state| state.join("snapshots").exists());
    let whole = tidy(&home.dirs, u64::MAX).unwrap();

    // Three sessions' output goes first.
    let max_bytes = whole - 5 * PART_BYTES;
    assert!(tidy(&home.dirs, max_bytes).unwrap() <= max_bytes);
    assert_eq!(has_snapshots(), [true, true, false, false]);
    assert!(tidy(&home.dirs, 0).unwrap() > 0);
    assert_eq!(has_snapshots(), [true, false, false, false]);
    assert_eq!(left_in(&states[3]), "drafts/kept plans/a.md put-back/a sessions/s.ndjson");
}

#[test]
fn a_round_is_made_once_a_day() {
    let home = Home::new();
    home.state("first", true, 0);
    tidy_state(&home.dirs);
    let state = home.state("a", true, 400);
    tidy_state(&home.dirs);
    assert!(state.join("snapshots").exists());
    File::open(home.dirs.state.join(STAMP)).unwrap().set_modified(SystemTime::now() - INTERVAL * 2).unwrap();
    tidy_state(&home.dirs);
    assert_eq!(left_in(&state), WORK);
}
