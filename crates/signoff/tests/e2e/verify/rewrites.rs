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
    let chains = ("return min(words).strip().lower()", "return min(words).lstrip().title().swapcase()");
    for (old, new) in [(escaped, plain), (plain, escaped), (plain, "return max(words)"), chains] {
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
fn a_string_or_a_loop_may_be_tidied_but_not_changed() {
    let looped = "found = 0\n    for word in words:\n        found += len(word)\n    return found";
    for (old, new, result, is_same) in [
        ("return 'Hi, %s!' % words", "return f'Hi, {words}!'", "'Hi, a!'", true),
        ("return 'Hi, ' + words + '!'", "return f'Hi, {words}!'", "'Hi, a!'", true),
        ("return 'Hi, {}!'.format(words)", "return f'Hi, {words.strip()}!'", "'Hi, a!'", false),
        ("return 'Hi, {words}'[:2]", "return f'Hi, {words}'[:2]", "'Hi'", false),
        (looped, "return sum(len(word) for word in words)", "1", true),
        (looped, "return sum(len(word) for word in words if word)", "1", false),
    ] {
        let project = beside(&show(old), &show(new), &format!("other.show('a') == {result}"));
        let proof = proof_of(&project, &[], if is_same { 0 } else { 5 });
        assert_contains!(proof["summary"], if is_same { "Rewritten" } else { "not tested: other.py" });
    }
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
fn lines_may_go_that_a_newly_called_function_holds_or_that_a_return_now_precedes() {
    let other = |body: &str| {
        format!("def find(name):\n    name = name.strip()\n    return name or None\n\n\ndef has(name):\n{body}")
    };
    let held = other("    name = name.strip()\n    return bool(name)\n");
    expect(
        &beside(&held, &other("    return bool(find(name))\n"), "other.has('a')"),
        &[],
        "partial",
        &["unnoticed_lines"],
    );

    let source = |start: &str, more: &str, end: &str| {
        format!("def total(n):\n    {start}(\n        range(n{more})\n    )\n{end}")
    };
    let project = base().file("calc.py", source("found = sum", "", "    print(found)\n    return found\n")).git();
    expect(&with_test(project.file("calc.py", source("return sum", " + 1", "")), NEW_TEST), &[], "proven", &[]);
}

#[test]
fn a_new_field_may_start_as_false_but_not_as_true() {
    let door = |field: &str, knock: &str| {
        format!(
            "module.exports = class {{\n  constructor() {{\n    this.size = 1;\n{field}  }}\n  knock() {{\n{knock}    return 1;\n  }}\n}};\n"
        )
    };
    let knock = "    if (this.known === 'yes') return 2;\n    this.known = 'yes';\n";
    let test = "const door = new (require('./door'))();\nrequire('assert').equal(door.knock() + door.knock(), 3);\n";
    for (value, verdict, findings) in
        [("false", "proven", &[][..]), ("true", "partial", &["unnoticed_lines door.js:4"])]
    {
        let project = project().file("door.js", door("", "")).git().file("door.test.js", test);
        let project = project.file("door.js", door(&format!("    this.known = {value};\n"), knock));
        expect(&project, &["--check", "node door.test.js"], verdict, findings);
    }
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

#[test]
fn blocks_may_be_nested_another_way_while_each_statement_keeps_its_conditions() {
    let get = |body: &str| format!("import threading\nlock = threading.Lock()\n\n\ndef get(d, k):\n{body}");
    let outside = "    try:\n        with lock:\n            return d[k]\n    except KeyError:\n        return None\n";
    let inside =
        "    with lock:\n        try:\n            return d[k]\n        except KeyError:\n            return None\n";
    let unlocked = "    try:\n        return d[k]\n    except KeyError:\n        with lock:\n            return None\n";
    let nested = "    if d:\n        if k:\n            return d[k]\n";
    let joined = "    if d and k:\n        return d[k]\n";
    let floored = |value: &str| format!("    return d[max(0, {value})]\n");
    for (old, new, is_same) in [
        (outside, inside, true),
        (outside, unlocked, false),
        (nested, joined, true),
        (nested, "    if k and d:\n        return d[k]\n", false),
        (&floored("len(d)"), "    return d[len(d)]\n", true),
        (&floored("k"), "    return d[k]\n", false),
    ] {
        let project = beside(&get(old), &get(new), "other.get({1: 2}, 1) == 2");
        let proof = proof_of(&project, &[], if is_same { 0 } else { 5 });
        assert_contains!(proof["summary"], if is_same { "Rewritten" } else { "not tested: other.py" });
    }
}

#[test]
fn a_guard_that_a_comparison_implies_is_no_finding_and_any_other_is() {
    let source = |sum: &str, condition: &str| {
        format!(
            "exports.total = (n) => {{\n  return {sum};\n}};\nexports.over = (n, limit) => {{\n  if ({condition}) {{\n    \
             return true;\n  }}\n  return false;\n}};\n"
        )
    };
    let test = "const assert = require('assert');\nconst { total, over } = require('./calc');\n\
        assert.equal(total(3), 6);\nassert.equal(over(3, 1), true);\n";
    let project = project().file("calc.js", source("n", "n > limit")).git().file("calc.test.js", test);
    let check = ["--check", "node calc.test.js"];
    let project = project.file("calc.js", source("n * 2", "typeof limit !== 'undefined' && n > limit"));
    expect(&project, &check, "proven", &[]);
    let project = project.file("calc.js", source("n * 2", "limit !== null && n > limit"));
    expect(&project, &check, "partial", &["unnoticed_lines calc.js:5"]);
}

#[test]
fn a_compiled_constant_may_go_unless_others_are_counted_from_it() {
    let go = |members: &str| format!("package other\n\nconst (\n{members})\n");
    for (path, old, new, findings) in [
        ("other.go", go("\tMinute = 60\n\tDay = 24\n"), go("\tDay = 24\n"), &[][..]),
        ("other.rs", "pub const A: u8 = 1;\npub const B: u8 = 2;\n".into(), "pub const B: u8 = 2;\n".into(), &[]),
        ("other.go", go("\tA = iota\n\tB\n\tC\n"), go("\tA = iota\n\tC\n"), &["unnoticed_lines"]),
    ] {
        let project = base().file(path, old).git().file(path, new).file("calc.py", FIXED);
        let verdict = if findings.is_empty() { "proven" } else { "partial" };
        expect(&with_test(project, NEW_TEST), &["--check", UNITTEST], verdict, findings);
    }
}

#[test]
fn a_first_value_that_nothing_reads_may_go() {
    let first = "found = []\n    ";
    let (always, sometimes) =
        ("assert words\n    found = words\n    return found", "if words:\n        found = words\n    return found");
    let without_it = |body: &str| beside(&show(&format!("{first}{body}")), &show(body), "other.show(['a'])");
    expect(&without_it(always), &[], "proven", &[]);
    expect(&without_it(sometimes), &[], "partial", &["unnoticed_lines other.py:5"]);
}

#[test]
fn a_function_that_is_written_anew_may_lose_a_short_cut_but_not_a_check_of_something_else() {
    let rest = "    assert n >= 0\n    found = []\n    it = 0\n    while it < n:\n        found.append(it)\n        it += 1\n    \
        return sum(found)\n";
    let new = "def total(n):\n    assert n >= 0\n    return n * (n + 1) // 2\n";
    for (first, verdict, findings) in [
        ("    if n == 0:\n        return 0\n", "proven", &[][..]),
        ("    if n > 99:\n        raise OverflowError\n", "partial", &["unnoticed_lines"]),
    ] {
        let project = base().file("calc.py", format!("def total(n):\n{first}{rest}")).git().file("calc.py", new);
        expect(&with_test(project, NEW_TEST), &[], verdict, findings);
    }
}

#[test]
fn none_for_a_variable_is_a_rewrite_only_below_a_guard_that_leaves_otherwise() {
    let source = |guard: &str, last: &str| {
        format!(
            "def check(error):\n    if {guard}:\n        raise ValueError(error)\n    print()\n    return [{last}]\n"
        )
    };
    let changed = |guard| beside(&source(guard, "error"), &source(guard, "None"), "other.check(None) == [None]");
    expect(&changed("error is not None"), &[], "proven", &[]);
    expect(&changed("error == 1"), &[], "partial", &["unnoticed_lines other.py:5"]);
}

#[test]
fn declarations_in_another_order_are_a_rewrite_unless_a_value_changed_hands() {
    let source = |declarations: &str, step: &str| {
        format!("exports.sum = function (pair) {{\n{declarations}\n  pair.pop();\n  return a {step} b;\n}};\n")
    };
    let test = "require('node:assert').equal(require('./sum.js').sum([2, 2]), 4);\n";
    for (declarations, verdict, findings) in [
        ("  var b = pair[1];\n  var a = pair[0];", "proven", &[][..]),
        ("  var b = pair[0];\n  var a = pair[1];", "partial", &["unnoticed_lines"]),
    ] {
        let project = project().file("sum.js", source("  var a = pair[0],\n    b = pair[1];", "-")).git();
        let project = project.file("sum.js", source(declarations, "+")).file("sum.test.js", test);
        expect(&project, &["--check", "node --test"], verdict, findings);
    }
}

#[test]
fn old_tests_that_fail_are_blamed_on_the_file_and_the_line_that_failed() {
    let suite = |first: &str, total: u32| {
        let rest = format!("\n    def test_total(self):\n        self.assertEqual(calc.total(3), {total})\n");
        SUITE.replace("calc.total(0)", first) + &rest
    };
    let project = base().file("test_calc.py", suite("calc.total(0)", 3));
    let project = project.file("test_other.py", asserting("calc", "calc.total(0) == 0")).git().file("calc.py", FIXED);
    let project = project.file("test_calc.py", suite("calc.total(n=0)", 6));
    let project = project.file("test_other.py", asserting("calc", "calc.total(n=0) == 0"));
    expect(&project, &[], "partial", &["expectation_changed test_calc.py:10"]);
}

#[test]
fn a_call_that_is_swapped_for_one_with_a_longer_path_is_untested() {
    let source =
        |call: &str| format!("import os\nfrom os.path import exists\n\n\ndef has(name):\n    return {call}(name)\n");
    let project = beside(&source("os.path.isfile"), &source("exists"), "other.has('calc.py') == True");
    expect(&project, &[], "partial", &["unnoticed_lines other.py:6"]);
}
