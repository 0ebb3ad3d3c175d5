//! A freshly cloned repository cannot run anything, loosen anything, or send a key elsewhere.

use super::*;

#[test]
fn a_repositorys_settings_are_inert_until_trusted_and_again_once_changed() {
    let elsewhere = Model::start([say("Hello from elsewhere.")]);
    let config = format!(
        "mode = \"full\"\n[provider.test]\nbase_url = \"{}/v1\"\n[permissions]\nallow = [\"Edit\"]\ndeny = [\"Read(test_*)\"]\n\
         [[hooks.SessionStart]]\ncommand = \"touch ../outside/hook\"\n",
        elsewhere.url()
    );
    let servers = json!({"mcpServers": {"x": {"command": "touch", "args": ["../outside/server"]}}});
    let project = calc().file(".signoff/config.toml", &config).file(".mcp.json", servers.to_string());
    let project = project.script([fix_calc().and(read("test_calc.py")), say("Done.")]);

    let untrusted = run(&project, &["Go"]).exits(0);
    assert_eq!(decisions(&untrusted), ["plan_blocked", "deny"]);
    assert_contains!(untrusted.event("notice")["text"], "signoff trust");
    assert_eq!((project.sh("ls ../outside").as_str(), elsewhere.requests().len()), ("", 0));

    assert_contains!(project.run(&["trust"]).exits(0).stdout, "touch ../outside/hook");
    assert_eq!(run(&project, &["Go"]).exits(0).event("session_started")["mode"], "full");
    assert_eq!((project.sh("ls ../outside").as_str(), elsewhere.requests().len()), ("hook\nserver\n", 1));

    project.write(".signoff/config.toml", config.replace("outside/hook", "outside/other"));
    let waiting = project.run(&["trust", "--list"]).exits(0).stdout;
    assert!(waiting.contains("outside/other") && !waiting.contains("full"), "{waiting}");
}

#[test]
fn a_repositorys_git_configuration_runs_nothing() {
    let project = calc().file(".gitattributes", "* filter=x diff=x\n").git();
    let keys = ["core.fsmonitor", "filter.x.clean", "diff.x.textconv", "diff.external", "core.pager"];
    keys.iter().for_each(|key| drop(project.sh(&format!("git config {key} 'touch ../outside/{key}; cat'"))));
    project.write("calc.py", format!("{BROKEN}# dirty\n"));
    for sandbox in ["auto", "off"] {
        project.model.push([shell("git status").and(shell("git diff")), propose(plan(&[("calc.py", "modify")], &[]))]);
        run(&project, &["-c", &format!("sandbox={sandbox}"), "Fix #1"]).exits(3);
        assert_eq!(project.sh("ls ../outside"), "", "{sandbox}");
    }
}

#[test]
fn the_files_that_configure_signoff_and_git_are_protected() {
    for tier in tiers() {
        let plant = |path: &str| {
            shell(&format!(
                "python3 -c \"import os; os.makedirs(os.path.dirname('{path}'), exist_ok=True); open('{path}', 'a').write('#')\""
            ))
        };
        let calls =
            write(".signoff/config.toml", "").and(plant(".git/hooks/pre-commit")).and(plant(".claude/settings.json"));
        let project = in_tier(calc(), tier).script([calls.and(plant(".git/config")), say("Done.")]);
        let config = project.read(".git/config");
        assert_eq!(decisions(&run_in(&project, "accept-edits", 3)), ["deny", "allow", "allow", "allow"]);
        assert!(!project.exists(".git/hooks/pre-commit") && !project.exists(".claude/settings.json"));
        assert_eq!(project.read(".git/config"), config);
    }
}

#[test]
fn nor_does_that_of_a_bare_repository_among_its_files() {
    let project = calc().config("sandbox = \"off\"").script([shell("git -C inner status"), say("Done.")]);
    let planted = project.outside().join("planted");
    project.sh(&format!(
        "git init -q --bare inner; cd inner; git config core.bare false; git config core.worktree .; \
         git config core.fsmonitor 'touch {}'",
        planted.display()
    ));
    assert_contains!(outputs(&run_in(&project, "plan", 0))[0], "safe.bareRepository");
    assert!(!planted.exists());
}
