//! `signoff undo` and `--worktree`.

use super::*;

const GIT_STATE: &str = "git for-each-ref; git stash list; git ls-files --stage";

#[test]
fn undo_previews_spares_the_users_edits_and_can_be_undone() {
    let project = calc().file("a/one", "1").file("b/two", "2").git();
    let project =
        project.script([fix_calc().and(shell("rm -r a && ln -s calc.py link && chmod +x test_calc.py")), say("Done.")]);
    let git = project.sh(GIT_STATE);
    run_in(&project, "accept-edits", 0);
    project.write("b/two", "mine");

    assert_contains!(project.run(&["undo"]).exits(3).stdout, "+    return sum(range(n))");
    assert_eq!(project.read("calc.py"), FIXED);
    project.run(&["undo", "--yes"]).exits(0);
    assert_eq!(project.sh("git status --porcelain"), " M b/two\n");
    assert_eq!(project.sh(GIT_STATE), git);
    project.run(&["redo", "--yes"]).exits(0);
    assert!(project.read("calc.py") == FIXED && project.exists("link") && !project.exists("a"));
}

#[test]
fn a_conflict_is_reported_and_never_overwritten() {
    let project = project().file("calc.py", BROKEN).script([fix_calc().and(write("new.py", "")), say("Done.")]);
    assert_contains!(project.run(&["undo", "--yes"]).exits(0).stderr, "nothing to undo");
    run_in(&project, "accept-edits", 0);
    let mine = FIXED.replace("n + 1", "n + 5");
    project.write("calc.py", &mine);
    assert_contains!(project.run(&["undo", "--yes"]).exits(1).stdout, "conflict, left as it is: calc.py");
    assert!(project.read("calc.py") == mine && !project.exists("new.py"));
}

#[test]
fn a_worktree_keeps_the_work_on_its_own_branch() {
    for tier in tiers() {
        let project =
            in_tier(calc(), tier).config("[worktree]\ncopy = [\"local.ini\"]\nsetup = \"cp local.ini ready.ini\"");
        let project = project.file(".gitignore", "*.ini\n").git().file("local.ini", "copied");
        let project = project.script([
            propose(calc_plan()),
            fix_calc(),
            shell("cat ready.ini && git commit -qam Fix"),
            say("Done."),
        ]);
        let run = run(&project, &["--worktree", "--approve", "Go"]).exits(0);
        assert_eq!(outputs(&run)[2], "copied");
        assert_eq!(project.read("calc.py"), BROKEN);
        let branch = project.sh("git branch --list 'signoff/*' --format='%(refname:short)'");
        assert_contains!(run.stderr, format!("The work is on the branch {}", branch.trim()));
        assert_eq!(project.sh(&format!("git show {}:calc.py", branch.trim())), FIXED);
    }
}

#[test]
fn a_worktree_without_work_is_removed_and_its_plan_is_kept() {
    let project = calc().script([propose(calc_plan()), fix_calc(), say("Fixed.")]);
    project.run(&["run", "--worktree", "Go"]).exits(3);
    assert_eq!(project.sh("git branch --format='%(refname:short)'"), "main\n");
    assert_contains!(project.run(&["apply", "--worktree"]).exits(0).stderr, "The work is on the branch");
    assert_contains!(super::project().run(&["run", "--worktree", "Go"]).exits(2).stderr, "needs a git repository");
}
