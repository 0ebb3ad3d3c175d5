//! The change, divided into tests, source and the rest.

mod additions;
mod attempts;
mod both_texts;
mod hunks;
mod idioms;
mod idle;
mod imports;
mod kind;
mod moved;
mod names;
mod parts;
mod restated;
mod rewrites;
mod role;
mod sought;
mod statements;
mod variants;
mod wording;

use std::ops::Range;

pub(crate) use self::attempts::{Attempt, Strength};
pub(crate) use self::hunks::{Hunk, hunks};
pub(crate) use self::kind::Kind;
pub(crate) use self::parts::{MAX_PARTS, Part};
pub(crate) use self::rewrites::Rewrite;
pub use self::role::may_be_source;
pub(crate) use self::role::{Role, looks_like_test};
pub(crate) use self::variants::Variant;
use crate::ChangedFile;
use crate::syntax::{Function, MAX_PARSED_BYTES, Text};

/// The name and lines of a function, type or constant.
type Definition = (String, Range<usize>);

pub(crate) struct Change {
    pub files: Vec<File>,
}

/// A file that does not exist has an empty text.
pub(crate) struct File {
    pub path: String,
    pub role: Role,
    pub old: Text,
    pub new: Text,
    pub existed: bool,
    pub exists: bool,
}

impl Change {
    /// `scripts` are the files that the checks run by name.
    pub fn read(files: Vec<ChangedFile>, scripts: &[String]) -> Self {
        let changed = files.into_iter().filter(|file| file.old != file.new);
        Self { files: changed.map(|file| File::read(file, scripts)).collect() }
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = &File> {
        self.files.iter().filter(move |file| file.role == role)
    }

    /// The source files in which more changed than comments, layout and tests.
    pub fn sources(&self) -> impl Iterator<Item = &File> {
        self.with_role(Role::Source).filter(|file| file.old.shape != file.new.shape)
    }

    /// The files that hold tests, or held them.
    pub fn tests(&self) -> impl Iterator<Item = &File> {
        self.files.iter().filter(|file| !file.old.tests.is_empty() || !file.new.tests.is_empty())
    }

    /// A path and a line.
    pub fn first_changed_test(&self) -> Option<(&str, usize)> {
        self.tests().find_map(|file| Some((&*file.path, file.test_hunks().first()?.at)))
    }
}

impl File {
    fn read(ChangedFile { path, old, new }: ChangedFile, scripts: &[String]) -> Self {
        let role = Role::of(&path, [old.as_deref(), new.as_deref()], scripts);
        let (existed, exists) = (old.is_some(), new.is_some());
        // Two versions can only be compared if they are read in one way.
        let is_too_large = old.iter().chain(&new).any(|bytes| bytes.len() > MAX_PARSED_BYTES);
        let read = |bytes: Option<Vec<u8>>| {
            let bytes = bytes.unwrap_or_default();
            let mut text = match role {
                Role::Neither => return Text { bytes, ..Text::default() },
                _ if is_too_large => Text::read_by_lines(&path, bytes),
                Role::Source => Text::read_with_conditions(&path, bytes),
                _ => Text::read(&path, bytes),
            };
            if role == Role::Test {
                text.tests = vec![Range { start: 0, end: text.lines.len() }];
            }
            text
        };
        Self { old: read(old), new: read(new), path, role, existed, exists }
    }

    fn function_of(&self, hunk: &Hunk) -> Option<&Function> {
        match (hunk.new.is_empty(), hunk.old.first()) {
            (false, _) => self.new.function_at(hunk.at),
            // What stood after a function was no part of it.
            (true, Some(line)) if self.old.function_at(*line).is_none() => None,
            (true, _) => self.new.function_at(hunk.at.saturating_sub(1)),
        }
    }

    /// The lines of the new version that the change wrote, outside its tests.
    pub fn added_source_lines(&self) -> impl Iterator<Item = usize> {
        hunks(&self.old, &self.new, &|text, line| !text.is_test(line)).into_iter().flat_map(|hunk| hunk.new)
    }

    pub fn test_hunks(&self) -> Vec<Hunk> {
        hunks(&self.old, &self.new, &|text, line| text.is_test(line))
    }

    /// The functions among the tests that are new, or whose code changed.
    pub fn touched_tests(&self) -> impl Iterator<Item = &Function> {
        self.new.functions.iter().filter(|function| {
            let old = self.old.function_named(&function.full_name).map(|old| self.old.code(old.lines.clone()));
            self.new.is_test(function.lines.start) && old != Some(self.new.code(function.lines.clone()))
        })
    }
}

/// The names and lines of the definitions that `text` has and `other` has not.
fn only_in(text: &Text, other: &Text) -> Vec<Definition> {
    let functions = text.functions.iter().filter(|it| other.function_named(&it.full_name).is_none());
    let declarations =
        text.declarations.iter().filter(|it| other.declarations.iter().all(|known| known.name != it.name));
    let functions = functions.map(|it| (it.full_name.clone(), it.lines.clone()));
    declarations.map(|it| (it.name.clone(), it.lines.clone())).chain(functions).collect()
}
