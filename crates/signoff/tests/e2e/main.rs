//! The real binary against a scripted model, one module a topic. One test program keeps linking quick.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod architect;
mod bad_input;
mod checks;
mod clouds;
mod commands;
mod context;
mod direct;
mod drafts;
mod faults;
mod front_ends;
mod git_work;
mod growth;
mod histories;
mod hooks;
mod installer;
mod large;
mod library;
mod mcp;
mod modes;
mod ordinary_day;
mod other_agents;
mod plans;
mod proof;
mod recovery;
mod refusals;
mod released;
mod released_parked;
mod safety;
mod sandbox;
mod scope;
mod secrets;
mod serve;
mod sessions;
mod sloppy_calls;
mod spine;
mod terminal;
mod tiers;
mod tools;
mod truncation;
mod trust;
mod undo;
mod verify;

use refusals::{check_images, picture};
use signoff_testkit::*;
use tiers::{has_isolated, in_tier, tiers};

const BROKEN: &str = "def total(n):\n    return sum(range(n))\n";
const FIXED: &str = "def total(n):\n    return sum(range(n + 1))\n";
const TEST: &str = "from calc import total\n\nassert total(3) == 6, f\"total(3) is {total(3)}\"\n";
const CHECK: &str = "python3 -B test_calc.py";

/// An empty folder without git. `SIGNOFF_TEST_BIN` names another binary to test, such as an earlier release.
fn project() -> Project {
    let project = Project::new(std::env::var_os("SIGNOFF_TEST_BIN").unwrap_or(env!("CARGO_BIN_EXE_signoff").into()));
    project.model.enforce(check_images);
    project
}

/// A repository where [`CHECK`] fails until `calc.py` is [`FIXED`].
fn calc() -> Project {
    project().file("calc.py", BROKEN).file("test_calc.py", TEST).git()
}

fn calc_plan() -> Value {
    plan(&[("calc.py", "modify")], &[CHECK])
}

fn fix_calc() -> Step {
    edit("calc.py", "range(n)", "range(n + 1)")
}

/// `signoff run --json` with these arguments.
#[track_caller]
fn run(project: &Project, args: &[&str]) -> Run {
    project.run(&[&["run", "--json"], args].concat())
}

/// The same, in a mode and with any prompt. It must exit with `code`.
#[track_caller]
fn run_in(project: &Project, mode: &str, code: i32) -> Run {
    run(project, &["--mode", mode, "Go"]).exits(code)
}

/// One field of each event of a type, as text.
fn all(run: &Run, kind: &str, field: &str) -> Vec<String> {
    run.events_of(kind).iter().map(|event| event[field].haystack()).collect()
}

fn outputs(run: &Run) -> Vec<String> {
    all(run, "tool_finished", "output")
}

fn decisions(run: &Run) -> Vec<String> {
    all(run, "tool_decided", "decision")
}

/// Whether any process has this in its command line.
fn is_running(marker: &str) -> bool {
    let processes = std::fs::read_dir("/proc").unwrap().flatten();
    let mut lines = processes.filter_map(|entry| std::fs::read(entry.path().join("cmdline")).ok());
    lines.any(|line| String::from_utf8_lossy(&line).contains(marker))
}

/// A command that runs until it is ended, and that [`is_running`] finds by the marker.
fn endless() -> (String, String) {
    let marker = format!("600.{}", fastrand::u32(1_000_000..));
    (format!("sleep {marker}"), marker)
}
