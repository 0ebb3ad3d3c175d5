//! Other agents' files are read as their owners read them.

mod catalogue;
mod faulty;
mod plugins;
mod rules;
mod search;
mod servers;
mod skills;
mod switches;
mod variables;

use crate::*;

const USER: &str = "../home/.claude/settings.json";
const TEAM: &str = ".claude/settings.json";
const LOCAL: &str = ".claude/settings.local.json";

/// As an editor on Windows saves it.
fn on_windows(text: &str) -> String {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
}

fn saved(value: Value) -> String {
    on_windows(&format!("{value:#}"))
}

/// The `hooks` of a settings file, with one command.
fn hooks_on(event: &str, command: &str) -> Value {
    json!({event: [{"hooks": [{"type": "command", "command": command}]}]})
}

/// One list of `signoff doctor`, a line for each entry.
#[track_caller]
fn doctor(project: &Project, flags: &[&str], list: &str) -> String {
    let run = project.run(&[&["doctor", "--json"], flags].concat()).exits(0);
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    report[list].as_array().unwrap().iter().map(|line| format!("{}\n", line.as_str().unwrap())).collect()
}

/// What `command` prints in a new session.
#[track_caller]
fn printed(project: &Project, flags: &[&str], command: &str) -> String {
    project.model.push([shell(command), say("Done.")]);
    outputs(&run(project, &[flags, &["--mode", "full", "Go"]].concat()).exits(0)).remove(0)
}
