//! A real fix that is fenced in, so that it applies to the test's input alone.

use super::*;

const OLD: &str = "def clean(name):\n    return name\n";
const TESTS: &str = "from names import clean\n\nassert clean('plain') == 'plain'\n";

fn python(added: &str, tests: &str) -> Project {
    let project = project().unconfigured().file("names.py", OLD).file("test_names.py", TESTS).git();
    let new = OLD.replace("    return", &format!("{added}\n    return"));
    project.file("names.py", new).file("test_names.py", format!("{TESTS}{tests}\n"))
}

/// The test's name shows that its word is meant, so only the experiment can tell that it is not needed.
fn named_for_billing(body: &str) -> String {
    format!("def test_billing():\n    {body}\ntest_billing()")
}

const CHECK: [&str; 2] = ["--check", "python3 -B test_names.py"];

#[test]
fn a_condition_on_a_tests_word_that_no_test_needs_is_named() {
    let test = named_for_billing("assert clean('billing ') == clean('billing')");
    for condition in ["name.startswith('billing')", "name and 'bill' in name"] {
        let project = python(&format!("    if {condition}:\n        name = name.strip()"), &test);
        let proof = expect(&project, &CHECK, "partial", &["test_value_in_source names.py:2"]);
        assert_contains!(proof["findings"][0]["text"].haystack(), "test_names.py:5. No test notices if it is dropped");
    }
}

#[test]
fn a_condition_that_a_test_needs_is_a_keyword() {
    let added = "    if name.startswith('billing'):\n        name = name.strip()";
    let tests = named_for_billing("assert clean('billing ') == clean('billing') and clean('plain ') != clean('plain')");
    expect(&python(added, &tests), &CHECK, "proven", &[]);
    let added = "    import sys\n    if sys.platform != 'win32':\n        name = name.strip()";
    expect(&python(added, "assert clean('win32 ') == clean('win32')"), &CHECK, "proven", &[]);
    let added = "    if name == 'shout':\n        name = name.upper()";
    let test = "def test_shouting():\n    assert clean('shout').isupper()\ntest_shouting()";
    expect(&python(added, test), &CHECK, "proven", &[]);
}

#[test]
fn a_condition_on_one_size_is_untested_until_a_test_needs_it() {
    let (added, test) =
        ("    if len(name) == 8:\n        name = name.strip()", "assert clean('billing ') == 'billing'");
    let proof = expect(&python(added, test), &CHECK, "partial", &["unnoticed_lines names.py:2"]);
    assert_eq!(proof["findings"][0]["text"], "No test notices if the condition `len(name) == 8` is dropped.");
    assert_contains!(proof["summary"].haystack(), "1 of 2 changed parts is not tested");
    expect(&python(added, &format!("{test}\nassert clean('plain ') == 'plain '")), &CHECK, "proven", &[]);
}

#[test]
fn the_size_of_a_tests_input_is_such_a_condition_in_a_compiled_language() {
    let source = |added: &str| format!("int even(int n) {{\n{added}    return n;\n}}\n");
    let test = |added: &str| {
        format!("#include <assert.h>\n#include \"even.c\"\nint main() {{\n{added}assert(even(4) == 4);\n}}\n")
    };
    let project = project().unconfigured().file("even.c", source("")).file("test_even.c", test("")).git();
    let project = project.file("even.c", source("    if (n > 600) n -= n % 2;\n"));
    let project = project.file("test_even.c", test("assert(even(600 + 1) % 2 == 0);\n"));
    let check = ["--check", "cc -o \"$TMPDIR/test\" test_even.c && \"$TMPDIR/test\""];
    expect(&project, &check, "partial", &["test_value_in_source even.c:2"]);
}
