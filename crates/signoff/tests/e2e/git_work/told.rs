//! What the receipt and undo say of git.

use super::*;

/// The commands that undo gives, in its order.
fn ways_back(project: &Project) -> Vec<String> {
    let notes = project.run(&["undo", "--json"]).events()[0]["notes"].clone();
    let command = |note: &Value| Some(note.as_str()?.split_once("; `")?.1.split_once('`')?.0.to_owned());
    notes.as_array().unwrap().iter().filter_map(command).collect()
}

#[test]
fn the_receipt_names_commits_and_where_head_went() {
    for tier in tiers() {
        let project = branched(tier).file("calc.py", FIXED);
        let steps = ["git switch -c fix", "git commit -am 'Count n'", "git tag made", "git rebase topic"];
        let receipt = doing(&project, steps.map(shell), 0).event("receipt");
        let (made, now) = (short_hash(&project, "made"), short_hash(&project, "HEAD"));
        let expected = json!([
            "Made the branch `fix`",
            "HEAD moved from `main` to `fix`",
            format!("Committed `{made}`: Count n"),
            format!("HEAD of `fix` moved from `{made}` to `{now}`, by a rebase"),
            "Git changed these, and undo leaves them: calc.py, gone.txt, lib/new.txt, link, poem.txt",
        ]);
        assert_eq!(receipt["git"], expected);
    }
}

#[test]
fn a_commit_gets_a_receipt_without_a_plan_and_in_words() {
    let project = calc().file("calc.py", FIXED).script([shell("git commit -qam 'Count n'"), say("Done.")]);
    let shown = project.run(&["run", "--mode", "accept-edits", "--report", "../outside/report.md", "Commit"]).exits(0);
    for text in [format!("{}{}", shown.stdout, shown.stderr), project.read("../outside/report.md")] {
        assert_contains!(text, "Nothing to check");
        assert_contains!(text, &short_hash(&project, "HEAD"));
    }
}

#[test]
fn a_stash_that_a_failing_test_leaves_behind_is_told_to_the_model_and_the_user() {
    for (tier, mode) in tiers().flat_map(|tier| [(tier, "--approve"), (tier, "--mode=accept-edits")]) {
        let plan = (mode == "--approve").then(|| propose(chore(&["git log *"])));
        let steps = [shell(&format!("git stash && {CHECK} && git stash pop")), say("Done.")];
        let project = in_tier(calc(), tier).file("calc.py", FIXED).script(plan.into_iter().chain(steps));
        let receipt = run(&project, &[mode, "Go"]).exits(0).event("receipt");
        assert_contains!(project.model.requests().last().unwrap().news(), "run `git stash pop` before you finish");
        assert_contains!(receipt["git"], "Uncommitted changes were left in `stash@{0}`");
        assert_eq!(ways_back(&project), ["git stash pop"]);
        project.sh("git stash pop");
        assert_eq!(project.read("calc.py"), FIXED);
    }
}

#[test]
fn a_stash_that_was_popped_again_is_not_told() {
    let project = calc().file("calc.py", FIXED);
    assert_eq!(doing(&project, ["git stash", "git stash pop"].map(shell), 0).event("receipt")["git"], Value::Null);
}

#[test]
fn an_operation_in_progress_is_told() {
    for operation in ["rebase", "merge", "cherry-pick"] {
        let receipt = doing(&branched("auto"), [shell(&format!("git {operation} clash"))], 0).event("receipt");
        assert_contains!(
            receipt["git"],
            &format!("A `git {operation}` is in progress, and stopped at conflicts in clash.txt")
        );
    }
}

#[test]
fn the_commands_that_undo_gives_lead_back() {
    let cases = [
        "git switch topic",
        "git checkout --detach topic",
        "git commit --allow-empty -m one; git commit --allow-empty -m two",
        "git commit --amend -m other",
        "git rebase topic",
        "git merge topic",
        "git rebase clash",
        "git reset --soft HEAD~",
        "git switch -c new && git commit --allow-empty -m one",
        "git branch -f topic clash",
        "git update-ref -d refs/heads/topic",
    ];
    for command in cases {
        let project = branched("auto");
        let state = format!("git for-each-ref; {STATE}");
        let before = project.sh(&state);
        doing(&project, [shell(command)], 0);
        let ways = ways_back(&project);
        ways.iter().for_each(|way| _ = project.sh(way));
        assert_eq!(project.sh(&state), before, "{command}: {ways:?}");
    }
}

#[test]
fn undo_tells_of_a_commit_in_a_later_turn_and_blames_none_where_none_was_made() {
    let project = calc().script([fix_calc(), say("Done."), shell("git commit -qam Fix"), say("Done.")]);
    run_in(&project, "accept-edits", 0);
    assert_lacks!(project.run(&["undo"]).exits(3).stdout, "commit");
    run_in(&project, "accept-edits", 0);
    assert_contains!(project.run(&["undo"]).exits(3).stdout, &format!("the commit `{}`", short_hash(&project, "HEAD")));

    let project = branched("auto");
    let run =
        doing(&project, [shell("git switch topic"), shell("sed -i s/1/2/ other.py; git checkout main -- poem.txt")], 3);
    assert_lacks!(format!("{}{}", run.event("receipt")["git"], project.run(&["undo"]).stdout), "commit");
    assert_lacks!(run.stdout, "The commit");
}

#[test]
fn a_commit_that_the_user_makes_during_a_command_is_not_the_agents() {
    for tier in tiers() {
        let wait = "git status; touch out/started; until [ -e out/go ]; do sleep 0.01; done";
        let project = in_tier(calc(), tier).file(".gitignore", "/out\n").file("out/keep", "").git();
        let project = project.script([fix_calc(), shell(wait), say("Done.")]);
        let running = project.spawn(&["run", "--json", "--mode", "accept-edits", "Go"]);
        wait_until("the command runs", || project.exists("out/started"));
        project.sh("git commit -qam Mine; touch out/go");
        assert_eq!(running.finish().exits(0).event("receipt")["git"], Value::Null);
    }
}
