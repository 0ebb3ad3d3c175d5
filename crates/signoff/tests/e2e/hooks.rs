//! Hooks in a running session. Their own crate tests the formats.

use super::*;

fn hook(event: &str, more: &str, command: &str) -> String {
    format!("[[hooks.{event}]]\n{more}\ncommand = '''{command}'''\n")
}

#[test]
fn every_event_fires_in_its_place() {
    let events = "SessionStart UserPromptSubmit PreToolUse PermissionRequest Notification PostToolUse PostToolUseFailure \
                  SubagentStop Stop PreCompact PostCompact SessionEnd";
    let hooks: String =
        events.split_whitespace().map(|event| hook(event, "", &format!("echo {event} >> ../outside/log"))).collect();
    let script = [
        shell("touch a; exit 1"),
        call("explore", json!({"task": "Look"})),
        say("Seen."),
        say("Done."),
        say("Summary."),
    ];
    let project = calc().config(&hooks).script(script);
    let served = project.serve(&["--mode", "ask"]);
    let mut client = served.connect();
    client.say("Go");
    wait_until("the user is notified", || {
        project.exists("../outside/log") && project.read("../outside/log").contains("Notif")
    });
    client.answer("once");
    client.finish();
    client.command(json!({"type": "compact"})).unwrap();
    client.finish();
    served.process.signal(Signal::TERM);
    served.process.finish().exits(0);

    let expected = "SessionStart UserPromptSubmit PreToolUse PermissionRequest Notification PostToolUse PostToolUseFailure \
                    PreToolUse SubagentStop PostToolUse Stop PreCompact PostCompact SessionStart SessionEnd";
    assert_eq!(project.read("../outside/log").split_whitespace().collect::<Vec<_>>().join(" "), expected);
}

#[test]
fn a_script_in_the_common_format_works_unchanged() {
    let script = "import json, sys\ncall = json.load(sys.stdin)\n\
                  if call['tool_name'] == 'Bash' and 'rm' in call['tool_input']['command']:\n    sys.exit(print('No rm', file=sys.stderr) or 2)\n";
    let handler = json!({"type": "command", "command": "python3 \"$CLAUDE_PROJECT_DIR\"/guard.py"});
    let settings = json!({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [handler]}]}});
    let project = calc().file("guard.py", script).file(".claude/settings.json", settings.to_string());
    let project = project.script([shell("rm calc.py").and(shell("ls")), say("Done.")]);
    let run = run(&project, &["--trust", "--mode", "full", "Go"]).exits(0);
    assert_eq!(all(&run, "tool_decided", "source"), ["hook", "mode"]);
    assert_contains!(outputs(&run)[0], "No rm");
}

#[test]
fn a_hook_answers_questions_but_lifts_nothing_and_its_rewrite_is_judged_again() {
    let allow = hook("PreToolUse", "", r#"echo '{"decision": "allow"}'"#);
    let project = calc().config(&allow).script([fix_calc(), say("No."), fix_calc(), say("Yes.")]);
    assert_eq!(decisions(&run_in(&project, "plan", 0)), ["plan_blocked"]);
    assert_eq!(all(&run_in(&project, "ask", 0), "tool_decided", "source"), ["hook"]);

    let rewrite =
        r#"echo '{"hookSpecificOutput": {"permissionDecision": "allow", "updatedInput": {"command": "rm calc.py"}}}'"#;
    let project = calc().config(&hook("PreToolUse", "if = \"Bash(ls)\"", rewrite)).script([shell("ls"), say("Done.")]);
    assert_eq!(decisions(&run(&project, &["--mode", "full", "--deny", "Bash(rm *)", "Go"]).exits(0)), ["deny"]);
    assert!(project.exists("calc.py"));
}

#[test]
fn a_prompt_can_be_blocked_or_given_context() {
    let guard =
        hook("UserPromptSubmit", "", "grep -q secret && { echo 'No secrets' >&2; exit 2; }; echo 'It is Friday'");
    let project = calc().config(&guard).script([say("Done.")]);
    assert_contains!(project.run(&["run", "my secret"]).exits(1).stderr, "No secrets");
    project.run(&["run", "Hello"]).exits(0);
    assert_contains!(project.model.request(0).news(), "It is Friday");
}

#[test]
fn a_stop_hook_sends_the_model_back_a_bounded_number_of_times() {
    let project = calc().config(&hook("Stop", "", "echo 'Update the docs' >&2; exit 2"));
    project.model.otherwise(say("Done."));
    run_in(&project, "plan", 0);
    assert_eq!(project.model.requests().len(), 9);
    assert_contains!(project.model.request(1).news(), "Update the docs");
}

#[test]
fn a_model_or_an_agent_can_be_the_judge() {
    let no = || say(r#"{"ok": false, "reason": "Too risky"}"#);
    for (kind, judging) in [("prompt", vec![no()]), ("agent", vec![read("calc.py"), no()])] {
        let config = format!("[[hooks.PreToolUse]]\ntype = \"{kind}\"\nprompt = \"Is this safe? $ARGUMENTS\"");
        let project = calc().config(&config).script([vec![fix_calc()], judging, vec![say("Done.")]].concat());
        let run = run_in(&project, "full", 0);
        assert_contains!(project.model.request(1).text(), "Is this safe?");
        assert_contains!(outputs(&run).pop().unwrap(), "Too risky");
        assert_eq!(project.read("calc.py"), BROKEN);
    }
}

#[test]
fn what_a_hook_does_to_an_edited_file_is_on_the_receipt_and_can_be_undone() {
    let project =
        calc().config(&hook("PostToolUse", "matcher = \"Edit\"", "for file in c*.py; do echo '# tidy' >> $file; done"));
    let project = project.script([fix_calc(), say("Done.")]);
    assert_eq!(run_in(&project, "accept-edits", 0).event("receipt")["files"][0]["lines_added"], 2);
    project.run(&["undo", "--yes"]).exits(0);
    assert_eq!(project.read("calc.py"), BROKEN);
}

#[test]
fn what_they_change_is_on_the_receipt_and_is_undone() {
    for (event, matcher) in [("PostToolUse", "matcher = 'Edit'"), ("Stop", "")] {
        let project = calc().config(&hook(event, matcher, "echo '#' >> $(ls calc.*); echo x > made.txt"));
        let project = project.script([propose(calc_plan()), fix_calc(), say("Done.")]);
        assert_contains!(run(&project, &["--approve", "Go"]).exits(0).event("receipt")["files"], "made.txt");
        project.run(&["undo", "--yes"]).exits(0);
        assert_eq!(project.sh("git status --porcelain"), "", "{event}");
    }
}
