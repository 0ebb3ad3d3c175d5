//! Entries of the wrong shape, and what Signoff has no use for.

use super::*;

#[test]
fn one_faulty_entry_is_skipped_with_a_warning_and_the_rest_hold() {
    let guard = json!({"hooks": [{"type": "command", "command": "echo guarded >&2; exit 2"}]});
    let beside_guard = |faulty: Value| json!({"hooks": {"PreToolUse": [faulty, guard]}});
    for mut settings in [
        beside_guard(json!("./check.sh")),
        beside_guard(json!({"matcher": "Bash", "command": "x"})),
        beside_guard(json!({"matcher": ["Bash"], "hooks": []})),
        beside_guard(json!({"matcher": "*.py", "hooks": [{"command": "x"}]})),
        beside_guard(json!({"hooks": ["x"]})),
        beside_guard(json!({"hooks": [{"command": "x", "timeout": "soon"}]})),
        json!({"hooks": {"Stop": {"command": "x"}}}),
        json!({"mcpServers": {"db": "npx db"}}),
        json!({"mcpServers": []}),
        json!({"statusLine": "date"}),
        json!({"env": {"A": ["b"]}}),
        json!({"disableAllHooks": "true"}),
        json!({"enabledPlugins": ["a@b"]}),
        json!({"permissions": {"allow": ["Bash(ls)", 1], "additionalDirectories": null}}),
        json!({"permissions": {"ask": "Bash"}}),
    ] {
        if settings["hooks"]["PreToolUse"].is_null() {
            settings["hooks"]["PreToolUse"] = json!([guard]);
        }
        let project = calc().file(USER, saved(settings.clone()));
        assert_contains!(printed(&project, &[], "ls"), "guarded");
        let warnings = doctor(&project, &[], "warnings");
        assert!(warnings.lines().count() == 1 && warnings.contains("skipped"), "{settings}: {warnings}");
    }
}

#[test]
fn a_deny_rule_that_cannot_be_read_stops_signoff() {
    for text in [
        r#"{"permissions": {"deny": ["Bash(rm *"]}}"#,
        r#"{"permissions": {"deny": ["Bash(touch:*), Bash(rm:*)"]}}"#,
        r#"{"permissions": {"deny": ["Bash(touch:*, rm:*)"]}}"#,
        r#"{"permissions": {"deny": ["NotebookEdit(a) Read(b)"]}}"#,
        r#"{"permissions": {"deny": ["Bash(rm *))"]}}"#,
        r#"{"permissions": {"deny": ["bash(rm *)"]}}"#,
        r#"{"permissions": {"deny": ["Web*"]}}"#,
        r#"{"permissions": {"deny": ["WebFetch(https://example.test)"]}}"#,
        r#"{"permissions": {"deny": [{"tool": "Bash"}]}}"#,
        r#"{"permissions": {"deny": "Bash"}}"#,
        r#"{"permissions": {"deny": ["Bash"], "deny": []}}"#,
        r#"{"permissions": ["Bash"]}"#,
        r#"{"permissions": {"deny": ["Bash"],}}"#,
    ] {
        for file in [USER, LOCAL] {
            let project = calc().file(file, text);
            assert_contains!(project.run(&["run", "Go"]).exits(2).stderr, ".json:1: ");
            assert!(project.model.requests().is_empty());
        }
    }
}

#[test]
fn a_deny_rule_may_hold_parentheses_and_commas_of_its_own() {
    let deny = ["Bash(echo ':)' *)", "Bash(*$(*)", "Read(app/(shop)/**)", "Read({a/**,b/**})", "Bash(cut -d, *)"];
    let project = calc().file(TEAM, saved(json!({"permissions": {"deny": deny}})));
    assert_contains!(printed(&project, &[], "echo ':)' a"), "deny rule");
}

#[test]
fn a_deny_rule_with_a_redirect_is_matched_as_text() {
    let project = calc().file(TEAM, saved(json!({"permissions": {"deny": ["Bash(echo * > calc.py)"]}})));
    assert_contains!(printed(&project, &[], "ls && echo  x > calc.py"), "deny rule");
    assert_eq!(project.read("calc.py"), BROKEN);
    assert_contains!(printed(&project, &[], "echo fine"), "fine");
}

#[test]
fn doctor_lists_what_it_found_and_does_not_use() {
    let settings = json!({
        "$schema": "x", "model": "opus", "awsAuthRefresh": "key.sh", "enabledPlugins": {"absent@market": true},
        "permissions": {"defaultMode": "plan", "deny": ["NotebookEdit", "Bsh(rm *)"]},
        "hooks": {"Stop": [{"hooks": [{"command": "true", "statusMessage": "Hm"}]}]},
    });
    let project = calc()
        .file(USER, saved(settings))
        .file("../home/.claude/output-styles/terse.md", "")
        .file("../home/.claude/commands/go.md", "---\ncontext: fork\nmodel: haiku\n---\nGo")
        .file(".claude/commands/go.md", "Loses")
        .file(".claude/skills/flat.md", "No folder");
    let unused = doctor(&project, &[], "unused");
    for found in [
        "`model`",
        "`awsAuthRefresh`",
        "absent@market is not installed",
        "`permissions.defaultMode`",
        "NotebookEdit",
        "`statusMessage` of a Stop hook",
        "output-styles",
        "`context`, `model` in its header",
        "go.md has the same name",
        "flat.md: a skill is a folder",
    ] {
        assert_contains!(unused, found);
    }
    assert!(!unused.contains("$schema"));
    assert_contains!(doctor(&project, &[], "warnings"), "Bsh(rm *)");
    assert_contains!(project.run(&["doctor"]).stdout, "Found, and not used");
}
