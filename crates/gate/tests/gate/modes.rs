//! The modes' table, crossed with rules and hooks.

use signoff_gate::{Grounds, Situation};
use signoff_protocol::{Confinement, Decision, Mode, Source, Tier};

use crate::*;

const MODES: [Mode; 9] = {
    use Mode::*;
    [Discuss, Plan, Build, Ask, Custom, AcceptEdits, Auto, DontAsk, Full]
};

/// A call, a rule that matches it, and its verdict in each of `MODES` with no rule or hook:
/// `y` allow, `?` ask, `c` the classifier, `a` an amendment, `!` only a person, `n` deny, `-` plan_blocked.
const TABLE: &[(&str, &str, &str)] = &[
    ("Read src/a.rs", "Read(src/**)", "yyyyyyyyy"),
    ("Todo", "TodoWrite", "yyyyyyyyy"),
    ("Agent explorer", "Agent(explorer)", "yyyyyyyyy"),
    ("Github own/repo", "github_read", "yyyyyyyyy"),
    ("Plan", "propose_plan", "nyynnnnnn"),
    ("Edit planned.rs", "Edit(*.rs)", "--y?yyy?y"),
    ("Edit other.rs", "Edit(*.rs)", "--a?yyy?y"),
    ("Create new.rs", "Write", "--a?yyy?y"),
    ("Edit .git/config", "Edit(.git/**)", "--a!!!!!!"),
    ("Bash git status | head", "Bash(git *)", "yyyyyyyyy"),
    ("Bash cargo test", "Bash(cargo *)", "yyy??yy?y"),
    ("Bash git reset --hard", "Bash(git *)", "!!!!!!!!y"),
    ("Serve npm start", "Bash(npm start)", "--????c?y"),
    ("Network cargo fetch", "Network(cargo fetch)", "--????c?y"),
    ("Network npm install x", "Network(npm *)", "--y???c?y"),
    ("Host gh pr view", "Host(gh pr view *)", "--????c?y"),
    ("Read /other/a", "Read(//other/**)", "--????c?y"),
    ("Edit /other/a", "Edit(//other/**)", "--????c?y"),
    ("Look /other", "Read(//other/**)", "??????c?y"),
    ("Enter /other", "Edit(//other/**)", "--????c?y"),
    ("Fetch docs.example.com", "WebFetch(domain:*.example.com)", "??????c?y"),
    ("Github other/repo", "github_read(other/*)", "??????c?y"),
    ("ReadingMcp", "mcp__srv", "??????c?y"),
    ("Mcp", "mcp__srv__tool", "--????c?y"),
    ("Read .env", "Read(**)", "nnnnnnnnn"),
];

/// The six steps and the hooks' rule, restated on the letters above.
fn expected(cell: char, rule: Option<Decision>, hook: Option<Decision>, mode: Mode) -> Decision {
    let cell = match (cell, rule) {
        ('-' | 'n', _) => cell,
        (_, Some(Decision::Deny)) => 'n',
        ('a', _) => 'a',
        (_, Some(Decision::Ask)) => '!',
        ('?' | 'c', Some(Decision::Allow)) => 'y',
        _ => cell,
    };
    match (cell, hook) {
        ('-', _) => Decision::PlanBlocked,
        ('n', _) | (_, Some(Decision::Deny)) => Decision::Deny,
        ('y', None) | ('y' | '?' | 'c', Some(Decision::Allow)) => Decision::Allow,
        _ if mode == Mode::DontAsk => Decision::Deny,
        _ => Decision::Ask,
    }
}

#[test]
fn every_mode_effect_rule_and_hook() {
    let answers = [None, Some(Decision::Allow), Some(Decision::Ask), Some(Decision::Deny)];
    for (line, rule_text, cells) in TABLE {
        for rule in answers {
            let text = rule.map(|decision| format!("{decision} {rule_text}"));
            let mut gate = gate(text.as_deref().as_slice());
            if rule == Some(Decision::Allow) {
                gate.add_allow_rules(&["Port(3000)".into()], &RuleOrigin::Session).unwrap();
            }
            for (mode, cell) in MODES.into_iter().zip(cells.chars()) {
                let verdict = judge(&gate, mode, line);
                let grounds = match cell {
                    '?' => Grounds::Table,
                    'c' => Grounds::Classify,
                    'a' => Grounds::Amendment,
                    '!' => Grounds::Rule,
                    _ => Grounds::Settled,
                };
                assert!(rule.is_some() || verdict.grounds == grounds, "{line} in {mode}: {verdict:?}");
                for hook in answers {
                    let verdict = verdict.clone().after_hooks(hook, "").settle(mode);
                    let case = format!("{line} in {mode}, rule {rule:?}, hook {hook:?}: {verdict:?}");
                    assert_eq!(verdict.decision, expected(cell, rule, hook, mode), "{case}");
                }
            }
        }
    }
}

#[test]
fn a_verdict_names_its_source() {
    let gate = gate(&["deny Bash(rm *)"]);
    let source = |mode, line| judge(&gate, mode, line).source;
    assert_eq!(source(Mode::Plan, "Edit a"), Source::Mode);
    assert_eq!(source(Mode::Full, "Bash rm a"), Source::Rule);
    assert_eq!([source(Mode::Build, "Edit planned.rs"), source(Mode::Build, "Edit a")], [Source::Plan; 2]);
    assert_eq!(judge(&gate, Mode::Ask, "Edit a").after_hooks(Some(Decision::Allow), "").source, Source::Hook);
}

#[test]
fn the_classifier_answers_only_its_own_questions_and_hooks_still_follow() {
    let gate = gate(&["ask Host(gh *)"]);
    let classified = |line, decision| judge(&gate, Mode::Auto, line).after_classifier(decision, "why".into());
    let allowed = classified("Host ps", Decision::Allow);
    assert_eq!(
        (allowed.decision, allowed.source, allowed.confinement),
        (Decision::Allow, Source::Classifier, Confinement::Unconfined)
    );
    assert_eq!(allowed.after_hooks(Some(Decision::Deny), "").decision, Decision::Deny);
    assert_eq!(classified("Host ps", Decision::Deny).after_hooks(Some(Decision::Allow), "").decision, Decision::Deny);
    assert_eq!(classified("Host ps", Decision::Ask).rules, ["Host(ps)"]);
    assert_eq!(classified("Host gh pr merge", Decision::Allow).decision, Decision::Ask);
}

#[test]
fn each_command_gets_the_least_that_it_needs() {
    use Confinement::*;
    let gate = gate(&[
        "allow Bash",
        "allow Network(cargo fetch)",
        "allow Host(gh *)",
        "deny Network(curl *)",
        "ask Host(ssh *)",
    ]);
    for (mode, line, confinement) in [
        (Mode::Plan, "Bash cargo fetch", ReadOnly),
        (Mode::Ask, "Bash ls", ReadOnly),
        (Mode::Ask, "Bash make", Workspace),
        (Mode::Ask, "Bash cargo fetch", Network),
        (Mode::Ask, "Bash cargo fetch && make", Workspace),
        (Mode::Ask, "Bash gh pr view", Network),
        (Mode::Ask, "Host gh pr view", Unconfined),
        (Mode::Build, "Bash cd web && npm install", Network),
        (Mode::AcceptEdits, "Bash npm install", Workspace),
        (Mode::Full, "Bash make", Unconfined),
        (Mode::Full, "Bash curl x", Workspace),
        (Mode::Full, "Bash ssh x", Network),
    ] {
        assert_eq!(judge(&gate, mode, line).confinement, confinement, "{line} in {mode}");
    }
    let always = open(&Config { always_sandboxed: true, ..config(&[]) }).unwrap();
    assert_eq!(judge(&always, Mode::Full, "Bash make").confinement, Workspace);
}

#[test]
fn with_no_sandbox_only_readers_run_unasked() {
    let gate = gate(&["allow Bash(make)", "deny Network(curl *)"]);
    for (mode, line, decision) in [
        (Mode::Plan, "Bash git log | head; ls src", Decision::Allow),
        (Mode::Plan, "Bash make", Decision::PlanBlocked),
        (Mode::Plan, "Bash ls > /tmp/list", Decision::PlanBlocked),
        (Mode::Plan, "Bash grep -r key ~", Decision::PlanBlocked),
        (Mode::Plan, "Bash cd .. && ls", Decision::PlanBlocked),
        (Mode::Plan, "Bash cat to-etc/passwd", Decision::PlanBlocked),
        (Mode::AcceptEdits, "Bash ls", Decision::Allow),
        (Mode::AcceptEdits, "Bash make", Decision::Allow),
        (Mode::AcceptEdits, "Bash cargo test", Decision::Ask),
        (Mode::Build, "Bash cargo test", Decision::Ask),
        (Mode::Full, "Bash curl x", Decision::Deny),
    ] {
        assert_eq!(judge_in(&gate, mode, Tier::None, line).decision, decision, "{line} in {mode}");
    }
    assert_eq!(judge_in(&gate, Mode::Auto, Tier::None, "Network cargo test").grounds, Grounds::Table);
}

#[test]
fn only_a_deny_rule_or_a_read_only_mode_refuses_a_check() {
    use Confinement::*;
    let gate = gate(&["deny Bash(rm *)", "ask Bash(make *)", "allow Host(docker *)"]);
    let scope = Scope::new(&plan(&[]), &|_| false);
    let check = |mode, tier, command| {
        let verdict = gate.judge_check(&Situation { mode, tier, scope: Some(&scope) }, command);
        (verdict.decision, verdict.confinement)
    };
    assert_eq!(check(Mode::Ask, Tier::Isolated, "make test"), (Decision::Allow, Workspace));
    assert_eq!(check(Mode::Ask, Tier::Isolated, "npm install"), (Decision::Allow, Network));
    assert_eq!(check(Mode::Build, Tier::Isolated, "docker run x"), (Decision::Allow, Unconfined));
    assert_eq!(check(Mode::Plan, Tier::Isolated, "npm install"), (Decision::Allow, ReadOnly));
    assert_eq!(check(Mode::Plan, Tier::None, "make test").0, Decision::PlanBlocked);
    assert_eq!(check(Mode::Build, Tier::Isolated, "make && rm x").0, Decision::Deny);
}
