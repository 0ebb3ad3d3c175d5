//! Seeded properties of the whole gate, and a quick fuzz of rules and shell analysis.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use signoff_gate::shell;

use crate::*;

const CALLS: &[&str] = &[
    "Read a",
    "Read /other/a",
    "Edit planned.rs",
    "Edit .git/config",
    "Create src/b",
    "Edit /other/a",
    "Bash ls",
    "Bash make",
    "Bash rm -rf src",
    "Bash git clean -f",
    "Bash $x",
    "Network npm install",
    "Host gh x",
    "Serve make",
    "Fetch a.test",
    "Github a/b",
    "Look /other",
    "Enter /other",
    "Mcp",
    "ReadingMcp",
    "Agent explorer",
    "Plan",
    "Todo",
];

const RULES: &[&str] = &[
    "Bash",
    "Bash(make)",
    "Bash(rm *)",
    "Bash(git clean *)",
    "Network",
    "Host",
    "Host(gh *)",
    "Port",
    "Edit",
    "Edit(**)",
    "Edit(//**)",
    "Write",
    "Read",
    "Read(//**)",
    "WebFetch",
    "mcp__srv",
    "github_read",
    "request_directory",
    "Agent",
];

const FRAGMENTS: &[&str] = &[
    " ",
    " ",
    " ",
    "\n",
    "ls",
    "make",
    "rm",
    "git",
    "cd",
    "sh -c",
    "env",
    "xargs",
    "find",
    "-exec",
    "eval",
    "sed",
    "x=",
    "-",
    "a/b",
    "..",
    "~",
    "é",
    "한",
    "'",
    "\"",
    "\\",
    "`",
    "$",
    "$(",
    "${",
    "$((",
    "(",
    ")",
    "{",
    "}",
    "[",
    "]",
    "[[",
    "]]",
    "<",
    ">",
    "<<",
    "<<<",
    "<(",
    "|",
    "&",
    ";",
    "&&",
    "*",
    "?",
    "#",
    "!",
    ":",
    ",",
    "/",
    "1",
    "99999999999",
    "if",
    "then",
    "fi",
    "for",
    "in",
    "do",
    "done",
    "case",
    "esac",
    "\0",
];

/// Words that are awkward to put in a rule, as a model would write them.
const WORDS: &[&str] = &[
    "make",
    "npm",
    "run",
    "git",
    "clean",
    "python3",
    "-m",
    "-c",
    "x.py",
    "X=1",
    "CI=1",
    "timeout 5",
    "sudo",
    "'a b'",
    "\"it's\"",
    "*.o",
    "'*'",
    r"'\*'",
    "''",
    "'|'",
    r"\;",
    "'a:*'",
    "a:",
    "$x",
    "é",
    "'a\nb'",
    "'(x)'",
    "'2>&1'",
    "&& ls",
    "| tee",
    "; cd sub;",
    "> out",
    "> 'a [1]'",
    "2>&1",
];

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn answer() -> impl Strategy<Value = Decision> {
    select(&[Decision::Allow, Decision::Ask, Decision::Deny][..])
}

fn noise() -> impl Strategy<Value = String> {
    prop::collection::vec(select(FRAGMENTS), 0..14).prop_map(|pieces| pieces.concat())
}

#[derive(Debug)]
struct World {
    rules: Vec<String>,
    tier: Tier,
    classifier: Decision,
    hook: Option<Decision>,
}

impl World {
    fn verdict(&self, mode: Mode, line: &str) -> Verdict {
        let gate = gate(&self.rules.iter().map(String::as_str).collect::<Vec<_>>());
        let verdict = judge_in(&gate, mode, self.tier, line).after_classifier(self.classifier, String::new());
        verdict.after_hooks(self.hook, "").settle(mode)
    }
}

fn world() -> impl Strategy<Value = World> {
    let rule = (answer(), select(RULES)).prop_map(|(decision, rule)| format!("{decision} {rule}"));
    let tier = select(&[Tier::Isolated, Tier::Restricted, Tier::None][..]);
    (prop::collection::vec(rule, 0..8), tier, answer(), prop::option::of(answer()))
        .prop_map(|(rules, tier, classifier, hook)| World { rules, tier, classifier, hook })
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn nothing_lifts_plan_blocked(world in world(), mode in select(&[Mode::Plan, Mode::Discuss][..]), line in select(CALLS)) {
        let (plain, verdict) = (judge_in(&gate(&[]), mode, world.tier, line), world.verdict(mode, line));
        prop_assert_eq!(plain.decision == Decision::PlanBlocked, verdict.decision == Decision::PlanBlocked);
        prop_assert_eq!(verdict.confinement, signoff_protocol::Confinement::ReadOnly);
    }

    #[test]
    fn a_deny_rule_always_wins(mut world in world(), mode in select(&Mode::ALL[..]), line in select(CALLS), rule in select(RULES), at in 0..8usize) {
        let rule = format!("deny {rule}");
        let is_denied_alone = judge_in(&gate(&[&rule]), mode, world.tier, line).is_refusal();
        let at = at.min(world.rules.len());
        world.rules.insert(at, rule);
        prop_assert!(!is_denied_alone || world.verdict(mode, line).is_refusal());
        world.rules.insert(at, format!("deny {}", call(line).tool));
        prop_assert!(world.verdict(mode, line).is_refusal());
    }

    #[test]
    fn dont_ask_never_asks_and_allows_what_ask_allows(world in world(), line in select(CALLS)) {
        let in_ask = world.verdict(Mode::Ask, line).decision;
        let expected = if in_ask == Decision::Allow { Decision::Allow } else { Decision::Deny };
        prop_assert_eq!(world.verdict(Mode::DontAsk, line).decision, expected);
    }

    #[test]
    fn offered_rules_always_match_their_command(
        words in prop::collection::vec(select(WORDS), 1..6),
        kind in select(&["Bash", "Network", "Host", "Serve"][..]),
        mode in select(&[Mode::Ask, Mode::AcceptEdits][..]),
    ) {
        let (mut gate, line) = (gate(&[]), format!("{kind} {}", words.join(" ")));
        let offered = judge(&gate, mode, &line).rules;
        gate.add_allow_rules(&offered, &RuleOrigin::Session).unwrap();
        let verdict = judge(&gate, mode, &line);
        prop_assert!(offered.is_empty() || verdict.decision == Decision::Allow, "{line}: {offered:?}: {verdict:?}");
    }
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn no_text_upsets_the_parser_or_hides_the_line_before_it(text in noise()) {
        prop_assert!(!shell::programs(&text).is_err_and(|error| error.to_string().contains("parser failed")));
        let verdict = judge(&gate(&["allow Bash", "deny Bash(forbidden)"]), Mode::Full, &format!("Bash forbidden\n{text}"));
        prop_assert_eq!(verdict.decision, Decision::Deny);
    }

    #[test]
    fn any_rule_is_refused_on_one_line_or_leaves_plan_mode_whole(
        decision in answer(),
        tool in select(&["Bash", "Read", "Edit", "WebFetch", "Agent", "mcp__srv", ""][..]),
        specifier in noise(),
    ) {
        match open(&config(&[&format!("{decision} {tool}({specifier})")])) {
            Err(error) => prop_assert!(!error.to_string().contains('\n')),
            Ok(gate) => {
                for line in ["Edit a/b", "Host rm a/b"] {
                    prop_assert_eq!(judge(&gate, Mode::Plan, line).decision, Decision::PlanBlocked);
                    prop_assert!(!judge(&gate, Mode::Ask, line).reason.is_empty());
                }
            }
        }
    }
}
