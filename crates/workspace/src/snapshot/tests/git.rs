//! What a repository adds to what is known of a step.

use super::undone;
use crate::tests::Scratch;
use crate::{Changed, Reach, Tracker};

impl Scratch {
    /// A step of commands that the sandbox could not witness.
    fn blind_command(&self, tracker: &Tracker, turn: u64, script: &str) -> Vec<Changed> {
        tracker.begin(turn, Reach::Commands).unwrap();
        let command = tracker.witness().attend().unwrap();
        command.lose_sight().unwrap();
        self.sh(script);
        command.leave();
        super::accepted(tracker, tracker.end(turn).unwrap())
    }
}

#[test]
fn undo_leaves_what_came_from_upstream() {
    let fix = "sed -i s/^9$/agent/ f; git commit -qam agent";
    for steps in [&[fix, "git rebase -q upstream"][..], &[&format!("{fix}; git merge -q upstream -m x")]] {
        let scratch = Scratch::repository("seq 9 > f");
        scratch
            .sh("git switch -qc upstream; sed -i s/^1$/colleague/ f; echo new > g; git add .; git commit -qm theirs");
        scratch.sh("git switch -q main");
        let agent = scratch.session("s");
        steps.iter().for_each(|step| _ = scratch.blind_command(&agent, 1, step));

        let report = agent.report(1..=1).unwrap();
        assert_eq!((report.files.len(), report.files[0].lines_added), (1, 1));
        assert_eq!(report.brought_by_git, ["f", "g"]);
        assert_eq!(scratch.undo(), undone(&["f"], &[]));
        assert_eq!(scratch.sh("cat f g | xargs"), "colleague 2 3 4 5 6 7 8 9 new\n");
    }
}

#[test]
fn a_reset_that_leaves_the_files_brings_nothing() {
    let scratch = Scratch::repository("seq 9 > f");
    scratch.sh("sed -i s/^1$/user/ f; git commit -qam user");
    scratch.blind_command(&scratch.session("s"), 1, "git reset -q --soft HEAD~; sed -i s/^9$/agent/ f");
    scratch.undo();
    assert_eq!(scratch.sh("cat f | xargs"), "user 2 3 4 5 6 7 8 9\n");
}

#[test]
fn the_users_uncommitted_lines_are_missed_however_they_went() {
    let cases = [
        ("git reset -q --hard", true),
        ("git checkout -q f; sed -i s/one/uno/ f", true),
        ("git stash -q; git stash drop -q", true),
        ("sed -i /note/d f", true),
        ("sed -i s/one/uno/ f", false),
        ("sed -i /agent/d f", false),
        ("sed -i 's/keep_my_note(1)/keep_my_note( 1 );/' f", false),
        ("sed -i s/keep_my_note/keep_this_note/ f", false),
        ("git commit -qam all; sed -i /note/d f", false),
    ];
    for (script, discards) in cases {
        let scratch = Scratch::repository("echo one > f");
        scratch.sh("echo 'keep_my_note(1)' >> f");
        let agent = scratch.session("s");
        scratch.blind_command(&agent, 1, "echo agent >> f");
        assert_eq!(scratch.blind_command(&agent, 1, script)[0].discards_lines, discards, "{script}");
    }
}
