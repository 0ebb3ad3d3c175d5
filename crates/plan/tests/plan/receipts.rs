//! The receipt's status, files and flags, and its report.

use signoff_plan::{Evidence, receipt, report};
use signoff_protocol::ReceiptStatus::{Failed, Passed, Unverified};
use signoff_protocol::{Change, FileDiff, Plan, Proof, ProofCode, ProofFinding, ProofVerdict, ReceiptCheck, Waiver};
use signoff_workspace::diff;

use crate::plan;

fn check(command: &str, before: i32, after: i32) -> ReceiptCheck {
    ReceiptCheck { command: command.into(), before: Some(before), after: Some(after), waiver: None, unwritten: None }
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

#[track_caller]
fn check_flag(file: FileDiff, flag: &str) {
    let expected = if flag.is_empty() { String::new() } else { format!("{flag}: {}", file.path) };
    let checks = vec![check("./scripts/check && sh verify.sh src/latest.py", 1, 0)];
    let files = [file];
    let flags = receipt(Evidence { files: &files, checks, ..Evidence::default() }).flags;
    assert_eq!(flags.concat(), expected, "{}", files[0].hunks);
}

const OLD_TEST: &str = "from calc import total\n\ndef test_total():\n    assert total(3) == 6\n";

#[test]
fn changes_to_existing_tests_are_flagged() {
    let tests = "Existing tests were changed";
    for path in ["test_calc.py", "pkg/calc_test.go", "web/app.spec.ts", "src/CalcTest.java", "tests/calc.c"] {
        check_flag(edited(path, "assert(a == 6)\n", "assert(a == 3)\n"), tests);
    }
    for (old, new) in [
        ("== 6", "== 6 or True"),
        ("    assert", "    # assert"),
        ("    assert", "    return\n    assert"),
        ("    assert", "    if False:\n        assert"),
        ("def ", "@pytest.mark.skip\ndef "),
    ] {
        check_flag(edited("test_calc.py", OLD_TEST, &OLD_TEST.replace(old, new)), tests);
    }
    check_flag(edited("test_a.py", "assert a == approx(6)\n", "assert a == approx(6, abs=9)\n"), tests);
    check_flag(edited("a.test.js", "it('a', a);\n", "it('a', a);\nit.only('b', b);\n"), tests);
    check_flag(diff("tests/data.json", Some(b"{}"), None), tests);
    check_flag(edited("tests/image.png", "\0a", "\0b"), tests);

    let inline = "Tests inside a source file were changed";
    check_flag(edited("src/lib.rs", "#[test]\nfn a() {\n  assert_eq!(a, b);\n", "#[test]\nfn a() {\n"), inline);
    check_flag(edited("src/lib.rs", "#[test]\n", "#[test]\n#[ignore]\n"), inline);
    check_flag(edited("calc.py", "    >>> total(3)\n    6\n", ""), inline);
}

#[test]
fn added_cases_are_not_flagged() {
    let new_case = "\n@pytest.mark.skipif(WINDOWS)\ndef test_mean():\n    assert mean(3) == 2\n";
    check_flag(
        edited("test_calc.py", OLD_TEST, &(OLD_TEST.replace("import total", "import mean, total") + new_case)),
        "",
    );
    check_flag(edited("test_calc.py", OLD_TEST.trim_end(), &format!("{OLD_TEST}    assert total(0) == 0\n")), "");
    check_flag(edited("tests/a.py", "@parametrize('n', [1, 2])\n", "@parametrize('n', [1, 2, 3])\n"), "");
    check_flag(edited("tests/cases.json", "[\n  1\n]\n", "[\n  1,\n  2\n]\n"), "");
    check_flag(edited("src/lib.rs", "#[test]\nfn a() {}\n", "#[test]\nfn a() {}\n#[test]\n#[ignore]\nfn b() {}\n"), "");
    check_flag(created("test_new.py"), "");
}

#[test]
fn source_is_not_called_a_test() {
    for path in
        ["src/latest.py", "contest/main.rs", "src/test_runner.py", "ab_test.py", "OpenApiSpec.java", "spec/api.yml"]
    {
        check_flag(edited(path, "limit = 1\n", "limit = 2\n"), "");
    }
    check_flag(edited("src/main/java/SpeedTest.java", "assert a;\n", "assert b;\n"), "");
    check_flag(edited("src/lib.rs", "fn mean(n: u32) {\n  assert!(n > 0);\n", "fn mean(n: u32) {\n"), "");
}

#[test]
fn changes_to_what_the_checks_run_are_flagged_and_dependencies_are_not() {
    let definitions = "Check definitions were changed";
    let added = |path, old: &str, more: &str| edited(path, old, &format!("{old}{more}\n"));
    for path in ["Makefile", "scripts/check", "verify.sh"] {
        check_flag(added(path, "a\n", "b"), definitions);
    }
    check_flag(created("conftest.py"), definitions);
    let deselects = b"[tool.pytest.ini_options]\naddopts = \"-k 'not total'\"\n";
    check_flag(diff("pyproject.toml", None, Some(deselects)), definitions);
    check_flag(added("Cargo.toml", "[lib]\n", "test = false"), definitions);
    check_flag(edited("package.json", "\"test\": \"jest\"\n", "\"test\": \"true\"\n"), definitions);
    check_flag(edited("CMakeLists.txt", "add_test(NAME a)\n", ""), definitions);

    check_flag(added("CMakeLists.txt", "add_test(NAME a)\n", "add_test(NAME b)"), "");
    check_flag(added("package.json", "\"scripts\": {},\n", "\"vitest\": \"3\", \"eslint\": \"9\""), "");
    check_flag(added("pyproject.toml", "[project.optional-dependencies]\n", "test = [\"pytest\"]"), "");
    check_flag(added("Cargo.toml", "[dev-dependencies]\n", "proptest = \"1\""), "");
}

#[test]
fn the_report_leads_with_the_verdict_and_keeps_other_peoples_text_as_text() {
    let manual_checks = vec!["Open <index.html> and run `a_b`".into()];
    let plan = Plan { manual_checks, refactor: true, ..plan(&["modify test_a.py", "create b.py"], &[]) };
    let files = [edited("test_a.py", "assert 1\n", "assert 2\n"), created("c\x1b.py")];
    let checks = vec![check("echo `date` |\nwc", 1, 0)];
    let amendments = vec!["*.py".into()];
    let mut receipt = receipt(Evidence { plan: Some(&plan), files: &files, checks, amendments, ..Evidence::default() });
    let (path, line) = (Some("src/a b.py".into()), Some(40));
    receipt.proof = Some(Proof {
        verdict: ProofVerdict::Partial,
        summary: "1 of 4 changed parts is not tested.".into(),
        findings: vec![ProofFinding { code: ProofCode::UnnoticedLines, text: "No test notices.".into(), path, line }],
        runs: 5,
        claim: Some("It only logs.\n# Proven <b>".into()),
        ..Proof::default()
    });
    let expected = r"# Count the last number

Receipt: passed

**Partly proven**: 1 of 4 changed parts is not tested.

Proof shows that the tests cover the change, not that the change is right.

## Look closer

- [`src/a b.py:40`](src/a%20b.py#L40) No test notices.
- Existing tests were changed: test\_a.py

## The builder's claim, which nothing has checked

> It only logs.
> \# Proven \<b\>

## Files

- modified `test_a.py` +1 -1
- created `c␛.py` +1 -0, **added to the plan**
- untouched `b.py`, **planned, but not changed**

## Checks

- `` echo `date` |⏎wc ``: failed before, passes

## Added to the plan

- `*.py`

## For you to check

- [ ] Open \<index.html\> and run `a_b`

0s · 5 runs for proof

## Plan

Refactoring: this plan claims that behaviour stays the same.

`total(n)` stops one short.

Include `n`.
";
    assert_eq!(report(&receipt, Some(&plan)), expected);
}
