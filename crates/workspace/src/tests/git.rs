//! Git queries and worktrees.

use super::Scratch;
use crate::git::Left;

#[test]
fn the_summary_leaves_the_index_alone_and_runs_none_of_the_repositorys_programs() {
    let scratch = Scratch::repository("echo one > a; echo '* filter=mark' > .gitattributes");
    scratch.sh("git config filter.mark.clean 'touch ran; cat'; git config core.fsmonitor 'touch ran'; echo two > a");
    let before = scratch.tree();
    let summary = scratch.workspace.git().unwrap().summary();
    assert!(summary.starts_with("Git branch: main\nGit status:\n M a\nRecent commits:\n"), "{summary}");
    assert_eq!(scratch.tree(), before);
}

#[test]
fn a_worktree_is_removed_only_if_it_holds_nothing_new() {
    let cases = [
        ("mkdir node_modules; touch node_modules/x", Left::Removed),
        ("echo two > a", Left::Kept),
        ("touch new", Left::Kept),
        ("echo KEY=2 > .env", Left::Kept),
        ("git commit -q --allow-empty -m work", Left::Kept),
        ("git checkout -q --detach; git commit -q --allow-empty -m work", Left::Kept),
    ];
    let scratch = Scratch::repository(r"echo one > a; printf '.env\nnode_modules\n' > .gitignore; echo KEY=1 > .env");
    for (number, (script, expected)) in cases.into_iter().enumerate() {
        let worktree = scratch
            .workspace
            .git()
            .unwrap()
            .add_worktree(&scratch.state, &format!("w{number}"), &[".env".into()])
            .unwrap();
        let (path, branch) = (worktree.path.clone(), worktree.branch.clone());
        assert_eq!(scratch.sh(&format!("cd {}; cat a .env; {script}", path.display())), "one\nKEY=1\n");
        assert_eq!(worktree.leave(), expected, "{script}");
        let has_branch = !scratch.sh(&format!("git branch --list {branch}")).is_empty();
        assert_eq!([path.exists(), has_branch], [expected == Left::Kept; 2], "{script}");
    }
}

#[test]
fn git_takes_rules_that_are_a_pipe_for_none() {
    for pipe in [".gitignore", ".gitattributes", "src/.gitignore", "src/.gitattributes", ".git/info/exclude"] {
        let scratch = Scratch::repository("mkdir src; echo one > src/a");
        scratch.sh(&format!("mkdir -p .git/info; rm -f {pipe}; mkfifo {pipe}; echo two > src/a; touch src/b"));
        assert_eq!(scratch.workspace.git().unwrap().dirty_files().unwrap(), ["src/a", "src/b"], "{pipe}");
    }
}
