//! What some turns came to, for a receipt.

use std::collections::HashMap;

use signoff_protocol::{Change, FileDiff};

use super::changed::{Changed, changed_files};
use super::edit::{Author, Chain, Chains, Class, Edit, only};
use super::fault::Result;
use super::merge::merge;
use super::name;
use super::reversal::Sources;
use super::setting::Setting;
use super::store::Store;
use super::version::{Kind, Version, same};
use crate::{diff, with_renames};

#[derive(Debug, Default)]
pub struct Report {
    /// The agent's own changes to files that are not ignored.
    pub files: Vec<FileDiff>,
    /// Ignored files that were there before, and are no build output.
    pub ignored_changed: Vec<String>,
    pub ignored_deleted: Vec<String>,
    pub large_output_deleted: Vec<String>,
    /// Changed or deleted with no copy held.
    pub beyond_undo: Vec<String>,
    /// Files that lost uncommitted lines of the user's.
    pub discarded: Vec<String>,
    pub brought_by_git: Vec<String>,
    /// Also those that it changed back, as in a conflict that was resolved to what was there.
    pub touched_by_git: Vec<String>,
    /// Changed while a command ran: by somebody else, and by nobody knows whom.
    pub by_others: Vec<String>,
    pub contested: Vec<String>,
}

impl Store {
    pub fn report(&self, setting: &Setting, chains: &Chains) -> Result<Report> {
        let own = changed_files(&only(chains, |edit| edit.author.is_signoffs()));
        let paths = |wanted: &dyn Fn(&Changed) -> bool| -> Vec<String> {
            own.iter().filter(|file| wanted(file)).map(|file| file.path.clone()).collect()
        };
        let by = |wanted: &dyn Fn(&Edit) -> bool| -> Vec<String> {
            changed_files(&only(chains, wanted)).into_iter().map(|file| file.path).collect()
        };
        let sources = Sources::new(self, setting);
        let is_beyond_undo = |file: &Changed| {
            let mut earlier = file.chains.values().filter(|chain| !same(chain.before(), chain.after()));
            file.is_of_substance() && earlier.any(|chain| chain.before().is_some_and(|it| !sources.has(&it)))
        };
        let discards = only(chains, |edit| edit.discards);
        Ok(Report {
            files: self.own_diffs(chains)?,
            ignored_changed: paths(&|file| file.class == Class::Data && file.change != Change::Deleted),
            ignored_deleted: paths(&|file| file.class == Class::Data && file.change == Change::Deleted),
            large_output_deleted: paths(&|file| file.class == Class::Output && file.is_large_deletion()),
            beyond_undo: paths(&is_beyond_undo),
            discarded: discards.keys().map(|path| name::text(path)).collect(),
            brought_by_git: by(&|edit| edit.author == Author::Git),
            touched_by_git: only(chains, |edit| edit.author == Author::Git).keys().map(|it| name::text(it)).collect(),
            by_others: by(&|edit| edit.author == Author::Another),
            contested: by(&|edit| edit.author == Author::Contested || (edit.author.is_in_doubt() && edit.is_open)),
        })
    }

    pub fn own_diffs(&self, chains: &Chains) -> Result<Vec<FileDiff>> {
        let mut files = Vec::new();
        for (path, chain) in own_sources(chains) {
            let file = match self.own_start(&chain)? {
                Start::Version(before) => self.diff(&path, before, chain.after()),
                Start::Text(before, after) => diff(&name::text(&path), Some(&before), Some(&after)),
                Start::Unknown => self.sum_of_runs(&path, &chain),
            };
            files.extend((file.change != Change::Untouched).then_some(file));
        }
        Ok(files)
    }

    pub fn own_diffs_with_renames(&self, chains: &Chains) -> Result<Vec<FileDiff>> {
        let own: HashMap<_, _> = own_sources(chains).into_iter().map(|(path, it)| (name::text(&path), it)).collect();
        Ok(with_renames(self.own_diffs(chains)?, |file| {
            let chain = own.get(&file.path)?;
            let version = if file.change == Change::Deleted { chain.before() } else { chain.after() };
            self.content(&version.filter(|version| version.kind == Kind::File)?).ok()?
        }))
    }

    /// What the file would hold now without the chain's edits, and with all that others did between them.
    pub fn own_start(&self, chain: &Chain) -> Result<Start> {
        if chain.is_unbroken() {
            return Ok(Start::Version(chain.before()));
        }
        let text = |side: Option<Version>| side.map_or(Ok(None), |side| self.content(&side));
        let Some(last) = text(chain.after())? else { return Ok(Start::Unknown) };
        let mut start = last.clone();
        for run in runs(chain).iter().rev() {
            let sides = text(run.after())?.zip(text(run.before())?);
            match sides.and_then(|(after, before)| merge(&after, &start, &before)) {
                Some(earlier) => start = earlier,
                None => return Ok(Start::Unknown),
            }
        }
        Ok(Start::Text(start, last))
    }

    fn sum_of_runs(&self, path: &[u8], chain: &Chain) -> FileDiff {
        let mut sum = FileDiff { change: chain.change(), ..diff(&name::text(path), None, None) };
        for run in runs(chain) {
            let part = self.diff(path, run.before(), run.after());
            sum.hunks += &part.hunks;
            sum.lines_added += part.lines_added;
            sum.lines_removed += part.lines_removed;
        }
        sum
    }
}

pub(super) enum Start {
    Version(Option<Version>),
    /// With the text that the chain ends at.
    Text(Vec<u8>, Vec<u8>),
    /// Others changed the same lines.
    Unknown,
}

/// The edits that are the agent's work.
pub(super) fn own_sources(chains: &Chains) -> Chains {
    let mut own = only(chains, Edit::is_revertible);
    own.retain(|_, chain| chain.class() == Class::Source);
    own
}

/// The chain, cut wherever somebody else came between.
fn runs(chain: &Chain) -> Vec<Chain> {
    chain.0.chunk_by(|a, b| same(a.after, b.before)).map(|run| Chain(run.to_vec())).collect()
}
