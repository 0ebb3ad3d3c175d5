//! Draft mode, attempts and the challenge.

mod applying;
mod attempts;
mod card;
mod challenge;
mod subagents;
mod working;

use super::*;

const WITH_PROOF: &str = "proof_seconds = 600";
const WRONG: &str = "def total(n):\n    return sum(range(n + 2))\n";

fn calc() -> Project {
    super::calc().config(WITH_PROOF)
}

/// `signoff run --json --mode draft --check CHECK`, with these flags too.
#[track_caller]
fn draft(project: &Project, flags: &[&str]) -> Run {
    run(project, &[&["--mode", "draft", "--check", CHECK], flags, &["Fix total"]].concat())
}

fn fixing() -> [Step; 3] {
    [read("calc.py"), fix_calc(), say("Fixed.")]
}

/// With no checks, so that only these commands matter.
fn drafted(project: Project, commands: &[&str]) -> Project {
    project.model.push(commands.iter().map(|command| shell(command)).chain([say("Done.")]));
    let run = run_in(&project, "draft", 3);
    assert!(run.events_of("tool_finished").iter().all(|call| call["is_error"] == false), "{:?}", outputs(&run));
    project
}

fn listed(project: &Project) -> Vec<Value> {
    project.run(&["drafts", "--json"]).exits(0).events()[0]["drafts"].as_array().unwrap().clone()
}

fn paths(files: &Value) -> Vec<String> {
    files.as_array().unwrap().iter().map(|file| file["path"].haystack()).collect()
}

/// Waits for the next card, answers it, and returns it.
#[track_caller]
fn answer(client: &mut Client, mut response: Value) -> Value {
    let card = client.until("draft_proposed");
    (response["type"], response["request_id"]) = ("draft_response".into(), card["request_id"].clone());
    client.command(response).unwrap();
    card
}
