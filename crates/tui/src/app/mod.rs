//! What is on screen, and how keys and events change it. Nothing here waits: what must wait is a flow.

pub mod choices;
mod events;
mod frame;
mod input;
mod ui;

use std::io;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use futures_util::future::{AbortHandle, BoxFuture, abortable};
use futures_util::stream::{self, BoxStream, FuturesUnordered};
use futures_util::{FutureExt, StreamExt};
use signoff_protocol::{Host, Record, Refusal, Session};
use tokio::sync::{mpsc, oneshot};

use crate::terminal::Size;
use crate::text::Line;
use crate::text::style::{DIM, PLAIN};
use crate::transcript::Transcript;
use crate::view::{self, Footer, Wait};
use crate::widget::{Choice, Completion, Composer, Dialog, Editor};
use choices::{DraftChoices, PlanChoices};
pub use ui::{Done, Ui};

/// A request takes keys only after this long on screen with none pressed: longer than a keystroke that was already on
/// its way, shorter than reading the question.
const REQUEST_GUARD: Duration = Duration::from_millis(350);

pub type Update = Box<dyn FnOnce(&mut App) + Send>;

/// What only the event loop can do, since it holds the terminal.
pub enum Errand {
    Leave(Result<(), Refusal>),
    Notify(&'static str),
    ClearScreen,
    Suspend,
    Edit(String, oneshot::Sender<io::Result<String>>),
}

pub struct App {
    pub transcript: Transcript,
    pub composer: Composer,
    pub footer: Footer,
    pub size: Size,
    /// What the user has chosen at a card and not yet had carried out. It outlasts the card.
    pub plan_choices: PlanChoices,
    pub draft_choices: DraftChoices,
    pub errands: Vec<Errand>,
    pub flows: FuturesUnordered<BoxFuture<'static, Done>>,
    pub events: BoxStream<'static, Arc<Record>>,
    /// What flows are waiting for. An entry dies with its wait.
    waits: Vec<Weak<Wait>>,
    ui: Ui,
    /// The last one is on screen.
    dialogs: Vec<OpenDialog>,
    /// The flow that is answering the engine's open request.
    answering: Option<AbortHandle>,
    /// The receipt that ended the last turn.
    receipt: Option<LastReceipt>,
    /// Shown until the next key.
    tip: Option<String>,
    /// Whether the terminal has said that it has the focus.
    focused: bool,
}

/// What keys can do with a receipt. Nothing, until the session has said how it stands.
#[derive(Clone, Copy, Default)]
struct LastReceipt {
    seq: u64,
    has_tests: bool,
    can_undo: bool,
    can_commit: bool,
    can_keep_tests: bool,
}

struct OpenDialog {
    dialog: Dialog,
    reply: oneshot::Sender<Choice<usize>>,
    /// Set while keys still go to the composer: the earliest that this may end.
    guard: Option<Instant>,
}

impl App {
    pub fn new(host: Arc<dyn Host>, size: Size) -> (Self, mpsc::UnboundedReceiver<Update>) {
        let (sender, updates) = mpsc::unbounded_channel();
        let mut app = Self {
            transcript: Transcript::new(size.text_width()),
            composer: Composer::default(),
            footer: Footer::default(),
            size,
            plan_choices: PlanChoices::default(),
            draft_choices: DraftChoices::default(),
            errands: Vec::new(),
            flows: FuturesUnordered::new(),
            events: stream::pending().boxed(),
            waits: Vec::new(),
            ui: Ui::new(host, sender),
            dialogs: Vec::new(),
            answering: None,
            receipt: None,
            tip: None,
            focused: false,
        };
        app.transcript.print(view::banner());
        (app, updates)
    }

    /// Flows take their first step in the order that they were started.
    pub fn start<F: Future<Output = Done> + Send + 'static>(&mut self, flow: impl FnOnce(Ui) -> F) -> AbortHandle {
        let (flow, handle) = abortable(flow(self.ui.clone()));
        self.flows.push(flow.map(|result| result.unwrap_or(Ok(()))).boxed());
        handle
    }

    pub fn report(&mut self, result: Done) {
        if let Err(refusal) = result {
            self.transcript.print(view::error(&refusal.message));
        }
    }

    pub fn resize(&mut self, size: Size) {
        self.size = size;
        self.transcript.width = size.text_width();
    }

    pub fn wait_for(&mut self, wait: Weak<Wait>) {
        self.waits.retain(|wait| wait.strong_count() > 0);
        self.waits.push(wait);
    }

    /// The dialog closes when it is answered, or when nobody waits for `reply` any more.
    pub fn open_dialog(&mut self, dialog: Dialog, reply: oneshot::Sender<Choice<usize>>) {
        let guard = dialog.is_request().then(|| Instant::now() + REQUEST_GUARD);
        // A request waits behind whatever the user is in the middle of.
        let position = if dialog.is_request() { 0 } else { self.dialogs.len() };
        self.dialogs.insert(position, OpenDialog { dialog, reply, guard });
    }

    /// Gives the keys to a waiting dialog, once the user has stopped typing and has no message half written.
    pub fn arm_request(&mut self) {
        // A request may be withdrawn while an answer is being typed.
        for closed in self.dialogs.extract_if(.., |open| open.reply.is_closed()) {
            if closed.dialog.takes_text() && !closed.dialog.text().trim().is_empty() {
                self.composer.restore(closed.dialog.text());
            }
        }
        let Some(open) = self.dialogs.last_mut() else { return };
        if self.composer.editor.is_empty() {
            open.guard.take_if(|until| *until <= Instant::now());
        }
    }

    /// The completion of the field that has the keys, if it has one.
    pub fn completion(&mut self) -> Option<(&mut Completion, &Editor)> {
        match self.dialogs.last_mut().filter(|open| open.guard.is_none()) {
            Some(open) => open.dialog.completion(),
            None => Some((&mut self.composer.completion, &self.composer.editor)),
        }
    }

    /// Whether a dialog has the keys.
    pub fn is_in_dialog(&self) -> bool {
        self.dialogs.last().is_some_and(|open| open.guard.is_none())
    }

    fn notify(&mut self, text: &'static str) {
        if !self.focused {
            self.errands.push(Errand::Notify(text));
        }
    }

    /// Moves what is live into the scrollback, and says how to come back.
    pub fn take_leave(&mut self) {
        self.transcript.settle();
        if let Some(session) = self.ui.current_session().filter(|_| self.transcript.has_turns()) {
            let command = format!("signoff --resume {}", session.id());
            self.transcript.print([Line::new("To come back: ", DIM).and(command, PLAIN).verbatim()]);
        }
    }

    /// Ends every flow, and gives up the session for closing.
    pub fn into_session(self) -> Option<Arc<dyn Session>> {
        self.ui.current_session()
    }
}
