//! When the sandbox stops a command at a local port or a `.env` file, the user is asked once whether to open just that.

use signoff_protocol::{Mode, Question};
use signoff_sandbox::Hole;

use crate::halt::Flow;
use crate::session::Session;

const ALWAYS: &str = "Always, in this project";
const FOR_NOW: &str = "For this session";

impl Session {
    /// Says whether it was opened.
    pub async fn offer_hole(&self, call_id: &str, hole: Hole) -> Flow<bool> {
        if !self.policy.attended || self.mode() == Mode::DontAsk || !self.offered_holes.lock().insert(hole.clone()) {
            return Ok(false);
        }
        let question = match &hole {
            Hole::Port(port) => format!("Let commands in the sandbox reach port {port} on this machine?"),
            Hole::EnvFile(path) => {
                let name = self.workspace().display(path);
                format!("Let commands in the sandbox read {name}? Its values are hidden in their output.")
            }
        };
        let options = [ALWAYS, FOR_NOW, "No"].map(str::to_owned).into();
        let (_, response) = self.ask(Question::Question { call_id: call_id.to_owned(), question, options }).await?;
        let Some(answer @ (ALWAYS | FOR_NOW)) = response.text.as_deref() else { return Ok(false) };

        let saved = match &hole {
            Hole::Port(port) => {
                self.sandbox().allow_port(*port);
                (answer == ALWAYS).then(|| self.settings.add_sandbox_port(*port))
            }
            Hole::EnvFile(path) => {
                self.sandbox().allow_env_file(path);
                self.gate.write().allow_env_file(path);
                (answer == ALWAYS).then(|| self.settings.add_sandbox_env_file(&self.workspace().display(path)))
            }
        };
        self.sandbox().accept_protected();
        if let Some(Err(error)) = saved {
            self.warn(format!("That holds for this session only: {error}"))?;
        }
        Ok(true)
    }
}
