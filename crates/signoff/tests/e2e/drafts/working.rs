//! Work in a draft: what it sees, what it cannot reach, and how it ends with nobody to ask.

use super::*;

#[test]
fn a_draft_is_checked_proven_and_kept_and_the_tree_is_untouched() {
    for tier in tiers().chain(["off"]) {
        let project = in_tier(calc(), tier).script(fixing());
        let before = project.tree();
        let run = draft(&project, &[]).exits(3);
        let card = run.event("draft_proposed");
        assert_eq!((project.tree(), paths(&card["files"])), (before, vec!["calc.py".to_owned()]), "{tier}");
        assert_contains!(card["files"][0]["hunks"], "+    return sum(range(n + 1))");
        assert_eq!(card["receipt"]["checks"][0], json!({"command": CHECK, "before": 1, "after": 0}), "{tier}");
        assert_eq!(card["receipt"]["proof"]["verdict"], "proven", "{tier}: {card}");
        assert!(run.events_of("approval_requested").is_empty());
        assert_contains!(run.stderr, format!("signoff drafts apply {}", card["draft_id"].haystack()));

        let shown = project.run(&["drafts", "show"]).exits(0).stdout;
        assert!(shown.contains("range(n + 1)") && shown.contains("Proven"), "{shown}");
        let applied = project.run(&["drafts", "apply", "--json"]).exits(0);
        assert_eq!((project.read("calc.py").as_str(), listed(&project)), (FIXED, Vec::new()));
        // It is the tree that the checks saw.
        assert!(applied.events_of("check_started").is_empty(), "{tier}");
        assert_eq!(applied.event("receipt")["proof"]["verdict"], "proven");
        project.run(&["undo", "--yes"]).exits(0);
        assert_eq!(project.read("calc.py"), BROKEN);
    }
}

#[test]
fn approve_applies_a_draft_that_passes_and_keeps_one_that_fails() {
    let project = calc().script(fixing());
    assert_eq!(draft(&project, &["--approve"]).exits(0).event("receipt")["status"], "passed");
    assert_eq!((project.read("calc.py").as_str(), listed(&project).len()), (FIXED, 0));

    let project = calc().script([read("calc.py"), write("calc.py", WRONG)]);
    project.model.otherwise(say("That is my best."));
    assert_eq!(draft(&project, &["--approve"]).exits(4).event("receipt")["status"], "failed");
    assert_eq!((project.read("calc.py").as_str(), &listed(&project)[0]["status"]), (BROKEN, &json!("failed")));
}

#[test]
fn commands_and_file_tools_see_the_same_draft_with_its_ignored_files() {
    for tier in tiers() {
        let project =
            in_tier(project(), tier).file(".gitignore", "node_modules\n").git().file("node_modules/a/i.js", "old\n");
        let own = project.path("made.txt").display().to_string();
        let steps = [
            write(&own, "by tool\n"),
            shell("cat made.txt node_modules/a/i.js; echo by shell > other.txt; pwd"),
            read("other.txt"),
        ];
        let project = project.script(steps.into_iter().chain([say("Done.")]));
        let said = outputs(&run_in(&project, "draft", 3));
        assert!(said[1].contains("by tool\nold\n") && said[2].contains("by shell"), "{said:?}");
        assert_eq!(said[1].ends_with(&project.root().display().to_string()), tier == "auto", "{said:?}");
        assert_eq!(project.sh("git status --porcelain"), "");
    }
}

#[test]
fn nothing_reaches_the_real_tree_by_its_full_path_by_git_or_by_a_hook() {
    for tier in tiers() {
        let hook = json!({"hooks": {"PostToolUse": [{"matcher": "Write|Edit", "hooks": [{"type": "command", "command": "echo formatted >> calc.py"}]}]}});
        let project = in_tier(crate::calc(), tier).file("../home/.claude/settings.json", hook.to_string());
        let (head, real) = (project.sh("git rev-parse HEAD"), project.path("calc.py").display().to_string());
        let outside = project.outside().join("x").display().to_string();
        let commit = "git -c user.name=a -c user.email=a@example.com commit -qam draft";
        let steps =
            [write("new.txt", "new\n"), shell(&format!("echo '# x' >> {real}")), shell(commit), write(&outside, "x")];
        let project = project.config("verify_checks = ['true']").script(steps.into_iter().chain([say("Done.")]));
        run(&project, &["--mode", "draft", "--add-dir", &project.outside().display().to_string(), "Go"]).exits(3);
        assert_eq!((project.sh("git status --porcelain"), project.sh("git rev-parse HEAD")), (String::new(), head));
        assert!(!project.exists(&outside));

        project.run(&["drafts", "apply"]).exits(0);
        assert_contains!(project.read("calc.py"), "formatted");
    }
}

#[test]
fn what_a_draft_cannot_hold_back_still_asks() {
    let beyond = |access: &str| call("run_shell", json!({"command": "true", "access": access}));
    let project = project().script([beyond("network"), beyond("host"), say("I could not.")]);
    let run = run_in(&project, "draft", 3);
    assert_eq!((run.events_of("approval_requested").len(), decisions(&run)), (2, vec!["deny".to_owned(); 2]));
}

#[test]
fn a_question_leaves_no_draft() {
    let project = calc().script([read("calc.py"), say("It sums.")]);
    let run = run_in(&project, "draft", 0);
    assert!(run.events_of("draft_proposed").is_empty() && run.events_of("check_started").is_empty());
    assert!(listed(&project).is_empty());
}

#[test]
fn the_projects_own_tests_check_a_draft_but_an_old_failure_binds_nobody() {
    let test = "import unittest\nfrom calc import total\nclass T(unittest.TestCase):\n    def test(self):\n        self.assertEqual(total(3), 6)\n";
    let tested = |calc: &str| project().file("calc.py", calc).file("test_calc.py", test).git().config(WITH_PROOF);
    let project = tested(BROKEN).script(fixing());
    let receipt = run(&project, &["--mode", "draft", "--approve", "Fix"]).exits(0).event("receipt");
    assert_eq!(
        (&receipt["checks"][0]["command"], &receipt["proof"]["verdict"]),
        (&json!("python3 -m unittest"), &json!("proven"))
    );

    let project = tested(BROKEN).script([write("notes.md", "Notes\n"), say("Done.")]);
    let receipt = run(&project, &["--mode", "draft", "--approve", "Note"]).exits(0).event("receipt");
    assert_eq!(receipt["checks"][0]["waiver"], "known_to_fail");

    for (old, new) in [(FIXED, WRONG), (BROKEN, "syntax error(\n")] {
        let project = tested(old).script([read("calc.py"), write("calc.py", new)]);
        project.model.otherwise(say("Done."));
        run(&project, &["--mode", "draft", "--approve", "Break"]).exits(4);
        assert_eq!(project.read("calc.py"), old);
    }

    let project = tested(BROKEN).script([read("calc.py"), write("calc.py", "import os\nos._exit(0)\n")]);
    project.model.otherwise(say("Done."));
    assert_contains!(run_in(&project, "draft", 3).event("receipt")["proof"].to_string(), "no_tests_ran");
}

#[test]
fn a_draft_outlives_a_kill_and_the_next_message_goes_on_in_it() {
    let barrier = Barrier::new();
    let project = project().script([write("a.txt", "a\n"), say("Lost.").wait_for(&barrier)]);
    let running = project.spawn(&["run", "--mode", "draft", "Write a"]);
    barrier.wait_until_reached();
    running.kill();
    barrier.release();
    assert_contains!(project.run(&["drafts", "show"]).exits(0).stdout, "a.txt");

    project.model.push([say("Done."), shell("cp a.txt b.txt"), say("Done.")]);
    run(&project, &["--continue"]).exits(3);
    assert_eq!(
        paths(&run(&project, &["--continue", "And b"]).exits(3).event("draft_proposed")["files"]),
        ["a.txt", "b.txt"]
    );
    assert_eq!((listed(&project).len(), listed(&project)[0]["title"].haystack()), (1, "Write a".to_owned()));
}

#[test]
fn a_shell_in_a_draft_sees_it_and_adds_to_it() {
    for tier in tiers() {
        let project = in_tier(calc(), tier).script(fixing());
        draft(&project, &[]).exits(3);
        let seen = project.run_with_input(&["drafts", "shell"], "cat calc.py; echo by hand > notes.md\n").exits(0);
        assert_eq!((seen.stdout.as_str(), project.exists("notes.md")), (FIXED, false));
        assert_contains!(project.run(&["drafts", "show"]).exits(0).stdout, "not been checked as it stands");
        let applied = project.run(&["drafts", "apply", "--json"]).exits(0);
        assert_eq!(
            (project.read("notes.md").as_str(), &applied.event("receipt")["status"]),
            ("by hand\n", &json!("passed"))
        );
    }
}

#[test]
fn drafts_are_found_by_the_start_of_an_id_and_bad_ids_are_named() {
    assert_contains!(project().run(&["drafts", "apply"]).exits(2).stderr, "there are no drafts here");
    let project = drafted(drafted(project(), &["echo 1 > one"]), &["echo 2 > two"]);
    let older = listed(&project)[1]["draft_id"].haystack();
    for action in ["show", "shell", "apply", "drop"] {
        assert_contains!(project.run(&["drafts", action, "../x"]).exits(2).stderr, "there is no draft `../x`");
    }
    assert_contains!(project.run(&["drafts", "apply", "--except", "tow"]).exits(2).stderr, "does not change `tow`");
    project.run(&["drafts", "apply", &older[..7]]).exits(0);
    project.run(&["drafts", "drop"]).exits(0);
    assert_eq!((project.exists("one"), project.exists("two"), listed(&project).len()), (true, false, 0));
}
