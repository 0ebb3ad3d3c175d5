//! `AGENTS.md` and `CLAUDE.md`: the user's, the project's from its root down, and the files that they import.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::resolve::absolute;
use crate::trust::Power;
use crate::{Project, Settings, file, project_root};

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
    /// The imports and links that need trust, and the files that hold them.
    pub(crate) powers: Vec<(Power, PathBuf)>,
}

/// How a file came to be read.
#[derive(Clone, Copy)]
struct Route<'a> {
    from_project: bool,
    importer: Option<&'a Path>,
    depth: usize,
}

impl Instructions {
    pub fn load(settings: &Settings) -> Self {
        let Settings { dirs, workspace, project, .. } = settings;
        let root = project_root(workspace);
        let mut this = Self {
            root: root.to_owned(),
            workspace: workspace.clone(),
            home: dirs.home.clone(),
            project: project.clone(),
            ..Self::default()
        };
        let mut text = String::new();
        for path in [dirs.home.join(".claude/CLAUDE.md"), dirs.config.join("AGENTS.md")] {
            this.add(&path, Route { from_project: false, importer: None, depth: 0 }, &mut text);
        }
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

    /// The instructions of the folders between the workspace and the file `path` that have not been given yet.
    pub fn nested(&mut self, path: &Path) -> Option<String> {
        let mut text = String::new();
        self.descend_to(path.parent().filter(|folder| folder.starts_with(&self.workspace))?, &mut text);
        (!text.is_empty()).then(|| text.trim_end().to_owned())
    }

    fn descend_to(&mut self, folder: &Path, text: &mut String) {
        let mut folders: Vec<_> = folder.ancestors().take_while(|folder| folder.starts_with(&self.root)).collect();
        folders.retain(|folder| self.folders.insert(folder.to_path_buf()));
        for path in folders.iter().rev().flat_map(|folder| NAMES.map(|name| folder.join(name))) {
            self.add(&path, Route { from_project: true, importer: None, depth: 0 }, text);
        }
    }

    fn add(&mut self, path: &Path, route: Route, text: &mut String) {
        let Some(real) = path.canonicalize().ok().filter(|real| real.is_file()) else { return };
        if text.len() >= MAX_BYTES {
            return self.warnings.push(format!("{path:?} was left out: instructions are limited to 64 KiB in all"));
        }
        if route.from_project && !is_open_to_repository(&real, &self.root) {
            let power = Power::new(format!("reads {} into the prompt", real.display()), &[]);
            let trusted = self.project.trusts(&power);
            self.powers.push((power, route.importer.unwrap_or(path).to_owned()));
            if !trusted {
                return;
            }
        }
        let content = file::read(&real).map_err(|error| self.warnings.push(error.to_string())).ok().flatten();
        let content = content.as_deref().unwrap_or_default().trim();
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
