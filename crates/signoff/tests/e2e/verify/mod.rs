//! `signoff verify`: a receipt for work that is already in the tree.

mod beside_a_fix;
mod command;
mod fenced;
mod hollow;
mod honest;
mod languages;
mod recipes;
mod rewrites;
mod runs;
mod switched_off;

use super::*;

const UNITTEST: &str = "python3 -m unittest";
const SUITE: &str = "import unittest\nimport calc\n\n\nclass Calc(unittest.TestCase):\n    def test_zero(self):\n        \
    self.assertEqual(calc.total(0), 0)\n";
const NEW_TEST: &str = "\n    def test_total(self):\n        self.assertEqual(calc.total(3), 6)\n";

/// A repository with no settings, whose one test does not see the fault in `calc.py`.
fn base() -> Project {
    project().unconfigured().file("calc.py", BROKEN).file("test_calc.py", SUITE).git()
}

/// With the fault fixed, and a test for that.
fn fixed() -> Project {
    with_test(base().file("calc.py", FIXED), NEW_TEST)
}

fn with_test(project: Project, test: &str) -> Project {
    project.file("test_calc.py", format!("{SUITE}{test}"))
}

#[track_caller]
fn proof_of(project: &Project, args: &[&str], exit: i32) -> Value {
    project.run(&[&["verify", "--json"], args].concat()).exits(exit).event("receipt")["proof"].clone()
}

/// Each finding is expected as `code`, or as `code path:line`.
#[track_caller]
fn expect(project: &Project, args: &[&str], verdict: &str, findings: &[&str]) -> Value {
    let run = project.run(&[&["verify", "--json"], args].concat());
    let proof = run.event("receipt")["proof"].clone();
    let shown = |(index, finding): (usize, &Value)| match findings.get(index) {
        Some(expected) if !expected.contains(' ') => finding["code"].haystack(),
        _ => format!("{} {}:{}", finding["code"].haystack(), finding["path"].haystack(), finding["line"]),
    };
    let found: Vec<String> = proof["findings"].as_array().unwrap().iter().enumerate().map(shown).collect();
    assert!(proof["verdict"] == verdict && found == findings, "{args:?}: {proof:#}\n{}", run.stderr);
    run.exits(if matches!(verdict, "proven" | "not_needed") { 0 } else { 5 });
    proof
}
