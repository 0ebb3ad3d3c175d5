//! Every kind of question, and the other ways to answer a plan.

use insta::assert_snapshot;

use super::*;

const RUN_COMMAND: &str = "Run this command?";

#[test]
fn keys_typed_before_a_prompt_never_answer_it() {
    let barrier = Barrier::new();
    let project = calc().script([shell("touch made").wait_for(&barrier), say("Fine.")]);
    let mut terminal = Terminal::open(&project, &["--mode", "ask", "Go"]);
    terminal.press("yes");
    terminal.wait_for("› yes");
    barrier.release();
    terminal.wait_for("tab go to the question");
    terminal.wait("a notification", || terminal.received().contains("\x1b]9;Signoff needs your answer"));
    terminal.press("\r\r");
    terminal.wait_for_dialog(RUN_COMMAND);
    terminal.wait_for("queued until you answer › yes");
    assert!(of_type(&project.log(), "approval_resolved").is_empty());

    terminal.converse("use the test instead", "Fine.");
    assert!(!project.exists("made"));
    assert_contains!(project.model.request(1).last_result().output, "use the test instead");
}

#[test]
fn always_shows_a_rule_to_edit() {
    let project = calc().script([shell("touch one"), shell("touch two"), say("Both made.")]);
    let mut terminal = Terminal::open(&project, &["--mode", "ask", "Go"]);
    terminal.wait_for_dialog(RUN_COMMAND);
    assert_snapshot!("command", terminal.snapshot());
    terminal.enter("3");
    terminal.answer("Save these rules?", &format!("{}Bash(touch *)", ctrl('u')));
    terminal.wait_until_idle("Both made.");
    assert!(project.exists("two"));
    terminal.enter("/permissions");
    terminal.wait_for("allow Bash(touch *)");
}

#[test]
fn shift_tab_changes_the_mode_in_the_middle_of_a_turn() {
    let project = calc().script([read("calc.py"), fix_calc(), say("Fixed.")]);
    let mut terminal = Terminal::open(&project, &["--mode", "discuss"]);
    terminal.press(&SHIFT_TAB.repeat(2));
    terminal.enter("Fix it");
    terminal.wait_for_dialog("Make this edit?");
    assert_snapshot!("edit", terminal.snapshot());
    terminal.press(SHIFT_TAB);
    terminal.wait_until_idle("Fixed.");
    assert_contains!(terminal.screen(), "accept-edits ·");
    assert_eq!(project.read("calc.py"), FIXED);
}

#[test]
fn a_question_takes_an_option_or_any_text() {
    let ask = |question: &str| call("ask_user", json!({"question": question, "options": ["Tabs", "Spaces"]}));
    let project = calc().script([ask("Which indent?"), ask("And in tests?"), say("Noted.")]);
    let mut terminal = Terminal::open(&project, &["Go"]);
    terminal.answer("Which indent?", "2");
    terminal.answer("And in tests?", "yes");
    terminal.wait_until_idle("Noted.");
    assert_snapshot!("questions", terminal.snapshot());
    assert_contains!(project.model.request(1).last_result().output, "Spaces");
    assert_contains!(project.model.request(2).last_result().output, "yes");
}

#[test]
fn a_folder_is_opened_on_request() {
    let project = calc();
    let notes = project.outside().join("notes.txt");
    project.write(&notes, "from outside");
    let request = call("request_directory", json!({"path": project.outside(), "reason": "It has the notes"}));
    project.model.push([request, read(notes.to_str().unwrap()), say("Read them.")]);
    let mut terminal = Terminal::open(&project, &["Go"]);
    terminal.answer("Open this folder", "y");
    terminal.wait_until_idle("Read them.");
    assert_contains!(terminal.text(), "The model says: It has the notes");
    assert_contains!(project.model.request(2).last_result().output, "from outside");
}

#[test]
fn what_a_command_changed_outside_the_plan_can_be_put_back() {
    let project = calc().script([read("calc.py"), propose(calc_plan()), fix_calc(), shell("echo x > stray.txt")]);
    let project = project.script([say("Fixed.")]);
    let mut terminal = Terminal::open(&project, &["Go"]);
    terminal.answer(BUILD_PLAN, "");
    terminal.answer("Add this to the plan?", "put back");
    terminal.wait_until_idle("Receipt: passed");
    assert_contains!(terminal.text(), "Put back stray.txt");
    assert!(!project.exists("stray.txt"));
}

#[test]
fn a_plan_can_be_edited_and_built_by_another_model_in_a_fresh_context() {
    let project = calc().env("EDITOR", editor("s/Change the listed/Mend the listed/"));
    let project = project.script([read("calc.py"), propose(calc_plan()), read("calc.py"), fix_calc(), say("Fixed.")]);
    let mut terminal = Terminal::open(&project, &["Fix the total"]);
    terminal.answer(BUILD_PLAN, "4");
    terminal.answer("(as you edited it)", "5");
    assert_contains!(terminal.text(), "+ Mend the listed files");
    terminal.answer("More choices", "2");
    terminal.answer("fresh context)", "5");
    terminal.answer("More choices", "1");
    terminal.answer("Which model?", "test/scripted");
    terminal.answer("with test/scripted", "");
    terminal.wait_until_idle("Receipt: passed");

    let build = project.model.request(2).text();
    assert_contains!(build, "Mend the listed files");
    assert_contains!(build, "Fix the total");
    assert_lacks!(build, "sum(range");
    assert_eq!(of_type(&project.log(), "plan_resolved")[0]["model"], "test/scripted");
}

#[test]
fn a_line_can_be_commented_on_and_a_check_waived() {
    let project = calc().script([read("calc.py"), propose(calc_plan()), propose(calc_plan()), say("Left as it is.")]);
    let mut terminal = Terminal::open(&project, &["Go"]);
    comment_on_first_line(&mut terminal, "Say which files");
    terminal.answer("Send 1 comment", "");
    terminal.wait_for("── The same plan");
    assert_contains!(project.model.request(2).news(), "Say which files");

    terminal.answer(BUILD_PLAN, "5");
    terminal.answer("More choices", "waive a check");
    terminal.answer("Which check?", "");
    terminal.answer("vouches for nothing", "known to fail");
    terminal.answer("known to fail)", "");
    terminal.wait_until_idle("Receipt: unverified");
}

#[test]
fn a_command_typed_at_a_plan_is_not_feedback_and_esc_dismisses_it() {
    let project = calc().script([read("calc.py"), propose(calc_plan())]);
    let mut terminal = Terminal::open(&project, &["Go"]);
    terminal.answer(BUILD_PLAN, "/cost");
    terminal.wait_for("2 requests");
    terminal.answer(BUILD_PLAN, "/hlep");
    terminal.wait_for("There is no command /hlep");
    terminal.press("half a thought");
    terminal.wait_for("› half a thought");
    terminal.press(ESC);
    terminal.wait_for("Interrupted.");
    assert_contains!(terminal.text(), "The plan was not approved.");
    assert_contains!(terminal.screen(), "› half a thought");
    assert_lacks!(terminal.text(), "Propose a plan");
    assert_contains!(of_type(&project.log(), "tool_finished")[1]["output"], "without an answer");
    assert_eq!(project.model.requests().len(), 2);
}

#[test]
fn a_slow_check_neither_holds_up_approval_nor_comes_back_when_skipped() {
    let slow = format!("grep -q 'n + 1' calc.py || {}", endless().0);
    let project = calc().script([propose(plan(&[("calc.py", "modify")], &[&slow])), fix_calc(), say("Fixed.")]);
    let mut terminal = Terminal::open(&project, &["Go"]);
    terminal.wait_for("running…");
    terminal.answer(BUILD_PLAN, "");
    terminal.wait_for("Waiting for the checks");
    terminal.enter("/skip");
    terminal.wait_until_idle("Receipt: ");
    assert_contains!(terminal.text(), "⊘ Check");
    assert_eq!(project.read("calc.py"), FIXED);
}

#[test]
fn the_lines_that_a_question_left_out_can_be_shown() {
    let stray = shell("for n in 1 2 3; do (seq -f %0900g 50; echo last line of $n) > big$n; done");
    let project = calc().script([propose(calc_plan()), stray, say("Done.")]);
    let mut terminal = Terminal::open(&project, &["Go"]);
    terminal.answer(BUILD_PLAN, "");
    terminal.wait_for_dialog("Add this to the plan?");
    assert_lacks!(terminal.received(), "last line of 3");
    terminal.enter("5");
    terminal.wait("the last line", || terminal.received().contains("last line of 3"));
    terminal.wait_for_dialog("Add this to the plan?");
}
