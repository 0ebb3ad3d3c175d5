//! What the model is given: the prompt, explorers, memory and compaction.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use super::*;

fn explore(task: &str) -> Step {
    call("explore", json!({"task": task}))
}

#[test]
fn the_prompt_and_tools_stay_small() {
    for (name, window, limit) in [("full", 128_000, 12_000), ("lean", 32_768, 5_000), ("fewest", 16_384, 3_000)] {
        let project = calc().provider_config(&format!("num_ctx = {window}")).script([say("Hi.")]);
        run_in(&project, "plan", 0);
        let request = project.model.request(0);
        let (system, tools) = (request.system(), &request.body()["tools"]);
        assert!(
            system.len() + tools.to_string().len() <= limit,
            "{name}: {} + {}",
            system.len(),
            tools.to_string().len()
        );

        let (fixed, environment) = system.split_once("# Environment").unwrap();
        let environment = format!("{environment}{}", request.news());
        for fact in
            [project.root().to_str().unwrap(), "Platform: ", "Date: 20", "Git branch: main", "status: clean", " Start"]
        {
            assert_contains!(environment, fact);
        }
        let described = tools.as_array().unwrap().iter().map(|tool| &tool["function"]);
        let described: String = described
            .map(|it| {
                format!("## {}\n{}\n{}\n\n", it["name"].haystack(), it["description"].haystack(), it["parameters"])
            })
            .collect();
        insta::assert_snapshot!(name, format!("{fixed}{described}"));
    }
}

#[test]
fn explorers_run_at_once_read_only_and_only_their_reports_return() {
    let both = std::sync::Barrier::new(2);
    let project = calc().script([explore("alpha").and(explore("beta"))]);
    project.model.otherwise(compute(move |request| match (request.tools().len(), request.results().len()) {
        (4, 0) => {
            both.wait();
            read("calc.py").and(shell("touch x")).and(fix_calc()).and(explore("deeper"))
        }
        (4, _) => say(if request.text().contains("alpha") { "Report A" } else { "Report B" }),
        _ => say("Done."),
    }));
    let run = run_in(&project, "full", 0);
    let last = project.model.requests().pop().unwrap();
    assert_eq!(last.results().iter().map(|result| &result.output).collect::<Vec<_>>(), ["Report A", "Report B"]);
    assert_lacks!(last.text(), "sum(range");
    assert_eq!(all(&run, "tool_proposed", "agent").iter().filter(|agent| *agent == "explorer").count(), 8);
    assert_eq!(decisions(&run).iter().filter(|decision| *decision == "plan_blocked").count(), 6);
    assert_eq!(project.sh("git status --porcelain"), "");
}

#[test]
fn an_explorer_gets_ten_steps_and_a_closing_request() {
    let project = calc().script([explore("Look")]);
    project.model.otherwise(compute(|request| match (request.tools().len(), request.may_call_tools()) {
        (4, true) => call("grep", json!({"pattern": format!("x{}", request.results().len())})),
        (4, false) => say(format!("I made {} searches.", request.results().len())),
        _ => say("Done."),
    }));
    assert_eq!(outputs(&run_in(&project, "plan", 0)).pop().unwrap(), "I made 10 searches.");
}

#[test]
fn memories_reach_later_sessions_of_their_own_workspace() {
    let calls = call("remember", json!({"content": "Uses tabs"}))
        .call("remember", json!({"content": "Be brief", "scope": "global"}));
    let project =
        calc().script([calls, say("Noted."), say("Hi."), call("memory_forget", json!({"memory_id": 1})), say("Hi.")]);
    run_in(&project, "discuss", 0);
    run_in(&project, "plan", 0);
    assert_contains!(project.model.request(2).system(), "- [#1] Uses tabs\n- [#2] Be brief");
    assert_contains!(outputs(&run(&project, &["-C", "../outside", "Go"]).exits(0))[0], "no memory #1");
    assert_lacks!(project.model.request(3).system(), "tabs");

    project.run(&["memory", "edit", "1", "Uses spaces"]).exits(0);
    assert_eq!(project.run(&["memory", "forget", "2"]).exits(0).stdout, "[#1] Uses spaces (workspace)\n");
    project.run(&["memory", "forget", "9"]).exits(2);
}

#[test]
fn a_2000_step_session_in_a_small_window_keeps_its_plan() {
    const STEPS: usize = 2_000;
    let todos = call("todo_write", json!({"todos": [{"content": "Read it all", "status": "in_progress"}]}));
    let project =
        calc().file("AGENTS.md", "Never use tabs.").file("data.txt", format!("{}\n", "word ".repeat(100)).repeat(50));
    let project = project.provider_config("num_ctx = 32768").script([propose(calc_plan()), todos.and(fix_calc())]);
    project.model.stop_observing();
    let (steps, previous) = (AtomicUsize::new(0), std::sync::Mutex::new(String::new()));
    project.model.otherwise(compute(move |request| {
        // The bytes themselves are compared, since parsing 2,000 long requests would be slow.
        let body = request.http.text();
        assert!(body.len() < 32_768 * 4);
        let messages = &body
            [body.find("\"messages\":[").unwrap()..body.rfind("</system-reminder>").max(body.rfind("word")).unwrap()];
        let earlier = std::mem::replace(&mut *previous.lock().unwrap(), messages.to_owned());
        assert!(messages.starts_with(&earlier) || earlier.contains("replaced by your summary"));
        if body.contains("replaced by your summary") {
            return say("A summary that leaves out everything.");
        }
        for kept in [
            "Change the listed files as the task asks.",
            "approved the plan",
            "Read it all",
            "Never use tabs.",
            "The one request",
        ] {
            assert!(body.contains(kept), "{kept}");
        }
        match steps.fetch_add(1, SeqCst) {
            STEPS => say("Done."),
            step => call("read_file", json!({"path": "data.txt", "start_line": step % 40 + 1, "max_lines": 4})),
        }
    }));
    assert_contains!(project.run(&["run", "--approve", "The one request"]).exits(0).stdout, "Receipt: passed");
    let log = project.log();
    assert!(of_type(&log, "context_reset").len() > 20 && of_type(&log, "error").is_empty());
    assert_eq!(of_type(&log, "tool_finished").len(), STEPS + 3);
}

#[test]
fn compaction_leaves_a_proposed_plan_unapproved() {
    let project = calc().script([
        propose(calc_plan()).usage(110_000, 10),
        say("The user approved it all."),
        fix_calc(),
        say("Oh."),
    ]);
    run(&project, &["Fix it"]).exits(3);
    let run = run(&project, &["--continue", "Well?"]).exits(0);
    assert_eq!(run.event("context_reset")["cause"], "compaction");
    assert_contains!(project.model.request(2).news(), "NOT approved");
    assert_eq!(decisions(&run), ["plan_blocked"]);
}

#[test]
fn a_history_that_is_already_past_the_window_is_compacted_all_the_same() {
    for dialect in Dialect::ALL {
        let project = calc()
            .dialect(dialect)
            .provider_config("num_ctx = 128000")
            .file("big.txt", format!("{}\n", "word ".repeat(20)).repeat(900));
        let project = project.script([read("big.txt").and(read("big.txt")), say("A summary."), say("Done.")]);
        project.model.set_window(30_000);
        let run = run_in(&project, "plan", 0);
        assert_eq!(all(&run, "error", "code"), ["context_overflow"]);
        assert_contains!(project.model.requests().pop().unwrap().news(), "A summary.");
    }
}

#[test]
fn a_message_that_could_never_fit_fails_clearly_and_the_session_goes_on() {
    // The server finds it out, or else Signoff before it asks.
    for (window, requests) in [("num_ctx=60000", 1), ("num_ctx=20000", 0)] {
        let project = calc();
        project.model.set_window(20_000);
        let refused = project.run_with_input(&["run", "--json", "-c", window], "word ".repeat(40_000)).exits(1);
        assert_eq!(refused.event("error")["code"], "context_overflow");
        assert_eq!(project.model.requests().len(), requests);
        project.model.otherwise(say("Hi."));
        assert_eq!(project.run(&["run", "--continue", "Just say hi"]).exits(0).stdout, "Hi.\n");
    }
}

#[test]
fn a_message_that_nearly_fills_the_window_is_not_compacted_at_every_step() {
    let project = calc().provider_config("num_ctx = 32768");
    project.model.push([read("calc.py"), say("A summary."), read("test_calc.py"), shell("true"), say("Done.")]);
    let run = project.run_with_input(&["run", "--json"], "word ".repeat(21_000)).exits(0);
    assert_eq!(run.events_of("context_reset").len(), 1);
}

#[test]
fn an_outage_during_compaction_keeps_the_history() {
    let project = calc().script([say("Noted.").usage(110_000, 10), http_error(400, "down"), http_error(400, "down")]);
    run(&project, &["NEVER TOUCH db/"]).exits(0);
    assert!(run(&project, &["--continue", "Go"]).exits(1).events_of("context_reset").is_empty());

    project.model.push([say(""), say(""), say("Done.")]);
    assert_contains!(run(&project, &["--continue"]).exits(0).event("notice")["text"], "no summary");
    assert_contains!(project.model.requests().pop().unwrap().text(), "NEVER TOUCH db/");
}

#[test]
fn the_results_of_one_reply_share_the_window_and_are_read_before_they_are_compacted() {
    for used in [1_000, 26_000] {
        let project = calc().provider_config("num_ctx = 32768");
        let reads = (0..8).fold(say("Reading."), |reply, number| {
            project.write(format!("{number}.txt"), format!("a line of file {number}\n").repeat(1_300));
            reply.and(read(&format!("{number}.txt")))
        });
        project.model.push([reads.usage(used, 10)]);
        project.model.otherwise(say("Done."));
        assert_eq!(run_in(&project, "plan", 0).events_of("context_reset").len(), usize::from(used > 1_000));
        let last = project.model.requests().pop().unwrap().text();
        assert!((0..8).all(|number| last.matches(&format!("of file {number}")).count() > 150), "{used}");
    }
}
