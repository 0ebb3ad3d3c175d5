//! Plans, receipts and diffs in the forms that editors show: Markdown, and pairs of texts.

use std::path::Path;

use agent_client_protocol::v1::schema as acp;
use signoff_protocol::{Change, FileDiff, Finding, Plan, Receipt, ReceiptCheck, ReceiptFile, Target};

pub fn plan(plan: &Plan, findings: &[Finding]) -> String {
    let target = |target: &Target| match &target.to {
        Some(to) => format!("{} {} to {}", target.action, code(&target.path), code(to)),
        None => format!("{} {}", target.action, code(&target.path)),
    };
    [
        format!("## {}\n\n{}\n", plain(&plan.title), plan.instructions.trim()),
        plan.claim().map(|claim| format!("\n{claim}\n")).unwrap_or_default(),
        section("Files", plan.target_files.iter().map(target)),
        section("Checks", plan.checks.iter().map(|check| code(check))),
        section("May use the network", plan.network_commands.iter().map(|command| code(command))),
        section("For you to check", plan.manual_checks.iter().map(|check| plain(check))),
        section("Notes", findings.iter().map(|finding| plain(&finding.message))),
    ]
    .concat()
}

pub fn receipt(receipt: &Receipt) -> String {
    let file = |file: &ReceiptFile| {
        let unplanned = if receipt.title.is_some() && !file.planned { ", not in the plan" } else { "" };
        format!("{} {}{unplanned}", code(&file.path), file.change)
    };
    let check = |check: &ReceiptCheck| {
        format!("{}: {} before, {} after", code(&check.command), result(check.before), result(check.after))
    };
    [
        format!("## Receipt: {}\n", receipt.status),
        section("Files", receipt.files.iter().map(file)),
        section("Checks", receipt.checks.iter().map(check)),
        section("Look closely", receipt.flags.iter().map(|flag| plain(flag))),
        section("Added to the plan", receipt.amendments.iter().map(|path| code(path))),
        section("Refused", receipt.refusals.iter().map(|refusal| plain(refusal))),
        section("For you to check", receipt.manual_checks.iter().map(|check| plain(check))),
        section("Ran outside the sandbox", receipt.unconfined_commands.iter().map(|command| code(command))),
        format!("\n{}, {:.0} s\n", receipt.usage, receipt.seconds),
    ]
    .concat()
}

pub fn result(exit_code: Option<i32>) -> String {
    match exit_code {
        Some(0) => "passed".into(),
        Some(code) => format!("failed (exit {code})"),
        None => "not run".into(),
    }
}

pub fn section(heading: &str, items: impl Iterator<Item = String>) -> String {
    let list: String = items.map(|item| format!("- {item}\n")).collect();
    if list.is_empty() { list } else { format!("\n**{heading}**\n\n{list}") }
}

/// `text` on one line, with nothing in it that Markdown would act on. Backticks stay, since messages use them.
pub fn plain(text: &str) -> String {
    let escape = |(index, part): (usize, &str)| match index % 2 {
        0 => part.chars().flat_map(|c| "\\*_[]<>#|~".contains(c).then_some('\\').into_iter().chain([c])).collect(),
        _ => code(part),
    };
    text.replace('\n', " ").split('`').enumerate().map(escape).collect::<String>()
}

pub fn code(text: &str) -> String {
    let (ticks, space) = (ticks_around(text, 1), if text.contains('`') { " " } else { "" });
    format!("{ticks}{space}{}{space}{ticks}", text.replace('\n', "⏎"))
}

pub fn fenced(text: &str) -> String {
    let ticks = ticks_around(text, 3);
    format!("{ticks}\n{}\n{ticks}", text.trim_end_matches('\n'))
}

/// More backticks than `text` has in a row.
fn ticks_around(text: &str, at_least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(at_least.max(longest + 1))
}

/// One diff for each hunk: the protocol takes two texts, and the log keeps only the lines near a change.
pub fn diffs(file: &FileDiff, workspace: &Path) -> Vec<acp::ToolCallContent> {
    let diff = |(old, new): (String, String)| {
        acp::Diff::new(workspace.join(&file.path), new).old_text((file.change != Change::Created).then_some(old)).into()
    };
    sides(&file.hunks).into_iter().map(diff).collect()
}

fn sides(hunks: &str) -> Vec<(String, String)> {
    let mut sides: Vec<(String, String)> = Vec::new();
    for line in hunks.split_inclusive('\n') {
        match (line.split_at_checked(1), sides.last_mut()) {
            (Some(("@", _)), _) => sides.push(Default::default()),
            (Some(("-", text)), Some((old, _))) => old.push_str(text),
            (Some(("+", text)), Some((_, new))) => new.push_str(text),
            (Some((" ", text)), Some((old, new))) => [old, new].into_iter().for_each(|side| side.push_str(text)),
            _ => {}
        }
    }
    sides
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_hunk_gives_both_of_its_sides() {
        let hunks = "@@ -1,2 +1,2 @@\n a\n-b\n+c\n@@ -9 +9 @@\n-@@ x\n+é\n\\ No newline at end of file\n";
        assert_eq!(sides(hunks), [("a\nb\n".into(), "a\nc\n".into()), ("@@ x\n".into(), "é\n".into())]);
    }

    #[test]
    fn text_cannot_leave_its_markup() {
        assert_eq!(code("echo `id`\nrm x"), "`` echo `id`⏎rm x ``");
        assert_eq!(plain("![a](b) `c_d`\n# e"), "!\\[a\\](b) `c_d` \\# e");
    }
}
