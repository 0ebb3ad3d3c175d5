//! The session logs of one workspace: naming, finding, listing and searching them.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use signoff_protocol::{Event, Record, SessionSummary, Task, first_line, text_of};

use crate::error::at;
use crate::folder::create_private_folder;
use crate::{Reader, StoreError};

const EXTENSION: &str = "ndjson";
/// Fits a list on one line beside the id and the time.
const TITLE_CHARS: usize = 72;
/// How far back the composer's history reaches; each log is read whole.
const HISTORY_SESSIONS: usize = 20;
/// Holds the last event of a finished turn, which is what most logs end with.
const TAIL_BYTES: u64 = 4096;

#[derive(Debug, Clone)]
pub struct Sessions {
    folder: PathBuf,
}

impl Sessions {
    pub fn new(workspace_state: &Path) -> Self {
        Self { folder: workspace_state.join("sessions") }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Where the log with this whole id is, if there is one.
    pub fn path_of(&self, id: &str) -> PathBuf {
        self.folder.join(format!("{id}.{EXTENSION}"))
    }

    /// The path for a new session's log.
    pub fn fresh(&self) -> Result<PathBuf, StoreError> {
        create_private_folder(&self.folder)?;
        Ok(self.path_of(&format!("{:012x}", fastrand::u64(..1 << 48))))
    }

    /// Copies a log under a new id.
    pub fn fork(&self, original: &Path) -> Result<PathBuf, StoreError> {
        let copy = self.fresh()?;
        fs::copy(original, &copy).map_err(at(&copy))?;
        Ok(copy)
    }

    /// The log whose id starts with `id`.
    pub fn find(&self, id: &str) -> Result<PathBuf, StoreError> {
        let mut logs = self.newest_first()?.into_iter().filter(|(path, _)| id_of(path).starts_with(id));
        match (logs.next(), logs.next()) {
            (Some((path, _)), None) => Ok(path),
            (None, _) => Err(StoreError::NoSuchSession(id.to_owned())),
            _ => Err(StoreError::Ambiguous(id.to_owned())),
        }
    }

    pub fn latest(&self) -> Result<PathBuf, StoreError> {
        let mut logs = self.newest_first()?.into_iter().map(|(path, _)| path);
        // A log that cannot be read is still the latest: opening it will say what is wrong.
        let is_used = |path: &PathBuf| {
            Reader::open(path).map_or(true, |mut lines| {
                lines.any(|line| !matches!(line, Ok(crate::Line::Record(record)) if !starts_turn(&record)))
            })
        };
        logs.find(is_used).ok_or(StoreError::NoSessions)
    }

    /// Sessions in which something was asked, newest first; with `search`, those whose conversation holds it.
    pub fn list(&self, workspace: &Path, search: Option<&str>) -> Result<Vec<SessionSummary>, StoreError> {
        let search = search.map(str::to_lowercase);
        let summarize = |(path, modified): (PathBuf, SystemTime)| {
            let title = records(&path).find_map(request)?;
            if let Some(search) = &search {
                records(&path).filter_map(said).find(|text| text.to_lowercase().contains(search))?;
            }
            Some(SessionSummary {
                session_id: id_of(&path).to_owned(),
                title: first_line(&title, TITLE_CHARS),
                workspace: workspace.to_owned(),
                updated_at: jiff::Timestamp::try_from(modified).map_or(0, |time| time.as_millisecond()),
                waiting: is_waiting(&path),
            })
        };
        Ok(self.newest_first()?.into_iter().filter_map(summarize).collect())
    }

    /// What the user typed in recent sessions, oldest first.
    pub fn prompts(&self) -> Result<Vec<String>, StoreError> {
        let logs = self.newest_first()?.into_iter().take(HISTORY_SESSIONS).rev();
        let typed = |record: Record| match record.event {
            Event::UserMessage { text, .. } => Some(text),
            _ => None,
        };
        Ok(logs.flat_map(|(path, _)| records(&path)).filter_map(typed).collect())
    }

    fn newest_first(&self) -> Result<Vec<(PathBuf, SystemTime)>, StoreError> {
        let entries = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(at(&self.folder))?,
        };
        let mut logs: Vec<_> = entries
            .flatten()
            .filter(|entry| entry.path().extension().is_some_and(|extension| extension == EXTENSION))
            .filter_map(|entry| Some((entry.path(), entry.metadata().ok()?.modified().ok()?)))
            .collect();
        logs.sort_by_key(|(_, modified)| std::cmp::Reverse(*modified));
        Ok(logs)
    }
}

fn id_of(path: &Path) -> &str {
    path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
}

fn records(path: &Path) -> impl Iterator<Item = Record> + use<> {
    Reader::open(path).into_iter().flat_map(Reader::records)
}

/// Whether the log ends with a request that nobody has answered. It is read from its end, as far back as that takes.
fn is_waiting(path: &Path) -> bool {
    let length = fs::metadata(path).map_or(0, |file| file.len());
    let mut tail = TAIL_BYTES;
    loop {
        // A line that is entered in its middle is passed over as damaged.
        let records = Reader::open_at(path, length.saturating_sub(tail)).into_iter().flat_map(Reader::records);
        match records.map(|record| record.event).filter(|it| it.raises_request() || it.ends_request()).last() {
            Some(event) => return event.raises_request(),
            None if tail >= length => return false,
            None => tail *= 8,
        }
    }
}

fn starts_turn(record: &Record) -> bool {
    matches!(record.event, Event::TurnStarted { .. })
}

fn request(record: Record) -> Option<String> {
    match record.event {
        Event::UserMessage { text, .. } => Some(text),
        Event::TurnStarted { task: Task::Apply { plan, .. } } => Some(plan.title),
        Event::TurnStarted { task: Task::Shell { command } } => Some(format!("!{command}")),
        _ => None,
    }
}

fn said(record: Record) -> Option<String> {
    match &record.event {
        Event::AssistantMessage { parts, .. } => Some(text_of(parts)),
        _ => request(record),
    }
}
