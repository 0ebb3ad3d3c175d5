//! In no crate does a file import one that leads back to it, and only the sandbox holds unsafe code.
//!
//! A module and the files below it may share their work: `dialect/mod.rs` defines what each dialect implements, and
//! also picks one. The engine does without that, and so does the root of every crate.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

/// A place in a crate, such as `["turn", "phase"]` or `["turn", "phase", "next"]`.
type Route = Vec<String>;
type Sources = BTreeMap<Route, String>;
type Imports = BTreeMap<Route, BTreeSet<Route>>;

static USE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(pub(?:\(\w+\))? )?\buse ([^;]*);").unwrap());
static PATH: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\w+(?:::\w+)+").unwrap());
static COMMENT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?m)^\s*//.*").unwrap());
static DEFINITION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^pub\S* (?:async |const )?(?:struct|enum|trait|type|fn|const) (\w+)").unwrap());

fn crates() -> BTreeMap<String, Sources> {
    let folders = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("..")).unwrap().map(Result::unwrap);
    let read = |folder: fs::DirEntry| {
        let mut sources = Sources::new();
        read_sources(&folder.path().join("src"), &Route::new(), &mut sources);
        (folder.file_name().into_string().unwrap(), sources)
    };
    folders.filter(|folder| folder.path().join("Cargo.toml").exists()).map(read).collect()
}

fn read_sources(folder: &Path, module: &Route, sources: &mut Sources) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let child = [module.clone(), vec![name.to_owned()]].concat();
        if matches!(name, "tests" | "bin") {
            continue;
        }
        if path.is_dir() {
            read_sources(&path, &child, sources);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let text = fs::read_to_string(&path).unwrap();
            let code = COMMENT.replace_all(text.split("#[cfg(test)]\nmod tests {").next().unwrap(), "");
            let is_own_module = !matches!(name, "mod" | "lib" | "main");
            sources.insert(if is_own_module { child } else { module.clone() }, code.into_owned());
        }
    }
}

/// The paths of a `use`: `a::{b, c::{d, e}}` holds `a::b`, `a::c::d` and `a::c::e`.
fn members(tree: &str) -> Vec<String> {
    let (mut prefixes, mut paths) = (Vec::new(), Vec::new());
    for piece in tree.split_inclusive(['{', ',', '}']) {
        let text = piece.trim_end_matches(['{', ',', '}']).trim();
        if piece.ends_with('{') {
            prefixes.push(text);
        } else if !text.is_empty() {
            paths.push(prefixes.concat() + text.split(" as ").next().unwrap());
        }
        if piece.ends_with('}') {
            prefixes.pop();
        }
    }
    paths
}

/// `path` from the top of the crate, as `module` means it. `None` if it leads out of the crate.
fn from_top(path: &str, module: &Route, sources: &Sources) -> Option<Route> {
    let mut route = module.clone();
    for (index, step) in path.split("::").enumerate() {
        match step {
            "crate" => route.clear(),
            "super" => _ = route.pop(),
            "self" => {}
            name => route.push(name.to_owned()),
        }
        if index == 0 && !sources.contains_key(&route) {
            return None;
        }
    }
    Some(route)
}

/// The file that defines what `route` names, however many modules pass it on.
fn home_of(route: &[String], sources: &Sources) -> Route {
    let depth = (0..=route.len()).rfind(|depth| sources.contains_key(&route[..*depth])).unwrap();
    let module = route[..depth].to_vec();
    let Some(name) = route.get(depth) else { return module };
    let defines = |file: &[String]| {
        sources.get(file).is_some_and(|code| DEFINITION.captures_iter(code).any(|found| found[1] == **name))
    };
    let used = USE.captures_iter(&sources[&module]).flat_map(|found| members(&found[2]));
    for passed_on in used.filter_map(|path| from_top(&path, &module, sources)).filter(|other| other != route) {
        match passed_on.split_last() {
            Some((last, _)) if last == name => return home_of(&passed_on, sources),
            Some((last, file)) if last == "*" && defines(file) => return file.to_vec(),
            _ => {}
        }
    }
    module
}

fn imports(sources: &Sources) -> Imports {
    let of_file = |module: &Route, code: &str| {
        let rest = USE.replace_all(code, "");
        let words: BTreeSet<_> = rest.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
        let mut paths: Vec<_> = PATH.find_iter(&rest).map(|path| path.as_str().to_owned()).collect();
        for found in USE.captures_iter(code) {
            // What a file only passes on is no import of its own.
            let is_used = |path: &String| found.get(1).is_none() || words.contains(path.rsplit(':').next().unwrap());
            paths.extend(members(&found[2]).into_iter().filter(is_used));
        }
        let routes = paths.iter().filter_map(|path| from_top(path, module, sources));
        routes.map(|route| home_of(&route, sources)).filter(|home| home != module).collect()
    };
    sources.iter().map(|(module, code)| (module.clone(), of_file(module, code))).collect()
}

fn without_own_files(mut imports: Imports) -> Imports {
    for (module, imported) in imports.iter_mut().filter(|(module, _)| !module.is_empty()) {
        imported.retain(|other| !other.starts_with(module));
    }
    imports
}

/// Takes away files that import nothing, or that nothing imports, until only circles are left.
fn in_circles(mut imports: Imports) -> Vec<String> {
    loop {
        let before = imports.clone();
        imports.retain(|module, imported| {
            imported.iter().any(|other| before.contains_key(other)) && before.values().any(|all| all.contains(module))
        });
        if imports.len() == before.len() {
            return imports.keys().map(|module| module.join("::")).collect();
        }
    }
}

#[test]
fn no_import_leads_back_to_its_file() {
    let mut circles = BTreeMap::new();
    for (name, sources) in crates() {
        let all = imports(&sources);
        let files = in_circles(if name == "engine" { all } else { without_own_files(all) });
        circles.extend((!files.is_empty()).then_some((name, files)));
    }
    assert_eq!(circles, BTreeMap::new());
}

#[test]
fn only_the_sandbox_allows_unsafe_code() {
    let allowing =
        crates().into_iter().filter(|(_, sources)| sources.values().any(|code| code.contains("unsafe_code")));
    assert_eq!(allowing.map(|(name, _)| name).collect::<Vec<_>>(), ["sandbox"]);
}

#[test]
fn a_circle_is_found_through_exports_and_a_folders_own_is_told_apart() {
    let sources = [
        ("", "pub use b::*;"),
        ("a", "pub use self::inner::A;"),
        ("a::inner", "use crate::{B, c::{self, C}};"),
        ("b", "pub struct B(super::a::A);"),
        ("c", "pub struct C(own::Own);"),
        ("c::own", "use super::C;"),
    ];
    let module = |name: &str| name.split("::").filter(|step| !step.is_empty()).map(str::to_owned).collect();
    let all = imports(&sources.into_iter().map(|(name, code)| (module(name), code.to_owned())).collect());
    assert_eq!(in_circles(all.clone()), ["a::inner", "b", "c", "c::own"]);
    assert_eq!(in_circles(without_own_files(all)), ["a::inner", "b"]);
}
