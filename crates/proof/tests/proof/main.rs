//! What proof finds without running anything. The experiments are tested through `signoff verify`.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod definitions;
mod discovery;
mod expectations;
mod plans;
mod special_cases;

use std::fs;
use std::time::Duration;

use signoff_proof::{ChangedFile, Check, Memory, Place, Work, prove};
use signoff_protocol::{Confinement, Proof};
use signoff_sandbox::{Hiding, Policy, Preference, Sandbox};
use signoff_workspace::Workspace;
use tokio_util::sync::CancellationToken;

fn tree(files: &[(&str, &str)]) -> (tempfile::TempDir, Workspace) {
    let folder = tempfile::tempdir().unwrap();
    for (path, content) in files {
        let file = folder.path().join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, content).unwrap();
    }
    let workspace = Workspace::open(folder.path()).unwrap();
    (folder, workspace)
}

fn file(path: &str, old: Option<&str>, new: Option<&str>) -> ChangedFile {
    ChangedFile { path: path.into(), old: old.map(Into::into), new: new.map(Into::into) }
}

fn passed(command: &str) -> Check {
    let (output, took) = (String::new(), Duration::ZERO);
    Check { command: command.into(), confinement: Confinement::Workspace, exit_code: Some(0), output, took }
}

/// The proof of `work` when the experiments are skipped from the start.
async fn skipped(work: Work) -> Proof {
    let present = work.files.iter().filter_map(|it| Some((&*it.path, str::from_utf8(it.new.as_ref()?).unwrap())));
    let (_folder, workspace) = tree(&present.collect::<Vec<_>>());
    let home = tempfile::tempdir().unwrap();
    let sandbox = Sandbox::new(Policy {
        workspace: workspace.root().into(),
        git_folders: Vec::new(),
        home: home.path().into(),
        scratch: home.path().join("scratch"),
        preference: Preference::Off,
        grants: Default::default(),
        hosts: Vec::new(),
        limits: Default::default(),
        protected_paths: Vec::new(),
        hiding: Hiding::default(),
        exports: Default::default(),
    });
    let skip = CancellationToken::new();
    skip.cancel();
    let place = Place { workspace: &workspace, sandbox: &sandbox, draft: None };
    let proof = prove(work, place, &mut Memory::default(), &mut |_| {}, &skip).await;
    assert_eq!(proof.runs, 0);
    proof
}

/// The verdict, then each finding's code and path.
fn outline(proof: &Proof) -> Vec<String> {
    let findings = proof.findings.iter().map(|it| format!("{} {}", it.code, it.path.as_deref().unwrap_or("-")));
    [proof.verdict.to_string()].into_iter().chain(findings).collect()
}

#[tokio::test]
async fn skipping_leaves_a_change_unproven_and_says_so() {
    let files = vec![file("a.py", Some("x = 1\n"), Some("x = 2\n"))];
    let proof = skipped(Work { files, checks: vec![passed("pytest")], ..Work::default() }).await;
    assert_eq!(outline(&proof), ["unproven", "not_tried -"]);
    assert!(proof.findings[0].text.contains("skipped") && !signoff_proof::is_curable(&proof.findings[0]));
}

#[tokio::test]
async fn any_bytes_can_be_read_as_any_language() {
    let deep = format!("x = {}1{}", "(".repeat(3_000), ")".repeat(3_000));
    let texts = [
        "",
        "\u{feff}é(",
        "\r\n\r\n",
        "'",
        "\"é",
        "def f(",
        "fn f() {",
        "#[test]",
        "/*",
        "f = () =>",
        "if x == '",
        &deep,
    ];
    for extension in ["py", "js", "ts", "tsx", "rs", "go", "java", "c", "cpp", "rb"] {
        let pairs = texts.iter().zip(texts.iter().cycle().skip(1)).enumerate();
        let both = |(at, (old, new)): (usize, (&&str, &&str))| {
            ["src", "tests"].map(|folder| file(&format!("{folder}/f{at}.{extension}"), Some(old), Some(new)))
        };
        let proof = skipped(Work { files: pairs.flat_map(both).collect(), ..Work::default() }).await;
        assert_eq!(proof.summary, "No check covers this change.", "{extension}");
    }
}

#[tokio::test]
async fn what_only_readers_and_type_checkers_see_is_no_change_to_the_source() {
    for (path, old, new) in [
        ("a.py", "for (a, b) in c:\n    d = (a, b)\n", "for a, b in c:\n    d = a, b\n"),
        ("a.py", "__credits__ = ['A']\n", "__credits__ = ['A', 'B']\n"),
        ("a.py", "x = 1\n", "from typing import TypeVar\nT = TypeVar('T')\nx = 1\n"),
        ("a.py", "def f(n):\n    g(n)\n", "@overload\ndef f(n: int): ...\ndef f(n):\n    g(n)\n"),
        ("a.py", "class A(Protocol):\n    a: int\n", "class A(Protocol):\n    a: int\n    def b(self): ...\n"),
        ("a.ts", "class A {\n}\n", "import type { B } from 'b';\nclass A {\n  declare b: B\n  c?: number\n}\n"),
        ("releasenotes/notes/fix.yaml", "", "fixes: [It adds up.]\n"),
        ("a.rs", "fn f(s: &str) -> Iter { g(s) }\n", "fn f<'a>(s: &'a str) -> Iter<'a> { g(s) }\n"),
        ("changes/12.bugfix", "", "It adds up.\n"),
        ("a.rs", "fn f() {}\n", "#[cfg_attr(docsrs, doc(cfg(feature = \"std\")))]\nfn f() {}\n"),
    ] {
        let proof = skipped(Work { files: vec![file(path, Some(old), Some(new))], ..Work::default() }).await;
        assert_eq!(outline(&proof), ["not_needed"], "{new}");
    }
}

#[tokio::test]
async fn code_beside_a_type_or_a_note_is_source() {
    for (path, old, new) in [
        ("a.py", "class A(Protocol):\n    a = 1\n", "class A(Protocol):\n    a = 2\n"),
        ("a.py", "@dataclass\nclass A:\n    a: int\n", "@dataclass\nclass A:\n    a: int\n    b: int\n"),
        ("a.ts", "class A {\n  a = 1\n}\n", "class A {\n  a = 2\n}\n"),
        ("a.ts", "export const a = 1;\n", "export const a = 2;\n"),
        ("a.rs", "fn f() { g::<Vec<u8>>() }\n", "fn f() { g::<Vec<u16>>() }\n"),
        ("changes/views.py", "a = 1\n", "a = 2\n"),
    ] {
        let proof = skipped(Work { files: vec![file(path, Some(old), Some(new))], ..Work::default() }).await;
        assert_eq!(outline(&proof), ["unproven"], "{new}");
    }
}

#[tokio::test]
async fn what_rustfmt_does_is_no_change_to_the_source() {
    let old =
        "use b::{Y, X};\nuse a::Z;\nfn f(n: u8) -> u8 { match n { 0 => if g() { return 1 }, _ => h(|it| it + 1) } }\n";
    let new = "use a::Z;\nuse b::{X, Y};\nfn f(n: u8) -> u8 {\n    match n {\n        0 => {\n            if g() {\n                \
        return 1;\n            }\n        }\n        _ => h(|it| {\n            it + 1\n        }),\n    }\n}\n";
    for (new, verdict) in [
        (new.to_owned(), "not_needed"),
        (new.replace("a::Z", "c::Z"), "unproven"),
        (new.replace("return 1;", "1;"), "unproven"),
    ] {
        let proof = skipped(Work { files: vec![file("a.rs", Some(old), Some(&new))], ..Work::default() }).await;
        assert_eq!(outline(&proof), [verdict], "{new}");
    }
}
