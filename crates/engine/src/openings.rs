//! When the sandbox stops a command at a local port or a `.env` file, the user is asked once whether to open just that.

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;
use signoff_config::Settings;
use signoff_protocol::{Event, Mode, Question};
use signoff_sandbox::Hole;

use crate::approver::Approver;
use crate::halt::Flow;
use crate::journal::Journal;
use crate::worksite::Worksite;

const ALWAYS: &str = "Always, in this project";
const FOR_NOW: &str = "For this session";

pub(crate) struct Openings {
    pub settings: Arc<Settings>,
    pub journal: Arc<Journal>,
    pub worksite: Arc<Worksite>,
    pub approver: Arc<Approver>,
    pub offered: Mutex<HashSet<Hole>>,
}

impl Openings {
    /// Says whether it was opened.
    pub async fn offer(&self, call_id: &str, hole: Hole) -> Flow<bool> {
        let may_ask = self.approver.attended && self.journal.mode() != Mode::DontAsk;
        if !may_ask || !self.offered.lock().insert(hole.clone()) {
            return Ok(false);
        }
        let workspace = self.worksite.workspace();
        let (question, event) = match &hole {
            Hole::Port(port) => (
                format!("Let commands in the sandbox reach port {port} on this machine?"),
                Event::SandboxOpened { port: Some(*port), env_file: None },
            ),
            Hole::EnvFile(path) => (
                format!(
                    "Let commands in the sandbox read {}? Its values are hidden in their output.",
                    workspace.display(path)
                ),
                Event::SandboxOpened { port: None, env_file: Some(path.clone()) },
            ),
        };
        let (call_id, options) = (call_id.to_owned(), [ALWAYS, FOR_NOW, "No"].map(str::to_owned).into());
        let (_, response) = self.approver.ask(Question::Question { call_id, question, options }).await?;
        let Some(answer @ (ALWAYS | FOR_NOW)) = response.text.as_deref() else { return Ok(false) };

        self.journal.record(event)?;
        self.worksite.open_sandbox(&hole);
        let saved = (answer == ALWAYS).then(|| match &hole {
            Hole::Port(port) => self.settings.add_sandbox_port(*port),
            Hole::EnvFile(path) => self.settings.add_sandbox_env_file(&workspace.display(path)),
        });
        self.worksite.sandbox().accept_protected();
        if let Some(Err(error)) = saved {
            self.journal.warn(format!("That holds for this session only: {error}"))?;
        }
        Ok(true)
    }
}
