//! A draft's card, with a person to answer it.

use super::*;

#[test]
fn feedback_goes_on_in_the_same_draft_and_files_can_be_left_out() {
    let project = project().script([write("a.txt", "a\n"), say("One."), write("b.txt", "b\n"), say("Two.")]);
    let server = project.serve(&["--mode", "draft"]);
    let mut client = server.connect();
    client.say("Write a");
    let first = answer(&mut client, json!({"choice": "revise", "feedback": "And b"}));
    let second = answer(&mut client, json!({"choice": "apply", "except": ["a.txt"]}));
    assert_eq!(client.finish()["outcome"], "done");
    assert_eq!(
        (&first["draft_id"], paths(&second["files"])),
        (&second["draft_id"], vec!["a.txt".into(), "b.txt".into()])
    );
    assert_contains!(project.model.request(2).news(), "And b");
    assert_eq!((project.exists("a.txt"), project.exists("b.txt")), (false, true));
    assert_eq!(paths(&client.of("receipt")[0]["files"]), ["b.txt"]);
}

#[test]
fn two_sessions_draft_at_once_and_both_drafts_arrive() {
    let edit_to =
        |word: &str| [shell(&format!("sed -i s/{word}/{}/ a.txt; cat a.txt", word.to_uppercase())), say("Done.")];
    let project = project().file("a.txt", "one\n-\ntwo\n").script(edit_to("one").into_iter().chain(edit_to("two")));
    let server = project.serve(&["--mode", "draft"]);
    let mut clients = [server.connect(), server.connect()];
    let cards = clients.each_mut().map(|client| {
        client.say("Go");
        client.until("draft_proposed")
    });
    assert_contains!(clients[1].of("tool_finished")[0]["output"], "one\n-\nTWO");
    assert_contains!(project.run(&["drafts", "drop"]).exits(1).stderr, "is open in a session");
    let file = json!({"query": "draft_file", "draft_id": cards[0]["draft_id"], "path": "a.txt"});
    assert_eq!(clients[0].query(file)["after"], "ONE\n-\ntwo\n");
    for (client, card) in clients.iter_mut().zip(cards) {
        client.command(json!({"type": "draft_response", "request_id": card["request_id"], "choice": "apply"})).unwrap();
        assert_eq!(client.finish()["outcome"], "done");
    }
    assert_eq!(project.read("a.txt"), "ONE\n-\nTWO\n");
}

#[test]
fn a_card_waits_through_a_restart_and_a_kept_draft_can_be_opened_and_dropped() {
    let project = calc().script(fixing());
    let server = project.serve(&["--mode", "draft", "--check", CHECK]);
    let mut client = server.connect();
    client.say("Fix total");
    let (first, session) = (client.until("draft_proposed"), client.session_id());
    drop((client, server));

    let server = project.serve(&[]);
    let mut client = server.join(&session, first["seq"].as_u64().unwrap());
    assert_eq!(answer(&mut client, json!({"choice": "keep"}))["request_id"], first["request_id"]);
    assert_eq!((client.finish()["outcome"].haystack(), listed(&project).len()), ("done".to_owned(), 1));

    let mut other = server.connect();
    other.command(json!({"type": "open_draft"})).unwrap();
    assert_eq!(answer(&mut other, json!({"choice": "drop"}))["receipt"]["proof"]["verdict"], "proven");
    other.finish();
    assert_eq!((project.read("calc.py").as_str(), listed(&project).len()), (BROKEN, 0));
}

#[test]
fn a_turn_in_the_real_tree_cannot_become_a_draft_halfway() {
    let barrier = Barrier::new();
    let project = project().script([say("Hello.").wait_for(&barrier)]);
    let server = project.serve(&[]);
    let mut client = server.connect();
    client.say("Hi");
    barrier.wait_until_reached();
    assert_eq!(client.command(json!({"type": "set_mode", "mode": "draft"})).unwrap_err()["code"], "busy");
    barrier.release();
    client.finish();
    client.command(json!({"type": "set_mode", "mode": "draft"})).unwrap();
}
