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
        "created build/x, modified forced.log, created keep.log, created local"
    );
}

#[test]
fn without_git_they_are_what_ignore_files_and_the_built_in_list_say() {
    let scratch = Scratch::new("echo '*.log' > .ignore");
    let changed = scratch.command(&scratch.session("s"), 1, "mkdir target; touch target/x a.log b");
    assert_eq!(told(&changed), "created b");
}

#[test]
fn the_rules_above_the_workspace_count_unless_they_ignore_all_of_it() {
    for (rule, expected) in [("*.log", ""), ("*", "created a.log")] {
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
    let scratch = Scratch::repository("echo data/ > .gitignore; mkdir -p data/deep; (cd data/deep; touch $(seq 2100))");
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
        scratch.stray(&agent, 1, "echo new | tee planned stray; rm -r gone; mkdir -p a/b; ln -s x a/b/link");
    changed.retain(|file| file.path != "planned");
    assert_eq!(agent.diffs(&changed)[2].hunks, "@@ -1 +1 @@\n-old\n+new\n");
    scratch.sh("echo user >> stray");

    let saved = agent.put_back(&changed).unwrap().saved_in;
    assert_eq!(scratch.sh("ls; cat planned stray gone/f"), "gone\nplanned\nstray\nnew\nold\nuser\nold\n");
    assert_eq!(fs::read_to_string(saved.join("stray")).unwrap(), "new\nuser\n");
    assert!(saved.join("a/b/link").is_symlink());
    assert_eq!(told(&agent.end(1).unwrap()), "modified planned");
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
fn a_change_stays_open_until_it_is_ruled_on_or_taken_back_by_hand() {
    let scratch = Scratch::new("echo old > f");
    let agent = scratch.session("s");
    let changed = scratch.stray(&agent, 1, "echo new > f; touch g");
    scratch.sh("echo mine > f");
    assert_eq!(agent.put_back(&changed[..1]).unwrap().left, ["f (it has changed again)"]);
    assert_eq!(told(&scratch.session("s").end(2).unwrap()), "modified f, created g");
    assert!(scratch.last_turn().preview().unwrap().blocked);
    scratch.sh("rm g");
    assert_eq!(told(&agent.end(2).unwrap()), "modified f");
}

#[test]
fn without_git_a_folders_name_hides_nothing_that_was_there() {
    let scratch = Scratch::new("mkdir -p build src/coverage; echo old | tee build/deploy.sh src/coverage/report.py");
    let (agent, script) =
        (scratch.session("s"), "rm build/*; echo new | tee src/coverage/report.py src/coverage/new.py");
    let expected = "deleted build/deploy.sh, created src/coverage/new.py, modified src/coverage/report.py";
    assert_eq!(told(&scratch.command(&agent, 1, script)), expected);
    assert_eq!(told(&scratch.command(&agent, 1, "mkdir dist; echo 1 | tee build/app dist/app")), "");
    assert_eq!(told(&scratch.command(&scratch.session("t"), 1, "echo 2 | tee build/app dist/app; rm -r dist")), "");
}

#[test]
fn ignored_files_are_data_unless_a_command_or_a_tool_made_them() {
    let scratch = Scratch::repository("printf '*.db\\n*.o\\n' > .gitignore; echo rows | tee a.db b.db c.db main.o");
    let agent = scratch.session("s");
    let changed = scratch.command(&agent, 1, "rm a.db main.o; : > b.db; echo more >> c.db; echo 1 > made.db");
    assert_eq!(told(&changed), "deleted a.db (ignored), modified b.db (ignored), modified c.db (ignored)");
    assert_eq!(changed.iter().map(|file| file.loses_data).collect::<Vec<_>>(), [true, true, false]);
    assert_eq!(told(&scratch.command(&agent, 1, "echo 2 > made.db")), "");
    scratch.sh("echo mine >> made.db");
    assert_eq!(told(&scratch.command(&agent, 1, "rm made.db")), "deleted made.db (ignored)");
}

#[test]
fn what_was_built_from_a_stray_goes_with_it() {
    let scratch = Scratch::repository(
        r"printf 'app\nbuild\nnode_modules\n' > .gitignore; echo old > a.h; mkdir build node_modules; touch build/earlier",
    );
    let agent = scratch.session("s");
    agent.revision().unwrap();
    // File times move in ticks, and what is as new as the step counts as its own.
    scratch.sh("sleep 0.05");
    let changed = scratch.stray(&agent, 1, "echo new | tee a.h app build/app node_modules/x");
    let put_back = agent.put_back(&changed).unwrap();
    assert_eq!(
        scratch.sh("ls . build node_modules | xargs"),
        ".: a.h build node_modules build: earlier node_modules: x\n"
    );
    assert!(put_back.took_output && put_back.saved_in.join("build/app").exists());
}

#[test]
fn every_change_but_a_by_product_makes_a_new_revision() {
    let scratch = Scratch::repository("printf 'out\\n*.db\\n' > .gitignore; touch f dev.db");
    let agent = scratch.session("s");
    let first = agent.revision().unwrap().number;
    scratch.command(&agent, 1, "touch out f; echo 1 > dev.db; git commit -q --allow-empty -m x");
    assert_eq!(agent.revision().unwrap().number, first);
    scratch.sh("echo user > f");
    assert_eq!(agent.revision().unwrap(), crate::Revision { number: first + 1, changed_last: Some("f".into()) });
}

#[test]
fn a_file_that_is_moved_to_an_ignored_name_is_data() {
    let scratch = Scratch::repository("printf '*.db\\n*.o\\n' > .gitignore; echo 1 > notes; echo 22 > a.o");
    let agent = scratch.session("s");
    let changed = scratch.command(&agent, 1, "mv notes notes.db; mv a.o b.o");
    assert_eq!(told(&changed), "deleted notes, created notes.db (ignored)");
    assert!(scratch.command(&agent, 2, "rm notes.db")[0].loses_data);
}
