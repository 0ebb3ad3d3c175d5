//! Calls as models really write them.

mod as_text;
mod other_agents;
mod patches;
mod small_windows;
mod types;

use super::*;

const LINES: &str = "one\ntwo\nthree\nfour\nfive\n";

fn lines() -> Project {
    project().file("a.txt", LINES).file("src/b.py", "Two = 2\n").git()
}

fn all_at_once(calls: impl IntoIterator<Item = Step>) -> [Step; 2] {
    [calls.into_iter().fold(Step::default(), Step::and), say("Done.")]
}

/// The result of each call that was proposed, in that order.
fn results(run: &Run) -> Vec<Value> {
    let finished = run.events_of("tool_finished");
    let result = |call: &Value| finished.iter().find(|result| result["call_id"] == call["call_id"]).unwrap().clone();
    run.events_of("tool_proposed").iter().map(result).collect()
}

fn texts(run: &Run) -> Vec<String> {
    results(run).iter().map(|result| result["output"].haystack()).collect()
}

/// Each case is a name and arguments as they are written, then as they must be read. Gives the results' texts.
#[track_caller]
fn check_read_as(project: &Project, cases: Value) -> Vec<String> {
    let cases = cases.as_array().unwrap();
    project.model.push(all_at_once(cases.iter().map(|case| call(case[0].as_str().unwrap(), case[1].clone()))));
    let run = run_in(project, "full", 0);
    let proposed = run.events_of("tool_proposed");
    assert_eq!(proposed.len(), cases.len());
    for ((case, proposed), result) in cases.iter().zip(&proposed).zip(results(&run)) {
        assert_eq!((&proposed["tool"], &proposed["arguments"]), (&case[2], &case[3]), "{case}");
        assert_eq!(result["is_error"], false, "{case}: {result}");
    }
    texts(&run)
}

/// Each case is a name, arguments, and words of the error.
#[track_caller]
fn check_refused(project: &Project, cases: Value) -> Vec<String> {
    let (cases, before) = (cases.as_array().unwrap(), project.tree());
    project.model.push(all_at_once(cases.iter().map(|case| call(case[0].as_str().unwrap(), case[1].clone()))));
    let run = run_in(project, "full", 0);
    assert_eq!(results(&run).len(), cases.len());
    for (case, result) in cases.iter().zip(results(&run)) {
        assert_eq!(result["is_error"], true, "{case}: {result}");
        assert_contains!(result["output"].haystack(), case[2].as_str().unwrap());
    }
    assert_eq!(project.tree(), before);
    texts(&run)
}

/// Appends each call that hooks hear of to `heard`, outside the project.
fn overhearing(project: Project) -> Project {
    project.config("[[hooks.PreToolUse]]\ncommand = '''(cat; echo) >> ../outside/heard'''\n")
}

fn heard(project: &Project) -> Vec<(Value, Value)> {
    let log = project.read("../outside/heard");
    let inputs = log.lines().filter(|line| !line.is_empty()).map(|line| line.parse::<Value>().unwrap());
    inputs.map(|input| (input["tool_name"].clone(), input["tool_input"].clone())).collect()
}
