//! One command after another under the same keeper: each starts as the first did, and leaves nothing to the next.

use rustix::process::{Pid, Signal, kill_process};

use super::*;

/// What a command inherits from the processes above it.
const INHERITED: &str = "ls /proc/$$/fd | xargs; umask; ulimit -n; echo \"${LEFT-unset}\"; pwd; ls /dev/shm; \
    grep -E '^(Sig(Blk|Ign|Pnd)|Cap(Eff|Prm)|NoNewPrivs|Seccomp)' /proc/self/status; grep -lx sleep /proc/[0-9]*/comm; :";

#[test]
fn a_command_inherits_nothing_from_those_before_it() {
    let litter = "export LEFT=1; umask 077; ulimit -n 99; cd /; touch /dev/shm/left; (setsid sleep 600 &); exit 7";
    let stuck = call("run_shell", json!({"command": "trap '' TERM; sleep 600", "timeout_seconds": 1}));
    let steps = [shell(INHERITED), shell(litter), shell(INHERITED), stuck, shell("kill -9 $$"), shell(INHERITED)];
    for &is_unprivileged in users().iter().filter(|_| has_isolated()) {
        let project = calc().script(steps.clone().into_iter().chain([say("Done.")]));
        let project = if is_unprivileged { project.unprivileged() } else { project };
        let results = outputs(&run(&project, &["--mode", "accept-edits", "--allow", "Bash", "Go"]).exits(0));
        assert_contains!(results[0], "unset");
        assert_contains!(results[1], "7");
        assert_contains!(results[4], "137");
        assert_eq!([&results[2], &results[5]], [&results[0]; 2]);
    }
}

#[test]
fn a_secret_that_appears_between_two_commands_is_hidden_from_the_second() {
    for tier in tiers() {
        let asked = Barrier::new();
        let steps = [shell("true"), shell("cat .e*v | wc -c").wait_for(&asked), say("Done.")];
        let project = in_tier(calc(), tier).script(steps);
        let running = project.spawn(&["run", "--json", "--mode", "accept-edits", "--allow", "Bash", "Go"]);
        asked.wait_until_reached();
        project.write(".env", "NOTE=plain-words\n");
        asked.release();
        assert_contains!(outputs(&running.finish().exits(0))[1], "Permission denied");
    }
}

#[test]
fn a_keeper_that_was_killed_or_stopped_while_it_waited_is_replaced_and_the_command_runs_once() {
    for signal in [Signal::KILL, Signal::STOP].into_iter().filter(|_| has_isolated()) {
        let asked = Barrier::new();
        let project = calc().script([shell("true"), shell("echo ran >> runs; exit 42").wait_for(&asked), say("Done.")]);
        let running = project.spawn(&["run", "--json", "--mode", "accept-edits", "--allow", "Bash", "Go"]);
        asked.wait_until_reached();
        let children = project.sh(&format!("cat /proc/{}/task/*/children", running.pid()));
        let is_keeper = |pid: &&str| std::fs::read(format!("/proc/{pid}/comm")).is_ok_and(|name| name == b"keeper\n");
        let keeper = children.split_whitespace().find(is_keeper).unwrap();
        kill_process(Pid::from_raw(keeper.parse().unwrap()).unwrap(), signal).unwrap();
        asked.release();
        assert_contains!(outputs(&running.finish().exits(0))[1], "42");
        assert_eq!(project.read("runs"), "ran\n");
    }
}

#[test]
fn exit_codes_and_the_sandbox_survive_a_parent_that_ignores_its_children() {
    let project = calc().script([shell("exit 42"), say("Done.")]);
    let ignoring =
        "import os, signal, sys; signal.signal(signal.SIGCHLD, signal.SIG_IGN); os.execv(sys.argv[1], sys.argv[1:])";
    let mut python = std::process::Command::new("python3");
    python.args(["-c", ignoring]).arg(project.binary()).args(["run", "--json", "--mode", "accept-edits", "Go"]);
    let ran = python.current_dir(project.root()).env_clear().envs(project.environment()).output().unwrap();
    let events = String::from_utf8_lossy(&ran.stdout);
    assert_contains!(events, "Exit code 42");
    assert!(!events.contains(r#""sandbox":"none""#), "{events}");
}
