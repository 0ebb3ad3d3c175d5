//! The commands that run no turn.

use super::*;

#[test]
fn explain_names_the_verdict_and_what_decides() {
    let project =
        calc().config("[permissions]\nallow = [\"Bash(git *)\", \"Bash(cd *)\"]\nask = [\"Bash(git push *)\"]");
    let cases = [
        ("plan", "Edit(calc.py)", "plan_blocked (by mode)"),
        ("ask", "Bash(git diff | grep x)", "allow"),
        ("ask", "Bash(cd sub && python3 x.py)", "ask (by mode): Mode ask needs approval for running python3"),
        ("full", "Bash(git push origin)", "ask (by rule)"),
        ("full", "read_file(.env)", "deny (by rule)"),
        ("accept-edits", "Network(npm install)", "ask"),
        ("dont-ask", "WebFetch(domain:example.com)", "deny"),
        ("discuss", "mcp__db__drop", "plan_blocked"),
    ];
    for (mode, call, expected) in cases {
        let said = project.run(&["explain", "--mode", mode, call]).exits(0).stdout;
        assert!(said.starts_with(expected), "{mode}, {call}: {said}");
    }
    assert_contains!(project.run(&["explain", "Bash(git push x)"]).exits(0).stdout, "config.toml:");
    assert_contains!(project.run(&["explain", "Nonsense(x)"]).exits(2).stderr, "not a tool");
}

#[test]
fn doctor_reports_the_model_the_sandbox_and_each_settings_source() {
    let project = calc().config("sandbox = \"off\"");
    let report = project.run(&["doctor", "-c", "effort=low"]).exits(0).stdout;
    for fact in [
        "Model: test/scripted",
        "128000 tokens",
        "reachable",
        "Sandbox: none",
        "remove it",
        "effort = low  (-c effort)",
    ] {
        assert_contains!(report, fact);
    }
    assert_lacks!(report, API_KEY);
    assert_contains!(project.unconfigured().run(&["doctor"]).exits(1).stdout, "no model provider found");
}

#[test]
fn models_completions_and_the_man_page() {
    let project = project();
    assert_eq!(project.run(&["models"]).exits(0).stdout, "test/scripted  128000 tokens\n");
    assert_contains!(project.run(&["completions", "zsh"]).exits(0).stdout, "--approve");
    assert_contains!(project.run(&["man"]).exits(0).stdout, ".TH signoff 1");
}

#[test]
fn front_ends_know_only_the_protocol() {
    for front_end in ["tui", "server", "acp"] {
        let manifest =
            std::fs::read_to_string(format!("{}/../{front_end}/Cargo.toml", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let own: Vec<_> = manifest.lines().filter(|line| line.starts_with("signoff-")).collect();
        assert_eq!(own, ["signoff-protocol.workspace = true"], "{front_end}");
    }
}
