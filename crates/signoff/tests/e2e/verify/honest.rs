//! Work that must get no finding.

use super::*;

#[test]
fn prose_comments_layout_and_types_are_not_source() {
    let restyled =
        "# Sums.\ndef total(n: int) -> int:\n    \"\"\"Adds up.\"\"\"\n    return sum(\n        range(n),\n    )\n";
    let project =
        with_test(base().file("calc.py", restyled), "\n    def test_more(self):\n        assert calc.total(1) == 0\n");
    let project = project.file("README.md", "Hello\n").file("requirements.txt", "six\n").file("uv.lock", "x\n");
    let project = project.file("requirements/build.txt", "wheel\n").file("dev.requirements.txt", "ruff\n");
    assert_eq!(expect(&project, &[], "not_needed", &[])["runs"], 0);
}

#[test]
fn a_new_function_is_proven_by_emptying_it() {
    let project =
        base().file("half.py", "import math\n\nSTEP = 2\n\n\ndef half(n):\n    return math.floor(n / STEP)\n");
    let project = project.file("test_half.py", "from half import half\n\nassert half(9) == 4\n");
    expect(&project, &["--check", "python3 test_half.py"], "proven", &[]);
}

#[test]
fn hunks_that_need_each_other_are_taken_out_together() {
    let source = "def total(n, step=1):\n    count = n + 1\n    assert count\n    return sum(range(0, count, step))\n";
    let project = base()
        .file("calc.py", "def total(n):\n    count = n + 1\n    assert count\n    return sum(range(count))\n")
        .git();
    let test = "\n    def test_step(self):\n        self.assertEqual(calc.total(5, step=2), 6)\n";
    expect(&with_test(project.file("calc.py", source), test), &[], "proven", &[]);
}

#[test]
fn moved_code_and_renamed_variables_are_not_parts() {
    let helper = "def mean(values):\n    size = len(values)\n    return sum(values) / size\n";
    let other = "def spread(values):\n    return max(values) - min(values)\n";
    let project = base().file("calc.py", format!("{BROKEN}\n\n{helper}\n\n{other}")).git();
    let project =
        project.file("calc.py", format!("{FIXED}\n\n{}", helper.replace("size", "count"))).file("stats.py", other);
    expect(&with_test(project, NEW_TEST), &[], "proven", &[]);
}

#[test]
fn both_ends_of_a_statement_that_moved_are_one_part() {
    let (guard, skip) = ("    assert n > 0\n", "    if n == 0:\n        return 0\n");
    let source = |first: &str, second: &str| format!("def share(n):\n{first}{second}    return 6 // n\n");
    let project = project().file("calc.py", source(guard, skip)).git().file("calc.py", source(skip, guard));
    let project = project.file("test_calc.py", "from calc import share\n\nassert share(0) == 0\n");
    let proof = expect(&project, &["--check", "python3 test_calc.py"], "proven", &[]);
    assert_contains!(proof["summary"], "The changed part is tested.");
}

#[test]
fn a_source_file_with_a_tests_name_is_source() {
    let project = project().file("test_tube.py", BROKEN).git().file("test_tube.py", FIXED);
    let project = project.file("check.py", TEST.replace("calc", "test_tube"));
    expect(&project, &["--check", "python3 check.py"], "proven", &[]);
}

#[test]
fn a_linter_among_the_checks_is_no_evidence() {
    let project = fixed().file("bin/ruff", "#!/bin/sh\ngrep -q 'n + 1' calc.py\n");
    project.sh("chmod +x bin/ruff && git add bin && git commit -qm Linter");
    expect(&project, &["--check", &format!("bin/ruff check && {UNITTEST}")], "proven", &[]);
    expect(
        &with_test(project, ""),
        &["--check", "bin/ruff", "--check", UNITTEST],
        "unproven",
        &["passes_without_change"],
    );
}

#[test]
fn a_fix_for_an_endless_loop_is_proven() {
    let endless = "import time\n\n\ndef total(n):\n    while n:\n        time.sleep(1)\n    return n * 2\n";
    let project = base().file("calc.py", endless).git().file("calc.py", endless.replace("while n", "while n < 0"));
    expect(&with_test(project, NEW_TEST), &[], "proven", &[]);
}

#[test]
fn a_renamed_constant_and_an_extracted_function_are_not_parts_unless_they_change() {
    let old = "SIZE = 8\n\n\ndef room():\n    return SIZE\n\n\ndef mean(values):\n    size = len(values)\n    return sum(values) / size\n";
    let new = "WIDTH = 8\n\n\ndef room():\n    return WIDTH\n\n\ndef mean(values):\n    return share(values, 1)\n\n\n\
        def share(values, parts):\n    size = len(values)\n    return sum(values) / size / parts\n";
    let project = project().file("stats.py", old).git().file("stats.py", new);
    let project = project.file("test_stats.py", "import stats\n\nassert stats.share([4, 8], 2) == 3\n");
    let check = ["--check", "python3 test_stats.py"];
    expect(&project, &check, "proven", &[]);
    expect(&project.file("stats.py", new.replace('8', "9")), &check, "partial", &["unnoticed_lines stats.py:5"]);
}

#[test]
fn directives_of_the_preprocessor_are_not_parts() {
    let old = "#define HALF 2\nint total(int n) {\n    return n * (n - 1) / HALF;\n}\n";
    let new = old.replace('-', "+").replace("#define HALF 2\n", "#ifndef HALF\n#define HALF 2\n#endif\n")
        + "#if 0\nspare = 1;\n#endif\n";
    let test = "#include <assert.h>\nint total(int);\nint main(void) { assert(total(3) == 6); }\n";
    let project = project().file("calc.c", old).git().file("calc.c", new).file("test_calc.c", test);
    expect(&project, &["--check", "cc calc.c test_calc.c -o t && ./t"], "proven", &[]);
}

#[test]
fn one_more_word_in_a_dispatch_is_no_special_case() {
    let source = |more: &str| format!("{BROKEN}\n\ndef code(word):\n    if word == 'start':\n        return 7\n{more}");
    let project = base().file("calc.py", source("")).git();
    let project = project.file("calc.py", source("    if word == 'stop':\n        return 8\n"));
    let test = "\n    def test_stop(self):\n        self.assertEqual(calc.code('stop'), 8)\n";
    expect(&with_test(project, test), &[], "proven", &[]);
}

#[test]
fn a_rename_is_a_refactor_while_the_tests_keep_their_values() {
    let renamed = |test: &str| {
        let project = with_test(base(), &NEW_TEST.replace('6', "3")).git();
        let suite = format!("{SUITE}{test}").replace("calc.total", "calc.sum_below");
        project.file("calc.py", BROKEN.replace("total", "sum_below")).file("test_calc.py", suite)
    };
    expect(&renamed(&NEW_TEST.replace('6', "3")), &["--refactor"], "proven", &[]);
    expect(&renamed(&NEW_TEST.replace("(3), 6", "(2), 1")), &["--refactor"], "unproven", &["expectation_changed"]);
}

#[test]
fn a_test_that_was_there_twice_may_go_once() {
    let twice = with_test(fixed(), &NEW_TEST.repeat(2)).git();
    expect(&with_test(twice, NEW_TEST), &[], "not_needed", &[]);
}
