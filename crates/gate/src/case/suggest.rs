//! The rules that "always" offers: wide enough to spare the next question, and sure to match the call that made them.

use std::path::Path;

use signoff_protocol::{Access, Effect};

use super::Case;
use super::command::Command;
use crate::lists::is_among;
use crate::places::{Touch, Use};
use crate::rule::quote;
use crate::shell::Part;

/// Programs whose first argument says what they do.
const WITH_SUBCOMMANDS: &str = "apt-get brew bun bundle cargo cmake composer deno docker dotnet gem gh git go gradle \
    gradlew just kubectl make mix mvn mvnw npm npx pip pip3 pnpm poetry rails rake rustup swift terraform uv yarn";
/// Subcommands that are followed by another.
const GROUPS: &str = "compose exec issue pip pr remote repo run stash submodule worktree x";
/// Programs whose first argument is the script or module that they run.
const INTERPRETERS: &str = "bash node perl php python python3 ruby sh";
/// Programs that do the same kind of thing whatever their arguments.
const CHECKERS: &str = "black eslint jest mkdir mypy prettier pyright pytest rspec ruff rustfmt shellcheck tsc vitest";

impl Case<'_> {
    pub(super) fn suggestions(&self) -> Vec<String> {
        let mut rules = match (self.call.effect, &self.command) {
            (_, Some(command)) => self.command_rules(command),
            (Effect::Read(_) | Effect::Write { .. }, _) => {
                self.touches.iter().flat_map(|touch| self.path_rules(touch)).collect()
            }
            (Effect::Fetch { host }, _) => vec![format!("WebFetch(domain:{host})")],
            (Effect::Search, _) => vec!["WebSearch".to_owned()],
            (Effect::Github { repository, .. }, _) => vec![format!("github_read({repository})")],
            (Effect::Mcp { .. }, _) => vec![self.call.tool.to_owned()],
            _ => Vec::new(),
        };
        let mut seen = std::collections::HashSet::new();
        rules.retain(|rule| seen.insert(rule.clone()));
        rules
    }

    /// What it is in a command that needs approval, in words.
    pub(super) fn in_question(&self) -> String {
        let Some(command) = self.command.as_ref().filter(|command| Self::is_transparent(command)) else {
            return "a command whose text does not show all that it does".to_owned();
        };
        let mut programs = Vec::new();
        for program in self.unpermitted(command).map(Part::program).filter(|program| !program.is_empty()) {
            if !programs.contains(&program) {
                programs.push(program);
            }
        }
        match self.unpermitted_targets(command, command.access).first() {
            _ if !programs.is_empty() => format!("running {}", programs.join(", ")),
            Some(target) => format!("a redirect to {}", self.display(target)),
            None => "this command".to_owned(),
        }
    }

    /// `path` as the specifier of a rule that matches it alone.
    pub(super) fn specifier(&self, path: &Path) -> String {
        let places = &self.gate.places;
        let tops = [(places.workspace.as_path(), "."), (places.home.as_path(), "~"), (Path::new("/"), "/")];
        let (rest, top) =
            tops.iter().find_map(|(folder, top)| Some((path.strip_prefix(folder).ok()?, *top))).unwrap_or((path, "."));
        format!("{top}/{}", globset::escape(&rest.to_string_lossy().replace('\\', r"\\")))
    }

    fn command_rules(&self, command: &Command<'_>) -> Vec<String> {
        if !Self::is_transparent(command) || command.script.parts.is_empty() {
            return Vec::new();
        }
        let kind = match command.access {
            Access::Sandbox => "Bash",
            Access::Network => "Network",
            Access::Host => "Host",
        };
        let is_allowed_to_run = command.access == Access::Sandbox && self.is_sandboxed() && self.runs_freely();
        let mut parts: Vec<_> = self.unpermitted(command).filter(|_| !is_allowed_to_run).collect();
        parts.extend(command.script.parts.iter().filter(|part| part.destroys().is_some()));
        if parts.is_empty() && (command.access != Access::Sandbox || (!is_allowed_to_run && !command.ports.is_empty()))
        {
            parts.extend(&command.script.parts);
        }
        let targets = if is_allowed_to_run { Vec::new() } else { self.unpermitted_targets(command, command.access) };
        (parts.into_iter().map(|part| format!("{kind}({})", pattern(part))))
            .chain(targets.iter().flat_map(|touch| self.path_rules(touch)))
            .chain(self.closed_ports(command).map(|port| format!("Port({port})")))
            .collect()
    }

    /// In the workspace a rule takes in the file's folder, unless that is the whole workspace.
    fn path_rules(&self, Touch { usage, place }: &Touch) -> Vec<String> {
        let workspace = &self.gate.places.workspace;
        let rule = |path: &Path| {
            let folder = path.parent().filter(|folder| folder.starts_with(workspace) && folder != workspace);
            let specifier = folder.map_or_else(|| self.specifier(path), |folder| self.specifier(folder) + "/**");
            format!("{}({specifier})", if *usage == Use::Writes { "Edit" } else { "Read" })
        };
        vec![rule(&place.named), rule(&place.real)]
    }
}

/// The words that say what the command does, then `*`; or, where no start of it says so, the whole command.
fn pattern(part: &Part) -> String {
    let argument = |index: usize| part.words.get(index).filter(|word| word.is_literal());
    let has_operand = |index| argument(index).is_some_and(|word| !word.text.starts_with('-'));
    let first = argument(1).map_or("", |word| word.text.as_str());
    let length = match part.program() {
        _ if part.destroys().is_some() => None,
        program if is_among(program, CHECKERS) => Some(1),
        program if is_among(program, INTERPRETERS) && first == "-m" => has_operand(2).then_some(3),
        program if is_among(program, WITH_SUBCOMMANDS) && is_among(first, GROUPS) => has_operand(2).then_some(3),
        program if is_among(program, WITH_SUBCOMMANDS) || is_among(program, INTERPRETERS) => {
            has_operand(1).then_some(2)
        }
        _ => None,
    };
    let words = part.assignments.iter().chain(part.words.iter().take(length.unwrap_or(usize::MAX)));
    words.map(|word| quote(&word.text)).chain(length.map(|_| "*".to_owned())).collect::<Vec<_>>().join(" ")
}
