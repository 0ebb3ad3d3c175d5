//! No refusal of a service jams a session.

mod history;
mod images;
mod limits;
mod mcp;
mod pictures;
mod services;

use self::pictures::sizes_in;
pub use self::pictures::{check_images, picture};
use super::*;

/// From here on, the server gives this error to each request for which `is_refused` holds.
fn refuse(project: &Project, status: u16, words: &'static str, is_refused: fn(&ModelRequest) -> bool) {
    project.model.refuse(move |request| is_refused(request).then(|| http_error(status, words)));
}

fn last_request(project: &Project) -> std::sync::Arc<ModelRequest> {
    project.model.requests().pop().unwrap()
}

fn resets(run: &Run) -> Vec<String> {
    all(run, "context_reset", "cause")
}

fn notices(run: &Run) -> String {
    all(run, "notice", "text").join("\n")
}

/// Another process takes the session up, and its first request passes.
#[track_caller]
fn assert_repair_holds(project: &Project) {
    let sent = project.model.requests().len();
    project.model.push([say("Still here.")]);
    assert!(resets(&run(project, &["--continue", "And now?"]).exits(0)).is_empty());
    assert_eq!(project.model.requests().len(), sent + 1);
}

/// A Chat stream of exactly these deltas.
fn deltas(deltas: impl IntoIterator<Item = Value>) -> Step {
    let chunks = deltas.into_iter().map(|delta| json!({"choices": [{"delta": delta}]}));
    let end = json!({"choices": [{"delta": {}, "finish_reason": "stop"}]});
    let body: String = chunks.chain([end]).map(|chunk| format!("data: {chunk}\n\n")).collect();
    respond(Response::new(200, "text/event-stream", body))
}
