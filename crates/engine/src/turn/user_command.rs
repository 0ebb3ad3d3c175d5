//! A command that the user typed. It is theirs: it runs unconfined, and what it changes is not the agent's.

use std::time::Duration;

use signoff_protocol::{Confinement, Decision, Event, Source};
use signoff_sandbox::Job;
use signoff_tools::Output;
use tokio_util::sync::CancellationToken;

use crate::halt::Flow;
use crate::session::Session;

/// The user is watching, and can interrupt.
const TIMEOUT: Duration = Duration::from_secs(24 * 60 * 60);

impl Session {
    pub(super) async fn run_users_command(&self, command: &str) -> Flow {
        let id = self.fresh_id("user");
        self.record(Event::ToolProposed {
            call_id: id.clone(),
            agent: "user".into(),
            tool: "run_shell".into(),
            arguments: serde_json::json!({"command": command}),
            summary: format!("Run {command}"),
        })?;
        let (decision, reason) = (Decision::Allow, "The user typed it.".into());
        self.record(Event::ToolDecided { call_id: id.clone(), decision, source: Source::User, reason })?;
        self.record(Event::ToolStarted { call_id: id.clone() })?;
        let Output { text, is_error, .. } = self.run_as_user(command, TIMEOUT, Some(&id)).await;
        let told = format!("The user ran `{command}` themselves:\n{text}");
        let (images, diff, seen) = Default::default();
        self.record(Event::ToolFinished { call_id: id, is_error, output: text, images, diff, seen })?;
        self.remind(&told)
    }

    /// With a `call_id`, its output is shown as it comes.
    pub async fn run_as_user(&self, command: &str, timeout: Duration, call_id: Option<&str>) -> Output {
        let job = Job { command: command.to_owned(), confinement: Confinement::Unconfined, timeout };
        let mut show = |text: &str| {
            call_id
                .into_iter()
                .for_each(|id| self.announce(Event::ToolOutput { call_id: id.into(), text: text.into() }));
        };
        self.sandbox().run(job, &mut show, &CancellationToken::new()).await.map_or_else(Output::error, Output::from)
    }
}
