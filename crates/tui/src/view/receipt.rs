//! Draws the receipt.

use std::path::Path;

use anstyle::Style;
use signoff_protocol::{Change, Receipt, ReceiptRow, ReceiptView, Tone, change_and_name, counted};

use super::{bullets, diff, rule, section};
use crate::text::style::{ACCENT, BAD, BOLD, CAUTION, DIM, GOOD, PLAIN};
use crate::text::{Line, marked, marked_prose};

/// A formatter's sweep would bury the checks. `/diff` has every file.
const MAX_ROWS: usize = 40;
const SHORT_ROWS: usize = 4;

pub fn card(receipt: &Receipt, workspace: &Path, width: usize) -> Vec<Line> {
    let view = ReceiptView::new(receipt, MAX_ROWS);
    let mut lines = vec![rule(&view.heading, style(view.verdict.tone), width)];
    lines.extend(view.title.as_ref().map(|title| Line::new(title, BOLD)));
    lines.extend(body(&view, workspace));
    lines.extend([Line::default(), Line::new(&view.totals, DIM)]);
    lines
}

/// For a turn that the user stopped. They are about to say what to do instead, and need the screen for that.
pub fn short(receipt: &Receipt, width: usize) -> Vec<Line> {
    let view = ReceiptView::new(receipt, usize::MAX);
    let rows = || view.sections.iter().flat_map(|section| &section.rows);
    let files = rows().filter(|row| matches!(row, ReceiptRow::File { change, .. } if *change != Change::Untouched));
    let files: Vec<_> = files.collect();
    let mut lines = vec![rule(&view.heading, style(view.verdict.tone), width), verdict(&view)];
    lines.extend(files.iter().take(SHORT_ROWS).flat_map(|file| row(file, Path::new(""))));
    let warnings = rows().filter(|row| matches!(row, ReceiptRow::Warning { .. })).count();
    let hidden = [(files.len().saturating_sub(SHORT_ROWS), "more file"), (warnings, "warning")];
    let hidden = hidden.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(count, noun) + " · ");
    lines.push(Line::new(format!("  {}ctrl+o shows the whole receipt", hidden.collect::<String>()), DIM));
    lines
}

/// The lower half of a draft's card.
pub fn of_draft(receipt: &Receipt, workspace: &Path, width: usize) -> Vec<Line> {
    let view = ReceiptView::new(receipt, MAX_ROWS);
    [vec![rule("In the draft", style(view.verdict.tone), width)], body(&view, workspace)].concat()
}

fn verdict(view: &ReceiptView) -> Line {
    Line::new(&view.verdict.text, style(view.verdict.tone).bold()).and(": ", PLAIN).and_prose(&view.summary, PLAIN)
}

fn body(view: &ReceiptView, workspace: &Path) -> Vec<Line> {
    let mut lines = vec![verdict(view)];
    lines.extend(view.caveat.as_ref().map(|caveat| Line::new(caveat, DIM)));
    for part in &view.sections {
        lines.extend(section(&part.heading, part.rows.iter().flat_map(|entry| row(entry, workspace))));
    }
    lines
}

fn style(tone: Tone) -> Style {
    match tone {
        Tone::Good => GOOD,
        Tone::Bad => BAD,
        Tone::Caution => CAUTION,
        Tone::Quiet => DIM,
    }
}

fn row(row: &ReceiptRow, workspace: &Path) -> Vec<Line> {
    match row {
        ReceiptRow::Warning { text, location: Some(location) } => {
            let link = Line::link(&location.to_string(), &location.url(Some(workspace)), ACCENT);
            let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
            let mut lines =
                vec![Line::new("  ! ", CAUTION).margin().then(link).and("  ", PLAIN).and_prose(first, PLAIN)];
            lines.extend(marked(Line::new("    ", PLAIN), rest, DIM));
            lines
        }
        ReceiptRow::Warning { text, location: None } => marked_prose(Line::new("  ! ", CAUTION), text, PLAIN),
        ReceiptRow::Quote { text } => {
            text.lines().map(|line| Line::new("  > ", DIM).margin().and(line, PLAIN)).collect()
        }
        ReceiptRow::File { path, renamed_from, change, lines_added, lines_removed, warning } => {
            let (what, name) = change_and_name(*change, path, renamed_from.as_deref());
            let line = Line::new(format!("  {what:<9} "), DIM).margin().and(name, PLAIN);
            let line = line.then(diff::counts(*lines_added, *lines_removed));
            vec![warning.iter().fold(line, |line, warning| line.and("  ", PLAIN).and(warning, CAUTION))]
        }
        ReceiptRow::Check { command, tone, results } => {
            let mut line = Line::new(format!("  {} ", tone.mark()), style(*tone)).margin().and(command, PLAIN);
            for (index, result) in results.iter().enumerate() {
                line = line.and(if index == 0 { "  " } else { ", " }, DIM).and(&result.text, style(result.tone));
            }
            vec![line]
        }
        ReceiptRow::Code { code } => bullets("•", DIM, [code]),
        ReceiptRow::Sentence { text } => marked_prose(Line::new("  • ", DIM), text, PLAIN),
        ReceiptRow::Task { text } => marked_prose(Line::new("  ☐ ", DIM), text, PLAIN),
        ReceiptRow::More { text } => marked(Line::new("  ", PLAIN), text, DIM),
    }
}
