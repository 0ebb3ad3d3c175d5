//! Git as part of the work: chores, what git brings into the tree, and what the receipt and undo say of it.

mod chores;

use super::*;

/// A plan that has these commands and no files.
fn chore(commands: &[&str]) -> Value {
    json!({
        "title": "Do the chore",
        "instructions": "Run the listed commands as the task asks.",
        "target_files": [],
        "commands": commands,
    })
}

fn on_host(command: &str) -> Step {
    call("run_shell", json!({"command": command, "access": "host"}))
}

/// Gives the repository an `origin` on disk, outside the workspace.
fn with_origin(project: Project) -> Project {
    project.sh("git clone -q --bare . ../outside/origin.git && git remote add origin \"$PWD/../outside/origin.git\"");
    project.sh("git fetch -q origin");
    project
}

/// One turn in which a person approves the plan. Gives its events, and fails at any further question.
fn approved_once(project: &Project) -> Vec<Value> {
    let served = project.serve(&[]);
    let mut client = served.connect();
    client.say("Go");
    client.approve();
    let last = client.until_match(|event| event["type"] == "turn_finished" || event["type"] == "approval_requested");
    assert_eq!(last["type"], "turn_finished", "{last}");
    client.events().to_vec()
}
