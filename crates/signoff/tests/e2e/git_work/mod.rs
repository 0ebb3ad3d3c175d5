//! Git as part of the work: chores, what git brings into the tree, and what the receipt and undo say of it.

mod brought;
mod chores;
mod layouts;
mod lfs;
mod staged;
mod told;
mod unproved;
mod whole;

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

/// `main` and `topic` have parted. Each changed its own line of `poem.txt`, and both changed `clash.txt` on `clash`.
const BRANCHES: &str = "
    seq 9 > poem.txt; echo base > clash.txt; echo old > gone.txt; echo 'a = 1' > other.py; git add -A; git commit -qm Base
    git switch -qc topic; sed -i s/1/topic/ poem.txt; mkdir lib; echo new > lib/new.txt; ln -s poem.txt link
    git rm -q gone.txt; chmod +x calc.py; git add -A; git commit -qm Topic
    git switch -qc clash main; echo theirs > clash.txt; echo beside > beside.txt; git add -A; git commit -qm Clash
    git switch -q main; sed -i s/9/main/ poem.txt; echo ours > clash.txt; git commit -qam Main";
/// What a person would look at to see where the repository stands.
const STATE: &str = "git status --porcelain --branch; git ls-files -s; git stash list --format=%gd; git diff | grep '^[-+][a-z0-9]' || true";

fn branched(tier: &str) -> Project {
    let project = in_tier(calc(), tier);
    project.sh(BRANCHES);
    project
}

/// A chore of these steps, which a flag approves. It must exit with `code`.
#[track_caller]
fn doing(project: &Project, steps: impl IntoIterator<Item = Step>, code: i32) -> Run {
    project.model.push([propose(chore(&["git stash *"]))].into_iter().chain(steps).chain([say("Done.")]));
    run(project, &["--approve", "Go"]).exits(code)
}

fn short_hash(project: &Project, revision: &str) -> String {
    project.sh(&format!("git rev-parse --short=7 {revision}")).trim().to_owned()
}

/// Runs `commands` through Signoff in one project and by hand in its twin. Both must end alike, with no question.
#[track_caller]
fn assert_as_by_hand(make: impl Fn() -> Project, commands: &[&str]) {
    let (project, twin) = (make(), make());
    let run = doing(&project, commands.iter().map(|command| shell(command)), 0);
    for command in commands {
        twin.sh(&format!("export GIT_EDITOR=true; ({command}) || true"));
    }
    assert_eq!(project.sh(STATE), twin.sh(STATE), "{commands:?}: {:?}", outputs(&run));
    assert_eq!(run.events_of("approval_requested"), [] as [Value; 0], "{commands:?}");
    let receipt = run.event("receipt");
    assert_eq!((&receipt["files"], &receipt["flags"]), (&json!([]), &json!([])), "{commands:?}");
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
