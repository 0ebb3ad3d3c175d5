//! Places where YAML would quietly read something other than what was typed, such as `- ! grep …` as `grep …`.

use serde_saphyr::granit_parser::{ScalarStyle, Scanner, StrInput, TokenType};
use signoff_gate::shell;

const COMMAND_KEYS: [&str; 4] = ["checks", "commands", "network_commands", "host_commands"];
const REMEDY: &str = "write `- |`, and put the text on the next line, indented";

/// The line of the first trap in `header`, counted from 1, and what is wrong there.
pub(crate) fn find(header: &str) -> Option<(usize, String)> {
    let mut key = String::new();
    let mut previous = None;
    // A header that does not scan is left to the parser, which says why.
    for token in Scanner::new(StrInput::new(header)).map_while(Result::ok) {
        let (span, token) = token.into_parts();
        let problem = match (&previous, &token) {
            (_, TokenType::Tag { .. }) => Some("YAML takes `!` for a tag, and drops it"),
            (_, TokenType::Anchor { .. }) => Some("YAML takes `&` for an anchor, and drops the word"),
            (Some(TokenType::Key { .. }), TokenType::Scalar { value, .. }) => {
                key = value.to_string();
                None
            }
            (Some(TokenType::BlockEntry { .. }), TokenType::FlowSequenceStart { .. }) => {
                Some("YAML takes `[` for the start of a list")
            }
            (_, TokenType::Scalar { style, value, .. }) => span.byte_range().and_then(|range| {
                let scalar = Scalar { value, typed: header.get(range.clone())?, after: header.get(range.end..)? };
                match style {
                    ScalarStyle::Plain { .. } if COMMAND_KEYS.contains(&&*key) => scalar.trap_in_command(),
                    ScalarStyle::Plain { .. } if key == "manual_checks" => scalar.trap_in_prose(),
                    ScalarStyle::DoubleQuoted { .. } if scalar.value.contains('\u{8}') => {
                        Some(r"between double quotes, YAML takes `\b` for a backspace")
                    }
                    _ => None,
                }
            }),
            _ => None,
        };
        if let Some(problem) = problem {
            let remedy = if key.ends_with("checks") || key.ends_with("commands") { REMEDY } else { "quote the text" };
            return Some((span.start.line(), format!("{problem}; {remedy}")));
        }
        previous = Some(token);
    }
    None
}

/// Text without quotes around it.
struct Scalar<'a> {
    /// What YAML makes of it.
    value: &'a str,
    typed: &'a str,
    /// The rest of the header.
    after: &'a str,
}

impl Scalar<'_> {
    const COMMENT: &'static str = "YAML takes ` #` for a comment, and drops the rest of the line";

    fn rest_of_line(&self) -> &str {
        self.after.lines().next().unwrap_or_default().trim_start()
    }

    fn trap_in_command(&self) -> Option<&'static str> {
        let rest = self.rest_of_line();
        // Outside its quotes, a shell takes ` #` for a comment too.
        let is_cut_short = || self.value.ends_with('\\') || shell::programs(self.value).is_err();
        let joins_the_next = |line: &str| line.trim_end().ends_with(['&', '|', ';']);
        if rest.starts_with('#') && is_cut_short() {
            Some(Self::COMMENT)
        } else if rest.strip_prefix(',').is_some_and(|next| next.starts_with(|c| c != ' ') || is_cut_short()) {
            Some("between `[` and `]`, YAML ends the command at its first comma")
        } else if !self.typed.trim().lines().rev().skip(1).all(joins_the_next) {
            Some("YAML joins these lines into one command")
        } else {
            None
        }
    }

    /// `See issue #12`.
    fn trap_in_prose(&self) -> Option<&'static str> {
        let comment = self.rest_of_line().strip_prefix('#')?;
        comment.starts_with(char::is_alphanumeric).then_some(Self::COMMENT)
    }
}
