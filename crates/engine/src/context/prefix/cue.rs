//! One line before each request that tells a small model what kind of reply is due.
//!
//! Left alone, such a model answers with the code in words, and the run ends with nothing changed.

use std::path::Path;

use signoff_plan::is_test_file;
use signoff_protocol::{Action, Message, Mode, Plan};
use signoff_tools::own_name;

use crate::prompt;
use crate::state::State;

const CALL: &str = "Reply with one function call and nothing else, unless the user only asked a question.";
const EDIT: &str = "Reply with one call of edit_file, and nothing else.";
const WRITE: &str = r#"Reply only with {"name": "write_file""#;
const FINISH: &str = "If the code now does what the user asked, reply only \"Done.\" and the checks will run. Otherwise make the next call.";

/// A longer file takes too long to write again, and a small model loses parts of it.
const MAX_REWRITTEN_BYTES: u64 = 2_000;

pub(super) fn next(state: &State, root: &Path) -> Option<String> {
    let messages = state.history.messages();
    let says = |message: &Message, words: &str| matches!(message, Message::User { text, .. } if text.contains(words));
    let mut unanswered = messages.iter().rev().take_while(|message| !matches!(message, Message::Assistant { .. }));
    let is_cued = messages.last().is_some_and(|last| [CALL, EDIT, WRITE, FINISH].iter().any(|cue| says(last, cue)));
    let wants_words = unanswered.any(|message| says(message, prompt::FINDINGS) || says(message, prompt::CUT_PROSE));
    if is_cued || wants_words || state.mode == Mode::Discuss {
        return None;
    }

    let sets_work = |message: &Message| match message {
        Message::User { text, .. } => !text.starts_with("<system-reminder>") || says(message, prompt::REPAIR),
        Message::Tool { tool, .. } => own_name(tool) == "propose_plan",
        Message::Assistant { .. } => false,
    };
    let is_write = |message: &Message| {
        matches!(message, Message::Tool { tool, is_error: false, .. }
            if matches!(own_name(tool), "write_file" | "edit_file" | "multi_edit" | "apply_patch"))
    };
    let has_written = messages.iter().rev().take_while(|message| !sets_work(message)).any(is_write);
    let contract = state.contract_in_force().filter(|_| state.was_approved_this_turn());
    Some(match contract {
        _ if has_written => FINISH.to_owned(),
        Some(contract) if contract.plan.is_chore() || !contract.plan.edits.is_empty() => FINISH.to_owned(),
        Some(contract) => change(&contract.plan, root),
        None => CALL.to_owned(),
    })
}

/// Such a model writes a whole function well, and a part of one badly. It lists tests in its plans for no reason.
fn change(plan: &Plan, root: &Path) -> String {
    let written = plan.target_files.iter().filter(|target| matches!(target.action, Action::Create | Action::Modify));
    let (tests, sources): (Vec<_>, Vec<_>) = written.map(|it| it.path.as_str()).partition(|path| is_test_file(path));
    let paths = if sources.is_empty() { tests } else { sources };
    let is_long = |path: &&str| root.join(path).metadata().is_ok_and(|file| file.len() > MAX_REWRITTEN_BYTES);
    let path = match paths.as_slice() {
        [] => return CALL.to_owned(),
        paths if paths.iter().any(|path| path.contains('*') || is_long(path)) => return EDIT.to_owned(),
        [only] => serde_json::Value::from(*only).to_string(),
        _ => "PATH".to_owned(),
    };
    format!(r#"{WRITE}, "arguments": {{"path": {path}, "content": THE WHOLE CORRECTED FILE}}}}"#)
}
