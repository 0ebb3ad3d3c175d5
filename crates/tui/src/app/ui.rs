//! A flow's hold on the screen and the session.

use std::sync::Arc;

use signoff_protocol::{Command, Host, Refusal, Session, ask};
use tokio::sync::{Mutex, Notify, mpsc, oneshot, watch};

use super::{App, Errand, Update};
use crate::text::Line;
use crate::view::{self, Wait};
use crate::widget::{Choice, Dialog, Item};

pub type Done<T = ()> = Result<T, Refusal>;

#[derive(Clone)]
pub struct Ui {
    pub host: Arc<dyn Host>,
    pub session: watch::Sender<Option<Arc<dyn Session>>>,
    /// A fair lock, so that what the user asked for first happens first, even before the session is open.
    pub queue: Arc<Mutex<()>>,
    pub status_changed: Arc<Notify>,
    updates: mpsc::UnboundedSender<Update>,
}

impl Ui {
    pub fn new(host: Arc<dyn Host>, updates: mpsc::UnboundedSender<Update>) -> Self {
        Self { host, session: watch::Sender::new(None), queue: Arc::default(), status_changed: Arc::default(), updates }
    }

    pub fn current_session(&self) -> Option<Arc<dyn Session>> {
        self.session.borrow().clone()
    }

    pub fn refresh_status_line(&self) {
        self.status_changed.notify_one();
    }

    pub async fn send(&self, command: Command) -> Done {
        let _in_order = self.queue.lock().await;
        let session = self.session().await?;
        self.waiting("Working", session.send(command)).await
    }

    /// Waits until there is one.
    pub async fn session(&self) -> Done<Arc<dyn Session>> {
        let session = self.session.subscribe().wait_for(Option::is_some).await.ok().and_then(|open| open.clone());
        session.ok_or_else(closing)
    }

    pub async fn query<Q: ask::Ask>(&self, query: Q) -> Done<Q::Reply> {
        drop(self.queue.lock().await);
        self.waiting("Looking", self.query_quietly(query)).await
    }

    /// For queries that the user is not waiting for.
    pub async fn query_quietly<Q: ask::Ask>(&self, query: Q) -> Done<Q::Reply> {
        self.session().await?.ask(query).await
    }

    /// Shows a spinner if `work` takes long.
    pub async fn waiting<T>(&self, label: &str, work: impl Future<Output = T>) -> T {
        let wait = Arc::new(Wait::new(label));
        let weak = Arc::downgrade(&wait);
        self.update(|app| app.wait_for(weak));
        work.await
    }

    pub fn update(&self, update: impl FnOnce(&mut App) + Send + 'static) {
        // Without a receiver the interface is closing, and takes this flow with it.
        let _ = self.updates.send(Box::new(update));
    }

    pub async fn read<T: Send + 'static>(&self, read: impl FnOnce(&mut App) -> T + Send + 'static) -> Done<T> {
        let (sender, value) = oneshot::channel();
        self.update(|app| drop(sender.send(read(app))));
        value.await.map_err(|_| closing())
    }

    pub fn print(&self, lines: Vec<Line>) {
        self.update(|app| app.transcript.print(lines));
    }

    pub fn note(&self, text: &str) {
        self.print(view::note(text));
    }

    pub async fn ask<T>(&self, mut dialog: Dialog, items: Vec<Item<T>>) -> Choice<T> {
        let mut values = dialog.offer(items);
        let (reply, choice) = oneshot::channel();
        self.update(|app| app.open_dialog(dialog, reply));
        match choice.await {
            Ok(Choice::Chose(index)) => Choice::Chose(values.swap_remove(index)),
            Ok(Choice::Typed(text)) => Choice::Typed(text),
            Ok(Choice::Cancelled) | Err(_) => Choice::Cancelled,
        }
    }

    pub async fn choose<T>(&self, dialog: Dialog, items: Vec<Item<T>>) -> Option<T> {
        match self.ask(dialog, items).await {
            Choice::Chose(value) => Some(value),
            _ => None,
        }
    }

    pub async fn ask_text(&self, dialog: Dialog) -> Option<String> {
        match self.ask::<()>(dialog, Vec::new()).await {
            Choice::Typed(text) => Some(text),
            _ => None,
        }
    }

    pub async fn confirm(&self, question: &str, yes: &str) -> bool {
        let items = vec![Item::new(yes, "", true), Item::new("Cancel", "", false)];
        self.choose(Dialog::new(question).yes_and_no(0, Some(1)), items).await == Some(true)
    }

    /// Hands `text` to the user's editor.
    pub async fn edit(&self, text: String) -> Done<String> {
        let (reply, edited) = oneshot::channel();
        self.update(|app| app.errands.push(Errand::Edit(text, reply)));
        edited.await.map_err(|_| closing())?.map_err(Refusal::failed)
    }

    pub fn leave(&self, result: Done) {
        self.update(|app| app.errands.push(Errand::Leave(result)));
    }
}

fn closing() -> Refusal {
    Refusal::failed("Signoff is closing")
}
