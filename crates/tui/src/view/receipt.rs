//! The receipt.

use signoff_protocol::{Change, Receipt, ReceiptCheck, ReceiptFile, ReceiptStatus, counted};

use super::{bullets, diff, duration, plan, rule, section, tokens};
use crate::text::Line;
use crate::text::style::{BAD, BOLD, CAUTION, DIM, GOOD, PLAIN};

/// A formatter's sweep would bury the checks. `/diff` has every file.
const MAX_FILES: usize = 40;

pub fn has_changes(receipt: &Receipt) -> bool {
    receipt.files.iter().any(|file| file.change != Change::Untouched)
}

pub fn card(receipt: &Receipt, width: usize) -> Vec<Line> {
    let style = match receipt.status {
        ReceiptStatus::Passed => GOOD,
        ReceiptStatus::Failed => BAD,
        ReceiptStatus::Unverified => CAUTION,
    };
    let mut lines = vec![rule(&format!("Receipt: {}", receipt.status), style, width)];
    lines.extend(receipt.title.as_ref().map(|title| Line::new(title, BOLD)));
    if receipt.status == ReceiptStatus::Unverified {
        lines.push(Line::new("No check vouches for this change.", PLAIN));
    }
    let files = receipt.files.iter().take(MAX_FILES).map(|entry| file(entry, receipt.title.is_some()));
    let hidden = receipt.files.len().saturating_sub(MAX_FILES);
    let more = (hidden > 0).then(|| Line::new(format!("  and {}", counted(hidden, "more file")), DIM));
    lines.extend(section("Files", files.chain(more)));
    lines.extend(section("Checks", receipt.checks.iter().map(check)));
    lines.extend(section("Look at", bullets("!", CAUTION, &receipt.flags)));
    lines.extend(section("Added to the plan", bullets("•", DIM, &receipt.amendments)));
    lines.extend(section("Refused", bullets("•", DIM, &receipt.refusals)));
    let unconfined = bullets("!", CAUTION, &receipt.unconfined_commands);
    lines.extend(section("Ran outside the sandbox, beyond the reach of undo", unconfined));
    lines.extend(section("For you to check", bullets("☐", DIM, &receipt.manual_checks)));
    lines.extend([Line::default(), Line::new(totals(receipt).join(" · "), DIM)]);
    lines
}

fn file(file: &ReceiptFile, had_plan: bool) -> Line {
    let remark = match file.change {
        Change::Untouched => "  planned, but not changed",
        _ if had_plan && !file.planned => "  not in the plan as approved",
        _ => "",
    };
    let line = Line::new(format!("  {:<9} ", file.change.to_string()), DIM).and(&file.path, PLAIN).verbatim();
    line.then(diff::counts(file.lines_added, file.lines_removed)).and(remark, CAUTION)
}

fn check(check: &ReceiptCheck) -> Line {
    let (mark, after, style) = match check.after {
        Some(0) => ("✓", "passes".to_owned(), GOOD),
        Some(code) => ("✗", format!("fails (exit {code})"), BAD),
        None => ("-", "did not run".to_owned(), CAUTION),
    };
    let before = match check.before {
        Some(0) => "passed before, ",
        Some(_) => "failed before, ",
        None => "",
    };
    let waiver = check.waiver.map(|waiver| format!(", {}", plan::waived(waiver))).unwrap_or_default();
    let line = Line::new(format!("  {mark} "), style).and(&check.command, PLAIN).and("  ", PLAIN).verbatim();
    line.and(before, DIM).and(after, style).and(waiver, DIM)
}

fn totals(receipt: &Receipt) -> Vec<String> {
    let usage = receipt.usage;
    let mut parts = vec![duration(receipt.seconds.round() as u64)];
    parts.extend((receipt.repair_rounds > 0).then(|| counted(receipt.repair_rounds as usize, "repair round")));
    parts.push(format!("{} tokens in, {} out", tokens(usage.input_tokens), tokens(usage.output_tokens)));
    parts.extend(usage.cost_usd.map(|_| usage.cost_text()));
    parts
}
