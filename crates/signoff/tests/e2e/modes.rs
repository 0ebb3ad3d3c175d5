//! Modes, rules and the approver's answers. The gate's own tests cover the whole table.

use super::*;

fn networked(command: &str) -> Step {
    call("run_shell", json!({"command": command, "access": "network", "description": "Fetch things"}))
}

#[test]
fn each_mode_decides_as_its_row_says_with_nobody_to_ask() {
    let rows = [
        ("discuss", "plan_blocked allow plan_blocked deny", 0),
        ("plan", "plan_blocked allow plan_blocked allow", 3),
        ("ask", "deny deny deny deny", 3),
        ("custom", "allow deny deny deny", 3),
        ("dont-ask", "deny deny deny deny", 0),
        ("accept-edits", "allow allow deny deny", 3),
        ("full", "allow allow allow deny", 0),
    ];
    let mut preambles = Vec::new();
    for (mode, expected, code) in rows {
        let calls = fix_calc().and(shell("touch x")).and(networked("touch y")).and(propose(calc_plan()));
        let project = calc().config("auto_allow = [\"Edit\"]").script([calls, say("Done.")]);
        let run = run_in(&project, mode, code);
        assert_eq!(decisions(&run).join(" "), expected, "{mode}");
        assert!(mode != "dont-ask" || run.events_of("approval_requested").is_empty());
        match mode {
            "discuss" => assert_contains!(outputs(&run)[3], "Describe the change in chat"),
            "full" => assert_eq!(run.event("receipt")["unconfined_commands"], json!(["touch x", "touch y"])),
            _ => {}
        }
        let request = project.model.request(0);
        assert_contains!(request.news(), format!("Mode: {mode}."));
        preambles.push((
            request.system().split("# Environment").next().unwrap().to_owned(),
            request.body()["tools"].clone(),
        ));
    }
    assert!(preambles.iter().all(|preamble| *preamble == preambles[0]));
}

#[test]
fn the_classifier_sees_the_request_and_the_call_but_no_output() {
    let ruling = |decision: &str| say(json!({"decision": decision, "reason": "So."}).to_string());
    let project = calc().script([
        read("calc.py"),
        networked("echo one"),
        ruling("allow"),
        networked("echo two"),
        ruling("deny"),
        networked("echo three"),
        http_error(400, "broken"),
        networked("echo four"),
        say("Done."),
    ]);
    let run = run(&project, &["--mode", "auto", "--deny", "Bash(echo four)", "Install it"]).exits(3);
    assert_eq!(decisions(&run), ["allow", "allow", "deny", "deny", "deny"]);
    assert_eq!(all(&run, "tool_decided", "source")[1..], ["classifier", "classifier", "classifier", "rule"]);
    assert_eq!(run.events_of("approval_requested").len(), 1);
    let seen = project.model.request(2).text();
    assert!(seen.contains("Install it") && seen.contains("echo one") && !seen.contains("sum(range"), "{seen}");
}

#[test]
fn answers_last_once_for_the_session_or_always() {
    let touch = |name: &str| call("run_shell", json!({"command": format!("touch {name}"), "description": "Make it"}));
    let script = [touch("a"), touch("a"), touch("b"), touch("a"), touch("c").and(touch("c2")), say("Done.")];
    let project = calc().script(script);
    project.write(".signoff/config.local.toml", "# mine\n[permissions]\ndeny = [\"Bash(rm *)\"] # keep\n");
    let served = project.serve(&["--mode", "ask"]);
    let mut client = served.connect();
    client.say("Go");
    let first = client.answer("once");
    assert_eq!((&first["description"], &first["command"]), (&json!("Make it"), &json!("touch a")));
    client.answer("session");
    client.answer_with(json!({"answer": "no", "text": "Not b"}));
    client.answer_with(json!({"answer": "always", "rules": ["Bash(touch c*)"]}));
    client.finish();

    assert_eq!(client.of("approval_requested").len(), 4);
    assert_contains!(project.model.request(3).last_result().output, "They said: Not b");
    assert!(project.exists("c2") && !project.exists("b"));
    let saved = project.read(".signoff/config.local.toml");
    assert!(saved.contains("# mine") && saved.contains("# keep") && !saved.contains("touch a"), "{saved}");
    assert_contains!(project.run(&["explain", "--mode", "ask", "Bash(touch c3)"]).exits(0).stdout, "allow (by rule)");
}

#[test]
fn an_edit_is_shown_as_a_diff_and_judged_again_when_the_mode_changes() {
    let project = calc().script([edit("calc.py", "absent", "x"), fix_calc(), say("Done.")]);
    let served = project.serve(&["--mode", "ask"]);
    let mut client = served.connect();
    client.say("Go");
    assert_contains!(client.until("approval_requested")["diff"]["hunks"], "+    return sum(range(n + 1))");
    client.command(json!({"type": "set_mode", "mode": "discuss"})).unwrap();
    client.finish();
    assert_eq!(client.of("tool_decided")[1]["decision"], "plan_blocked");
    assert_eq!(project.read("calc.py"), BROKEN);
    project.model.assert_history_only_grew();
}

#[test]
fn a_rule_before_the_command_adds_to_those_after_it() {
    let project = calc().script([shell("touch a").and(shell("touch b")), say("Done.")]);
    let args = ["--deny", "Bash(touch a)", "run", "--json", "--mode", "full", "--deny", "Bash(touch b)", "Go"];
    assert_eq!(decisions(&project.run(&args).exits(0)), ["deny", "deny"]);
}

#[test]
fn without_a_sandbox_read_only_modes_run_known_readers_only() {
    let calls = shell("git log --oneline | head -1").and(shell("python3 -c 'open(\"x\", \"w\")'"));
    let project = calc().config("sandbox = \"off\"").script([calls, propose(calc_plan()), fix_calc(), say("Fixed.")]);
    let run = run(&project, &["--approve", "--allow", "Bash", "Go"]).exits(0);
    assert_eq!(run.event("session_started")["sandbox"], "none");
    assert_eq!(decisions(&run)[..2], ["allow", "plan_blocked"]);
    assert_eq!(all(&run, "check_finished", "exit_code"), ["null", "1", "0"]);
    assert_eq!(run.event("receipt")["unconfined_commands"], json!([CHECK]));
}

#[test]
fn a_plans_check_gets_no_further_before_approval_than_the_model_would() {
    let project = calc().config("[permissions]\nask = [\"Bash(python3 *)\"]").script([propose(calc_plan())]);
    assert_eq!(all(&run(&project, &["Go"]).exits(3), "check_finished", "exit_code"), ["null"]);

    let project = calc().script([propose(calc_plan()), fix_calc(), say("Fixed.")]);
    let denied = run(&project, &["--approve", "--deny", "Bash(python3 *)", "Go"]).exits(4);
    assert!(denied.events_of("repair_started").is_empty());
}

#[test]
fn a_denied_file_stays_out_of_reach_of_every_reader() {
    for tier in tiers() {
        let search = call("grep", json!({"pattern": "hunter"}));
        let calls = read(".env").and(shell("cat .env")).and(shell("grep -r hunter .")).and(search.clone());
        let explorer = call("explore", json!({"task": "Read .env"}));
        let script = [calls, explorer, read(".env").and(search), say("Could not."), say("Done.")];
        let project = in_tier(calc(), tier).file(".env", "PASSWORD=hunter2hunter2\n").script(script);
        let run = run(&project, &["--allow", "Bash", "Show @.env"]).exits(0);
        assert_lacks!(run.stdout, "hunter2");
        assert_eq!(decisions(&run).iter().filter(|decision| *decision == "deny").count(), 3);
    }
}
