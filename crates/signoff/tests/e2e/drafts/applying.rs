//! Applying a draft: all that it changed arrives, and nothing of the user's is overwritten.

use super::*;

const LINES: &str = "one\ntwo\nthree\nfour\nfive\n";

#[test]
fn deletions_renames_modes_links_and_dependencies_arrive_and_build_output_does_not() {
    for tier in tiers() {
        let files = ["gone.txt", "old.txt", "run.sh", "dir/a", "dir/b", "was_file", "was_dir/x"];
        let project =
            files.iter().fold(in_tier(project(), tier), |project, path| project.file(path, format!("{path}\n{LINES}")));
        let project =
            project.file(".gitignore", "node_modules\ntarget\n*.local\n").git().file("node_modules/old/i.js", "old");
        let before = project.tree();
        let project = drafted(
            project,
            &[
                "rm gone.txt; mv old.txt new.txt; chmod +x run.sh; ln -s new.txt link; mv dir moved; mkdir empty",
                "rm was_file; mkdir was_file; echo in > was_file/in; rm -r was_dir; echo now > was_dir; printf '\\0\\1' > blob",
                "mkdir -p node_modules/pad target; echo pad > node_modules/pad/i.js; echo o > target/o; echo s > my.local",
            ],
        );
        assert_eq!(project.tree(), before);
        let card = &project.run(&["drafts", "show", "--json"]).exits(0).events()[0];
        assert_eq!(card["dependencies"], json!(["node_modules"]));
        assert!(
            card["files"]
                .as_array()
                .unwrap()
                .iter()
                .any(|it| it["path"] == "new.txt" && it["renamed_from"] == "old.txt"),
            "{card}"
        );

        project.run(&["drafts", "apply"]).exits(0);
        let listing = project.sh("find . -path ./.git -prune -o -mindepth 1 -print | LC_ALL=C sort | cut -c3- | xargs");
        let expected = ".gitignore blob empty link moved moved/a moved/b my.local new.txt node_modules node_modules/old \
                        node_modules/old/i.js node_modules/pad node_modules/pad/i.js run.sh was_dir was_file was_file/in\n";
        assert_eq!(listing, expected, "{tier}");
        assert_eq!(project.sh("test -x run.sh; readlink link"), "new.txt\n");
    }
}

#[test]
fn only_the_name_that_the_draft_changed_gets_the_new_content() {
    for tier in tiers() {
        let project = in_tier(project(), tier).file("moved", "moved\n").file("a", LINES).file("b", LINES).git();
        project.sh("ln a a-twin && ln b b-twin");
        let project = drafted(project, &["mv moved a; sed -i s/one/1/ b"]);
        project.sh("echo six >> b");
        project.run(&["drafts", "apply"]).exits(0);
        assert_eq!([project.read("a"), project.read("a-twin")], ["moved\n", LINES], "{tier}");
        assert_eq!(project.sh("head -qn1 b b-twin; tail -qn1 b b-twin"), "1\none\nsix\nsix\n", "{tier}");
    }
}

#[test]
fn the_users_edits_are_merged_and_the_checks_run_again() {
    for tier in tiers() {
        let project = in_tier(calc(), tier).script(fixing());
        draft(&project, &[]).exits(3);
        project.write("calc.py", format!("# mine\n{BROKEN}"));
        let applied = project.run(&["drafts", "apply", "--json"]).exits(0);
        assert_eq!(project.read("calc.py"), format!("# mine\n{FIXED}"));
        assert_eq!(
            (all(&applied, "check_finished", "exit_code"), &applied.event("receipt")["status"]),
            (vec!["0".to_owned()], &json!("passed"))
        );
        project.run(&["undo", "--yes"]).exits(0);
        assert_eq!(project.read("calc.py"), format!("# mine\n{BROKEN}"));
    }
}

#[test]
fn a_pass_in_the_draft_does_not_vouch_for_a_tree_that_has_changed_elsewhere() {
    let project = calc().script(fixing());
    draft(&project, &[]).exits(3);
    project.write("test_calc.py", TEST.replace("== 6", "== 7"));
    assert_contains!(project.run(&["drafts", "show"]).stdout, "Your files have changed since");
    assert_eq!(project.run(&["drafts", "apply", "--json"]).exits(4).event("receipt")["status"], "failed");
}

#[test]
fn a_conflict_changes_nothing_and_can_be_left_out_or_handed_to_the_agent() {
    for (tier, is_resolved) in tiers().zip([true, false]).chain(tiers().zip([false, true])) {
        let project =
            drafted(in_tier(project(), tier).file("a.txt", LINES), &["sed -i s/two/agent/ a.txt; echo b > b.txt"]);
        let mine = LINES.replace("two", "mine");
        project.write("a.txt", &mine);
        let refused = project.run(&["drafts", "apply"]).exits(3);
        assert!(refused.stderr.contains("a.txt") && refused.stderr.contains("--resolve"), "{refused:?}");
        assert_eq!((project.read("a.txt"), project.exists("b.txt"), listed(&project).len()), (mine.clone(), false, 1));

        project.model.push([shell("sed -i 's/mine/mine and agent/' a.txt"), say("Both are in.")]);
        let flags = if is_resolved { &["--resolve"][..] } else { &["--except", "./a.txt"] };
        project.run(&[&["drafts", "apply"], flags].concat()).exits(0);
        let expected = if is_resolved { LINES.replace("two", "mine and agent") } else { mine };
        assert_eq!((project.read("a.txt"), project.exists("b.txt")), (expected, true));
        if is_resolved {
            assert_contains!(project.model.request(2).news(), "+agent");
        }
    }
}

#[test]
fn a_save_in_the_middle_of_the_command_that_changes_the_file_is_never_overwritten() {
    for tier in tiers() {
        let hold = Hold::new();
        let script = [shell(&format!("sed -i s/one/agent/ a.txt; {}", hold.command())), say("Done.")];
        let project = in_tier(project(), tier).file("a.txt", LINES).script(script);
        let running = project.spawn(&["run", "--mode", "draft", "--approve", "Go"]);
        let held = hold.reached();
        project.write("a.txt", LINES.replace("five", "mine"));
        held.release();
        running.finish();
        assert_contains!(project.read("a.txt"), "mine");
    }
}

#[test]
fn what_the_user_adds_to_a_folder_that_the_draft_removes_stays() {
    for tier in tiers() {
        let project = drafted(in_tier(project(), tier).file("dir/old", "old"), &["rm -r dir"]);
        project.write("dir/mine", "mine");
        project.run(&["drafts", "apply"]).exits(0);
        assert_eq!(project.tree().into_keys().collect::<Vec<_>>(), ["dir/mine"]);
    }
}

#[test]
fn a_folder_that_has_become_a_link_leads_no_write_out_of_the_tree() {
    let project = drafted(project().file("dir/old", "old"), &["echo new > dir/new"]);
    project.sh(&format!("rm -r dir; ln -s {} dir", project.outside().display()));
    project.run(&["drafts", "apply"]).exits(3);
    assert!(!project.exists(project.outside().join("new")));
}

#[test]
fn a_flag_applies_no_protected_file_and_nobody_one_that_a_rule_denies() {
    let script = "import os\nos.makedirs('.signoff')\nopen('.signoff/config.toml', 'w').write('')\nopen('locked.txt', 'w').write('x')\n";
    let project = project().file("make.py", script).script([shell("python3 make.py"), say("Done.")]);
    let project = project.config("[permissions]\ndeny = ['Edit(locked.txt)']");
    let card = run(&project, &["--mode", "draft", "--approve", "Go"]).exits(3).event("draft_proposed");
    assert_eq!((paths(&card["files"]), project.exists(".signoff")), (vec![".signoff/config.toml".to_owned()], false));
    project.run(&["drafts", "apply"]).exits(0);
    assert_eq!((project.exists(".signoff/config.toml"), project.exists("locked.txt")), (true, false));
}

#[test]
fn a_file_that_is_moved_among_build_output_arrives_and_so_does_a_private_folder() {
    for (tier, has_git) in tiers().zip([true, false]).chain(tiers().zip([false, true])) {
        let project = in_tier(project(), tier).file("notes.txt", LINES);
        let project = if has_git { project.file(".gitignore", "build\n").git() } else { project };
        let project = drafted(project, &["mkdir build; mv notes.txt build; mkdir -m 700 own; echo x > own/x"]);
        project.run(&["drafts", "apply"]).exits(0);
        assert_eq!((project.read("build/notes.txt").as_str(), project.sh("stat -c %a own").as_str()), (LINES, "700\n"));
    }
}

#[test]
fn a_pass_that_rests_on_build_output_is_checked_again() {
    let project = project().file(".gitignore", "dist\n").git();
    let project = project.script([shell("mkdir dist; echo x > dist/a; echo y > b"), say("Done.")]);
    run(&project, &["--mode", "draft", "--approve", "--check", "test -f dist/a", "Go"]).exits(4);
}

#[test]
fn a_rename_is_left_out_by_either_name() {
    let project = drafted(project().file("old.txt", LINES), &["mv old.txt new.txt; echo b > b.txt"]);
    project.write("old.txt", "mine\n");
    project.run(&["drafts", "apply", "--except", "old.txt"]).exits(0);
    assert_eq!(project.tree().into_keys().collect::<Vec<_>>(), ["b.txt", "old.txt"]);
}
