//! Plan files and plans in JSON.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use signoff_plan::{from_json, from_reply, latest, parse, read, save, to_markdown};

use crate::{folder, plan};

const CLEAN: &str = "---
title: Count the last number
target_files:
  - {path: calc.py, action: modify}       # a comment
checks:
  - python3 -m unittest
manual_checks: []
---
`total(n)` stops one short.

Include `n`.
";

#[test]
fn a_file_as_people_save_it_reads_like_a_clean_one() {
    let utf16: Vec<u8> = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        CLEAN.to_owned(),
        CLEAN.replace('\n', "\r\n"),
        format!("\u{feff}\n  \n{CLEAN}\n\n"),
        CLEAN.replace("calc.py", "./calc.py").replace("modify", "MODIFY"),
        CLEAN.replace("---\n", "--- \n").replace(" []", ""),
        CLEAN.replace("checks:\n  - ", "checks: "),
        CLEAN.replace("{path: calc.py, action: modify}", "path: calc.py\n    action: Modify"),
    ];
    let (folder, _) = folder(&[]);
    let path = folder.path().join("plan.md");
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        std::fs::write(&path, &bytes).unwrap();
        assert_eq!(read(&path).unwrap(), plan(&["modify calc.py"], &["python3 -m unittest"]));
    }
}

#[test]
fn words_that_yaml_would_convert_stay_text() {
    let text = CLEAN.replace("python3 -m unittest", "true").replace("calc.py", "1.10");
    assert_eq!(parse(&text).unwrap(), plan(&["modify 1.10"], &["true"]));
}

#[test]
fn a_mistake_is_one_line_with_its_place_and_remedy() {
    for (text, expected) in [
        (format!("\n{}", CLEAN.replace("\nchecks", "\ncheks")), "line 6: unknown key `cheks`; did you mean `checks`?"),
        (CLEAN.replace("action", "acton"), "line 4: unknown key `acton`; did you mean `action`?"),
        (CLEAN.replace("modify", "edit"), "`edit` is not an action; use create, modify, delete or rename"),
        (CLEAN.replace("title: Count the last number\n", ""), "`title` is missing"),
        (CLEAN.replace("{path: calc.py, action: modify}", "calc.py"), "line 4: expected keys here"),
        (CLEAN.replace("calc.py", "*.py"), "quote text that"),
        (CLEAN.replace("python3 -m", "echo a:"), "quote text that"),
        (CLEAN.replace("manual_checks", "checks"), "line 7: "),
        (CLEAN.replace("title", "format: 2\ntitle"), "newer Signoff"),
        (CLEAN.replace("[]\n---", "[]"), "line 1: the header has no end"),
        (String::new(), "line 1: a plan starts with"),
        (CLEAN.repeat(10_000), "at most 1000000 bytes"),
    ] {
        let message = parse(&text).unwrap_err().to_string();
        assert!(message.contains(expected) && !message.contains('\n'), "{message} lacks {expected}");
    }
}

#[test]
fn a_check_is_read_as_it_was_typed_or_refused() {
    let with = |check: &str| CLEAN.replace("python3 -m unittest", check);
    for (check, cause) in [
        ("! grep -q 'range(n)' calc.py", "line 6: YAML takes `!` for a tag"),
        ("!grep -q x calc.py", "line 6: YAML takes `!` for a tag"),
        ("&>log pytest", "line 6: YAML takes `&` for an anchor"),
        ("grep -q 'é # b' calc.py", "line 6: YAML takes ` #` for a comment"),
        ("grep -q a\\ #b calc.py", "line 6: YAML takes ` #` for a comment"),
        ("[ -f calc.py ]", "line 6: YAML takes `[` for the start of a list"),
        ("[[ -f calc.py ]] && pytest", "line 6: "),
        ("echo start\n    pytest", "line 6: YAML joins these lines"),
        ("pytest\n    - ruff check", "line 6: YAML joins these lines"),
        (r#""grep -q '\bn' calc.py""#, "for a backspace"),
        ("*.sh", "line 6: "),
        ("{ pytest; }", "line 6: "),
        ("\"$PYTHON\" -m unittest", "line 6: "),
        ("# todo", "line "),
    ] {
        let message = parse(&with(check)).expect_err(check).to_string();
        assert!(message.contains(cause) && message.contains("; "), "{message} lacks {cause}");
        // The remedy works.
        let block = format!("|\n    {check}");
        assert_eq!(parse(&with(&block)).unwrap().checks, [check.replace("\n    ", "\n")]);
    }
    for (typed, check) in
        [("pytest  # it's quick", "pytest"), ("a#b", "a#b"), ("make &&\n    pytest", "make && pytest")]
    {
        assert_eq!(parse(&with(typed)).unwrap().checks, [check]);
    }
    let listed = |list: &str| parse(&CLEAN.replace("\n  - python3 -m unittest", list));
    assert_eq!(listed(" [make, pytest -q]").unwrap().checks, ["make", "pytest -q"]);
    for list in [" [ruff check --select E,F]", " [python3 -c 'print(1, 2)']"] {
        assert!(listed(list).unwrap_err().to_string().contains("at its first comma"), "{list}");
    }
    let manual = parse(&CLEAN.replace(" []", "\n  - Read issue #12")).unwrap_err();
    assert!(manual.to_string().starts_with("line 8: YAML takes ` #`"), "{manual}");
}

#[test]
fn a_refactoring_says_so_in_its_file_and_other_plans_say_nothing() {
    let refactoring = parse(&CLEAN.replace("manual_checks: []", "refactor: true")).unwrap();
    assert!(refactoring.refactor && parse(&to_markdown(&refactoring)).unwrap().refactor);
    assert!(!to_markdown(&parse(CLEAN).unwrap()).contains("refactor"));
}

#[test]
fn another_encoding_is_refused_rather_than_garbled() {
    let (folder, _) = folder(&[]);
    let path = folder.path().join("plan.md");
    std::fs::write(&path, b"---\ntitle: caf\xe9\n").unwrap();
    assert!(
        read(&path).unwrap_err().to_string().ends_with("plan.md:2: this is not UTF-8 text; save the plan as UTF-8")
    );
}

#[test]
fn the_latest_saved_plan_has_its_targets_hashes() {
    let ((state, _), (_folder, workspace)) = (folder(&[]), folder(&[("calc.py", "x")]));
    assert_eq!(latest(state.path()), None);
    let first = save(&plan(&["delete calc.py"], &[]), &workspace, state.path()).unwrap();
    let second = save(&plan(&["modify calc.py", "create new.py"], &[]), &workspace, state.path()).unwrap();
    std::fs::write(first, "edited later").unwrap();
    assert_eq!(latest(state.path()).as_ref(), Some(&second));
    let hashes: Vec<_> = read(&second).unwrap().target_files.into_iter().map(|target| target.hash).collect();
    assert_eq!(hashes, [Some(workspace.hash("calc.py").unwrap()), None]);
}

#[test]
fn a_reply_may_wrap_its_plan_but_is_never_repaired() {
    let expected = plan(&["modify calc.py"], &["true"]);
    let json = serde_json::to_string(&expected).unwrap();
    assert_eq!(from_reply(&format!("In {{braces}}:\n```json\n{json}\n```\nDone {{}}.")).unwrap(), expected);
    assert!(from_reply(&json[..json.len() - 1]).unwrap_err().to_string().starts_with("it is not valid JSON: EOF"));
    let misspelt = json!({"title": "T", "target_files": [{"path": "a", "action": "modify", "too": "b"}]});
    assert!(from_json(&misspelt).unwrap_err().to_string().starts_with("target_files[0].too: unknown field `too`"));
}

const AWKWARD: &str = r#"(\PC|[ \n\t:#*&!'"\\{}\[\],|>%@`~-]|---|null|true|1e3|\n---\n){0,12}"#;

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), ..ProptestConfig::default() })]

    #[test]
    fn any_plan_survives_its_file(title in AWKWARD, body in AWKWARD, path in AWKWARD, check in AWKWARD) {
        let targets = json!([{"path": path, "action": "rename", "to": title}]);
        let plan = from_json(&json!({"title": title, "instructions": body, "target_files": targets, "checks": [check]}));
        let plan = plan.unwrap();
        prop_assert_eq!(parse(&to_markdown(&plan)).unwrap(), plan);
    }

    #[test]
    fn a_damaged_file_gives_a_plan_or_one_line(at in 0..CLEAN.len(), cut in 0..8usize, noise in AWKWARD) {
        let text = [&CLEAN[..at], &noise, &CLEAN[CLEAN.len().min(at + cut)..]].concat();
        match parse(&text) {
            Ok(plan) => prop_assert_eq!(parse(&to_markdown(&plan)).unwrap(), plan),
            Err(error) => prop_assert!(error.to_string().starts_with("line ") && !error.to_string().contains('\n')),
        }
    }
}
