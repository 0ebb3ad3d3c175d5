//! Listing, searching, forking, exporting and rewinding sessions.

mod moved;

use super::*;

/// A session of two turns, each of which changed a file.
fn two_turns() -> (Project, String) {
    let project = calc().script([
        write("one.txt", "1\n"),
        say("Made the first."),
        write("two.txt", "2\n"),
        say("Made the second."),
    ]);
    let id = run(&project, &["--mode", "full", "Make one"]).exits(0).event("session_started")["session_id"].haystack();
    run(&project, &["--resume", &id[..6], "Make two"]).exits(0);
    (project, id)
}

#[test]
fn sessions_are_listed_searched_and_exported() {
    let (project, id) = two_turns();
    project.model.push([say("Something else.")]);
    run(&project, &["Chat"]).exits(0);
    assert_eq!(project.run(&["sessions"]).exits(0).stdout.lines().count(), 2);
    let found = project.run(&["sessions", "search", "THE SECOND"]).exits(0).stdout;
    assert!(found.starts_with(&id) && found.ends_with("Make one\n"), "{found}");
    let exported = project.run(&["sessions", "export", &id]).exits(0).stdout;
    for part in ["## You\n\nMake two", "- Write two.txt", "    +2", "Made the second.", "**Unverified**"] {
        assert_contains!(exported, part);
    }
}

#[test]
fn a_fork_goes_its_own_way() {
    let (project, id) = two_turns();
    let fork = project.run(&["sessions", "fork", &id]).exits(0).stdout;
    project.model.push([say("Forked."), say("Original.")]);
    run(&project, &["--resume", fork.trim(), "In the fork"]).exits(0);
    run(&project, &["--resume", &id, "In the original"]).exits(0);
    assert_contains!(project.model.request(4).text(), "Made the second.");
    assert_lacks!(project.model.request(5).text(), "In the fork");
}

#[test]
fn a_rewind_takes_back_the_conversation_the_files_or_both() {
    for (flags, forgets, restores) in
        [(&[][..], true, true), (&["--conversation"], true, false), (&["--files"], false, true)]
    {
        let (project, id) = two_turns();
        assert_contains!(project.run(&["sessions", "rewind", &id]).exits(0).stdout, "2  Make two (1 file changed)");
        project.run(&[&["sessions", "rewind", &id, "2"], flags].concat()).exits(0);
        project.model.push([say("Hello.")]);
        run(&project, &["--continue", "Next"]).exits(0);
        let seen = project.model.request(4).text();
        assert!(seen.contains("Make one") && project.exists("one.txt"));
        assert_eq!((!seen.contains("Make two"), !project.exists("two.txt")), (forgets, restores));
    }
}
