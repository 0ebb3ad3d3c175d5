//! Markdown for editors and reports, in which other people's text stays text.

use std::path::Path;

use crate::{Change, ReceiptRow, ReceiptView, code_spans, printable};

/// All that follows the receipt's heading. Links lead into `workspace`, and are relative without one.
/// `heading` marks up the heading of a section.
pub fn receipt(view: &ReceiptView, workspace: Option<&Path>, heading: fn(&str) -> String) -> String {
    let mut blocks = vec![format!("**{}**: {}", view.verdict.text, text(&view.summary))];
    blocks.extend(view.caveat.as_deref().map(text));
    for section in &view.sections {
        let rows: Vec<String> = section.rows.iter().map(|entry| row(entry, workspace)).collect();
        blocks.extend([heading(&section.heading), rows.join("\n")]);
    }
    blocks.push(text(&view.totals));
    blocks.join("\n\n")
}

fn row(row: &ReceiptRow, workspace: Option<&Path>) -> String {
    match row {
        ReceiptRow::Warning { text: words, location: Some(location) } => {
            format!("- [{}]({}) {}", code(&location.to_string()), location.url(workspace), text(words))
        }
        ReceiptRow::Warning { text: words, location: None }
        | ReceiptRow::Sentence { text: words }
        | ReceiptRow::More { text: words } => format!("- {}", text(words)),
        ReceiptRow::Quote { text: words } => {
            let lines = words.lines().map(|line| format!("> {}", text(line.trim())));
            lines.collect::<Vec<_>>().join("\n")
        }
        ReceiptRow::File { path, renamed_from, change, lines_added, lines_removed, warning } => {
            let size = (*change != Change::Untouched).then(|| format!(" +{lines_added} -{lines_removed}"));
            let warning = warning.as_ref().map(|warning| format!(", **{warning}**"));
            let what = match renamed_from {
                Some(from) => format!("renamed {} → {}", code(from), code(path)),
                None => format!("{change} {}", code(path)),
            };
            format!("- {what}{}{}", size.unwrap_or_default(), warning.unwrap_or_default())
        }
        ReceiptRow::Check { command, tone: _, results } => {
            let results: Vec<&str> = results.iter().map(|result| result.text.as_str()).collect();
            format!("- {}: {}", code(command), results.join(", "))
        }
        ReceiptRow::Code { code: raw } => format!("- {}", code(raw)),
        ReceiptRow::Task { text: words } => format!("- [ ] {}", text(words)),
    }
}

/// `raw` on one line, as words that Markdown will not take for markup. What it quotes in backticks stays code.
pub fn text(raw: &str) -> String {
    let escaped = |words: &str| -> String {
        words.chars().flat_map(|c| r"\`*_[]<>&~$#|".contains(c).then_some('\\').into_iter().chain([c])).collect()
    };
    let line = printable(raw).replace('\n', " ");
    code_spans(&line).into_iter().map(|(piece, is_code)| if is_code { code(piece) } else { escaped(piece) }).collect()
}

/// `raw` as inline code.
pub fn code(raw: &str) -> String {
    let (ticks, space) = (ticks_around(raw, 1), if raw.contains('`') { " " } else { "" });
    format!("{ticks}{space}{}{space}{ticks}", printable(raw).replace('\n', "⏎"))
}

/// `raw` as a block of code.
pub fn fenced(raw: &str) -> String {
    let ticks = ticks_around(raw, 3);
    format!("{ticks}\n{}\n{ticks}", raw.trim_end_matches('\n'))
}

/// More backticks than `raw` has in a row.
fn ticks_around(raw: &str, at_least: usize) -> String {
    let longest = raw.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(at_least.max(longest + 1))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Location;

    #[test]
    fn text_cannot_leave_its_markup() {
        assert_eq!(code("echo `id`\nrm x"), "`` echo `id`⏎rm x ``");
        assert_eq!(text("![a](b) `c_d`\n# e"), "!\\[a\\](b) `c_d` \\# e");
        assert_eq!(text("one ` tick <b>"), "one \\` tick \\<b\\>");
    }

    #[test]
    fn a_name_cannot_leave_its_link() {
        let location = Some(Location { path: "javascript:a (é)#\x1b.py".into(), line: Some(4) });
        let warning = ReceiptRow::Warning { text: "Why.".into(), location };
        let name = "javascript%3Aa%20%28%C3%A9%29%23%1B.py#L4";
        assert_eq!(row(&warning, None), format!("- [`javascript:a (é)#␛.py:4`]({name}) Why."));
        assert!(row(&warning, Some(Path::new("/my work"))).contains(&format!("(file:///my%20work/{name})")));
    }
}
