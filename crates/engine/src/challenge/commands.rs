//! Which commands run a challenge's tests.

use std::path::Path;

use signoff_protocol::{ChallengeTest, Message, calls_of, text_of};

/// The one that the challenger ends on, or else the last that it ran them with.
pub(super) fn own_command(conversation: &[Message], tests: &[ChallengeTest]) -> Option<String> {
    let replies = || {
        conversation.iter().rev().filter_map(|message| match message {
            Message::Assistant { parts, .. } => Some(parts),
            _ => None,
        })
    };
    let stated = replies().next().and_then(|parts| stated_in(&text_of(parts)));
    let names_a_test = |command: &String| {
        let stems = tests.iter().filter_map(|test| Path::new(&test.path).file_stem()?.to_str());
        // One that holds a test's text wrote the file.
        !command.contains(['\n', '>']) && stems.into_iter().any(|stem| command.contains(stem))
    };
    let arguments =
        replies().flat_map(|parts| calls_of(parts)).filter_map(|call| serde_json::from_str(&call.arguments).ok());
    let mut ran = arguments.filter_map(|it: serde_json::Value| Some(it["command"].as_str()?.replace(" 2>&1", "")));
    stated.or_else(|| ran.find(names_a_test))
}

fn stated_in(answer: &str) -> Option<String> {
    let command = answer.lines().rev().find_map(|line| line.trim_start_matches(['*', ' ']).strip_prefix("Run:"))?;
    Some(command.trim_start_matches('*').trim().trim_matches('`').to_owned()).filter(|command| !command.is_empty())
}

/// The checks themselves, where they find tests on their own. One that names a test file is given each of these instead.
pub(super) fn from_checks(checks: &[String], tests: &[ChallengeTest]) -> Vec<String> {
    let for_check = |check: &String| {
        let in_place_of_file = |test: &ChallengeTest| {
            let kind = Path::new(&test.path).extension().filter(|_| is_named_as_test(&test.path))?;
            let named = check
                .split_whitespace()
                .find(|word| Path::new(word).extension() == Some(kind) && is_named_as_test(word))?;
            Some(check.replacen(named, &shlex::try_quote(&test.path).ok()?, 1))
        };
        let own: Vec<String> = tests.iter().filter_map(in_place_of_file).collect();
        if own.is_empty() { vec![check.clone()] } else { own }
    };
    checks.iter().flat_map(for_check).collect()
}

pub(crate) fn is_named_as_test(path: &str) -> bool {
    let words = path.split(|c: char| !c.is_alphanumeric());
    let is_sign =
        |word: &str| ["test", "tests", "spec", "challenge"].contains(&&*word.to_lowercase()) || word.ends_with("Test");
    words.into_iter().any(is_sign)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_check_runs_the_new_tests_whether_it_finds_files_or_names_them() {
        let tests = [ChallengeTest { path: "test_challenge.py".into(), content: String::new() }];
        for (check, expected) in [
            ("python3 -m unittest", "python3 -m unittest"),
            ("python3 -B test_calc.py", "python3 -B test_challenge.py"),
        ] {
            assert_eq!(from_checks(&[check.to_owned()], &tests), [expected]);
        }
    }

    #[test]
    fn the_closing_line_is_read_with_or_without_markdown() {
        for answer in ["Done.\nRun: pytest a.py", "**Run:** `pytest a.py`"] {
            assert_eq!(stated_in(answer).as_deref(), Some("pytest a.py"));
        }
        assert_eq!(stated_in("Run:"), None);
    }
}
