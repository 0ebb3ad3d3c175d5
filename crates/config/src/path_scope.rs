//! The `paths` of a file in `.claude/rules`: the files that it is about.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};

#[derive(Debug, Clone)]
pub(crate) struct PathScope {
    /// Where the patterns start.
    bases: Vec<PathBuf>,
    patterns: Vec<globset::Glob>,
}

impl PathScope {
    /// A faulty pattern matches nothing, and `report` is told of it.
    pub fn new(bases: Vec<PathBuf>, patterns: &[String], mut report: impl FnMut(globset::Error)) -> Self {
        let glob = |pattern: &String| {
            let pattern = pattern.trim_start_matches("./").trim_matches('/');
            GlobBuilder::new(pattern).literal_separator(true).build().map_err(&mut report).ok()
        };
        Self { bases, patterns: patterns.iter().filter_map(glob).collect() }
    }

    /// Whether a pattern fits `file` or a folder that holds it.
    pub fn holds(&self, file: &Path) -> bool {
        let names = || self.bases.iter().filter_map(|base| file.strip_prefix(base).ok()).flat_map(Path::ancestors);
        let fits = |matcher: GlobMatcher| names().any(|name| name != Path::new("") && matcher.is_match(name));
        // Compiled here, so that a launch pays nothing for them.
        self.patterns.iter().map(globset::Glob::compile_matcher).any(fits)
    }
}
