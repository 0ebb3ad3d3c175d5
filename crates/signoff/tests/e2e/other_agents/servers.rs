//! The MCP servers in `~/.claude.json`.

use super::*;

const STATE: &str = "../home/.claude.json";

/// A program that only notes that it was started.
fn noting(word: &str) -> Value {
    json!({"type": "stdio", "command": "sh", "args": ["-c", format!("echo {word}$MARK >> ../outside/started")]})
}

fn started(project: &Project) -> Vec<String> {
    project.run(&["mcp", "list"]);
    let mut words: Vec<_> = project.read("../outside/started").lines().map(str::to_owned).collect();
    words.sort();
    words.dedup();
    words
}

#[test]
fn the_users_and_this_projects_start_from_a_large_file_by_precedence() {
    let project = calc().file(USER, saved(json!({"env": {"MARK": "!"}})));
    let shared = json!({"a": noting("shared-a"), "b": noting("shared-b"), "rejected": noting("rejected")});
    project.write(".mcp.json", saved(json!({"mcpServers": shared})));
    project.write(LOCAL, saved(json!({"disabledMcpjsonServers": ["rejected"]})));
    let state = json!({
        "mcpServers": {"a": noting("user-a"), "b": noting("user-b"), "c": noting("user-c"), "off": noting("off"), "bad": 1},
        "projects": {
            "/elsewhere": {"mcpServers": {"d": noting("elsewhere")}, "history": vec!["x".repeat(1000); 10_000]},
            "/odd": ["CUT"],
            project.root().to_str().unwrap(): {"mcpServers": {"a": noting("local-a")}, "disabledMcpServers": ["off"]},
        },
    });
    // JavaScript cuts text between the halves of an emoji.
    project.write(STATE, saved(state).replace("CUT", "\\ud83d"));
    assert_eq!(started(&project), ["local-a!", "user-b!", "user-c!"]);
    assert_contains!(doctor(&project, &[], "warnings"), "skipped the MCP server bad");

    project.run(&["trust", "--yes"]).exits(0);
    project.write("../outside/started", "");
    assert_eq!(started(&project), ["local-a!", "shared-b!", "user-c!"]);
}

#[test]
fn a_file_of_servers_that_is_not_json_costs_only_its_servers() {
    let project = calc().file(STATE, "{\"mcpServers\": {").file(".mcp.json", "{,}");
    let warnings = doctor(&project, &[], "warnings");
    assert_contains!(warnings, ".claude.json:1: not valid JSON");
    assert_contains!(warnings, ".mcp.json:1: not valid JSON");
}

#[test]
fn claude_config_dir_moves_the_users_files() {
    let project = calc()
        .file("../outside/.claude.json", saved(json!({"mcpServers": {"moved": noting("moved")}})))
        .file("../outside/settings.json", saved(json!({"env": {"MARK": "?"}})))
        .file(STATE, saved(json!({"mcpServers": {"usual": noting("usual")}})));
    let folder = project.outside();
    assert_eq!(started(&project.env("CLAUDE_CONFIG_DIR", folder)), ["moved?"]);
}
