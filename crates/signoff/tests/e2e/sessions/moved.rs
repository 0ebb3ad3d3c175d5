//! A project's folder is renamed or moved, and what Signoff knows of it follows.

use super::*;

fn sh_outside(project: &Project, script: &str) {
    let status =
        std::process::Command::new("sh").args(["-ec", script]).current_dir(project.outside().join("..")).status();
    assert!(status.unwrap().success(), "{script}");
}

/// Runs in a folder beside the project's, which may be gone.
#[track_caller]
fn run_at(project: &Project, folder: &str, args: &[&str]) -> Run {
    let mut command = project.command(args);
    command.current_dir(project.outside().join("..").join(folder));
    let mut running = Running::start(command);
    running.close_input();
    running.finish()
}

/// A session has fixed `calc.py`, and saved a memory.
fn worked_on() -> Project {
    let remember = call("remember", json!({"content": "Uses tabs"}));
    let project = calc().file(".gitignore", "local/\n").git();
    let project = project.script([propose(calc_plan()), fix_calc().and(remember), say("Fixed.")]);
    run(&project, &["--approve", "Fix the total"]).exits(0);
    project
}

#[test]
fn the_session_its_undo_and_its_memory_follow_a_rename() {
    for script in
        ["mv project renamed", "mv project renamed; ln -s renamed project", "mv project renamed; mkdir project"]
    {
        let project = worked_on();
        sh_outside(&project, script);
        project.model.push([shell("mkdir local; echo x > local/cache"), say("Still here.")]);
        run_at(&project, "renamed", &["run", "--continue", "Well?"]).exits(0);
        let request = project.model.requests().pop().unwrap();
        assert_contains!(request.text(), "Fix the total");
        assert_contains!(request.system(), "/renamed\n");
        assert_contains!(request.system(), "Uses tabs");
        assert!(project.outside().join("../renamed/local/cache").exists(), "what is ignored is still no stray");

        for _turn in 0..2 {
            run_at(&project, "renamed", &["undo", "--yes"]);
        }
        assert_eq!(project.read(project.outside().join("../renamed/calc.py")), BROKEN);
    }
}

#[test]
fn a_change_by_the_user_is_still_not_overwritten_after_a_rename() {
    let project = worked_on();
    sh_outside(&project, "mv project renamed; echo '# mine' >> renamed/calc.py");
    project.model.push([write("calc.py", FIXED), say("Oh.")]);
    let run = run_at(&project, "renamed", &["run", "--json", "--continue", "Again"]);
    assert_contains!(outputs(&run)[0], "has changed since it was read");
}

#[test]
fn folders_that_trade_names_keep_their_own_memories() {
    let project = project();
    sh_outside(&project, "mkdir -p old/a old/b");
    for name in ["a", "b"] {
        run_at(&project, &format!("old/{name}"), &["memory", "add", &format!("From {name}")]).exits(0);
    }
    sh_outside(&project, "mv old/a old/c; mv old/b old/a; mv old/c old/b");
    assert_eq!(run_at(&project, "old/a", &["memory"]).stdout, "[#2] From b (workspace)\n");
    sh_outside(&project, "mv old new");
    assert_eq!(run_at(&project, "new/b", &["memory"]).stdout, "[#1] From a (workspace)\n");
    assert_eq!(run_at(&project, "new/a", &["memory"]).stdout, "[#2] From b (workspace)\n");
}

#[test]
fn a_copy_or_a_new_folder_takes_nothing() {
    let project = worked_on();
    let id = project.log()[0]["session_id"].haystack();
    sh_outside(&project, "cp -a project copy");
    assert_contains!(run_at(&project, "copy", &["run", "--resume", &id, "Go"]).stderr, "belongs to");
    sh_outside(&project, "rm -rf project; mkdir unrelated");
    assert_eq!(run_at(&project, "unrelated", &["memory"]).stdout, "");
    assert_contains!(run_at(&project, "unrelated", &["run", "--continue", "Go"]).stderr, "start a new one");
    assert_contains!(run_at(&project, "unrelated", &["run", "--resume", &id, "Go"]).stderr, "belongs to");
}

#[test]
fn a_move_to_another_disk_is_followed_on_the_users_word() {
    let project = worked_on();
    let id = project.log()[0]["session_id"].haystack();
    sh_outside(&project, "cp -a project moved; rm -rf project");
    assert_contains!(run_at(&project, "moved", &["run", "--continue", "Go"]).stderr, &format!("--resume {id}"));
    project.model.push([say("Still here.")]);
    run_at(&project, "moved", &["run", "--resume", &id, "Well?"]).exits(0);
    assert_contains!(run_at(&project, "moved", &["memory"]).stdout, "Uses tabs");
    run_at(&project, "moved", &["undo", "--yes"]).exits(0);
    assert_eq!(project.read(project.outside().join("../moved/calc.py")), BROKEN);
}
