//! A workspace's files as plain values, and reading and writing them on disk.

use std::collections::BTreeMap;
use std::fmt;
use std::fs::{self, File, Permissions};
use std::io::Read;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

/// Files and links by their path. Folders are implied.
pub type Tree = BTreeMap<String, Node>;

/// What each path holds after a change; `None` where it is gone.
pub type Writes = BTreeMap<String, Option<Node>>;

/// A folder of empty files that make a workspace large, and that no history touches.
pub const FILLER: &str = "filler";

pub const IGNORE_RULES: &str = "*.db\n/data\n/out\n";

/// No generated text is longer, so the rest of a large file is only measured.
const MAX_TEXT_BYTES: u64 = 512;

#[derive(Clone, PartialEq, Eq)]
pub enum Node {
    /// `text`, then as many zero bytes as `padding` says. They take no room on disk.
    File {
        text: String,
        padding: u64,
        is_executable: bool,
    },
    Link(String),
}

impl Node {
    pub fn text(text: impl Into<String>) -> Self {
        Self::padded(text, 0)
    }

    pub fn padded(text: impl Into<String>, padding: u64) -> Self {
        Self::File { text: text.into(), padding, is_executable: false }
    }

    /// `None` for a link or a large file.
    pub fn lines(&self) -> Option<Vec<&str>> {
        match self {
            Self::File { text, padding: 0, .. } => Some(text.lines().collect()),
            _ => None,
        }
    }

    /// The same file with other lines, and its mode.
    pub fn with_lines(&self, lines: &[&str]) -> Self {
        let text = lines.iter().map(|line| format!("{line}\n")).collect();
        Self::File { text, padding: 0, is_executable: self.is_executable() }
    }

    pub fn with_line(&self, index: usize, line: &str) -> Self {
        let mut lines = self.lines().unwrap();
        lines[index] = line;
        self.with_lines(&lines)
    }

    pub fn with_mode(&self, is_executable: bool) -> Self {
        match self.clone() {
            Self::File { text, padding, .. } => Self::File { text, padding, is_executable },
            link => link,
        }
    }

    pub fn is_executable(&self) -> bool {
        matches!(self, Self::File { is_executable: true, .. })
    }

    /// A file's text, or a link's target.
    pub fn content(&self) -> &str {
        match self {
            Self::File { text, .. } | Self::Link(text) => text,
        }
    }

    pub fn size(&self) -> u64 {
        let padding = if let Self::File { padding, .. } = self { *padding } else { 0 };
        self.content().len() as u64 + padding
    }

    pub fn write(&self, path: &Path) {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        match self {
            Self::Link(target) => symlink(target, path).unwrap(),
            Self::File { text, padding, is_executable } => {
                fs::write(path, text).unwrap();
                let file = File::options().write(true).open(path).unwrap();
                file.set_len(text.len() as u64 + padding).unwrap();
                file.set_permissions(Permissions::from_mode(if *is_executable { 0o755 } else { 0o644 })).unwrap();
            }
        }
    }

    fn read(path: &Path, metadata: &fs::Metadata) -> Self {
        if metadata.is_symlink() {
            return Self::Link(fs::read_link(path).unwrap().display().to_string());
        }
        let mut head = Vec::new();
        File::open(path).unwrap().take(MAX_TEXT_BYTES).read_to_end(&mut head).unwrap();
        head.truncate(head.iter().rposition(|byte| *byte != 0).map_or(0, |last| last + 1));
        Self::File {
            text: String::from_utf8_lossy(&head).into_owned(),
            padding: metadata.len() - head.len() as u64,
            is_executable: metadata.permissions().mode() & 0o100 != 0,
        }
    }
}

impl fmt::Debug for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::File { text, padding, is_executable } = self else {
            return write!(f, "a link to {}", self.content());
        };
        let lines: Vec<_> = text.lines().filter(|line| !is_spacer(line)).collect();
        let size = if *padding > 0 { format!(" and {padding} zeros") } else { String::new() };
        write!(f, "[{}]{size}{}", lines.join(" "), if *is_executable { ", executable" } else { "" })
    }
}

/// Spacers never change. They keep the other lines so far apart that every way of merging gives the same result.
pub fn is_spacer(line: &str) -> bool {
    line.starts_with("--")
}

pub fn is_ignored(path: &str) -> bool {
    path.ends_with(".db") || is_within(path, "data") || is_within(path, "out")
}

/// Whether this is part of a nested repository's history.
pub fn is_history(path: &str) -> bool {
    path.contains("/.git/")
}

pub fn is_within(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

pub fn set(tree: &mut Tree, path: &str, node: Option<Node>) {
    match node {
        Some(node) => tree.insert(path.to_owned(), node),
        None => tree.remove(path),
    };
}

/// The paths at which two trees differ.
pub fn differences<'a>(one: &'a Tree, other: &'a Tree) -> Vec<&'a str> {
    let paths = one.keys().chain(other.keys().filter(|path| !one.contains_key(*path)));
    paths.filter(|path| one.get(*path) != other.get(*path)).map(String::as_str).collect()
}

/// Everything under `root`, but for its own `.git`.
pub fn read(root: &Path) -> Tree {
    let (mut tree, mut folders) = (Tree::new(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let (path, metadata) = (entry.path(), entry.metadata().unwrap());
            let name = path.strip_prefix(root).unwrap().display().to_string();
            if !metadata.is_dir() {
                tree.insert(name, Node::read(&path, &metadata));
            } else if name != ".git" && name != FILLER {
                folders.push(path);
            }
        }
    }
    tree
}
