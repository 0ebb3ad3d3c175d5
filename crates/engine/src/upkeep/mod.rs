//! Keeping the state folder within a bound, as a process ends.
//!
//! Only copies and by-products ever go. Session logs, memory, plans, trust, kept drafts and worktrees are the user's
//! work, so if too much is left, the user is told.

mod spare;
mod usage;

use std::fs::File;
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use signoff_config::Dirs;

use self::spare::{Spare, empty_trash, entries};
use self::usage::{age, modified, size};

/// The snapshots of four very large workspaces with all of their history, or of hundreds of usual ones.
const MAX_BYTES: u64 = 4_000_000_000;
/// Whatever has an age limit counts it in days.
const INTERVAL: Duration = Duration::from_secs(24 * 60 * 60);
/// Somebody is waiting for their prompt. What is left is done when the next process ends.
const MAX_DELETING_TIME: Duration = Duration::from_secs(2);

/// Its time is that of the last round that was finished, and its lock keeps two from overlapping.
const STAMP: &str = "tidied";

/// Deletes what has expired, and then the least recently used until the rest fits. It costs two looks at a file's
/// time unless that is due. Gives what the user has to be told. Blocks.
pub fn tidy_state(dirs: &Dirs) -> Option<String> {
    let stamp = dirs.state.join(STAMP);
    // A worktree that was removed with git leaves its snapshots behind, so that need not wait for a day.
    let is_due = |last: SystemTime| age(last) > INTERVAL || modified(&dirs.worktrees()) > Some(last);
    if !modified(&stamp).map_or_else(|| entries(&dirs.state.join("workspaces")).next().is_some(), is_due) {
        return None;
    }
    let stamp = File::options().append(true).create(true).open(stamp).ok()?;
    stamp.try_lock().ok()?;
    let began = SystemTime::now();
    stamp.set_modified(SystemTime::UNIX_EPOCH).ok()?;
    let left = tidy(dirs, MAX_BYTES)?;
    _ = stamp.set_modified(began);
    (left > MAX_BYTES).then(|| {
        let (folder, gigabytes) = (dirs.state.join("workspaces"), left as f64 / 1e9);
        format!(
            "Signoff keeps {gigabytes:.1} GB in {}, all of it your work or in recent use. To free some, drop old \
             drafts with `signoff drafts`, or delete the folders there of projects that you no longer need.",
            folder.display()
        )
    })
}

/// For a worktree that this process made and has just removed, and to which nothing can go back.
pub fn forget_worktree(dirs: &Dirs, workspace: &Path) {
    Spare::of_removed_worktree(&dirs.workspace_state(workspace)).for_each(|spare| _ = spare.delete());
}

/// Gives the bytes that are left, or `None` if time ran out.
fn tidy(dirs: &Dirs, max_bytes: u64) -> Option<u64> {
    let mut spent = Duration::ZERO;
    let mut delete = |spare: &Spare| {
        let began = Instant::now();
        let is_deleted = spare.delete();
        spent += began.elapsed();
        (spent < MAX_DELETING_TIME).then_some(is_deleted)
    };

    let states: Vec<_> = entries(&dirs.state.join("workspaces")).collect();
    states.iter().for_each(|state| empty_trash(state));
    let (expired, mut others): (Vec<_>, Vec<_>) =
        states.iter().flat_map(|state| Spare::all_in(state, dirs)).partition(Spare::has_expired);
    for spare in &expired {
        delete(spare)?;
    }

    let mut total: u64 = states.iter().flat_map(|state| entries(state)).map(|part| size(&part)).sum();
    others.retain(Spare::may_make_room);
    others.sort_by_key(Spare::claim_to_stay);
    for spare in &others {
        if total <= max_bytes {
            break;
        }
        let bytes = size(&spare.folder);
        if delete(spare)? {
            total = total.saturating_sub(bytes);
        }
    }
    Some(total)
}

#[cfg(test)]
mod tests;
