//! The ways to take a part out: putting its old lines back, leaving its lines out, and emptying its function.

use std::collections::BTreeSet;
use std::ops::Range;

use super::hunks::whole_lines;
use super::imports::go_imports;
use super::{Definition, File, Hunk, Kind};
use crate::syntax::{Function, Language, Splice, Text};
use crate::text::words;

#[derive(Clone)]
pub(crate) struct Attempt {
    pub(super) splices: Vec<Splice>,
    pub(super) lost_names: BTreeSet<String>,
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

impl Attempt {
    /// Whatever misses the lines that these splices take out uses them, so no name is excused.
    pub(super) fn of(splices: Vec<Splice>, strength: Strength) -> Self {
        Self { splices, lost_names: BTreeSet::new(), strength, wider: None }
    }

    pub(super) fn emptying(function: &Function, strength: Strength) -> Vec<Self> {
        let empty = function.stub.iter().map(|stub| Self::of(vec![stub.empty.clone()], strength));
        let failing = function.stub.iter().flat_map(|stub| &stub.failing);
        empty.chain(failing.map(|splice| Self::of(vec![splice.clone()], Strength::Reached))).collect()
    }
}

impl File {
    pub(super) fn splices(&self, hunks: &[Hunk]) -> Vec<Splice> {
        hunks.iter().flat_map(|hunk| hunk.reverted(&self.old, &self.new)).collect()
    }

    pub(super) fn leaving_out(&self, hunks: &[Hunk]) -> Attempt {
        let emptied: Vec<Hunk> = hunks.iter().map(|hunk| Hunk { old: Vec::new(), ..hunk.clone() }).collect();
        Attempt::of(self.splices(&emptied), Strength::Needed)
    }

    /// Puts these hunks back, with the imports and the removed definitions that the old lines name.
    pub(super) fn putting_back(&self, hunks: &[Hunk], gone: &[Definition]) -> Attempt {
        let File { old, new, .. } = self;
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
            splices.extend(self.mended_go_imports(&new.spliced(&splices), &is_missed));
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
    fn mended_go_imports(&self, variant: &[u8], is_missed: &dyn Fn(&str) -> bool) -> Vec<Splice> {
        let File { path, old, new, .. } = self;
        let variant = Text::read(path, variant.to_vec());
        let code = variant.code(0..variant.lines.len());
        let mut splices = Vec::new();
        for (line, name, import) in go_imports(new) {
            if name != "_" && !code.contains(&format!("{name} . ")) {
                let lead = if new.written(line).starts_with("import") { "import " } else { "" };
                splices
                    .push(Splice { bytes: new.lines[line].bytes.clone(), with: format!("{lead}_ {import}\n").into() });
            }
        }
        let after_package = new.offset(new.imports.first().map_or(0, |package| package.end));
        for (_, name, import) in go_imports(old).filter(|(_, name, _)| is_missed(name)) {
            splices
                .push(Splice { bytes: after_package..after_package, with: format!("import {name} {import}\n").into() });
        }
        splices
    }
}
