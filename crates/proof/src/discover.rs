//! A project's usual test command, from the files at its top.

use std::collections::BTreeSet;
use std::path::Path;

use signoff_workspace::Workspace;

use crate::change::looks_like_test;
use crate::text::file_name;

/// Enough Python tests to tell how they are written.
const MAX_SAMPLED: usize = 50;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Discovered {
    pub command: String,
    /// The file that suggests it.
    pub because: String,
}

/// A language's own runner comes before `make`, since experiments can ask it for single tests.
pub fn usual_check(workspace: &Workspace) -> Option<Discovered> {
    let root = workspace.root();
    let has = |name: &str| root.join(name).is_file();
    let by =
        |file: &str, command: &str| has(file).then(|| Discovered { command: command.into(), because: file.into() });
    let has_rule = |file: &str, rule: &str| read(root, file).lines().any(|line| line.starts_with(&format!("{rule}:")));
    let by_rule = |file: &str, program: &str| {
        ["test", "check"]
            .iter()
            .find(|rule| has_rule(file, rule))
            .and_then(|rule| by(file, &format!("{program} {rule}")))
    };
    let is_workspace = read(root, "Cargo.toml").contains("[workspace");
    let gradle = if has("gradlew") { "./gradlew --offline test" } else { "gradle --offline test" };
    by("Cargo.toml", if is_workspace { "cargo test --workspace" } else { "cargo test" })
        .or_else(|| by("go.mod", "go test ./..."))
        .or_else(|| package_manager(root).and_then(|program| by("package.json", &format!("{program} test"))))
        .or_else(|| by("pom.xml", if has("mvnw") { "./mvnw --offline test" } else { "mvn --offline test" }))
        .or_else(|| by("build.gradle", gradle).or_else(|| by("build.gradle.kts", gradle)))
        .or_else(|| python(workspace))
        .or_else(|| ["GNUmakefile", "makefile", "Makefile"].iter().find_map(|file| by_rule(file, "make")))
        .or_else(|| ["justfile", "Justfile", ".justfile"].iter().find_map(|file| by_rule(file, "just")))
        .or_else(|| by("CMakeLists.txt", "cmake -B build && cmake --build build && ctest --test-dir build"))
        .or_else(|| by(".rspec", "bundle exec rspec").or_else(|| by("mix.exs", "mix test")))
        .or_else(|| by("deno.json", "deno test").or_else(|| by("Package.swift", "swift test")))
}

fn read(root: &Path, name: &str) -> String {
    signoff_workspace::small_file(&root.join(name)).unwrap_or_default()
}

fn package_manager(root: &Path) -> Option<&'static str> {
    let package: serde_json::Value = serde_json::from_str(&read(root, "package.json")).ok()?;
    // `npm init` writes a script that only says so.
    package["scripts"]["test"].as_str().filter(|script| !script.contains("no test specified"))?;
    let locks = [("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn"), ("bun.lock", "bun run"), ("bun.lockb", "bun run")];
    Some(locks.iter().find(|(lock, _)| root.join(lock).exists()).map_or("npm", |(_, program)| program))
}

fn python(workspace: &Workspace) -> Option<Discovered> {
    let root = workspace.root();
    let is_test = |path: &String| path.ends_with(".py") && looks_like_test(path) && file_name(path).contains("test");
    let tests: Vec<String> = workspace.files().into_iter().filter(is_test).take(MAX_SAMPLED).collect();
    let first = tests.first()?;
    let own = [".venv/bin/python", "venv/bin/python"].into_iter().find(|python| root.join(python).exists());
    let python = own.unwrap_or("python3");
    let settings = ["pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini"];
    let names_pytest = settings.into_iter().find(|file| read(root, file).contains("pytest"));
    let needs_pytest = |path: &&String| {
        let text = read(root, path);
        text.contains("pytest") || text.lines().any(|line| line.starts_with("def test"))
    };
    if let Some(because) = names_pytest.or(tests.iter().find(needs_pytest).map(String::as_str)) {
        return Some(Discovered { command: format!("{python} -m pytest"), because: because.into() });
    }
    // Discovery does not enter a folder that is no package, so it starts in each such folder that holds tests.
    let is_start = |folder: &&Path| *folder == Path::new("") || !root.join(folder).join("__init__.py").exists();
    let found = tests.iter().filter(|path| path == &first || file_name(path).starts_with("test"));
    let starts: BTreeSet<&str> =
        found.filter_map(|path| Path::new(path).ancestors().skip(1).find(is_start)?.to_str()).collect();
    let command = |start: &str| match start {
        "" => Some(format!("{python} -m unittest")),
        _ => Some(format!("{python} -m unittest discover -s {}", shlex::try_quote(start).ok()?)),
    };
    let commands: Vec<String> = starts.into_iter().filter_map(command).collect();
    Some(Discovered { command: commands.join(" && "), because: first.clone() })
}
