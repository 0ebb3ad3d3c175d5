//! Kills, full disks and damaged logs: a clear message, and nothing lost that was written.

use std::collections::HashSet;
use std::io::Read;
use std::time::Duration;

use super::*;

/// Plans, fails a check once, and repairs. It goes by the history alone, so it can go on after any crash.
fn builder(big: String, marker: String) -> Step {
    let plan = plan(&[("calc.py", "modify"), ("big.txt", "modify")], &["grep -q 'n + 1' calc.py"]);
    let logged = |number| shell(&format!("echo {number} >> run.log; sleep {marker} &"));
    let script = [read("calc.py").and(read("big.txt")), propose(plan), logged(1), write("big.txt", &big), logged(2)];
    compute(move |request| {
        let results = request.results();
        let made = request.messages().into_iter().filter(|message| matches!(message, Message::Call { .. })).count();
        match script.get(made.saturating_sub(1)) {
            Some(step) => step.clone(),
            None if request.text().contains("Checks fail")
                && !results.iter().any(|it| it.output.starts_with("Changed calc.py")) =>
            {
                // Not `sed -i`: killed, it leaves a file outside the plan, which rightly needs a person.
                shell("echo '# n + 1' >> calc.py && echo Changed calc.py")
            }
            None => say("Done."),
        }
    })
}

fn survives_kills(seeds: std::ops::Range<u64>) {
    let [old, new] = ["old\n", "new\n"].map(|line| line.repeat(5_000));
    for seed in seeds {
        let (mut random, (_, marker)) = (fastrand::Rng::with_seed(seed), endless());
        let project = project().file("calc.py", BROKEN).file("big.txt", &old).file(".gitignore", "run.log\n");
        project.model.otherwise(builder(new.clone(), marker.clone()));
        let mut running = project.spawn(&["run", "--json", "--approve", "Fix it"]);
        running.wait_for("user_message");
        // The whole job has 60 stored events. The pause spreads the kills between them.
        let last = random.u64(3..=58);
        while json_seq(&running.next_line()) < last {}
        std::thread::sleep(Duration::from_micros(random.u64(..3_000)));
        running.kill();
        wait_until("nothing is left running", || !is_running(&marker));
        assert!([&old, &new].contains(&&project.read("big.txt")), "seed {seed}: half a file");

        let resumed = run(&project, &["--continue", "--approve"]).exits(0);
        let log = project.log();
        assert_eq!(of_type(&log, "receipt").pop().unwrap()["status"], "passed", "seed {seed}: {}", resumed.stdout);
        assert_eq!(
            project.tree().into_keys().filter(|name| name != "run.log").collect::<Vec<_>>(),
            [".gitignore", "big.txt", "calc.py"]
        );
        let ids = |kind| of_type(&log, kind).iter().map(|event| event["call_id"].haystack()).collect::<Vec<_>>();
        for kind in ["tool_proposed", "tool_decided", "tool_started", "tool_finished"] {
            assert_eq!(ids(kind).len(), ids(kind).iter().collect::<HashSet<_>>().len(), "seed {seed}: {kind} twice");
        }
        assert_eq!(ids("tool_proposed").len(), ids("tool_finished").len(), "seed {seed}");
        assert!(["1\n2\n", "1\n", "2\n"].contains(&project.read("run.log").as_str()), "seed {seed}: a call ran twice");
    }
}

fn json_seq(line: &str) -> u64 {
    line.parse::<Value>().unwrap()["seq"].as_u64().unwrap_or_default()
}

#[test]
fn it_resumes_after_a_kill_at_100_seeded_points() {
    survives_kills(0..100);
}

#[test]
fn it_resumes_after_a_kill_at_100_more() {
    survives_kills(100..200);
}

#[test]
fn a_question_about_strays_is_raised_again_after_a_kill() {
    let project = calc().script([propose(calc_plan()), fix_calc(), shell("touch stray.txt"), say("Done.")]);
    let served = project.serve(&[]);
    let mut client = served.connect();
    client.say("Go");
    client.approve();
    let id = client.until("approval_requested")["request_id"].clone();
    served.process.kill();
    assert_eq!(run(&project, &["--continue"]).exits(3).event("approval_requested")["request_id"], id);
    assert!(!project.exists("stray.txt"));
}

/// Runs `script` with a small disk of its own for sessions and snapshots. `None` where no mount can be made.
fn on_own_disk(project: &Project, options: &str, script: &str) -> Option<String> {
    if !has_isolated() {
        return None;
    }
    let mount = format!("DISK=$SIGNOFF_HOME/workspaces; mkdir $DISK; mount -t tmpfs -o {options} none $DISK");
    project.write(
        "../outside/script",
        format!("signoff() {{ '{}' \"$@\" 2>&1; echo \"exit $?\"; }}\n{mount}\n{script}", project.binary().display()),
    );
    Some(project.sh("unshare --map-root-user --mount sh ../outside/script"))
}

#[test]
fn a_full_disk_stops_the_turn_and_it_goes_on_once_there_is_room() {
    let project =
        calc().file("big.txt", "a long line of text\n".repeat(1900)).script([read("big.txt"), say("Read it.")]);
    let script = "signoff run Go; mount -o remount,size=9m $DISK; signoff run --continue";
    let Some(said) = on_own_disk(&project, "size=32k", script) else { return };
    assert_contains!(said, "free some space, then go on with --continue\nexit 1\n");
    assert!(said.ends_with("Read it.\nexit 0\n"), "{said}");
}

#[test]
fn nothing_is_changed_that_a_full_disk_could_not_take_back() {
    let project = calc().script([fix_calc()]);
    let Some(said) = on_own_disk(&project, "size=24k", "signoff run --mode full Go") else { return };
    assert!(said.contains("snapshots") && said.ends_with("exit 1\n"), "{said}");
    assert_eq!(project.read("calc.py"), BROKEN);
}

#[test]
fn a_full_disk_leaves_a_file_with_two_names_as_it_was() {
    let project = project().script([write("a", &"new\n".repeat(50_000)), say("Done.")]);
    let script = "mkdir small; mount -t tmpfs -o size=64k none small; cd small; echo old >a; ln a b
                  signoff run --mode full Go; cat b";
    let Some(said) = on_own_disk(&project, "size=9m", script) else { return };
    assert!(said.contains("No space left") && said.ends_with("exit 0\nold\n"), "{said}");
}

#[test]
fn a_read_only_state_folder_is_named() {
    for script in ["signoff run Go", "signoff doctor"] {
        let Some(said) = on_own_disk(&calc(), "ro", script) else { return };
        assert!(said.contains("Read-only file system") && said.ends_with("that you can write to\nexit 1\n"), "{said}");
    }
}

#[test]
fn a_torn_or_damaged_log_opens_with_a_warning_and_all_the_rest() {
    let project = calc().script([read("calc.py"), say("First answer."), say("Second."), say("Third.")]);
    run_in(&project, "full", 0);
    let path = project.log_files().pop().unwrap();
    let text = project.read(&path);
    project.write(&path, &text[..text.len() - 20]);
    assert_contains!(run(&project, &["--continue", "Again"]).exits(0).event("notice")["text"], "cut short");

    let text = project.read(&path);
    let (before, after) = text.rsplit_once("{\"type\":\"model_used\"").unwrap();
    project.write(&path, format!("{before}\0\0\0{after}"));
    let damaged = run(&project, &["--continue", "Again"]).exits(0);
    assert_contains!(damaged.event("notice")["text"], "could not be read");
    assert_eq!(damaged.event("session_started")["mode"], "plan");
    assert!(["First answer.", "Second."].iter().all(|said| project.model.request(3).text().contains(said)));
}

#[test]
fn a_second_process_is_refused_and_the_first_goes_on() {
    let waiting = Barrier::new();
    let project = calc().script([say("Done.").wait_for(&waiting)]);
    let first = project.spawn(&["run", "Go"]);
    waiting.wait_until_reached();
    assert_contains!(project.run(&["run", "--continue", "Me too"]).exits(1).stderr, "open in another Signoff process");
    waiting.release();
    assert_eq!(first.finish().exits(0).stdout, "Done.\n");
}

#[test]
fn a_deleted_workspace_is_named_and_not_made_again() {
    for step in [write("new.py", "x"), shell("touch x")] {
        let deleted = Barrier::new();
        let project = calc().script([step.wait_for(&deleted)]);
        let running = project.spawn(&["run", "--mode", "accept-edits", "Go"]);
        deleted.wait_until_reached();
        std::fs::remove_dir_all(project.root()).unwrap();
        deleted.release();
        assert_contains!(running.finish().exits(1).stderr, "is gone");
        assert!(!project.root().exists());
    }
}

#[test]
fn a_closed_pipe_ends_the_turn_and_keeps_the_session() {
    let closed = Barrier::new();
    let project = calc().script([read("calc.py").wait_for(&closed)]);
    project.model.otherwise(say("").stall());
    let mut command = project.command(&["run", "--json", "Go"]);
    let piped = std::process::Stdio::piped;
    let mut child = command.stdin(std::process::Stdio::null()).stdout(piped()).stderr(piped()).spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    closed.wait_until_reached();
    child.stdout = None;
    closed.release();
    let ended = child.wait_with_output().unwrap();
    assert_eq!(ended.status.code(), Some(130));
    assert_lacks!(String::from_utf8_lossy(&ended.stderr), "panicked");
    assert_eq!(project.log().pop().unwrap()["outcome"], "interrupted");
}
