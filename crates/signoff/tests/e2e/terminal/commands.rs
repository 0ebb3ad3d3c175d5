//! Slash commands.

use super::*;

#[test]
fn help_and_the_modes_fit_60_columns() {
    let project = project();
    let mut terminal = Terminal::start(&project, &[], 60, 24);
    terminal.wait_for("% context");
    terminal.enter("/help");
    terminal.wait_for("ctrl+d");
    terminal.enter("/mode");
    terminal.wait_for_dialog("How much may the agent do?");
    insta::assert_snapshot!("help_and_modes", terminal.snapshot());
    terminal.enter("auto");
    terminal.wait_for("  auto · ");
}

#[test]
fn the_users_own_command_is_completed_and_expanded() {
    let project = project().script([say("Hello.")]);
    project.write(
        project.home().join(".claude/commands/greet.md"),
        "---\ndescription: Says hi\n---\nGreet $ARGUMENTS warmly",
    );
    let mut terminal = Terminal::open(&project, &[]);
    terminal.press("/gree");
    terminal.wait_for("❯ /greet  Says hi");
    terminal.converse("\tAda", "Hello.");
    assert_contains!(project.model.request(0).text(), "Greet Ada warmly");
}

#[test]
fn an_unknown_command_is_kept_for_mending_but_a_path_is_a_message() {
    let project = project().script([say("It is.")]);
    let mut terminal = Terminal::open(&project, &[]);
    terminal.enter("/zzz now");
    terminal.wait_for("There is no command /zzz.");
    terminal.wait_for("› /zzz now");
    terminal.press(&ctrl('u'));
    terminal.converse("/usr/bin is missing", "It is.");
}

#[test]
fn the_commands_that_only_look_answer_in_an_empty_session() {
    let project = calc();
    let mut terminal = Terminal::open(&project, &[]);
    for (command, answer) in [
        ("/diff", "changed no files"),
        ("/undo", "nothing to undo"),
        ("/rewind", "no turn to go back to"),
        ("/plan", "No plan is approved"),
        ("/context", "The window is empty"),
        ("/cost", "0 requests"),
        ("/memory", "Nothing is remembered"),
        ("/mcp", "No MCP servers"),
        ("/tasks", "no background tasks"),
        ("/resume", "no other session"),
        ("/mode fast", "There is no mode `fast`"),
        ("/model test/other", "test/other ·"),
    ] {
        terminal.enter(command);
        terminal.wait_for(answer);
    }
    terminal.enter("/quit");
    assert_eq!(terminal.finish(), 0);
    assert!(project.model.requests().is_empty());
}

#[test]
fn rewind_takes_back_a_turn_and_returns_its_message() {
    let project = calc().script([say("Hello."), read("calc.py"), fix_calc(), say("Fixed."), say("Again.")]);
    let mut terminal = Terminal::open(&project, &["--mode", "accept-edits"]);
    terminal.converse("Hi", "Hello.");
    terminal.converse("Fix it", "Receipt");
    terminal.enter("/rewind");
    terminal.answer("Go back to before", "");
    terminal.answer("What goes back?", "");
    terminal.wait("the message to return", || terminal.cursor().0 == "› Fix it");
    assert_eq!(project.read("calc.py"), BROKEN);
    terminal.converse(" gently", "Again.");
    assert_lacks!(project.model.request(4).text(), "Fixed.");
}

#[test]
fn clear_starts_afresh_and_resume_goes_back() {
    let project = project().script([say("Apples."), say("Pears."), say("Plums.")]);
    let mut terminal = Terminal::open(&project, &[]);
    terminal.converse("First topic", "Apples.");
    terminal.enter("/clear");
    terminal.wait_for("A new session.");
    terminal.converse("Second topic", "Pears.");
    assert_lacks!(project.model.request(1).text(), "First topic");
    terminal.enter("/resume");
    terminal.answer("Resume which session?", "first");
    terminal.wait("the first session", || terminal.screen().contains("Apples."));
    terminal.converse("More", "Plums.");
    assert_contains!(project.model.request(2).text(), "First topic");
    terminal.enter("/export talk.md");
    terminal.wait_for("Wrote talk.md");
    assert_contains!(project.read("talk.md"), "Plums.");
}

#[test]
fn memories_are_forgotten_and_tasks_stopped() {
    let server = call("run_shell", json!({"command": "sleep 600", "run_in_background": true}));
    let project = calc().script([call("remember", json!({"content": "Prefers tabs"})), server, say("Done.")]);
    let mut terminal = Terminal::open(&project, &["--mode", "accept-edits"]);
    terminal.converse("Go", "Done.");
    terminal.enter("/memory");
    terminal.answer("Memories", "tabs");
    terminal.answer("Keep it", "2");
    terminal.wait_for("Forgotten.");
    terminal.enter("/memory");
    terminal.wait_for("Nothing is remembered");
    terminal.enter("/tasks");
    terminal.answer("Stop bg-1", "2");
    terminal.wait_for("Stopped bg-1.");
}

#[test]
fn compact_summarises_the_conversation() {
    let project = project().script([say("Apples."), say("We spoke of fruit.")]);
    let mut terminal = Terminal::open(&project, &[]);
    terminal.converse("Fruit?", "Apples.");
    terminal.converse("/compact the names", "Compacted the conversation");
    assert_contains!(project.model.request(1).text(), "the names");
}

#[test]
fn clear_asks_before_it_stops_a_background_task() {
    let (command, marker) = endless();
    let start = call("run_shell", json!({"command": command, "run_in_background": true}));
    let project = project().script([start, say("Started.")]);
    let mut terminal = Terminal::open(&project, &["Go"]);
    terminal.wait_until_idle("Started.");
    assert_contains!(terminal.text(), "Start in the background: sleep");
    terminal.enter("/clear");
    terminal.wait_for_dialog("This stops 1 background task");
    assert!(is_running(&marker));
    terminal.converse("", "A new session");
    wait_until("the task has ended", || !is_running(&marker));
}
