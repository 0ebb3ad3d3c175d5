//! Listing and searching.

use super::Scratch;
use crate::Search;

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
fn grep_leaves_out_ignored_binary_and_denied_files() {
    let search = Search { pattern: "^needle$".into(), ..Search::default() };
    assert_eq!(grep(&project(), search.clone(), 1_000), "src/a.py:2:needle\nsrc/b.rs:1:needle\n");
    let search = Search { glob: Some("*.py".into()), context: 1, ..search };
    assert_eq!(grep(&project(), search, 1_000), "src/a.py-1-a\nsrc/a.py:2:needle\nsrc/a.py-3-b\n");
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
    assert_eq!(list(), ".gitignore\nbinary\nsecret\nsrc/a.py\nsrc/b.rs\n");
    scratch.sh("cd src; touch $(seq 300)");
    assert!(
        list().ends_with("src/ (302 files)\n[305 files in all. Give a path or a pattern to see others.]\n"),
        "{}",
        list()
    );
}
