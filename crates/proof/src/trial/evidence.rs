//! Whether a failed run shows that a test noticed something.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::Outcome;
use crate::text::{pattern, uncoloured};

/// The shell's codes for a program that cannot be run or found.
const NO_PROGRAM: [i32; 2] = [126, 127];

/// A test compared and disagreed, or the code called one of the test's own functions wrongly.
static ASSERTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(E\s+|\s*)(\w+\.)*Assertion(Failed)?Error\b | ^E\s+(assert\ |Failed:) | ^\s*---\ FAIL: | \bpanicked\ at\b
        | \bERR_ASSERTION\b | ^\s*Error:\ expect\( | ^\s+Expected:\ | ^(E\s+)?TypeError:\ (\w+\.)*test\w*\.<locals>",
    )
});
/// The same, without what a crash prints too.
static DISAGREEMENT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)assertion | ^E\s+(assert\ |Failed:) | \b(expected|want|wanted|got)\b"));
/// The code never ran: a compiler, a linter, a loader or a coverage limit refused it.
static NOT_BUILT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(E\s+|\s*)(ImportError|ModuleNotFoundError|SyntaxError|IndentationError|TabError)\b | can't\ open\ file
        | ^(E\s+)?TypeError:\ .*(unexpected\ keyword|positional\ argument|takes\ no\ arguments)
        | Cannot\ find\ (module|package) | ERR_MODULE_NOT_FOUND | does\ not\ provide\ an\ export | \berror\ TS\d+
        | Failed\ to\ (load|resolve)\ (url|import) | Transform\ failed
        | ^error(\[E\d+\]|:\ could\ not\ compile) | ^Couldn't\ compile\ the\ test
        | \[(build|setup)\ failed\] | ^\S+\.go:\d+:\d+:\x20
        | ^\S+:\d+(:\d+)?:\ (fatal\ )?error\b | undefined\ reference\ to | No\ rule\ to\ make\ target
        | COMPILATION\ ERROR | Compilation\ failed | \b(NoClassDefFound|NoSuchMethod)Error\b
        | \bLoadError\b | Can't\ locate\ \S+\ in | syntax\ error\b | Parse\ error: | ^\S*sh:\ .*(not\ found|No\ such\ file)
        | \d+\ problems?\ \(\d+\ error | ^Found\ \d+\ errors?\b | [Ww]ould\ reformat | ^Diff\ in\x20
        | (does\ not\ meet|Required\ test\ coverage).*(threshold|not\ reached)",
    )
});
/// Each alternative captures the name that was missed.
static MISSING_NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"NameError:\ name\ '(\w+)' | UnboundLocalError:\ .*variable\ '(\w+)'
        | AttributeError:\ (?:module\ '[\w.]+'|type\ object\ '\w+'|'(\w+)'\ object|<.*>)\ (?:has\ no|does\ not\ have\ the)\ attribute\ '(\w+)'
        | \b(\w+)\)?\ is\ not\ (?:defined|a\ function|a\ constructor)
        | (?:undefined\ (?:local\ variable\ or\ )?method|uninitialized\ constant|undefined\ function)\ \W?(\w+)
        | Undefined\ subroutine\ &\w+::(\w+) | invalid\ command\ name\ \W(\w+) | fixture\ '(\w+)'\ not\ found",
    )
});

/// Each alternative captures the name of a test that failed, as one runner prints it.
static FAILED_TEST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^FAILED\ (\S+::\S+) | ^(?:FAIL|ERROR):\ (.+) | ^\s*---\ FAIL:\ (\S+) | ^----\ (.+)\ stdout\ ----
        | ^\s*not\ ok\ \d+\ (.+) | ^\s*FAIL\ +(.+\ >\ .+) | ^\s*●\ (.+) | ^\s*✖\ (.+)\ \([\d.]+m?s\)
        | \bmethodName\ =\ '(\w+)' | ^\[ERROR\]\ ([\w.]+\.\w+)\ .*<<< | ^(.+\ >\ .+)\ FAILED$",
    )
});

/// Whether a failed run holds no sign that a test compared anything.
pub(crate) fn only_crashed(output: &str) -> bool {
    !DISAGREEMENT.is_match(output)
}

/// Empty for a runner that is not known.
pub(crate) fn failed_tests(output: &str) -> BTreeSet<String> {
    let output = uncoloured(output);
    let name = |found: regex::Captures<'_>| Some(found.iter().skip(1).flatten().next()?.as_str().to_owned());
    FAILED_TEST.captures_iter(&output).filter_map(name).collect()
}

/// Whether a failing check's output `after` a change shows no failure that it did not show `before`.
pub fn fails_no_worse(before: &str, after: &str) -> bool {
    const LAST_WORDS: usize = 60;
    let (known, now) = (failed_tests(before), failed_tests(after));
    // Times, line numbers and folders differ from run to run.
    let ending = |output: &str| -> Vec<String> {
        let steady =
            output.split_whitespace().rev().filter(|word| !word.contains(|c: char| c == '/' || c.is_ascii_digit()));
        steady.take(LAST_WORDS).map(str::to_owned).collect()
    };
    if now.is_empty() { ending(before) == ending(after) } else { now.is_subset(&known) }
}

/// `exit_code` is `None` for a hang.
pub(super) fn weigh(exit_code: Option<i32>, output: &str, lost_names: &BTreeSet<String>) -> Outcome {
    let output = uncoloured(output);
    let misses_lost_name = || {
        MISSING_NAME.captures_iter(&output).any(|found| {
            let names: Vec<&str> = found.iter().skip(1).flatten().map(|name| name.as_str()).collect();
            // Asking `None` for an attribute is a wrong value, not a missing name.
            !names.contains(&"NoneType") && names.last().is_some_and(|name| lost_names.contains(*name))
        })
    };
    match exit_code {
        Some(0) => Outcome::Passes,
        None => Outcome::Fails,
        Some(_) if ASSERTION.is_match(&output) => Outcome::Fails,
        Some(code) if NO_PROGRAM.contains(&code) || NOT_BUILT.is_match(&output) || misses_lost_name() => {
            Outcome::Broken
        }
        Some(_) => Outcome::Fails,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_test_that_ran_is_evidence() {
        let lost = BTreeSet::from(["double".to_owned()]);
        for (output, expected) in [
            ("AssertionError: 3 != 6", Outcome::Fails),
            ("ZeroDivisionError: division by zero", Outcome::Fails),
            ("NameError: name 'os' is not defined", Outcome::Fails),
            ("AttributeError: 'NoneType' object has no attribute 'double'", Outcome::Fails),
            ("E   TypeError: test_wraps.<locals>.f() takes 1 positional argument but 2 were given", Outcome::Fails),
            ("ImportError: cannot import name 'x'\nAssertionError: 3 != 6", Outcome::Fails),
            ("--- FAIL: TestTotal\n    calc_test.go:9: got 3", Outcome::Fails),
            ("E   ImportError: cannot import name 'double' from 'calc'", Outcome::Broken),
            ("AttributeError: module 'calc' has no attribute 'double'", Outcome::Broken),
            ("TypeError: calc.double is not a function", Outcome::Broken),
            ("TypeError: total() got an unexpected keyword argument 'step'", Outcome::Broken),
            ("\x1b[31merror[E0425]\x1b[0m: cannot find function", Outcome::Broken),
            ("error: cannot find macro `inline`\nCouldn't compile the test.", Outcome::Broken),
            ("./calc_test.go:6:5: undefined: Double\nFAIL calc [build failed]", Outcome::Broken),
            ("CalcTest.java:3: error: cannot find symbol", Outcome::Broken),
            ("test.c:(.text+0xe): undefined reference to `twice'", Outcome::Broken),
            ("2 problems (2 errors, 0 warnings)", Outcome::Broken),
        ] {
            assert_eq!(weigh(Some(1), output, &lost), expected, "{output}");
        }
    }
}
