//! The rules for a plan's checks.

use std::env;
use std::path::Path;

use signoff_gate::{Scope, shell};
use signoff_protocol::{Change, Finding, Plan, first_line};
use signoff_workspace::Workspace;

use super::{error, note};

const MAX_QUOTED_CHARS: usize = 100;

pub(super) fn vet(plan: &Plan, workspace: &Workspace) -> Vec<Finding> {
    if plan.checks.is_empty() {
        return vec![note("no_checks", "No checks: nothing will vouch for the change")];
    }
    let scope = Scope::new(plan, &|_| false);
    let will_exist = |program: &str| {
        if !program.contains('/') {
            return is_on_path(program, workspace.root());
        }
        let path = workspace.resolve(program).real;
        path.is_file() || workspace.relative(&path).is_some_and(|path| scope.covers(&path, Change::Created))
    };

    let mut findings = Vec::new();
    let mut follows_a_program = false;
    for check in &plan.checks {
        let quoted = first_line(check, MAX_QUOTED_CHARS);
        let programs = shell::programs(check).unwrap_or_else(|cause| {
            findings.push(error("invalid_check", format!("The check `{quoted}` is not valid shell: {cause}.")));
            Vec::new()
        });
        // `make && ./a.out`, a virtual environment and an install all bring programs that are not there yet.
        let finds_more = extends_path(check) || !plan.network_commands.is_empty();
        for program in programs {
            let missing = format!("The check `{quoted}` runs `{program}`, which");
            // After a `cd`, `../run.sh` arrives as `run.sh`.
            let is_at_root = check.contains(&format!("../{program}")) && will_exist(&format!("./{program}"));
            if is_at_root || will_exist(&program) {
                follows_a_program = true;
            } else if finds_more || (follows_a_program && program.contains('/')) {
                findings.push(note("program_not_there_yet", format!("{missing} is not there yet")));
            } else {
                let message = format!("{missing} neither exists nor is created by the plan.");
                findings.push(error("missing_program", message));
            }
        }
    }
    findings
}

/// A program that `check` looks for on the search path in vain. One in the workspace may yet be created.
pub fn not_installed(check: &str, root: &Path) -> Option<String> {
    let programs = shell::programs(check).ok().filter(|_| !extends_path(check))?;
    programs.into_iter().find(|program| !program.contains('/') && !is_on_path(program, root))
}

fn extends_path(check: &str) -> bool {
    check.contains("PATH=") || check.contains("/activate")
}

fn is_on_path(program: &str, root: &Path) -> bool {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|folder| root.join(folder).join(program).is_file())
}
