//! A skill or custom command, and the prompt that it becomes when it is called.

use std::path::PathBuf;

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
    pub model: Option<String>,
    /// It is listed for the model to read when it fits the task.
    pub for_model: bool,
    /// The user can call it as `/name`.
    pub for_user: bool,
    /// If not, it has no `allowed_tools` or `model`, and its commands stay text.
    pub trusted: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Piece {
    Text(String),
    /// A command whose output belongs here.
    Shell(String),
}

impl Skill {
    pub(crate) fn new(name: String, path: PathBuf, document: &Document) -> Self {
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
            model: document.model(),
            for_model: path.ends_with("SKILL.md") && document.flag("disable-model-invocation") != Some(true),
            for_user: document.flag("user-invocable") != Some(false),
            trusted: true,
            path,
        }
    }

    /// What it does beyond adding text to the prompt.
    pub(crate) fn powers(&self) -> Vec<String> {
        let commands = self.pieces().filter(|(_, is_command)| *is_command).map(|(text, _)| format!("runs {text}"));
        let rules = self.allowed_tools.iter().map(|rule| format!("allows {rule}"));
        commands.chain(rules).chain(self.model.iter().map(|model| format!("uses {model}"))).collect()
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

    /// The body, cut at each `` !`command` ``; `true` marks the commands.
    fn pieces(&self) -> impl Iterator<Item = (&str, bool)> {
        let (mut pieces, mut start) = (Vec::new(), 0);
        for (at, _) in self.body.match_indices("!`").filter(|_| self.trusted) {
            let begins_word = self.body[..at].chars().next_back().is_none_or(char::is_whitespace);
            if let Some((command, _)) = self.body[at + 2..].split_once('`').filter(|_| begins_word && at >= start) {
                pieces.extend([(&self.body[start..at], false), (command, true)]);
                start = at + command.len() + 3;
            }
        }
        pieces.into_iter().chain([(&self.body[start..], false)]).filter(|(text, _)| !text.is_empty())
    }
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

impl Filler<'_> {
    fn fill(&mut self, template: &str, is_command: bool) -> String {
        let mut parts = template.split('$');
        let mut filled = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let Some((words, rest)) = self.placeholder(part, is_command) else {
                filled.extend(["$", part]);
                continue;
            };
            let text = if is_command { quoted(&words, open_quote(&filled)) } else { words.join(" ") };
            filled.extend([&text, rest]);
        }
        filled
    }

    /// What the placeholder at the start of `text` stands for, and the text after it.
    fn placeholder<'t>(&mut self, text: &'t str, is_command: bool) -> Option<(Vec<String>, &'t str)> {
        if let Some(rest) = text.strip_prefix("{CLAUDE_SKILL_DIR}") {
            return Some((vec![self.skill.path.parent()?.display().to_string()], rest));
        }
        let (name, rest) = text.split_at(text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len()));
        let indexed = || rest.strip_prefix('[')?.split_once(']').and_then(|(n, rest)| Some((n.parse().ok()?, rest)));
        let (index, rest) = match (name, indexed()) {
            ("ARGUMENTS", Some(indexed)) => indexed,
            ("ARGUMENTS", None) => {
                self.used = true;
                return Some((if is_command { self.words.clone() } else { vec![self.whole.to_owned()] }, rest));
            }
            _ => match self.skill.argument_names.iter().position(|known| known == name) {
                Some(index) => (index, rest),
                // `$5` with no sixth argument is more likely a price, or belongs to awk.
                None => (name.parse().ok().filter(|index| *index < self.words.len())?, rest),
            },
        };
        self.used = true;
        Some((self.words.get(index).cloned().into_iter().collect(), rest))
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
