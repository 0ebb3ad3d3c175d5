//! Checks whose exit code says nothing.

use signoff_gate::shell::CannotFail::{InBackground, NothingRuns, Overwritten, Rescued};
use signoff_gate::shell::cannot_fail;

#[test]
fn a_lost_exit_code_is_found_however_it_is_lost() {
    for (command, why) in [
        ("pytest || true", Rescued),
        ("pytest || :", Rescued),
        ("pytest || exit 0", Rescued),
        ("pytest && echo ok || echo failed", Rescued),
        ("set -e; pytest || true", Rescued),
        ("bash -c 'pytest || true'", Rescued),
        ("(pytest || true) | tail -5", Rescued),
        ("pytest; echo done", Overwritten),
        ("pytest; echo $?", Overwritten),
        ("pytest\ngit status", Overwritten),
        ("pytest > log; cat log", Overwritten),
        ("{ pytest; exit 0; }", Overwritten),
        ("if pytest; then echo ok; else echo bad; fi", Overwritten),
        ("pytest &", InBackground),
        ("pytest & wait", InBackground),
        ("# todo", NothingRuns),
        ("", NothingRuns),
        ("true", NothingRuns),
        ("echo pytest", NothingRuns),
    ] {
        assert_eq!(cannot_fail(command), Some(why), "{command}");
    }
}

#[test]
fn a_check_that_can_fail_is_left_alone() {
    for command in [
        "pytest",
        "pytest && echo done",
        "pytest 2>&1 | tail -5",
        "pytest || exit 1; echo done",
        "pytest || { cat log; false; }",
        "set -euo pipefail\npytest\necho done",
        "pytest; code=$?; rm -f log; exit $code",
        "./server & pytest",
        "pytest & wait $!",
        "rm -f log || true; pytest",
        "! grep -q 'range(n)' calc.py",
        "[[ -f a ]]",
        "ls dist/app.js",
        "make; git diff --exit-code",
        "if pytest; then echo ok; else exit 1; fi",
    ] {
        assert_eq!(cannot_fail(command), None, "{command}");
    }
}
