//! What users stored with a release must open whole in every later one. Files under `released/` never change.

use super::*;

const RELEASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released");

/// The workspace and state that a release left after a plan was built, moved to where this test runs.
fn restored(release: &str) -> Project {
    let project = project().script([say("Hi.")]);
    run_in(&project, "plan", 0);
    let log = project.log_files().pop().unwrap();
    let state = log.ancestors().nth(2).unwrap().display();
    project.sh(&format!(
        "cd '{RELEASES}/{release}'; rm '{}'; cp -R state/. '{state}'; cp memory.db \"$SIGNOFF_HOME\"; cp -R project/. '{}'",
        log.display(),
        project.root().display()
    ));
    project
}

#[test]
fn the_session_log_of_0_1() {
    let project = restored("0.1").script([say("Hello again.")]);
    let resumed = run(&project, &["--continue", "Again"]).exits(0);
    assert_eq!(resumed.event("session_started")["mode"], "build");
    assert!(resumed.events_of("notice").iter().all(|notice| !notice["text"].haystack().contains("could not be read")));
    let request = project.model.request(1);
    assert!(
        ["Fix total", "sum(range(n))", "approved the plan", "Fixed."].iter().all(|said| request.text().contains(said))
    );
}

#[test]
fn the_receipt_of_0_1_reaches_the_page_with_its_view() {
    let project = restored("0.1");
    let server = project.serve(&[]);
    let view = server.join("latest", 0).until("receipt")["view"].clone();
    assert_eq!((&view["heading"], &view["verdict"]["text"]), (&json!("Receipt: passed"), &json!("Checks passed")));
    assert_eq!(view["sections"][0]["rows"][0]["path"], "calc.py");
}

#[test]
fn the_snapshots_of_0_1() {
    let project = restored("0.1");
    assert_eq!(project.read("calc.py"), FIXED);
    project.run(&["undo", "--yes"]).exits(0);
    assert_eq!(project.read("calc.py"), BROKEN);
}

#[test]
fn the_plan_file_of_0_1() {
    let project = restored("0.1").file("calc.py", BROKEN).script([fix_calc(), say("Fixed.")]);
    let applied = run_apply(&project);
    assert_eq!(applied.event("receipt")["status"], "passed");
    assert_eq!(applied.event("plan_proposed")["findings"], json!([]));
    assert_eq!(applied.event("receipt")["manual_checks"], json!(["Read it"]));
}

fn run_apply(project: &Project) -> Run {
    project.run(&["apply", "--json"]).exits(0)
}

#[test]
fn the_memory_and_settings_of_0_1() {
    let project = restored("0.1");
    assert_eq!(project.run(&["memory"]).exits(0).stdout, "[#1] Be brief (global)\n");
    project.write(".signoff/config.toml", project.read(format!("{RELEASES}/0.1/config.toml")));
    let report = project.run(&["doctor", "--json", "--trust", "-c", "model=test/scripted"]).exits(0).events().remove(0);
    assert_eq!((report["settings"].as_array().unwrap().len(), &report["warnings"]), (44, &json!([])), "{report:#}");
}

/// Writes the fixtures of a new release: `RELEASE=0.2 cargo test record_a_release -- --ignored`.
#[test]
#[ignore = "it adds files to the repository"]
fn record_a_release() {
    let folder = format!("{RELEASES}/{}", std::env::var("RELEASE").unwrap());
    let mut plan = calc_plan();
    plan["manual_checks"] = json!(["Read it"]);
    let remember = call("remember", json!({"content": "Be brief", "scope": "global"}));
    let script = [
        think("Look.").and(read("calc.py")).and(remember),
        propose(plan.clone()),
        propose(plan),
        fix_calc(),
        say("Fixed."),
    ];
    let project = project().file("calc.py", BROKEN).file("test_calc.py", TEST).script(script);
    run(&project, &["Fix total"]).exits(3);
    run(&project, &["--continue", "--approve", "Go on"]).exits(0);
    project.sh(&format!(
        "mkdir '{folder}'; cp -R . '{folder}/project'; cd \"$SIGNOFF_HOME\"; cp memory.db '{folder}'; \
         rm -r workspaces/*/scratch workspaces/*/snapshots/*-shm; sed -i \"s|$(dirname \"$HOME\")||g\" workspaces/*/sessions/*; cp -R workspaces/* '{folder}/state'"
    ));
}
