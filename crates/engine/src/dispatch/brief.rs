//! `content_brief`: a file's body is asked for once the gate has let the write through.

use signoff_protocol::Message;
use signoff_provider::Request;

use super::caller::Caller;
use super::step::Step;
use crate::halt::Flow;
use crate::prompt;
use crate::writer::{Writer, wrapped_file};

/// At the smallest useful output limit this is still tens of thousands of lines.
const MAX_REQUESTS: usize = 500;
/// No fence was asked for, so a block with more around it than this is part of the file.
const MAX_REMARK_BYTES: usize = 600;

/// Turns `content_brief` into `content`. The inner error is for the model, and nothing has been written.
pub(super) async fn expand_brief(caller: &Caller<'_>, step: &mut Step) -> Flow<Result<(), String>> {
    let (journal, models) = (caller.journal(), &*caller.dispatch.models);
    let path = step.arguments["path"].as_str().unwrap_or_default().to_owned();
    let prefix = caller.dispatch.prefixes.for_model(&caller.model).await?;
    let mut messages = journal.read(|state| state.history.with_calls_closed("Not run yet."));
    let ask = format!("{}\nThe file: {path}\nWhat it must hold: {}", prompt::BODY, step.brief().unwrap_or_default());
    messages.push(Message::user(prompt::reminder(&ask)));

    let request = Request { system: &prefix.system, tools: &prefix.tools, forbid_calls: true, ..Request::default() };
    let writer = Writer { journal, models, model: &caller.model, path: &path, request, max_requests: MAX_REQUESTS };
    let problem = match writer.write(messages).await {
        Ok(reply) => {
            let inside = wrapped_file(&reply, &path).filter(|file| reply.len() - file.len() <= MAX_REMARK_BYTES);
            let arguments = serde_json::json!({"path": path, "content": inside.unwrap_or(&reply)});
            return Ok(step.rewrite(caller.toolbox(), arguments).await);
        }
        Err(halt) if halt.is_the_models() => journal.record_recovered(halt)?,
        Err(halt) => return Err(halt),
    };
    Ok(Err(format!("Nothing was written, because its text could not be had: {problem}. Try smaller files.")))
}
