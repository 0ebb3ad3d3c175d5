//! Draws the receipt as text.

use std::path::Path;

use anstyle::Style;
use signoff_protocol::{Change, Receipt, ReceiptRow, ReceiptView, Tone, change_and_name};

use crate::output::{BOLD, DIM, GREEN, RED, YELLOW, link, one_line, paint, plain};

pub fn text(receipt: &Receipt, workspace: &Path) -> String {
    let view = ReceiptView::new(receipt, usize::MAX);
    let verdict_style = style(view.verdict.tone).bold();
    let mut lines = vec![
        paint(verdict_style, &view.heading),
        format!("{}: {}", paint(verdict_style, &view.verdict.text), one_line(&view.summary)),
    ];
    lines.extend(view.caveat.as_ref().map(|caveat| paint(DIM, caveat)));
    for section in &view.sections {
        lines.push(format!("\n{}", paint(BOLD, &section.heading)));
        lines.extend(section.rows.iter().map(|entry| format!("  {}", row(entry, workspace))));
    }
    lines.push(format!("\n{}", paint(DIM, &view.totals)));
    lines.join("\n")
}

fn style(tone: Tone) -> Style {
    match tone {
        Tone::Good => GREEN,
        Tone::Bad => RED,
        Tone::Caution => YELLOW,
        Tone::Quiet => DIM,
    }
}

fn row(row: &ReceiptRow, workspace: &Path) -> String {
    match row {
        ReceiptRow::Warning { text, location } => {
            let place = location.as_ref().map(|place| link(&place.to_string(), &place.url(Some(workspace))) + "  ");
            format!("{} {}{}", paint(YELLOW, "!"), place.unwrap_or_default(), one_line(text))
        }
        ReceiptRow::Quote { text } => format!("> {}", plain(text).replace('\n', "\n  > ")),
        ReceiptRow::File { path, renamed_from, change, lines_added, lines_removed, warning } => {
            let (what, name) = change_and_name(*change, path, renamed_from.as_deref());
            let mut line = format!("{} {}", paint(DIM, format!("{what:<9}")), one_line(&name));
            line.extend(
                (*change != Change::Untouched).then(|| paint(DIM, format!("  +{lines_added} -{lines_removed}"))),
            );
            line.extend(warning.as_ref().map(|warning| paint(YELLOW, format!("  {warning}"))));
            line
        }
        ReceiptRow::Check { command, tone, results } => {
            let results: Vec<String> = results.iter().map(|result| paint(style(result.tone), &result.text)).collect();
            format!("{} {}  {}", paint(style(*tone), tone.mark()), one_line(command), results.join(", "))
        }
        ReceiptRow::Code { code: text } | ReceiptRow::Sentence { text } => format!("• {}", one_line(text)),
        ReceiptRow::Task { text } => format!("☐ {}", one_line(text)),
        ReceiptRow::More { text } => paint(DIM, text),
    }
}
