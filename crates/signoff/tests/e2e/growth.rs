//! What a step costs, and what is stored, follows the job: not the plan's size, the amount changed or the past.

use std::path::PathBuf;

use super::*;

const CODEMOD: &str = "sed -i s/old/new/ lib/*.py";
/// In the last file, and far past what its share of an event holds.
const LAST_LINE: &str = "new_149_99 = 'a value that makes this a line of a usual length'";
/// Room for 100 kB of lines as JSON, and for the names of 150 files.
const MAX_LINE_BYTES: usize = 150_000;

/// [`CODEMOD`] changes every line of its 150 files, which makes 2 MB of diffs.
fn library() -> Project {
    let line = |file, line| format!("old_{file}_{line} = 'a value that makes this a line of a usual length'\n");
    let add = |project: Project, file: usize| {
        project.file(format!("lib/m{file:03}.py"), (0..100).map(|number| line(file, number)).collect::<String>())
    };
    (0..150).fold(calc(), add).git()
}

fn longest_line(text: &str) -> usize {
    text.lines().map(str::len).max().unwrap()
}

fn longest_line_in_log(project: &Project) -> usize {
    project.log_files().iter().map(|log| longest_line(&std::fs::read_to_string(log).unwrap())).max().unwrap()
}

#[test]
fn a_stray_codemod_is_no_line_of_megabytes() {
    let project = library().script([propose(calc_plan()), fix_calc(), shell(CODEMOD), say("Done.")]);
    let run = run(&project, &["--approve", "Go"]).exits(3);
    assert!(longest_line(&run.stdout) < MAX_LINE_BYTES && longest_line_in_log(&project) < MAX_LINE_BYTES);
    let files = run.event("approval_requested")["files"].as_array().unwrap().clone();
    assert_eq!((files.len(), &files[149]["lines_added"]), (150, &json!(100)));
    assert_eq!(project.sh("git status --porcelain"), " M calc.py\n");
}

#[test]
fn nor_is_its_receipt_its_undo_or_its_draft() {
    let project = library().script([shell(CODEMOD), say("Done."), shell(CODEMOD), say("Done.")]);
    let done = run_in(&project, "full", 0);
    assert_contains!(project.run(&["undo"]).stdout, LAST_LINE);
    let undone = project.run(&["undo", "--json", "--yes"]).exits(0);
    let drafted = run(&project, &["--mode", "draft", "Go"]);
    assert_eq!(undone.event("undo_preview")["files"].as_array().unwrap().len(), 150);
    assert_eq!(drafted.event("draft_proposed")["files"].as_array().unwrap().len(), 150);
    for run in [done, undone, drafted] {
        assert!(longest_line(&run.stdout) < MAX_LINE_BYTES);
    }
    assert!(longest_line_in_log(&project) < MAX_LINE_BYTES);
}

#[test]
fn an_open_request_gives_its_diffs_whole_after_a_restart_too() {
    let stray = ("approval_requested", "plan", vec![propose(calc_plan()), shell(CODEMOD)]);
    for (kind, mode, script) in [stray, ("draft_proposed", "draft", vec![shell(CODEMOD), say("Done.")])] {
        let project = library().script(script);
        let served = project.serve(&["--mode", mode]);
        let mut client = served.connect();
        client.say("Go");
        if mode == "plan" {
            client.approve();
        }
        let request = client.until(kind);
        let whole = json!({"query": "request_diff", "request_id": request["request_id"]});
        assert!(request["abridged"].is_string());
        assert_lacks!(request["files"][149]["hunks"], LAST_LINE);
        assert_contains!(client.query(whole.clone())["files"][149]["hunks"], LAST_LINE);

        let (session, seq) = (client.session_id(), request["seq"].as_u64().unwrap());
        drop((client, served));
        let served = project.serve(&[]);
        let mut client = served.join(&session, seq);
        assert_eq!(client.until(kind)["request_id"], request["request_id"]);
        assert_contains!(client.query(whole)["files"][149]["hunks"], LAST_LINE);
    }
}

/// How often Signoff asks the kernel to read during ten calls of `read_file`, after a codemod under this plan.
fn reads_after_codemod(targets: &[(&str, &str)]) -> u64 {
    let (before, after) = (Barrier::new(), Barrier::new());
    let reads = (0..10).map(|number| read(&format!("lib/m{number:03}.py")));
    let script = [propose(plan(targets, &[])), shell(CODEMOD), read("calc.py").wait_for(&before)];
    let project = library().script(script.into_iter().chain(reads).chain([say("Done.").wait_for(&after)]));
    let running = project.spawn(&["run", "--json", "--approve", "Go"]);
    let [before, after] = [before, after].map(|barrier| {
        barrier.wait_until_reached();
        let counts = std::fs::read_to_string(format!("/proc/{}/io", running.pid())).unwrap();
        barrier.release();
        counts.lines().find_map(|line| line.strip_prefix("syscr: ")).unwrap().parse::<u64>().unwrap()
    });
    assert!(running.finish().events_of("approval_requested").is_empty());
    after - before
}

#[test]
fn a_read_does_not_pay_for_what_has_changed() {
    let plain = reads_after_codemod(&[("lib/*.py", "modify")]);
    let with_pattern = reads_after_codemod(&[("lib/*.py", "modify"), ("new/*.py", "create")]);
    assert!(with_pattern < plain * 2, "{with_pattern} against {plain}");
}

#[test]
fn a_create_pattern_covers_later_edits_of_its_own_files_alone() {
    let edits = [write("lib/new.py", "a = 1\n"), edit("lib/new.py", "1", "2"), shell("echo b >> lib/new.py")];
    let script = [propose(plan(&[("lib/*.py", "create")], &[]))].into_iter().chain(edits);
    let project = calc().file("lib/old.py", "a = 1\n").git();
    let project = project.script(script.chain([shell("echo b >> lib/old.py"), say("Done.")]));
    let run = run(&project, &["--approve", "Go"]).exits(3);
    assert_eq!(run.event("changes_put_back")["paths"], json!(["lib/old.py"]));
    assert_eq!(project.read("lib/new.py"), "a = 2\nb\n");
}

#[test]
fn a_file_under_600_new_folders_is_put_back() {
    let stray = shell("p=$(printf 'd/%.0s' $(seq 600)); mkdir -p $p; echo a > ${p}f");
    let project = calc().script([propose(calc_plan()), fix_calc(), stray, say("Done.")]);
    run(&project, &["--approve", "Go"]).exits(3);
    assert!(!project.exists("d"));
}

fn states_with(project: &Project, part: &str) -> Vec<PathBuf> {
    let states = std::fs::read_dir(project.state().join("workspaces")).unwrap().flatten();
    states.map(|state| state.path()).filter(|state| state.join(part).exists()).collect()
}

#[test]
fn a_removed_worktree_leaves_its_log_and_no_snapshots() {
    let script = [shell("touch a; rm a"), say("Done."), shell("touch a"), say("Done."), say("Hello.")];
    let project = calc().script(script);
    let in_worktree = || run(&project, &["--worktree", "--mode", "full", "Go"]).exits(0);
    assert_contains!(in_worktree().stderr, "was removed");
    assert_eq!((states_with(&project, "sessions").len(), states_with(&project, "snapshots").len()), (1, 0));

    assert_contains!(in_worktree().stderr, "The work is on the branch");
    assert_eq!(states_with(&project, "snapshots").len(), 1);
    project.sh(&format!("git worktree remove --force {}/worktrees/*", project.state().display()));
    run_in(&project, "discuss", 0);
    assert_eq!((states_with(&project, "sessions").len(), states_with(&project, "snapshots").len()), (3, 0));
}

#[test]
fn a_pipe_under_a_well_known_name_holds_nothing_up() {
    let pipes =
        ".gitignore .gitattributes .ignore .env .npmrc package.json Cargo.toml lib/.gitignore .git/info/exclude";
    let (grep, list) = (call("grep", json!({"pattern": "def total"})), call("list_files", json!({})));
    let script = [grep, list, propose(calc_plan()), fix_calc(), shell("touch lib/stray"), say("Done.")];
    let project = calc().file("lib/a.py", "").git().config("proof_seconds = 600").script(script);
    project.sh(&format!("mkdir -p .git/info ~/.config/git; rm -f {pipes}; mkfifo {pipes} ~/.config/git/ignore"));
    let run = run(&project, &["--approve", "Go"]).exits(3);
    assert_contains!(outputs(&run)[0], "calc.py:1:def total");
    assert_eq!(run.event("changes_put_back")["paths"], json!(["lib/stray"]));
    // The first request does not wait for `git status`, and may say so.
    assert_lacks!(run.stdout.split_once("\"model_used\"").unwrap().1, "took too long");
}
