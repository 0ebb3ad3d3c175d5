//! Controls do what they say.

use super::*;

/// Presses Shift+Tab once for each mode, and waits for the footer to show it.
#[track_caller]
fn cycle_through(terminal: &mut Terminal, modes: &[&str]) {
    for mode in modes {
        terminal.press(SHIFT_TAB);
        terminal.wait(mode, || terminal.screen().contains(&format!("\n  {mode} · test/")));
    }
}

#[test]
fn esc_stops_and_hands_the_queued_messages_back() {
    let project = calc().script([say("Let me think\n").stall()]);
    let mut terminal = Terminal::open(&project, &["--mode", "accept-edits", "Go"]);
    terminal.wait_for("Let me think");
    terminal.enter("Fix it too");
    terminal.enter("With a test");
    terminal.wait_for("queued › With a test");
    terminal.press(ESC);
    terminal.wait_until_idle("Interrupted.");
    assert_contains!(terminal.screen(), "› Fix it too\n  With a test");
    assert_eq!(of_type(&project.log(), "turn_started").len(), 1);
}

#[test]
fn shift_tab_returns_to_build_and_passes_over_draft_during_a_turn() {
    let barrier = Barrier::new();
    let project = calc().script([read("calc.py"), propose(calc_plan()), fix_calc().wait_for(&barrier), say("Fixed.")]);
    let mut terminal = Terminal::open(&project, &[]);
    cycle_through(&mut terminal, &["ask", "accept-edits", "draft", "discuss", "plan"]);
    terminal.enter("Go");
    terminal.answer(BUILD_PLAN, "");
    barrier.wait_until_reached();
    cycle_through(&mut terminal, &["discuss", "plan", "ask", "accept-edits", "build"]);
    barrier.release();
    terminal.wait_until_idle("Receipt: passed");
}

#[test]
fn the_model_picker_takes_the_name_that_was_typed() {
    let models = Server::start(|_| Response::json(json!({"data": [{"id": "big-5-mini"}, {"id": "big-5"}]})));
    let project = project().provider_config(&format!("\n[provider.other]\nbase_url = \"{}/v1\"", models.url()));
    let mut terminal = Terminal::open(&project, &[]);
    terminal.enter("/model");
    terminal.answer("Which model?", "big-5");
    terminal.wait_for("The model is now");
    assert_eq!(of_type(&project.log(), "model_changed")[0]["model"], "other/big-5");
}

#[test]
fn a_cards_field_completes_files_and_commands() {
    let project = calc().script([read("calc.py"), propose(calc_plan()), say("I will.")]);
    let mut terminal = Terminal::open(&project, &["Go"]);
    terminal.wait_for_dialog(BUILD_PLAN);
    project.write(".signoff/commands/shipping.md", "Ship it");
    terminal.press("/shipp");
    terminal.wait_for("❯ /shipping");
    terminal.press(&format!("{}Mind @test_c", ctrl('u')));
    terminal.wait_for("❯ test_calc.py");
    terminal.press("\t");
    terminal.enter("too");
    terminal.wait_for("The same plan");
    assert_contains!(project.model.request(2).news(), "Mind @test_calc.py too");
}

#[test]
fn a_receipt_offers_only_what_can_be_done() {
    let project = calc().script([read("calc.py"), fix_calc(), shell("git commit -qam 'Count n'"), say("Committed.")]);
    let mut terminal = Terminal::open(&project, &["--mode", "accept-edits"]);
    terminal.converse("Fix it, and commit", "ctrl+x undo");
    assert_lacks!(terminal.text(), "ctrl+s commit");
    let text = terminal.text();
    let git = &text[text.find("\nGit\n").unwrap()..];
    assert_contains!(git, "Count n");
    assert_lacks!(git, "`");
}

#[test]
fn the_list_of_sessions_says_which_one_waits() {
    let project = calc().script([read("calc.py"), propose(calc_plan())]);
    let mut first = Terminal::open(&project, &["Fix the total"]);
    first.wait_for_dialog(BUILD_PLAN);
    first.leave();
    let mut second = Terminal::open(&project, &[]);
    second.enter("/resume");
    second.wait_for("waiting for you");
}
