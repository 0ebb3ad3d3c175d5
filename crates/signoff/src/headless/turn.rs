//! Following one turn to its end, through Ctrl-C and a reader that goes away.

use std::io;
use std::path::PathBuf;

use futures_util::StreamExt;
use signoff_protocol::{
    Command, DraftCard, Event, Host, Outcome, Plan, Receipt, RefusalCode, Session, Status, Which, ask,
};

use super::printer::{Printer, Purpose};
use crate::exit::Failure;
use crate::launch::{Launch, stop_signal};
use crate::output;

pub struct Ended {
    pub outcome: Outcome,
    pub receipt: Option<Receipt>,
    /// The plan that the receipt is for.
    pub plan: Option<Plan>,
    /// Where a plan waits for approval.
    pub saved: Option<PathBuf>,
    /// The draft that waits to be applied.
    pub kept: Option<DraftCard>,
}

pub async fn drive(launch: Launch, command: Command, purpose: Purpose) -> Result<Ended, Failure> {
    let (which, printer) = (launch.flags.which(), (!launch.json).then(|| Printer::new(purpose.clone())));
    let (engine, _leaving) = launch.engine(false).await?;
    let session = match purpose {
        Purpose::Draft { session_id } if which == Which::New => {
            let engine = engine.resuming(Which::Resume(session_id.clone()));
            match engine.open(Which::Resume(session_id).into()).await {
                Err(refusal) if matches!(refusal.code, RefusalCode::Busy | RefusalCode::NotFound) => {
                    engine.open(Which::New.into()).await?
                }
                opened => opened?,
            }
        }
        _ => engine.resuming(which.clone()).open(which.into()).await?,
    };
    let ended = follow(&*session, command, printer).await;
    session.close().await;
    ended
}

async fn follow(session: &dyn Session, command: Command, mut printer: Option<Printer>) -> Result<Ended, Failure> {
    let mut stop = Box::pin(stop_signal()?);
    let Status { opened_at, plan, .. } = session.ask(ask::Status).await?;
    let mut events = session.events(opened_at.saturating_sub(1));
    session.send(command).await?;

    let mut ended = Ended { outcome: Outcome::Interrupted, receipt: None, plan, saved: None, kept: None };
    let mut proposed = None;
    let (mut is_stopping, mut output_error) = (false, None::<io::Error>);
    loop {
        let record = tokio::select! {
            record = events.next() => record,
            () = &mut stop => {
                if std::mem::replace(&mut is_stopping, true) {
                    // The log is whole at every moment, and the keepers end what is running.
                    std::process::exit(crate::exit::Exit::Interrupted as i32);
                }
                stop.set(stop_signal()?);
                session.send(Command::Interrupt).await?;
                continue;
            }
        };
        let Some(record) = record else { break };
        if output_error.is_none() {
            output_error =
                printer.as_mut().map_or_else(|| output::print_json(&*record), |it| it.show(&record.event)).err();
            if output_error.is_some() {
                session.send(Command::Interrupt).await?;
            }
        }
        match &record.event {
            Event::Receipt(receipt) => {
                ended.plan = ended.plan.filter(|_| receipt.title.is_some());
                ended.receipt = Some(receipt.clone());
            }
            Event::PlanProposed { plan, .. } => proposed = Some(plan.clone()),
            Event::PlanResolved { response, .. } if response.approved => {
                ended.plan = response.plan.clone().or(proposed.take());
            }
            Event::DraftProposed { card, .. } => ended.kept = Some((**card).clone()),
            Event::DraftApplied { .. } | Event::DraftDropped { .. } => ended.kept = None,
            Event::PlanSaved { path } => ended.saved = Some(path.clone()),
            // A turn that was left unfinished may have ended before the new message was taken up.
            Event::TurnFinished { outcome, .. } => {
                let Status { running, seq, .. } = session.ask(ask::Status).await?;
                ended.outcome = *outcome;
                if is_stopping || output_error.is_some() || !running && record.seq.is_none_or(|last| last == seq) {
                    break;
                }
            }
            _ => {}
        }
    }
    match output_error {
        Some(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(ended),
    }
}
