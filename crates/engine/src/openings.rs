//! When the sandbox stops a command at a port, a host or a `.env` file, the user is asked once whether to open just that.

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;
use signoff_config::Settings;
use signoff_protocol::{Confinement, Event, HostPattern, Mode, Question};
use signoff_sandbox::{Hole, HostRequest};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio_util::sync::CancellationToken;

use crate::approver::Approver;
use crate::background::blocking;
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
    /// Runs `command`. If it may use the network, a closed host makes its connection wait while the user is asked.
    pub async fn attend<T>(
        &self,
        call_id: &str,
        confinement: Confinement,
        command: impl Future<Output = T>,
    ) -> Flow<T> {
        let result = match confinement {
            Confinement::Network => {
                self.worksite.sandbox().set_planned_hosts(self.planned_hosts());
                let (requests, ended) = (self.worksite.sandbox().host_requests(), CancellationToken::new());
                let run = async { (command.await, ended.cancel()).0 };
                let (result, answered) = tokio::join!(run, self.answer(call_id, requests, &ended));
                answered.map(|()| result)?
            }
            _ => command.await,
        };
        self.worksite.note_reached_hosts().map(|()| result)
    }

    fn planned_hosts(&self) -> Vec<HostPattern> {
        let named = self.journal.read(|state| state.contract_in_force().map(|contract| contract.plan.hosts.clone()));
        // That mode asks nothing.
        let any = (self.journal.mode() == Mode::Full).then_some(HostPattern::ANY);
        named.iter().flatten().filter_map(|host| host.parse().ok()).chain(any).collect()
    }

    /// A question that is open when the command ends is still waited for, since the next try would raise it again.
    async fn answer(
        &self,
        call_id: &str,
        mut requests: UnboundedReceiver<HostRequest>,
        ended: &CancellationToken,
    ) -> Flow {
        while let Some(request) = ended.run_until_cancelled(requests.recv()).await.flatten() {
            if self.offer(call_id, Hole::Host(request.host.clone())).await? && ended.is_cancelled() {
                self.journal.remind(&format!("The user has since opened {}. Run the command again.", request.host))?;
            }
        }
        Ok(())
    }

    /// Whether the user has opened it for good in another session.
    async fn is_saved(&self, hole: &Hole) -> bool {
        let settings = self.settings.clone();
        blocking(move || settings.as_saved()).await.is_some_and(|saved| match hole {
            Hole::Port(port) => saved.sandbox_ports.contains(port),
            Hole::Host(host) => saved.sandbox_hosts.iter().any(|saved| saved.to_string() == host.to_string()),
            Hole::EnvFile(path) => saved.sandbox_env_files.contains(path),
        })
    }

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
                Event::SandboxOpened { port: Some(*port), env_file: None, host: None },
            ),
            Hole::Host(host) => (
                format!("Let commands in the sandbox reach {host}? They could send it whatever they can read."),
                Event::SandboxOpened { port: None, env_file: None, host: Some(host.to_string()) },
            ),
            Hole::EnvFile(path) => (
                format!(
                    "Let commands in the sandbox read {}? Its values are hidden in their output.",
                    workspace.display(path)
                ),
                Event::SandboxOpened { port: None, env_file: Some(path.clone()), host: None },
            ),
        };
        if self.is_saved(&hole).await {
            self.journal.record(event)?;
            self.worksite.open_sandbox(&hole);
            return Ok(true);
        }
        let (call_id, options) = (call_id.to_owned(), [ALWAYS, FOR_NOW, "No"].map(str::to_owned).into());
        let (_, response) = self.approver.ask(Question::Question { call_id, question, options }).await?;
        let Some(answer @ (ALWAYS | FOR_NOW)) = response.text.as_deref() else { return Ok(false) };

        self.journal.record(event)?;
        self.worksite.open_sandbox(&hole);
        let saved = (answer == ALWAYS).then(|| match &hole {
            Hole::Port(port) => self.settings.add_sandbox_port(*port),
            Hole::Host(host) => self.settings.add_sandbox_host(&host.to_string()),
            Hole::EnvFile(path) => self.settings.add_sandbox_env_file(&workspace.display(path)),
        });
        self.worksite.sandbox().accept_protected();
        if let Some(Err(error)) = saved {
            self.journal.warn(format!("That holds for this session only: {error}"))?;
        }
        Ok(true)
    }
}
