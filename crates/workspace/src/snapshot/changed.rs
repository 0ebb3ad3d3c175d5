//! A change that waits to be held to the plan, and how changes are shown.

use std::collections::HashSet;

use signoff_protocol::{Change, FileDiff, counted};

use super::edit::{Author, Chain, Chains, Class, Edit, bundle_of, change, leaf};
use super::limits::LIMITS;
use super::name::{self, Name};
use super::store::Store;
use super::version::{Kind, Version, is_folder};
use crate::diff;

/// Tests and databases clear these away all day. They are kept and named like other data, but raise no question.
const TEMPORARY_FOLDERS: [&[u8]; 5] = [b"tmp", b".tmp", b"temp", b"cache", b".cache"];
const DATABASE_SIDECARS: [&str; 3] = ["-wal", "-shm", "-journal"];

/// A file or link, or a whole folder of ignored data, whose path then ends in a slash.
#[derive(Debug, Clone)]
pub struct Changed {
    pub path: String,
    pub change: Change,
    pub class: Class,
    /// The least certain among its edits.
    pub author: Author,
    /// It took away uncommitted lines of the user's.
    pub discards_lines: bool,
    /// Ignored data was deleted, or most of it has gone.
    pub loses_data: bool,
    pub(super) name: Name,
    /// Its own edits, those of what it stands for, and those of the folders that came or went with it.
    pub(super) chains: Chains,
}

pub(super) fn changed_files(chains: &Chains) -> Vec<Changed> {
    let mut files: Vec<Changed> = Vec::new();
    let is_change = |chain: &Chain| chain.change() != Change::Untouched || undoes_a_shared_edit(chain);
    for (path, chain) in chains.iter().filter(|(_, chain)| is_change(chain)) {
        let bundle = bundle_of(path, chains).filter(|_| chain.class() == Class::Data);
        let name = bundle.unwrap_or(path);
        if bundle.is_some() && files.iter().rev().any(|file| *file.name == *name) {
            continue;
        }
        let is_whole_folder = bundle.is_some() || (is_folder(chain.before()) && chain.after().is_none());
        let above = name::steps(name::split(name).0).filter_map(|folder| chains.get_key_value(folder));
        let above = above.filter(|(_, chain)| chain.change() == Change::Untouched);
        let within = || bundle.into_iter().flat_map(|folder| name::below(chains, folder));
        let has = |author: &Author| chain.0.iter().any(|edit| edit.author == *author);
        let loses_data = loses_data(path, chain) || within().any(|(path, chain)| loses_data(path, chain));
        files.push(Changed {
            path: name::text(name) + if is_whole_folder { "/" } else { "" },
            change: chain.change(),
            class: chain.class(),
            author: [Author::Contested, Author::Unseen, Author::Git].into_iter().find(has).unwrap_or(Author::Agent),
            discards_lines: chain.0.iter().any(|edit| edit.discards),
            loses_data,
            name: name.into(),
            chains: (above.chain(chains.get_key_value(name)).chain(within()))
                .map(|(path, chain)| (path.clone(), chain.clone()))
                .collect(),
        });
    }
    files
}

/// The file is as it was at first, but only because the agent took out what may be the user's.
fn undoes_a_shared_edit(chain: &Chain) -> bool {
    let is_shared = |edit: &Edit| edit.is_open && edit.author == Author::Contested && leaf(edit.after).is_some();
    chain.0.iter().any(is_shared) && chain.0.last().is_some_and(|last| last.is_open && last.author == Author::Agent)
}

fn loses_data(path: &[u8], chain: &Chain) -> bool {
    let is_temporary = DATABASE_SIDECARS.iter().any(|ending| path.ends_with(ending.as_bytes()))
        || name::steps(path).any(|step| TEMPORARY_FOLDERS.contains(&name::split(step).1));
    let has_shrunk = |after: Version| leaf(chain.before()).is_some_and(|before| after.size * 2 < before.size);
    chain.class() == Class::Data && !is_temporary && chain.after().is_none_or(has_shrunk)
}

impl Changed {
    /// Whether a receipt must tell of it.
    pub fn is_of_substance(&self) -> bool {
        self.class != Class::Output || self.is_large_deletion()
    }

    /// A large file that only looks like output may have taken a day to make.
    pub(super) fn is_large_deletion(&self) -> bool {
        let before = self.chain().and_then(|chain| leaf(chain.before()));
        self.change == Change::Deleted && before.is_some_and(|before| before.size > LIMITS.small_bytes)
    }

    /// Takes those out of `others` that are gone only because they were moved to one of `changes`.
    pub fn take_origins(others: &mut Vec<Self>, changes: &[Self]) -> Vec<Self> {
        let chains = || changes.iter().filter_map(Self::chain);
        let mut arrived: HashSet<_> = chains().filter_map(Chain::after).map(|after| after.identity()).collect();
        // Of a file with several names, the one that was moved may be among them already.
        chains().filter_map(Chain::before).for_each(|before| _ = arrived.remove(&before.identity()));
        let has_arrived = |chain: &Chain| chain.before().is_some_and(|before| arrived.contains(&before.identity()));
        others.extract_if(.., |file| file.change == Change::Deleted && file.chain().is_some_and(has_arrived)).collect()
    }

    /// Takes those out of `others` that are new only because one of `changes` was moved there.
    pub fn take_destinations(others: &mut Vec<Self>, changes: &[Self]) -> Vec<Self> {
        let gone = changes.iter().filter(|file| file.change == Change::Deleted).filter_map(Self::chain);
        let gone: HashSet<_> = gone.filter_map(Chain::before).map(|before| before.identity()).collect();
        let was_moved = |chain: &Chain| chain.after().is_some_and(|after| gone.contains(&after.identity()));
        others.extract_if(.., |file| file.change == Change::Created && file.chain().is_some_and(was_moved)).collect()
    }

    /// What the agent is known to have done after the last edit whose author is in doubt, if there are both.
    pub fn since_last_doubt(&self) -> Option<Self> {
        let edits = &self.chain()?.0;
        let later = &edits[edits.iter().rposition(|edit| edit.author.is_in_doubt())? + 1..];
        let chain = (!later.is_empty()).then(|| Chain(later.to_vec()))?;
        changed_files(&Chains::from([(self.name.clone(), chain)])).pop()
    }

    pub(super) fn chain(&self) -> Option<&Chain> {
        self.chains.get(&self.name)
    }

    /// The same without its lines.
    pub(super) fn with_note(&self, note: &str) -> FileDiff {
        FileDiff { change: self.change, hunks: format!("\\ {note}\n"), ..diff(&self.path, None, None) }
    }
}

impl Store {
    pub fn diff_of(&self, file: &Changed) -> FileDiff {
        match file.chain().filter(|_| file.class != Class::Data && !file.path.ends_with('/')) {
            Some(chain) => {
                let mut shown = self.diff(&file.name, chain.before(), chain.after());
                if file.discards_lines {
                    shown.hunks.insert_str(0, "\\ This discards lines of yours that were not committed\n");
                }
                shown
            }
            // Ignored files hold keys and passwords.
            None => file.with_note(&ignored_note(&file.name, &file.chains)),
        }
    }

    /// What a line cannot show, such as a change of mode, goes in a note above the hunks.
    pub fn diff(&self, path: &[u8], before: Option<Version>, after: Option<Version>) -> FileDiff {
        let sides = [before, after].map(leaf);
        let [old, new] = sides.map(|side| side.map_or(Some(Vec::new()), |side| self.content(&side).ok().flatten()));
        let (mut file, mut notes) = match old.zip(new) {
            Some((old, new)) => (diff(&name::text(path), Some(&old), Some(&new)), String::new()),
            None => (diff(&name::text(path), None, None), "\\ Its content is not shown\n".to_owned()),
        };
        let describe = |side: Version| match side.kind {
            Kind::Link => "a link".to_owned(),
            _ => format!("mode {:o}", side.permissions),
        };
        match sides.map(|side| side.map(describe)) {
            [Some(old), Some(new)] if old != new => notes += &format!("\\ Was {old}, is now {new}\n"),
            _ if sides.iter().flatten().any(|side| side.kind == Kind::Link) => notes += "\\ A link\n",
            _ => {}
        }
        file.hunks.insert_str(0, &notes);
        FileDiff { change: change(before, after), ..file }
    }
}

pub(super) fn ignored_note(path: &[u8], chains: &Chains) -> String {
    match name::below(chains, path).filter(|(_, chain)| chain.change() != Change::Untouched).count() {
        _ if name::split(path).1 == b".git" => "A repository's whole history".to_owned(),
        0 => "Ignored, and not build output".to_owned(),
        files => format!("{}, ignored and not build output", counted(files, "file")),
    }
}
