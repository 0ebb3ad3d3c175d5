//! A plan from its card to its end.

mod card;
mod edits;
mod follow_up;
mod moves;
mod named;
mod resumed;
mod saved;
mod told;
mod whole_day;
mod work_in_tree;

use super::*;

/// Runs `test` with a person at a socket, who has asked for the fix.
fn asked_to_fix(project: &Project, test: impl FnOnce(&mut Client)) {
    let served = project.serve(&[]);
    let mut client = served.connect();
    client.say("Fix the total");
    test(&mut client);
}

/// The same, once the plan of [`fixing`] is built.
fn after_the_fix(project: &Project, test: impl FnOnce(&mut Client)) {
    asked_to_fix(project, |client| {
        client.approve();
        assert_eq!(client.until("receipt")["status"], "passed");
        client.finish();
        test(client);
    });
}

fn fixing(project: Project) -> Project {
    project.script([read("calc.py"), propose(calc_plan()), fix_calc(), say("Fixed.")])
}

/// Answers the card that has already been received.
fn respond_to(client: &mut Client, card: &Value, mut response: Value) {
    (response["type"], response["request_id"]) = ("plan_response".into(), card["request_id"].clone());
    client.command(response).unwrap();
}

/// What the model was told with its latest request.
fn latest_news(project: &Project) -> String {
    project.model.requests().last().unwrap().news()
}

fn checks_started(client: &Client, phase: &str) -> usize {
    client.of("check_started").iter().filter(|check| check["phase"] == phase).count()
}
