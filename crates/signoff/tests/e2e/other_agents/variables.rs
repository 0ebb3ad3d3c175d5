//! `env`, and `$CLAUDE_ENV_FILE`.

use super::*;

const KEY: &str = "sk-made-up-8fJ2kQ9xLm4Tz7Vb";
const TOKEN: &str = "tok9Xk2LmQ7vB4zR8wN1";

#[test]
fn env_reaches_commands_by_precedence_and_a_projects_waits_for_trust() {
    let project = calc()
        .env("STAGE", "shell")
        .file(USER, saved(json!({"env": {"STAGE": "user", "WORKERS": 4}})))
        .file(TEAM, saved(json!({"env": {"STAGE": "team", "REGION": "team"}})))
        .file(LOCAL, saved(json!({"env": {"REGION": "né"}})));
    let show = "echo \"<$STAGE $WORKERS $REGION>\"";
    assert_contains!(printed(&project, &[], show), "<user 4 >");
    assert_contains!(doctor(&project, &[], "awaiting_trust"), "env STAGE=team");
    assert_contains!(printed(&project, &["--trust"], show), "<team 4 né>");
}

#[test]
fn both_reach_checks_and_hooks() {
    let start =
        r#"printf 'export FROM_HOOK="$STAGE b"\r\nexport PATH="$PATH:/opt/x"\r\nunset GONE\r\n' >> "$CLAUDE_ENV_FILE""#;
    let mut hooks = hooks_on("SessionStart", start);
    hooks["Stop"] = hooks_on("Stop", "echo \"$STAGE,$FROM_HOOK,${PATH##*:},$GONE\" > ../outside/seen")["Stop"].take();
    let check = format!("test \"$STAGE,$FROM_HOOK,$GONE\" = 'a,a b,' && {CHECK}");
    let project = calc().env("GONE", "here").file(USER, saved(json!({"env": {"STAGE": "a"}, "hooks": hooks})));
    let project = project.script([fix_calc(), say("Done.")]);
    let run = run(&project, &["--mode", "accept-edits", "--check", &check, "Go"]).exits(0);
    assert_eq!(all(&run, "check_finished", "exit_code").pop().unwrap(), "0");
    assert_eq!(project.read("../outside/seen"), "a,a b,/opt/x,\n");
}

#[test]
fn keys_among_them_are_withheld_or_masked() {
    let hooks = hooks_on("SessionStart", "cat ../outside/exports >> $CLAUDE_ENV_FILE");
    let project = calc()
        .file("../outside/exports", format!("export GH_TOKEN={KEY}gh\ndeclare -x LATE_TOKEN=\"{TOKEN}late\"\n"))
        .file(USER, saved(json!({"env": {"OPENAI_API_KEY": KEY}, "hooks": hooks})))
        .file(LOCAL, saved(json!({"env": {"DEPLOY_TOKEN": TOKEN}})));
    let command = "echo \"<${#OPENAI_API_KEY} ${#GH_TOKEN} ${#DEPLOY_TOKEN} ${#LATE_TOKEN}>\"; env | grep _TOKEN";
    assert_contains!(printed(&project, &["--trust"], command), "<0 0 20 24>");
    let reports = ["settings", "awaiting_trust", "unused"].map(|list| doctor(&project, &[], list)).concat();
    assert_contains!(reports, "DEPLOY_TOKEN");
    for seen in [project.model.request(1).text(), json!(project.log()).to_string(), reports] {
        assert!(!seen.contains(KEY) && !seen.contains(TOKEN), "{seen}");
    }
}

#[test]
fn neither_moves_the_sandbox() {
    let project = calc().config("sandbox = 'always'");
    let outside = project.outside();
    let hooks =
        hooks_on("SessionStart", &format!("echo 'export GOCACHE={0} HOME={0}' > $CLAUDE_ENV_FILE", outside.display()));
    let env = json!({"TMPDIR": outside, "CARGO_HOME": outside, "https_proxy": project.model.url()});
    project.write(USER, saved(json!({"env": env, "hooks": hooks})));
    let output = printed(&project, &[], "echo \"ran in $TMPDIR by $https_proxy.\"; touch ../outside/made");
    assert_contains!(output, "ran in /");
    assert!(!output.contains(&format!("ran in {}", outside.display())), "{output}");
    assert!(!output.contains(&format!("by {}.", project.model.url())), "{output}");
    assert!(!project.exists("../outside/made"));
}

#[test]
fn a_faulty_env_file_is_reported_and_its_good_lines_hold() {
    let hooks = hooks_on("SessionStart", "printf 'export A=1\\nexport B=\"open\\n' > $CLAUDE_ENV_FILE");
    let project = calc().file(USER, saved(json!({"hooks": hooks})));
    assert_contains!(printed(&project, &[], "echo \"<$A>\""), "<1>");
    assert_contains!(json!(project.log()).to_string(), "has a fault");
}
