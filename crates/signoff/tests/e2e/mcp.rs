//! MCP servers in a session, against the protocol's reference server. `npm ci` installs it.

use super::*;

const EVERYTHING: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../../node_modules/@modelcontextprotocol/server-everything/dist/index.js");

fn on_stdio() -> Project {
    let project = calc();
    project.run(&["mcp", "add", "everything", "--", "node", EVERYTHING]).exits(0);
    project
}

fn by_name(tool: &str, arguments: Value) -> Step {
    call("mcp_call", json!({"name": format!("mcp__everything__{tool}"), "arguments": arguments}))
}

fn use_everything(project: &Project) {
    assert_contains!(project.run(&["mcp", "list"]).exits(0).stdout, "everything: ready, with");
    let search = call("mcp_search", json!({"query": "everything sum"}));
    let echo = call("mcp__everything__echo", json!({"message": "hello"}));
    let document = "demo://resource/static/document/architecture.md";
    let calls =
        echo.and(by_name("get-sum", json!({"a": 2, "b": 40}))).and(by_name("read_resource", json!({"uri": document})));
    project.model.push([search, calls, say("Done.")]);

    let run = run(project, &["--mode", "full", &format!("/mcp__everything__args-prompt Lyon @everything:{document}")])
        .exits(0);
    let outputs = outputs(&run).join("\n");
    for expected in ["mcp__everything__get-sum", "Echo: hello", "42", "Architecture"] {
        assert_contains!(outputs, expected);
    }
    let asked = project.model.request(0).news();
    assert!(asked.contains("weather in Lyon") && asked.contains("The user attached demo://"), "{asked}");
    project.model.assert_history_only_grew();
}

#[test]
fn the_reference_server_works_on_stdio() {
    let project = on_stdio();
    use_everything(&project);
    project.run(&["mcp", "remove", "everything"]).exits(0);
    assert_contains!(project.run(&["mcp", "list"]).exits(0).stderr, "No MCP server");
}

#[test]
fn the_reference_server_works_over_http() {
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let project = calc();
    let mut node = std::process::Command::new("node");
    node.args([EVERYTHING, "streamableHttp"]).env_clear().envs(project.environment()).env("PORT", port.to_string());
    let server = Running::start(node);
    wait_until("the server listens", || server.stderr().contains("listening"));
    project.run(&["mcp", "add", "everything", &format!("http://127.0.0.1:{port}/mcp")]).exits(0);
    use_everything(&project);
}

#[test]
fn rules_modes_and_hooks_see_the_tool_behind_mcp_call() {
    let project = on_stdio();
    let hook = "[[hooks.PostToolUse]]\nmatcher = \"mcp__everything__get-sum\"\ntype = \"mcp_tool\"\nserver = \"everything\"\ntool = \"absent\"\n";
    project.write(".signoff/config.toml", hook);
    let calls = by_name("echo", json!({"message": "x"})).and(by_name("toggle-simulated-logging", json!({})));
    let project = project.script([calls.and(by_name("get-sum", json!({"a": 1, "b": 2}))), say("Done.")]);
    let run =
        run(&project, &["--trust", "--allow", "mcp__everything", "--deny", "mcp__everything__echo", "Go"]).exits(0);
    assert_eq!(decisions(&run), ["deny", "plan_blocked", "allow"]);
    assert_eq!(all(&run, "tool_proposed", "tool")[0], "mcp__everything__echo");
    assert_contains!(outputs(&run)[2], "has no tool `absent`");
}

#[test]
fn a_slow_or_dead_server_harms_nothing_else_and_ends_with_signoff() {
    let (_, marker) = endless();
    let servers = format!(
        "[mcp_servers.slow]\ncommand = \"sleep\"\nargs = [\"{marker}\"]\n[mcp_servers.dead]\ncommand = \"no-such-program\""
    );
    let project =
        calc().config(&servers).script([call("mcp__dead__x", json!({})).and(read("calc.py")), say("").stall()]);
    let running = project.spawn(&["run", "--json", "--mode", "full", "Go"]);
    let results = project.model.request(1).results();
    assert!(results[0].output.contains("no program `no-such-program`") && results[1].output.contains("sum(range"));
    assert!(is_running(&marker));
    assert_contains!(running.kill().event("notice")["text"], "dead");
    wait_until("the server ends", || !is_running(&marker));
}
