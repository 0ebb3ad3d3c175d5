//! Snapshots stay within their limits, and say what they do not cover.

use super::{told, undone};
use crate::snapshot::limits::{LIMITS, Limits};
use crate::tests::Scratch;
use crate::{Error, Reach, Tracker};

fn stored_bytes(tracker: &Tracker) -> i64 {
    tracker.write(|ledger| ledger.store.value("SELECT sum(length(bytes)) FROM object", [])).unwrap().unwrap()
}

#[test]
fn gigabytes_of_data_are_watched_but_not_copied() {
    let scratch = Scratch::new("echo old > source");
    std::fs::File::create(scratch.path("data")).unwrap().set_len(5_000_000_000).unwrap();
    let agent = scratch.session("s");
    let changed = scratch.command(&agent, 1, "echo new > source; mv data moved");
    assert_eq!(told(&changed), "deleted data, created moved, modified source");
    assert_eq!(
        (stored_bytes(&agent), agent.gaps()),
        (8, vec!["Undo does not cover 1 file over 16.0 MB: moved.".to_owned()])
    );
    let left = ["data (the snapshot holds no copy)", "moved (the snapshot holds no copy)"];
    assert_eq!(scratch.undo(), undone(&["source"], &left));
    assert!(matches!(agent.put_back(&changed[..1]), Err(Error::NotPutBack { left, .. }) if left.len() == 1));
}

#[test]
fn small_files_come_first_and_a_named_file_always_fits() {
    let scratch = Scratch::new("for n in 1 2 3 4 5 6; do seq $n 200 > data$n; done; echo old > source");
    let agent = scratch.session_within(Limits { current_bytes: 3_000, small_bytes: 100, ..LIMITS });
    scratch.command(&agent, 1, "echo new > source");
    assert!(stored_bytes(&agent) < 1_500);
    assert_eq!(
        agent.gaps(),
        ["Undo does not cover 4 files that did not fit in the snapshot: data1, data2, data3 and more."]
    );
    scratch.tool(&agent, 1, "data1", "new");
    assert_eq!(scratch.undo(), undone(&["data1", "source"], &[]));
}

#[test]
fn a_huge_tree_is_cut_off_at_its_depths() {
    let scratch = Scratch::new("mkdir -p a/deep; touch top a/f; cd a/deep; touch $(seq 50)");
    let agent = scratch.session_within(Limits { entries: 20, ..LIMITS });
    assert_eq!(told(&scratch.command(&agent, 1, "rm top a/f a/deep/1")), "deleted a/f, deleted top");
    assert_eq!(agent.gaps(), ["Undo does not cover 1 folder past the first 20 files: a/deep."]);
}

#[test]
fn signoffs_own_state_is_no_part_of_a_home_folder() {
    let scratch = Scratch::new("mkdir -p state/workspaces/home");
    let agent = Tracker::new(scratch.workspace.clone(), &scratch.path("state/workspaces/home"), "s");
    agent.begin(1, Reach::Everything).unwrap();
    scratch.sh("touch state/memory.db notes");
    assert_eq!(told(&agent.end().unwrap()), "created notes");
}

#[test]
fn old_turns_and_their_objects_are_pruned() {
    let cases = [
        (Limits { history_turns: 2, ..LIMITS }, ""),
        (Limits { history_bytes: 9, ..LIMITS }, ""),
        (LIMITS, "UPDATE edit SET made_at = 0 WHERE turn < 4;"),
    ];
    for (limits, ageing) in cases {
        let scratch = Scratch::new("echo 0 > f");
        let agent = scratch.session_within(limits);
        (1..=5).for_each(|turn| _ = scratch.command(&agent, turn, &format!("echo {turn} > f")));
        agent
            .write(|ledger| {
                Ok(ledger.store.database.execute_batch(&format!("{ageing} UPDATE upkeep SET pruned_at = 0"))?)
            })
            .unwrap();
        scratch.command(&agent, 6, "true");

        assert_eq!(stored_bytes(&agent), 6);
        assert!(matches!(agent.rewind(3), Err(Error::Pruned)));
        agent.rewind(4).unwrap();
        assert_eq!(scratch.text("f"), "3\n");
    }
}
