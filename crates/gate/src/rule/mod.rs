//! Permission rules: `Tool`, or `Tool(specifier)`.

mod command;
mod path;
mod wildcard;

use std::path::Path;

use serde_json::Value;
use signoff_protocol::{Access, Decision, Effect, RuleOrigin, first_line, tool_named};

use crate::Proposal;
use crate::lists::is_among;
use crate::places::{Places, Touch, Use};
pub(crate) use command::{CommandPattern, quote};
use path::PathRule;
use wildcard::Wildcard;

/// How much of a faulty rule an error repeats.
const MAX_QUOTED_CHARS: usize = 120;

/// In a shell rule, any other word before a colon is a program, as in `Bash(ls:*)`.
const SHELL_PARAMETERS: &str = "access description run_in_background timeout_seconds";

/// The common names of the tools that people write rules for.
const RULE_NAMES: &str = "Bash Read Edit MultiEdit Write Glob Grep WebFetch WebSearch Agent Task Skill";
/// Other agents' tools that people deny, and that have no counterpart here.
const FOREIGN_TOOLS: &str = "NotebookEdit NotebookRead PowerShell SlashCommand EnterPlanMode EnterWorktree LSP Monitor";

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{origin}: the rule `{}` {problem}", first_line(rule, MAX_QUOTED_CHARS))]
pub struct RuleError {
    rule: String,
    origin: RuleOrigin,
    pub(crate) problem: Problem,
}

impl RuleError {
    /// Whether it names a tool that Signoff does not have. `bash` and `Web*` are faulty ways to name one that it has.
    pub(crate) fn is_about_anothers_tool(&self) -> bool {
        let name = self.rule.split('(').next().unwrap_or_default().trim();
        let is_misspelt = RULE_NAMES.split(' ').any(|known| known.eq_ignore_ascii_case(name));
        self.problem == Problem::UnknownTool && !is_misspelt && !name.contains('*')
    }

    /// If not, the name may as well be a slip of the finger.
    pub(crate) fn names_a_known_foreign_tool(&self) -> bool {
        is_among(self.rule.split('(').next().unwrap_or_default().trim(), FOREIGN_TOOLS)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Problem {
    #[error("is not of the form Tool or Tool(argument)")]
    Form,
    #[error("closes its parentheses too early, or holds several rules; make each an entry of its own")]
    Several,
    #[error(
        "names no tool; use Bash, Network, Host, Port, Read, Edit, WebFetch, Agent, mcp__SERVER or a tool's own name"
    )]
    UnknownTool,
    #[error("is too wide to allow; name one tool or one MCP server")]
    TooWide,
    #[error("tests an argument, which only deny and ask rules may do")]
    ParameterInAllow,
    #[error("needs {0} in its parentheses")]
    Needs(&'static str),
    #[error("holds a redirect; give the command alone, and its file as an Edit or Read rule")]
    Redirect,
    #[error("has a faulty pattern: {0}")]
    Pattern(String),
}

#[derive(Debug, Clone)]
pub(crate) struct Rule {
    pub decision: Decision,
    pub text: String,
    pub origin: RuleOrigin,
    pub tools: Tools,
    pub filter: Filter,
}

#[derive(Debug, Clone)]
pub(crate) enum Tools {
    /// `Bash`, `Network` or `Host`.
    Shell(Access),
    /// `Port`: background tasks that expose one.
    Exposing,
    Reading,
    Writing,
    BuiltIn(&'static str),
    /// MCP tools, and `*`.
    Matching(Wildcard),
}

#[derive(Debug, Clone)]
pub(crate) enum Filter {
    Any,
    Parameter(String, Wildcard),
    Command(CommandPattern),
    /// A command as it is written, redirects and all.
    Text(Wildcard),
    Path(Use, PathRule),
    /// A host, a repository, an agent, a skill or a port.
    Name(Wildcard),
}

impl Rule {
    pub fn parse(
        decision: Decision,
        text: &str,
        anchor: &Path,
        origin: &RuleOrigin,
        places: &Places,
    ) -> Result<Self, RuleError> {
        let (text, origin) = (text.trim().to_owned(), origin.clone());
        let parts = split(&text).and_then(|(name, specifier)| {
            // It would match nothing, which is harmless only in an allow rule.
            if decision != Decision::Allow && holds_several(specifier) {
                return Err(Problem::Several);
            }
            let tools = Tools::named(name, decision)?;
            Ok((Filter::parse(&tools, specifier, decision, anchor, places)?, tools))
        });
        match parts {
            Ok((filter, tools)) => Ok(Self { decision, text, origin, tools, filter }),
            Err(problem) => Err(RuleError { rule: text, origin, problem }),
        }
    }

    /// Another agent's deny rule that holds a redirect, matched against the command's text as that agent does. Any other
    /// that cannot be read stays an error, since skipping it would allow what it denies.
    pub fn denying_text(error: RuleError) -> Result<Self, RuleError> {
        let (Problem::Redirect, Ok((_, specifier))) = (&error.problem, split(&error.rule)) else { return Err(error) };
        let pattern = specifier.strip_suffix(":*").map_or_else(|| specifier.to_owned(), |start| format!("{start}*"));
        let (tools, filter) = (Tools::Shell(Access::Sandbox), Filter::Text(Wildcard::new(&evenly_spaced(&pattern))));
        Ok(Self { decision: Decision::Deny, text: error.rule, origin: error.origin, tools, filter })
    }

    /// Whether the rule is about this kind of call, whatever its specifier says.
    pub fn is_about(&self, call: &Proposal<'_>) -> bool {
        match (&self.tools, call.effect) {
            (Tools::Shell(_), Effect::Shell { .. }) => true,
            (Tools::Exposing, Effect::Shell { expose_ports, .. }) => !expose_ports.is_empty(),
            (Tools::Reading, Effect::Read(_) | Effect::Directory { writable: false, .. }) => true,
            (Tools::Writing, Effect::Write { .. } | Effect::Directory { writable: true, .. }) => true,
            (Tools::BuiltIn(tool), _) => *tool == call.tool,
            (Tools::Matching(names), Effect::Mcp { server, tool, .. }) => {
                names.matches(call.tool) || names.matches(&format!("mcp__{server}__{tool}"))
            }
            (Tools::Matching(names), _) => names.matches(call.tool),
            _ => false,
        }
    }

    /// Whether a specifier that is neither a command nor a path fits the call.
    pub fn fits(&self, call: &Proposal<'_>) -> bool {
        match (&self.filter, call.effect) {
            (Filter::Any, _) => true,
            (Filter::Parameter(name, values), _) => match &call.arguments[name] {
                Value::Null => false,
                Value::String(text) => values.matches(text),
                other => values.matches(&other.to_string()),
            },
            (Filter::Name(names), Effect::Shell { expose_ports, .. }) => {
                expose_ports.iter().any(|port| names.matches(&port.to_string()))
            }
            (
                Filter::Name(names),
                Effect::Fetch { host: name } | Effect::Github { repository: name, .. } | Effect::Agent { name },
            ) => names.matches(&canonical(name)),
            (Filter::Name(names), _) => {
                call.arguments["name"].as_str().is_some_and(|name| names.matches(&canonical(name)))
            }
            (Filter::Text(pattern), Effect::Shell { command, .. }) => {
                let mut texts = command.split([';', '&', '|', '\n', '(', ')']).chain([command.as_str()]);
                texts.any(|text| pattern.matches(&evenly_spaced(text)))
            }
            (Filter::Command(_) | Filter::Text(_) | Filter::Path(..), _) => false,
        }
    }

    /// Whether a deny or ask rule binds `touch`, by either of its names. What may not be read may not be edited.
    pub fn binds_touch(&self, touch: &Touch, places: &Places) -> bool {
        let applies = match self.filter {
            Filter::Path(Use::Writes, _) => touch.usage == Use::Writes,
            _ => touch.usage != Use::Writes || self.decision == Decision::Deny,
        };
        let Touch { place, .. } = touch;
        applies && (self.holds(&place.real, places) || (place.named != place.real && self.holds(&place.named, places)))
    }

    /// Whether this is a path rule whose pattern holds `path`.
    pub fn holds(&self, path: &Path, places: &Places) -> bool {
        matches!(&self.filter, Filter::Path(_, pattern) if pattern.holds(path, places))
    }

    /// The literal start of an anchored path pattern.
    pub fn root(&self) -> Option<&Path> {
        match &self.filter {
            Filter::Path(_, pattern) => pattern.root(),
            _ => None,
        }
    }

    /// The rule and where it comes from, for a verdict's reason.
    pub fn cite(&self) -> String {
        format!("The {} rule {} ({})", self.decision, self.text, self.origin)
    }
}

fn split(text: &str) -> Result<(&str, &str), Problem> {
    let (name, specifier) = match text.split_once('(') {
        Some((name, rest)) => (name.trim_end(), rest.strip_suffix(')').ok_or(Problem::Form)?.trim()),
        None => (text, "*"),
    };
    let is_name = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_-*.".contains(c));
    if is_name && !specifier.is_empty() { Ok((name, specifier)) } else { Err(Problem::Form) }
}

/// As in `Bash(rm:*), Bash(mv:*)` and `Bash(rm:*, mv:*)`. What is quoted or escaped is a command's own text.
fn holds_several(specifier: &str) -> bool {
    let (mut depth, mut quote, mut chars) = (0_usize, None, specifier.char_indices());
    while let Some((at, c)) = chars.next() {
        match (c, quote) {
            ('\\', _) => _ = chars.next(),
            (_, Some(open)) => quote = Some(open).filter(|&open| open != c),
            ('\'' | '"', None) if chars.as_str().contains(c) => quote = Some(c),
            ('(' | '{', None) => depth += 1,
            (')', None) if depth == 0 => return true,
            (')' | '}', None) => depth = depth.saturating_sub(1),
            (',', None) if depth == 0 && [":*", " *", "**"].iter().any(|end| specifier[..at].ends_with(end)) => {
                return true;
            }
            _ => {}
        }
    }
    false
}

fn evenly_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn canonical(name: &str) -> String {
    name.trim_end_matches('.').to_lowercase()
}

impl Tools {
    fn named(name: &str, decision: Decision) -> Result<Self, Problem> {
        let server = name.strip_prefix("mcp__").map(|rest| rest.split("__").next().unwrap_or(rest));
        if decision == Decision::Allow && server.unwrap_or(name).contains('*') {
            return Err(Problem::TooWide);
        }
        Ok(match name {
            "Bash" | "run_shell" => Self::Shell(Access::Sandbox),
            "Network" => Self::Shell(Access::Network),
            "Host" => Self::Shell(Access::Host),
            "Port" => Self::Exposing,
            "Read" => Self::Reading,
            "Edit" | "MultiEdit" => Self::Writing,
            "*" => Self::Matching(Wildcard::new(name)),
            _ if server == name.strip_prefix("mcp__") && server.is_some() => {
                Self::Matching(Wildcard::new(&format!("{name}__*")))
            }
            _ if server.is_some() => Self::Matching(Wildcard::new(name)),
            _ => Self::BuiltIn(tool_named(name).ok_or(Problem::UnknownTool)?),
        })
    }
}

impl Filter {
    fn parse(
        tools: &Tools,
        specifier: &str,
        decision: Decision,
        anchor: &Path,
        places: &Places,
    ) -> Result<Self, Problem> {
        let is_parameter = |(name, _): &(&str, &str)| match tools {
            Tools::Shell(_) => is_among(name, SHELL_PARAMETERS),
            Tools::BuiltIn("web_fetch") => *name == "url",
            Tools::BuiltIn("skill") => false,
            _ => name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'),
        };
        if let Some((name, value)) = specifier.split_once(':').filter(is_parameter) {
            return match decision {
                Decision::Allow => Err(Problem::ParameterInAllow),
                _ => Ok(Self::Parameter(name.to_owned(), Wildcard::new(value.trim()))),
            };
        }
        let path =
            |usage| PathRule::parse(specifier, decision, anchor, places).map(|pattern| Self::Path(usage, pattern));
        let name = |name: &str| Ok(Self::Name(Wildcard::new(&canonical(name))));
        match tools {
            _ if specifier == "*" => Ok(Self::Any),
            Tools::Shell(_) => CommandPattern::parse(specifier).map(Self::Command),
            Tools::Reading | Tools::BuiltIn("read_file" | "list_files" | "grep" | "request_directory") => {
                path(Use::Reads)
            }
            Tools::Writing | Tools::BuiltIn("edit_file" | "write_file") => path(Use::Writes),
            Tools::Exposing if specifier.parse::<u16>().is_ok() => name(specifier),
            Tools::Exposing => Err(Problem::Needs("a port number")),
            Tools::BuiltIn("web_fetch") => match specifier.strip_prefix("domain:").map(str::trim) {
                Some(domain) if !domain.is_empty() && !domain.contains('/') => name(domain),
                _ => Err(Problem::Needs("domain:HOST")),
            },
            Tools::BuiltIn("explore" | "github_read" | "skill") => name(specifier),
            Tools::BuiltIn(_) | Tools::Matching(_) => Err(Problem::Needs("ARGUMENT:VALUE, or nothing,")),
        }
    }
}
