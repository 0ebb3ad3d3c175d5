//! Checks with pipelines, run by real shells.

use std::process::{Command, Stdio};

use signoff_plan::check_command;

/// `bad` fails with exit code 3 and `good` passes, both after more output than a pipe holds.
const PROGRAMS: &str = "good() { seq 100000; }; bad() { seq 100000 && return 3; }; ";

fn run(shell: &str, check: &str) -> (i32, String) {
    let script = format!("{PROGRAMS}{}", check_command(check));
    let mut command = Command::new(shell);
    let output = command.args(["-c", &script]).env_clear().env("PATH", "/usr/bin:/bin").stdin(Stdio::null());
    let output = output.output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "", "{script}");
    (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
}

#[test]
fn a_failure_inside_a_pipeline_fails_the_check() {
    for check in [
        "X 2>&1 | tail -5",
        "X |& tail -5 >/dev/null",
        "X | head -1",
        "X | cat | head -1 | tee /dev/null",
        "X | grep 1 | tail -1 # é | comment",
        "X | grep nothing | tail -1",
        "X | grep 99999",
        "echo é 日本 && cd . && X | tail -1 && echo done",
        "true\nX |\n  tail -1\n",
        "(cd . && X | tail -1)",
        "{ X | tail -1; } | cat",
        "A=1 X | tail -1",
        "</dev/null X | tail -1",
        "yes | X | tail -1",
        "set -e; X | tail -1; echo done",
        "for n in 1 2; do X | tail -1 || exit; done",
        "if true; then X | tail -1; fi",
        "f() { X | tail -1; }; f",
        "X <<EOF | tail -1\na | b\nEOF",
        "X | cat - /dev/fd/3 3<<EOF\na | b\nEOF\n",
        "case a in a|b) true;; esac && [[ a =~ (a|b) ]] && ((1 | 2)) && X | tail -1",
    ] {
        assert_eq!(run("bash", &check.replace('X', "bad")).0, 3, "{check}");
        assert_eq!(run("bash", &check.replace('X', "good")).0, 0, "{check}");
    }
}

#[test]
fn a_source_that_its_reader_cuts_off_has_not_failed() {
    for (check, output) in [
        ("yes | head -1", "y\n"),
        ("yes | head -1 && echo next", "y\nnext\n"),
        ("set -e; yes | cat | head -1; echo next", "y\nnext\n"),
        ("cat /dev/zero | head -c 3 | wc -c", "3\n"),
        ("while :; do echo y; done | head -1", "y\n"),
        ("(trap '' PIPE; yes 2>/dev/null) | head -1", "y\n"),
        ("good | sed 1q", "1\n"),
        ("good | grep -m1 7", "7\n"),
    ] {
        for shell in ["bash", "sh"] {
            assert_eq!(run(shell, check), (0, output.to_owned()), "{shell}: {check}");
        }
    }
    assert_eq!(run("bash", "yes | head -1 && bad").0, 3);
    assert_eq!(run("bash", "good | grep nothing").0, 1);
}

#[test]
fn a_check_that_tests_output_or_minds_its_own_pipes_runs_as_written() {
    for check in [
        "pytest || true",
        "grep 'a|b' file",
        "./tool --bad 2>&1 | grep -q usage",
        "./tool --bad | grep -iq usage",
        "./tool --bad | diff - expected",
        "! pytest | grep FAILED",
        "set -o pipefail; pytest | tail",
        "pytest | tail; exit ${PIPESTATUS[0]}",
        "pytest | 'unclosed",
    ] {
        assert_eq!(check_command(check), check);
    }
}
