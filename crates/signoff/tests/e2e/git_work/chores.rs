//! Plans that have commands and no files.

use super::*;

#[test]
fn a_commit_needs_no_target() {
    for tier in tiers() {
        let script = [propose(chore(&["git commit *"])), shell("git commit -qam 'Count n'"), say("Done.")];
        let project = in_tier(calc(), tier).file("calc.py", FIXED).script(script);
        let run = run(&project, &["--approve", "Commit this"]).exits(0);
        assert_eq!(run.event("plan_proposed")["findings"], json!([]));
        assert_eq!(run.event("receipt")["flags"], json!([]));
        assert_eq!(project.sh("git log -1 --format=%s; git status --porcelain"), "Count n\n");
    }
}

#[test]
fn the_card_says_what_each_command_needs_and_the_saved_plan_keeps_it() {
    let plan = chore(&["git commit *", "npm install *", "git push *", "gh pr create *", "git branch -D old"]);
    let project = calc().script([propose(plan), say("Waiting.")]);
    let shown = project.run(&["run", "Open a pull request"]).exits(3);
    let rows = [
        "command   git commit *",
        "network   npm install *",
        "host      git push *",
        "host      gh pr create *",
        "deletes a branch that may not be merged",
    ];
    for row in rows {
        assert_contains!(format!("{}{}", shown.stdout, shown.stderr), row);
    }

    project.model.push([say("Done.")]);
    let applied = project.run(&["apply", "--json"]).exits(0);
    assert_eq!(applied.event("plan_proposed")["plan"]["host_commands"], json!(["git push *", "gh pr create *"]));
}

#[test]
fn one_approval_covers_the_host_a_stash_and_a_loss_that_is_spelt_out() {
    for tier in tiers().chain(["off"]) {
        let plan = chore(&["git commit *", "git push *", "git branch -D old", "git stash *"]);
        let steps = [shell("git commit -qam x"), on_host("git push -q origin HEAD:new"), shell("git branch -D old")];
        let script = [propose(plan)].into_iter().chain(steps).chain([shell("git stash -q"), say("Done.")]);
        let project = with_origin(in_tier(calc(), tier)).file("calc.py", FIXED).script(script);
        project.sh("git branch old");
        approved_once(&project);
        assert_eq!(project.sh("git -C ../outside/origin.git log -1 --format=%s new; git branch --list old"), "x\n");
    }
}

#[test]
fn approval_covers_no_more_than_the_card_showed() {
    let beyond = [
        on_host("git commit --allow-empty -m x"),
        on_host("git push origin HEAD && touch made"),
        on_host("git push --receive-pack='touch made' origin HEAD"),
        shell("git branch -D old"),
    ];
    for step in beyond {
        let plan = chore(&["git commit *", "git push *", "git branch *"]);
        let project = with_origin(calc()).script([propose(plan), step, say("Done.")]);
        let served = project.serve(&[]);
        let mut client = served.connect();
        client.say("Go");
        client.approve();
        client.answer("no");
        client.finish();
        assert_eq!(client.of("tool_decided")[1]["decision"], "deny");
    }
}

#[test]
fn a_flag_approves_neither_the_host_nor_a_loss() {
    let plan = chore(&["git push *", "git branch -D old"]);
    let script = [propose(plan), on_host("git push origin HEAD:new"), shell("git branch -D old"), say("Done.")];
    let project = with_origin(calc()).script(script);
    assert_eq!(decisions(&run(&project, &["--approve", "Go"]))[1..], ["deny", "deny"]);
}

#[test]
fn a_plan_with_nothing_to_do_or_a_faulty_command_goes_back() {
    let cases = [(&[][..], "or the `commands`"), (&["*"], "names no program"), (&["git log > x"], "holds a redirect")];
    for (commands, error) in cases {
        let project = calc().script([propose(chore(commands)), say("Sorry.")]);
        assert_contains!(outputs(&run(&project, &["--approve", "Go"]).exits(0))[0], error);
    }
}
