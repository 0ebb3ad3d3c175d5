//! A skill or custom command, and the prompt that it becomes when it is called.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use signoff_protocol::first_line;

use crate::front_matter::Document;

/// The limit that the Agent Skills specification sets.
const MAX_DESCRIPTION_CHARS: usize = 1024;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Skill {
    pub name: String,
    pub description: String,
    pub argument_hint: Option<String>,
    pub path: PathBuf,
    pub body: String,
    /// Names for its arguments, in order.
    pub argument_names: Vec<String>,
    /// Allow rules for the turn in which the user calls it.
    pub allowed_tools: Vec<String>,
    /// Deny rules for that turn.
    pub disallowed_tools: Vec<String>,
    pub model: Option<String>,
    /// It is listed for the model to read when it fits the task.
    pub for_model: bool,
    /// The user can call it as `/name`.
    pub for_user: bool,
    /// If not, it has no `allowed_tools` or `model`, and its commands stay text.
    pub trusted: bool,
    /// What `${NAME}` stands for in it.
    pub variables: BTreeMap<String, String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Piece {
    Text(String),
    /// A command whose output belongs here.
    Shell(String),
}

impl Skill {
    pub(crate) fn new(
        name: String,
        path: PathBuf,
        document: &Document,
        mut variables: BTreeMap<String, String>,
    ) -> Self {
        variables.extend(path.parent().map(|folder| ("CLAUDE_SKILL_DIR".into(), folder.display().to_string())));
        let description = document
            .text("description")
            .unwrap_or_else(|| document.body.lines().next().unwrap_or_default().trim_start_matches('#').to_owned());
        let description = [description, document.text("when_to_use").unwrap_or_default()].join(" ");
        Self {
            name,
            description: summary(&description),
            argument_hint: document.text("argument-hint"),
            body: document.body.to_owned(),
            argument_names: document.list("arguments").unwrap_or_default(),
            allowed_tools: document.list("allowed-tools").unwrap_or_default(),
            disallowed_tools: document.list("disallowed-tools").unwrap_or_default(),
            model: document.model(),
            for_model: is_skill_file(&path) && document.flag("disable-model-invocation") != Some(true),
            for_user: document.flag("user-invocable") != Some(false),
            trusted: true,
            variables,
            path,
        }
    }

    /// What it does beyond adding text to the prompt.
    pub(crate) fn powers(&self) -> Vec<String> {
        let commands = self.pieces().filter(|(_, is_command)| *is_command).map(|(text, _)| format!("runs {text}"));
        let rules = self.allowed_tools.iter().map(|rule| format!("allows {rule}"));
        commands.chain(rules).chain(self.model.iter().map(|model| format!("uses {model}"))).collect()
    }

    /// For a model that reads the file itself, where nothing is filled in.
    pub(crate) fn legend(&self) -> Option<String> {
        let used = self.variables.iter().filter(|(name, _)| self.body.contains(&format!("${{{name}}}")));
        let lines: Vec<_> =
            used.map(|(name, value)| format!("In this skill, ${{{name}}} stands for {value}")).collect();
        (!lines.is_empty()).then(|| lines.join("\n"))
    }

    /// The prompt for `/name arguments`. Arguments are only ever text: in a command they are quoted.
    pub fn expand(&self, arguments: &str) -> Vec<Piece> {
        let whole = arguments.trim();
        let words = shlex::split(whole).unwrap_or_else(|| whole.split_whitespace().map(str::to_owned).collect());
        let mut filler = Filler { skill: self, whole, words, used: false };
        let mut pieces: Vec<_> = (self.pieces())
            .map(|(text, is_command)| match is_command {
                true => Piece::Shell(filler.fill(text, true)),
                false => Piece::Text(filler.fill(text, false)),
            })
            .collect();
        if !filler.used && !whole.is_empty() {
            pieces.push(Piece::Text(format!("\n\nARGUMENTS: {whole}")));
        }
        pieces
    }

    /// The body, cut at each `` !`command` `` and each block that is fenced with ` ```! `; `true` marks the commands.
    fn pieces(&self) -> impl Iterator<Item = (&str, bool)> {
        let (mut pieces, mut start) = (Vec::new(), 0);
        for (at, _) in self.body.match_indices(['!', '`']).filter(|_| self.trusted) {
            let begins_word = self.body[..at].chars().next_back().is_none_or(char::is_whitespace);
            let command = |(open, close): (&str, &str)| {
                let (command, _) = self.body[at..].strip_prefix(open)?.split_once(close)?;
                Some((command, open.len() + command.len() + close.len()))
            };
            if begins_word
                && at >= start
                && let Some((command, length)) = [("!`", "`"), ("```!\n", "\n```")].into_iter().find_map(command)
            {
                pieces.extend([(&self.body[start..at], false), (command, true)]);
                start = at + length;
            }
        }
        pieces.into_iter().chain([(&self.body[start..], false)]).filter(|(text, _)| !text.is_empty())
    }
}

/// Whether `path` is a skill's main file, and not a command.
pub(crate) fn is_skill_file(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("SKILL.md"))
}

pub(crate) fn summary(description: &str) -> String {
    first_line(&description.split_whitespace().collect::<Vec<_>>().join(" "), MAX_DESCRIPTION_CHARS)
}

struct Filler<'a> {
    skill: &'a Skill,
    whole: &'a str,
    words: Vec<String>,
    used: bool,
}

enum Argument {
    Whole,
    Numbered(usize),
    Named(usize),
}

impl Filler<'_> {
    fn fill(&mut self, template: &str, is_command: bool) -> String {
        let mut parts = template.split('$');
        let mut before = parts.next().unwrap_or_default();
        let mut filled = before.to_owned();
        for part in parts {
            let is_escaped = before.ends_with('\\') && !before.ends_with("\\\\");
            before = part;
            let value = match self.argument(part) {
                Some(_) if is_escaped => {
                    filled.pop();
                    None
                }
                Some((argument, rest)) => self.words_of(argument, is_command).map(|words| (words, rest)),
                None => self.variable(part),
            };
            match value {
                Some((words, rest)) => {
                    let text = if is_command { quoted(&words, open_quote(&filled)) } else { words.join(" ") };
                    filled.extend([text.as_str(), rest]);
                }
                None => filled.extend(["$", part]),
            }
        }
        filled
    }

    /// The value of the `{NAME}` that `text` starts with, and the text after it.
    fn variable<'t>(&self, text: &'t str) -> Option<(Vec<String>, &'t str)> {
        let (name, rest) = text.strip_prefix('{')?.split_once('}')?;
        Some((vec![self.skill.variables.get(name)?.clone()], rest))
    }

    /// The argument that `text` starts by naming, and the text after it.
    fn argument<'t>(&self, text: &'t str) -> Option<(Argument, &'t str)> {
        let (name, rest) = text.split_at(text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len()));
        if name == "ARGUMENTS" {
            let bracketed = rest.strip_prefix('[').and_then(|rest| rest.split_once(']'));
            let numbered = bracketed.and_then(|(index, rest)| Some((Argument::Numbered(index.parse().ok()?), rest)));
            return numbered.or(Some((Argument::Whole, rest)));
        }
        if let Some(index) = self.skill.argument_names.iter().position(|known| known == name) {
            return Some((Argument::Named(index), rest));
        }
        // No argument has a number like that in `$5k`, which can still be escaped.
        let is_number = name.starts_with(|c: char| c.is_ascii_digit());
        is_number.then(|| (Argument::Numbered(name.parse().unwrap_or(usize::MAX)), rest))
    }

    /// Nothing for `$5` with no sixth argument, which is more likely a price, or belongs to awk.
    fn words_of(&mut self, argument: Argument, is_command: bool) -> Option<Vec<String>> {
        let words = match argument {
            Argument::Whole if is_command => self.words.clone(),
            Argument::Whole => vec![self.whole.to_owned()],
            Argument::Numbered(index) => vec![self.words.get(index)?.clone()],
            Argument::Named(index) => self.words.get(index).cloned().into_iter().collect(),
        };
        self.used = true;
        Some(words)
    }
}

/// The quote that is still open at the end of the shell text `command`.
fn open_quote(command: &str) -> Option<char> {
    let (mut open, mut chars) = (None, command.chars());
    while let Some(c) = chars.next() {
        match (open, c) {
            (None | Some('"'), '\\') => drop(chars.next()),
            (None, '"' | '\'') => open = Some(c),
            _ if open == Some(c) => open = None,
            _ => {}
        }
    }
    open
}

/// Shell text for `words`. Inside an `open` quote they are one word, and the quote is closed around it.
fn quoted(words: &[String], open: Option<char>) -> String {
    let quote = |word: &str| shlex::try_quote(word).unwrap_or_default().into_owned();
    match open {
        Some(open) => format!("{open}{}{open}", quote(&words.join(" "))),
        None => words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" "),
    }
}
