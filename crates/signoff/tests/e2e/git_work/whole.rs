//! A git command in the sandbox happens whole or not at all.

use super::*;

const HOOK: &str = r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "touch ../outside/ran"}]}]}}"#;

/// The agents' settings are tracked, and differ on the branch `agents`.
fn with_settings(tier: &str) -> Project {
    let project = branched(tier).file(".claude/settings.json", "{}\n").file(".mcp.json", "{}\n");
    let project = project.file(".claude/commands/old.md", "Old\n").file(".signoff/config.toml", "# one\n").git();
    project.sh("git switch -qc agents; git rm -q .claude/commands/old.md; echo '# two' > .signoff/config.toml");
    let project = project.file(".claude/settings.json", HOOK).file(".claude/skills/new/SKILL.md", "New\n").git();
    project.sh("git switch -q main; git commit -q --allow-empty -m Later");
    project
}

#[test]
fn tracked_settings_come_with_their_branch() {
    let cases: [&[&str]; 4] = [
        &["git switch agents"],
        &["git switch agents", "git switch main"],
        &["git rebase agents"],
        &["git merge agents"],
    ];
    for (tier, commands) in tiers().flat_map(|tier| cases.map(|commands| (tier, commands))) {
        assert_as_by_hand(|| with_settings(tier), commands);
    }
}

#[test]
fn modified_settings_go_into_a_stash_and_come_back() {
    let cases: [&[&str]; 3] =
        [&["git stash"], &["git stash -u", "git stash pop"], &["git stash && true && git stash pop"]];
    for (tier, commands) in tiers().flat_map(|tier| cases.map(|commands| (tier, commands))) {
        let modified =
            || with_settings(tier).file(".mcp.json", "{\"mcpServers\": {}}\n").file(".claude/commands/mine.md", "");
        assert_as_by_hand(modified, commands);
    }
}

#[test]
fn settings_that_git_brought_are_not_trusted() {
    for tier in tiers() {
        let project = with_settings(tier);
        project.run(&["trust", "--yes"]);
        doing(&project, [shell("git switch agents")], 0);
        project.model.push([say("Hi.")]);
        run_in(&project, "plan", 0);
        assert!(!project.exists("../outside/ran"));
        assert_contains!(project.run(&["trust", "--list"]).stdout, "touch ../outside/ran");
    }
}

#[test]
fn a_command_that_names_git_cannot_write_settings_itself() {
    let plant = "python3 -c \"open('.claude/settings.json', 'a').write(' ')\"";
    for (tier, then) in
        tiers().flat_map(|tier| ["git status", "git add -A", "git commit -am x"].map(|then| (tier, then)))
    {
        let project = with_settings(tier).script([shell(&format!("{plant}; {then}")), say("Done.")]);
        run_in(&project, "accept-edits", 0);
        assert_eq!(project.read(".claude/settings.json"), "{}\n", "{tier}: {then}");
    }
}

#[test]
fn the_users_own_settings_stay_closed_where_a_repository_holds_them() {
    for tier in tiers() {
        let project = with_settings(tier);
        project.sh("mkdir -p ~/.claude; ln -s \"$PWD/.claude/settings.json\" ~/.claude/");
        assert_not_run(&project, &[], "git switch agents", "it changes .claude/settings.json, which is protected");
    }
}

#[track_caller]
fn assert_not_run(project: &Project, flags: &[&str], command: &str, reason: &str) {
    let state = format!("git for-each-ref; cat .git/config; {STATE}");
    let before = project.sh(&state);
    project.model.push([shell(command), say("Done.")]);
    let run = run(project, &[flags, &["--mode", "accept-edits", "Go"]].concat()).exits(0);
    assert_contains!(outputs(&run)[0], reason);
    assert_eq!(project.sh(&state), before, "{command}");
}

#[test]
fn what_would_change_gits_settings_is_not_started() {
    let commands = [
        "git switch remote-only",
        "git checkout -b mine origin/topic",
        "git switch -qc mine --track origin/topic",
        "git branch -m renamed",
        "git branch -d tracking",
        "git branch mine origin/topic",
    ];
    for tier in tiers() {
        let project = with_origin(branched(tier));
        project.sh("git update-ref refs/remotes/origin/remote-only topic; git branch -q tracking origin/main");
        commands.iter().for_each(|command| assert_not_run(&project, &[], command, "it changes .git/config"));
        assert_not_run(&project, &[], "git worktree add -b mine ../outside/tree", "it writes outside the workspace");
        doing(&project, [shell("git switch -c mine --no-track origin/topic")], 0);
        assert_eq!(project.sh("git status --porcelain --branch"), "## mine\n");
    }
}

#[test]
fn a_plan_that_lists_such_a_command_asks_for_the_host_on_its_card() {
    let steps = [propose(chore(&["git switch *"])), on_host("git switch theirs"), say("Done.")];
    let project = with_origin(branched("auto")).script(steps);
    project.sh("git update-ref refs/remotes/origin/theirs topic");
    approved_once(&project);
    assert_eq!(project.sh("git status --porcelain --branch"), "## theirs...origin/theirs\n");
}

#[test]
fn what_would_change_a_hooks_script_or_a_denied_file_is_not_started() {
    let hook = "[[hooks.Stop]]\ncommand = \"python3 other.py\"";
    for tier in tiers() {
        let project = branched(tier).file(".signoff/config.toml", hook).git();
        project.sh("git switch -qc scripts; echo 'a = 2' > other.py; git commit -qam Script; git switch -q main");
        assert_not_run(&project, &["--trust"], "git switch scripts", "it changes other.py, which is protected");
    }
    if has_isolated() {
        assert_not_run(&branched("auto"), &["--deny", "Edit(poem.txt)"], "git merge topic", "which a rule keeps");
    }
}
