//! In a large workspace a step costs what it changes, and still misses nothing.

use super::witnessed::Command;
use super::{accepted, told, undone};
use crate::snapshot::limits::{LIMITS, Limits};
use crate::tests::Scratch;
use crate::{Author, Changed, Reach, Touch, Tracker};

const LARGE: Limits = Limits { small_entries: 10, ..LIMITS };

/// Forty files, which have stood long enough for a look to trust their times.
fn large_workspace() -> Scratch {
    Scratch::new("mkdir -p a/deep b; for n in $(seq 20); do echo a$n > a/deep/$n; echo b$n > b/$n; done; sleep 0.05")
}

/// How many entries the index has, and how many copies the store.
fn held(tracker: &Tracker) -> (usize, i64) {
    let copies = "SELECT count(*) FROM object";
    tracker.write(|ledger| Ok((ledger.index.len(), ledger.store.value(copies, [])?.unwrap_or(0)))).unwrap()
}

fn step(scratch: &Scratch, agent: &Tracker, work: impl FnOnce(&Command<'_>)) -> Vec<Changed> {
    let command = Command::start(scratch, agent);
    work(&command);
    command.1.leave();
    accepted(agent, agent.end(1).unwrap())
}

#[test]
fn only_what_a_command_writes_is_looked_at_and_copied() {
    let scratch = large_workspace();
    let (agent, before) = (scratch.session_within(LARGE), scratch.tree());
    agent.prepare_for(&Reach::Commands).unwrap();
    let changed = step(&scratch, &agent, |command| {
        command.run("echo more >>", "a/deep/1");
        command.run("echo new >", "b/new");
    });
    assert_eq!(told(&changed), "modified a/deep/1, created b/new");
    assert_eq!(held(&agent), (5, 3));
    assert_eq!((scratch.undo(), scratch.tree()), (undone(&["a/deep/1", "b/new"], &[]), before));
}

#[test]
fn what_the_user_did_between_steps_is_theirs_and_comes_back() {
    let scratch = large_workspace();
    let agent = scratch.session_within(LARGE);
    agent.revision().unwrap();
    scratch.sh("echo mine >> b/1; rm b/2; echo mine > b/own; sleep 0.05");
    let before = scratch.tree();
    let changed = step(&scratch, &agent, |command| {
        ["b/1", "b/2", "b/own"].iter().for_each(|path| command.run("echo agent >", path));
    });
    assert_eq!(told(&changed), "modified b/1, created b/2, modified b/own");
    assert_eq!(agent.report(1..=1).unwrap().by_others, [""; 0]);
    assert_eq!((scratch.undo().conflicts, scratch.tree()), (vec![], before));
}

#[test]
fn folders_that_are_moved_or_removed_come_back() {
    let scratch = large_workspace();
    let (agent, before) = (scratch.session_within(LARGE), scratch.tree());
    let changed = step(&scratch, &agent, |command| {
        command.rename("a", "moved");
        command.remove(&scratch.path("b"));
    });
    let after = scratch.tree();
    assert_eq!(changed.len(), 60);
    assert_eq!((scratch.undo().conflicts, scratch.tree()), (vec![], before));
    assert_eq!((scratch.redo().conflicts, scratch.tree()), (vec![], after));
}

#[test]
fn a_write_under_another_name_is_found() {
    let scratch = large_workspace();
    let (agent, outside) = (scratch.session_within(LARGE), scratch.outside.join("twin"));
    std::fs::hard_link(scratch.path("b/1"), &outside).unwrap();
    let changed = step(&scratch, &agent, |command| {
        command.1.before(Touch::Open(&outside)).unwrap();
        std::fs::write(&outside, "new\n").unwrap();
    });
    assert_eq!(
        (told(&changed), &*agent.changes(1..=1).unwrap()[0].hunks),
        ("modified b/1".into(), "@@ -1 +1 @@\n-b1\n+new\n")
    );
    assert_eq!((scratch.undo(), scratch.text("b/1")), (undone(&["b/1"], &[]), "b1\n".into()));
}

#[test]
fn everything_is_copied_before_a_write_that_nobody_announces() {
    for loses_sight_midway in [false, true] {
        let scratch = large_workspace();
        let (agent, before) = (scratch.session_within(LARGE), scratch.tree());
        agent.revision().unwrap();
        assert_eq!(held(&agent), (44, 0));
        let changed = match loses_sight_midway {
            false => scratch.command(&agent, 1, "rm b/1; echo new > a/deep/1"),
            true => step(&scratch, &agent, |command| {
                command.1.lose_sight().unwrap();
                scratch.sh("rm b/1; echo new > a/deep/1");
            }),
        };
        assert_eq!((told(&changed), changed[0].author), ("modified a/deep/1, deleted b/1".into(), Author::Unseen));
        assert_eq!((scratch.undo().conflicts, scratch.tree()), (vec![], before));
    }
}

#[test]
fn what_others_change_during_a_command_is_named() {
    let scratch = large_workspace();
    let agent = scratch.session_within(LARGE);
    let changed = step(&scratch, &agent, |command| {
        scratch.sh("echo mine >> b/1; rm b/3; mkdir -p c/d; touch a/own c/d/own passing; rm passing");
        command.run("echo agent >>", "b/2");
    });
    assert_eq!(told(&changed), "modified b/2");
    assert_eq!(agent.report(1..=1).unwrap().by_others, ["a/own", "b/1", "b/3", "c/d/own"]);

    scratch.sh("mv c/d moved; echo between >> b/4");
    step(&scratch, &agent, |_| _ = scratch.sh("echo mine >> moved/own"));
    assert_eq!(agent.report(1..=1).unwrap().by_others, ["a/own", "b/1", "b/3", "c/d/own", "moved/own"]);
    assert_eq!(scratch.undo(), undone(&["b/2"], &[]));
}

#[test]
fn a_scan_finds_what_others_saved_if_the_watcher_has_lost_events() {
    let scratch = large_workspace();
    let agent = scratch.session_within(LARGE);
    let changed = step(&scratch, &agent, |command| {
        scratch.sh("sleep 0.05; echo mine >> b/1");
        command.run("echo agent >>", "b/2");
        agent.write(|ledger| Ok(ledger.watcher.take())).unwrap();
    });
    assert_eq!((told(&changed), agent.report(1..=1).unwrap().by_others), ("modified b/2".into(), vec!["b/1".into()]));
}

#[test]
fn every_change_advances_the_revision_although_there_is_no_copy() {
    let same_size_and_time = "touch -r b/1 ../time; echo XX > b/1; touch -r ../time b/1";
    for change in ["echo more >> b/1", "rm b/1", "touch a/deep/new", "chmod +x b/1", same_size_and_time] {
        let scratch = large_workspace();
        let agent = scratch.session_within(LARGE);
        let checked = agent.begin(1, Reach::Check).unwrap();
        agent.end(1).unwrap();
        assert_eq!(agent.revision().unwrap(), checked);
        scratch.sh(change);
        assert_ne!(agent.revision().unwrap(), checked, "{change}");
    }
}

#[test]
fn a_folder_of_the_users_that_a_command_writes_in_is_still_listed() {
    let scratch = large_workspace();
    let agent = scratch.session_within(LARGE);
    agent.revision().unwrap();
    scratch.sh("mkdir own; touch own/notes");
    let command = Command::start(&scratch, &agent);
    command.run("touch", "own/new");
    scratch.sh("sleep 0.05");
    let checked = agent.revision().unwrap();
    scratch.sh("echo more >> own/notes");
    assert_ne!(agent.revision().unwrap(), checked);
}

#[test]
fn announced_writes_are_seen_past_the_limit_on_files() {
    let scratch = large_workspace();
    let (agent, before) = (scratch.session_within(Limits { entries: 12, ..LARGE }), scratch.tree());
    agent.begin(1, Reach::Check).unwrap();
    assert!(agent.beyond_reach().unwrap().is_some());
    let changed = step(&scratch, &agent, |command| {
        command.run("echo more >>", "a/deep/1");
        command.run("touch", "a/deep/new");
        command.remove(&scratch.path("b/1"));
    });
    assert_eq!(told(&changed), "modified a/deep/1, created a/deep/new, deleted b/1");
    assert_eq!((scratch.undo().conflicts, scratch.tree()), (vec![], before));
}

#[test]
fn what_a_killed_session_wrote_is_booked_from_its_trail() {
    let scratch = large_workspace();
    let (agent, before) = (scratch.session_within(LARGE), scratch.tree());
    let command = Command::start(&scratch, &agent);
    command.run("echo more >>", "b/1");
    command.run("touch", "b/new");
    drop((command, agent));
    assert_eq!((scratch.undo(), scratch.tree()), (undone(&["b/1", "b/new"], &[]), before));
}
