//! Waits for whatever happens next, and draws. With nothing to wait for it sets no timer, so an idle UI costs no CPU.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use signoff_protocol::Host;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc::UnboundedReceiver;

use crate::app::{App, Errand, Update};
use crate::terminal::{self, Frame, Keyboard, Terminal};
use crate::{Error, Options, flow};

/// Events that come faster than this are drawn together. Keys are always drawn at once.
const FRAME_TIME: Duration = Duration::from_millis(16);

pub async fn run(host: Arc<dyn Host>, options: Options) -> Result<(), Error> {
    let mut terminal = Terminal::take()?;
    let (mut app, updates) = App::new(host, terminal.size());
    app.start(|ui| flow::start(ui, options));
    let result = drive(&mut app, updates, &mut terminal).await;
    app.take_leave();
    let last_draw = terminal.draw(&app.transcript.take_finished(), Frame::default(), app.size);
    drop(terminal);
    if let Some(session) = app.into_session() {
        session.close().await;
    }
    result?;
    Ok(last_draw?)
}

async fn drive(app: &mut App, mut updates: UnboundedReceiver<Update>, terminal: &mut Terminal) -> Result<(), Error> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hang_up = signal(SignalKind::hangup())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut keyboard = Keyboard::new();
    let mut next_frame = Instant::now();
    loop {
        if !terminal.is_ours() {
            return Err(Error::Panicked);
        }
        app.arm_request();
        for errand in std::mem::take(&mut app.errands) {
            match errand {
                Errand::Leave(result) => return Ok(result?),
                Errand::Notify(text) => terminal.notify(text)?,
                Errand::ClearScreen => terminal.clear()?,
                Errand::Suspend => terminal.lend(terminal::suspend()).await??,
                Errand::Edit(text, reply) => {
                    drop(keyboard);
                    let _ = reply.send(terminal.lend(terminal::edit(&text)).await?);
                    // A Ctrl+C that ended the editor was not meant for us.
                    interrupt = signal(SignalKind::interrupt())?;
                    keyboard = Keyboard::new();
                }
            }
        }
        let wake = if Instant::now() < next_frame {
            Some(next_frame)
        } else {
            draw(app, terminal)?;
            next_frame = Instant::now() + FRAME_TIME;
            app.next_change()
        };
        tokio::select! {
            biased;
            _ = terminate.recv() => return Ok(()),
            _ = hang_up.recv() => return Ok(()),
            _ = interrupt.recv() => return Ok(()),
            Some(update) = updates.recv() => update(app),
            Some(result) = app.flows.next() => app.report(result),
            input = keyboard.next() => {
                input?.into_iter().for_each(|event| app.input(event));
                next_frame = Instant::now();
            }
            Some(record) = app.events.next() => app.apply(&record),
            () = tokio::time::sleep_until(wake.unwrap_or(next_frame).into()), if wake.is_some() => {}
        }
    }
}

fn draw(app: &mut App, terminal: &mut Terminal) -> io::Result<()> {
    app.resize(terminal.size());
    terminal.draw(&app.transcript.take_finished(), app.frame(), app.size)
}
