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

#[test]
fn a_folder_that_comes_to_look_like_build_output_is_still_copied_before_it_goes() {
    let by_tool = || vec![call("write_file", json!({"path": ".gitignore", "content": "build/\n"}))];
    let by_command = |command: &str| vec![shell(command)];
    for (is_large, hiding) in [
        (true, by_command("git rm -rq --cached build; echo build/ > .gitignore")),
        (true, by_command("echo > data/pyvenv.cfg")),
        (true, by_tool()),
        (false, by_tool()),
    ] {
        let project = if is_large { large("auto") } else { calc() };
        project.sh("mkdir build data; echo v1 > build/release.sh; git add build; mkdir .git/info; echo data/ > .git/info/exclude");
        project.sh("echo mine | tee -a build/release.sh build/notes data/keep.csv");
        project.model.push(hiding.into_iter().chain([shell("rm -r build data"), say("Done.")]));
        let before = project.tree();
        run_in(&project, "accept-edits", 0);
        project.run(&["undo", "--yes"]).exits(0);
        assert_eq!(project.tree(), before);
    }
}

#[test]
fn a_folder_that_a_link_has_replaced_comes_back() {
    for swap in ["mv src real", "cp -r src real; rm -r src"] {
        let project = large("auto").script([shell(&format!("{swap}; ln -s real src")), say("Done.")]);
        project.sh("mkdir -p src/sub src/empty; echo a > src/a; echo b > src/sub/b");
        let before = project.tree();
        run_in(&project, "accept-edits", 0);
        project.run(&["undo", "--yes"]).exits(0);
        assert_eq!((project.tree(), project.path("src/empty").is_dir()), (before, true), "{swap}");
    }
}

#[test]
fn an_edit_beside_a_background_task_is_nobody_elses() {
    let task = call("run_shell", json!({"command": "sleep 600", "run_in_background": true}));
    let project = large("auto").script([task, fix_calc(), shell("true"), say("Done.")]);
    assert_eq!(run_in(&project, "accept-edits", 0).event("receipt")["flags"], json!([]));
}

#[test]
fn without_git_a_command_may_drop_an_old_line_of_a_planned_file_that_the_user_has_just_saved() {
    let hold = Hold::new();
    let project = project().file("list.txt", "apples\npears\nplums\n");
    fill(&project.path("many"));
    let dropping = shell(&format!("{}; sed -i /pears/d list.txt", hold.command()));
    project.model.push([propose(plan(&[("list.txt", "modify")], &[])), dropping, say("Done.")]);
    let running = project.spawn(&["run", "--json", "--approve", "Go"]);
    let held = hold.reached();
    project.sh("echo my own line >> list.txt");
    held.release();
    running.finish().exits(0);
    assert_eq!(project.read("list.txt"), "apples\nplums\nmy own line\n");
}

#[test]
fn a_stray_write_is_asked_about_although_its_folder_is_then_locked() {
    for project in [calc(), large("auto")] {
        let project = project.file("src/a.txt", "old\n").unprivileged();
        let stray = shell("echo new >> src/a.txt; chmod 000 src");
        project.model.push([propose(plan(&[("calc.py", "modify")], &[])), fix_calc(), stray, say("Done.")]);
        assert_contains!(run(&project, &["--approve", "Go"]).event("approval_requested"), "src/a.txt");
    }
}
