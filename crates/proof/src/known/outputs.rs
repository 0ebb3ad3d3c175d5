//! What test runners say in their last lines.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::{pattern, uncoloured};

static NONE_RAN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^Ran\ 0\ tests | \bno\ tests\ ran\b | ^[=\ ]*\d+\ (skipped|deselected)(,\ \d+\ (skipped|deselected|warnings?))*\ in\x20
        | ^test\ result:\ ok\.\ 0\ passed | \[no\ test\ files\] | \[no\ tests\ to\ run\] | ^(\#|ℹ)\ pass\s+0$
        | \bNo\ test(s|\ files)\ (were\ )?found | ^\s*0\ passing | Tests\ run:\ 0, | No\ tests\ to\ run | Tests\ are\ skipped
        | ^0\ examples, | No\ tests\ executed | \b0\ tests\ (run|from) | ^1\.\.0$ | ^\s*Tests:?\s+\d+\ skipped(,\ \d+\ total|\ \()",
    )
});
static SOME_RAN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b[1-9]\d*\ (passed|passing|examples?,) | ^(\#|ℹ)\ pass\s+[1-9] | Tests\ run:\ [1-9]
        | ^ok\s+\S+\s+(\(cached\)|[\d.]+s)(\s+coverage.*)?$ | ^\[\.\.\. | \bleft\ out\b",
    )
});
static UNITTEST: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^Ran\ ([1-9]\d*)\ tests?\ in\ .*\s+OK(?:\ \(skipped=(\d+)\))?"));
static FAILURES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^FAILED\ \((failures|errors)= | ^[=\ ]*[1-9]\d*\ failed\b.*\ in\ [\d.]+s | ^test\ result:\ FAILED | ^FAIL\t
        | ^(\#|ℹ)\ fail\s+[1-9] | ^Tests:\s+[1-9]\d*\ failed | ^\s+[1-9]\d*\ failing$ | Tests\ run:\ \d+,\ Failures:\ [1-9]",
    )
});
/// A runner's summary stands this near the end. What tests print of other runs stands further up.
const SUMMARY_LINES: usize = 12;

/// Whether a runner says that it ran no test, and no other says that it ran one.
pub fn ran_no_tests(output: &str) -> bool {
    let output = &*uncoloured(output);
    let all_skipped =
        |run: regex::Captures<'_>| run.get(2).is_some_and(|skipped| skipped.as_str() == run[1].to_owned());
    let by_unittest: Vec<bool> = UNITTEST.captures_iter(output).map(all_skipped).collect();
    (NONE_RAN.is_match(output) || !by_unittest.is_empty())
        && !by_unittest.contains(&false)
        && !SOME_RAN.is_match(output)
}

/// A runner that always prints a summary has printed none, so something ended the process before it could.
pub(super) fn ended_in_silence(command: &str, output: &str) -> bool {
    let is_plain = !command.contains(['>', '|', ';', '&', '#']);
    is_plain && command.contains("-m unittest") && !uncoloured(output).lines().any(|line| line.starts_with("Ran "))
}

pub(super) fn reports_failures(output: &str) -> bool {
    let output = uncoloured(output);
    let end: Vec<&str> = output.lines().rev().take(SUMMARY_LINES).collect();
    let is_success = |line: &&str| *line == "OK" || (line.contains(" passed") && !FAILURES.is_match(line));
    end.into_iter().take_while(|line| !is_success(line)).any(|line| FAILURES.is_match(line))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_of_no_tests_is_known_for_each_runner() {
        for (output, is_none) in [
            ("Ran 0 tests in 0.000s\n\nOK\n", true),
            ("Ran 2 tests in 0.000s\n\nOK (skipped=2)\n", true),
            ("Ran 2 tests in 0.000s\n\nOK (skipped=1)\n", false),
            ("=== 3 skipped, 1 warning in 0.1s ===", true),
            ("\x1b[33m\x1b[1m3 skipped\x1b[0m\x1b[33m in 0.1s\x1b[0m", true),
            ("=== 1 passed, 3 skipped in 0.1s ===", false),
            ("test result: ok. 0 passed; 0 failed\ntest result: ok. 0 passed; 0 failed", true),
            ("test result: ok. 4 passed; 0 failed\ntest result: ok. 0 passed; 0 failed", false),
            ("?   \ta/cmd\t[no test files]\nok  \ta\t0.002s [no tests to run]\n", true),
            ("?   \ta/cmd\t[no test files]\nok  \ta\t0.002s\n", false),
            ("# tests 0\n# pass 0\n", true),
            ("  0 passing (1ms)", true),
            ("  10 passing (1ms)", false),
            ("", false),
        ] {
            assert_eq!(ran_no_tests(output), is_none, "{output}");
        }
    }

    #[test]
    fn only_the_last_summary_reports_failures() {
        assert!(reports_failures("Ran 1 test in 0.0s\n\nFAILED (failures=1)\ndone\n"));
        assert!(reports_failures("=== 1 failed, 2 passed in 0.12s ==="));
        assert!(!reports_failures("FAILED (failures=1)\nRan 1 test in 0.0s\n\nOK\n"));
    }
}
