//! A form of a check that runs only the changed tests, for the runners that allow it.
//!
//! It is only ever a short cut: where it passes, the whole check is run too.

use std::collections::BTreeSet;
use std::path::Path;

use super::command::{LAUNCHERS, chain, is_linter};
use crate::change::{Change, Role};
use crate::syntax::Language;
use crate::text::{file_name, is_among};

/// With more, the command gets long and saves little.
const MAX_NAMED: usize = 50;
/// How often one package script may lead to another.
const MAX_SCRIPT_DEPTH: usize = 4;
const JAVASCRIPT_RUNNERS: &str = "jest vitest mocha tape ava";
/// A word after one of these is its value, even if a file has that name.
const PATH_OPTIONS: &str = "-c -r -p --config --require --import --loader --rootdir --cov --ignore --deselect --file";

/// The tests that the change added or edited.
pub(super) struct Chosen(Vec<TestFile>);

struct TestFile {
    path: String,
    language: Language,
    is_source: bool,
    /// Empty if more than test functions changed, such as a table that several of them use.
    names: BTreeSet<String>,
}

impl Chosen {
    pub fn of(change: &Change) -> Self {
        let mut files = Vec::new();
        for file in change.tests().filter(|file| file.exists && file_name(&file.path) != "conftest.py") {
            let (Some(language), hunks) = (file.new.language, file.test_hunks()) else { continue };
            let is_test = |name: &str| language == Language::Rust || name.to_lowercase().starts_with("test");
            let tests: Vec<_> = file.touched_tests().filter(|function| is_test(&function.name)).collect();
            let is_covered = |line: &usize| {
                let mut known = tests.iter().map(|test| &test.lines).chain(&file.new.imports);
                known.any(|lines| lines.contains(line)) || file.new.written(*line).starts_with(['}', '#'])
            };
            let is_named = language == Language::Rust || hunks.iter().flat_map(|hunk| &hunk.new).all(is_covered);
            let names = tests.iter().filter(|_| is_named).map(|test| test.name.clone()).collect();
            let (path, is_source) = (file.path.clone(), file.role == Role::Source);
            files.extend((!hunks.is_empty()).then_some(TestFile { path, language, is_source, names }));
        }
        Self(files)
    }

    fn files(&self, wanted: impl Fn(&TestFile) -> bool) -> Option<Vec<&TestFile>> {
        Some(self.0.iter().filter(|file| wanted(file)).collect::<Vec<_>>())
            .filter(|it| (1..=MAX_NAMED).contains(&it.len()))
    }
}

/// Empty if any of the files must run whole.
fn names(files: &[&TestFile]) -> Vec<String> {
    let names: Vec<String> = files.iter().flat_map(|file| file.names.iter().cloned()).collect();
    if names.len() > MAX_NAMED || files.iter().any(|file| file.names.is_empty()) { Vec::new() } else { names }
}

pub(super) fn narrow(command: &str, chosen: &Chosen, root: &Path) -> Option<String> {
    narrow_at(command, chosen, root, 0)
}

fn narrow_at(command: &str, chosen: &Chosen, root: &Path, depth: usize) -> Option<String> {
    let links: Vec<&str> = chain(command)?.into_iter().filter(|link| !is_linter(link)).collect();
    let (last, earlier) = links.split_last()?;
    // Paths would mean something else in another folder, and quoting would freeze a variable.
    if earlier.iter().any(|link| link.starts_with("cd ")) || last.contains('$') {
        return None;
    }
    let words = shlex::split(last)?;
    let set = words.iter().take_while(|word| word.contains('=')).count();
    let narrowed = match package_script(&words[set..], root).filter(|_| depth < MAX_SCRIPT_DEPTH && set == 0) {
        Some(script) => {
            format!("export PATH=\"$PWD/node_modules/.bin:$PATH\" && {}", narrow_at(&script, chosen, root, depth + 1)?)
        }
        None => {
            let arguments = Runner { words: words[set..].to_vec(), chosen, root }.narrowed()?;
            let variables = if set > 0 { format!("env {} ", joined(&words[..set])?) } else { String::new() };
            variables + &joined(&arguments)?
        }
    };
    Some(earlier.iter().copied().chain([&*narrowed]).collect::<Vec<_>>().join(" && "))
}

fn joined(words: &[String]) -> Option<String> {
    shlex::try_join(words.iter().map(String::as_str)).ok()
}

/// What `npm test` or `npm run NAME` stands for, after the script that prepares for it.
fn package_script(words: &[String], root: &Path) -> Option<String> {
    let words: Vec<&str> = words.iter().map(String::as_str).filter(|word| !is_among(word, "-s --silent")).collect();
    let (["npm" | "pnpm" | "yarn", "run", name] | ["npm" | "pnpm" | "yarn", name]) = words[..] else { return None };
    let manifest = signoff_workspace::small_file(&root.join("package.json"))?;
    let package: serde_json::Value = serde_json::from_str(&manifest).ok()?;
    let script = |name: &str| package.get("scripts")?.get(name)?.as_str();
    let before = script(&format!("pre{name}")).map(|before| format!("{before} && ")).unwrap_or_default();
    Some(before + script(name)?)
}

struct Runner<'a> {
    words: Vec<String>,
    chosen: &'a Chosen,
    root: &'a Path,
}

impl Runner<'_> {
    fn narrowed(mut self) -> Option<Vec<String>> {
        // A limit on coverage would fail any run of a few tests.
        if self.words.first().is_some_and(|first| is_among(first, "nyc c8")) {
            self.words.remove(0);
        }
        let is_lead = |word: &String| word.starts_with('-') || is_among(file_name(word), LAUNCHERS);
        let at = self.words.iter().position(|word| !is_lead(word))?;
        let lead = at.checked_sub(1).map_or("", |lead| file_name(&self.words[lead]));
        match (lead, file_name(&self.words[at])) {
            (_, "pytest") => self.pytest(at),
            (_, "unittest") => self.unittest(),
            ("go", "test") => self.go(),
            ("cargo", "test") => self.cargo(at),
            (_, "mvn" | "mvnw") => self.java(|classes| vec![format!("-Dtest={}", classes.join(","))]),
            (_, "gradle" | "gradlew") => self.java(|all| all.iter().map(|it| format!("--tests={it}")).collect()),
            (_, "node") if self.has("--test") => self.javascript(at),
            (_, runner) if is_among(runner, JAVASCRIPT_RUNNERS) => self.javascript(at),
            _ => None,
        }
    }

    fn has(&self, options: &str) -> bool {
        self.words.iter().any(|word| is_among(word.split('=').next().unwrap_or(word), options))
    }

    /// Puts `files` in place of the paths after word `at`. Those that the paths did not cover are left out.
    fn with_files(&self, at: usize, files: &[&TestFile]) -> Option<Vec<String>> {
        let (mut kept, mut covers) = (self.words[..=at].to_vec(), Vec::new());
        for (previous, word) in self.words[at..].iter().zip(&self.words[at + 1..]) {
            let is_path = word.contains('*') || self.root.join(word).exists();
            match is_path && !word.starts_with('-') && !is_among(previous, PATH_OPTIONS) {
                true => covers.push(word.split('*').next().unwrap_or_default().trim_start_matches(['.', '/'])),
                false => kept.push(word.clone()),
            }
        }
        let is_covered = |path: &&String| covers.is_empty() || covers.iter().any(|cover| path.starts_with(cover));
        let paths: Vec<String> =
            files.iter().map(|file| &file.path).filter(is_covered).map(|it| format!("./{it}")).collect();
        (!paths.is_empty()).then(|| [kept, paths].concat())
    }

    fn pytest(&self, at: usize) -> Option<Vec<String>> {
        let files =
            self.chosen.files(|file| file.language == Language::Python && file_name(&file.path).contains("test"))?;
        let mut words = self.with_files(at, &files)?;
        words.push("-x".into());
        let names = names(&files);
        if !names.is_empty() && !self.has("-k") {
            words.extend(["-k".into(), names.join(" or ")]);
        }
        Some(words)
    }

    fn unittest(&self) -> Option<Vec<String>> {
        let files = self.chosen.files(|file| file.language == Language::Python).filter(|_| !self.has("-k"))?;
        let modules =
            || files.iter().map(|file| format!("{}.", file_name(&file.path).trim_end_matches(".py"))).collect();
        let patterns: Vec<String> = Some(names(&files)).filter(|names| !names.is_empty()).unwrap_or_else(modules);
        let options = patterns.into_iter().flat_map(|pattern| ["-k".to_owned(), pattern]);
        Some(self.words.iter().cloned().chain(options).chain(["-f".to_owned()]).collect())
    }

    fn go(&self) -> Option<Vec<String>> {
        let files = self.chosen.files(|file| file.language == Language::Go).filter(|_| !self.has("-run -args"))?;
        let folder = |file: &&TestFile| format!("./{}", file.path.rsplit_once('/').map_or("", |(folder, _)| folder));
        let packages: BTreeSet<String> = files.iter().map(folder).collect();
        let mut words: Vec<String> = self.words.iter().filter(|word| *word != "./...").cloned().collect();
        words.extend(packages.into_iter().filter(|_| self.has("./...")));
        // Without a count, Go would answer a second run from its cache.
        words.extend(["-failfast".into(), "-count=1".into()]);
        words.extend((!self.has("-vet")).then(|| "-vet=off".into()));
        let names = names(&files);
        words.extend((!names.is_empty()).then(|| format!("-run=^({})$", names.join("|"))));
        Some(words)
    }

    fn cargo(&self, at: usize) -> Option<Vec<String>> {
        let files = self.chosen.files(|file| file.language == Language::Rust)?;
        let takes_value = "-p --package --features -F --test --bin --exclude --profile --target -j --manifest-path";
        let mut arguments = self.words[at..].iter().zip(&self.words[at + 1..]);
        if self.has("--")
            || arguments.any(|(previous, word)| !word.starts_with('-') && !is_among(previous, takes_value))
        {
            return None;
        }
        let mut words = self.words.clone();
        if !self.has("--lib --bins --bin --test --tests --doc --all-targets") {
            let target = |file: &&TestFile| match file.path.rsplit_once("tests/") {
                Some((above, name)) if !file.is_source && !above.contains("src/") => {
                    Some(format!("--test={}", name.split(['/', '.']).next()?))
                }
                _ => self.is_in_a_library(&file.path).then(|| "--lib".to_owned()),
            };
            let targets: Option<BTreeSet<String>> = files.iter().map(target).collect();
            words.extend(targets.unwrap_or_else(|| ["--tests".to_owned()].into()));
        }
        Some([words, vec!["--".into()], names(&files)].concat())
    }

    /// In a crate that has a program too, a module may belong to either.
    fn is_in_a_library(&self, path: &str) -> bool {
        let Some((above, below)) = path.rsplit_once("src/") else { return false };
        let has = |name: &str| self.root.join(above).join("src").join(name).exists();
        has("lib.rs") && (below == "lib.rs" || !(has("main.rs") || below.starts_with("bin/")))
    }

    fn java(&self, options: fn(&[&str]) -> Vec<String>) -> Option<Vec<String>> {
        let files =
            self.chosen.files(|file| file.language == Language::Java).filter(|_| !self.has("-Dtest --tests"))?;
        let classes: Vec<&str> = files.iter().map(|file| file_name(&file.path).trim_end_matches(".java")).collect();
        Some([self.words.clone(), options(&classes)].concat())
    }

    fn javascript(&self, at: usize) -> Option<Vec<String>> {
        self.with_files(at, &self.chosen.files(|file| file.language.is_javascript())?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ChangedFile;

    fn check(command: &str, (path, added): (&str, &str), expected: Option<&str>) {
        let root = tempfile::tempdir().unwrap();
        std::fs::create_dir(root.path().join("tests")).unwrap();
        let scripts =
            r#"{"scripts": {"pretest": "npm run lint", "test": "npm run unit", "unit": "nyc tape 'tests/*.js'"}}"#;
        std::fs::write(root.path().join("package.json"), scripts).unwrap();
        let change = Change::read(vec![ChangedFile { path: path.into(), old: None, new: Some(added.into()) }], &[]);
        let narrowed = narrow(command, &Chosen::of(&change), root.path());
        assert_eq!(narrowed.as_deref().map(shlex::split), expected.map(shlex::split), "{command}");
    }

    #[test]
    fn each_runner_is_given_the_changed_tests() {
        let python = ("tests/test_a.py", "import a\ndef test_one():\n    assert a.b()\n");
        check("python3 -m pytest -q tests", python, Some("python3 -m pytest -q ./tests/test_a.py -x -k test_one"));
        check("python3 -m unittest", python, Some("python3 -m unittest -k test_one -f"));
        check("pytest | tail", python, None);
        check("cd sub && pytest", python, None);
        check("make test", python, None);
        let go = ("p/a_test.go", "package p\nfunc TestOne(t *testing.T) { t.Fatal() }\n");
        check("go test ./...", go, Some("go test ./p -failfast '-count=1' '-vet=off' '-run=^(TestOne)$'"));
        let rust = ("tests/it.rs", "#[test]\nfn one() { assert!(a()); }\n");
        check("cargo test -p a", rust, Some("cargo test -p a '--test=it' -- one"));
        check("cargo test other", rust, None);
        let path = "export PATH=\"$PWD/node_modules/.bin:$PATH\"";
        check(
            "npm test",
            ("tests/a.js", "test('one', t => t.end());\n"),
            Some(&format!("{path} && {path} && tape ./tests/a.js")),
        );
    }
}
