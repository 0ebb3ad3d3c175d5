//! What the text of one of a plan's commands tells before it runs.

use signoff_protocol::Access;

use crate::lists::is_among;
use crate::rule::CommandPattern;
use crate::shell::{Word, git};

/// Package managers, each with its subcommands that download.
const DOWNLOADS: &[(&str, &str)] = &[
    ("npm pnpm yarn bun", "install i ci add update upgrade"),
    ("pip pip3", "install download"),
    ("uv poetry pdm", "add sync lock install update"),
    ("cargo", "add fetch update"),
    ("go", "get"),
    ("bundle composer", "install add require update"),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PlannedCommand {
    /// As far as its program is known.
    pub needs: Access,
    /// What it would lose for good.
    pub loss: Option<&'static str>,
}

impl PlannedCommand {
    /// The error goes on from "The command".
    pub fn read(text: &str) -> Result<Self, String> {
        let pattern = CommandPattern::parse(text).map_err(|problem| problem.to_string())?;
        let mut planned = Self { needs: Access::Sandbox, loss: None };
        for words in pattern.stems() {
            let Some((program, arguments)) = words.split_first().filter(|(it, _)| !it.text.contains('*')) else {
                return Err("names no program".to_owned());
            };
            planned.needs = planned.needs.max(access_needed(&program.text, arguments));
            planned.loss = planned.loss.or_else(|| git::destroys(arguments).filter(|_| program.text == "git"));
        }
        Ok(planned)
    }
}

fn access_needed(program: &str, arguments: &[Word]) -> Access {
    let action = arguments.first().map_or("", |word| word.text.as_str());
    let downloads = |(programs, actions): &(&str, &str)| is_among(program, programs) && is_among(action, actions);
    match program {
        // The sandbox hides their credentials.
        "gh" | "glab" => Access::Host,
        "git" if git::needs_host(arguments) => Access::Host,
        _ if DOWNLOADS.iter().any(downloads) => Access::Network,
        _ => Access::Sandbox,
    }
}
