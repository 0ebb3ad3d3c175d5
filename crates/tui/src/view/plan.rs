//! The plan card.

use anstyle::Style;
use signoff_protocol::{
    Access, Action, FileDiff, Finding, Plan, PlanResponse, Resolver, Target, Waiver, result_before,
};

use super::{bullets, diff, note, rule, said, section};
use crate::markdown;
use crate::text::style::{self, ACCENT, BAD, BOLD, CAUTION, DIM, GOOD, PLAIN};
use crate::text::{Line, marked_prose};

/// What is known of a check before the change.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Baseline {
    NotRun,
    Running,
    CouldNotRun,
    /// `unwritten` is the test file for want of which it failed.
    Ran {
        exit_code: i32,
        unwritten: Option<String>,
    },
}

/// All but the checks, whose results come later. `earlier` is the plan that this one revises.
pub fn card(plan: &Plan, earlier: Option<&Plan>, findings: &[Finding], width: usize) -> Vec<Line> {
    let changes = earlier.map_or_else(Vec::new, |earlier| diff::changed_lines(&outline(earlier), &outline(plan)));
    let is_same = earlier == Some(plan);
    let heading = match earlier {
        Some(_) if is_same => "The same plan",
        Some(_) => "Revised plan",
        None => "Plan",
    };
    let mut lines = vec![rule(heading, ACCENT, width), Line::new(&plan.title, BOLD)];
    if !is_same {
        lines.push(Line::default());
        lines.extend(markdown::render(&plan.instructions, width));
    }
    lines.extend(plan.claim().into_iter().flat_map(|claim| [Line::default(), Line::new(claim, CAUTION)]));
    lines.extend(section("Changed since the last version", changes));
    lines.extend(section("Files", plan.target_files.iter().map(target)));
    lines.extend(section("Edits", plan.diffs().filter(|_| !is_same).flat_map(edit)));
    lines.extend(section("Commands", bullets("•", DIM, plan.commands_in(Access::Sandbox))));
    lines.extend(section("May use the network", bullets("•", CAUTION, plan.commands_in(Access::Network))));
    lines.extend(section("May reach these hosts", bullets("•", CAUTION, &plan.hosts)));
    lines.extend(section("May run outside the sandbox", bullets("•", CAUTION, plan.commands_in(Access::Host))));
    lines.extend(section("For you to check", bullets("☐", DIM, &plan.manual_checks)));
    let finding = |finding: &Finding| match finding.is_error() {
        true => marked_prose(Line::new("  ✗ ", BAD), &finding.message, PLAIN),
        false => marked_prose(Line::new("  ! ", CAUTION), &finding.message, PLAIN),
    };
    lines.extend(section("Notes", findings.iter().flat_map(finding)));
    lines
}

pub fn checks<'a>(checks: impl IntoIterator<Item = (&'a str, &'a Baseline)>) -> Vec<Line> {
    let row = |(command, baseline): (&str, &Baseline)| {
        let (text, style) = match baseline {
            Baseline::NotRun => ("not run yet".to_owned(), DIM),
            Baseline::Running => ("running…".to_owned(), DIM),
            Baseline::CouldNotRun => ("could not run".to_owned(), BAD),
            Baseline::Ran { exit_code, unwritten } => {
                let is_evidence = *exit_code != 0 && unwritten.is_none();
                (result_before(*exit_code, unwritten.as_deref()), if is_evidence { CAUTION } else { DIM })
            }
        };
        Line::new("  ", PLAIN).margin().and(command, PLAIN).and("  ", PLAIN).and(text, style)
    };
    section("Checks", checks.into_iter().map(row))
}

pub fn resolution(by: Resolver, response: &PlanResponse) -> Vec<Line> {
    if response.approved {
        let mode = response.mode.unwrap_or(signoff_protocol::Mode::Build);
        let line = Line::new("✓ ", GOOD).margin().and("Approved", GOOD.bold()).and(" · ", DIM);
        let line = line.and(mode.to_string(), style::of_mode(mode));
        return vec![extras(response).iter().fold(line, |line, extra| line.and(" · ", DIM).and_prose(extra, DIM))];
    }
    let comments = response.comments.iter().map(|comment| format!("Line {}: {}", comment.line, comment.text));
    let feedback: Vec<_> = response.feedback.iter().cloned().chain(comments).collect();
    match by {
        Resolver::Person if !feedback.is_empty() => said(&feedback.join("\n")),
        Resolver::Person => note("The plan was dropped."),
        _ => note("The plan was not approved."),
    }
}

/// How a response departs from the plan as proposed, a phrase each.
pub fn extras(response: &PlanResponse) -> Vec<String> {
    let waivers = response.waivers.iter().map(|(command, waiver)| format!("`{command}` {}", waived(*waiver)));
    let edited = response.plan.as_ref().map(|_| "as you edited it".to_owned());
    let model = response.model.as_ref().map(|model| format!("with {model}"));
    let fresh = response.fresh_context.then(|| "fresh context".to_owned());
    edited.into_iter().chain(model).chain(fresh).chain(waivers).collect()
}

pub fn waived(waiver: Waiver) -> &'static str {
    match waiver {
        Waiver::Skip => "skipped",
        Waiver::KnownToFail => "known to fail",
    }
}

fn target(target: &Target) -> Line {
    let style: Style = match target.action {
        Action::Create => GOOD,
        Action::Modify | Action::Rename => ACCENT,
        Action::Delete => BAD,
    };
    Line::new(format!("  {}  ", target.action), style).and(destination(target), PLAIN).verbatim()
}

fn edit(file: &FileDiff) -> Vec<Line> {
    [Line::new("  ", PLAIN).and(&file.path, PLAIN).verbatim()].into_iter().chain(diff::hunks(file)).collect()
}

fn destination(target: &Target) -> String {
    target.to.as_ref().map_or_else(|| target.path.clone(), |to| format!("{} → {to}", target.path))
}

/// The plan as lines to compare.
fn outline(plan: &Plan) -> String {
    let files = plan.target_files.iter().map(|target| format!("{} {}", target.action, destination(target)));
    let lists = [
        ("check", &plan.checks),
        ("manual check", &plan.manual_checks),
        ("command", &plan.commands),
        ("network", &plan.network_commands),
        ("reach", &plan.hosts),
        ("host", &plan.host_commands),
    ];
    let lists = lists.into_iter().flat_map(|(kind, list)| list.iter().map(move |entry| format!("{kind}: {entry}")));
    let claim = plan.claim().map(str::to_owned);
    [plan.title.clone(), plan.instructions.clone()]
        .into_iter()
        .chain(claim)
        .chain(files)
        .chain(lists)
        .collect::<Vec<_>>()
        .join("\n")
}
