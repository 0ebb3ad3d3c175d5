//! What a client is told when it comes late.

use super::*;

#[test]
fn the_start_of_the_reply_and_the_queue() {
    let held = Barrier::new();
    let project = project().script([say("It begins here.\n").pause_at(&held).say("It ends here."), say("Yes.")]);
    let server = project.serve(&[]);
    let mut first = server.connect();
    first.say("Explain");
    first.until("text_delta");
    first.say("Be brief");

    let mut late = server.join(&first.session_id(), 0);
    assert_eq!(late.until("message_queued")["text"], "Be brief");
    late.until("text_delta");
    held.release();
    late.until("assistant_message");
    let deltas: String = late.of("text_delta").iter().map(|delta| delta["text"].haystack()).collect();
    assert!(deltas.starts_with("It begins here.\nIt ends here."), "{deltas}");
    first.finish();

    let mut after_the_end = server.join(&first.session_id(), 0);
    after_the_end.finish();
    after_the_end.query(json!({"query": "status"}));
    assert_lacks!(json!(after_the_end.of("text_delta")), "It begins");
}

#[test]
fn live_output() {
    let project = project().script([shell(&format!("printf '\\033[31mred\\033[0m\\n'; {}", endless().0))]);
    let server = project.serve(&["--mode", "full"]);
    let mut first = server.connect();
    first.say("Run it");
    first.until("tool_output");
    assert_eq!(server.join(&first.session_id(), 0).until("tool_output")["text"], "red\n");
    first.command(json!({"type": "interrupt"})).unwrap();
    first.finish();
}

#[test]
fn what_is_left_of_a_rate_limits_wait() {
    let project = project().script([http_error(429, "Slow down").header("retry-after", "50")]);
    let server = project.serve(&[]);
    let mut first = server.connect();
    first.say("Hi");
    let whole = first.until("retrying")["delay_ms"].as_u64().unwrap();
    let left = server.join(&first.session_id(), 0).until("retrying")["delay_ms"].as_u64().unwrap();
    assert!(0 < left && left < whole, "{left} of {whole}");
}

#[test]
fn the_list_knows_who_waits_from_the_log() {
    let mut plan = calc_plan();
    plan["instructions"] = "Mind the end of the range. ".repeat(400).into();
    let project = calc().script([read("calc.py"), propose(plan), say("Dropped.")]);
    let waiting =
        |server: &Served| server.connect().query(json!({"query": "sessions"}))["sessions"][0]["waiting"].clone();
    let server = project.serve(&[]);
    let mut client = server.connect();
    client.say("Fix total");
    let proposal = client.until("plan_proposed");
    server.process.signal(Signal::KILL);
    server.process.finish();

    let (restarted, other) = (project.serve(&[]), project.serve(&[]));
    assert_eq!(waiting(&restarted), true);
    let dropped = json!({"type": "plan_response", "request_id": proposal["request_id"], "approved": false});
    other.join(&client.session_id(), 0).command(dropped).unwrap();
    assert_eq!(waiting(&restarted), false);
}
