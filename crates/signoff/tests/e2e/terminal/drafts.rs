//! A draft's card.

use insta::assert_snapshot;

use super::*;

const APPLY: &str = "Apply this draft?";
const IN_DRAFT: [&str; 5] = ["--mode", "draft", "--check", CHECK, "Fix the total"];

fn drafting() -> Project {
    calc().script([read("calc.py"), fix_calc(), say("Fixed.")])
}

fn with_notes() -> Project {
    calc().script([read("calc.py"), fix_calc(), write("NOTES.md", "Totals include n.\n"), say("Fixed.")])
}

/// The screen from the last line that holds `start`.
fn from(terminal: &Terminal, start: &str) -> String {
    let text = terminal.snapshot();
    text[text.rfind(start).unwrap()..].to_owned()
}

#[test]
fn the_card_shows_the_diff_checks_and_proof_and_enter_applies() {
    let project = with_notes().config("proof_seconds = 600");
    let mut terminal = Terminal::open(&project, &IN_DRAFT);
    terminal.wait_for_dialog(APPLY);
    assert_snapshot!("card", from(&terminal, "── Draft"));
    assert_eq!(project.read("calc.py"), BROKEN);

    terminal.converse("", "ctrl+x undo");
    assert_snapshot!("applied", from(&terminal, "✓ Applied"));
    assert_eq!((project.read("calc.py").as_str(), project.exists("NOTES.md")), (FIXED, true));
}

#[test]
fn text_is_feedback_and_a_file_that_was_left_out_stays_out() {
    let project = with_notes().script([edit("calc.py", "def total", "# Inclusive.\ndef total"), say("Commented.")]);
    let mut terminal = Terminal::open(&project, &IN_DRAFT);
    terminal.answer(APPLY, "leave files out");
    terminal.answer("Choose a file", "NOTES");
    terminal.answer("left out", "done");
    terminal.answer("Apply 1 of 2 files?", "yes, but add a comment");
    terminal.wait_for("Commented.");
    assert_contains!(project.model.request(4).news(), "yes, but add a comment");
    assert_eq!(project.read("calc.py"), BROKEN);

    terminal.answer("Apply 1 of 2 files?", "ok");
    terminal.wait_until_idle("Receipt: passed");
    assert_eq!((project.read("calc.py"), project.exists("NOTES.md")), (format!("# Inclusive.\n{FIXED}"), false));
}

#[test]
fn esc_keeps_it_for_another_session_and_drop_ends_it() {
    let project = drafting();
    let mut terminal = Terminal::open(&project, &[]);
    terminal.enter("/mode draft");
    terminal.enter("Fix the total");
    terminal.wait_for_dialog(APPLY);
    terminal.press(ESC);
    terminal.wait_until_idle("The draft is kept");
    terminal.leave();

    let mut later = Terminal::open(&project, &[]);
    later.enter("/drafts");
    later.answer("Open which draft?", "total");
    later.answer(APPLY, "drop the draft");
    later.wait_until_idle("The draft is dropped");
    assert_contains!(later.text(), "+    return sum(range(n + 1))");
    later.enter("/drafts");
    later.wait_for("No draft is kept");
    assert_eq!(project.read("calc.py"), BROKEN);
}

#[test]
fn a_card_is_shown_again_after_a_restart() {
    let project = drafting();
    let mut first = Terminal::open(&project, &IN_DRAFT);
    first.wait_for_dialog(APPLY);
    first.leave();
    let mut second = Terminal::open(&project, &["--continue"]);
    second.answer(APPLY, "");
    second.wait_until_idle("Receipt: passed");
    assert_eq!(second.text().matches("── Draft").count(), 1);
    assert_eq!(project.read("calc.py"), FIXED);
}

#[test]
fn a_conflict_changes_nothing_and_is_handed_to_the_agent() {
    let mine = BROKEN.replace("range(n)", "range(int(n))");
    let project = drafting().script([read("calc.py"), edit("calc.py", "int(n)", "int(n) + 1"), say("Resolved.")]);
    let mut terminal = Terminal::open(&project, &IN_DRAFT);
    terminal.wait_for_dialog(APPLY);
    project.write("calc.py", &mine);
    terminal.enter("");
    terminal.wait_for_dialog("conflicts with your edits");
    assert_snapshot!("conflict", from(&terminal, "Conflicts:"));
    assert_eq!(project.read("calc.py"), mine);

    terminal.enter("");
    terminal.answer(APPLY, "");
    terminal.wait_until_idle("Receipt: passed");
    assert_contains!(project.read("calc.py"), "range(int(n) + 1)");
}

#[test]
fn the_question_says_when_a_check_fails() {
    let project = calc().script([read("calc.py"), edit("calc.py", "range(n)", "range(n + 2)")]);
    project.model.otherwise(say("All checks pass."));
    let mut terminal = Terminal::open(&project, &IN_DRAFT);
    terminal.answer("Apply this draft, though a check fails?", "no");
    terminal.wait_until_idle("The draft is kept");
    assert_eq!(project.read("calc.py"), BROKEN);
}

const LUCKY: &str = "def total(n):\n    return n * 2\n";
const OWN_TEST: &str = "from calc import total\n\nassert total(4) == 10, f\"total(4) is {total(4)}\"\n";

fn challenging() -> [Step; 2] {
    [write("test_challenge.py", OWN_TEST), say("Run: python3 -B test_challenge.py")]
}

#[test]
fn attempts_are_compared_and_one_key_keeps_the_challenges_tests() {
    let attempt = |text: &str| [shell(&format!("printf '{text}' > calc.py")), say("Done.")];
    let script = challenging().into_iter().chain(attempt(LUCKY)).chain([say("It stays.")]).chain(attempt(FIXED));
    let project = calc().config("proof_seconds = 600").script(script);
    let mut terminal = Terminal::open(&project, &[&["--attempts", "2", "--challenge"], &IN_DRAFT[..]].concat());
    terminal.answer(APPLY, "see another attempt");
    terminal.answer("Which attempt?", "1");
    terminal.wait_for("── Draft, attempt 1");
    terminal.wait_for_dialog(APPLY);
    assert_contains!(from(&terminal, "── Draft, attempt 1"), "AssertionError: total(4) is 8");
    assert_snapshot!("attempt", from(&terminal, "Files\n"));

    terminal.enter("see another attempt");
    terminal.answer("Which attempt?", "2");
    terminal.wait("the best attempt again", || terminal.text().matches("── Draft, attempt 2").count() == 2);
    terminal.wait_for_dialog(APPLY);
    terminal.press(&ctrl('t'));
    terminal.answer("with the challenge's tests?", "");
    terminal.wait_until_idle("Receipt: passed");
    assert_eq!((project.read("calc.py").as_str(), project.read("test_challenge.py").as_str()), (FIXED, OWN_TEST));
}

#[test]
fn a_receipts_key_keeps_the_challenges_tests() {
    let project = drafting().config("proof_seconds = 600").script(challenging());
    let mut terminal = Terminal::open(&project, &["--mode", "accept-edits", "--challenge", "--check", CHECK, "Fix it"]);
    terminal.wait_for("ctrl+t keep the tests");
    assert!(!project.exists("test_challenge.py"));
    terminal.press(&ctrl('t'));
    terminal.wait("a second receipt", || terminal.text().matches("── Receipt").count() == 2);
    assert_eq!(project.read("test_challenge.py"), OWN_TEST);
}
