//! Writing a file's body as plain text, across as many output limits as it takes.

use signoff_protocol::{ErrorCode, Message, Part, text_of};
use signoff_provider::{Model, Request};

use super::{Dispatcher, Step};
use crate::halt::{Fault, Flow};
use crate::prompt;
use crate::session::Session;

/// At the smallest useful output limit this is still tens of thousands of lines.
const MAX_PIECES: usize = 500;
/// A shorter start of a line could recur by chance.
const MIN_REPEATED_CHARS: usize = 8;
const FENCE: &str = "```";

/// Asks for a long text, and puts its pieces together.
pub(crate) struct Writer<'a> {
    pub session: &'a Session,
    pub model: &'a Model,
    pub path: &'a str,
    /// Without its messages.
    pub request: Request<'a>,
    pub max_pieces: usize,
}

impl Writer<'_> {
    pub async fn write(&self, mut messages: Vec<Message>) -> Flow<String> {
        let Self { session, model, path, .. } = *self;
        let mut body = String::new();
        for number in 1.. {
            session.show_activity(format!("Writing {path}"));
            let failure =
                match session.ask_model("writer", model, Request { messages: &messages, ..self.request }).await? {
                    Ok(parts) => {
                        extend(&mut body, &text_of(&parts), path);
                        break;
                    }
                    Err(failure) => failure,
                };
            let piece = text_of(&failure.partial);
            if failure.code != ErrorCode::Truncated
                || failure.window_full
                || piece.is_empty()
                || number == self.max_pieces
            {
                return Err(failure.into());
            }
            session.record(Fault::from(&failure).into_event(true))?;
            extend(&mut body, &piece, path);
            messages.push(Message::Assistant { model: model.name().to_owned(), parts: vec![Part::text(piece)] });
            messages.push(Message::user(prompt::reminder(prompt::CUT_BODY)));
        }
        Ok(body)
    }
}

/// Models that are told to go on often open a new code block, or start the cut line again.
fn extend(body: &mut String, mut piece: &str, path: &str) {
    if after_wrapper(body, path).is_some()
        && let Some(rest) = after_wrapper(piece, path)
        && !rest.trim().is_empty()
    {
        piece = rest;
    }
    let cut_line = body.rsplit('\n').next().unwrap_or_default();
    let is_telling = cut_line.trim().chars().count() >= MIN_REPEATED_CHARS;
    *body += piece.strip_prefix(cut_line).filter(|_| is_telling).unwrap_or(piece);
}

/// What follows the line that opens a code block around the whole file. A Markdown file has fences of its own.
fn after_wrapper<'a>(text: &'a str, path: &str) -> Option<&'a str> {
    let (label, rest) = text.strip_prefix(FENCE)?.split_once('\n')?;
    (!path.ends_with(".md") || matches!(label.trim_matches(['`', ' ']), "md" | "markdown")).then_some(rest)
}

/// `body` without a code fence around the whole of it.
fn unfenced<'a>(body: &'a str, path: &str) -> &'a str {
    let inside = after_wrapper(body.trim(), path).and_then(|rest| rest.strip_suffix(FENCE));
    inside.map_or(body, |inside| inside.trim_end_matches('`'))
}

impl Step {
    pub(super) fn brief(&self) -> Option<&str> {
        self.arguments["content_brief"].as_str().filter(|_| self.tool == "write_file")
    }
}

impl Dispatcher<'_> {
    /// Turns `content_brief` into `content`. The inner error is for the model, and nothing has been written.
    pub(super) async fn expand_brief(&self, step: &mut Step) -> Flow<Result<(), String>> {
        let session = self.session;
        let path = step.arguments["path"].as_str().unwrap_or_default().to_owned();
        let prefix = session.prefix_for(&self.model).await?;
        let mut messages = session.read(|state| state.history.with_calls_closed("Not run yet."));
        let ask =
            format!("{}\nThe file: {path}\nWhat it must hold: {}", prompt::BODY, step.brief().unwrap_or_default());
        messages.push(Message::user(prompt::reminder(&ask)));

        let request =
            Request { system: &prefix.system, tools: &prefix.tools, forbid_calls: true, ..Request::default() };
        let writer = Writer { session, model: &self.model, path: &path, request, max_pieces: MAX_PIECES };
        let problem = match writer.write(messages).await {
            Ok(body) if body.trim().is_empty() => "the reply was empty".to_owned(),
            Ok(body) => {
                let arguments = serde_json::json!({"path": path, "content": unfenced(&body, &path)});
                return Ok(step.rewrite(session, arguments).await);
            }
            Err(halt) if halt.is_the_models() => session.survive(halt)?,
            Err(halt) => return Err(halt),
        };
        Ok(Err(format!("Nothing was written, because its text could not be had: {problem}. Try smaller files.")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn joined(pieces: &[&str], path: &str) -> String {
        let mut body = String::new();
        pieces.iter().for_each(|piece| extend(&mut body, piece, path));
        unfenced(&body, path).to_owned()
    }

    #[test]
    fn pieces_join_without_loss_or_repetition() {
        assert_eq!(joined(&["a = 1\n  ", "  b = 2\n"], "a.py"), "a = 1\n    b = 2\n");
        assert_eq!(joined(&["a\ntotal = sum(", "total = sum(b)\n"], "a.py"), "a\ntotal = sum(b)\n");
        assert_eq!(joined(&["```py\na\n", "```py\nb\n```"], "a.py"), "a\nb\n");
        assert_eq!(joined(&["```py\na\n", "```\n"], "a.py"), "a\n");
    }

    #[test]
    fn markdown_keeps_its_own_fences() {
        let text = "```sh\nmake\n```\nThen:\n```sh\nmake test\n```\n";
        assert_eq!(joined(&[text], "a.md"), text);
        assert_eq!(joined(&[text, text], "a.md"), text.repeat(2));
        assert_eq!(joined(&["````markdown\n", text, "````"], "a.md").trim_end(), text.trim_end());
    }
}
