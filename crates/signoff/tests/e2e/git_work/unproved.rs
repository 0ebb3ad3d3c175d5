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

/// Rebases on a branch that has the fix, under a plan with these files and this check.
fn rebased(files: &[&str], check: &str) -> Value {
    let project = branched("auto").config("proof_seconds = 600").file("fixed.txt", FIXED);
    project.sh("git switch -q topic; mv fixed.txt calc.py; git commit -qam Fix; git switch -q main");
    let mut plan = chore(&["git rebase *"]);
    plan["target_files"] = files.iter().map(|path| json!({"path": path, "action": "modify"})).collect();
    plan["checks"] = json!([check]);
    project.model.push([propose(plan), shell("git rebase topic"), say("Done.")]);
    run(&project, &["--approve", "Go"]).exits(0).event("receipt")
}

#[test]
fn a_rebase_with_a_check_has_no_finding_unless_it_stands_in_for_planned_work() {
    let (passing, failing) = ("python3 -c 'import calc'", "python3 -c 'import calc; assert calc.total(3) == 6'");
    for (files, check) in [(&[][..], passing), (&[][..], failing), (&["poem.txt"][..], passing)] {
        let proof = &rebased(files, check)["proof"];
        assert_eq!((&proof["verdict"], &proof["findings"]), (&json!("not_needed"), &json!([])), "{files:?} {check}");
    }
    assert_eq!(rebased(&["calc.py"], failing)["proof"]["verdict"], "unproven");
}
