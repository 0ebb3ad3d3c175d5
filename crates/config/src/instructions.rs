//! `AGENTS.md` and `CLAUDE.md`: the user's, the project's from its root down, and the files that they import.
//! Also `.claude/rules`, where a file with `paths` waits until the model meets a file that it is about.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::front_matter::Document;
use crate::path_scope::PathScope;
use crate::paths::absolute;
use crate::trust::Power;
use crate::{Project, Settings, Skill, claude, file, folders, project_root};

const NAMES: [&str; 5] = ["AGENTS.md", ".claude/AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"];
/// As deep as other agents follow imports.
const MAX_IMPORT_DEPTH: usize = 4;
/// About 16,000 tokens, which every request pays for. It holds for the first load, and for each nested one.
const MAX_BYTES: usize = 64 << 10;

#[derive(Debug, Clone, Default)]
pub struct Instructions {
    text: String,
    warnings: Vec<String>,
    root: PathBuf,
    workspace: PathBuf,
    home: PathBuf,
    project: Project,
    folders: HashSet<PathBuf>,
    /// By content, since `CLAUDE.md` is often a link to `AGENTS.md`, a copy of it or an import of it.
    seen: HashSet<blake3::Hash>,
    /// The rules with `paths` that have not been given yet.
    scoped: Vec<ScopedRule>,
    /// What the variables in a skill stand for, by its real path.
    legends: HashMap<PathBuf, String>,
    /// The imports and links that need trust, and the files that hold them.
    pub(crate) powers: Vec<(Power, PathBuf)>,
}

#[derive(Debug, Clone)]
struct ScopedRule {
    path: PathBuf,
    body: String,
    scope: PathScope,
    from_project: bool,
}

/// How a file came to be read.
#[derive(Clone, Copy)]
struct Route<'a> {
    from_project: bool,
    importer: Option<&'a Path>,
    depth: usize,
}

impl Route<'_> {
    fn direct(from_project: bool) -> Self {
        Self { from_project, importer: None, depth: 0 }
    }
}

impl Instructions {
    pub fn load(settings: &Settings) -> Self {
        let Settings { dirs, workspace, project, library, .. } = settings;
        let legend = |skill: &Skill| skill.legend().and_then(|legend| Some((skill.path.canonicalize().ok()?, legend)));
        let root = project_root(workspace);
        let mut this = Self {
            root: root.to_owned(),
            workspace: workspace.clone(),
            home: dirs.home.clone(),
            project: project.clone(),
            legends: library.skills.iter().filter_map(legend).collect(),
            ..Self::default()
        };
        let (mut text, claude_home, route) = (String::new(), claude::home(settings), Route::direct(false));
        this.add(&claude_home.join("CLAUDE.md"), route, &mut text);
        this.add_rules(&claude_home.join("rules"), &[root, workspace.as_path()], route, &mut text);
        this.add(&dirs.config.join("AGENTS.md"), route, &mut text);
        this.descend_to(workspace, &mut text);
        Self { text, ..this }
    }

    /// Each file under a heading that names it, the most specific last. Empty if there are none.
    pub fn text(&self) -> &str {
        self.text.trim_end()
    }

    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// What bears on the file `path` and has not been given yet: its folders' instructions, and the rules about it.
    pub fn nested(&mut self, path: &Path) -> Option<String> {
        let mut text = String::new();
        if let Some(folder) = path.parent().filter(|folder| folder.starts_with(&self.workspace)) {
            self.descend_to(folder, &mut text);
        }
        let due: Vec<_> = self.scoped.extract_if(.., |rule| rule.scope.holds(path)).collect();
        for rule in due {
            self.include(&rule.path, &rule.body, Route::direct(rule.from_project), &mut text);
        }
        text.extend(self.legends.remove(path));
        (!text.is_empty()).then(|| text.trim_end().to_owned())
    }

    fn descend_to(&mut self, folder: &Path, text: &mut String) {
        let mut folders: Vec<_> = folder.ancestors().take_while(|folder| folder.starts_with(&self.root)).collect();
        folders.retain(|folder| self.folders.insert(folder.to_path_buf()));
        for folder in folders.into_iter().rev() {
            NAMES.iter().for_each(|name| self.add(&folder.join(name), Route::direct(true), text));
            self.add_rules(&folder.join(".claude/rules"), &[folder], Route::direct(true), text);
        }
    }

    /// `bases`: where their `paths` start.
    fn add_rules(&mut self, folder: &Path, bases: &[&Path], route: Route, text: &mut String) {
        for path in folders::markdown_files(folder, &mut self.warnings) {
            let Some(content) = self.read(&path, route) else { continue };
            let document = Document::parse(&content);
            let Some(patterns) = document.patterns("paths").filter(|patterns| !patterns.is_empty()) else {
                self.include(&path, document.body, route, text);
                continue;
            };
            let report = |error| self.warnings.push(format!("{path:?}: skipped one of its `paths`: {error}"));
            let scope = PathScope::new(bases.iter().map(|base| base.to_path_buf()).collect(), &patterns, report);
            self.scoped.push(ScopedRule { path, body: document.body.into(), scope, from_project: route.from_project });
        }
    }

    fn add(&mut self, path: &Path, route: Route, text: &mut String) {
        if let Some(content) = self.read(path, route) {
            self.include(path, content.trim(), route, text);
        }
    }

    /// Nothing if it is missing, unreadable, or outside a repository that is not trusted with it.
    fn read(&mut self, path: &Path, route: Route) -> Option<String> {
        let real = path.canonicalize().ok().filter(|real| real.is_file())?;
        if route.from_project && !is_open_to_repository(&real, &self.root) {
            let power = Power::new(format!("reads {} into the prompt", real.display()), &[]);
            let trusted = self.project.trusts(&power);
            self.powers.push((power, route.importer.unwrap_or(path).to_owned()));
            trusted.then_some(())?;
        }
        file::read(&real).map_err(|error| self.warnings.push(error.to_string())).ok()?
    }

    fn include(&mut self, path: &Path, content: &str, route: Route, text: &mut String) {
        if text.len() >= MAX_BYTES {
            return self.warnings.push(format!("{path:?} was left out: instructions are limited to 64 KiB in all"));
        }
        if content.is_empty() || !self.seen.insert(blake3::hash(content.as_bytes())) {
            return;
        }
        if content.contains(char::REPLACEMENT_CHARACTER) {
            self.warnings.push(format!("{path:?} {}", file::NOT_UTF_8));
        }
        let kept = &content[..content.floor_char_boundary(MAX_BYTES - text.len())];
        text.push_str(&format!("## {}\n\n{kept}\n\n", path.strip_prefix(&self.workspace).unwrap_or(path).display()));
        if kept.len() < content.len() {
            text.push_str("[Cut here; read the file for the rest.]\n\n");
            self.warnings.push(format!("{path:?} was cut: instructions are limited to 64 KiB in all"));
        }
        let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let route = Route { importer: Some(path), depth: route.depth + 1, ..route };
        for import in imports(kept).filter(|_| route.depth <= MAX_IMPORT_DEPTH) {
            self.add(&absolute(import, real.parent().unwrap_or(&real), &self.home), route, text);
        }
    }
}

/// Whether a repository may put the file `real` in the prompt unasked: it is inside, and is Markdown or not hidden.
pub(crate) fn is_open_to_repository(real: &Path, root: &Path) -> bool {
    real.strip_prefix(root).is_ok_and(|inside| {
        inside.extension().is_some_and(|extension| extension == "md")
            || inside.iter().all(|name| !name.as_encoded_bytes().starts_with(b"."))
    })
}

/// The `@path` words outside code.
fn imports(markdown: &str) -> impl Iterator<Item = &str> {
    let mut fenced = false;
    let prose = markdown.lines().filter(move |line| {
        fenced ^= ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence));
        !fenced
    });
    let words = prose.flat_map(|line| line.split('`').step_by(2)).flat_map(str::split_whitespace);
    words.filter_map(|word| word.strip_prefix('@')).map(|path| path.trim_end_matches(['.', ',', ';', ':', ')']))
}
