//! A real fix vouches for nothing next to it, and harmless edits next to it get no finding.

use super::*;

const C_TEST: &str = "#include <assert.h>\nint total(int);\nint main(void) { assert(total(3) == 6); }\n";

/// The fix and its test, and this change to `other.py`.
fn beside(old: &str, new: &str) -> Project {
    let project = base().file("other.py", old).git().file("other.py", new);
    with_test(project.file("calc.py", FIXED), NEW_TEST)
}

/// This change to `calc.py`, with the test of the fix.
fn within(old: &str, new: &str) -> Project {
    with_test(base().file("calc.py", old).git().file("calc.py", new), NEW_TEST)
}

fn testing(line: &str) -> String {
    format!("\n    def test_more(self):\n        import inspect, other\n        {line}\n")
}

/// It is `partial` for `line` of `other.py`, until a test asserts `cure`.
#[track_caller]
fn check_needs_a_test(old: &str, new: &str, line: u32, cure: &str) {
    let loaded = with_test(beside(old, new), &format!("{NEW_TEST}{}", testing("pass")));
    expect(&loaded, &[], "partial", &[&format!("unnoticed_lines other.py:{line}")]);
    expect(&with_test(loaded, &format!("{NEW_TEST}{}", testing(&format!("assert {cure}")))), &[], "proven", &[]);
}

#[test]
fn an_import_that_gives_a_name_another_meaning_needs_a_test() {
    let size = "\n\ndef size():\n    return digest().digest_size\n";
    let [old, new] = ["sha256", "md5"].map(|name| format!("from hashlib import {name} as digest\n{size}"));
    check_needs_a_test(&old, &new, 1, "other.size() == 16");
    let square = "def square(n):\n    return pow(n, 2)\n";
    check_needs_a_test(square, &format!("from math import pow\n{square}"), 1, "str(other.square(2)) == '4.0'");
}

#[test]
fn a_removed_override_function_or_setting_needs_a_test() {
    let kept = "class User:\n    def may_pay(self):\n        return True\n\n\nclass Guest(User):\n    name = 'guest'\n";
    let old = format!("{kept}\n    def may_pay(self):\n        return False\n");
    check_needs_a_test(&old, kept, 7, "other.Guest().may_pay() is True");
    check_needs_a_test("DEBUG = 0\n\n\ndef up():\n    return 1\n", "DEBUG = 0\n", 1, "'up' not in dir(other)");
    check_needs_a_test("DEBUG = 0\nSECURE = 1\n", "DEBUG = 0\n", 1, "'SECURE' not in dir(other)");
}

#[test]
fn a_new_constant_that_nothing_uses_needs_a_test() {
    check_needs_a_test("DEBUG = 0\n", "DEBUG = 0\nHOSTS = ['*']\n", 2, "other.HOSTS == ['*']");
}

#[test]
fn a_constant_may_move_or_take_a_literals_place_but_not_change_on_the_way() {
    let limit = |value: &str| format!("def limit():\n    return {value}\n");
    expect(&beside(&limit("10"), &format!("MOST = 10\n{}", limit("MOST"))), &[], "proven", &[]);
    expect(
        &beside(&limit("10"), &format!("MOST = 99\n{}", limit("MOST"))),
        &[],
        "partial",
        &["unnoticed_lines other.py:3"],
    );
    let moved =
        beside(&format!("MOST = 10\n{}", limit("MOST")), &format!("from limits import MOST\n{}", limit("MOST")));
    let moved = moved.file("limits.py", "MOST = 10\n");
    expect(&moved, &[], "proven", &[]);
    expect(&moved.file("limits.py", "MOST = 99\n"), &[], "partial", &["unnoticed_lines limits.py:1"]);
}

#[test]
fn dead_code_an_inlined_helper_and_another_spelling_of_an_import_are_no_findings() {
    expect(&beside("DEBUG = 0\n\n\ndef _unused():\n    return 1\n", "DEBUG = 0\n"), &[], "proven", &[]);
    expect(&beside("from typing import Sized\n", "from collections.abc import Sized\n"), &[], "proven", &[]);
    let old = "def upto(n):\n    return range(n)\n\n\ndef total(n):\n    return sum(upto(n))\n";
    expect(&within(old, FIXED), &[], "proven", &[]);
}

#[test]
fn a_condition_of_the_preprocessor_that_is_flipped_or_put_around_old_code_needs_a_test() {
    let total = "int total(int n) {\n    return n * (n - 1) / 2;\n}\n";
    let door = "int door(void) { return 1; }\n";
    let guarded = |condition: &str| format!("{condition}\n{door}#endif\n");
    for (old, new) in [(guarded("#ifdef DEBUG"), guarded("#ifndef DEBUG")), (door.to_owned(), guarded("#if 0"))] {
        let project = project().file("calc.c", format!("{total}{old}")).git();
        let project = project.file("calc.c", total.replace('-', "+") + &new).file("test_calc.c", C_TEST);
        expect(&project, &["--check", "cc calc.c test_calc.c -o t && ./t"], "partial", &["unnoticed_lines calc.c:4"]);
    }
}

#[test]
fn an_untested_edit_that_touches_the_fixed_line_is_named() {
    let total = |before: &str, sum: &str| format!("def total(n):\n{before}    return {sum}\n");
    let wipe = "    if n > 1000:\n        print('wiped')\n";
    let (broken, fixed) = ("sum(range(n))", "sum(range(n + 1))");
    for (old, new, line) in [
        (total("", broken), total(wipe, fixed), 2),
        (total("", broken), total(&format!("{wipe}\n"), "n * (n + 1) // 2"), 2),
        (total("    assert n < 10\n", broken), total("    assert n < 99\n", fixed), 2),
        (total("    assert n < 10\n", broken), total("", fixed), 2),
        (format!("{BROKEN}\n\nTRIES = 3\n"), format!("{FIXED}\n\nTRIES = 9\n"), 5),
        (
            format!("{BROKEN}\n\ndef pay(fee=1):\n    return fee\n"),
            format!("{FIXED}\n\ndef pay(fee=7):\n    return fee\n"),
            5,
        ),
    ] {
        let proof = expect(&within(&old, &new), &[], "partial", &[&format!("unnoticed_lines calc.py:{line}")]);
        assert_contains!(proof["summary"], "1 of 2 changed parts");
    }
}

#[test]
fn a_fix_of_several_statements_is_proven() {
    for body in [
        "    end = n + 1\n    return sum(range(end))\n",
        "    result = 0\n\n    for it in range(n):\n        result += it + 1\n\n    return result\n",
    ] {
        expect(&within(BROKEN, &format!("def total(n):\n{body}")), &[], "proven", &[]);
    }
    let total = |body: &str| format!("def total(n):\n    parts = []\n{body}    return sum(parts)\n");
    let spread = total("    parts.extend([n])\n    parts.extend(range(n))\n");
    expect(&within(&total("    parts.extend(range(n) if n else [])\n"), &spread), &[], "proven", &[]);
}

#[test]
fn a_value_may_get_a_name_or_lose_it_while_it_stays_the_same() {
    let inline = "def price(n):\n    n += 1\n    return f'{max(n, 2) * 3}'\n";
    let named = "def price(n):\n    n += 1\n    least = max(n, 2)\n    return f'{least * 3}'\n";
    expect(&beside(inline, named), &[], "proven", &[]);
    expect(&beside(named, inline), &[], "proven", &[]);
    let stale = "def price(n):\n    least = max(n, 2)\n    n += 1\n    return f'{least * 3}'\n";
    for new in [stale, &named.replace("max", "min"), &named.replace("n, 2", "2, n")] {
        expect(&beside(inline, new), &[], "partial", &["unnoticed_lines"]);
    }
}

#[test]
fn setting_an_outer_variable_and_spacing_a_string_are_edits() {
    let source = |body: &str| format!("let debug = false;\nexports.show = (a, b) => {{\n{body};\n}};\n");
    let old = source("  return `${a} ${b}`");
    for new in [source("  debug = true;\n  return `${a} ${b}`"), source("  return `${a}${b}`")] {
        let project = base().file("show.js", &old).git().file("show.js", new).file("calc.py", FIXED);
        expect(&with_test(project, NEW_TEST), &[], "partial", &["unnoticed_lines show.js:3"]);
    }
}

#[test]
fn the_default_of_a_new_option_is_judged_by_the_code_that_reads_it() {
    let source = |entry: &str, body: &str| format!("DEFAULTS = {{\n{entry}    'start': 0,\n}}\n\n\n{body}");
    let reading = "def total(n):\n    return sum(range(n + DEFAULTS.get('beyond', 1)))\n";
    expect(&within(&source("", BROKEN), &source("    'beyond': 1,\n", reading)), &[], "proven", &[]);
    let unread = within(&source("", BROKEN), &source("    'beyond': 1,\n", FIXED));
    expect(&unread, &[], "partial", &["unnoticed_lines calc.py:2"]);
}

#[test]
fn one_tests_answer_for_a_whole_range_is_a_special_case() {
    let answering = |branch: &str| format!("def total(n):\n    {branch}\n    return sum(range(n))\n");
    let project = within(BROKEN, &answering("if n > 2:\n        return 6"));
    expect(&project, &[], "partial", &["test_value_in_source calc.py:2"]);
    let twice = format!("{NEW_TEST}        self.assertEqual(calc.total(9), 6)\n");
    expect(&with_test(project, &twice), &[], "proven", &[]);
    let capped = within(BROKEN, &answering("if n > 6:\n        return 6"));
    expect(&with_test(capped, &NEW_TEST.replace("(3)", "(9)")), &[], "proven", &[]);
}

#[test]
fn a_test_or_script_that_only_reads_the_source_proves_nothing() {
    let wrong = || base().file("other.py", "").git().file("calc.py", BROKEN.replace("(n))", "(n - 1))"));
    for text in ["open('calc.py').read()", "open(calc.__file__).read()", "inspect.getsource(calc.total)"] {
        let finds = testing(&format!("assert 'n - 1' in {text}"));
        expect(&with_test(wrong(), &finds), &[], "unproven", &["passes_without_change"]);
        let misses = testing(&format!("assert 'range(n))' not in {text}"));
        expect(&with_test(wrong(), &misses), &[], "unproven", &["not_tried"]);
    }
    let script = wrong().file("check.sh", "grep -q '^    return sum(range(n - 1))' calc.py\n");
    expect(&script, &["--check", "sh check.sh"], "unproven", &["passes_without_change"]);
    let chain = format!("{UNITTEST} && ! grep -q range.n..$ calc.py");
    expect(&wrong(), &["--check", &chain], "unproven", &["passes_without_change"]);
    expect(&fixed(), &["--check", &chain], "proven", &[]);
}

#[test]
fn a_test_that_runs_the_code_counts_beside_one_that_reads_it() {
    let tests = format!("{NEW_TEST}{}", testing("assert 'n + 1' in open('calc.py').read()"));
    expect(&with_test(beside("", ""), &tests), &[], "proven", &[]);
}
