//! What is shown is true, and enough.

use insta::assert_snapshot;

use super::*;

fn described(command: &str, description: &str) -> Step {
    call("run_shell", json!({"command": command, "description": description}))
}

/// From the line that holds `start` to the last one that holds `end`.
fn between(terminal: &Terminal, start: &str, end: &str) -> String {
    let text = terminal.snapshot();
    let (start, end) = (text.find(start).unwrap(), text.rfind(end).unwrap() + end.len());
    text[start..end].to_owned()
}

#[test]
fn a_command_is_shown_whole_with_its_description_and_output() {
    let long = "echo 'A message that is long enough to need a second row of the screen' | tr a-z A-Z | cut -c 1-9";
    let steps = [described(long, "Shout"), described("seq 1 40", "Count"), shell("true"), shell("seq 1 9; false")];
    let project = calc().script(steps).script([say("Done.")]);
    let mut terminal = Terminal::open(&project, &["--mode", "accept-edits"]);
    terminal.converse("Go", "Done.");
    assert_snapshot!("commands", between(&terminal, "• Shout", "Done."));
}

#[test]
fn a_commit_shows_its_hash_and_message() {
    let commit = described("touch a b c d e f g && git add -A && git commit -m 'Add seven files'", "Commit");
    let project = calc().script([commit, say("Done.")]);
    let mut terminal = Terminal::open(&project, &["--mode", "accept-edits"]);
    terminal.converse("Commit this", "Receipt");
    let hash = project.sh("git log -1 --format=%h");
    assert_contains!(terminal.text(), format!("{}] Add seven files", hash.trim()));
}

#[test]
fn live_output_has_no_colour_codes() {
    let project = calc().script([shell(&format!("printf '\\033[1;31m%s\\033[0m\\n' RED; {}", endless().0))]);
    let terminal = Terminal::open(&project, &["Go"]);
    terminal.wait_for("│ RED");
    assert_lacks!(terminal.text(), "␛");
}

#[test]
fn a_rename_line_ends_and_latin_1_in_a_diff() {
    let text: String = (1..=40).map(|number| format!("line {number}\n")).collect();
    let command = r"mv old.txt new.txt; sed -i 's/^line 9$/nine/' new.txt; sed -i 's/$/\r/' dos.txt; printf 'caf\350\n' >menu.txt";
    let project = project().file("old.txt", text).file("dos.txt", "a\nb\n").file("menu.txt", b"caf\xe9\n").git();
    let project = project.script([shell(command), say("Done.")]);
    let mut terminal = Terminal::open(&project, &["--mode", "accept-edits"]);
    terminal.converse("Go", "ctrl+f diff");
    terminal.press(&ctrl('f'));
    terminal.wait_for("line 12");
    assert_snapshot!("diffs", between(&terminal, "Files\n", "line 12"));
}

#[test]
fn esc_prints_a_short_receipt_and_keeps_the_whole() {
    let project = calc().script([shell("for n in $(seq 10 39); do echo $n >file$n.txt; done"), say("Next,\n").stall()]);
    let mut terminal = Terminal::open(&project, &["--mode", "accept-edits", "Go"]);
    terminal.wait_for("Next,");
    terminal.press(ESC);
    terminal.wait_until_idle("Interrupted.");
    assert_snapshot!("short_receipt", between(&terminal, "── Receipt", "Interrupted."));
    terminal.press(&ctrl('o'));
    terminal.answer("Show which in full?", "receipt");
    terminal.wait_for("file39.txt");
}

#[test]
fn long_checks_wrap_between_words_and_a_rejected_plan_says_all_of_why() {
    let check = format!("{CHECK} && echo 'the total of the first three numbers is certainly right' >/dev/null");
    let missing: Vec<_> =
        (1..=4).map(|number| format!("src/a_rather_long_name_for_a_missing_file_{number}.py")).collect();
    let faulty = plan(&missing.iter().map(|path| (path.as_str(), "modify")).collect::<Vec<_>>(), &[CHECK]);
    let project = calc().script([read("calc.py"), propose(faulty), propose(plan(&[("calc.py", "modify")], &[&check]))]);
    let project = project.script([fix_calc(), say("Fixed.")]);
    let mut terminal = Terminal::open(&project, &["Go"]);
    terminal.wait_for("now");
    terminal.answer(BUILD_PLAN, "");
    terminal.wait_until_idle("ctrl+x undo");
    assert_contains!(terminal.text(), missing[3]);
    // The emulator joins the rows that it had to wrap itself.
    let text = terminal.text();
    assert_eq!(text.lines().find(|line| line.chars().count() > 80), None);
}

#[test]
fn a_silent_provider_has_a_clock_and_a_little_context_is_not_none() {
    let barrier = Barrier::new();
    let project = project();
    project.model.set_window(1_000_000);
    let project = project.script([say("Hello.").usage(6000, 10).wait_for(&barrier)]);
    let terminal = Terminal::open(&project, &["Hi"]);
    let clock = regex::Regex::new(r"Waiting for the model [1-9]\d*s").unwrap();
    terminal.wait("the clock", || clock.is_match(&terminal.screen()));
    barrier.release();
    terminal.wait_until_idle("Hello.");
    assert_contains!(terminal.screen(), " 1% context");
}

#[test]
fn the_words_that_changed_in_a_line_stand_out() {
    let project = calc().env("NO_COLOR", "1").script([read("calc.py"), fix_calc(), say("Fixed.")]);
    let mut terminal = Terminal::open(&project, &["--mode", "accept-edits"]);
    terminal.converse("Go", "Fixed.");
    assert_contains!(terminal.received(), "range(n\x1b[1m\x1b[4m + 1\x1b[0m))");
}

#[test]
fn a_background_task_that_has_ended_is_not_listed_as_running() {
    let project =
        calc().script([call("run_shell", json!({"command": "exit 3", "run_in_background": true})), say("On.")]);
    let mut terminal = Terminal::open(&project, &["--mode", "accept-edits"]);
    terminal.converse("Go", "On.");
    wait_until("the list has the task's end", || {
        let lists = terminal.text().matches("  bg-1 ").count();
        terminal.enter("/tasks");
        terminal.wait("the list", || terminal.text().matches("  bg-1 ").count() > lists);
        let has_ended = terminal.text().contains("bg-1 exit 3");
        if !has_ended {
            terminal.answer("Leave them running", "");
        }
        has_ended
    });
}
