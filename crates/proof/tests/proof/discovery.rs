//! Finding a project's usual test command.

use super::*;

#[test]
fn the_usual_command_follows_from_the_files() {
    let package = r#"{"scripts": {"test": "vitest run"}}"#;
    for (files, expected) in [
        (&[("Cargo.toml", "[workspace]"), ("package.json", package)][..], Some("cargo test --workspace")),
        (&[("go.mod", ""), ("Makefile", "test:\n")], Some("go test ./...")),
        (&[("package.json", package), ("pnpm-lock.yaml", "")], Some("pnpm test")),
        (&[("package.json", r#"{"scripts": {"test": "echo no test specified"}}"#)], None),
        (&[("tests/test_a.py", "def test_a(): pass"), (".venv/bin/python", "")], Some(".venv/bin/python -m pytest")),
        (&[("tests/test_a.py", "import unittest")], Some("python3 -m unittest discover -s tests")),
        (&[("tests/unit/test_a.py", "import unittest")], Some("python3 -m unittest discover -s tests/unit")),
        (&[("pom.xml", "")], Some("mvn --offline test")),
        (&[("Makefile", "all:\ncheck: all\n")], Some("make check")),
        (&[("GNUmakefile", "test:\n")], Some("make test")),
        (&[("Justfile", "test:\n")], Some("just test")),
    ] {
        let (_folder, workspace) = tree(files);
        assert_eq!(signoff_proof::usual_check(&workspace).map(|found| found.command).as_deref(), expected);
    }
}
