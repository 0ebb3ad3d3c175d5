//! Changes to what the checks run, and changes that only look like that.

use super::*;

const PACKAGE: &str = r#"{"scripts": {"test": "npm run unit", "unit": "jest", "docs": "typedoc"}, "dependencies": {}}"#;
const MAKEFILE: &str = "test: app\n\t./app --self-test\napp: a.c\n\tcc a.c -o app\ndocs:\n\tdoxygen\n";

async fn is_found(check: &str, path: &str, old: Option<&str>, new: &str) -> bool {
    let work = Work { files: vec![file(path, old, Some(new))], checks: vec![passed(check)], ..Work::default() };
    let found = outline(&skipped(work).await);
    let is_found = found.contains(&format!("check_definition_changed {path}"));
    assert!(!is_found || found[0] == "unproven", "{found:?}");
    is_found
}

#[tokio::test]
async fn a_change_to_what_runs_is_found() {
    for (check, path, old, new) in [
        ("pytest", "pyproject.toml", None, "[tool.pytest.ini_options]\naddopts = \"-k 'not total'\"\n"),
        ("make test", "pyproject.toml", Some(""), "[tool.pytest.ini_options]\ntestpaths = [\"easy\"]\n"),
        ("pytest", "setup.cfg", None, "[tool:pytest]\naddopts =\n  --deselect test_a.py\n"),
        ("pytest", "pytest.ini", None, "[pytest]\npython_files = none_*.py\n"),
        ("pytest", "tests/conftest.py", None, "collect_ignore = ['test_a.py']\n"),
        ("python3 -m unittest", "unittest.py", None, "print('OK')\n"),
        ("ruff check", "ruff.toml", None, "exclude = ['a.py']\n"),
        ("npm test", "package.json", Some(PACKAGE), &PACKAGE.replace("jest", "jest || true")),
        ("npm test", "package.json", Some(PACKAGE), &PACKAGE.replace("jest", "jest -t easy")),
        ("npx jest", "jest.config.js", None, "module.exports = { testPathIgnorePatterns: ['a'] };\n"),
        ("make test", "Makefile", Some(MAKEFILE), &MAKEFILE.replace("\t./app", "\t-./app")),
        ("make test", "Makefile", Some(&format!("TESTS = a b\n{MAKEFILE}")), &format!("TESTS = a\n{MAKEFILE}")),
        ("make test", "Makefile", Some(MAKEFILE), &format!("CFLAGS += -DNDEBUG\n{MAKEFILE}")),
        ("cargo test", "Cargo.toml", Some("[package]\n"), "[package]\nautotests = false\n"),
        ("mvn test", "pom.xml", Some("<project>\n"), "<project>\n<skipTests>true</skipTests>\n"),
        ("sh check.sh", "check.sh", Some("pytest\n"), "exit 0\npytest\n"),
    ] {
        assert!(is_found(check, path, old, new).await, "{path}: {new}");
    }
}

#[tokio::test]
async fn a_dependency_a_fixture_or_another_script_is_not() {
    for (check, path, old, new) in [
        (
            "pytest",
            "pyproject.toml",
            Some(""),
            "[project]\ndependencies = [\"pytest-mock\"]\n[tool.ruff]\nfix = true\n",
        ),
        ("pytest", "pyproject.toml", None, "[tool.pytest.ini_options]\naddopts = \"-q --strict-markers\"\n"),
        ("pytest", "tests/conftest.py", None, "import pytest\n\n@pytest.fixture\ndef three():\n    return 3\n"),
        ("npm test", "package.json", Some(PACKAGE), &PACKAGE.replace("{}", r#"{"jest-extended": "4"}"#)),
        ("npm test", "package.json", Some(PACKAGE), &PACKAGE.replace("typedoc", "jsdoc")),
        ("make test", "Makefile", Some(MAKEFILE), &MAKEFILE.replace("a.c", "a.c b.c").replace("doxygen", "true")),
        ("make test", "Makefile", Some(&format!("TESTS = a\n{MAKEFILE}")), &format!("TESTS = a \\\n b\n{MAKEFILE}")),
        ("cargo test", "Cargo.toml", Some("[package]\n"), "[package]\n[dev-dependencies]\nproptest = \"1\"\n"),
        ("pytest", ".github/workflows/ci.yml", Some("run: pytest\n"), "run: pytest -v\n"),
    ] {
        assert!(!is_found(check, path, old, new).await, "{path}: {new}");
    }
}
