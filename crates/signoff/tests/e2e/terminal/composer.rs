//! Writing messages.

use super::*;

#[test]
fn a_40_line_paste_is_not_sent_and_can_be_edited() {
    let lines: Vec<_> = (1..=40).map(|number| format!("line {number}")).collect();
    let project = project().script([say("Got them.")]);
    let mut terminal = Terminal::open(&project, &[]);
    terminal.paste(&(lines.join("\r") + "\r"));
    terminal.press(&format!("{UP}the "));
    terminal.wait_for("the line 40");
    assert!(project.model.requests().is_empty());
    terminal.converse("", "Got them.");
    assert_contains!(project.model.request(0).news(), lines.join("\n").replace("line 40", "the line 40"));
}

#[test]
fn the_cursor_sits_at_the_caret_in_korean_text() {
    let project = project();
    let mut terminal = Terminal::open(&project, &[]);
    terminal.press(&format!("안녕하세요{LEFT}{LEFT}x"));
    terminal.wait_for("안녕하x세요");
    assert_eq!(terminal.cursor(), ("› 안녕하x세요".into(), 9));
}

#[test]
fn earlier_messages_are_recalled_and_searched_across_sessions() {
    let project = project().script([say("One."), say("Two.")]);
    let mut first = Terminal::open(&project, &[]);
    first.converse("about apples", "One.");
    first.converse(&format!("about{}pears", ctrl('j')), "Two.");
    first.leave();

    let mut second = Terminal::open(&project, &[]);
    // A query that was sent later has been answered, so the history is loaded.
    second.enter("/resume");
    second.wait_for_dialog("Resume which session?");
    second.press(ESC);
    second.wait("the composer", || !second.screen().contains("Resume which"));
    second.press(&UP.repeat(2));
    second.wait_for("› about\n  pears");
    second.press(&format!("{}{}", ctrl('c'), ctrl('r')));
    second.answer("Earlier messages", "apl");
    second.wait_for("› about apples");
}

#[test]
fn an_at_sign_completes_and_attaches_a_file() {
    let project = calc().file("my notes.txt", "the secret word is plum").script([say("Read.")]);
    let mut terminal = Terminal::open(&project, &[]);
    terminal.press("See @note");
    terminal
        .wait("the one match", || terminal.screen().contains("❯ my notes.txt") && !terminal.screen().contains("calc"));
    terminal.press("\t");
    terminal.wait_for("See @\"my notes.txt\"");
    terminal.converse("", "Read.");
    assert_contains!(project.model.request(0).text(), "plum");
}

#[test]
fn a_dropped_image_reaches_the_model() {
    let project = project().script([say("Seen.")]);
    let image = project.outside().join("a shot.png");
    project.write(&image, picture("png", 1, 1));
    let mut terminal = Terminal::open(&project, &[]);
    terminal.paste(&format!("'{}'", image.display()));
    terminal.converse("What is this?", "Seen.");
    assert_contains!(terminal.text(), "1 image attached");
    assert_contains!(project.model.request(0).body(), "data:image/png;base64,");
}

#[test]
fn a_bang_runs_a_command_and_the_model_sees_its_output() {
    let project = project().script([say("Seen.")]);
    let mut terminal = Terminal::open(&project, &[]);
    terminal.converse("!echo $((6 * 7))x", "42x");
    insta::assert_snapshot!("bang", terminal.snapshot());
    terminal.converse("And?", "Seen.");
    assert_contains!(project.model.request(0).text(), "42x");
}

#[test]
fn the_draft_can_be_written_in_an_editor() {
    let project = project().env("VISUAL", editor("s/rough/polished/"));
    let mut terminal = Terminal::open(&project, &[]);
    terminal.press(&format!("a rough draft{}", ctrl('g')));
    terminal.wait_for("› a polished draft");
    terminal.press("!");
    terminal.wait_for("› a polished draft!");
}

#[test]
fn typing_during_a_turn_steers_it() {
    let barrier = Barrier::new();
    let project = calc().script([read("calc.py").wait_for(&barrier), say("Will do.")]);
    let mut terminal = Terminal::open(&project, &["Go"]);
    barrier.wait_until_reached();
    terminal.enter("Mind the tests");
    terminal.wait_for("queued › Mind the tests");
    barrier.release();
    terminal.wait_until_idle("Will do.");
    assert_eq!(terminal.text().matches("Mind the tests").count(), 1);
    assert_contains!(project.model.request(1).news(), "Mind the tests");
}
