//! The append-only NDJSON log of one session, held by one process at a time.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use signoff_protocol::{Event, Record};

use crate::error::at;
use crate::{Line, Reader, StoreError};

/// Two seconds in all, which is enough on a very busy machine.
const LOCK_RETRIES: u32 = 100;
const LOCK_RETRY_PAUSE: Duration = Duration::from_millis(20);

pub struct Log {
    id: String,
    path: PathBuf,
    file: File,
    length: u64,
    seq: u64,
    /// The `seq` and the length at which this process found the log.
    found: (u64, u64),
    found_modified: Option<SystemTime>,
    torn_line: Option<PathBuf>,
}

impl Log {
    /// Locks the log at `path`, creating it if need be, and shows `replay` each line that it holds.
    pub fn open(path: &Path, mut replay: impl FnMut(Line)) -> Result<Self, StoreError> {
        let id = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let file = OpenOptions::new().append(true).create(true).open(path).map_err(at(path))?;
        lock_patiently(&file).map_err(|error| match error {
            TryLockError::WouldBlock => StoreError::Locked(id.clone()),
            TryLockError::Error(error) => at(path)(error),
        })?;

        let found_modified = file.metadata().and_then(|metadata| metadata.modified()).ok();
        let (mut reader, mut seq) = (Reader::open(path)?, 0);
        for line in &mut reader {
            let line = line?;
            seq = match &line {
                Line::Record(record) => seq.max(record.seq.unwrap_or_default()),
                // Its number may have reached a client, so it is not used again.
                Line::Damaged(_) => seq.saturating_add(1),
            };
            replay(line);
        }

        // An event is acted on only once it is written whole, so a torn one never happened.
        let torn_line = (!reader.remainder().is_empty()).then(|| path.with_extension(format!("torn-{seq}")));
        if let Some(aside) = &torn_line {
            fs::write(aside, reader.remainder()).map_err(at(aside))?;
            file.set_len(reader.whole_bytes).map_err(at(path))?;
        }
        let length = reader.whole_bytes;
        Ok(Self { id, path: path.to_owned(), file, length, seq, found: (seq, length), found_modified, torn_line })
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The `seq` of the newest event.
    pub fn seq(&self) -> u64 {
        self.seq
    }

    /// In bytes.
    pub fn length(&self) -> u64 {
        self.length
    }

    /// A reader that starts no later than the event that follows `seq`.
    pub fn reader(&self, seq: u64) -> Result<Reader, StoreError> {
        let (found_seq, found_length) = self.found;
        Reader::open_at(&self.path, if seq >= found_seq { found_length } else { 0 })
    }

    /// Where the unfinished last line was moved to, if opening found one.
    pub fn torn_line(&self) -> Option<&Path> {
        self.torn_line.as_deref()
    }

    /// Once this returns, the event survives the end of the process; after [`Self::sync`], of the machine too.
    pub fn append(&mut self, event: Event) -> Result<Record, StoreError> {
        let seq = self.seq.saturating_add(1);
        let record = Record { event, seq: Some(seq), at: Some(jiff::Timestamp::now().as_millisecond()) };
        let mut line = serde_json::to_vec(&record).map_err(io::Error::from).map_err(at(&self.path))?;
        line.push(b'\n');
        if let Err(error) = self.file.write_all(&line) {
            // Half a line would spoil the next one. Should this fail too, the next open sets it aside.
            _ = self.file.set_len(self.length);
            return Err(at(&self.path)(error));
        }
        self.length += line.len() as u64;
        self.seq = seq;
        Ok(record)
    }

    pub fn sync(&self) -> Result<(), StoreError> {
        self.file.sync_data().map_err(at(&self.path))
    }

    /// Sessions are listed by when their logs changed, and merely opening one should not move it to the top.
    pub fn keep_its_place(&self) {
        _ = self.found_modified.map(|time| self.file.set_modified(time));
    }

    /// Removes a log in which nothing happened.
    pub fn discard(self) {
        _ = fs::remove_file(&self.path);
    }
}

impl Drop for Log {
    /// Closing is not enough: a child that is being started at this moment holds a copy of the descriptor.
    fn drop(&mut self) {
        _ = self.file.unlock();
    }
}

/// A killed process's child holds the lock from its fork until it closes what it has inherited.
fn lock_patiently(file: &File) -> Result<(), TryLockError> {
    for _ in 0..LOCK_RETRIES {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => std::thread::sleep(LOCK_RETRY_PAUSE),
            result => return result,
        }
    }
    file.try_lock()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn reminder(text: &str) -> Event {
        Event::Reminder { text: text.into() }
    }

    fn written(texts: &[&str]) -> (tempfile::TempDir, PathBuf) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("s.ndjson");
        let mut log = Log::open(&path, drop).unwrap();
        for text in texts {
            log.append(reminder(text)).unwrap();
        }
        (folder, path)
    }

    fn reopen(path: &Path) -> (Log, Vec<String>) {
        let mut seen = Vec::new();
        let log = Log::open(path, |line| match line {
            Line::Record(record) => match record.event {
                Event::Reminder { text } => seen.push(text),
                other => seen.push(format!("{other:?}")),
            },
            Line::Damaged(number) => seen.push(format!("damaged {number}")),
        });
        (log.unwrap(), seen)
    }

    #[test]
    fn a_torn_last_line_is_set_aside() {
        let (_folder, path) = written(&["one", "two"]);
        let bytes = fs::read(&path).unwrap();
        fs::write(&path, &bytes[..bytes.len() - 9]).unwrap();

        let (mut log, seen) = reopen(&path);
        assert_eq!(seen, ["one"]);
        assert!(fs::read_to_string(log.torn_line().unwrap()).unwrap().contains("two"));
        assert_eq!(log.append(reminder("three")).unwrap().seq, Some(2));
        drop(log);
        assert_eq!(reopen(&path).1, ["one", "three"]);
    }

    #[test]
    fn a_damaged_line_is_named_and_the_rest_is_read() {
        let (_folder, path) = written(&["one", "two", "three"]);
        fs::write(&path, fs::read_to_string(&path).unwrap().replace("\"two\"", "\0\0")).unwrap();
        assert_eq!(reopen(&path).1, ["one", "damaged 2", "three"]);
    }

    #[test]
    fn one_process_at_a_time() {
        let (_folder, path) = written(&[]);
        let (log, _) = reopen(&path);
        assert!(matches!(Log::open(&path, drop), Err(StoreError::Locked(id)) if id == "s"));
        drop(log);
        assert!(Log::open(&path, drop).is_ok());
    }

    #[test]
    fn a_newer_format_is_refused_and_left_alone() {
        let (_folder, path) = written(&[]);
        let text = r#"{"type":"session_started","session_id":"s","mode":"plan","model":"m","sandbox":"none","format":2,
            "workspace":"/w","context_window":1,"resumed":false,"seq":1}"#;
        let text = text.replace('\n', "") + "\n{\"torn";
        fs::write(&path, &text).unwrap();
        assert!(matches!(Log::open(&path, drop), Err(StoreError::TooNew { found: 2, .. })));
        assert_eq!(fs::read_to_string(&path).unwrap(), text);
    }

    proptest! {
        #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn any_damage_leaves_a_log_that_takes_events(
            edits in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 0..6),
            cut in any::<prop::sample::Index>(),
        ) {
            let (_folder, path) = written(&["one", "twö", "three\n"]);
            let mut bytes = fs::read(&path).unwrap();
            for (index, byte) in edits {
                *index.get_mut(&mut bytes) = byte;
            }
            bytes.truncate(cut.index(bytes.len() + 1));
            fs::write(&path, bytes).unwrap();

            let (mut log, mut expected) = reopen(&path);
            log.append(reminder("new")).unwrap();
            drop(log);
            expected.push("new".into());
            prop_assert_eq!(reopen(&path).1, expected);
        }
    }
}
