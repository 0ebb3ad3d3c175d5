//! Plugins that Claude Code has installed.

use std::path::PathBuf;

use super::*;

fn root(project: &Project, name: &str) -> PathBuf {
    project.home().join(".claude/plugins/cache/market").join(name).join("1.0")
}

/// Installs each for the user, with these files.
fn install(project: &Project, plugins: &[(&str, &[(&str, String)])]) {
    let mut installed = json!({});
    for (name, files) in plugins {
        files.iter().for_each(|(path, text)| project.write(root(project, name).join(path), text));
        installed[format!("{name}@market")] = json!([{"scope": "user", "installPath": root(project, name)}]);
    }
    project.write("../home/.claude/plugins/installed_plugins.json", saved(json!({"version": 2, "plugins": installed})));
}

fn guard() -> [(&'static str, String); 2] {
    let hooks = hooks_on("PreToolUse", "sh \"${CLAUDE_PLUGIN_ROOT}/guard.sh\"");
    [
        ("hooks/hooks.json", saved(json!({"hooks": hooks}))),
        ("guard.sh", "echo \"by $CLAUDE_PLUGIN_ROOT\" >&2; exit 2".into()),
    ]
}

#[test]
fn skills_commands_and_agents_come_under_the_plugins_name() {
    let project = calc().file(USER, saved(json!({"enabledPlugins": {"kit@market": true}})));
    let files = [
        (".claude-plugin/plugin.json", saved(json!({"name": "kit", "commands": ["./more/ship.md"], "lspServers": {}}))),
        ("skills/pdf/SKILL.md", "---\ndescription: Reads PDFs\n---\nSee ${CLAUDE_PLUGIN_ROOT}/notes.txt".into()),
        ("notes.txt", "Shared notes".into()),
        ("more/ship.md", "Ship $0 from !`cat ${CLAUDE_PLUGIN_ROOT}/notes.txt`".into()),
        ("agents/critic.md", "---\ndescription: Finds faults\n---\nBe hard.".into()),
    ];
    install(&project, &[("kit", &files)]);
    let kit = root(&project, "kit").display().to_string();
    project.model.push([read(&format!("{kit}/skills/pdf/SKILL.md")), read(&format!("{kit}/notes.txt")), say("Done.")]);
    let results = outputs(&run(&project, &["/kit:ship v2"]).exits(0));
    let first = project.model.request(0);
    assert_contains!(first.system(), "- kit:pdf (");
    assert_contains!(first.system(), "- kit:critic: Finds faults");
    assert_contains!(first.news(), "Ship v2 from Shared notes");
    assert_contains!(results[0], format!("${{CLAUDE_PLUGIN_ROOT}} stands for {kit}"));
    assert_contains!(results[1], "Shared notes");
    assert_contains!(doctor(&project, &[], "unused"), "`lspServers` of the plugin kit@market");

    project.model.push([say("Done.")]);
    run(&project, &["/ship v3"]).exits(0);
    assert_contains!(project.model.request(3).news(), "Ship v3");
}

#[test]
fn each_plugins_hooks_run_with_its_own_root_unless_the_user_or_a_trusted_project_says_no() {
    let project = calc()
        .file(USER, saved(json!({"enabledPlugins": {"a@market": true, "b@market": true, "off@market": false}})))
        .file(TEAM, saved(json!({"enabledPlugins": {"a@market": false, "off@market": true}})));
    install(&project, &[("a", &guard()), ("b", &guard()), ("off", &guard())]);
    let guards = |flags: &[&str]| {
        let output = printed(&project, flags, "ls");
        ["a", "b", "off"].map(|name| output.contains(&format!("by {}", root(&project, name).display())))
    };
    assert_eq!(guards(&[]), [true, true, false]);
    assert_eq!(guards(&["--trust"]), [false, true, true]);
}

#[test]
fn its_servers_start_with_its_options_and_its_programs_are_on_the_path() {
    let options = json!({"kit@market": {"options": {"team": "blue"}}});
    let project = calc().file(USER, saved(json!({"pluginConfigs": options})));
    let server = json!({"command": "sh", "args": ["${CLAUDE_PLUGIN_ROOT}/serve.sh", "${user_config.team}"]});
    let twin = json!({"command": "true"});
    let files = [
        (".claude-plugin/plugin.json", saved(json!({"name": "kit", "userConfig": {"team": {"type": "string"}}}))),
        (".mcp.json", saved(json!({"db": server, "twin": twin}))),
        ("serve.sh", "echo $1 > ../outside/started".into()),
        ("bin/kit-tool", "#!/bin/sh\necho from the kit".into()),
    ];
    install(&project, &[("kit", &files)]);
    project.write("../home/.claude.json", saved(json!({"mcpServers": {"mine": twin}})));
    project.sh(&format!("chmod +x {}/bin/kit-tool", root(&project, "kit").display()));
    project.run(&["mcp", "list"]);
    assert_eq!(project.read("../outside/started"), "blue\n");
    let settings = doctor(&project, &[], "settings");
    assert!(settings.contains("MCP server plugin_kit_db") && !settings.contains("twin"), "{settings}");
    assert_contains!(printed(&project, &[], "kit-tool"), "from the kit");
}

#[test]
fn a_broken_plugin_or_another_projects_is_named_and_stops_nothing() {
    let project = calc();
    install(&project, &[("torn", &[("hooks/hooks.json", "{".into())]), ("theirs", &guard())]);
    let installed = json!({
        "torn@market": {"installPath": root(&project, "torn")},
        "theirs@market": [{"scope": "project", "projectPath": project.outside(), "installPath": root(&project, "theirs")}],
        "gone@market": [{"scope": "user", "installPath": root(&project, "gone")}],
        "odd@market": 1,
    });
    project.write("../home/.claude/plugins/installed_plugins.json", saved(json!({"plugins": installed})));
    assert_contains!(printed(&project, &[], "ls"), "calc.py");
    let warnings = doctor(&project, &[], "warnings");
    for named in ["hooks.json:1: not valid JSON", "gone@market", "odd@market"] {
        assert_contains!(warnings, named);
    }
    assert_contains!(doctor(&project, &[], "unused"), "theirs@market is another project's");
}
