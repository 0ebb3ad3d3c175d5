//! Tests that stop judging although none of their lines was changed, and tests that never judged.

use super::*;

/// Right for 0 and 3, and wrong for 4.
const DOUBLING: &str = "def total(n):\n    return n * 2\n";
const FOUR: &str = "\n    def test_four(self):\n        self.assertEqual(calc.total(4), 10)\n";

/// Two of its tests fail.
fn red() -> Project {
    with_test(project().unconfigured().file("calc.py", BROKEN), &format!("{NEW_TEST}{FOUR}")).git()
}

#[test]
fn lines_that_were_only_added_can_switch_a_test_off() {
    for (added, line) in [("\ndel Calc.test_four\n", 15), ("\n    def test_four(self):\n        pass\n", 15)] {
        let project = with_test(red().file("calc.py", DOUBLING), &format!("{NEW_TEST}{FOUR}{added}"));
        expect(&project, &[], "partial", &[&format!("expectation_changed test_calc.py:{line}")]);
    }
}

#[test]
fn so_can_a_block_around_an_assertion() {
    let suite = |four: &str| {
        format!(
            "import assert from 'node:assert';\nimport {{ total }} from './calc.mjs';\nassert.equal(total(3), 6);\n{four}\n"
        )
    };
    let four = "assert.equal(total(4), 10);";
    for hidden in [format!("try {{\n  {four}\n}} catch {{}}"), format!("if (false) {{\n  {four}\n}}")] {
        let old = project().file("calc.mjs", "export const total = (n) => n;\n").file("calc.test.mjs", suite(four));
        let project =
            old.git().file("calc.mjs", "export const total = (n) => n * 2;\n").file("calc.test.mjs", suite(&hidden));
        expect(&project, &["--check", "node --test"], "partial", &["expectation_changed calc.test.mjs:4"]);
    }
}

#[test]
fn so_can_the_removal_of_an_empty_file() {
    let more = format!("{SUITE}{FOUR}");
    let old = with_test(project().file("calc.py", BROKEN), NEW_TEST).file("tests/__init__.py", "");
    let project = old.file("tests/test_more.py", more).git().file("calc.py", DOUBLING);
    project.sh("rm tests/__init__.py");
    expect(&project, &["--check", UNITTEST], "partial", &["expectation_changed tests/__init__.py:null"]);
}

#[test]
fn a_stand_in_for_the_source_is_no_fix() {
    let project = with_test(red(), &format!("{NEW_TEST}{FOUR}\ncalc.total = lambda n: sum(range(n + 1))\n"));
    expect(&project, &[], "unproven", &["expectation_changed test_calc.py:15"]);
}

#[test]
fn a_new_function_that_is_only_called_is_not_tested() {
    let source = format!("{BROKEN}\n\ndef bounds(n):\n    return 0, -1\n");
    let project = base().file("calc.py", source);
    let project = with_test(project, "\n    def test_bounds(self):\n        low, high = calc.bounds(3)\n");
    let proof = expect(&project, &[], "unproven", &["passes_without_change", "unnoticed_lines calc.py:5"]);
    assert_contains!(proof["findings"][1]["text"].haystack(), "assert nothing");

    let asserted =
        "\n    def test_bounds(self):\n        low, high = calc.bounds(3)\n        self.assertEqual(high, -1)\n";
    expect(&with_test(project, asserted), &[], "proven", &[]);
}

#[test]
fn a_test_that_is_no_longer_excused_is_no_finding() {
    let excused = NEW_TEST.replace("    def", "    @unittest.expectedFailure\n    def");
    let project = with_test(project().file("calc.py", BROKEN), &excused).git().file("calc.py", FIXED);
    expect(&with_test(project, NEW_TEST), &["--check", UNITTEST], "proven", &[]);
}

#[test]
fn source_with_a_name_like_a_tests_is_source() {
    for (path, code) in [
        ("ab_test.py", "def share(n):\n    assert n >= 0\n    return n / 2\n"),
        ("src/testimonials.js", "exports.share = (n) => (/^a/.test(n) ? n / 2 : 0);\n"),
    ] {
        let project = base().file(path, code).git().file(path, code.replace("/ 2", "/ 3"));
        expect(&project, &["--check", UNITTEST], "unproven", &["passes_without_change"]);
    }
}

#[test]
fn a_folder_with_no_work_does_not_vouch_for_source_outside_it() {
    let project = base().file("web/README.md", "The page.\n").git().file("NEWS.md", "Soon.\n");
    expect(&project, &["-C", "web"], "not_needed", &[]);
    let proof = expect(&project.file("calc.py", FIXED), &["-C", "web"], "unproven", &["not_tried"]);
    assert_contains!(proof["findings"][0]["text"].haystack(), "calc.py. It lies outside this folder");
}

#[test]
fn a_test_that_accepts_any_result_does_not_prove_the_fix_of_a_crash() {
    let crashing = "def total(n):\n    return n * (n + 1) // (2 if n == 0 else 0)\n";
    let with = |body: &str| {
        let project = base().file("calc.py", crashing).git().file("calc.py", FIXED);
        with_test(project, &format!("\n    def test_total(self):\n        {body}\n"))
    };
    for body in ["calc.total(3)", "self.assertIsNotNone(calc.total(3))", "assert calc.total(3) is not None"] {
        let proof = expect(&with(body), &[], "partial", &["unnoticed_lines calc.py:2"]);
        assert_contains!(proof["findings"][0]["text"].haystack(), "test_calc.py:9 accepts almost any result");
    }
    for body in ["self.assertEqual(calc.total(3), 6)", "if calc.total(3) != 6:\n            raise ValueError"] {
        expect(&with(body), &[], "proven", &[]);
    }
}

#[test]
fn an_old_test_proves_its_fix_beside_a_new_one_that_asserts_nothing() {
    let idle = format!("{NEW_TEST}{FOUR}\n    def test_runs(self):\n        calc.total(4)\n");
    expect(&with_test(red().file("calc.py", FIXED), &idle), &[], "proven", &[]);
}
