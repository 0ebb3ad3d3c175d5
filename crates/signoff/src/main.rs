//! The `signoff` binary: arguments, wiring, and output for scripts.

mod cli;
mod commands;
mod debug_log;
mod exit;
mod flags;
mod headless;
mod launch;
mod output;

use std::process::ExitCode;
use std::sync::Arc;

use clap::Parser;
use tokio::runtime::Builder;

use crate::cli::{Cli, Command};
use crate::exit::{Exit, Failure};
use crate::flags::Flags;
use crate::launch::Launch;

fn main() -> ExitCode {
    signoff_sandbox::keep_exit_codes();
    let cli = Cli::parse();
    // One turn needs one thread. Front ends that serve people must stay responsive beside it.
    let mut builder = match cli.command {
        None | Some(Command::Serve { .. } | Command::Acp { .. }) => Builder::new_multi_thread(),
        _ => Builder::new_current_thread(),
    };
    let result = builder.worker_threads(2).enable_all().build().map_err(Failure::failed).and_then(|runtime| {
        let result = runtime.block_on(dispatch(cli));
        // A thread may still be reading stdin, or taking a snapshot that nobody needs any more.
        runtime.shutdown_background();
        result
    });
    let exit = result.unwrap_or_else(Failure::report);
    tracing::info!(code = exit as u8, "exit");
    exit.into()
}

async fn dispatch(Cli { general, flags: outer, prompt, command }: Cli) -> Result<Exit, Failure> {
    if general.debug {
        debug_log::start(command.as_ref().map_or("terminal", Into::into))?;
    }
    let launch = |flags: Flags| Launch::new(&general, outer.clone().and(flags));
    let plain = || launch(Flags::default());
    match command {
        None => interact(plain()?, prompt).await,
        Some(Command::Run { prompt, receipt, flags }) => headless::run(launch(flags)?, prompt, receipt).await,
        Some(Command::Plan { task, output, flags }) => headless::plan(launch(flags)?, task, output).await,
        Some(Command::Apply { file, receipt, flags }) => headless::apply(launch(flags)?, file, receipt).await,
        Some(Command::Serve { port, flags }) => {
            let launch = launch(flags)?;
            let workspace = launch.settings.workspace.clone();
            let (engine, _leaving) = launch.engine(true).await?;
            signoff_server::serve(Arc::new(engine), &workspace, port, launch::stop_signal()?)
                .await
                .map_err(Failure::failed)?;
            Ok(Exit::Done)
        }
        Some(Command::Acp { flags }) => {
            let (engine, _leaving) = launch(flags)?.engine(true).await?;
            signoff_acp::serve(Arc::new(engine)).await.map_err(Failure::failed)?;
            Ok(Exit::Done)
        }
        Some(Command::Verify(options)) => commands::verify::run(launch(options.flags())?, options).await,
        Some(Command::Drafts { action }) => {
            commands::drafts::run(launch(commands::drafts::flags(action.as_ref()))?, action).await
        }
        Some(Command::Undo(options)) => commands::undo::undo(&plain()?, &options),
        Some(Command::Redo { yes }) => commands::undo::redo(&plain()?, yes),
        Some(Command::Explain { call, flags }) => commands::explain::run(launch(flags)?, &call).await,
        Some(Command::Doctor { flags }) => commands::doctor::run(launch(flags)?).await,
        Some(Command::Models { refresh: Some(source), flags }) => {
            commands::models::refresh(launch(flags)?, &source).await
        }
        Some(Command::Models { refresh: None, flags }) => commands::models::run(launch(flags)?).await,
        Some(Command::Sessions { action }) => commands::sessions::run(plain()?, action).await,
        Some(Command::Memory { action }) => commands::memory::run(&plain()?, action),
        Some(Command::Mcp { action }) => commands::mcp::run(plain()?, action).await,
        Some(Command::Trust(options)) => commands::trust::run(&plain()?, &options),
        Some(Command::Completions { shell }) => commands::manual::completions(shell),
        Some(Command::Man) => commands::manual::man_page(),
    }
}

async fn interact(launch: Launch, prompt: Option<String>) -> Result<Exit, Failure> {
    let options = signoff_tui::Options { which: launch.flags.which(), prompt };
    let (engine, _leaving) = launch.engine(true).await?;
    match signoff_tui::run(Arc::new(engine.resuming(options.which.clone())), options).await {
        Ok(()) => Ok(Exit::Done),
        Err(signoff_tui::Error::Refused(refusal)) => Err(refusal.into()),
        Err(error @ signoff_tui::Error::NotATerminal) => Err(Failure::usage(error)),
        Err(error) => Err(Failure::failed(error)),
    }
}
