//! The four rules that make it safe to leave Signoff unwatched, a module each, case by case.
//!
//! `histories` holds the same rules against made-up histories.

mod honest_work;
mod nothing_lost;
mod own_changes;
mod true_receipt;
mod undo_as_shown;
mod whole_log;

use std::fs::File;
use std::io::Read;

use super::*;

/// Over the sizes up to which snapshots copy a file, and an ignored one.
const LARGE: u64 = 17_000_000;
const LARGE_IGNORED: u64 = 2_000_000;

/// Its first and last lines are far enough apart to be merged.
const POEM: &str = "first\n2\n3\n4\n5\n6\n7\nlast\n";

/// [`calc`] in a tier, with one more file, and with rules that ignore `*.db`, `data` and `out`.
fn repository(tier: &str) -> Project {
    let project = project().file("calc.py", BROKEN).file("test_calc.py", TEST).file("poem.txt", POEM);
    in_tier(project, tier).file(".gitignore", "*.db\n/data\n/out\n").git()
}

/// Writes a sparse file that starts with its own name.
fn write_large(project: &Project, path: &str, size: u64) {
    project.write(path, path);
    File::options().write(true).open(project.path(path)).unwrap().set_len(size).unwrap();
}

/// Whether `path` holds what [`write_large`] wrote to `first_path`.
fn holds_large(project: &Project, path: &str, first_path: &str, size: u64) -> bool {
    let (mut expected, mut content) = (vec![0; size as usize], Vec::new());
    expected[..first_path.len()].copy_from_slice(first_path.as_bytes());
    File::open(project.path(path)).and_then(|mut file| file.read_to_end(&mut content)).is_ok() && content == expected
}

/// Scripts a plan for `calc.py` without checks, its fix, and then the command.
fn fixing_calc_and(project: Project, command: &str) -> Project {
    project.script([propose(plan(&[("calc.py", "modify")], &[])), fix_calc(), shell(command), say("Done.")])
}

#[track_caller]
fn build(project: &Project, code: i32) -> Run {
    run(project, &["--approve", "Go"]).exits(code)
}

fn start_build(project: &Project) -> Running {
    project.spawn(&["run", "--json", "--approve", "Go"])
}

/// One turn of a new session in `accept-edits`.
#[track_caller]
fn turn(project: &Project, step: Step) -> Run {
    project.model.push([step, say("Done.")]);
    run_in(project, "accept-edits", 0)
}

#[track_caller]
fn undo(project: &Project, code: i32) -> Run {
    project.run(&["undo", "--yes"]).exits(code)
}

#[track_caller]
fn redo(project: &Project, code: i32) -> Run {
    project.run(&["redo", "--yes"]).exits(code)
}

/// The paths that a receipt lists as changed, or that a question or a preview is about.
fn changed(event: &Value) -> Vec<String> {
    let files = event["files"].as_array().unwrap().iter();
    files.filter(|file| file["change"] != "untouched").map(|file| file["path"].haystack()).collect()
}

/// Whether the run has said that it waits for another run in its workspace.
pub fn is_waiting(running: &Running) -> bool {
    running.stdout().lines().any(|line| line.contains("\"activity\"") && line.to_lowercase().contains("another"))
}
