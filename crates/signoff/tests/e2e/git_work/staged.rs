//! Putting a stray back also unstages it, and keeps what the user had staged.

use super::*;

const STAGED_AND_NOT: &str = "git status --porcelain; git ls-files -s; git diff";

#[test]
fn the_index_is_as_the_user_left_it() {
    let strays = [
        "echo stray >> other.py; git add -A",
        "echo stray >> other.py; git add -A; echo more >> other.py",
        "git mv other.py moved.py",
        "git rm -qf other.py",
        "mkdir new; echo stray > new/file.txt; git add new",
    ];
    let users = ["true", "echo staged >> other.py; git add other.py; echo unstaged >> other.py"];
    for (tier, stray) in tiers().flat_map(|tier| strays.map(|stray| (tier, stray))) {
        for users_work in users.into_iter().filter(|work| *work == "true" || !stray.contains("git rm")) {
            let project = branched(tier);
            project.sh(users_work);
            let before = project.sh(STAGED_AND_NOT);
            doing(&project, [shell(stray)], 3);
            assert_eq!(project.sh(STAGED_AND_NOT), before, "{stray} after {users_work}");
        }
    }
}

#[test]
fn planned_work_and_what_git_brought_stay_staged() {
    let project = branched("auto");
    project.model.push([propose(calc_plan()), fix_calc(), shell("echo stray >> other.py; git add -A"), say("Done.")]);
    run(&project, &["--approve", "Go"]).exits(3);
    assert_eq!(project.sh("git status --porcelain"), "M  calc.py\n");

    for command in ["git switch topic", "git merge --no-commit topic"] {
        let (project, twin) = (branched("auto"), branched("auto"));
        doing(&project, [shell(&format!("{command}; echo stray >> poem.txt; git add -A"))], 3);
        twin.sh(command);
        assert_eq!(project.sh(STATE), twin.sh(STATE), "{command}");
    }
}

#[test]
fn a_locked_index_is_named() {
    let project = branched("auto");
    let run = doing(&project, [shell("echo stray >> other.py; git add -A; touch .git/index.lock")], 3);
    assert_contains!(run.stdout, "other.py (it is still staged");
}
