//! What a person has to read before answering. It goes into the scrollback whole, so nothing is approved unseen.

use signoff_protocol::{Answer, ApprovalResponse, Question, Resolver};

use super::{diff, note, rule, said};
use crate::markdown;
use crate::text::style::{ACCENT, BOLD, CAUTION, DIM, GOOD, PLAIN};
use crate::text::{Line, marked, marked_prose, verbatim};

/// `arguments` are those of the call that is asked about.
pub fn card(question: &Question, arguments: Option<&serde_json::Value>, width: usize) -> Vec<Line> {
    let style = if matches!(question, Question::Question { .. }) { ACCENT } else { CAUTION };
    let mut lines = vec![rule(question.view().heading, style, width)];
    match question {
        Question::Tool { summary, description, reason, command, diff: change, .. } => {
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
            lines.extend(marked_prose(Line::default(), reason, DIM));
        }
        Question::Amendment { files, made_by, .. } => {
            match made_by {
                Some(command) => lines.push(Line::new("Changed while this ran: ", PLAIN).and(command, BOLD).verbatim()),
                None => lines.push(Line::new("The model wants to change a file that the plan does not cover.", PLAIN)),
            }
            lines.push(Line::default());
            lines.extend(diff::files(files));
        }
        Question::Directory { path, reason, .. } => {
            lines.push(Line::new(path, BOLD).verbatim());
            lines.extend(marked(Line::new("The model says: ", DIM), reason, PLAIN));
        }
        Question::Question { question, .. } => lines.extend(markdown::render(question, width)),
    }
    lines
}

pub fn resolution(by: Resolver, response: &ApprovalResponse) -> Vec<Line> {
    match (by, response.answer, &response.text) {
        (Resolver::Withdrawn, ..) => note("The question was withdrawn."),
        (Resolver::Nobody, ..) => note("Nobody was there to answer."),
        (_, Answer::Text, Some(text)) => said(text),
        (_, Answer::No, Some(text)) => said(&format!("No: {text}")),
        (_, Answer::No | Answer::Text, None) => note(Answer::No.outcome()),
        // The files are named once they have been put back.
        (_, Answer::PutBack, _) => Vec::new(),
        (_, granted, _) => vec![Line::new("✓ ", GOOD).and(granted.outcome(), PLAIN)],
    }
}
