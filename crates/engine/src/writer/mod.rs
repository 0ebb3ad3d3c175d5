//! Asking for a file's text as plain text, across as many output limits as it takes.

mod fences;

use signoff_protocol::{ErrorCode, Message, Part, calls_of, text_of};
use signoff_provider::{Model, Request, is_call_as_text};

pub(crate) use self::fences::wrapped_file;
use crate::halt::{Fault, Flow};
use crate::journal::Journal;
use crate::models::Models;
use crate::prompt;

/// A shorter start of a line recurs by chance too often to ask about.
const MIN_REPEATED_CHARS: usize = 8;

pub(crate) struct Writer<'a> {
    pub journal: &'a Journal,
    pub models: &'a Models,
    pub model: &'a Model,
    pub path: &'a str,
    /// Without its messages.
    pub request: Request<'a>,
    pub max_requests: usize,
}

impl Writer<'_> {
    /// The whole reply, however many pieces it came in.
    pub async fn write(&self, mut messages: Vec<Message>) -> Flow<String> {
        let Self { journal, models, model, path, .. } = *self;
        let (mut pieces, mut has_objected) = (Pieces::default(), false);
        for number in 1..=self.max_requests {
            journal.show_activity(format!("Writing {path}"));
            let asked = [messages.clone(), pieces.as_messages(model)].concat();
            let answer = models.ask("writer", model, Request { messages: &asked, ..self.request }).await?;
            let (parts, is_last) = match answer {
                Ok(parts) => (parts, true),
                Err(failure) if failure.code != ErrorCode::Truncated || failure.window_full => {
                    return Err(failure.into());
                }
                Err(failure) if text_of(&failure.partial).is_empty() || number == self.max_requests => {
                    return Err(failure.into());
                }
                Err(failure) => {
                    journal.record(Fault::from(&failure).into_event(true))?;
                    (failure.partial, false)
                }
            };
            let piece = text_of(&parts);
            let is_whole_reply = is_last && pieces.0.is_empty();
            let is_call =
                calls_of(&parts).next().is_some() || (is_whole_reply && is_call_as_text(&piece, self.request.tools));
            if is_call || piece.is_empty() || (is_whole_reply && piece.trim().is_empty()) {
                if std::mem::replace(&mut has_objected, true) {
                    return Err(self.no_text().quoting(model, &piece).into());
                }
                // The cut may have fallen on the file's very end, so there must be a line left to send.
                pieces.take_back_last_line();
                messages.push(Message::user(prompt::reminder(prompt::BODY_AGAIN)));
            } else if !(pieces.may_repeat_cut_line(&piece) && pieces.take_back_last_line()) {
                pieces.push(&piece, path);
                if is_last {
                    return Ok(pieces.0.concat());
                }
            }
        }
        Err(self.no_text().into())
    }

    fn no_text(&self) -> Fault {
        Fault::new(ErrorCode::UnusableReply, format!("{} did not give the text of {}", self.model.name(), self.path))
    }
}

#[derive(Default)]
struct Pieces(Vec<String>);

impl Pieces {
    fn as_messages(&self, model: &Model) -> Vec<Message> {
        let exchange = |piece: &String| {
            let reply = Message::Assistant { model: model.name().to_owned(), parts: vec![Part::text(piece)] };
            [reply, Message::user(prompt::reminder(prompt::CUT_BODY))]
        };
        self.0.iter().flat_map(exchange).collect()
    }

    /// Models that are told to go on often start the cut line again. In a row of zeros that looks the same as going on.
    fn may_repeat_cut_line(&self, next: &str) -> bool {
        let cut_line = self.0.last().and_then(|last| last.rsplit('\n').next()).unwrap_or_default();
        let next = fences::after_opening(next).unwrap_or(next);
        cut_line.trim().chars().count() >= MIN_REPEATED_CHARS && next.starts_with(cut_line)
    }

    /// Moves the cut back to the start of a line, where nothing is in doubt. It cannot if one line fills the piece.
    fn take_back_last_line(&mut self) -> bool {
        let Some(last) = self.0.last_mut() else { return false };
        last.trim_end().rfind('\n').inspect(|end| last.truncate(end + 1)).is_some()
    }

    fn push(&mut self, piece: &str, path: &str) {
        let piece = fences::without_reopening(&self.0.concat(), piece, path);
        self.0.push(piece.to_owned());
    }
}
