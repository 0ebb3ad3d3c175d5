//! `signoff drafts`.

use std::process::Command;
use std::sync::Arc;

use clap::Subcommand;
use signoff_engine::KeptDrafts;
use signoff_protocol::{DraftChoice, DraftResponse, DraftSummary, ReceiptStatus, Reply, counted};

use crate::exit::{Exit, Failure};
use crate::flags::{Flags, ReceiptFlags};
use crate::headless;
use crate::launch::{Launch, stop_signal};
use crate::output::{self, DIM};

#[derive(Subcommand)]
pub enum Action {
    /// List them, newest first
    List,
    /// Print one's diff, checks and proof
    Show {
        /// The start of its id is enough [default: the latest]
        id: Option<String>,
    },
    /// Open your shell in one, to try it by hand. What you change there becomes part of it
    Shell {
        /// [default: the latest]
        id: Option<String>,
        /// Run this in place of a shell
        #[arg(last = true)]
        command: Vec<String>,
    },
    /// Merge one into your files. A conflict changes nothing, and exits 3
    Apply(Box<Apply>),
    /// Delete one, with the other attempts at its task
    Drop {
        /// [default: the latest]
        id: Option<String>,
    },
}

#[derive(clap::Args)]
pub struct Apply {
    /// [default: the latest]
    id: Option<String>,
    /// Leave this file or folder out
    #[arg(long, value_name = "PATH")]
    except: Vec<String>,
    /// Add the challenge's tests too
    #[arg(long)]
    keep_tests: bool,
    /// Have the agent resolve its conflicts first, and apply it if the checks then pass
    #[arg(long, conflicts_with_all = ["except", "keep_tests"])]
    resolve: bool,
    #[command(flatten)]
    receipt: ReceiptFlags,
    #[command(flatten)]
    flags: Flags,
}

pub fn flags(action: Option<&Action>) -> Flags {
    if let Some(Action::Apply(apply)) = action { apply.flags.clone() } else { Flags::default() }
}

pub async fn run(launch: Launch, action: Option<Action>) -> Result<Exit, Failure> {
    let drafts = KeptDrafts::of(Arc::new(launch.settings.clone()));
    match action.unwrap_or(Action::List) {
        Action::List => list(drafts.list(), launch.json)?,
        Action::Show { id } => {
            let card = drafts.card(id.as_deref()).await?;
            match launch.json {
                true => output::print_json(&Reply::Draft(Box::new(card)))?,
                false => output::print(&headless::draft::with_receipt(&card, &launch.settings.workspace))?,
            }
        }
        Action::Shell { id, command } => return shell(&drafts, drafts.find(id.as_deref())?.draft_id, &command).await,
        Action::Apply(options) => return apply(launch, &drafts, *options).await,
        Action::Drop { id } => {
            let DraftSummary { draft_id, title, .. } = drafts.find(id.as_deref())?;
            drafts.remove(draft_id.clone()).await?;
            output::note(&format!("Dropped the draft {draft_id}: {}", output::one_line(&title)));
        }
    }
    Ok(Exit::Done)
}

fn list(drafts: Vec<DraftSummary>, json: bool) -> std::io::Result<()> {
    if json {
        return output::print_json(&Reply::Drafts { drafts });
    } else if drafts.is_empty() {
        output::note("There are no drafts here. `signoff run --mode draft TASK` makes one.");
    }
    drafts.iter().try_for_each(|draft| {
        let when = jiff::Timestamp::from_millisecond(draft.updated_at).unwrap_or_default();
        let when = when.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%F %R").to_string();
        let verdict = draft.verdict.filter(|_| draft.status == ReceiptStatus::Passed).map(|it| format!(", {it}"));
        let open = if draft.in_use { ", open" } else { "" };
        let facts = format!("{}, {}{}{open}", counted(draft.files, "file"), draft.status, verdict.unwrap_or_default());
        let (when, facts) = (output::paint(DIM, when), output::paint(DIM, format!("({facts})")));
        output::print(&format!("{}  {when}  {}  {facts}", draft.draft_id, output::one_line(&draft.title)))
    })
}

async fn shell(drafts: &KeptDrafts, id: String, words: &[String]) -> Result<Exit, Failure> {
    let own_shell = || std::env::var_os("SHELL").filter(|shell| !shell.is_empty()).unwrap_or("/bin/sh".into());
    let mut command = Command::new(words.first().map_or_else(own_shell, Into::into));
    command.args(words.iter().skip(1)).env("SIGNOFF_DRAFT", &id);
    if words.is_empty() {
        output::note(&output::paint(
            DIM,
            format!("This shell is in the draft {id}, and has no sandbox. `exit` leaves it."),
        ));
    }
    // Ctrl-C is meant for what runs there.
    let _listening = stop_signal()?;
    let status = drafts.visit(id, command).await?;
    // The code is the command's own, and none of Signoff's.
    std::process::exit(status.code().unwrap_or(Exit::Failed as i32))
}

async fn apply(mut launch: Launch, drafts: &KeptDrafts, options: Apply) -> Result<Exit, Failure> {
    let Apply { id, except, keep_tests, resolve, receipt, .. } = options;
    let DraftSummary { draft_id, session_id, .. } = drafts.find(id.as_deref())?;
    let resolve = resolve && !drafts.card(Some(&draft_id)).await?.conflicts.is_empty();
    if resolve {
        launch.flags.approve.get_or_insert(signoff_protocol::Mode::Build);
    }
    let choice = if resolve { DraftChoice::Resolve } else { DraftChoice::Apply };
    let response = DraftResponse { except, keep_tests, ..choice.into() };
    headless::answer_draft(launch, draft_id, session_id, response, receipt).await
}
