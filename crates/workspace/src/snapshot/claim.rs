//! A session's notice that changes to some paths, or to all, are its own for now.
//!
//! The claim is a row in the database. Beside it is a file that the session keeps locked and touches every second, so
//! that others can tell whether it was killed, and when.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::{Duration, SystemTime};

use rusqlite::params;

use super::edit::Author;
use super::fault::Result;
use super::name::{self, Name};
use super::scan::Extent;
use super::session_file;
use super::store::Store;
use super::trail::{Sight, Trail};
use super::version::{Kind, Status, decode, encode, nanos, now};

const HEARTBEAT: Duration = Duration::from_secs(1);
/// How long after its last heartbeat a killed session's command may still have written.
pub(super) const GRACE: Duration = Duration::from_secs(3);

#[derive(Debug)]
pub(super) struct Claim {
    pub session: String,
    pub turn: u64,
    /// The edit after which its own begin.
    pub since: i64,
    /// What it covers besides its trail. `None` is the whole workspace.
    pub paths: Option<Vec<Name>>,
    /// What its commands were seen to write.
    pub trail: Option<Arc<Trail>>,
    /// False between steps, while background tasks keep it open.
    pub in_step: bool,
    pub began: Option<i64>,
    /// When its session was last able to write, if it is gone.
    pub died: Option<i64>,
}

/// What is left to do for a claim that has ended.
pub(super) struct Ended {
    pub since: i64,
    pub turn: u64,
    pub began: Option<i64>,
}

/// How well a claim answers for a change. The first is the best.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Evidence {
    Named,
    Witnessed(Sight),
    Unwitnessed,
    /// A program outside the sandbox can have a daemon write for it.
    BesideUnconfined,
    BesideConfined,
}

impl Claim {
    /// The claim that answers for a change to `path`, and whose change that makes it. `looker` wins a tie.
    pub fn covering<'a>(
        claims: &'a [Self],
        looker: &str,
        path: &[u8],
        status: Option<Status>,
    ) -> Option<(&'a Self, Author)> {
        let candidates = claims.iter().filter_map(|claim| Some((claim, claim.evidence(path, status)?)));
        let (claim, evidence) =
            candidates.min_by(|a, b| (&a.1, a.0.session != looker).cmp(&(&b.1, b.0.session != looker)))?;
        let author = match evidence {
            Evidence::Named | Evidence::Witnessed(Sight::AsLeft | Sight::Written) => Author::Agent,
            Evidence::Witnessed(Sight::AlsoByAnother) | Evidence::BesideUnconfined => Author::Contested,
            Evidence::Unwitnessed => Author::Unseen,
            Evidence::BesideConfined => Author::Another,
        };
        Some((claim, author))
    }

    /// Whether a path that the index lacks is known to have changed, although its folder was never listed.
    pub fn prove_changed(claims: &[Self], looker: &str, path: &[u8], status: Option<Status>) -> bool {
        let mut unscanned = claims.iter().filter_map(|claim| Some((claim, claim.unscanned_trail()?)));
        unscanned.any(|(claim, trail)| {
            let is_fresh =
                |status: Status| status.version.kind != Kind::Folder && claim.began_by(status.version.modified);
            let is_anothers = || Self::covering(claims, looker, path, status).is_some_and(|it| it.1 == Author::Another);
            trail.indexed.contains(path) || (status.is_some_and(is_fresh) && is_anothers())
        })
    }

    fn evidence(&self, path: &[u8], status: Option<Status>) -> Option<Evidence> {
        // A deletion has no time. Taking it for Signoff's can only bring a file back.
        if self.died.zip(status).is_some_and(|(died, status)| status.changed > died) {
            return None;
        }
        if self.names(path) {
            return Some(Evidence::Named);
        }
        let Some(trail) = &self.trail else { return self.paths.is_none().then_some(Evidence::Unwitnessed) };
        match trail.sight_of(path, status.map(|status| status.version)) {
            Some(sight) => Some(Evidence::Witnessed(sight)),
            None if trail.is_blind || self.paths.is_none() => Some(Evidence::Unwitnessed),
            None if trail.is_unconfined => Some(Evidence::BesideUnconfined),
            // An old index also differs by what was changed before the step.
            None if trail.is_unscanned && !status.is_some_and(|status| self.began_by(status.changed)) => None,
            None => (self.in_step && self.died.is_none()).then_some(Evidence::BesideConfined),
        }
    }

    pub fn began_by(&self, time: i64) -> bool {
        self.began.is_some_and(|began| began <= time)
    }

    /// Its trail, if no scan came before its step.
    pub fn unscanned_trail(&self) -> Option<&Trail> {
        self.trail.as_deref().filter(|trail| trail.is_unscanned)
    }

    /// Whether a file tool is writing `path`, or something in it.
    pub fn names(&self, path: &[u8]) -> bool {
        self.paths.iter().flatten().any(|named| name::is_within(named, path))
    }

    /// Where to look for its changes.
    pub fn extent(&self) -> Extent<'_> {
        match (&self.paths, &self.trail) {
            (Some(paths), None) => Extent::Paths(paths),
            (Some(paths), Some(trail)) if trail.names_every_write() => Extent::WrittenAnd(paths),
            _ => Extent::Everything,
        }
    }
}

impl Store {
    /// A claim of this session that was never ended passes its edits on to the new one.
    pub fn open_claim(&self, session: &str, turn: u64, paths: Option<&[Name]>, in_step: bool) -> Result<()> {
        let statement = "
            INSERT INTO claim (session, turn, since, paths, is_open, in_step, began)
            VALUES (?1, ?2, ?3, ?4, 1, ?5, ?6)
            ON CONFLICT DO UPDATE SET turn = ?2, paths = ?4, is_open = 1, in_step = ?5, began = ?6";
        let paths = paths.as_ref().map(encode).transpose()?;
        self.run(statement, params![session, turn as i64, self.last_edit()?, paths, in_step, now()]).map(drop)
    }

    /// `trail_of` gives a session's trail.
    pub fn open_claims(&self, folder: &Path, trail_of: impl Fn(&str) -> Option<Arc<Trail>>) -> Result<Vec<Claim>> {
        self.rows("SELECT session, turn, since, paths, in_step, began FROM claim WHERE is_open", [], |row| {
            let (session, turn, since, paths, in_step, began): (String, i64, i64, Option<Vec<u8>>, bool, Option<i64>) =
                row.try_into()?;
            let paths = paths.map(|paths| decode(&paths)).transpose()?;
            let (trail, died) = (trail_of(&session), Pulse::stopped_at(folder, &session));
            Ok(Claim { session, turn: turn as u64, since, paths, trail, in_step, began, died })
        })
    }

    /// It covers nothing any more, but stays for its session to end when that is resumed.
    pub fn close_claim(&self, session: &str) -> Result<()> {
        self.run("UPDATE claim SET is_open = 0 WHERE session = ?", [session]).map(drop)
    }

    pub fn end_claim(&self, session: &str) -> Result<Option<Ended>> {
        let statement = "DELETE FROM claim WHERE session = ? RETURNING since, turn, began";
        let ended: Vec<(i64, i64, Option<i64>)> = self.rows(statement, [session], |row| row.try_into())?;
        Ok(ended.first().map(|&(since, turn, began)| Ended { since, turn: turn as u64, began }))
    }
}

/// Shows that a claim's session is alive, for as long as it is held.
pub(super) struct Pulse {
    file: Arc<File>,
    /// Dropping it ends the thread that beats.
    _stop: mpsc::Sender<()>,
}

impl Pulse {
    pub fn file(folder: &Path, session: &str) -> PathBuf {
        session_file(folder, "claim", session)
    }

    /// A step that is over at once need not `beat`.
    pub fn start(folder: &Path, session: &str, beat: bool) -> io::Result<Self> {
        let file = Arc::new(File::create(Self::file(folder, session))?);
        file.lock_shared()?;
        let (stop, stopped) = mpsc::channel();
        if beat {
            let file = Arc::clone(&file);
            std::thread::Builder::new().spawn(move || {
                while stopped.recv_timeout(HEARTBEAT) == Err(mpsc::RecvTimeoutError::Timeout) {
                    _ = file.set_modified(SystemTime::now());
                }
            })?;
        }
        Ok(Self { file, _stop: stop })
    }

    fn stopped_at(folder: &Path, session: &str) -> Option<i64> {
        let path = Self::file(folder, session);
        let Ok(file) = File::open(&path) else { return Some(0) };
        file.try_lock().ok()?;
        _ = file.unlock();
        Some(fs::metadata(path).and_then(|metadata| metadata.modified()).map_or(0, |time| nanos(time + GRACE)))
    }
}

impl Drop for Pulse {
    fn drop(&mut self) {
        // Closing is not enough: the thread, or a child process on its way to `exec`, may share the file.
        _ = self.file.unlock();
    }
}
