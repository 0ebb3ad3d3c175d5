//! Walks the syntax tree, and parses again wherever text becomes a command.

use std::path::PathBuf;

use brush_parser::ParserOptions;
use brush_parser::ast::{
    self, AndOr, BinaryPredicate, Command, CommandPrefixOrSuffixItem as Item, CompoundCommand, CompoundList,
    ExtendedTestExpr, IoFileRedirectKind, IoFileRedirectTarget, IoRedirect, UnaryPredicate,
};

use super::{MAX_NESTING, Part, Redirect, Script, ShellError, Sight, Word, join, limits};

/// Each `cd` that may fail doubles the folders that a later command may run in.
const MAX_FOLDERS: usize = 16;

type Walked = Result<(), ShellError>;

pub(super) struct Walker {
    pub options: ParserOptions,
    pub script: Script,
    folders: Vec<PathBuf>,
    depth: usize,
}

impl Walker {
    fn new() -> Self {
        // As in `bash -c`, where `!(...)` is a negated subshell.
        let options = ParserOptions { enable_extended_globbing: false, ..ParserOptions::default() };
        Self { options, script: Script::default(), folders: vec![PathBuf::new()], depth: 0 }
    }

    pub fn run(command: &str) -> Result<Script, ShellError> {
        let mut walker = Self::new();
        walker.text(command)?;
        Ok(walker.script)
    }

    /// Takes each line as a script, and passes over those that are not.
    pub fn salvage(command: &str) -> Script {
        let mut walker = Self::new();
        command.lines().for_each(|line| _ = walker.text(line));
        walker.script
    }

    pub fn text(&mut self, text: &str) -> Walked {
        limits::check_text(text)?;
        let tokens = brush_parser::uncached_tokenize_str(text, &self.options.tokenizer_options())
            .map_err(|error| ShellError::Syntax(error.to_string()))?;
        limits::check_tokens(&tokens)?;
        let program = brush_parser::parse_tokens(&tokens, &self.options)
            .map_err(|error| ShellError::Syntax(error.to_string()))?;
        self.nested(|walker| program.complete_commands.iter().try_for_each(|list| walker.list(list)))
    }

    pub fn nested(&mut self, walk: impl FnOnce(&mut Self) -> Walked) -> Walked {
        if self.depth > MAX_NESTING {
            return Err(ShellError::TooDeep);
        }
        self.depth += 1;
        let walked = walk(self);
        self.depth -= 1;
        walked
    }

    pub fn in_subshell(&mut self, walk: impl FnOnce(&mut Self) -> Walked) -> Walked {
        let folders = self.folders.clone();
        let walked = walk(self);
        self.folders = folders;
        walked
    }

    pub fn lose_sight(&mut self, sight: Sight) {
        self.script.sight = self.script.sight.max(sight);
    }

    pub fn change_folder(&mut self, target: &str) {
        self.folders = self.folders.iter().map(|folder| join(folder, target)).collect();
    }

    fn may_also_be_in(&mut self, folders: &[PathBuf]) {
        for folder in folders {
            if self.folders.len() >= MAX_FOLDERS {
                return self.lose_sight(Sight::Hazy);
            }
            if !self.folders.contains(folder) {
                self.folders.push(folder.clone());
            }
        }
    }

    fn list(&mut self, list: &CompoundList) -> Walked {
        for ast::CompoundListItem(chain, _) in &list.0 {
            // Only `&&` proves that a `cd` before it succeeded.
            let mut earlier = self.folders.clone();
            self.pipeline(&chain.first)?;
            for link in &chain.additional {
                let (AndOr::And(pipeline) | AndOr::Or(pipeline)) = link;
                if matches!(link, AndOr::Or(_)) {
                    self.may_also_be_in(&earlier);
                }
                let unseen: Vec<_> = self.folders.iter().filter(|folder| !earlier.contains(folder)).cloned().collect();
                earlier.extend(unseen);
                earlier.truncate(MAX_FOLDERS + 1);
                self.pipeline(pipeline)?;
            }
            self.may_also_be_in(&earlier);
        }
        Ok(())
    }

    fn pipeline(&mut self, pipeline: &ast::Pipeline) -> Walked {
        match pipeline.seq.as_slice() {
            [only] if !pipeline.bang => self.command(only),
            all => all.iter().try_for_each(|command| self.in_subshell(|walker| walker.command(command))),
        }
    }

    fn command(&mut self, command: &Command) -> Walked {
        match command {
            Command::Simple(simple) => self.simple(simple),
            Command::Compound(compound, redirects) => self.redirects(redirects).and_then(|()| self.compound(compound)),
            Command::ExtendedTest(test, redirects) => self.redirects(redirects).and_then(|()| self.test(&test.expr)),
            Command::Function(function) => {
                // From here on a name may mean something else.
                self.lose_sight(Sight::Hazy);
                self.script.functions.push(function.fname.value.clone());
                self.redirects(&function.body.1).and_then(|()| self.compound(&function.body.0))
            }
        }
    }

    fn compound(&mut self, compound: &CompoundCommand) -> Walked {
        match compound {
            CompoundCommand::BraceGroup(group) => self.list(&group.list),
            CompoundCommand::Subshell(subshell) => self.in_subshell(|walker| walker.list(&subshell.list)),
            CompoundCommand::Coprocess(coprocess) => {
                self.lose_sight(Sight::Hazy);
                self.command(&coprocess.body)
            }
            CompoundCommand::Arithmetic(arithmetic) => self.arithmetic(&arithmetic.expr.value),
            CompoundCommand::ArithmeticForClause(clause) => {
                let mut expressions = [&clause.initializer, &clause.condition, &clause.updater].into_iter().flatten();
                expressions.try_for_each(|expression| self.arithmetic(&expression.value))?;
                self.list(&clause.body.list)
            }
            CompoundCommand::ForClause(clause) => {
                self.words(clause.values.iter().flatten())?;
                let mut part = self.new_part();
                part.assign(Word::unknown(&format!("{}=", clause.variable_name)));
                self.finish(part, None)?;
                self.list(&clause.body.list)
            }
            CompoundCommand::CaseClause(clause) => {
                self.words([&clause.value])?;
                clause.cases.iter().try_for_each(|case| {
                    self.words(&case.patterns)?;
                    case.cmd.iter().try_for_each(|list| self.list(list))
                })
            }
            CompoundCommand::IfClause(clause) => {
                let elses = clause.elses.iter().flatten().flat_map(|other| other.condition.iter().chain([&other.body]));
                [&clause.condition, &clause.then].into_iter().chain(elses).try_for_each(|list| self.list(list))
            }
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => {
                self.list(&clause.0).and_then(|()| self.list(&clause.1.list))
            }
        }
    }

    fn test(&mut self, test: &ExtendedTestExpr) -> Walked {
        use BinaryPredicate::*;
        match test {
            ExtendedTestExpr::And(left, right) | ExtendedTestExpr::Or(left, right) => {
                self.test(left).and_then(|()| self.test(right))
            }
            ExtendedTestExpr::Not(inner) | ExtendedTestExpr::Parenthesized(inner) => self.test(inner),
            ExtendedTestExpr::UnaryTest(UnaryPredicate::ShellVariableIsSetAndAssigned, name) => {
                self.arithmetic(&name.value)
            }
            ExtendedTestExpr::UnaryTest(_, word) => self.words([word]),
            ExtendedTestExpr::BinaryTest(
                ArithmeticEqualTo
                | ArithmeticNotEqualTo
                | ArithmeticLessThan
                | ArithmeticLessThanOrEqualTo
                | ArithmeticGreaterThan
                | ArithmeticGreaterThanOrEqualTo,
                left,
                right,
            ) => self.arithmetic(&left.value).and_then(|()| self.arithmetic(&right.value)),
            ExtendedTestExpr::BinaryTest(_, left, right) => self.words([left, right]),
        }
    }

    fn words<'a>(&mut self, words: impl IntoIterator<Item = &'a ast::Word>) -> Walked {
        words.into_iter().try_for_each(|word| self.word(&word.value).map(drop))
    }

    fn new_part(&self) -> Part {
        Part { folders: self.folders.clone(), ..Part::default() }
    }

    fn simple(&mut self, simple: &ast::SimpleCommand) -> Walked {
        let mut part = self.new_part();
        let mut input = None;
        let name = simple.word_or_name.clone().map(Item::Word);
        let prefix = simple.prefix.iter().flat_map(|prefix| &prefix.0);
        for item in prefix.chain(&name).chain(simple.suffix.iter().flat_map(|suffix| &suffix.0)) {
            match item {
                Item::IoRedirect(redirect) => input = self.redirect(redirect)?.or(input),
                Item::Word(word) => part.words.push(self.word(&word.value)?),
                Item::AssignmentWord(assignment, word) => {
                    let is_plain = matches!(assignment.name, ast::AssignmentName::VariableName(_))
                        && matches!(assignment.value, ast::AssignmentValue::Scalar(_));
                    if !is_plain {
                        self.arithmetic(&word.value)?;
                    }
                    let word = self.word(&word.value)?;
                    if part.words.is_empty() { part.assign(word) } else { part.words.push(word) }
                }
                Item::ProcessSubstitution(_, subshell) => {
                    self.in_subshell(|walker| walker.list(&subshell.list))?;
                    part.words.push(Word::literal("/dev/fd/63"));
                }
            }
        }
        self.finish(part, input)
    }

    fn redirects(&mut self, redirects: &Option<ast::RedirectList>) -> Walked {
        redirects.iter().flat_map(|list| &list.0).try_for_each(|redirect| self.redirect(redirect).map(drop))
    }

    /// Returns the text that a here-document or here-string feeds to the command.
    fn redirect(&mut self, redirect: &IoRedirect) -> Result<Option<Word>, ShellError> {
        let (target, kind) = match redirect {
            IoRedirect::HereString(_, word) => return self.word(&word.value).map(Some),
            IoRedirect::HereDocument(_, here) if here.requires_expansion => {
                return self.document(&here.doc.value.replace("$\\\n", "$")).map(Some);
            }
            IoRedirect::HereDocument(_, here) => return Ok(Some(Word::literal(&here.doc.value))),
            IoRedirect::File(_, _, IoFileRedirectTarget::Fd(_)) => return Ok(None),
            IoRedirect::File(_, _, IoFileRedirectTarget::ProcessSubstitution(_, subshell)) => {
                return self.in_subshell(|walker| walker.list(&subshell.list)).map(|()| None);
            }
            IoRedirect::File(_, _, IoFileRedirectTarget::Duplicate(word))
                if word.value.chars().all(|c| c.is_ascii_digit() || c == '-') =>
            {
                return Ok(None);
            }
            IoRedirect::File(_, kind, IoFileRedirectTarget::Filename(word) | IoFileRedirectTarget::Duplicate(word)) => {
                (word, kind)
            }
            IoRedirect::OutputAndError(word, _) => (word, &IoFileRedirectKind::Write),
        };
        let target = self.word(&target.value)?;
        let ways: &[bool] = match kind {
            IoFileRedirectKind::Read | IoFileRedirectKind::DuplicateInput => &[false],
            IoFileRedirectKind::ReadAndWrite => &[false, true],
            _ => &[true],
        };
        for &writes in ways {
            self.script.redirects.push(Redirect { target: target.clone(), writes, folders: self.folders.clone() });
        }
        Ok(None)
    }
}
