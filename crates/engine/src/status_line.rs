//! The user's own status line: a command that is given the session's figures in the common format.

use std::time::Duration;

use serde_json::{Value, json};
use signoff_protocol::Reply;
use signoff_sandbox::Program;

use crate::session::Session;
use crate::state::State;

/// It is run again and again, so a slow one would always be out of date.
const TIMEOUT: Duration = Duration::from_secs(5);

impl Session {
    pub async fn status_line(&self) -> Reply {
        let Some(setting) = &self.settings.status_line else {
            return Reply::StatusLine { text: None, refresh_seconds: None };
        };
        let program =
            Program::shell(&setting.command).cwd(&self.settings.workspace).without(&self.settings.secret_variables);
        let ran = program.run(self.figures().await.to_string().as_bytes(), TIMEOUT).await;
        let text = ran.ok().filter(|ran| ran.exit_code == 0).map(|ran| ran.stdout.trim_end().to_owned());
        Reply::StatusLine { text: Some(text.unwrap_or_default()), refresh_seconds: setting.refresh_seconds }
    }

    async fn figures(&self) -> Value {
        let files = self.changes.with(|tracker| tracker.changes(0..=u64::MAX)).await.unwrap_or_default();
        let (model, workspace, usage) = (self.model(), &self.settings.workspace, self.read(|state| state.usage));
        let used = (self.read(State::tokens).saturating_mul(100) / model.context_window().max(1)).min(100);
        json!({
            "session_id": self.ledger.id(),
            "transcript_path": self.ledger.path().to_string_lossy(),
            "version": env!("CARGO_PKG_VERSION"),
            "cwd": workspace.to_string_lossy(),
            "signoff_mode": self.mode(),
            "model": {"id": model.name(), "display_name": model.name().split_once('/').map(|(_, name)| name)},
            "workspace": {"current_dir": workspace.to_string_lossy(), "project_dir": workspace.to_string_lossy()},
            "cost": {
                "total_cost_usd": usage.cost_usd.unwrap_or_default(),
                "total_duration_ms": self.opened.elapsed().as_millis() as u64,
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
}
