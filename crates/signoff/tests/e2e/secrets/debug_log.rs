//! `--debug`: what its log tells, and what it must never hold.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use crate::*;

fn logs(project: &Project) -> Vec<PathBuf> {
    let entries = fs::read_dir(project.state().join("debug")).into_iter().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn only_log(project: &Project) -> String {
    let [path] = &logs(project)[..] else { panic!("not one log: {:?}", logs(project)) };
    fs::read_to_string(path).unwrap()
}

#[test]
fn it_tells_what_happened_and_holds_no_text_of_the_users() {
    let settings = "[[hooks.PreToolUse]]\nmatcher = \"Bash\"\ncommand = \"echo PRIVATE-hook-output >&2\"\n\
        [mcp_servers.dead]\ncommand = \"no-such-program\"\nargs = [\"PRIVATE-argument\"]";
    let project = calc().file("notes.txt", "PRIVATE-file").config(settings);
    let project = project.provider_config("headers = { X-Team = \"PRIVATE-header\" }").script([
        http_error(503, "PRIVATE-echo").header("retry-after", "0"),
        read("notes.txt").and(shell("echo PRIVATE-command > made.txt; exit 7")).and(shell("rm PRIVATE-path")),
        write("written.txt", "PRIVATE-written").and(call("mcp__dead__x", json!({}))).say("PRIVATE-reply"),
        call("PRIVATE-tool", json!({})),
        http_error(401, &format!("PRIVATE-refusal of {API_KEY}")),
    ]);
    let run = run(&project, &["--debug", "--mode", "full", "--deny", "Bash(rm *)", "PRIVATE-prompt"]).exits(1);

    let log = only_log(&project);
    for told in [
        "launch version=",
        "command=\"run\"",
        "setting key=\"mode\" source=\"--mode\"",
        "config.toml",
        &format!("sandbox={}", run.event("session_started")["sandbox"].haystack()),
        "status=503",
        "retrying model=\"test/scripted\" retry=1",
        "status=200",
        "request finished",
        "tool=\"read_file\"",
        "decision=deny source=rule",
        "hook ran event=PreToolUse",
        "command ended exit_code=7",
        "snapshot after a step",
        "MCP server is down server=\"dead\" failure=\"cannot_start\"",
        "error code=authentication",
        "exit code=1",
    ] {
        assert_contains!(log, told);
    }
    assert!(!log.contains("PRIVATE") && !log.contains(API_KEY), "{log}");
    assert!(log.lines().all(|line| line.contains(" signoff")), "{log}");

    let path = &logs(&project)[0];
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_contains!(run.stderr, &format!("Debug log: {}", path.display()));
    assert!(!run.stderr.contains("settings loaded") && !run.stdout.contains("settings loaded"));
}

#[test]
fn a_secret_in_a_name_is_masked() {
    let token = "ghp_Zq8Rk3vXw1Lm7Tn5Bc9Yd2Hs6Jf4Gp0AeUiO";
    let project = project().env("GITHUB_TOKEN", token);
    project.run(&["--debug", "-c", &format!("provider.test.headers.{token}=x"), "sessions"]).exits(0);
    let log = only_log(&project);
    assert!(log.contains("[redacted GITHUB_TOKEN]") && !log.contains(token), "{log}");
}

#[test]
fn it_is_off_by_default_and_only_the_latest_logs_are_kept() {
    let project = project();
    project.run(&["sessions"]).exits(0);
    assert!(!project.state().join("debug").exists());

    project.run(&["sessions", "--debug"]).exits(0);
    let first = logs(&project).remove(0);
    for _ in 0..10 {
        project.run(&["sessions", "--debug"]).exits(0);
    }
    assert_eq!((logs(&project).len(), first.exists()), (10, false));
}

#[test]
fn an_editor_reads_only_its_protocol() {
    let project = project();
    let mut agent = project.spawn_with_input(&["acp", "--debug"]);
    let new_session = json!({"cwd": project.root(), "mcpServers": []});
    for (id, method, params) in [(1, "initialize", json!({"protocolVersion": 1})), (2, "session/new", new_session)] {
        agent.send(&json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).to_string());
        while serde_json::from_str::<Value>(&agent.next_line()).unwrap()["id"] != id {}
    }
    agent.close_input();
    let run = agent.finish().exits(0);
    assert!(run.events().iter().all(|message| message["jsonrpc"] == "2.0"));
    let log = only_log(&project);
    assert!(log.contains("session started") && !log.contains("mcpServers"), "{log}");
}
