//! Hearing of each write just before a command makes it: noting whose it is, and keeping what it would destroy.

mod visit;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use self::visit::Visit;
use super::git_steps::keep_gits_index;
use super::kept::Kept;
use super::ledger::Ledger;
use super::name::Name;
use super::setting::Setting;
use super::trail::{Note, TrailWriter};
use super::version::{Identity, Version};

/// A change that a command is about to make. Paths are absolute, and lead through no link.
#[derive(Debug, Clone, Copy)]
pub enum Touch<'a> {
    /// Opens a file for writing. [`Attendance::completed`] follows when it is closed.
    Open(&'a Path),
    /// Changes a file's length or time by its name.
    Alter(&'a Path),
    SetMode(&'a Path),
    /// Makes a folder or a link.
    Make(&'a Path),
    Remove(&'a Path),
    Rename {
        from: &'a Path,
        to: &'a Path,
    },
}

/// One session's witness. The sandbox holds a clone.
#[derive(Clone)]
pub struct Witness {
    pub(super) setting: Arc<Setting>,
    pub(super) ledger: Arc<Mutex<Option<Ledger>>>,
    /// Locked before the ledger, by everyone.
    pub(super) watch: Arc<Mutex<Option<Watch>>>,
}

/// Lasts from the start of a step until no command that began in a step runs any more.
pub(super) struct Watch {
    writer: TrailWriter,
    kept: Kept,
    /// They may lie outside the workspace.
    git_folders: Vec<PathBuf>,
    /// Since when the index may be behind.
    since: i64,
    /// A command that starts now belongs to a step of the agent's.
    pub admits_commands: bool,
    commands: HashMap<u64, Command>,
    last_command: u64,
    /// The paths whose earlier content is safe.
    saved: BTreeSet<Name>,
    /// The same for files with several names, by inode.
    saved_inodes: HashSet<u64>,
    /// What was kept, in case it turns out to be needed.
    kept_versions: Vec<Version>,
    copied_bytes: u64,
    /// Whether the step has had its scan for a write that [`can_hide_files`].
    has_listed_all: bool,
}

#[derive(Default)]
struct Command {
    /// How many opens, removals and renames of each path have not completed yet.
    pending: HashMap<Name, u32>,
    notes: Vec<Note>,
}

/// The witness as one command has it.
#[derive(Clone)]
pub struct Attendance {
    witness: Witness,
    command: u64,
    catch_up: Arc<OnceLock<CatchUp>>,
}

/// Tells of the completions that have happened and were not told yet.
type CatchUp = Box<dyn Fn(&Attendance) + Send + Sync>;

impl Witness {
    /// `None` for a command that is no part of a step, such as the user's own.
    pub fn attend(&self) -> Option<Attendance> {
        let mut watch = self.watch.lock();
        let watch = watch.as_mut().filter(|watch| watch.admits_commands)?;
        watch.last_command += 1;
        watch.commands.insert(watch.last_command, Command::default());
        Some(Attendance { witness: self.clone(), command: watch.last_command, catch_up: Arc::default() })
    }
}

impl Attendance {
    /// The command must wait for this, and its call must fail if this does. Gives the folders in which to watch for
    /// the call to complete.
    pub fn before(&self, touch: Touch<'_>) -> io::Result<Vec<PathBuf>> {
        self.visit(|mut visit| visit.before(touch).map(|()| visit.to_watch)).unwrap_or(Ok(Vec::new()))
    }

    /// Somebody has closed `path` after writing, removed it, or renamed something from or to it.
    pub fn completed(&self, path: &Path) {
        // Without this note the change is still the command's.
        _ = self.visit(|mut visit| visit.completed(path));
    }

    /// Some of the command's writes go unseen.
    pub fn lose_sight(&self) -> io::Result<()> {
        self.note_for_life(Note::Blind)
    }

    /// The command can have other programs write for it.
    pub fn is_unconfined(&self) -> io::Result<()> {
        self.note_for_life(Note::Unconfined)
    }

    /// A command can end before its listener has had the processor. A save just before that must still be heard of.
    pub fn catch_up_before_leaving(&self, catch_up: impl Fn(&Self) + Send + Sync + 'static) {
        self.catch_up.get_or_init(|| Box::new(catch_up));
    }

    /// Nothing is left of the command.
    pub fn leave(&self) {
        if let Some(catch_up) = self.catch_up.get() {
            catch_up(self);
        }
        self.witness.watch.lock().as_mut().and_then(|watch| watch.commands.remove(&self.command));
    }

    fn note_for_life(&self, note: Note) -> io::Result<()> {
        let noted = self.visit(|visit| {
            let mut known = visit.watch.commands.get(&visit.command).into_iter().flat_map(|command| &command.notes);
            if known.any(|known| std::mem::discriminant(known) == std::mem::discriminant(&note)) {
                return Ok(());
            }
            keep_gits_index(&visit.witness.setting);
            if visit.is_unscanned() {
                visit.with_ledger(Ledger::copy_ahead)?;
            }
            visit.watch.commands.entry(visit.command).or_default().notes.push(note.clone());
            visit.watch.writer.note(note)
        });
        noted.unwrap_or(Ok(()))
    }

    fn visit<T>(&self, work: impl FnOnce(Visit<'_>) -> T) -> Option<T> {
        let mut watch = self.witness.watch.lock();
        let watch = watch.as_mut().filter(|watch| watch.commands.contains_key(&self.command))?;
        Some(work(Visit { witness: &self.witness, watch, command: self.command, to_watch: Vec::new() }))
    }
}

impl Watch {
    pub fn start(setting: &Setting, since: i64, is_unscanned: bool) -> io::Result<Self> {
        let writer = TrailWriter::create(&setting.folder(), &setting.session, is_unscanned)?;
        let kept = Kept::of(setting);
        let (commands, saved, saved_inodes, kept_versions) = Default::default();
        let admits_commands = false;
        Ok(Self {
            writer,
            kept,
            git_folders: setting.workspace.git().map(|git| vec![git.git_dir, git.common_dir]).unwrap_or_default(),
            since,
            admits_commands,
            commands,
            last_command: 0,
            saved,
            saved_inodes,
            kept_versions,
            copied_bytes: 0,
            has_listed_all: false,
        })
    }

    pub fn has_commands(&self) -> bool {
        !self.commands.is_empty()
    }

    pub fn copied_bytes(&self) -> u64 {
        self.copied_bytes
    }

    /// Lets go of what was kept and is not among what the step `lost`.
    pub fn release_all_but(&mut self, lost: &HashSet<Identity>) {
        let unneeded = self.kept_versions.drain(..).filter(|version| !lost.contains(&version.identity()));
        unneeded.for_each(|version| self.kept.release(&version));
    }

    /// After a look at `since`, only what running commands are still writing stays on the trail.
    pub fn start_again(&mut self, setting: &Setting, since: i64, is_unscanned: bool) -> io::Result<()> {
        let fresh = TrailWriter::create(&setting.folder(), &setting.session, is_unscanned)?;
        let earlier = std::mem::replace(&mut self.writer, fresh).trail;
        for command in self.commands.values_mut() {
            command.pending.retain(|_, count| *count > 0);
            let indexed = command.pending.keys().filter(|_| is_unscanned).cloned().map(Note::Indexed);
            let writes = indexed.chain(command.pending.keys().cloned().map(Note::Writes));
            writes.chain(command.notes.iter().cloned()).try_for_each(|note| self.writer.note(note))?;
        }
        earlier.inodes.iter().try_for_each(|inode| self.writer.note(Note::WritesInode(*inode)))?;
        (self.since, self.copied_bytes, self.has_listed_all) = (since, 0, false);
        self.saved.clear();
        self.saved_inodes.clear();
        Ok(())
    }
}
