//! Snapshots stay within their limits, and say what they do not cover.

use super::{rewind, told, undone};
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
    assert_eq!(scratch.undo(), undone(&["data", "moved", "source"], &[]));
    assert_eq!(scratch.sh("ls; wc -c < data"), "data\nsource\n5000000000\n");
    assert_eq!(scratch.redo(), undone(&["data", "moved", "source"], &[]));
    assert_eq!(scratch.sh("ls; wc -c < moved"), "moved\nsource\n5000000000\n");
}

#[test]
fn a_large_file_that_was_made_is_moved_aside_and_comes_back() {
    let scratch = Scratch::new("");
    let agent = scratch.session("s");
    scratch.command(&agent, 1, "truncate -s 5G made");
    assert_eq!((scratch.undo(), scratch.sh("ls -A")), (undone(&["made"], &[]), String::new()));
    scratch.redo();
    assert_eq!(scratch.sh("wc -c < made"), "5368709120\n");

    let saved = agent.put_back(&scratch.stray(&agent, 2, "truncate -s 4G stray")).unwrap().saved_in;
    assert_eq!((scratch.sh("ls -A"), saved.join("stray").metadata().unwrap().len()), ("made\n".into(), 4 << 30));
}

#[test]
fn a_moved_file_keeps_its_new_name_unless_it_can_have_its_old_one() {
    for (command, user) in [("mv data moved", "echo mine > data"), ("mv data moved; echo more >> moved", "")] {
        let scratch = Scratch::new("truncate -s 5G data");
        scratch.command(&scratch.session("s"), 1, command);
        scratch.sh(user);
        assert_eq!(scratch.undo().conflicts[1], "moved (it cannot go back to data)");
        assert!(scratch.path("moved").exists());
    }
    let scratch = Scratch::new("truncate -s 5G data");
    scratch.command(&scratch.session("s"), 1, "mv data moved");
    scratch.last_turn().carry_out(None, &["data".into()]).unwrap();
    assert!(scratch.path("moved").exists());
}

#[test]
fn a_folder_that_is_not_watched_is_moved_back_whole() {
    for new_name in ["plain", "data.bak"] {
        let scratch = Scratch::repository("echo 'data*' > .gitignore; mkdir data; cd data; touch $(seq 30)");
        let (agent, before) = (scratch.session_within(Limits { ignored_entries: 5, ..LIMITS }), scratch.tree());
        let put_back = agent.put_back(&scratch.stray(&agent, 1, &format!("mv data {new_name}"))).unwrap();
        assert_eq!((put_back.left, scratch.tree()), (vec![], before.clone()), "{new_name}");
        scratch.command(&agent, 2, &format!("mv data {new_name}"));
        assert_eq!((scratch.undo().conflicts, scratch.tree()), (vec![], before), "{new_name}");
    }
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
    let warning = "This workspace has more than 20 files. Unless a file tool or a command in the Linux sandbox makes it, \
                   Signoff cannot notice a change, hold it to the plan or undo it in 1 folder: a/deep.";
    assert_eq!((agent.gaps(), agent.beyond_reach().unwrap()), (vec![warning.to_owned()], Some(warning.to_owned())));
}

#[test]
fn signoffs_own_state_is_no_part_of_a_home_folder() {
    let scratch = Scratch::new("mkdir -p state/workspaces/home");
    let agent = Tracker::new(scratch.workspace.clone(), &scratch.path("state/workspaces/home"), "s");
    agent.begin(1, Reach::Everything).unwrap();
    scratch.sh("touch state/memory.db notes");
    assert_eq!(told(&agent.end(1).unwrap()), "created notes");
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
        assert!(matches!(rewind(&agent, 3), Err(Error::Pruned)));
        rewind(&agent, 4).unwrap();
        assert_eq!(scratch.text("f"), "3\n");
    }
}
