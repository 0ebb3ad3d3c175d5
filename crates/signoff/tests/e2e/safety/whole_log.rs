//! What the user chose or typed is in the log, and the log always reads back.

use super::*;

/// The ways in which a server loses hold of a session that waits for a person.
#[derive(Debug, Clone, Copy)]
enum Absence {
    /// No socket watches it for a while.
    LookedAway,
    ServerEnded(Signal),
}

const ABSENCES: [Absence; 3] =
    [Absence::LookedAway, Absence::ServerEnded(Signal::TERM), Absence::ServerEnded(Signal::KILL)];

fn has_a_log_open(served: &Served) -> bool {
    let open = std::fs::read_dir(format!("/proc/{}/fd", served.pid())).unwrap().flatten();
    open.filter_map(|file| std::fs::read_link(file.path()).ok()).any(|path| path.extension() == Some("ndjson".as_ref()))
}

/// Leaves the client's session, and joins it again once the server has to open it from its log.
fn come_back(
    project: &Project,
    flags: &[&str],
    mut served: Served,
    client: Client,
    absence: Absence,
) -> (Served, Client) {
    let session = client.session_id();
    drop(client);
    match absence {
        Absence::LookedAway => wait_until("the server lets go of the session", || !has_a_log_open(&served)),
        Absence::ServerEnded(signal) => {
            served.process.signal(signal);
            served.process.finish();
            served = project.serve(flags);
        }
    }
    let mut client = served.join(&session, 0);
    client.until_match(|event| event["resumed"] == true);
    (served, client)
}

#[test]
fn the_mode_that_the_user_chose_outlasts_the_servers_flag() {
    for absence in ABSENCES {
        let (project, flags) = (project().script([shell("touch ran"), say("Done.")]), ["--mode", "full"]);
        let served = project.serve(&flags);
        let mut client = served.connect();
        client.command(json!({"type": "set_mode", "mode": "ask"})).unwrap();
        client.say("Go");
        client.until("approval_requested");

        let (served, mut client) = come_back(&project, &flags, served, client, absence);
        assert_eq!(client.query(json!({"query": "status"}))["mode"], "ask", "{absence:?}");
        client.answer("no");
        client.finish();
        assert!(!project.exists("ran"), "{absence:?}");
        assert_eq!(served.connect().query(json!({"query": "status"}))["mode"], "full");
    }
}

#[test]
fn viewing_an_old_session_changes_neither_its_mode_nor_its_model() {
    let project = project().script([say("One."), say("Two.")]);
    run(&project, &["--mode", "discuss", "--model", "test/chosen", "Go"]).exits(0);
    let served = project.serve(&["--mode", "full", "--model", "test/other"]);
    let viewed = served.join("latest", 0).query(json!({"query": "status"}));
    assert_eq!((&viewed["mode"], &viewed["model"]), (&json!("discuss"), &json!("test/chosen")));
    served.process.signal(Signal::TERM);
    served.process.finish();

    let resumed = run(&project, &["--continue", "Again"]).exits(0).event("session_started");
    assert_eq!((&resumed["mode"], &resumed["model"]), (&json!("discuss"), &json!("test/chosen")));
}

#[test]
fn a_steering_message_that_waits_behind_a_question_is_not_lost() {
    for absence in ABSENCES {
        let (project, flags) = (project().script([shell("touch ran"), say("Done.")]), ["--mode", "ask"]);
        let served = project.serve(&flags);
        let mut client = served.connect();
        client.say("Go");
        client.until("approval_requested");
        client.say("Be brief");

        let (_served, mut client) = come_back(&project, &flags, served, client, absence);
        client.answer("once");
        client.finish();
        assert_eq!(project.model.request(1).text().matches("Be brief").count(), 1, "{absence:?}");
    }
}

#[test]
fn a_steering_message_outlasts_the_process() {
    for signal in [Signal::TERM, Signal::KILL] {
        let asked = Barrier::new();
        let project = project().script([say("Slow.").wait_for(&asked)]);
        project.model.otherwise(say("Done."));
        let served = project.serve(&[]);
        let mut client = served.connect();
        client.say("Go");
        asked.wait_until_reached();
        client.say("Be brief");
        served.process.signal(signal);
        served.process.finish();
        asked.release();

        run(&project, &["--continue"]).exits(0);
        assert_eq!(project.model.requests().pop().unwrap().text().matches("Be brief").count(), 1, "{signal:?}");
    }
}

#[test]
fn closing_the_terminal_ends_a_run_as_sigterm_does() {
    for (tier, signal) in tiers().flat_map(|tier| [(tier, Signal::TERM), (tier, Signal::HUP)]) {
        let hold = Hold::new();
        let project = fixing_calc_and(repository(tier), &format!("touch stray.txt; {}", hold.command()));
        let running = start_build(&project);
        let held = hold.reached();
        running.signal(signal);
        assert_eq!(changed(&running.finish().exits(130).event("receipt")), ["calc.py"], "{signal:?}");
        held.wait_until_ended();
        assert_eq!(project.log().pop().unwrap()["outcome"], "interrupted");
        assert!(!project.exists("stray.txt"));
    }
}

#[test]
fn closing_the_terminal_ends_a_server_as_sigterm_does() {
    let endings = [Signal::TERM, Signal::HUP].map(|signal| {
        let asked = Barrier::new();
        let project = project().script([say("Slow.").wait_for(&asked)]);
        let served = project.serve(&[]);
        served.connect().say("Go");
        asked.wait_until_reached();
        served.process.signal(signal);
        let code = served.process.finish().code;
        asked.release();
        assert_eq!(project.log().pop().unwrap()["outcome"], "interrupted", "{signal:?}");
        code
    });
    assert_eq!(endings[0], endings[1]);
}

#[test]
fn a_kill_during_a_brief_and_then_a_reset_leaves_no_call_without_its_result() {
    for (dialect, changes_model) in Dialect::ALL.into_iter().flat_map(|dialect| [(dialect, true), (dialect, false)]) {
        let asked = Barrier::new();
        let brief = think("A table.").call("write_file", json!({"path": "table.txt", "content_brief": "A table"}));
        let project = project().dialect(dialect).script([brief, say("rows\n").wait_for(&asked)]);
        project.model.otherwise(say("Done."));
        let running = project.spawn(&["run", "--json", "--mode", "accept-edits", "Go"]);
        asked.wait_until_reached();
        running.kill();
        asked.release();

        if !changes_model {
            project.write("AGENTS.md", "Be brief.\n");
        }
        let model = if changes_model { "test/other" } else { "test/scripted" };
        let resumed = run(&project, &["--continue", "--model", model]).exits(0);
        assert_eq!(resumed.events_of("context_reset").len(), 1, "{dialect:?}");
        run(&project, &["--continue", "Again"]).exits(0);
    }
}
