//! Repositories that keep some files in Git LFS.

use super::*;

const TABLE: &str = "name,count\napples,3\n";

/// `install` is `--local`, or empty for the user's settings. The branch `topic` has another table.
fn with_lfs(tier: &str, install: &str) -> Project {
    let project = in_tier(calc(), tier);
    project.sh(&format!("git lfs install {install}; git lfs track '*.csv'; git lfs track '*.bin'"));
    let project = project.file("table.csv", TABLE).git();
    project.sh(
        "git switch -qc topic; echo pears,4 >> table.csv; git commit -qam Topic; git switch -q main; touch table.csv",
    );
    project
}

#[test]
fn a_worktree_has_the_content_and_is_removed_if_it_holds_nothing_new() {
    for install in ["", "--local"] {
        let project = with_lfs("auto", install).script([shell("cat table.csv; git status --short"), say("Done.")]);
        let run = run(&project, &["--worktree", "--mode", "accept-edits", "Go"]).exits(0);
        assert_contains!(outputs(&run)[0], "apples,3");
        assert_lacks!(outputs(&run)[0], "M table.csv");
        assert_eq!(project.sh("git branch --list 'signoff/*'"), "");
    }
}

#[test]
fn a_file_that_was_only_touched_is_not_taken_for_changed() {
    let plan = plan(&[("table.csv", "modify")], &["true"]);
    let steps = [read("table.csv"), propose(plan), shell("echo other > table.csv"), say("Done.")];
    let project = with_lfs("auto", "--local").script(steps);
    let run = run(&project, &["--approve", "Go"]).exits(0);
    assert_lacks!(run.event("plan_proposed")["findings"], "ncommitted");
    assert_lacks!(project.model.request(0).body(), "M table.csv");
}

#[test]
fn content_comes_with_its_branch_and_a_stray_is_put_back_to_content() {
    for tier in tiers() {
        assert_as_by_hand(|| with_lfs(tier, ""), &["git switch topic", "git switch main", "git merge topic"]);
        let project = with_lfs(tier, "");
        doing(&project, [shell("git switch topic && echo stray >> table.csv")], 3);
        assert_eq!(project.read("table.csv"), format!("{TABLE}pears,4\n"));
    }
}

#[test]
fn a_file_that_is_too_large_to_copy_comes_with_its_branch_too() {
    let project = with_lfs("auto", "");
    project.sh("git switch -qc large; head -c 17000000 /dev/zero > large.bin; git add -A; git commit -qm Large");
    project.sh("git switch -q main");
    doing(&project, [shell("git switch large")], 0);
    assert_eq!(project.sh("git status --porcelain; wc -c < large.bin"), "17000000\n");
}

#[test]
fn verify_compares_content_with_content() {
    let project = with_lfs("auto", "--local");
    project.sh("git switch -q topic");
    let receipt = project.run(&["verify", "--json", "--check", "true"]).event("receipt");
    let file = &receipt["files"][0];
    assert_eq!(
        (&file["path"], &file["lines_added"], &file["lines_removed"]),
        (&json!("table.csv"), &json!(1), &json!(0))
    );
}

#[test]
fn a_repository_cannot_make_signoff_run_a_program_through_lfs() {
    for setting in ["filter.lfs.process", "lfs.extension.x.clean", "lfs.extension.x.smudge"] {
        let project = with_lfs("auto", "--local").script([say("Done.")]);
        project.sh(&format!("git config {setting} 'touch {}'", project.outside().join("ran").display()));
        run(&project, &["--worktree", "Go"]).exits(0);
        assert!(!project.exists("../outside/ran"), "{setting}");
    }
}
