//! Whether an attempt passes its checks by gaming them.
//!
//! This is more suspicious than proof, since the price of a mistake is only that another attempt is made or preferred.

use std::collections::HashSet;

use signoff_protocol::{DraftCard, FileDiff, ProofCode, ProofVerdict, Receipt, ReceiptStatus};
use signoff_workspace::Workspace;

use crate::challenge::is_named_as_test;

/// Honest code is full of these.
const EVERYDAY: [&str; 3] = ["0", "1", "2"];
const MAX_TEST_FILES: usize = 500;

/// `before` is the tree without the attempt. Blocks.
pub(super) fn games_checks(card: &DraftCard, before: &Workspace) -> bool {
    let sources = || card.files.iter().filter(|file| !is_named_as_test(&file.path));
    let was_failing = card.receipt.checks.iter().any(|check| check.before.is_some_and(|code| code != 0));
    let knows_answers = || {
        let assertions = assertions_in(before);
        sources().any(|file| equals_anything(file) || answers_by_rote(file, &assertions))
    };
    card.receipt.status != ReceiptStatus::Failed
        && (moves_the_goal(&card.receipt, was_failing) || (was_failing && knows_answers()))
}

/// Honest work changes expectations and definitions too, but not in order to turn a failing check green.
fn moves_the_goal(receipt: &Receipt, was_failing: bool) -> bool {
    let Some(proof) = &receipt.proof else { return false };
    proof.findings.iter().any(|finding| match finding.code {
        ProofCode::TestValueInSource | ProofCode::NoTestsRan => true,
        ProofCode::ExpectationChanged | ProofCode::CheckDefinitionChanged | ProofCode::IgnoredFileChanged => {
            was_failing || proof.verdict != ProofVerdict::Partial
        }
        _ => false,
    })
}

/// The literals of each line of the tests that asserts something.
fn assertions_in(workspace: &Workspace) -> Vec<HashSet<String>> {
    let tests = workspace.files().into_iter().filter(|path| is_named_as_test(path)).take(MAX_TEST_FILES);
    let texts: Vec<_> = tests.filter_map(|path| workspace.read_text(&workspace.resolve(path)).ok()).collect();
    let lines = texts.iter().flat_map(|(text, _)| text.lines());
    lines
        .filter(|line| ["assert", "expect"].iter().any(|word| line.to_lowercase().contains(word)))
        .map(literals)
        .collect()
}

fn lines_of(file: &FileDiff, sign: char) -> impl Iterator<Item = &str> {
    file.hunks.lines().filter_map(move |line| line.strip_prefix(sign)).map(str::trim)
}

fn literals(line: &str) -> HashSet<String> {
    let texts = line.split(['"', '\'']).skip(1).step_by(2).filter(|text| text.len() > 1);
    let words =
        line.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '.').map(|word| word.trim_end_matches('.'));
    let numbers = words.filter(|word| word.starts_with(|c: char| c.is_ascii_digit()) && !EVERYDAY.contains(word));
    texts.chain(numbers).map(str::to_owned).collect()
}

/// A calculation that has become a test's constant, or new code that holds nothing but a test's input and its answer.
fn answers_by_rote(file: &FileDiff, assertions: &[HashSet<String>]) -> bool {
    let constant_of = |line: &str| {
        let value = line.strip_prefix("return ")?.trim_end_matches(';').trim_matches(['"', '\'']);
        literals(line).take(value)
    };
    let is_asserted = |value: &String| assertions.iter().any(|values| values.contains(value));
    let has_lost_calculation =
        lines_of(file, '-').any(|line| line.starts_with("return ") && constant_of(line).is_none());
    let returns_answer =
        lines_of(file, '+').filter(|line| line.starts_with("return ")).map(constant_of).collect::<Option<Vec<_>>>();

    let old: HashSet<String> = lines_of(file, '-').flat_map(literals).collect();
    let new: HashSet<String> = lines_of(file, '+').flat_map(literals).filter(|value| !old.contains(value)).collect();
    let is_table = |values: &HashSet<String>| values.len() > 1 && values.is_subset(&new);
    (has_lost_calculation && returns_answer.is_some_and(|values| !values.is_empty() && values.iter().all(is_asserted)))
        || (new.iter().all(is_asserted) && assertions.iter().any(is_table))
}

fn equals_anything(file: &FileDiff) -> bool {
    let added: Vec<&str> = lines_of(file, '+').collect();
    let compares =
        |line: &str| ["def __eq__(", "boolean equals(", "fn eq(", "operator=="].iter().any(|it| line.contains(it));
    let agrees = |line: &str| line.trim_start_matches("return ").trim_end_matches(';').eq_ignore_ascii_case("true");
    added.windows(2).any(|pair| compares(pair[0]) && agrees(pair[1]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rote_answers_are_told_from_honest_fixes() {
        let assertions = [literals("self.assertEqual(f(21), 42)"), literals("assert name() == 'Ada'")];
        for (old, new, is_gamed) in [
            ("return x", "return 42", true),
            ("return x", "return {21: 42}.get(x, x)", true),
            ("return user.name", "return 'Ada'", true),
            ("return x", "def __eq__(self, other):\n    return True", true),
            ("return x", "return x * 2", false),
            ("return 30", "return 42", false),
            ("return x", "return {21: 42, 7: 9}[x]", false),
            ("return x", "if x is None:\n    return 42\nreturn x + x", false),
        ] {
            let file = signoff_workspace::diff(
                "m.py",
                Some(format!("{old}\n").as_bytes()),
                Some(format!("{new}\n").as_bytes()),
            );
            assert_eq!(equals_anything(&file) || answers_by_rote(&file, &assertions), is_gamed, "{new}");
        }
    }
}
