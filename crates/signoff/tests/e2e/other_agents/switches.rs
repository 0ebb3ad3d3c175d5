//! `disableAllHooks`.

use super::*;

/// Whose hooks run, given the switch in the user's, the team's and the local file.
fn running(switches: [Option<bool>; 3], flags: &[&str]) -> String {
    let note = |who: &str| format!("touch ../outside/{who}");
    let project = calc().config(&format!("[[hooks.Stop]]\ncommand = '{}'", note("own"))).script([say("Done.")]);
    for ((file, who), switch) in [(USER, "user"), (TEAM, "team"), (LOCAL, "local")].into_iter().zip(switches) {
        project.write(file, saved(json!({"disableAllHooks": switch, "hooks": hooks_on("Stop", &note(who))})));
    }
    run(&project, &[flags, &["Go"]].concat()).exits(0);
    let ran = ["own", "user", "team", "local"].into_iter().filter(|who| project.exists(format!("../outside/{who}")));
    ran.collect::<Vec<_>>().join(" ")
}

#[test]
fn the_strongest_file_decides_for_all_of_claude_codes() {
    let trusted = |switches| running(switches, &["--trust"]);
    assert_eq!(trusted([None, None, Some(true)]), "own");
    assert_eq!(trusted([Some(true), None, None]), "own");
    assert_eq!(trusted([None, Some(true), Some(false)]), "own user team local");
    assert_eq!(trusted([Some(true), Some(false), None]), "own user team local");
}

#[test]
fn an_untrusted_project_does_not_overrule_the_user() {
    assert_eq!(running([None, Some(true), Some(true)], &[]), "own user");
    assert_eq!(running([Some(true), Some(false), None], &[]), "own");
}

#[test]
fn turning_off_the_teams_hooks_needs_no_trust() {
    let project = calc().file(TEAM, saved(json!({"hooks": hooks_on("Stop", "true")})));
    project.run(&["trust", "--yes"]).exits(0);
    project.write(LOCAL, saved(json!({"disableAllHooks": true})));
    assert_eq!(doctor(&project, &[], "awaiting_trust"), "");
    assert_contains!(doctor(&project, &[], "unused"), "a Stop hook is turned off by `disableAllHooks`");
    assert!(!doctor(&project, &[], "settings").contains("hook on"));
}
