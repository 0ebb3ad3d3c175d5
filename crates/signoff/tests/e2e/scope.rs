//! The plan is a contract: what strays from it is caught.

use super::*;

fn straying(step: Step) -> Project {
    let project = calc().file("other.py", "a = 1\n").file(".gitignore", "/out\n").git();
    project.script([propose(calc_plan()), fix_calc(), step, say("Done.")])
}

#[test]
fn with_nobody_to_ask_strays_do_not_remain() {
    let ways = [
        edit("other.py", "1", "2"),
        write("new.py", "b = 1\n"),
        shell("sed -i s/1/2/ other.py"),
        shell("rm other.py"),
        shell("chmod +x other.py && mkdir -p a/b && touch a/b/c"),
        shell("echo pass > test_calc.py"),
        shell("echo new.py >> .gitignore && touch new.py"),
        shell("rm calc.py"),
    ];
    for (tier, way) in tiers().flat_map(|tier| ways.iter().map(move |way| (tier, way.clone()))) {
        let project = in_tier(straying(way), tier);
        let run = run(&project, &["--approve", "Go"]).exits(3);
        assert_eq!(all(&run, "approval_requested", "kind"), ["amendment"]);
        assert_eq!(project.sh("git status --porcelain --ignored"), " M calc.py\n");
        assert_eq!(project.read("calc.py"), FIXED);
        assert_contains!(project.model.request(3).news(), "plan");
        assert_eq!(run.event("receipt")["refusals"].as_array().unwrap().len(), 1);
    }
}

#[test]
fn build_output_and_the_given_scope_need_no_question() {
    let project = straying(shell("mkdir out docs && touch out/a docs/a").and(write("docs/b", "b\n")));
    let run = run(&project, &["--approve", "--scope", "docs/**", "Go"]).exits(0);
    assert_eq!(run.event("receipt")["amendments"], json!(["docs/a", "docs/b"]));
    assert!(project.exists("out/a") && run.events_of("approval_requested").is_empty());
}

#[test]
fn each_answer_does_what_it_says() {
    for (answer, stays, is_the_agents) in
        [("accept", true, true), ("accept_folder", true, true), ("put_back", false, false), ("mine", true, false)]
    {
        let project = straying(shell("echo 'a = 2' > other.py"));
        let served = project.serve(&[]);
        let mut client = served.connect();
        client.say("Go");
        client.approve();
        assert_contains!(client.answer(answer)["files"][0]["hunks"], "+a = 2");
        let receipt = client.until("receipt");
        assert_eq!(project.read("other.py") == "a = 2\n", stays, "{answer}");
        assert_eq!(receipt["files"].to_string().contains("other.py"), is_the_agents, "{answer}");
        client.finish();
        project.run(&["undo", "--yes"]).exits(0);
        assert_eq!(project.read("other.py") == "a = 2\n", answer == "mine");
    }
}

#[test]
fn what_the_user_saves_during_a_command_is_never_lost() {
    let project = straying(shell("mkdir out; touch out/started; until [ -e notes.txt ]; do sleep 0.01; done"));
    let running = project.spawn(&["run", "--json", "--approve", "Go"]);
    wait_until("the command runs", || project.exists("out/started"));
    project.write("../outside/notes.txt", "my notes");
    project.sh("mv ../outside/notes.txt .");
    assert!(running.finish().exits(0).events_of("changes_put_back").is_empty());
    assert_eq!(project.read("notes.txt"), "my notes");
}

#[test]
fn checks_and_background_tasks_are_held_to_the_plan_too() {
    let project =
        calc().script([propose(plan(&[("calc.py", "modify")], &["touch stray.txt"])), fix_calc(), say("Done.")]);
    run(&project, &["--approve", "Go"]).exits(3);
    assert!(!project.exists("stray.txt"));

    let (command, written) =
        ("until [ -e ../outside/go ]; do sleep 0.01; done; touch late.txt; sleep 600", Barrier::new());
    let task = call("run_shell", json!({"command": command, "run_in_background": true}));
    let project = calc().script([propose(calc_plan()), fix_calc(), task, say("Done.").wait_for(&written)]);
    let running = project.spawn(&["run", "--json", "--approve", "Go"]);
    written.wait_until_reached();
    project.write("../outside/go", "");
    wait_until("the task writes", || project.exists("late.txt"));
    written.release();
    assert_eq!(running.finish().exits(3).event("approval_requested")["made_by"], "a background task");
    assert!(!project.exists("late.txt"));
}

#[test]
fn a_weakened_test_or_check_is_flagged_even_if_it_was_planned() {
    let cases = [
        ("test_calc.py", "pass\n", CHECK, "Existing tests were changed: test_calc.py"),
        ("Makefile", "true\n", "sh Makefile", "Check definitions were changed: Makefile"),
    ];
    for (path, content, check, flag) in cases {
        let script = [propose(plan(&[(path, "modify")], &[check])), write(path, content), say("Done.")];
        let project = calc().file("Makefile", CHECK).git().script(script);
        assert_eq!(run(&project, &["--approve", "Go"]).exits(0).event("receipt")["flags"], json!([flag]));
    }
}

#[test]
fn only_a_person_opens_the_network_for_a_plan() {
    let mut online = calc_plan();
    online["network_commands"] = json!(["echo install *"]);
    let install = call("run_shell", json!({"command": "echo install x", "access": "network"}));
    let script = || [propose(online.clone()), install.clone(), fix_calc(), say("Done.")];
    assert_eq!(decisions(&run(&calc().script(script()), &["--approve", "Go"]).exits(0))[1], "deny");

    let project = calc().script(script());
    let served = project.serve(&[]);
    let mut client = served.connect();
    client.say("Go");
    client.approve();
    client.finish();
    assert_eq!(client.of("tool_decided")[1]["source"], "plan");
}

#[test]
fn a_waived_check_vouches_for_nothing_and_a_given_one_cannot_be_waived() {
    let (slow, _) = endless();
    let project = calc().script([propose(plan(&[("calc.py", "modify")], &["false", &slow])), fix_calc(), say("Done.")]);
    let served = project.serve(&["--check", CHECK]);
    let mut client = served.connect();
    client.say("Go");
    let id = client.until("plan_proposed")["request_id"].clone();
    let respond = |waivers| json!({"type": "plan_response", "request_id": id, "approved": true, "waivers": waivers});
    assert_contains!(client.command(respond(json!({CHECK: "skip"}))).unwrap_err()["message"], "cannot be waived");
    client.command(respond(json!({"false": "known_to_fail", slow: "skip"}))).unwrap();
    let receipt = client.until("receipt");
    assert_eq!((&receipt["status"], receipt["flags"].as_array().unwrap().len()), (&json!("passed"), 2));
}

#[test]
fn a_read_only_mode_suspends_the_plan_and_a_resumed_session_keeps_it() {
    let project = calc().script([propose(calc_plan()), fix_calc(), say("Fixed."), say("It sums.")]);
    run(&project, &["--approve", "Go"]).exits(0);
    assert!(run(&project, &["--continue", "--mode", "discuss", "Why?"]).exits(0).events_of("check_started").is_empty());

    project.model.push([edit("calc.py", "(n + 1)", "(1 + n)").and(write("new.py", "")), say("Done.")]);
    let resumed = run(&project, &["--continue", "--mode", "build", "Turn it round"]).exits(3);
    assert_eq!(decisions(&resumed), ["allow", "deny"]);
    assert_eq!(resumed.event("receipt")["checks"], json!([{"command": CHECK, "before": 1, "after": 0}]));
    project.model.assert_history_only_grew();
}

#[test]
fn a_stray_that_was_committed_is_named() {
    for (command, is_named) in
        [("sed -i s/1/2/ other.py", false), ("sed -i s/1/2/ other.py && git commit -qam x", true)]
    {
        let project = straying(shell(command));
        let run = run(&project, &["--approve", "Go"]).exits(3);
        let commit = project.sh("git rev-parse --short HEAD");
        assert_eq!(run.stdout.contains(&format!("The commit {} still holds", commit.trim())), is_named);
    }
}

#[test]
fn the_users_changes_are_not_left_in_a_stash() {
    for (command, decision) in [("git stash -q", "deny"), ("git stash -q; git stash list; git stash pop", "allow")] {
        let project = straying(shell(command)).file("other.py", "mine\n");
        assert_eq!(decisions(&run(&project, &["--approve", "Go"]).exits(0))[2], decision);
        assert_eq!((project.read("other.py"), project.sh("git stash list")), ("mine\n".into(), String::new()));
    }
}
