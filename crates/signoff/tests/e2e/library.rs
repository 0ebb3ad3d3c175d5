//! Instructions, skills, custom commands and agents, and `/init`.

use super::*;

#[test]
fn nested_instructions_arrive_with_the_first_file_of_their_folder() {
    let project = calc()
        .file("CLAUDE.md", "Top rule.")
        .file("sub/AGENTS.md", "Nested rule.")
        .file("sub/a.py", "")
        .file("sub/b.py", "");
    let project = project.script([read("sub/a.py"), read("sub/b.py"), say("Done.")]);
    let outputs = outputs(&run_in(&project, "plan", 0));
    let system = project.model.request(0).system();
    assert!(system.contains("Top rule.") && !system.contains("Nested rule."));
    assert!(outputs[0].contains("Nested rule.") && !outputs[1].contains("Nested rule."));
}

#[test]
fn a_skill_is_listed_and_read_on_demand() {
    let project = calc();
    let path = project.home().join(".claude/skills/release/SKILL.md");
    project.write(&path, "---\ndescription: Cuts a release\n---\nTag it first.\n");
    let project = project.script([read(path.to_str().unwrap()), say("Done.")]);
    assert_contains!(outputs(&run_in(&project, "plan", 0))[0], "Tag it first.");
    let system = project.model.request(0).system();
    assert!(system.contains("Cuts a release") && !system.contains("Tag it first."));
}

#[test]
fn a_commands_powers_need_trust_and_last_for_its_turn() {
    let command = "---\nallowed-tools: Bash(touch:*)\n---\nGreet $ARGUMENTS on !`echo $((6 * 7))`.\n";
    let project = calc().file(".claude/commands/greet.md", command).script([
        say("Hi."),
        shell("touch a"),
        say("Hi."),
        shell("touch b"),
        say("No."),
    ]);
    run(&project, &["/greet Ada; id"]).exits(0);
    assert_contains!(project.model.request(0).news(), "Greet Ada; id on !`echo");

    let served = project.serve(&["--trust", "--mode", "dont-ask"]);
    let mut client = served.connect();
    for message in ["/greet Ada", "Once more"] {
        client.say(message);
        client.finish();
    }
    assert_contains!(project.model.request(1).news(), "Greet Ada on 42.");
    assert!(project.exists("a") && !project.exists("b"));
}

#[test]
fn a_custom_agent_has_its_own_prompt_and_only_reads_in_plan_mode() {
    let agent = "---\ndescription: Finds bugs\ntools: Read, Bash, Edit\n---\nYou hunt bugs.\n";
    let script =
        [call("explore", json!({"task": "Hunt", "agent": "hunter"})), read("calc.py"), say("One bug."), say("Done.")];
    let project = calc().file(".claude/agents/hunter.md", agent).script(script);
    assert_eq!(all(&run_in(&project, "plan", 0), "tool_proposed", "agent"), ["main", "hunter"]);
    let request = project.model.request(1);
    assert!(request.system().starts_with("You hunt bugs.") && request.tools() == ["read_file"]);
}

#[test]
fn init_tries_the_commands_and_writes_only_on_approval() {
    let draft = |command: &str| format!("# Calc\n\nSums numbers.\n\n```sh\npython3 -B calc.py  # run\n{command}\n```");
    let script = || [read("calc.py"), say(draft("no-such-linter")), say(draft("touch made.txt"))];
    let project = calc().script(script());
    let shown = project.run(&["run", "/init"]).exits(3);
    assert_contains!(project.model.request(2).news(), "no-such-linter: command not found");
    assert!(shown.stdout.contains("Sums numbers.") && shown.stdout.contains("`python3 -B calc.py` works"), "{shown:?}");
    assert_eq!(project.sh("git status --porcelain"), "");

    project.model.push(script());
    project.run(&["run", "--approve", "/init"]).exits(0);
    assert_eq!(project.sh("git status --porcelain"), "?? AGENTS.md\n");
    assert_eq!(project.read("AGENTS.md"), draft("touch made.txt") + "\n");

    for approval in [&["apply"][..], &["run", "--continue", "--approve"]] {
        let project = calc().script(script());
        project.run(&["run", "/init"]).exits(3);
        project.run(approval).exits(0);
        assert_eq!(project.read("AGENTS.md"), draft("touch made.txt") + "\n");
    }
}

#[test]
fn a_resumed_session_gets_edited_instructions_and_keeps_nested_ones() {
    let project = calc().file("AGENTS.md", "Old rule.").file("sub/AGENTS.md", "Nested rule.").file("sub/a.py", "");
    let project = project.script([read("sub/a.py"), say("One."), say("Two.").usage(110_000, 10)]);
    run_in(&project, "plan", 0);
    project.write("AGENTS.md", "New rule.");
    assert_eq!(run(&project, &["--continue", "Go"]).exits(0).event("context_reset")["cause"], "instructions_change");
    assert_contains!(project.model.request(2).system(), "New rule.");

    project.model.push([say("A summary."), say("Three.")]);
    assert_eq!(all(&run(&project, &["--continue", "Go"]).exits(0), "context_reset", "cause"), ["compaction"]);
    let last = project.model.request(4).text();
    assert_contains!(
        last.split_once("# The latest steps")
            .unwrap()
            .1
            .split_once("</system-reminder>\n\n<system-reminder>")
            .unwrap()
            .1,
        "Nested rule."
    );
}

#[test]
fn hundreds_of_skills_do_not_fill_a_small_window() {
    let project = calc().provider_config("num_ctx = 32768").script([say("Hi.")]);
    (0..300).for_each(|n| project.write(format!(".signoff/skills/s{n}/SKILL.md"), "---\ndescription: Helps\n---\nDo."));
    run_in(&project, "plan", 0);
    let system = project.model.request(0).system();
    assert!(system.len() < 7_000 && system.contains(" more, in "), "{system}");
}
