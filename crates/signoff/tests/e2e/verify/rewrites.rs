//! Lines that were rewritten, moved or renamed beside a fix, and that no test can tell from the old ones.

use super::*;

/// The fix and its test, this change to `other.py`, and an older test that asserts `holds`.
fn beside(old: &str, new: &str, holds: &str) -> Project {
    let test = asserting("other", holds);
    let project = base().file("other.py", old).file("test_other.py", test).git().file("other.py", new);
    with_test(project.file("calc.py", FIXED), NEW_TEST)
}

fn asserting(modules: &str, holds: &str) -> String {
    format!(
        "import unittest, {modules}\n\n\nclass Old(unittest.TestCase):\n    def test_it(self):\n        assert {holds}\n"
    )
}

fn label(condition: &str) -> String {
    format!("def label(n, items=()):\n    if {condition}:\n        return 'none'\n    return 'some'\n")
}

fn show(body: &str) -> String {
    format!("import html\n\n\ndef show(words):\n    {body}\n")
}

#[test]
fn another_spelling_of_a_line_that_the_tests_run_is_named_and_is_no_finding() {
    for (old, new) in [("not n", "n == 0"), ("len(items) == 0", "not items")] {
        let proof = expect(&beside(&label(old), &label(new), "other.label(0) == 'none'"), &[], "proven", &[]);
        assert_contains!(
            proof["summary"],
            "The changed part is tested. Rewritten, with the same results in the tests: other.py:2."
        );
    }
    expect(&beside(&label("not n"), &label("n == 0"), "other"), &[], "partial", &["unnoticed_lines other.py:2"]);
}

#[test]
fn another_value_operator_or_decision_is_untested_although_the_tests_run_it() {
    for (old, new) in [("n < 5", "n < 6"), ("n < 5", "n <= 5"), ("n < 5", "n < 5 or items"), ("not n", "n")] {
        let project = beside(&label(old), &label(new), "other.label(0)");
        expect(&project, &[], "partial", &["unnoticed_lines other.py:2"]);
    }
}

#[test]
fn a_call_that_came_went_or_was_swapped_is_untested_although_the_tests_run_it() {
    let (plain, escaped) = ("return min(words)", "return html.escape(min(words))");
    for (old, new) in [(escaped, plain), (plain, escaped), (plain, "return max(words)")] {
        let project = beside(&show(old), &show(new), "other.show(['a']) == 'a'");
        expect(&project, &[], "partial", &["unnoticed_lines other.py:5"]);
    }
}

#[test]
fn the_same_result_by_other_means_is_no_finding_if_a_test_depends_on_it() {
    let old = show("found = []\n    for word in words:\n        found.append(word.upper())\n    return found");
    let new = show("return list(map(str.upper, words))");
    expect(&beside(&old, &new, "other.show(['a']) == ['A']"), &[], "proven", &[]);
    expect(&beside(&old, &new, "other"), &[], "partial", &["unnoticed_lines other.py:5"]);
}

#[test]
fn a_variable_of_the_fix_may_be_used_where_it_makes_no_difference() {
    let source = |first: &str, count: &str| {
        format!(
            "def total(n):\n{first}    seen = [0] * {count}\n    assert not any(seen)\n    return sum(range({count}))\n"
        )
    };
    let project = base().file("calc.py", source("", "abs(n)")).git();
    let project = project.file("calc.py", source("    end = abs(n) + 1\n    assert end\n", "end"));
    let proof = expect(&with_test(project, NEW_TEST), &[], "proven", &[]);
    assert_contains!(proof["summary"], "Rewritten, with the same results in the tests: calc.py:4.");
}

#[test]
fn lines_may_move_into_a_function_that_is_called_there_but_not_elsewhere() {
    let other =
        |lines: &str| format!("import parts\n\n\ndef make():\n    made = parts.fresh()\n{lines}    return made\n");
    let parts = |fresh: &str, spare: &str| {
        format!(
            "def fresh():\n    made = {{}}\n{fresh}    return made\n\n\ndef spare():\n    made = {{}}\n{spare}    return made\n"
        )
    };
    let line = "    made['size'] = 4\n";
    let moved = |to: String, holds: &str| {
        let project = base().file("parts.py", parts("", "")).file("other.py", other(line));
        let project = project.file("test_other.py", asserting("other, parts", holds)).git();
        with_test(project.file("other.py", other("")).file("parts.py", to).file("calc.py", FIXED), NEW_TEST)
    };
    expect(&moved(parts(line, ""), "other.make()['size'] == 4"), &[], "proven", &[]);
    expect(&moved(parts("", line), "parts.spare()['size'] == 4"), &[], "partial", &["unnoticed_lines other.py:6"]);
}

#[test]
fn renaming_a_class_makes_parts_of_only_the_methods_that_changed() {
    let shop = |name: &str, fee: &str| {
        format!(
            "class {name}:\n    def size(self):\n        return 1\n\n    def copy(self):\n        return {name}()\n\n    \
             def fee(self):\n        return {fee}\n"
        )
    };
    let test = |name: &str| asserting("shop", &format!("shop.{name}().size() == 1"));
    let project = base().file("shop.py", shop("Cart", "4")).file("test_shop.py", test("Cart")).git();
    let project = project.file("test_shop.py", test("Basket")).file("shop.py", shop("Basket", "4"));
    expect(&project, &["--refactor"], "proven", &[]);
    let edited = project.file("shop.py", shop("Basket", "2 * 2"));
    expect(&edited, &["--refactor"], "unproven", &["unnoticed_lines shop.py:8"]);
}
