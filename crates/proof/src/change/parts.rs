//! The changed parts of the source.
//!
//! A part is a new function, a hunk elsewhere, or a name whose meaning changed. Other imports, types and constants are
//! not parts: without them code fails to build or behaves the same, and neither says anything about the tests.

use std::collections::HashSet;
use std::ops::Range;

use super::hunks::whole_lines;
use super::idle::is_idle;
use super::names::{Names, Rebinding};
use super::statements::statements;
use super::{Attempt, Change, Definition, File, Hunk, Kind, Strength, Variant, hunks, only_in};
use crate::syntax::{Function, Language, Splice, Text};

/// More than any time limit lets be tried. Each costs a parse of its file.
pub(crate) const MAX_PARTS: usize = 200;
/// How many hunks are joined in search of a piece that parses by itself.
const MAX_JOINED: usize = 8;
/// A hunk of more statements is new code or a rewrite, and is tried only as a whole. Each costs a parse too.
const MAX_STATEMENTS: usize = 30;
/// A shorter body, such as `return 0`, is the same in two functions by chance.
const MIN_MOVED_TOKENS: usize = 8;

pub(crate) struct Part {
    /// Its place in the change's files.
    pub(super) file: usize,
    pub path: String,
    pub lines: Range<usize>,
    pub kind: Kind,
    /// Tried in order, until one builds.
    pub attempts: Vec<Attempt>,
    /// For tests that assert little: it gives a wrong value that such tests accept.
    pub truthy: Option<Attempt>,
    /// If it holds several, each is tried too once a test has noticed the whole.
    pub statements: Vec<Part>,
    /// If no attempt builds, it is a declaration that other parts need, and they speak for it.
    pub may_be_needed: bool,
    /// Empty unless it is tried by putting these back.
    pub(super) hunks: Vec<Hunk>,
    pub(super) hunks_of_function: Vec<Hunk>,
}

impl Change {
    /// At most one more than [`MAX_PARTS`]. In a refactor, putting a part back changes nothing, so parts are broken.
    pub fn parts(&self, is_refactor: bool) -> Vec<Part> {
        let bodies = |text: &Text| -> HashSet<String> {
            text.functions.iter().map(|function| body_of(&text.code(function.body_lines.clone()))).collect()
        };
        // A body that is still in its old function was copied, and the copy is new code.
        let left_behind = |file: &File| -> HashSet<String> {
            let stayed = file.new.functions.iter().filter(|it| file.old.function_named(&it.full_name).is_some());
            &bodies(&file.old) - &stayed.map(|it| body_of(&file.new.code(it.body_lines.clone()))).collect()
        };
        let moved: HashSet<String> = self.sources().flat_map(left_behind).collect();
        let (names, mut parts) = (Names::of(self), Vec::new());
        for (index, file) in self.files.iter().enumerate() {
            let is_renamed = !file.existed && self.sources().any(|old| !old.exists && old.old.shape == file.new.shape);
            if file.exists && !is_renamed && self.sources().any(|source| source.path == file.path) {
                let room = (MAX_PARTS + 1).saturating_sub(parts.len());
                let (gone, added) = (only_in(&file.old, &file.new), only_in(&file.new, &file.old));
                let divider = Divider { change: self, file, index, is_refactor, gone, added };
                parts.extend(divider.parts(&names, &moved, room));
            }
        }
        parts
    }

    pub fn without(&self, part: &Part, attempt: &Attempt) -> Variant {
        let content = self.files[part.file].new.spliced(&attempt.splices);
        Variant { lost_names: attempt.lost_names.clone(), ..Variant::of_file(&part.path, content) }
    }
}

/// A body's first line may hold the function's name too.
fn body_of(code: &str) -> String {
    code.split_once("{ ").filter(|_| code.ends_with("} ")).map_or(code, |(_, body)| body).to_owned()
}

struct Divider<'a> {
    change: &'a Change,
    file: &'a File,
    index: usize,
    is_refactor: bool,
    /// The definitions that only the old version has, and only the new.
    gone: Vec<Definition>,
    added: Vec<Definition>,
}

/// Hunks that can only be put back together: the file does not parse otherwise, or they are the two ends of a move.
struct Piece<'a> {
    hunks: &'a [Hunk],
    parses: bool,
}

impl Divider<'_> {
    fn parts(&self, names: &Names<'_>, moved: &HashSet<String>, room: usize) -> Vec<Part> {
        let File { old, new, .. } = self.file;
        let mut parts = self.new_functions(moved);
        let counts = |text: &Text, line: usize| {
            let apart = if std::ptr::eq(text, old) { &self.gone } else { &self.added };
            !text.is_test(line) && !text.imports.iter().chain(apart.iter().map(|it| &it.1)).any(|it| it.contains(&line))
        };
        // All that a new file of a compiled language does is in its functions.
        let has_statements = self.file.existed || new.language.is_none_or(Language::is_script);
        let all = if has_statements { hunks(old, new, &counts) } else { Vec::new() };
        for piece in self.pieces(&all).take(room) {
            let cut: Vec<Hunk> = piece.hunks.iter().flat_map(|hunk| statements(self.file, hunk)).collect();
            let is_cut = (piece.hunks.len() + 1..=MAX_STATEMENTS).contains(&cut.len());
            let inner: Vec<Piece<'_>> = if is_cut { self.pieces(&cut).collect() } else { Vec::new() };
            let found = match (self.is_refactor, &inner[..]) {
                (_, []) if is_cut => Vec::new(),
                (true, []) => Vec::from_iter(self.breaking(piece.hunks)),
                (true, _) => inner.iter().filter_map(|piece| self.breaking(piece.hunks)).collect(),
                (false, _) => vec![Part { statements: self.statements(&inner, &all), ..self.reverting(&piece, &all) }],
            };
            for part in found {
                if !parts.iter().any(|known| known.lines == part.lines && known.kind == part.kind) {
                    parts.push(part);
                }
            }
        }
        // In a refactor, what was removed cannot be broken.
        let removed = if self.is_refactor { Vec::new() } else { names.removed(self.file, &self.gone) };
        let rebound = [names.swapped_imports(self.file), removed, names.loose_constants(self.file, &self.added)];
        parts.extend(rebound.into_iter().flatten().take(room).filter_map(|it| self.rebinding(it)));
        parts.truncate(room);
        parts.sort_by_key(|part| part.lines.start);
        parts
    }

    fn new_functions(&self, moved: &HashSet<String>) -> Vec<Part> {
        let File { old, new, .. } = self.file;
        let mut parts: Vec<Part> = Vec::new();
        for function in new.functions.iter().filter(|it| old.function_named(&it.full_name).is_none()) {
            let is_inside_last = parts.last().is_some_and(|last| last.lines.contains(&function.lines.start));
            let body = body_of(&new.code(function.body_lines.clone()));
            let is_moved = moved.contains(&body) && body.split(' ').count() > MIN_MOVED_TOKENS;
            let is_carried_along = || self.change.is_in_renamed_holder(self.file, function);
            if !is_inside_last && !is_moved && !new.is_test(function.lines.start) && !is_carried_along() {
                parts.extend(self.emptying(function));
            }
        }
        parts
    }

    /// The pieces of these hunks that may change behaviour.
    fn pieces<'h>(&self, mut hunks: &'h [Hunk]) -> impl Iterator<Item = Piece<'h>> {
        std::iter::from_fn(move || {
            while !hunks.is_empty() {
                let (taken, reverted) = self.first_piece(hunks);
                let piece = hunks.split_off(..taken)?;
                let is_layout = reverted.as_ref().is_some_and(|text| text.shape == self.file.new.shape);
                let is_handed_down = || piece.iter().all(|hunk| self.change.is_handed_down(self.file, hunk));
                if !is_layout && !is_idle(self.file, piece, &self.gone, &self.added) && !is_handed_down() {
                    return Some(Piece { hunks: piece, parses: reverted.is_some() });
                }
            }
            None
        })
    }

    /// How many of the first hunks must be put back together for the file to parse, and that file.
    fn first_piece(&self, hunks: &[Hunk]) -> (usize, Option<Text>) {
        let File { path, new, .. } = self.file;
        let least = if matches!(hunks, [first, second, ..] if self.file.is_move(first, second)) { 2 } else { 1 };
        for count in least..=hunks.len().min(MAX_JOINED) {
            let text = Text::read(path, new.spliced(&self.file.splices(&hunks[..count])));
            if (!text.has_errors || new.has_errors) && open_conditions(&text) == open_conditions(new) {
                return (count, Some(text));
            }
        }
        (1, None)
    }

    fn part(&self, lines: Range<usize>, kind: Kind, attempts: Vec<Attempt>) -> Part {
        let (file, path) = (self.index, self.file.path.clone());
        let (truthy, statements, hunks, hunks_of_function) = Default::default();
        Part { file, path, lines, kind, attempts, truthy, statements, may_be_needed: false, hunks, hunks_of_function }
    }

    fn emptying(&self, function: &Function) -> Option<Part> {
        let truthy = function.stub.as_ref()?.truthy.clone().map(|splice| Attempt::of(vec![splice], Strength::Needed));
        let kind = Kind::Function(function.name.clone());
        Some(Part { truthy, ..self.part(function.lines.clone(), kind, Attempt::emptying(function, Strength::Needed)) })
    }

    fn breaking(&self, piece: &[Hunk]) -> Option<Part> {
        if let Some(function) = self.file.function_of(&piece[0]) {
            return self.emptying(function);
        }
        let part = self.part(span(piece), Kind::Edit, vec![self.file.leaving_out(piece)]);
        piece.iter().any(|hunk| !hunk.new.is_empty()).then_some(Part { may_be_needed: true, ..part })
    }

    fn reverting(&self, Piece { hunks: piece, parses }: &Piece<'_>, all: &[Hunk]) -> Part {
        let function = self.file.function_of(&piece[0]);
        let mut attempts = Vec::from_iter(parses.then(|| self.file.putting_back(piece, &self.gone)));
        let together = self.hunks_of_function(piece, all);
        if let Some(function) = function {
            if together.len() > piece.len() {
                let wider = Some(Kind::EditsTo(function.name.clone()));
                attempts.push(Attempt { wider, ..self.file.putting_back(&together, &self.gone) });
            }
            let wider = || Some(Kind::Function(function.name.clone()));
            let emptied = Attempt::emptying(function, Strength::Reached);
            attempts.extend(emptied.into_iter().map(|it| Attempt { wider: wider(), ..it }));
        }
        let may_be_needed = self.file.new.language.is_some() && function.is_none_or(|it| it.stub.is_none());
        let part = self.part(span(piece), kind_of(piece), attempts);
        Part { may_be_needed, hunks: piece.to_vec(), hunks_of_function: together, ..part }
    }

    /// Those of `all` that are in the same function as `piece`.
    fn hunks_of_function(&self, piece: &[Hunk], all: &[Hunk]) -> Vec<Hunk> {
        let Some(function) = self.file.function_of(&piece[0]) else { return Vec::new() };
        let is_inside =
            |hunk: &&Hunk| self.file.function_of(hunk).is_some_and(|it| function.lines.contains(&it.lines.start));
        all.iter().filter(is_inside).cloned().collect()
    }

    /// A part for each of several statements, but for those that only moved.
    fn statements(&self, pieces: &[Piece<'_>], all: &[Hunk]) -> Vec<Part> {
        let File { old, new, .. } = self.file;
        let removed: HashSet<&str> =
            all.iter().flat_map(|it| &it.old).map(|line| old.lines[*line].code.trim()).collect();
        let added: HashSet<&str> = all.iter().flat_map(|it| &it.new).map(|line| new.lines[*line].code.trim()).collect();
        let has_moved = |hunk: &Hunk| {
            hunk.old.iter().all(|line| added.contains(old.lines[*line].code.trim()))
                && hunk.new.iter().all(|line| removed.contains(new.lines[*line].code.trim()))
        };
        let tried = pieces.iter().filter(|it| pieces.len() > 1 && it.parses && !it.hunks.iter().all(has_moved));
        let part = |Piece { hunks, .. }: &Piece<'_>| {
            let attempts = vec![self.file.putting_back(hunks, &self.gone)];
            let part = self.part(span(hunks), kind_of(hunks), attempts);
            Part { hunks: hunks.to_vec(), hunks_of_function: self.hunks_of_function(hunks, all), ..part }
        };
        tried.map(part).collect()
    }

    fn rebinding(&self, Rebinding { kind, hunk }: Rebinding) -> Option<Part> {
        let File { path, old, new, .. } = self.file;
        let piece = [hunk];
        let [hunk] = &piece;
        let attempts = match kind {
            Kind::Import(_) if self.is_refactor => vec![self.file.leaving_out(&piece)],
            // The last import of a name wins, so the other names of the new one can stay.
            Kind::Import(_) if new.language == Some(Language::Python) && !hunk.old.is_empty() => {
                let at = new.offset(span(&piece).end);
                let again = Splice { bytes: at..at, with: whole_lines(old, hunk.old.iter().copied()) };
                vec![Attempt::of(vec![again], Strength::Needed)]
            }
            Kind::Import(_) => vec![Attempt::of(self.file.splices(&piece), Strength::Needed)],
            _ => {
                let others: Vec<Definition> =
                    self.gone.iter().filter(|it| !hunk.old.contains(&it.1.start)).cloned().collect();
                vec![self.file.putting_back(&piece, &others)]
            }
        };
        let is_layout = Text::read(path, new.spliced(&attempts[0].splices)).shape == new.shape;
        // A finding needs a line that is there.
        let start = hunk.at.min(new.lines.len().saturating_sub(1));
        (!is_layout).then(|| Part { may_be_needed: true, ..self.part(start..span(&piece).end, kind, attempts) })
    }
}

/// How many more `#if` lines there are than `#endif` lines. The parser does not mind a stray one.
fn open_conditions(text: &Text) -> isize {
    text.lines
        .iter()
        .map(|it| isize::from(it.code.starts_with("#if")) - isize::from(it.code.starts_with("#endif")))
        .sum()
}

fn kind_of(piece: &[Hunk]) -> Kind {
    if piece.iter().all(|hunk| hunk.new.is_empty()) { Kind::Removal } else { Kind::Edit }
}

fn span(piece: &[Hunk]) -> Range<usize> {
    let last = piece.iter().flat_map(|hunk| hunk.new.last()).max();
    piece[0].at..last.map_or(piece[0].at, |last| last + 1)
}
