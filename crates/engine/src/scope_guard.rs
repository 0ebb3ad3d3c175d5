//! Holding what has changed to the approved plan. A change stays open until it is accepted, disowned or put back.

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;
use signoff_gate::Scope;
use signoff_protocol::{Answer, Event, Mode, Question, Resolver, some_of};
use signoff_workspace::git::{Deed, short};
use signoff_workspace::{Author, Changed, Class, PutBack, Tracker};

use crate::approver::Approver;
use crate::background::blocking;
use crate::halt::Flow;
use crate::journal::Journal;
use crate::policy::Policy;
use crate::state::Subject;
use crate::worksite::Worksite;

const MAY_BE_YOURS: &str = "\\ Signoff cannot tell who made this change; it may be yours\n";

pub(crate) struct ScopeGuard {
    pub policy: Arc<Policy>,
    pub journal: Arc<Journal>,
    pub worksite: Arc<Worksite>,
    pub approver: Arc<Approver>,
    /// Those that the model has heard of, by their commits.
    pub stashes_told: Mutex<HashSet<String>>,
}

/// What made the changes that are reviewed.
pub(crate) struct Cause {
    pub made_by: String,
    pub call_id: Option<String>,
    /// As it was when the step began.
    pub mode: Mode,
}

/// The open changes, by what is to happen to them.
#[derive(Default)]
struct Sorted {
    permitted: Vec<Changed>,
    /// `--scope` accepts them.
    in_given_scope: Vec<Changed>,
    /// Signoff's own, outside the plan.
    strays: Vec<Changed>,
    /// Those that may be the user's.
    doubtful: Vec<Changed>,
}

impl ScopeGuard {
    /// For a step that is about to begin.
    pub fn cause(&self, made_by: &str, call_id: Option<&str>) -> Cause {
        let (made_by, call_id) = (made_by.to_owned(), call_id.map(str::to_owned));
        Cause { made_by, call_id, mode: self.journal.mode() }
    }

    /// Asks about all that the plan does not cover. Says whether anything was put back.
    pub async fn review(&self, cause: &Cause) -> Flow<bool> {
        self.tell_of_new_stashes().await?;
        let Sorted { strays, mut doubtful, .. } = self.accept_what_is_permitted(cause.mode).await?;
        let mut was_put_back = !strays.is_empty() && self.ask_about(strays, cause).await?;
        while !doubtful.is_empty() {
            // A person rules on each file, since some may be theirs and others not.
            let files = if self.approver.attended { doubtful.drain(..1).collect() } else { doubtful };
            was_put_back |= self.ask_about(files, cause).await?;
            doubtful = self.accept_what_is_permitted(cause.mode).await?.doubtful;
        }
        Ok(was_put_back)
    }

    pub async fn review_background_tasks(&self) -> Flow {
        if self.worksite.has_background_writers() {
            self.worksite.finish_step().await?;
            self.review(&self.cause("a background task", None)).await?;
        }
        Ok(())
    }

    /// At the start of a turn: what a crash, an interrupt or the lack of an answer left open.
    pub async fn review_what_was_left(&self) -> Flow {
        let mut cause = self.cause("an earlier command", None);
        // A question about a call that has finished says nothing of what a later one left.
        let has_finished = |call: &str| self.journal.read_turn(|turn| turn.stage_of(call).is_none());
        let inquiry = self.journal.read(|state| state.inquiry.clone());
        let inquiry = inquiry.filter(|it| it.response.is_none() || !it.subject.call_id().is_some_and(has_finished));
        if let Some(Subject::Question(Question::Amendment { made_by: Some(made_by), call_id, files, .. })) =
            inquiry.map(|inquiry| inquiry.subject)
        {
            (cause.made_by, cause.call_id) = (made_by, call_id);
            let (turn, paths): (_, Vec<_>) = (self.journal.turn_seq(), files.into_iter().map(|it| it.path).collect());
            self.worksite.with_tracker(move |tracker| tracker.reopen(turn, &paths)).await?;
        }
        self.worksite.finish_step().await?;
        if !cause.mode.is_read_only() {
            self.review(&cause).await?;
        }
        Ok(())
    }

    /// At the end of a turn, however it ended. A person who interrupted is asked in the next turn.
    pub async fn review_unfinished_step(&self) -> Flow {
        self.worksite.finish_step().await?;
        let cause = self.cause("an interrupted command", None);
        match cause.mode {
            mode if mode.is_read_only() => Ok(()),
            mode if self.approver.attended => self.accept_what_is_permitted(mode).await.map(drop),
            _ => self.review(&cause).await.map(drop),
        }
    }

    /// What is in the tree without anybody's consent.
    pub fn unresolved(&self) -> Vec<String> {
        if self.journal.mode().is_read_only() { Vec::new() } else { paths_of(&self.worksite.open_changes()) }
    }

    pub fn amend(&self, patterns: Vec<String>) -> Flow {
        self.journal.record(Event::ScopeAmended { patterns })
    }

    async fn accept_what_is_permitted(&self, mode: Mode) -> Flow<Sorted> {
        let open = self.worksite.open_changes();
        if open.is_empty() {
            return Ok(Sorted::default());
        }
        let mut sorted = match self.worksite.scope().filter(|_| mode == Mode::Build) {
            Some(scope) => self.sort(open, &scope),
            None => {
                self.warn_of_losses(&open)?;
                Sorted { permitted: open, ..Sorted::default() }
            }
        };
        if !sorted.in_given_scope.is_empty() {
            self.amend(paths_of(&sorted.in_given_scope))?;
        }
        let accepted = sorted.permitted.drain(..).chain(sorted.in_given_scope.drain(..)).collect();
        self.worksite.settle(accepted, Tracker::accept).await?;
        Ok(sorted)
    }

    fn sort(&self, open: Vec<Changed>, scope: &Scope) -> Sorted {
        let (mut sorted, mut written_data) = (Sorted::default(), Vec::new());
        for file in open {
            // That a change had to be left gives no right to change the file again.
            let was_left = self.journal.read_turn(|turn| turn.left.contains(&file.path));
            let later = was_left.then(|| file.since_last_doubt()).flatten();
            let (is_left, file) = (was_left && later.is_none(), later.unwrap_or(file));
            let path = file.path.trim_end_matches('/');
            // Inside a folder that went whole, `data/**` covers what `data` does.
            let names = [path.to_owned(), format!("{}*", file.path)];
            let names = &names[..if file.path.ends_with('/') { 2 } else { 1 }];
            let is_covered = names.iter().any(|name| scope.covers(name, file.change)) || scope.is_by_product(path);
            let is_given = names.iter().any(|name| self.policy.accepts_amendment(name));
            let is_contested = file.author == Author::Contested && file.class == Class::Source;
            let place = match () {
                () if file.class == Class::Data && !file.loses_data && !is_covered => &mut written_data,
                // A lockfile is made again from its manifest, and shares its fate.
                () if file.discards_lines && scope.is_by_product(path) && !is_contested => &mut written_data,
                () if is_covered && !file.discards_lines && !is_contested => &mut sorted.permitted,
                () if is_given && !file.discards_lines => &mut sorted.in_given_scope,
                () if is_left => continue,
                () if file.author.is_in_doubt() => &mut sorted.doubtful,
                () => &mut sorted.strays,
            };
            place.push(file);
        }
        // Tests write to databases, which is no amendment. But beside a stray, it may have been made from the stray.
        for file in written_data {
            let goes_with_strays = !sorted.strays.is_empty() && !file.author.is_in_doubt();
            if goes_with_strays { &mut sorted.strays } else { &mut sorted.permitted }.push(file);
        }
        // A move is ruled on whole, or putting its new name back would take the file out of the workspace.
        let origins = Changed::take_origins(&mut sorted.permitted, &sorted.strays);
        // Nor may the file end up under both names.
        let destinations = Changed::take_destinations(&mut sorted.permitted, &sorted.strays);
        sorted.strays.extend(origins.into_iter().chain(destinations));
        sorted
    }

    /// Outside `build` nothing is asked, but nothing goes without a word.
    fn warn_of_losses(&self, changes: &[Changed]) -> Flow {
        let lost: Vec<_> = changes.iter().filter(|it| it.discards_lines || it.loses_data).map(|it| &it.path).collect();
        if lost.is_empty() {
            return Ok(());
        }
        let warning = format!("A command removed content that git does not hold, in: {}.", some_of(&lost));
        self.journal.remind(&warning)?;
        self.journal.warn(warning)
    }

    /// Says whether they were put back.
    async fn ask_about(&self, changes: Vec<Changed>, cause: &Cause) -> Flow<bool> {
        let (paths, shown) = (paths_of(&changes), changes.clone());
        let is_in_doubt = changes.iter().any(|file| file.author.is_in_doubt());
        let mut files = self.worksite.ask_tracker(move |tracker| Ok(tracker.diffs(&shown))).await?;
        files.iter_mut().filter(|_| is_in_doubt).for_each(|file| file.hunks.insert_str(0, MAY_BE_YOURS));
        let folders = Scope::folders_for(&paths);
        let (call_id, made_by) = (cause.call_id.clone(), Some(cause.made_by.clone()));
        let question = Question::Amendment { call_id, files, made_by, folders: folders.clone(), abridged: None };

        let (by, response) = self.approver.ask(question).await?;
        match response.answer {
            Answer::Accept | Answer::AcceptFolder => {
                self.amend(if response.answer == Answer::Accept { paths } else { folders })?;
                self.worksite.settle(changes, Tracker::adopt).await?;
            }
            Answer::Mine => self.worksite.settle(changes, Tracker::disown).await?,
            _ if by != Resolver::Person && is_in_doubt => {
                let said = format!("It cannot be told who changed {}, so that stays as it is.", some_of(&paths));
                self.leave(paths, &said)?;
            }
            _ => return self.put_back(changes, cause, by, &response.text.unwrap_or_default()).await.map(|()| true),
        }
        Ok(false)
    }

    async fn put_back(&self, changes: Vec<Changed>, cause: &Cause, by: Resolver, reason: &str) -> Flow {
        let paths = paths_of(&changes);
        let commit = self.commit_that_holds(&changes).await?;
        let what = match changes.iter().all(|file| file.discards_lines) {
            true => "discarded lines that the user had not committed, in",
            false => "changed files outside the approved plan",
        };
        let PutBack { restored, left, saved_in, took_output } =
            self.worksite.settle(changes, Tracker::put_back).await?;
        self.worksite.note_own_write();

        if !restored.is_empty() {
            let who = if by == Resolver::Nobody { "Nobody is there to accept them" } else { "The user declined them" };
            let output = if took_output { "What was built since was removed too, so build it again. " } else { "" };
            let told = format!(
                "`{}` {what}: {}. {who}, so they were put back. {output}{reason}",
                cause.made_by,
                some_of(&restored)
            );
            self.journal.record(Event::ChangesPutBack { paths: restored.clone(), saved_in })?;
            self.journal.remind(&told)?;
        }
        if !left.is_empty() {
            let remaining = paths.into_iter().filter(|path| !restored.contains(path)).collect();
            self.leave(
                remaining,
                &format!("This is outside the plan, and could not be put back: {}.", some_of(&left)),
            )?;
            self.worksite.finish_step().await?;
        }
        if let Some(commit) = commit {
            let warning = format!("The commit {commit} still holds changes that were put back.");
            self.journal.remind(&warning)?;
            self.journal.warn(warning)?;
        }
        Ok(())
    }

    /// The latest of this turn's commits that changed any of these files, if they are still as it left them.
    async fn commit_that_holds(&self, changes: &[Changed]) -> Flow<Option<String>> {
        let (turn, git, mut paths) = (self.journal.turn_seq(), self.worksite.workspace().git(), paths_of(changes));
        let story = self.worksite.git_story(turn..=turn).await?;
        let Some(git) = git.filter(|_| story.commits().next().is_some()) else { return Ok(None) };
        Ok(blocking(move || {
            let dirty = git.dirty_files().ok()?;
            paths.retain(|path| !dirty.contains(path));
            git.latest_that_changed(story.commits(), &paths).map(|commit| short(commit).to_owned())
        })
        .await)
    }

    /// A stash is easily left behind, as when the test in `git stash && TEST && git stash pop` fails.
    async fn tell_of_new_stashes(&self) -> Flow {
        let turn = self.journal.turn_seq();
        let story = self.worksite.git_story(turn..=turn).await?;
        let latest = story.now.stashes.first().filter(|stash| story.deeds.contains(&Deed::Stashed((*stash).clone())));
        let Some(stash) = latest else { return Ok(()) };
        if !self.stashes_told.lock().insert(stash.commit.clone()) {
            return Ok(());
        }
        self.journal.remind(&format!(
            "Uncommitted changes, which may be the user's, are now in a stash ({}) and not in the files. \
             Unless that is what they asked for, run `git stash pop` before you finish.",
            stash.subject
        ))
    }

    fn leave(&self, paths: Vec<String>, why: &str) -> Flow {
        self.journal.record(Event::ChangesLeft { paths })?;
        self.journal.remind(&format!("{why} Leave it to the user."))?;
        self.journal.warn(why)
    }
}

fn paths_of(files: &[Changed]) -> Vec<String> {
    files.iter().map(|file| file.path.clone()).collect()
}
