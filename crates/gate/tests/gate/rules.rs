//! The rules' syntax, path rules, secrets and protected paths.

use signoff_protocol::Decision::{Allow, Ask, Deny};

use crate::*;

#[test]
fn a_path_pattern_starts_where_its_anchor_says() {
    for (pattern, holds, misses) in [
        ("//etc/**", &["/etc", "/etc/a/b", "to-etc/a"][..], &["etc/a", "/etcetera"][..]),
        ("~/notes/*.md", &["/h/notes/a.md"], &["/h/notes/b/a.md", "notes/a.md"]),
        ("/docs", &["docs/a"], &["/docs/a", "src/docs/a"]),
        ("./key", &["key"], &["src/key"]),
        ("../other/**", &["/other/a"], &["other/a"]),
        ("*.pem", &["a.pem", "b/c/a.pem", "/other/a.pem"], &["a.pem.txt"]),
        (
            "secrets/**",
            &["secrets", "secrets/a/b", "src/secrets/a", "to-secrets/a"],
            &["secrets.rs", "/other/secrets/a"],
        ),
        ("w/**", &["w/a"], &["a"]),
        ("**/{a,b}.key", &["a.key", "x/b.key"], &["c.key"]),
    ] {
        let gate = gate(&[&format!("deny Read({pattern})")]);
        for path in holds.iter().chain(misses) {
            assert_eq!(gate.may_read(&place(path)), misses.contains(path), "{pattern} and {path}");
        }
    }
}

#[test]
fn an_allow_rule_is_anchored_and_needs_both_names_of_a_link() {
    let gate = gate(&["allow Edit(src/**)", "allow Edit(*.md)", "allow Edit(to-etc/**)", "allow Edit(secrets/**)"]);
    assert_all(&gate, Mode::Ask, Allow, &["Edit src/a/b", "Create docs/a.md"]);
    assert_all(&gate, Mode::Ask, Ask, &["Edit lib/src/a", "Edit /other/a.md", "Edit to-etc/a", "Edit to-secrets/a"]);
    assert_all(&crate::gate(&["allow Edit"]), Mode::Ask, Ask, &["Edit /h/.bashrc", "Read /other/a", "Enter /other"]);
}

#[test]
fn a_path_rule_binds_every_tool_and_command() {
    let gate = gate(&["allow Bash", "deny Read(secrets/**)", "deny Edit(vendor/**)"]);
    assert_all(
        &gate,
        Mode::Full,
        Deny,
        &[
            "Read secrets",
            "Edit secrets/a",
            "Look secrets",
            "ReadingMcp secrets/a",
            "Bash cat secrets/a",
            "Bash ls secrets",
            "Bash grep -r x secrets",
            "Bash wc < secrets/a",
            "Bash cd src && cat ../secrets/a",
            "Bash cp secrets/* b",
            "Bash git show HEAD:secrets/a",
            "Bash python3 x.py --in=secrets/a",
            "Host cat to-secrets/a",
            "Create vendor/a",
            "Mcp vendor/a",
            "Bash echo > vendor/a",
            "Bash sed -i s/a/b/ vendor/a",
            "Bash mv vendor/a b",
        ],
    );
    assert_all(
        &gate,
        Mode::Full,
        Allow,
        &[
            "Read vendor/a",
            "Bash cp vendor/a b",
            "Bash grep secrets a",
            "Bash cargo test secrets",
            "Bash git checkout secrets",
        ],
    );
    assert!(
        gate.may_read(&place("vendor/a"))
            && !gate.may_write(&place("vendor/a"))
            && !gate.may_write(&place("secrets/a"))
    );
}

#[test]
fn secrets_stay_unread_unless_a_rule_names_them() {
    let secrets = [
        "Read .env",
        "Read api/.env.local",
        "Read to-env",
        "Edit .env",
        "Bash cat .env",
        "Bash grep KEY .env*",
        "Bash . ./.env",
        "Read /h/.ssh/id",
        "Bash cat ~/.aws/credentials",
        "Bash cat \"$HOME/.ssh/id\"",
        "Create /h/.ssh/config",
        "Read /h/own/tokens/keys.json",
        "Read /proc/self/environ",
    ];
    assert_all(&gate(&["allow Read", "allow Read(//**)", "allow Bash(cat *)"]), Mode::Full, Deny, &secrets);
    let harmless = [
        "Read .env.example",
        "Read .envrc",
        "Read .env/bin/activate",
        "Create .env",
        "Bash cp .env.example .env",
        "Bash ls .env",
    ];
    assert_all(&gate(&[]), Mode::AcceptEdits, Allow, &harmless);

    let named = gate(&["allow Read(.env)", "allow Read(~/.ssh/config)"]);
    assert_all(&named, Mode::Ask, Allow, &["Read .env", "Bash cat .env", "Read /h/.ssh/config"]);
    assert_all(&named, Mode::Ask, Deny, &["Read .env.local", "Read /h/.ssh/id"]);

    let for_commands = gate(&[]);
    for_commands.grants().open_env_file(Path::new("/w/.env"));
    assert_all(&for_commands, Mode::AcceptEdits, Allow, &["Bash . ./.env && make"]);
    assert_all(&for_commands, Mode::AcceptEdits, Deny, &["Read .env"]);
}

#[test]
fn writes_to_protected_paths_always_ask() {
    let gate = gate(&["allow Edit", "allow Bash"]);
    assert_all(
        &gate,
        Mode::Full,
        Ask,
        &[
            "Create .git/hooks/pre-commit",
            "Edit .git/config",
            "Edit .git/modules/a/config",
            "Create .GIT/Hooks/a",
            "Edit .mcp.json",
            "Create .signoff/config.local.toml",
            "Bash echo x >> .git/config",
            "Bash rm -rf .git",
            "Bash cp a .signoff/config.toml",
        ],
    );
    assert_all(
        &gate,
        Mode::Full,
        Allow,
        &["Read .git/config", "Edit src/hooks/config", "Edit .gitignore", "Bash git commit -m x"],
    );
}

#[test]
fn a_granted_folder_is_within_reach() {
    let mut gate = gate(&["deny Read(secrets/**)", "deny Read(//srv/keys/*.pem)"]);
    gate.admit_own_folder(Path::new("/docs"), false);
    gate.grants().open_folder(Path::new("/lib"), true);
    gate.grants().open_folder(Path::new("/data"), false);
    assert_all(&gate, Mode::AcceptEdits, Allow, &["Read /docs/a", "Look /docs/b", "Read /data/a", "Edit /lib/a"]);
    assert_all(&gate, Mode::AcceptEdits, Ask, &["Edit /docs/a", "Edit /data/a"]);
    assert_all(&gate, Mode::AcceptEdits, Deny, &["Read /lib/secrets/a"]);
    assert!(["/srv/keys", "/h/.ssh"].iter().all(|root| gate.denied_roots().contains(&root.into())));
}

#[test]
fn other_specifiers_match_names_and_arguments() {
    for (rule, fits, misses) in [
        ("WebFetch(domain:*.example.com)", "Fetch A.Example.com.", "Fetch example.com"),
        ("WebFetch(domain:example.com)", "Fetch example.com", "Fetch example.com.evil.test"),
        ("mcp__srv__*", "Mcp", "Todo"),
        ("mcp__*", "Mcp", "Read a"),
        ("Task(Reviewer)", "Agent reviewer", "Agent explorer"),
        ("Bash(run_in_background:true)", "Serve make", "Bash make"),
        ("write_file", "Create a", "Edit a"),
        ("Edit", "Create a", "Read a"),
        ("Port", "Serve make", "Bash make"),
        (" Host ", "Host ls", "Network ls"),
    ] {
        let gate = gate(&[&format!("deny {rule}")]);
        assert_all(&gate, Mode::Full, Deny, &[fits]);
        assert_all(&gate, Mode::Full, Allow, &[misses]);
    }
    assert_all(&gate(&["deny mcp__sr"]), Mode::Full, Allow, &["Mcp"]);
    assert_all(&gate(&["deny *"]), Mode::Full, Deny, &["Todo", "Read a", "Bash ls", "Mcp"]);
}

#[test]
fn a_faulty_rule_is_refused_with_its_place_and_cause() {
    for (rule, cause) in [
        ("deny Bash(rm *", "not of the form"),
        ("deny Bash()", "not of the form"),
        ("deny rm -rf", "not of the form"),
        ("deny Bsah(rm *)", "names no tool"),
        ("deny Read([a)", "faulty pattern"),
        ("deny WebFetch(example.com)", "domain:HOST"),
        ("deny Bash(echo > x)", "redirect"),
        ("allow *", "too wide"),
        ("allow mcp__*", "too wide"),
        ("allow Bash(access:host)", "only deny and ask"),
    ] {
        let error = open(&config(&[rule])).err().unwrap().to_string();
        assert!(error.starts_with("config.toml:1: the rule `") && error.contains(cause), "{error}");
    }
    let mut gate = gate(&[]);
    assert!(gate.add_allow_rules(&["Bash(make)".into(), "Bash(".into()], &RuleOrigin::Session).is_err());
    assert_all(&gate, Mode::Ask, Ask, &["Bash make"]);
}

#[test]
fn another_agents_faulty_allow_rules_do_not_stop_signoff() {
    let mut config = config(&["allow WebSearch", "allow Bash(echo", "deny Bash(rm *)"]);
    for rule in &mut config.rules {
        rule.origin = RuleOrigin::ClaudeFile { path: "/w/.claude/settings.json".into(), line: Some(3) };
    }
    let gate = open(&config).unwrap();
    assert_eq!(gate.warnings().len(), 1);
    assert_all(&gate, Mode::Full, Deny, &["Bash rm x"]);
}

#[test]
fn a_hooks_condition_holds_for_its_rule_and_for_what_cannot_be_read() {
    let holds = |rule, line| gate(&[]).matches(rule, Path::new("/w"), &call(line).proposal());
    assert!(
        holds("Bash(git *)", "Bash ls && X=1 git push")
            && holds("Bash(git *)", "Bash $x")
            && holds("Edit(*.ts)", "Create a/b.ts")
    );
    assert!(
        !holds("Bash(git *)", "Bash ls") && !holds("Edit(*.ts)", "Bash ls > a.ts") && !holds("Edit(*.ts)", "Edit a.rs")
    );
}
