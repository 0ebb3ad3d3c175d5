//! Changes to whole lines that are found by the lines around them, as a patch gives them.

use bstr::ByteSlice;

use crate::mismatch::Mismatch;
use crate::nearest::nearest;
use crate::text::uses_crlf;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Hunk {
    /// Lines that come before it, such as its class and then its function.
    pub anchors: Vec<String>,
    pub lines: Vec<Line>,
    pub is_at_end: bool,
}

/// Without its line end.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Line {
    Kept(String),
    Removed(String),
    Added(String),
}

impl Line {
    pub fn before(&self) -> Option<&str> {
        if let Self::Kept(text) | Self::Removed(text) = self { Some(text) } else { None }
    }

    pub fn after(&self) -> Option<&str> {
        if let Self::Kept(text) | Self::Added(text) = self { Some(text) } else { None }
    }
}

/// Whether a line of the file is the one that was quoted.
type Likeness = fn(&[u8], &str) -> bool;

/// Each is tried on the whole file before the next.
const LIKENESSES: [Likeness; 4] = [
    |line, quoted| line == quoted.as_bytes(),
    |line, quoted| line.trim_ascii_end() == quoted.trim_ascii_end().as_bytes(),
    |line, quoted| line.trim_ascii() == quoted.trim_ascii().as_bytes(),
    |line, quoted| line.to_str().is_ok_and(|line| plain_punctuation(line).eq(plain_punctuation(quoted))),
];

fn plain_punctuation(line: &str) -> impl Iterator<Item = char> {
    line.trim().chars().map(|c| match c {
        '\u{2010}'..='\u{2015}' | '\u{2212}' => '-',
        '\u{2018}'..='\u{201B}' => '\'',
        '\u{201C}'..='\u{201F}' => '"',
        c if c.is_whitespace() && !c.is_ascii() => ' ',
        c => c,
    })
}

/// A hunk goes to the first place that it fits after the hunk before it. One that only adds goes to the file's end.
/// Lines that are kept keep their bytes.
pub(crate) fn apply(file: &[u8], hunks: &[Hunk]) -> Result<Vec<u8>, Mismatch> {
    let added = || hunks.iter().flat_map(|hunk| &hunk.lines).filter_map(Line::after);
    if !file.is_utf8() && !added().all(str::is_ascii) {
        return Err(Mismatch::NotUtf8);
    }
    let (whole, bare): (Vec<_>, Vec<_>) = file.lines_with_terminator().zip(file.lines()).unzip();
    let line_end = if uses_crlf(file) { "\r\n" } else { "\n" };
    let mut result = Vec::with_capacity(file.len());
    let mut push = |line: &[u8]| {
        result.extend_from_slice(line);
        if !line.ends_with(b"\n") {
            result.extend_from_slice(line_end.as_bytes());
        }
    };

    let (mut copied, mut from, mut appended) = (0, 0, Vec::new());
    for hunk in hunks {
        for anchor in &hunk.anchors {
            from = find_anchor(&bare, anchor, from).ok_or_else(|| miss(file, &[anchor]))?;
        }
        if hunk.lines.iter().all(|line| line.before().is_none()) {
            appended.extend(hunk.lines.iter().filter_map(Line::after));
            continue;
        }
        let (start, lines) = locate(&bare, hunk, from).ok_or_else(|| miss(file, &quoted(&hunk.lines)))?;
        whole[copied..start].iter().for_each(|line| push(line));
        copied = start;
        for line in lines {
            match line {
                Line::Kept(_) => push(whole[copied]),
                Line::Added(text) => push(text.as_bytes()),
                Line::Removed(_) => {}
            }
            copied += usize::from(line.before().is_some());
        }
        from = copied;
    }
    whole[copied..].iter().for_each(|line| push(line));
    appended.iter().for_each(|line| push(line.as_bytes()));

    if !file.is_empty() && !file.ends_with(b"\n") {
        let unended = result.strip_suffix(line_end.as_bytes()).or_else(|| result.strip_suffix(b"\n"));
        result.truncate(unended.map_or(0, <[u8]>::len));
    }
    Ok(result)
}

fn quoted(lines: &[Line]) -> Vec<&str> {
    lines.iter().filter_map(Line::before).collect()
}

/// An empty line at a hunk's end may only set it apart from the next, or stand for the file's last line end.
fn locate<'a>(file: &[&[u8]], hunk: &'a Hunk, from: usize) -> Option<(usize, &'a [Line])> {
    let shorter = hunk.lines.strip_suffix(&[Line::Kept(String::new())]);
    [Some(hunk.lines.as_slice()), shorter].into_iter().flatten().find_map(|lines| {
        let quoted = quoted(lines);
        let last = file.len().checked_sub(quoted.len()).filter(|_| !quoted.is_empty())?;
        let first = if hunk.is_at_end { last.max(from) } else { from };
        let fits = |start: usize, is_like: &Likeness| file[start..].iter().zip(&quoted).all(|(a, b)| is_like(a, b));
        let start = LIKENESSES.iter().find_map(|is_like| (first..=last).find(|start| fits(*start, is_like)))?;
        Some((start, lines))
    })
}

/// An anchor may be only the start of its line, as `class Parser` is.
fn find_anchor(file: &[&[u8]], anchor: &str, from: usize) -> Option<usize> {
    let begins: Likeness = |line, anchor| {
        let rest = line.trim_ascii().strip_prefix(anchor.trim_ascii().as_bytes());
        rest.and_then(<[u8]>::first).is_some_and(|next| !next.is_ascii_alphanumeric() && *next != b'_')
    };
    LIKENESSES.iter().chain([&begins]).find_map(|is_like| (from..file.len()).find(|at| is_like(file[*at], anchor)))
}

fn miss(file: &[u8], quoted: &[&str]) -> Mismatch {
    let (text, wanted) = (file.replace("\r\n", "\n"), quoted.join("\n"));
    let advice = match nearest(&text, wanted.as_bytes()) {
        _ if text.contains_str(&wanted) => "They come earlier in the file. Put the hunks in its order".to_owned(),
        Some(found) => {
            let line = text[..found.start].find_iter("\n").count() + 1;
            format!("The nearest text, exactly as it stands from line {line}, is:\n{}", text[found].to_str_lossy())
        }
        None => "Read the file again".to_owned(),
    };
    Mismatch::Hunk { first: quoted.first().copied().unwrap_or_default().to_owned(), advice }
}
