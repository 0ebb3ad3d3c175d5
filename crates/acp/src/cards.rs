//! Plans, receipts and diffs in the forms that editors show: Markdown, and pairs of texts.

use std::path::Path;

use agent_client_protocol::v1::schema as acp;
pub use signoff_protocol::markdown::{code, fenced, text as plain};
use signoff_protocol::{
    Access, Attempt, Change, DraftCard, FileDiff, Finding, Plan, Receipt, ReceiptView, Target, markdown,
};

/// A formatter's sweep would bury the checks in an editor's narrow panel.
const MAX_RECEIPT_ROWS: usize = 100;

pub fn plan(plan: &Plan, findings: &[Finding]) -> String {
    let target = |target: &Target| match &target.to {
        Some(to) => format!("{} {} to {}", target.action, code(&target.path), code(to)),
        None => format!("{} {}", target.action, code(&target.path)),
    };
    let commands = |access| plan.commands_in(access).map(|command| code(command));
    [
        format!("## {}\n\n{}\n", plain(&plan.title), plan.instructions.trim()),
        plan.claim().map(|claim| format!("\n{claim}\n")).unwrap_or_default(),
        section("Files", plan.target_files.iter().map(target)),
        section("Checks", plan.checks.iter().map(|check| code(check))),
        section("Commands", commands(Access::Sandbox)),
        section("May use the network", commands(Access::Network)),
        section("May reach these hosts", plan.hosts.iter().map(|host| code(host))),
        section("May run outside the sandbox", commands(Access::Host)),
        section("For you to check", plan.manual_checks.iter().map(|check| plain(check))),
        section("Notes", findings.iter().map(|finding| plain(&finding.message))),
    ]
    .concat()
}

pub fn receipt(receipt: &Receipt, workspace: &Path) -> String {
    let view = ReceiptView::new(receipt, MAX_RECEIPT_ROWS);
    let body = markdown::receipt(&view, Some(workspace), |heading| format!("**{heading}**"));
    format!("## {}\n\n{body}", view.heading)
}

/// All of a draft's card but its diff.
pub fn draft(card: &DraftCard, workspace: &Path) -> String {
    let view = ReceiptView::new(&card.receipt, MAX_RECEIPT_ROWS);
    let paths = |heading: &str, paths: &[String]| section(heading, paths.iter().map(|path| code(path)));
    let attempt = |attempt: &Attempt| {
        let shown = if attempt.draft_id == card.draft_id { " (shown)" } else { "" };
        format!("Attempt {}{shown}: {}", attempt.number, plain(&attempt.summary()))
    };
    [
        format!("## {}\n", plain(&card.title)),
        paths("Conflicts: you have changed the same lines, so nothing was applied", &card.conflicts),
        format!("\n{}\n", markdown::receipt(&view, Some(workspace), |heading| format!("**{heading}**"))),
        paths("Installed packages change too", &card.dependencies),
        section("Attempts, best first", card.attempts.iter().filter(|_| card.attempts.len() > 1).map(attempt)),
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

/// One diff for each hunk: the protocol takes two texts, and the log keeps only the lines near a change.
pub fn diffs(file: &FileDiff, workspace: &Path) -> Vec<acp::ToolCallContent> {
    let diff = |(old, new): (String, String)| {
        acp::Diff::new(workspace.join(&file.path), new).old_text((file.change != Change::Created).then_some(old)).into()
    };
    let notes = notes(file).map(acp::ToolCallContent::from);
    notes.into_iter().chain(sides(&file.hunks).into_iter().map(diff)).collect()
}

/// What two texts cannot show, such as a rename or a change of line ends.
fn notes(file: &FileDiff) -> Option<String> {
    let renamed = file.renamed_from.iter().map(|from| format!("Renamed from {}", code(from)));
    let notes = file.hunks.lines().filter_map(|line| line.strip_prefix("\\ "));
    let notes: Vec<_> = renamed.chain(notes.filter(|note| !note.starts_with("No newline")).map(plain)).collect();
    (!notes.is_empty()).then(|| format!("{}: {}.", code(&file.path), notes.join(". ")))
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
}
