//! The plan and the receipt, as text.

use std::collections::HashMap;

use signoff_protocol::{Change, Finding, Plan, Receipt, ReceiptCheck, ReceiptStatus, Waiver, counted};

use crate::output::{BOLD, DIM, GREEN, RED, YELLOW, one_line, paint, plain};

pub struct Card {
    pub plan: Plan,
    pub findings: Vec<Finding>,
    /// Each check's exit code before the change.
    pub tried: HashMap<String, Option<i32>>,
}

fn row(label: &str, text: &str) -> String {
    format!("  {} {text}", paint(DIM, format!("{label:<9}")))
}

fn rows<'a>(label: &'a str, texts: &'a [String]) -> impl Iterator<Item = String> {
    texts.iter().map(move |text| row(label, &one_line(text)))
}

pub fn before(exit_code: Option<i32>) -> &'static str {
    match exit_code {
        Some(0) => "passes already",
        Some(_) => "fails now",
        None => "not tried yet",
    }
}

impl Card {
    pub fn text(&self) -> String {
        let Plan { title, instructions, target_files, manual_checks, network_commands, .. } = &self.plan;
        let mut lines = vec![paint(BOLD, format!("Plan: {title}")), plain(instructions), String::new()];
        lines.extend(self.plan.claim().map(|claim| row("claim", claim)));
        lines.extend(target_files.iter().map(|target| {
            let to = target.to.as_ref().map(|to| format!(" → {to}")).unwrap_or_default();
            row(&target.action.to_string(), &one_line(&format!("{}{to}", target.path)))
        }));
        lines.extend(rows("network", network_commands).chain(rows("by hand", manual_checks)));
        lines.extend(Some(self.evidence()).filter(|evidence| !evidence.is_empty()));
        lines.join("\n")
    }

    /// What trying the checks and vetting found.
    pub fn evidence(&self) -> String {
        let checks = self.plan.checks.iter().map(|check| {
            let result = before(self.tried.get(check).copied().flatten());
            row("check", &format!("{}  {}", one_line(check), paint(DIM, format!("({result})"))))
        });
        let notes = self.findings.iter().map(|finding| row("note", &paint(YELLOW, one_line(&finding.message))));
        checks.chain(notes).collect::<Vec<_>>().join("\n")
    }
}

pub fn receipt(receipt: &Receipt) -> String {
    let colour = match receipt.status {
        ReceiptStatus::Passed => GREEN,
        ReceiptStatus::Failed => RED,
        ReceiptStatus::Unverified => YELLOW,
    };
    let mut lines = vec![paint(colour.bold(), format!("Receipt: {}", receipt.status))];
    lines.extend(receipt.files.iter().map(|file| {
        let size = match file.change {
            Change::Untouched => String::new(),
            _ => paint(DIM, format!("  +{} -{}", file.lines_added, file.lines_removed)),
        };
        let is_stray = receipt.title.is_some() && !file.planned;
        let stray = if is_stray { paint(YELLOW, "  not in the plan") } else { String::new() };
        row(&file.change.to_string(), &format!("{}{size}{stray}", one_line(&file.path)))
    }));
    lines.extend(receipt.checks.iter().map(check));
    lines.extend(rows("by hand", &receipt.manual_checks));
    lines.extend(rows("accepted", &receipt.amendments));
    lines.extend(rows("refused", &receipt.refusals));
    lines.extend(rows("unconfined", &receipt.unconfined_commands));
    lines.extend(receipt.flags.iter().map(|flag| row("flag", &paint(YELLOW, one_line(flag)))));
    let repairs = match receipt.repair_rounds {
        0 => String::new(),
        rounds => format!("{}, ", counted(rounds as usize, "repair round")),
    };
    lines.push(paint(DIM, format!("  {repairs}{}, {:.0} s", receipt.usage, receipt.seconds)));
    lines.join("\n")
}

fn check(check: &ReceiptCheck) -> String {
    let before = match check.before {
        Some(0) => "passed before, ",
        Some(_) => "failed before, ",
        None => "",
    };
    let after = match (check.waiver, check.after) {
        (Some(Waiver::Skip), _) => paint(YELLOW, "skipped"),
        (_, None) => paint(YELLOW, "did not run"),
        (_, Some(0)) => paint(GREEN, "passes now"),
        (_, Some(code)) => paint(RED, format!("fails now (exit {code})")),
    };
    row("check", &format!("{}  {}{after}", one_line(&check.command), paint(DIM, before)))
}
