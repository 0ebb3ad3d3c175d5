//! An ordinary day, in each sandbox tier, counting how often the user is asked.

use super::*;

/// Says yes to everything until the turn ends, and returns how many prompts that took.
fn prompts(client: &mut Client, message: &str) -> usize {
    client.say(message);
    for count in 0.. {
        let kinds = ["plan_proposed", "approval_requested", "turn_finished"];
        let event = client.until_match(|event| kinds.iter().any(|kind| event["type"] == *kind));
        let id = &event["request_id"];
        match event["type"].as_str().unwrap() {
            "plan_proposed" => client.command(json!({"type": "plan_response", "request_id": id, "approved": true})),
            "approval_requested" => {
                client.command(json!({"type": "approval_response", "request_id": id, "answer": "once"}))
            }
            _ => {
                assert_eq!(event["outcome"], "done", "{:#?}", client.of("tool_finished"));
                assert!(
                    client.of("tool_finished").iter().all(|it| it["is_error"] == false),
                    "{:#?}",
                    client.of("tool_finished")
                );
                return count;
            }
        }
        .unwrap();
    }
    unreachable!()
}

/// One task, which must take `expected` prompts and pass.
fn check(set_up: impl Fn() -> Project, script: &[Step], expected: usize, then: impl Fn(&Project, &mut Client)) {
    for tier in tiers() {
        let project = in_tier(set_up(), tier).script(script.to_vec()).script([say("Done.")]);
        let served = project.serve(&[]);
        let mut client = served.connect();
        assert_eq!(prompts(&mut client, "Do it"), expected, "{tier}");
        assert_eq!(client.of("receipt")[0]["status"], "passed");
        then(&project, &mut client);
    }
}

fn bug_fix() -> Vec<Step> {
    vec![read("calc.py").and(shell(&format!("{CHECK} || true"))), propose(calc_plan()), fix_calc(), shell(CHECK)]
}

#[test]
fn a_bug_fix_takes_one_and_a_tweak_and_a_commit_none() {
    check(calc, &bug_fix(), 1, |project, client| {
        project.model.push([
            edit("calc.py", "n + 1", "1 + n"),
            say("Done."),
            shell("git commit -qam Fix"),
            say("Done."),
        ]);
        assert_eq!(prompts(client, "Turn it round") + prompts(client, "/commit"), 0);
        assert_eq!(project.sh("git status --porcelain; git log -1 --format=%s"), "Fix\n");
        let of_commit = client.of("receipt")[2];
        assert_contains!(of_commit["git"], "Committed");
        assert_eq!((&of_commit["title"], &of_commit["checks"]), (&Value::Null, &json!([])));
    });
}

#[test]
fn a_new_dependency_with_a_migration_takes_one() {
    let set_up = || {
        let dependency = json!({"name": "dep", "version": "1.0.0"}).to_string();
        project()
            .file("package.json", "{}")
            .file("dep/package.json", dependency)
            .file(".gitignore", "node_modules\n")
            .git()
    };
    let mut plan = plan(
        &[("package.json", "modify"), ("migrations/*_add_index.sql", "create")],
        &["ls node_modules/dep migrations/*"],
    );
    plan["network_commands"] = json!(["npm install *"]);
    let install = json!({"command": "npm install --offline --no-audit --no-fund --no-update-notifier ./dep", "access": "network"});
    let generate = shell("mkdir migrations && touch migrations/$(date +%Y%m%d%H%M%S)_add_index.sql");
    let fill_in = shell("for file in migrations/*; do echo 'CREATE INDEX i;' > $file; done");
    check(set_up, &[propose(plan), call("run_shell", install), generate, fill_in], 1, |project, _| {
        assert!(project.exists("package-lock.json"));
    });
}

#[test]
fn a_rename_over_80_files_takes_one() {
    let set_up =
        || (0..80).fold(project(), |project, n| project.file(format!("src/{}/m{n}.py", n % 4), "old_name()\n")).git();
    let script = [
        propose(plan(&[("src/**/*.py", "modify")], &["! grep -rq old_name src"])),
        shell("sed -i s/old_/new_/ src/*/*.py"),
    ];
    check(set_up, &script, 1, |_, client| assert_eq!(client.of("receipt")[0]["files"].as_array().unwrap().len(), 80));
}

#[test]
fn a_fix_without_git_takes_one() {
    let set_up = || project().file("calc.py", BROKEN).file("test_calc.py", TEST);
    let script = [bug_fix(), vec![shell("python3 -m compileall -q .")]].concat();
    check(set_up, &script, 1, |project, _| assert_eq!(project.read("calc.py"), FIXED));
}

#[test]
fn a_fix_in_a_dirty_tree_takes_one_and_leaves_the_rest_intact() {
    let set_up = || {
        let project = calc().file("staged.py", "1").file("loose.py", "2").file("calc.py", format!("{BROKEN}# mine\n"));
        project.sh("git add staged.py");
        project
    };
    check(set_up, &bug_fix(), 1, |project, client| {
        assert_contains!(client.of("plan_proposed")[0]["findings"], "Uncommitted changes: calc.py");
        assert_eq!(project.sh("git status --porcelain"), " M calc.py\nA  staged.py\n?? loose.py\n");
        assert_eq!(project.read("calc.py"), format!("{FIXED}# mine\n"));
    });
}

#[test]
fn a_formatter_that_touches_30_other_files_takes_one_more() {
    let set_up = || (0..30).fold(calc(), |project, n| project.file(format!("lib/m{n}.py"), "x=1\n")).git();
    let script = [bug_fix(), vec![shell("sed -i 's/x=1/x = 1/' lib/*.py")]].concat();
    check(set_up, &script, 2, |_, client| {
        assert_eq!(client.of("approval_requested")[0]["files"].as_array().unwrap().len(), 30)
    });
}
