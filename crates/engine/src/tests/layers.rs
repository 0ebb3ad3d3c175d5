//! No file of the engine imports one that leads back to it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex::Regex;

/// A file's place in the crate, such as `["turn", "phase"]`.
type Module = Vec<String>;
type Imports = BTreeMap<Module, BTreeSet<Module>>;

fn read_sources(folder: &Path, module: &Module, sources: &mut BTreeMap<Module, String>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let child = [module.clone(), vec![name.to_owned()]].concat();
        if path.is_dir() && name != "tests" {
            read_sources(&path, &child, sources);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let own = if matches!(name, "mod" | "lib") { module.clone() } else { child };
            sources.insert(own, fs::read_to_string(&path).unwrap());
        }
    }
}

fn imports(sources: &BTreeMap<Module, String>) -> Imports {
    let mention = Regex::new(r"\b(crate|super|self)((?:::\w+)*)(?:::\{([^;]*)\})?").unwrap();
    let of_file = |module: &Module, text: &str| {
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let mut imported = BTreeSet::new();
        for found in mention.captures_iter(code).filter(|found| found[0].contains("::")) {
            let start = match &found[1] {
                "crate" => &[],
                "super" => &module[..module.len() - 1],
                _ => &module[..],
            };
            for member in found.get(3).map_or("", |group| group.as_str()).split(',') {
                let steps = found[2].split("::").chain(member.trim().split("::")).filter(|step| !step.is_empty());
                let mut path: Module = start.iter().cloned().chain(steps.map(str::to_owned)).collect();
                while !sources.contains_key(&path) {
                    path.pop();
                }
                imported.insert(path);
            }
        }
        imported.remove(module);
        imported
    };
    sources.iter().map(|(module, text)| (module.clone(), of_file(module, text))).collect()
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
    let mut sources = BTreeMap::new();
    read_sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &Module::new(), &mut sources);
    assert_eq!(in_circles(imports(&sources)), [""; 0]);
}

#[test]
fn a_circle_through_a_folders_exports_is_found() {
    let sources = [
        ("", ""),
        ("a", "pub use self::inner::A;"),
        ("a::inner", "use crate::{b::B, c};"),
        ("b", "fn f() { super::a::A }"),
        ("c", "pub(crate) struct C;"),
    ];
    let module = |name: &str| name.split("::").filter(|step| !step.is_empty()).map(str::to_owned).collect();
    let sources = sources.into_iter().map(|(name, text)| (module(name), text.to_owned())).collect();
    assert_eq!(in_circles(imports(&sources)), ["a", "a::inner", "b"]);
}
