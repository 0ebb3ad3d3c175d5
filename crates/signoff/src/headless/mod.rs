//! `run`, `plan` and `apply`: one turn with nobody to ask.

mod cards;
pub mod draft;
mod printer;
pub mod receipt;
mod turn;

use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use signoff_engine::MAX_MESSAGE_BYTES;
use signoff_protocol::{Command, DraftResponse, Mode, Outcome, Receipt, Which};

use self::printer::Purpose;
use self::turn::{Ended, drive};
use crate::exit::{Exit, Failure};
use crate::flags::ReceiptFlags;
use crate::launch::Launch;
use crate::output::{self, DIM};

/// After this long without the end of piped input, the user is told what Signoff is waiting for.
const PIPE_PATIENCE: Duration = Duration::from_secs(3);

pub async fn run(launch: Launch, prompt: Vec<String>, wanted: ReceiptFlags) -> Result<Exit, Failure> {
    require_possible(&wanted, &launch)?;
    let command = match with_piped_input(prompt).await? {
        Some(text) => Command::UserMessage { text, images: Vec::new() },
        None if launch.flags.which() != Which::New => Command::Continue,
        None => return Err(Failure::usage("give a prompt, or pipe one in: signoff run \"fix the failing test\"")),
    };
    conclude(&drive(launch, command, Purpose::Run).await?, wanted)
}

pub async fn plan(mut launch: Launch, task: Vec<String>, file: Option<PathBuf>) -> Result<Exit, Failure> {
    file.as_deref().map_or(Ok(()), require_folder_of)?;
    let task = with_piped_input(task).await?;
    let task = task.ok_or_else(|| Failure::usage("give a task: signoff plan \"add a --verbose flag\""))?;
    launch.overrides.mode = Some(Mode::Plan);
    let ended = drive(launch, Command::DraftPlan { task }, Purpose::Plan).await?;
    if let Some((file, saved)) = file.as_ref().zip(ended.saved.as_ref()) {
        let text = std::fs::read(saved).map_err(Failure::failed)?;
        write(file, &text)?;
    }
    if ended.outcome != Outcome::AwaitingApproval {
        return Ok(ended.outcome.into());
    }
    say_how_to_apply(&ended, file.as_deref());
    Ok(Exit::Done)
}

pub async fn apply(mut launch: Launch, file: Option<PathBuf>, wanted: ReceiptFlags) -> Result<Exit, Failure> {
    require_possible(&wanted, &launch)?;
    // With -C, a plan that lies in the project may be named from there.
    let in_workspace = |file: PathBuf| {
        Some(launch.settings.workspace.join(&file)).filter(|it| !file.exists() && it.exists()).unwrap_or(file)
    };
    let file = file.map(in_workspace).or_else(|| signoff_plan::latest(&launch.state()));
    let file = file.ok_or_else(|| Failure::usage("no plan was saved here; make one with `signoff plan TASK`"))?;
    let plan = signoff_plan::read(&file).map_err(Failure::usage)?;
    let mode = launch.overrides.mode.replace(Mode::Plan).or(launch.flags.approve);
    conclude(&drive(launch, Command::ApplyPlan { plan, mode }, Purpose::Run).await?, wanted)
}

/// In the session that made the draft, whose agent knows the work, unless that is gone or open elsewhere.
pub async fn answer_draft(
    launch: Launch,
    draft_id: String,
    session_id: String,
    response: DraftResponse,
    wanted: ReceiptFlags,
) -> Result<Exit, Failure> {
    require_possible(&wanted, &launch)?;
    let command = Command::OpenDraft { draft_id: Some(draft_id), response: Some(response) };
    conclude(&drive(launch, command, Purpose::Draft { session_id }).await?, wanted)
}

fn conclude(ended: &Ended, wanted: ReceiptFlags) -> Result<Exit, Failure> {
    match (wanted.report, &ended.receipt) {
        (Some(file), Some(receipt)) => write(&file, signoff_plan::report(receipt, ended.plan.as_ref()).as_bytes())?,
        (Some(file), None) => {
            output::note(&output::warning(&format!("there is no receipt to write to {}", file.display())))
        }
        (None, _) => {}
    }
    if let Some(card) = &ended.kept {
        output::note(&draft::how_to_go_on(card));
        return Ok(ended.outcome.into());
    }
    match ended.outcome {
        Outcome::AwaitingApproval => say_how_to_apply(ended, None),
        Outcome::NeedsPerson => output::note("Something needed a person's approval, and nobody was there to give it."),
        Outcome::Interrupted => output::note("Interrupted. `signoff run --continue` goes on from here."),
        Outcome::Done if wanted.require_proof => return Ok(demand_proof(ended.receipt.as_ref())),
        _ => {}
    }
    Ok(ended.outcome.into())
}

/// A turn that did nothing has no receipt, and must not satisfy a script that way.
fn demand_proof(receipt: Option<&Receipt>) -> Exit {
    let why = match receipt.and_then(|receipt| receipt.proof.as_ref()) {
        Some(proof) if proof.verdict.is_enough() => return Exit::Done,
        Some(proof) => format!("the verdict is `{}`", proof.verdict),
        None => "the turn left nothing to prove".to_owned(),
    };
    output::note(&format!("Proof was required, and {why}."));
    Exit::NotProven
}

/// Better said before the work than after it.
fn require_possible(wanted: &ReceiptFlags, launch: &Launch) -> Result<(), Failure> {
    if wanted.require_proof && launch.settings.proof_time.is_none() {
        return Err(Failure::usage("--require-proof needs proof, which is turned off; add -c proof_seconds=60"));
    }
    wanted.report.as_deref().map_or(Ok(()), require_folder_of)
}

/// A copy that was asked for is the one that people edit, so it is the one to apply.
fn say_how_to_apply(ended: &Ended, copy: Option<&Path>) {
    let file = output::one_line(&copy.or(ended.saved.as_deref()).map(Path::to_string_lossy).unwrap_or_default());
    let argument = copy.map(|_| format!(" {}", shlex::try_quote(&file).unwrap_or_default())).unwrap_or_default();
    output::note(&format!(
        "The plan awaits approval in {file}\nTo approve and build it, run `signoff apply{argument}`."
    ));
}

pub fn require_folder_of(file: &Path) -> Result<(), Failure> {
    match file.parent() {
        _ if file.is_dir() => Err(Failure::usage(format!("{} is a folder; name a file", file.display()))),
        Some(folder) if folder != "" && !folder.is_dir() => {
            Err(Failure::usage(format!("cannot write {}: there is no such folder", file.display())))
        }
        _ => Ok(()),
    }
}

pub fn write(file: &Path, bytes: &[u8]) -> Result<(), Failure> {
    std::fs::write(file, bytes).map_err(|error| Failure::failed(format!("cannot write {}: {error}", file.display())))
}

/// `None` if both are blank.
async fn with_piped_input(words: Vec<String>) -> Result<Option<String>, Failure> {
    let mut bytes = Vec::new();
    if !io::stdin().is_terminal() {
        let read = move || io::stdin().take(MAX_MESSAGE_BYTES as u64 + 1).read_to_end(&mut bytes).map(|_| bytes);
        let mut reading = tokio::task::spawn_blocking(read);
        let read = match tokio::time::timeout(PIPE_PATIENCE, &mut reading).await {
            Ok(read) => read,
            Err(_) => {
                output::note(&output::paint(
                    DIM,
                    "Waiting for the piped input to end. If there is none, add </dev/null.",
                ));
                reading.await
            }
        };
        bytes = read
            .map_err(io::Error::other)
            .flatten()
            .map_err(|error| Failure::usage(format!("cannot read stdin: {error}")))?;
    }
    if bytes.len() > MAX_MESSAGE_BYTES {
        return Err(Failure::usage(
            "the piped input is over 1 MiB; save it to a file, and name the file in the prompt",
        ));
    }
    let (prompt, piped) = (words.join(" "), encoding_rs::UTF_8.decode(&bytes).0);
    let parts: Vec<_> =
        [prompt.as_str(), piped.trim_end()].into_iter().filter(|part| !part.trim().is_empty()).collect();
    Ok((!parts.is_empty()).then(|| parts.join("\n\n")))
}
