//! What a step is found to have changed, and the answers to an amendment.

use std::fs;

use super::{told, undone};
use crate::tests::Scratch;

#[test]
fn a_change_that_keeps_size_and_time_is_seen() {
    let scratch = Scratch::new("echo one > f");
    let agent = scratch.session("s");
    assert_eq!(told(&scratch.command(&agent, 1, "cp -p f ../old; echo two > f; touch -r ../old f")), "modified f");
    assert_eq!(told(&scratch.command(&agent, 1, "touch f; cp f g; mv g f; mkfifo pipe; touch .f.swp")), "");
}

#[test]
fn by_products_are_what_git_ignores() {
    let scratch = Scratch::repository(
        r"mkdir sub build; printf '*.log\n!keep.log\n' > .gitignore; echo /local > sub/.gitignore
          echo mine > .git/info/exclude; touch forced.log; git add -f forced.log",
    );
    let script = "touch a.log keep.log mine local sub/local build/x; echo new > forced.log; mkdir node_modules; touch node_modules/x";
    assert_eq!(
        told(&scratch.command(&scratch.session("s"), 1, script)),
        "created a.log (by-product), created build/x, modified forced.log, created keep.log, created local, \
         created mine (by-product), created sub/local (by-product)"
    );
}

#[test]
fn without_git_they_are_what_ignore_files_and_the_built_in_list_say() {
    let scratch = Scratch::new("echo '*.log' > .ignore");
    let changed = scratch.command(&scratch.session("s"), 1, "mkdir target; touch target/x a.log b");
    assert_eq!(told(&changed), "created a.log (by-product), created b");
}

#[test]
fn the_rules_above_the_workspace_count_unless_they_ignore_all_of_it() {
    for (rule, expected) in [("*.log", "created a.log (by-product)"), ("*", "created a.log")] {
        let scratch = Scratch::new(&format!("cd ..; git init -q; echo '{rule}' > .gitignore"));
        assert_eq!(told(&scratch.command(&scratch.session("s"), 1, "touch a.log")), expected);
    }
}

#[test]
fn a_new_ignore_rule_hides_nothing_once_the_rules_are_pinned() {
    let scratch = Scratch::repository("echo old > f");
    scratch.session("s").pin_ignored().unwrap();
    let script = "echo '*' > .git/info/exclude; mkdir new; echo '*' > new/.gitignore; touch new/x; echo new > f";
    let changed = scratch.command(&scratch.session("s"), 1, script);
    assert_eq!(told(&changed), "modified f, created new/.gitignore, created new/x");
}

#[test]
fn files_that_stop_being_ignored_were_not_created() {
    let scratch = Scratch::repository("echo data/ > .gitignore; mkdir -p data/deep; (cd data/deep; touch $(seq 300))");
    let agent = scratch.session("s");
    assert_eq!(told(&scratch.command(&agent, 1, "rm .gitignore; touch data")), "deleted .gitignore");
    assert_eq!(told(&scratch.command(&agent, 1, "rm data/deep/7")), "deleted data/deep/7");
    assert_eq!(scratch.undo(), undone(&[".gitignore", "data/deep/7"], &[]));
}

#[test]
fn what_is_put_back_is_saved_first() {
    let scratch = Scratch::new("mkdir gone; for f in planned stray gone/f; do echo old > $f; done");
    let agent = scratch.session("s");
    let mut changed =
        scratch.command(&agent, 1, "echo new | tee planned stray; rm -r gone; mkdir -p a/b; ln -s x a/b/link");
    changed.retain(|file| file.path != "planned");
    assert_eq!(agent.diffs(&changed)[2].hunks, "@@ -1 +1 @@\n-old\n+new\n");
    scratch.sh("echo user >> stray");

    let saved = agent.put_back(&changed).unwrap();
    assert_eq!(scratch.sh("ls; cat planned stray gone/f"), "gone\nplanned\nstray\nnew\nold\nold\n");
    assert_eq!(fs::read_to_string(saved.join("stray")).unwrap(), "new\nuser\n");
    assert!(saved.join("a/b/link").is_symlink());
    assert_eq!(agent.changes(1..=1).unwrap().len(), 1);
    assert_eq!(told(&agent.sweep(1).unwrap()), "");
}

#[test]
fn what_the_user_owns_up_to_is_out_of_undo() {
    let scratch = Scratch::new("");
    let agent = scratch.session("s");
    let changed = scratch.command(&agent, 1, "touch agent user");
    agent.disown(&changed[1..]).unwrap();
    assert_eq!(scratch.undo(), undone(&["agent"], &[]));
}

#[test]
fn a_sweep_books_what_background_tasks_wrote() {
    let scratch = Scratch::new("");
    let agent = scratch.session("s");
    scratch.command(&agent, 1, "true");
    scratch.sh("touch late");
    assert_eq!(told(&agent.sweep(2).unwrap()), "created late");
    assert_eq!((agent.changes(1..=1).unwrap().len(), agent.changes(2..=2).unwrap().len()), (0, 1));
}
