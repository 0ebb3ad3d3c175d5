//! Reading a patch in the format that GPT models are trained on.

use std::iter::Peekable;

use signoff_workspace::{Hunk, Line};

const BEGIN: &str = "*** Begin Patch";
const END: &str = "*** End Patch";
const END_OF_FILE: &str = "*** End of File";

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum SyntaxError {
    #[error("the first line of the patch must be `{BEGIN}`")]
    NoBeginning,
    #[error("the last line of the patch must be `{END}`")]
    NoEnd,
    #[error("the patch names no file")]
    NoFile,
    #[error("`{0}` must be `*** Add File: PATH`, `*** Update File: PATH` or `*** Delete File: PATH`")]
    Header(String),
    #[error("the line `{0}` of a new file must start with `+`")]
    AddedLine(String),
    #[error("the line `{0}` of a hunk must start with a space, `-` or `+`")]
    HunkLine(String),
    #[error("the patch has no lines for {0}")]
    NoLines(String),
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Operation {
    Add(String),
    Delete,
    Update { to: Option<String>, hunks: Vec<Hunk> },
}

/// Each file's path, with what becomes of it.
pub(super) fn parse(patch: &str) -> Result<Vec<(String, Operation)>, SyntaxError> {
    let lines: Vec<&str> = patch.trim().lines().collect();
    let lines = match lines.as_slice() {
        [opening, inside @ .., closing] if opening.starts_with("<<") && opening.contains(closing.trim()) => inside,
        lines => lines,
    };
    let (_, lines) = lines.split_first().filter(|(first, _)| first.trim() == BEGIN).ok_or(SyntaxError::NoBeginning)?;
    let (_, lines) = lines.split_last().filter(|(last, _)| last.trim() == END).ok_or(SyntaxError::NoEnd)?;

    let (mut lines, mut files) = (lines.iter().copied().peekable(), Vec::new());
    while let Some(header) = lines.find(|line| !line.trim().is_empty()) {
        let unknown = || SyntaxError::Header(header.to_owned());
        let (verb, path) = header.trim().split_once(": ").ok_or_else(unknown)?;
        let operation = match verb {
            "*** Add File" => Operation::Add(added(&body(&mut lines))?),
            "*** Delete File" => Operation::Delete,
            "*** Update File" => {
                let to =
                    lines.peek().and_then(|line| line.strip_prefix("*** Move to: ")).map(|to| to.trim().to_owned());
                lines.next_if(|_| to.is_some());
                let hunks = hunks(&body(&mut lines))?;
                if hunks.iter().any(|hunk| hunk.lines.is_empty()) || (hunks.is_empty() && to.is_none()) {
                    return Err(SyntaxError::NoLines(path.to_owned()));
                }
                Operation::Update { to, hunks }
            }
            _ => return Err(unknown()),
        };
        files.push((path.trim().to_owned(), operation));
    }
    if files.is_empty() { Err(SyntaxError::NoFile) } else { Ok(files) }
}

/// The lines up to the next file's header, without the empty ones that only set the two apart.
fn body<'a>(lines: &mut Peekable<impl Iterator<Item = &'a str>>) -> Vec<&'a str> {
    let is_inside = |line: &&str| !line.starts_with("*** ") || line.trim_end() == END_OF_FILE;
    let mut body: Vec<_> = std::iter::from_fn(|| lines.next_if(is_inside)).collect();
    while body.pop_if(|line| line.is_empty()).is_some() {}
    body
}

fn added(body: &[&str]) -> Result<String, SyntaxError> {
    let line = |line: &&str| match line.strip_prefix('+') {
        Some(text) => Ok(format!("{text}\n")),
        None => Err(SyntaxError::AddedLine((*line).to_owned())),
    };
    body.iter().filter(|line| line.trim_end() != END_OF_FILE).map(line).collect()
}

fn hunks(body: &[&str]) -> Result<Vec<Hunk>, SyntaxError> {
    let (mut hunks, mut hunk) = (Vec::new(), Hunk::default());
    for line in body {
        if let Some(anchor) = line.strip_prefix("@@") {
            if !hunk.lines.is_empty() {
                hunks.push(std::mem::take(&mut hunk));
            }
            // A unified diff has line numbers here, which a model cannot be relied on to count.
            let numbered = anchor.strip_prefix(" -").and_then(|numbers| numbers.split_once("@@"));
            let anchor = if numbered.is_some() { "" } else { anchor.strip_prefix(' ').unwrap_or(anchor) };
            hunk.anchors.extend((!anchor.trim().is_empty()).then(|| anchor.to_owned()));
        } else if line.trim_end() == END_OF_FILE {
            hunk.is_at_end = true;
        } else if !(line.is_empty() && hunk.lines.is_empty()) {
            hunk.lines.push(match line.split_at_checked(1) {
                Some(("+", text)) => Line::Added(text.to_owned()),
                Some(("-", text)) => Line::Removed(text.to_owned()),
                Some((" ", text)) => Line::Kept(text.to_owned()),
                _ if line.is_empty() => Line::Kept(String::new()),
                _ => return Err(SyntaxError::HunkLine((*line).to_owned())),
            });
        }
    }
    hunks.extend((hunk != Hunk::default()).then_some(hunk));
    Ok(hunks)
}
