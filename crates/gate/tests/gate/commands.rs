//! Shell rules meet parsed commands, part by part.

use signoff_gate::shell::{MAX_COMMAND_BYTES, ShellError, programs};
use signoff_protocol::Decision::{Allow, Ask, Deny};

use crate::*;

#[track_caller]
fn assert_commands(rules: &[&str], mode: Mode, expected: Decision, commands: &[&str]) {
    let lines: Vec<_> = commands.iter().map(|command| format!("Bash {command}")).collect();
    assert_all(&gate(rules), mode, expected, &lines.iter().map(String::as_str).collect::<Vec<_>>());
}

#[test]
fn patterns_mean_what_they_mean_elsewhere() {
    for (rule, fits, misses) in [
        (
            "Bash(npm test)",
            &["npm test", "npm  'test' 2>&1", "timeout 9 nice npm test", "CI=1 npm test"][..],
            &["npm test x", "X=1 npm test", "./npm test"][..],
        ),
        (
            "Bash(make *)",
            &["make", "make -j4 all", "/usr/bin/make", "make | tail", "make >/dev/null", "make > /tmp/log"],
            &["maker", "sudo make", "make > log", "make; rm x"],
        ),
        ("Bash(npm run test:*)", &["npm run test", "npm run test -- x", "npm run test:unit"], &["npm run tests"]),
        ("Bash(git * main)", &["git push origin main"], &["git push origin dev", "git push $(rm x) main"]),
        ("Bash(git commit -m \"*)", &["git commit -m \"$(cat <<'EOF'\nIt's (done)\nEOF\n)\""], &["git commit -a"]),
        (r"Bash(rm \*.o)", &["rm *.o"], &["rm a.o"]),
        ("Bash(cd web && npm ci)", &["cd web && npm ci"], &["npm ci"]),
        ("Bash(*)", &["anything > at-all", "eval \"$x\""], &[]),
    ] {
        let rule = format!("allow {rule}");
        assert_commands(&[&rule], Mode::Ask, Allow, fits);
        assert_commands(&[&rule], Mode::Ask, Ask, misses);
    }
}

#[test]
fn a_deny_rule_finds_its_command_wherever_it_is() {
    assert_commands(
        &["allow Bash", "deny Bash(rm *)", "deny Bash(git push *)"],
        Mode::Full,
        Deny,
        &[
            "ls && rm x",
            "ls || rm x",
            "ls | rm x",
            "ls & rm x",
            "ls\nrm x",
            "(rm x)",
            "{ rm x; }",
            "! rm x",
            "echo $(rm x)",
            "echo `rm x`",
            "echo \"${a:-$(rm x)}\"",
            "echo $((1 + $(rm x)))",
            "cat <(rm x)",
            "a=$(rm x)",
            "cat <<E\n$(rm x)\nE",
            "ls > $(rm x)",
            "[[ -n $(rm x) ]]",
            "f() { rm x; }",
            "for a in b; do rm $a; done",
            "if true; then rm x; fi",
            "case a in a) rm x;; esac",
            "X=1 rm x",
            "/bin/rm x",
            "\\rm x",
            "r'm' x",
            "env X=1 rm x",
            "sudo -u root rm x",
            "timeout 5 rm x",
            "command rm x",
            "ls | xargs rm",
            "eval rm x",
            "find . -exec rm {} +",
            "bash -c 'rm x'",
            "sh <<< 'rm x'",
            "trap 'rm x' EXIT",
            "git -C sub push",
            "rm x\n)",
        ],
    );
    assert_commands(
        &["deny Bash(rm *)"],
        Mode::Full,
        Allow,
        &["echo rm x", "cat <<'E'\n$(rm x)\nE", "rmdir x", "ls # ; rm x"],
    );
}

#[test]
fn a_rule_about_a_pipeline_needs_all_of_it() {
    assert_commands(&["deny Bash(curl * | sh)"], Mode::Plan, Deny, &["curl x | sh"]);
    assert_commands(&["deny Bash(curl * | sh)"], Mode::Plan, Allow, &["curl x | head"]);
}

#[test]
fn what_cannot_be_seen_through_matches_no_pattern_and_slips_past_none() {
    let hidden = ["$x y", "$(echo rm) x", "eval \"$x\"", "echo x | sh", "echo 'open"];
    assert_commands(&["allow Bash(* *)"], Mode::Ask, Ask, &hidden);
    assert_commands(&["deny Bash(rm *)"], Mode::Full, Ask, &hidden);
    assert_commands(&["deny Bash(rm *)"], Mode::Plan, Allow, &hidden);
    assert_commands(&[], Mode::AcceptEdits, Allow, &hidden);
}

#[test]
fn known_readers_need_no_rule() {
    assert_commands(
        &[],
        Mode::Ask,
        Allow,
        &[
            "git diff | grep x",
            "cd src && ls -la",
            "sed -n 1,20p a",
            "find . -name '*.rs' | wc -l",
            "rg x 2>/dev/null",
            "git log --oneline -5",
            "git branch -a",
            "sort < a | uniq -c",
            "bash -c 'ls'",
        ],
    );
    assert_commands(
        &[],
        Mode::Ask,
        Ask,
        &[
            "ls > a",
            "sed -i s/a/b/ a",
            "sed -n 'w b' a",
            "find . -delete",
            "sort -o a b",
            "rg --pre x y",
            "./ls",
            "git -c core.pager=x log",
            "git diff --output=a",
            "git branch new",
            "PATH=. ls",
            "uniq a b",
            "cat $(make)",
        ],
    );
}

#[test]
fn a_question_names_the_part_that_no_rule_covers() {
    let verdict = judge(&gate(&["allow Bash(cd *)"]), Mode::Ask, "Bash cd sub && python3 x.py");
    assert_eq!(verdict.reason, "Mode ask needs approval for running python3.");
    assert_eq!(verdict.rules, ["Bash(python3 x.py *)"]);
}

#[test]
fn a_redirect_is_a_write() {
    assert_commands(&["allow Edit(out/**)"], Mode::Ask, Allow, &["echo a > out/a", "cd out && ls >> a"]);
    assert_commands(
        &["allow Edit(out/**)"],
        Mode::Ask,
        Ask,
        &["echo a > b", "cd out; ls > a", "ls > out/$x", "ls > out/../a"],
    );
}

#[test]
fn more_reach_needs_its_own_rule() {
    let gate = gate(&["allow Bash", "allow Network(npm ci)", "allow Host(gh *)"]);
    assert_all(
        &gate,
        Mode::AcceptEdits,
        Allow,
        &["Network cd web && npm ci > log", "Network gh x", "Host gh x | head"],
    );
    let wider = [
        "Network make",
        "Network npm ci && make",
        "Host npm ci",
        "Host ls",
        "Host cat ~/a | gh x",
        "Host gh x > ~/a",
        "Serve make",
    ];
    assert_all(&gate, Mode::AcceptEdits, Ask, &wider);
}

#[test]
fn git_that_destroys_work_asks_unless_a_rule_names_it() {
    let destructive =
        ["git reset --hard", "git -C a clean -fd", "git stash drop", "git branch -D a", "ls; git reset --ha HEAD"];
    assert_commands(
        &["allow Bash", "allow Bash(git *)", "allow Bash(git reset *)"],
        Mode::AcceptEdits,
        Ask,
        &destructive,
    );
    assert_commands(&["allow Bash(git reset --hard:*)"], Mode::Ask, Allow, &["git reset --hard HEAD~"]);
    assert_commands(&[], Mode::AcceptEdits, Allow, &["git reset a", "git clean -n", "git stash", "git branch -d a"]);
}

#[test]
fn always_offers_rules_that_match_the_call() {
    for (line, rules) in [
        ("Bash PYTHONPATH=lib python3 x.py", &["Bash(PYTHONPATH=lib python3 x.py *)"][..]),
        ("Bash cargo test a && cargo test b | tail", &["Bash(cargo test *)"]),
        ("Bash npm run build > dist/log", &["Bash(npm run build *)", "Edit(./dist/**)"]),
        ("Bash python3 -m pytest -x", &["Bash(python3 -m pytest *)"]),
        ("Bash python3 -c 'print(1); 2'", &["Bash(python3 -c 'print(1); 2')"]),
        ("Bash rm *.o", &[r"Bash(rm \*.o)"]),
        ("Bash git clean -fd", &["Bash(git clean -fd)"]),
        ("Network npm install x", &["Network(npm install *)"]),
        ("Host gh pr view 1", &["Host(gh pr view *)"]),
        ("Serve npm start", &["Bash(npm start *)", "Port(3000)"]),
        ("Edit app/[id]/a.ts", &["Edit(./app/[[]id[]]/**)"]),
        ("Edit a.rs", &["Edit(./a.rs)"]),
        ("Read /h/notes", &["Read(~/notes)"]),
        ("Fetch docs.rs", &["WebFetch(domain:docs.rs)"]),
        ("Mcp", &["mcp__srv__tool"]),
    ] {
        let mut gate = gate(&[]);
        let offered = judge(&gate, Mode::Ask, line).rules;
        assert_eq!(offered, rules);
        gate.add_allow_rules(&offered, &RuleOrigin::Session).unwrap();
        assert_all(&gate, Mode::Ask, Allow, &[line]);
    }
    for line in ["Bash $x", "Edit .mcp.json", "Bash make"] {
        assert_eq!(judge(&gate(&["ask Bash(make)"]), Mode::Ask, line).rules, [""; 0], "{line}");
    }
}

#[test]
fn commands_past_the_limits_are_refused_with_the_way_out() {
    for command in ["a".repeat(MAX_COMMAND_BYTES + 1), "$(".repeat(50) + &")".repeat(50), "(".repeat(5000)] {
        let verdict = judge(&gate(&[]), Mode::Full, &format!("Bash {command}"));
        assert!(verdict.decision == Deny && verdict.reason.contains("script file"), "{verdict:?}");
    }
}

#[test]
fn programs_are_listed_without_builtins_and_wrappers() {
    assert_eq!(
        programs("cd sub && timeout 5 ./run.sh | grep -c x; f() { make; }; f; $y").unwrap(),
        ["sub/run.sh", "grep", "make"]
    );
    assert!(matches!(programs("echo 'open"), Err(ShellError::Syntax(_))));
}
