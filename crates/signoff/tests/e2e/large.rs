//! A workspace with many files. `histories` plays half of its seeds in one, too.

use std::fs;
use std::path::Path;

use super::*;

/// Over the number up to which a workspace is scanned around each command.
const MANY_FILES: usize = 1_001;
const MARK: &str = "a line that only the untouched files hold";

/// Makes the workspace that holds `folder` a large one.
pub fn fill(folder: &Path) {
    fs::create_dir(folder).unwrap();
    (0..MANY_FILES).for_each(|number| fs::write(folder.join(number.to_string()), "").unwrap());
}

fn large(tier: &str) -> Project {
    let project = in_tier(project(), tier).file("calc.py", BROKEN).file("notes.txt", "one\r\ntwo\r\n");
    fill(&project.path("many"));
    project.file("many/7", MARK).file(".gitattributes", "*.txt text eol=lf\n").git()
}

fn state_holds(project: &Project, text: &str) -> bool {
    !project.sh(&format!("grep -rlF '{text}' '{}' || true", project.state().display())).is_empty()
}

#[test]
fn a_file_is_copied_only_when_it_is_written_and_owes_nothing_to_git() {
    for tier in tiers() {
        let project = large(tier).script([shell("echo new > notes.txt; rm calc.py many/3; mkdir a; touch a/b")]);
        project.model.push([say("Done.")]);
        let before = project.tree();
        run_in(&project, "accept-edits", 0);
        assert_eq!((state_holds(&project, "sum(range(n))"), state_holds(&project, MARK)), (true, false));

        project.sh("rm -r .git");
        project.run(&["undo", "--yes"]).exits(0);
        assert_eq!(project.tree(), before);
    }
}

#[test]
fn without_a_sandbox_a_command_that_removes_the_repository_too_is_undone() {
    let project = large("off").script([shell("sh wipe"), say("Done.")]);
    project.write("wipe", "rm -r .git many notes.txt");
    let before = project.tree();
    run_in(&project, "full", 0);
    project.run(&["undo", "--yes"]);
    assert_eq!(project.tree(), before);
}

#[test]
fn a_stray_write_is_put_back_under_any_name() {
    let strays = ["echo x >> many/7", "ln many/7 twin && echo x >> twin; rm twin", "chmod +x many/7", "mv many few"];
    for (tier, stray) in tiers().flat_map(|tier| strays.map(|stray| (tier, stray))) {
        let project = large(tier).script([propose(plan(&[("calc.py", "modify")], &[])), fix_calc(), shell(stray)]);
        project.model.push([say("Done.")]);
        let run = run(&project, &["--approve", "Go"]);
        assert_contains!(run.event("approval_requested"), "many/7");
        assert_eq!(project.sh("git status --porcelain"), " M calc.py\n", "{stray}");
    }
}

#[test]
fn what_the_user_saves_during_a_command_is_named_and_left_alone() {
    let hold = Hold::new();
    let project = large("auto").script([fix_calc(), shell(&hold.command()), say("Done.")]);
    let running = project.spawn(&["run", "--json", "--mode", "accept-edits", "Go"]);
    let held = hold.reached();
    project.write("many/7", "mine\n");
    project.sh("rm many/8");
    held.release();
    let flags = running.finish().exits(0).event("receipt")["flags"].clone();
    assert_contains!(flags, "many/7");
    assert_contains!(flags, "many/8");
    project.run(&["undo", "--yes"]).exits(0);
    assert_eq!((project.read("calc.py"), project.read("many/7")), (BROKEN.into(), "mine\n".into()));
}

#[test]
fn the_first_request_does_not_wait_for_the_status_of_a_large_repository() {
    let project = calc().script([say("Hello.")]);
    let entries = "seq -f \"100644 $(git hash-object calc.py)\tgenerated/file-%g\" 4000";
    project.sh(&format!("{entries} | git update-index --index-info"));
    let run = run_in(&project, "plan", 0);
    assert_contains!(
        project.log().iter().find(|event| event["type"] == "context_started").unwrap()["system"],
        "Git status: not read, since the repository is large. Run `git status` if you need it.\nRecent commits:"
    );
    assert!(run.events_of("notice").is_empty());
}
