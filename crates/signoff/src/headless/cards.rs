//! The plan card, as text.

use std::collections::HashMap;

use signoff_protocol::{Access, Finding, Plan, result_before};

use crate::output::{BOLD, DIM, YELLOW, one_line, paint, plain};

const NOT_TRIED: &str = "not tried yet";

pub struct Card {
    pub plan: Plan,
    pub findings: Vec<Finding>,
    /// Each check's result before the change, in words.
    pub tried: HashMap<String, String>,
}

fn row(label: &str, text: &str) -> String {
    format!("  {} {text}", paint(DIM, format!("{label:<9}")))
}

fn rows<'a>(label: &'a str, texts: &'a [String]) -> impl Iterator<Item = String> {
    texts.iter().map(move |text| row(label, &one_line(text)))
}

pub fn before(exit_code: Option<i32>, unwritten: Option<&str>) -> String {
    exit_code.map_or_else(|| NOT_TRIED.to_owned(), |code| one_line(&result_before(code, unwritten)))
}

impl Card {
    pub fn text(&self) -> String {
        let Plan { title, instructions, target_files, manual_checks, .. } = &self.plan;
        let mut lines = vec![paint(BOLD, format!("Plan: {title}")), plain(instructions), String::new()];
        lines.extend(self.plan.claim().map(|claim| row("claim", claim)));
        lines.extend(target_files.iter().map(|target| {
            let to = target.to.as_ref().map(|to| format!(" → {to}")).unwrap_or_default();
            row(&target.action.to_string(), &one_line(&format!("{}{to}", target.path)))
        }));
        for diff in self.plan.diffs() {
            lines.push(row("edit", &one_line(&diff.path)));
            lines.extend(plain(&diff.hunks).lines().map(|line| format!("    {line}")));
        }
        lines.extend(self.plan.commands_with_access().into_iter().map(|(command, access)| {
            let label = match access {
                Access::Sandbox => "command",
                Access::Network => "network",
                Access::Host => "host",
            };
            row(label, &one_line(command))
        }));
        lines.extend(rows("reach", &self.plan.hosts).chain(rows("by hand", manual_checks)));
        lines.extend(Some(self.evidence()).filter(|evidence| !evidence.is_empty()));
        lines.join("\n")
    }

    /// What trying the checks and vetting found.
    pub fn evidence(&self) -> String {
        let checks = self.plan.checks.iter().map(|check| {
            let result = self.tried.get(check).map_or(NOT_TRIED, String::as_str);
            row("check", &format!("{}  {}", one_line(check), paint(DIM, format!("({result})"))))
        });
        let notes = self.findings.iter().map(|finding| row("note", &paint(YELLOW, one_line(&finding.message))));
        checks.chain(notes).collect::<Vec<_>>().join("\n")
    }
}
