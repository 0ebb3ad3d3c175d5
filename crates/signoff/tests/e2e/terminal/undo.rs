//! Undo and redo do what the screen showed, or ask again.

use insta::assert_snapshot;

use super::*;

const DOWN: &str = "\x1b[B";

/// A terminal whose one turn has fixed `calc.py` and written `notes.txt`.
fn after_one_turn(project: &Project) -> Terminal {
    project.model.push([fix_calc().and(write("notes.txt", "Notes\n")), say("Fixed.")]);
    let mut terminal = Terminal::open(project, &["--mode", "accept-edits"]);
    terminal.converse("Fix it", "ctrl+x undo");
    terminal
}

fn another_session_writes(project: &Project, path: &str) {
    project.model.push([write(path, "Theirs\n"), say("Written.")]);
    run_in(project, "accept-edits", 0);
}

/// The screen from the last place that holds `start`.
fn screen_from(terminal: &Terminal, start: &str) -> String {
    let text = terminal.snapshot();
    text[text.rfind(start).unwrap()..].to_owned()
}

#[test]
fn a_turn_that_ends_while_undo_waits_is_shown_before_it_is_undone() {
    let project = calc();
    let mut terminal = after_one_turn(&project);
    terminal.enter("/undo");
    terminal.wait_for_dialog("Restore 2 files");
    another_session_writes(&project, "other.txt");
    terminal.enter("yes");

    terminal.wait_for_dialog("Restore 1 file");
    assert_snapshot!("changed_meanwhile", screen_from(&terminal, "! That has changed"));
    assert!(project.exists("other.txt") && project.read("calc.py") == FIXED);
    terminal.enter("yes");
    terminal.wait_for("Restored 1 file");
    assert!(!project.exists("other.txt") && project.read("calc.py") == FIXED);
}

#[test]
fn the_command_line_asks_again_too() {
    let project = calc().script([fix_calc(), say("Fixed.")]);
    run_in(&project, "accept-edits", 0);
    let mut terminal = Terminal::start(&project, &["undo"], 80, 40);
    terminal.wait_for("Make these changes?");
    another_session_writes(&project, "other.txt");
    terminal.enter("y");

    let asks_about_the_other =
        |text: &str| text.split_once("other.txt").is_some_and(|(_, rest)| rest.contains("changes?"));
    terminal.wait("the new preview", || asks_about_the_other(&terminal.text()));
    terminal.enter("n");
    assert_eq!(terminal.finish(), 0);
    assert!(project.exists("other.txt") && project.read("calc.py") == FIXED);
}

#[test]
fn the_receipts_key_takes_back_its_follow_up_but_the_files_left_out() {
    let planned = plan(&[("calc.py", "modify"), ("notes.txt", "create"), ("more.txt", "create")], &[]);
    let project = calc().script([propose(planned), fix_calc(), say("Fixed.")]);
    let follow_up = edit("calc.py", "n + 1", "1 + n").and(write("notes.txt", "Notes\n"));
    project.model.push([follow_up.and(write("more.txt", "More\n")), say("Noted.")]);
    let mut terminal = Terminal::open(&project, &[]);
    terminal.enter("Fix it");
    terminal.answer(BUILD_PLAN, "yes");
    terminal.wait_until_idle("ctrl+x undo");
    terminal.converse("Go on", "Noted.");
    another_session_writes(&project, "other.txt");

    terminal.press(&ctrl('x'));
    terminal.answer("Restore 3 files", "leave files out");
    terminal.wait_for_dialog("Choose a file");
    terminal.press(&format!("{DOWN}{DOWN}{DOWN}\r"));
    terminal.wait("the file to be left out", || terminal.screen().contains("left out"));
    terminal.wait_for_dialog("Choose a file");
    assert_snapshot!("choosing_files", screen_from(&terminal, "Choose a file"));
    terminal.enter("");
    terminal.answer("Restore 2 of 3 files", "yes");
    terminal.wait_for("Restored 2 files");
    assert_eq!(project.sh("git status --porcelain"), " M calc.py\n?? notes.txt\n?? other.txt\n");
    assert_eq!(project.read("calc.py"), FIXED);
}

#[test]
fn redo_says_that_it_is_one() {
    let project = calc();
    let mut terminal = after_one_turn(&project);
    terminal.enter("/undo");
    terminal.answer("Restore 2 files", "yes");
    terminal.wait_for("Restored 2 files");
    terminal.enter("/redo");
    terminal.wait_for_dialog("Redo the changes to 2 files");
    assert_snapshot!("redo", screen_from(&terminal, "✓ Restored"));
    terminal.enter("yes");
    terminal.wait_for("Redone: the changes to 2 files are back");
    assert!(project.exists("notes.txt") && project.read("calc.py") == FIXED);
    terminal.enter("/redo");
    terminal.wait_for("There is nothing to redo.");
}

#[test]
fn a_blocked_turn_says_so_and_is_passed_over() {
    let project = calc();
    let mut terminal = after_one_turn(&project);
    another_session_writes(&project, "other.txt");
    project.write("other.txt", "Mine\n");

    terminal.enter("/undo");
    terminal.wait_for_dialog("This turn cannot be undone");
    assert_snapshot!("blocked", screen_from(&terminal, "! Conflict"));
    terminal.enter("yes");
    terminal.answer("Restore 2 files", "yes");
    terminal.wait_for("Restored 2 files");
    assert_lacks!(terminal.text(), "nothing to undo");
    assert_eq!((project.read("calc.py"), project.read("other.txt")), (BROKEN.into(), "Mine\n".into()));
}

#[test]
fn a_file_that_nothing_saw_being_written_is_marked() {
    let project = in_tier(calc(), "off").script([fix_calc().and(shell("echo made > made.txt")), say("Done.")]);
    let mut terminal = Terminal::open(&project, &["--mode", "full"]);
    terminal.converse("Go", "ctrl+x undo");
    terminal.press(&ctrl('x'));
    terminal.wait_for_dialog("Restore 2 files");
    assert_contains!(terminal.text(), "made.txt may hold a change of yours");
    assert_lacks!(terminal.text(), "calc.py may hold");
}
