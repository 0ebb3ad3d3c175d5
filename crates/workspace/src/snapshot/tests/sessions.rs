//! Sessions that are killed, and sessions that share a workspace.

use std::fs::File;
use std::time::SystemTime;

use super::{accepted, rewind, told, undone};
use crate::snapshot::claim::{GRACE, Pulse};
use crate::tests::Scratch;
use crate::{Reach, snapshot_folder};

/// Dropping a tracker leaves what a kill leaves.
fn killed_in(scratch: &Scratch, script: &str) {
    scratch.session("s").begin(1, Reach::Everything).unwrap();
    scratch.sh(script);
    last_heartbeat(scratch, SystemTime::now());
}

fn last_heartbeat(scratch: &Scratch, time: SystemTime) {
    File::open(Pulse::file(&snapshot_folder(&scratch.state), "s")).unwrap().set_modified(time).unwrap();
}

#[test]
fn a_step_that_was_killed_can_be_undone() {
    let scratch = Scratch::new("echo old > f");
    killed_in(&scratch, "echo new > f");
    let resumed = scratch.session("s");
    accepted(&resumed, resumed.end(1).unwrap());
    assert_eq!(scratch.undo(), undone(&["f"], &[]));
    assert_eq!(told(&resumed.end(1).unwrap()), "");
}

#[test]
fn a_resumed_session_learns_what_its_last_step_changed_whoever_looked_first() {
    let scratch = Scratch::new("");
    killed_in(&scratch, "touch first");
    assert_eq!(told(&scratch.command(&scratch.session("other"), 1, "touch second")), "created second");
    let resumed = scratch.session("s");
    assert_eq!(told(&accepted(&resumed, resumed.end(1).unwrap())), "created first");
    assert_eq!(told(&resumed.end(1).unwrap()), "");
}

#[test]
fn what_is_written_long_after_a_kill_is_the_users() {
    let scratch = Scratch::new("touch gone");
    killed_in(&scratch, "rm gone");
    last_heartbeat(&scratch, SystemTime::now() - 2 * GRACE);
    scratch.sh("touch user");
    assert_eq!(told(&scratch.session("s").end(1).unwrap()), "deleted gone");
}

#[test]
fn a_step_that_was_never_ended_is_told_with_the_next() {
    let scratch = Scratch::new("");
    let agent = scratch.session("s");
    agent.begin(1, Reach::Everything).unwrap();
    scratch.sh("touch first");
    assert_eq!(told(&scratch.tool(&agent, 2, "second", "")), "created first, created second");
    assert_eq!(scratch.undo(), undone(&["second"], &[]));
}

#[test]
fn two_sessions_keep_their_changes_apart() {
    let scratch = Scratch::new("");
    let (one, two) = (scratch.session("one"), scratch.session("two"));
    one.begin(1, Reach::Everything).unwrap();
    scratch.sh("touch early");
    assert_eq!(told(&scratch.tool(&two, 1, "edited", "")), "created edited");
    assert_eq!(told(&scratch.command(&two, 1, "touch commanded")), "created commanded");
    assert_eq!(rewind(&two, 1).unwrap(), undone(&["commanded", "edited"], &[]));
    scratch.sh("touch late");
    assert_eq!(told(&one.end(1).unwrap()), "created early, created late");
}

#[test]
fn sessions_can_work_at_the_same_time() {
    let scratch = Scratch::new("");
    std::thread::scope(|threads| {
        for id in ["a", "b", "c"] {
            let scratch = &scratch;
            threads.spawn(move || {
                let agent = scratch.session(id);
                let ahead = agent.clone();
                threads.spawn(move || ahead.prepare_for(&Reach::Commands).unwrap());
                (0..10).for_each(|file| _ = scratch.tool(&agent, 1, &format!("{id}/{file}"), id));
                assert_eq!(agent.changes(1..=1).unwrap().len(), 10);
            });
        }
    });
    rewind(&scratch.session("b"), 1).unwrap();
    assert_eq!(scratch.sh("ls"), "a\nc\n");
}

#[test]
fn a_newer_or_damaged_store_is_refused_with_the_remedy() {
    let scratch = Scratch::new("");
    let folder = snapshot_folder(&scratch.state);
    std::fs::create_dir_all(&folder).unwrap();
    let error = || scratch.session("s").begin(1, Reach::Everything).unwrap_err().to_string();
    rusqlite::Connection::open(folder.join("snapshots.db")).unwrap().execute_batch("PRAGMA user_version = 3").unwrap();
    assert!(error().ends_with("they have format 3, which a newer Signoff wrote; upgrade Signoff"));
    std::fs::write(folder.join("snapshots.db"), "not a database, but long enough to be read as one").unwrap();
    assert!(error().ends_with("they are damaged; remove that folder to start afresh"));
}
