//! Listing and searching a tree, with bounded answers that are the same every time.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, Sink, SinkContext, SinkMatch};
use rayon::prelude::*;
use signoff_protocol::{Place, counted};

use crate::read::MAX_WHOLE_BYTES;
use crate::text::clip;
use crate::walk::{MAX_FILES, Walked};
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

/// Whether a file may be named or shown. Those that may not are left out without a trace.
pub type MayRead<'a> = &'a (dyn Fn(&Place) -> bool + Sync);

#[derive(Debug, Clone, Default)]
pub struct Search {
    /// A regular expression.
    pub pattern: String,
    pub glob: Option<String>,
    /// Lines to show on each side of a match.
    pub context: usize,
}

impl Workspace {
    /// The files under `place`, a line each. If they are too many, folders stand for their contents.
    pub fn list(&self, place: &Place, pattern: Option<&str>, max_bytes: usize, may_read: MayRead) -> Result<String> {
        let walked = self.walk(place, pattern)?;
        let files = walked.paths.par_iter().map(|path| within(place, path)).filter(|file| may_read(file));
        let files: Vec<PathBuf> = files.map(|file| file.named).collect();
        let budget = max_bytes.saturating_sub(NOTE_BYTES);
        let fits = |lines: &[String]| {
            lines.len() <= MAX_LISTED && lines.iter().map(|line| line.len() + 1).sum::<usize>() <= budget
        };

        let mut lines: Vec<String> = files.iter().take(MAX_LISTED + 1).map(|file| self.display(file)).collect();
        let mut note = if files.is_empty() { "[No files. Ignored ones are left out.]\n" } else { "" }.to_owned();
        if !fits(&lines) {
            note = format!("[{} in all. Give a path or a pattern to see others.]\n", counted(files.len(), "file"));
            let deeper = (1..).map(|depth| self.outline(&place.named, &files, depth));
            lines =
                deeper.take_while(|lines| fits(lines)).last().unwrap_or_else(|| self.outline(&place.named, &files, 1));
        }
        let mut text = String::new();
        lines.iter().take(MAX_LISTED).all(|line| append(&mut text, line, budget));
        Ok(text + &note + &walk_note(&walked))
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
        let matcher = RegexMatcherBuilder::new().multi_line(true).crlf(true).build(&search.pattern);
        let matcher = matcher.map_err(|error| Error::pattern(&search.pattern, error))?;
        let walked = self.walk(place, search.glob.as_deref())?;
        let budget = max_bytes.saturating_sub(NOTE_BYTES);
        let context = search.context.min(MAX_CONTEXT_LINES);
        let mut searcher = SearcherBuilder::new();
        searcher.binary_detection(BinaryDetection::quit(0)).heap_limit(Some(MAX_WHOLE_BYTES as usize));
        searcher.before_context(context).after_context(context);
        searcher.line_terminator(grep_matcher::LineTerminator::crlf());

        let search_file = |searcher: &mut Searcher, path: &PathBuf| {
            let mut hits = Hits { matcher: &matcher, lines: Vec::new(), room: budget };
            // A file that cannot be read to its end still gives what was found.
            _ = self.open_real(path).and_then(|file| searcher.search_file(&matcher, &file, &mut hits));
            let file = (!hits.lines.is_empty()).then(|| within(place, path)).filter(|file| may_read(file))?;
            Some((self.display(&file.named), hits.lines))
        };
        let mut text = String::new();
        for batch in walked.paths.chunks(BATCH) {
            let found: Vec<_> = batch.par_iter().map_init(|| searcher.build(), search_file).flatten_iter().collect();
            let mut lines =
                found.iter().flat_map(|(name, lines)| lines.iter().map(move |line| format!("{name}{line}")));
            if !lines.all(|line| append(&mut text, &line, budget)) {
                return Ok(text + "[There are more matches. Narrow the pattern, the path or the glob.]\n");
            }
        }
        if text.is_empty() {
            text += "[No matches. Ignored and binary files are not searched.]\n";
        }
        Ok(text + &walk_note(&walked))
    }

    fn walk(&self, place: &Place, glob: Option<&str>) -> Result<Walked> {
        let filter = glob.filter(|glob| !glob.is_empty()).map(Filter::new).transpose()?;
        let metadata = self.metadata(place)?;
        if metadata.is_file() {
            return Ok(Walked { paths: vec![place.real.clone()], cut_short: false });
        } else if !metadata.is_dir() {
            return Err(Error::Special(self.display(&place.named)));
        }
        let mut walked = self.files_under(&place.real);
        if let Some(Filter { glob, negated }) = filter {
            // Models write patterns from the folder they name as often as from the workspace.
            let bases = [&place.real, self.root(), Path::new("")];
            let matches = |path: &Path| bases.iter().flat_map(|base| path.strip_prefix(base)).any(|p| glob.is_match(p));
            walked.paths.retain(|path| matches(path) != negated);
        }
        Ok(walked)
    }
}

/// A glob as ripgrep reads it: without a slash it matches names at any depth, and `!` turns it round.
struct Filter {
    glob: GlobMatcher,
    negated: bool,
}

impl Filter {
    fn new(pattern: &str) -> Result<Self> {
        let negated = pattern.strip_prefix('!');
        let text = negated.unwrap_or(pattern);
        let text = if text.contains('/') { text.trim_start_matches("./").to_owned() } else { format!("**/{text}") };
        let text = if text.ends_with('/') { text + "**" } else { text };
        let glob = GlobBuilder::new(&text).literal_separator(true).build();
        let glob = glob.map_err(|error| Error::pattern(pattern, error.kind()))?;
        Ok(Self { glob: glob.compile_matcher(), negated: negated.is_some() })
    }
}

/// Both names of a file that was found under `place`.
fn within(place: &Place, real: &Path) -> Place {
    let below = real.strip_prefix(&place.real).ok().filter(|below| !below.as_os_str().is_empty());
    Place { named: below.map_or_else(|| place.named.clone(), |below| place.named.join(below)), real: real.to_owned() }
}

/// Adds a line if it fits.
fn append(text: &mut String, line: &str, budget: usize) -> bool {
    let fits = text.len() + line.len() < budget;
    if fits {
        text.extend([line, "\n"]);
    }
    fits
}

fn walk_note(walked: &Walked) -> String {
    if walked.cut_short {
        format!("[Only {MAX_FILES} files were looked at. Give a narrower path.]\n")
    } else {
        String::new()
    }
}

/// One file's lines, without its name.
struct Hits<'a> {
    matcher: &'a RegexMatcher,
    lines: Vec<String>,
    room: usize,
}

impl Hits<'_> {
    /// Returns whether there is room for more.
    fn push(&mut self, sign: char, number: Option<u64>, bytes: &[u8], from: usize) -> bool {
        let bytes = bytes.trim_ascii_end();
        let shown = bytes.get(from..bytes.len().min(from + 4 * MAX_LINE_CHARS + 4)).unwrap_or_default();
        let decoded = String::from_utf8_lossy(shown);
        let (text, whole) = clip(&decoded, MAX_LINE_CHARS);
        let (before, after) = (if from > 0 { "…" } else { "" }, if whole { "" } else { "…" });
        let line = format!("{sign}{}{sign}{before}{text}{after}", number.unwrap_or_default());
        self.room = self.room.saturating_sub(line.len());
        self.lines.push(line);
        self.room > 0
    }
}

impl Sink for Hits<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, line: &SinkMatch) -> io::Result<bool> {
        let found = (line.bytes().len() > MAX_LINE_CHARS).then(|| self.matcher.find(line.bytes()).ok()?).flatten();
        let from = found.map_or(0, |found| found.start().saturating_sub(LEAD_BYTES));
        Ok(self.push(':', line.line_number(), line.bytes(), from))
    }

    fn context(&mut self, _: &Searcher, line: &SinkContext) -> io::Result<bool> {
        Ok(self.push('-', line.line_number(), line.bytes(), 0))
    }
}
