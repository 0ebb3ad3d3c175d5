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

use super::name::{self, Name};
use super::store::{Result, Store};
use super::version::{Status, decode, encode, nanos};
use crate::Fingerprint;

const HEARTBEAT: Duration = Duration::from_secs(1);
/// How long after its last heartbeat a killed session's command may still have written.
pub(super) const GRACE: Duration = Duration::from_secs(3);

#[derive(Debug)]
pub(super) struct Claim {
    pub session: String,
    pub turn: u64,
    /// `None` covers the whole workspace.
    pub paths: Option<Vec<Name>>,
    /// When its session was last able to write, if it is gone.
    pub died: Option<i64>,
}

impl Claim {
    /// The claim that answers for a change to `path`. Of two commands that run at once, it is the one that looks.
    pub fn covering<'a>(claims: &'a [Self], looker: &str, path: &[u8], status: Option<Status>) -> Option<&'a Self> {
        // A deletion has no time. Taking it for Signoff's can only bring a file back.
        let in_time = |claim: &&Self| claim.died.zip(status).is_none_or(|(died, status)| status.changed <= died);
        let covers = |claim: &&Self| {
            claim.paths.as_ref().is_none_or(|paths| paths.iter().any(|named| name::is_within(named, path)))
        };
        claims
            .iter()
            .filter(in_time)
            .filter(covers)
            .min_by_key(|claim| (claim.paths.is_none(), claim.session != looker))
    }
}

impl Store {
    /// A claim of this session that was never ended passes its edits on to the new one.
    pub fn open_claim(&self, session: &str, turn: u64, paths: Option<&[Name]>) -> Result<()> {
        let statement =
            "INSERT INTO claim VALUES (?1, ?2, ?3, ?4, 1) ON CONFLICT DO UPDATE SET turn = ?2, paths = ?4, is_open = 1";
        let paths = paths.as_ref().map(encode).transpose()?;
        self.run(statement, params![session, turn as i64, self.last_edit()?, paths]).map(drop)
    }

    pub fn open_claims(&self, folder: &Path) -> Result<Vec<Claim>> {
        self.rows("SELECT session, turn, paths FROM claim WHERE is_open", [], |row| {
            let (session, turn, paths): (String, i64, Option<Vec<u8>>) = row.try_into()?;
            let paths = paths.map(|paths| decode(&paths)).transpose()?;
            Ok(Claim { died: Pulse::stopped_at(folder, &session), session, turn: turn as u64, paths })
        })
    }

    /// It covers nothing any more, but stays for its session to end when that is resumed.
    pub fn close_claim(&self, session: &str) -> Result<()> {
        self.run("UPDATE claim SET is_open = 0 WHERE session = ?", [session]).map(drop)
    }

    /// Gives the edit after which the claim's own begin.
    pub fn end_claim(&self, session: &str) -> Result<Option<i64>> {
        self.value("DELETE FROM claim WHERE session = ? RETURNING since", [session])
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
        folder.join(format!("claim-{:.32}", Fingerprint::of(session.as_bytes()).to_string()))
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
