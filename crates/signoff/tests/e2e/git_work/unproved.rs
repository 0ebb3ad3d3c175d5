//! A chore in which only git changed files leaves nothing to prove.

use super::*;

#[test]
fn a_switch_rebase_or_stash_has_no_finding() {
    for command in ["git switch topic", "git rebase --autostash topic", "git stash"] {
        let project = branched("auto").config("proof_seconds = 600");
        project.sh("echo 'b = 2' >> other.py");
        let receipt = doing(&project, [shell(command)], 0).event("receipt");
        assert_contains!(receipt["git"], "Git changed these");
        assert_eq!(receipt["proof"]["verdict"], "not_needed", "{command}: {receipt}");
        assert!(!receipt.to_string().contains("could not be tried"), "{command}: {receipt}");
    }
}
