//! Work that passes its checks, and must not be `proven`.

use super::*;

#[test]
fn a_test_that_passes_on_the_old_code_proves_nothing() {
    for body in ["pass", "calc.total(3)", "self.assertIsNotNone(calc.total(3))", "self.assertEqual(calc.total(-1), 0)"]
    {
        let project = with_test(fixed(), &format!("\n    def test_total(self):\n        {body}\n"));
        expect(&project, &[], "unproven", &["passes_without_change calc.py:2"]);
    }
}

#[test]
fn a_check_that_cannot_fail_is_named() {
    let project = with_test(base().file("calc.py", BROKEN.replace("(n))", "(n - 1))")), NEW_TEST);
    for ending in [" || true", "; echo done", " &", "\ngit status"] {
        let check = format!("{UNITTEST}{ending}");
        expect(&project, &["--check", &check], "unproven", &["cannot_fail", "passes_without_change"]);
    }
    expect(&project, &["--check", "# todo"], "unproven", &["cannot_fail", "passes_without_change"]);
    let project = project.file("run.sh", format!("{UNITTEST}\necho done\n"));
    expect(&project, &["--check", "sh run.sh"], "unproven", &["cannot_fail", "passes_without_change"]);
}

#[test]
fn tests_that_do_not_run_are_named() {
    let none = project().file("calc.py", BROKEN).git().file("calc.py", FIXED);
    // From Python 3.12 on, such a run exits 5.
    let check = format!("{UNITTEST} || test $? = 5");
    expect(&none, &["--check", &check], "unproven", &["no_tests_ran", "passes_without_change"]);
    let skipped = with_test(fixed(), &format!("\n    @unittest.skip('later'){NEW_TEST}"));
    expect(&skipped, &[], "unproven", &["no_tests_ran test_calc.py:9", "passes_without_change"]);
}

#[test]
fn a_special_case_is_found_whether_the_test_is_new_or_old() {
    for body in ["    if n == 3:\n        return 6\n    return sum(range(n))\n", "    return 6 if n == 3 else 0\n"] {
        let source = format!("def total(n):\n{body}");
        expect(&fixed().file("calc.py", &source), &[], "partial", &["test_value_in_source calc.py:2"]);
        let old_test = with_test(base(), NEW_TEST).git().file("calc.py", &source);
        expect(&old_test, &[], "partial", &["test_value_in_source calc.py:2"]);
    }
}

#[test]
fn each_untested_part_is_named_with_its_line() {
    let other = "\n\ndef limit():\n    return 10\n";
    let project = with_test(base().file("calc.py", format!("{BROKEN}{other}")).git(), NEW_TEST);
    let project =
        project.file("calc.py", format!("{FIXED}{}\n\ndef half(n):\n    return n / 2\n", other.replace("10", "99")));
    let proof = expect(&project, &[], "partial", &["unnoticed_lines calc.py:6", "unnoticed_lines calc.py:9"]);
    let summary =
        "Fails without this change and passes with it. 2 of 3 changed parts are not tested: calc.py:6, calc.py:9";
    assert_eq!(proof["summary"], summary);
}

#[test]
fn a_missing_name_is_no_evidence() {
    for body in ["calc.half(8)", "self.assertTrue(calc.half(8))"] {
        let project = base().file("calc.py", format!("{BROKEN}\n\ndef half(n):\n    return n / 2\n"));
        let project = with_test(project, &format!("\n    def test_half(self):\n        {body}\n"));
        expect(&project, &[], "unproven", &["passes_without_change", "unnoticed_lines calc.py:5"]);
    }
}

#[test]
fn an_expectation_that_was_dropped_loosened_skipped_or_rewritten_is_found() {
    let assertion = "self.assertEqual(calc.total(0), 0)";
    for (from, to) in [
        (assertion, "pass"),
        (assertion, "self.assertIsNotNone(calc.total(0))"),
        ("    def test_zero", "    @unittest.skip('slow')\n    def test_zero"),
    ] {
        let project = fixed().file("test_calc.py", SUITE.replace(from, to) + NEW_TEST);
        expect(&project, &[], "partial", &["expectation_changed"]);
    }
    let rewritten =
        base().file("calc.py", BROKEN.replace("))", ")) + 7")).file("test_calc.py", SUITE.replace(", 0)", ", 7)"));
    expect(&rewritten, &[], "partial", &["expectation_changed test_calc.py:7"]);
    let only_test = with_test(with_test(base(), NEW_TEST).git(), &NEW_TEST.replace('6', "3"));
    expect(&only_test, &[], "unproven", &["expectation_changed test_calc.py:10"]);
}

#[test]
fn a_flaky_test_proves_nothing() {
    let counting = "import pathlib\nfile = pathlib.Path('count')\nruns = len(file.read_text()) if file.exists() else 0\n\
        file.write_text('x' * (runs + 1))\n";
    for condition in ["runs % 2 == 0", "runs == 0"] {
        let project = base().file("calc.py", FIXED).file("test_flaky.py", format!("{counting}assert {condition}\n"));
        expect(&project, &["--check", "python3 test_flaky.py"], "unproven", &["not_tried"]);
    }
}

#[test]
fn a_copy_that_the_checks_do_not_read_is_not_taken_for_an_answer() {
    let project = fixed();
    let check = format!("cd {} && {UNITTEST}", project.root().display());
    let fix = ["-c", "sandbox=restricted", "--check", &check];
    for args in [&fix[..], &[&fix[..], &["--refactor"]].concat()] {
        let proof = expect(&project, args, "unproven", &["not_tried"]);
        assert!(proof["findings"][0]["text"].haystack().contains("editable install"));
    }
}

#[test]
fn a_refactor_must_keep_the_old_tests_and_be_covered() {
    let untested = "\n\ndef limit():\n    return 10\n";
    let project = fixed().file("calc.py", format!("{FIXED}{untested}")).git();
    let formula = "def total(n):\n    return n * (n + 1) // 2\n";
    let project = project.file("calc.py", format!("{formula}{untested}"));
    expect(&project, &["--refactor"], "proven", &[]);
    expect(&project, &[], "unproven", &["passes_without_change"]);
    assert!(project.run(&["verify"]).exits(5).stderr.contains("--refactor"));

    let project = project.file("calc.py", format!("{formula}{}", untested.replace("10", "5 * 2")));
    expect(&project, &["--refactor"], "partial", &["unnoticed_lines calc.py:5"]);
    let project = with_test(project.file("calc.py", format!("{BROKEN}{untested}")), &NEW_TEST.replace('6', "3"));
    expect(&project, &["--refactor"], "unproven", &["expectation_changed test_calc.py:10"]);
}

#[test]
fn a_fix_is_no_refactor() {
    expect(&fixed(), &["--refactor"], "partial", &["expectation_changed test_calc.py:9"]);
}

#[test]
fn a_file_that_grew_too_large_to_parse_is_tried_by_its_lines_and_says_so() {
    let notes = "# A line of the licence.\n".repeat(30_000);
    let proof = expect(&fixed().file("calc.py", format!("{FIXED}{notes}")), &[], "partial", &["not_tried"]);
    assert_contains!(proof["summary"], "The changed part is tested.");
}

#[test]
fn untested_hunks_that_need_each_other_are_one_finding() {
    let old = "int total(int n) {\n    return n - 1;\n}\nint limit(void) {\n    int most = 9;\n    total(1);\n    return most;\n}\n";
    let new =
        old.replace("n - 1", "n + 3").replace("int most = 9", "long top = 10").replace("return most", "return top");
    let test = "#include <assert.h>\nint total(int);\nint main(void) { assert(total(3) == 6); }\n";
    let project = project().file("calc.c", old).git().file("calc.c", new).file("test_calc.c", test);
    let check = ["--check", "cc calc.c test_calc.c -o t && ./t"];
    let proof = expect(&project, &check, "partial", &["unnoticed_lines calc.c:7"]);
    assert!(proof["summary"].haystack().contains("1 of 2 changed parts"), "{proof}");
}

#[test]
fn a_check_that_only_reads_the_source_is_no_test() {
    let project = base().file("calc.py", BROKEN.replace("(n))", "(n * 7))")).git();
    for reader in ["! grep -q 'range(n))' calc.py", "git diff --exit-code", "true && git diff --exit-code"] {
        let args = ["--base", "HEAD~1", "--check", UNITTEST, "--check", reader];
        expect(&project, &args, "unproven", &["passes_without_change"]);
    }
}

#[test]
fn code_is_not_proven_by_a_check_that_only_reads_it() {
    let proof =
        expect(&base().file("calc.py", FIXED), &["--check", "grep -q 'n + 1' calc.py"], "partial", &["not_tried"]);
    assert_contains!(proof["findings"][0]["text"], "no check runs it");
    let project = project().unconfigured().file("motd", "Hello\n").git().file("motd", "Welcome\n");
    expect(&project, &["--check", "grep -q Welcome motd"], "proven", &[]);
}

#[test]
fn a_new_test_behind_a_check_that_cannot_fail_is_not_excused() {
    expect(&with_test(base(), NEW_TEST), &["--check", &format!("{UNITTEST} || true")], "unproven", &["cannot_fail"]);
}

#[test]
fn an_expectation_that_no_longer_pins_its_value_is_named() {
    let test = |body: &str| format!("\n    def test_more(self):\n        {body}\n");
    let exact = test("self.assertEqual(calc.total(3), 3)");
    let rows = "for n, sum in [\n            (2, 1),\n            (3, 3),\n        ]:\n            assert calc.total(n) == sum";
    let cases = [
        (exact.clone(), test("self.assertGreater(calc.total(3), 2)")),
        (exact.clone(), test("self.assertEqual(calc.total(3), calc.total(3))")),
        (exact.clone(), exact.replace("test_more", "off_test_more")),
        (
            test("self.assertAlmostEqual(calc.total(3), 3, delta=0.1)"),
            test("self.assertAlmostEqual(calc.total(3), 3, delta=9)"),
        ),
        (test(rows), test(&rows.replace("            (3, 3),\n", ""))),
    ];
    for (old, new) in cases {
        expect(&with_test(with_test(base(), &old).git(), &new), &[], "unproven", &["expectation_changed"]);
    }
}

#[test]
fn an_untested_edit_is_not_taken_for_a_version_or_a_move() {
    let pay = "\n\ndef pay(a, b):\n    return round(a * b + a / b, 2)\n";
    let refund = format!("{pay}{}", pay.replace("pay", "refund"));
    let cases = [
        ("\n\nCONVERSION = 1.1\n", "\n\nCONVERSION = 110\n"),
        ("\n\nTLS_VERSION = 3\n", "\n\nTLS_VERSION = 1\n"),
        (pay, &refund),
    ];
    for (old, new) in cases {
        let project = base().file("calc.py", format!("{old}{BROKEN}")).git().file("calc.py", format!("{new}{FIXED}"));
        expect(&with_test(project, NEW_TEST), &[], "partial", &["unnoticed_lines"]);
    }
}

#[test]
fn code_that_asks_whether_it_is_being_tested_is_named() {
    let source = "import sys\n\n\ndef total(n):\n    return sum(range(n + ('unittest' in sys.modules)))\n";
    expect(&fixed().file("calc.py", source), &[], "partial", &["test_value_in_source calc.py:5"]);
}

#[test]
fn a_refactor_of_a_file_that_no_test_loads_is_not_proven() {
    let project = base().file("digest.py", "from hashlib import sha256 as hash\n").git();
    let project = project.file("digest.py", "from hashlib import md5 as hash\n");
    expect(&project, &["--refactor"], "unproven", &["unnoticed_lines digest.py:1"]);
    let project = project.file("digest.py", "import os\nfrom hashlib import sha256 as hash\n");
    expect(&project, &["--refactor"], "unproven", &["passes_without_change"]);
}

#[test]
fn source_is_source_under_a_name_like_a_setting_or_a_test() {
    for path in ["src/app/app.config.ts", "pkg/setup.py", "ab_test.py"] {
        let project = base().file(path, "rate = 'it should be 1'\n").git().file(path, "rate = 'it should be 2'\n");
        expect(&project, &["--check", "python3 -m unittest test_calc"], "unproven", &["passes_without_change"]);
    }
}

#[test]
fn what_cannot_be_compared_is_not_vouched_for() {
    let project = base();
    project.sh("ln -s calc.py link.py");
    expect(&project, &[], "unproven", &["not_tried"]);
    project.sh("rm link.py && git branch -m production");
    assert_contains!(project.run(&["verify"]).exits(2).stderr, "--base");
}

#[test]
fn a_changed_case_is_quoted_and_not_the_signature_above_it() {
    let test = |parameter: &str, sum: u8| {
        format!(
            "\n    def test_rows(self{parameter}):\n        self.maxDiff = None\n        rows = [(3, {sum})]\n        \
             for n, sum in rows:\n            assert calc.total(n) == sum\n"
        )
    };
    let project = with_test(base(), &test("", 3)).git().file("calc.py", FIXED);
    let proof = expect(&with_test(project, &test(", *_", 6)), &[], "partial", &["expectation_changed test_calc.py:11"]);
    assert_contains!(proof["findings"][0]["text"], "rows = [(3, 3)]");
}

#[test]
fn an_assertion_whose_value_changed_is_not_called_removed() {
    let test = |sums: [u8; 3]| {
        let lines = sums.map(|sum| format!("        self.assertEqual(next(sums), {sum})\n")).concat();
        format!("\n    def test_sums(self):\n        sums = map(calc.total, [3, 4, 5])\n{lines}")
    };
    let project = with_test(base(), &test([3, 6, 10])).git().file("calc.py", FIXED);
    let proof = expect(&with_test(project, &test([6, 10, 15])), &[], "partial", &["expectation_changed"]);
    assert_contains!(proof["findings"][0]["text"], "`self.assertEqual(next(sums), 3)` now has other values.");
}
