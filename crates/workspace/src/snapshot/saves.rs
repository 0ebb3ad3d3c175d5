//! What others change in a large workspace while a command runs. It is only named, so nothing is copied for it.

use super::book::is_own_output;
use super::claim::Claim;
use super::edit::{Author, Class, Edit, leaf};
use super::fault::Result;
use super::ledger::Ledger;
use super::name::{self, Name};
use super::scan::Extent;
use super::version::{Kind, Status, Version, is_folder, same};
use super::watcher::{Changes, FirstEvent, Watcher};
use crate::walk;

/// Stands for a file that was there, and of which nothing else is known.
const UNKNOWN_FILE: Version =
    Version { content: None, kind: Kind::File, permissions: 0, size: 0, modified: 0, inode: 0 };

impl Ledger {
    /// Forgets what has happened so far.
    pub fn watch_from_now(&mut self) {
        self.take_events();
        if self.watcher.is_none() {
            let root = self.setting.workspace.root().to_owned();
            self.watcher = Watcher::start(&root, &mut |folder| self.holds_source(folder));
        }
    }

    /// Looks at what the commands of `claim` wrote, and books what else has changed as somebody else's.
    pub fn observe_with_saves(&mut self, claim: &Claim, claims: &[Claim]) -> Result<()> {
        // A scan finds files by their times. Only of one that was deleted can it not tell when that was.
        let Some(changes) = self.take_events() else {
            tracing::debug!("scanning, since the watcher is missing or has lost events");
            return self.observe(Extent::Everything, claims);
        };
        let is_announced = |path: &[u8]| {
            let now = || Status::at(&self.setting.place(path)).map(|status| status.version);
            let wrote = |claim: &Claim| match &claim.trail {
                _ if claim.names(path) => true,
                Some(trail) => trail.may_have_written(path, now),
                None => claim.paths.is_none(),
            };
            claims.iter().any(wrote)
        };
        let others: Vec<(Name, FirstEvent)> = changes.into_iter().filter(|(path, _)| !is_announced(path)).collect();
        others.into_iter().try_for_each(|(path, first)| self.book_save(claim, &path, first))?;
        self.observe(claim.extent(), claims)
    }

    fn book_save(&mut self, claim: &Claim, path: &[u8], first: FirstEvent) -> Result<()> {
        let (place, is_new) = (self.setting.place(path), first == FirstEvent::Created);
        let after = Status::at(&place).map(|status| status.version);
        if is_folder(after) && is_new && self.holds_source(path) {
            let root = self.setting.workspace.root().to_owned();
            let walked = walk::tree(&place, &root, self.setting.limits.small_entries).entries;
            let files = walked.iter().filter(|(_, kind)| matches!(kind, walk::Kind::File | walk::Kind::Link));
            let mut files = files.filter_map(|(file, _)| Some(name::of(file.strip_prefix(&root).ok()?)));
            let is_announced = |file: &Name| claim.trail.as_ref().is_some_and(|trail| trail.marks.contains_key(file));
            return files
                .try_for_each(|file| if is_announced(&file) { Ok(()) } else { self.book_save(claim, &file, first) });
        }
        let before = (!is_new).then_some(UNKNOWN_FILE);
        let is_known = self.store.entry(path)?.is_some_and(|known| same(Some(known), after));
        let is_source = !is_own_output(after) && !self.ignored.covers_file(path) && self.interest().watches(path);
        if is_source && !is_known && !is_folder(after) && before.or(leaf(after)).is_some() {
            let edit = Edit { author: Author::Another, began: claim.began, ..Edit::new(before, after, Class::Source) };
            self.store.record(&claim.session, claim.turn, path, edit)?;
        }
        Ok(())
    }

    /// `None` if events were lost.
    fn take_events(&mut self) -> Option<Changes> {
        let mut watcher = self.watcher.take()?;
        self.ignored.refresh();
        let changes = watcher.take_events(&mut |folder| self.holds_source(folder))?;
        self.watcher = Some(watcher).filter(Watcher::is_accurate);
        Some(changes)
    }

    fn holds_source(&mut self, folder: &[u8]) -> bool {
        !self.ignored.covers_folder(folder) && self.interest().is_worth_listing(folder)
    }
}
