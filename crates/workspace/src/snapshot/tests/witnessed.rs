//! Steps whose commands announce their writes. The tests play the sandbox's part.

use std::fs;

use super::{accepted, told, undone};
use crate::snapshot::limits::{LIMITS, Limits};
use crate::tests::Scratch;
use crate::{Attendance, Author, Reach, Touch, Tracker};

pub(super) struct Command<'a>(&'a Scratch, pub Attendance);

impl<'a> Command<'a> {
    pub fn start(scratch: &'a Scratch, tracker: &Tracker) -> Self {
        tracker.begin(1, Reach::Commands).unwrap();
        Self(scratch, tracker.witness().attend().unwrap())
    }

    pub fn run(&self, script: &str, path: &str) {
        self.1.before(Touch::Open(&self.0.path(path))).unwrap();
        self.0.sh(&format!("{script} {path}"));
        self.1.completed(&self.0.path(path));
    }

    pub fn rename(&self, from: &str, to: &str) {
        let (from, to) = (self.0.path(from), self.0.path(to));
        self.1.before(Touch::Rename { from: &from, to: &to }).unwrap();
        fs::rename(&from, &to).unwrap();
        if !to.is_dir() {
            [from, to].iter().for_each(|path| self.1.completed(path));
        }
    }

    pub fn remove(&self, path: &std::path::Path) {
        fs::read_dir(path).into_iter().flatten().for_each(|entry| self.remove(&entry.unwrap().path()));
        self.1.before(Touch::Remove(path)).unwrap();
        fs::remove_file(path).or_else(|_| fs::remove_dir(path)).unwrap();
    }
}

#[test]
fn what_the_user_saves_meanwhile_is_theirs() {
    let scratch = Scratch::new("echo old | tee agents users both before");
    let agent = scratch.session("s");
    let command = Command::start(&scratch, &agent);
    scratch.sh("echo user | tee -a users before");
    ["agents", "both", "before"].iter().for_each(|path| command.run("echo agent >>", path));
    scratch.sh("echo user >> both");
    command.1.leave();

    let changed = accepted(&agent, agent.end(1).unwrap());
    assert_eq!(told(&changed), "modified agents, modified before, modified both");
    assert_eq!(
        changed.iter().map(|file| file.author).collect::<Vec<_>>(),
        [Author::Agent, Author::Agent, Author::Contested]
    );
    assert_eq!(agent.report(1..=1).unwrap().by_others, ["before", "users"]);
    assert_eq!(scratch.undo(), undone(&["agents", "before"], &[]));
    assert_eq!(scratch.sh("cat agents users both before | xargs"), "old old user old agent user old user\n");
}

#[test]
fn two_sessions_commands_are_kept_apart() {
    let scratch = Scratch::new("");
    let (one, two) = (scratch.session("one"), scratch.session("two"));
    let (first, second) = (Command::start(&scratch, &one), Command::start(&scratch, &two));
    first.run("touch", "a");
    second.run("touch", "b");
    assert_eq!((told(&two.end(1).unwrap()), told(&one.end(1).unwrap())), ("created b".into(), "created a".into()));
}

#[test]
fn what_a_command_destroys_is_kept_at_any_size_and_wherever_it_was() {
    let scratch = Scratch::repository("printf 'data\\n*.db\\n' > .gitignore; mkdir data; cd data; seq 30 | split -l1");
    scratch.sh("seq 9999 | tee big.db > cut.db; git init -q lib; cd lib; touch f; git add f; git commit -qm only");
    let limits = Limits { ignored_entries: 5, ignored_bytes: 9, ..LIMITS };
    let (agent, before) = (scratch.session_within(limits), scratch.tree());
    for is_put_back in [true, false] {
        let command = Command::start(&scratch, &agent);
        ["data", "big.db", "lib"].iter().for_each(|path| command.remove(&scratch.path(path)));
        command.run(": >", "cut.db");
        command.1.leave();

        let changed = agent.end(1).unwrap();
        let expected = "deleted big.db (ignored), modified cut.db (ignored), deleted data/ (ignored), \
                        deleted lib/.git/ (ignored), deleted lib/f";
        assert_eq!((&*told(&changed), agent.report(1..=1).unwrap().beyond_undo), (expected, vec![]));
        let left = match is_put_back {
            true => agent.put_back(&changed).unwrap().left,
            false => (agent.accept(&changed).unwrap(), scratch.undo().conflicts).1,
        };
        assert_eq!((left, &scratch.tree()), (vec![], &before));
    }
}

#[test]
fn a_background_task_is_witnessed_between_steps() {
    let scratch = Scratch::new("");
    let agent = scratch.session("s");
    let task = Command::start(&scratch, &agent);
    task.run("echo task >", "early");
    assert_eq!(told(&accepted(&agent, agent.end(1).unwrap())), "created early");
    task.run("touch", "late");
    scratch.sh("echo user | tee users early");
    task.1.leave();
    assert_eq!(told(&accepted(&agent, agent.end(2).unwrap())), "created late");
    assert!(agent.changes(2..=2).unwrap().len() == 1 && !agent.is_watching_tasks());
}

#[test]
fn a_large_file_that_came_back_as_a_copy_is_still_known() {
    let scratch = Scratch::new("echo old > data; truncate -s 17M data");
    let agent = scratch.session("s");
    scratch.command(&agent, 0, "mv data moved");
    let command = Command::start(&scratch, &agent);
    command.run("echo new >", "moved");
    command.1.leave();
    accepted(&agent, agent.end(1).unwrap());

    assert_eq!([scratch.undo(), scratch.redo(), scratch.undo()], [(); 3].map(|()| undone(&["moved"], &[])));
    assert_eq!(scratch.undo(), undone(&["data", "moved"], &[]));
    assert_eq!(scratch.sh("head -1 data; wc -c *"), "old\n17825792 data\n");
}

#[test]
fn a_large_file_that_is_moved_and_then_overwritten_is_kept() {
    let scratch = Scratch::new("seq 99 > data");
    let (agent, before) = (scratch.session_within(Limits { file_bytes: 9, ..LIMITS }), scratch.tree());
    let command = Command::start(&scratch, &agent);
    command.rename("data", "moved");
    command.run("echo new >", "moved");
    command.1.leave();
    accepted(&agent, agent.end(1).unwrap());
    assert_eq!((scratch.undo(), scratch.tree()), (undone(&["data", "moved"], &[]), before));
}

#[test]
fn a_moved_repository_goes_back_and_forth_whole() {
    let scratch = Scratch::new("git init -q --template= lib; touch lib/f");
    let (agent, before) = (scratch.session("s"), scratch.tree());
    let command = Command::start(&scratch, &agent);
    command.rename("lib", "moved");
    command.1.leave();
    accepted(&agent, agent.end(1).unwrap());
    let after = scratch.tree();
    for _ in 0..2 {
        assert_eq!((scratch.undo().conflicts, &scratch.tree()), (vec![], &before));
        assert_eq!((scratch.redo().conflicts, &scratch.tree()), (vec![], &after));
    }
}

#[test]
fn a_deleted_repository_comes_back_after_every_redo() {
    let scratch = Scratch::new("git init -q --template= lib; touch lib/f");
    let (agent, before) = (scratch.session("s"), scratch.tree());
    let command = Command::start(&scratch, &agent);
    command.remove(&scratch.path("lib"));
    command.1.leave();
    accepted(&agent, agent.end(1).unwrap());
    for _ in 0..2 {
        assert_eq!((scratch.undo().conflicts, &scratch.tree()), (vec![], &before));
        assert_eq!((scratch.redo().conflicts, scratch.sh("ls -A")), (vec![], String::new()));
    }
}

#[test]
fn a_save_that_is_heard_of_only_as_the_command_leaves_is_not_the_agents() {
    let scratch = Scratch::new("echo old > both");
    let (agent, place) = (scratch.session("s"), scratch.path("both"));
    let command = Command::start(&scratch, &agent);
    command.1.before(Touch::Open(&place)).unwrap();
    scratch.sh("echo agent >> both; echo user >> both");
    command.1.catch_up_before_leaving(move |witness| (0..2).for_each(|_| witness.completed(&place)));
    command.1.leave();
    assert_eq!(agent.end(1).unwrap()[0].author, Author::Contested);
}
