//! Talking about a plan at its card.

use insta::assert_snapshot;

use super::*;

#[test]
fn a_question_keeps_the_card_and_ok_approves_it() {
    let mut plan = calc_plan();
    plan["edits"] = json!([{"path": "calc.py", "old_string": "range(n)", "new_string": "range(n + 1)"}]);
    let project = calc().script([read("calc.py"), propose(plan), say("No, only whole numbers."), say("Fixed.")]);
    let mut terminal = Terminal::open(&project, &[]);
    terminal.enter("Fix the total");
    terminal.wait_for("fails now");
    terminal.answer(BUILD_PLAN, "Does this cover inf?");
    terminal.wait_for("The same plan");
    terminal.wait_for_dialog(BUILD_PLAN);
    let text = terminal.snapshot();
    assert_snapshot!("same_plan", text[text.find("Does this cover").unwrap()..]);
    terminal.converse("ok", "ctrl+x undo");
    assert_eq!(project.read("calc.py"), FIXED);

    project.write("calc.py", BROKEN);
    terminal.converse("/check", "Receipt: failed");
}

#[test]
fn no_drops_the_plan() {
    let project = calc().script([propose(calc_plan()), say("What instead?")]);
    let mut terminal = Terminal::open(&project, &[]);
    terminal.enter("Fix the total");
    terminal.answer(BUILD_PLAN, "no");
    terminal.wait_until_idle("What instead?");
    assert_contains!(terminal.text(), "The plan was dropped.");
}
