//! Telling a check that fails on the code from one whose test file the plan has yet to write.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use signoff_protocol::{Action, Plan};

use crate::flags::{is_test_file, pattern};

/// How shells, interpreters and test runners say that a file is not there.
static NOT_THERE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i) no\ such\ file | not\ found | no\ module\ named | can(not|'t)\ (find|open|load) | could\ not\ (find|read)
        | couldn't\ read | no\ test\ target | no\ rule\ to\ make | does\ not\ exist | not\ importable",
    )
});
static NO_TESTS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i) no\ tests?\ (ran|found|files\ found|were\ executed|matching) | ran\ 0\ tests | collected\ 0\ items")
});

/// The test file that `plan` creates, and for want of which a check failed with this `output`.
pub fn unwritten_test(plan: &Plan, root: &Path, output: &str) -> Option<String> {
    let mut created = plan.target_files.iter().filter_map(|target| match target.action {
        Action::Create => Some(&target.path),
        Action::Rename => target.to.as_ref(),
        Action::Modify | Action::Delete => None,
    });
    let complaints: Vec<&str> = output.lines().filter(|line| NOT_THERE.is_match(line)).collect();
    let is_missed = |path: &str| {
        let named = |name: &str| complaints.iter().any(|line| words(line).any(|word| word == name));
        // A runner names the file without its extension, or the first folder that is not there.
        let stem = path.rsplit('/').next().and_then(|name| name.split('.').next());
        let mut folders = Path::new(path).ancestors().skip(1).filter(|folder| !root.join(folder).exists());
        NO_TESTS.is_match(output)
            || stem.is_some_and(named)
            || folders.any(|folder| folder.file_name().and_then(|name| name.to_str()).is_some_and(named))
    };
    created.find(|path| is_test_file(path) && !root.join(path).exists() && is_missed(path)).cloned()
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | '-'))
}
