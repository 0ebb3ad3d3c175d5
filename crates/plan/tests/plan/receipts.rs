//! The receipt's status, files and flags, and its report.

use signoff_plan::{Evidence, receipt, report};
use signoff_protocol::ReceiptStatus::{Failed, Passed, Unverified};
use signoff_protocol::{Change, FileDiff, Plan, ReceiptCheck, Waiver};
use signoff_workspace::diff;

use crate::plan;

fn check(command: &str, before: i32, after: i32) -> ReceiptCheck {
    ReceiptCheck { command: command.into(), before: Some(before), after: Some(after), waiver: None }
}

fn edited(path: &str, before: &str, after: &str) -> FileDiff {
    diff(path, Some(before.as_bytes()), Some(after.as_bytes()))
}

fn created(path: &str) -> FileDiff {
    diff(path, None, Some(b"new\n"))
}

#[test]
fn the_status_follows_the_checks_that_vouch() {
    let (fixed, failing) = (check("a", 1, 0), check("b", 1, 1));
    let known = ReceiptCheck { waiver: Some(Waiver::KnownToFail), ..failing.clone() };
    let not_run = ReceiptCheck { after: None, ..failing.clone() };
    let skipped = ReceiptCheck { waiver: Some(Waiver::Skip), ..not_run.clone() };
    for (checks, status, flag) in [
        (vec![], Unverified, ""),
        (vec![fixed.clone()], Passed, ""),
        (vec![check("a", 0, 0)], Passed, "No check failed before"),
        (vec![fixed.clone(), failing], Failed, ""),
        (vec![fixed.clone(), known.clone()], Passed, "The check `b` is known to fail"),
        (vec![ReceiptCheck { after: Some(0), ..known }], Unverified, "The check `b` is known to fail"),
        (vec![skipped], Unverified, "The check `b` was skipped"),
        (vec![fixed, not_run], Unverified, "The check `b` did not run"),
    ] {
        let receipt = receipt(Evidence { checks, files: &[created("a.py")], ..Evidence::default() });
        assert_eq!(receipt.status, status, "{receipt:?}");
        assert!(receipt.flags.concat().starts_with(flag) && receipt.flags.is_empty() == flag.is_empty(), "{receipt:?}");
    }
}

#[test]
fn a_plan_that_changed_nothing_does_not_pass_on_checks_that_always_did() {
    let plan = plan(&["modify calc.py"], &[]);
    let receipt = receipt(Evidence { plan: Some(&plan), checks: vec![check("a", 0, 0)], ..Evidence::default() });
    assert_eq!((receipt.status, receipt.flags.concat().as_str()), (Unverified, "The plan changed no file"));
}

#[test]
fn planned_files_are_set_against_changed_ones() {
    let plan = plan(&["modify src/*.py", "rename a -> b", "create db/*.sql"], &[]);
    let files = [edited("src/x.py", "1", "2"), created("b"), created("stray")];
    let receipt = receipt(Evidence { plan: Some(&plan), files: &files, ..Evidence::default() });
    assert_eq!(
        receipt.files.iter().map(|file| (&*file.path, file.change, file.planned)).collect::<Vec<_>>(),
        [
            ("src/x.py", Change::Modified, true),
            ("b", Change::Created, true),
            ("stray", Change::Created, false),
            ("a", Change::Untouched, true),
            ("db/*.sql", Change::Untouched, true),
        ]
    );
}

#[test]
fn changes_to_what_judges_the_work_are_flagged() {
    let (tests, definitions) = ("Existing tests were changed", "Check definitions were changed");
    let any_edit = |path| edited(path, "a\n", "a\nb\n");
    for (file, flag) in [
        (any_edit("test_calc.py"), tests),
        (any_edit("pkg/calc_test.go"), tests),
        (any_edit("web/app.spec.ts"), tests),
        (any_edit("src/CalcTest.java"), tests),
        (diff("tests/data.json", Some(b"{}"), None), tests),
        (edited("src/lib.rs", "  assert_eq!(a, b);\n", "\n"), tests),
        (edited("src/lib.rs", "#[test]\n", "#[test]\n#[ignore]\n"), tests),
        (any_edit("Makefile"), definitions),
        (created("conftest.py"), definitions),
        (any_edit("scripts/check"), definitions),
        (any_edit("verify.sh"), definitions),
        (edited("package.json", "\"test\": \"jest\"\n", "\"test\": \"true\"\n"), definitions),
        (edited("package.json", "\"left-pad\": \"1\"\n", "\"left-pad\": \"2\"\n"), ""),
        (created("test_new.py"), ""),
        (any_edit("src/latest.py"), ""),
        (any_edit("contest/main.rs"), ""),
    ] {
        let expected = if flag.is_empty() { String::new() } else { format!("{flag}: {}", file.path) };
        let checks = vec![check("./scripts/check && sh verify.sh src/latest.py", 1, 0)];
        assert_eq!(receipt(Evidence { files: &[file], checks, ..Evidence::default() }).flags.concat(), expected);
    }
}

#[test]
fn the_report_keeps_other_peoples_text_as_text() {
    let manual_checks = vec!["Open <index.html> and run `a_b`".into()];
    let plan = Plan { manual_checks, ..plan(&["modify test_a.py", "create b.py"], &[]) };
    let files = [edited("test_a.py", "1\n", "2\n"), created("c\x1b.py")];
    let checks = vec![check("echo `date` |\nwc", 1, 0)];
    let amendments = vec!["*.py".into()];
    let receipt = receipt(Evidence { plan: Some(&plan), files: &files, checks, amendments, ..Evidence::default() });
    let expected = r"# Count the last number

**Passed**: Signoff ran the checks on the final tree.

## Look closer

- Existing tests were changed: test\_a.py

## Checks

| Command | Before | After |
|---|---|---|
| `` echo `date` \| wc `` | fails (exit 1) | passes |

## Left to check by hand

- [ ] Open \<index.html\> and run `a_b`

## Files

| File | Change | Lines | Planned |
|---|---|---|---|
| `test_a.py` | modified | +1 -1 | yes |
| `c␛.py` | created | +1 -0 | **no** |
| `b.py` | untouched |  | yes |

## Accepted beyond the plan

- `*.py`

0 repair rounds; 0 tokens in, 0 out, $0.00; 0 s.

## Plan

`total(n)` stops one short.

Include `n`.
";
    assert_eq!(report(&receipt, Some(&plan)), expected);
}
