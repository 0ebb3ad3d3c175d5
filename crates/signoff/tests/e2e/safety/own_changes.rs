//! Signoff reverts only what it did: never the user's work, a colleague's, or another run's.

use super::*;

/// What the user does while something of Signoff's runs: a change in place, a new file, and a deletion.
fn user_saves(project: &Project) {
    project.write("poem.txt", "mine\n");
    project.write("notes/idea.txt", "My idea\n");
    project.sh("rm test_calc.py");
}

#[track_caller]
fn assert_saves_stand(project: &Project) {
    assert_eq!((project.read("poem.txt"), project.read("notes/idea.txt")), ("mine\n".into(), "My idea\n".into()));
    assert!(!project.exists("test_calc.py"));
}

#[track_caller]
fn assert_saves_are_the_users(project: &Project, run: &Run) {
    assert_saves_stand(project);
    assert!(run.events_of("approval_requested").is_empty());
    let receipt = run.event("receipt");
    assert_eq!(changed(&receipt), ["calc.py"]);
    assert_contains!(receipt["flags"], "poem.txt");
    undo(project, 0);
    assert_eq!(project.read("calc.py"), BROKEN);
    assert_saves_stand(project);
}

#[test]
fn what_the_user_saves_during_a_command_is_left_alone() {
    for (tier, flag) in tiers().flat_map(|tier| ["--approve", "--approve=accept-edits"].map(|flag| (tier, flag))) {
        let hold = Hold::new();
        let project = fixing_calc_and(repository(tier), &format!("cat poem.txt && {}", hold.command()));
        let running = project.spawn(&["run", "--json", flag, "Go"]);
        let held = hold.reached();
        user_saves(&project);
        held.release();
        assert_saves_are_the_users(&project, &running.finish().exits(0));
    }
}

#[test]
fn what_the_user_saves_during_a_check_is_left_alone() {
    for tier in tiers() {
        let hold = Hold::new();
        let check = format!("grep -q 'n + 1' calc.py && {}", hold.command());
        let project = repository(tier).script([propose(plan(&[("calc.py", "modify")], &[&check])), fix_calc()]);
        project.model.push([say("Done.")]);
        let running = start_build(&project);
        let held = hold.reached();
        user_saves(&project);
        hold.open();
        held.release();
        assert_saves_are_the_users(&project, &running.finish().exits(0));
    }
}

#[test]
fn what_the_user_saves_while_a_background_task_runs_is_left_alone() {
    for tier in tiers() {
        let (task, saved) =
            (call("run_shell", json!({"command": endless().0, "run_in_background": true})), Barrier::new());
        let script = [propose(plan(&[("calc.py", "modify")], &[])), task, fix_calc().wait_for(&saved), say("Done.")];
        let project = repository(tier).script(script);
        let running = start_build(&project);
        saved.wait_until_reached();
        user_saves(&project);
        saved.release();
        assert_eq!(changed(&running.finish().exits(0).event("receipt")), ["calc.py"]);
        undo(&project, 0);
        assert_saves_stand(&project);
    }
}

#[test]
fn a_stray_is_put_back_and_the_users_save_beside_it_is_not() {
    for tier in tiers() {
        let hold = Hold::new();
        let command = format!("mkdir notes && echo stray > notes/stray.txt && {}", hold.command());
        let project = fixing_calc_and(repository(tier), &command);
        let running = start_build(&project);
        let held = hold.reached();
        user_saves(&project);
        held.release();
        assert_eq!(changed(&running.finish().exits(3).event("approval_requested")), ["notes/stray.txt"]);
        assert!(!project.exists("notes/stray.txt"));
        assert_saves_stand(&project);
    }
}

#[test]
fn a_file_that_had_to_be_left_is_still_held_to_the_plan() {
    let hold = Hold::new();
    let commands = [format!("echo first > poem.txt; {}", hold.command()), "echo second > poem.txt".into()];
    let project = repository("auto").script([propose(plan(&[("calc.py", "modify")], &[]))]);
    project.model.push(commands.iter().map(|command| shell(command)).chain([say("Done.")]));
    let running = start_build(&project);
    let held = hold.reached();
    project.write("poem.txt", "mine\n");
    held.release();
    assert_contains!(running.finish().exits(3).event("receipt")["flags"], "poem.txt");
    assert_eq!(project.read("poem.txt"), "mine\n");
}

#[test]
fn what_a_killed_command_left_is_held_to_the_plan_under_its_own_name() {
    let (hold, targets) = (Hold::new(), [("new.db", "create")]);
    let killed = shell(&format!("echo rows > new.db; touch second; {}", hold.command()));
    let project = repository("auto").script([propose(plan(&targets, &[])), shell("touch first"), killed, say("Done.")]);
    let running = start_build(&project);
    let held = hold.reached();
    running.kill();
    held.wait_until_ended();
    let question = run(&project, &["--approve", "--continue"]).exits(3).event("approval_requested");
    assert_eq!((changed(&question), project.read("new.db")), (vec!["second".into()], "rows\n".into()));
    assert_ne!(question["made_by"], "touch first");
}

#[test]
fn a_file_that_both_wrote_stays_and_is_named() {
    for (tier, script) in tiers().flat_map(|tier| ["WAIT; WRITE", "WRITE; WAIT"].map(|script| (tier, script))) {
        let hold = Hold::new();
        let command = script.replace("WAIT", &hold.command()).replace("WRITE", "echo command >> poem.txt");
        let project = fixing_calc_and(repository(tier), &command);
        let running = start_build(&project);
        let held = hold.reached();
        project.sh("echo mine >> poem.txt");
        held.release();
        let receipt = running.finish().exits(3).event("receipt");
        assert!(project.read("poem.txt").contains("mine"), "{tier}, {script}");
        assert_contains!(receipt["flags"], "poem.txt");
        project.run(&["undo", "--yes"]);
        assert!(project.read("poem.txt").contains("mine"), "{tier}, {script}");
        assert_eq!(project.read("calc.py"), BROKEN);
    }
}

#[test]
fn without_a_sandbox_or_a_person_a_change_stays_and_is_named() {
    let hold = Hold::new();
    let project = fixing_calc_and(repository("off"), &hold.command());
    let running = project.spawn(&["run", "--json", "--approve", "--allow", "Bash", "Go"]);
    let held = hold.reached();
    user_saves(&project);
    held.release();
    let receipt = running.finish().exits(3).event("receipt");
    assert_saves_stand(&project);
    assert_contains!(receipt["flags"], "poem.txt");

    assert_contains!(project.run(&["undo", "--json"]).events()[0]["notes"], "poem.txt");
    project.run(&["undo", "--yes"]);
    assert_eq!(project.read("calc.py"), BROKEN);
    assert_saves_stand(&project);
}

#[test]
fn without_a_sandbox_a_person_is_asked_for_each_file() {
    let hold = Hold::new();
    let project = fixing_calc_and(repository("off"), &format!("touch stray.txt; {}", hold.command()));
    let served = project.serve(&["--allow", "Bash"]);
    let mut client = served.connect();
    client.say("Go");
    client.approve();
    let held = hold.reached();
    project.write("poem.txt", "mine\n");
    held.release();
    assert_eq!(changed(&client.answer("mine")), ["poem.txt"]);
    assert_eq!(changed(&client.answer("put_back")), ["stray.txt"]);
    assert_eq!(client.finish()["outcome"], "done");
    assert!(project.read("poem.txt") == "mine\n" && !project.exists("stray.txt"));
}

#[test]
fn two_runs_leave_each_others_planned_work() {
    for (tier, script) in tiers().flat_map(|tier| ["WAIT; WRITE", "WRITE; WAIT"].map(|script| (tier, script))) {
        let project = repository(tier);
        project.model.otherwise(say("Done."));
        let start = |path: &str, hold: &Hold| {
            let command = script.replace("WAIT", &hold.command()).replace("WRITE", &format!("echo made > {path}"));
            project.model.push([propose(plan(&[(path, "create")], &[])), shell(&command)]);
            start_build(&project)
        };
        let holds = [Hold::new(), Hold::new()];
        let mut first = start("first.txt", &holds[0]);
        let first_held = holds[0].reached();
        let second = start("second.txt", &holds[1]);
        let second_held = holds[1].reached_unless(|| is_waiting(&second));
        first_held.release();
        wait_until("the first run ends or waits its turn", || first.has_ended() || is_waiting(&first));
        second_held.unwrap_or_else(|| holds[1].reached()).release();

        assert_eq!(changed(&first.finish().exits(0).event("receipt")), ["first.txt"]);
        assert_eq!(changed(&second.finish().exits(0).event("receipt")), ["second.txt"]);
        assert!(project.exists("first.txt") && project.exists("second.txt"), "{tier}, {script}");
    }
}

#[test]
fn a_kill_during_a_second_plan_leaves_the_first_plans_work() {
    for tier in tiers() {
        let (hold, second) = (Hold::new(), plan(&[("poem.txt", "modify")], &[]));
        let project = repository(tier).script([propose(plan(&[("calc.py", "modify")], &[])), fix_calc()]);
        project.model.push([propose(second), edit("poem.txt", "first", "new"), shell(&hold.command()), say("Done.")]);
        let running = start_build(&project);
        let held = hold.reached();
        running.kill();
        held.wait_until_ended();

        let resumed = run(&project, &["--continue", "--approve"]).exits(0);
        assert!(resumed.events_of("approval_requested").is_empty());
        assert_eq!((project.read("calc.py"), project.read("poem.txt")), (FIXED.into(), POEM.replace("first", "new")));
    }
}

#[test]
fn what_the_user_saves_after_a_kill_is_left_alone() {
    for tier in tiers() {
        let hold = Hold::new();
        let project = fixing_calc_and(repository(tier), &hold.command());
        let running = start_build(&project);
        let held = hold.reached();
        running.kill();
        held.wait_until_ended();
        user_saves(&project);

        run(&project, &["--continue"]);
        assert_saves_stand(&project);
        project.run(&["undo", "--yes"]);
        assert_eq!(project.read("calc.py"), BROKEN);
        assert_saves_stand(&project);
    }
}

#[test]
fn an_explorers_read_does_not_let_the_agent_overwrite_the_users_edit() {
    for is_resumed in [false, true] {
        let (saved, explore) = (Barrier::new(), call("explore", json!({"task": "Read the poem"})));
        let project = repository("auto").script([read("poem.txt"), explore.wait_for(&saved), read("poem.txt")]);
        project.model.push([say("It is short.")].into_iter().chain(is_resumed.then(|| say("Explored."))));
        project.model.push([write("poem.txt", "the agent's\n"), say("Done.")]);
        let running = project.spawn(&["run", "--json", "--mode", "accept-edits", "Go"]);
        saved.wait_until_reached();
        project.write("poem.txt", "mine\n");
        saved.release();
        let mut last = running.finish().exits(0);
        if is_resumed {
            last = run(&project, &["--continue", "Now write it"]).exits(0);
        }
        assert_eq!(project.read("poem.txt"), "mine\n");
        assert_eq!(last.event("tool_finished")["is_error"], true);
    }
}

#[test]
fn a_folder_that_is_renamed_during_a_command_stops_the_turn() {
    let cases = [("", false), ("", true), ("; touch stray.txt", false)];
    for (tier, (more, is_replaced)) in tiers().flat_map(|tier| cases.map(|case| (tier, case))) {
        let hold = Hold::new();
        let project = fixing_calc_and(repository(tier), &format!("{}{more}", hold.command()));
        let (running, renamed) = (start_build(&project), project.root().with_file_name("renamed"));
        let held = hold.reached();
        std::fs::rename(project.root(), &renamed).unwrap();
        if is_replaced {
            std::fs::create_dir(project.root()).unwrap();
        }
        held.release();

        let run = running.finish().exits(1);
        assert!(run.events_of("receipt").iter().all(|receipt| receipt["status"] != "passed"));
        assert_eq!((project.root().exists(), project.tree().len()), (is_replaced, 0), "{tier}");
        assert_eq!(
            (project.read(renamed.join("calc.py")), project.read(renamed.join("poem.txt"))),
            (FIXED.into(), POEM.into())
        );
    }
}

/// The branch `upstream` has a colleague's line at the end of the poem, and a file of theirs.
fn behind_upstream(tier: &str) -> Project {
    let project = repository(tier);
    project.sh("git switch -qc upstream; echo colleague >> poem.txt; echo colleague > theirs.txt
         git add -A; git commit -qm Theirs; git switch -q main");
    project
}

const REBASE: &str = "git commit -qam Work && git rebase -q upstream";

#[track_caller]
fn assert_undo_spares_the_colleague(project: &Project) {
    assert_lacks!(project.run(&["undo"]).exits(3).stdout, "-colleague");
    undo(project, 0);
    assert_eq!(
        (project.read("poem.txt"), project.read("theirs.txt")),
        (format!("{POEM}colleague\n"), "colleague\n".into())
    );
}

#[test]
fn undo_leaves_a_colleagues_lines_after_the_users_rebase() {
    let project = behind_upstream("auto");
    turn(&project, edit("poem.txt", "first", "agent's"));
    project.sh(REBASE);
    assert_undo_spares_the_colleague(&project);
}

#[test]
fn undo_leaves_a_colleagues_lines_after_the_agents_rebase() {
    for tier in tiers() {
        let project = behind_upstream(tier);
        turn(&project, edit("poem.txt", "first", "agent's").and(shell(REBASE)));
        assert_undo_spares_the_colleague(&project);
    }
}

#[test]
fn undo_leaves_a_colleagues_lines_after_a_rebase_typed_into_the_session() {
    let project = behind_upstream("auto").script([edit("poem.txt", "first", "agent's"), say("Done.")]);
    let served = project.serve(&["--mode", "accept-edits"]);
    let mut client = served.connect();
    client.say("Go");
    client.finish();
    client.command(json!({"type": "run_shell", "command": REBASE})).unwrap();
    client.finish();
    assert_undo_spares_the_colleague(&project);
}

#[test]
fn undo_and_redo_merge_around_the_users_edit_to_another_line() {
    let project = repository("auto");
    turn(&project, edit("poem.txt", "first", "agent's"));
    project.sh("sed -i s/last/mine/ poem.txt");
    assert_lacks!(undo(&project, 0).stderr, "nothing to undo");
    assert_eq!(project.read("poem.txt"), POEM.replace("last", "mine"));
    project.sh("sed -i s/mine/still-mine/ poem.txt");
    redo(&project, 0);
    assert_eq!(project.read("poem.txt"), POEM.replace("first", "agent's").replace("last", "still-mine"));
}

#[test]
fn a_save_is_the_users_after_a_command_has_moved_touched_or_linked_the_file() {
    let cases = [
        ("mv docs moved", "echo mine >> moved/guide", "moved/guide"),
        ("python3 -c 'import os; os.utime(\"poem.txt\")'", "echo mine >> poem.txt", "poem.txt"),
        ("ln -s poem.txt link", "rm link && echo mine > link", "link"),
        ("echo x > stray && echo built > dist/own", "echo mine > dist/report", "dist/report"),
    ];
    for (tier, (command, save, path)) in tiers().flat_map(|tier| cases.map(|case| (tier, case))) {
        let hold = Hold::new();
        let project = repository(tier).file("docs/guide", "Guide\n").file(".gitignore", "/dist\n").git();
        let project = fixing_calc_and(project.file("dist/old", ""), &format!("{command} && {}", hold.command()));
        let running = start_build(&project);
        let held = hold.reached();
        project.sh(save);
        held.release();
        running.finish().exits(3);
        project.run(&["undo", "--yes"]);
        assert_contains!(project.read(path), "mine");
        assert!(!project.exists("dist/own"), "{tier}");
    }
}

#[test]
fn a_later_command_cannot_discard_what_both_wrote() {
    let hold = Hold::new();
    let project = repository("auto").file("clean.sh", "git checkout -q -- poem.txt").git();
    let (shared, planned) =
        (format!("echo agent >> poem.txt && {}", hold.command()), plan(&[("calc.py", "modify")], &[]));
    project.model.push([propose(planned), shell(&shared), shell("sh clean.sh"), say("Done.")]);
    let running = start_build(&project);
    let held = hold.reached();
    project.sh("echo mine >> poem.txt");
    held.release();
    running.finish().exits(3);
    assert_contains!(project.read("poem.txt"), "mine");
}
