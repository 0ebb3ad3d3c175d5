//! The way from a question to a receipt and back, with every screen a snapshot.

use insta::assert_snapshot;

use super::*;

fn fix_plan() -> Value {
    json!({
        "title": "Count the last number too",
        "instructions": "`total(n)` stops one short. Include `n`.",
        "target_files": [{"path": "calc.py", "action": "modify"}],
        "checks": [CHECK],
    })
}

fn wait_for_card(terminal: &Terminal, heading: &str) {
    terminal.wait(heading, || terminal.text().rsplit_once(heading).is_some_and(|(_, card)| card.contains("fails now")));
    terminal.wait_for_dialog(BUILD_PLAN);
}

#[test]
fn discussing_changes_nothing() {
    let answer = "It **stops short**:\n\n```python\nsum(range(n))\n```\n\n- `range` leaves out `n`";
    let project = calc().script([read("calc.py"), fix_calc(), say(answer)]);
    let mut terminal = Terminal::open(&project, &["--mode", "discuss"]);
    assert_snapshot!("start", terminal.snapshot());
    terminal.converse("Why is the total wrong?", "leaves out n");
    assert_snapshot!("discuss", terminal.snapshot());
    assert_eq!(project.read("calc.py"), BROKEN);
}

#[test]
fn plan_feedback_approval_amendment_receipt_and_undo() {
    let mut revised = fix_plan();
    revised["instructions"] = "`total(n)` stops one short. Include `n`.\nKeep the name.".into();
    revised["manual_checks"] = json!(["Read the docstring"]);
    let project = calc().script([read("calc.py"), propose(fix_plan()), propose(revised)]);
    let project = project.script([fix_calc(), write("NOTES.md", "Totals include n.\n"), say("Fixed.")]);
    let mut terminal = Terminal::open(&project, &[]);

    terminal.enter("Fix the total");
    wait_for_card(&terminal, "── Plan");
    assert_snapshot!("plan", terminal.snapshot());

    terminal.enter("yes, but keep the name");
    wait_for_card(&terminal, "── Revised plan");
    assert_contains!(project.model.request(2).news(), "yes, but keep the name");
    assert_eq!(project.read("calc.py"), BROKEN);

    terminal.enter("yes");
    terminal.wait_for_dialog("Add this to the plan?");
    assert_snapshot!("amendment", terminal.snapshot());
    assert!(!project.exists("NOTES.md"));

    terminal.converse("", "ctrl+x undo");
    let text = terminal.snapshot();
    assert_snapshot!("receipt", text[text.find("✓ Accepted").unwrap()..]);
    assert_eq!(project.read("calc.py"), FIXED);

    terminal.press(&ctrl('f'));
    terminal.wait_for("calc.py modified +1 -1");
    terminal.press(&ctrl('x'));
    terminal.answer("Restore 2 files", "");
    terminal.wait_for("Restored 2 files");
    let text = terminal.snapshot();
    assert_snapshot!("undo", text[text.rfind("N out").unwrap()..]);
    assert_eq!((project.read("calc.py").as_str(), project.exists("NOTES.md")), (BROKEN, false));
    terminal.leave();
}

#[test]
fn a_receipt_leads_with_its_proof_and_links_to_the_lines() {
    let project = crate::proof::with_untested_code().script([say("`mean` is trivial.")]);
    let mut terminal = Terminal::open(&project, &[]);
    terminal.enter("Fix the total, and add mean");
    wait_for_card(&terminal, "── Plan");
    terminal.converse("", "ctrl+x undo");
    let text = terminal.snapshot();
    assert_snapshot!("proof", text[text.find("✓ Check").unwrap()..text.find("Files\n  modified").unwrap()]);
    assert_contains!(terminal.received(), &format!("\x1b]8;;file://{}/calc.py#L", project.root().display()));
}

#[test]
fn a_key_skips_the_experiments() {
    let hold = Hold::new();
    let project = crate::proof::held_in_an_experiment(&hold);
    let mut terminal = Terminal::open(&project, &[]);
    terminal.enter("Fix the total");
    terminal.answer(BUILD_PLAN, "");
    let held = hold.reached();
    terminal.wait_for("Experiment 1 of");
    terminal.wait_for("ctrl+t skips");
    terminal.press(&ctrl('t'));
    held.wait_until_ended();
    terminal.wait_until_idle("Not proven");
    assert_contains!(terminal.text(), "Receipt: passed");
}

#[test]
fn a_card_and_a_failed_receipt_fit_60_columns_without_colour() {
    let project = calc().env("NO_COLOR", "1").script([read("calc.py"), propose(fix_plan())]);
    project.model.push([edit("calc.py", "range(n)", "range(n + 2)")]);
    project.model.otherwise(say("All checks pass."));
    let mut terminal = Terminal::start(&project, &["Fix the total"], 60, 24);
    wait_for_card(&terminal, "── Plan");
    assert_snapshot!("narrow_plan", terminal.snapshot());
    terminal.converse("", "ctrl+x undo");
    let text = terminal.snapshot();
    assert_snapshot!("narrow_receipt", text[text.find("── Receipt").unwrap()..]);
    assert!(!regex::Regex::new(r"\x1b\[[349]\d(;[\d;]*)?m").unwrap().is_match(&terminal.received()));
}

#[test]
fn the_receipt_offers_a_commit() {
    let project = calc().script([read("calc.py"), fix_calc(), say("Fixed.")]);
    let project = project.script([shell("git commit -qam 'Count n'"), say("Committed.")]);
    let mut terminal = Terminal::open(&project, &["--mode", "accept-edits"]);
    terminal.converse("Fix it", "ctrl+s commit");
    assert_contains!(terminal.text(), "No check vouches for this change.");
    terminal.press(&ctrl('s'));
    terminal.wait_until_idle("Committed.");
    assert_contains!(terminal.text(), "› /commit");
    assert_eq!(project.sh("git log -1 --format=%s"), "Count n\n");
}

#[test]
fn esc_interrupts_a_reply_and_a_command() {
    let project = calc().script([say("Let me think\nabout").stall(), shell("echo started; sleep 600"), say("Here.")]);
    let mut terminal = Terminal::open(&project, &[]);
    terminal.enter("First");
    terminal.wait_for("about");
    terminal.press(ESC);
    terminal.wait_until_idle("Interrupted");
    terminal.enter("Second");
    terminal.wait_for("│ started");
    terminal.press(ESC);
    terminal.wait("a second interrupt", || terminal.text().matches("Interrupted. Say").count() == 2);
    terminal.converse("Third", "Here.");
    assert_snapshot!("interrupt", terminal.snapshot());
}

#[test]
fn a_resumed_session_shows_its_past_and_its_open_plan() {
    let project = calc().script([read("calc.py"), say("I have a plan.").and(propose(fix_plan()))]);
    let mut first = Terminal::open(&project, &["Fix the total"]);
    wait_for_card(&first, "── Plan");
    first.signal(Signal::TERM);
    first.finish();
    assert_contains!(first.text(), "signoff --resume ");

    project.model.push([fix_calc(), say("Fixed.")]);
    let mut second = Terminal::open(&project, &["--continue"]);
    wait_for_card(&second, "── Plan");
    assert_snapshot!("resume", second.snapshot());
    second.converse("", "Receipt: passed");
    assert_eq!(project.read("calc.py"), FIXED);
}
