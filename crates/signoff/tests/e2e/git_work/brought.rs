//! What git itself brings into the tree is no amendment. What the agent slips in with it still is.

use super::*;

const MY_WORK: &str = "sed -i s/5/mine/ poem.txt; echo idea > idea.txt";

#[test]
fn the_files_that_come_with_another_head_stay() {
    let cases: [&[&str]; 12] = [
        &["git switch topic"],
        &["git checkout --detach topic"],
        &["git rebase topic"],
        &["git merge topic"],
        &["git merge --no-commit topic", "git commit -m Merge"],
        &["git merge --no-commit topic && git commit -m Merge"],
        &["git merge --squash topic", "git commit -m Squash"],
        &["git merge --squash topic && git commit -m Squash"],
        &["git cherry-pick topic"],
        &["git cherry-pick -n topic"],
        &["git switch topic && git rebase main && git switch main && git merge topic"],
        &["git pull --no-rebase . topic"],
    ];
    for (tier, commands) in tiers().flat_map(|tier| cases.map(|commands| (tier, commands))) {
        assert_as_by_hand(|| branched(tier), commands);
    }
}

#[test]
fn the_users_uncommitted_work_goes_into_a_stash_and_comes_back() {
    let cases: [&[&str]; 7] = [
        &["git stash"],
        &["git stash -u", "git switch topic", "git stash pop"],
        &["git stash -u && git switch topic && git stash pop"],
        &["git stash -u", "git stash apply"],
        &["git rebase --autostash topic"],
        &["git rebase --autostash clash", "git rebase --abort"],
        &["git stash", "git switch topic && git stash pop && git commit -am Mine"],
    ];
    for (tier, commands) in tiers().flat_map(|tier| cases.map(|commands| (tier, commands))) {
        let with_work = || {
            let project = branched(tier);
            project.sh(MY_WORK);
            project
        };
        assert_as_by_hand(with_work, commands);
    }
}

#[test]
fn a_conflict_is_left_resolved_or_called_off_without_a_question() {
    let cases: [&[&str]; 7] = [
        &["git merge clash"],
        &["git merge clash", "git merge --abort"],
        &["git rebase clash", "git rebase --abort"],
        &["git rebase clash", "git rebase --skip"],
        &["git cherry-pick clash", "git cherry-pick --abort"],
        &["git rebase clash", "echo both > clash.txt && git add clash.txt && git rebase --continue"],
        &["git merge clash", "git checkout --theirs clash.txt", "git add clash.txt", "git commit --no-edit"],
    ];
    for (tier, commands) in tiers().flat_map(|tier| cases.map(|commands| (tier, commands))) {
        assert_as_by_hand(|| branched(tier), commands);
    }
}

#[test]
fn a_rebase_with_a_conflict_costs_one_approval_and_undo_brings_no_markers_back() {
    for tier in tiers().chain(["off"]) {
        let project = branched(tier).script([
            propose(chore(&["git rebase *", "git add *"])),
            shell("git rebase clash"),
            read("clash.txt"),
            write("clash.txt", "both\n"),
            shell("git add clash.txt && git rebase --continue"),
            say("Done."),
        ]);
        let receipt = of_type(&approved_once(&project), "receipt").remove(0);
        assert_contains!(receipt["git"], "Resolved the conflicts in clash.txt");
        project.run(&["undo", "--yes"]).exits(1);
        assert_eq!(project.sh("git status --porcelain; cat clash.txt beside.txt"), "both\nbeside\n");
    }
}

#[test]
fn a_stray_is_one_however_git_carries_it() {
    let stray = "sed -i s/1/2/ other.py";
    let on_a_branch = format!("git switch -c side && {stray} && git commit -am x && git switch main");
    let cases = [
        vec![format!("{stray} && git commit -am x")],
        vec![format!("{stray} && git commit -am x && git rebase topic")],
        vec![format!("git switch topic && {stray}")],
        vec![format!("{stray} && git stash && git stash pop")],
        vec![format!("{stray} && git stash"), "git stash pop".into()],
        vec![format!("{on_a_branch} && git merge side")],
        vec![format!("{on_a_branch} && git commit --allow-empty -m y && git merge side")],
        vec![on_a_branch.clone(), "git merge side".into()],
        vec!["git merge clash".into(), format!("{stray} && git add -A && git commit -m x")],
    ];
    for (tier, commands) in tiers().flat_map(|tier| cases.iter().map(move |commands| (tier, commands))) {
        let project = branched(tier);
        let run = doing(&project, commands.iter().map(|command| shell(command)), 3);
        assert_eq!(run.event("changes_put_back")["paths"], json!(["other.py"]), "{commands:?}");
        assert_eq!(project.read("other.py"), "a = 1\n");
    }
}

#[test]
fn a_stray_in_a_file_that_git_brought_is_put_back_to_gits_version() {
    for stray in ["sed -i s/5/stray/ poem.txt", "echo stray > poem.txt", "rm poem.txt", "echo stray > gone.txt"] {
        let project = branched("auto");
        doing(&project, [shell(&format!("git switch topic && {stray}"))], 3);
        assert_eq!(project.sh("git status --porcelain --branch"), "## topic\n", "{stray}");
    }
}

#[test]
fn a_stray_that_is_left_on_another_branch_is_named() {
    let project = branched("auto");
    let run =
        doing(&project, [shell("git switch topic; sed -i s/1/2/ other.py; git commit -am x; git switch main")], 0);
    let flag = format!("`{}` holds changes outside the plan, to: other.py", short_hash(&project, "topic"));
    assert_eq!(run.event("receipt")["flags"], json!([flag]));
}

#[test]
fn checks_start_no_repair_on_another_branch() {
    let leave = || shell("git commit -qam Fix && git switch -q clash");
    let project = branched("auto").script([propose(calc_plan()), fix_calc(), leave(), say("Done.")]);
    let in_one_turn = run(&project, &["--approve", "Go"]).exits(0);
    assert_eq!(in_one_turn.event("receipt")["status"], "unverified");
    assert_contains!(in_one_turn.event("receipt")["flags"], "The work is on another branch now");

    let later = branched("auto").script([propose(calc_plan()), fix_calc(), say("Done."), leave(), say("Done.")]);
    run(&later, &["--approve", "Go"]).exits(0);
    let next_turn = run(&later, &["--continue", "--mode", "build", "Commit, and go to clash"]).exits(0);
    for (project, run) in [(project, in_one_turn), (later, next_turn)] {
        assert!(run.events_of("repair_started").is_empty());
        assert_eq!(project.sh("git status --porcelain --branch"), "## clash\n");
    }
}

#[test]
fn checks_still_run_where_the_work_came_along() {
    let merge = shell("git commit -qam Fix && git switch -q topic && git merge -q main");
    let project = branched("auto").script([propose(calc_plan()), fix_calc(), merge, say("Done.")]);
    assert_eq!(run(&project, &["--approve", "Go"]).exits(0).event("receipt")["status"], "passed");
}
