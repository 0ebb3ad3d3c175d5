//! `signoff serve`: who gets in, what is refused, and what sockets see of their sessions.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use super::*;

const UPGRADE: &str = "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n\
    Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n";

/// The head of the response, and the first line of its body if it is a refusal.
fn get(server: &Served, path: &str, headers: &str) -> String {
    let mut stream = TcpStream::connect(("127.0.0.1", server.port)).unwrap();
    write!(stream, "GET {path} HTTP/1.1\r\n{headers}\r\n").unwrap();
    let mut lines = BufReader::new(stream).lines().map(Result::unwrap);
    let head = lines.by_ref().take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
    if head.starts_with("HTTP/1.1 40") { format!("{head}\n{}", lines.next().unwrap()) } else { head }
}

fn stored(events: &[Value]) -> Vec<Value> {
    let mut stored: Vec<Value> = events.iter().filter(|event| event["seq"].is_u64()).cloned().collect();
    // Only the socket has a receipt's view.
    stored.iter_mut().for_each(|event| drop(event.as_object_mut().unwrap().shift_remove("view")));
    stored
}

fn plan_and_build() -> Project {
    calc().script([read("calc.py"), propose(calc_plan()), fix_calc(), say("Fixed.")])
}

fn approval(proposal: &Value) -> Value {
    json!({"type": "plan_response", "request_id": proposal["request_id"], "approved": true})
}

#[test]
fn only_the_token_from_the_own_origin_gets_in() {
    let project = project().script([say("Hello.")]);
    let server = project.serve(&[]);
    let mut client = server.connect();
    let (own, socket) = (format!("127.0.0.1:{}", server.port), format!("/ws?token={}", server.token));
    let check = |path: &str, host: &str, origin: &str, status: &str, cause: &str| {
        let response = get(&server, path, &format!("Host: {host}\r\nOrigin: {origin}\r\n{UPGRADE}"));
        assert!(response.starts_with(&format!("HTTP/1.1 {status}")) && response.contains(cause), "{path}: {response}");
    };
    let origin = format!("http://{own}");
    for path in ["/", "/?token=wrong", "/ws", "/ws?token=", &socket[..socket.len() - 1]] {
        check(path, &own, &origin, "401", "token is missing or wrong");
    }
    check(&socket, &own, "https://other.example", "403", "Origin");
    check(&socket, &own, "http://127.0.0.1:1", "403", "Origin");
    check(&socket, "other.example", "http://other.example", "403", "Host");
    check(&socket, &own, &origin, "101", "websocket");
    check(&format!("/?token={}", server.token), &own, &origin, "200", "content-security-policy: default-src 'none'");

    client.say("Hi");
    assert_eq!(client.finish()["outcome"], "done");
    assert_ne!(project.serve(&[]).token, server.token);
}

#[test]
fn a_taken_port_is_named() {
    let project = project();
    let server = project.serve(&[]);
    let run = project.run(&["serve", "--port", &server.port.to_string()]);
    assert_ne!(run.code, 0);
    assert_contains!(run.stderr, format!("cannot listen on port {}", server.port));
}

#[test]
fn bad_messages_are_refused_and_the_plan_still_waits() {
    let project = plan_and_build();
    let server = project.serve(&[]);
    let mut client = server.connect();
    client.say("Fix total");
    let proposal = client.until("plan_proposed");

    let oversized = json!({"type": "user_message", "text": "x".repeat(8 << 20)});
    let wrong_kind = json!({"type": "approval_response", "request_id": proposal["request_id"], "answer": "once"});
    for (frame, code, cause) in [
        (oversized.to_string(), "invalid", "8 MiB"),
        ("{\"type\": \"user_mess".into(), "invalid", "not JSON"),
        (json!({"type": "approve"}).to_string(), "invalid", "`plan_response`"),
        (json!({"type": "plan_response", "request_id": "x"}).to_string(), "invalid", "`approved`"),
        (approval(&json!({"request_id": "stale"})).to_string(), "stale_request", "stale"),
        (wrong_kind.to_string(), "invalid", "plan_response"),
    ] {
        client.send(frame);
        let refusal = client.until("error");
        assert_eq!((&refusal["code"], &refusal["refused"]), (&code.into(), &true.into()), "{refusal}");
        assert_contains!(refusal["message"], cause);
    }
    assert_eq!(server.connect().command(approval(&proposal)).unwrap_err()["code"], "stale_request");
    assert_eq!(server.join("nosuch", 0).until("error")["code"], "not_found");
    assert_eq!(project.read("calc.py"), BROKEN);

    client.command(approval(&proposal)).unwrap();
    assert_eq!(client.until("receipt")["status"], "passed");
}

#[test]
fn a_reconnect_replays_exactly_what_was_missed() {
    let project = plan_and_build();
    let server = project.serve(&[]);
    let mut first = server.connect();
    first.say("Fix total");
    first.approve();
    let (session, mut seen) = (first.session_id(), stored(first.events()));
    drop(first);

    wait_until("the model has had its last request", || project.model.remaining() == 0);
    let mut second = server.join(&session, seen.last().unwrap()["seq"].as_u64().unwrap());
    second.finish();
    seen.extend(stored(second.events()));
    assert_eq!(seen, project.log()[..seen.len()]);
    assert_eq!(of_type(&seen, "receipt")[0]["status"], "passed");
}

#[test]
fn the_first_answer_wins_and_other_tabs_see_it() {
    let project = plan_and_build();
    let server = project.serve(&[]);
    let mut first = server.connect();
    first.say("Fix total");
    let proposal = first.until("plan_proposed");
    let mut second = server.join(&first.session_id(), 0);
    second.approve();

    let rejection = json!({"type": "plan_response", "request_id": proposal["request_id"], "approved": false});
    assert_eq!(first.command(rejection).unwrap_err()["code"], "stale_request");
    assert_eq!(first.until("plan_resolved")["approved"], true);
    assert_eq!(first.finish(), second.finish());
    assert_eq!(stored(first.events()), stored(second.events()));
    assert_eq!(project.read("calc.py"), FIXED);
}

#[test]
fn sessions_run_side_by_side_and_apart() {
    let held = Barrier::new();
    let project = project().script([say("Slow.").wait_for(&held), say("Quick.")]);
    let server = project.serve(&[]);
    let (mut slow, mut quick) = (server.connect(), server.connect());
    slow.say("First topic");
    held.wait_until_reached();
    quick.say("Second topic");
    quick.finish();

    let mut watcher = server.connect();
    watcher.send(json!({"type": "watch_sessions"}));
    slow.until("session_started");
    watcher.until_match(|frame| frame["states"] == json!({slow.session_id(): "running"}));
    held.release();
    slow.finish();
    watcher.until_match(|frame| frame["states"] == json!({}));
    assert_lacks!(project.model.request(1).text(), "First topic");
    assert_lacks!(json!(slow.events()), "Quick.");
    assert_eq!(watcher.query(json!({"query": "sessions"}))["sessions"].as_array().unwrap().len(), 2);
}

#[test]
fn a_client_that_does_not_read_stalls_nobody_and_misses_nothing() {
    let project = plan_and_build();
    let server = project.serve(&[]);
    let mut quick = server.connect();
    quick.say("Fix total");
    let proposal = quick.until("plan_proposed");
    let mut slow = server.join(&quick.session_id(), 0);
    // The answer repeats the id, which is more than the kernel buffers for a socket that is not read.
    slow.send(json!({"type": "about", "id": "x".repeat(7 << 20)}));

    quick.command(approval(&proposal)).unwrap();
    assert_eq!(quick.finish()["outcome"], "done");
    slow.finish();
    assert_eq!(stored(slow.events()), stored(quick.events()));
}

#[test]
fn a_second_message_steers_the_running_turn() {
    let held = Barrier::new();
    let project = calc().script([read("calc.py").wait_for(&held), say("Briefly.")]);
    let server = project.serve(&[]);
    let mut client = server.connect();
    client.say("Explain total");
    held.wait_until_reached();
    server.join("latest", 0).say("Be brief");
    held.release();
    client.finish();
    assert_eq!((client.of("turn_started").len(), client.of("user_message").len()), (1, 2));
    assert_contains!(project.model.request(1).text(), "Be brief");
}

#[test]
fn the_same_turn_goes_on_after_the_server_ends_while_a_plan_waits() {
    for signal in [Signal::KILL, Signal::TERM, Signal::INT] {
        let project = plan_and_build();
        let server = project.serve(&[]);
        let mut client = server.connect();
        client.say("Fix total");
        let proposal = client.until("plan_proposed");
        server.process.signal(signal);
        server.process.finish();

        let server = project.serve(&[]);
        let mut client = server.join(&client.session_id(), 0);
        // A script answers at once, without waiting to be asked again.
        client.command(approval(&proposal)).unwrap();
        assert_eq!(client.finish()["outcome"], "done", "{signal:?}");
        assert_eq!(client.of("turn_started").len(), 1);
        assert_eq!(project.read("calc.py"), FIXED);
        project.model.assert_history_only_grew();
    }
}

#[test]
fn a_session_moves_between_the_terminal_and_the_server() {
    let project = project().script([say("One."), say("Two."), say("Three.")]);
    project.run(&["run", "In the terminal"]).exits(0);
    let server = project.serve(&[]);
    let mut client = server.join("latest", 0);
    assert_eq!(client.until("user_message")["text"], "In the terminal");
    client.finish();
    client.say("In the browser");
    client.finish();

    let resume = || project.run(&["run", "--continue", "And back"]);
    assert_ne!(resume().code, 0, "two processes had the session at once");
    drop(client);
    wait_until("the server lets go of the session", || resume().code == 0);
    assert_contains!(project.model.request(2).text(), "In the browser");
    project.model.assert_history_only_grew();
}
