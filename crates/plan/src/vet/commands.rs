//! The rules for a plan's commands, and the hosts that they reach.

use signoff_gate::PlannedCommand;
use signoff_gate::shell::git_calls;
use signoff_protocol::{Access, Finding, HostPattern, Plan, first_line};
use signoff_workspace::Workspace;

use super::{error, note};

const MAX_QUOTED_CHARS: usize = 100;

/// A command that is known to need the network or the host is added to that list, so that the card says so.
pub(super) fn vet(plan: &mut Plan, workspace: &Workspace) -> Vec<Finding> {
    let bad_hosts = plan.hosts.iter().filter_map(|host| host.parse::<HostPattern>().err());
    let mut findings: Vec<_> = bad_hosts.map(|problem| error("invalid_host", format!("{problem}."))).collect();
    let listed: Vec<_> = plan.commands_with_access().into_iter().map(|(text, access)| (text.clone(), access)).collect();
    for (text, access) in listed {
        let quoted = first_line(&text, MAX_QUOTED_CHARS);
        match PlannedCommand::read(&text) {
            // One that cannot be read covers nothing, and its call is asked about.
            Err(_) if !plan.commands.contains(&text) && access == Access::Network => {}
            Err(problem) => findings.push(error("invalid_command", format!("The command `{quoted}` {problem}."))),
            Ok(command) => {
                findings.extend(command.loss.map(|loss| note("destroys_work", loss)));
                match if leaves_the_sandbox(&text, workspace) { Access::Host } else { command.needs } {
                    Access::Network if access == Access::Sandbox => plan.network_commands.push(text),
                    Access::Host if access == Access::Sandbox => plan.host_commands.push(text),
                    _ => {}
                }
            }
        }
    }
    findings
}

/// In this repository, as when the workspace is one of its folders, or a branch is to get an upstream.
fn leaves_the_sandbox(command: &str, workspace: &Workspace) -> bool {
    let Some(git) = workspace.git() else { return false };
    let mut writes = git_calls(command).into_iter().map(|call| git.writes_of(&call.words, false));
    writes.any(|it| it.settings || it.files.iter().any(|file| !file.starts_with(workspace.root())))
}
