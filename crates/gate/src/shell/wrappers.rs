//! Commands that run other commands: `timeout`, `env`, `sudo`, `xargs`, `find -exec`, `sh -c`, `eval`.

use super::walk::Walker;
use super::{MAX_NESTING, Part, ShellError, Sight, Word};
use crate::lists::is_among;

struct Wrapper {
    name: &'static str,
    /// Options that take the next word.
    valued: &'static str,
    /// With any option beyond these two lists, the wrapper is no longer transparent.
    flags: &'static str,
    /// Its own operands before the command.
    operands: usize,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// Adds nothing that needs permission.
    Transparent,
    /// Needs permission itself, which covers the command.
    Covering,
    /// Adds arguments from its input.
    Feeding,
}

const fn wrapper(
    name: &'static str,
    valued: &'static str,
    flags: &'static str,
    operands: usize,
    kind: Kind,
) -> Wrapper {
    Wrapper { name, valued, flags, operands, kind }
}

const WRAPPERS: &[Wrapper] = &[
    wrapper("timeout", "-k -s --kill-after --signal", "-v --foreground --preserve-status", 1, Kind::Transparent),
    wrapper("time", "-f -o --format --output", "-p -v", 0, Kind::Transparent),
    wrapper("nice", "-n --adjustment", "", 0, Kind::Transparent),
    wrapper("nohup", "", "", 0, Kind::Transparent),
    wrapper("stdbuf", "-i -o -e", "", 0, Kind::Transparent),
    wrapper("env", "-u -C --unset --chdir", "", 0, Kind::Transparent),
    wrapper("command", "", "-p", 0, Kind::Transparent),
    wrapper("builtin", "", "", 0, Kind::Transparent),
    wrapper("exec", "-a", "", 0, Kind::Transparent),
    wrapper("sudo", "-u -g -h -p -C -D -R -T -U --user --group", "", 0, Kind::Covering),
    wrapper("doas", "-u -C", "", 0, Kind::Covering),
    wrapper("setsid", "", "", 0, Kind::Covering),
    wrapper("ionice", "-c -n", "", 0, Kind::Covering),
    wrapper("flock", "-w -E", "", 1, Kind::Covering),
    wrapper("watch", "-n --interval", "", 0, Kind::Covering),
    wrapper("busybox", "", "", 0, Kind::Covering),
    wrapper("xargs", "-I -L -P -d -n -s -E -a", "-0 -r -t --null --no-run-if-empty", 0, Kind::Feeding),
];

/// Valued options that write a file, read one, or change where the command runs.
const CONSEQUENTIAL: &[(&str, &str)] = &[("time", "-o --output"), ("env", "-C --chdir"), ("xargs", "-a")];

impl Wrapper {
    /// Where the command starts in `words`, and whether every option before it is harmless.
    fn command_in(&self, words: &[Word]) -> (usize, bool) {
        let (mut index, mut is_plain) = (1, true);
        while let Some(word) = words.get(index).filter(|word| word.is_option()) {
            index += 1;
            if word.text == "--" {
                break;
            }
            let valued = self.valued.split_ascii_whitespace().find(|option| word.text.starts_with(option));
            index += usize::from(valued == Some(&word.text));
            is_plain &= match valued {
                Some(option) => !CONSEQUENTIAL.iter().any(|(name, list)| *name == self.name && is_among(option, list)),
                None => is_among(&word.text, self.flags),
            };
        }
        index += self.operands;
        (index, is_plain && words.iter().take(index).all(Word::is_literal))
    }
}

impl Walker {
    /// Records `part` and whatever it runs in turn. `input` is its here-document.
    pub(super) fn finish(&mut self, mut part: Part, input: Option<Word>) -> Result<(), ShellError> {
        if part.wrapped.len() > MAX_NESTING {
            return Err(ShellError::TooDeep);
        }
        let Some(first) = part.words.first() else {
            // No program reads a lower-case variable unless it is exported, which needs permission.
            part.assignments.retain(|word| {
                let name = word.text.split('=').next().unwrap_or_default();
                name.contains(char::is_uppercase) || name.ends_with("_proxy") || name.starts_with("npm_")
            });
            if !part.assignments.is_empty() {
                self.script.parts.push(part);
            }
            return Ok(());
        };
        if !first.is_literal() {
            let has_known_name =
                first.text.contains('/') && !first.file_name().contains(['$', '`', '*', '?', '[', '{', '}', ')']);
            self.lose_sight(if has_known_name { Sight::Hazy } else { Sight::Blind });
        }
        // `./timeout` could be anything.
        let is_standard = first.is_literal() && super::readers::is_installed(&first.text);
        match part.program() {
            "bash" | "sh" | "dash" | "zsh" | "ksh" => return self.shell(part, is_standard, input),
            "eval" | "trap" => {
                let count = if part.program() == "trap" { 1 } else { usize::MAX };
                let text: Vec<_> =
                    part.arguments().iter().skip_while(|word| word.is_option()).take(count).cloned().collect();
                self.script.parts.push(part);
                self.lose_sight(Sight::Hazy);
                return self.evaluate(&text);
            }
            "cd" | "pushd" | "popd" => match part.arguments().iter().find(|word| !word.is_option()) {
                Some(target) if target.text != "-" => {
                    if !target.is_literal() {
                        self.lose_sight(Sight::Hazy);
                    }
                    self.change_folder(&target.text);
                }
                None if part.program() == "cd" => self.change_folder("~"),
                _ => self.lose_sight(Sight::Hazy),
            },
            "find" => return self.find(part),
            "command" if part.arguments().first().is_some_and(|word| word.has_short("vV")) => {}
            name => {
                if let Some(wrapper) = WRAPPERS.iter().find(|wrapper| wrapper.name == name) {
                    return self.unwrap(wrapper, part, is_standard, input);
                }
            }
        }
        self.script.parts.push(part);
        Ok(())
    }

    fn unwrap(
        &mut self,
        wrapper: &Wrapper,
        outer: Part,
        is_standard: bool,
        input: Option<Word>,
    ) -> Result<(), ShellError> {
        let (start, is_plain) = wrapper.command_in(&outer.words);
        let mut words = outer.words.iter().skip(start).cloned().peekable();
        let mut inner = Part { words: Vec::new(), ..outer.clone() };
        while let Some(assignment) = words.next_if(|word| is_among(wrapper.name, "env sudo") && word.text.contains('='))
        {
            inner.assign(assignment);
        }
        inner.words.extend(words);
        if wrapper.name == "env"
            && outer.words.iter().take(start).any(|word| word.has_short("S") || word.is_long("split-string"))
        {
            self.lose_sight(Sight::Blind);
        }
        if inner.words.is_empty() {
            self.script.parts.push(outer);
            return Ok(());
        }
        if wrapper.kind == Kind::Feeding {
            inner.words.push(Word::unknown("$input"));
        }
        inner.wrapped.push(outer.words.clone());
        if wrapper.kind == Kind::Covering || !is_plain || !is_standard {
            inner.implied |= wrapper.kind == Kind::Covering;
            self.script.parts.push(outer);
        }
        self.finish(inner, input)
    }

    fn find(&mut self, part: Part) -> Result<(), ShellError> {
        self.script.parts.push(part.clone());
        let mut words = part.arguments().iter();
        while words.any(|word| is_among(&word.text, "-exec -execdir -ok -okdir")) {
            let command = words.by_ref().take_while(|word| !is_among(&word.text, "; +"));
            let words =
                command.map(|word| Word { computed: word.computed || word.text.contains("{}"), ..word.clone() });
            let inner = Part { words: words.collect(), wrapped: Vec::new(), ..part.clone() };
            self.nested(|walker| walker.finish(inner, None))?;
        }
        Ok(())
    }

    fn shell(&mut self, mut part: Part, is_standard: bool, input: Option<Word>) -> Result<(), ShellError> {
        let mut arguments = part.arguments().iter().peekable();
        let (mut has_command, mut reads_input, mut is_plain) =
            (false, false, is_standard && part.assignments.is_empty());
        while let Some(option) = arguments.next_if(|word| word.is_option()) {
            has_command |= option.has_short("c");
            reads_input |= option.has_short("s");
            is_plain &= option.text.chars().skip(1).all(|letter| "ceuxo".contains(letter));
            if !option.text.starts_with("--") && option.text.ends_with(['o', 'O']) {
                arguments.next();
            }
        }
        let text = match arguments.next() {
            Some(text) if has_command => Some(text.clone()),
            // A script file, like any other program, is judged by its name.
            Some(_) if !reads_input => None,
            None if part.arguments().iter().any(|word| is_among(&word.text, "--version --help")) => None,
            _ => Some(input.unwrap_or_else(|| Word::unknown("$input"))),
        };
        // Other shells read the same text differently.
        part.implied |= text.is_some() && is_plain && is_among(part.program(), "bash sh");
        self.script.parts.push(part);
        self.in_subshell(|walker| walker.evaluate(text.as_slice()))
    }

    fn evaluate(&mut self, words: &[Word]) -> Result<(), ShellError> {
        let text = words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ");
        if words.iter().all(Word::is_literal) {
            return self.text(&text);
        }
        self.lose_sight(Sight::Blind);
        // What can be read of it still meets the deny rules.
        match self.text(&text) {
            Err(ShellError::Syntax(_)) => Ok(()),
            walked => walked,
        }
    }
}
