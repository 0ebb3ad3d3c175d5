//! The receipt as Markdown, fit for a pull request's description.

use signoff_protocol::{Change, Plan, Receipt, ReceiptCheck, ReceiptFile, ReceiptStatus, Waiver, counted, printable};

/// GitHub refuses a description of more than 65,536 characters.
const MAX_ROWS: usize = 200;

pub fn report(receipt: &Receipt, plan: Option<&Plan>) -> String {
    let verdict = match receipt.status {
        ReceiptStatus::Passed => "**Passed**: Signoff ran the checks on the final tree.",
        ReceiptStatus::Failed => "**Failed**: a check fails on the final tree.",
        ReceiptStatus::Unverified => "**Unverified**: no check vouches for this change.",
    };
    let mut blocks = vec![format!("# {}", text(receipt.title.as_deref().unwrap_or("Changes"))), verdict.to_owned()];
    let mut section = |heading: &str, table_head: &str, mut rows: Vec<String>| {
        let left_out = rows.split_off(rows.len().min(MAX_ROWS)).len();
        blocks.extend((!rows.is_empty()).then(|| format!("## {heading}\n\n{table_head}{}", rows.join("\n"))));
        blocks.extend((left_out > 0).then(|| format!("And {left_out} more.")));
    };
    let items = |lines: &[String], lead: &str, show: fn(&str) -> String| {
        lines.iter().map(|line| format!("{lead}{}", show(line))).collect()
    };
    section("Look closer", "", items(&receipt.flags, "- ", text));
    let checks = receipt.checks.iter().map(check_row).collect();
    section("Checks", "| Command | Before | After |\n|---|---|---|\n", checks);
    section("Left to check by hand", "", items(&receipt.manual_checks, "- [ ] ", text));
    let files = receipt.files.iter().map(file_row).collect();
    section("Files", "| File | Change | Lines | Planned |\n|---|---|---|---|\n", files);
    section("Accepted beyond the plan", "", items(&receipt.amendments, "- ", code));
    section("Refused or put back", "", items(&receipt.refusals, "- ", text));
    section("Ran outside the sandbox", "", items(&receipt.unconfined_commands, "- ", code));

    let rounds = counted(receipt.repair_rounds as usize, "repair round");
    blocks.push(format!("{rounds}; {}; {:.0} s.", receipt.usage, receipt.seconds));
    // Last, so that an open code fence or comment in it cannot hide the evidence.
    blocks.extend(plan.map(|plan| format!("## Plan\n\n{}", printable(&plan.instructions))));
    blocks.join("\n\n") + "\n"
}

fn check_row(check: &ReceiptCheck) -> String {
    let result = |code: Option<i32>| match code {
        Some(0) => "passes".to_owned(),
        Some(code) => format!("fails (exit {code})"),
        None => "not run".to_owned(),
    };
    let after = match check.waiver {
        Some(Waiver::Skip) => "skipped".to_owned(),
        Some(Waiver::KnownToFail) => format!("{}; known to fail", result(check.after)),
        None => result(check.after),
    };
    format!("| {} | {} | {after} |", cell(&check.command), result(check.before))
}

fn file_row(file: &ReceiptFile) -> String {
    let lines = match file.change {
        Change::Untouched => String::new(),
        _ => format!("+{} -{}", file.lines_added, file.lines_removed),
    };
    format!("| {} | {} | {lines} | {} |", cell(&file.path), file.change, if file.planned { "yes" } else { "**no**" })
}

fn one_line(raw: &str) -> String {
    printable(raw).replace('\n', " ")
}

/// `raw` as words that Markdown will not take for markup. What it quotes in backticks stays code.
fn text(raw: &str) -> String {
    let escaped = |words: &str| -> String {
        words.chars().flat_map(|c| r"\`*_[]<>&~$".contains(c).then_some('\\').into_iter().chain([c])).collect()
    };
    let line = one_line(raw);
    let parts: Vec<&str> = line.split('`').collect();
    if parts.len().is_multiple_of(2) || line.contains("``") {
        return escaped(&line);
    }
    parts.iter().enumerate().map(|(index, part)| if index % 2 == 0 { escaped(part) } else { code(part) }).collect()
}

fn code(raw: &str) -> String {
    let longest_run = raw.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let (fence, space) = ("`".repeat(longest_run + 1), if longest_run > 0 { " " } else { "" });
    format!("{fence}{space}{}{space}{fence}", one_line(raw))
}

fn cell(raw: &str) -> String {
    code(raw).replace('|', r"\|")
}
