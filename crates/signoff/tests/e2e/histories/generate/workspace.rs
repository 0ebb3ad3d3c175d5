//! The workspace that a history starts from.

use std::fmt;

use fastrand::Rng;

use crate::histories::tree::{IGNORE_RULES, Node, Tree};

/// Over the size up to which snapshots copy a file.
const LARGE_BYTES: u64 = 17_000_000;
/// Over the size of a small file. Such a file is copied, which takes time, so it is rare.
const MEDIUM_BYTES: u64 = 1_100_000;
/// Over the number of entries up to which snapshots watch an ignored folder.
const MANY_FILES: usize = 2_005;

/// Two names of one file.
pub const TWINS: [&str; 2] = ["twin-1.bin", "twin-2.bin"];
/// Links, each with its target.
pub const FILE_LINK: (&str, &str) = ("alias", "notes.txt");
pub const FOLDER_LINK: (&str, &str) = ("shortcut", "src");

pub struct Workspace {
    /// The setting that asks for the tier.
    pub tier: &'static str,
    pub has_git: bool,
    /// It has so many files that no scan comes before or after a command.
    pub is_large: bool,
    pub tree: Tree,
}

/// A text file with three lines that may change.
pub fn document(lines: [&str; 3]) -> Node {
    let [first, second, third] = lines;
    Node::text(format!("{first}\n--1\n--2\n--3\n{second}\n--4\n--5\n--6\n{third}\n"))
}

fn original(name: &str) -> Node {
    document([1, 2, 3].map(|line| format!("old-{name}{line:03}")).each_ref().map(String::as_str))
}

/// What every workspace has. With git, it is the one commit.
pub fn committed() -> Tree {
    let files =
        [("src/a.txt", "a"), ("src/b.txt", "b"), ("docs/guide.txt", "g"), ("docs/faq.txt", "f"), ("notes.txt", "n")];
    let mut tree: Tree = files.into_iter().map(|(path, name)| (path.to_owned(), original(name))).collect();
    tree.insert(".gitignore".into(), Node::text(IGNORE_RULES));
    tree
}

impl Workspace {
    pub fn generate(random: &mut Rng, tiers: &[&'static str]) -> Self {
        let mut tree = committed();
        let mut perhaps = |percent: u32, files: &[(&str, Node)]| {
            if random.u32(..100) < percent {
                tree.extend(files.iter().map(|(path, node)| (path.to_string(), node.clone())));
            }
        };
        perhaps(40, &[("src/b.txt", original("b").with_line(4, "user-000"))]);
        perhaps(30, &[("build/keep.txt", original("k")), ("src/coverage/report.txt", original("r"))]);
        perhaps(40, &[("model.bin", Node::padded("old-m001\n", LARGE_BYTES))]);
        perhaps(35, &[("dev.db", Node::padded("old-d001\n", LARGE_BYTES))]);
        perhaps(5, &[("dev.db", Node::padded("old-d001\n", MEDIUM_BYTES))]);
        perhaps(30, &[("small.db", original("s"))]);
        perhaps(30, &[("data/one.csv", original("c")), ("data/deep/two.csv", Node::padded("old-t001\n", LARGE_BYTES))]);
        perhaps(30, &[FILE_LINK, FOLDER_LINK].map(|(path, target)| (path, Node::Link(target.into()))));
        perhaps(20, &TWINS.map(|path| (path, Node::padded("old-w001\n", 100))));
        perhaps(
            30,
            &[
                ("lib/code.txt", original("l")),
                ("lib/.git/HEAD", Node::text("ref: refs/heads/main\n")),
                ("lib/.git/refs/heads/main", Node::text(format!("{}\n", "ab".repeat(20)))),
                (&format!("lib/.git/objects/ab/{}", "ab".repeat(19)), Node::text("old-h001\n")),
            ],
        );
        if random.u32(..200) == 0 {
            tree.extend((0..MANY_FILES).map(|row| (format!("data/rows/{row}"), Node::text(format!("row-{row:04}\n")))));
        }
        Self { tier: tiers[random.usize(..2) % tiers.len()], has_git: random.bool(), is_large: random.bool(), tree }
    }
}

impl fmt::Display for Workspace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (rows, paths): (Vec<_>, Vec<_>) =
            self.tree.keys().cloned().partition(|path| path.starts_with("data/rows/"));
        let git = if self.has_git { "with git" } else { "without git" };
        let size = if self.is_large { "large" } else { "small" };
        write!(f, "sandbox = \"{}\", {size}, {git}: {}", self.tier, paths.join(" "))?;
        if rows.is_empty() { Ok(()) } else { write!(f, " and {} files in data/rows", rows.len()) }
    }
}
