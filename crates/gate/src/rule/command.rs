//! The specifier of a shell rule, and how it meets the parts of a parsed command.

use super::Problem;
use super::wildcard::Wildcard;
use crate::lists::is_among;
use crate::shell::{Part, Script, Word, git, is_harmless_assignment, readers};

/// Redirects that neither read nor write a file, and so are no part of a parsed command.
const IDLE_REDIRECTS: &str = "2>&1 1>&2 >&2 >/dev/null 2>/dev/null &>/dev/null </dev/null";

/// One command, or several joined as in `cd web && npm ci`, all of which must be there for the rule to apply.
#[derive(Debug, Clone)]
pub(crate) struct CommandPattern {
    commands: Vec<Command>,
}

#[derive(Debug, Clone)]
struct Command {
    /// It matches if one of these does.
    forms: Vec<Wildcard>,
    /// Its words, without a final wildcard.
    stem: Vec<Word>,
    /// It spells out a git command that destroys work.
    names_destruction: bool,
}

impl CommandPattern {
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let commands: Vec<_> =
            split(text)?.iter().filter(|words| !words.is_empty()).map(|words| Command::new(words)).collect();
        if commands.is_empty() { Err(Problem::Needs("a command")) } else { Ok(Self { commands }) }
    }

    pub fn stems(&self) -> impl Iterator<Item = &[Word]> {
        self.commands.iter().map(|command| command.stem.as_slice())
    }

    /// For deny and ask rules, which see past variables, a program's folder and git's own options.
    pub fn binds(&self, script: &Script) -> bool {
        self.commands.iter().all(|command| {
            script.parts.iter().any(|part| command.covers(part) || plain_forms(part).any(|form| command.matches(&form)))
        })
    }

    /// For allow rules: whether `part` of `script` is what the pattern says, as it stands.
    pub fn covers(&self, script: &Script, part: &Part) -> bool {
        let destroys = part.destroys().is_some();
        self.commands.iter().any(|command| command.covers(part) && (command.names_destruction || !destroys))
            && self.commands.iter().all(|command| script.parts.iter().any(|part| command.covers(part)))
    }
}

impl Command {
    fn new(words: &[String]) -> Self {
        let skipped = words.iter().take(words.len() - 1).take_while(|word| is_harmless_assignment(word)).count();
        let text = words[skipped..].join(" ");
        let stem = text.strip_suffix(" *").or_else(|| text.strip_suffix(":*")).map(str::trim_end);
        let mut forms = vec![Wildcard::new(&text)];
        forms.extend(stem.into_iter().flat_map(|stem| [Wildcard::new(stem), Wildcard::new(&format!("{stem} *"))]));
        let from_git = stem.unwrap_or(&text).split(' ').skip_while(|word| *word != "git");
        let arguments: Vec<_> = from_git.skip(1).map(|word| Word::literal(word.trim_end_matches('*'))).collect();
        let stem = stem.unwrap_or(&text).split(' ').map(Word::literal).collect();
        Self { forms, stem, names_destruction: git::destroys(&arguments).is_some() }
    }

    fn matches(&self, line: &str) -> bool {
        self.forms.iter().any(|form| form.matches(line))
    }

    fn covers(&self, part: &Part) -> bool {
        let is_installed = part.words.first().is_some_and(|program| readers::is_installed(&program.text));
        let with_variables = |words: &[Word]| line(part.assignments.iter().chain(words));
        part.wrapped.iter().chain([&part.words]).any(|words| self.matches(&with_variables(words)))
            || (is_installed && part.assignments.is_empty() && self.matches(&by_name(&part.words)))
    }
}

fn plain_forms(part: &Part) -> impl Iterator<Item = String> {
    let git = (part.program() == "git").then(|| format!("git {}", line(git::subcommand(part.arguments()))));
    part.wrapped.iter().chain([&part.words]).flat_map(|words| [line(words), by_name(words)]).chain(git)
}

fn line<'a>(words: impl IntoIterator<Item = &'a Word>) -> String {
    words.into_iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ")
}

/// The command with no folder before its program.
fn by_name(words: &[Word]) -> String {
    let program = words.first().map(|word| Word::literal(word.file_name()));
    line(program.iter().chain(words.iter().skip(1)))
}

/// The words of each command in a pattern, without their quotes. A star is a wildcard even in quotes; `\*` is not.
fn split(text: &str) -> Result<Vec<Vec<String>>, Problem> {
    let (mut commands, mut words) = (Vec::new(), Vec::new());
    let mut rest = text;
    while !rest.is_empty() {
        let token = rest.split(char::is_whitespace).next().unwrap_or_default();
        rest = if is_among(token, IDLE_REDIRECTS) {
            &rest[token.len()..]
        } else if let Some(after) = rest.strip_prefix(['&', '|', ';', '\n']) {
            commands.push(std::mem::take(&mut words));
            after
        } else {
            let (word, after) = take_word(rest)?;
            words.push(word);
            after
        };
        rest = rest.trim_start_matches([' ', '\t', '\r']);
    }
    commands.push(words);
    Ok(commands)
}

fn take_word(text: &str) -> Result<(String, &str), Problem> {
    let (mut word, mut quote) = (String::new(), None);
    let mut chars = text.char_indices().peekable();
    while let Some((at, c)) = chars.next() {
        match (c, quote) {
            ('\\', _) if chars.next_if(|(_, next)| *next == '*').is_some() => word.push(Wildcard::LITERAL_STAR),
            ('\\', None) => word.extend(chars.next().map(|(_, next)| next)),
            ('\\', Some('"')) => {
                word.push(chars.next_if(|(_, next)| "\"\\$`".contains(*next)).map_or(c, |(_, next)| next))
            }
            ('\'' | '"', None) => quote = Some(c),
            _ if quote == Some(c) => quote = None,
            ('<' | '>', None) => return Err(Problem::Redirect),
            (' ' | '\t' | '\r' | '\n' | '&' | '|' | ';', None) => return Ok((word, &text[at..])),
            _ => word.push(c),
        }
    }
    // A quote may stay open, as in `git commit -m "*`.
    Ok((word, ""))
}

/// `word` as a pattern that matches it alone.
pub(crate) fn quote(word: &str) -> String {
    let is_plain = !word.is_empty() && !word.contains(|c: char| c.is_whitespace() || r#"'"\&|;<>"#.contains(c));
    let quoted = if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) };
    quoted.replace('*', r"\*")
}
