//! The rules for a plan's target files.

use std::cell::{Cell, OnceCell};
use std::collections::HashSet;
use std::path::Path;

use signoff_gate::PathPattern;
use signoff_protocol::{Action, Finding, Target, counted};
use signoff_workspace::Workspace;

use super::names::{is_placeholder, nearest_file};
use super::{Knowledge, error, note};
use crate::flags::listed;

/// Each suggestion compares a name with every file's.
const MAX_SUGGESTIONS: u32 = 10;
/// Linux's limit.
const MAX_PATH_BYTES: usize = 4_096;

pub(super) fn vet(targets: &mut Vec<Target>, workspace: &Workspace, knowledge: &Knowledge<'_>) -> Vec<Finding> {
    let disk = Disk { workspace, files: OnceCell::new(), suggestions: Cell::new(0) };
    let mut findings = Vec::new();
    let mut sound = Vec::new();
    let mut seen = HashSet::new();
    targets.retain_mut(|target| {
        let located = disk.locate_both(target);
        let is_new = seen.insert((target.path.clone(), target.action.to_string()));
        match located {
            Ok(()) if is_new => sound.push(target.clone()),
            Err(finding) if is_new => findings.push(finding),
            _ => {}
        }
        is_new
    });
    findings.extend(sound.iter().filter_map(|target| disk.judge(target, &sound)));

    let existing: Vec<&Target> = sound.iter().filter(|target| disk.is_file(&target.path)).collect();
    let mut add_note = |code, what: &str, applies: &dyn Fn(&Target) -> bool| {
        let paths: Vec<&str> = existing.iter().filter(|target| applies(target)).map(|target| &*target.path).collect();
        findings.extend((!paths.is_empty()).then(|| note(code, format!("{what}: {}", listed(&paths)))));
    };
    add_note("changed_since_planning", "Changed since the plan was made", &|target| {
        target.hash.is_some() && target.hash != workspace.hash(&target.path)
    });
    add_note("not_read", "Never read while planning", &|target| {
        target.action == Action::Modify && !(knowledge.was_read)(&workspace.resolve(&target.path))
    });

    let patterns: Vec<PathPattern> = sound.iter().map(|target| PathPattern::new(&target.path)).collect();
    let changes_old_files = sound.iter().any(|target| target.action != Action::Create);
    let dirty = workspace.git().filter(|_| changes_old_files).and_then(|git| git.dirty_files().ok());
    let mut dirty = dirty.unwrap_or_default();
    dirty.retain(|path| patterns.iter().any(|pattern| pattern.matches(path)));
    let own_work: HashSet<String> = (knowledge.own_work)(&dirty).into_iter().collect();
    dirty.retain(|path| !own_work.contains(path));
    findings
        .extend((!dirty.is_empty()).then(|| note("uncommitted", format!("Uncommitted changes: {}", listed(&dirty)))));
    findings
}

struct Disk<'a> {
    workspace: &'a Workspace,
    files: OnceCell<Vec<String>>,
    suggestions: Cell<u32>,
}

impl Disk<'_> {
    fn exists(&self, path: &str) -> bool {
        self.workspace.root().join(path).symlink_metadata().is_ok()
    }

    fn is_file(&self, path: &str) -> bool {
        self.workspace.root().join(path).is_file()
    }

    fn files(&self) -> &[String] {
        self.files.get_or_init(|| self.workspace.files())
    }

    fn locate_both(&self, target: &mut Target) -> Result<(), Finding> {
        target.path = self.locate(&target.path, target.action)?;
        if let Some(to) = &mut target.to {
            *to = self.locate(to, Action::Create)?;
        }
        Ok(())
    }

    fn locate(&self, path: &str, action: Action) -> Result<String, Finding> {
        if path.len() > MAX_PATH_BYTES || path.contains('\0') {
            return Err(error("bad_path", "A target's path is not one that a file can have."));
        }
        let real = match (action, Path::new(path).parent(), Path::new(path).file_name()) {
            // These act on a link itself; the others on what it points to.
            (Action::Delete | Action::Rename, Some(folder), Some(name)) => {
                self.workspace.resolve(folder).real.join(name)
            }
            _ => self.workspace.resolve(path).real,
        };
        let relative = self.workspace.relative(&real);
        if is_placeholder(relative.as_deref().unwrap_or(path), &|part| self.exists(part)) {
            return Err(error(
                "placeholder_path",
                format!("`{path}` is a placeholder, not a file. {}", self.advice(path)),
            ));
        }
        match relative {
            Some(relative) if relative.is_empty() => {
                Err(error("bad_path", "A target names the whole workspace. Name files, or a pattern."))
            }
            Some(relative) => Ok(relative),
            None => {
                Err(error("outside_workspace", format!("`{path}` is outside the workspace. {}", self.advice(path))))
            }
        }
    }

    fn judge(&self, Target { path, action, to, .. }: &Target, all: &[Target]) -> Option<Finding> {
        let is_made = |other: &Target| match other.action {
            Action::Create => other.path == *path,
            _ => other.to.as_ref() == Some(path),
        };
        let is_vacated = |to: &str| {
            all.iter().any(|other| other.path == to && matches!(other.action, Action::Delete | Action::Rename))
        };
        let exists = self.exists(path);
        let is_pattern = !exists && path.contains('*');
        let covered = (is_pattern || self.workspace.root().join(path).is_dir()).then(|| {
            let pattern = PathPattern::new(path);
            self.files().iter().filter(|file| pattern.matches(file)).count()
        });
        match (action, to) {
            (Action::Create, _) if exists => {
                Some(error("already_exists", format!("`{path}` already exists. Use modify, or another name.")))
            }
            (Action::Create, _) => None,
            _ if is_pattern && covered == Some(0) => {
                Some(error("missing_file", format!("`{path}` matches no file. `*` stays in a folder; `**` does not.")))
            }
            _ if !exists && !is_pattern && !all.iter().any(is_made) => Some(error(
                "missing_file",
                format!("Cannot {action} `{path}`: it does not exist. {}", self.advice(path)),
            )),
            (Action::Rename, None) => Some(error("no_destination", format!("The rename of `{path}` needs a `to`."))),
            (Action::Rename, Some(to)) if to == path || (self.exists(to) && !is_vacated(to)) => {
                Some(error("already_exists", format!("Cannot rename `{path}` to `{to}`, which already exists.")))
            }
            _ => covered.map(|count| note("pattern", format!("`{path}` covers {}", counted(count, "file")))),
        }
    }

    fn advice(&self, path: &str) -> String {
        let may_suggest = self.suggestions.replace(self.suggestions.get() + 1) < MAX_SUGGESTIONS;
        match may_suggest.then(|| nearest_file(path, self.files())).flatten().filter(|nearest| *nearest != path) {
            Some(nearest) => format!("Did you mean `{nearest}`?"),
            None => "Give the real path, relative to the workspace.".to_owned(),
        }
    }
}
