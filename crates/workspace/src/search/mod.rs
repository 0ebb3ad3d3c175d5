//! Listing and searching a tree, with bounded answers that are the same every time.

mod filter;
mod left_out;
mod selection;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, Sink, SinkContext, SinkMatch};
use ignore::types::TypesBuilder;
use rayon::prelude::*;
use signoff_protocol::{Place, counted};

use self::left_out::Reason;
use self::selection::{Purpose, Selection};
use crate::read::MAX_WHOLE_BYTES;
use crate::text::{Decoded, clip};
use crate::{Error, Result, Workspace};

/// Enough to see a match in its setting.
const MAX_LINE_CHARS: usize = 300;
/// How much of a long line is shown before its match.
const LEAD_BYTES: usize = 100;
/// For more, the model should read the file.
const MAX_CONTEXT_LINES: usize = 20;
/// Past this a list tells less than a count by folder does.
const MAX_LISTED: usize = 1_000;
/// Files searched between two looks at the budget.
const BATCH: usize = 256;
/// Room within the caller's budget for the closing notes.
const NOTE_BYTES: usize = 200;
/// For saying where a search did not look.
const MAX_LEFT_OUT_BYTES: usize = 1_000;

/// Whether a file may be named or shown. Those that may not are only counted.
pub type MayRead<'a> = &'a (dyn Fn(&Place) -> bool + Sync);

#[derive(Debug, Clone, Default)]
pub struct Search {
    /// A regular expression.
    pub pattern: String,
    pub glob: Option<String>,
    /// A kind of file as ripgrep names it, such as `py`.
    pub kind: Option<String>,
    /// Lines to show before and after a match.
    pub before: usize,
    pub after: usize,
    pub ignores_case: bool,
    /// The pattern is plain text.
    pub is_literal: bool,
    /// A match may span lines, and `.` matches a line end.
    pub is_multiline: bool,
    pub answer: Answer,
    /// Lines of the answer to pass over, and the most to give after those.
    pub skip: usize,
    pub limit: Option<usize>,
}

/// What a search tells of each file with a match.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Answer {
    #[default]
    Lines,
    Name,
    Count,
}

impl Workspace {
    /// The files under `place`, a line each. If they are too many, folders stand for their contents.
    pub fn list(&self, place: &Place, pattern: Option<&str>, max_bytes: usize, may_read: MayRead) -> Result<String> {
        let mut selection = self.select(place, pattern, Purpose::Listing, may_read)?;
        selection.drop_denied(self, may_read);
        let Selection { files, left_out } = selection;
        let files: Vec<PathBuf> = files.into_iter().map(|file| file.named).collect();
        let left_out = left_out.notes(room_for_left_out(max_bytes));
        let budget = max_bytes.saturating_sub(NOTE_BYTES + left_out.len());
        let fits = |lines: &[String]| {
            lines.len() <= MAX_LISTED && lines.iter().map(|line| line.len() + 1).sum::<usize>() <= budget
        };

        let mut lines: Vec<String> = files.iter().take(MAX_LISTED + 1).map(|file| self.display(file)).collect();
        let mut note = if files.is_empty() { "[No files.]\n" } else { "" }.to_owned();
        if !fits(&lines) {
            note = format!("[{} in all. Give a path or a pattern to see others.]\n", counted(files.len(), "file"));
            let deeper = (1..).map(|depth| self.outline(&place.named, &files, depth));
            lines =
                deeper.take_while(|lines| fits(lines)).last().unwrap_or_else(|| self.outline(&place.named, &files, 1));
        }
        let mut text = String::new();
        lines.iter().take(MAX_LISTED).all(|line| append(&mut text, line, budget));
        Ok(text + &note + &left_out)
    }

    /// `files`, with those more than `depth` steps below `top` counted under their folder.
    fn outline(&self, top: &Path, files: &[PathBuf], depth: usize) -> Vec<String> {
        let depth = top.components().count() + depth;
        let mut held: BTreeMap<&Path, usize> = BTreeMap::new();
        for file in files {
            let excess = file.components().count().saturating_sub(depth);
            *held.entry(file.ancestors().nth(excess).unwrap_or(file)).or_default() += usize::from(excess > 0);
        }
        let line = |(path, count)| match count {
            0 => self.display(path),
            _ => format!("{}/ ({})", self.display(path), counted(count, "file")),
        };
        held.into_iter().map(line).collect()
    }

    /// Matching lines as `path:line:text`, and their context as `path-line-text`.
    pub fn grep(&self, place: &Place, search: &Search, max_bytes: usize, may_read: MayRead) -> Result<String> {
        let mut matcher = RegexMatcherBuilder::new();
        matcher.multi_line(true).crlf(true).case_insensitive(search.ignores_case).fixed_strings(search.is_literal);
        if search.is_multiline {
            matcher.line_terminator(None).dot_matches_new_line(true);
        }
        let matcher = matcher.build(&search.pattern).map_err(|error| Error::pattern(&search.pattern, error))?;
        let mut selection = self.select(place, search.glob.as_deref(), Purpose::Reading, may_read)?;
        if let Some(kind) = &search.kind {
            let kinds = TypesBuilder::new().add_defaults().select(kind).build();
            let kinds = kinds.map_err(|error| Error::pattern(kind, error))?;
            selection.files.retain(|file| kinds.matched(&file.named, false).is_whitelist());
        }
        let budget = max_bytes.saturating_sub(NOTE_BYTES + room_for_left_out(max_bytes));
        let mut searcher = SearcherBuilder::new();
        searcher.binary_detection(BinaryDetection::quit(0)).heap_limit(Some(MAX_WHOLE_BYTES as usize));
        searcher.before_context(search.before.min(MAX_CONTEXT_LINES));
        searcher.after_context(search.after.min(MAX_CONTEXT_LINES)).multi_line(search.is_multiline);
        searcher.line_terminator(grep_matcher::LineTerminator::crlf());

        let search_file = |searcher: &mut Searcher, file: &Place| {
            let mut hits =
                Hits { matcher: &matcher, search, lines: Vec::new(), count: 0, room: budget, is_binary: false };
            let is_pdf = file.real.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("pdf"));
            if is_pdf {
                return (hits.lines, Some(Reason::Binary));
            }
            // A file that cannot be read to its end still gives what was found.
            let gap = match self.open_real(&file.real).and_then(|it| searcher.search_file(&matcher, &it, &mut hits)) {
                Err(_) => Some(Reason::Unreadable),
                Ok(()) if hits.is_binary => Some(Reason::Binary),
                Ok(()) => (!search.pattern.is_ascii() && self.is_undecodable(file)).then_some(Reason::NotUtf8),
            };
            (hits.into_lines(), gap)
        };
        let (mut text, mut given) = (String::new(), 0_usize);
        for batch in selection.files.chunks(BATCH) {
            let found: Vec<_> = batch.par_iter().map_init(|| searcher.build(), search_file).collect();
            for (file, (lines, gap)) in batch.iter().zip(found) {
                // Asking the rules takes about as long as searching a file, so only those that would show are put to them.
                if (lines.is_empty() && gap.is_none()) || !may_read(file) {
                    continue;
                }
                let name = || self.display(&file.named);
                if let Some(reason) = gap {
                    selection.left_out.add(reason, name());
                }
                let give = |line: &String| {
                    given += 1;
                    let is_wanted = search.limit.is_none_or(|limit| given <= search.skip.saturating_add(limit));
                    given <= search.skip || (is_wanted && append(&mut text, &(name() + line), budget))
                };
                if !lines.iter().all(give) {
                    return Ok(text + "[There are more matches. Narrow the pattern, the path or the glob.]\n");
                }
            }
        }
        if text.is_empty() && given > 0 {
            text = format!("[The offset lies past the {} found.]\n", counted(given, "line"));
        } else if text.is_empty() {
            selection.drop_denied(self, may_read);
            text = format!("[No matches in {}.]\n", counted(selection.files.len(), "file"));
        }
        Ok(text + &selection.left_out.notes(room_for_left_out(max_bytes)))
    }

    fn is_undecodable(&self, file: &Place) -> bool {
        self.read_whole(file).is_ok_and(|bytes| Decoded::of(&bytes).is_lossy)
    }
}

fn room_for_left_out(max_bytes: usize) -> usize {
    (max_bytes / 4).min(MAX_LEFT_OUT_BYTES)
}

/// Adds a line if it fits.
fn append(text: &mut String, line: &str, budget: usize) -> bool {
    let fits = text.len() + line.len() < budget;
    if fits {
        text.extend([line, "\n"]);
    }
    fits
}

/// One file's lines, without its name.
struct Hits<'a> {
    matcher: &'a RegexMatcher,
    search: &'a Search,
    lines: Vec<String>,
    count: usize,
    room: usize,
    is_binary: bool,
}

impl Hits<'_> {
    fn into_lines(self) -> Vec<String> {
        match self.search.answer {
            Answer::Name if self.count > 0 => vec![String::new()],
            Answer::Count if self.count > 0 => vec![format!(":{}", self.count)],
            _ => self.lines,
        }
    }

    /// Returns whether there is room for more.
    fn push(&mut self, sign: char, number: Option<u64>, bytes: &[u8], from: usize) -> bool {
        let bytes = bytes.trim_ascii_end();
        let shown = bytes.get(from..bytes.len().min(from + 4 * MAX_LINE_CHARS + 4)).unwrap_or_default();
        let decoded = String::from_utf8_lossy(shown);
        let (text, whole) = clip(&decoded, MAX_LINE_CHARS);
        let (before, after) = (if from > 0 { "…" } else { "" }, if whole { "" } else { "…" });
        let line = format!("{sign}{}{sign}{before}{text}{after}", number.unwrap_or_default());
        if self.lines.len() >= self.search.skip {
            self.room = self.room.saturating_sub(line.len());
        }
        self.lines.push(line);
        self.room > 0
    }
}

impl Sink for Hits<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch) -> io::Result<bool> {
        self.count += 1;
        if self.search.answer != Answer::Lines {
            return Ok(self.search.answer == Answer::Count);
        }
        Ok((found.line_number().unwrap_or_default()..).zip(found.lines()).all(|(number, line)| {
            let within = (line.len() > MAX_LINE_CHARS).then(|| self.matcher.find(line).ok()?).flatten();
            self.push(':', Some(number), line, within.map_or(0, |within| within.start().saturating_sub(LEAD_BYTES)))
        }))
    }

    fn binary_data(&mut self, _: &Searcher, _: u64) -> io::Result<bool> {
        self.is_binary = true;
        Ok(false)
    }

    fn context(&mut self, _: &Searcher, line: &SinkContext) -> io::Result<bool> {
        Ok(self.search.answer != Answer::Lines || self.push('-', line.line_number(), line.bytes(), 0))
    }
}
