//! What a person typed or chose is kept.

use super::*;

fn approval(project: &Project) -> Value {
    of_type(&project.log(), "plan_resolved").pop().unwrap()
}

fn waive_the_check(terminal: &mut Terminal) {
    terminal.answer(BUILD_PLAN, "5");
    terminal.answer("More choices", "waive a check");
    terminal.answer("Which check?", "");
    terminal.answer("vouches for nothing", "known to fail");
}

#[test]
fn an_edit_outlasts_esc_and_is_what_yes_approves() {
    let project = calc().env("EDITOR", editor("s/Change the listed/Mend the listed/"));
    let project = project.script([read("calc.py"), propose(calc_plan()), propose(calc_plan()), say("Left as it is.")]);
    project.model.otherwise(say("Still."));
    let mut terminal = Terminal::open(&project, &["Go"]);
    terminal.answer(BUILD_PLAN, "4");
    terminal.wait_for_dialog("(as you edited it)");
    terminal.press(ESC);
    terminal.wait_until_idle("Interrupted.");
    terminal.enter("Show it again");
    terminal.answer("(as you edited it)", "yes");
    terminal.wait_for("✓ Approved");
    assert_contains!(approval(&project)["plan"]["instructions"], "Mend the listed");
}

#[test]
fn an_edit_that_is_no_plan_is_kept_and_the_card_says_so() {
    let project = calc().env("EDITOR", editor("s/action: modify/action: mend/ or s/action: mend/action: delete/"));
    let project = project.script([read("calc.py"), propose(calc_plan())]);
    let mut terminal = Terminal::open(&project, &["Go"]);
    terminal.answer(BUILD_PLAN, "4");
    terminal.answer("(without your last edit)", "4");
    terminal.wait_for_dialog("(as you edited it)");
    assert_contains!(terminal.text(), "+ delete calc.py");
}

#[test]
fn a_waiver_outlasts_a_question_and_a_rewording_of_its_check() {
    let project = calc().env("EDITOR", editor("s/python3 -B/python3 -BE/"));
    let project = project.script([read("calc.py"), propose(calc_plan()), say("It is short."), say("Left as it is.")]);
    let mut terminal = Terminal::open(&project, &["Go"]);
    waive_the_check(&mut terminal);
    terminal.answer("known to fail)", "Why this way?");
    terminal.wait_for("The same plan");
    terminal.answer("known to fail)", "4");
    terminal.answer("as you edited it", "");
    terminal.wait_until_idle("Receipt: unverified");
    assert_eq!(approval(&project)["waivers"], json!({"python3 -BE test_calc.py": "known_to_fail"}));
}

#[test]
fn ok_approves_with_the_line_comments() {
    let project = calc().script([read("calc.py"), propose(calc_plan()), fix_calc(), say("Fixed.")]);
    let mut terminal = Terminal::open(&project, &["Go"]);
    comment_on_first_line(&mut terminal, "Keep the name");
    terminal.answer("Send 1 comment", "ok");
    terminal.wait_until_idle("Receipt: passed");
    assert_contains!(project.model.request(2).news(), "Keep the name");
}

#[test]
fn half_an_answer_outlasts_its_question() {
    let project = calc().script([read("calc.py"), fix_calc(), say("Fixed.")]);
    let mut terminal = Terminal::open(&project, &["--mode", "ask", "Go"]);
    terminal.wait_for_dialog("Make this edit?");
    terminal.press("only if the");
    terminal.wait_for("› only if the");
    terminal.press(SHIFT_TAB);
    terminal.wait_until_idle("Fixed.");
    assert_contains!(terminal.cursor().0, "› only if the");
}

#[test]
fn a_message_that_the_window_cannot_hold_comes_back() {
    let project = project();
    project.model.set_window(16_000);
    let mut terminal = Terminal::open(&project, &[]);
    terminal.paste(&format!("{}the end", "some words\n".repeat(8000)));
    terminal.enter("");
    terminal.wait_until_idle("window holds");
    terminal.wait("the message in the box", || terminal.cursor().0.ends_with("the end"));
}

#[test]
fn a_stopped_command_of_the_users_keeps_its_output() {
    let project = project().script([say("Seen.")]);
    let mut terminal = Terminal::open(&project, &[]);
    terminal.enter(&format!("!echo $((6 * 7))th; {}", endless().0));
    terminal.wait_for("│ 42th");
    terminal.press(ESC);
    terminal.wait_until_idle("Interrupted.");
    assert_contains!(terminal.text(), "\n42th");
    terminal.converse("And?", "Seen.");
    assert_contains!(project.model.request(0).text(), "42th");
}

#[test]
fn clear_keeps_the_mode() {
    let project = calc().script([fix_calc(), say("Fixed.")]);
    let mut terminal = Terminal::open(&project, &[]);
    terminal.enter("/mode discuss");
    terminal.enter("/clear");
    terminal.wait_for("A new session.");
    terminal.converse("Fix it", "Fixed.");
    assert_contains!(terminal.screen(), "discuss ·");
    assert_eq!(project.read("calc.py"), BROKEN);
}

#[test]
fn a_comment_stays_with_its_line_when_the_plan_is_edited() {
    for answer in ["yes", ""] {
        let project = calc().env("EDITOR", editor("s/Change the listed/Read it first.\\nChange the listed/"));
        let project = project.script([read("calc.py"), propose(calc_plan())]);
        project.model.otherwise(say("Noted."));
        let mut terminal = Terminal::open(&project, &["Go"]);
        comment_on_first_line(&mut terminal, "Keep the name");
        terminal.answer("Send 1 comment", "4");
        terminal.answer("as you edited it", answer);
        terminal.wait_for("Noted.");
        let told = project.model.request(2).news();
        let comment = told.lines().find(|line| line.contains("Keep the name")).unwrap();
        assert_contains!(comment, "Change the listed");
    }
}

#[test]
fn text_that_is_refused_at_a_card_stays_in_its_field() {
    let project = calc().script([read("calc.py"), propose(calc_plan())]);
    let mut terminal = Terminal::open(&project, &["Go"]);
    terminal.answer(BUILD_PLAN, "/tmp is the wrong place");
    terminal.wait_for("There is no command /tmp");
    terminal.wait("the text in the field", || terminal.cursor().0.ends_with("/tmp is the wrong place"));
}
