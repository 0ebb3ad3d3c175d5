//! Draws the receipt.

use std::path::Path;

use anstyle::Style;
use signoff_protocol::{Change, Receipt, ReceiptRow, ReceiptView, Tone, change_and_name};

use super::{bullets, diff, rule, section};
use crate::text::style::{ACCENT, BAD, BOLD, CAUTION, DIM, GOOD, PLAIN};
use crate::text::{Line, marked};

/// A formatter's sweep would bury the checks. `/diff` has every file.
const MAX_ROWS: usize = 40;

pub fn has_changes(receipt: &Receipt) -> bool {
    receipt.shown().files.iter().any(|file| file.change != Change::Untouched)
}

pub fn card(receipt: &Receipt, workspace: &Path, width: usize) -> Vec<Line> {
    let view = ReceiptView::new(receipt, MAX_ROWS);
    let verdict_style = style(view.verdict.tone);
    let mut lines = vec![rule(&view.heading, verdict_style, width)];
    lines.extend(view.title.as_ref().map(|title| Line::new(title, BOLD)));
    lines.push(Line::new(&view.verdict.text, verdict_style.bold()).and(": ", PLAIN).and(&view.summary, PLAIN));
    lines.extend(view.caveat.as_ref().map(|caveat| Line::new(caveat, DIM)));
    for part in &view.sections {
        lines.extend(section(&part.heading, part.rows.iter().flat_map(|entry| row(entry, workspace))));
    }
    lines.extend([Line::default(), Line::new(&view.totals, DIM)]);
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
            vec![Line::new("  ! ", CAUTION).margin().then(link).and("  ", PLAIN).and(text, PLAIN)]
        }
        ReceiptRow::Warning { text, location: None } => bullets("!", CAUTION, [text]),
        ReceiptRow::Quote { text } => {
            text.lines().map(|line| Line::new("  > ", DIM).margin().and(line, PLAIN)).collect()
        }
        ReceiptRow::File { path, renamed_from, change, lines_added, lines_removed, warning } => {
            let (what, name) = change_and_name(*change, path, renamed_from.as_deref());
            let line = Line::new(format!("  {what:<9} "), DIM).and(name, PLAIN).verbatim();
            let line = line.then(diff::counts(*lines_added, *lines_removed));
            vec![warning.iter().fold(line, |line, warning| line.and("  ", PLAIN).and(warning, CAUTION))]
        }
        ReceiptRow::Check { command, tone, results } => {
            let mut line = Line::new(format!("  {} ", tone.mark()), style(*tone)).and(command, PLAIN).verbatim();
            for (index, result) in results.iter().enumerate() {
                line = line.and(if index == 0 { "  " } else { ", " }, DIM).and(&result.text, style(result.tone));
            }
            vec![line]
        }
        ReceiptRow::Code { code: text } | ReceiptRow::Sentence { text } => bullets("•", DIM, [text]),
        ReceiptRow::Task { text } => bullets("☐", DIM, [text]),
        ReceiptRow::More { text } => marked(Line::new("  ", PLAIN), text, DIM),
    }
}
