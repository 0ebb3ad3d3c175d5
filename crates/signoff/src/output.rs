//! Lines for people. Colour is dropped where it is not wanted, and other people's text never acts on a terminal.

use std::io::{self, BufRead, IsTerminal, Write};

use anstyle::{AnsiColor, Style};
use signoff_protocol::{FileDiff, printable};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();

pub fn plain(text: &str) -> String {
    printable(text).into_owned()
}

/// For a name or a command that must not break its row.
pub fn one_line(text: &str) -> String {
    printable(text).replace('\n', "␊")
}

pub fn paint(style: Style, text: impl ToString) -> String {
    format!("{style}{}{style:#}", printable(&text.to_string()))
}

/// `text`, which opens `url` in a terminal that has links. Like colour, the link is dropped from a pipe.
pub fn link(text: &str, url: &str) -> String {
    format!("\x1b]8;;{}\x1b\\{}\x1b]8;;\x1b\\", one_line(url), one_line(text))
}

/// A result, on stdout.
pub fn print(line: &str) -> io::Result<()> {
    writeln!(anstream::stdout(), "{line}")
}

pub fn print_json(value: &impl serde::Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    io::stdout().write_all(&line)
}

/// Progress or a remark, on stderr. The work does not depend on anyone reading it.
pub fn note(line: &str) {
    _ = anstream::stderr().write_all(format!("{line}\n").as_bytes());
}

pub fn warning(text: &str) -> String {
    format!("{} {}", paint(YELLOW, "warning:"), plain(text))
}

/// `None` if there is nobody to ask.
pub fn confirm(question: &str) -> Option<bool> {
    io::stdin().is_terminal().then(|| {
        _ = write!(io::stderr(), "{question} [y/N] ");
        let answer = io::stdin().lock().lines().next().and_then(Result::ok).unwrap_or_default();
        matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
    })
}

pub fn diff(file: &FileDiff) -> String {
    let lines = file.hunks.lines().map(|line| match line.as_bytes().first() {
        Some(b'+') => paint(GREEN, line),
        Some(b'-') => paint(RED, line),
        Some(b'@') => paint(DIM, line),
        _ => plain(line),
    });
    let (what, name) = signoff_protocol::change_and_name(file.change, &file.path, file.renamed_from.as_deref());
    let heading = format!("{what} {}", paint(BOLD, one_line(&name)));
    [heading].into_iter().chain(lines).collect::<Vec<_>>().join("\n")
}
