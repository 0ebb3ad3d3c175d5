//! `signoff trust`.

use clap::Args;

use crate::exit::{Exit, Failure};
use crate::launch::Launch;
use crate::output;

#[derive(Args)]
pub struct Options {
    /// Do not ask first. Nor does it ask when there is no terminal
    #[arg(short, long)]
    yes: bool,
    /// Only show what is waiting
    #[arg(long, conflicts_with = "yes")]
    list: bool,
    /// Withdraw all trust from this folder
    #[arg(long, conflicts_with_all = ["yes", "list"])]
    revoke: bool,
}

pub fn run(launch: &Launch, options: &Options) -> Result<Exit, Failure> {
    let waiting = &launch.settings.awaiting_trust;
    if options.revoke {
        launch.settings.revoke_trust().map_err(Failure::failed)?;
        output::print("This folder's own settings are no longer trusted.")?;
    } else if waiting.is_empty() {
        output::print("Nothing in this folder waits for trust.")?;
    } else {
        output::print(&format!("This folder's own settings ask for:\n  {}", waiting.join("\n  ")))?;
        if !options.list && (options.yes || output::confirm("Trust them?") != Some(false)) {
            launch.settings.trust().map_err(Failure::failed)?;
            output::print("Trusted. If one of them changes, or a script that it names, you must trust it again.")?;
        }
    }
    Ok(Exit::Done)
}
