//! A glob as ripgrep reads it: without a slash it matches names at any depth, and `!` turns it round.

use std::path::{Component, Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use signoff_protocol::Place;

use crate::{Error, Result};

pub(super) struct Filter {
    glob: GlobMatcher,
    negated: bool,
    /// What the glob may be relative to.
    bases: Vec<PathBuf>,
    /// Its steps before the first wildcard, from each base. Every match is one of these, or lies in one.
    stems: Vec<PathBuf>,
}

impl Filter {
    /// For a search of `place`, in the workspace `root`.
    pub fn new(pattern: &str, place: &Place, root: &Path) -> Result<Self> {
        let negated = pattern.strip_prefix('!');
        let text = negated.unwrap_or(pattern);
        let text = if text.contains('/') { text.trim_start_matches("./").to_owned() } else { format!("**/{text}") };
        let text = if text.ends_with('/') { text + "**" } else { text };
        let glob = GlobBuilder::new(&text).literal_separator(true).build();
        let glob = glob.map_err(|error| Error::pattern(pattern, error.kind()))?.compile_matcher();

        let is_literal = |step: &Component| !step.as_os_str().to_string_lossy().contains(['*', '?', '[', '{', '\\']);
        let stem: PathBuf = Path::new(&text).components().take_while(is_literal).collect();
        // Models write patterns from the folder they name as often as from the workspace.
        let mut bases = vec![place.named.clone(), place.real.clone(), root.to_owned()];
        bases.dedup();
        let stems = bases.iter().map(|base| base.join(&stem)).collect();
        bases.push(PathBuf::new());

        let filter = Self { glob, negated: negated.is_some(), bases, stems };
        let climbs = Path::new(&text).components().any(|step| step == Component::ParentDir) || stem.starts_with("~");
        if climbs || !filter.may_match_in(place) {
            return Err(Error::pattern(
                pattern,
                "it leads out of the folder that is searched; give its folder as path",
            ));
        }
        Ok(filter)
    }

    pub fn matches(&self, file: &Place) -> bool {
        let by_name =
            |path: &Path| self.bases.iter().flat_map(|base| path.strip_prefix(base)).any(|it| self.glob.is_match(it));
        (by_name(&file.named) || (file.real != file.named && by_name(&file.real))) != self.negated
    }

    pub fn may_match_in(&self, folder: &Place) -> bool {
        let is_on_the_way = |path: &PathBuf| self.stems.iter().any(|it| it.starts_with(path) || path.starts_with(it));
        self.negated || is_on_the_way(&folder.named) || is_on_the_way(&folder.real)
    }

    /// Whether the glob spells out `path`, as `out/*.js` does `out`.
    pub fn names(&self, path: &Path) -> bool {
        !self.negated && self.stems.iter().any(|stem| stem.starts_with(path))
    }
}
