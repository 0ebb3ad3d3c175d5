//! Undo and rewind.

use signoff_protocol::Change;

use super::{rewind, told, undone};
use crate::Error;
use crate::tests::Scratch;

#[test]
fn only_the_agents_changes_are_reverted() {
    let scratch = Scratch::new("mkdir a b; for f in a/x a/y a/z b/x; do echo old > $f; done");
    let agent = scratch.session("s");
    scratch.tool(&agent, 1, "a/x", "agent");
    scratch.sh("echo user > b/x");
    scratch.command(&agent, 1, "echo agent > a/y; rm a/z; mkdir a/new; touch a/new/f");
    scratch.sh("echo user > b/new");
    assert_eq!(scratch.undo(), undone(&["a/new/f", "a/x", "a/y", "a/z"], &[]));
    assert_eq!(scratch.sh("ls a; cat a/* b/*"), "x\ny\nz\nold\nold\nold\nuser\nuser\n");
}

#[test]
fn the_preview_leads_from_the_disk_and_changes_nothing() {
    let scratch = Scratch::new("echo old > f; touch run; chmod 644 run");
    scratch.command(&scratch.session("s"), 1, "echo new > f; chmod 755 run; mkdir empty");
    let before = scratch.tree();
    let signoff_protocol::UndoPreview { files, conflicts, .. } = scratch.last_turn().preview().unwrap();
    let files: Vec<_> = files.iter().map(|file| (&*file.path, file.change, &*file.hunks)).collect();
    let expected = [
        ("empty/", Change::Deleted, ""),
        ("f", Change::Modified, "@@ -1 +1 @@\n-new\n+old\n"),
        ("run", Change::Modified, "\\ Was mode 755, is now mode 644\n"),
    ];
    assert_eq!((&*files, conflicts, scratch.tree()), (&expected[..], vec![], before));
}

#[test]
fn a_file_that_the_user_changed_since_is_a_conflict() {
    let scratch = Scratch::new("for f in a b c d; do echo old > $f; done");
    scratch.command(
        &scratch.session("s"),
        1,
        "for f in a b c; do echo agent > $f; done; rm d; mkdir new; touch new/agent",
    );
    scratch.sh("echo user > a; echo old > c; echo user > d; touch new/user");
    assert_eq!(scratch.undo(), undone(&["b", "new/agent"], &["a", "d"]));
    assert_eq!(scratch.sh("cat a b c d; ls new"), "user\nold\nold\nuser\nuser\n");
}

#[test]
fn a_users_edit_between_two_of_the_agents_stays() {
    let scratch = Scratch::new("echo old > f");
    let agent = scratch.session("s");
    scratch.command(&agent, 1, "echo first >> f");
    scratch.sh("echo user >> f");
    scratch.command(&agent, 1, "echo second >> f");
    assert_eq!(agent.changes(1..=1).unwrap()[0].hunks, "@@ -1,2 +1,4 @@\n old\n+first\n user\n+second\n");
    assert_eq!((scratch.undo(), scratch.text("f")), (undone(&["f"], &[]), "old\nuser\n".into()));
    assert_eq!((scratch.redo(), scratch.text("f")), (undone(&["f"], &[]), "old\nfirst\nuser\nsecond\n".into()));
}

#[test]
fn each_undo_goes_further_back_and_each_redo_returns() {
    let scratch = Scratch::new("echo 0 > f");
    let agent = scratch.session("s");
    (1..=2).for_each(|turn| _ = scratch.tool(&agent, turn, "f", &format!("{turn}\n")));
    let [undo, redo] = [Scratch::undo, Scratch::redo];
    for (go, content) in [(undo, "1\n"), (undo, "0\n"), (undo, "0\n"), (redo, "1\n"), (redo, "2\n"), (undo, "1\n")] {
        go(&scratch);
        assert_eq!(scratch.text("f"), content);
    }
}

#[test]
fn a_turn_that_cannot_be_undone_says_so_and_can_be_passed() {
    let scratch = Scratch::new("echo old | tee a b");
    let agent = scratch.session("s");
    scratch.tool(&agent, 1, "a", "agent\n");
    scratch.tool(&agent, 2, "b", "agent\n");
    scratch.sh("echo user > b");
    assert_eq!(scratch.undo(), undone(&[], &["b"]));
    let preview = scratch.last_turn().preview().unwrap();
    assert!(preview.blocked);
    scratch.last_turn().skip(Some(&preview.token)).unwrap();
    assert_eq!((scratch.undo(), scratch.sh("cat a b")), (undone(&["a"], &[]), "old\nuser\n".into()));
}

#[test]
fn only_what_was_shown_is_done() {
    let scratch = Scratch::new("touch a b c");
    scratch.command(&scratch.session("one"), 1, "echo 1 | tee a b");
    let shown = scratch.last_turn().preview().unwrap().token;
    scratch.command(&scratch.session("two"), 1, "echo 2 > c");
    assert!(matches!(scratch.last_turn().carry_out(Some(&shown), &[]), Err(Error::StalePreview)));
    scratch.undo();
    assert!(matches!(scratch.last_turn().carry_out(None, &["z".into()]), Err(Error::NotInPreview(_))));
    assert_eq!(scratch.last_turn().carry_out(Some(&shown), &["./b".into()]).unwrap(), undone(&["a"], &[]));
    assert_eq!((scratch.undo(), scratch.sh("cat a b c")), (undone(&[], &[]), "1\n".into()));
}

#[test]
fn with_no_history_there_is_nothing_to_undo_and_nothing_is_stored() {
    let scratch = Scratch::new("touch f");
    assert_eq!(scratch.undo(), undone(&[], &[]));
    assert!(scratch.session("s").end(1).unwrap().is_empty() && !scratch.state.exists());
}

#[test]
fn a_turn_that_only_built_is_passed_over() {
    let scratch = Scratch::new("echo old > f; echo '*.o' > .gitignore");
    let agent = scratch.session("s");
    scratch.tool(&agent, 1, "f", "new");
    scratch.command(&agent, 2, "touch f f.o; mkdir __pycache__; touch __pycache__/x");
    assert_eq!(scratch.undo(), undone(&["f"], &[]));
}

#[test]
fn rewind_reverts_a_turn_and_the_later_ones_and_can_be_undone() {
    let scratch = Scratch::new("echo 0 > f");
    let agent = scratch.session("s");
    for turn in 1..=3 {
        scratch.command(&agent, turn, &format!("echo {turn} > f; touch made{turn}"));
    }
    assert_eq!(agent.versions("f").unwrap(), (Some("0\n".into()), Some("3\n".into())));
    assert_eq!(agent.versions("made1").unwrap(), (None, Some(String::new())));
    assert_eq!(rewind(&agent, 2).unwrap(), undone(&["f", "made2", "made3"], &[]));
    assert_eq!(scratch.sh("cat f; ls"), "1\nf\nmade1\n");
    scratch.redo();
    assert_eq!(scratch.sh("cat f; ls"), "3\nf\nmade1\nmade2\nmade3\n");
}

#[test]
fn git_is_neither_touched_nor_relied_on() {
    let scratch = Scratch::repository(r"printf 'a\r\n' > crlf; echo '* text=auto' > .gitattributes; echo old > quiet");
    scratch.sh("echo stashed > quiet; git stash -q; echo staged > new; git add new; echo dirty > new
                git update-index --assume-unchanged quiet; git init -q nested; echo old > nested/f");
    let before = scratch.tree();
    let changed =
        scratch.command(&scratch.session("s"), 1, "for f in crlf quiet new nested/f; do echo agent > $f; done");
    assert_eq!(told(&changed), "modified crlf, modified nested/f, modified new, modified quiet");
    scratch.undo();
    assert_eq!(scratch.tree(), before);

    scratch.sh("rm -rf .git");
    assert_eq!(scratch.redo().restored.len(), 4);
}

#[test]
fn ignored_files_that_were_there_come_back_or_are_named() {
    let scratch = Scratch::repository(
        r"printf '.env\nnotes/\ndata/\n*.bin\n' > .gitignore; mkdir notes data; echo KEY > .env; echo idea > notes/a
          truncate -s 2M dev.bin; truncate -s 1G big.bin; (cd data; touch $(seq 2100))",
    );
    scratch.command(&scratch.session("s"), 1, "git clean -qfdx; touch new.bin");
    let lost = ["big.bin (the snapshot holds no copy)", "data (the snapshot holds no copy)"];
    assert_eq!(scratch.undo(), undone(&[".env", "dev.bin", "notes/a"], &lost));
    assert_eq!(scratch.sh("cat .env notes/a; ls"), "KEY\nidea\ndev.bin\nnew.bin\nnotes\n");
}

#[test]
fn a_file_tools_write_is_undone_even_where_it_is_ignored() {
    let scratch = Scratch::new("mkdir -p node_modules/x; echo old > node_modules/x/f; echo .env > .gitignore");
    let (agent, before) = (scratch.session("s"), scratch.tree());
    scratch.command(&agent, 1, "true");
    assert_eq!(told(&scratch.tool(&agent, 1, "node_modules/x/f", "new")), "modified node_modules/x/f");
    assert_eq!(told(&scratch.tool(&agent, 1, "deep/er/.env", "new")), "created deep/er/.env");
    scratch.undo();
    assert_eq!(scratch.tree(), before);
}

#[test]
fn nothing_is_written_through_a_link() {
    let scratch = Scratch::new("mkdir src ../elsewhere; echo old > src/f");
    scratch.command(&scratch.session("s"), 1, "rm src/f");
    scratch.sh("rmdir src; ln -s ../elsewhere src");
    assert_eq!(scratch.undo(), undone(&[], &["src/f (its folder has become a link)"]));
    assert_eq!(scratch.sh("ls ../elsewhere"), "");
}

#[test]
fn other_names_of_a_file_get_back_only_what_they_had() {
    let scratch = Scratch::new("echo a > a; ln a twin; echo b > b; echo c > c");
    let (agent, before) = (scratch.session("s"), scratch.tree());
    scratch.tool(&agent, 1, "a", "new");
    scratch.command(&agent, 1, "ln -f c b");
    scratch.undo();
    assert_eq!(scratch.tree(), before);
}

#[test]
fn an_undo_that_was_killed_halfway_is_finished_by_the_next() {
    let scratch = Scratch::new("echo old > a; echo old > b; echo old > c");
    let before = scratch.tree();
    scratch.command(&scratch.session("s"), 1, "echo new > a; echo new > b; rm c; mkdir c; touch c/f");
    let after = scratch.tree();
    scratch.sh("rm -r c; echo old > a");
    assert_eq!(scratch.undo(), undone(&["b", "c"], &[]));
    assert_eq!(scratch.tree(), before);
    scratch.redo();
    assert_eq!(scratch.tree(), after);
}

#[test]
fn a_folder_that_a_file_tool_made_comes_back_with_redo() {
    let scratch = Scratch::new("");
    scratch.tool(&scratch.session("s"), 1, "new/f", "agent");
    assert_eq!([scratch.undo(), scratch.redo()], [(); 2].map(|()| undone(&["new/f"], &[])));
}

#[test]
fn a_folder_that_has_to_stay_is_not_shown_as_going() {
    let scratch = Scratch::new("");
    scratch.command(&scratch.session("s"), 1, "mkdir -p new/er; echo agent > new/er/f");
    scratch.sh("echo user > new/er/f");
    let preview = scratch.last_turn().preview().unwrap();
    assert!(preview.files.is_empty() && preview.blocked, "{preview:?}");
}

#[test]
fn a_file_that_comes_back_only_because_the_user_wrote_to_it_is_named() {
    let scratch = Scratch::new("");
    let agent = scratch.session("s");
    scratch.command(&agent, 1, "echo agent > f");
    scratch.sh("echo user > f");
    scratch.command(&agent, 1, "rm f");
    assert_eq!((scratch.undo(), scratch.text("f")), (undone(&["f"], &["f"]), "user\n".into()));
}

#[test]
fn undo_goes_on_past_a_file_that_it_could_take_only_halfway_back() {
    let scratch = Scratch::new("");
    let agent = scratch.session("s");
    scratch.command(&agent, 1, "echo agent > earlier");
    scratch.command(&agent, 2, "echo agent > f");
    scratch.sh("echo user > f");
    scratch.command(&agent, 2, "echo again > f");
    assert_eq!([scratch.undo(), scratch.undo()], [undone(&["f"], &["f"]), undone(&["earlier"], &[])]);
}
