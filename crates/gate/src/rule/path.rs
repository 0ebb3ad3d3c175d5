//! The specifier of a `Read` or `Edit` rule: a gitignore pattern with four kinds of anchor.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use globset::{Glob, GlobBuilder, GlobMatcher};
use signoff_protocol::{Decision, Place};

use super::Problem;
use crate::places::Places;

/// A pattern holds what it matches and all that is beneath that.
#[derive(Debug, Clone)]
pub(crate) struct PathRule {
    /// The literal start. With none, the pattern floats: it may start in any folder.
    base: Option<Place>,
    /// What follows the base.
    glob: Option<Glob>,
    /// Compiling takes longer than all the rest of loading a rule.
    matcher: OnceLock<GlobMatcher>,
}

impl PathRule {
    pub fn parse(text: &str, decision: Decision, anchor: &Path, places: &Places) -> Result<Self, Problem> {
        if text.starts_with('!') {
            return Err(Problem::Pattern("`!` cannot make an exception, since a deny rule always wins".into()));
        }
        let (top, rest) = match text {
            _ if text.starts_with("//") => (Some(Path::new("/")), text),
            _ if text.starts_with('/') => (Some(anchor), text),
            _ if text == "~" || text.starts_with("~/") => (Some(places.home.as_path()), &text[1..]),
            _ if matches!(text.split('/').next(), Some("." | "..")) => (Some(places.workspace.as_path()), text),
            _ => (None, text),
        };
        let is_bare_name = top.is_none() && !rest.trim_end_matches('/').contains('/');
        let mut segments: Vec<_> = rest.split('/').filter(|segment| !segment.is_empty()).collect();
        if segments.len() > usize::from(top.is_none()) {
            segments.pop_if(|last| *last == "**");
        }
        let restricts = decision != Decision::Allow;
        if is_bare_name || (top.is_none() && restricts) {
            segments.insert(0, "**");
        }
        let literal = segments.iter().take_while(|segment| !segment.contains(['*', '?', '[', '{', '\\'])).count();
        let base = (top.is_some() || !restricts).then(|| {
            let base = places.find(&top.unwrap_or(&places.workspace).join(PathBuf::from_iter(&segments[..literal])));
            // A link that the repository brought along must not stretch an allow rule to where it points.
            match !restricts && base.named.starts_with(&places.workspace) {
                true => Place { real: base.named.clone(), ..base },
                false => base,
            }
        });
        let glob = (literal < segments.len()).then(|| {
            let pattern = segments[literal..].join("/");
            let mut builder = GlobBuilder::new(&pattern);
            builder.literal_separator(true).backslash_escape(true).case_insensitive(cfg!(target_os = "macos"));
            builder.build().map_err(|error| Problem::Pattern(error.kind().to_string()))
        });
        Ok(Self { base, glob: glob.transpose()?, matcher: OnceLock::new() })
    }

    pub fn holds(&self, path: &Path, places: &Places) -> bool {
        let matches = |relative: &Path| {
            let Some(glob) = &self.glob else { return true };
            let matcher = self.matcher.get_or_init(|| glob.compile_matcher());
            relative.ancestors().any(|part| !part.as_os_str().is_empty() && matcher.is_match(part))
        };
        match &self.base {
            Some(base) => [&base.named, &base.real].iter().any(|base| path.strip_prefix(base).is_ok_and(matches)),
            None => matches(places.relative(path)),
        }
    }

    pub fn root(&self) -> Option<&Path> {
        self.base.as_ref().map(|base| base.real.as_path())
    }
}
