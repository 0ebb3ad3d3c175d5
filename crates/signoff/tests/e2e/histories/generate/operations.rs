//! Single things that a command can do to files, each as shell text and as what it writes.

use super::Generator;
use super::workspace::{FILE_LINK, FOLDER_LINK, committed, document};
use crate::histories::tree::{Node, Tree, Writes, is_ignored, is_within};

/// The folders that are moved or removed whole. No new file is made in them.
const FOLDERS: [&str; 3] = ["data", "docs", "lib"];

/// Starts the name of a folder that is made for one file.
const NEW_FOLDER: &str = "made-";

/// The model knows no empty folders, and one that the agent had made would be something for undo to take back.
pub fn may_go(path: &str) -> bool {
    !path.starts_with(NEW_FOLDER)
}

pub struct Operation {
    pub script: String,
    pub writes: Writes,
    /// The files or folders that a plan would name for it.
    pub subjects: Vec<String>,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Ordinary,
    Move,
    /// Git throws the user's uncommitted lines away.
    Discard,
    BuildOutput,
}

impl Operation {
    fn on(path: &str, script: String, node: Node) -> Self {
        let writes = Writes::from([(path.to_owned(), Some(node))]);
        Self { script, writes, subjects: vec![path.to_owned()], kind: Kind::Ordinary }
    }
}

fn below<'a>(tree: &'a Tree, top: &'a str) -> impl Iterator<Item = (&'a String, &'a Node)> {
    tree.iter().filter(move |(path, _)| is_within(path, top))
}

/// A command that prints the file's text.
fn print(node: &Node) -> String {
    format!("printf '{}'", node.content().replace('\n', "\\n"))
}

impl Generator {
    /// `None` if the tree has nothing for the kind that was drawn.
    pub(super) fn operation(&mut self, tree: &Tree) -> Option<Operation> {
        match self.random.u32(..100) {
            0..22 => self.change_line(tree),
            22..32 => Some(self.create()),
            32..56 => self.rename(tree),
            56..76 => self.remove(tree),
            76..87 => self.overwrite(tree),
            87..91 => self.make_executable(tree),
            91..94 => Some(self.link()),
            _ => self.discard(tree),
        }
    }

    pub(super) fn build_output(&mut self) -> Operation {
        let (path, line) = (self.fresh_name("out/", ".o"), self.fresh_line("agent"));
        let script = format!("mkdir -p out; echo {line} > {path}");
        Operation { kind: Kind::BuildOutput, ..Operation::on(&path, script, Node::text(line + "\n")) }
    }

    pub(super) fn change_line(&mut self, tree: &Tree) -> Option<Operation> {
        let (path, index) = self.line_of(tree)?;
        let line = self.fresh_line("agent");
        let node = tree[&path].with_line(index, &line);
        let script = match self.random.bool() {
            true => format!("sed -i {}s/.*/{line}/ {path}", index + 1),
            false => format!("{} > {}", print(&node), self.spelling(tree, &path)),
        };
        Some(Operation::on(&path, script, node))
    }

    /// The path itself, or a way to it through a link.
    fn spelling(&mut self, tree: &Tree, path: &str) -> String {
        let leads_there = |(link, target): &(&str, &str)| {
            !self.has_two_runs && is_within(path, target) && tree.get(*link) == Some(&Node::Link(target.to_string()))
        };
        let link = [FILE_LINK, FOLDER_LINK].into_iter().find(leads_there);
        link.map_or(path.to_owned(), |(link, target)| path.replacen(target, link, 1))
    }

    pub(super) fn new_document(&mut self, author: &str) -> (String, Node) {
        let folders = [String::new(), "src/".to_owned(), self.fresh_name(NEW_FOLDER, "/")];
        let folder = self.random.choice(folders).unwrap();
        let lines = [(); 3].map(|()| self.fresh_line(author));
        (self.fresh_name(&folder, ".txt"), document(lines.each_ref().map(String::as_str)))
    }

    fn create(&mut self) -> Operation {
        let (path, node) = self.new_document("agent");
        let script = match path.split_once('/') {
            Some((folder, name)) => format!("mkdir -p {folder}; (cd {folder} && {} > {name})", print(&node)),
            None => format!("{} > {path}", print(&node)),
        };
        Operation::on(&path, script, node)
    }

    fn file_or_folder(&mut self, tree: &Tree) -> Option<String> {
        if self.random.u32(..100) < 70 {
            return self.file(tree, |_| true).filter(|path| may_go(path));
        }
        let folders: Vec<_> = FOLDERS.into_iter().filter(|folder| below(tree, folder).next().is_some()).collect();
        self.random.choice(folders).map(str::to_owned)
    }

    fn rename(&mut self, tree: &Tree) -> Option<Operation> {
        let from = self.file_or_folder(tree)?;
        let to = match self.random.u32(..100) {
            _ if !tree.contains_key(&from) => self.fresh_name("", ""),
            // `mv` refuses to put a link in the place of what it leads to.
            0..20 => self
                .file(tree, |node| *node != tree[&from])
                .filter(|to| !is_ignored(to) && to != tree[&from].content())?,
            20..35 => self.fresh_name("", ".db"),
            35..55 => self.fresh_name(NEW_FOLDER, "/moved.bak"),
            _ => self.fresh_name("", ".bak"),
        };
        let preparation = to.strip_suffix("/moved.bak").map_or(String::new(), |folder| format!("mkdir -p {folder}; "));
        let moved =
            |(path, node): (&String, &Node)| [(path.clone(), None), (path.replacen(&from, &to, 1), Some(node.clone()))];
        let writes = below(tree, &from).flat_map(moved).collect();
        let script = format!("{preparation}mv -T {from} {to}");
        Some(Operation { script, writes, subjects: vec![from, to], kind: Kind::Move })
    }

    fn remove(&mut self, tree: &Tree) -> Option<Operation> {
        let top = self.file_or_folder(tree)?;
        let writes = below(tree, &top).map(|(path, _)| (path.clone(), None)).collect();
        Some(Operation { script: format!("rm -rf {top}"), writes, subjects: vec![top], kind: Kind::Ordinary })
    }

    /// Writes into the file as it is, so that a second name for it would be no copy.
    fn overwrite(&mut self, tree: &Tree) -> Option<Operation> {
        let path = self.file(tree, Self::has_one_name)?;
        let line = self.fresh_line("agent");
        Some(match tree[&path] {
            Node::File { padding: padding @ 1.., is_executable, .. } if self.random.bool() => {
                let node = Node::File { text: format!("{line}\n"), padding, is_executable };
                Operation::on(&path, format!("echo {line} 1<> {path}"), node)
            }
            _ => Operation::on(&path, format!("echo {line} > {path}"), tree[&path].with_lines(&[&line])),
        })
    }

    fn make_executable(&mut self, tree: &Tree) -> Option<Operation> {
        let path = self.file(tree, |node| Self::has_one_name(node) && !node.is_executable())?;
        Some(Operation::on(&path, format!("chmod +x {path}"), tree[&path].with_mode(true)))
    }

    fn link(&mut self) -> Operation {
        let path = self.fresh_name("", ".link");
        Operation::on(&path, format!("ln -s to-{path} {path}"), Node::Link(format!("to-{path}")))
    }

    fn discard(&mut self, tree: &Tree) -> Option<Operation> {
        let has_users_line = |path: &String| tree.get(path).is_some_and(|node| node.content().contains("user-"));
        // Two runs would compete for git's lock.
        let can_use_git = self.has_git && !self.has_two_runs;
        let (path, node) = committed().into_iter().find(|(path, _)| can_use_git && has_users_line(path))?;
        Some(Operation { kind: Kind::Discard, ..Operation::on(&path, format!("git checkout -q -- {path}"), node) })
    }

    /// A write to a link, or to one of the twins, would change another path too.
    fn has_one_name(node: &Node) -> bool {
        matches!(node, Node::File { text, .. } if !text.starts_with("old-w"))
    }
}
