//! The user's own status line: a command that is given the session's figures in the common format.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use signoff_process::Program;
use signoff_protocol::Reply;

use super::parts::Parts;
use crate::state::State;

/// It is run again and again, so a slow one would always be out of date.
const TIMEOUT: Duration = Duration::from_secs(5);

pub(super) async fn status_line(parts: &Parts, opened: Instant) -> Reply {
    let Some(setting) = &parts.settings.status_line else {
        return Reply::StatusLine { text: None, refresh_seconds: None };
    };
    let program =
        Program::shell(&setting.command).cwd(&parts.settings.workspace).without(&parts.settings.secret_variables);
    let program = program.exporting(parts.worksite.sandbox().exports());
    let ran = program.run(figures(parts, opened).await.to_string().as_bytes(), TIMEOUT).await;
    let text = ran.ok().filter(|ran| ran.exit_code == 0).map(|ran| ran.stdout.trim_end().to_owned());
    Reply::StatusLine { text: Some(text.unwrap_or_default()), refresh_seconds: setting.refresh_seconds }
}

async fn figures(parts: &Parts, opened: Instant) -> Value {
    let files = parts.worksite.ask_tracker(|tracker| tracker.changes(0..=u64::MAX)).await.unwrap_or_default();
    let (model, workspace, usage) =
        (parts.models.current(), &parts.settings.workspace, parts.journal.read(|state| state.usage));
    let used = (parts.journal.read(State::tokens).saturating_mul(100) / model.context_window().max(1)).min(100);
    json!({
        "session_id": parts.journal.id(),
        "transcript_path": parts.journal.path().to_string_lossy(),
        "version": env!("CARGO_PKG_VERSION"),
        "cwd": workspace.to_string_lossy(),
        "signoff_mode": parts.journal.mode(),
        "model": {"id": model.name(), "display_name": model.name().split_once('/').map(|(_, name)| name)},
        "workspace": {"current_dir": workspace.to_string_lossy(), "project_dir": workspace.to_string_lossy()},
        "cost": {
            "total_cost_usd": usage.cost_usd.unwrap_or_default(),
            "total_duration_ms": opened.elapsed().as_millis() as u64,
            "total_lines_added": files.iter().map(|file| file.lines_added).sum::<u64>(),
            "total_lines_removed": files.iter().map(|file| file.lines_removed).sum::<u64>(),
        },
        "context_window": {
            "context_window_size": model.context_window(),
            "used_percentage": used,
            "remaining_percentage": 100 - used,
            "total_input_tokens": usage.input_tokens,
            "total_output_tokens": usage.output_tokens,
        },
    })
}
