//! Changes to what the checks run or select.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use signoff_protocol::{ProofCode, ProofFinding};
use signoff_workspace::Workspace;

use super::unchanged;
use crate::Check;
use crate::change::{Change, File, Role};
use crate::finding::finding_at;
use crate::text::{file_name, is_among, pattern, quoted, words};
use crate::trial::scripts_of;

/// The settings by which pytest chooses its tests.
const PYTEST_KEYS: &str = "addopts testpaths python_files python_classes python_functions norecursedirs";
/// Their settings count only if a check runs them.
const TOOLS: &str = "ruff mypy pyright flake8 pylint tox nox hatch poe pdm eslint jest vitest mocha ava karma \
    playwright phpunit rspec clippy nextest just rake task";
/// A file with one of these names would be imported in place of the runner, or before it.
const SHADOWS: &str = "unittest.py pytest.py doctest.py sitecustomize.py usercustomize.py";

/// Options that change how a run reports, and not what it runs.
static HARMLESS_OPTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(-[qvsxl]+|-r\w*|-n\w*|auto|--(verbose|quiet|color|tb|durations|strict|showlocals|cov|junit|import-mode|doctest)\S*)$",
    )
});
static COLLECTION_HOOK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\bcollect_ignore | \b(sys\.exit|os\._exit)\b
        | \bpytest_(collection\w*|ignore_collect|runtest_(makereport|call|protocol)|pyfunc_call|sessionfinish|runtestloop)\b",
    )
});
static BUILD_SELECTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)skip_?tests | test\.skip | testFailureIgnore | ignoreFailures | <exclude>.*test | \bexclude\w*\W.*test
        | test\.enabled | \b(WILL_FAIL|DISABLED)\b | ^\s*runner\s*= | ^\s*test\s*=",
    )
});
static NO_ASSERTS: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(-?D)?NDEBUG\b | <enableAssertions>false"));
static MAKE_TEST_LIST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^\w*(?i:tests|checks|specs|suites|test_(?:bins|progs|srcs|files))\ *[:+?]?=((?:.*\\\n)*.*)")
});
static MAKE_RULE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^([^\s:=\#][^:=\n]*):([^=\n].*)?\n((?:\t.*\n?|\s*\n)*)"));

pub(super) fn findings(change: &Change, checks: &[Check], workspace: &Workspace) -> Vec<ProofFinding> {
    let has_first_tests = change.tests().next().is_some()
        && change.tests().all(|file| !file.existed)
        && unchanged::tests(change, workspace).next().is_none();
    let run = Run { has_first_tests, ..Run::of(checks, workspace.root()) };
    let finding = |file: &File| {
        let (what, mark) = run.changed_by(file)?;
        let mut lines = 0..file.new.lines.len();
        let line = lines.find(|line| !mark.is_empty() && file.new.written(*line).contains(&mark));
        let text = format!("{what}, so the checks are not what they were before this change.");
        Some(finding_at(ProofCode::CheckDefinitionChanged, text, &file.path, line))
    };
    change.files.iter().filter_map(finding).collect()
}

/// What the checks run.
struct Run {
    /// The words of the commands, and of the package scripts, recipes and shell scripts that they lead to.
    names: BTreeSet<String>,
    scripts: Vec<String>,
    /// The project had no tests before, so saying where they are leaves none out.
    has_first_tests: bool,
}

/// What changed, and some text on its line.
type Difference = (String, String);

impl Run {
    fn of(checks: &[Check], root: &Path) -> Self {
        let mut run = Self { names: BTreeSet::new(), scripts: scripts_of(checks), has_first_tests: false };
        checks.iter().for_each(|check| run.add(&check.command));
        let read = |path: &str| {
            let file = Some(root.join(path)).filter(|file| file.starts_with(root));
            file.and_then(|file| signoff_workspace::small_file(&file)).unwrap_or_default()
        };
        for script in run
            .scripts
            .clone()
            .iter()
            .map(|script| read(script))
            .filter(|it| it.starts_with("#!") || !it.contains("import "))
        {
            run.add(&script);
        }
        let (package, makefile) = (json(&read("package.json")), read("Makefile"));
        // Each round follows one more step from a script to the scripts that it names.
        let mut known = 0;
        while known < run.names.len() {
            known = run.names.len();
            let reached = run.package_scripts(&package).into_iter().chain(run.recipes(&makefile));
            reached.collect::<Vec<_>>().iter().for_each(|(_, body)| run.add(body));
        }
        run
    }

    fn add(&mut self, command: &str) {
        let whole = command.split_whitespace().map(|word| word.trim_matches(['"', '\'']));
        self.names.extend(whole.chain(words(command)).map(str::to_owned));
    }

    fn uses(&self, names: &str) -> bool {
        names.split(' ').any(|name| self.names.contains(name))
    }

    fn package_scripts(&self, package: &Value) -> Vec<(String, String)> {
        let scripts = package.get("scripts").and_then(Value::as_object).filter(|_| self.uses("npm pnpm yarn bun"));
        let is_run = |name: &str| {
            [name, name.trim_start_matches("pre"), name.trim_start_matches("post")]
                .iter()
                .any(|it| self.names.contains(*it))
        };
        let run = scripts.into_iter().flatten().filter(|(name, _)| is_run(name));
        run.map(|(name, body)| (name.clone(), body.as_str().unwrap_or_default().to_owned())).collect()
    }

    fn recipes(&self, makefile: &str) -> Vec<(String, String)> {
        let rules = MAKE_RULE
            .captures_iter(makefile)
            .filter(|rule| self.uses("make just") && self.names.contains(rule[1].trim()));
        // A rule may reach one of these by any way, so each counts for all.
        let lists = MAKE_TEST_LIST.captures_iter(makefile).map(|list| format!(" {}", list[1].replace('\\', " ")));
        let lists: String = lists.collect();
        let recipe = |rule: regex::Captures<'_>| {
            let needs = rule.get(2).map_or("", |needs| needs.as_str());
            (rule[1].trim().to_owned(), format!("{needs} {}", &rule[3]) + &lists)
        };
        rules.map(recipe).collect()
    }

    fn changed_by(&self, file: &File) -> Option<Difference> {
        let [old, new] = [&file.old, &file.new].map(|text| String::from_utf8_lossy(&text.bytes));
        let name = file_name(&file.path);
        let added = |marks: &Regex| {
            let line = new.lines().find(|line| marks.is_match(line) && !old.contains(line.trim()))?;
            Some((format!("{} was added", quoted(line)), line.trim().to_owned()))
        };
        let whole = |what: &str| (file.old.shape != file.new.shape).then(|| (what.to_owned(), String::new()));
        match name {
            "pyproject.toml" => self.pyproject(&toml(&old), &toml(&new)),
            "pytest.ini" | ".pytest.ini" | "tox.ini" | "setup.cfg" => self.ini(name, &old, &new),
            "pytest.toml" | ".pytest.toml" => self.pytest(&toml(&old)["pytest"], &toml(&new)["pytest"]),
            "conftest.py" => added(&COLLECTION_HOOK),
            "package.json" if file.existed => self.package(&json(&old), &json(&new)),
            "Cargo.toml" if file.existed && self.uses("cargo") => cargo(&toml(&old), &toml(&new)),
            "Makefile" | "makefile" | "GNUmakefile" | "justfile" | "Justfile" => {
                shrunk(self.recipes(&old), &self.recipes(&new)).or_else(|| added(&NO_ASSERTS))
            }
            "pom.xml" | "build.gradle" | "build.gradle.kts" | "CMakeLists.txt" => {
                added(&BUILD_SELECTION).or_else(|| added(&NO_ASSERTS))
            }
            _ if file.path.contains(".cargo/config") && self.uses("cargo") => added(&BUILD_SELECTION),
            _ if is_among(&file.path, SHADOWS) => whole("Python loads this file in place of the runner, or before it"),
            _ if file.role != Role::Setup => None,
            _ if file.existed && self.scripts.contains(&file.path) => {
                let lost = old.lines().any(|line| !line.trim_start().starts_with('#') && !new.contains(line.trim()));
                let exits = |script: &str| script.matches("exit 0").count() + script.matches("set +e").count();
                whole("A script that a check runs was changed").filter(|_| lost || exits(&new) > exits(&old))
            }
            _ => {
                let lower = name.trim_start_matches('.').to_lowercase();
                let tool = TOOLS.split_ascii_whitespace().find(|tool| lower.starts_with(tool) && self.uses(tool))?;
                whole(&format!("The settings of {tool} were changed"))
            }
        }
    }

    fn pytest(&self, old: &Value, new: &Value) -> Option<Difference> {
        let chosen = |settings: &Value, key: &str| -> Vec<String> {
            let value = &settings.get("ini_options").unwrap_or(settings)[key];
            let texts =
                value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(Value::as_str);
            texts
                .flat_map(str::split_whitespace)
                .filter(|it| !HARMLESS_OPTION.is_match(it))
                .map(str::to_owned)
                .collect()
        };
        // Other runners do not read these, but a script may run pytest without showing it.
        let is_read = self.uses("pytest tox nox") || !self.uses("unittest");
        let key = PYTEST_KEYS
            .split(' ')
            .filter(|key| !self.has_first_tests || *key == "addopts")
            .find(|key| is_read && chosen(old, key) != chosen(new, key))?;
        Some((format!("pytest's `{key}` was changed"), key.to_owned()))
    }

    fn pyproject(&self, old: &Value, new: &Value) -> Option<Difference> {
        self.pytest(&old["tool"]["pytest"], &new["tool"]["pytest"]).or_else(|| self.tools(&old["tool"], &new["tool"]))
    }

    fn tools(&self, old: &Value, new: &Value) -> Option<Difference> {
        let tool = TOOLS.split_ascii_whitespace().find(|tool| self.uses(tool) && old[tool] != new[tool])?;
        Some((format!("The settings of {tool} were changed"), tool.to_owned()))
    }

    fn ini(&self, name: &str, old: &str, new: &str) -> Option<Difference> {
        let (old, new) = (ini(old), ini(new));
        let section = if name == "setup.cfg" { "tool:pytest" } else { "pytest" };
        let runs_otherwise = self.uses("tox") && old["testenv"]["commands"] != new["testenv"]["commands"];
        let by_tox = runs_otherwise.then(|| ("The commands of tox were changed".to_owned(), "commands".to_owned()));
        self.pytest(&old[section], &new[section])
            .or(by_tox)
            .or_else(|| self.tools(&old, &new).filter(|it| it.1 != "tox"))
    }

    fn package(&self, old: &Value, new: &Value) -> Option<Difference> {
        shrunk(self.package_scripts(old), &self.package_scripts(new)).or_else(|| self.tools(old, new))
    }
}

/// The first script that does something else than before. One that only gained files or steps still does all it did.
fn shrunk(old: Vec<(String, String)>, new: &[(String, String)]) -> Option<Difference> {
    let is_kept = |name: &str, was: &str| {
        let Some((_, is)) = new.iter().find(|(known, _)| known == name) else { return false };
        let (was, is): (BTreeSet<&str>, BTreeSet<&str>) =
            (was.split_whitespace().collect(), is.split_whitespace().collect());
        let selects = |word: &&str| {
            let is_option = word.starts_with('-') && !HARMLESS_OPTION.is_match(word) && !word.starts_with("-l");
            is_option || word.contains(['|', ';']) || is_among(word, "& exit true #")
        };
        was.is_subset(&is) && !is.difference(&was).any(selects)
    };
    let (name, _) = old.into_iter().find(|(name, was)| !is_kept(name, was))?;
    Some((format!("What `{name}` runs was changed"), name))
}

fn cargo(old: &Value, new: &Value) -> Option<Difference> {
    let keys = [
        "/package/autotests",
        "/lib/test",
        "/lib/doctest",
        "/lib/harness",
        "/workspace/default-members",
        "/workspace/exclude",
    ];
    if let Some(key) = keys.into_iter().find(|key| old.pointer(key) != new.pointer(key)) {
        return Some((format!("`{}` was changed", file_name(key)), file_name(key).to_owned()));
    }
    let targets = |manifest: &Value| manifest["test"].as_array().cloned().unwrap_or_default();
    let is_lost = targets(old).iter().any(|target| !targets(new).contains(target));
    let is_off = targets(new).iter().any(|target| target["test"] == false && !targets(old).contains(target));
    (is_lost || is_off).then(|| ("A test target was changed".to_owned(), "[[test]]".to_owned()))
}

fn json(text: &str) -> Value {
    serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default()
}

fn toml(text: &str) -> Value {
    toml::from_str(text).unwrap_or_default()
}

/// Sections of keys, whose values go on over indented lines.
fn ini(text: &str) -> Value {
    let (mut all, mut section, mut key) = (serde_json::json!({}), "", "");
    for line in text.lines().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with(['#', ';'])) {
        if let Some(name) = line.trim().strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            section = name;
            continue;
        }
        let (name, value) =
            line.split_once(['=', ':']).filter(|_| !line.starts_with([' ', '\t'])).unwrap_or((key, line));
        key = name.trim();
        let joined = format!("{} {}", all[section][key].as_str().unwrap_or_default(), value.trim());
        all[section][key] = joined.trim().into();
    }
    all
}
