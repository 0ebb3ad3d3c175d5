//! The terminal UI, driven through a pseudo-terminal.

mod commands;
mod composer;
mod controls;
mod drafts;
mod first_run;
mod journey;
mod kept;
mod panic;
mod plans;
mod prompts;
mod pty;
mod screen;
mod screenshots;
mod shown;
mod undo;

use super::*;
use pty::Terminal;

const ESC: &str = "\x1b";
const UP: &str = "\x1b[A";
const LEFT: &str = "\x1b[D";
const SHIFT_TAB: &str = "\x1b[Z";
const BUILD_PLAN: &str = "Build this plan";

fn ctrl(letter: char) -> String {
    char::from(letter as u8 & 0x1f).to_string()
}

/// A shell command that does `script` to the file it is given, to stand in for the user's editor.
fn editor(script: &str) -> String {
    format!("perl -pi -e '{script}'")
}

fn comment_on_first_line(terminal: &mut Terminal, text: &str) {
    terminal.answer(BUILD_PLAN, "5");
    terminal.answer("More choices", "comment on a line");
    terminal.answer("Comment on which line?", "");
    terminal.answer("Your comment on line 1", text);
}
