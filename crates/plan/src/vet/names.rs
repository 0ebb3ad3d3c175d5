//! Telling invented names from real ones, and guessing which was meant.

use std::path::Path;

/// Below this, two names have little more than their length in common.
const MIN_LIKENESS: f64 = 0.8;

/// Whether the part of `path` that does not exist yet only stands in for a name.
pub(super) fn is_placeholder(path: &str, exists: &dyn Fn(&str) -> bool) -> bool {
    let real = Path::new(path).ancestors().flat_map(Path::to_str).find(|part| part.is_empty() || exists(part));
    let invented = &path[real.unwrap_or_default().len()..];
    let stands_in = |name: &str| {
        let (stem, extension) = name.split_once('.').unwrap_or((name, ""));
        // `TODO.md` and `src/todo.rs` are files that people really ask for.
        name == "..."
            || ["tbd", "unknown"].contains(&stem.to_lowercase().as_str())
            || (stem == "TODO" && !matches!(extension, "md" | "txt"))
    };
    invented.contains(['<', '>', '…'])
        || invented.eq_ignore_ascii_case("todo")
        || format!("/{invented}").to_lowercase().contains("/path/to/")
        || invented.split('/').any(stands_in)
}

/// The file whose name is most like that of `path`; among equals, the one whose folders are.
pub(super) fn nearest_file<'a>(path: &str, files: &'a [String]) -> Option<&'a str> {
    let stem = |path: &'a str| file_name(path).split_once('.').map_or(file_name(path), |(stem, _)| stem);
    let wanted = file_name(path);
    let name = most_like(wanted, files.iter().map(|file| file_name(file)))?;
    // A shared extension alone makes short names look alike.
    let has_like_stem = most_like(wanted.split('.').next()?, [stem(name)].into_iter()).is_some();
    let same_name = files.iter().filter(|file| has_like_stem && file_name(file) == name);
    same_name.min_by_key(|file| strsim::levenshtein(path, file)).map(String::as_str)
}

pub(crate) fn most_like<'a>(wanted: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let wanted = wanted.to_lowercase();
    let scored = names.map(|name| (strsim::jaro_winkler(&wanted, &name.to_lowercase()), name));
    scored.filter(|(likeness, _)| *likeness >= MIN_LIKENESS).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
