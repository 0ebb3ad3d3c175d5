//! A command that the user typed. It is theirs: it runs unconfined, and what it changes is not the agent's.

use std::time::Duration;

use signoff_protocol::{Confinement, Decision, Event, Source};
use signoff_sandbox::{Job, Sandbox};
use signoff_tools::Output;
use tokio_util::sync::CancellationToken;

use crate::halt::Flow;
use crate::journal::{Journal, fresh_id};

/// The user is watching, and can interrupt.
const TIMEOUT: Duration = Duration::from_secs(24 * 60 * 60);

pub(crate) async fn run_users_command(journal: &Journal, sandbox: &Sandbox, command: &str) -> Flow {
    let id = fresh_id("user");
    journal.record(Event::ToolProposed {
        call_id: id.clone(),
        agent: "user".into(),
        tool: "run_shell".into(),
        arguments: serde_json::json!({"command": command}),
        summary: format!("Run {command}"),
    })?;
    let (decision, reason) = (Decision::Allow, "The user typed it.".into());
    journal.record(Event::ToolDecided { call_id: id.clone(), decision, source: Source::User, reason })?;
    journal.record(Event::ToolStarted { call_id: id.clone() })?;
    let mut show = |text: &str| journal.announce(Event::ToolOutput { call_id: id.clone(), text: text.into() });
    let Output { text, is_error, .. } = run_as_user(sandbox, command, TIMEOUT, &mut show).await;
    let told = format!("The user ran `{command}` themselves:\n{text}");
    let (images, diff, seen) = Default::default();
    journal.record(Event::ToolFinished { call_id: id, is_error, output: text, images, diff, seen })?;
    journal.remind(&told)
}

pub(crate) async fn run_as_user(
    sandbox: &Sandbox,
    command: &str,
    timeout: Duration,
    show: &mut (dyn FnMut(&str) + Send),
) -> Output {
    let job = Job { command: command.to_owned(), confinement: Confinement::Unconfined, timeout };
    signoff_process::run(sandbox, job, show, &CancellationToken::new()).await.map_or_else(Output::error, Output::from)
}
