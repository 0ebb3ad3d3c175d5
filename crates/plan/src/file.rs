//! Plan files: a YAML header, then the instructions in Markdown.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use encoding_rs::UTF_8;
use serde_saphyr::{MessageFormatter, UserMessageFormatter};
use signoff_protocol::{Plan, first_line};
use signoff_workspace::Workspace;

use crate::written::Written;
use crate::yaml_traps;

/// Far more than a person would approve, or a model could be told.
const MAX_BYTES: usize = 1_000_000;
const MAX_PROBLEM_CHARS: usize = 300;
/// Enough of the title to tell saved plans apart.
const MAX_NAME_WORDS: usize = 6;
const MAX_NAME_CHARS: usize = 40;
const RULE: &str = "---";
const FOLDER: &str = "plans";

#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("cannot {action} the plan {}: {cause}", path.display())]
    Io { action: &'static str, path: PathBuf, cause: io::Error },
    #[error("{}{line}: {problem}", path.as_ref().map_or("line ".into(), |path| format!("{}:", path.display())))]
    Invalid { path: Option<PathBuf>, line: usize, problem: String },
}

impl FileError {
    fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { action, path: path.to_owned(), cause }
    }
}

pub fn parse(text: &str) -> Result<Plan, FileError> {
    parse_lines(text).map_err(|(line, problem)| FileError::Invalid { path: None, line, problem })
}

pub fn read(path: &Path) -> Result<Plan, FileError> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes));
    read.map_err(FileError::io("read", path))?;
    let invalid = |(line, problem)| FileError::Invalid { path: Some(path.to_owned()), line, problem };
    check_size(bytes.len()).map_err(invalid)?;
    let (text, _, is_malformed) = UTF_8.decode(&bytes);
    if is_malformed {
        let line = text.lines().take_while(|line| !line.contains(char::REPLACEMENT_CHARACTER)).count() + 1;
        return Err(invalid((line, "this is not UTF-8 text; save the plan as UTF-8".into())));
    }
    parse_lines(&text).map_err(invalid)
}

/// A line's number, and what is wrong there.
type Problem = (usize, String);

fn check_size(bytes: usize) -> Result<(), Problem> {
    if bytes > MAX_BYTES { Err((1, format!("a plan may have at most {MAX_BYTES} bytes; shorten it"))) } else { Ok(()) }
}

fn parse_lines(text: &str) -> Result<Plan, Problem> {
    check_size(text.len())?;
    let lines: Vec<&str> = text.trim_start_matches('\u{feff}').lines().collect();
    let start = lines.iter().position(|line| !line.trim().is_empty()).unwrap_or_default();
    if lines.get(start).is_none_or(|line| line.trim() != RULE) {
        return Err((start + 1, "a plan starts with a `---` line, followed by `title:` and `target_files:`".into()));
    }
    let (header, body) = match lines[start + 1..].iter().position(|line| line.trim_end() == RULE) {
        Some(length) => (&lines[start + 1..][..length], &lines[start + length + 2..]),
        None => return Err((start + 1, "the header has no end; put a `---` line before the instructions".into())),
    };
    let header = header.join("\n") + "\n";
    if let Some((line, problem)) = yaml_traps::find(&header) {
        return Err((start + 1 + line, problem));
    }
    let mut written: Written = serde_saphyr::from_str(&header).map_err(|error| {
        let line = error.location().map_or(0, |location| location.line() as usize);
        (start + 1 + line, explain(error.original_error()))
    })?;
    written.instructions = [written.instructions, body.join("\n")].join("\n\n");
    Ok(written.into())
}

fn explain(error: &serde_saphyr::Error) -> String {
    use serde_saphyr::Error::{SerdeMissingField, SerdeUnknownField, Unexpected};
    let problem = match error {
        SerdeUnknownField { field, expected, .. } => match crate::vet::most_like(field, expected.iter().copied()) {
            Some(meant) => format!("unknown key `{field}`; did you mean `{meant}`?"),
            None => format!("unknown key `{field}`; the keys here are {}", expected.join(", ")),
        },
        SerdeMissingField { field, .. } => format!("`{field}` is missing; add it"),
        Unexpected { expected, .. } if expected.contains("mapping") => {
            "expected keys here; a target looks like `- {path: calc.py, action: modify}`".to_owned()
        }
        error => {
            let message = UserMessageFormatter.format_message(error);
            let has_remedy = message.contains("; ");
            let remedy = "; check the indentation, and quote text that holds `: ` or starts with `*` or `[`";
            format!("{message}{}", if has_remedy { "" } else { remedy })
        }
    };
    first_line(&problem, MAX_PROBLEM_CHARS)
}

pub fn to_markdown(plan: &Plan) -> String {
    let header = serde_saphyr::to_string(&Written::from(plan.clone())).expect("strings and lists always serialise");
    format!("{RULE}\n{header}{RULE}\n{}\n", plan.instructions)
}

/// Writes `plan` to `path` with its targets' hashes, so that a later vetting can say what changed since.
pub fn write(plan: &Plan, workspace: &Workspace, path: &Path) -> Result<(), FileError> {
    fs::write(path, with_hashes(plan, workspace)).map_err(FileError::io("write", path))
}

/// Like [`write`], to a new file among the workspace's saved plans.
pub fn save(plan: &Plan, workspace: &Workspace, workspace_state: &Path) -> Result<PathBuf, FileError> {
    let folder = workspace_state.join(FOLDER);
    let words = plan.title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let name = words.take(MAX_NAME_WORDS).collect::<Vec<_>>().join("-").to_lowercase();
    let name: String = name.chars().take(MAX_NAME_CHARS).collect();
    let micros = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_micros();
    let path = folder.join(format!("{micros:x}-{name}.md"));
    let file = fs::create_dir_all(&folder).and_then(|()| File::create_new(&path));
    let written = file.and_then(|mut file| file.write_all(with_hashes(plan, workspace).as_bytes()));
    written.map_err(FileError::io("save", &path))?;
    Ok(path)
}

fn with_hashes(plan: &Plan, workspace: &Workspace) -> String {
    let mut plan = plan.clone();
    for target in &mut plan.target_files {
        target.hash = workspace.hash(&target.path);
    }
    to_markdown(&plan)
}

/// The plan that was saved last. Names start with the time, so editing an older one does not make it the latest.
pub fn latest(workspace_state: &Path) -> Option<PathBuf> {
    let paths = fs::read_dir(workspace_state.join(FOLDER)).ok()?.flatten().map(|entry| entry.path());
    let saved_at = |path: &Path| {
        let (time, _) = path.file_name()?.to_str()?.strip_suffix(".md")?.split_once('-')?;
        u128::from_str_radix(time, 16).ok()
    };
    paths.filter_map(|path| Some((saved_at(&path)?, path))).max().map(|(_, path)| path)
}
