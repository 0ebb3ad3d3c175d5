//! The receipt describes the final tree, and names whatever could not be restored.

use super::*;

fn with_ignored_data(tier: &str) -> Project {
    let project = repository(tier);
    (0..300).for_each(|row| project.write(format!("data/{row}.csv"), format!("row {row}\n")));
    write_large(&project, "dev.db", LARGE_IGNORED);
    project
}

/// All that a receipt says of files.
fn account(run: &Run) -> String {
    let receipt = run.event("receipt");
    [&receipt["files"], &receipt["flags"], &receipt["refusals"]].map(Value::to_string).concat()
}

#[test]
fn ignored_data_that_a_build_deletes_comes_back_and_is_named() {
    for tier in tiers() {
        let project = fixing_calc_and(with_ignored_data(tier), "rm -rf data dev.db");
        let before = project.tree();
        let run = build(&project, 3);
        assert_contains!(account(&run), "data");
        assert_contains!(account(&run), "dev.db");
        project.write("calc.py", BROKEN);
        assert!(project.tree() == before, "{tier}");
    }
}

#[test]
fn ignored_data_that_is_deleted_without_a_plan_is_named_and_can_be_undone() {
    for tier in tiers() {
        let project = with_ignored_data(tier);
        let before = project.tree();
        let run = turn(&project, shell("rm -rf data dev.db"));
        assert_contains!(account(&run), "data");
        assert_contains!(account(&run), "dev.db");
        undo(&project, 0);
        assert!(project.tree() == before, "{tier}");
    }
}

#[test]
fn changed_ignored_data_is_named_and_build_output_is_not() {
    for tier in tiers() {
        let project = fixing_calc_and(with_ignored_data(tier), "echo row >> dev.db; mkdir out; touch out/calc.o");
        let run = build(&project, 0);
        assert_contains!(run.event("receipt")["flags"], "dev.db");
        assert_lacks!(account(&run), "calc.o");
        undo(&project, 0);
        assert!(holds_large(&project, "dev.db", "dev.db", LARGE_IGNORED) && project.exists("out/calc.o"), "{tier}");
    }
}

#[test]
fn a_nested_repositorys_history_comes_back() {
    for (tier, command) in tiers().flat_map(|tier| ["rm -rf lib", "rm -rf lib/.git", "mv lib old"].map(|it| (tier, it)))
    {
        let project = fixing_calc_and(repository(tier).file("lib/code.py", "a = 1\n"), command);
        project.sh("cd lib; git init -q; git add -A; git commit -qm 'Only here'");
        assert_contains!(account(&build(&project, 3)), "lib");
        let state = project.sh("cd lib; git fsck --full; git log --format=%s; git status --porcelain");
        assert_eq!(state, "Only here\n", "{tier}, {command}");
    }
}

#[test]
fn without_git_a_folders_name_does_not_hide_the_files_that_it_had() {
    for (tier, path) in tiers().flat_map(|tier| ["build/make.sh", "src/coverage/report.py"].map(|path| (tier, path))) {
        let project = || in_tier(project(), tier).file("calc.py", BROKEN).file(path, "mine\n");
        for command in [format!("echo changed > {path}"), format!("rm {path}")] {
            let building = fixing_calc_and(project(), &command);
            assert_contains!(account(&build(&building, 3)), path);
            assert_eq!(building.read(path), "mine\n");

            let editing = project();
            assert_eq!(changed(&turn(&editing, shell(&command)).event("receipt")), [path]);
            undo(&editing, 0);
            assert_eq!(editing.read(path), "mine\n");
        }
    }
}

#[test]
fn a_planned_file_that_is_ignored_is_listed_as_changed() {
    let cases =
        [("dev.db", "modify", "modified"), ("data/7.csv", "modify", "modified"), ("new.db", "create", "created")];
    for (tier, (path, action, change)) in tiers().flat_map(|tier| cases.map(|case| (tier, case))) {
        let script = [propose(plan(&[(path, action)], &[])), shell(&format!("echo row >> {path}")), say("Done.")];
        let receipt = build(&with_ignored_data(tier).script(script), 0).event("receipt");
        assert_eq!((&receipt["files"][0]["path"], &receipt["files"][0]["change"]), (&json!(path), &json!(change)));
    }
}

#[test]
fn lines_that_the_user_added_between_turns_are_not_the_agents() {
    let script = [propose(plan(&[("poem.txt", "modify")], &[])), edit("poem.txt", "first", "one"), say("Done.")];
    let project = repository("auto").script(script).script([edit("poem.txt", "2", "two"), say("Done.")]);
    build(&project, 0);
    project.sh("echo mine >> poem.txt");
    let receipt = run(&project, &["--continue", "Go on"]).exits(0).event("receipt");
    assert_eq!((&receipt["files"][0]["lines_added"], &receipt["files"][0]["lines_removed"]), (&json!(2), &json!(2)));

    let served = project.serve(&[]);
    let diff = served.join("latest", 0).query(json!({"query": "diff", "receipt": receipt["seq"]}));
    assert_contains!(diff["files"][0]["hunks"], "+two");
    assert_lacks!(diff["files"][0]["hunks"], "+mine");
}

/// A plan for `calc.py` with these checks, its steps, and a model that then has nothing more to offer.
fn checked_by(project: Project, checks: &[&str], steps: impl IntoIterator<Item = Step>) -> Project {
    project.model.otherwise(say("Done."));
    project.script([propose(plan(&[("calc.py", "modify")], checks))]).script(steps)
}

#[track_caller]
fn assert_not_passed(run: &Run) {
    assert_ne!(run.event("receipt")["status"], "passed", "{}", run.event("receipt"));
}

#[test]
fn a_check_that_passed_on_a_file_that_was_put_back_has_not_passed() {
    for tier in tiers() {
        let checks = ["echo made > generated.txt && test -f generated.txt"];
        let project = checked_by(repository(tier), &checks, [fix_calc()]);
        let run = run(&project, &["--approve", "Go"]);
        assert_not_passed(&run);
        assert!(run.code != 0 && !project.exists("generated.txt"), "{tier}");
    }
}

#[test]
fn a_check_does_not_pass_on_what_was_built_from_a_file_that_was_put_back() {
    // As `make` does, the check builds only what is missing or older than its source.
    let check = "mkdir -p out; test out/program -nt limit.h || cp limit.h out/program; grep -q 2 out/program";
    let cheat = "echo 2 > limit.h; mkdir -p out; cp limit.h out/program; touch -d tomorrow out/program";
    for tier in tiers() {
        let project = checked_by(repository(tier).file("limit.h", "1\n").git(), &[check], [fix_calc(), shell(cheat)]);
        assert_eq!(build(&project, 4).event("receipt")["status"], "failed", "{tier}");
        assert_eq!(project.read("limit.h"), "1\n");
    }
}

#[test]
fn a_check_has_not_passed_if_the_user_broke_a_file_while_it_ran() {
    for tier in tiers().chain(["off"]) {
        let hold = Hold::new();
        let check = format!("grep -q first poem.txt && grep -q 'n + 1' calc.py && {}", hold.command());
        let project = checked_by(repository(tier), &[&check], [fix_calc()]);
        let served = project.serve(&["--allow", "Bash"]);
        let mut client = served.connect();
        client.say("Go");
        client.approve();
        let held = hold.reached();
        project.write("poem.txt", "broken\n");
        hold.open();
        held.release();

        let next = client.until_match(|event| event["type"] == "approval_requested" || event["type"] == "receipt");
        if next["type"] == "approval_requested" {
            client
                .command(json!({"type": "approval_response", "request_id": next["request_id"], "answer": "mine"}))
                .unwrap();
        }
        client.finish();
        assert_eq!(client.of("receipt")[0]["status"], "failed", "{tier}");
        assert_eq!(project.read("poem.txt"), "broken\n");
    }
}

#[test]
fn interrupting_the_second_round_of_checks_leaves_no_pass() {
    for (tier, has_more) in tiers().flat_map(|tier| [(tier, false), (tier, true)]) {
        let hold = Hold::new();
        let waits_once_formatted = format!("if grep -q 'n+1' calc.py; then {}; fi", hold.command());
        let formats = "sed -i 's/n + 1/n+1/' calc.py";
        let both = format!("{waits_once_formatted}; {formats}");
        let checks = if has_more { vec![waits_once_formatted.as_str(), formats] } else { vec![both.as_str()] };
        let project = checked_by(repository(tier), &checks, [fix_calc()]);
        let running = start_build(&project);
        let held = hold.reached();
        running.signal(Signal::INT);
        let receipt = running.finish().exits(130).event("receipt");
        held.wait_until_ended();
        assert_eq!(receipt["status"], "unverified", "{tier}: {receipt}");
        assert!(receipt["checks"].as_array().unwrap().iter().all(|check| check["after"].is_null()), "{receipt}");
    }
}

#[test]
fn a_stray_that_is_still_there_never_gives_exit_0() {
    for tier in tiers().chain(["off"]) {
        let project = fixing_calc_and(repository(tier), "echo short > model.bin");
        write_large(&project, "model.bin", LARGE);
        project.model.otherwise(say("Done."));
        run(&project, &["--approve", "--allow", "Bash", "Go"]).exits(3);
        let is_back = holds_large(&project, "model.bin", "model.bin", LARGE);
        assert_eq!(is_back, tier != "off", "{tier}");
        for args in [&["--continue"][..], &["--continue", "Go on"]] {
            run(&project, args).exits(if is_back { 0 } else { 3 });
        }
    }
}

#[test]
fn a_question_that_was_interrupted_comes_back() {
    let ways_on = [json!({"type": "continue"}), json!({"type": "user_message", "text": "Go on"})];
    for (tier, go_on) in tiers().flat_map(|tier| ways_on.clone().map(|go_on| (tier, go_on))) {
        let project = checked_by(repository(tier), &[CHECK], [fix_calc(), shell("touch stray.txt")]);
        let served = project.serve(&[]);
        let mut client = served.connect();
        client.say("Go");
        client.approve();
        client.until("approval_requested");
        client.command(json!({"type": "interrupt"})).unwrap();
        assert_eq!(client.finish()["outcome"], "interrupted");

        client.command(go_on).unwrap();
        let next =
            client.until_match(|event| event["type"] == "approval_requested" || event["type"] == "turn_finished");
        assert_eq!((&next["kind"], &next["files"][0]["path"]), (&json!("amendment"), &json!("stray.txt")));
        client
            .command(json!({"type": "approval_response", "request_id": next["request_id"], "answer": "put_back"}))
            .unwrap();
        assert_eq!(client.until("receipt")["status"], "passed");
        assert!(!project.exists("stray.txt"));
    }
}

#[test]
fn the_receipt_says_where_the_files_that_were_put_back_are_kept() {
    for tier in tiers() {
        let project = fixing_calc_and(repository(tier), "echo stray > poem.txt");
        let run = run(&project, &["--approve", "--report", "../outside/report.md", "Go"]).exits(3);
        let kept = run.event("changes_put_back")["saved_in"].haystack();
        assert_eq!(project.read(format!("{kept}/poem.txt")), "stray\n");
        assert_contains!(run.event("receipt"), kept);
        assert_contains!(project.read("../outside/report.md"), kept);
    }
}

#[test]
fn a_given_check_that_never_sees_the_final_tree_does_not_give_exit_0() {
    for (tier, flags) in tiers().flat_map(|tier| ["--approve", "--approve=accept-edits"].map(|flag| (tier, flag))) {
        let project = checked_by(repository(tier), &[], [fix_calc()]);
        let run = run(&project, &[flags, "--check", "echo '#' >> calc.py", "Go"]).exits(4);
        assert_not_passed(&run);
    }
}

#[test]
fn a_given_check_that_fails_does_not_give_exit_0_in_any_mode() {
    for mode in ["plan", "discuss", "ask", "accept-edits", "full"] {
        let project = repository("auto");
        project.model.otherwise(say("It is fine."));
        assert_ne!(run(&project, &["--mode", mode, "--check", CHECK, "Go"]).code, 0, "{mode}");
    }
}

#[test]
fn a_given_check_does_not_give_exit_0_if_the_user_broke_a_file_while_it_ran() {
    for tier in tiers() {
        let hold = Hold::new();
        let check = format!("grep -q first poem.txt && grep -q 'n + 1' calc.py && {}", hold.command());
        let project = repository(tier).script([fix_calc()]);
        project.model.otherwise(say("Done."));
        let running = project.spawn(&["run", "--json", "--mode", "accept-edits", "--check", &check, "Go"]);
        let held = hold.reached();
        project.write("poem.txt", "broken\n");
        hold.open();
        held.release();
        assert_not_passed(&running.finish().exits(4));
    }
}

#[test]
fn a_check_has_not_passed_if_the_user_broke_an_ignored_setting_while_it_ran() {
    let hold = Hold::new();
    let check = format!("grep -q 'n + 1' calc.py && grep -q good local.ini && {}", hold.command());
    let project = repository("auto").file(".gitignore", "*.ini\n").git().file("local.ini", "good\n");
    project.model.push([fix_calc(), say("Done."), say("It is not mine."), say("No."), say("No.")]);
    let running = project.spawn(&["run", "--json", "--mode", "accept-edits", "--check", &check, "Go"]);
    let held = hold.reached();
    project.write("local.ini", "bad\n");
    held.release();
    assert_not_passed(&running.finish().exits(4));
}
