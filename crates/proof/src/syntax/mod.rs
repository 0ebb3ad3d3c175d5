//! One version of a file, read as code: its lines without comments, its functions and its tests.

mod bindings;
mod conditions;
mod flow;
mod guards;
mod language;
mod nodes;
mod outline;
mod patterns;
mod plain;
mod sought;
mod stub;
mod tokens;

use std::ops::Range;

pub(crate) use self::conditions::Condition;
pub(crate) use self::flow::Flow;
pub(crate) use self::guards::Guard;
pub(crate) use self::language::Language;
pub(crate) use self::sought::Sought;
pub(crate) use self::stub::Stub;

/// Each changed part costs a parse of its file. A larger file is generated, or is data.
pub(crate) const MAX_PARSED_BYTES: usize = 512 << 10;

/// Lines count from 0, and a range of them leaves out its end.
#[derive(Default)]
pub(crate) struct Text {
    pub bytes: Vec<u8>,
    /// `None` if no parser read it.
    pub language: Option<Language>,
    pub has_errors: bool,
    pub lines: Vec<Line>,
    /// Equal for two versions that differ only in comments, layout, types that are not run, and tests.
    pub shape: u64,
    /// Outer ones before those inside them.
    pub functions: Vec<Function>,
    /// Types, classes and constants at the top of the file.
    pub declarations: Vec<Declaration>,
    pub imports: Vec<Range<usize>>,
    pub tests: Vec<Range<usize>>,
    pub literals: Vec<Literal>,
    /// Taken when something equals a literal.
    pub guards: Vec<Guard>,
    /// Taken when something is above or below one.
    pub ranges: Vec<Guard>,
    pub sought: Vec<Sought>,
}

pub(crate) struct Line {
    /// With its line end.
    pub bytes: Range<usize>,
    /// Its tokens, with a space after each. Empty for a comment or a blank line.
    pub code: String,
    starts_statement: bool,
}

pub(crate) struct Function {
    /// With the types and functions around it, as in `Parser.next`.
    pub full_name: String,
    pub name: String,
    /// With its decorators and attributes.
    pub lines: Range<usize>,
    pub body_lines: Range<usize>,
    /// `None` if its body does nothing, or cannot be left early.
    pub stub: Option<Stub>,
}

pub(crate) struct Declaration {
    pub name: String,
    pub lines: Range<usize>,
    /// A constant or a variable, and not a type.
    pub is_value: bool,
}

pub(crate) struct Literal {
    pub line: usize,
    /// A number as it is written, or a string's content after one `"`.
    pub value: String,
}

/// Replaces some bytes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Splice {
    pub bytes: Range<usize>,
    pub with: Vec<u8>,
}

impl Text {
    /// Without `guards`, `ranges` and `sought`, which no test file and no variant needs.
    pub fn read(path: &str, bytes: Vec<u8>) -> Self {
        Self::parsed(path, bytes, Language::of(path)).0
    }

    pub fn read_by_lines(path: &str, bytes: Vec<u8>) -> Self {
        Self::parsed(path, bytes, None).0
    }

    pub fn read_with_conditions(path: &str, bytes: Vec<u8>) -> Self {
        let (mut text, tree) = Self::parsed(path, bytes, Language::of(path));
        if let Some(root) = tree.as_ref().map(tree_sitter::Tree::root_node) {
            (text.ranges, text.guards) = guards::read(&text.bytes, root).into_iter().partition(|it| it.is_range);
            text.sought = sought::read(&text.bytes, root);
        }
        text
    }

    fn parsed(path: &str, bytes: Vec<u8>, language: Option<Language>) -> (Self, Option<tree_sitter::Tree>) {
        let mut start = 0;
        let line = |line: &[u8]| {
            start += line.len();
            Line { bytes: start - line.len()..start, code: String::new(), starts_statement: false }
        };
        let lines = bytes.split_inclusive(|byte| *byte == b'\n').map(line).collect();
        let language = language.filter(|_| bytes.len() <= MAX_PARSED_BYTES);
        let tree = language.and_then(|language| language.parse(&bytes));
        let mut text = Self { bytes, lines, ..Self::default() };
        match language.zip(tree.as_ref()) {
            Some((language, tree)) => {
                text.language = Some(language);
                text.has_errors = tree.root_node().has_error();
                outline::read(&mut text, language, tree.root_node());
                tokens::read(&mut text, language, tree.root_node());
            }
            None => plain::read(&mut text, path),
        }
        (text, tree)
    }

    pub fn line_bytes(&self, line: usize) -> &[u8] {
        &self.bytes[self.lines[line].bytes.clone()]
    }

    /// The line as it is written, without its indentation.
    pub fn written(&self, line: usize) -> String {
        String::from_utf8_lossy(self.line_bytes(line)).trim().to_owned()
    }

    /// The tokens of these lines, whatever their layout.
    pub fn code(&self, lines: Range<usize>) -> String {
        self.lines[lines].iter().map(|line| line.code.trim_start()).collect()
    }

    pub fn indent(&self, line: usize) -> usize {
        self.line_bytes(line).iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count()
    }

    /// Or an entry of a table. With no parser, only a blank line before it says so.
    pub fn starts_statement(&self, line: usize) -> bool {
        self.lines[line].starts_statement || (self.language.is_none() && line > 0 && self.written(line - 1).is_empty())
    }

    /// The first of `lines` at whose end every bracket that they opened is closed.
    pub fn closing_line(&self, mut lines: impl Iterator<Item = usize>) -> Option<usize> {
        let mut depth = 0;
        lines.find(|line| {
            for token in self.lines[*line].code.split(' ') {
                depth += i32::from(matches!(token, "(" | "[" | "{")) - i32::from(matches!(token, ")" | "]" | "}"));
            }
            depth <= 0
        })
    }

    pub fn is_test(&self, line: usize) -> bool {
        self.tests.iter().any(|test| test.contains(&line))
    }

    /// Whether it has a line that is written so.
    pub fn holds(&self, written: &str) -> bool {
        (0..self.lines.len()).any(|line| self.written(line) == written)
    }

    /// Whether this literal is written outside the tests.
    pub fn source_holds(&self, value: &str) -> bool {
        self.literals.iter().any(|it| it.value == value && !self.is_test(it.line))
    }

    pub fn literals_on(&self, line: usize) -> impl Iterator<Item = &Literal> {
        self.literals[self.literals.partition_point(|it| it.line < line)..].iter().take_while(move |it| it.line == line)
    }

    /// What the line says after its code.
    pub fn comment(&self, line: usize) -> String {
        let written = self.written(line);
        let after = |rest: &str, token: &str| rest.find(token).map_or(rest.len(), |at| at + token.len());
        self.lines[line].code.split_whitespace().fold(&*written, |rest, token| &rest[after(rest, token)..]).to_owned()
    }

    /// The tokens up to its body.
    pub fn header_of(&self, function: &Function) -> String {
        let has_brace = self.language != Some(Language::Python);
        let end = (function.body_lines.start + usize::from(has_brace)).max(function.lines.start + 1);
        self.code(function.lines.start..end.min(function.lines.end))
    }

    /// The innermost one.
    pub fn function_at(&self, line: usize) -> Option<&Function> {
        self.functions.iter().rfind(|function| function.lines.contains(&line))
    }

    pub fn function_named(&self, full_name: &str) -> Option<&Function> {
        self.functions.iter().find(|function| function.full_name == full_name)
    }

    /// Where line `line` starts, or the end of the file.
    pub fn offset(&self, line: usize) -> usize {
        self.lines.get(line).map_or(self.bytes.len(), |line| line.bytes.start)
    }

    /// The file with these splices, which must not overlap.
    pub fn spliced(&self, splices: &[Splice]) -> Vec<u8> {
        let mut splices: Vec<&Splice> = splices.iter().collect();
        splices.sort_by_key(|splice| (splice.bytes.start, splice.bytes.end));
        let (mut result, mut done) = (Vec::with_capacity(self.bytes.len()), 0);
        for Splice { bytes, with } in splices {
            result.extend(&self.bytes[done..bytes.start.max(done)]);
            if bytes.start == self.bytes.len() && !result.is_empty() && !result.ends_with(b"\n") {
                result.push(b'\n');
            }
            result.extend(with);
            done = done.max(bytes.end);
        }
        result.extend(&self.bytes[done..]);
        result
    }
}
