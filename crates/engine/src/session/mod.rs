//! One open session: its parts, and the handle that front ends hold.

mod commands;
mod open;
mod queries;
mod rewind;
mod wiring;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Instant;

use async_trait::async_trait;
use futures_util::stream::BoxStream;
use parking_lot::{Mutex, RwLock};
use signoff_config::Settings;
use signoff_gate::{Gate, Proposal, Situation, Verdict};
use signoff_hooks::{Hooks, Occasion};
use signoff_mcp::Mcp;
use signoff_protocol::{Command, ErrorCode, Event, Level, Mode, Query, Record, Refusal, Reply, Tier};
use signoff_provider::Model;
use signoff_sandbox::{Hole, Sandbox};
use signoff_tools::Context;
use signoff_workspace::Workspace;
use tokio::task::JoinHandle;

pub(crate) use self::commands::mode_after_approval;
pub(crate) use self::open::find_model;
pub(crate) use self::wiring::{new_gate, tool_context};
use crate::changes::Changes;
use crate::checks::RunningCheck;
use crate::halt::{Flow, Halt};
use crate::input::Borrowed;
use crate::ledger::Ledger;
use crate::state::{State, Turn};
use crate::system_prompt::Instructions;
use crate::turn::Control;
use crate::{Policy, feed, prompt};

pub(crate) struct Session {
    pub settings: Arc<Settings>,
    pub policy: Policy,
    pub ledger: Arc<Ledger>,
    /// Shared with the sandbox and the search tools, which ask it about paths.
    pub gate: Arc<RwLock<Gate>>,
    pub hooks: Hooks,
    pub tools: Context,
    pub tier: Tier,
    pub changes: Changes,
    pub model: Mutex<Model>,
    pub control: Mutex<Control>,
    pub mcp: Mcp,
    pub instructions: Mutex<Instructions>,
    pub git_summary: Mutex<Option<JoinHandle<Option<String>>>>,
    pub opened: Instant,
    pub borrowed: Mutex<Option<Borrowed>>,
    pub offered_holes: Mutex<HashSet<Hole>>,
    /// The text of the reply that is streaming, which an interrupt keeps.
    pub streamed: Mutex<String>,
    pub running_check: Mutex<Option<RunningCheck>>,
    /// Checks whose latest try before the change the user skipped.
    pub skipped_trials: Mutex<HashSet<String>>,
    /// Held while a person is asked, since concurrent calls must take turns.
    pub floor: tokio::sync::Mutex<()>,
}

impl Session {
    pub fn record(&self, event: Event) -> Flow {
        self.ledger.lock().record(event)
    }

    /// For transient events, which cannot fail.
    pub fn announce(&self, event: Event) {
        self.ledger.lock().announce(event);
    }

    pub fn read<T>(&self, look: impl FnOnce(&State) -> T) -> T {
        look(&self.ledger.lock().state)
    }

    /// Between turns it sees an empty one.
    pub fn read_turn<T>(&self, look: impl FnOnce(&Turn) -> T) -> T {
        self.read(|state| match &state.turn {
            Some(turn) => look(turn),
            None => look(&Turn::default()),
        })
    }

    /// An id for a call or an agent that the program starts.
    pub fn fresh_id(&self, kind: &str) -> String {
        format!("{kind}-{:08x}", fastrand::u32(..))
    }

    pub fn judge(&self, mode: Mode, call: &Proposal<'_>) -> Verdict {
        let scope = (!mode.is_read_only()).then(|| self.scope()).flatten();
        self.gate.read().judge(&Situation { mode, tier: self.tier, scope: scope.as_ref() }, call)
    }

    /// Logs a failure that the turn goes on after, and returns its message.
    pub fn survive(&self, halt: Halt) -> Flow<String> {
        let message = halt.message();
        halt.fault.map_or(Ok(()), |fault| self.record(fault.into_event(true))).map(|()| message)
    }

    /// A write would bring a deleted workspace back, with one file in it.
    pub fn require_workspace(&self) -> Flow {
        let root = self.workspace().root();
        let gone = || format!("the workspace {} is gone; restore it, then go on with --continue", root.display());
        if root.is_dir() { Ok(()) } else { Err(Halt::failed(ErrorCode::Workspace, gone())) }
    }

    /// Tells the main agent something that the user does not see.
    pub fn remind(&self, text: &str) -> Flow {
        self.record(Event::Reminder { text: prompt::reminder(text) })
    }

    pub fn inform(&self, text: impl Into<String>) -> Flow {
        self.record(Event::Notice { level: Level::Info, text: text.into() })
    }

    pub fn warn(&self, text: impl Into<String>) -> Flow {
        self.record(Event::Notice { level: Level::Warning, text: text.into() })
    }

    pub fn show_activity(&self, text: impl Into<String>) {
        self.announce(Event::Activity { text: text.into() });
    }

    pub fn mode(&self) -> Mode {
        self.read(|state| state.mode)
    }

    /// The `seq` that started the running turn, or else the last one.
    pub fn turn_seq(&self) -> u64 {
        self.read(|state| state.marks.last().map_or(0, |mark| mark.turn))
    }

    pub fn model(&self) -> Model {
        self.model.lock().clone()
    }

    pub fn workspace(&self) -> &Workspace {
        &self.tools.workspace
    }

    pub fn sandbox(&self) -> &Sandbox {
        &self.tools.sandbox
    }

    pub fn is_closed(&self) -> bool {
        self.control.lock().closed
    }

    async fn close(&self) {
        if !self.stop_for_good().await {
            return;
        }
        // The session ends whatever the hook says.
        _ = self.hook(Occasion::SessionEnd { reason: "other" }).await;
        tokio::join!(self.hooks.finish(), self.sandbox().shut_down(), self.mcp.shut_down());
        self.ledger.close();
    }
}

pub(crate) struct Handle(pub Arc<Session>);

#[async_trait]
impl signoff_protocol::Session for Handle {
    fn id(&self) -> &str {
        self.0.ledger.id()
    }

    fn events(&self, after: u64) -> BoxStream<'static, Arc<Record>> {
        feed::events(self.0.ledger.clone(), after)
    }

    async fn send(&self, command: Command) -> Result<(), Refusal> {
        self.0.obey(command).await
    }

    async fn query(&self, query: Query) -> Result<Reply, Refusal> {
        self.0.answer(query).await
    }

    async fn close(&self) {
        self.0.close().await;
    }
}
