//! The changed parts of the source, and the ways to take each one out.
//!
//! A part is a new function, or a hunk elsewhere. Imports, new types and constants, and removed definitions are not
//! parts: without them code fails to build or behaves the same, and neither says anything about the tests.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use super::hunks::whole_lines;
use super::idle::is_idle;
use super::{Change, File, Hunk, Variant, hunks};
use crate::syntax::{Function, Language, Splice, Text};
use crate::words;

/// More than any time limit lets be tried. Each costs a parse of its file.
pub(crate) const MAX_PARTS: usize = 200;
/// How many hunks are joined in search of a piece that parses by itself.
const MAX_JOINED: usize = 8;
/// A shorter body, such as `return 0`, is the same in two functions by chance.
const MIN_MOVED_TOKENS: usize = 8;

pub(crate) struct Part {
    /// Its place in the change's files.
    file: usize,
    pub path: String,
    pub lines: Range<usize>,
    pub kind: Kind,
    /// Tried in order, until one builds.
    pub attempts: Vec<Attempt>,
    /// For tests that assert little: it gives a wrong value that such tests accept.
    pub truthy: Option<Attempt>,
    /// If no attempt builds, it is a declaration that other parts need, and they speak for it.
    pub may_be_needed: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Kind {
    Edit,
    Removal,
    Function(String),
    /// All the edits to that function.
    EditsTo(String),
}

#[derive(Clone)]
pub(crate) struct Attempt {
    splices: Vec<Splice>,
    lost_names: BTreeSet<String>,
    pub strength: Strength,
    /// What it takes out, if that is more than its part.
    pub wider: Option<Kind>,
}

/// What a failure shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Strength {
    /// A test runs the function that holds the part.
    Reached,
    /// A test depends on the part.
    Needed,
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
        let mut parts = Vec::new();
        for (index, file) in self.files.iter().enumerate() {
            let is_renamed = !file.existed && self.sources().any(|old| !old.exists && old.old.shape == file.new.shape);
            if file.exists && !is_renamed && self.sources().any(|source| source.path == file.path) {
                let room = (MAX_PARTS + 1).saturating_sub(parts.len());
                parts.extend(Divider { file, index, is_refactor }.parts(&moved, room));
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
    file: &'a File,
    index: usize,
    is_refactor: bool,
}

impl Divider<'_> {
    fn parts(&self, moved: &HashSet<String>, room: usize) -> Vec<Part> {
        let File { old, new, .. } = self.file;
        let (gone, added) = (only_in(old, new), only_in(new, old));
        let mut parts: Vec<Part> = Vec::new();
        for function in new.functions.iter().filter(|it| old.function_named(&it.full_name).is_none()) {
            let is_inside_last = parts.last().is_some_and(|last| last.lines.contains(&function.lines.start));
            let body = body_of(&new.code(function.body_lines.clone()));
            let is_moved = moved.contains(&body) && body.split(' ').count() > MIN_MOVED_TOKENS;
            if !is_inside_last && !is_moved && !new.is_test(function.lines.start) {
                parts.extend(self.emptying(function));
            }
        }

        let counts = |text: &Text, line: usize| {
            let apart = if std::ptr::eq(text, old) { &gone } else { &added };
            !text.is_test(line) && !text.imports.iter().chain(apart.iter().map(|it| &it.1)).any(|it| it.contains(&line))
        };
        // All that a new file of a compiled language does is in its functions.
        let has_statements = self.file.existed || new.language.is_none_or(Language::is_script);
        let all = if has_statements { hunks(old, new, &counts) } else { Vec::new() };
        let mut rest = &all[..];
        while !rest.is_empty() && parts.len() < room {
            let (taken, reverted) = self.first_piece(rest);
            let (piece, later) = rest.split_at(taken);
            rest = later;
            if reverted.as_ref().is_some_and(|text| text.shape == new.shape) || is_idle(self.file, piece, &gone, &added)
            {
                continue;
            }
            let part = match self.is_refactor {
                true => self.breaking(piece),
                false => Some(self.reverting(piece, reverted.is_some(), &all, &gone)),
            };
            parts.extend(
                part.filter(|part| !parts.iter().any(|known| known.lines == part.lines && known.kind == part.kind)),
            );
        }
        parts.truncate(room);
        parts.sort_by_key(|part| part.lines.start);
        parts
    }

    /// How many of the first hunks must be put back together for the file to parse, and that file.
    fn first_piece(&self, hunks: &[Hunk]) -> (usize, Option<Text>) {
        let File { path, new, .. } = self.file;
        for count in 1..=hunks.len().min(MAX_JOINED) {
            let text = Text::read(path, new.spliced(&self.splices(&hunks[..count])));
            if !text.has_errors || new.has_errors {
                return (count, Some(text));
            }
        }
        (1, None)
    }

    fn splices(&self, hunks: &[Hunk]) -> Vec<Splice> {
        hunks.iter().flat_map(|hunk| hunk.reverted(&self.file.old, &self.file.new)).collect()
    }

    fn part(&self, lines: Range<usize>, kind: Kind, attempts: Vec<Attempt>) -> Part {
        let path = self.file.path.clone();
        Part { file: self.index, path, lines, kind, attempts, truthy: None, may_be_needed: false }
    }

    fn emptying(&self, function: &Function) -> Option<Part> {
        let stub = function.stub.as_ref()?;
        let kind = Kind::Function(function.name.clone());
        let part = self.part(function.lines.clone(), kind, stubs(function, Strength::Needed));
        Some(Part { truthy: stub.truthy.as_ref().map(|splice| stubbed(splice, Strength::Needed)), ..part })
    }

    fn breaking(&self, piece: &[Hunk]) -> Option<Part> {
        if let Some(function) = self.file.function_of(&piece[0]) {
            return self.emptying(function);
        }
        let emptied: Vec<Hunk> = piece.iter().map(|hunk| Hunk { old: Vec::new(), ..hunk.clone() }).collect();
        // Whatever misses these lines uses them.
        let attempt = Attempt {
            splices: self.splices(&emptied),
            lost_names: BTreeSet::new(),
            strength: Strength::Needed,
            wider: None,
        };
        let part = Part { may_be_needed: true, ..self.part(span(piece), Kind::Removal, vec![attempt]) };
        piece.iter().any(|hunk| !hunk.new.is_empty()).then_some(Part { kind: Kind::Edit, ..part })
    }

    fn reverting(&self, piece: &[Hunk], parses: bool, all: &[Hunk], gone: &[(String, Range<usize>)]) -> Part {
        let function = self.file.function_of(&piece[0]);
        let mut attempts: Vec<Attempt> = parses.then(|| self.attempt(piece, gone)).into_iter().collect();
        if let Some(function) = function {
            let is_inside =
                |hunk: &&Hunk| self.file.function_of(hunk).is_some_and(|it| function.lines.contains(&it.lines.start));
            let together: Vec<Hunk> = all.iter().filter(is_inside).cloned().collect();
            if together.len() > piece.len() {
                let wider = Some(Kind::EditsTo(function.name.clone()));
                attempts.push(Attempt { wider, ..self.attempt(&together, gone) });
            }
            let wider = || Some(Kind::Function(function.name.clone()));
            attempts.extend(stubs(function, Strength::Reached).into_iter().map(|it| Attempt { wider: wider(), ..it }));
        }
        let kind = if piece.iter().all(|hunk| hunk.new.is_empty()) { Kind::Removal } else { Kind::Edit };
        let may_be_needed = self.file.new.language.is_some() && function.is_none_or(|it| it.stub.is_none());
        Part { may_be_needed, ..self.part(span(piece), kind, attempts) }
    }

    /// Puts these hunks back, with the imports and the removed definitions that the old lines name.
    fn attempt(&self, hunks: &[Hunk], gone: &[(String, Range<usize>)]) -> Attempt {
        let File { old, new, .. } = self.file;
        let words_in = |text: &Text, lines: Vec<usize>| -> BTreeSet<String> {
            lines.iter().flat_map(|line| words(&text.lines[*line].code)).map(str::to_owned).collect()
        };
        let wanted = words_in(old, hunks.iter().flat_map(|hunk| hunk.old.clone()).collect());
        let lost_names = words_in(new, hunks.iter().flat_map(|hunk| hunk.new.clone()).collect());
        let mut splices = self.splices(hunks);
        let insert = |line: usize, lines: &Range<usize>| Splice {
            bytes: new.offset(line)..new.offset(line),
            with: whole_lines(old, lines.clone()),
        };

        let after_imports = new.imports.last().map_or(0, |last| last.end);
        let imported = words_in(new, new.imports.iter().cloned().flatten().collect());
        let is_missed = |name: &str| wanted.contains(name) && !imported.contains(name);
        if new.language == Some(Language::Go) {
            splices.extend(self.go_imports(&new.spliced(&splices), &is_missed));
        } else {
            let missed = old.imports.iter().filter(|lines| words(&old.code((*lines).clone())).any(is_missed));
            splices.extend(missed.map(|lines| insert(after_imports, lines)));
        }
        // C wants a definition before its use, and Python runs the file from the top.
        let is_ordered = matches!(new.language, Some(Language::C | Language::Cpp | Language::Python));
        let first_changed = new.functions.iter().find(|it| it.lines.end > hunks[0].at && it.full_name == it.name);
        let place = first_changed.filter(|_| is_ordered).map_or(new.lines.len(), |it| it.lines.start);
        let mut restored: Vec<&Range<usize>> = Vec::new();
        for (_, lines) in gone.iter().filter(|(name, _)| wanted.contains(name)) {
            if !restored.iter().any(|known| known.contains(&lines.start)) {
                restored.push(lines);
                splices.insert(0, insert(place, lines));
            }
        }
        Attempt { splices, lost_names: &lost_names | &wanted, strength: Strength::Needed, wider: None }
    }

    /// Go refuses an import that is not used, so those are blanked, and the old ones that are missed come back.
    fn go_imports(&self, variant: &[u8], is_missed: &dyn Fn(&str) -> bool) -> Vec<Splice> {
        let File { path, old, new, .. } = self.file;
        let variant = Text::read(path, variant.to_vec());
        let code = variant.code(0..variant.lines.len());
        let mut splices = Vec::new();
        for (line, name, import) in go_imports_of(new) {
            if name != "_" && !code.contains(&format!("{name} . ")) {
                let lead = if new.written(line).starts_with("import") { "import " } else { "" };
                splices
                    .push(Splice { bytes: new.lines[line].bytes.clone(), with: format!("{lead}_ {import}\n").into() });
            }
        }
        let after_package = new.offset(new.imports.first().map_or(0, |package| package.end));
        for (_, name, import) in go_imports_of(old).filter(|(_, name, _)| is_missed(name)) {
            splices
                .push(Splice { bytes: after_package..after_package, with: format!("import {name} {import}\n").into() });
        }
        splices
    }
}

/// The line, the name and the quoted path of each import.
fn go_imports_of(text: &Text) -> impl Iterator<Item = (usize, String, String)> {
    text.imports.iter().cloned().flatten().filter_map(|line| {
        let tokens: Vec<&str> = text.lines[line].code.split_whitespace().filter(|it| *it != "import").collect();
        let import = tokens.last().filter(|last| last.starts_with('"'))?;
        let is_version = |word: &str| word.strip_prefix('v').is_some_and(|it| it.parse::<u32>().is_ok());
        let name = if tokens.len() > 1 { tokens[0] } else { words(import).filter(|it| !is_version(it)).last()? };
        Some((line, name.to_owned(), (*import).to_owned()))
    })
}

fn stubbed(splice: &Splice, strength: Strength) -> Attempt {
    Attempt { splices: vec![splice.clone()], lost_names: BTreeSet::new(), strength, wider: None }
}

fn stubs(function: &Function, strength: Strength) -> Vec<Attempt> {
    let empty = function.stub.iter().map(|stub| stubbed(&stub.empty, strength));
    let failing = function.stub.iter().flat_map(|stub| &stub.failing).map(|it| stubbed(it, Strength::Reached));
    empty.chain(failing).collect()
}

fn span(piece: &[Hunk]) -> Range<usize> {
    let last = piece.iter().flat_map(|hunk| hunk.new.last()).max();
    piece[0].at..last.map_or(piece[0].at, |last| last + 1)
}

/// The names and lines of the definitions that `text` has and `other` has not.
fn only_in(text: &Text, other: &Text) -> Vec<(String, Range<usize>)> {
    let functions = text.functions.iter().filter(|it| other.function_named(&it.full_name).is_none());
    let declarations =
        text.declarations.iter().filter(|it| other.declarations.iter().all(|known| known.name != it.name));
    let functions = functions.map(|it| (it.full_name.clone(), it.lines.clone()));
    declarations.map(|it| (it.name.clone(), it.lines.clone())).chain(functions).collect()
}
