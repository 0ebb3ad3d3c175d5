//! Reading a check's command line: its chain of commands, and which of them are linters.

use crate::text::{file_name, is_among, words};

/// These read code without running it. They would object to a variant for its looks, and that is no evidence.
const LINTERS: &str = "ruff mypy pyright flake8 pylint black isort eslint prettier biome clippy fmt gofmt vet \
    golangci-lint staticcheck rustfmt shellcheck lint typecheck pre-commit";
/// The word after one of these may still be the program's name.
pub(super) const LAUNCHERS: &str = "python python3 py uv poetry pipenv pdm hatch npx npm pnpm yarn bun bunx run exec \
    cargo go make just env";

/// The commands of `a && b && c`, if the shell would do nothing more with it than run them.
pub(super) fn chain(command: &str) -> Option<Vec<&str>> {
    let links: Vec<&str> = command.split("&&").map(str::trim).collect();
    let is_plain = |link: &&str| {
        !link.contains(['|', ';', '&', '<', '>', '(', ')', '`', '#', '\n']) && shlex::split(link).is_some()
    };
    links.iter().all(is_plain).then_some(links)
}

pub(super) fn is_linter(command: &str) -> bool {
    let is_lead =
        |word: &&str| word.starts_with(['-', '+']) || word.contains('=') || is_among(file_name(word), LAUNCHERS);
    let program = command.split_whitespace().find(|word| !is_lead(word)).map(file_name).unwrap_or_default();
    let emits_nothing = program == "tsc" && words(command).any(|word| word == "noEmit");
    emits_nothing || is_among(program, LINTERS) || command.starts_with("cargo check")
}
