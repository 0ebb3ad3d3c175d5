//! Signoff reverts only what it showed. The terminal's, the page's and the editors' own tests hold them to it too.

use super::*;

/// A session in `accept-edits` that has fixed `calc.py`.
fn after_one_turn(project: &Project) -> (Served, Client) {
    project.model.push([fix_calc(), say("Fixed.")]);
    let served = project.serve(&["--mode", "accept-edits"]);
    let mut client = served.connect();
    client.say("Go");
    client.finish();
    (served, client)
}

fn preview(client: &mut Client) -> Value {
    client.query(json!({"query": "undo_preview"}))
}

#[test]
fn a_token_is_refused_once_another_turn_has_ended() {
    let project = repository("auto");
    let (_served, mut client) = after_one_turn(&project);
    let shown = preview(&mut client);
    assert_eq!(changed(&shown), ["calc.py"]);
    turn(&project, write("other.txt", "Another session's\n"));

    for command in ["undo", "skip_undo"] {
        let refusal = client.command(json!({"type": command, "token": shown["token"]})).unwrap_err();
        assert_eq!(refusal["code"], "stale_request");
    }
    assert!(project.exists("other.txt") && project.read("calc.py") == FIXED);
    let shown = preview(&mut client);
    client.command(json!({"type": "undo", "token": shown["token"]})).unwrap();
    assert_eq!(client.until("undone")["restored"], json!(["other.txt"]));
}

#[test]
fn a_token_is_refused_once_a_file_that_was_shown_has_changed() {
    let project = repository("auto");
    let (_served, mut client) = after_one_turn(&project);
    let shown = preview(&mut client);
    project.write("calc.py", "mine\n");
    assert_eq!(client.command(json!({"type": "undo", "token": shown["token"]})).unwrap_err()["code"], "stale_request");
    assert_eq!(project.read("calc.py"), "mine\n");
}

#[test]
fn a_bare_undo_on_a_socket_is_held_to_what_that_socket_was_shown() {
    let project = repository("auto");
    let (served, mut client) = after_one_turn(&project);
    preview(&mut client);
    turn(&project, write("other.txt", "Another session's\n"));
    // Another socket's preview is not this one's.
    preview(&mut served.join(&client.session_id(), 0));

    // Sending it again without looking again changes nothing.
    for _ in 0..2 {
        assert_eq!(client.command(json!({"type": "undo"})).unwrap_err()["code"], "stale_request");
    }
    assert!(project.exists("other.txt") && project.read("calc.py") == FIXED);
    assert_eq!(changed(&preview(&mut client)), ["other.txt"]);
    client.command(json!({"type": "undo"})).unwrap();
    assert!(!project.exists("other.txt") && project.read("calc.py") == FIXED);
    // What was shown is spent, and a client that does not look gets the latest turn.
    client.command(json!({"type": "undo"})).unwrap();
    assert_eq!(project.read("calc.py"), BROKEN);
}

#[test]
fn a_bare_undo_after_a_receipts_preview_takes_back_that_receipt() {
    let project = repository("auto");
    let (_served, mut client) = after_one_turn(&project);
    turn(&project, write("other.txt", "Another session's\n"));
    let receipt = client.of("receipt")[0]["seq"].clone();
    client.query(json!({"query": "undo_preview", "receipt": receipt}));
    client.command(json!({"type": "undo"})).unwrap();
    assert!(project.exists("other.txt") && project.read("calc.py") == BROKEN);
}

#[test]
fn undo_on_a_receipt_takes_back_all_of_its_turns_but_the_files_left_out() {
    let planned = plan(&[("calc.py", "modify"), ("poem.txt", "modify"), ("new.txt", "create")], &[]);
    let project = repository("auto").script([propose(planned), fix_calc(), http_error(401, "The turn is cut short")]);
    project.model.push([edit("poem.txt", "first", "agent's").and(write("new.txt", "New\n")), say("Done.")]);
    let served = project.serve(&[]);
    let mut client = served.connect();
    client.say("Go");
    client.approve();
    client.finish();
    client.say("Go on");
    let receipt = client.until("receipt")["seq"].clone();
    client.finish();
    turn(&project, write("other.txt", "Another session's\n"));

    let shown = client.query(json!({"query": "undo_preview", "receipt": receipt}));
    assert_eq!(changed(&shown), ["calc.py", "new.txt", "poem.txt"]);
    client
        .command(json!({"type": "undo", "receipt": receipt, "token": shown["token"], "except": ["new.txt"]}))
        .unwrap();
    assert_eq!((project.read("calc.py"), project.read("poem.txt")), (BROKEN.into(), POEM.into()));
    assert!(project.exists("new.txt") && project.exists("other.txt"));
}

#[test]
fn the_command_line_leaves_files_out_too() {
    let project = repository("auto");
    turn(&project, fix_calc().and(write("new.txt", "New\n")));
    project.run(&["undo", "--yes", "--except", "new.txt"]).exits(0);
    assert!(project.read("calc.py") == BROKEN && project.exists("new.txt"));
}

#[test]
fn each_undo_goes_further_back_and_each_redo_comes_forward() {
    let project = project().file("count", "0");
    for count in 1..=3 {
        turn(&project, edit("count", &(count - 1).to_string(), &count.to_string()));
    }
    for count in ["2", "1", "0"] {
        undo(&project, 0);
        assert_eq!(project.read("count"), count);
    }
    assert_contains!(undo(&project, 0).stderr, "nothing to undo");
    for count in ["1", "2", "3"] {
        redo(&project, 0);
        assert_eq!(project.read("count"), count);
    }
    assert_contains!(redo(&project, 0).stderr, "nothing to redo");
}

#[test]
fn a_redo_says_that_it_is_one() {
    let project = repository("auto");
    let (_served, mut client) = after_one_turn(&project);
    client.command(json!({"type": "undo"})).unwrap();
    assert_ne!(client.until("undone")["redo"], true);
    let shown = client.query(json!({"query": "redo_preview"}));
    assert_eq!(changed(&shown), ["calc.py"]);
    client.command(json!({"type": "redo", "token": shown["token"]})).unwrap();
    assert_eq!((&client.until("undone")["redo"], project.read("calc.py")), (&json!(true), FIXED.into()));
}
