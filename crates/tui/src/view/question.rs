//! What a person has to read before answering. It goes into the scrollback whole, so nothing is approved unseen.

use signoff_protocol::{Access, Answer, ApprovalResponse, Question, Resolver};

use super::{diff, note, rule, said};
use crate::markdown;
use crate::text::style::{ACCENT, BOLD, CAUTION, DIM, GOOD, PLAIN};
use crate::text::{Line, marked, verbatim};

/// `arguments` are those of the call that is asked about.
pub fn card(question: &Question, arguments: Option<&serde_json::Value>, width: usize) -> Vec<Line> {
    let mut lines = Vec::new();
    match question {
        Question::Tool { summary, description, reason, command, access, diff: change, .. } => {
            let heading = match (command, access) {
                (Some(_), Some(Access::Host)) => "Command, outside the sandbox",
                (Some(_), Some(Access::Network)) => "Command, with the network",
                (Some(_), _) => "Command",
                (None, _) if change.is_some() => "Edit",
                (None, _) => "Permission",
            };
            lines.push(rule(heading, CAUTION, width));
            match (command, change) {
                (Some(command), _) => lines.extend(verbatim(command, BOLD)),
                (None, Some(change)) => lines.extend(diff::files(std::slice::from_ref(change))),
                (None, None) => {
                    lines.push(Line::new(summary, BOLD));
                    let fields = arguments.and_then(|arguments| arguments.as_object()).into_iter().flatten();
                    let field = |(name, value)| Line::new(format!("  {name}: "), DIM).and(format!("{value}"), PLAIN);
                    lines.extend(fields.map(field));
                }
            }
            lines.push(Line::default());
            lines.extend(description.iter().flat_map(|text| marked(Line::new("The model says: ", DIM), text, PLAIN)));
            lines.extend(note(reason));
        }
        Question::Amendment { files, made_by, .. } => {
            lines.push(rule("Outside the plan", CAUTION, width));
            match made_by {
                Some(command) => lines.push(Line::new("Changed while this ran: ", PLAIN).and(command, BOLD).verbatim()),
                None => lines.push(Line::new("The model wants to change a file that the plan does not cover.", PLAIN)),
            }
            lines.push(Line::default());
            lines.extend(diff::files(files));
        }
        Question::Directory { path, reason, writable, .. } => {
            lines.push(rule(if *writable { "Folder, to read and write" } else { "Folder, to read" }, CAUTION, width));
            lines.push(Line::new(path, BOLD).verbatim());
            lines.extend(marked(Line::new("The model says: ", DIM), reason, PLAIN));
        }
        Question::Question { question, .. } => {
            lines.push(rule("Question", ACCENT, width));
            lines.extend(markdown::render(question, width));
        }
    }
    lines
}

pub fn resolution(by: Resolver, response: &ApprovalResponse) -> Vec<Line> {
    let granted = |text: &str| vec![Line::new("✓ ", GOOD).and(text, PLAIN)];
    match (by, response.answer, &response.text) {
        (Resolver::Withdrawn, ..) => note("The question was withdrawn."),
        (Resolver::Nobody, ..) => note("Nobody was there to answer."),
        (_, Answer::Text, Some(text)) => said(text),
        (_, Answer::No, Some(text)) => said(&format!("No: {text}")),
        (_, Answer::No | Answer::Text, None) => note("You said no."),
        (_, Answer::Once, _) => granted("Allowed"),
        (_, Answer::Session, _) => granted("Allowed for this session"),
        (_, Answer::Always, _) => granted("Allowed from now on"),
        (_, Answer::Accept | Answer::AcceptFolder, _) => granted("Accepted"),
        (_, Answer::PutBack, _) => Vec::new(),
        (_, Answer::Mine, _) => granted("Kept as your own change"),
    }
}
