//! Which parts of the workspace are watched, by the rules alone.

use super::ignored::{self, Ignored};
use super::kept;
use super::limits::Limits;
use super::name::{self, Name};

pub(super) struct Interest<'a> {
    /// Signoff's own state, where that lies in the workspace.
    pub own: Option<&'a [u8]>,
    pub ignored: &'a mut Ignored,
    pub limits: &'a Limits,
    /// Files and folders that are watched even where they are ignored.
    pub planned: &'a [Name],
}

impl Interest<'_> {
    pub fn watches(&mut self, path: &[u8]) -> bool {
        (!self.is_disposable(path) && self.is_worth_listing(name::split(path).0)) || self.is_singled_out(path)
    }

    /// Whether the plan names `path`, or git tracks it, whatever the ignore rules say.
    pub fn is_singled_out(&mut self, path: &[u8]) -> bool {
        let is_planned =
            |root: &Name| **root == *path || (name::is_within(path, root) && self.ignored.covers_folder(root));
        self.planned.iter().any(is_planned) || self.ignored.tracked().contains(path)
    }

    /// Whether `path` is build output, a dependency, an editor's scratch file, or Signoff's own.
    pub fn is_disposable(&mut self, path: &[u8]) -> bool {
        let is_signoffs = self.own.is_some_and(|own| name::is_within(path, own)) || kept::holds(path);
        is_signoffs || ignored::is_scratch(path) || self.ignored.output_folder(name::split(path).0).is_some()
    }

    pub fn is_worth_listing(&mut self, folder: &[u8]) -> bool {
        if name::git_folder(folder).is_some() || self.own.is_some_and(|own| name::is_within(folder, own)) {
            return false;
        } else if !self.ignored.covers_folder(folder) {
            return true;
        }
        let ignored: Vec<&[u8]> = name::steps(folder).filter(|step| self.ignored.covers_folder(step)).collect();
        let Some(outermost) = ignored.first() else { return true };
        if self.planned.iter().any(|planned| ignored.contains(&&**planned)) {
            return true;
        }
        self.ignored.output_folder(folder).is_none() && self.ignored.is_small(outermost, self.limits.ignored_entries)
    }
}
