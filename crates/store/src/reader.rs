//! Reads a session log a line at a time, in memory that does not grow with the log.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use signoff_protocol::{Event, LOG_FORMAT, Record};

use crate::StoreError;
use crate::error::at;

#[derive(Debug, PartialEq)]
pub enum Line {
    Record(Box<Record>),
    /// A whole line that holds no event, by its number.
    Damaged(u64),
}

/// Yields whole lines only: one without its newline is still being written, or was torn by a crash.
pub struct Reader {
    path: PathBuf,
    file: BufReader<File>,
    line: Vec<u8>,
    lines_read: u64,
    pub(crate) whole_bytes: u64,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self, StoreError> {
        Self::open_at(path, 0)
    }

    pub(crate) fn open_at(path: &Path, offset: u64) -> Result<Self, StoreError> {
        let mut file = BufReader::with_capacity(64 * 1024, File::open(path).map_err(at(path))?);
        file.seek(SeekFrom::Start(offset)).map_err(at(path))?;
        Ok(Self { path: path.to_owned(), file, line: Vec::new(), lines_read: 0, whole_bytes: offset })
    }

    /// The events alone, for callers to whom a damaged line or a failed read only means that there is less to show.
    pub fn records(self) -> impl Iterator<Item = Record> {
        self.map_while(Result::ok).filter_map(|line| match line {
            Line::Record(record) => Some(*record),
            Line::Damaged(_) => None,
        })
    }

    /// What follows the last whole line, once the reader is exhausted.
    pub(crate) fn remainder(&self) -> &[u8] {
        &self.line
    }

    fn parse(&self) -> Result<Line, StoreError> {
        match serde_json::from_slice::<Record>(&self.line) {
            Ok(Record { event: Event::SessionStarted { format, .. }, .. }) if format > LOG_FORMAT => {
                Err(StoreError::TooNew { path: self.path.clone(), found: format })
            }
            Ok(record) if record.seq.is_some() => Ok(Line::Record(Box::new(record))),
            _ => Ok(Line::Damaged(self.lines_read)),
        }
    }
}

impl Iterator for Reader {
    type Item = Result<Line, StoreError>;

    fn next(&mut self) -> Option<Self::Item> {
        if let Err(error) = self.file.read_until(b'\n', &mut self.line) {
            return Some(Err(at(&self.path)(error)));
        }
        if !self.line.ends_with(b"\n") {
            return None;
        }
        self.lines_read += 1;
        self.whole_bytes += self.line.len() as u64;
        let parsed = self.parse();
        self.line.clear();
        Some(parsed)
    }
}
