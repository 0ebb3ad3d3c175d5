//! One session with an editor: its orders in, the session's events out, and each prompt answered when its turn ends.

use std::collections::HashMap;
use std::sync::Arc;

use agent_client_protocol::v1::{Responder, schema as acp};
use agent_client_protocol::{Error, Result};
use futures_util::future::{AbortHandle, Abortable, BoxFuture, abortable};
use futures_util::stream::{BoxStream, FuturesUnordered};
use futures_util::{FutureExt, StreamExt};
use signoff_protocol::{
    Command, CommandEntry, ErrorCode, Event, Outcome, Query, Record, Refusal, RefusalCode, Reply, Session, Status, ask,
};
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use crate::editor::{Editor, rpc_error};
use crate::inbound;
use crate::permission::draft::{self, Review};
use crate::permission::undo::{Direction, Offer, Step};
use crate::permission::{AwaitedText, Choice, Permission};
use crate::settings::{self, Settings};
use crate::updates::{self, Translator};

/// How the rows of `/undo` and `/redo` start, and no request's id does.
const UNDO_ROW: &str = "undo-";

pub enum Order {
    Prompt(Vec<acp::ContentBlock>, Responder<acp::PromptResponse>),
    SetMode(acp::SessionModeId, Responder<acp::SetSessionModeResponse>),
    SetOption(acp::SetSessionConfigOptionRequest, Responder<acp::SetSessionConfigOptionResponse>),
    Cancel,
}

impl Order {
    pub fn refuse(self, error: Error) -> Result<()> {
        match self {
            Self::Prompt(_, responder) => responder.respond_with_error(error),
            Self::SetMode(_, responder) => responder.respond_with_error(error),
            Self::SetOption(_, responder) => responder.respond_with_error(error),
            Self::Cancel => Ok(()),
        }
    }
}

enum Prompted {
    /// The prompt is answered when what it started has ended.
    UnderWay,
    Answered,
}

/// A request's id, and what the person chose.
type Decision = (String, Option<Choice>);

pub struct Conversation {
    session: Arc<dyn Session>,
    editor: Editor,
    orders: mpsc::UnboundedReceiver<Order>,
    events: BoxStream<'static, Arc<Record>>,
    translator: Translator,
    settings: Settings,
    /// The newest stored event when the session was opened.
    opened_at: u64,
    /// Prompts whose turn has not ended. There are several when later ones steer it.
    prompts: Vec<Responder<acp::PromptResponse>>,
    /// Requests that are open and that the editor has not been asked yet, by id.
    unasked: Vec<(String, Permission)>,
    asked: HashMap<String, AbortHandle>,
    decisions: FuturesUnordered<Abortable<BoxFuture<'static, Decision>>>,
    /// The request that the next prompt answers.
    awaiting_text: Option<AwaitedText>,
    failure: Option<(ErrorCode, String)>,
    undo_rows: u32,
    lists: JoinSet<Result<Reply, Refusal>>,
    /// As the editor was last told.
    commands: Option<Vec<CommandEntry>>,
}

impl Conversation {
    pub async fn new(
        session: Arc<dyn Session>,
        editor: Editor,
        orders: mpsc::UnboundedReceiver<Order>,
    ) -> Result<Self, Refusal> {
        let Status { mode, model, seq, .. } = session.ask(ask::Status).await?;
        Ok(Self {
            events: session.events(0),
            session,
            editor,
            orders,
            translator: Translator::default(),
            settings: Settings { mode, model, models: Vec::new() },
            opened_at: seq,
            prompts: Vec::new(),
            unasked: Vec::new(),
            asked: HashMap::new(),
            decisions: FuturesUnordered::new(),
            awaiting_text: None,
            failure: None,
            undo_rows: 0,
            lists: JoinSet::new(),
            commands: None,
        })
    }

    pub fn id(&self) -> acp::SessionId {
        self.session.id().to_owned().into()
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Tells the editor the conversation so far, without what was rewound.
    pub async fn replay(&mut self) -> Result<()> {
        let mut history: Vec<Arc<Record>> = Vec::new();
        while let Some(record) = self.events.next().await {
            let is_last = record.seq >= Some(self.opened_at);
            match record.event {
                Event::Rewound { to } => history.retain(|kept| kept.seq < Some(to)),
                _ => history.push(record),
            }
            if is_last {
                break;
            }
        }
        for record in history {
            if let Event::UserMessage { text, .. } = &record.event {
                self.notify(acp::SessionUpdate::UserMessageChunk(updates::chunk(text)))?;
            }
            self.relay(&record)?;
        }
        Ok(())
    }

    /// Runs until the session closes, or the editor loads it afresh.
    pub async fn run(mut self) -> Result<()> {
        // Providers and MCP servers may be slow to list what they have, and a prompt must not wait for that.
        self.fetch(Query::Commands);
        self.fetch(Query::Models);
        loop {
            self.ask_editor();
            tokio::select! {
                // Events come first, so that a prompt is never answered by the end of an earlier turn.
                biased;
                record = self.events.next() => match record {
                    Some(record) => self.on_event(&record)?,
                    None => break,
                },
                order = self.orders.recv() => match order {
                    Some(order) => self.on_order(order).await?,
                    None => break,
                },
                Some(decision) = self.decisions.next() => {
                    if let Ok((id, choice)) = decision {
                        self.on_decision(&id, choice).await?;
                    }
                }
                Some(list) = self.lists.join_next() => {
                    if let Ok(Ok(reply)) = list {
                        self.on_list(reply)?;
                    }
                }
            }
        }
        self.end_prompts(Ok(acp::StopReason::Cancelled))
    }

    fn fetch(&mut self, query: Query) {
        let session = self.session.clone();
        self.lists.spawn(async move { session.query(query).await });
    }

    fn on_event(&mut self, record: &Record) -> Result<()> {
        self.relay(record)?;
        match &record.event {
            Event::ModeChanged { mode } => self.settings.mode = *mode,
            Event::ModelChanged { model, .. } => self.settings.model = model.clone(),
            Event::TurnFinished { outcome, .. } => {
                // A command file may have been added meanwhile.
                self.fetch(Query::Commands);
                let failure = self.failure.take();
                return self.end_prompts(stop_reason(*outcome, failure));
            }
            _ => return Ok(()),
        }
        self.notify_options()
    }

    /// What is the same for an event whether it is replayed or live.
    fn relay(&mut self, record: &Record) -> Result<()> {
        self.translator.translate(record).into_iter().try_for_each(|update| self.notify(update))?;
        match &record.event {
            Event::PlanProposed { request_id, call_id, plan, findings } => {
                let permission =
                    Permission::for_plan(request_id, call_id.as_deref(), plan, findings, &self.translator.workspace);
                self.raise(request_id, permission, true)?;
            }
            Event::ApprovalRequested { request_id, question } => {
                self.raise(
                    request_id,
                    Permission::for_question(request_id, question, &self.translator.workspace),
                    false,
                )?;
            }
            Event::DraftProposed { request_id, card } => {
                self.raise(request_id, Review::new(request_id, card).permission(&self.translator.workspace), false)?;
            }
            Event::ApprovalResolved { request_id, .. }
            | Event::PlanResolved { request_id, .. }
            | Event::DraftResolved { request_id, .. } => {
                self.withdraw(request_id);
            }
            // What is still open after a restart is raised again.
            Event::SessionStarted { .. } => self.unasked.clear(),
            Event::TurnStarted { .. } => self.failure = None,
            Event::Error { code, message, recovered: false, .. } => self.failure = Some((*code, message.clone())),
            _ => {}
        }
        Ok(())
    }

    fn raise(&mut self, id: &str, permission: Permission, is_plan: bool) -> Result<()> {
        let update = self.translator.show(&permission, is_plan);
        self.unasked.push((id.to_owned(), permission));
        self.notify(update)
    }

    fn withdraw(&mut self, id: &str) {
        self.unasked.retain(|(open, _)| open != id);
        self.awaiting_text.take_if(|open| open.request_id == id);
        if let Some(asked) = self.asked.remove(id) {
            asked.abort();
        }
    }

    fn ask_editor(&mut self) {
        for (id, permission) in std::mem::take(&mut self.unasked) {
            let (sent, key) = (self.editor.send_request(permission.request(self.id())), id.clone());
            let decision = async move {
                let response = sent.block_task().await.ok();
                (id, response.and_then(|response| permission.chosen(&response.outcome)))
            };
            let (decision, handle) = abortable(decision.boxed());
            self.asked.insert(key, handle);
            self.decisions.push(decision);
        }
    }

    /// Silence is never an answer: a request that the editor drops stops the turn.
    async fn on_decision(&mut self, id: &str, choice: Option<Choice>) -> Result<()> {
        self.asked.remove(id);
        let sent = match choice {
            Some(Choice::Type(awaited)) => {
                self.awaiting_text = Some(awaited);
                return self.end_prompts(Ok(acp::StopReason::EndTurn));
            }
            Some(Choice::Send(command)) => self.session.send(*command).await,
            Some(Choice::Undo(step)) => return self.take_undo_step(id, step).await,
            Some(Choice::Review(review)) => {
                return self.raise(id, review.permission(&self.translator.workspace), false);
            }
            Some(Choice::ShowAll(abridged)) => {
                let whole = self.session.ask(ask::RequestDiff { request_id: id.to_owned() }).await;
                if let Err(refusal) = &whole {
                    self.notify(updates::aside(&refusal.message))?;
                }
                return self.raise(id, abridged.permission(id, whole.ok(), &self.translator.workspace), false);
            }
            Some(Choice::Nothing) => Ok(()),
            None => self.session.send(Command::Interrupt).await.or(Ok(())),
        };
        if let Err(refusal) = &sent {
            self.notify(updates::aside(&refusal.message))?;
        }
        if id.starts_with(UNDO_ROW) {
            return self.end_undo(id, sent.is_ok());
        }
        Ok(())
    }

    async fn on_order(&mut self, order: Order) -> Result<()> {
        match order {
            Order::Prompt(blocks, responder) => match self.prompt(blocks).await {
                Ok(Prompted::UnderWay) => self.prompts.push(responder),
                Ok(Prompted::Answered) => responder.respond(acp::PromptResponse::new(acp::StopReason::EndTurn))?,
                Err(refusal) => responder.respond_with_error(rpc_error(refusal))?,
            },
            Order::SetMode(mode, responder) => {
                let changed = self.change(settings::set_mode(&mode.0)).await;
                responder.respond_with_result(changed.map(|()| acp::SetSessionModeResponse::new()))?;
            }
            Order::SetOption(request, responder) => {
                let changed = self.change(settings::set_option(&request)).await;
                let response = acp::SetSessionConfigOptionResponse::new(self.settings.options());
                responder.respond_with_result(changed.map(|()| response))?;
            }
            Order::Cancel => match self.asked.keys().find(|id| id.starts_with(UNDO_ROW)).cloned() {
                Some(row) => {
                    self.withdraw(&row);
                    self.end_prompts(Ok(acp::StopReason::Cancelled))?;
                    self.end_undo(&row, false)?;
                }
                // With no turn to stop, there is nothing to report.
                None => drop(self.session.send(Command::Interrupt).await),
            },
        }
        Ok(())
    }

    async fn prompt(&mut self, blocks: Vec<acp::ContentBlock>) -> Result<Prompted, Refusal> {
        let (text, images) = inbound::message(blocks, &self.translator.workspace)?;
        let (word, rest) = text.trim().split_once(char::is_whitespace).unwrap_or((text.trim(), ""));
        let command = match (self.awaiting_text.take(), word) {
            (Some(awaited), _) => (awaited.command)(&awaited.request_id, text),
            (None, "/undo") => return self.offer_undo(Direction::Undo).await.map(|()| Prompted::UnderWay),
            (None, "/redo") => return self.offer_undo(Direction::Redo).await.map(|()| Prompted::UnderWay),
            (None, "/drafts") if rest.is_empty() => {
                let list = draft::list(&self.session.ask(ask::Drafts).await?);
                return self.notify(updates::paragraph(&list)).map(|()| Prompted::Answered).map_err(Refusal::failed);
            }
            (None, "/drafts") => Command::OpenDraft { draft_id: Some(rest.trim().to_owned()), response: None },
            (None, "/keep-tests") => Command::KeepChallengeTests,
            (None, "/skip") => Command::SkipCheck,
            (None, "/compact") => Command::Compact { focus: (!rest.is_empty()).then(|| rest.to_owned()) },
            (None, _) => Command::UserMessage { text, images },
        };
        self.session.send(command).await.map(|()| Prompted::UnderWay)
    }

    async fn offer_undo(&mut self, direction: Direction) -> Result<(), Refusal> {
        let offer = Offer::fetch(&*self.session, direction).await?;
        self.undo_rows += 1;
        let row = format!("{UNDO_ROW}{}-{}", self.opened_at, self.undo_rows);
        self.raise(&row, offer.permission(&row, &self.translator.workspace), false).map_err(Refusal::failed)
    }

    /// Asks on, until what was agreed to is what can be done.
    async fn take_undo_step(&mut self, row: &str, step: Step) -> Result<()> {
        let (direction, command) = match step {
            Step::Ask(offer) => return self.raise(row, offer.permission(row, &self.translator.workspace), false),
            Step::Send(direction, command) => (direction, *command),
        };
        let is_skip = matches!(command, Command::SkipUndo { .. });
        let mut sent = self.session.send(command).await;
        let is_stale = sent.as_ref().is_err_and(|refusal| refusal.code == RefusalCode::StaleRequest);
        if is_stale {
            self.notify(updates::aside("That has changed since it was shown, so nothing was done."))?;
        }
        if is_stale || (is_skip && sent.is_ok()) {
            self.translator.close_own_row(row, is_skip).into_iter().try_for_each(|update| self.notify(update))?;
            sent = self.offer_undo(direction).await;
            if sent.is_ok() {
                return Ok(());
            }
        }
        if let Err(refusal) = &sent {
            self.notify(updates::aside(&refusal.message))?;
        }
        self.end_undo(row, sent.is_ok())
    }

    /// Undo is no turn, so its prompt ends here, after the events that it caused.
    fn end_undo(&mut self, row: &str, went_well: bool) -> Result<()> {
        self.translator.close_own_row(row, went_well).into_iter().try_for_each(|update| self.notify(update))?;
        while let Some(Some(record)) = self.events.next().now_or_never() {
            self.on_event(&record)?;
        }
        self.end_prompts(Ok(acp::StopReason::EndTurn))
    }

    async fn change(&mut self, command: Result<Command, Refusal>) -> Result<()> {
        self.session.send(command.map_err(rpc_error)?).await.map_err(rpc_error)?;
        Status { mode: self.settings.mode, model: self.settings.model, .. } =
            self.session.ask(ask::Status).await.map_err(rpc_error)?;
        Ok(())
    }

    fn on_list(&mut self, reply: Reply) -> Result<()> {
        match reply {
            Reply::Models { models, .. } => {
                self.settings.models = models.into_iter().map(|entry| entry.model).collect();
                self.notify_options()
            }
            Reply::Commands { commands } if self.commands.as_ref() != Some(&commands) => {
                self.commands = Some(commands.clone());
                self.notify(available_commands(commands))
            }
            _ => Ok(()),
        }
    }

    fn end_prompts(&mut self, end: Result<acp::StopReason>) -> Result<()> {
        let response = end.map(acp::PromptResponse::new);
        self.prompts.drain(..).try_for_each(|responder| responder.respond_with_result(response.clone()))
    }

    fn notify_options(&self) -> Result<()> {
        self.notify(acp::SessionUpdate::ConfigOptionUpdate(acp::ConfigOptionUpdate::new(self.settings.options())))
    }

    fn notify(&self, update: acp::SessionUpdate) -> Result<()> {
        self.editor.send_notification(acp::SessionNotification::new(self.id(), update))
    }
}

fn stop_reason(outcome: Outcome, failure: Option<(ErrorCode, String)>) -> Result<acp::StopReason> {
    Ok(match (outcome, failure) {
        (Outcome::Interrupted, _) => acp::StopReason::Cancelled,
        (Outcome::LimitReached, _) => acp::StopReason::MaxTurnRequests,
        (Outcome::Failed, Some((ErrorCode::Truncated, _))) => acp::StopReason::MaxTokens,
        (Outcome::Failed, Some((ErrorCode::Refusal, _))) => acp::StopReason::Refusal,
        (Outcome::Failed | Outcome::InvalidPlan, Some((_, message))) => {
            return Err(rpc_error(Refusal::failed(message)));
        }
        _ => acp::StopReason::EndTurn,
    })
}

fn available_commands(listed: Vec<CommandEntry>) -> acp::SessionUpdate {
    let own = [
        acp::AvailableCommand::new("undo", "Revert the last turn that changed files, further back each time"),
        acp::AvailableCommand::new("redo", "Take back the last undo"),
        acp::AvailableCommand::new("drafts", "List the drafts that were kept, or open one by its id"),
        acp::AvailableCommand::new("keep-tests", "Add the challenge's tests to your files"),
        acp::AvailableCommand::new("skip", "Skip the running check or experiments"),
        acp::AvailableCommand::new("compact", "Summarise the conversation to free the context window"),
    ];
    let listed = listed.into_iter().map(|entry| {
        let hint = entry.argument_hint.map(acp::UnstructuredCommandInput::new);
        acp::AvailableCommand::new(entry.name, entry.description)
            .input(hint.map(acp::AvailableCommandInput::Unstructured))
    });
    acp::SessionUpdate::AvailableCommandsUpdate(acp::AvailableCommandsUpdate::new(
        own.into_iter().chain(listed).collect(),
    ))
}
