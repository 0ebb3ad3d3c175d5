//! What the build of commit 2597c04 left in the middle of its work must open, resume and undo in every later build.
//!
//! [`record`] tells the story of the files under `released/0.1-parked`, which never change.

use super::*;

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released/0.1-parked");

/// The first message of each stored session, oldest first.
const TIDY: &str = "Count to two";
const SAVED: &str = "Plan a licence";
const QUESTION: &str = "Greet the world";
const CARD: &str = "Fix total";

/// The stored workspace and state, moved to where this test runs.
fn restored() -> Project {
    let project = project().script([say("Hi.")]);
    run_in(&project, "plan", 0);
    let log = project.log_files().pop().unwrap();
    let (state, root) = (log.ancestors().nth(2).unwrap().display(), project.root().display());
    project.sh(&format!(
        "cd '{FIXTURE}'; rm '{}'; cp -R state/. '{state}'; cp memory.db \"$SIGNOFF_HOME\"; cp -R project/. '{root}'
         sed -i 's|\"/project|\"{root}|g' '{state}'/sessions/*.ndjson",
        log.display()
    ));
    project
}

fn sessions(project: &Project) -> Vec<Value> {
    project.run(&["sessions", "--json"]).exits(0).events()[0]["sessions"].as_array().unwrap().clone()
}

fn session(project: &Project, title: &str) -> String {
    sessions(project).iter().find(|session| session["title"] == title).unwrap()["session_id"].haystack()
}

/// The id of the request that the session was waiting on.
fn parked_request(project: &Project, title: &str) -> Value {
    let log = project.read(format!("{FIXTURE}/state/sessions/{}.ndjson", session(project, title)));
    let mut events = log.lines().rev().map(|line| line.parse::<Value>().unwrap());
    events.find(|event| event["request_id"].is_string()).unwrap()["request_id"].clone()
}

#[test]
fn every_session_and_the_memory_open() {
    let project = restored().script([say("Hello again.")]);
    assert_eq!(sessions(&project).len(), 4);
    for title in [TIDY, SAVED, QUESTION, CARD] {
        assert_contains!(project.run(&["sessions", "export", &session(&project, title)]).exits(0).stdout, title);
    }
    assert_eq!(project.run(&["memory"]).exits(0).stdout, "[#1] Be brief (global)\n");

    let resumed = run(&project, &["--resume", &session(&project, TIDY), "Again"]).exits(0);
    assert_eq!(resumed.event("session_started")["mode"], "accept-edits");
    assert_lacks!(resumed.stdout, "could not be read");
    for said in [TIDY, "Replace the guide", "Count to three", "Counted."] {
        assert_contains!(project.model.request(1).text(), said);
    }
}

#[test]
fn the_parked_plan_is_approved_built_and_undone() {
    let project = restored().script([fix_calc(), say("Fixed.")]);
    let served = project.serve(&[]);
    let mut client = served.join(&session(&project, CARD), 0);
    assert_eq!(client.approve()["request_id"], parked_request(&project, CARD));
    let receipt = client.until("receipt");
    assert_eq!(receipt["checks"], json!([{"command": CHECK, "before": 1, "after": 0}]));
    assert_eq!((&receipt["status"], &receipt["files"][0]["path"]), (&json!("passed"), &json!("calc.py")));
    assert_eq!(client.finish()["outcome"], "done");
    assert_eq!((client.of("turn_started").len(), project.read("calc.py")), (1, FIXED.into()));

    project.run(&["undo", "--yes"]).exits(0);
    assert_eq!(project.read("calc.py"), BROKEN);
}

#[test]
fn the_parked_question_comes_back_and_each_answer_holds() {
    for (answer, left) in [("put_back", "a = 1\n"), ("accept", "a = 2\n")] {
        let project = restored().script([say("Greeted.")]);
        let (served, id) = (project.serve(&[]), parked_request(&project, QUESTION));
        let mut client = served.join(&session(&project, QUESTION), 0);
        client.until_match(|event| event["resumed"] == true);
        let question = client.answer(answer);
        assert_eq!((&question["request_id"], &question["files"][0]["path"]), (&id, &json!("other.py")));
        assert_eq!(client.until("receipt")["status"], "passed");
        assert_eq!(client.finish()["outcome"], "done");
        assert_eq!((project.read("other.py"), project.read("greeting.txt")), (left.into(), "hello world\n".into()));
    }
}

#[test]
fn the_parked_question_with_nobody_there_puts_the_stray_back() {
    let project = restored().script([say("Greeted.")]);
    let resumed = run(&project, &["--resume", &session(&project, QUESTION)]).exits(3);
    assert_eq!(resumed.event("approval_requested")["request_id"], parked_request(&project, QUESTION));
    assert_eq!(project.read("other.py"), "a = 1\n");
}

#[test]
fn undo_goes_back_through_every_stored_turn() {
    let project = restored();
    project.run(&["undo", "--yes"]).exits(0);
    assert_eq!((project.read("greeting.txt"), project.read("other.py")), ("hello\n".into(), "a = 1\n".into()));
    // The turn that counted to three was undone already, and stays so.
    project.run(&["undo", "--yes"]).exits(0);
    assert_eq!((project.read("count.txt"), project.read("docs/old.md")), ("two\n".into(), "The old guide\n".into()));
    assert!(!project.exists("docs/new.md"));
    project.run(&["undo", "--yes"]).exits(0);
    assert_eq!(project.read("count.txt"), "one\n");
    assert_contains!(project.run(&["undo", "--yes"]).exits(0).stderr, "nothing to undo");

    project.run(&["redo", "--yes"]).exits(0);
    assert_eq!(project.read("count.txt"), "two\n");
}

#[test]
fn a_stored_session_is_rewound() {
    let project = restored();
    project.run(&["sessions", "rewind", &session(&project, TIDY), "1"]).exits(0);
    assert_eq!((project.read("count.txt"), project.read("docs/old.md")), ("one\n".into(), "The old guide\n".into()));
    assert_eq!(project.read("greeting.txt"), "hello world\n");
}

#[test]
fn the_saved_plan_is_applied() {
    let project = restored().script([write("LICENSE", "MIT\n"), say("Written.")]);
    let applied = project.run(&["apply", "--json"]).exits(0);
    assert_eq!(applied.event("receipt")["status"], "passed");
    assert_eq!(project.read("LICENSE"), "MIT\n");
}

/// Made the fixture, with `SIGNOFF_TEST_BIN` naming the build of that commit. It fails where the folder exists.
#[test]
#[ignore = "it adds files to the repository"]
fn record() {
    let project = project().file("calc.py", BROKEN).file("test_calc.py", TEST).file("other.py", "a = 1\n");
    let project = project.file("count.txt", "one\n").file("greeting.txt", "hello\n");
    let project = project.file("docs/old.md", "The old guide\n");

    let remember = call("remember", json!({"content": "Be brief", "scope": "global"}));
    project.model.push([edit("count.txt", "one", "two").and(remember), say("Counted.")]);
    run(&project, &["--mode", "accept-edits", TIDY]).exits(0);
    project.model.push([shell("rm docs/old.md && echo 'The new guide' > docs/new.md"), say("Replaced.")]);
    run(&project, &["--continue", "Replace the guide"]).exits(0);
    project.model.push([edit("count.txt", "two", "three"), say("Counted.")]);
    run(&project, &["--continue", "Count to three"]).exits(0);
    project.run(&["undo", "--yes"]).exits(0);

    project.model.push([propose(plan(&[("LICENSE", "create")], &["test -s LICENSE"]))]);
    run(&project, &[SAVED]).exits(3);

    let served = project.serve(&[]);
    let greeting = plan(&[("greeting.txt", "modify")], &["grep -q world greeting.txt"]);
    project.model.push([propose(greeting), edit("greeting.txt", "hello", "hello world")]);
    project.model.push([shell("echo 'a = 2' > other.py")]);
    let mut asked = served.connect();
    asked.say(QUESTION);
    asked.approve();
    asked.until("approval_requested");

    project.model.push([read("calc.py"), propose(calc_plan())]);
    let mut shown = served.connect();
    shown.say(CARD);
    shown.until("plan_proposed");
    shown.until("check_finished");
    served.process.signal(Signal::TERM);
    served.process.finish();

    project.sh(&format!(
        "mkdir '{FIXTURE}'; cp -R . '{FIXTURE}/project'; cd \"$SIGNOFF_HOME\"; cp memory.db '{FIXTURE}'
         rm -rf workspaces/*/scratch workspaces/*/snapshots/*-shm
         sed -i \"s|$(dirname \"$HOME\")||g\" workspaces/*/sessions/*; cp -R workspaces/* '{FIXTURE}/state'"
    ));
}
