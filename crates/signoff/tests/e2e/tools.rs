//! The tools at work. The workspace crate's tests cover the ways in which files are saved.

mod truthful;

use std::sync::{Arc, Mutex};

use super::*;

fn background(command: &str) -> Step {
    call("run_shell", json!({"command": command, "run_in_background": true}))
}

fn task(tool: &str) -> Step {
    call(tool, json!({"task_id": "bg-1"}))
}

#[test]
fn a_command_always_returns_in_bounded_space_and_leaves_nothing_behind() {
    let (sleep, marker) = endless();
    let flood = call("run_shell", json!({"command": "yes", "timeout_seconds": 1}));
    let calls = shell(&format!("{sleep} & echo ok")).and(shell("git log; cat; echo end")).and(flood);
    for mode in ["plan", "full"] {
        let project = calc().script([calls.clone(), say("Done.")]);
        let outputs = outputs(&run_in(&project, mode, 0));
        assert!(outputs[0].starts_with("ok") && outputs[1].ends_with("end") && !is_running(&marker), "{outputs:?}");
        assert!(outputs[2].len() < 20_000 && outputs[2].contains("y\n[Timed out"));
    }
}

#[test]
fn long_output_keeps_its_ends_and_the_rest_can_be_read() {
    let read_the_rest = compute(|request| {
        let output = request.last_result().output;
        let path = output.split("output is in ").nth(1).unwrap().split(']').next().unwrap();
        call("read_file", json!({"path": path, "start_line": 25_000, "max_lines": 1}))
    });
    let project = calc().script([shell("seq 50000"), read_the_rest, say("Done.")]);
    let run = run_in(&project, "plan", 0);
    assert!(outputs(&run)[0].starts_with("1\n2\n") && outputs(&run)[0].ends_with("\n50000"));
    assert_contains!(outputs(&run)[1], "25000");
    assert!(!run.events_of("tool_output").is_empty());
}

#[test]
fn a_background_task_outlives_its_turn_and_gives_only_new_output() {
    let (sleep, marker) = endless();
    let project = calc().file("../outside/task.sh", format!("echo started; {sleep}"));
    let project = project.script([background("sh ../outside/task.sh"), say("Started.")]);
    project
        .model
        .push([task("shell_task_output").and(task("shell_task_output")).and(task("shell_task_kill")), say("Ended.")]);
    let served = project.serve(&[]);
    let mut client = served.connect();
    client.say("Start it");
    client.finish();
    wait_until("the task runs", || is_running(&marker));
    client.say("End it");
    client.finish();
    let results: Vec<_> = project.model.request(3).results().into_iter().map(|result| result.output).collect();
    assert_eq!(
        results[1..],
        ["started\n[bg-1 is running]", "[bg-1 is running, with no new output]", "[bg-1 was ended]"]
    );
    assert!(!is_running(&marker));
}

#[test]
fn an_exposed_port_reaches_the_tasks_server() {
    for tier in tiers() {
        let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let command = format!("python3 -m http.server --bind 127.0.0.1 {port}");
        let start = call("run_shell", json!({"command": command, "run_in_background": true, "expose_ports": [port]}));
        let project = in_tier(calc(), tier).script([start, say("Started.")]);
        let served = project.serve(&["--mode", "accept-edits"]);
        let mut client = served.connect();
        client.say("Serve it");
        client.answer("once");
        client.finish();
        let fetch = format!("curl --silent --noproxy '*' http://127.0.0.1:{port}/calc.py || true");
        wait_until("the server answers", || project.sh(&fetch) == BROKEN);
    }
}

#[test]
fn when_signoff_is_killed_its_tasks_end_too() {
    for mode in ["plan", "accept-edits", "full"] {
        let (sleep, marker) = endless();
        let project = calc().script([background(&format!("setsid {sleep} & {sleep}")), say("").stall()]);
        let running = project.spawn(&["run", "--mode", mode, "Go"]);
        wait_until("the task runs", || is_running(&marker));
        running.kill();
        wait_until("the task ends", || !is_running(&marker));
    }
}

#[test]
fn low_risk_calls_overlap_and_their_results_keep_call_order() {
    // Neither is answered until both have arrived, and the first is answered last.
    let (both, second_done) = (Arc::new(std::sync::Barrier::new(2)), Arc::new(Mutex::new(false)));
    let released = second_done.clone();
    let server = Server::start(move |request| {
        both.wait();
        wait_until("the second has its result", || request.path == "/second" || *released.lock().unwrap());
        Response::text(&request.path)
    });
    let fetch = |path: &str| call("web_fetch", json!({"url": format!("{}/{path}", server.url())}));
    let project = calc().script([fetch("first").and(fetch("second")), say("Done.")]);
    let mut running = project.spawn(&["run", "--json", "--allow", "WebFetch(domain:127.0.0.1)", "Go"]);
    assert_eq!(running.wait_for("tool_finished")["output"], "/second");
    *second_done.lock().unwrap() = true;
    running.finish().exits(0);
    assert_eq!(
        project.model.request(1).results().iter().map(|it| &it.output).collect::<Vec<_>>(),
        ["/first", "/second"]
    );
}

#[test]
fn writes_and_commands_are_barriers() {
    let calls =
        read("calc.py").and(fix_calc()).and(read("calc.py")).and(shell("git add -A")).and(shell("git commit -qm Fix"));
    let project = calc().script([calls, say("Done.")]);
    let run = run_in(&project, "accept-edits", 0);
    assert!(!outputs(&run)[0].contains("n + 1") && outputs(&run)[2].contains("n + 1"));
    let order: Vec<_> =
        run.events().iter().filter_map(|it| it["type"].as_str()?.strip_prefix("tool_").map(str::to_owned)).collect();
    let order: Vec<_> = order.iter().filter(|kind| ["started", "finished"].contains(&kind.as_str())).collect();
    assert_eq!(order, ["started", "finished"].repeat(5));
    assert_eq!(project.sh("git status --porcelain"), "");
}

#[test]
fn a_page_comes_as_markdown_and_a_redirect_is_judged_again() {
    let server = Server::start(|request| match request.path.as_str() {
        "/away" => Response::text("").status(302).header(
            "location",
            format!("http://localhost:{}/", request.header("host").unwrap().split(':').nth(1).unwrap()),
        ),
        "/near" => Response::text("").status(302).header("location", "/page"),
        _ => Response::new(200, "text/html", "<h1>Title</h1><script>hidden()</script><p>Some <b>bold</b></p>"),
    });
    let fetch = |path: &str| call("web_fetch", json!({"url": format!("{}/{path}", server.url())}));
    let project = calc().script([fetch("near"), fetch("away"), say("Done."), fetch("page"), say("Done.")]);
    let outputs = outputs(&run(&project, &["--allow", "WebFetch(domain:127.0.0.1)", "Go"]).exits(0));
    assert_eq!(outputs[0], "# Title\n\nSome **bold**");
    assert_contains!(outputs[1], "not allowed yet");
    assert_eq!(decisions(&run_in(&project, "plan", 3)), ["deny"]);
    assert_eq!(server.requests().len(), 3);
}

#[test]
fn a_file_that_the_user_changed_since_it_was_read_is_not_overwritten() {
    let saved = Barrier::new();
    let project = calc().script([read("calc.py"), write("calc.py", FIXED).wait_for(&saved), say("Done.")]);
    let running = project.spawn(&["run", "--json", "--mode", "full", "Go"]);
    saved.wait_until_reached();
    project.write("calc.py", "mine");
    saved.release();
    assert_contains!(outputs(&running.finish().exits(0))[1], "has changed since it was read");
    assert_eq!(project.read("calc.py"), "mine");

    project.model.push([write("calc.py", FIXED), read("calc.py"), say("Read."), write("calc.py", FIXED), say("Done.")]);
    assert_contains!(outputs(&run(&project, &["--continue", "Again"]).exits(0))[0], "has changed since it was read");
    assert_contains!(outputs(&run(&project, &["--continue", "Again"]).exits(0))[0], "Changed calc.py");
}

#[test]
fn an_image_goes_to_a_model_that_takes_one() {
    let project = calc().dialect(Dialect::Anthropic).file("a.png", picture("png", 1, 1));
    let project = project.script([read("a.png"), say("A dot.")]);
    run(&project, &["--model", "test/claude-sonnet-4-6", "Go"]).exits(0);
    assert!(project.model.request(1).messages().contains(&Message::Image));
}

#[test]
fn a_question_waits_for_a_person_or_says_that_there_is_none() {
    let script = || [call("ask_user", json!({"question": "Tabs?", "options": ["Yes", "No"]})), say("Done.")];
    assert_contains!(outputs(&run_in(&calc().script(script()), "plan", 3))[0], "Nobody is there");

    let project = calc().script(script());
    let served = project.serve(&[]);
    let mut client = served.connect();
    client.say("Go");
    let (id, asked) = (client.until("approval_requested")["request_id"].clone(), client.session_id());
    served.process.kill();
    let served = project.serve(&[]);
    let mut client = served.join(&asked, 0);
    client.until_match(|event| event["resumed"] == true);
    assert_eq!(client.answer_with(json!({"answer": "text", "text": "Spaces"}))["request_id"], id);
    client.finish();
    assert_eq!(project.model.request(1).last_result().output, "The user answered: Spaces");
}

#[test]
fn a_page_that_is_nested_too_deep_is_refused() {
    let server =
        Server::start(|request| Response::new(200, "text/html", "<div>row".repeat(request.path[1..].parse().unwrap())));
    let fetch = |depth| call("web_fetch", json!({"url": format!("{}/{depth}", server.url())}));
    let outputs = outputs(&run_in(&calc().script([fetch(250), fetch(3_000), say("Done.")]), "full", 0));
    assert_eq!(outputs[0].matches("row").count(), 250);
    assert_contains!(outputs[1], "nested more than 256 levels");
}
