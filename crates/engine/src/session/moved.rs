//! A workspace's sessions, snapshots, plans and memories are filed under its path. They follow when it is moved.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use signoff_config::{Dirs, Settings};
use signoff_protocol::Event;
use signoff_store::{Memories, Owner, Reader, Sessions, StoreError};
use signoff_workspace::Fingerprint;

use super::parts::Parts;
use crate::halt::Flow;

/// Whole logs are read to find a moved workspace that left no other trace, so only the latest are.
const MAX_LOGS_READ: usize = 20;

/// Fetches the state that `folder` had under an earlier name. It comes before the settings, which depend on trust.
pub(crate) fn follow_rename(dirs: &Dirs, folder: &Path) -> Result<(), StoreError> {
    let Some(here) = folder.canonicalize().ok().and_then(|path| Owner::at(&path)) else { return Ok(()) };
    let state = dirs.workspace_state(&here.path);
    if Owner::of(&state).as_ref() == Some(&here) {
        return Ok(());
    }
    let is_earlier_self = |owner: &Owner| owner.identity == here.identity && owner.path != here.path;
    let mut owners = all_states(dirs).filter_map(|state| Owner::of(&state));
    if let Some(earlier) = owners.find(|owner| is_earlier_self(owner) && !owner.is_in_place()) {
        // Another process may be doing the same.
        let lock = fs::File::open(&dirs.state).and_then(|lock| lock.lock().map(|()| lock)).map_err(io(&dirs.state))?;
        if dirs.workspace_state(&earlier.path).exists() || Owner::of(&state).as_ref() == Some(&earlier) {
            set_aside(dirs, &here)?;
            refile(dirs, &earlier.path, &here.path)?;
        }
        drop(lock);
    }
    if state.exists() {
        note_folder(dirs, &here.path);
    }
    Ok(())
}

/// Makes the canonical `folder` known again after a rename. Where that cannot be written, neither can its state.
pub(crate) fn note_folder(dirs: &Dirs, folder: &Path) {
    _ = Owner::at(folder).map(|owner| owner.record(&dirs.workspace_state(folder)));
}

/// What another folder left under the path of `newcomer` gets a name of its own, where that folder finds it again.
fn set_aside(dirs: &Dirs, newcomer: &Owner) -> Result<(), StoreError> {
    let state = dirs.workspace_state(&newcomer.path);
    let identity = Owner::of(&state).map(|owner| owner.identity).unwrap_or_default();
    if !state.exists() || identity == newcomer.identity {
        return Ok(());
    }
    let path = newcomer.path.with_added_extension(format!("{:08x}", fastrand::u32(..)));
    refile(dirs, &newcomer.path, &path)?;
    Owner { identity, path: path.clone() }.record(&dirs.workspace_state(&path))
}

/// Can be repeated if it is cut short.
fn refile(dirs: &Dirs, from: &Path, to: &Path) -> Result<(), StoreError> {
    Memories::new(&dirs.state, from).move_to(to)?;
    let state = dirs.workspace_state(from);
    if state.exists() { fs::rename(&state, dirs.workspace_state(to)).map_err(io(&state)) } else { Ok(()) }
}

/// Finds the log `id` of a workspace that was copied here, as a move to another disk does. Nothing proves that this
/// is the same folder, so it takes the user's word, and trust is asked for again.
pub(crate) fn fetch_session(settings: &Settings, id: &str) -> Result<PathBuf, StoreError> {
    let (dirs, here) = (&settings.dirs, &settings.workspace);
    let found = all_states(dirs).find_map(|state| Trace::of(&Sessions::new(&state).find(id).ok()?, dirs));
    let trace = found.ok_or_else(|| StoreError::NoSuchSession(id.to_owned()))?;
    let state = dirs.workspace_state(here);
    let is_unused = matches!(Sessions::new(&state).latest(), Err(StoreError::NoSessions));
    if !is_unused || trace.workspace.exists() || !(trace.files.is_empty() || trace.has_files_in(here)) {
        return Err(StoreError::Elsewhere { id: id.to_owned(), workspace: trace.workspace });
    }
    let earlier = dirs.workspace_state(&trace.workspace);
    // What the user has trusted here stays, and nothing else is.
    _ = fs::remove_file(earlier.join("trust.json"));
    _ = fs::rename(state.join("trust.json"), earlier.join("trust.json"));
    if state.exists() {
        let aside = state.with_added_extension(format!("{:08x}", fastrand::u32(..)));
        fs::rename(&state, aside).map_err(io(&state))?;
    }
    refile(dirs, &trace.workspace, here)?;
    note_folder(dirs, here);
    Sessions::new(&state).find(id)
}

/// For a workspace that has no session: names one that it may have had elsewhere.
pub(crate) fn no_sessions(settings: &Settings) -> StoreError {
    let mut logs: Vec<PathBuf> =
        all_states(&settings.dirs).filter_map(|state| Sessions::new(&state).latest().ok()).collect();
    logs.sort_by_cached_key(|log| std::cmp::Reverse(log.metadata().and_then(|file| file.modified()).ok()));
    let mut traces = logs.iter().take(MAX_LOGS_READ).filter_map(|log| Trace::of(log, &settings.dirs));
    let likely = traces.find(|trace| !trace.workspace.exists() && trace.has_files_in(&settings.workspace));
    likely.map_or(StoreError::NoSessions, |Trace { id, workspace, .. }| StoreError::MaybeMoved { id, from: workspace })
}

/// The log names files by their old paths. Under the new ones, a change by the user must still stop a write.
pub(super) fn catch_up(Parts { settings, journal, worksite, project, .. }: &Parts) -> Flow {
    if !journal.read(|state| state.prefix.as_ref().is_some_and(|prefix| project.has_moved_since(&prefix.system))) {
        return Ok(());
    }
    let files = Trace::of(journal.path(), &settings.dirs).map(|trace| trace.files).unwrap_or_default();
    for (file, fingerprint) in files.iter().filter_map(|(file, hash)| Some((file, Fingerprint::from_hex(hash)?))) {
        worksite.tools.seen.note(&worksite.workspace().resolve(file), fingerprint);
    }
    let place = settings.workspace.display();
    journal.remind(&format!("The workspace was moved to {place}. Earlier absolute paths into it are out of date."))
}

/// What a log says of its workspace.
struct Trace {
    id: String,
    workspace: PathBuf,
    /// Those that the model read or wrote, relative, with the hash that it last knew.
    files: BTreeMap<PathBuf, String>,
}

impl Trace {
    fn of(log: &Path, dirs: &Dirs) -> Option<Self> {
        let (mut workspace, mut files) = (PathBuf::new(), BTreeMap::new());
        for record in Reader::open(log).ok()?.records() {
            match record.event {
                Event::SessionStarted { workspace: started_in, .. } => workspace = started_in,
                Event::UserMessage { seen, .. } | Event::ToolFinished { seen, .. } => {
                    let relative = |path: &str| Some(Path::new(path).strip_prefix(&workspace).ok()?.to_owned());
                    files.extend(seen.into_iter().filter_map(|(path, hash)| Some((relative(&path)?, hash))));
                }
                _ => {}
            }
        }
        // The state may have followed a rename since the log was last written.
        let state = log.ancestors().nth(2)?;
        let workspace = Owner::of(state).map_or(workspace, |owner| owner.path);
        let id = log.file_stem()?.to_string_lossy().into_owned();
        (dirs.workspace_state(&workspace) == state).then_some(Self { id, workspace, files })
    }

    /// Whether most of its files are in `folder`.
    fn has_files_in(&self, folder: &Path) -> bool {
        self.files.keys().filter(|file| folder.join(file).exists()).count() * 2 > self.files.len()
    }
}

pub(crate) fn all_states(dirs: &Dirs) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(dirs.state.join("workspaces")).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn io(path: &Path) -> impl FnOnce(std::io::Error) -> StoreError {
    move |source| StoreError::Io { path: path.to_owned(), source }
}
