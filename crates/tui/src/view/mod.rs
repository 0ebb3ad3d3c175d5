//! Protocol values as lines. Every function here is pure, but for the clock.

pub mod diff;
pub mod draft;
mod footer;
pub mod plan;
pub mod question;
pub mod receipt;
pub mod reports;
pub mod undo;

use std::time::{Duration, Instant};

use anstyle::Style;

pub use footer::Footer;
pub use signoff_protocol::{short_count as tokens, short_duration as duration};

use crate::text::style::{ACCENT, BAD, BOLD, CAUTION, DIM, PLAIN};
use crate::text::{Line, marked};
use crate::widget::MARKER;

pub const SPINNER_STEP: Duration = Duration::from_millis(100);
const SPINNER: [char; 10] = ['⠋', '⠙', '⠹', '⠸', '⠼', '⠴', '⠦', '⠧', '⠇', '⠏'];
/// Cards are no wider than this, so that they survive most narrowing of the window.
const CARD_WIDTH: usize = 72;

/// Something that the user is waiting for.
pub struct Wait {
    pub label: String,
    pub since: Instant,
}

impl Wait {
    pub fn new(label: impl ToString) -> Self {
        Self { label: label.to_string(), since: Instant::now() }
    }

    pub fn line(&self) -> Line {
        let elapsed = self.since.elapsed();
        spinner(elapsed).margin().and(&self.label, PLAIN).and(format!(" {}", duration(elapsed.as_secs())), DIM)
    }
}

pub fn spinner(elapsed: Duration) -> Line {
    let step = (elapsed.as_millis() / SPINNER_STEP.as_millis()) as usize;
    Line::new(format!("{} ", SPINNER[step % SPINNER.len()]), ACCENT)
}

pub fn banner() -> [Line; 1] {
    [Line::new("Signoff", BOLD).and(concat!(" ", env!("CARGO_PKG_VERSION"), " · /help lists commands and keys"), DIM)]
}

pub fn note(text: &str) -> Vec<Line> {
    marked(Line::default(), text, DIM)
}

pub fn warning(text: &str) -> Vec<Line> {
    marked(Line::new("! ", CAUTION.bold()), text, PLAIN)
}

pub fn error(text: &str) -> Vec<Line> {
    marked(Line::new("✗ ", BAD.bold()), text, PLAIN)
}

/// What the user said.
pub fn said(text: &str) -> Vec<Line> {
    marked(Line::new(MARKER, ACCENT.bold()), text, BOLD)
}

/// A row of keys and what they do.
pub fn keys(keys: &[(&str, &str)]) -> Line {
    let mut line = Line::new("  ", PLAIN).margin();
    for (index, (key, effect)) in keys.iter().enumerate() {
        line = line.and(if index == 0 { "" } else { " · " }, DIM).and(key, PLAIN).and(format!(" {effect}"), DIM);
    }
    line
}

/// The top edge of a card.
pub fn rule(title: &str, style: Style, width: usize) -> Line {
    let line = Line::new("── ", DIM).and(title, style.bold()).and(" ", PLAIN);
    let rest = width.min(CARD_WIDTH).saturating_sub(line.width());
    line.and("─".repeat(rest), DIM)
}

/// A blank line, a heading and `rows`; nothing if there are no rows.
pub fn section(heading: &str, rows: impl IntoIterator<Item = Line>) -> Vec<Line> {
    let lines: Vec<_> = [Line::default(), Line::new(heading, BOLD)].into_iter().chain(rows).collect();
    if lines.len() > 2 { lines } else { Vec::new() }
}

pub fn bullets(marker: &str, style: Style, texts: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<Line> {
    let bullet = |text: &str| marked(Line::new(format!("  {marker} "), style), text, PLAIN);
    texts.into_iter().flat_map(|text| bullet(text.as_ref())).collect()
}

/// The last `count` lines of a program's output that have anything on them.
pub fn tail(output: &str, count: usize) -> Vec<Line> {
    // A progress bar redraws its line after a carriage return.
    let redrawn = output.lines().rev().filter_map(|line| line.rsplit('\r').find(|part| !part.trim().is_empty()));
    let row = |text: &str| Line::new("  │ ", DIM).and(text, DIM).clipped();
    let mut lines: Vec<_> = redrawn.take(count).map(row).collect();
    lines.reverse();
    lines
}

/// The start and the end of a program's output, in about `count` lines. Git names its commit first, and a test
/// runner sums up last.
pub fn excerpt(output: &str, count: usize) -> Vec<Line> {
    let mut lines = tail(output, usize::MAX);
    if lines.len() > count + 1 {
        let gap = count / 2..lines.len() - count.div_ceil(2);
        let more = Line::new(format!("  │ … {} more lines; ctrl+o shows all", gap.len()), DIM).clipped();
        lines.splice(gap, [more]);
    }
    lines
}

/// How long ago `at` was, in milliseconds since the Unix epoch.
pub fn age(at: i64) -> String {
    match jiff::Timestamp::now().as_millisecond().saturating_sub(at) / 60_000 {
        ..1 => "just now".into(),
        minutes @ 1..60 => format!("{minutes} min ago"),
        minutes @ 60..2880 => format!("{} h ago", minutes / 60),
        minutes => format!("{} days ago", minutes / 1440),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::shown;

    #[test]
    fn a_tail_shows_a_progress_bar_as_it_last_stood() {
        assert_eq!(shown(&tail("a\nb\r\n\n10%\r90%\r", 2), 20), "  │ b\n  │ 90%\n");
    }
}
