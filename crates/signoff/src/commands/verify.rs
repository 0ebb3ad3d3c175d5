//! `signoff verify`: the receipt for the work in the tree, whoever made it.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Args;
use signoff_config::{SandboxSetting, Settings};
use signoff_plan::Evidence;
use signoff_proof::{ChangedFile, Check, Memory, NOT_COMPARED, Progress, Work, with_untried};
use signoff_protocol::{
    Confinement, Event, ProofCode, Receipt, ReceiptCheck, ReceiptStatus, Tier, head_and_tail, some_of,
};
use signoff_sandbox::{Draft, Sandbox};
use signoff_workspace::Workspace;
use signoff_workspace::git::{Base, Difference};
use tokio_util::sync::CancellationToken;

use crate::exit::{Exit, Failure};
use crate::flags::Flags;
use crate::headless;
use crate::launch::{Launch, stop_signal};
use crate::output::{self, DIM};

/// For a user who has turned proof off in sessions, and asks for it here.
const PROOF_TIME_WHEN_OFF: Duration = Duration::from_secs(60);
/// Of a failing check's output: a screen or two.
const MAX_SHOWN_BYTES: usize = 4_000;
/// As git abbreviates.
const SHORT_COMMIT_CHARS: usize = 10;
const OUTSIDE: &str = "It lies outside this folder, so verify from the top of the repository.";

#[derive(Args)]
pub struct Options {
    /// Compare with where the work left this revision [default: the default branch]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// A command that must pass [default: the `verify_checks` setting, or the project's usual test command]
    #[arg(long, value_name = "COMMAND")]
    check: Vec<String>,
    /// The change claims to keep behaviour as it was
    #[arg(long)]
    refactor: bool,
    /// Also write the receipt there, as Markdown
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Any setting, such as proof_seconds=300
    #[arg(short = 'c', value_name = "KEY=VALUE")]
    settings: Vec<String>,
}

impl Options {
    pub fn flags(&self) -> Flags {
        Flags { check: self.check.clone(), settings: self.settings.clone(), ..Flags::default() }
    }
}

pub async fn run(launch: Launch, options: Options) -> Result<Exit, Failure> {
    let began = Instant::now();
    options.report.as_deref().map_or(Ok(()), headless::require_folder_of)?;
    let workspace = Workspace::open(&launch.settings.workspace).map_err(Failure::usage)?;
    let repository = workspace.git().ok_or_else(|| Failure::usage("verify compares with a commit, so it needs git"))?;
    let base = repository.base(options.base.as_deref()).map_err(Failure::usage)?;
    let difference = repository.difference(&base).map_err(Failure::usage)?;
    let mut outside = repository.changed_outside(&base).map_err(Failure::usage)?;
    let has_work_here = !difference.files.is_empty() || !difference.passed_over.is_empty();
    let is_empty = !has_work_here && outside.is_empty();
    outside.retain(|path| signoff_proof::may_be_source(path));
    if is_empty && options.base.is_none() && base.name == "HEAD" && base.commit.is_some() {
        // Committed work would pass unexamined.
        return Err(Failure::usage("no default branch was found to compare with; name one with --base"));
    }
    say_base(&base, is_empty);
    // One package of several may be verified by itself, but a folder with no work in it must not pass for the rest.
    if has_work_here && !outside.is_empty() {
        let others = output::one_line(&some_of(&std::mem::take(&mut outside)));
        output::note(&output::warning(&format!("only this folder is verified, and not {others}")));
    }
    let commands = checks(&launch, &workspace);

    let scratch = launch.state().join("scratch").join(format!("verify-{:08x}", fastrand::u32(..)));
    let sandbox = sandbox(&launch.settings, &workspace, &scratch)?;
    let (stop, cancel) = (stop_signal()?, CancellationToken::new());
    let cancel_at_stop = cancel.clone();
    tokio::spawn(async move {
        stop.await;
        cancel_at_stop.cancel();
    });
    let verifier = Verifier { settings: &launch.settings, workspace: &workspace, sandbox: &sandbox, cancel: &cancel };
    let receipt = verifier.receipt(difference, &commands, options.refactor).await;
    sandbox.shut_down().await;
    // All that is left there is saved output, which nothing refers to.
    _ = std::fs::remove_dir_all(&scratch);
    // The two folders above it go too, unless a session uses them.
    _ = scratch.ancestors().skip(1).take(2).try_for_each(std::fs::remove_dir);
    if cancel.is_cancelled() {
        return Ok(Exit::Interrupted);
    }

    let mut receipt = Receipt { seconds: began.elapsed().as_secs_f64(), ..receipt? };
    receipt.proof = receipt.proof.map(|proof| with_untried(proof, &outside, OUTSIDE));
    let receipt = sandbox.secrets().masker().mask_data(&receipt).unwrap_or(receipt);
    if let Some(file) = &options.report {
        headless::write(file, signoff_plan::report(&receipt, None).as_bytes())?;
    }
    let exit = match &receipt.proof {
        _ if receipt.status == ReceiptStatus::Failed => Exit::ChecksFailed,
        Some(proof) if proof.verdict.is_enough() => Exit::Done,
        _ => Exit::NotProven,
    };
    let printed = match launch.json {
        true => output::print_json(&Event::Receipt(receipt)),
        false => output::print(&headless::receipt::text(&receipt, workspace.root())),
    };
    match printed {
        // The verdict holds even if the reader has gone.
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(exit),
    }
}

fn progress(text: &str) {
    output::note(&output::paint(DIM, output::one_line(text)));
}

fn say_base(base: &Base, is_empty: bool) {
    let commit =
        base.commit.as_deref().map_or("no commit yet", |commit| &commit[..SHORT_COMMIT_CHARS.min(commit.len())]);
    progress(&format!("Comparing with {} ({commit})", base.name));
    if is_empty {
        output::note(&output::warning("nothing differs; to verify the last commit, add --base HEAD~1"));
    }
}

fn checks(launch: &Launch, workspace: &Workspace) -> Vec<String> {
    let Settings { verify_checks, awaiting_trust, .. } = &launch.settings;
    if !launch.flags.check.is_empty() {
        return launch.flags.check.clone();
    }
    if awaiting_trust.iter().any(|line| line.contains("verify_checks")) {
        output::note(&output::warning("this folder's own `verify_checks` wait for `signoff trust`, or --trust"));
    }
    if !verify_checks.is_empty() {
        progress("Using the checks of the `verify_checks` setting");
        return verify_checks.clone();
    }
    let Some(found) = signoff_proof::usual_check(workspace) else {
        output::note(&output::warning("no test command was found; name one with --check"));
        return Vec::new();
    };
    progress(&format!("Using `{}`, as {} suggests; --check names another", found.command, found.because));
    vec![found.command]
}

/// Confines as a session's sandbox does, and never goes without unless the settings say so.
fn sandbox(settings: &Settings, workspace: &Workspace, scratch: &Path) -> Result<Sandbox, Failure> {
    let sandbox = signoff_engine::lone_sandbox(settings, workspace, scratch).map_err(Failure::usage)?;
    if sandbox.tier() == Tier::None && settings.sandbox != SandboxSetting::Off {
        let remedy = "`signoff doctor` says how to get one, and -c sandbox=off runs them unconfined";
        return Err(Failure::usage(format!("there is no sandbox here for the checks; {remedy}")));
    }
    Ok(sandbox)
}

struct Verifier<'a> {
    settings: &'a Settings,
    workspace: &'a Workspace,
    sandbox: &'a Sandbox,
    cancel: &'a CancellationToken,
}

impl Verifier<'_> {
    /// The checks run in the draft too, so that they leave nothing in the tree.
    async fn receipt(&self, difference: Difference, commands: &[String], refactor: bool) -> Result<Receipt, Failure> {
        let draft = self.sandbox.draft().await.map_err(Failure::failed)?;
        let receipt = self.receipt_in(&draft, difference, commands, refactor).await;
        draft.discard().await;
        receipt
    }

    async fn receipt_in(
        &self,
        draft: &Draft,
        Difference { files, passed_over }: Difference,
        commands: &[String],
        refactor: bool,
    ) -> Result<Receipt, Failure> {
        let mut checks = Vec::new();
        for command in commands.iter().take_while(|_| !self.cancel.is_cancelled()) {
            checks.push(self.check(draft, command).await?);
        }
        let diff = |file: &signoff_workspace::git::Versions| {
            signoff_workspace::diff(&file.path, file.old.as_deref(), file.new.as_deref())
        };
        let diffs: Vec<_> = files.iter().map(diff).collect();
        let row = |check: &Check| ReceiptCheck {
            command: check.command.clone(),
            before: None,
            after: check.exit_code,
            waiver: None,
            unwritten: None,
        };
        let evidence = Evidence { files: &diffs, checks: checks.iter().map(row).collect(), ..Evidence::default() };
        let receipt = signoff_plan::receipt(evidence);

        let work = Work {
            files: files.into_iter().map(ChangedFile::from).collect(),
            checks,
            refactor,
            budget: self.settings.proof_time.unwrap_or(PROOF_TIME_WHEN_OFF),
            check_timeout: self.settings.check_timeout,
            ..Work::default()
        };
        let place = signoff_proof::Place { workspace: self.workspace, sandbox: self.sandbox, draft: Some(draft) };
        let mut report = |step: Progress| progress(&step.to_string());
        let proof = signoff_proof::prove(work, place, &mut Memory::default(), &mut report, self.cancel).await;
        if matches!(&proof.findings[..], [only] if only.code == ProofCode::PassesWithoutChange) {
            progress("If the change is meant to keep behaviour as it was, verify it with --refactor");
        }
        // The findings say more exactly what a session's flags would guess at.
        Ok(Receipt { proof: Some(with_untried(proof, &passed_over, NOT_COMPARED)), flags: Vec::new(), ..receipt })
    }

    async fn check(&self, draft: &Draft, command: &str) -> Result<Check, Failure> {
        progress(&format!("Running {command}"));
        let (began, confinement) = (Instant::now(), Confinement::Workspace);
        let job = Check::job(command, confinement, self.settings.check_timeout);
        let finished =
            signoff_process::run(draft.sandbox(), job, &mut |_| {}, self.cancel).await.map_err(Failure::failed)?;
        if let Some(limit) = finished.timed_out {
            output::note(&output::warning(&format!("it took over {} s; see `check_timeout_seconds`", limit.as_secs())));
        } else if finished.exit_code.is_some_and(|code| code != 0) {
            output::note(&output::plain(&head_and_tail(&finished.render(), MAX_SHOWN_BYTES)));
        }
        let exit_code = Check::exit_code_of(&finished);
        Ok(Check { command: command.into(), confinement, exit_code, output: finished.output, took: began.elapsed() })
    }
}
