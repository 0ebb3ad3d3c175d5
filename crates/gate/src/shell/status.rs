//! Whether a command's exit code can depend on the work that it is meant to check. Pipelines count as with `pipefail`.

use brush_parser::ParserOptions;
use brush_parser::ast::{
    AndOr, AndOrList, Command, CommandPrefixOrSuffixItem as Item, CompoundCommand, CompoundList, CompoundListItem,
    Pipeline, SeparatorOperator, SimpleCommand,
};

use super::{analyse, limits};
use crate::lists::is_among;

/// These succeed whatever the work is like.
const ALWAYS_SUCCEED: &str = "true : echo printf sleep pwd date cd export set unset wait sync whoami uname clear";
/// These fail only if a file is missing. They can be a check, but after another command they hide its result.
const BARELY_FAIL: &str = "cat ls head tail tee wc sort rm touch mkdir cp mv popd kill pkill deactivate";
const GIT_REPORTS: &str = "status log diff show branch stash";

/// How far an exit code depends on the work.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Says {
    Nothing,
    Little,
    Something,
}

/// Why a command that exits 0 would do so on any code.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum CannotFail {
    #[error("it runs nothing that could fail")]
    NothingRuns,
    #[error("`||` turns its failure into success")]
    Rescued,
    #[error("`&` leaves it running, and its exit code is lost")]
    InBackground,
    #[error("its exit code is that of a later command")]
    Overwritten,
}

/// `None` if it can fail, or if its text does not tell.
pub fn cannot_fail(command: &str) -> Option<CannotFail> {
    // This also keeps the parser to input that it can take.
    analyse(command).ok()?;
    let judge = || {
        let mut judge = Judge::default();
        let says = judge.text(command);
        let is_hidden = says == Says::Nothing || (says == Says::Little && judge.lost.is_some());
        Ok((is_hidden && !judge.may_leave).then(|| judge.lost.unwrap_or(CannotFail::NothingRuns)))
    };
    limits::on_a_deep_stack(judge).ok().flatten()
}

#[derive(Default)]
struct Judge {
    /// How the first result that mattered was lost.
    lost: Option<CannotFail>,
    stops_at_errors: bool,
    /// It may end early with a code other than 0.
    may_leave: bool,
}

impl Judge {
    fn text(&mut self, text: &str) -> Says {
        let options = ParserOptions { enable_extended_globbing: false, ..ParserOptions::default() };
        let tokens = brush_parser::uncached_tokenize_str(text, &options.tokenizer_options()).ok();
        match tokens.and_then(|tokens| brush_parser::parse_tokens(&tokens, &options).ok()) {
            Some(program) => self.items(program.complete_commands.iter().flat_map(|list| &list.0)),
            None => Says::Something,
        }
    }

    fn list(&mut self, list: &CompoundList) -> Says {
        self.items(list.0.iter())
    }

    fn items<'a>(&mut self, items: impl Iterator<Item = &'a CompoundListItem>) -> Says {
        let mut last = Says::Nothing;
        for CompoundListItem(chain, separator) in items {
            self.lose(last, CannotFail::Overwritten);
            last = self.chain(chain);
            if matches!(separator, SeparatorOperator::Async) {
                self.lose(last, CannotFail::InBackground);
                last = Says::Nothing;
            }
            self.may_leave |= self.stops_at_errors && last == Says::Something;
        }
        last
    }

    fn lose(&mut self, says: Says, how: CannotFail) {
        if says == Says::Something {
            self.lost.get_or_insert(how);
        }
    }

    fn chain(&mut self, chain: &AndOrList) -> Says {
        let mut says = self.pipeline(&chain.first);
        for link in &chain.additional {
            says = match link {
                AndOr::And(next) => says.max(self.pipeline(next)),
                AndOr::Or(next) => {
                    let both = says.min(self.pipeline(next));
                    if both < says {
                        self.lose(says, CannotFail::Rescued);
                    }
                    both
                }
            };
        }
        says
    }

    fn pipeline(&mut self, pipeline: &Pipeline) -> Says {
        pipeline.seq.iter().map(|command| self.command(command)).max().unwrap_or(Says::Nothing)
    }

    fn command(&mut self, command: &Command) -> Says {
        match command {
            Command::Simple(simple) => self.simple(simple),
            Command::Compound(CompoundCommand::BraceGroup(group), _) => self.list(&group.list),
            Command::Compound(CompoundCommand::Subshell(subshell), _) => self.list(&subshell.list),
            Command::Compound(CompoundCommand::ForClause(clause), _) => self.list(&clause.body.list),
            Command::Compound(CompoundCommand::IfClause(clause), _) => {
                let condition = self.list(&clause.condition);
                self.lose(condition, CannotFail::Overwritten);
                let branches = [&clause.then].into_iter().chain(clause.elses.iter().flatten().map(|other| &other.body));
                branches.map(|branch| self.list(branch)).max().unwrap_or(Says::Nothing)
            }
            Command::ExtendedTest(..) => Says::Something,
            // A loop, a case or a function may hold an `exit`.
            Command::Compound(..) | Command::Function(_) => {
                self.may_leave = true;
                Says::Something
            }
        }
    }

    fn simple(&mut self, command: &SimpleCommand) -> Says {
        let Some(program) = &command.word_or_name else {
            // An assignment has the exit code of the command that it substitutes.
            return if command.to_string().contains(['(', '`']) { Says::Something } else { Says::Nothing };
        };
        let items = command.suffix.iter().flat_map(|suffix| &suffix.0);
        let word = |item: &Item| if let Item::Word(word) = item { Some(word.value.clone()) } else { None };
        let arguments: Vec<String> = items.filter_map(word).collect();
        let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
        let is_errexit = |word: &&str| *word == "errexit" || (word.starts_with('-') && word.contains('e'));
        match (program.value.rsplit('/').next().unwrap_or_default(), &arguments[..]) {
            ("exit", ["0"]) => Says::Nothing,
            ("exit" | "exec" | "trap" | "source" | "." | "eval", _) => {
                self.may_leave = true;
                Says::Something
            }
            ("set", options) => {
                self.stops_at_errors = options.iter().any(is_errexit) || (self.stops_at_errors && options != ["+e"]);
                Says::Nothing
            }
            ("wait", [_, ..]) => Says::Something,
            ("sh" | "bash", ["-c", script]) if script.len() > 1 && script.starts_with(['\'', '"']) => {
                script.get(1..script.len() - 1).map_or(Says::Something, |script| self.text(script))
            }
            ("git", [report, options @ ..]) if is_among(report, GIT_REPORTS) => {
                let judges = options.iter().any(|option| is_among(option, "--exit-code --quiet --check"));
                if judges { Says::Something } else { Says::Nothing }
            }
            (name, _) if is_among(name, ALWAYS_SUCCEED) => Says::Nothing,
            ("make", ["clean"]) => Says::Little,
            (name, _) if is_among(name, BARELY_FAIL) => Says::Little,
            _ => Says::Something,
        }
    }
}
