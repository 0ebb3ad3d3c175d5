//! Gathering the evidence for a turn's receipt. It covers all that was done since the plan in force was approved.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use signoff_gate::Scope;
use signoff_plan::Evidence;
use signoff_protocol::{
    Change, FileDiff, Proof, ProofCode, ProofVerdict, Receipt, ReceiptCheck, ReceiptRename, Waiver, some_of,
};
use signoff_workspace::Report;
use signoff_workspace::git::{Deed, Story, short};

use crate::halt::Flow;
use crate::journal::Journal;
use crate::proof::Prover;
use crate::state::{State, Tally};
use crate::worksite::{Worksite, without_gits_part};

/// `None` for a turn that neither built a plan, changed a file nor ran a check, and did nothing in git. `unresolved` is what lies in the tree
/// without anybody's consent.
pub(crate) async fn receipt(
    journal: &Journal,
    worksite: &Worksite,
    prover: &Prover,
    checks: Vec<(String, Option<Waiver>)>,
    unresolved: &[String],
) -> Flow<Option<Receipt>> {
    worksite.note_reached_hosts()?;
    let (runs, ruled_on_changes) = journal.read_turn(|turn| (turn.checked.clone(), turn.ruled_on_changes));
    let has_news = !runs.is_empty() || ruled_on_changes || journal.read(State::was_approved_this_turn);
    let turn = journal.turn_seq();
    let has_used_git = !worksite.git_story(turn..=turn).await?.deeds.is_empty();
    if !(has_news || has_used_git || worksite.turn_changed_files().await?) {
        return Ok(None);
    }
    let revision = if runs.is_empty() { Default::default() } else { worksite.revision().await? };
    let (contract, turns) = journal.read(|state| (state.contract_in_force().cloned(), state.turns_to_report()));
    let story = worksite.git_story(turns.clone()).await?;
    let has_left_the_work = !checks.is_empty() && runs.is_empty() && worksite.has_left_the_work(turns.clone()).await?;
    let (report, gaps) =
        (worksite.report(turns.clone()).await?, worksite.ask_tracker(|tracker| Ok(tracker.gaps())).await?);
    let scope = worksite.scope().filter(|_| contract.is_some());
    let plan = contract.as_ref().map(|contract| without_gits_part(contract.plan.clone(), &report));
    let proof = with_challenge(prover.result_at(revision.number).await?, journal, worksite).await?;

    let mut tally = contract.as_ref().map(|contract| contract.tally.clone()).unwrap_or_default();
    let of_turn = journal.read_turn(|turn| turn.tally_at(jiff::Timestamp::now().as_millisecond()));
    tally += of_turn.clone();
    let Tally { usage, refusals, unconfined_commands, hosts, repair_rounds, seconds } = tally;
    let baselines = journal.read(State::baselines);
    let check = |(command, waiver): (String, _)| ReceiptCheck {
        before: baselines.get(&command).and_then(|run| run.exit_code()),
        after: runs.get(&command).filter(|run| !run.is_outdated_at(revision.number)).and_then(|run| run.exit_code()),
        waiver,
        unwritten: baselines.get(&command).and_then(|run| run.unwritten.clone()),
        command,
    };
    let outdated = runs.iter().filter(|(_, run)| run.is_outdated_at(revision.number));

    let mut whole = signoff_plan::receipt(Evidence {
        plan: plan.as_ref(),
        scope: scope.as_ref(),
        files: &report.files,
        checks: checks.into_iter().map(check).collect(),
        outdated_checks: outdated.map(|(command, _)| command.clone()).collect(),
        changed_last: revision.changed_last.clone(),
        amendments: contract.as_ref().map(|contract| contract.amendments.clone()).unwrap_or_default(),
        refusals,
        unconfined_commands,
        hosts,
        remarks: [
            remarks(&report, unresolved, proof.as_ref()),
            git_remarks(&story, scope.as_ref(), has_left_the_work),
            gaps,
        ]
        .concat(),
        git: told_of_git(&story, &report),
        repair_rounds,
        usage,
        seconds,
        proof,
    });
    whole.renames = renames(worksite, &report.files, journal.read(State::turns_to_report)).await?;
    if let Some(challenge) = journal.read(State::challenge_in_force) {
        whole.flags.extend(challenge.tests.is_empty().then(|| "The challenge gave no test to run".to_owned()));
        whole.challenge_tests = challenge.tests.into_iter().map(|test| test.path).collect();
    }
    if let Some((turn, earlier)) = contract.filter(|it| it.is_followed_up).and_then(|it| it.last_receipt.clone()) {
        let files = worksite.ask_tracker(move |tracker| tracker.changes(turn + 1..=u64::MAX)).await?;
        let Tally { usage, refusals, unconfined_commands, hosts, repair_rounds, seconds } = of_turn;
        let renames = renames(worksite, &files, turn + 1..=u64::MAX).await?;
        let news = Receipt { renames, ..signoff_plan::news(&whole, &earlier, &files) };
        whole.news =
            Some(Box::new(Receipt { usage, refusals, unconfined_commands, hosts, repair_rounds, seconds, ..news }));
    }
    Ok(Some(whole))
}

/// Which of `files`, the changes of `turns`, are two halves of a rename.
async fn renames(worksite: &Worksite, files: &[FileDiff], turns: RangeInclusive<u64>) -> Flow<Vec<ReceiptRename>> {
    if files.iter().all(|file| file.change != Change::Deleted) {
        return Ok(Vec::new());
    }
    let files = worksite.changes_with_renames(turns).await?;
    Ok(files.iter().filter_map(ReceiptRename::of).collect())
}

/// A failed challenge is a finding, and never fails the receipt.
async fn with_challenge(proof: Option<Proof>, journal: &Journal, worksite: &Worksite) -> Flow<Option<Proof>> {
    if journal.read(State::challenge_in_force).is_none() {
        return Ok(proof);
    }
    let revision = worksite.revision().await?.number;
    let findings = journal.read_turn(|turn| turn.drafting.challenged_at(revision).unwrap_or_default().to_vec());
    if findings.is_empty() {
        return Ok(proof);
    }
    let mut proof = proof.unwrap_or_default();
    proof.verdict = match proof.verdict {
        ProofVerdict::Proven | ProofVerdict::Partial => ProofVerdict::Partial,
        ProofVerdict::NotNeeded | ProofVerdict::Unproven => ProofVerdict::Unproven,
    };
    if findings.iter().any(|finding| finding.code == ProofCode::ChallengeFailed) {
        proof.summary = format!("{} A test of the challenge fails.", proof.summary).trim_start().to_owned();
    }
    proof.findings.splice(..0, findings);
    Ok(Some(proof))
}

/// What else happened to the tree, a sentence for each kind.
fn remarks(report: &Report, unresolved: &[String], proof: Option<&Proof>) -> Vec<String> {
    let findings = proof.iter().flat_map(|proof| &proof.findings).filter(|it| it.code == ProofCode::IgnoredFileChanged);
    let found: HashSet<&String> = findings.filter_map(|finding| finding.path.as_ref()).collect();
    let unsaid = |paths: &[String]| paths.iter().filter(|path| !found.contains(path)).cloned().collect::<Vec<_>>();
    let kinds = [
        ("Still in the tree, though nobody has accepted it", unresolved),
        ("Undo cannot restore this, since no copy is held", &report.beyond_undo),
        ("Lines that you had not committed were discarded, and undo brings them back", &report.discarded),
        ("Ignored data was deleted", &unsaid(&report.ignored_deleted)),
        ("Large files that look like output were deleted", &report.large_output_deleted),
        ("Ignored data was changed", &unsaid(&report.ignored_changed)),
        ("It cannot be told who changed this, so undo leaves it", &report.contested),
        ("Somebody else changed this while a command ran, and it was left alone", &report.by_others),
    ];
    let present = kinds.into_iter().filter(|(_, paths)| !paths.is_empty());
    present.map(|(what, paths)| format!("{what}: {}", some_of(paths))).collect()
}

fn told_of_git(story: &Story, report: &Report) -> Vec<String> {
    let brought = Some(&report.brought_by_git).filter(|paths| !paths.is_empty());
    let brought = brought.map(|paths| format!("Git changed these, and undo leaves them: {}", some_of(paths)));
    story.told().into_iter().chain(brought).collect()
}

/// What git has put out of sight.
fn git_remarks(story: &Story, scope: Option<&Scope>, has_left_the_work: bool) -> Vec<String> {
    let hidden = story.deeds.iter().filter_map(|deed| {
        let Deed::Hid { commit, paths } = deed else { return None };
        let is_stray =
            |path: &&String| scope.is_some_and(|it| !it.is_planned(path) && !it.covers(path, Change::Modified));
        let strays: Vec<_> = paths.iter().filter(is_stray).collect();
        (!strays.is_empty())
            .then(|| format!("`{}` holds changes outside the plan, to: {}", short(commit), some_of(&strays)))
    });
    let left = has_left_the_work.then(|| "The work is on another branch now, so the checks were not run".to_owned());
    hidden.chain(left).collect()
}
