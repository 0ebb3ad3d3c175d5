//! What reaches the terminal: scrollback, progress, other people's text, and the state that it is left in.

use super::*;

fn hundred_lines() -> String {
    (1..=100).map(|number| format!("row-{number:03}\n")).collect()
}

#[track_caller]
fn assert_each_line_once(text: &str) {
    let rows: String = text.lines().filter(|line| line.starts_with("row-")).map(|line| format!("{line}\n")).collect();
    assert_eq!(rows, hundred_lines());
    assert_eq!(text.matches("scripted").count(), 1, "the footer was left behind:\n{text}");
}

fn widths() -> impl Iterator<Item = u16> {
    [40, 100, 61, 30, 80].into_iter().cycle().take(20)
}

#[test]
fn each_line_is_in_the_scrollback_once_after_resizes() {
    let project = project().script([say(hundred_lines())]);
    let mut terminal = Terminal::open(&project, &[]);
    terminal.converse("Count", "row-100");
    for (width, typed) in widths().zip(1..) {
        terminal.resize(width, 24);
        terminal.press("x");
        terminal.wait_for(&format!("› {}", "x".repeat(typed)));
    }
    assert_each_line_once(&terminal.text());
}

/// A tmux server of the test's own. Unlike the emulator, it wraps its rows again when it is resized.
struct Tmux<'a>(&'a Project);

impl Tmux<'_> {
    fn run(&self, arguments: &str) -> String {
        self.0.sh(&format!("tmux -u -f /dev/null -S \"$HOME/tmux\" {arguments}"))
    }

    fn text(&self) -> String {
        self.run("capture-pane -p -J -S -").lines().map(|line| format!("{}\n", line.trim_end())).collect()
    }
}

impl Drop for Tmux<'_> {
    fn drop(&mut self) {
        self.run("kill-server || true");
    }
}

#[test]
fn each_line_is_in_the_scrollback_once_after_resizes_that_reflow() {
    let project = project().script([say(hundred_lines())]);
    let tmux = Tmux(&project);
    tmux.run(&format!("new-session -d -x 80 -y 24 '{}' Count", project.binary().display()));
    wait_until("the reply ends", || tmux.text().contains("row-100") && !tmux.text().contains("esc interrupts"));
    tmux.run("send-keys 'a draft that is long enough to wrap when narrowed '");
    for (width, typed) in widths().zip(1..) {
        tmux.run(&format!("resize-window -x {width} -y {}", 20 + typed % 3 * 4));
        // tmux tells the program of a new size a moment after it has taken it.
        let size = "stty size < $(tmux -S \"$HOME/tmux\" display -p '#{pane_tty}')";
        wait_until("the terminal has its new size", || project.sh(size).trim().ends_with(&format!(" {width}")));
        tmux.run("send-keys x");
        wait_until("the key shows", || tmux.text().contains(&format!(" {}\n", "x".repeat(typed))));
    }
    assert_each_line_once(&tmux.text());
    assert_eq!(tmux.text().matches("a draft").count(), 1);
}

#[test]
fn a_long_command_copies_as_it_was_written() {
    let command = format!("touch {}end", "a-long-name ".repeat(20));
    let reply = say(format!("1. Run:\n   ```sh\n   {command}\n   ```\n")).and(shell(&command));
    let project = project().script([reply]);
    let terminal = Terminal::open(&project, &["--mode", "ask", "Go"]);
    terminal.wait_for_dialog("Run this command?");
    assert_eq!(terminal.text().lines().filter(|line| *line == command).count(), 2, "{}", terminal.text());
}

#[test]
fn escape_sequences_and_html_are_shown_as_text() {
    let hostile = "\x1b]0;title\x07\x1b[2J<b>bold</b>";
    let project = calc().file("odd.txt", hostile).script([read("odd.txt"), say(format!("{hostile} end"))]);
    let mut terminal = Terminal::open(&project, &[]);
    terminal.converse("Go", "␛]0;title␇␛[2J<b>bold</b> end");
    terminal.press(&ctrl('o'));
    terminal.answer("Show which in full?", "");
    terminal.wait("the call's output", || terminal.text().matches("<b>bold</b>").count() == 2);
    assert_lacks!(terminal.received(), "\x1b]0;");
    assert_lacks!(terminal.received(), "\x1b[2J");
}

#[test]
fn every_wait_shows_what_it_is_for() {
    let todos =
        json!({"todos": [{"content": "Look", "status": "completed"}, {"content": "Fix", "status": "in_progress"}]});
    let (exploring, thinking) = (Barrier::new(), Barrier::new());
    let project = calc().script([
        call("todo_write", todos),
        call("explore", json!({"task": "Find total"})),
        read("calc.py"),
        say("In calc.py").wait_for(&exploring),
        think("Where to start").pause_at(&thinking).and(read("test_calc.py")),
        http_error(429, "Slow down").header("retry-after", "50"),
    ]);
    let terminal = Terminal::open(&project, &["Go"]);
    terminal.wait_for("explorer: Read calc.py");
    terminal.wait_for("  ✓ Look\n  ▸ Fix");
    exploring.release();
    terminal.wait_for("│ Where to start");
    thinking.release();
    terminal.wait_for("Trying again in ");
    let first = terminal.screen().split_once("Trying again in ").unwrap().1[..3].to_owned();
    terminal.wait("the countdown", || !terminal.screen().contains(&format!("again in {first}")));
}

#[test]
fn the_users_status_line_replaces_the_footer() {
    let project = project();
    let command =
        r#"python3 -c 'import json,sys; print("\033[32mon", json.load(sys.stdin)["model"]["id"]); print("two")'"#;
    let settings = json!({"statusLine": {"type": "command", "command": command}});
    project.write(project.home().join(".claude/settings.json"), settings.to_string());
    let mut terminal = Terminal::start(&project, &[], 80, 24);
    terminal.wait_for("  plan · on test/scripted\n  two");
    assert_contains!(terminal.received(), "\x1b[38;5;2mon");
    terminal.enter("/model test/other");
    terminal.wait_for("on test/other");
}

#[test]
fn the_terminal_is_restored_however_the_program_ends() {
    let project = project();
    for signal in [Signal::TERM, Signal::HUP, Signal::INT] {
        let mut terminal = Terminal::open(&project, &[]);
        terminal.signal(signal);
        terminal.finish();
    }
    let mut terminal = Terminal::open(&project, &[]);
    terminal.press(&ctrl('c').repeat(2));
    assert_eq!(terminal.finish(), 0);
    assert_eq!(Terminal::start(&project, &["--resume", "nothing"], 80, 24).finish(), 2);
}
