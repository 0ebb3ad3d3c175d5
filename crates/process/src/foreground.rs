//! A command that its caller waits for.

use signoff_sandbox::{Finished, Job, Kind, Sandbox, SandboxError};
use tokio_util::sync::CancellationToken;

use crate::running::Running;

/// Dropping the future ends the command, and what must follow a command is still done.
pub async fn run(
    sandbox: &Sandbox,
    job: Job,
    show_output: &mut (dyn FnMut(&str) + Send),
    cancel: &CancellationToken,
) -> Result<Finished, SandboxError> {
    let running = Running::start(sandbox, job, Kind::Foreground).await?;
    let finished = tokio::select! {
        finished = running.wait() => finished,
        finished = async { cancel.cancelled().await; running.kill().await } => finished,
        never = running.stream(show_output) => match never {},
    };
    running.flush(show_output);
    Ok(Finished { output: running.take_excerpt(), ..finished })
}
