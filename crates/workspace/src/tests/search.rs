//! Listing and searching.

use super::Scratch;
use crate::Search;

const IGNORED: &str = "[Ignored, so left out unless given as the path: node_modules/, out/]\n";

fn project() -> Scratch {
    Scratch::repository(
        r"mkdir src out node_modules; echo out/ > .gitignore; printf 'a\r\nneedle\r\nb\r\n' > src/a.py
          for f in src/b.rs out/c node_modules/d secret; do echo needle > $f; done; printf '\0needle' > binary",
    )
}

fn grep(scratch: &Scratch, search: Search, max_bytes: usize) -> String {
    let found = scratch
        .workspace
        .grep(&scratch.workspace.resolve("."), &search, max_bytes, &|file| !file.real.ends_with("secret"));
    found.unwrap_or_else(|error| error.to_string())
}

#[test]
fn grep_says_that_it_leaves_out_ignored_binary_and_denied_files() {
    let search = Search { pattern: "^needle$".into(), ..Search::default() };
    let expected = format!("src/a.py:2:needle\nsrc/b.rs:1:needle\n{IGNORED}[Left out as binary: binary]\n");
    assert_eq!(grep(&project(), search.clone(), 1_000), expected);
    let search = Search { glob: Some("*.py".into()), before: 1, after: 1, ..search };
    assert_eq!(grep(&project(), search, 1_000), format!("src/a.py-1-a\nsrc/a.py:2:needle\nsrc/a.py-3-b\n{IGNORED}"));
}

#[test]
fn grep_keeps_to_its_budget_and_names_a_bad_pattern() {
    let scratch = Scratch::new("seq 5000 > f");
    let found = grep(&scratch, Search { pattern: ".".into(), ..Search::default() }, 1_000);
    assert!(found.len() <= 1_000 && found.contains("There are more matches"), "{found}");
    assert!(
        grep(&scratch, Search { pattern: "f(".into(), ..Search::default() }, 1_000)
            .starts_with("`f(` is not a valid pattern")
    );
}

#[test]
fn a_long_listing_becomes_a_count_by_folder() {
    let scratch = project();
    let list = || scratch.workspace.list(&scratch.workspace.resolve("."), None, 1_000, &|_| true).unwrap();
    assert_eq!(list(), format!(".gitignore\nbinary\nsecret\nsrc/a.py\nsrc/b.rs\n{IGNORED}"));
    scratch.sh("cd src; touch $(seq 300)");
    assert!(
        list().contains("src/ (302 files)\n[305 files in all. Give a path or a pattern to see others.]\n"),
        "{}",
        list()
    );
}

impl Scratch {
    fn listed(&self, path: &str, glob: &str) -> String {
        let listed = self.workspace.list(&self.workspace.resolve(path), Some(glob), 10_000, &|_| true);
        listed.unwrap_or_else(|error| error.to_string())
    }

    fn found(&self, path: &str, glob: &str, pattern: &str) -> String {
        let search = Search { pattern: pattern.into(), glob: Some(glob.into()), ..Search::default() };
        self.workspace.grep(&self.workspace.resolve(path), &search, 10_000, &|_| true).unwrap()
    }
}

#[test]
fn links_within_the_workspace_are_followed_and_give_no_file_twice() {
    let scratch = Scratch::new(
        "mkdir -p notes/foo/deep by-topic; echo needle > notes/foo/deep/a.md; ln -s ../notes/foo by-topic/foo
         ln -s notes/foo/deep/a.md latest.txt; ln -s . notes/foo/again",
    );
    for (path, glob) in [
        (".", "by-topic/foo/**/*.md"),
        (".", "by-topic/*/deep/*.md"),
        (".", "by-*/**/a.md"),
        ("by-topic", "*.md"),
        ("by-topic/foo", "by-topic/foo/**/*.md"),
    ] {
        assert_eq!(scratch.listed(path, glob), "by-topic/foo/deep/a.md\n", "{glob}");
        assert_eq!(scratch.found(path, glob, "needle"), "by-topic/foo/deep/a.md:1:needle\n", "{glob}");
    }
    assert_eq!(scratch.listed(".", "notes/foo/again/deep/*"), "notes/foo/again/deep/a.md\n");
    assert_eq!(scratch.listed(".", "*.md"), "notes/foo/deep/a.md\n");
    assert_eq!(scratch.found(".", "", "needle"), "notes/foo/deep/a.md:1:needle\n");
    assert_eq!(scratch.found(".", "*.txt", "needle"), "latest.txt:1:needle\n");
}

#[test]
fn a_maze_of_links_has_an_end() {
    let scratch = Scratch::new("for a in $(seq 12); do mkdir $a; for b in $(seq 12); do ln -s ../$b $a/$b; done; done");
    scratch.sh("touch 5/a.md");
    assert!(scratch.listed(".", "*.md").starts_with("5/a.md\n"));
    assert_eq!(scratch.found(".", "", "needle"), "[No matches in 1 file.]\n");
}

#[test]
fn what_cannot_be_searched_is_named() {
    let scratch =
        Scratch::repository(r"mkdir src; echo needle > src/a; printf 'caf\351' > latin; echo %PDF-1.4 > a.pdf");
    scratch.sh("mkfifo .gitignore src/.ignore; mkdir ../other; echo needle > ../other/b; ln -s ../other away
         ln -s ../other/b far; ln -s nothing broken; ln -s circle circle");
    assert_eq!(
        scratch.found(".", "", "needle|é"),
        "src/a:1:needle\n[Links out of the workspace, followed only if given as the path: away/, far]\n\
         [Links that lead nowhere: broken, circle]\n[Left out as pipes, sockets or devices: .gitignore, src/.ignore]\n\
         [Not UTF-8, so only ASCII text can be found in: latin]\n[Left out as binary: a.pdf]\n"
    );
    assert_eq!(scratch.listed("src", "a"), "src/a\n");
    assert_eq!(scratch.found("away", "", "needle"), "away/b:1:needle\n");
    for glob in ["../other/*", "~/*.md", &format!("{}/other/*", scratch.outside.display())] {
        assert!(scratch.listed(".", glob).ends_with("give its folder as path"), "{glob}");
    }
}

#[test]
fn a_line_that_is_too_long_to_search_is_no_silent_end() {
    let scratch = Scratch::new("");
    std::fs::write(scratch.path("dump"), "x".repeat(65_000_000) + "\nneedle\n").unwrap();
    assert!(scratch.found(".", "", "needle").ends_with("cannot be read to the end: dump]\n"));
}

#[test]
fn what_is_ignored_is_named_and_is_searched_when_asked_for() {
    let scratch = Scratch::repository(
        r"printf 'out/\n*.log\nlogs/*\n' > .gitignore; mkdir -p out/js logs src
          for f in out/js/a.js out/js/a.log logs/b run.log src/c.rs; do echo needle > $f; done",
    );
    assert_eq!(scratch.listed(".", "out/**/*.js"), "out/js/a.js\n");
    assert_eq!(scratch.listed("out", ""), "out/js/a.js\nout/js/a.log\n");
    assert_eq!(scratch.found("logs", "", "needle"), "logs/b:1:needle\n");
    assert_eq!(scratch.found(".", "./run.log", "needle"), "run.log:1:needle\n");
    assert_eq!(scratch.listed(".", "src/*"), "src/c.rs\n");
    let expected = "[No files.]\n[Ignored, so left out unless given as the path: out/, run.log]\n";
    assert_eq!(scratch.listed(".", "*.log"), expected);
}

#[test]
fn the_files_are_those_that_git_sees() {
    let scratch = Scratch::repository(
        r"printf '/top\n*.tmp\n!keep.tmp\ncache/\na/**/gen\n' > .gitignore; echo private > .git/info/exclude
          mkdir -p a/b/cache a/b/gen; printf '!b.tmp\n/here\n' > a/.gitignore
          touch top private x.tmp keep.tmp cache a/top a/b.tmp a/here a/b/here a/b/cache/c a/b/gen/d a/b/private",
    );
    assert_eq!(scratch.workspace.files().join("\n") + "\n", scratch.sh("git ls-files"));
    assert!(scratch.listed("a/b", "").starts_with("a/b/here\n["));
}

#[test]
fn an_ignore_file_without_an_end_holds_no_rules() {
    let makers = ["mkfifo", "ln -s /dev/zero", "ln -s /proc/self/pagemap", "truncate -s 100G"];
    let files = [".gitignore", ".ignore", "src/.gitignore", ".git/info/exclude"];
    for (make, file) in makers.into_iter().flat_map(|make| files.map(|file| (make, file))) {
        let scratch = Scratch::repository("mkdir -p src/deep; echo needle > src/deep/a; echo b > src/deep/.gitignore");
        scratch.sh(&format!("echo needle > src/deep/b; mkdir -p .git/info; rm -f {file}; {make} {file}"));
        assert_eq!(
            scratch.found("src/deep", "", "needle").lines().next(),
            Some("src/deep/a:1:needle"),
            "{make} {file}"
        );
        assert_eq!(scratch.workspace.files().iter().filter(|path| path.starts_with("src/deep/")).count(), 2);
        let mut rules = crate::GitRules::of(scratch.workspace.root());
        assert_eq!(["src/deep/a", "src/deep/b"].map(|path| rules.ignore(path.as_ref(), false)), [false, true]);
    }
}
